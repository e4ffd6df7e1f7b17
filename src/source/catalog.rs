//! The list of logs opened so far. Sources add to it from their own threads, and the engine waits for changes.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::{Condvar, Mutex};

use super::junit::XmlLine;
use crate::buffer::Buffer;
use crate::model::{JobFacts, LogId, Problem, RunFacts};

/// Copying the contents takes time in proportion to the entries, and a source may add thousands one by one. So
/// `Catalog::wait_for_change` first pauses this long per entry, to batch the changes.
const PAUSE_PER_ENTRY: Duration = Duration::from_micros(2);
/// Shorter pauses are skipped.
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);

const SOURCE_THREAD: &str = "source";

thread_local! {
    /// The panic message of this source thread, if a panic hook passed it to `reports_panic`.
    static PANIC_MESSAGE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Whether a log may still grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum LogActivity {
    #[default]
    Finished,
    /// The build is known to be running.
    Writing,
    /// A followed file has stopped growing. Its build may be over, or only silent.
    Quiet(Writer),
    /// A log that is not read until it is wanted: a remote one, or an earlier run whose diagnosis is cached.
    Deferred,
}

impl LogActivity {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Writing | Self::Quiet(_))
    }
}

/// What is known of the processes that write a followed file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Writer {
    #[default]
    Unknown,
    /// The build goes on, whatever its last line says.
    Working,
    /// The build is over.
    Gone,
}

/// A log, and what its source knows about it. The logs of a folder or an archive share the facts that are equal.
#[derive(Clone)]
pub struct LogEntry {
    /// The index of the input that this log came from.
    pub input_index: usize,
    pub source: String,
    pub buffer: Arc<Buffer>,
    /// For a test report, whose text is not its file's: where its failures are in the file.
    pub xml_lines: Arc<[XmlLine]>,
    /// `None` for a file that is in no archive or folder. Such files are grouped into runs later.
    pub run: Option<Arc<RunFacts>>,
    pub job: Arc<JobFacts>,
    pub activity: LogActivity,
    /// The buffer holds placeholder text, not the job's output.
    pub stub: bool,
    /// The entry is no longer shown: the CI has stopped listing its job, or a save superseded its run.
    pub is_withdrawn: bool,
    /// For a recorded run: where to cache what was read from its log. The file is deleted with the run.
    pub cache_file: Option<PathBuf>,
}

impl LogEntry {
    /// An entry with an empty buffer to append to.
    pub fn new(input_index: usize, source: String) -> Self {
        Self {
            input_index,
            source,
            buffer: Buffer::spool().into(),
            xml_lines: Arc::default(),
            run: None,
            job: Arc::default(),
            activity: LogActivity::Finished,
            stub: false,
            is_withdrawn: false,
            cache_file: None,
        }
    }

    fn finish(&mut self) {
        self.buffer.close();
        self.activity = LogActivity::Finished;
    }
}

/// The input given with `--against`, which the others are compared with.
#[derive(Clone)]
pub struct BaseInput {
    pub input_index: usize,
    pub name: String,
}

/// The catalog's state. Readers get a copy.
#[derive(Clone, Default)]
pub struct CatalogContents {
    pub entries: Vec<Arc<LogEntry>>,
    pub base_input: Option<BaseInput>,
    pub problems: Vec<Problem>,
    /// How many sources may still add something.
    pub running_sources: usize,
    /// How many of those are reading files that are already whole.
    pub file_readers: usize,
    /// Some input is a pipe or a device.
    pub has_stream: bool,
    /// A source's current task, such as a download.
    pub current_task: Option<String>,
    /// The latest event to tell the user about, such as a log rotation.
    pub notice: Option<String>,
    /// Counts the notices, since two in a row may have the same text.
    pub notice_count: usize,
    /// Under `--watch`: describes the files that changed since the latest run began, but triggered no new run.
    pub ignored_changes: Option<String>,
    /// The sources that still run are no longer waited for.
    pub is_abandoned: bool,
    /// Why an input could not be read at all.
    pub fatal: Option<String>,
    /// Incremented on every change.
    pub version: u64,
}

#[derive(Default)]
pub struct Catalog {
    contents: Mutex<CatalogContents>,
    changed: Condvar,
    source_ended: Condvar,
    requests: Mutex<FetchRequests>,
    requested: Condvar,
}

/// Requests from the engine and the explorer to the sources.
#[derive(Default)]
struct FetchRequests {
    logs: Vec<LogId>,
    stop: bool,
}

