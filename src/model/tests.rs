//! A job's tests, as its runners report them.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::finding::{Finding, Values};
use super::run::{LogId, Span};
use super::work::Work;

/// A thing that failed: a test by its full id, an object file, a task, a package.
pub type Target = Arc<str>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Counts {
    /// `None` if the runner names only what failed.
    pub passed: Option<u64>,
    pub failed: u64,
    pub skipped: u64,
    /// The tests that passed on a retry, which are also among the passed.
    pub flaky: u64,
}

impl Counts {
    /// How many tests there are, if the runner says.
    pub fn total(&self) -> Option<u64> {
        self.passed?;
        Some(self.ran().saturating_add(self.skipped))
    }

    /// How many are known to have passed or failed.
    pub fn ran(&self) -> u64 {
        self.passed.unwrap_or(0).saturating_add(self.failed)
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestStatus {
    Failed,
    /// The test failed, and then passed on a retry.
    Flaky,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    pub id: Target,
    /// The runner's own name for the test: the id without any package before it.
    pub name: Target,
    /// The workspace's package that the test is in, if the log says.
    pub package: Option<Arc<str>>,
    /// The tool whose events reported the test, if any did.
    pub runner: Option<Arc<str>>,
    pub status: TestStatus,
    pub attempts: u32,
    pub seconds: Option<f64>,
    /// Where the failure is reported.
    #[serde(skip, default = "super::stored::log")]
    pub log: LogId,
    pub line: u64,
    /// The signature of the test's reason, if the log gives one.
    pub signature: Option<u64>,
    /// The test's own error, if the log gives a reason.
    pub error: Option<Arc<TestError>>,
    /// The signature of the whole failure, if that was split and `signature` is now one part's.
    pub split_from: Option<u64>,
}

impl TestResult {
    /// Whether a finding is the one that holds this test's reason.
    pub fn is_explained_by(&self, finding: &Finding) -> bool {
        let is_at_its_line = |error: &Arc<TestError>| error.source_line == finding.source_line();
        self.signature == Some(finding.signature) && self.error.as_ref().is_some_and(is_at_its_line)
    }

    /// Zero if the log gives no reason.
    pub fn fingerprint(&self) -> u64 {
        self.error.as_ref().map_or(0, |error| error.fingerprint)
    }
}

/// One test's own error. Tests that fail alike share a finding, which shows only the first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestError {
    pub message: String,
    pub values: Option<Values>,
    pub source_line: Option<u32>,
    pub extent: Span,
    /// The signature that the error would have if no other test had failed at its line.
    pub signature: u64,
    /// A hash of the file and of the message without the test's name, by which a renamed test is recognised.
    pub reason_digest: u64,
    /// The fingerprint of all the test's errors.
    pub fingerprint: u64,
}

impl TestError {
    pub fn of(finding: &Finding) -> Self {
        /// Longer values are left to the log, since a job may list 100,000 tests.
        const LONGEST_VALUES: usize = 400;
        let is_short =
            |values: &&Values| values.expected.len() + values.actual.len() <= LONGEST_VALUES;
        let file = finding.location.as_ref().map(|place| &place.file);
        Self {
            reason_digest: FxBuildHasher.hash_one((file, &finding.reason)),
            message: finding.message.clone(),
            values: finding.values.as_deref().filter(is_short).cloned(),
            source_line: finding.source_line(),
            extent: finding.extent,
            signature: finding.signature,
            fingerprint: finding.fingerprint,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tests {
    pub counts: Counts,
    /// The failed and flaky tests, in the log's order.
    pub results: Vec<TestResult>,
    /// The tests that began and have not ended. In a job that has ended badly they are among the failed.
    pub unfinished: Vec<Work>,
    /// Commands and folders that tests printed. They do not show how the job was run.
    pub quoted_hints: Vec<Span>,
    /// Every failed test is in `results`, and none is only counted.
    pub names_every_failure: bool,
    /// Where in `results` each id is.
    positions: FxHashMap<Target, usize>,
}

impl Tests {
    pub fn new(counts: Counts, results: Vec<TestResult>) -> Self {
        let ids = results.iter().map(|result| result.id.clone());
        let positions = ids.zip(0..).collect();
        let is_failed = |result: &&TestResult| result.status == TestStatus::Failed;
        let named = results.iter().filter(is_failed).count();
        Self {
            names_every_failure: named as u64 >= counts.failed,
            counts,
            results,
            positions,
            ..Self::default()
        }
    }

    pub fn result_of(&self, id: &str) -> Option<&TestResult> {
        self.results.get(*self.positions.get(id)?)
    }
}
