//! The engine's result, the choice of the job and finding to show first, and the notes at the end of a report.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::arrange::Grouping;
use super::log::Log;
use super::observe::facts_in;
use super::recorded::read_job;
use super::run_cache::Part;
use crate::diagnose::{Facts, Warning, read_warnings, unended_targets};
use crate::history::{self, Cell, History, Runs};
use crate::model::{
    DiagnosedJob, Failure, Finding, Frame, Job, Kind, LogId, Problem, Run, Status, Target, Work,
};
use crate::rules::JobText;
use crate::source::preview::PreviewRequest;
use crate::text::count;

#[derive(Default)]
pub struct Report {
    pub logs: Vec<Log>,
    pub runs: Runs,
    pub history: History,
    /// Findings in text that belongs to no job.
    pub unattributed: Vec<Finding>,
    pub problems: Vec<Problem>,
    pub grouping: Option<Grouping>,
    /// The log of the job that the user asked for by its URL.
    pub named: Option<LogId>,
    /// All bytes at hand have been scanned and diagnosed.
    pub complete: bool,
}

impl Report {
    pub(super) fn add_notes_on_log(&mut self, log: LogId, unlisted_steps: u64) {
        let log = &self.logs[log];
        if let Some(read_error) = log.buffer.read_error() {
            self.problems.push(unreadable(log, read_error.to_owned()));
        }
        if unlisted_steps > 0 {
            let message =
                format!("{unlisted_steps} more steps, none of them failed, are not listed");
            self.problems.push(note(&log.source, message));
        }
    }

    /// Notes the errors that were muted, lost or past a limit. The muted ones come before all other notes.
    pub(super) fn add_notes_on_diagnoses(&mut self) {
        let problems = &mut self.problems;
        problems.splice(0..0, muted_notes(&self.logs, &self.runs));
        problems.extend(new_unlisted_errors(&self.logs, &self.runs));
        for log in &self.logs {
            if let Some(read_error) = log.hits.read_error().or(log.repair_error.as_deref()) {
                let message =
                    format!("some of its errors were lost from the temporary file: {read_error}");
                problems.push(unreadable(log, message));
            }
        }
    }

    /// The facts of a job. Unless it has been compared with another job, only its first `most_lines` lines are read.
    pub fn facts_of(&self, cell: Cell, most_lines: u64) -> Arc<Facts> {
        if let Some(facts) = self.history.facts.get(&cell) {
            return facts.clone();
        }
        let job = self.runs.at(cell);
        let log = &self.logs[job.log];
        if log.cache.is_some() {
            return facts_in(job, &self.logs, &log.rules).into();
        }
        let in_log = Facts::read(self.text_of(job), &log.rules, most_lines);
        in_log.with_those_of(job).into()
    }

    /// Reads all warnings of a job, which may take as long as its diagnosis did.
    pub fn warnings_in(&self, cell: Cell) -> Vec<Warning> {
        let job = self.runs.at(cell);
        let read = |text: JobText| read_warnings(text, &self.logs[job.log].rules);
        read_job(&self.logs, job, Part::Warnings, (), read)
    }

    /// The tests and targets of a job that began and have not ended. A running job's last lines are read for this.
    ///
    /// The last may be an estimate: all that is known of it is that it began last.
    pub fn unfinished_in(&self, cell: Cell) -> Vec<Work> {
        let job = self.runs.at(cell);
        let mut unfinished = Vec::from_iter(job.unfinished().cloned());
        if job.status == Status::Running {
            let (text, rules) = (self.text_of(job), &self.logs[job.log].rules);
            unfinished.extend(unended_targets(text, rules));
        }
        unfinished
    }

