//! How far down the shortlist each voice's news has got, so that a line need look only at the entries added since.

use rustc_hash::FxHashMap;

use crate::diagnose::lines::Voice;

/// With more, all are forgotten. That costs only a second look at entries that have had the news.
const MOST_TELLERS: usize = 4096;

#[derive(Default)]
pub struct Told {
    lengths: FxHashMap<Teller, usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct Teller {
    step: usize,
    voice: Voice,
}

impl Told {
    /// Notes that `voice` tells a list of this `length`. Returns the position of the first entry that is new to it.
    pub fn advance(&mut self, step: usize, voice: Voice, length: usize) -> usize {
        if self.lengths.len() >= MOST_TELLERS {
            self.lengths.clear();
        }
        let teller = Teller { step, voice };
        self.lengths.insert(teller, length).unwrap_or(0)
    }
}
