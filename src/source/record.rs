//! Recorded runs: a folder each in the user's state folder. `docs/live.md` gives the format.
//!
//! A run is written under a hidden name and renamed when it is whole, and is renamed again before it is deleted, so
//! no reader ever sees half of one.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files::{label, reason};
use super::{Catalog, Entry};
use crate::buffer::Buffer;
use crate::model::{JobFacts, RunFacts, Status, StatusFrom};

const FORMAT: u32 = 1;
const MOST_RUNS_IN_ALL: usize = 500;

/// What is retained.
#[derive(Clone, Copy)]
pub struct Keep {
    /// Of one command in one directory.
    pub runs: usize,
    /// Of all logs together.
    pub bytes: u64,
}

/// `run.json`
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    pub directory: String,
    pub command: Vec<String>,
    pub started: Timestamp,
    pub finished: Option<Timestamp>,
    pub status: Option<u8>,
    pub interrupted: bool,
    pub commit: Option<String>,
    pub changes: Option<String>,
}

pub fn this_directory() -> String {
    std::env::current_dir()
        .map(|directory| directory.to_string_lossy().into_owned())
        .unwrap_or_default()
}

impl Record {
    pub fn new(command: &[OsString]) -> Self {
        Self {
            format: FORMAT,
            directory: this_directory(),
            command: command
                .iter()
                .map(|word| word.to_string_lossy().into_owned())
                .collect(),
            started: Timestamp::now(),
            finished: None,
            status: None,
            interrupted: false,
            commit: None,
            changes: None,
        }
    }

    pub fn command_line(&self) -> String {
        let quote = |word: &String| {
            let is_plain = !word.is_empty()
                && word.chars().all(|character| {
                    character.is_alphanumeric() || "-_./=:,+@".contains(character)
                });
            if is_plain {
                word.clone()
            } else {
                shlex::try_quote(word).unwrap_or_default().into_owned()
            }
        };
        self.command.iter().map(quote).collect::<Vec<_>>().join(" ")
    }

    pub fn is_of_same_command(&self, other: &Self) -> bool {
        (&self.directory, &self.command) == (&other.directory, &other.command)
    }

    pub fn outcome(&self) -> Status {
        match self.status {
            None => Status::Running,
            Some(0) => Status::Passed,
            Some(_) if self.interrupted => Status::Cancelled,
            Some(_) => Status::Failed,
        }
    }

    pub fn when(&self) -> String {
        self.started
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .strftime("%Y-%m-%d %H:%M:%S")
            .to_string()
    }

    /// `entry` as the log of this run.
    pub fn describe(&self, entry: Entry) -> Entry {
        let run = RunFacts {
            key: self.started.to_string(),
            name: self.when(),
            numbers: vec![self.started.as_microsecond().unsigned_abs()],
            started: Some(self.started.as_millisecond() as f64 / 1e3),
            commit: self.commit.clone(),
            changes: self.changes.clone(),
        };
        let job = JobFacts {
            name: Some(self.command_line()),
            status: Some((self.outcome(), StatusFrom::Exit)),
            seconds: self
                .finished
                .map(|finished| finished.duration_since(self.started).as_millis() as f64 / 1e3),
            note: self
                .status
                .filter(|&status| status != 0)
                .map(|status| format!("exit status {status}")),
            ..JobFacts::default()
        };
        Entry {
            run: Some(run),
            job,
            ..entry
        }
    }
}

pub struct Stored {
    pub record: Record,
    pub bytes: u64,
    folder: PathBuf,
}

impl Stored {
    pub fn open(&self, catalog: &Catalog) {
        let path = self.folder.join("log");
        match Buffer::of_file(&path) {
            Ok(buffer) => {
                catalog.add(self.record.describe(Entry {
                    buffer: buffer.into(),
                    ..Entry::new(0, label(&path))
                }));
            }
            Err(error) => catalog.problem(&label(&path), reason(&error), true),
        }
    }

