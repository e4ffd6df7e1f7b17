//! Jobs lined up across runs. A row is the jobs with one name and one place among their namesakes.

use std::collections::HashMap;

use super::cell::Cell;
use crate::model::Run;

pub(super) struct Rows {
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
