//! Numbers that are the same each time, from a linear congruential generator.

use std::ops::Range;

pub struct Random {
    state: u64,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self { state: seed }
    }

    /// The high bits of the next state, since the low ones soon repeat.
    pub fn next(&mut self) -> u32 {
        const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
        self.state = self.state.wrapping_mul(MULTIPLIER).wrapping_add(1);
        (self.state >> 32) as u32
    }

    pub fn within(&mut self, range: Range<u32>) -> u32 {
        range.start + self.next() % (range.end - range.start)
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.next() as usize % items.len()]
    }
}
