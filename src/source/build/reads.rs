//! Tracks which files a run read before they changed. Only such a change can make the run's result stale.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use notify::EventKind;
use notify::event::{AccessKind, AccessMode, ModifyKind};

use super::{FILE_TIME_LAG, RunTimes};

/// Only Linux reports to a watcher that a file was opened.
const ARE_OPENS_REPORTED: bool = cfg!(target_os = "linux");
/// A read this shortly before a write is taken to be the writer's own, as with `sed -i`.
const READ_AND_WRITE_GAP: Duration = Duration::from_millis(5);

pub struct FileEvent {
    pub path: PathBuf,
    pub kind: EventKind,
    pub time: SystemTime,
}

#[derive(Default)]
pub struct ReadTracker {
    files: HashMap<PathBuf, FileUsage>,
}

#[derive(Default)]
struct FileUsage {
    /// An open event does not give the mode, so it counts as a read until a close event shows that it was for writing.
    reads: u32,
    first_read: Option<SystemTime>,
    last_open: Option<SystemTime>,
    writes: u32,
    was_read_before_write: bool,
}

impl ReadTracker {
    pub fn note(&mut self, event: FileEvent, run: RunTimes) {
        if event.time < run.started + FILE_TIME_LAG {
            return;
        }
        let file = self.files.entry(event.path).or_default();
        match event.kind {
            EventKind::Access(AccessKind::Open(_)) => {
                file.reads = file.reads.saturating_add(1);
                if run.ended.is_none_or(|end| event.time <= end) {
                    file.first_read.get_or_insert(event.time);
                }
                file.last_open = Some(event.time);
            }
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => {
                file.reads = file.reads.saturating_sub(1);
                if file.reads == 0 {
                    file.first_read = None;
                }
                file.note_write(file.last_open.unwrap_or(event.time));
            }
            EventKind::Modify(ModifyKind::Name(_)) | EventKind::Remove(_) => {
                file.note_write(event.time);
            }
            _ => {}
        }
    }

    /// `None` if the system does not report opens.
    pub fn was_read_before_write(&self, path: &Path) -> Option<bool> {
        let file = self.files.get(path);
        ARE_OPENS_REPORTED.then(|| file.is_some_and(|file| file.was_read_before_write))
    }

    pub fn write_count(&self, path: &Path) -> u32 {
        let file = self.files.get(path).filter(|_| ARE_OPENS_REPORTED);
        file.map_or(0, |file| file.writes)
    }
}

impl FileUsage {
    fn note_write(&mut self, began: SystemTime) {
        self.writes = self.writes.saturating_add(1);
        let is_earlier = |read| read + READ_AND_WRITE_GAP < began;
        self.was_read_before_write |= self.first_read.is_some_and(is_earlier);
    }
}
