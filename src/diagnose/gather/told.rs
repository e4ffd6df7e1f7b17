//! For each stream, a cursor into the shortlist: the entries before it have been told of a line in that stream.

use rustc_hash::FxHashMap;

use crate::line::Stream;

/// With more, all are forgotten. That costs only a second look at entries that have been told.
const MOST_CURSORS: usize = 4096;

#[derive(Default)]
pub struct Told {
    cursors: FxHashMap<StreamInStep, usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct StreamInStep {
    step: usize,
    stream: Stream,
}

impl Told {
    /// Moves a stream's cursor to `end`, and returns where it was.
    pub fn advance(&mut self, step: usize, stream: Stream, end: usize) -> usize {
        if self.cursors.len() >= MOST_CURSORS {
            self.cursors.clear();
        }
        let key = StreamInStep { step, stream };
        self.cursors.insert(key, end).unwrap_or(0)
    }
}
