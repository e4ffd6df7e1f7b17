//! `whyred run`: a command that is run, perhaps many times, with each run a log.

mod git;
mod process;

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex};

use super::files::reason;
use super::record::{Keep, Record, Recorder, Store};
use super::{Activity, Catalog, Entry};
use process::{Process, Request};

/// How long a build has to end by itself before it is killed.
const GRACE: Duration = Duration::from_secs(2);

pub struct Build {
    pub catalog: Arc<Catalog>,
    pub command: Vec<OsString>,
    /// `None` if runs are not recorded.
    pub keep: Option<Keep>,
    /// Output is also passed to standard output.
    pub echo: bool,
    pub columns: u16,
    pub state: Arc<(Mutex<State>, Condvar)>,
}

#[derive(Default)]
pub struct State {
    running: Option<u32>,
    /// The process groups that outlived their commands.
    left_behind: Vec<u32>,
    interrupted: bool,
    status: u8,
}

impl Build {
    /// Starts the next run, after ending the one that is going on.
    pub fn start(&self) -> io::Result<()> {
        self.end();
        let git = std::thread::spawn(git::state);
        let (mut record, process) = (
            Record::new(&self.command),
            Process::spawn(&self.command, self.columns)?,
        );
        let id = process.id();
        *self.state.0.lock() = State {
            running: Some(id),
            ..State::default()
        };

        let entry = Entry {
            activity: Activity::Writing,
            ..Entry::new(0, "output".into())
        };
        let (buffer, log) = (
            entry.buffer.clone(),
            self.catalog.add(record.describe(entry)),
        );
        let mut recorder = self
            .keep
            .map(|keep| Store::open().and_then(|store| Recorder::start(store, keep)));
        let (state, mut echo) = (self.state.clone(), self.echo);

        self.catalog.work(move |catalog| {
            let mut kept = Ok(());
            // Whatever goes wrong with a copy, the build's output is read on.
            let status = process.finish(|bytes| {
                echo = echo
                    && io::stdout()
                        .write_all(bytes)
                        .and_then(|()| io::stdout().flush())
                        .is_ok();
                if kept.is_ok() {
                    kept = buffer.append(bytes);
                    catalog.touch();
                }
                if let Some(Ok(open)) = &mut recorder
                    && let Err(error) = open.write(bytes)
                {
                    recorder = Some(Err(error));
                }
            });
            (record.finished, record.status, record.interrupted) = (
                Some(Timestamp::now()),
                Some(status),
                state.0.lock().interrupted && status != 0,
            );
            (record.commit, record.changes) = git.join().unwrap_or_default();
            if let Err(error) = kept {
                catalog.problem(
                    &record.command_line(),
                    format!("the rest of the output is not shown: {}", reason(&error)),
                    true,
                );
            }
            if let Some(Err(error)) = recorder.map(|recorder| recorder?.finish(&record)) {
                catalog.problem(
                    &record.command_line(),
                    format!("this run was not recorded: {}", reason(&error)),
                    false,
                );
            }
            catalog.update(log, |entry| *entry = record.describe(entry.clone()));
            catalog.finish(log);

            let mut own = state.0.lock();
            own.left_behind
                .extend(process::group_exists(id).then_some(id));
            (own.running, own.status) = (None, status);
            state.1.notify_all();
            Ok(())
        });
        Ok(())
    }

    pub fn is_running(&self) -> bool {
        self.state.0.lock().running.is_some()
    }

    /// Asks the build to stop, as Ctrl-C would. Asked twice, it is killed.
    pub fn interrupt(&self) {
        let mut state = self.state.0.lock();
        let request = if std::mem::replace(&mut state.interrupted, true) {
            Request::Kill
        } else {
            Request::Interrupt
        };
        state
            .running
            .into_iter()
            .for_each(|id| process::signal_group(id, request));
    }

    /// Ends all that the command started, and returns its status.
    pub fn end(&self) -> u8 {
        let mut state = self.state.0.lock();
        state.interrupted = true;
        let mut groups = std::mem::take(&mut state.left_behind);
        groups.extend(state.running);
        groups
            .iter()
            .for_each(|&id| process::signal_group(id, Request::Terminate));
        let deadline = Instant::now() + GRACE;
        while groups.iter().any(|&id| process::group_exists(id)) && Instant::now() < deadline {
            self.state.1.wait_for(&mut state, Duration::from_millis(10));
        }
        groups
            .iter()
            .filter(|&&id| process::group_exists(id))
            .for_each(|&id| process::signal_group(id, Request::Kill));
        self.state
            .1
            .wait_while_for(&mut state, |state| state.running.is_some(), 5 * GRACE);
        state.left_behind.clear();
        state.status
    }

    /// The status of the latest run that has ended.
    pub fn status(&self) -> u8 {
        let mut state = self.state.0.lock();
        self.state
            .1
            .wait_while(&mut state, |state| state.running.is_some());
        state.status
    }
}
