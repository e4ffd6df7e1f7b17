//! What changed from one run of a command to the next, such as `2 fixed, 1 new`.

use std::collections::HashMap;

use crate::analysis::{Cell, Report, words};
use crate::model::{History, Target, TestStatus};

/// The histories that a fault which went away can have, in the order in which they are counted.
const ENDS: [History; 4] = [
    History::Fixed,
    History::Flaky,
    History::Intermittent,
    History::Unknown,
];

/// People count tests one by one, and other errors by their reasons.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fault<'a> {
    Test(&'a Target),
    Error { signature: u64 },
}

/// `None` unless `cell` is the last run of its job that has ended, and an earlier one has too.
pub fn since_last_run(report: &Report, cell: Cell) -> Option<String> {
    let has_ended = |&cell: &Cell| {
        let job = report.job(cell);
        job.is_some_and(|job| job.status.is_passed_or_failed())
    };
    let newest_first = report.own_runs_of(cell).iter().rev().copied();
    let mut ended = newest_first.filter(has_ended);
    if ended.next() != Some(cell) {
        return None;
    }
    let before = faults_of(report, ended.next()?);
    let now = faults_of(report, cell);

    let mut went: HashMap<History, usize> = HashMap::new();
    for (fault, history) in &before {
        if !now.contains_key(fault) {
            *went.entry(history.unwrap_or(History::Unknown)).or_default() += 1;
        }
    }
    let mut parts = Vec::new();
    for history in ENDS {
        if let Some(count) = went.get(&history) {
            parts.push(format!("{count} {}", words::history(history, false)));
        }
    }
    let new = now.keys().filter(|fault| !before.contains_key(fault));
    match new.count() {
        0 if went.is_empty() && !now.is_empty() => return Some("no change".into()),
        0 => {}
        count => parts.push(format!("{count} new")),
    }
    if parts.is_empty() {
        return None;
    }
    Some(parts.join(", "))
}

/// Each with its history.
fn faults_of(report: &Report, cell: Cell) -> HashMap<Fault<'_>, Option<History>> {
    let job = &report.runs[cell.run].jobs[cell.job];
    let mut faults = HashMap::new();
    for result in job.results() {
        if result.status == TestStatus::Failed {
            faults.insert(Fault::Test(&result.id), result.history);
        }
    }
    for finding in job.findings.iter().filter(|finding| !finding.is_of_tests()) {
        if job.is_troubled_by(finding)
            && let Some(failure) = report.failure_of(cell, finding)
        {
            let signature = failure.split_from.unwrap_or(failure.signature);
            faults.insert(Fault::Error { signature }, failure.claims.history);
        }
    }
    faults
}
