//! A scan of some lines, chosen by their numbers.

use std::ops::{ControlFlow, RangeInclusive};

use super::blocks::{self, Block};
use super::index::Mark;
use super::lines::Lines;

impl Lines {
    /// Runs `map` on each block of the finished lines in `range`, as `blocks::scan` does, and `reduce` on the results
    /// with the number of the block's first line.
    pub fn scan<S: Send, T: Send>(
        &mut self,
        range: RangeInclusive<u64>,
        state: impl Fn() -> S + Sync,
        map: impl Fn(&mut S, &Block) -> T + Sync,
        mut reduce: impl FnMut(u64, T) -> ControlFlow<()>,
    ) {
        let from = Mark {
            line: *range.start(),
            offset: self.start_of(*range.start()),
        };
        let stop = self.start_of(range.end().saturating_add(1));
        blocks::scan(self.buffer(), from, stop, state, map, |block, result| {
            reduce(block.start.line, result)
        });
    }

    fn start_of(&mut self, line: u64) -> u64 {
        let next = self.buffer().extent().next;
        if line < next.line {
            self.range(line).start
        } else {
            next.offset
        }
    }
}
