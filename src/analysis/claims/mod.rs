//! The one place where claims are made: diagnoses in, claims and their evidence out. `docs/claims.md` is the reference.
//!
//! A claim is made of a `Subject`, which is one target with one signature. Views show claims and work out none.

mod chance;
mod fate;
mod history;
mod lint_runs;
mod on_base;
mod present;
mod same_code;
mod steps;
mod subject;
mod test_fate;
#[cfg(test)]
mod tests;
mod timeline;
pub mod turnover;

use std::borrow::Cow;
use std::sync::Arc;

use super::{Cell, Report};
use crate::line::Position;
use crate::model::{Claim, Claims, Evidence};

pub use fate::{Absence, Outcome, Reference, absences};
pub use present::verdict_evidence;
pub use same_code::{SameCode, is_same_code};
pub use steps::StepIndex;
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
            history::claim(report, &same_code, subject, &mut claims);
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
