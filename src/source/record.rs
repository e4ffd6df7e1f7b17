//! Recorded runs, each a folder in the user's state folder. `docs/live.md` gives the format.
//!
//! A run is written under a hidden name and renamed when it is complete. It is hidden again before it is deleted, so no
//! reader ever sees half of a run.

use std::ffi::OsString;
use std::fmt;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use etcetera::BaseStrategy;
use jiff::Timestamp;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::catalog::{Catalog, LogEntry};
use super::{file_name, is_hidden, label, reason};
use crate::buffer::Buffer;
use crate::buffer::arrivals::Arrival;
use crate::model::{
    JobFacts, KnownStatus, LocalCommand, Partial, Process, RunFacts, Status, StatusFrom,
};
use crate::platform::files::{
    create_private_file, create_private_folder, create_private_temporary_folder,
};
use crate::text::{pattern, shell};

const WHOLE_FORMAT: u32 = 1;
/// The format of a partial rerun. A whyred that knows only format 1 skips it, and so cannot mistake it for a whole run.
const PARTIAL_FORMAT: u32 = 2;

const LOG_FILE: &str = "log";
const RECORD_FILE: &str = "run.json";
const CACHE_FILE: &str = "cache";
const TIMES_FILE: &str = "times";
/// The exit status of `timeout` when its limit is reached.
pub const TIMED_OUT: u8 = 124;
pub const DAMAGED: &str = "this recorded run is damaged, and is left out; \
                           delete its folder, or use `whyred runs --clear`";
/// The most runs kept for one directory. All directories that no longer exist share one such limit.
const MOST_RUNS: usize = 500;
/// The most log bytes kept for all directories that no longer exist, together.
const MOST_ORPHANED_BYTES: u64 = 1 << 30;
/// How long a writer may take between creating its folder and locking its log.
const TIME_TO_LOCK: Duration = Duration::from_secs(2);

/// The contents of a run's `run.json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunRecord {
    format: u32,
    pub directory: String,
    pub command: Vec<String>,
    pub started: Timestamp,
    pub finished: Option<Timestamp>,
    pub status: Option<u8>,
    pub interrupted: bool,
    pub commit: Option<String>,
    pub changes: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    /// Why the log is empty, if it could not be kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    log_lost: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partial: Option<Partial>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub processes: Vec<Process>,
}

impl RunRecord {
    pub fn new(command: &[OsString], partial: Option<Partial>) -> Self {
        let format = match partial {
            Some(_) => PARTIAL_FORMAT,
            None => WHOLE_FORMAT,
        };
        let words = command
            .iter()
            .map(|word| word.to_string_lossy().into_owned());
        Self {
            format,
            partial,
            directory: this_directory(),
            command: words.collect(),
            started: Timestamp::now(),
            finished: None,
            status: None,
            interrupted: false,
            commit: None,
            changes: None,
            setup: None,
            log_lost: None,
            processes: Vec::new(),
        }
    }

    /// `None` if the JSON is damaged, or in a newer format.
    fn parse(json: &[u8]) -> Option<Self> {
        let record: Self = serde_json::from_slice(json).ok()?;
        matches!(record.format, WHOLE_FORMAT | PARTIAL_FORMAT).then_some(record)
    }

    pub fn command_line(&self) -> String {
        shell::command_line(&self.command)
    }

    pub fn command_id(&self) -> CommandId {
        CommandId(FxBuildHasher.hash_one(&self.command) as u32)
    }

    pub fn is_of_same_command(&self, other: &Self) -> bool {
        self.directory == other.directory && self.command == other.command
    }

    pub fn outcome(&self) -> Status {
        match self.status {
            None => Status::Running,
            Some(_) if self.interrupted => Status::Cancelled,
            Some(0) => Status::Passed,
            Some(_) => Status::Failed,
        }
    }

    pub fn was_stopped(&self) -> bool {
        self.interrupted || self.status == Some(TIMED_OUT)
    }

    pub fn when(&self) -> String {
        self.started
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .strftime("%Y-%m-%d %H:%M:%S")
            .to_string()
    }

    pub fn lost_log_message(&self) -> Option<String> {
        let why = self.log_lost.as_ref()?;
        Some(format!("this run's log was not recorded: {why}"))
    }

    /// Returns `entry` with the facts of this run and its job.
    pub fn apply_to(&self, entry: LogEntry) -> LogEntry {
        LogEntry {
            run: Some(self.run_facts().into()),
            job: self.job_facts().into(),
            stub: self.log_lost.is_some(),
            ..entry
        }
    }

