//! The one place where claims are made: diagnoses in, claims and their evidence out. `docs/claims.md` is the reference.
//!
//! A claim is made of a `Subject`, which is one target with one signature. Views show claims and work out none.

pub mod aliases;
pub mod failures;
mod fate;
mod on_base;
mod only_on;
mod recurrence;
pub mod run_numbers;
pub mod runs;
mod same_code;
pub mod split;
mod subject;
mod test_fate;
pub mod test_table;
#[cfg(test)]
mod tests;
mod timeline;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::report::Report;
use crate::engine::history::runs::Cell;
use crate::line::Position;
use crate::model::{Claim, Claims, Evidence, Job, Role, Run, Target};

pub use fate::{Outcome, StepIndex, absences};
pub use runs::verdict_evidence;
pub use same_code::{SameCode, is_same_code};
pub use subject::Subject;
pub use test_fate::NewFailures;

/// Every subject of the report's own runs, with its claims. The explorer also wants the errors of running jobs.
pub fn make(report: &Report, with_running: bool) -> Vec<Subject> {
    let same_code = SameCode::new(report);
    let base = on_base::Base::new(report);
    let mut subjects = subject::in_own_runs(report, with_running);
    for subject in &mut subjects {
        let mut cells = subject.errors.iter().map(subject::Error::cell);
        let mut claims = Claims {
            is_current: cells.any(|cell| report.is_current(cell)),
            ..Claims::default()
        };
        if report.own_runs().len() > 1 {
            recurrence::claim(report, &same_code, subject, &mut claims);
        }
        if let Some(base) = &base {
            base.claim(subject, &mut claims);
        }
        subject.claims = claims;
    }
    subjects
}

/// Gives each failed test its history, whether or not its job lists a finding for it.
pub fn note_in_tests(report: &mut Report, subjects: &[Subject]) {
    for subject in subjects {
        let (Some(target), Some(history)) = (&subject.target, subject.claims.history) else {
            continue;
        };
        for cell in subject.errors.iter().map(subject::Error::cell) {
            if let Some(tests) = &mut report.runs[cell.run].jobs[cell.job].tests
                && let Some(result) = Arc::make_mut(tests).result_of_mut(target)
                && result.signature == subject.signature
            {
                result.history = Some(history);
            }
        }
    }
}

/// What the job `cell` shows, on the line `at` or as a whole.
fn evidence(
    report: &Report,
    claim: Claim,
    cell: Cell,
    at: Option<Position>,
    shows: impl Into<Cow<'static, str>>,
) -> Evidence {
    let job = &report.runs[cell.run].jobs[cell.job];
    Evidence {
        claim,
        run: cell.run,
        job: cell.job,
        log: at.map_or(job.log, |at| at.log),
        line: at.map(|at| at.line),
        shows: shows.into(),
    }
}

/// Points each job whose cause is missing at a job that failed on one of the same targets and has a cause.
pub fn find_siblings(run: &mut Run) {
    let mut explained_by: HashMap<Target, usize> = HashMap::new();
    for (index, job) in run.jobs.iter().enumerate() {
        if job.cause().is_none() {
            continue;
        }
        for target in stopped_targets(job) {
            explained_by.entry(target.clone()).or_insert(index);
        }
    }
    for job in run.jobs.iter_mut().filter(|job| job.cause_missing) {
        // The first target named is the innermost, and so the most telling.
        let sibling = stopped_targets(job).find_map(|target| explained_by.get(target));
        job.sibling = sibling.copied();
    }
}

/// Those that the job's consequences name.
fn stopped_targets(job: &Job) -> impl Iterator<Item = &Target> {
    let consequences = job
        .findings
        .iter()
        .filter(|finding| finding.role == Role::Consequence);
    consequences.flat_map(|finding| &finding.targets)
}
