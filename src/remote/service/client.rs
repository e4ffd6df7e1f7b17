//! The trait that each service's client implements, and the values that it returns.

use std::sync::Arc;

use url::Url;

use super::job::CiJob;
use super::logs::LogSource;
use crate::buffer::Buffer;
use crate::model::{
    BranchStart, Commit, RunFacts, Status, Termination, Time, is_same_commit, short_commit,
};
use crate::remote::http::json::{self, Value};
use crate::remote::http::{Fault, FaultKind, Result};
use crate::source::junit::{self, Listed, TestCaseResult};

/// The source under which a fault in listing the checks is reported. Sharing it avoids repeats.
pub const CHECKS_SOURCE: &str = "the checks of other CIs";
/// The names to try on a CI that does not know the default branch.
pub const DEFAULT_BRANCH_NAMES: [&str; 4] = ["main", "master", "develop", "trunk"];

/// The most results that are read for one job from a CI that serves them one by one.
pub const MOST_TEST_RESULTS: usize = 20_000;

pub trait CiClient {
    /// The jobs of the URL's run as they are now, in all its attempts.
    fn list(&mut self) -> Result<Listing>;

    /// The checks that other CIs posted for the listed commit.
    fn checks(&mut self) -> Result<Vec<Check>> {
        Ok(Vec::new())
    }

    /// The jobs of the `count` runs before the one that was listed.
    fn earlier(&mut self, count: usize) -> Result<Vec<CiJob>>;

    /// The run of the listed run's target branch that is nearest to the merge base.
    fn base(&mut self, hint: &BaseHint) -> Result<BaseJobs>;

    /// The commits that `run` built and the run `before` it did not, oldest first.
    fn commits(&mut self, before: &RunFacts, run: &RunFacts) -> Result<Vec<Commit>>;

    /// Loads the job's whole log into `buffer`.
    fn load(&mut self, source: LogSource, buffer: &mut Arc<Buffer>) -> Result<()> {
        source.logs.load(source.job, source.url, buffer)
    }

    /// Brings `buffer` up to date with a running job's log.
    fn tail(&mut self, source: LogSource, buffer: &mut Arc<Buffer>) -> Result<()> {
        self.load(source, buffer)
    }

    /// Finds which parallel branch printed which lines of a loaded log.
    fn branch_starts(&mut self, _source: LogSource, _log: &Buffer) -> Vec<BranchStart> {
        Vec::new()
    }

    /// The reason for the end of a failed job that left no log.
    fn termination(&mut self, _job: &CiJob) -> Option<Termination> {
        None
    }

    /// The test results that the CI holds for a finished job.
    fn test_reports(&mut self, _job: &CiJob) -> Result<Vec<FetchedTestReport>> {
        Ok(Vec::new())
    }
}

#[derive(Default)]
pub struct Listing {
    pub jobs: Vec<CiJob>,
    /// The run is not over, so listing again may give other jobs.
    pub is_live: bool,
    /// Some requests were deferred to show a failure sooner. Listing again makes them.
    pub is_provisional: bool,
    /// The run that other CIs' jobs join.
    pub run: RunFacts,
    /// The pushed commit, if the input is a change.
    pub pushed: Option<String>,
    /// The message to show if no CI has any job.
    pub why_empty: Option<String>,
}

impl Listing {
    pub fn new(jobs: Vec<CiJob>, is_live: bool) -> Self {
        Self {
            is_live: is_live || jobs.iter().any(CiJob::is_running),
            jobs,
            ..Self::default()
        }
    }
}

/// Another CI's result for a commit. Every field is untrusted.
#[derive(Clone, Default, PartialEq)]
pub struct Check {
    pub name: String,
    pub status: Status,
    pub summary: Option<String>,
    /// A longer description, which may quote the errors.
    pub text: Option<String>,
    pub link: Option<Url>,
    pub may_fail: bool,
    /// The user asked for this check.
    pub is_named: bool,
}

impl Check {
    /// Copies the check's status and text to `job`, where the text takes the place of a log.
    pub fn describe(&self, job: &mut CiJob) {
        job.set_status(self.status);
        job.is_check = true;
        if let Some(summary) = &self.summary {
            job.add_note(&format!("{}.", summary.trim_end_matches('.')));
        }
        if let Some(link) = &self.link {
            job.add_note(&format!("See {link}"));
        }
        if self.status == Status::Failed {
            job.check_text.clone_from(&self.text);
        }
    }
}

/// Facts about the base from outside the CI that is asked: from a log, or from the primary CI.
#[derive(Clone, Default)]
pub struct BaseHint {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

pub struct BaseJobs {
    pub branch: String,
    /// The merge base.
    pub commit: Option<String>,
    /// Empty if the branch has no finished run.
    pub jobs: Vec<CiJob>,
}

/// The message for a change whose `commit` no CI has built.
pub fn why_no_runs(name: &str, commit: &str) -> String {
    let commit = short_commit(commit);
    format!(
        "{name} has no runs yet, at {commit}; \
         if it has just been pushed, try again in a moment, and otherwise push it"
    )
}

pub fn too_many_test_results() -> Fault {
    FaultKind::Other.because(format!(
        "a job has more than {MOST_TEST_RESULTS} test results, so only its log is read"
    ))
}

pub fn own_base_fault(branch: &str) -> Fault {
    FaultKind::NotFound.because(format!(
        "this is a run of {branch} itself; --history N compares it with earlier ones"
    ))
}

/// A run of the base's branch that passed or failed.
pub struct BaseCandidate<T> {
    pub run: T,
    pub commit: Option<String>,
    pub started: Option<Time>,
}

impl BaseCandidate<Value> {
    /// Wraps the runs of a reply, given the names of the fields for the commit and the time.
    pub fn from_json(runs: Vec<Value>, commit_field: &str, time_field: &str) -> Vec<Self> {
        let wrap = |run: Value| Self {
            commit: json::commit(&run[commit_field]),
            started: json::time(&run[time_field]),
            run,
        };
        runs.into_iter().map(wrap).collect()
    }
}

/// The run at the first of `commits` that has one, or else the newest started by `time`, or else the oldest. `runs` are
/// newest first.
pub fn nearest_base<T>(
    mut runs: Vec<BaseCandidate<T>>,
    commits: &[String],
    time: Option<Time>,
) -> Option<T> {
    let is_at = |run: &BaseCandidate<T>, commit: &str| {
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

pub struct FetchedTestReport {
    pub source: String,
    /// The tests, as `source::junit` writes them.
    pub text: Buffer,
}

impl FetchedTestReport {
    pub fn from_cases<'a>(
        source: String,
        cases: impl Iterator<Item = TestCaseResult<'a>>,
    ) -> Result<Self> {
        Self::write(source, cases, Listed::All)
    }

    /// For a CI that does not say how many tests passed.
    pub fn from_failures<'a>(
        source: String,
        cases: impl Iterator<Item = TestCaseResult<'a>>,
    ) -> Result<Self> {
        Self::write(source, cases, Listed::OnlyFailures)
    }

    fn write<'a>(
        source: String,
        cases: impl Iterator<Item = TestCaseResult<'a>>,
        listed: Listed,
    ) -> Result<Self> {
        let text = Buffer::spool();
        let mut writer = junit::Writer::new(&text)?;
        writer.listed = listed;
        for case in cases {
            writer.add_case(&case)?;
        }
        writer.finish()?;
        Ok(Self { source, text })
    }
}
