//! What each CI's client tells the session.

use std::sync::Arc;

use url::Url;

use super::fault::Result;
use super::logs::Logs;
use crate::buffer::Buffer;
use crate::model::{JobFacts, Owner, RunFacts, Status, StatusFrom};

pub trait Ci {
    /// The jobs of the URL's run as they are now, in all its attempts.
    fn list(&mut self) -> Result<Listing>;

    /// The jobs of the `count` runs before the one that was listed.
    fn earlier(&mut self, count: usize) -> Result<Vec<Job>>;

    /// Makes `buffer` the job's whole log.
    fn load(&mut self, logs: &Logs, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        logs.load(job, url, buffer)
    }

    /// Brings `buffer` up to date with a running job's log.
    fn tail(&mut self, logs: &Logs, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        self.load(logs, job, url, buffer)
    }

    /// Which parallel branch printed which lines of a loaded log.
    fn owners(&mut self, _logs: &Logs, _job: &Job, _url: &Url, _log: &Buffer) -> Vec<Owner> {
        Vec::new()
    }
}

pub struct Listing {
    pub jobs: Vec<Job>,
    /// Listing again may give something else.
    pub is_live: bool,
}

#[derive(Clone, PartialEq)]
pub struct Job {
    /// The job's page, which identifies it.
    pub source: String,
    pub run: RunFacts,
    pub facts: JobFacts,
    /// `None` while the job has no log.
    pub log: Option<Url>,
    /// Tells a finished log from any other that had its URL. A log without it is not cached.
    pub edition: Option<String>,
    /// The URL named this job.
    pub is_named: bool,
}

impl Job {
    pub fn new(source: String, run: &RunFacts, name: String, status: Status) -> Self {
        let facts = JobFacts {
            name: Some(name),
            status: Some((status, StatusFrom::Ci)),
            ..JobFacts::default()
        };
        Self {
            source,
            run: run.clone(),
            facts,
            log: None,
            edition: None,
            is_named: false,
        }
    }

    pub fn status(&self) -> Status {
        self.facts
            .status
            .map(|(status, _)| status)
            .unwrap_or_default()
    }

    pub fn is_running(&self) -> bool {
        self.status() == Status::Running
    }
}

pub const NOT_STARTED: &str = "This job has not started.";
pub const NEVER_RAN: &str = "This job did not run, so it has no log.";

/// One attempt at `run`. Its number is in its name only if there are `several`.
pub fn attempt(run: &RunFacts, number: u64, several: bool) -> RunFacts {
    RunFacts {
        changes: None,
        key: format!("{}/{number}", run.key),
        name: if several {
            format!("{} attempt {number}", run.name)
        } else {
            run.name.clone()
        },
        numbers: run.numbers.iter().copied().chain([number]).collect(),
        started: run.started.filter(|_| number == 1),
        commit: run.commit.clone(),
    }
}
