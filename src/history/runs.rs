//! All runs, indexed so that a job can be looked up in the other runs, and the CI's numbers for them.

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet};
use std::ops::{Deref, Range};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::line::Position;
use crate::model::{
    DiagnosedJob, Failure, Finding, Job, LogId, Run, Sighting, Span, Status, Target,
};

/// A column's heading shows at least this many digits of a long run number.
const SHORTEST_ENDING: usize = 4;
const MOST_IN_SHORT_HISTORY: usize = 10;

/// The position of a job: the index of its run, and its index in that run.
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

/// Lines of one job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct JobSpan {
    pub span: Span,
    pub cell: Cell,
}

/// The base's runs and then the others, oldest first. Dereferences to a slice of runs. A clone shares them.
#[derive(Clone, Default)]
pub struct Runs<J = DiagnosedJob> {
    runs: Arc<[Run<J>]>,
    index: Arc<RunIndex>,
}

impl<J> Deref for Runs<J> {
    type Target = [Run<J>];

    fn deref(&self) -> &[Run<J>] {
        &self.runs
    }
}

impl Runs<Job> {
    /// Calls `diagnose` on each job, in the order of `cells`.
    pub fn diagnosed(mut self, mut diagnose: impl FnMut(Job) -> DiagnosedJob) -> Runs {
        let mut runs = Vec::new();
        for run in Arc::make_mut(&mut self.runs).iter_mut().map(std::mem::take) {
            runs.push(run.with_jobs(|jobs| jobs.into_iter().map(&mut diagnose).collect()));
        }
        let runs = runs.into();
        let index = self.index;
        Runs { runs, index }
    }
}

impl<J: Borrow<Job>> Runs<J> {
    pub fn new(runs: Vec<Run<J>>) -> Self {
        let index = RunIndex::new(&runs).into();
        let runs = runs.into();
        Self { runs, index }
    }

    /// Looks up a cell that may come from an earlier report.
    pub fn job(&self, cell: Cell) -> Option<&J> {
        self.get(cell.run)?.jobs.get(cell.job)
    }

    /// Panics unless `cell` is in these runs.
    pub fn at(&self, cell: Cell) -> &J {
        &self[cell.run].jobs[cell.job]
    }

    pub fn cells(&self) -> impl Iterator<Item = (Cell, &J)> {
        self.iter().enumerate().flat_map(|(run, Run { jobs, .. })| {
            let cells = (0..).map(move |job| Cell { run, job });
            cells.zip(jobs)
        })
    }

    /// The cells that are not the base's.
    pub fn own_cells(&self) -> impl Iterator<Item = (Cell, &J)> {
        let base_runs = self.base_runs();
        self.cells().filter(move |(cell, _)| cell.run >= base_runs)
    }

    /// Whether there is more than one job, or more than one run of one.
    pub fn has_several_cells(&self) -> bool {
        self.cells().nth(1).is_some()
    }

    /// A long history is shown with one column a run, and its report leads with the triage table.
    pub fn is_long_history(&self) -> bool {
        self.len() > MOST_IN_SHORT_HISTORY
    }

    pub fn has_several_jobs(&self) -> bool {
        self.index.rows.len() > 1
    }

    /// The positions of the last `most` runs.
    pub fn newest(&self, most: usize) -> Range<usize> {
        self.len().saturating_sub(most)..self.len()
    }

    /// How many runs, at the start, are the base's.
    pub fn base_runs(&self) -> usize {
        self.partition_point(Run::is_base)
    }

    pub fn base_name(&self) -> Option<&str> {
        self.first()?.base.as_deref()
    }

    /// The positions of the runs that are not the base's.
    pub fn own_positions(&self) -> Range<usize> {
        self.base_runs()..self.len()
    }

    /// The runs that are not the base's.
    pub fn own(&self) -> &[Run<J>] {
        &self[self.base_runs()..]
    }

    /// `None` if runs are shown by their positions instead of a CI's numbers.
    pub fn shown_numbers(&self) -> Option<&RunNumbers> {
        self.index.numbers.as_ref()
    }

    /// The CI's number of a run that is not the base's, or else its position from 1.
    pub fn number_of(&self, run: usize) -> String {
        let own_run = run.saturating_sub(self.base_runs());
        match self.shown_numbers() {
            Some(numbers) => numbers.whole(own_run).to_owned(),
            None => (own_run + 1).to_string(),
        }
    }

    /// The lines of a log that belong to jobs, in order.
    pub fn job_spans(&self, log: LogId) -> &[JobSpan] {
        let spans = &self.index.spans;
        let start = spans.partition_point(|of_job| of_job.span.log < log);
        let end = spans.partition_point(|of_job| of_job.span.log <= log);
        &spans[start..end]
    }

    /// The job that a line belongs to.
    pub fn cell_at(&self, log: LogId, line: u64) -> Option<Cell> {
        let spans = self.job_spans(log);
        let started = spans.partition_point(|of_job| of_job.span.first <= line);
        // A job that printed nothing has an empty span, which may start where another does.
        let last = spans[..started]
            .iter()
            .rfind(|of_job| of_job.span.lines() > 0)?;
        (line <= last.span.last).then_some(last.cell)
    }

