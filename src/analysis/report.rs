//! Everything that is known of the input at one moment.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::arrange::Reading;
use super::cell::Cell;
use super::log::Log;
use super::rows::Rows;
use crate::diagnose::{Fates, JobText, LogText, Logs, Position, ScannedLog};
use crate::model::{Failure, Finding, Job, LogId, Problem, Run, Sighting, Span, Status};

/// Lines of one job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct JobSpan {
    pub span: Span,
    pub cell: Cell,
}

#[derive(Default)]
pub struct Report {
    pub logs: Vec<Log>,
    pub runs: Vec<Run>,
    /// Those that the base does not have come first, then causes, and among them the newest and most widespread.
    pub failures: Vec<Failure>,
    /// Findings in text that belongs to no job.
    pub unattributed: Vec<Finding>,
    pub problems: Vec<Problem>,
    pub reading: Option<Reading>,
    /// The log of the job that the user asked for by its URL.
    pub named: Option<LogId>,
    /// All bytes at hand have been scanned and diagnosed.
    pub complete: bool,
    /// For each job, what its log says of the targets that failed in any run of it.
    pub(super) fates: HashMap<Cell, Arc<Fates>>,
    pub(super) indexes: Indexes,
}

/// Made from `runs` when first needed. From then on, no job's name or lines may change, nor whether it passed.
#[derive(Default)]
pub(super) struct Indexes {
    rows: OnceLock<Rows>,
    spans: OnceLock<HashMap<LogId, Vec<JobSpan>>>,
}

impl Logs for Report {
    fn scanned(&self, log: LogId) -> ScannedLog<'_> {
        let log = &self.logs[log];
        let text = LogText {
            buffer: &log.buffer,
            envelope: &log.envelope,
            overwritten: &log.overwritten,
        };
        let hits = &log.hits;
        ScannedLog { text, hits }
    }
}

impl Report {
    pub fn text_of<'a>(&'a self, job: &'a Job) -> JobText<'a> {
        JobText { job, logs: self }
    }

    pub fn job(&self, cell: Cell) -> Option<&Job> {
        self.runs.get(cell.run)?.jobs.get(cell.job)
    }

    pub fn cells(&self) -> impl Iterator<Item = (Cell, &Job)> {
        self.runs
            .iter()
            .enumerate()
            .flat_map(|(run, Run { jobs, .. })| {
                let cells = (0..).map(move |job| Cell { run, job });
                cells.zip(jobs)
            })
    }

    /// Those that are not the base's.
    pub fn own_cells(&self) -> impl Iterator<Item = (Cell, &Job)> {
        let base_runs = self.base_runs();
        self.cells().filter(move |(cell, _)| cell.run >= base_runs)
    }

    /// Whether there is more than one job, or more than one run of one.
    pub fn has_several_cells(&self) -> bool {
        self.cells().nth(1).is_some()
    }

    /// The indexes of the last `most` runs.
    pub fn newest_runs(&self, most: usize) -> Range<usize> {
        self.runs.len().saturating_sub(most)..self.runs.len()
    }

    /// How many runs, at the start, are the base's.
    pub fn base_runs(&self) -> usize {
        self.runs.partition_point(Run::is_base)
    }

    pub fn base_name(&self) -> Option<&str> {
        self.runs.first()?.base.as_deref()
    }

    /// Those that are not the base's.
    pub fn own_runs(&self) -> &[Run] {
        &self.runs[self.base_runs()..]
    }

    /// The same job, as the base last ran it.
    pub fn in_base(&self, cell: Cell) -> Option<Cell> {
        let mut newest_first = (0..self.base_runs()).rev();
        newest_first.find_map(|run| self.counterpart(cell, run))
    }

    /// Each job's latest run, without the jobs that only the base has.
    pub fn latest_cells(&self) -> Vec<Cell> {
        let mut cells = self.rows();
        cells.retain(|cell| cell.run >= self.base_runs());
        cells
    }

    /// The jobs of `latest_cells`.
    pub fn latest_jobs(&self) -> impl Iterator<Item = &Job> {
        let cells = self.latest_cells().into_iter();
        cells.filter_map(|cell| self.job(cell))
    }

    /// Whether the newest run failed, or any job's latest run did.
    pub fn has_failed(&self) -> bool {
        let Some(newest) = self.own_runs().last() else {
            return false;
        };
        // A CI's pass settles the jobs that earlier runs had and this one does not.
        let is_settled = |cell: Cell, job: &Job| {
            newest.verdict == Some(Status::Passed)
                && cell.run + 1 < self.runs.len()
                && !job.may_fail
        };
        let has_job_failed = |cell: Cell| {
            self.job(cell)
                .is_some_and(|job| job.status == Status::Failed && !is_settled(cell, job))
        };
        newest.status() == Status::Failed || self.latest_cells().into_iter().any(has_job_failed)
    }

