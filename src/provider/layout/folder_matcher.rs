//! Gives each whole-job file of a run's archive the first job folder of its name that no other file has taken.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

/// A whole-job file's name that is longer than this may have been cut shorter than its folder's.
const LONGEST_UNCUT_NAME: usize = 40;

pub struct FolderMatcher<'a> {
    by_key: BTreeMap<String, VecDeque<&'a str>>,
    /// The folders that a cut name may stand for. Filled on first use, since many jobs can share one.
    by_cut_key: HashMap<String, VecDeque<&'a str>>,
    taken: HashSet<&'a str>,
}

impl<'a> FolderMatcher<'a> {
    pub fn new(folders: impl Iterator<Item = &'a str>) -> Self {
        let mut by_key: BTreeMap<String, VecDeque<&str>> = BTreeMap::new();
        for folder in folders {
            by_key
                .entry(name_key(folder))
                .or_default()
                .push_back(folder);
        }
        Self {
            by_key,
            by_cut_key: HashMap::new(),
            taken: HashSet::new(),
        }
    }

    pub fn is_taken(&self, folder: &str) -> bool {
        self.taken.contains(folder)
    }

    pub fn take(&mut self, name: &str) -> Option<&'a str> {
        let key = name_key(name);
        if let Some(folders) = self.by_key.get_mut(&key)
            && let Some(folder) = take_first_free(folders, &mut self.taken)
        {
            return Some(folder);
        }
        if name.len() <= LONGEST_UNCUT_NAME {
            return None;
        }
        if !self.by_cut_key.contains_key(&key) {
            let folders = self.folders_starting_with(&key);
            self.by_cut_key.insert(key.clone(), folders);
        }
        take_first_free(self.by_cut_key.get_mut(&key)?, &mut self.taken)
    }

    fn folders_starting_with(&self, cut_key: &str) -> VecDeque<&'a str> {
        let mut matching: Vec<&str> = Vec::new();
        for (key, folders) in self.by_key.range(cut_key.to_owned()..) {
            if !key.starts_with(cut_key) {
                break;
            }
            matching.extend(folders);
        }
        matching.sort_unstable();
        matching.into()
    }
}

fn take_first_free<'a>(
    folders: &mut VecDeque<&'a str>,
    taken: &mut HashSet<&'a str>,
) -> Option<&'a str> {
    while let Some(folder) = folders.pop_front() {
        if taken.insert(folder) {
            return Some(folder);
        }
    }
    None
}

/// A name without the characters that the services drop or replace in file names.
fn name_key(name: &str) -> String {
    name.chars()
        .filter(|&character| character.is_alphanumeric() || character == '.')
        .collect()
}
