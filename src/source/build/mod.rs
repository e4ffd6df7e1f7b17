//! `whyred run`: runs a command, perhaps many times. Each run becomes a log.

mod census;
mod code;
mod output;
mod process;
mod reads;
mod saves;
mod setup;
mod watch;

use std::ffi::OsString;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::catalog::{Catalog, LogActivity, LogEntry};
use super::git::checkout_root;
use super::record::{Retention, RunRecord};
use crate::model::{LogId, Partial};
use crate::platform::child::{ProcessTree, StopRequest};
use census::Census;
use code::CodeSnapshot;
use output::OutputTee;
use process::CommandProcess;
use setup::SetupSnapshot;

pub use output::Echo;
pub use process::StartFailure;
pub use watch::Watch;

/// The source name of each run's log.
pub const OUTPUT: &str = "output";
/// How long a build gets to exit before it is killed.
const GRACE_PERIOD: Duration = Duration::from_secs(2);
/// The interval for polling processes and threads.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// How long to wait for a run to end after it was killed.
const LONGEST_WAIT_AFTER_KILL: Duration = Duration::from_secs(10);
/// A file's timestamp may lag the system clock by this much.
const FILE_TIME_LAG: Duration = Duration::from_millis(10);
const OUTPUT_LEFT_OPEN: &str = "something that it started was still running when it ended, \
                                and any later output is not shown";

pub struct BuildSettings {
    pub command: Vec<OsString>,
    /// `None` if runs are not recorded.
    pub retention: Option<Retention>,
    pub echo: Echo,
    /// The width of the command's terminal. With `None`, it writes to a pipe.
    pub columns: Option<u16>,
}

pub struct LocalBuild {
    catalog: Arc<Catalog>,
    settings: BuildSettings,
    state: Mutex<LatestRunState>,
    changed: Condvar,
    /// False once no more runs may start. Locked while one run is stopped and the next is started.
    accepts_runs: Mutex<bool>,
}

#[derive(Default)]
struct LatestRunState {
    is_running: bool,
    /// The latest run's processes, which may outlive its command.
    processes: Option<ProcessTree>,
    census: Census,
    is_interrupted: bool,
    /// A save has made the run obsolete, so it is neither recorded nor shown.
    is_superseded: bool,
    status: u8,
    latest: Option<RunTimes>,
}

impl LatestRunState {
    /// Returns whether the processes are others than before.
    fn take_census(&mut self) -> bool {
        let processes = self.processes.as_mut();
        processes.is_some_and(|processes| self.census.take(processes))
    }

    fn note_interrupt(&mut self) {
        if self.is_running && !self.is_interrupted {
            self.take_census();
        }
        self.is_interrupted = true;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct RunTimes {
    /// The run's number, from 0.
    number: u64,
    started: SystemTime,
    ended: Option<SystemTime>,
    /// Some process of the run was still alive when the command exited.
    left_processes: bool,
}

/// When the snapshots of the code and the set-up are taken for a run's record.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SnapshotTiming {
    BesideCommand,
    /// Slower, but keeps the snapshots' own file reads out of the run, where `--watch` would count them as the
    /// command's.
    BeforeCommand,
}

struct ActiveRun {
    process: Result<CommandProcess, StartFailure>,
    record: RunRecord,
    log: LogId,
    output: OutputTee,
    snapshots: JoinHandle<(SetupSnapshot, Option<CodeSnapshot>)>,
}

impl LocalBuild {
    pub fn new(catalog: Arc<Catalog>, settings: BuildSettings) -> Arc<Self> {
        Arc::new(Self {
            catalog,
            settings,
            state: Mutex::default(),
            changed: Condvar::new(),
            accepts_runs: Mutex::new(true),
        })
    }

    /// Stops the current run, if any, and starts the next. A command that cannot start is a failed run too, so that no
    /// earlier run looks like the latest.
    pub fn start(self: &Arc<Self>, partial: Option<Partial>) -> Result<(), StartFailure> {
        self.start_with(partial, SnapshotTiming::BesideCommand)
    }

