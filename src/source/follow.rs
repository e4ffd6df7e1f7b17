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
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::catalog::{Catalog, LogActivity, LogEntry, Writer};
use super::file_copy::{ContentAge, FileCopy, FileFingerprint};
use super::unpack::{self, Limits};
use super::writers::{FileWriters, ProcessTable};
use super::{SourceOptions, files, label, reason};
use crate::model::{JobFacts, RunFacts};
use crate::platform::files::FileId;
use crate::platform::processes;
use crate::provider::layout;
use crate::text::encoding;
use crate::text::path::last_segment;

/// Network and container mounts send no events, so the files are also polled this often.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// The pause between polls, so that many small writes are copied together.
const DEBOUNCE: Duration = Duration::from_millis(2);

/// The pause after a look at the system's processes, as a multiple of the time it took.
const LOOK_PAUSE_FACTOR: u32 = 40;
const WAITING_FOR_SCRIPT: &str = "waiting for more logs";

pub fn follow(
    catalog: &Catalog,
    input_index: usize,
    path: &Path,
    options: SourceOptions,
) -> Result<()> {
    let limits = options.limits;
    let mut named_writer = options.writer_id.map(NamedWriter::new);
    let mut waiter = ChangeWaiter::new();
    let mut follower = Follower::new(catalog, input_index, path);
    let mut last_listed: Option<Instant> = None;
    catalog.change(|contents| contents.current_task = Some(format!("waiting for {}", label(path))));

    loop {
        // These are asked before the files are read, so that no last line is missed.
        let is_stopping = catalog.is_stopped();
        let named = named_writer.as_mut().map(NamedWriter::state);
        let is_folder = path.is_dir();
        waiter.watch(path, is_folder);
        if is_folder {
            let is_listing_due = last_listed.is_none_or(|listed| listed.elapsed() >= POLL_INTERVAL);
            if is_stopping || is_listing_due || named == Some(Writer::Gone) {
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
                for copy in follower.copies() {
                    copy.finish(catalog);
                }
                return Ok(());
            }
            match named {
                Some(writer) => follower.report_named_writer(writer)?,
                None => follower.report_observed_writers(is_folder),
            }
            waiter.wait_for_change();
        }
        thread::sleep(DEBOUNCE);
    }
}

/// The process that `--pid` names.
struct NamedWriter {
    id: u32,
    state: Writer,
    next_look: Instant,
}

impl NamedWriter {
    fn new(id: u32) -> Self {
        Self {
            id,
            state: Writer::Working,
            next_look: Instant::now(),
        }
    }

    fn state(&mut self) -> Writer {
        if self.state == Writer::Working && Instant::now() >= self.next_look {
            self.next_look = Instant::now() + POLL_INTERVAL;
            if !processes::is_alive(self.id) {
                self.state = Writer::Gone;
            }
        }
        self.state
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
    /// The age of the bytes of a file that is found now.
    age_of_found: ContentAge,
    /// When the system's processes are next looked at.
    next_look: Instant,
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
            age_of_found: ContentAge::CopyingOld,
            next_look: Instant::now(),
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
        }
        self.files = files;
        self.age_of_found = ContentAge::Fresh;
        Ok(any_has_more)
    }

    fn report_named_writer(&mut self, writer: Writer) -> Result<()> {
        let mut copies = self.files.values_mut().flatten().peekable();
        if writer == Writer::Gone && copies.peek().is_none() {
            bail!(
                "{}: the process has ended, and wrote no log here",
                label(self.root)
            );
        }
        for copy in copies {
            match writer {
                Writer::Gone => copy.report(LogActivity::Quiet(writer), self.catalog),
                _ => copy.report_if_quiet(writer, self.catalog),
            }
        }
        self.await_more_logs(writer == Writer::Working);
        Ok(())
    }

    fn report_observed_writers(&mut self, is_folder: bool) {
        let mut copies = Vec::from_iter(self.files.values_mut().flatten());
        let started = Instant::now();
        let is_over = |copy: &&mut FileCopy| copy.is_over() && !copy.writers.is_script_busy;
        let is_due = started >= self.next_look && !copies.iter().all(is_over);
        if !is_due && !copies.iter().any(|copy| copy.is_turning_quiet()) {
            return;
        }
        let files = copies.iter().map(|copy| copy.writers.file.as_path());
        let table = ProcessTable::take(&files.collect());
        self.next_look = started + POLL_INTERVAL.max(started.elapsed() * LOOK_PAUSE_FACTOR);
        for copy in &mut copies {
            if let Some(table) = &table {
                copy.observe_writers(table, !is_folder);
            }
        }
        self.await_more_logs(self.copies().any(|copy| copy.writers.is_script_busy));
        for copy in self.files.values_mut().flatten() {
            let writer = table.as_ref().map(|_| copy.observed_writer());
            copy.report_if_quiet(writer.unwrap_or_default(), self.catalog);
        }
    }

    fn copies(&self) -> impl Iterator<Item = &FileCopy> {
        self.files.values().flatten()
    }

    /// A folder is not complete while the script that fills it runs, even if each log in it is.
    fn await_more_logs(&self, is_wanted: bool) {
        let task = is_wanted.then(|| WAITING_FOR_SCRIPT.to_owned());
        let is_changed = self.catalog.read(|contents| contents.current_task != task);
        if self.root.is_dir() && self.copies().next().is_some() && is_changed {
            self.catalog.change(|contents| contents.current_task = task);
        }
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

    fn start(&mut self, path: &Path, run: u64, run_name: String, metadata: &Metadata) -> FileCopy {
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
        self.next_look = Instant::now();
        let file_id = FileId::from_metadata(metadata);
        FileCopy::new(
            log,
            buffer,
            run,
            file_id,
            self.age_of_found,
            FileWriters::of(path),
        )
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
            if event.is_ok() {
                let _ = sender.try_send(());
            }
        };
        // With the default mask, our own reads would be events too.
        let changes = Config::default().with_event_kinds(EventKindMask::CORE);
        Self {
            watcher: RecommendedWatcher::new(on_event, changes).ok(),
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
