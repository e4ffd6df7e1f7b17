//! Errors grouped by signature across jobs and runs.

mod aliases;
mod groups;
mod only_on;
mod parts;
mod siblings;
#[cfg(test)]
mod tests;
mod unlisted;

use std::cmp::Reverse;

pub use aliases::unify_signatures;
pub use parts::{count_unlike_targets, sign_findings};
pub use siblings::find_siblings;
pub use unlisted::notes_of_new_unlisted;

use super::claims::Subject;
use super::{Report, sightings};
use crate::model::Failure;
use only_on::Matrices;

/// The current ones come first. Then those that the base does not have, then causes, and among them the newest and
/// most widespread.
pub fn group(report: &Report, subjects: Vec<Subject>) -> Vec<Failure> {
    let mut failures = groups::failures_of(report, subjects);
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
    is_current: bool,
    is_own: bool,
    is_cause: bool,
    newest_run: Option<usize>,
    may_be_own: bool,
    is_steady: bool,
    jobs_in_newest_run: usize,
}

impl Weight {
    fn of(failure: &Failure) -> Self {
        let newest = sightings::in_newest_run(&failure.seen);
        Self {
            is_current: failure.claims.is_current,
            is_own: failure.is_own(),
            is_cause: failure.is_cause,
            newest_run: newest.first().map(|seen| seen.run),
            may_be_own: failure.claims.on_base != Some(true),
            is_steady: !failure.claims.is_by_chance(),
            jobs_in_newest_run: newest.len(),
        }
    }
}
