//! The errors that share a signature, and their history across runs.

use super::claims::{Claims, Recurrence};
use super::finding::Kind;
use super::span::LogId;
use super::tests::Target;

/// One job that has a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub run: usize,
    pub job: usize,
    /// Its place among the job's findings. `None` if it is past their limit.
    pub finding: Option<usize>,
    pub log: LogId,
    pub line: u64,
}

/// All errors with one signature, across jobs and runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub signature: u64,
    /// If it is one part of a split failure, the signature of the whole. One of the parts keeps that as its own.
    pub split_from: Option<u64>,
    pub kind: Kind,
    pub message: String,
    /// Every test and build target that failed for this reason, in any run.
    pub targets: Vec<Target>,
    /// It is the cause of a job that has it now, or if it is past, of any job.
    pub is_cause: bool,
    /// They hold for each of its targets. The evidence is that of the target that failed first.
    pub claims: Claims,
    /// The axis values that separate the jobs that have it from those that passed.
    pub only_on: Option<String>,
    /// Oldest run first, and in each run by job. At least one has a finding.
    pub seen: Vec<Sighting>,
}

impl Failure {
    /// It is still there, and the base is known not to have it.
    pub fn is_own(&self) -> bool {
        self.claims.on_base == Some(false) && self.claims.history != Some(Recurrence::Fixed)
    }

    /// Whether reports show it in full.
    pub fn leads(&self) -> bool {
        self.is_cause || self.is_own()
    }
}
