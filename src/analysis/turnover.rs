//! What changed from one run of a command to the next, such as `2 fixed, 1 new`.

use std::collections::{HashMap, HashSet};

use super::{Cell, Report};
use crate::model::{History, Job, Target, TestStatus};

/// People count tests one by one, and other errors by their reasons.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fault<'a> {
    Test(&'a Target),
    Error { signature: u64 },
}

#[derive(Default)]
struct Turnover {
    fixed: usize,
    flaky: usize,
    /// It is not in the log, but nothing shows that it passed.
    gone: usize,
    new: usize,
}

/// `None` unless the job has ended, and so has an earlier run of it.
pub fn since_last_run(report: &Report, cell: Cell) -> Option<String> {
    let has_ended = |job: &&Job| job.status.is_passed_or_failed();
    let job = report.job(cell).filter(has_ended)?;
    let earlier_runs = (report.base_runs()..cell.run).rev();
    let mut earlier = earlier_runs.filter_map(|run| report.job(report.counterpart(cell, run)?));
    let earlier = earlier.find(has_ended)?;
    let before = faults_of(earlier);
    let now = faults_of(job);

    let mut turnover = Turnover {
        new: now.difference(&before).count(),
        ..Turnover::default()
    };
    let histories = histories(report);
    for &fault in before.difference(&now) {
        let history = histories.get(&fault).copied().flatten();
        let has_passed = match fault {
            Fault::Test(id) => {
                report.pass_of(cell, id).is_some()
                    || has_same_counts(job, earlier)
                    || (job.has_passed_whole() && !report.has_left_out(cell, id))
            }
            Fault::Error { .. } => job.has_passed_whole() || history == Some(History::Fixed),
        };
        if !has_passed {
            turnover.gone += 1;
        } else if history == Some(History::Flaky) {
            turnover.flaky += 1;
        } else {
            turnover.fixed += 1;
        }
    }
    if before == now && !now.is_empty() {
        return Some("no change".into());
    }
    turnover.words()
}

/// Equal counts show that the same tests ran twice, where a runner names only those that fail.
fn has_same_counts(job: &Job, earlier: &Job) -> bool {
    let (Some(now), Some(then)) = (&job.tests, &earlier.tests) else {
        return false;
    };
    let are_whole = job.partial().is_none() && earlier.partial().is_none();
    let total = now.counts.total();
    are_whole
        && total.is_some()
        && total == then.counts.total()
        && now.counts.skipped == then.counts.skipped
}

fn faults_of(job: &Job) -> HashSet<Fault<'_>> {
    let mut faults = HashSet::new();
    for result in job.tests.iter().flat_map(|tests| &tests.results) {
        if result.status == TestStatus::Failed {
            faults.insert(Fault::Test(&result.id));
        }
    }
    for finding in &job.findings {
        if job.is_troubled_by(finding) && !finding.is_of_tests() {
            faults.insert(Fault::Error {
                signature: finding.signature,
            });
        }
    }
    faults
}

fn histories(report: &Report) -> HashMap<Fault<'_>, Option<History>> {
    let mut histories = HashMap::new();
    for failure in report.failures.iter().rev() {
        let signature = failure.signature;
        histories.insert(Fault::Error { signature }, failure.history);
        for target in &failure.targets {
            histories.insert(Fault::Test(target), failure.history);
        }
    }
    histories
}

impl Turnover {
    fn words(&self) -> Option<String> {
        let mut parts = Vec::new();
        let counts = [
            (self.fixed, "fixed"),
            (self.flaky, "flaky"),
            (self.gone, "gone"),
            (self.new, "new"),
        ];
        for (count, word) in counts {
            if count > 0 {
                parts.push(format!("{count} {word}"));
            }
        }
        if parts.is_empty() {
            None
        } else {
            Some(parts.join(", "))
        }
    }
}
