//! Everything that is known of the input at one moment.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::Cell;
use super::arrange::Reading;
use super::history::run_numbers::ShownNumbers;
use super::history::runs::Rows;
use super::history::{NewFailures, StepIndex};
use super::log::Log;
use crate::diagnose::{Fates, Versions};
use crate::line::{LogText, Position};
use crate::model::{
    Failure, Finding, Job, Kind, LogId, Problem, Run, Sighting, Span, Status, Target,
};
use crate::rules::{JobText, Logs, ScannedLog};
use crate::text::count;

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
    /// The current ones come first. Then those that the base does not have, then causes, and among them the newest.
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
    pub(super) fates: FxHashMap<Cell, Arc<Fates>>,
    /// For the jobs with a failure whose code another run built too, and for those other runs.
    pub(super) versions: HashMap<Cell, Arc<Versions>>,
    pub(super) indexes: Indexes,
}

/// Made from `runs` when first needed. From then on, no job's name or lines may change, nor whether it passed.
#[derive(Default)]
pub(super) struct Indexes {
    rows: OnceLock<Rows>,
    spans: OnceLock<HashMap<LogId, Vec<JobSpan>>>,
    shown_numbers: OnceLock<Option<ShownNumbers>>,
    new_failures: NewFailures,
    /// For each run and job.
    steps: OnceLock<Vec<Vec<OnceLock<StepIndex>>>>,
}

