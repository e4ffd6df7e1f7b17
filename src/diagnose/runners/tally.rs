//! Counts one run of a runner: by its total, or if it printed none, by its subtotals or its single results.

use crate::model::Counts;
use crate::rules::Groups;

#[derive(Clone, Default)]
pub struct RunTally {
    total: Option<ReportedCounts>,
    subtotals: Option<ReportedCounts>,
    /// The results that were printed one by one.
    pub seen: Counts,
    /// The failed attempts of tests that then passed, where the runner counts each attempt.
    pub retried: u64,
}

impl RunTally {
    pub fn has_total(&self) -> bool {
        self.total.is_some()
    }

    /// A total may take several lines.
    pub fn add_total(&mut self, groups: &Groups) {
        self.total.get_or_insert_default().add(groups);
    }

    pub fn add_subtotal(&mut self, groups: &Groups) {
        self.subtotals.get_or_insert_default().add(groups);
    }

    pub fn count_pass(&mut self) {
        *self.seen.passed.get_or_insert(0) += 1;
    }

    /// Returns the counts and resets the tally. `None` if nothing was counted.
    pub fn take(&mut self) -> Option<Counts> {
        let tally = std::mem::take(self);
        if let Some(reported) = tally.total.or(tally.subtotals) {
            return Some(reported.into_counts(tally.retried));
        }
        if tally.seen == Counts::default() {
            return None;
        }
        Some(tally.seen)
    }
}

#[derive(Clone, Copy, Default)]
struct ReportedCounts {
    counts: Counts,
    /// The number of all tests, from which the passes are derived if the runner does not count them.
    all: Option<u64>,
}

impl ReportedCounts {
    fn add(&mut self, groups: &Groups) {
        self.counts.add(Counts {
            passed: groups.sum("passed"),
            failed: groups.count("failed"),
            skipped: groups.count("skipped"),
            flaky: groups.count("flaky"),
        });
        // All the retries may be of one test, so only one flaky test is certain.
        if groups.count("retries") > 0 && self.counts.failed == 0 {
            self.counts.flaky = self.counts.flaky.max(1);
        }
        if let Some(all) = groups.sum("all") {
            self.all = Some(all.saturating_add(self.all.unwrap_or(0)));
        }
    }

    /// `retried` of the failures were attempts of tests that then passed.
    fn into_counts(self, retried: u64) -> Counts {
        let mut counts = self.counts;
        let others = counts.failed.saturating_add(counts.skipped);
        let rest = self.all.unwrap_or(0).saturating_sub(others);
        counts.passed = Some(counts.passed.unwrap_or(rest));
        counts.failed = counts.failed.saturating_sub(retried);
        counts
    }
}

/// Counts a row such as `..F.s`, which has one mark for each test.
pub fn counts_of_marks(marks: &str) -> Counts {
    let count = |wanted: &str| marks.chars().filter(|&mark| wanted.contains(mark)).count() as u64;
    Counts {
        passed: Some(count(".X")),
        failed: count("FE"),
        skipped: count("sx"),
        flaky: 0,
    }
}
