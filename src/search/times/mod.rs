//! Where a job's time went: its slowest steps, tests and targets, its longest silences, and what got slower.

mod clock;
mod silences;
mod usual;
pub mod waiting;
mod work;

use std::sync::Arc;

use serde::Serialize;

use crate::buffer::pool;
use crate::engine::Report;
use crate::history::Cell;
use crate::line::Position;
use crate::model::{DiagnosedJob, Status, Step, Time};
use clock::Clock;
use work::{SHORTEST_MEASURED, WorkTimer};

pub use usual::{earlier_runs, usual_seconds};

const SHORTEST_LISTED: f64 = 0.001;

/// What took some time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Timed {
    Job,
    Step,
    Test,
    Target,
    Silence,
}

#[derive(Clone, Debug)]
pub struct Timing {
    pub what: Timed,
    /// For a silence: the test or the target that it was spent in. Empty if that is not known.
    pub name: Arc<str>,
    pub seconds: f64,
    /// See `Work::is_estimate`. Of a silence, it is the name that is a guess.
    pub is_estimate: bool,
    /// If not, `seconds` runs up to now, or to the job's end.
    pub has_ended: bool,
    pub cell: Cell,
    /// `None` for a step that has no lines.
    pub at: Option<Position>,
    /// For a silence: the text of the line before it.
    pub after: Option<String>,
    /// Set if it got slower: the median of the earlier runs.
    pub usual_seconds: Option<f64>,
}

#[derive(Default)]
pub struct Times {
    /// The slowest first.
    pub timings: Vec<Timing>,
    /// Some job's lines have times, so its silences are known.
    pub has_line_times: bool,
    /// Some job has an earlier run to be compared with.
    pub is_compared: bool,
}

impl Times {
    /// `now` is the end of what still runs.
    pub fn of(
        report: &Report,
        cells: Vec<Cell>,
        now: Time,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Self {
        let read = |cell| {
            let mut times = Self::of_job(report, cell, now, is_cancelled);
            usual::mark_slower(report, cell, &mut times, is_cancelled);
            times
        };
        let mut all = Self::default();
        for times in pool::map(cells, read) {
            all.timings.extend(times.timings);
            all.has_line_times |= times.has_line_times;
            all.is_compared |= times.is_compared;
        }
        all.timings.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        all
    }

    pub fn of_kind(&self, what: Timed) -> impl Iterator<Item = &Timing> {
        self.timings
            .iter()
            .filter(move |timing| timing.what == what)
    }

    /// Those that lost the most time come first.
    pub fn slower(&self) -> Vec<&Timing> {
        let lost = |timing: &Timing| timing.usual_seconds.map(|usual| timing.seconds - usual);
        let mut slower = Vec::from_iter(
            self.timings
                .iter()
                .filter_map(|timing| Some((lost(timing)?, timing))),
        );
        slower.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        slower.into_iter().map(|(_, timing)| timing).collect()
    }

    fn of_job(report: &Report, cell: Cell, now: Time, is_cancelled: &dyn Fn() -> bool) -> Self {
        let job = report.runs.at(cell);
        let mut clock = Clock::new(report, job);
        let running_until = (job.status == Status::Running).then_some(now);
        let silences = silences::longest(report, job, &mut clock, running_until, is_cancelled);
        let has_line_times = silences.is_some();
        let mut timings = of_steps(job, cell);
        let timer = WorkTimer::new(report, cell, clock, now, SHORTEST_MEASURED);
        timings.extend(timer.timings(silences.unwrap_or_default()));
        timings.retain(|timing| timing.seconds >= SHORTEST_LISTED);
        Self {
            timings,
            has_line_times,
            is_compared: false,
        }
    }
}

impl Timing {
    fn new(what: Timed, name: &str, seconds: f64, cell: Cell) -> Self {
        Self {
            what,
            name: name.into(),
            seconds,
            is_estimate: false,
            has_ended: true,
            cell,
            at: None,
            after: None,
            usual_seconds: None,
        }
    }
}

/// The job, and its innermost timed steps. A parent's time includes theirs.
fn of_steps(job: &DiagnosedJob, cell: Cell) -> Vec<Timing> {
    let mut timings = Vec::new();
    if let Some(seconds) = job.seconds {
        timings.push(Timing {
            has_ended: job.status != Status::Running,
            at: job.spans.first().copied().map(Position::start_of),
            ..Timing::new(Timed::Job, &job.name, seconds, cell)
        });
    }
    for step in Step::walk(&job.steps) {
        if let Some(seconds) = step.seconds
            && step.steps.iter().all(|inner| inner.seconds.is_none())
        {
            timings.push(Timing {
                has_ended: step.status != Status::Running,
                at: step.span.map(Position::start_of),
                ..Timing::new(Timed::Step, &step.name, seconds, cell)
            });
        }
    }
    timings
}
