//! The order of a job's candidates, passes, stops and retries. What followed a candidate is looked up here when it is
//! scored.

use rustc_hash::FxHashMap;

use crate::diagnose::extract::Candidate;
use crate::diagnose::score::{PassOrStop, Stop, Surroundings};
use crate::line::{Position, Stream, StreamSet};
use crate::model::{Role, Span};
use crate::rules::scan::JobHit;
use crate::rules::{RuleId, ToolId};

/// Errors and consequences at most this many lines apart are one burst.
const BURST_GAP: u64 = 4;
/// The wider gap for one rule's diagnostics, since a checker prints source and warnings between its errors.
const DIAGNOSTICS_GAP: u64 = 40;

/// A place in the order of the evidence. A wrapper comes after the errors inside it, so lines would not do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(u64);

#[derive(Clone, Default)]
pub struct Timeline {
    now: Moment,
    latest_candidate: Moment,
    passes_and_stops: Events<PassOrStop>,
    stops: Events<Stop>,
    /// The lines of each failed attempt, down to its retry.
    retries: Events<Span>,
    /// The last pass of each tool in each stream: in one failing step, or with `None` anywhere in the job.
    last_passes: FxHashMap<(ToolId, Option<usize>, Stream), Position>,
    bursts: Vec<Burst>,
    /// The rule of the latest candidate that was an occurrence of its own.
    latest_rule: Option<RuleId>,
}

/// Errors and consequences that follow each other with hardly a gap.
#[derive(Clone, Copy)]
struct Burst {
    start: Moment,
    lines: Span,
}

impl Timeline {
    fn tick(&mut self) -> Moment {
        self.now.0 += 1;
        self.now
    }

    /// `is_own` says that the candidate is a separate occurrence, and no mention or part of another.
    pub fn add_candidate(&mut self, candidate: &Candidate, is_own: bool) -> Moment {
        self.latest_candidate = self.tick();
        if candidate.finding.role != Role::Warning {
            self.join_burst(candidate);
        }
        if is_own {
            self.latest_rule = Some(candidate.rule);
        }
        self.latest_candidate
    }

    fn join_burst(&mut self, candidate: &Candidate) {
        let lines = candidate.finding.extent;
        let is_diagnostic = candidate.source_line.is_some() && candidate.finding.frames.len() == 1;
        let gap = if is_diagnostic && self.latest_rule == Some(candidate.rule) {
            DIAGNOSTICS_GAP
        } else {
            BURST_GAP
        };
        match self.bursts.last_mut().map(|burst| &mut burst.lines) {
            Some(burst) if burst.log == lines.log && lines.first <= burst.last + gap => {
                burst.last = burst.last.max(lines.last);
            }
            _ => self.bursts.push(Burst {
                start: self.now,
                lines,
            }),
        }
    }

    /// `step` is the index of the failing step that the hit is in.
    pub fn add_pass(&mut self, tool: ToolId, hit: JobHit, step: Option<usize>) {
        self.last_passes.insert((tool, None, hit.stream), hit.at);
        if let Some(step) = step {
            self.last_passes
                .insert((tool, Some(step), hit.stream), hit.at);
            let event = self.event(step, PassOrStop::Passed);
            self.passes_and_stops
                .add(hit.stream, event, self.latest_candidate);
        }
    }

    pub fn add_stop(&mut self, stream: Stream, step: usize, stop: Stop) {
        let event = self.event(step, PassOrStop::Stopped);
        self.passes_and_stops
            .add(stream, event, self.latest_candidate);
        let event = self.event(step, stop);
        self.stops.add(stream, event, self.latest_candidate);
    }

    /// Several findings may report one retry. The last report replaces the others, so that it follows all of the attempt.
    pub fn add_retry(&mut self, stream: Stream, step: usize, attempt: Span) {
        let is_same_retry = |known: &Span| Position::end_of(*known) == Position::end_of(attempt);
        self.retries.remove_last_if(stream, is_same_retry);
        let event = self.event(step, attempt);
        self.retries.add(stream, event, self.latest_candidate);
    }

    fn event<T>(&mut self, step: usize, what: T) -> Event<T> {
        let moment = self.tick();
        Event { moment, step, what }
    }

