//! The errors that share a signature, with the claims about them and the evidence for those.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Serialize;

use super::facts::Fact;
use super::finding::Kind;
use super::run::LogId;
use super::tests::Target;

/// One job that has a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub run: usize,
    pub job: usize,
    /// The error's position among the job's findings. `None` if it is past their limit.
    pub finding: Option<usize>,
    pub log: LogId,
    pub line: u64,
}

/// All errors with one signature, across jobs and runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub signature: u64,
    /// The signature of the whole failure, if that was split into parts because its targets' claims differ.
    pub split_from: Option<u64>,
    pub kind: Kind,
    pub message: String,
    /// Every test and build target that failed for this reason, in any run.
    pub targets: Vec<Target>,
    /// The failure is the cause of a job that has it now. A past failure counts if it was any job's cause.
    pub is_cause: bool,
    /// The claims hold for each target. The evidence is that of the target that failed first.
    pub claims: Claims,
    /// The axis values that separate the jobs that have it from those that passed.
    pub only_on: Option<String>,
    /// The jobs that had it, of those that got far enough to have had it.
    pub rate: Rate,
    /// Strongest first.
    pub suspects: Vec<Suspect>,
    pub known: Option<Known>,
    /// Oldest run first, and in each run by job. At least one has a finding.
    pub seen: Vec<Sighting>,
}

impl Failure {
    /// The failure is still there, and the base is known not to have it.
    pub fn is_own(&self) -> bool {
        self.claims.on_base == Some(false) && self.claims.history != Some(Recurrence::Fixed)
    }

    pub fn first_run(&self) -> usize {
        self.seen.first().map_or(0, |seen| seen.run)
    }

    pub fn last_run(&self) -> usize {
        self.seen.last().map_or(0, |seen| seen.run)
    }

    /// Whether reports show the failure in full.
    pub fn leads(&self) -> bool {
        self.is_cause || self.is_own()
    }
}

/// How many of some jobs had a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Rate {
    pub failed: usize,
    pub of: usize,
}

impl Rate {
    /// From 0 to 1.
    pub fn share(self) -> f64 {
        self.failed as f64 / self.of.max(1) as f64
    }
}

/// A fact that the jobs with a failure share and the others lack, beyond chance.
#[derive(Clone, Debug, PartialEq)]
pub struct Suspect {
    pub fact: Arc<Fact>,
    pub with: Rate,
    /// The jobs that show another value for the fact's name. One that shows none is in neither rate.
    pub without: Rate,
}

/// What a config file says of a failure. It excuses nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Known {
    pub note: Option<String>,
    pub link: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claims {
    /// Some job's latest run has the failure.
    pub is_current: bool,
    /// `None` with one run.
    pub history: Option<Recurrence>,
    /// `None` with one run.
    pub since: Option<Since>,
    /// `None` if no base is loaded, or if nothing shows either answer.
    pub on_base: Option<bool>,
    pub evidence: Vec<Evidence>,
}

impl Claims {
    pub fn is_by_chance(&self) -> bool {
        matches!(
            self.history,
            Some(Recurrence::Flaky | Recurrence::Intermittent)
        )
    }
}

/// How a failure has come and gone over the runs. Views count them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Recurrence {
    Fixed,
    Flaky,
    Intermittent,
    Unknown,
    New,
    Recurring,
    Persistent,
}

/// The runs between which a failure began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Since {
    pub first_failed: usize,
    /// `None` unless the failure began within one range in every job. Then no commit is blamed.
    pub last_passed: Option<usize>,
}

/// One job's support for a claim.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub claim: Claim,
    pub run: usize,
    pub job: usize,
    pub log: LogId,
    /// `None` if the evidence is the job as a whole, such as its verdict.
    pub line: Option<u64>,
    pub shows: Cow<'static, str>,
}

/// Which of the `Claims` some evidence is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    History,
    Since,
    OnBase,
}