    pub fn delete(&self) -> io::Result<()> {
        let hidden = self.folder.with_file_name(format!(
            ".deleted-{}",
            self.folder.file_name().unwrap_or_default().display()
        ));
        match fs::rename(&self.folder, &hidden).and_then(|()| fs::remove_dir_all(hidden)) {
            // Another whyred was first.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }
}

pub struct Store(PathBuf);

impl Store {
    pub fn open() -> io::Result<Self> {
        let base = etcetera::choose_base_strategy()
            .map_err(|_| io::Error::other("there is no home folder"))?;
        Ok(Self(
            base.state_dir()
                .unwrap_or_else(|| base.data_dir())
                .join("whyred")
                .join("runs"),
        ))
    }

    fn folders(&self) -> impl Iterator<Item = (bool, PathBuf)> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        entries.map(|entry| {
            (
                entry.file_name().to_string_lossy().starts_with('.'),
                entry.path(),
            )
        })
    }

    /// Oldest first. A run in a newer format is left alone.
    pub fn runs(&self) -> Vec<Stored> {
        let read = |folder: PathBuf| {
            let record: Record =
                serde_json::from_slice(&fs::read(folder.join("run.json")).ok()?).ok()?;
            let bytes = fs::metadata(folder.join("log")).map_or(0, |log| log.len());
            (record.format == FORMAT).then_some(Stored {
                record,
                bytes,
                folder,
            })
        };
        let mut runs: Vec<_> = self
            .folders()
            .filter(|(hidden, _)| !hidden)
            .filter_map(|(_, folder)| read(folder))
            .collect();
        runs.sort_by_key(|run| run.record.started);
        runs
    }

    /// The runs of each command, the most recent command first: in `directory`, or else in all.
    pub fn commands(&self, directory: Option<&str>) -> Vec<Vec<Stored>> {
        let mut commands: Vec<Vec<Stored>> = Vec::new();
        for run in self
            .runs()
            .into_iter()
            .rev()
            .filter(|run| directory.is_none_or(|directory| run.record.directory == directory))
        {
            match commands
                .iter_mut()
                .find(|runs| runs[0].record.is_of_same_command(&run.record))
            {
                Some(runs) => runs.insert(0, run),
                None => commands.push(vec![run]),
            }
        }
        commands
    }

    /// Removes what a whyred that was killed left half written. A writer that is alive holds a lock on its log.
    pub fn sweep(&self) {
        for (_, folder) in self.folders().filter(|(hidden, _)| *hidden) {
            let is_settled = fs::metadata(&folder)
                .and_then(|folder| folder.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > Duration::from_secs(2)));
            if is_settled
                && File::open(folder.join("log")).map_or(true, |log| log.try_lock().is_ok())
            {
                let _ = fs::remove_dir_all(folder);
            }
        }
    }

    fn prune(&self, newest: &Record, keep: Keep) -> io::Result<()> {
        let (mut count, mut same, mut bytes) = (0, 0, 0);
        for run in self.runs().iter().rev() {
            let is_same = run.record.is_of_same_command(newest);
            if count == MOST_RUNS_IN_ALL
                || (is_same && same >= keep.runs)
                || bytes + run.bytes > keep.bytes
            {
                run.delete()?;
            } else {
                (count, same, bytes) = (count + 1, same + usize::from(is_same), bytes + run.bytes);
            }
        }
        Ok(())
    }
}

/// A run that is being written. If it is dropped unfinished, nothing of it stays.
pub struct Recorder {
    store: Store,
    keep: Keep,
    log: File,
    written: u64,
    folder: tempfile::TempDir,
}

impl Recorder {
    pub fn start(store: Store, keep: Keep) -> io::Result<Self> {
        let (mut folders, mut own) = (fs::DirBuilder::new(), tempfile::Builder::new());
        #[cfg(unix)]
        {
            std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
            own.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        }
        folders.recursive(true).create(&store.0)?;
        store.sweep();
        let folder = own.prefix(".writing-").tempdir_in(&store.0)?;
        let log = create_private(&folder.path().join("log"))?;
        log.lock()?;
        Ok(Self {
            store,
            keep,
            log,
            written: 0,
            folder,
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.written += bytes.len() as u64;
        if self.written > self.keep.bytes {
            return Err(io::Error::other("its log is larger than --keep-size"));
        }
        self.log.write_all(bytes)
    }

    pub fn finish(self, record: &Record) -> io::Result<()> {
        let mut facts = create_private(&self.folder.path().join("run.json"))?;
        facts.write_all(&serde_json::to_vec_pretty(record)?)?;
        facts.sync_all()?;
        self.log.sync_all()?;
        let name = format!(
            "{}-{}",
            record.started.strftime("%Y%m%dT%H%M%S%.6fZ"),
            std::process::id()
        );
        fs::rename(self.folder.path(), self.store.0.join(name))?;
        // The run is safe by now, and the next one prunes again.
        let _ = self.store.prune(record, self.keep);
        Ok(())
    }
}

fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}