    /// A note for each job's latest run in which a checkout's rule hid an error.
    pub fn mutings(&self) -> Vec<Problem> {
        let mut notes = Vec::new();
        for muted in self.latest_jobs().filter_map(|job| job.muted.as_ref()) {
            let at_least = if muted.is_count_cut { "at least " } else { "" };
            let errors = if muted.count == 1 { "error" } else { "errors" };
            let log = &self.logs[muted.log].source;
            notes.push(Problem {
                source: muted.file.clone(),
                message: format!(
                    "it muted {at_least}{} {errors} in {log}, from line {}",
                    muted.count, muted.first_line
                ),
                unreadable: false,
            });
        }
        notes
    }

    /// The lines of a log that belong to jobs, in order.
    pub fn job_spans(&self, log: LogId) -> &[JobSpan] {
        let by_log = self.indexes.spans.get_or_init(|| self.spans_by_log());
        by_log.get(&log).map_or(&[], Vec::as_slice)
    }

    fn spans_by_log(&self) -> HashMap<LogId, Vec<JobSpan>> {
        let mut by_log: HashMap<LogId, Vec<JobSpan>> = HashMap::new();
        for (cell, job) in self.cells() {
            for &span in &job.spans {
                let spans = by_log.entry(span.log).or_default();
                spans.push(JobSpan { span, cell });
            }
        }
        for spans in by_log.values_mut() {
            spans.sort();
        }
        by_log
    }

    pub fn cell_at(&self, log: LogId, line: u64) -> Option<Cell> {
        let spans = self.job_spans(log);
        let started = spans.partition_point(|of_job| of_job.span.first <= line);
        // A job that printed nothing has an empty span, which may start where another does.
        let last = spans[..started]
            .iter()
            .rfind(|of_job| of_job.span.lines() > 0)?;
        if line <= last.span.last {
            Some(last.cell)
        } else {
            None
        }
    }

    /// The lines of a log that belong to no job.
    pub fn outside_jobs(&self, log: LogId) -> Vec<Span> {
        let mut outside = Vec::new();
        let mut first = 1;
        for JobSpan { span, .. } in self.job_spans(log) {
            if first < span.first {
                let last = span.first - 1;
                outside.push(Span { log, first, last });
            }
            first = first.max(span.last.saturating_add(1));
        }
        let last = self.logs[log].lines;
        if first <= last {
            outside.push(Span { log, first, last });
        }
        outside
    }

    pub(super) fn lined_up(&self) -> &Rows {
        self.indexes.rows.get_or_init(|| Rows::new(&self.runs))
    }

    /// The same job in another run, if it ran there.
    pub fn counterpart(&self, cell: Cell, run: usize) -> Option<Cell> {
        self.lined_up().counterpart(cell, run)
    }

    /// Each job once, as its newest cell, in the order in which the jobs first appear.
    pub fn rows(&self) -> Vec<Cell> {
        self.lined_up().newest_cells()
    }

    /// Where in `rows` a cell's job is.
    pub fn row_of(&self, cell: Cell) -> Option<usize> {
        self.lined_up().row_of(cell)
    }

    /// The last run before `cell` in which its job passed, or else the first one after it.
    pub fn passing_run_of(&self, cell: Cell) -> Option<Cell> {
        let rows = self.lined_up();
        rows.passed_before(cell).or_else(|| rows.passed_after(cell))
    }

    /// The line that says that a target passed, if it failed in another run of the job.
    pub fn pass_of(&self, cell: Cell, target: &str) -> Option<Position> {
        self.fates.get(&cell)?.passed.get(target).copied()
    }

    /// The line that reports a job's failed or flaky test.
    pub fn line_of_test(&self, cell: Cell, id: &str) -> Option<Position> {
        let tests = self.job(cell)?.tests.as_ref()?;
        tests.result_of(id).map(Position::of_result)
    }

    /// Whether a job skipped a test, or may have.
    pub fn has_left_out(&self, cell: Cell, target: &str) -> bool {
        let fates = self.fates.get(&cell);
        fates.is_some_and(|fates| fates.left_out.contains(target))
    }

    /// The finding of a sighting, if its job lists one.
    pub fn finding(&self, seen: &Sighting) -> Option<&Finding> {
        self.job(Cell::of(seen))?.findings.get(seen.finding?)
    }

    /// The failure that a finding of a job is part of.
    pub fn failure_of(&self, cell: Cell, finding: &Finding) -> Option<&Failure> {
        let holds_finding = |failure: &&Failure| {
            failure.signature == finding.signature
                && failure.seen.binary_search_by_key(&cell, Cell::of).is_ok()
        };
        self.failures.iter().find(holds_finding)
    }
}
