//! Times a job's tests and targets, and finds the one that each silence was spent in.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::clock::Clock;
use super::silences::Silence;
use super::{Timed, Timing, waiting};
use crate::diagnose::{read_test_times, read_work};
use crate::engine::Report;
use crate::history::Cell;
use crate::line::Position;
use crate::model::{Status, Time, Work};

/// A time that is measured between two lines is listed only from this many seconds, since output comes in bursts.
pub const SHORTEST_MEASURED: f64 = 0.1;
/// A runner's own time for a test leaves out the setting up around it, so this share of a silence accounts for it.
const LEAST_SHARE: f64 = 0.5;
/// Lines that are printed together may differ this much in their stamps.
const SLACK: f64 = 0.05;

/// Takes one test or target at a time, since a log may have millions.
pub struct WorkTimer<'a> {
    report: &'a Report,
    cell: Cell,
    clock: Clock<'a>,
    now: Time,
    shortest_measured: f64,
    /// Of those with one name, the surest and then the slowest.
    by_name: FxHashMap<(Timed, Arc<str>), Timing>,
    silences: Vec<NamedSilence>,
}

struct NamedSilence {
    silence: Silence,
    /// The test or target that accounts for it best so far.
    best: Option<(Fit, Arc<str>)>,
}

/// How well a test or a target accounts for a silence. The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It ran all through the silence, and its end broke that.
    Ends,
    /// It ran all through the silence.
    Spans,
    /// The same, by the lines around it.
    SeemsToSpan,
    /// Only its end is known, and that broke the silence.
    Follows,
}

impl<'a> WorkTimer<'a> {
    pub fn new(
        report: &'a Report,
        cell: Cell,
        clock: Clock<'a>,
        now: Time,
        shortest_measured: f64,
    ) -> Self {
        Self {
            report,
            cell,
            clock,
            now,
            shortest_measured,
            by_name: FxHashMap::default(),
            silences: Vec::new(),
        }
    }

    /// The timings of the job's tests and targets in the log's order, and then those of `silences`.
    pub fn timings(mut self, silences: Vec<Silence>) -> Vec<Timing> {
        let unnamed = |silence| NamedSilence {
            silence,
            best: None,
        };
        self.silences = silences.into_iter().map(unnamed).collect();
        let report = self.report;
        let job = report.runs.at(self.cell);
        let (text, rules) = (report.text_of(job), &report.logs[job.log].rules);
        for test in read_test_times(text, rules) {
            self.add(&test);
        }
        // The report knows which have not ended. An estimate with no end lasts until its job's.
        read_work(text, rules, |work| {
            if work.ended.is_some() || (work.is_estimate && job.status != Status::Running) {
                self.add(&work);
            }
        });
        for work in report.unfinished_in(self.cell) {
            self.add(&work);
        }

        let mut timings = Vec::from_iter(self.by_name.into_values());
        timings.sort_by(|a, b| (a.at, &a.name).cmp(&(b.at, &b.name)));
        for NamedSilence { silence, best } in self.silences {
            let is_estimate = best
                .as_ref()
                .is_some_and(|&(fit, _)| fit >= Fit::SeemsToSpan);
            let name = best.map(|(_, name)| name).unwrap_or_default();
            timings.push(Timing {
                is_estimate,
                has_ended: silence.to != self.now,
                at: Some(silence.after),
                after: Some(silence.text.trim().to_owned()),
                ..Timing::new(Timed::Silence, &name, silence.seconds(), self.cell)
            });
        }
        timings
    }

    fn add(&mut self, work: &Work) {
        let began = work.began.and_then(|moment| self.clock.time(moment));
        let ended = work
            .ended
            .map_or(Some(Time::INFINITY), |moment| self.clock.time(moment));
        if let Some(ended) = ended {
            for named in &mut self.silences {
                if let Some(fit) = fit_of(work, began, ended, &named.silence)
                    && named.best.as_ref().is_none_or(|&(best, _)| fit < best)
                {
                    named.best = Some((fit, work.name.clone()));
                }
            }
        }
        let measured = match work.ended {
            Some(_) => began.zip(ended).map(|(began, ended)| ended - began),
            None => waiting::seconds_out(self.report, self.cell, work, &mut self.clock, self.now),
        };
        let measured = measured.filter(|&seconds| seconds >= self.shortest_measured);
        if let Some(seconds) = work
            .seconds
            .or(measured)
            .filter(|seconds| seconds.is_finite())
        {
            self.add_timing(work, seconds);
        }
    }

    fn add_timing(&mut self, work: &Work, seconds: f64) {
        let job = self.report.runs.at(self.cell);
        let has_run_to_end = job.status != Status::Running && !job.was_cut_short();
        let what = if work.is_test {
            Timed::Test
        } else {
            Timed::Target
        };
        let timing = Timing {
            is_estimate: work.is_estimate,
            has_ended: work.ended.is_some() || (work.is_estimate && has_run_to_end),
            at: Some(Position::of_moment(work.named)),
            ..Timing::new(what, &work.name, seconds, self.cell)
        };
        let rank = |timing: &Timing| (!timing.is_estimate, timing.seconds);
        let key = (what, timing.name.clone());
        if self
            .by_name
            .get(&key)
            .is_none_or(|namesake| rank(namesake) < rank(&timing))
        {
            self.by_name.insert(key, timing);
        }
    }
}

/// `began` and `ended` are the times of `work`'s ends.
fn fit_of(work: &Work, began: Option<Time>, ended: Time, silence: &Silence) -> Option<Fit> {
    if ended < silence.to {
        return None;
    }
    let ends_it = ended - silence.to <= SLACK;
    let sure_fit = if ends_it { Fit::Ends } else { Fit::Spans };
    if let Some(seconds) = work.seconds {
        let overlap = silence.to - (ended - seconds).max(silence.from);
        return (overlap >= silence.seconds() * LEAST_SHARE).then_some(sure_fit);
    }
    match (
        began.is_some_and(|began| began <= silence.from),
        work.is_estimate,
    ) {
        (true, false) => Some(sure_fit),
        (true, true) => Some(Fit::SeemsToSpan),
        (false, _) => (ends_it && work.is_test && !silence.is_within_line).then_some(Fit::Follows),
    }
}
