//! The failures and passes of one target, run by run, in each job that had the failure.

use std::collections::BTreeMap;

use super::other_runs::{self, BriefOutcome};
use super::outcome::{Outcome, OutcomeEvidence, OutcomeIndex, TrackedError};
use super::runs::{Cell, Runs};
use super::target_failure::{JobError, TargetFailure};

pub struct Timeline<'a> {
    runs: &'a Runs,
    /// In the order of `Runs::rows`.
    pub jobs: Vec<JobTimeline<'a>>,
}

impl<'a> Timeline<'a> {
    pub fn of(runs: &'a Runs, index: &'a OutcomeIndex, failure: &'a TargetFailure) -> Self {
        let mut by_row: BTreeMap<Option<usize>, Vec<&JobError>> = BTreeMap::new();
        for in_job in failure.by_job() {
            let error = &in_job[0];
            let row = runs.row_of(error.cell());
            by_row.entry(row).or_default().push(error);
        }
        let jobs = by_row.into_values();
        let jobs = jobs.map(|errors| JobTimeline::of(runs, index, failure, errors));
        Self {
            runs,
            jobs: jobs.collect(),
        }
    }

    pub fn streaks(&self) -> impl Iterator<Item = &Streak<'a>> {
        self.jobs.iter().flat_map(|job| &job.streaks)
    }

    pub fn results(&self) -> impl Iterator<Item = RunResult> {
        self.jobs.iter().flat_map(JobTimeline::results)
    }

    /// The evidence for one of this timeline's results.
    pub fn evidence_for(&self, result: RunResult) -> OutcomeEvidence {
        let RunResult { cell, outcome } = result;
        let row_of = |job: &JobTimeline| self.runs.row_of(job.cells[0]);
        let earlier = self
            .jobs
            .partition_point(|job| row_of(job) < self.runs.row_of(cell));
        let errors = &self.jobs[earlier].errors;
        let compared = other_runs::compared_error(self.runs, errors, |error| error.cell, cell);
        other_runs::evidence_in(compared.unwrap_or(&errors[0]), cell, outcome)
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

/// The runs of one job.
pub struct JobTimeline<'a> {
    /// All of them, oldest first.
    cells: &'a [Cell],
    /// The outcome in each of `cells`, if it is conclusive. `Failed` stands for a run with the failure.
    outcomes: Vec<Option<Outcome>>,
    errors: Vec<TrackedError<'a>>,
    /// One error for each run that had the failure.
    pub failures: Vec<&'a JobError>,
    pub streaks: Vec<Streak<'a>>,
    /// How many of the job's last runs all have the failure. An inconclusive run ends the count: it may have passed.
    pub unbroken_failures: usize,
    /// The last run without the failure, if that run is inconclusive.
    pub inconclusive_end: Option<RunResult>,
}

impl<'a> JobTimeline<'a> {
    /// `failures` is not empty.
    fn of(
        runs: &'a Runs,
        index: &'a OutcomeIndex,
        failure: &'a TargetFailure,
        failures: Vec<&'a JobError>,
    ) -> Self {
        let track = |error: &&JobError| failure.track(runs, index, error);
        let errors: Vec<TrackedError> = failures.iter().map(track).collect();
        let cells = runs.own_runs_of(errors[0].cell);
        let with_base = other_runs::outcomes(&errors);
        let all = &with_base[with_base.len() - cells.len()..];
        let is_counted_test = errors.iter().any(TrackedError::is_counted_test);
        let outcomes = conclusive_outcomes(all, is_counted_test);

        let unbroken_failures = all.iter().rev().take_while(|other| other.is_none()).count();
        let last_other = (cells.len() - unbroken_failures).checked_sub(1);
        let inconclusive = last_other.filter(|&position| outcomes[position].is_none());
        let inconclusive_end = inconclusive.and_then(|position| {
            let (cell, outcome) = (cells[position], all[position]?.outcome);
            Some(RunResult { cell, outcome })
        });
        Self {
            streaks: streaks_in(results_of(cells, &outcomes), &failures),
            cells,
            outcomes,
            errors,
            failures,
            unbroken_failures,
            inconclusive_end,
        }
    }