    fn start_with(
        self: &Arc<Self>,
        partial: Option<Partial>,
        timing: SnapshotTiming,
    ) -> Result<(), StartFailure> {
        let accepts_runs = self.accepts_runs.lock();
        if !*accepts_runs {
            return Ok(());
        }
        self.stop();
        let started = SystemTime::now();
        let snapshots = std::thread::spawn(move || {
            let root = checkout_root();
            let setup = SetupSnapshot::take(root.clone(), started);
            let code = root.and_then(|root| CodeSnapshot::take(root, started));
            (setup, code)
        });
        while timing == SnapshotTiming::BeforeCommand && !snapshots.is_finished() {
            std::thread::sleep(POLL_INTERVAL);
        }
        let started = SystemTime::now();
        // No file that the build writes may get a timestamp before `started`.
        std::thread::sleep(FILE_TIME_LAG);
        let words = match &partial {
            Some(partial) => partial.command.iter().map(OsString::from).collect(),
            None => self.settings.command.clone(),
        };
        let record = RunRecord::new(&self.settings.command, partial);
        let process = CommandProcess::start(&words, self.settings.columns);
        let failure = process.as_ref().err().cloned();
        let number = self.latest_times().map_or(0, |latest| latest.number + 1);
        *self.state.lock() = LatestRunState {
            is_running: true,
            processes: process
                .as_ref()
                .ok()
                .map(|process| ProcessTree::new(process.id())),
            latest: Some(RunTimes {
                number,
                started,
                ended: None,
                left_processes: false,
            }),
            ..LatestRunState::default()
        };
        self.show_ignored_changes(None);

        let entry = LogEntry {
            activity: LogActivity::Writing,
            ..LogEntry::new(0, OUTPUT.into())
        };
        // The caller tells of a failure to start.
        let echo = match failure {
            Some(_) => Echo::None,
            None => self.settings.echo,
        };
        let run = ActiveRun {
            output: OutputTee::new(entry.buffer.clone(), self.settings.retention, echo),
            log: self.catalog.add(record.apply_to(entry)),
            process,
            record,
            snapshots,
        };
        let build = self.clone();
        self.catalog.spawn_source(vec![0], move |_| {
            build.run_to_end(run);
            Ok(())
        });
        failure.map_or(Ok(()), Err)
    }

    /// Collects a run's output until the command exits, and then records the run.
    fn run_to_end(&self, run: ActiveRun) {
        let ActiveRun {
            mut process,
            mut record,
            log,
            mut output,
            snapshots,
        } = run;
        let mut on_output = |bytes: &[u8]| {
            output.write(bytes);
            self.catalog.notify();
        };
        let status = match &mut process {
            Ok(process) => process.wait(&mut on_output, || self.show_processes(&record, log)),
            Err(failure) => {
                on_output(format!("whyred: {}\n", failure.message).as_bytes());
                failure.status
            }
        };
        // Read now: an interrupt that comes after the command's exit does not cancel the run.
        record.interrupted = self.state.lock().is_interrupted;
        let is_output_open = process.is_ok_and(|process| process.drain(on_output));
        output.note_end();
        if is_output_open && status != 0 {
            self.catalog
                .remark(&record.command_line(), OUTPUT_LEFT_OPEN);
        }
        if record.interrupted {
            self.end_processes(&mut self.state.lock());
        }
        let is_superseded = self.record_end(&mut record, status);
        let mut stored = None;
        if !is_superseded {
            if let Ok((setup, snapshot)) = snapshots.join() {
                record.setup = Some(setup.into_checksum(self.settings.columns.is_some()));
                record.changes = snapshot.as_ref().and_then(CodeSnapshot::changes_id);
                record.commit = snapshot.map(|snapshot| snapshot.commit);
            }
            stored = output.finish(&record, &self.catalog);
        }
        self.catalog.update(log, |entry| {
            *entry = record.apply_to(entry.clone());
            entry.is_withdrawn = is_superseded;
            entry.cache_file = stored.and_then(|stored| stored.cache_file());
        });
        self.catalog.finish(log);

        let mut state = self.state.lock();
        state.is_running = false;
        state.status = status;
        self.changed.notify_all();
    }

