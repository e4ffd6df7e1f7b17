//! The logs that are in no CI's layout. Each is a job, and a series of folders is a series of runs.

use std::collections::BTreeSet;

use crate::provider::member::{Place, job_called, job_name, run_in_folder};
use crate::provider::series::series;

pub struct LooseFiles {
    /// The length of the leading folders that all paths share, with their last slash.
    shared_length: usize,
    /// The folders below those are a series, so each is a run.
    folders_are_runs: bool,
}

impl LooseFiles {
    pub fn new(paths: &[&str]) -> Self {
        let shared_length = shared_folder_length(paths);
        Self {
            shared_length,
            folders_are_runs: folders_are_series(paths, shared_length),
        }
    }

    pub fn place(&self, path: &str) -> Place {
        let below = &path[self.shared_length..];
        if self.folders_are_runs
            && let Some((folder, file)) = below.split_once('/')
        {
            let job = job_called(job_name(file));
            return Place::Log(run_in_folder(folder), job);
        }
        let job = job_called(job_name(below));
        Place::Log(run_in_folder(""), job)
    }
}

fn shared_folder_length(paths: &[&str]) -> usize {
    let Some(first) = paths.first() else {
        return 0;
    };
    let mut length = 0;
    for (slash, _) in first.match_indices('/') {
        let folder = &first[..=slash];
        if !paths.iter().all(|path| path.starts_with(folder)) {
            break;
        }
        length = folder.len();
    }
    length
}

fn folders_are_series(paths: &[&str], shared_length: usize) -> bool {
    let mut folders = BTreeSet::new();
    for path in paths {
        let Some((folder, _)) = path[shared_length..].split_once('/') else {
            return false;
        };
        folders.insert(folder);
    }
    series(&Vec::from_iter(folders)).is_some()
}
