//! One run's jobs by their axes: a column for each value of the last axis, and a row for the rest.

use std::collections::HashMap;

use crate::engine::Report;
use crate::history::Cell;
use crate::model::DiagnosedJob;

const FEWEST_JOBS: usize = 3;

#[derive(Default)]
pub struct Grid {
    pub columns: Vec<String>,
    pub rows: Vec<GridRow>,
}

pub struct GridRow {
    pub label: String,
    pub cells: Vec<Option<Cell>>,
}

/// The jobs of one family come from one matrix.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Family<'a> {
    name: &'a str,
    axes: usize,
}

impl<'a> Family<'a> {
    fn of(job: &'a DiagnosedJob) -> Self {
        Self {
            name: job.name.split(['(', '[', '=']).next().unwrap_or_default(),
            axes: job.axes.len(),
        }
    }
}

impl Grid {
    /// The grid of the largest family of jobs with two or more axes.
    pub fn of(report: &Report, order: &[Cell]) -> Self {
        let jobs = order.iter().filter_map(|&cell| report.runs.job(cell));
        let Some(family) = largest_family(jobs.clone()) else {
            return Self::default();
        };
        let mut grid = Self::default();
        for job in jobs {
            if Family::of(job) == family
                && let Some(axis) = job.axes.last()
            {
                grid.columns.push(axis.value.clone());
            }
        }
        grid.columns
            .sort_by_cached_key(|value| (version_numbers(value), value.clone()));
        grid.columns.dedup();
        for &cell in order {
            if let Some(job) = report.runs.job(cell)
                && Family::of(job) == family
            {
                grid.place(cell, job);
            }
        }
        grid
    }

    fn place(&mut self, cell: Cell, job: &DiagnosedJob) {
        let Some((last, rest)) = job.axes.split_last() else {
            return;
        };
        let values: Vec<&str> = rest.iter().map(|axis| axis.value.as_str()).collect();
        let label = values.join(", ");
        let row = match self.rows.iter().position(|row| row.label == label) {
            Some(known) => &mut self.rows[known],
            None => {
                let cells = vec![None; self.columns.len()];
                self.rows.push_mut(GridRow { label, cells })
            }
        };
        if let Some(column) = self.columns.iter().position(|value| *value == last.value) {
            row.cells[column].get_or_insert(cell);
        }
    }
}

fn largest_family<'a>(jobs: impl Iterator<Item = &'a DiagnosedJob>) -> Option<Family<'a>> {
    let mut sizes: HashMap<Family, usize> = HashMap::new();
    for job in jobs.filter(|job| job.axes.len() >= 2) {
        *sizes.entry(Family::of(job)).or_default() += 1;
    }
    let (family, size) = sizes
        .into_iter()
        .max_by_key(|&(family, size)| (size, family))?;
    if size < FEWEST_JOBS {
        return None;
    }
    Some(family)
}

/// So that 3.9 comes before 3.10.
fn version_numbers(value: &str) -> Vec<u64> {
    let parts = value.split('.');
    parts.map(|part| part.parse().unwrap_or(u64::MAX)).collect()
}
