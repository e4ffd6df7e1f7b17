//! A job's tests, as its runners report them.

use std::sync::Arc;

use serde::Serialize;

use super::span::LogId;

/// What failed: a test by its full id, an object file, a task, a package.
pub type Target = Arc<str>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// `None` if the runner names only what failed.
    pub passed: Option<u64>,
    pub failed: u64,
    pub skipped: u64,
    /// These passed on a retry, and are among the passed.
    pub flaky: u64,
}

impl Counts {
    /// How many tests there are, if the runner says.
    pub fn total(&self) -> Option<u64> {
        let run = self.passed?.saturating_add(self.failed);
        Some(run.saturating_add(self.skipped))
    }

    pub fn add(&mut self, other: Self) {
        if let Some(passed) = other.passed {
            self.passed = Some(passed.saturating_add(self.passed.unwrap_or(0)));
        }
        self.failed = self.failed.saturating_add(other.failed);
        self.skipped = self.skipped.saturating_add(other.skipped);
        self.flaky = self.flaky.saturating_add(other.flaky);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TestStatus {
    Failed,
    /// It failed, and then passed on a retry.
    Flaky,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TestResult {
    pub id: Target,
    /// The tool whose events told of it, if any did.
    pub runner: Option<Arc<str>>,
    pub status: TestStatus,
    pub attempts: u32,
    pub seconds: Option<f64>,
    /// Where its failure is reported.
    pub log: LogId,
    pub line: u64,
    /// Of its reason, if the log gives one.
    pub signature: Option<u64>,
    /// The signature of its reason, if `signature` has become that of one part of it.
    pub split_from: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tests {
    pub counts: Counts,
    /// The failed and flaky tests, in the log's order.
    pub results: Vec<TestResult>,
}

impl Tests {
    pub fn result_of(&self, id: &str) -> Option<&TestResult> {
        self.results.iter().find(|result| *result.id == *id)
    }
}
