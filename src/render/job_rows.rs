//! The jobs as the rows of a table: their order, and their names without what they all share.

use std::cmp::Reverse;

use crate::engine::Report;
use crate::history::{Cell, Runs};
use crate::model::{DiagnosedJob, Status};
use crate::text::sanitized;

/// A shorter prefix that all job names share is not worth dropping.
const SHORTEST_PREFIX: usize = 8;

/// The newest cell of each job. Those that are red now come first, and then those that failed most often.
pub fn by_trouble(runs: &Runs) -> Vec<Cell> {
    let mut rows = runs.rows();
    rows.sort_by_cached_key(|&newest| {
        let is_red = runs.is_current(newest) && runs.at(newest).status == Status::Failed;
        Reverse((is_red, runs.times_failed(newest)))
    });
    rows
}

/// Names without the start that they share. A long history needs its columns, so there one matrix goes by its axes.
pub fn short_names(report: &Report, cells: &[Cell]) -> Vec<String> {
    let jobs = Vec::from_iter(cells.iter().filter_map(|&cell| report.runs.job(cell)));
    let is_of_matrix =
        |job: &&DiagnosedJob| !job.axes.is_empty() && job.family() == jobs[0].family();
    if report.runs.is_long_history() && jobs.len() > 1 && jobs.iter().all(is_of_matrix) {
        let values_of = |job: &&DiagnosedJob| {
            let values = Vec::from_iter(job.axes.iter().map(|axis| &*axis.value));
            sanitized(&values.join(", ")).into_owned()
        };
        return jobs.iter().map(values_of).collect();
    }
    let mut names = Vec::new();
    for &cell in cells {
        let name = report.runs.job(cell).map_or("", |job| &job.name);
        names.push(name.strip_prefix("Matrix - ").unwrap_or(name));
    }
    let shared = shared_prefix(&names);
    names
        .iter()
        .map(|name| sanitized(&name[shared..]).into_owned())
        .collect()
}

/// How many leading bytes to drop from every name. The prefix ends at a separator, and holds no bracket or quote.
fn shared_prefix(names: &[&str]) -> usize {
    let Some(&first) = names.first() else {
        return 0;
    };
    if names.iter().all(|&name| name == first) {
        return 0;
    }
    let mut shared = 0;
    for (separator, _) in first.match_indices(['_', '-', ' ', '/', '.', ':']) {
        let prefix = &first[..=separator];
        let goes_on_after_it = |name: &&str| name.len() > prefix.len() && name.starts_with(prefix);
        if prefix.contains(['(', '[', '\'']) || !names.iter().all(goes_on_after_it) {
            break;
        }
        shared = prefix.len();
    }
    if shared < SHORTEST_PREFIX { 0 } else { shared }
}
