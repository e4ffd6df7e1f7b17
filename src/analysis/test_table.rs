//! Tests by runs: each test that failed or was flaky in any run of a job, and how it fared in each.

use std::collections::HashMap;

use serde::Serialize;

use super::{Cell, Report};
use crate::diagnose::Position;
use crate::model::{History, Status, Step, Target, TestResult, TestStatus};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Failed,
    Flaky,
    Passed,
    /// The job ran, and its log does not say.
    Unknown,
    /// The run has no such job.
    Absent,
}

impl Outcome {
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
            Self::Unknown => "not in the log",
            Self::Absent => "not rerun",
        }
    }
}

pub struct TestRow {
    pub id: Target,
    /// Of the newest run in which it did not simply pass.
    pub cell: Cell,
    /// Oldest run first.
    results: Vec<ResultPlace>,
    /// Of its latest failure.
    pub history: Option<History>,
}

struct ResultPlace {
    cell: Cell,
    /// Among the results of that job.
    index: usize,
}

/// A test in one run.
pub struct InRun<'a> {
    pub outcome: Outcome,
    pub cell: Option<Cell>,
    pub position: Option<Position>,
    pub result: Option<&'a TestResult>,
}

impl TestRow {
    pub fn in_run<'a>(&self, report: &'a Report, run: usize) -> InRun<'a> {
        let cell = report.counterpart(self.cell, run);
        let mut in_run = InRun {
            outcome: Outcome::Absent,
            cell,
            position: None,
            result: None,
        };
        let Some(cell) = cell else {
            return in_run;
        };
        if let Some(result) = self.result(report, cell) {
            in_run.outcome = match result.status {
                TestStatus::Failed => Outcome::Failed,
                TestStatus::Flaky => Outcome::Flaky,
            };
            in_run.position = Some(Position::of_result(result));
            in_run.result = Some(result);
            return in_run;
        }
        in_run.position = report.pass_of(cell, &self.id);
        let has_passed = in_run.position.is_some() || self.has_step_passed(report, cell);
        in_run.outcome = if has_passed {
            Outcome::Passed
        } else {
            Outcome::Unknown
        };
        in_run
    }

    fn result<'a>(&self, report: &'a Report, cell: Cell) -> Option<&'a TestResult> {
        let position = self.results.binary_search_by_key(&cell, |place| place.cell);
        let index = self.results[position.ok()?].index;
        report.job(cell)?.tests.as_ref()?.results.get(index)
    }

    /// Whether the job passed, or the step in which the test last failed.
    fn has_step_passed(&self, report: &Report, cell: Cell) -> bool {
        let Some(job) = report.job(cell) else {
            return false;
        };
        if report.has_left_out(cell, &self.id) {
            return false;
        }
        if job.has_passed_whole() {
            return true;
        }
        let Some(failed_in) = self.step_of_last_result(report) else {
            return false;
        };
        let mut steps = Step::walk(&job.steps);
        steps.any(|step| step.status == Status::Passed && step.name == failed_in.name)
    }

    fn step_of_last_result<'a>(&self, report: &'a Report) -> Option<&'a Step> {
        let result = self.result(report, self.cell)?;
        let job = report.job(self.cell)?;
        job.steps_at(result.log, result.line).pop()
    }
}

/// Those of the newest run come first, in its order.
pub fn rows(report: &Report) -> Vec<TestRow> {
    let mut histories = HashMap::new();
    for failure in &report.failures {
        if let Some(history) = failure.history {
            histories.insert(failure.signature, history);
        }
    }
    let mut cells: Vec<_> = report.cells().collect();
    cells.sort_by_key(|(cell, _)| std::cmp::Reverse(cell.run));

    let mut rows: Vec<TestRow> = Vec::new();
    let mut positions = HashMap::new();
    for (cell, job) in cells {
        let results = job.tests.iter().flat_map(|tests| &tests.results);
        for (index, result) in results.enumerate() {
            let position = *positions
                .entry((report.row_of(cell), &result.id))
                .or_insert(rows.len());
            if position == rows.len() {
                rows.push(TestRow {
                    id: result.id.clone(),
                    cell,
                    results: Vec::new(),
                    history: history_of(result, &histories),
                });
            }
            rows[position].results.push(ResultPlace { cell, index });
        }
    }
    for row in &mut rows {
        row.results.reverse();
    }
    rows
}

fn history_of(result: &TestResult, by_signature: &HashMap<u64, History>) -> Option<History> {
    match result.status {
        TestStatus::Flaky => Some(History::Flaky),
        TestStatus::Failed => by_signature.get(&result.signature?).copied(),
    }
}
