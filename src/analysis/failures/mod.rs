//! Errors grouped by signature across jobs and runs.

mod groups;
mod history;
mod on_base;
mod only_on;
mod particulars;
mod parts;
mod same_code;
mod siblings;
mod targets;
#[cfg(test)]
mod tests;
mod unlisted;

use std::cmp::Reverse;

pub use parts::{count_unlike_targets, sign_findings};
pub use same_code::is_same_code;
pub use siblings::find_siblings;
pub use unlisted::notes_of_new_unlisted;

use super::{Report, sightings};
use crate::model::{Failure, Job, Status};
use groups::Groups;
use history::Histories;
use on_base::Base;
use only_on::Matrices;
use targets::{Past, Targets};

/// Those that the base does not have come first, then causes, and among them the newest and most widespread.
/// The explorer also wants the errors of running jobs, as they happen.
pub fn group(report: &Report, with_running: bool) -> Vec<Failure> {
    let is_troubled = |job: &Job| match job.status {
        Status::Failed => true,
        Status::Running => with_running,
        _ => false,
    };
    let troubled: Vec<_> = report
        .own_cells()
        .filter(|(_, job)| is_troubled(job))
        .collect();
    let mut groups = Groups::default();
    for &(cell, job) in &troubled {
        groups.add_listed(cell, job);
    }
    for &(cell, job) in &troubled {
        groups.add_unlisted(cell, job);
    }

    let histories = Histories::new(report);
    let base = Base::new(report, &histories);
    let mut past = Past {
        histories: None,
        base: base.as_ref(),
    };
    if report.own_runs().len() > 1 {
        past.histories = Some(&histories);
    }
    let targets = Targets::new(report);
    let mut failures = Vec::new();
    for failure in groups.finish() {
        failures.extend(targets.split(failure, &past));
    }
    let mut matrices = Matrices::new(report);
    for failure in &mut failures {
        failure.only_on = matrices.only_on(failure);
    }
    failures.sort_by_cached_key(|failure| Reverse(Weight::of(failure)));
    failures
}

/// How much a failure matters. Each field decides only between equals in those above it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    is_own: bool,
    is_cause: bool,
    newest_run: Option<usize>,
    may_be_own: bool,
    jobs_in_newest_run: usize,
}

impl Weight {
    fn of(failure: &Failure) -> Self {
        let newest = sightings::in_newest_run(&failure.seen);
        Self {
            is_own: failure.is_own(),
            is_cause: failure.is_cause,
            newest_run: newest.first().map(|seen| seen.run),
            may_be_own: failure.on_base != Some(true),
            jobs_in_newest_run: newest.len(),
        }
    }
}