    /// The request to read a frame's source, as the job built it.
    pub fn preview_request(&self, cell: Cell, frame: &Frame) -> Option<PreviewRequest> {
        let (run, job) = (self.runs.get(cell.run)?, self.runs.job(cell)?);
        let started_here = run.started.filter(|_| job.local.is_some());
        let since_1970 = started_here.and_then(|started| Duration::try_from_secs_f64(started).ok());
        Some(PreviewRequest {
            file: frame.location.file.clone(),
            path: frame.location.path.clone(),
            line: frame.location.line?,
            function: frame.function.clone(),
            is_own: frame.is_own,
            commit: run.commit.clone().filter(|_| run.changes.is_none()),
            built_here_at: since_1970.and_then(|time| SystemTime::UNIX_EPOCH.checked_add(time)),
        })
    }

    pub fn text_of<'a>(&'a self, job: &'a Job) -> JobText<'a> {
        let logs = &self.logs;
        JobText { job, logs }
    }

    /// The job to open on: the one that the user named, or else the best one in the newest run that is running or red,
    /// or that ever failed.
    pub fn opening(&self) -> Option<Cell> {
        let is_named = |job: &Job| Some(job.log) == self.named && !job.delegates;
        if self.named.is_some()
            && let Some((cell, _)) = self.runs.own_cells().find(|(_, job)| is_named(job))
        {
            return Some(cell);
        }
        let newest = self.runs.len().checked_sub(1)?;
        if has_job_with(&self.runs[newest], Status::Running) {
            return self.opening_in(newest);
        }
        let has_failed =
            |run: &Run<DiagnosedJob>| !run.is_base() && has_job_with(run, Status::Failed);
        let newest_red = self.runs.red_jobs().map(|(cell, _)| cell.run).max();
        let newest_failed = newest_red.or(self.runs.iter().rposition(has_failed));
        self.opening_in(newest_failed.unwrap_or(newest))
    }

    /// Like `opening`, but never a job that a later run has replaced.
    pub fn present_opening(&self) -> Option<Cell> {
        let present = self.opening().filter(|&cell| self.runs.is_current(cell));
        present.or_else(|| self.opening_in(self.runs.len().checked_sub(1)?))
    }

    /// A job's cause. If the base has that too, an error that the base lacks is preferred.
    pub fn leading_error(&self, cell: Cell) -> Option<&Finding> {
        let job = self.runs.job(cell)?;
        let cause = job.cause()?;
        let on_base = |finding: &Finding| self.history.failure_of(cell, finding)?.claims.on_base;
        if on_base(cause) != Some(true) {
            return Some(cause);
        }
        let is_new = |error: &&Finding| on_base(error) == Some(false);
        job.findings().iter().find(is_new).or(Some(cause))
    }

    /// The job of a run that explains the most.
    pub fn opening_in(&self, run: usize) -> Option<Cell> {
        let failures = self.history.failures.iter();
        let own_failures = failures.filter(|failure| failure.is_own());
        let sightings = own_failures.flat_map(|failure| &failure.seen);
        let with_own_failure: HashSet<Cell> = sightings.map(Cell::of).collect();
        let jobs = &self.runs.get(run)?.jobs;
        let cells = (0..jobs.len()).map(|job| Cell { run, job });
        cells.min_by_key(|cell| {
            let job = &jobs[cell.job];
            let cause = job.cause();
            OpeningOrder {
                status: job.status,
                is_past: !self.runs.is_current(*cell),
                may_fail: job.may_fail,
                lacks_own_failure: !with_own_failure.contains(cell),
                lacks_cause: cause.is_none(),
                is_infrastructure: cause.is_some_and(|cause| cause.kind == Kind::Infrastructure),
                fails_by_chance: cause
                    .and_then(|cause| self.history.failure_of(*cell, cause))
                    .is_some_and(|failure| failure.claims.is_by_chance()),
                is_guess: cause.is_some_and(|cause| cause.guess),
                lacks_lines: job.spans.is_empty(),
            }
        })
    }
}

/// Sorts the best job to open first. A field only breaks ties in those above it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OpeningOrder {
    /// The worst status sorts first.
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

