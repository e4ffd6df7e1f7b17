//! How many hits each block of a log has, as far as it has been searched.

use std::ops::Range;
use std::sync::{Arc, Weak};

use crate::analysis::Log;
use crate::buffer::{BLOCK, Buffer, Mark};

pub struct Tally {
    /// Weak, so that a search does not keep a log that has been replaced.
    buffer: Weak<Buffer>,
    /// Where the search goes on.
    pub next: Mark,
    /// Only those with hits, in order.
    blocks: Vec<CountedBlock>,
}

struct CountedBlock {
    range: Range<Mark>,
    /// The hits in it and in all blocks before it.
    total: u64,
}

/// A place among the blocks with hits.
pub struct Place {
    pub hits_before: u64,
    /// `None` past the last one.
    pub block: Option<Range<Mark>>,
}

impl Tally {
    pub fn new(log: &Log) -> Self {
        Self {
            buffer: Arc::downgrade(&log.buffer),
            next: Mark::START,
            blocks: Vec::new(),
        }
    }

    pub fn is_of(&self, log: &Log) -> bool {
        self.buffer.as_ptr() == Arc::as_ptr(&log.buffer)
    }

    /// Counts the next block.
    pub fn add(&mut self, range: Range<Mark>, hits: u64) {
        self.next = range.end;
        if hits == 0 {
            return;
        }
        // A live log comes in small pieces, which are joined up to a block's size.
        if let Some(last) = self.blocks.last_mut()
            && last.range.start.offset / BLOCK == range.start.offset / BLOCK
        {
            last.range.end = range.end;
            last.total += hits;
            return;
        }
        let total = self.blocks.last().map_or(0, |last| last.total) + hits;
        self.blocks.push(CountedBlock { range, total });
    }

    /// That of the first block that ends after `line`.
    pub fn place_of_line(&self, line: u64) -> Place {
        let index = self
            .blocks
            .partition_point(|block| block.range.end.line <= line);
        self.place(index)
    }

    /// That of the block of the hit with `rank` others before it.
    pub fn place_of_hit(&self, rank: u64) -> Place {
        let index = self.blocks.partition_point(|block| block.total <= rank);
        self.place(index)
    }

    fn place(&self, index: usize) -> Place {
        Place {
            hits_before: self.blocks[..index].last().map_or(0, |block| block.total),
            block: self.blocks.get(index).map(|block| block.range.clone()),
        }
    }
}
