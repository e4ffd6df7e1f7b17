//! Everything that is known of the input at one moment.

use std::sync::Arc;

use super::Reading;
use crate::buffer::Buffer;
use crate::model::{Failure, Finding, Fold, Job, Kind, LogId, Problem, Role, Run, Span, Status};
use crate::provider::Envelope;
use crate::source::Activity;

pub struct Log {
    pub source: String,
    pub buffer: Arc<Buffer>,
    pub envelope: Envelope,
    pub provider: &'static str,
    pub activity: Activity,
    /// How many lines it had when the report was made.
    pub lines: u64,
    /// Passing steps, groups and repeats, outermost level first. The folds of one level are in order and disjoint.
    pub folds: Vec<Vec<Fold>>,
    /// In order of their first lines.
    pub extents: Vec<super::outline::Extent>,
    /// The headline of every error and warning, in order.
    pub marks: Vec<(u64, Role)>,
}

/// One job of one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub run: usize,
    pub job: usize,
}

#[derive(Default)]
pub struct Report {
    pub logs: Vec<Log>,
    pub runs: Vec<Run>,
    /// Causes first, and among them the newest and most widespread.
    pub failures: Vec<Failure>,
    /// Findings in text that belongs to no job.
    pub unattributed: Vec<Finding>,
    pub problems: Vec<Problem>,
    pub reading: Option<Reading>,
    /// The log of the job that the user asked for by its URL.
    pub named: Option<LogId>,
    /// All bytes at hand have been scanned and diagnosed.
    pub complete: bool,
}

impl Report {
    pub fn job(&self, cell: Cell) -> Option<&Job> {
        self.runs.get(cell.run)?.jobs.get(cell.job)
    }

    pub fn cells(&self) -> impl Iterator<Item = (Cell, &Job)> {
        self.runs.iter().enumerate().flat_map(|(run, own)| {
            own.jobs
                .iter()
                .enumerate()
                .map(move |(job, own)| (Cell { run, job }, own))
        })
    }

    pub fn cell_at(&self, log: LogId, line: u64) -> Option<Cell> {
        self.cells()
            .find(|(_, job)| job.holds(log, line))
            .map(|(cell, _)| cell)
    }

    /// The lines of a log that belong to no job.
    pub fn outside_jobs(&self, log: LogId) -> Vec<Span> {
        let jobs = self.runs.iter().flat_map(|run| &run.jobs);
        let mut taken: Vec<_> = jobs
            .flat_map(|job| &job.spans)
            .filter(|span| span.log == log)
            .collect();
        taken.sort();
        let firsts = [1]
            .into_iter()
            .chain(taken.iter().map(|span| span.last + 1));
        let lasts = taken
            .iter()
            .map(|span| span.first - 1)
            .chain([self.logs[log].lines]);
        firsts
            .zip(lasts)
            .filter(|(first, last)| first <= last)
            .map(|(first, last)| Span { log, first, last })
            .collect()
    }

    /// The same job in another run, if it ran there.
    pub fn counterpart(&self, cell: Cell, run: usize) -> Option<Cell> {
        Some(Cell {
            run,
            job: self
                .runs
                .get(run)?
                .counterpart(self.runs.get(cell.run)?, cell.job)?,
        })
    }

    /// Each job once, as its newest cell, in the order in which the jobs first appear.
    pub fn rows(&self) -> Vec<Cell> {
        let (mut rows, mut positions) = (Vec::new(), std::collections::HashMap::new());
        let mut namesakes = std::collections::HashMap::new();
        for (cell, job) in self.cells() {
            let nth = namesakes
                .entry((cell.run, &job.name))
                .and_modify(|nth| *nth += 1)
                .or_insert(0);
            let at = *positions.entry((&job.name, *nth)).or_insert(rows.len());
            rows.resize(rows.len().max(at + 1), cell);
            rows[at] = cell;
        }
        rows
    }

    /// The last run before `cell` in which its job passed, or else the first one after it.
    pub fn passing_run_of(&self, cell: Cell) -> Option<Cell> {
        let others = (0..cell.run).rev().chain(cell.run + 1..self.runs.len());
        others
            .filter_map(|run| self.counterpart(cell, run))
            .find(|&other| {
                self.job(other)
                    .is_some_and(|job| job.status == Status::Passed)
            })
    }

    /// Where to open: in the newest run that has a failure, on the job that explains the most.
    pub fn opening(&self) -> Option<Cell> {
        if let Some((cell, _)) = self
            .cells()
            .find(|(_, job)| Some(job.log) == self.named && !job.delegates)
        {
            return Some(cell);
        }
        let newest = self.runs.len().checked_sub(1)?;
        let is_live = self.runs[newest]
            .jobs
            .iter()
            .any(|job| job.status == Status::Running);
        self.opening_in(
            self.runs
                .iter()
                .rposition(|run| run.status() == Status::Failed)
                .filter(|_| !is_live)
                .unwrap_or(newest),
        )
    }

    pub fn opening_in(&self, run: usize) -> Option<Cell> {
        let worth = |job: &Job| {
            let cause = job.cause();
            (
                job.status,
                cause.is_none(),
                cause.is_some_and(|cause| cause.kind == Kind::Infrastructure),
                cause.is_some_and(|cause| cause.guess),
                job.spans.is_empty(),
            )
        };
        let job = self
            .runs
            .get(run)?
            .jobs
            .iter()
            .enumerate()
            .min_by_key(|(_, job)| worth(job))?
            .0;
        Some(Cell { run, job })
    }
}