    fn run_facts(&self) -> RunFacts {
        RunFacts {
            key: self.started.to_string(),
            name: self.when(),
            numbers: vec![self.started.as_microsecond().unsigned_abs()],
            started: Some(self.started.as_millisecond() as f64 / 1e3),
            commit: self.commit.clone(),
            changes: self.changes.clone(),
            ..RunFacts::default()
        }
    }

    fn job_facts(&self) -> JobFacts {
        let command = LocalCommand {
            words: self.command.clone(),
            directory: self.directory.clone(),
            partial: self.partial.clone(),
            setup: self.setup.clone(),
            processes: self.processes.clone(),
        };
        let failure = self.status.filter(|&status| status != 0);
        let mut notes = Vec::new();
        notes.extend(failure.map(|status| format!("exit status {status}")));
        notes.extend(self.lost_log_message());
        JobFacts {
            name: Some(self.command_line()),
            local: Some(Arc::new(command)),
            status: Some(KnownStatus {
                status: self.outcome(),
                from: StatusFrom::Exit,
            }),
            seconds: self.seconds(),
            was_stopped: self.was_stopped(),
            note: (!notes.is_empty()).then(|| notes.join("; ")),
            ..JobFacts::default()
        }
    }

    fn seconds(&self) -> Option<f64> {
        let duration = self.finished?.duration_since(self.started);
        Some(duration.as_millis() as f64 / 1e3)
    }
}

/// Names a command. Unlike its number in the list, this stays the same when other commands run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CommandId(u32);

impl CommandId {
    /// The letter keeps an id from reading as a number.
    const START: char = 'c';

    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix(Self::START)?;
        u32::from_str_radix(digits, 16).ok().map(Self)
    }
}

impl fmt::Display for CommandId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{:08x}", Self::START, self.0)
    }
}

/// The limits past which the oldest recorded runs are deleted.
#[derive(Clone, Copy)]
pub struct Retention {
    /// The most runs of one command in one directory.
    pub runs: usize,
    /// The most bytes in all logs of one directory.
    pub bytes: u64,
}

/// A recorded run on disk.
pub struct StoredRun {
    pub record: RunRecord,
    pub bytes: u64,
    folder: PathBuf,
}

impl StoredRun {
    fn new(record: RunRecord, folder: PathBuf) -> Self {
        let bytes = fs::metadata(folder.join(LOG_FILE)).map_or(0, |log| log.len());
        Self {
            record,
            bytes,
            folder,
        }
    }

    fn read(folder: PathBuf) -> Option<Self> {
        let json = fs::read(folder.join(RECORD_FILE)).ok()?;
        Some(Self::new(RunRecord::parse(&json)?, folder))
    }

    pub fn open(&self, catalog: &Catalog) {
        self.open_with(catalog, |entry| entry);
    }

    /// Opens the latest run of each of `commands` as a job of one run. One from a folder under `here` says so in its name.
    pub fn open_latest(commands: &[Vec<Self>], here: &Path, catalog: &Catalog) {
        let mut latest = Vec::from_iter(commands.iter().filter_map(|runs| runs.last()));
        latest.sort_by_key(|run| run.record.started);
        let Some(first) = latest.first().map(|run| &run.record) else {
            return;
        };
        let mut facts = RunFacts {
            name: "the recorded commands".into(),
            ..first.run_facts()
        };
        let is_of_other_code = |run: &&Self| {
            (&run.record.commit, &run.record.changes) != (&first.commit, &first.changes)
        };
        if latest.iter().any(is_of_other_code) {
            (facts.commit, facts.changes) = (None, None);
        }
        let facts = Arc::new(facts);
        for run in latest {
            let mut job = run.record.job_facts();
            if let Ok(folder) = Path::new(&run.record.directory).strip_prefix(here)
                && folder != Path::new("")
            {
                job.name = job
                    .name
                    .map(|name| format!("{name} (in {})", folder.display()));
            }
            // A cache stands in for a run that is not the newest, and reports quote the lines of all of these.
            run.open_with(catalog, |entry| LogEntry {
                run: Some(facts.clone()),
                job: job.into(),
                cache_file: None,
                ..entry
            });
        }
    }