    /// The stretches of a log of `lines` lines that belong to no job.
    pub fn outside_jobs(&self, log: LogId, lines: u64) -> Vec<Span> {
        let mut outside = Vec::new();
        let mut first = 1;
        for JobSpan { span, .. } in self.job_spans(log) {
            if first < span.first {
                let last = span.first - 1;
                outside.push(Span { log, first, last });
            }
            first = first.max(span.last.saturating_add(1));
        }
        if first <= lines {
            let last = lines;
            outside.push(Span { log, first, last });
        }
        outside
    }

    /// The newest cell of each job, in the order in which the jobs first appear.
    pub fn rows(&self) -> Vec<Cell> {
        let newest = self.index.rows.iter().filter_map(|row| row.cells.last());
        newest.copied().collect()
    }

    /// The index of a cell's job in `rows`.
    pub fn row_of(&self, cell: Cell) -> Option<usize> {
        self.index.row_of.get(cell.run)?.get(cell.job).copied()
    }

    fn row(&self, cell: Cell) -> Option<&JobRow> {
        self.index.rows.get(self.row_of(cell)?)
    }

    /// All runs of a cell's job, oldest first.
    pub fn runs_of(&self, cell: Cell) -> &[Cell] {
        self.row(cell).map_or(&[], |row| &row.cells)
    }

    /// All runs of a cell's job but the base's, oldest first.
    pub fn own_runs_of(&self, cell: Cell) -> &[Cell] {
        let cells = self.runs_of(cell);
        let base_runs = self.base_runs();
        &cells[cells.partition_point(|other| other.run < base_runs)..]
    }

    /// The counterpart of a job in another run, if it ran there.
    pub fn counterpart(&self, cell: Cell, run: usize) -> Option<Cell> {
        let cells = self.runs_of(cell);
        let position = cells.binary_search_by_key(&run, |other| other.run).ok()?;
        Some(cells[position])
    }

    /// The job's latest run in the base.
    pub fn in_base(&self, cell: Cell) -> Option<Cell> {
        let cells = self.runs_of(cell);
        let in_base = &cells[..cells.len() - self.own_runs_of(cell).len()];
        in_base.last().copied()
    }

    /// In how many runs a cell's job failed.
    pub fn times_failed(&self, cell: Cell) -> usize {
        let cells = self.runs_of(cell).iter();
        cells
            .filter(|&&cell| self.at(cell).borrow().status == Status::Failed)
            .count()
    }

    /// The last run before `cell` in which its job passed.
    pub fn passed_before(&self, cell: Cell) -> Option<Cell> {
        let passed = &self.row(cell)?.passed;
        let earlier = passed.partition_point(|other| other.run < cell.run);
        passed[..earlier].last().copied()
    }

    /// The last run before `cell` in which its job passed, or else the first one after it.
    pub fn passing_run_of(&self, cell: Cell) -> Option<Cell> {
        let passed = &self.row(cell)?.passed;
        let later = passed.partition_point(|other| other.run <= cell.run);
        self.passed_before(cell).or(passed.get(later).copied())
    }
}

impl Runs {
    /// The index is not rebuilt, so the caller must not change a job's name, its spans or `has_passed_whole`.
    pub fn at_mut(&mut self, cell: Cell) -> &mut DiagnosedJob {
        &mut Arc::make_mut(&mut self.runs)[cell.run].jobs[cell.job]
    }

    /// Has the same restrictions as `at_mut`.
    pub fn jobs_mut(&mut self) -> impl Iterator<Item = &mut DiagnosedJob> {
        let runs = Arc::make_mut(&mut self.runs);
        runs.iter_mut().flat_map(|run| &mut run.jobs)
    }

    /// Whether a job's result still holds: the job is not in the base, and no later run has replaced it.
    pub fn is_current(&self, cell: Cell) -> bool {
        let (Some(job), Some(newest)) = (self.job(cell), self.own().last()) else {
            return false;
        };
        // If the CI passed the newest run, jobs that only earlier runs had no longer count.
        let is_settled =
            newest.verdict == Some(Status::Passed) && cell.run + 1 < self.len() && !job.may_fail;
        self.own_runs_of(cell).last() == Some(&cell) && !is_settled
    }

    /// In the order in which the jobs first appear.
    pub fn current_jobs(&self) -> impl Iterator<Item = (Cell, &DiagnosedJob)> {
        let cells = self.rows().into_iter();
        let current = cells.filter(|&cell| self.is_current(cell));
        current.map(|cell| (cell, self.at(cell)))
    }

    /// The current jobs that failed.
    pub fn red_jobs(&self) -> impl Iterator<Item = (Cell, &DiagnosedJob)> {
        let current = self.current_jobs();
        current.filter(|(_, job)| job.status == Status::Failed)
    }

    /// Whether a run's failure still holds: it is the newest, or one of its failed jobs has not been run again.
    pub fn is_red_now(&self, run: usize) -> bool {
        let is_newest = run + 1 == self.len() && !self[run].is_base();
        let has_failed_now = |job| {
            let cell = Cell { run, job };
            self.at(cell).status == Status::Failed && self.is_current(cell)
        };
        (is_newest && self[run].status() == Status::Failed)
            || (0..self[run].jobs.len()).any(has_failed_now)
    }

