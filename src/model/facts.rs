//! What is known of a log from outside its text: a file's place in an archive, a CI's API, an exit status.

use super::{Status, StatusFrom, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunFacts {
    /// Logs with one key are one run.
    pub key: String,
    pub name: String,
    /// The CI's own numbers, the most significant first, such as a run's number and its attempt.
    pub numbers: Vec<u64>,
    pub started: Option<Time>,
    pub commit: Option<String>,
    /// A checksum of what differed from the commit, in a local build.
    pub changes: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobFacts {
    /// Overrides the name in the log.
    pub name: Option<String>,
    /// Used when the log names no job.
    pub fallback_name: Option<String>,
    pub status: Option<(Status, StatusFrom)>,
    pub seconds: Option<f64>,
    pub steps: Vec<StepFacts>,
    /// The log holds one step only. Logs of one run with the same job key are one job, in this order.
    pub part: Option<(String, u64, String)>,
    pub owners: Vec<Owner>,
    pub note: Option<String>,
    /// The user asked for this job of the run, so it is the one to open on.
    pub is_named: bool,
    /// A job that it started failed.
    pub delegates: bool,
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
pub struct Owner {
    pub line: u64,
    pub branch: Option<String>,
}
