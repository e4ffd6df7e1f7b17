//! For each voice, a cursor into the shortlist: the entries before it have been told of a line in that voice.

use rustc_hash::FxHashMap;

use crate::line::Voice;

/// With more, all are forgotten. That costs only a second look at entries that have been told.
const MOST_CURSORS: usize = 4096;

#[derive(Default)]
pub struct Told {
    cursors: FxHashMap<VoiceInStep, usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct VoiceInStep {
    step: usize,
    voice: Voice,
}

impl Told {
    /// Moves a voice's cursor to `end`, and returns where it was.
    pub fn advance(&mut self, step: usize, voice: Voice, end: usize) -> usize {
        if self.cursors.len() >= MOST_CURSORS {
            self.cursors.clear();
        }
        let key = VoiceInStep { step, voice };
        self.cursors.insert(key, end).unwrap_or(0)
    }
}