fn has_job_with(run: &Run<DiagnosedJob>, status: Status) -> bool {
    run.jobs.iter().any(|job| job.status == status)
}

/// The finding that is shown for a failure.
pub struct ShownFinding {
    pub cell: Cell,
    pub finding: Finding,
}

impl ShownFinding {
    /// Prefers a current job, then the newest run, and then the finding that ranks highest in its job.
    pub fn of(report: &Report, failure: &Failure) -> Option<Self> {
        let listed = failure.seen.iter().filter(|seen| seen.finding.is_some());
        let seen = listed.min_by_key(|seen| {
            let is_past = !report.runs.is_current(Cell::of(seen));
            (is_past, Reverse(seen.run), seen.finding)
        })?;
        Self::in_job(report, failure, Cell::of(seen))
    }

    /// The finding keeps only the targets of `failure`. Its others belong to other parts of a split failure.
    pub fn in_job(report: &Report, failure: &Failure, cell: Cell) -> Option<Self> {
        let seen = failure.seen.iter().find(|seen| Cell::of(seen) == cell)?;
        let mut finding = report.runs.finding(seen)?.clone();
        if failure.split_from.is_some() {
            let targets: HashSet<&Target> = failure.targets.iter().collect();
            let job = report.runs.at(cell);
            let rules = &report.logs[job.log].rules;
            history::put_target_first(&targets, &mut finding, job, &report.logs, rules);
            let all = finding.targets.len();
            finding.targets.retain(|target| targets.contains(target));
            if (1..all).contains(&finding.targets.len()) {
                finding.count = finding.targets.len() as u64;
            }
        }
        Some(Self { cell, finding })
    }
}

fn note(source: &str, message: String) -> Problem {
    Problem {
        source: source.to_owned(),
        message,
        unreadable: false,
    }
}

fn unreadable(log: &Log, message: String) -> Problem {
    Problem {
        unreadable: true,
        ..note(&log.source, message)
    }
}

/// A note for each current job in which a checkout's rule hid an error.
pub fn muted_notes(logs: &[Log], runs: &Runs) -> Vec<Problem> {
    let mut notes = Vec::new();
    for (_, job) in runs.current_jobs() {
        let Some(muted) = &job.diagnosis.muted else {
            continue;
        };
        let at_least = if muted.is_count_cut { "at least " } else { "" };
        let errors = count(muted.count, "error");
        let log = &logs[muted.log].source;
        let line = muted.first_line;
        let message = format!("it muted {at_least}{errors} in {log}, from line {line}");
        notes.push(note(&muted.file, message));
    }
    notes
}

/// A note for each job of the newest run whose list is so full of old errors that new ones were left out.
fn new_unlisted_errors(logs: &[Log], runs: &Runs) -> Vec<Problem> {
    let Some((newest, earlier @ [_, ..])) = runs.split_last() else {
        return Vec::new();
    };
    let mut jobs = newest.jobs.iter();
    if jobs.all(|job| job.diagnosis.unlisted.is_empty()) {
        return Vec::new();
    }
    let mut known = HashSet::new();
    for DiagnosedJob { diagnosis, .. } in earlier.iter().flat_map(|run| &run.jobs) {
        known.extend(diagnosis.findings.iter().map(|finding| finding.signature));
        known.extend(diagnosis.unlisted.iter().map(|error| error.signature));
    }
    let note_for = |job: &DiagnosedJob| {
        let unlisted = job.diagnosis.unlisted.iter();
        let new = unlisted.filter(|unlisted| !known.contains(&unlisted.signature));
        let first = new.clone().min_by_key(|error| (error.log, error.line))?;
        let errors = count(new.count(), "new error");
        let line = first.line;
        let message = format!("{errors} past the limit of the list, from line {line}");
        Some(note(&logs[first.log].source, message))
    };
    newest.jobs.iter().filter_map(note_for).collect()
}
