//! The whole lines that start in one fixed range of a buffer's bytes.

use std::ops::Range;

use super::{BLOCK, Buffer, LINE_CAP};

/// How far past a block is read to find the end of its last line. Each is tried only if the one before was too short.
const FIRST_REACH: usize = 1024;
const FURTHER_REACHES: [usize; 2] = [8192, LINE_CAP];

/// The lines that start in one block.
pub struct Block<'a> {
    /// Whole lines, except that the last is cut after at least `LINE_CAP` bytes if it is very long.
    pub bytes: &'a [u8],
    /// Where in the buffer the lines are, with all of the last.
    pub range: Range<u64>,
}

impl<'a> Block<'a> {
    /// Reads the lines that start both in block `number` and in `within`, whose bounds are line starts.
    /// `bytes` is scratch space.
    pub(super) fn read(
        buffer: &Buffer,
        number: u64,
        within: Range<u64>,
        bytes: &'a mut Vec<u8>,
    ) -> Option<Self> {
        let block_start = (number * BLOCK).max(within.start);
        let block_end = ((number + 1) * BLOCK).min(within.end);
        let starts_on_line = block_start == within.start;
        // The byte before the block shows whether a line starts on the block's first.
        let base = if starts_on_line {
            block_start
        } else {
            block_start - 1
        };
        let block_len = (block_end - base) as usize;
        let available = (within.end - base).min(u32::MAX.into()) as usize;
        let fill = |bytes: &mut Vec<u8>, filled: usize, reach: usize| {
            let wanted = available.min(block_len + reach);
            if bytes.len() < wanted {
                bytes.resize(wanted, 0);
            }
            filled + buffer.read_at(base + filled as u64, &mut bytes[filled..wanted])
        };

        let mut filled = fill(bytes, 0, FIRST_REACH);
        let last_byte = block_len.min(filled).checked_sub(1)?;
        let start = if starts_on_line {
            0
        } else {
            memchr::memchr(b'\n', &bytes[..last_byte])? + 1
        };
        for reach in FURTHER_REACHES {
            if memchr::memchr(b'\n', &bytes[last_byte..filled]).is_none() {
                filled = fill(bytes, filled, reach);
            }
        }

        let range_start = base + start as u64;
        let Some(newline) = memchr::memchr(b'\n', &bytes[last_byte..filled]) else {
            let line_end = buffer.next_line_start(base + filled as u64, within.end);
            return Some(Self {
                bytes: &bytes[start..filled],
                range: range_start..line_end,
            });
        };
        let end = last_byte + newline + 1;
        Some(Self {
            bytes: &bytes[start..end],
            range: range_start..base + end as u64,
        })
    }

    pub fn is_cut(&self) -> bool {
        self.range.end - self.range.start > self.bytes.len() as u64
    }

    pub(super) fn line_count(&self) -> u64 {
        let newlines = bytecount::count(self.bytes, b'\n') as u64;
        if self.bytes.ends_with(b"\n") {
            newlines
        } else {
            newlines + 1
        }
    }

    /// The bounds of the line around the byte at `position`, without its newline.
    pub fn line_around(&self, position: usize) -> Range<usize> {
        let (before, after) = self.bytes.split_at(position);
        let start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let end = position + memchr::memchr(b'\n', after).unwrap_or(after.len());
        start..end
    }

    /// Calls `visit` with the index in the block and the bytes of each line.
    pub fn each_line(&self, mut visit: impl FnMut(u32, &[u8])) {
        self.lines_with(Some, |index, line| visit(index, &self.bytes[line]));
    }

    /// Calls `visit` with the index in the block and the bounds of each line in which `find` finds a position.
    /// `find` is given where to start, which is always the start of a line.
    pub fn lines_with(
        &self,
        mut find: impl FnMut(usize) -> Option<usize>,
        mut visit: impl FnMut(u32, Range<usize>),
    ) {
        let mut from = 0;
        let mut index = 0;
        while from < self.bytes.len()
            && let Some(position) = find(from)
        {
            let line = self.line_around(position);
            index += bytecount::count(&self.bytes[from..line.start], b'\n') as u32;
            from = line.end + 1;
            visit(index, line);
            index += 1;
        }
    }
}
