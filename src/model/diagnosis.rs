//! The diagnosis of one job: its findings and its tests.

use std::borrow::Borrow;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::finding::{Finding, Role};
use super::run::{Job, LogId, Status};
use super::tests::{TestResult, Tests};
use super::work::Work;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    /// The job has no verdict, but its tools show that something stopped it.
    pub stopped: bool,
    /// Ranked: the cause, other errors, consequences, warnings.
    pub findings: Vec<Finding>,
    /// The log shows only consequences, so the cause is somewhere else.
    pub cause_missing: bool,
    pub muted: Option<Box<Muted>>,
    /// The script or the command in which the job failed.
    pub script: Option<Arc<str>>,
    pub tests: Option<Arc<Tests>>,
    /// For a job that was cut short: the build targets that it was working on.
    pub unfinished_targets: Box<[Work]>,
    /// How many findings are counted but not listed.
    pub omitted: u64,
    /// The omitted errors that had a part in the failure, in order of signature.
    pub unlisted: Arc<[Unlisted]>,
    /// The lines for the explorer to mark, whether or not their findings are listed.
    pub headlines: Arc<[Headline]>,
}

/// The line on which a finding says what is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Headline {
    #[serde(skip, default = "super::stored::log")]
    pub log: LogId,
    pub line: u64,
    pub role: Role,
}

/// All that is kept of an error past the limit of a job's findings, so that its history is still known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unlisted {
    pub signature: u64,
    pub fingerprint: u64,
    #[serde(skip, default = "super::stored::log")]
    pub log: LogId,
    pub line: u64,
}

/// The errors of a job that a rule in the checkout's config hid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Muted {
    /// The file that holds the rule.
    pub file: String,
    pub count: u64,
    /// Counting stopped at a limit, so there may be more.
    pub is_count_cut: bool,
    #[serde(skip, default = "super::stored::log")]
    pub log: LogId,
    pub first_line: u64,
}

/// A job with its diagnosis. It dereferences to the job.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DiagnosedJob {
    pub job: Job,
    pub diagnosis: Diagnosis,
}

impl Deref for DiagnosedJob {
    type Target = Job;

    fn deref(&self) -> &Job {
        &self.job
    }
}

impl Borrow<Job> for DiagnosedJob {
    fn borrow(&self) -> &Job {
        &self.job
    }
}

impl DiagnosedJob {
    pub fn findings(&self) -> &[Finding] {
        &self.diagnosis.findings
    }

    pub fn cause(&self) -> Option<&Finding> {
        let first = self.findings().first();
        first.filter(|finding| finding.role == Role::Cause)
    }

    /// The runner-up of one of this job's findings.
    pub fn rival_of(&self, finding: &Finding) -> Option<&Finding> {
        self.findings().get(finding.rival?)
    }

    pub fn tests(&self) -> Option<&Tests> {
        self.diagnosis.tests.as_deref()
    }

    /// The failed and flaky tests.
    pub fn results(&self) -> &[TestResult] {
        self.tests().map_or(&[], |tests| &tests.results)
    }

    /// `None` unless the test failed or was flaky.
    pub fn result_of(&self, id: &str) -> Option<&TestResult> {
        self.tests()?.result_of(id)
    }

    /// The tests that began and have not ended, and then the `unfinished_targets`.
    pub fn unfinished(&self) -> impl Iterator<Item = &Work> {
        let tests = self.tests().into_iter().flat_map(|tests| &tests.unfinished);
        tests.chain(&self.diagnosis.unfinished_targets)
    }

    /// Whether this is a partial run whose count of tests shows that some of the chosen ones did not run.
    pub fn ran_too_few(&self) -> bool {
        let Some(partial) = self.partial() else {
            return false;
        };
        let ran = self.tests().map(|tests| tests.counts.ran());
        if partial.needs_count {
            return ran.unwrap_or(0) < partial.tests.len() as u64;
        }
        ran == Some(0)
    }

    /// Whether an error had, or while the job runs may yet have, a part in its failure.
    pub fn is_failed_by(&self, finding: &Finding) -> bool {
        if finding.role > Role::Error {
            return false;
        }
        match self.status {
            Status::Failed => !finding.is_incidental(),
            Status::Running => {
                !finding.guess && !self.has_passed_at(finding.extent.log, finding.line)
            }
            _ => false,
        }
    }
}