impl Catalog {
    pub fn change<T>(&self, change: impl FnOnce(&mut CatalogContents) -> T) -> T {
        let mut contents = self.contents.lock();
        contents.version += 1;
        self.changed.notify_all();
        change(&mut contents)
    }

    pub fn read<T>(&self, read: impl FnOnce(&CatalogContents) -> T) -> T {
        read(&self.contents.lock())
    }

    /// Wakes the readers after a buffer has grown or closed.
    pub fn notify(&self) {
        self.change(|_| ());
    }

    pub fn add(&self, entry: LogEntry) -> LogId {
        self.change(|contents| {
            contents.entries.push(entry.into());
            contents.entries.len() - 1
        })
    }

    pub fn update(&self, log: LogId, update: impl FnOnce(&mut LogEntry)) {
        self.change(|contents| update(Arc::make_mut(&mut contents.entries[log])));
    }

    /// Marks a log as complete.
    pub fn finish(&self, log: LogId) {
        self.update(log, LogEntry::finish);
    }

    fn problem(&self, source: &str, message: impl ToString, unreadable: bool) {
        let problem = Problem {
            source: source.into(),
            message: message.to_string(),
            unreadable,
        };
        self.change(|contents| contents.problems.push(problem));
    }

    /// Reports that part of an input could not be read.
    pub fn unreadable(&self, source: &str, message: impl ToString) {
        self.problem(source, message, true);
    }

    /// Reports something that is not a read error, such as a file that is skipped by design.
    pub fn remark(&self, source: &str, message: impl ToString) {
        self.problem(source, message, false);
    }

    pub fn notice(&self, message: String) {
        self.change(|contents| {
            contents.notice = Some(message);
            contents.notice_count += 1;
        });
    }

    /// Runs `source` on a new thread. An error or a panic there becomes `CatalogContents::fatal`. After a panic, the
    /// logs of the inputs at `input_indexes` are closed.
    pub fn spawn_source(
        self: &Arc<Self>,
        input_indexes: Vec<usize>,
        source: impl FnOnce(&Arc<Self>) -> Result<()> + Send + 'static,
    ) {
        self.change(|contents| contents.running_sources += 1);
        let running = RunningSource {
            catalog: self.clone(),
            input_indexes,
            result: None,
        };
        let thread = std::thread::Builder::new().name(SOURCE_THREAD.into());
        // If the thread cannot be started, `running` is dropped and reports that.
        let _ = thread.spawn(move || running.run(source));
    }

    /// Waits until the version differs from `seen`, or for `timeout`, and returns a copy of the contents.
    pub fn wait_for_change(&self, seen: Option<u64>, timeout: Option<Duration>) -> CatalogContents {
        let mut contents = self.contents.lock();
        let unchanged = |contents: &mut CatalogContents| Some(contents.version) == seen;
        if let Some(timeout) = timeout {
            self.changed
                .wait_while_for(&mut contents, unchanged, timeout);
            return contents.clone();
        }
        self.changed.wait_while(&mut contents, unchanged);
        let pause = PAUSE_PER_ENTRY.saturating_mul(contents.entries.len() as u32);
        if contents.running_sources > 0 && pause >= SHORTEST_PAUSE {
            self.source_ended.wait_for(&mut contents, pause);
        }
        contents.clone()
    }

    /// Asks for deferred logs to be read, by their source or by the engine.
    pub fn want(&self, logs: impl IntoIterator<Item = LogId>) {
        self.requests.lock().logs.extend(logs);
        self.requested.notify_all();
        self.notify();
    }

    /// Asks endless sources, such as followed files, to finish.
    pub fn stop(&self) {
        self.requests.lock().stop = true;
        self.requested.notify_all();
    }

    /// Notes in each live log that a signal has stopped its reading, and maybe its build.
    pub fn note_signal(&self) {
        self.change(|contents| {
            for entry in contents
                .entries
                .iter_mut()
                .filter(|entry| entry.activity.is_live())
            {
                Arc::make_mut(&mut Arc::make_mut(entry).job).was_stopped = true;
            }
        });
    }

    /// Ends every log where it is. A source that waits for a pipe cannot be asked to stop.
    pub fn abandon(&self) {
        self.change(|contents| {
            contents.is_abandoned = true;
            for entry in contents
                .entries
                .iter_mut()
                .filter(|entry| entry.activity.is_live())
            {
                entry.buffer.note_arrival();
                Arc::make_mut(entry).finish();
            }
        });
    }

