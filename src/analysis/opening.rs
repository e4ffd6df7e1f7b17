//! Which job a report opens on, and which of its errors.

use std::collections::HashSet;

use super::{Cell, Report};
use crate::model::{Finding, Job, Kind, Run, Status};

/// What speaks against opening on a job, the gravest first. The job with the least is chosen.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Drawbacks {
    /// The worst status is the least.
    status: Status,
    is_past: bool,
    may_fail: bool,
    lacks_own_failure: bool,
    lacks_cause: bool,
    is_infrastructure: bool,
    fails_by_chance: bool,
    is_guess: bool,
    lacks_lines: bool,
}

impl Report {
    /// Where to open: in the newest run that is red now, or else that has a failure, on the job that explains the most.
    pub fn opening(&self) -> Option<Cell> {
        let is_named = |job: &Job| Some(job.log) == self.named && !job.delegates;
        if let Some((cell, _)) = self.own_cells().find(|(_, job)| is_named(job)) {
            return Some(cell);
        }
        let newest = self.runs.len().checked_sub(1)?;
        if has_job_with(&self.runs[newest], Status::Running) {
            return self.opening_in(newest);
        }
        let has_failed = |run: &Run| !run.is_base() && has_job_with(run, Status::Failed);
        let newest_red = self.red_jobs().map(|(cell, _)| cell.run).max();
        let newest_failed = newest_red.or(self.runs.iter().rposition(has_failed));
        self.opening_in(newest_failed.unwrap_or(newest))
    }

    /// A job's cause, unless the base has that too and lacks another of the job's errors.
    pub fn leading_error(&self, cell: Cell) -> Option<&Finding> {
        let job = self.job(cell)?;
        let cause = job.cause()?;
        let on_base = |finding: &Finding| self.failure_of(cell, finding)?.claims.on_base;
        if on_base(cause) != Some(true) {
            return Some(cause);
        }
        let own = job
            .findings
            .iter()
            .find(|error| on_base(error) == Some(false));
        own.or(Some(cause))
    }

    /// The job of a run that explains the most.
    pub fn opening_in(&self, run: usize) -> Option<Cell> {
        let own_failures = self.failures.iter().filter(|failure| failure.is_own());
        let with_own_failure: HashSet<Cell> = own_failures
            .flat_map(|failure| &failure.seen)
            .map(Cell::of)
            .collect();
        let jobs = &self.runs.get(run)?.jobs;
        let cells = (0..jobs.len()).map(|job| Cell { run, job });
        cells.min_by_key(|cell| {
            let job = &jobs[cell.job];
            let cause = job.cause();
            Drawbacks {
                status: job.status,
                is_past: !self.is_current(*cell),
                may_fail: job.may_fail,
                lacks_own_failure: !with_own_failure.contains(cell),
                lacks_cause: cause.is_none(),
                is_infrastructure: cause.is_some_and(|cause| cause.kind == Kind::Infrastructure),
                fails_by_chance: cause
                    .and_then(|cause| self.failure_of(*cell, cause))
                    .is_some_and(|failure| failure.claims.is_by_chance()),
                is_guess: cause.is_some_and(|cause| cause.guess),
                lacks_lines: job.spans.is_empty(),
            }
        })
    }
}

fn has_job_with(run: &Run, status: Status) -> bool {
    run.jobs.iter().any(|job| job.status == status)
}
