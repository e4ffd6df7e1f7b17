//! What a silent job is waiting for, or was when it was stopped.

use std::sync::Arc;

use super::clock::Clock;
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{DiagnosedJob, Moment, PlaceInLine, Process, Status, Time, Work};

/// A job that has printed nothing for this many seconds is silent.
pub const SILENT_AFTER: f64 = 5.0;
/// A tool that is stopped may take this many seconds to print its last words and exit.
const LAST_WORDS: f64 = 3.0;

/// A test, a target or a process that has not ended.
pub struct Awaited {
    pub name: Arc<str>,
    /// How long it has run, if that is known.
    pub seconds: Option<f64>,
    /// For a process: the program that started it.
    pub under: Option<String>,
}

#[derive(Default)]
pub struct Waiting {
    /// The job may yet go on.
    pub may_go_on: bool,
    /// How long it had printed nothing by now, or by the time that it was stopped.
    pub silent_seconds: Option<f64>,
    pub work: Vec<Awaited>,
    /// The target that began last, from a tool that does not tell when one ends.
    pub last_begun: Option<Arc<str>>,
    pub processes: Vec<Awaited>,
}

impl Waiting {
    /// `unfinished` is from `Report::unfinished_in`. Only the first `most` get their times.
    pub fn of(report: &Report, cell: Cell, unfinished: &[Work], now: Time, most: usize) -> Self {
        let job = report.runs.at(cell);
        let mut clock = Clock::new(report, job);
        let mut waiting = Self {
            may_go_on: matches!(job.status, Status::Running | Status::Unknown),
            silent_seconds: silent_seconds(report, job, now),
            ..Self::default()
        };
        for work in unfinished {
            let name = work.name.clone();
            if work.is_estimate {
                waiting.last_begun = Some(name);
                continue;
            }
            // A test that crashed has no end either, and its time says nothing.
            let is_timed =
                waiting.work.len() < most && (job.status == Status::Running || job.was_cut_short());
            let seconds = is_timed.then(|| seconds_out(report, cell, work, &mut clock, now));
            waiting.work.push(Awaited {
                name,
                seconds: seconds.flatten(),
                under: None,
            });
        }
        let end = last_watched(report, job, now);
        let awaited = |process: &Process| Awaited {
            under: process.under.clone(),
            name: process.command.as_str().into(),
            seconds: end.map(|end| (end - process.started).max(0.0)),
        };
        let processes = job.local.iter().flat_map(|local| &local.processes);
        waiting.processes = processes.map(awaited).collect();
        waiting
    }
}

/// `None` unless the job is silent, or was when it was stopped.
pub fn silent_seconds(report: &Report, job: &DiagnosedJob, now: Time) -> Option<f64> {
    let arrivals = report.logs[job.log].buffer.arrivals()?;
    let last = arrivals.last()?.time;
    let seconds = if job.status == Status::Running {
        now - last
    } else if job.was_stopped {
        let all = arrivals.all();
        let final_gaps = all
            .array_windows()
            .rev()
            .take_while(|[_, after]| last - after.time <= LAST_WORDS);
        final_gaps
            .map(|[before, after]| after.time - before.time)
            .reduce(f64::max)?
    } else {
        return None;
    };
    (seconds >= SILENT_AFTER).then_some(seconds)
}

/// Up to when a job was watched.
fn last_watched(report: &Report, job: &DiagnosedJob, now: Time) -> Option<Time> {
    match job.status {
        Status::Running => Some(now),
        _ => Some(report.logs[job.log].buffer.arrivals()?.last()?.time),
    }
}

/// How long a test or a target that has not ended has run.
pub(super) fn seconds_out(
    report: &Report,
    cell: Cell,
    work: &Work,
    clock: &mut Clock,
    now: Time,
) -> Option<f64> {
    let job = report.runs.at(cell);
    let began = work.began?;
    if job.status != Status::Running && clock.goes_by_stamps {
        let step = job
            .steps_at(began.log, began.line)
            .pop()
            .and_then(|step| step.span);
        let span = step.or(job
            .spans
            .iter()
            .rfind(|span| span.log == began.log)
            .copied())?;
        let end = Moment {
            line: span.last,
            place: PlaceInLine::End,
            ..began
        };
        return Some(clock.time(end)? - clock.time(began)?);
    }
    Some((last_watched(report, job, now)? - clock.arrival(began)?).max(0.0))
}
