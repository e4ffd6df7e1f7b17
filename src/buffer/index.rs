//! The sparse line index: one entry a block, so that memory does not grow with lines.

use std::ops::ControlFlow;

use super::blocks::{self, Block};
use super::{BLOCK, Buffer};

/// The start of a line. Lines count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub line: u64,
    pub offset: u64,
}

impl Mark {
    pub const START: Self = Self { line: 1, offset: 0 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The start of the first line that is not indexed.
    pub next: Mark,
    /// The end of an unfinished last line, which starts at `next`; else equal to `next.offset`.
    pub end: u64,
}

impl Extent {
    /// How many lines can be read, an unfinished last one included.
    pub fn lines(self) -> u64 {
        self.next.line - u64::from(self.end == self.next.offset)
    }
}

pub struct Index {
    /// The first line that starts in each block in which any does.
    pub marks: Vec<Mark>,
    pub extent: Extent,
}

impl Default for Index {
    fn default() -> Self {
        Self {
            marks: Vec::new(),
            extent: Extent {
                next: Mark::START,
                end: 0,
            },
        }
    }
}

impl Buffer {
    /// Scans the finished lines in about `budget` bytes from `from`, as `blocks::scan` does, and indexes them on
    /// the way. Returns where to go on, and whether that is all there is for now.
    pub fn advance<S, T: Send>(
        &self,
        from: Mark,
        budget: u64,
        state: impl Fn() -> S + Sync,
        map: impl Fn(&mut S, &Block) -> T + Sync,
        mut reduce: impl FnMut(Mark, T),
    ) -> (Mark, bool) {
        // Read in this order, a closed buffer's length is final.
        let (closed, len) = (self.is_closed(), self.len());
        let settled = if closed {
            len
        } else {
            self.after_last_newline(from.offset, len)
        };
        let limit = settled.min(from.offset.saturating_add(budget.max(1)));
        let stop = if limit == settled {
            settled
        } else {
            self.next_line_start(limit - 1, settled)
        };

        let mut next = from;
        blocks::scan(self, from, stop, state, map, |span, result| {
            self.index.write().add(span.start, span.end);
            next = span.end;
            reduce(span.start, result);
            ControlFlow::Continue(())
        });
        // After a short read the scan must still come to an end.
        next.offset = next.offset.max(stop);
        let mut index = self.index.write();
        if stop == settled && next.offset >= index.extent.next.offset {
            index.extent = Extent { next, end: len };
        }
        (next, stop == settled)
    }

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
            let start = end.saturating_sub(8192).max(floor);
            if let Some(at) = memchr::memrchr(b'\n', &self.read(start, (end - start) as usize)) {
                return start + at as u64 + 1;
            }
            end = start;
        }
        from
    }

    /// The offset after the first newline from `offset` on, or `limit` if none comes before it.
    pub(super) fn next_line_start(&self, mut offset: u64, limit: u64) -> u64 {
        let mut size = 4096;
        while offset < limit {
            let bytes = self.read(offset, (limit - offset).min(size) as usize);
            match memchr::memchr(b'\n', &bytes) {
                Some(at) => return offset + at as u64 + 1,
                None if bytes.is_empty() => break,
                None => offset += bytes.len() as u64,
            }
            size = BLOCK;
        }
        limit
    }

    /// The indexed lines of the block that holds the start of `line`, as their first start and the one after them.
    pub fn block_of(&self, line: u64) -> Option<(Mark, Mark)> {
        let index = self.index.read();
        let after = index.marks.partition_point(|mark| mark.line <= line);
        let end = index.marks.get(after).copied().unwrap_or(index.extent.next);
        (line < end.line).then_some((*index.marks.get(after.checked_sub(1)?)?, end))
    }
}

impl Index {
    fn add(&mut self, start: Mark, end: Mark) {
        if end.offset <= self.extent.next.offset {
            return;
        }
        if self
            .marks
            .last()
            .is_none_or(|last| last.offset / BLOCK < start.offset / BLOCK)
        {
            self.marks.push(start);
        }
        self.extent = Extent {
            next: end,
            end: end.offset,
        };
    }
}
