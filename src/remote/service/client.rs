//! The trait that each service's client implements, and the values that it returns.

use std::sync::Arc;

use url::Url;

use super::job::Job;
use super::logs::Logs;
use crate::buffer::Buffer;
use crate::model::{Commit, Owner, RunFacts, Status, Time, is_same_commit};
use crate::remote::http::fault::{Fault, Kind, Result};

pub trait Ci {
    /// The jobs of the URL's run as they are now, in all its attempts.
    fn list(&mut self) -> Result<Listing>;

    /// What other CIs say of the commit that was listed.
    fn checks(&mut self) -> Result<Vec<Check>> {
        Ok(Vec::new())
    }

    /// The jobs of the `count` runs before the one that was listed.
    fn earlier(&mut self, count: usize) -> Result<Vec<Job>>;

    /// The run of the branch that the listed one will be merged into, nearest to where it left that.
    fn base(&mut self, hint: &BaseHint) -> Result<Base>;

    /// The commits that `run` built and the run `before` it did not, oldest first.
    fn commits(&mut self, before: &RunFacts, run: &RunFacts) -> Result<Vec<Commit>>;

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

    /// What ended a failed job that has left no log.
    fn last_words(&mut self, _job: &Job) -> Option<String> {
        None
    }

    /// The results that the CI holds of a finished job's tests.
    fn test_reports(&mut self, _job: &Job) -> Result<Vec<TestReport>> {
        Ok(Vec::new())
    }
}

#[derive(Default)]
pub struct Listing {
    pub jobs: Vec<Job>,
    /// Listing again may give something else.
    pub is_live: bool,
    /// Some questions were put off so that a failure is shown sooner. Listing again asks them.
    pub is_rough: bool,
    /// The run that other CIs' jobs join.
    pub run: RunFacts,
    /// The commit that was pushed, if the run is of a branch or a request.
    pub pushed: Option<String>,
    /// What to say if there is no job, here or on another CI.
    pub why_empty: Option<String>,
}

impl Listing {
    pub fn of(jobs: Vec<Job>, is_live: bool) -> Self {
        Self {
            is_live: is_live || jobs.iter().any(Job::is_running),
            jobs,
            ..Self::default()
        }
    }
}

/// What a fault in listing the checks is reported under. With one name it is reported once.
pub const CHECKS: &str = "the checks of other CIs";

/// What another CI says of a commit. Anybody may have written any of it.
#[derive(Clone, PartialEq)]
pub struct Check {
    pub name: String,
    pub status: Status,
    pub summary: Option<String>,
    /// A longer account, which may quote the errors.
    pub text: Option<String>,
    pub link: Option<Url>,
    pub may_fail: bool,
    /// The user asked for this one.
    pub is_named: bool,
}

impl Check {
    /// Gives `job` its status and its words, which stand in for a log.
    pub fn describe(&self, job: &mut Job) {
        job.set_status(self.status);
        job.is_check = true;
        if let Some(summary) = &self.summary {
            job.add_note(&format!("{}.", summary.trim_end_matches('.')));
        }
        if let Some(link) = &self.link {
            job.add_note(&format!("See {link}"));
        }
        if self.status == Status::Failed {
            job.last_words.clone_from(&self.text);
        }
    }
}

/// What is known of the base from outside the CI that is asked for it.
#[derive(Clone, Default)]
pub struct BaseHint {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

pub struct Base {
    pub branch: String,
    /// Where the change left the branch.
    pub commit: Option<String>,
    /// Empty if the branch has no finished run.
    pub jobs: Vec<Job>,
}

/// The names that a default branch is tried by, on a CI that does not know it.
pub const USUAL_BASES: [&str; 4] = ["main", "master", "develop", "trunk"];

pub fn is_its_own_base(branch: &str) -> Fault {
    Kind::Missing.because(format!(
        "this is a run of {branch} itself; --history N compares it with earlier ones"
    ))
}

/// A run of the base's branch that passed or failed.
pub struct BaseRun<T> {
    pub run: T,
    pub commit: Option<String>,
    pub started: Option<Time>,
}

/// The run of the first of `commits` that has one, or else the newest that started by `time`. `runs` are newest first.
pub fn nearest_base<T>(
    mut runs: Vec<BaseRun<T>>,
    commits: &[String],
    time: Option<Time>,
) -> Option<T> {
    let is_at = |run: &BaseRun<T>, commit: &str| {
        run.commit
            .as_ref()
            .is_some_and(|built| is_same_commit(built, commit))
    };
    let by_commit = commits
        .iter()
        .find_map(|commit| runs.iter().position(|run| is_at(run, commit)));
    let by_time = runs
        .iter()
        .position(|run| time.is_none() || run.started <= time);
    let oldest = runs.len().checked_sub(1);
    let position = by_commit.or(by_time).or(oldest)?;
    Some(runs.swap_remove(position).run)
}

pub struct TestReport {
    pub source: String,
    /// As `source::junit` writes it.
    pub text: Buffer,
}
