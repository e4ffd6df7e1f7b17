//! The failures and passes of one target, run by run, in each job that had the failure.

use std::collections::BTreeMap;

use super::outcome::{OtherRun, Outcome, OutcomeIndex, TrackedError, other_runs};
use super::runs::{Cell, Runs};
use super::target_failure::{JobError, TargetFailure};

pub struct Timeline<'a> {
    pub jobs: Vec<JobTimeline<'a>>,
}

impl<'a> Timeline<'a> {
    pub fn of(runs: &Runs, index: &OutcomeIndex, failure: &'a TargetFailure) -> Self {
        let mut by_row: BTreeMap<Option<usize>, Vec<&JobError>> = BTreeMap::new();
        for in_job in failure.by_job() {
            let error = &in_job[0];
            let row = runs.row_of(error.cell());
            by_row.entry(row).or_default().push(error);
        }
        let jobs = by_row.into_values();
        let jobs = jobs.map(|errors| JobTimeline::of(runs, index, failure, &errors));
        Self {
            jobs: jobs.collect(),
        }
    }

    pub fn streaks(&self) -> impl Iterator<Item = &Streak<'a>> {
        self.jobs.iter().flat_map(|job| &job.streaks)
    }

    pub fn results(&self) -> impl Iterator<Item = &RunResult<'a>> {
        self.jobs.iter().flat_map(|job| &job.results)
    }

    /// One streak for each time that the failure appeared. Streaks of different jobs that may overlap count once.
    pub fn episodes(&self) -> Vec<Streak<'a>> {
        let end = |streak: &Streak| streak.after.map_or(usize::MAX, |after| after.cell.run);
        let mut streaks: Vec<Streak> = self.streaks().copied().collect();
        streaks.sort_by_key(end);
        let mut episodes: Vec<Streak> = Vec::new();
        for streak in streaks {
            let earliest_start = streak.before.map_or(0, |before| before.cell.run + 1);
            let previous = episodes.last();
            if previous.is_none_or(|previous| end(previous) <= earliest_start) {
                episodes.push(streak);
            }
        }
        episodes
    }
}

/// The runs of one job that show an outcome for the failure, oldest first.
pub struct JobTimeline<'a> {
    pub results: Vec<RunResult<'a>>,
    pub streaks: Vec<Streak<'a>>,
    /// How many of the job's last runs all have the failure. An inconclusive run ends the count: it may have passed.
    pub unbroken_failures: usize,
    /// The last run without the failure, if that run is inconclusive.
    pub inconclusive_end: Option<OtherRun>,
}

impl<'a> JobTimeline<'a> {
    /// `errors` has one error for each run of the job that had the failure, and is not empty.
    fn of(
        runs: &Runs,
        index: &OutcomeIndex,
        failure: &TargetFailure,
        errors: &[&'a JobError],
    ) -> Self {
        let track = |error: &&JobError| failure.track(runs, index, error);
        let tracked_errors: Vec<TrackedError> = errors.iter().map(track).collect();
        let is_counted_test = tracked_errors.iter().any(TrackedError::is_counted_test);
        let mut results: Vec<RunResult> = errors.iter().copied().map(RunResult::Failed).collect();
        let mut inconclusive_end = None;
        let mut last_other_run = None;
        let mut has_run = false;
        for other in other_runs(runs, &tracked_errors) {
            if other.cell.run < runs.base_runs() {
                continue;
            }
            last_other_run = Some(other.cell);
            has_run |= other.cell > errors[0].cell();
            let is_conclusive = match other.evidence.outcome {
                Outcome::Passed | Outcome::PassedOnRetry => true,
                // Once a test is known to exist, a run without it says nothing of it.
                Outcome::GotPast => !has_run || !is_counted_test,
                _ => false,
            };
            has_run |= matches!(other.evidence.outcome, Outcome::Passed | Outcome::Failed);
            if is_conclusive {
                results.push(RunResult::Cleared(other));
            }
            inconclusive_end = Some(other).filter(|_| !is_conclusive);
        }
        results.sort_by_key(RunResult::cell);
        let is_unbroken = |error: &&&JobError| Some(error.cell()) > last_other_run;
        Self {
            streaks: streaks_in(&results),
            unbroken_failures: errors.iter().filter(is_unbroken).count(),
            results,
            inconclusive_end,
        }
    }

    /// The job's first pass since it last had the failure. A pass that needed a retry still counts as failing.
    pub fn pass_since_last_failure(&self) -> Option<OtherRun> {
        let is_bad = |result: &RunResult| match result {
            RunResult::Failed(_) => true,
            RunResult::Cleared(other) => other.evidence.outcome == Outcome::PassedOnRetry,
        };
        let last_bad = self.results.iter().rposition(is_bad)?;
        let mut later = self.results[last_bad..].iter();
        later.find_map(|result| result.if_outcome(Outcome::Passed))
    }

    pub fn result_in(&self, cell: Cell) -> Option<&RunResult<'a>> {
        let position = self
            .results
            .binary_search_by_key(&cell, RunResult::cell)
            .ok()?;
        Some(&self.results[position])
    }
}

#[derive(Clone, Copy)]
pub enum RunResult<'a> {
    Failed(&'a JobError),
    Cleared(OtherRun),
}

impl RunResult<'_> {
    pub fn cell(&self) -> Cell {
        match self {
            Self::Failed(error) => error.cell(),
            Self::Cleared(other) => other.cell,
        }
    }

    /// The run, if it lacks the error and has this outcome.
    pub fn if_outcome(&self, outcome: Outcome) -> Option<OtherRun> {
        match *self {
            Self::Cleared(other) if other.evidence.outcome == outcome => Some(other),
            _ => None,
        }
    }
}

/// Consecutive failures of one job. An inconclusive run neither ends a streak nor begins one.
#[derive(Clone, Copy)]
pub struct Streak<'a> {
    pub first: &'a JobError,
    pub last: &'a JobError,
    pub length: usize,
    pub before: Option<OtherRun>,
    pub after: Option<OtherRun>,
}

impl Streak<'_> {
    pub fn first_run(&self) -> usize {
        self.first.sighting.run
    }

    pub fn last_run(&self) -> usize {
        self.last.sighting.run
    }
}

fn streaks_in<'a>(results: &[RunResult<'a>]) -> Vec<Streak<'a>> {
    let mut streaks: Vec<Streak> = Vec::new();
    let mut before = None;
    for &result in results {
        let open = streaks.last_mut().filter(|streak| streak.after.is_none());
        match (result, open) {
            (RunResult::Failed(error), Some(streak)) => {
                streak.last = error;
                streak.length += 1;
            }
            (RunResult::Failed(error), None) => streaks.push(Streak {
                first: error,
                last: error,
                length: 1,
                before,
                after: None,
            }),
            (RunResult::Cleared(other), open) => {
                if let Some(streak) = open {
                    streak.after = Some(other);
                }
                before = Some(other);
            }
        }
    }
    streaks
}
