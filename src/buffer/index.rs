//! The sparse line index: one entry a block, so that memory does not grow with lines.

use std::ops::Range;

use super::BLOCK;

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
        let has_unfinished_line = self.end != self.next.offset;
        if has_unfinished_line {
            self.next.line
        } else {
            self.next.line - 1
        }
    }
}

pub struct Index {
    /// The first line that starts in each block in which any does.
    marks: Vec<Mark>,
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

impl Index {
    /// Adds the lines of one block, unless an earlier scan has.
    pub fn add(&mut self, lines: Range<Mark>) {
        if lines.end.offset <= self.extent.next.offset {
            return;
        }
        let block = lines.start.offset / BLOCK;
        let last_block = self.marks.last().map(|last| last.offset / BLOCK);
        if last_block.is_none_or(|last_block| last_block < block) {
            self.marks.push(lines.start);
        }
        self.extent = Extent {
            next: lines.end,
            end: lines.end.offset,
        };
    }

    /// The indexed lines of the block that holds the start of `line`.
    pub fn block_of(&self, line: u64) -> Option<Range<Mark>> {
        let after = self.marks.partition_point(|mark| mark.line <= line);
        let start = *self.marks[..after].last()?;
        let end = self.marks.get(after).copied().unwrap_or(self.extent.next);
        if line >= end.line {
            return None;
        }
        Some(start..end)
    }
}
