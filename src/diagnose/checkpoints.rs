//! Lets a pass over a growing job resume where the lines that it had read stop being the same.
//!
//! New lines can change the meaning of old ones: a test's result makes its output harmless, a step fails, a progress
//! display paints over a line. All such context is listed as landmarks. A pass starts again from its last checkpoint
//! that depends on no line after the first landmark that has changed.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use crate::line::Position;
use crate::model::{Span, Step};
use crate::rules::JobText;

/// The newest checkpoint is this many lines from the end, since reading a finding looks a little past it.
const NEAREST: u64 = 16;
/// Each checkpoint is about this many times as far from the end as the next.
const SPACING: u64 = 8;

/// Something that changes how the lines from `at` on are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Landmark {
    at: Position,
    digest: u64,
}

#[derive(Default)]
pub struct Landmarks(Vec<Landmark>);

impl Landmarks {
    /// The job's lines, its steps and its end.
    pub fn of_job(text: JobText) -> Self {
        let mut landmarks = Self::default();
        for spans in text.job.spans.chunk_by(|one, next| one.log == next.log) {
            let log = spans[0].log;
            let scanned = text.logs.scanned(log);
            landmarks.add(Position::start_of(spans[0]), scanned.hits.scan_id());
            let line = scanned.hits.end_line();
            landmarks.add(Position { log, line }, scanned.text.buffer.extent().end);
            for run in scanned.text.overwritten.runs() {
                let (first, last) = run.into_inner();
                landmarks.add_span(Span { log, first, last }, "overwritten");
            }
            for &span in spans {
                landmarks.add_span(span, "job");
            }
        }
        for step in Step::walk(&text.job.steps) {
            if let Some(span) = step.span {
                // A test runner's reader remembers where its step ends.
                let last = text.with_open_end(span).last;
                landmarks.add_span(span, (step.header, last));
            }
        }
        landmarks
    }

    pub fn add(&mut self, at: Position, what: impl Hash) {
        let digest = FxBuildHasher.hash_one(what);
        self.0.push(Landmark { at, digest });
    }

    /// The start and the end are apart, so a span that grows changes nothing before its former end.
    pub fn add_span(&mut self, span: Span, what: impl Hash) {
        self.add(Position::start_of(span), &what);
        self.add(Position::end_of(span).after(), &what);
    }

    /// The first position at which the two differ. Both must be sorted.
    fn first_change(&self, other: &Self) -> Position {
        let pairs = self.0.iter().zip(&other.0);
        let equal = pairs.take_while(|(own, other)| own == other).count();
        let changed = [self, other].map(|landmarks| landmarks.0.get(equal));
        let first = changed
            .into_iter()
            .flatten()
            .map(|changed| changed.at)
            .min();
        first.unwrap_or(Position::LAST)
    }
}

struct Checkpoint<S> {
    /// The state after the hits before this position.
    next: Position,
    /// The last line that the state depends on.
    furthest: Position,
    state: S,
}

/// The states of one pass at some positions, further apart the further they are from the end.
pub struct Checkpoints<S> {
    /// Unless the job may grow, nothing is saved.
    is_growing: bool,
    landmarks: Landmarks,
    saved: Vec<Checkpoint<S>>,
}

impl<S: Clone> Checkpoints<S> {
    pub fn new(is_growing: bool) -> Self {
        Self {
            is_growing,
            landmarks: Landmarks::default(),
            saved: Vec::new(),
        }
    }

    /// The latest state that still holds, and that `is_usable`. The later ones are dropped.
    pub fn resume(
        &mut self,
        landmarks: impl FnOnce() -> Landmarks,
        is_usable: impl Fn(&S) -> bool,
    ) -> Option<S> {
        if !self.is_growing {
            return None;
        }
        let mut landmarks = landmarks();
        landmarks.0.sort();
        let first_change = landmarks.first_change(&self.landmarks);
        self.landmarks = landmarks;
        let holds =
            |saved: &&Checkpoint<S>| saved.furthest < first_change && is_usable(&saved.state);
        let holding = self.saved.iter().take_while(holds).count();
        self.saved.truncate(holding);
        Some(self.saved.last()?.state.clone())
    }

    /// Calls `read` on the rest of the job, a part at a time. `state` is the one that `resume` gave, or else a new one.
    /// `read` returns the last line that it has looked at.
    pub fn read_rest(
        &mut self,
        text: JobText,
        state: &mut S,
        mut read: impl FnMut(&mut S, Range<Position>) -> Option<Position>,
    ) {
        let latest = self.saved.last();
        let mut next = latest.map_or(Position::FIRST, |latest| latest.next);
        let mut furthest = latest.map_or(Position::FIRST, |latest| latest.furthest);
        if self.is_growing
            && let Some(&last_span) = text.job.spans.last()
        {
            let end = Position::end_of(last_span);
            for stop in stops_between(next, end) {
                let looked_at = read(state, next..stop).unwrap_or(furthest);
                furthest = furthest.max(looked_at).max(stop.before());
                next = stop;
                let state = state.clone();
                self.saved.push(Checkpoint {
                    next,
                    furthest,
                    state,
                });
            }
            self.thin(end);
        }
        read(state, next..Position::LAST);
    }

    /// Drops each checkpoint whose neighbours are near enough to each other.
    fn thin(&mut self, end: Position) {
        let distance = |saved: &Checkpoint<S>| end.line.saturating_sub(saved.next.line);
        let mut index = 1;
        while let Some([older, _, newer]) = self.saved.get(index - 1..=index + 1) {
            if distance(older) <= SPACING * distance(newer) {
                self.saved.remove(index);
            } else {
                index += 1;
            }
        }
    }
}

/// The positions at which to save a checkpoint, in order.
fn stops_between(start: Position, end: Position) -> Vec<Position> {
    let mut stops = Vec::new();
    let mut distance = NEAREST;
    while let Some(line) = end.line.checked_sub(distance)
        && let stop = (Position { line, ..end })
        && stop > start
    {
        stops.insert(0, stop);
        distance = distance.saturating_mul(SPACING);
    }
    stops
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Status;
    use crate::rules::SampleLog;
    use crate::testing::RULES;

    /// Reads a job of `lines` lines with one landmark, and returns where the reading started.
    fn start_of_reading(checkpoints: &mut Checkpoints<()>, lines: usize, landmark: u64) -> u64 {
        let log = SampleLog::scan("text\n".repeat(lines).as_bytes(), &RULES).unwrap();
        let job = log.job(Status::Unknown);
        let text = JobText {
            job: &job,
            logs: &log,
        };
        let mut landmarks = Landmarks::default();
        landmarks.add_span(job.spans[0], "job");
        let line = landmark;
        landmarks.add(Position { log: 0, line }, "test");
        checkpoints.resume(|| landmarks, |()| true);
        let mut starts = Vec::new();
        checkpoints.read_rest(text, &mut (), |(), part| {
            starts.push(part.start.line);
            None
        });
        starts[0]
    }

    #[test]
    fn a_reading_resumes_shortly_before_the_first_change() {
        let mut checkpoints = Checkpoints::new(true);
        assert_eq!(start_of_reading(&mut checkpoints, 10_000, 9_000), 0);
        for lines in 10_001..10_200 {
            let start = start_of_reading(&mut checkpoints, lines, 9_000);
            assert_eq!(start, lines as u64 - 1 - NEAREST);
        }
        assert!(checkpoints.saved.len() < 10);
        let start = start_of_reading(&mut checkpoints, 10_200, 9_500);
        assert!((1..=9_000).contains(&start), "{start}");
    }
}