    /// The runs that show an outcome for the failure, oldest first.
    pub fn results(&self) -> impl Iterator<Item = RunResult> {
        results_of(self.cells, &self.outcomes)
    }

    /// The job's first pass since it last had the failure. A pass that needed a retry still counts as failing.
    pub fn pass_since_last_failure(&self) -> Option<RunResult> {
        let is_bad = |outcome| matches!(outcome, &Some(Outcome::Failed | Outcome::PassedOnRetry));
        let last_bad = self.outcomes.iter().rposition(is_bad)?;
        let mut later = results_of(&self.cells[last_bad..], &self.outcomes[last_bad..]);
        later.find(|result| result.outcome == Outcome::Passed)
    }

    pub fn result_in(&self, cell: Cell) -> Option<RunResult> {
        let position = self.cells.binary_search(&cell).ok()?;
        let outcome = self.outcomes[position]?;
        Some(RunResult { cell, outcome })
    }
}

/// The outcomes that say whether the failure was there. In `all`, a run with the failure has `None`.
fn conclusive_outcomes(
    all: &[Option<BriefOutcome>],
    is_counted_test: bool,
) -> Vec<Option<Outcome>> {
    let mut has_run = false;
    let if_conclusive = |other: &Option<BriefOutcome>| {
        let outcome = other.map_or(Outcome::Failed, |other| other.outcome);
        let is_conclusive = match outcome {
            Outcome::Passed | Outcome::PassedOnRetry => true,
            // Once a test is known to exist, a run without it says nothing of it.
            Outcome::GotPast => !has_run || !is_counted_test,
            _ => other.is_none(),
        };
        has_run |= matches!(outcome, Outcome::Passed | Outcome::Failed);
        is_conclusive.then_some(outcome)
    };
    all.iter().map(if_conclusive).collect()
}

fn results_of(cells: &[Cell], outcomes: &[Option<Outcome>]) -> impl Iterator<Item = RunResult> {
    let pairs = cells.iter().zip(outcomes);
    pairs.filter_map(|(&cell, outcome)| outcome.map(|outcome| RunResult { cell, outcome }))
}

/// The outcome in one run of a job.
#[derive(Clone, Copy)]
pub struct RunResult {
    pub cell: Cell,
    pub outcome: Outcome,
}

/// Consecutive failures of one job. An inconclusive run neither ends a streak nor begins one.
#[derive(Clone, Copy)]
pub struct Streak<'a> {
    pub first: &'a JobError,
    pub last: &'a JobError,
    pub length: usize,
    pub before: Option<RunResult>,
    pub after: Option<RunResult>,
}

impl Streak<'_> {
    pub fn first_run(&self) -> usize {
        self.first.sighting.run
    }

    pub fn last_run(&self) -> usize {
        self.last.sighting.run
    }
}

/// `failures` has an error for each of the `results` that is `Failed`.
fn streaks_in<'a>(
    results: impl Iterator<Item = RunResult>,
    failures: &[&'a JobError],
) -> Vec<Streak<'a>> {
    let mut streaks = Vec::new();
    let mut open: Option<Streak> = None;
    let mut before = None;
    let mut failures = failures.iter();
    for result in results {
        if result.outcome != Outcome::Failed {
            if let Some(streak) = open.take() {
                let after = Some(result);
                streaks.push(Streak { after, ..streak });
            }
            before = Some(result);
        } else if let Some(&error) = failures.next() {
            let streak = open.get_or_insert(Streak {
                first: error,
                last: error,
                length: 0,
                before,
                after: None,
            });
            streak.last = error;
            streak.length += 1;
        }
    }
    streaks.extend(open);
    streaks
}
