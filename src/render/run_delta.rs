//! Sums up the change from one run of a command to the next, such as `2 fixed, 1 new`.

use std::collections::{BTreeMap, HashMap};

use super::words;
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{Recurrence, Target, TestStatus};

/// People count tests one by one, and other errors by their reasons.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CountedError<'a> {
    Test(&'a Target),
    Error { signature: u64 },
}

/// The errors of one job, each with its recurrence.
type CountedErrors<'a> = HashMap<CountedError<'a>, Option<Recurrence>>;

/// `None` unless `cell` is the latest run of its job that has ended, and an earlier run has ended too.
pub fn since_last_run(report: &Report, cell: Cell) -> Option<String> {
    let has_ended = |&cell: &Cell| report.runs.at(cell).status.is_passed_or_failed();
    let newest_first = report.runs.own_runs_of(cell).iter().rev().copied();
    let mut ended = newest_first.filter(has_ended);
    if ended.next() != Some(cell) {
        return None;
    }
    let before = errors_of(report, ended.next()?);
    let now = errors_of(report, cell);

    let mut parts = Vec::new();
    for (history, count) in count_missing(&before, &now, Recurrence::Unknown) {
        parts.push(format!("{count} {}", words::history(history, false)));
    }
    for (history, count) in count_missing(&now, &before, Recurrence::New) {
        let word = words::history(history, true);
        parts.push(match history {
            Recurrence::Flaky | Recurrence::Intermittent => format!("{count} {word} again"),
            _ => format!("{count} {word}"),
        });
    }
    match (parts.is_empty(), now.is_empty()) {
        (true, true) => None,
        (true, false) => Some("no change".into()),
        (false, _) => Some(parts.join(", ")),
    }
}

/// Counts the `errors` that are not in `others`, by recurrence. `usual` stands in where that is not known.
fn count_missing(
    errors: &CountedErrors,
    others: &CountedErrors,
    usual: Recurrence,
) -> BTreeMap<Recurrence, usize> {
    let mut counts = BTreeMap::new();
    for (error, history) in errors {
        if !others.contains_key(error) {
            *counts.entry(history.unwrap_or(usual)).or_default() += 1;
        }
    }
    counts
}

fn errors_of(report: &Report, cell: Cell) -> CountedErrors<'_> {
    let job = report.runs.at(cell);
    let mut errors = HashMap::new();
    for result in job.results() {
        if result.status == TestStatus::Failed {
            let recurrence = report.history.of_job(cell).tests.get(&result.id);
            errors.insert(CountedError::Test(&result.id), recurrence.copied());
        }
    }
    for finding in job.findings() {
        if !finding.is_of_tests()
            && job.is_failed_by(finding)
            && let Some(failure) = report.history.failure_of(cell, finding)
        {
            let signature = failure.split_from.unwrap_or(failure.signature);
            errors.insert(CountedError::Error { signature }, failure.claims.history);
        }
    }
    errors
}
