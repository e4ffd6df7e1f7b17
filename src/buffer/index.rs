//! The sparse line index, and the scan that extends it. It has one entry per block, so its size does not depend on the
//! number of lines.

use std::ops::{ControlFlow, Range};

use super::blocks::{self, Block};
use super::{BLOCK, Buffer};

/// The size of each read when searching backwards for the last newline.
const BACKWARD_STEP: u64 = 8192;

/// The start of a line. Lines count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineStart {
    pub line: u64,
    pub offset: u64,
}

impl LineStart {
    pub const START: Self = Self { line: 1, offset: 0 };
}

/// How much of a buffer is indexed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexedExtent {
    /// The start of the first line that is not indexed.
    pub next: LineStart,
    /// The end of the unfinished last line, which starts at `next`. Equal to `next.offset` if there is none.
    pub end: u64,
}

impl IndexedExtent {
    /// How many lines can be read, an unfinished last one included.
    pub fn lines(self) -> u64 {
        let has_unfinished_line = self.end != self.next.offset;
        self.next.line - 1 + u64::from(has_unfinished_line)
    }
}

/// How far a scan has come.
pub struct ScanProgress {
    /// Where the next scan starts.
    pub next: LineStart,
    /// Whether every finished line has been scanned.
    pub is_caught_up: bool,
}

pub struct Index {
    /// The first line of each block. A block in which no line starts has no entry.
    block_starts: Vec<LineStart>,
    pub extent: IndexedExtent,
}

impl Default for Index {
    fn default() -> Self {
        Self {
            block_starts: Vec::new(),
            extent: IndexedExtent {
                next: LineStart::START,
                end: 0,
            },
        }
    }
}

impl Index {
    /// Adds the lines of one block, unless they are indexed already.
    fn add(&mut self, lines: Range<LineStart>) {
        if lines.end.offset <= self.extent.next.offset {
            return;
        }
        let block = lines.start.offset / BLOCK;
        let last_block = self.block_starts.last().map(|last| last.offset / BLOCK);
        if last_block.is_none_or(|last_block| last_block < block) {
            self.block_starts.push(lines.start);
        }
        self.extent = IndexedExtent {
            next: lines.end,
            end: lines.end.offset,
        };
    }

    /// The indexed lines of the block that holds the start of `line`.
    pub fn block_of(&self, line: u64) -> Option<Range<LineStart>> {
        let starts = &self.block_starts;
        let after = starts.partition_point(|start| start.line <= line);
        let start = *starts[..after].last()?;
        let end = starts.get(after).copied().unwrap_or(self.extent.next);
        (line < end.line).then_some(start..end)
    }
}

impl Buffer {
    /// Scans and indexes about `budget` bytes of finished lines, starting at `from`. See `blocks::scan` for the
    /// callbacks.
    pub fn advance<S: Send, T: Send>(
        &self,
        from: LineStart,
        budget: u64,
        state: impl Fn() -> S + Sync,
        map: impl Fn(&mut S, &Block) -> T + Sync,
        mut reduce: impl FnMut(LineStart, T),
    ) -> ScanProgress {
        // Check for closing first, so that the length of a closed buffer is final.
        let is_closed = self.is_closed();
        let len = self.len();
        let finished_end = if is_closed {
            len
        } else {
            self.after_last_newline(from.offset, len)
        };
        let budget_end = from.offset.saturating_add(budget.max(1));
        let stop = if budget_end < finished_end {
            self.next_line_start(budget_end - 1, finished_end)
        } else {
            finished_end
        };

        let mut next = from;
        blocks::scan(self, from, stop, state, map, |lines, result| {
            self.index.write().add(lines.clone());
            next = lines.end;
            reduce(lines.start, result);
            ControlFlow::Continue(())
        });
        // Skip what a short read missed, or the scan would never end.
        next.offset = next.offset.max(stop);
        let is_caught_up = stop == finished_end;
        let mut index = self.index.write();
        if is_caught_up && next.offset >= index.extent.next.offset {
            index.extent = IndexedExtent { next, end: len };
        }
        if is_caught_up && is_closed {
            index.block_starts.shrink_to_fit();
        }
        ScanProgress { next, is_caught_up }
    }

    /// Like `advance`, but only indexes.
    pub fn index(&self, from: LineStart, budget: u64) -> ScanProgress {
        self.advance(from, budget, || (), |(), _| (), |_, ()| ())
    }

    /// The offset after the last newline between `from` and `len`, or `from` if there is none.
    fn after_last_newline(&self, from: u64, len: u64) -> u64 {
        let extent = self.extent();
        // A long unfinished line is searched once, not at every append.
        let floor = if extent.next.offset == from {
            extent.end
        } else {
            from
        };
        let mut end = len;
        while end > floor {
            let start = end.saturating_sub(BACKWARD_STEP).max(floor);
            let bytes = self.read(start, (end - start) as usize);
            if let Some(newline) = memchr::memrchr(b'\n', &bytes) {
                return start + newline as u64 + 1;
            }
            end = start;
        }
        from
    }
}
