//! Reads lines by number, through a small cache of blocks.

use std::ops::{ControlFlow, Range, RangeInclusive};
use std::sync::Arc;

use super::blocks::{self, Block};
use super::index::LineStart;
use super::newlines::find_newlines;
use super::{BLOCK, Buffer, LINE_CAP};

const CACHED_BLOCKS: usize = 4;

pub struct Lines {
    buffer: Arc<Buffer>,
    /// The most recently used block comes first.
    cache: Vec<CachedBlock>,
    unfinished: Vec<u8>,
}

impl Lines {
    pub fn new(buffer: Arc<Buffer>) -> Self {
        Self {
            buffer,
            cache: Vec::new(),
            unfinished: Vec::new(),
        }
    }

    pub fn buffer(&self) -> &Arc<Buffer> {
        &self.buffer
    }

    /// The first `LINE_CAP` bytes of a line, without its newline. Empty for a line that does not exist.
    pub fn get(&mut self, line: u64) -> &[u8] {
        if !self.load(line) {
            let range = self.range(line);
            let len = (range.end - range.start).min(LINE_CAP as u64);
            self.unfinished = self.buffer.read(range.start, len as usize);
            return &self.unfinished;
        }
        let block = &self.cache[0];
        let bytes = &block.bytes[block.bounds(line)];
        &bytes[..bytes.len().min(LINE_CAP)]
    }

    /// The range of a whole line in the buffer, without its newline.
    pub fn range(&mut self, line: u64) -> Range<u64> {
        // Get the extent first: the line may be finished and indexed right after `load` misses it.
        let extent = self.buffer.extent();
        if !self.load(line) {
            return if line == extent.next.line {
                extent.next.offset..extent.end
            } else {
                0..0
            };
        }
        let block = &self.cache[0];
        let bounds = block.bounds(line);
        let start = block.start.offset + bounds.start as u64;
        if bounds.end < block.bytes.len() || line + 1 < block.end.line {
            return start..block.start.offset + bounds.end as u64;
        }
        // The block's last line may be cut, so its end is taken from the index.
        let mut end = block.end.offset;
        if self.buffer.read(end - 1, 1) == b"\n" {
            end -= 1;
        }
        start..end.max(start)
    }

    /// The line that holds the byte at `offset`, or else the last line.
    pub fn line_at(&mut self, offset: u64) -> u64 {
        let (mut first, mut last) = (1, self.buffer.extent().lines());
        while first < last {
            let middle = first.midpoint(last);
            if self.range(middle).end < offset {
                first = middle + 1;
            } else {
                last = middle;
            }
        }
        first
    }

    /// Moves the block with `line` to the front of the cache. Returns false if the line is not indexed.
    fn load(&mut self, line: u64) -> bool {
        if let Some(position) = self.cache.iter().position(|block| block.holds(line)) {
            self.cache[..=position].rotate_right(1);
            return true;
        }
        let Some(lines) = self.buffer.index.read().block_of(line) else {
            return false;
        };
        let spare = if self.cache.len() == CACHED_BLOCKS {
            self.cache.pop()
        } else {
            None
        };
        self.cache
            .insert(0, CachedBlock::read(&self.buffer, lines, spare));
        true
    }

    /// Runs `blocks::scan` on the finished lines in `range`. `reduce` also gets the number of each block's first line.
    pub fn scan<S: Send, T: Send>(
        &mut self,
        range: RangeInclusive<u64>,
        state: impl Fn() -> S + Sync,
        map: impl Fn(&mut S, &Block) -> T + Sync,
        mut reduce: impl FnMut(u64, T) -> ControlFlow<()>,
    ) {
        let from = LineStart {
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

struct CachedBlock {
    start: LineStart,
    end: LineStart,
    bytes: Vec<u8>,
    /// The position of each newline in `bytes`. A last line that is cut or unterminated has none.
    newlines: Vec<u32>,
}

impl CachedBlock {
    /// Reuses the allocations of `spare`, if there is one.
    fn read(buffer: &Buffer, lines: Range<LineStart>, spare: Option<Self>) -> Self {
        let memory = spare.map(|spare| (spare.bytes, spare.newlines));
        let (mut bytes, mut newlines) = memory.unwrap_or_default();
        let len = (lines.end.offset - lines.start.offset).min(BLOCK + LINE_CAP as u64);
        bytes.resize(len as usize, 0);
        let count = buffer.read_at(lines.start.offset, &mut bytes);
        bytes.truncate(count);
        find_newlines(&bytes, &mut newlines);
        Self {
            start: lines.start,
            end: lines.end,
            bytes,
            newlines,
        }
    }

    fn holds(&self, line: u64) -> bool {
        (self.start.line..self.end.line).contains(&line)
    }

    /// The range of a line in `bytes`, without its newline.
    fn bounds(&self, line: u64) -> Range<usize> {
        let index = (line - self.start.line) as usize;
        if index == 0 {
            return 0..self.line_end(0);
        }
        let start = (self.line_end(index - 1) + 1).min(self.bytes.len());
        start..self.line_end(index)
    }

    fn line_end(&self, index: usize) -> usize {
        match self.newlines.get(index) {
            Some(&newline) => newline as usize,
            None => self.bytes.len(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn line_length() -> impl Strategy<Value = usize> {
        let block = BLOCK as usize;
        prop_oneof![4 => 0..40usize, 1 => block - 3..block + 3, 1 => 0..3 * block]
    }

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn lines_are_those_of_a_plain_split_however_the_bytes_arrive(
            lengths in prop::collection::vec(line_length(), 1..30),
            piece in 1000..700_000usize,
            budget in 1..2_000_000u64,
        ) {
            let wanted: Vec<_> = lengths.iter().zip(b'A'..).map(|(&length, byte)| vec![byte; length]).collect();
            let text = wanted.join(&b'\n');
            let buffer = Arc::new(Buffer::spool());
            let mut next = LineStart::START;
            let mut index = || loop {
                let progress = buffer.index(next, budget);
                next = progress.next;
                if progress.is_caught_up { break; }
            };
            for piece in text.chunks(piece) {
                buffer.append(piece).unwrap();
                index();
            }
            buffer.close();
            index();

            let count = wanted.len() - usize::from(lengths.last() == Some(&0));
            prop_assert_eq!(buffer.extent().lines(), count as u64);
            let mut lines = Lines::new(buffer.clone());
            let mut offset = 0;
            for (number, line) in (1..).zip(&wanted[..count]) {
                prop_assert!(lines.get(number) == &line[..line.len().min(LINE_CAP)]);
                prop_assert_eq!(lines.range(number), offset..offset + line.len() as u64);
                offset += line.len() as u64 + 1;
            }
        }
    }
}
