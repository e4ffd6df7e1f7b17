//! The errors of another run of a job. An error that is among them is not new in this run.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};

use super::test_linker::{TestLink, TestLinker};
use crate::diagnose::extract::{Candidate, Extractor};
use crate::diagnose::runners::read_tests;
use crate::model::Finding;
use crate::rules::scan::{JobHit, windows_over_all};
use crate::rules::{JobText, RuleRole, Rules, Wraps};

/// The signatures of all of a job's errors and consequences, guesses included.
#[derive(Default, Serialize, Deserialize)]
pub struct Baseline {
    signatures: FxHashSet<u64>,
    /// A hash of each failed test's id with its error's fingerprint.
    failed_tests: FxHashSet<u64>,
}

impl Baseline {
    pub fn read(text: JobText, rules: &Rules) -> Self {
        let mut extractor = Extractor::new(text, rules);
        let mut linker = TestLinker::new(read_tests(text, rules));
        let mut baseline = Self::default();
        // The compared run may stop anywhere, so the rules with a window must see this whole log.
        text.visit_hits(
            rules,
            &windows_over_all(text),
            |_| true,
            |hit| {
                baseline.add(hit, rules, &mut extractor, &mut linker);
            },
        );
        baseline
    }

    fn add(
        &mut self,
        hit: JobHit,
        rules: &Rules,
        extractor: &mut Extractor,
        linker: &mut TestLinker,
    ) {
        let rule_role = rules.get(hit.rule).role;
        if rule_role.finding_role().is_none() || extractor.covers(hit) {
            return;
        }
        if rule_role == RuleRole::Warning {
            return extractor.skip_warning(hit);
        }
        let Some(mut candidate) = extractor.read_in(hit, linker.test_context(hit)) else {
            return;
        };
        let rule = rules.get(candidate.rule);
        if !linker.is_from_passed_test(hit) {
            let link = linker.link(&mut candidate, rule);
            if matches!(link, TestLink::Test { .. }) {
                self.failed_tests.insert(with_test(&candidate.finding));
            }
        }
        self.signatures.insert(candidate.finding.signature);
        if rule.wraps == Some(Wraps::Below) {
            for quoted in extractor.quoted_hits(hit, candidate.end) {
                if let Some(inner) = extractor.read(quoted) {
                    self.signatures.insert(inner.finding.signature);
                }
            }
        }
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
