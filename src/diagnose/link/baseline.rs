//! The errors of another run of a job. An error that is among them is not new in this run.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};

use super::test_linker::{TestLink, TestLinker};
use crate::diagnose::extract::{Candidate, Covering, FindingReader};
use crate::diagnose::runners::{TestContext, TestOwners, read_tests};
use crate::line::LinePart;
use crate::model::Finding;
use crate::rules::scan::{JobHit, JobHits, WHOLE_JOB, windows_over_all};
use crate::rules::{JobText, Rule, RuleRole, Rules, Wraps};

/// The signatures of all of a job's errors and consequences, guesses included.
#[derive(Default, Serialize, Deserialize)]
pub struct Baseline {
    signatures: FxHashSet<u64>,
    /// A hash of each failed test's id with its error's fingerprint.
    failed_tests: FxHashSet<u64>,
}

/// Collects a baseline. Unlike extraction, it takes the errors of passed tests too, and reads no warning.
struct BaselineReader<'a> {
    reader: FindingReader<'a>,
    covering: Covering,
    linker: TestLinker,
    owners: TestOwners,
    baseline: Baseline,
}

impl BaselineReader<'_> {
    fn add(&mut self, hit: JobHit) {
        let rules = self.reader.rules;
        let rule = rules.get(hit.rule);
        if self.covering.covers(&mut self.reader, hit) {
            return;
        }
        if rule.role == RuleRole::Warning {
            return self.covering.skip_warning(hit, rule);
        }
        self.reader.forget_readings();
        let Some(mut candidate) = self.reader.read(hit, self.owners.context_of(hit)) else {
            return;
        };
        if !self.covering.open(rules, hit, &candidate) {
            return;
        }
        let rule = rules.get(candidate.rule);
        if !self.owners.is_from_passed_test(hit)
            && let TestLink::Test(_) = self.linker.link(&mut candidate, rule, &self.owners)
        {
            self.baseline
                .failed_tests
                .insert(with_test(&candidate.finding));
        }
        self.baseline.signatures.insert(candidate.finding.signature);
        if rule.wraps == Some(Wraps::Below) {
            self.add_quotation(hit, candidate.end);
        }
    }

    fn add_quotation(&mut self, wrapper: JobHit, end: LinePart) {
        for hit in self.reader.quoted_hits(wrapper, end) {
            if let Some(inner) = self.reader.read(hit, TestContext::default())
                && self.covering.open(self.reader.rules, hit, &inner)
            {
                self.baseline.signatures.insert(inner.finding.signature);
            }
        }
    }
}

impl Baseline {
    pub fn read(text: JobText, rules: &Rules) -> Self {
        let (results, owners) = read_tests(text, rules);
        let mut reader = BaselineReader {
            reader: FindingReader::new(text, rules),
            covering: Covering::default(),
            linker: TestLinker::new(results),
            owners,
            baseline: Self::default(),
        };
        // The compared run may stop anywhere, so the rules with a window must see this whole log.
        let hits = JobHits::new(text, rules, windows_over_all(text));
        let makes_findings = |rule: &Rule| rule.role.finding_role().is_some();
        hits.visit(WHOLE_JOB, makes_findings, |hit| reader.add(hit));
        reader.baseline
    }

    /// Equal for baselines that excuse the same errors. The default value is that of one that excuses none.
    pub fn checksum(&self) -> [u64; 2] {
        let sum = |hashes: &FxHashSet<u64>| hashes.iter().copied().fold(0, u64::wrapping_add);
        [sum(&self.signatures), sum(&self.failed_tests)]
    }

    pub fn has(&self, signature: u64) -> bool {
        self.signatures.contains(&signature)
    }

    /// Whether this run has the candidate's error too. A test's failure needs the same test and the same fingerprint.
    pub(super) fn excuses(&self, candidate: &Candidate) -> bool {
        if candidate.fails_test {
            return self.failed_tests.contains(&with_test(&candidate.finding));
        }
        self.has(candidate.finding.signature)
    }
}

fn with_test(finding: &Finding) -> u64 {
    FxBuildHasher.hash_one((finding.fingerprint, finding.targets.first()))
}
