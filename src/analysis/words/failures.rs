//! What is said of a failure: its targets, its wrappers, and where it was seen.

use std::collections::HashSet;

use super::amounts::count;
use super::runs::{run_name, run_number};
use crate::analysis::{Cell, Report, sightings};
use crate::model::{Failure, Finding, History, Kind};

/// More stretches of runs than this are counted, not listed.
const MOST_STRETCHES: usize = 4;

/// `is_current` says that some job's latest run has the failure.
pub fn history(history: History, is_current: bool) -> &'static str {
    match history {
        History::Flaky => "flaky",
        History::Fixed => "fixed",
        History::Intermittent => "intermittent",
        History::Unknown if is_current => "not rerun",
        History::Unknown => "gone",
        History::New => "new",
        History::Recurring => "recurring",
        History::Persistent => "persistent",
    }
}

/// `None` with one run.
pub fn history_of(failure: &Failure) -> Option<&'static str> {
    Some(history(failure.claims.history?, failure.claims.is_current))
}

/// Such as `40 tests` or `2 targets`.
pub fn targets(kind: Kind, number: usize) -> String {
    match kind {
        Kind::Compile | Kind::Link => count(number, "target"),
        _ => count(number, "test"),
    }
}

/// A finding's wrappers, innermost first.
pub fn via(finding: &Finding) -> String {
    let wrappers = finding.via.iter();
    let named: Vec<String> = wrappers
        .map(|via| format!("{} (line {})", via.tool, via.line))
        .collect();
    named.join(", ")
}

/// The jobs that lack their cause, and whose sibling has this failure.
pub fn suspects(report: &Report, failure: &Failure) -> Vec<Cell> {
    let mut suspects = Vec::new();
    for in_run in sightings::by_run(&failure.seen) {
        let run = in_run[0].run;
        let is_cause_of = |job: usize| match in_run.binary_search_by_key(&job, |seen| seen.job) {
            Ok(position) => in_run[position].finding == Some(0),
            Err(_) => false,
        };
        for (index, job) in report.runs[run].jobs.iter().enumerate() {
            if job.sibling.is_some_and(is_cause_of) {
                suspects.push(Cell { run, job: index });
            }
        }
    }
    suspects
}

/// In how many different jobs a failure was seen, and how many more are guessed to have it.
pub fn jobs_with(report: &Report, failure: &Failure) -> String {
    let jobs = count(job_count(report, failure), "job");
    match suspects(report, failure).len() {
        0 => jobs,
        more => format!("{jobs}, maybe {more} more"),
    }
}

/// Whether a failure was seen in one job, and no other may have it.
pub fn is_of_one_job(report: &Report, failure: &Failure) -> bool {
    job_count(report, failure) == 1 && suspects(report, failure).is_empty()
}

fn job_count(report: &Report, failure: &Failure) -> usize {
    let mut names = HashSet::new();
    for seen in &failure.seen {
        names.insert(&report.runs[seen.run].jobs[seen.job].name);
    }
    // Jobs of one run may share a name.
    let in_each_run = sightings::by_run(&failure.seen).map(|in_run| in_run.len());
    let most_in_one_run = in_each_run.max().unwrap_or(0);
    names.len().max(most_in_one_run)
}

/// The runs in which a failure was seen: the first, the last, and the gaps if they are few.
pub fn runs_with(report: &Report, failure: &Failure) -> String {
    let mut runs: Vec<usize> = failure.seen.iter().map(|seen| seen.run).collect();
    runs.dedup();
    let number = |&run: &usize| run_number(report, run);
    let stretch = |runs: &[usize]| match runs {
        [first, .., last] => format!("{}–{}", number(first), number(last)),
        _ => runs.iter().map(number).collect(),
    };
    let stretches: Vec<String> = runs.chunk_by(|a, b| a + 1 == *b).map(stretch).collect();
    if stretches.len() > MOST_STRETCHES {
        return format!("{} of runs {}", runs.len(), stretch(&runs));
    }
    match runs[..] {
        [run] => run_name(report, run),
        _ => format!("runs {}", stretches.join(", ")),
    }
}
