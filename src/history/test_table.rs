//! The table of tests by runs: each test that failed or was flaky in any run of a job, with its outcome in every run.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde::Serialize;

use super::outcome::{self, OtherRun, TrackedError};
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
    /// The other runs of the job, worked out when the row is first shown.
    other_runs: OnceCell<Vec<OtherRun>>,
    /// The recurrence of the test's latest failure.
    pub history: Option<Recurrence>,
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
        let find = || self.find_other_runs(runs, history);
        let other_runs = self.other_runs.get_or_init(find);
        if let Ok(position) = other_runs.binary_search_by_key(&cell, |other| other.cell)
            && other_runs[position].evidence.outcome == outcome::Outcome::Passed
        {
            in_run.outcome = TestOutcome::Passed;
            in_run.position = other_runs[position].evidence.at;
        }
        in_run
    }

    fn result<'a>(&self, runs: &'a Runs, cell: Cell) -> Option<&'a TestResult> {
        runs.job(cell)?.result_of(&self.id)
    }

    fn find_other_runs(&self, runs: &Runs, history: &History) -> Vec<OtherRun> {
        let track_in = |&cell: &Cell| {
            let result = self.result(runs, cell)?;
            let at = Position::of_result(result);
            let (index, target) = (&history.outcomes, Some(&result.id));
            let tracked = TrackedError::new(runs, index, cell, at, result.signature, target);
            Some(tracked)
        };
        let tracked_errors: Vec<TrackedError> = self.cells.iter().filter_map(track_in).collect();
        outcome::other_runs(runs, &tracked_errors)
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
    let mut positions = HashMap::new();
    for (cell, job) in cells {
        for result in job.results() {
            let key = (runs.row_of(cell), &result.id);
            let position = *positions.entry(key).or_insert(rows.len());
            if position == rows.len() {
                rows.push(TestRow {
                    id: result.id.clone(),
                    cell,
                    cells: Vec::new(),
                    other_runs: OnceCell::new(),
                    history: recurrence_of(result, history.of_job(cell)),
                });
            }
            rows[position].cells.push(cell);
        }
    }
    for row in &mut rows {
        row.cells.reverse();
    }
    rows
}

fn recurrence_of(result: &TestResult, job: &JobHistory) -> Option<Recurrence> {
    match result.status {
        TestStatus::Flaky => Some(Recurrence::Flaky),
        TestStatus::Failed => job.tests.get(&result.id).copied(),
    }
}
