//! Jobs' names as the panes show them.

use crate::engine::Report;
use crate::history::Cell;
use crate::render::words;

/// Each job's name without what all of them share.
pub struct JobNames<'a> {
    report: &'a Report,
    by_row: Vec<String>,
}

impl<'a> JobNames<'a> {
    pub fn of(report: &'a Report) -> Self {
        let by_row = words::short_names(report, &report.runs.rows());
        Self { report, by_row }
    }

    pub fn get(&self, cell: Cell) -> &str {
        let name = self
            .report
            .runs
            .row_of(cell)
            .and_then(|row| self.by_row.get(row));
        name.map_or("", String::as_str)
    }
}