    pub fn is_stopped(&self) -> bool {
        self.requests.lock().stop
    }

    /// Waits up to `timeout` for a wanted log that `is_mine` accepts. Returns early on `stop`.
    pub fn next_wanted(&self, timeout: Duration, is_mine: impl Fn(LogId) -> bool) -> Option<LogId> {
        let mut requests = self.requests.lock();
        let position_in =
            |requests: &FetchRequests| requests.logs.iter().position(|&log| is_mine(log));
        let is_idle =
            |requests: &mut FetchRequests| !requests.stop && position_in(requests).is_none();
        self.requested
            .wait_while_for(&mut requests, is_idle, timeout);
        let position = position_in(&requests)?;
        Some(requests.logs.remove(position))
    }
}

/// A guard that tells the catalog when a source has ended, even by a panic.
struct RunningSource {
    catalog: Arc<Catalog>,
    input_indexes: Vec<usize>,
    /// `None` unless the source returned.
    result: Option<Result<()>>,
}

impl RunningSource {
    fn run(mut self, source: impl FnOnce(&Arc<Catalog>) -> Result<()>) {
        self.result = Some(source(&self.catalog));
    }

    fn failure(&self) -> Option<String> {
        const STOPPED: &str = "an internal error stopped the reading of an input";
        match &self.result {
            Some(Ok(())) => None,
            Some(Err(error)) => Some(format!("{error:#}")),
            None => match PANIC_MESSAGE.take() {
                Some(message) => Some(format!("{STOPPED}: {message}")),
                None => Some(STOPPED.into()),
            },
        }
    }

    fn finish_own_entries(&self, contents: &mut CatalogContents) {
        let input_indexes: HashSet<_> = self.input_indexes.iter().collect();
        for entry in &mut contents.entries {
            if input_indexes.contains(&entry.input_index) {
                Arc::make_mut(entry).finish();
            }
        }
    }
}

impl Drop for RunningSource {
    fn drop(&mut self) {
        self.catalog.change(|contents| {
            if self.result.is_none() {
                self.finish_own_entries(contents);
            }
            if contents.fatal.is_none() {
                contents.fatal = self.failure();
            }
            contents.running_sources -= 1;
            if contents.running_sources == 0 {
                contents.current_task = None;
            }
        });
        self.catalog.source_ended.notify_all();
    }
}

/// Called by the panic hook. On a source's thread, keeps `message` for the catalog to report and returns true.
pub fn reports_panic(message: &str) -> bool {
    if std::thread::current().name() != Some(SOURCE_THREAD) {
        return false;
    }
    PANIC_MESSAGE.set(Some(message.replace('\n', " ")));
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn when_idle(catalog: &Catalog) -> CatalogContents {
        let mut contents = catalog.read(Clone::clone);
        while contents.running_sources > 0 {
            contents = catalog.wait_for_change(Some(contents.version), None);
        }
        contents
    }

    fn being_written(input_index: usize) -> LogEntry {
        LogEntry {
            activity: LogActivity::Writing,
            ..LogEntry::new(input_index, "build.log".into())
        }
    }

    #[test]
    fn a_source_that_panics_is_reported_and_only_its_own_logs_end() {
        let catalog = Arc::new(Catalog::default());
        catalog.add(being_written(0));
        catalog.spawn_source(vec![1], |catalog| {
            catalog.add(being_written(1));
            catalog.change(|_| panic!("with the contents locked"))
        });

        let contents = when_idle(&catalog);
        assert!(contents.fatal.unwrap().contains("internal error"));
        assert_eq!(contents.entries[0].activity, LogActivity::Writing);
        assert!(!contents.entries[0].buffer.is_closed());
        assert_eq!(contents.entries[1].activity, LogActivity::Finished);
        assert!(contents.entries[1].buffer.is_closed());
    }

    #[test]
    fn a_panic_hook_can_leave_a_source_s_panic_to_the_catalog() {
        assert!(!reports_panic("not on a source's thread"));
        let catalog = Arc::new(Catalog::default());
        catalog.spawn_source(vec![0], |_| {
            assert!(reports_panic("panicked at unpack.rs:\nout of bounds"));
            panic!("out of bounds")
        });
        let fatal = when_idle(&catalog).fatal.unwrap();
        assert!(fatal.ends_with("panicked at unpack.rs: out of bounds"));
    }
}
