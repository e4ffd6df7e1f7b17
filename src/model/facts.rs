//! What is known of a log from outside its text: a file's place in an archive, a CI's API, an exit status.

use std::sync::Arc;

use super::Time;
use super::code::Commit;
use super::reproduce::LocalCommand;
use super::run::{Status, StatusFrom};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunFacts {
    /// Logs with one key are one run.
    pub key: String,
    pub name: String,
    /// The number that its CI shows, with any attempt after a dot.
    pub shown_number: Option<String>,
    /// What orders it, the most significant first, such as a run's id and its attempt.
    pub numbers: Vec<u64>,
    pub started: Option<Time>,
    pub commit: Option<String>,
    /// A checksum of what differed from the commit, in a local build.
    pub changes: Option<String>,
    /// What the CI says of the run as a whole.
    pub verdict: Option<Status>,
    /// For a run of the base: the name of its branch.
    pub base: Option<String>,
    /// Those that are new since the run before, oldest first, if the CI has told.
    pub commits: Option<Arc<[Commit]>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobFacts {
    /// Overrides the name in the log.
    pub name: Option<String>,
    /// Used when the log names no job.
    pub fallback_name: Option<String>,
    pub status: Option<KnownStatus>,
    pub seconds: Option<f64>,
    pub local: Option<Arc<LocalCommand>>,
    pub steps: Vec<StepFacts>,
    /// The log holds one step only.
    pub part: Option<StepLog>,
    pub owners: Vec<BranchStart>,
    pub note: Option<String>,
    /// The user asked for this job of the run, so it is the one to open on.
    pub is_named: bool,
    /// A job that it started failed.
    pub delegates: bool,
    /// Its run passes even if it fails.
    pub may_fail: bool,
    /// It built a merge of the run's commit with a base. Jobs with the same mark here built the same merge.
    pub merge: Option<String>,
    /// The log is not all of the job's output: it is what a check chose to say, or what came before a fault.
    pub is_excerpt: bool,
    /// The log is a test report, of the job whose log has this source.
    pub report_of: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KnownStatus {
    pub status: Status,
    pub from: StatusFrom,
}

/// Which step of which job a log is.
#[derive(Clone, Debug, PartialEq)]
pub struct StepLog {
    /// Logs of one run with the same key are one job.
    pub job: String,
    /// Orders the job's steps.
    pub number: u64,
    pub step: String,
    /// What the CI says of the whole job.
    pub verdict: Option<Status>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StepFacts {
    pub name: String,
    pub status: Option<Status>,
    pub started: Option<Time>,
    pub seconds: Option<f64>,
}

/// The parallel branch that printed the lines from `line` up to the next owner.
#[derive(Clone, Debug, PartialEq)]
pub struct BranchStart {
    pub line: u64,
    pub branch: Option<String>,
}