    /// Tells the catalog which processes a silent run has, if they have changed.
    fn show_processes(&self, record: &RunRecord, log: LogId) {
        let mut state = self.state.lock();
        if state.is_interrupted || !state.census.is_due() || !state.take_census() {
            return;
        }
        let mut record = record.clone();
        record.processes.clone_from(&state.census.processes);
        drop(state);
        self.catalog
            .update(log, |entry| *entry = record.apply_to(entry.clone()));
    }

    /// Completes `record`. Returns whether the run was superseded.
    fn record_end(&self, record: &mut RunRecord, status: u8) -> bool {
        let mut state = self.state.lock();
        state.processes.take_if(|processes| !processes.is_alive());
        let left_processes = state.processes.is_some();
        if let Some(times) = &mut state.latest {
            times.left_processes = left_processes;
            times.ended = Some(SystemTime::now());
        }
        record.finished = Some(Timestamp::now());
        record.status = Some(status);
        if record.interrupted || (record.was_stopped() && state.census.is_recent()) {
            record.processes = std::mem::take(&mut state.census.processes);
        }
        state.is_superseded
    }

    /// Starts the next run, and discards the current one if it has not ended.
    fn supersede_run(self: &Arc<Self>, timing: SnapshotTiming) -> Result<(), StartFailure> {
        self.state.lock().is_superseded = true;
        self.start_with(None, timing)
    }

    fn show_ignored_changes(&self, ignored: Option<String>) {
        if self
            .catalog
            .read(|contents| contents.ignored_changes != ignored)
        {
            self.catalog
                .change(|contents| contents.ignored_changes = ignored);
        }
    }

    fn latest_times(&self) -> Option<RunTimes> {
        self.state.lock().latest
    }

    pub fn is_running(&self) -> bool {
        self.state.lock().is_running
    }

    /// Interrupts the build, as Ctrl-C would. A second call kills it.
    ///
    /// The interrupt goes to the command's own process group. Its other groups are ended once the command has exited.
    pub fn interrupt(&self) {
        let mut state = self.state.lock();
        let request = if state.is_interrupted {
            StopRequest::Kill
        } else {
            StopRequest::Interrupt
        };
        state.note_interrupt();
        if let Some(processes) = &mut state.processes {
            processes.signal(request);
        }
    }

    /// Ends all of the build's processes, and allows no further run. Returns the latest exit status.
    pub fn end(&self) -> u8 {
        *self.accepts_runs.lock() = false;
        self.stop()
    }

    fn stop(&self) -> u8 {
        let mut state = self.state.lock();
        state.note_interrupt();
        self.end_processes(&mut state);
        let is_running = |state: &mut LatestRunState| state.is_running;
        self.changed
            .wait_while_for(&mut state, is_running, LONGEST_WAIT_AFTER_KILL);
        state.status
    }

    /// Asks the latest run's processes to terminate, and kills those that outlast the grace period.
    fn end_processes(&self, state: &mut MutexGuard<LatestRunState>) {
        let Some(mut processes) = state.processes.take() else {
            return;
        };
        processes.signal(StopRequest::Terminate);
        let asked = Instant::now();
        while processes.is_alive() && asked.elapsed() < GRACE_PERIOD + LONGEST_WAIT_AFTER_KILL {
            // Kill repeatedly, since a process may start another just as it is killed.
            if asked.elapsed() >= GRACE_PERIOD {
                processes.signal(StopRequest::Kill);
            }
            self.changed.wait_for(state, POLL_INTERVAL);
        }
    }

    /// Waits for the latest run to end, and returns its status.
    pub fn status(&self) -> u8 {
        let mut state = self.state.lock();
        self.changed
            .wait_while(&mut state, |state| state.is_running);
        state.status
    }
}
