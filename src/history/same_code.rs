//! Finds the runs of a job that provably built the same code.

use std::collections::HashMap;

use super::runs::{Cell, Runs};
use crate::model::{CheckoutPlace, DiagnosedJob, Run, is_same_commit, short_commit};

/// The most earlier runs, and the most later ones, that a job is compared with.
const MOST_COMPARED: usize = 200;

pub struct SameCode<'a> {
    runs: &'a Runs,
    /// The jobs with each key, oldest first.
    alike: HashMap<CodeKey<'a>, Vec<Cell>>,
}

/// Narrows the search: jobs with the same code share at least one key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CodeKey<'a> {
    row: usize,
    commit: &'a str,
    changes: Option<&'a str>,
}

impl<'a> SameCode<'a> {
    pub fn new(runs: &'a Runs) -> Self {
        let mut alike: HashMap<CodeKey, Vec<Cell>> = HashMap::new();
        for (cell, _) in runs.own_cells() {
            for key in keys(runs, cell) {
                alike.entry(key).or_default().push(cell);
            }
        }
        Self { runs, alike }
    }

    /// The runs of the same job that built the same code.
    pub fn others(&self, cell: Cell) -> impl Iterator<Item = Cell> {
        let keys = keys(self.runs, cell).into_iter();
        let near = keys.flat_map(move |key| self.near(key, cell)).copied();
        near.filter(move |&other| other != cell && is_same_code(self.runs, cell, other))
    }

    /// The jobs with `key` that are near enough to `cell` to be compared with it.
    fn near(&self, key: CodeKey<'a>, cell: Cell) -> &[Cell] {
        let cells = self.alike.get(&key).map_or(&[][..], Vec::as_slice);
        let position = cells.partition_point(|other| *other < cell);
        let start = position.saturating_sub(MOST_COMPARED);
        let end = cells.len().min(position + MOST_COMPARED);
        &cells[start..end]
    }
}

fn keys(runs: &Runs, cell: Cell) -> Vec<CodeKey<'_>> {
    let run = &runs[cell.run];
    let checkouts = &runs.at(cell).checkouts;
    let first_checkout = checkouts.first().map(|checkout| &checkout.commit);
    let mut keys = Vec::new();
    for commit in run.commit.iter().chain(first_checkout) {
        keys.push(CodeKey {
            row: runs.row_of(cell).unwrap_or_default(),
            commit: short_commit(commit),
            changes: run.changes.as_deref(),
        });
    }
    keys.dedup();
    keys
}

pub fn is_same_code(runs: &Runs, one: Cell, other: Cell) -> bool {
    let (run, other_run) = (&runs[one.run], &runs[other.run]);
    let (job, other_job) = (runs.at(one), runs.at(other));
    if run.changes != other_run.changes {
        return false;
    }

    // A job that failed may not have got to its later checkouts.
    let mut has_compared_project = false;
    for (checkout, other_checkout) in job.checkouts.iter().zip(&other_job.checkouts) {
        if !is_same_commit(&checkout.commit, &other_checkout.commit) {
            return false;
        }
        has_compared_project |= checkout.place != CheckoutPlace::Library;
    }
    if has_compared_project {
        return true;
    }

    let (Some(commit), Some(other_commit)) = (&run.commit, &other_run.commit) else {
        return false;
    };
    if !is_same_commit(commit, other_commit) || job.merge != other_job.merge {
        return false;
    }
    job.merge.is_some()
        || (built_only_its_commit(run, job) && built_only_its_commit(other_run, other_job))
}

fn built_only_its_commit(run: &Run<DiagnosedJob>, job: &DiagnosedJob) -> bool {
    let commit = run.commit.as_deref().unwrap_or_default();
    let mut checkouts = job.checkouts.iter();
    checkouts.all(|checkout| {
        checkout.place == CheckoutPlace::Library || is_same_commit(&checkout.commit, commit)
    })
}
