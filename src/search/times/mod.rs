//! Where a job's time went: its slowest steps, tests and targets, its longest silences, and what got slower.

mod clock;
mod silences;
mod usual;
pub mod waiting;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::buffer::pool;
use crate::diagnose::{read_test_times, read_work};
use crate::engine::Report;
use crate::history::Cell;
use crate::line::Position;
use crate::model::{DiagnosedJob, Moment, Status, Step, Time, Work};
use clock::Clock;
use silences::Silence;

pub use usual::{earlier_runs, usual_seconds};

const SHORTEST_LISTED: f64 = 0.001;
/// A time that is measured between two lines is listed only from this many seconds, since output comes in bursts.
const SHORTEST_MEASURED: f64 = 0.1;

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
    /// See `Work::is_estimate`.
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
        let work = all_work(report, cell);
        let mut timings = of_steps(job, cell);
        timings.extend(of_work(report, cell, &work, &mut clock, now));
        timings.retain(|timing| timing.seconds >= SHORTEST_LISTED);
        let running_until = (job.status == Status::Running).then_some(now);
        let silences = silences::longest(report, job, &mut clock, running_until, is_cancelled);
        let has_line_times = silences.is_some();
        timings.extend(of_silences(
            silences.unwrap_or_default(),
            cell,
            &work,
            &mut clock,
            now,
        ));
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

/// The tests and targets that ended, and those that are known not to have.
fn all_work(report: &Report, cell: Cell) -> Vec<Work> {
    let job = report.runs.at(cell);
    let (text, rules) = (report.text_of(job), &report.logs[job.log].rules);
    let mut work = read_test_times(text, rules);
    work.extend(read_work(text, rules));
    // An estimate with no end lasts until the job's.
    work.retain(|work| work.ended.is_some() || (work.is_estimate && job.status != Status::Running));
    work.extend(report.unfinished_in(cell));
    work
}

/// Of those with one name, the surest and then the slowest is listed.
fn of_work(
    report: &Report,
    cell: Cell,
    work: &[Work],
    clock: &mut Clock,
    now: Time,
) -> Vec<Timing> {
    let job = report.runs.at(cell);
    let has_run_to_end = job.status != Status::Running && !job.was_cut_short();
    let mut timings: Vec<Timing> = Vec::new();
    let mut by_name: FxHashMap<(bool, &str), usize> = FxHashMap::default();
    for work in work {
        let mut measured = || match work.ended {
            Some(ended) => clock.seconds_between(work.began?, ended),
            None => waiting::seconds_out(report, cell, work, clock, now),
        };
        let seconds = work
            .seconds
            .or_else(|| measured().filter(|&seconds| seconds >= SHORTEST_MEASURED));
        let Some(seconds) = seconds.filter(|seconds| seconds.is_finite()) else {
            continue;
        };
        let what = if work.is_test {
            Timed::Test
        } else {
            Timed::Target
        };
        let timing = Timing {
            is_estimate: work.is_estimate,
            has_ended: work.ended.is_some() || (work.is_estimate && has_run_to_end),
            at: Some(Position::of_moment(work.named)),
            ..Timing::new(what, &work.name, seconds, cell)
        };
        let position = *by_name
            .entry((work.is_test, &work.name))
            .or_insert(timings.len());
        let rank = |timing: &Timing| (!timing.is_estimate, timing.seconds);
        match timings.get_mut(position) {
            Some(namesake) if rank(namesake) < rank(&timing) => *namesake = timing,
            Some(_) => {}
            None => timings.push(timing),
        }
    }
    timings
}

/// A test or a target, with its ends as times.
struct Stretch<'a> {
    work: &'a Work,
    began: Option<Time>,
    ended: Option<Time>,
}

fn of_silences(
    silences: Vec<Silence>,
    cell: Cell,
    work: &[Work],
    clock: &mut Clock,
    now: Time,
) -> Vec<Timing> {
    let Some(is_stamped) = silences.first().map(|silence| silence.is_stamped) else {
        return Vec::new();
    };
    let mut time_of = |moment: Moment| {
        if is_stamped {
            clock.stamp(moment)
        } else {
            clock.arrival(moment)
        }
    };
    let mut stretches = Vec::new();
    for work in work {
        let began = work.began.and_then(&mut time_of);
        let ended = work.ended.map_or(Some(Time::INFINITY), &mut time_of);
        stretches.push(Stretch { work, began, ended });
    }
    let timing_of = |silence: Silence| {
        let filling = stretches
            .iter()
            .filter_map(|stretch| Some((stretch.fit(&silence)?, stretch.work)));
        let work = filling.min_by_key(|&(fit, _)| fit).map(|(_, work)| work);
        let name = work.map_or("", |work| &work.name);
        Timing {
            has_ended: silence.to != now,
            at: Some(silence.after),
            after: Some(silence.text.trim().to_owned()),
            ..Timing::new(Timed::Silence, name, silence.seconds(), cell)
        }
    };
    silences.into_iter().map(timing_of).collect()
}

/// How well a test or a target accounts for a silence. The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It ran all through the silence, and its end broke it.
    Ends,
    /// It ran all through the silence.
    Spans,
    /// The same, by the lines around it.
    SeemsToSpan,
    /// Only its end is known, and that broke the silence.
    Follows,
}

impl Stretch<'_> {
    fn fit(&self, silence: &Silence) -> Option<Fit> {
        /// A runner's own time for a test leaves out the setting up around it.
        const LEAST_SHARE: f64 = 0.5;
        /// Lines that are printed together still differ in their stamps.
        const SLACK: f64 = 0.05;
        let ended = self.ended.filter(|&ended| ended >= silence.to)?;
        let ends_it = ended - silence.to <= SLACK;
        if let Some(seconds) = self.work.seconds {
            let overlap = silence.to - (ended - seconds).max(silence.from);
            let fit = if ends_it { Fit::Ends } else { Fit::Spans };
            return (overlap >= silence.seconds() * LEAST_SHARE).then_some(fit);
        }
        let spans_it = self.began.is_some_and(|began| began <= silence.from);
        match (spans_it, self.work.is_estimate) {
            (true, false) if ends_it => Some(Fit::Ends),
            (true, false) => Some(Fit::Spans),
            (true, true) => Some(Fit::SeemsToSpan),
            (false, _) => (ends_it && self.work.is_test).then_some(Fit::Follows),
        }
    }
}
