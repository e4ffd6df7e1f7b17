//! The folder of recorded runs: listing, opening and deleting them.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;

use super::facts::{Record, directory_in, is_damaged, this_directory};
use crate::buffer::Buffer;
use crate::source::catalog::{Catalog, Entry};
use crate::source::naming::{is_hidden, label, reason};

pub(super) const LOG_FILE: &str = "log";
pub(super) const FACTS_FILE: &str = "run.json";
pub const DAMAGED: &str = "this recorded run is damaged, and is left out; \
                           delete its folder, or use `whyred runs --clear`";
/// Of one directory, or of all those together that no longer exist.
const MOST_RUNS: usize = 500;
/// Of the logs of all directories that no longer exist.
const MOST_ORPHANED_BYTES: u64 = 1 << 30;
/// A writer has locked its log by this long after it made the folder.
const TIME_TO_LOCK: Duration = Duration::from_secs(2);

/// What is retained.
#[derive(Clone, Copy)]
pub struct Keep {
    /// Of one command in one directory.
    pub runs: usize,
    /// Of all logs of one directory.
    pub bytes: u64,
}

pub struct Stored {
    pub record: Record,
    pub bytes: u64,
    folder: PathBuf,
}

impl Stored {
    fn read(folder: PathBuf) -> Option<Self> {
        let json = fs::read(folder.join(FACTS_FILE)).ok()?;
        let record = Record::parse(&json)?;
        let bytes = fs::metadata(folder.join(LOG_FILE)).map_or(0, |log| log.len());
        Some(Self {
            record,
            bytes,
            folder,
        })
    }

    pub fn open(&self, catalog: &Catalog) {
        let path = self.folder.join(LOG_FILE);
        match Buffer::of_file(&path) {
            Ok(buffer) => {
                let entry = Entry {
                    buffer: buffer.into(),
                    ..Entry::new(0, label(&path))
                };
                catalog.add(self.record.describe(entry));
            }
            Err(error) => catalog.unreadable(&label(&path), reason(&error)),
        }
    }

    pub fn delete(&self) -> io::Result<()> {
        let name = self.folder.file_name().unwrap_or_default();
        let hidden_name = format!(".deleted-{}", name.display());
        let hidden = self.folder.with_file_name(hidden_name);
        match fs::rename(&self.folder, &hidden).and_then(|()| fs::remove_dir_all(hidden)) {
            // Another whyred was first.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }
}

pub struct Store {
    pub(super) folder: PathBuf,
}

impl Store {
    pub fn open() -> io::Result<Self> {
        let base = etcetera::choose_base_strategy()
            .map_err(|_| io::Error::other("there is no home folder"))?;
        let state = base.state_dir().unwrap_or_else(|| base.data_dir());
        let folder = state.join("whyred").join("runs");
        Ok(Self { folder })
    }

    /// With the hidden ones, which are being written or deleted.
    fn all_folders(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten();
        entries.flatten().map(|entry| entry.path())
    }

    fn run_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.all_folders().filter(|folder| !is_hidden(folder))
    }

    /// Oldest first. A run in a newer format is left alone.
    pub fn runs(&self) -> Vec<Stored> {
        let mut runs: Vec<_> = self.run_folders().filter_map(Stored::read).collect();
        runs.sort_by_key(|run| run.record.started);
        runs
    }

    /// The folders of the runs whose facts cannot be read, unless what is left of those names another directory.
    pub fn damaged(&self, directory: Option<&str>) -> Vec<PathBuf> {
        let mut damaged = Vec::new();
        for folder in self.run_folders() {
            let json = fs::read(folder.join(FACTS_FILE)).unwrap_or_default();
            if !folder.is_dir() || !is_damaged(&json) {
                continue;
            }
            if let Some(wanted) = directory
                && let Some(named) = directory_in(&json)
                && named != wanted
            {
                continue;
            }
            damaged.push(folder);
        }
        damaged.sort();
        damaged
    }

    pub fn note_damaged(&self, catalog: &Catalog) {
        for folder in self.damaged(Some(&this_directory())) {
            catalog.unreadable(&label(&folder), DAMAGED);
        }
    }

    /// The runs of each command, the most recent command first: in `directory`, or else in all.
    pub fn commands(&self, directory: Option<&str>) -> Vec<Vec<Stored>> {
        let mut commands: Vec<Vec<Stored>> = Vec::new();
        for run in self.runs().into_iter().rev() {
            if directory.is_some_and(|directory| run.record.directory != directory) {
                continue;
            }
            let later_runs = commands
                .iter_mut()
                .find(|runs| runs[0].record.is_of_same_command(&run.record));
            match later_runs {
                Some(runs) => runs.insert(0, run),
                None => commands.push(vec![run]),
            }
        }
        commands
    }

    /// Removes what a whyred that was killed left half written.
    pub fn sweep(&self) {
        for folder in self.all_folders() {
            if is_hidden(&folder) && is_abandoned(&folder) {
                let _ = fs::remove_dir_all(folder);
            }
        }
    }

    /// Deletes the oldest runs that are past a limit. No run of another directory goes while that directory exists.
    pub(super) fn prune(&self, newest: &Record, keep: Keep) -> io::Result<()> {
        let mut here = Vec::new();
        let mut elsewhere = Vec::new();
        let mut runs_of_command = 0;
        for run in self.runs().into_iter().rev() {
            let is_of_command = run.record.is_of_same_command(newest);
            runs_of_command += usize::from(is_of_command);
            if is_of_command && runs_of_command > keep.runs {
                run.delete()?;
            } else if run.record.directory == newest.directory {
                here.push(run);
            } else {
                elsewhere.push(run);
            }
        }
        for run in past_limits(&here, keep.bytes) {
            run.delete()?;
        }

        // A directory may be on a slow mount, so none is looked for until that can matter.
        if !past_limits(&elsewhere, MOST_ORPHANED_BYTES).is_empty() {
            elsewhere.retain(|run| matches!(fs::exists(&run.record.directory), Ok(false)));
            for run in past_limits(&elsewhere, MOST_ORPHANED_BYTES) {
                run.delete()?;
            }
        }
        Ok(())
    }
}

/// The oldest of `runs`, which are newest first. A small run never outlasts a newer one, or it would pass for the latest.
fn past_limits(runs: &[Stored], most_bytes: u64) -> &[Stored] {
    let mut bytes = 0;
    let kept = runs.iter().take(MOST_RUNS).take_while(|run| {
        bytes += run.bytes;
        bytes <= most_bytes
    });
    &runs[kept.count()..]
}

/// A writer that is alive holds a lock on its log.
fn is_abandoned(folder: &Path) -> bool {
    let is_settled = age_of(folder).is_some_and(|age| age > TIME_TO_LOCK);
    if !is_settled {
        return false;
    }
    match File::open(folder.join(LOG_FILE)) {
        Ok(log) => log.try_lock().is_ok(),
        Err(_) => true,
    }
}

fn age_of(path: &Path) -> Option<Duration> {
    let modified = fs::metadata(path).ok()?.modified().ok()?;
    modified.elapsed().ok()
}