    /// Whether the newest run failed, or a current job failed or reran too few of the failed tests.
    pub fn has_failed(&self) -> bool {
        let newest = self.own().last();
        newest.is_some_and(|run| run.status() == Status::Failed)
            || self.red_jobs().next().is_some()
            || self.current_jobs().any(|(_, job)| job.ran_too_few())
    }

    /// The line that reports a job's failed or flaky test.
    pub fn line_of_test(&self, cell: Cell, id: &str) -> Option<Position> {
        self.job(cell)?.result_of(id).map(Position::of_result)
    }

    /// The finding of a sighting, if its job lists one.
    pub fn finding(&self, seen: &Sighting) -> Option<&Finding> {
        self.job(Cell::of(seen))?.findings().get(seen.finding?)
    }

    /// The jobs that had a failure in any run, as indexes in `rows`.
    pub fn rows_with(&self, failure: &Failure) -> FxHashSet<usize> {
        let cells = failure.seen.iter().map(Cell::of);
        cells.filter_map(|cell| self.row_of(cell)).collect()
    }

    pub fn newest_finding(&self, failure: &Failure) -> Option<&Finding> {
        failure
            .seen
            .iter()
            .rev()
            .find_map(|seen| self.finding(seen))
    }

    /// The message for one target in a sighting. A finding holds the message of only one of its tests.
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
}

#[derive(Default)]
struct RunIndex {
    /// In the order in which the jobs first appear.
    rows: Vec<JobRow>,
    /// For each run, the row of each job.
    row_of: Vec<Vec<usize>>,
    /// The jobs' spans, sorted by log and then by line.
    spans: Vec<JobSpan>,
    numbers: Option<RunNumbers>,
}

/// One job across runs. Jobs that share a name within a run are matched by their order. Both lists are oldest first.
#[derive(Default)]
struct JobRow {
    cells: Vec<Cell>,
    passed: Vec<Cell>,
}

impl RunIndex {
    fn new<J: Borrow<Job>>(runs: &[Run<J>]) -> Self {
        let own_runs = &runs[runs.partition_point(Run::is_base)..];
        let jobs = runs.iter().flat_map(|run| &run.jobs);
        let mut index = Self {
            numbers: RunNumbers::of(own_runs),
            spans: Vec::with_capacity(jobs.map(|job| job.borrow().spans.len()).sum()),
            ..Self::default()
        };
        let mut row_of_key = HashMap::new();
        for (position, run) in runs.iter().enumerate() {
            index.row_of.push(Vec::new());
            for (job, key) in run.job_keys().into_iter().enumerate() {
                let row = *row_of_key.entry(key).or_insert(index.rows.len());
                index.add(Cell { run: position, job }, run.jobs[job].borrow(), row);
            }
        }
        index.spans.sort();
        index
    }

    fn add(&mut self, cell: Cell, job: &Job, row: usize) {
        if row == self.rows.len() {
            self.rows.push(JobRow::default());
        }
        self.row_of[cell.run].push(row);
        self.rows[row].cells.push(cell);
        if job.has_passed_whole() {
            self.rows[row].passed.push(cell);
        }
        for &span in &job.spans {
            self.spans.push(JobSpan { span, cell });
        }
    }
}

/// The numbers by which a CI knows its runs, such as `41` for "#41".
pub struct RunNumbers {
    /// The number of each run that is not the base's.
    numbers: Vec<String>,
    /// How many final characters are needed to tell the numbers apart.
    ending: usize,
}

impl RunNumbers {
    /// `None` unless the runs have distinct numbers, and those are not simply 1, 2, 3.
    pub fn of<J>(runs: &[Run<J>]) -> Option<Self> {
        let numbers = runs.iter().map(|run| run.shown_number.clone());
        let numbers: Vec<String> = numbers.collect::<Option<_>>()?;
        let mut with_positions = numbers.iter().zip(1..);
        if with_positions.all(|(number, position)| number.parse() == Ok(position)) {
            return None;
        }
        let tells_apart = |&length: &usize| {
            let endings = numbers.iter().map(|number| ending_of(number, length));
            endings.collect::<HashSet<_>>().len() == numbers.len()
        };
        let longest = numbers.iter().map(String::len).max()?;
        let ending = (SHORTEST_ENDING..=longest.max(SHORTEST_ENDING)).find(tells_apart)?;
        Some(Self { numbers, ending })
    }

    pub fn whole(&self, own_run: usize) -> &str {
        self.numbers.get(own_run).map_or("", String::as_str)
    }

    /// Such as `41`, or `…4107` for a long one.
    pub fn short(&self, own_run: usize) -> String {
        let number = self.whole(own_run);
        if number.len() <= self.ending + 1 {
            return number.to_owned();
        }
        format!("…{}", ending_of(number, self.ending))
    }
}

fn ending_of(number: &str, length: usize) -> &str {
    &number[number.floor_char_boundary(number.len().saturating_sub(length))..]
}
