//! `-f`: follows a growing file, or a folder of them.
//!
//! Each file is copied as it grows, so a rewrite loses nothing that was read. A file that is replaced, truncated or
//! rewritten starts a new run.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::catalog::{Catalog, LogActivity, LogEntry};
use super::file_copy::{FileCopy, FileFingerprint};
use super::unpack::{self, Limits};
use super::{files, label, reason};
use crate::model::{JobFacts, RunFacts};
use crate::platform::files::FileId;
use crate::provider::layout;
use crate::text::encoding;
use crate::text::path::last_segment;

/// Network and container mounts send no events, so the files are also polled this often.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// The pause between polls, so that many small writes are copied together.
const DEBOUNCE: Duration = Duration::from_millis(2);

pub fn follow(catalog: &Catalog, input_index: usize, path: &Path, limits: Limits) -> Result<()> {
    let mut waiter = ChangeWaiter::new();
    let mut follower = Follower::new(catalog, input_index, path);
    let mut last_listed: Option<Instant> = None;
    catalog.change(|contents| contents.current_task = Some(format!("waiting for {}", label(path))));

    loop {
        let is_stopping = catalog.is_stopped();
        let is_folder = path.is_dir();
        waiter.watch(path, is_folder);
        if is_folder {
            let is_listing_due = last_listed.is_none_or(|listed| listed.elapsed() >= POLL_INTERVAL);
            if is_stopping || is_listing_due {
                last_listed = Some(Instant::now());
                follower.add_folder(limits)?;
            }
        } else if follower.files.is_empty() && path.is_file() {
            if unpack::is_packed(&read_head(path)) {
                return files::load(catalog, input_index, path, limits);
            }
            follower.files.insert(path.to_owned(), None);
        }

        let has_more = follower.poll()?;
        if !has_more {
            if is_stopping {
                for copy in follower.files.values().flatten() {
                    catalog.finish(copy.log);
                }
                return Ok(());
            }
            waiter.wait_for_change();
        }
        thread::sleep(DEBOUNCE);
    }
}

struct Follower<'a> {
    catalog: &'a Catalog,
    input_index: usize,
    /// The file or the folder that the user named.
    root: &'a Path,
    /// The value is `None` until the file is recognised as a log.
    files: BTreeMap<PathBuf, Option<FileCopy>>,
    /// Files that were rotated away. One that reappears under a new name is not a new job.
    rotated_away: HashSet<FileFingerprint>,
    newest_run: u64,
}

impl<'a> Follower<'a> {
    fn new(catalog: &'a Catalog, input_index: usize, root: &'a Path) -> Self {
        Self {
            catalog,
            input_index,
            root,
            files: BTreeMap::new(),
            rotated_away: HashSet::new(),
            newest_run: 1,
        }
    }

    /// Adds the files below the root that may be logs.
    fn add_folder(&mut self, limits: Limits) -> Result<()> {
        let logs = files::walk(self.root)
            .flatten()
            .filter(|file| !layout::has_other_extension(&file.to_string_lossy()));
        for file in logs.take(limits.members + 1) {
            self.files.entry(file).or_default();
        }
        limits.check_members(&self.root.to_string_lossy(), self.files.len())
    }

    /// Copies the new bytes of each file. Returns whether any file may have more.
    fn poll(&mut self) -> Result<bool> {
        let mut files = std::mem::take(&mut self.files);
        let mut any_has_more = false;
        for (path, copy) in &mut files {
            match self.poll_file(path, copy) {
                Ok(has_more) => any_has_more |= has_more,
                Err(error) if self.can_ignore(path, &error) => {}
                Err(error) => bail!("{}: {}", path.display(), reason(&error)),
            }
            if let Some(copy) = copy {
                copy.report_if_quiet(self.catalog);
            }
        }
        self.files = files;
        Ok(any_has_more)
    }

    fn can_ignore(&self, path: &Path, error: &io::Error) -> bool {
        match error.kind() {
            io::ErrorKind::NotFound => true,
            io::ErrorKind::PermissionDenied => path != self.root,
            _ => false,
        }
    }

    fn poll_file(&mut self, path: &Path, slot: &mut Option<FileCopy>) -> io::Result<bool> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Ok(false);
        }
        if let Some(copy) = slot
            && !copy.needs_poll(&metadata)
        {
            return Ok(false);
        }
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        let is_root = path == self.root;

        let copy = match slot {
            Some(copy) => {
                if let Some(change) = copy.detect_change(&mut file, &metadata)? {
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
            copy.open_file = Some(file);
        }
        Ok(has_more)
    }

    fn is_new_log(&self, path: &Path, metadata: &Metadata) -> bool {
        let head = read_head(path);
        if head.is_empty() || encoding::is_binary(&head) {
            return false;
        }
        let fingerprint = FileFingerprint::new(FileId::from_metadata(metadata), &head);
        !self.rotated_away.contains(&fingerprint)
    }

    /// Finishes the `old` copy, and starts a copy of the file that is at `path` now. `change` is for the notice.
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
        let entry = LogEntry {
            run: Some(run_facts.into()),
            job: job.into(),
            activity: LogActivity::Writing,
            ..LogEntry::new(self.input_index, label(path))
        };
        self.catalog.change(|contents| contents.current_task = None);
        let buffer = entry.buffer.clone();
        let log = self.catalog.add(entry);
        FileCopy::new(log, buffer, run, FileId::from_metadata(metadata))
    }

    fn root_name(&self) -> String {
        last_segment(&label(self.root)).to_owned()
    }

    /// A file's path relative to the followed folder, or its name if the file itself is followed.
    fn short_path<'p>(&self, path: &'p Path) -> &'p Path {
        match path.strip_prefix(self.root) {
            Ok(below) if !below.as_os_str().is_empty() => below,
            _ => path.file_name().map_or(path, Path::new),
        }
    }
}

/// The first bytes of a file. Empty if it cannot be read.
fn read_head(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Ok(file) = File::open(path) {
        let _ = file.take(layout::PEEK as u64).read_to_end(&mut bytes);
    }
    bytes
}

/// Waits until a followed path may have changed.
struct ChangeWaiter {
    /// `None` if the system gives no events.
    watcher: Option<RecommendedWatcher>,
    events: Receiver<()>,
    /// How the path is watched, if it is.
    mode: Option<RecursiveMode>,
}

impl ChangeWaiter {
    fn new() -> Self {
        let (sender, events) = mpsc::sync_channel(1);
        let on_event = move |event: notify::Result<notify::Event>| {
            // Our own reads are events too.
            if event.is_ok_and(|event| !event.kind.is_access()) {
                let _ = sender.try_send(());
            }
        };
        Self {
            watcher: notify::recommended_watcher(on_event).ok(),
            events,
            mode: None,
        }
    }

    /// Starts to watch `path`, unless it is watched already. A file is watched through its folder, since it may be
    /// replaced.
    fn watch(&mut self, path: &Path, is_folder: bool) {
        let Some(watcher) = &mut self.watcher else {
            return;
        };
        let mode = if is_folder {
            RecursiveMode::Recursive
        } else {
            RecursiveMode::NonRecursive
        };
        if self.mode == Some(mode) {
            return;
        }
        let folder = if is_folder { path } else { folder_of(path) };
        self.mode = watcher.watch(folder, mode).is_ok().then_some(mode);
    }

    /// Returns at the next event, or after `POLL_INTERVAL`.
    fn wait_for_change(&self) {
        if self.events.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Disconnected) {
            thread::sleep(POLL_INTERVAL);
        }
    }
}

fn folder_of(file: &Path) -> &Path {
    match file.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}
