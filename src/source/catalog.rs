//! What the sources have opened so far. They write to it from their threads, and the analysis waits on it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::{Condvar, Mutex};

use crate::buffer::Buffer;
use crate::model::{JobFacts, LogId, Problem, RunFacts};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Activity {
    #[default]
    Finished,
    /// The build is known to be going on.
    Writing,
    /// A followed file has stopped growing. Its build may be over, or only silent.
    Quiet,
    /// A remote log that is not fetched until it is wanted.
    Deferred,
}

#[derive(Clone)]
pub struct Entry {
    /// The position of the input that this came from.
    pub order: usize,
    pub source: String,
    pub buffer: Arc<Buffer>,
    /// `None` for a loose file, whose run depends on the other loose files.
    pub run: Option<RunFacts>,
    pub job: JobFacts,
    pub activity: Activity,
    /// The buffer is no output of the job's.
    pub stub: bool,
}

impl Entry {
    /// An entry with an empty buffer to append to.
    pub fn new(order: usize, source: String) -> Self {
        Self {
            order,
            source,
            buffer: Buffer::spool().into(),
            run: None,
            job: JobFacts::default(),
            activity: Activity::Finished,
            stub: false,
        }
    }
}

#[derive(Clone, Default)]
pub struct Contents {
    pub entries: Vec<Arc<Entry>>,
    pub problems: Vec<Problem>,
    /// How many sources may still add something.
    pub working: usize,
    /// What a source is busy with, such as a download.
    pub doing: Option<String>,
    /// The latest thing that happened to a source, such as a rotation, and how many have.
    pub notice: Option<(usize, String)>,
    /// Why an input could not be read at all.
    pub fatal: Option<String>,
    /// Goes up with every change.
    pub version: u64,
}

#[derive(Default)]
pub struct Catalog {
    contents: Mutex<Contents>,
    changed: Condvar,
    demand: Mutex<Demand>,
    demanded: Condvar,
}

/// What the user's side asks of the sources.
#[derive(Default)]
struct Demand {
    logs: Vec<LogId>,
    stop: bool,
}

impl Catalog {
    pub fn change<T>(&self, change: impl FnOnce(&mut Contents) -> T) -> T {
        let mut contents = self.contents.lock();
        contents.version += 1;
        self.changed.notify_all();
        change(&mut contents)
    }

    /// Says that a buffer has grown or closed.
    pub fn touch(&self) {
        self.change(|_| ());
    }

    pub fn add(&self, entry: Entry) -> LogId {
        self.change(|contents| {
            contents.entries.push(entry.into());
            contents.entries.len() - 1
        })
    }

    pub fn update(&self, log: LogId, update: impl FnOnce(&mut Entry)) {
        self.change(|contents| update(Arc::make_mut(&mut contents.entries[log])));
    }

    /// Says that a log is complete.
    pub fn finish(&self, log: LogId) {
        self.update(log, |entry| {
            entry.buffer.close();
            entry.activity = Activity::Finished;
        });
    }

    pub fn problem(&self, source: &str, message: impl ToString, unreadable: bool) {
        let problem = Problem {
            source: source.into(),
            message: message.to_string(),
            unreadable,
        };
        self.change(|contents| contents.problems.push(problem));
    }

    pub fn notice(&self, message: String) {
        self.change(|contents| {
            contents.notice = Some((
                contents.notice.as_ref().map_or(1, |(count, _)| count + 1),
                message,
            ))
        });
    }

    /// Runs a source on a thread of its own. Its error is fatal.
    pub fn work(self: &Arc<Self>, source: impl FnOnce(&Arc<Self>) -> Result<()> + Send + 'static) {
        self.change(|contents| contents.working += 1);
        let catalog = self.clone();
        std::thread::spawn(move || {
            let result = source(&catalog);
            catalog.change(|contents| {
                contents.working -= 1;
                contents.doing.take_if(|_| contents.working == 0);
                contents.fatal = contents
                    .fatal
                    .take()
                    .or(result.err().map(|error| format!("{error:#}")));
            });
        });
    }

    /// The contents, once they are newer than `version` or `patience` has run out.
    pub fn after(&self, version: u64, patience: Option<Duration>) -> Contents {
        let mut contents = self.contents.lock();
        let unchanged = |contents: &mut Contents| contents.version == version;
        match patience {
            Some(patience) => drop(
                self.changed
                    .wait_while_for(&mut contents, unchanged, patience),
            ),
            None => self.changed.wait_while(&mut contents, unchanged),
        }
        contents.clone()
    }

    /// Asks for deferred logs to be fetched.
    pub fn want(&self, logs: impl IntoIterator<Item = LogId>) {
        self.demand.lock().logs.extend(logs);
        self.demanded.notify_all();
    }

    /// Asks the sources that would go on for ever to finish.
    pub fn stop(&self) {
        self.demand.lock().stop = true;
        self.demanded.notify_all();
    }

    pub fn is_stopped(&self) -> bool {
        self.demand.lock().stop
    }

    /// Waits up to `patience` for a log that `is_mine` to be wanted, or for a stop.
    pub fn next_wanted(
        &self,
        patience: Duration,
        is_mine: impl Fn(LogId) -> bool,
    ) -> Option<LogId> {
        let mut demand = self.demand.lock();
        self.demanded.wait_while_for(
            &mut demand,
            |demand| !demand.stop && !demand.logs.iter().any(|&log| is_mine(log)),
            patience,
        );
        let at = demand.logs.iter().position(|&log| is_mine(log))?;
        Some(demand.logs.remove(at))
    }
}