    /// What has followed the candidate that was added at `moment`, in the failing `step`.
    pub fn surroundings(
        &self,
        candidate: &Candidate,
        tool: ToolId,
        moment: Moment,
        step: Option<usize>,
    ) -> Surroundings {
        let stream = candidate.hit.stream;
        let extent = candidate.finding.extent;
        let last_pass = self.last_passes.get(&(tool, step, stream));
        let started = self.bursts.partition_point(|burst| burst.start <= moment);
        let burst = self.bursts[..started].last();
        let retried_attempt = self.retries.next(stream, moment, step);
        Surroundings {
            step,
            tool_recovered: last_pass
                .is_some_and(|last| last.log == extent.log && last.line >= extent.first),
            is_retried: retried_attempt.is_some_and(|attempt| attempt.first <= extent.last),
            next_pass_or_stop: self.passes_and_stops.next(stream, moment, step),
            next_stop: self.stops.next(stream, moment, step),
            burst_end: burst.map_or(extent.last, |burst| burst.lines.last),
        }
    }

    /// Forgets all that no candidate at one of the sorted `moments` needs.
    pub fn keep_for(&mut self, moments: &[Moment]) {
        self.passes_and_stops.keep_for(moments);
        self.stops.keep_for(moments);
        self.retries.keep_for(moments);
        let mut kept: Vec<Burst> = Vec::new();
        for &moment in moments.iter().chain([&self.now]) {
            let started = self.bursts.partition_point(|burst| burst.start <= moment);
            kept.extend(self.bursts[..started].last());
        }
        kept.dedup_by_key(|burst| burst.start);
        self.bursts = kept;
    }
}

#[derive(Clone, Copy)]
struct Event<T> {
    moment: Moment,
    step: usize,
    what: T,
}

/// Events in order, under each set of streams that they belong to.
#[derive(Clone)]
struct Events<T> {
    by_streams: FxHashMap<StreamSet, Vec<Event<T>>>,
}

impl<T> Default for Events<T> {
    fn default() -> Self {
        let by_streams = FxHashMap::default();
        Self { by_streams }
    }
}

impl<T: Copy> Events<T> {
    /// Only the first event after a candidate is ever looked up, so a million passes take no room.
    fn add(&mut self, stream: Stream, event: Event<T>, latest_candidate: Moment) {
        for set in stream.sets() {
            let events = self.by_streams.entry(set).or_default();
            if events
                .last()
                .is_none_or(|last| last.moment < latest_candidate)
            {
                events.push(event);
            }
        }
    }

    fn remove_last_if(&mut self, stream: Stream, is_unwanted: impl Fn(&T) -> bool) {
        for set in stream.sets() {
            if let Some(events) = self.by_streams.get_mut(&set) {
                events.pop_if(|last| is_unwanted(&last.what));
            }
        }
    }

    /// The first event after `moment` in no stream apart from `stream`, if it is still in `step`.
    fn next(&self, stream: Stream, moment: Moment, step: Option<usize>) -> Option<T> {
        let next_in = |set| {
            let events = self.by_streams.get(&set)?;
            events.get(events.partition_point(|event| event.moment < moment))
        };
        let nearest = stream.sets_not_apart().into_iter().filter_map(next_in);
        let first = nearest.min_by_key(|event| event.moment)?;
        (Some(first.step) == step).then_some(first.what)
    }

    fn keep_for(&mut self, moments: &[Moment]) {
        self.by_streams.retain(|_, events| {
            let mut served = 0;
            events.retain(|event| {
                let before = moments.partition_point(|&moment| moment < event.moment);
                std::mem::replace(&mut served, before) < before
            });
            !events.is_empty()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(moment: u64, step: usize, what: &str) -> Event<&str> {
        let moment = Moment(moment);
        Event { moment, step, what }
    }

    #[test]
    fn the_next_event_is_the_first_in_the_step_that_is_in_no_other_stream() {
        let [web, api] = ["web", "api"].map(|name| Stream::default().with_prefix(name));
        let mut events = Events::default();
        events.add(api, event(2, 0, "of api"), Moment(1));
        events.add(Stream::default(), event(3, 0, "of no stream"), Moment(1));
        events.add(web, event(5, 0, "of web"), Moment(4));
        events.add(web, event(7, 1, "of the next step"), Moment(6));
        let next =
            |events: &Events<_>, stream, moment| events.next(stream, Moment(moment), Some(0));
        assert_eq!(next(&events, api, 1), Some("of api"));
        assert_eq!(next(&events, web, 1), Some("of no stream"));
        assert_eq!(next(&events, api, 4), None);
        assert_eq!(next(&events, web, 6), None);

        events.keep_for(&[Moment(4)]);
        assert_eq!(next(&events, web, 4), Some("of web"));
        assert!(events.by_streams.values().all(|kept| kept.len() == 1));
    }
}
