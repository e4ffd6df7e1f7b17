//! The table of tests by runs: each test that failed or was flaky in any run of a job, with its outcome in every run.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::other_runs::{self, BriefOutcome};
use super::outcome::{Outcome, TrackedError};
use super::runs::{Cell, Runs};
use super::{History, JobHistory};
use crate::line::Position;
use crate::model::{Recurrence, Target, TestResult, TestStatus};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TestOutcome {
    Failed,
    Flaky,
    Passed,
    /// The job ran, and its log does not say.
    Unknown,
    /// The run has no such job.
    Absent,
}

impl TestOutcome {
    pub fn sign(self) -> &'static str {
        match self {
            Self::Failed => "✗",
            Self::Flaky => "~",
            Self::Passed => "✓",
            Self::Unknown => "?",
            Self::Absent => "·",
        }
    }

    /// With one column a run, only what did not pass stands out.
    pub fn sign_among(self, is_dense: bool) -> &'static str {
        match self {
            Self::Passed if is_dense => "·",
            Self::Absent if is_dense => " ",
            _ => self.sign(),
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Flaky => "passed on a retry",
            Self::Passed => "passed",
            Self::Unknown => "not known",
            Self::Absent => "not rerun",
        }
    }
}

pub struct TestRow {
    pub id: Target,
    /// The newest job in which the test failed or was flaky.
    pub cell: Cell,
    /// All jobs in which the test failed or was flaky, oldest first.
    cells: Vec<Cell>,
    /// The outcome in each run of the job, worked out when the row is first shown.
    outcomes: OnceCell<Vec<Option<BriefOutcome>>>,
    /// The recurrence of the test's latest failure.
    pub history: Option<Recurrence>,
    /// The test has a row for another job too.
    pub has_namesakes: bool,
}

/// A test in one run.
pub struct InRun<'a> {
    pub outcome: TestOutcome,
    pub cell: Option<Cell>,
    pub position: Option<Position>,
    pub result: Option<&'a TestResult>,
}

impl TestRow {
    pub fn in_run<'a>(&self, runs: &'a Runs, history: &History, run: usize) -> InRun<'a> {
        let cell = runs.counterpart(self.cell, run);
        let mut in_run = InRun {
            outcome: TestOutcome::Absent,
            cell,
            position: None,
            result: None,
        };
        let Some(cell) = cell else {
            return in_run;
        };
        if let Some(result) = self.result(runs, cell) {
            in_run.outcome = match result.status {
                TestStatus::Failed => TestOutcome::Failed,
                TestStatus::Flaky => TestOutcome::Flaky,
            };
            in_run.position = Some(Position::of_result(result));
            in_run.result = Some(result);
            return in_run;
        }
        in_run.outcome = TestOutcome::Unknown;
        if let Some(other) = self.outcome_in(runs, history, cell)
            && other.outcome == Outcome::Passed
        {
            in_run.outcome = TestOutcome::Passed;
            if other.has_line {
                in_run.position = self.line_of_pass(runs, history, cell);
            }
        }
        in_run
    }

    fn result<'a>(&self, runs: &'a Runs, cell: Cell) -> Option<&'a TestResult> {
        runs.job(cell)?.result_of(&self.id)
    }

    fn outcome_in(&self, runs: &Runs, history: &History, cell: Cell) -> Option<BriefOutcome> {
        let outcomes = self.outcomes.get_or_init(|| {
            let track = |&cell: &Cell| self.track(runs, history, cell);
            other_runs::outcomes(&Vec::from_iter(self.cells.iter().filter_map(track)))
        });
        let position = runs.runs_of(cell).binary_search(&cell).ok()?;
        *outcomes.get(position)?
    }

    fn line_of_pass(&self, runs: &Runs, history: &History, cell: Cell) -> Option<Position> {
        let &compared = other_runs::compared_error(runs, &self.cells, |&failed| failed, cell)?;
        self.track(runs, history, compared)?.outcome_in(cell).at
    }

    /// The test's failure in the job `cell`.
    fn track<'a>(
        &self,
        runs: &'a Runs,
        history: &'a History,
        cell: Cell,
    ) -> Option<TrackedError<'a>> {
        let result = self.result(runs, cell)?;
        let at = Position::of_result(result);
        let (index, target) = (&history.outcomes, Some(&result.id));
        Some(TrackedError::new(
            runs,
            index,
            cell,
            at,
            result.signature,
            target,
        ))
    }

    pub fn is_current_in(&self, runs: &Runs, run: usize) -> bool {
        let cell = runs.counterpart(self.cell, run);
        cell.is_some_and(|cell| runs.is_current(cell))
    }
}

/// The tests of the newest run come first, in its order.
pub fn rows(runs: &Runs, history: &History) -> Vec<TestRow> {
    let mut cells: Vec<_> = runs.cells().collect();
    cells.sort_by_key(|(cell, _)| std::cmp::Reverse(cell.run));

    let mut rows: Vec<TestRow> = Vec::new();
    let mut positions = FxHashMap::default();
    for (cell, job) in cells {
        for result in job.results() {
            let key = (runs.row_of(cell), &result.id);
            let position = *positions.entry(key).or_insert(rows.len());
            if position == rows.len() {
                rows.push(TestRow {
                    id: result.id.clone(),
                    cell,
                    cells: Vec::new(),
                    outcomes: OnceCell::new(),
                    history: recurrence_of(result, history.of_job(cell)),
                    has_namesakes: false,
                });
            }
            rows[position].cells.push(cell);
        }
    }
    for row in &mut rows {
        row.cells.reverse();
    }
    if runs.has_several_jobs() {
        let mut counts: FxHashMap<&Target, usize> = FxHashMap::default();
        for &(_, id) in positions.keys() {
            *counts.entry(id).or_default() += 1;
        }
        for row in &mut rows {
            row.has_namesakes = counts[&row.id] > 1;
        }
    }
    rows
}

fn recurrence_of(result: &TestResult, job: &JobHistory) -> Option<Recurrence> {
    match result.status {
        TestStatus::Flaky => Some(Recurrence::Flaky),
        TestStatus::Failed => job.tests.get(&result.id).copied(),
    }
}
