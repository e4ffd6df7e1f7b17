//! The followed files and their runs. A file that is replaced or rewritten starts a new run.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::copy::{FileCopy, Fingerprint};
use crate::model::{JobFacts, RunFacts};
use crate::platform::files::Identity;
use crate::provider::layout::{self, last_part};
use crate::source::catalog::{Activity, Catalog, Entry};
use crate::source::files;
use crate::source::naming::{label, reason};
use crate::source::unpack::Limits;
use crate::text::encoding;

pub struct Follower<'a> {
    catalog: &'a Catalog,
    order: usize,
    /// The file or the folder that the user named.
    root: &'a Path,
    /// A file has no copy until it is taken for a log.
    files: BTreeMap<PathBuf, Option<FileCopy>>,
    /// Under their new names, these are no new jobs.
    rotated_away: HashSet<Fingerprint>,
    newest_run: u64,
}

impl<'a> Follower<'a> {
    pub fn new(catalog: &'a Catalog, order: usize, root: &'a Path) -> Self {
        Self {
            catalog,
            order,
            root,
            files: BTreeMap::new(),
            rotated_away: HashSet::new(),
            newest_run: 1,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn add_file(&mut self, path: PathBuf) {
        self.files.entry(path).or_default();
    }

    /// Adds the files below the root that may be logs.
    pub fn add_folder(&mut self, limits: Limits) -> Result<()> {
        let logs = files::walk(self.root)
            .flatten()
            .filter(|file| !layout::has_other_extension(&file.to_string_lossy()));
        for file in logs.take(limits.members + 1) {
            self.add_file(file);
        }
        limits.check_members(&self.root.to_string_lossy(), self.files.len())
    }

    pub fn finish(&self) {
        for copy in self.files.values().flatten() {
            self.catalog.finish(copy.log);
        }
    }

    /// Copies what is new in each file, and says whether there is more.
    pub fn look(&mut self) -> Result<bool> {
        let mut files = std::mem::take(&mut self.files);
        let mut any_has_more = false;
        for (path, copy) in &mut files {
            match self.look_at(path, copy) {
                Ok(has_more) => any_has_more |= has_more,
                Err(error) if self.can_pass_over(path, &error) => {}
                Err(error) => bail!("{}: {}", path.display(), reason(&error)),
            }
            if let Some(copy) = copy {
                copy.report_if_quiet(self.catalog);
            }
        }
        self.files = files;
        Ok(any_has_more)
    }

    fn can_pass_over(&self, path: &Path, error: &io::Error) -> bool {
        match error.kind() {
            io::ErrorKind::NotFound => true,
            io::ErrorKind::PermissionDenied => path != self.root,
            _ => false,
        }
    }

    fn look_at(&mut self, path: &Path, slot: &mut Option<FileCopy>) -> io::Result<bool> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Ok(false);
        }
        if let Some(copy) = slot
            && !copy.needs_look(&metadata)
        {
            return Ok(false);
        }
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        let is_root = path == self.root;

        let copy = match slot {
            Some(copy) => {
                if let Some(change) = copy.change(&mut file, &metadata)? {
                    *copy = self.start_next_run(path, copy, change, &metadata)?;
                }
                copy
            }
            None if is_root || self.is_new_log(path, &metadata) => {
                let copy = self.start(path, self.newest_run, self.root_name(), &metadata);
                slot.insert(copy)
            }
            None => return Ok(false),
        };
        let has_more = copy.catch_up(&mut file, &metadata, self.catalog)?;
        if is_root {
            copy.keep_open(file);
        }
        Ok(has_more)
    }

    fn is_new_log(&self, path: &Path, metadata: &Metadata) -> bool {
        let head = head(path);
        if head.is_empty() || encoding::is_binary(&head) {
            return false;
        }
        let fingerprint = Fingerprint::new(Identity::of(metadata), &head);
        !self.rotated_away.contains(&fingerprint)
    }

    /// Ends the `old` copy, and starts one of what is at `path` now.
    fn start_next_run(
        &mut self,
        path: &Path,
        old: &mut FileCopy,
        change: &str,
        metadata: &Metadata,
    ) -> io::Result<FileCopy> {
        old.read_rest_if_replaced(metadata, self.catalog)?;
        self.rotated_away.insert(old.fingerprint());
        self.catalog.finish(old.log);

        let run = old.run + 1;
        self.newest_run = self.newest_run.max(run);
        let file = label(path);
        let notice = format!("{file} was {change}: this is run {run}, and [ shows the one before");
        self.catalog.notice(notice);
        let run_name = format!("{} {run}", self.root_name());
        Ok(self.start(path, run, run_name, metadata))
    }

    fn start(&self, path: &Path, run: u64, run_name: String, metadata: &Metadata) -> FileCopy {
        let run_facts = RunFacts {
            key: format!("followed {run}"),
            name: run_name,
            numbers: vec![run],
            ..RunFacts::default()
        };
        let short_name = label(self.short_path(path));
        let job = JobFacts {
            fallback_name: Some(layout::job_name(&short_name).into()),
            ..JobFacts::default()
        };
        let entry = Entry {
            run: Some(run_facts),
            job,
            activity: Activity::Writing,
            ..Entry::new(self.order, label(path))
        };
        self.catalog.change(|contents| contents.doing = None);
        let buffer = entry.buffer.clone();
        let log = self.catalog.add(entry);
        FileCopy::new(log, buffer, run, Identity::of(metadata))
    }

    fn root_name(&self) -> String {
        last_part(&label(self.root)).to_owned()
    }

    /// A file's path below the followed folder, or else its name.
    fn short_path<'p>(&self, path: &'p Path) -> &'p Path {
        match path.strip_prefix(self.root) {
            Ok(below) if !below.as_os_str().is_empty() => below,
            _ => path.file_name().map_or(path, Path::new),
        }
    }
}

/// As many of a file's first bytes as can be read.
pub fn head(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Ok(file) = File::open(path) {
        let _ = file.take(layout::PEEK as u64).read_to_end(&mut bytes);
    }
    bytes
}