impl Logs for Report {
    fn scanned(&self, log: LogId) -> ScannedLog<'_> {
        let log = &self.logs[log];
        let text = LogText {
            buffer: &log.repaired,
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

    /// A note for each job's latest run in which a checkout's rule hid an error.
    pub fn mutings(&self) -> Vec<Problem> {
        let mut notes = Vec::new();
        for muted in self
            .current_jobs()
            .filter_map(|(_, job)| job.muted.as_ref())
        {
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

    /// All runs of a cell's job but the base's, oldest first.
    pub fn own_runs_of(&self, cell: Cell) -> &[Cell] {
        let cells = self.lined_up().runs_of(cell);
        let base_runs = self.base_runs();
        &cells[cells.partition_point(|other| other.run < base_runs)..]
    }

    /// `None` if the runs go by their positions.
    pub fn shown_numbers(&self) -> Option<&ShownNumbers> {
        let of_runs = || ShownNumbers::of(self.own_runs());
        self.indexes.shown_numbers.get_or_init(of_runs).as_ref()
    }

    pub(super) fn fates_in(&self, cell: Cell) -> &Fates {
        static UNASKED: LazyLock<Fates> = LazyLock::new(Fates::default);
        self.fates.get(&cell).map_or(&UNASKED, Arc::as_ref)
    }

    pub(super) fn new_failures(&self) -> &NewFailures {
        &self.indexes.new_failures
    }

    pub(super) fn steps_of(&self, cell: Cell) -> &StepIndex {
        let for_each_job = |run: &Run| run.jobs.iter().map(|_| OnceLock::new()).collect();
        let all = self
            .indexes
            .steps
            .get_or_init(|| self.runs.iter().map(for_each_job).collect());
        all[cell.run][cell.job].get_or_init(|| StepIndex::of(&self.runs[cell.run].jobs[cell.job]))
    }

    /// The line that reports a job's failed or flaky test.
    pub fn line_of_test(&self, cell: Cell, id: &str) -> Option<Position> {
        self.job(cell)?.result_of(id).map(Position::of_result)
    }

    /// A target's own message in a sighting. Its finding has that of only one of its tests.
    pub fn message_of(&self, seen: &Sighting, target: Option<&Target>) -> Option<&str> {
        let job = self.job(Cell::of(seen))?;
        if let Some(result) = target.and_then(|target| job.result_of(target))
            && (result.log, result.line) == (seen.log, seen.line)
            && let Some(error) = &result.error
        {
            return Some(&error.message);
        }
        Some(&self.finding(seen)?.message)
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

/// What speaks against opening on a job, the gravest first. The job with the least is chosen.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Drawbacks {
    /// The worst status is the least.
    status: Status,
    is_past: bool,
    may_fail: bool,
    lacks_own_failure: bool,
    lacks_cause: bool,
    is_infrastructure: bool,
    fails_by_chance: bool,
    is_guess: bool,
    lacks_lines: bool,
}

impl Report {
    /// Where to open: in the newest run that is red now, or else that has a failure, on the job that explains the most.
    pub fn opening(&self) -> Option<Cell> {
        let is_named = |job: &Job| Some(job.log) == self.named && !job.delegates;
        if let Some((cell, _)) = self.own_cells().find(|(_, job)| is_named(job)) {
            return Some(cell);
        }
        let newest = self.runs.len().checked_sub(1)?;
        if has_job_with(&self.runs[newest], Status::Running) {
            return self.opening_in(newest);
        }
        let has_failed = |run: &Run| !run.is_base() && has_job_with(run, Status::Failed);
        let newest_red = self.red_jobs().map(|(cell, _)| cell.run).max();
        let newest_failed = newest_red.or(self.runs.iter().rposition(has_failed));
        self.opening_in(newest_failed.unwrap_or(newest))
    }

    /// A job's cause, unless the base has that too and lacks another of the job's errors.
    pub fn leading_error(&self, cell: Cell) -> Option<&Finding> {
        let job = self.job(cell)?;
        let cause = job.cause()?;
        let on_base = |finding: &Finding| self.failure_of(cell, finding)?.claims.on_base;
        if on_base(cause) != Some(true) {
            return Some(cause);
        }
        let own = job
            .findings
            .iter()
            .find(|error| on_base(error) == Some(false));
        own.or(Some(cause))
    }

    /// The job of a run that explains the most.
    pub fn opening_in(&self, run: usize) -> Option<Cell> {
        let own_failures = self.failures.iter().filter(|failure| failure.is_own());
        let with_own_failure: HashSet<Cell> = own_failures
            .flat_map(|failure| &failure.seen)
            .map(Cell::of)
            .collect();
        let jobs = &self.runs.get(run)?.jobs;
        let cells = (0..jobs.len()).map(|job| Cell { run, job });
        cells.min_by_key(|cell| {
            let job = &jobs[cell.job];
            let cause = job.cause();
            Drawbacks {
                status: job.status,
                is_past: !self.is_current(*cell),
                may_fail: job.may_fail,
                lacks_own_failure: !with_own_failure.contains(cell),
                lacks_cause: cause.is_none(),
                is_infrastructure: cause.is_some_and(|cause| cause.kind == Kind::Infrastructure),
                fails_by_chance: cause
                    .and_then(|cause| self.failure_of(*cell, cause))
                    .is_some_and(|failure| failure.claims.is_by_chance()),
                is_guess: cause.is_some_and(|cause| cause.guess),
                lacks_lines: job.spans.is_empty(),
            }
        })
    }
}

fn has_job_with(run: &Run, status: Status) -> bool {
    run.jobs.iter().any(|job| job.status == status)
}

/// A note for each job of the newest run that has such errors. They would otherwise be lost among the old ones.
pub fn notes_of_new_unlisted(report: &Report) -> Vec<Problem> {
    let Some((newest, earlier @ [_, ..])) = report.runs.split_last() else {
        return Vec::new();
    };
    if newest.jobs.iter().all(|job| job.unlisted.is_empty()) {
        return Vec::new();
    }
    let mut known = HashSet::new();
    for job in earlier.iter().flat_map(|run| &run.jobs) {
        known.extend(job.findings.iter().map(|finding| finding.signature));
        known.extend(job.unlisted.iter().map(|unlisted| unlisted.signature));
    }
    let note = |job: &Job| {
        let unlisted = job.unlisted.iter();
        let new = unlisted.filter(|unlisted| !known.contains(&unlisted.signature));
        let first = new.clone().min_by_key(|error| (error.log, error.line))?;
        let errors = count(new.count(), "new error");
        Some(Problem {
            source: report.logs[first.log].source.clone(),
            message: format!(
                "{errors} past the limit of the list, from line {}",
                first.line
            ),
            unreadable: false,
        })
    };
    newest.jobs.iter().filter_map(note).collect()
}
