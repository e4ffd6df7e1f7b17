//! Records which test owns each range of a job's lines: the lines that it printed, or that report on it.

use rustc_hash::FxHashMap;

use crate::line::{Position, Stream};
use crate::model::{LogId, Span};

/// Passing tests at most this many lines apart share one range, so that a million of them need only one.
const MERGE_GAP: u64 = 4;
/// A look-up tries this many of the ranges that start above the line.
const MOST_OVERLAPS: usize = 4;

#[derive(Clone, Default)]
pub struct Outputs {
    layers: FxHashMap<LayerKey, Vec<OwnedLines>>,
    /// The latest line on which a rule saw an error.
    latest_error: Option<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LineOwner {
    /// A test that passed, or whose failure is reported elsewhere. Nothing in these lines is an error.
    Harmless,
    Test(usize),
    /// A test that runs another runner, which may name a more specific test.
    Wrapper(usize),
    /// The lines may be shared with other tests, so only a crash in them counts as this test's.
    CrashOnly(usize),
}

#[derive(Clone)]
struct OwnedLines {
    first: u64,
    last: u64,
    owner: LineOwner,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct LayerKey {
    log: LogId,
    stream: Stream,
    nesting: Nesting,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Nesting {
    Inner,
    /// The ranges of a wrapping runner, which may contain the inner ranges of another.
    Outer,
}

impl Outputs {
    pub fn note_error(&mut self, at: Position) {
        self.latest_error = Some(at);
    }

    pub fn add(&mut self, span: Span, stream: Stream, owner: LineOwner) {
        self.add_to(span, stream, owner, Nesting::Inner);
    }

    /// Adds lines that may contain the ranges of another runner.
    pub fn add_outer(&mut self, span: Span, stream: Stream, owner: LineOwner) {
        self.add_to(span, stream, owner, Nesting::Outer);
    }

    fn add_to(&mut self, span: Span, stream: Stream, owner: LineOwner, nesting: Nesting) {
        if span.lines() == 0 {
            return;
        }
        let log = span.log;
        let layer = LayerKey {
            log,
            stream,
            nesting,
        };
        let ranges = self.layers.entry(layer).or_default();
        if let Some(before) = ranges.last_mut()
            && owner == LineOwner::Harmless
            && before.owner == LineOwner::Harmless
        {
            let is_near = (before.last..=before.last + MERGE_GAP).contains(&span.first);
            let end = Position {
                log,
                line: before.last,
            };
            let has_error_since = self.latest_error > Some(end);
            if is_near && !has_error_since {
                before.last = span.last;
                return;
            }
        }
        ranges.push(OwnedLines {
            first: span.first,
            last: span.last,
            owner,
        });
    }

    /// Must be called before any owner is looked up.
    pub fn put_in_order(&mut self) {
        for ranges in self.layers.values_mut() {
            ranges.sort_by_key(|range| range.first);
        }
    }

    /// Calls `visit` with each range, the key of its layer, and its owner.
    pub(super) fn each(&self, mut visit: impl FnMut(Span, &LayerKey, LineOwner)) {
        for (layer, ranges) in &self.layers {
            for &OwnedLines { first, last, owner } in ranges {
                visit(
                    Span {
                        log: layer.log,
                        first,
                        last,
                    },
                    layer,
                    owner,
                );
            }
        }
    }

    /// The ranges that a test owns, each with its stream.
    pub(super) fn of_test(&self, test: usize) -> Vec<(Span, Stream)> {
        let mut ranges = Vec::new();
        self.each(|span, layer, owner| {
            if owner == LineOwner::Test(test) || owner == LineOwner::Wrapper(test) {
                ranges.push((span, layer.stream));
            }
        });
        ranges
    }

    pub fn inner_owner(&self, at: Position, stream: Stream) -> Option<LineOwner> {
        self.owner_in(at, stream, Nesting::Inner)
    }

    pub fn outer_owner(&self, at: Position, stream: Stream) -> Option<LineOwner> {
        self.owner_in(at, stream, Nesting::Outer)
    }

    fn owner_in(&self, at: Position, stream: Stream, nesting: Nesting) -> Option<LineOwner> {
        let log = at.log;
        let ranges = self.layers.get(&LayerKey {
            log,
            stream,
            nesting,
        })?;
        let started = ranges.partition_point(|range| range.first <= at.line);
        let mut nearest = ranges[..started].iter().rev().take(MOST_OVERLAPS);
        Some(nearest.find(|range| at.line <= range.last)?.owner)
    }
}