    fn open_with(&self, catalog: &Catalog, adjust: impl FnOnce(LogEntry) -> LogEntry) {
        let path = self.folder.join(LOG_FILE);
        match Buffer::of_file(&path) {
            Ok(buffer) => {
                // A run that has no such file, or a damaged one, only lacks its times.
                let times = fs::read(self.folder.join(TIMES_FILE)).unwrap_or_default();
                for arrival in decode_times(&times) {
                    if arrival.offset <= buffer.len() {
                        buffer.add_arrival(arrival);
                    }
                }
                let entry = LogEntry {
                    buffer: buffer.into(),
                    cache_file: self.cache_file(),
                    ..LogEntry::new(0, label(&path))
                };
                catalog.add(adjust(self.record.apply_to(entry)));
            }
            Err(error) => catalog.unreadable(&label(&path), reason(&error)),
        }
    }

    /// `None` if the run has no log.
    pub fn cache_file(&self) -> Option<PathBuf> {
        let has_log = self.record.log_lost.is_none();
        has_log.then(|| self.folder.join(CACHE_FILE))
    }

    pub fn delete(&self) -> io::Result<()> {
        let hidden_name = format!(".deleted-{}", file_name(&self.folder));
        let hidden = self.folder.with_file_name(hidden_name);
        match fs::rename(&self.folder, &hidden).and_then(|()| fs::remove_dir_all(hidden)) {
            // Another whyred has deleted it already.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }
}

/// The folder that holds all recorded runs.
pub struct RunStore {
    folder: PathBuf,
}

impl RunStore {
    pub fn open() -> io::Result<Self> {
        let base = etcetera::choose_base_strategy()
            .map_err(|_| io::Error::other("there is no home folder"))?;
        let state = base.state_dir().unwrap_or_else(|| base.data_dir());
        let folder = state.join("whyred").join("runs");
        Ok(Self { folder })
    }

    /// Includes the hidden folders, which are being written or deleted.
    fn all_folders(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten();
        entries.flatten().map(|entry| entry.path())
    }

    fn run_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.all_folders().filter(|folder| !is_hidden(folder))
    }

    /// All runs, oldest first. Those that are damaged or in a newer format are left out.
    pub fn runs(&self) -> Vec<StoredRun> {
        let mut runs: Vec<_> = self.run_folders().filter_map(StoredRun::read).collect();
        runs.sort_by_key(|run| run.record.started);
        runs
    }

    /// The folders of the runs with an unreadable `run.json`. With `directory`, a run is left out if its damaged record
    /// still names another directory.
    pub fn damaged(&self, directory: Option<&str>) -> Vec<PathBuf> {
        let mut damaged = Vec::new();
        for folder in self.run_folders() {
            let json = fs::read(folder.join(RECORD_FILE)).unwrap_or_default();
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

    /// The runs in `directory`, or in all, grouped by command. The most recent command comes first, and its runs are
    /// oldest first.
    pub fn commands(&self, directory: Option<&str>) -> Vec<Vec<StoredRun>> {
        let mut commands: Vec<Vec<StoredRun>> = Vec::new();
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

    /// Removes the half-written runs of a whyred that was killed.
    pub fn sweep(&self) {
        for folder in self.all_folders() {
            if is_hidden(&folder) && is_abandoned(&folder) {
                let _ = fs::remove_dir_all(folder);
            }
        }
    }

    /// Deletes the oldest runs that exceed a limit. Another directory's runs are kept as long as that directory exists.
    fn prune(&self, newest: &RunRecord, retention: Retention) -> io::Result<()> {
        let mut same_directory = Vec::new();
        let mut other_directories = Vec::new();
        let mut runs_of_command = 0;
        for run in self.runs().into_iter().rev() {
            let is_of_command = run.record.is_of_same_command(newest);
            runs_of_command += usize::from(is_of_command);
            if is_of_command && runs_of_command > retention.runs {
                run.delete()?;
            } else if run.record.directory == newest.directory {
                same_directory.push(run);
            } else {
                other_directories.push(run);
            }
        }
        for run in past_limits(&same_directory, retention.bytes) {
            run.delete()?;
        }

        // A directory may be on a slow mount, so check which exist only once the limit is exceeded.
        if !past_limits(&other_directories, MOST_ORPHANED_BYTES).is_empty() {
            other_directories.retain(|run| matches!(fs::exists(&run.record.directory), Ok(false)));
            for run in past_limits(&other_directories, MOST_ORPHANED_BYTES) {
                run.delete()?;
            }
        }
        Ok(())
    }
}

/// Writes one run into the store. If it is dropped before `finish`, the run is removed.
pub struct Recorder {
    store: RunStore,
    retention: Retention,
    log: File,
    written: u64,
    /// Why the log could not be kept, if so.
    log_lost: Option<String>,
    folder: tempfile::TempDir,
}

impl Recorder {
    pub fn start(store: RunStore, retention: Retention) -> io::Result<Self> {
        create_private_folder(&store.folder)?;
        store.sweep();
        let folder = create_private_temporary_folder(&store.folder, ".writing-")?;
        let log = create_private_file(&folder.path().join(LOG_FILE))?;
        log.lock()?;
        Ok(Self {
            store,
            retention,
            log,
            written: 0,
            log_lost: None,
            folder,
        })
    }

    /// A log that cannot be kept whole is emptied. Its run is still recorded, so that no older run looks like the
    /// latest.
    pub fn write(&mut self, bytes: &[u8]) {
        if self.log_lost.is_none()
            && let Err(error) = self.append(bytes)
        {
            self.log_lost = Some(reason(&error));
            let _ = self.log.set_len(0);
        }
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.written += bytes.len() as u64;
        if self.written > self.retention.bytes {
            return Err(io::Error::other("it is larger than --keep-size"));
        }
        self.log.write_all(bytes)
    }

    pub fn finish(self, mut record: RunRecord, arrivals: &[Arrival]) -> io::Result<StoredRun> {
        if self.log_lost.is_none() {
            // The run is worth keeping even if the disk has no room for its times.
            let times = create_private_file(&self.folder.path().join(TIMES_FILE));
            let _ = times.and_then(|mut file| file.write_all(&encode_times(arrivals)));
        }
        record.log_lost = self.log_lost;
        let mut facts = create_private_file(&self.folder.path().join(RECORD_FILE))?;
        facts.write_all(&serde_json::to_vec_pretty(&record)?)?;
        facts.sync_all()?;
        self.log.sync_all()?;
        let started = record.started.strftime("%Y%m%dT%H%M%S%.6fZ");
        let name = format!("{started}-{}", std::process::id());
        // Windows cannot rename a folder that holds an open file.
        drop(facts);
        drop(self.log);
        let folder = self.store.folder.join(name);
        fs::rename(self.folder.path(), &folder)?;
        // The run is stored by now, and the next run prunes again.
        let _ = self.store.prune(&record, self.retention);
        Ok(StoredRun::new(record, folder))
    }
}

fn encode_times(arrivals: &[Arrival]) -> Vec<u8> {
    let numbers = |arrival: &Arrival| [arrival.offset, (arrival.time * 1e6) as u64];
    let numbers = arrivals.iter().flat_map(numbers);
    numbers.flat_map(u64::to_le_bytes).collect()
}

fn decode_times(bytes: &[u8]) -> impl Iterator<Item = Arrival> {
    let (numbers, _) = bytes.as_chunks();
    let (pairs, _) = numbers.as_chunks();
    pairs.iter().map(|&[offset, microseconds]| Arrival {
        offset: u64::from_le_bytes(offset),
        time: u64::from_le_bytes(microseconds) as f64 / 1e6,
    })
}

pub fn this_directory() -> String {
    let directory = std::env::current_dir().unwrap_or_default();
    directory.to_string_lossy().into_owned()
}

/// Whether `json` is not a valid record. One in a newer format does not count as damaged.
fn is_damaged(json: &[u8]) -> bool {
    let value: serde_json::Value = serde_json::from_slice(json).unwrap_or_default();
    let format = value["format"].as_u64();
    let is_newer = format.is_some_and(|format| format > PARTIAL_FORMAT.into());
    !is_newer && serde_json::from_value::<RunRecord>(value).is_err()
}

/// The `"directory"` field of a damaged record, if it has survived.
fn directory_in(damaged_json: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(damaged_json);
    let field = pattern!(r#""directory": *("(?:[^"\\]|\\.)*")"#).captures(&text)?;
    serde_json::from_str(&field[1]).ok()
}

/// The tail of `runs`, which are newest first, that exceeds the limits. A small run is never kept after a newer one is
/// deleted, since it would look like the latest.
fn past_limits(runs: &[StoredRun], most_bytes: u64) -> &[StoredRun] {
    let mut bytes = 0;
    let kept = runs.iter().take(MOST_RUNS).take_while(|run| {
        bytes += run.bytes;
        bytes <= most_bytes
    });
    &runs[kept.count()..]
}

/// Whether a hidden folder has no writer. A live writer holds a lock on its log.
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
