//! Jobs lined up across runs. A row is the jobs with one name and one place among their namesakes.

use std::collections::HashMap;

use crate::engine::report::Report;
use crate::model::{Failure, Job, Run, Sighting, Status, StatusFrom};

pub struct Rows {
    /// In the order in which the jobs first appear.
    rows: Vec<Row>,
    /// For each run, the row of each job.
    row_of: Vec<Vec<usize>>,
}

/// Both lists have the oldest run first.
#[derive(Default)]
struct Row {
    cells: Vec<Cell>,
    passed: Vec<Cell>,
}

impl Rows {
    pub fn new(runs: &[Run]) -> Self {
        let mut rows: Vec<Row> = Vec::new();
        let mut row_of = Vec::new();
        let mut positions = HashMap::new();
        for (run_index, run) in runs.iter().enumerate() {
            let mut rows_in_run = Vec::new();
            for (job, key) in run.job_keys().into_iter().enumerate() {
                let row = *positions.entry(key).or_insert(rows.len());
                if row == rows.len() {
                    rows.push(Row::default());
                }
                let cell = Cell {
                    run: run_index,
                    job,
                };
                rows[row].cells.push(cell);
                if run.jobs[job].has_passed_whole() {
                    rows[row].passed.push(cell);
                }
                rows_in_run.push(row);
            }
            row_of.push(rows_in_run);
        }
        Self { rows, row_of }
    }

    pub fn row_of(&self, cell: Cell) -> Option<usize> {
        self.row_of.get(cell.run)?.get(cell.job).copied()
    }

    /// The cells of a cell's row, oldest first.
    pub fn runs_of(&self, cell: Cell) -> &[Cell] {
        self.row_of(cell).map_or(&[], |row| &self.rows[row].cells)
    }

    pub fn newest_cells(&self) -> Vec<Cell> {
        let newest = self.rows.iter().filter_map(|row| row.cells.last());
        newest.copied().collect()
    }

    pub fn counterpart(&self, cell: Cell, run: usize) -> Option<Cell> {
        let cells = &self.rows[self.row_of(cell)?].cells;
        let position = cells.binary_search_by_key(&run, |other| other.run).ok()?;
        Some(cells[position])
    }

    /// The last cell before `cell` in its row that passed.
    pub fn passed_before(&self, cell: Cell) -> Option<Cell> {
        let passed = &self.rows[self.row_of(cell)?].passed;
        let earlier = passed.partition_point(|other| other.run < cell.run);
        passed[..earlier].last().copied()
    }

    /// The first cell after `cell` in its row that passed.
    pub fn passed_after(&self, cell: Cell) -> Option<Cell> {
        let passed = &self.rows[self.row_of(cell)?].passed;
        let later = passed.partition_point(|other| other.run <= cell.run);
        passed.get(later).copied()
    }
}

/// One job of one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub run: usize,
    pub job: usize,
}

impl Cell {
    pub fn of(seen: &Sighting) -> Self {
        Self {
            run: seen.run,
            job: seen.job,
        }
    }
}

impl Report {
    /// Whether a job's result still holds: it is no base's, and no later run has replaced it.
    pub fn is_current(&self, cell: Cell) -> bool {
        let (Some(job), Some(newest)) = (self.job(cell), self.own_runs().last()) else {
            return false;
        };
        // A CI's pass settles the jobs that earlier runs had and this one does not.
        let is_settled = newest.verdict == Some(Status::Passed)
            && cell.run + 1 < self.runs.len()
            && !job.may_fail;
        self.own_runs_of(cell).last() == Some(&cell) && !is_settled
    }

    /// In the order in which the jobs first appear.
    pub fn current_jobs(&self) -> impl Iterator<Item = (Cell, &Job)> {
        let cells = self.rows().into_iter();
        let current = cells.filter(|&cell| self.is_current(cell));
        current.filter_map(|cell| Some((cell, self.job(cell)?)))
    }

    /// The current jobs that failed.
    pub fn red_jobs(&self) -> impl Iterator<Item = (Cell, &Job)> {
        self.current_jobs()
            .filter(|(_, job)| job.status == Status::Failed)
    }

    /// Whether a run's failure still holds: it is the newest, or one of its failed jobs has not been run again.
    pub fn is_red_now(&self, run: usize) -> bool {
        let is_newest = run + 1 == self.runs.len() && !self.runs[run].is_base();
        let has_failed_now = |(job, of_run): (usize, &Job)| {
            of_run.status == Status::Failed && self.is_current(Cell { run, job })
        };
        (is_newest && self.runs[run].status() == Status::Failed)
            || self.runs[run].jobs.iter().enumerate().any(has_failed_now)
    }

    /// The failures that a report shows in full, and the past ones that get a line each. With `all`, none is past.
    pub fn failures_to_show(&self, all: bool) -> (&[Failure], &[Failure]) {
        let is_in_full = |failure: &Failure| all || failure.claims.is_current;
        self.failures
            .split_at(self.failures.partition_point(is_in_full))
    }

    /// Whether the newest run failed, or any job's latest run did, or was to rerun failed tests and ran too few.
    pub fn has_failed(&self) -> bool {
        let newest = self.own_runs().last();
        let has_left_failures = |(_, job): (Cell, &Job)| job.ran_too_few();
        newest.is_some_and(|run| run.status() == Status::Failed)
            || self.red_jobs().next().is_some()
            || self.current_jobs().any(has_left_failures)
    }
}

/// What a job's status rests on.
pub fn verdict_evidence(job: &Job) -> &'static str {
    match (job.status_from, job.status) {
        (_, Status::Running) => "it has not ended",
        (StatusFrom::Exit, Status::Cancelled) => "it was interrupted",
        (StatusFrom::Exit, _) => "its command's exit status",
        (StatusFrom::Ci, _) => "its CI's verdict",
        (StatusFrom::Inferred, Status::Unknown) => "its log has no verdict, and nothing stopped it",
        (StatusFrom::Inferred, Status::Failed) if job.steps.is_empty() => {
            "its log shows that something stopped it"
        }
        (StatusFrom::Inferred, _) => "the end of its log shows it",
    }
}
