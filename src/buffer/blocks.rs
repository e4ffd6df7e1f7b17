//! The parallel scan. A buffer is cut into fixed byte ranges, which are mapped on all cores and reduced in order.

use std::ops::{ControlFlow, Range};

use super::index::LineStart;
use super::pool::{self, Batching};
use super::{BLOCK, Buffer, LINE_CAP};

/// How far past a block to read for the end of its last line. Each size is tried only if the one before was too short.
const FIRST_LOOKAHEAD: usize = 1024;
const FURTHER_LOOKAHEADS: [usize; 2] = [8192, LINE_CAP];

const BATCHING: Batching = Batching {
    most_alone: 1,
    per_thread: 32,
};

/// The lines that start in one block.
pub struct Block<'a> {
    /// Whole lines, except that a very long last line is cut after at least `LINE_CAP` bytes.
    pub bytes: &'a [u8],
    /// The lines' range in the buffer, including any part that was cut.
    pub range: Range<u64>,
}

impl<'a> Block<'a> {
    /// Reads the lines that start in block `number` and lie in `within`, whose bounds are line starts. `bytes` is
    /// scratch space.
    fn read(
        buffer: &Buffer,
        number: u64,
        within: Range<u64>,
        bytes: &'a mut Vec<u8>,
    ) -> Option<Self> {
        let block_start = (number * BLOCK).max(within.start);
        let block_end = ((number + 1) * BLOCK).min(within.end);
        let starts_on_line = block_start == within.start;
        // The byte before the block shows whether a line starts at the block's first byte.
        let base = if starts_on_line {
            block_start
        } else {
            block_start - 1
        };
        let block_len = (block_end - base) as usize;
        let available = (within.end - base).min(u32::MAX.into()) as usize;
        let fill = |bytes: &mut Vec<u8>, filled: usize, lookahead: usize| {
            let wanted = available.min(block_len + lookahead);
            if bytes.len() < wanted {
                bytes.resize(wanted, 0);
            }
            filled + buffer.read_at(base + filled as u64, &mut bytes[filled..wanted])
        };

        let mut filled = fill(bytes, 0, FIRST_LOOKAHEAD);
        let last_byte = block_len.min(filled).checked_sub(1)?;
        let start = if starts_on_line {
            0
        } else {
            memchr::memchr(b'\n', &bytes[..last_byte])? + 1
        };
        for lookahead in FURTHER_LOOKAHEADS {
            if memchr::memchr(b'\n', &bytes[last_byte..filled]).is_none() {
                filled = fill(bytes, filled, lookahead);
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

    fn line_count(&self) -> u64 {
        let newlines = bytecount::count(self.bytes, b'\n') as u64;
        newlines + u64::from(!self.bytes.ends_with(b"\n"))
    }

    /// The bounds of the line around the byte at `position`, without its newline.
    fn line_around(&self, position: usize) -> Range<usize> {
        let (before, after) = self.bytes.split_at(position);
        let start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let end = position + memchr::memchr(b'\n', after).unwrap_or(after.len());
        start..end
    }

    /// Calls `visit` with each line's index in the block and its bytes.
    pub fn each_line(&self, mut visit: impl FnMut(u32, &[u8])) {
        self.lines_with(Some, |index, line| visit(index, &self.bytes[line]));
    }

    /// Calls `visit` with the index and the bounds of each line that holds a match. `find` is given the start of a
    /// line, and returns the position of the next match.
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

/// Runs `map` on each block from `from` up to `stop`, which is a line start or the buffer's end.
///
/// Blocks are mapped on the free cores, each with its own scratch space from `state`. `reduce` gets the results in
/// order, on this thread.
pub fn scan<S: Send, T: Send>(
    buffer: &Buffer,
    from: LineStart,
    stop: u64,
    state: impl Fn() -> S + Sync,
    map: impl Fn(&mut S, &Block) -> T + Sync,
    mut reduce: impl FnMut(Range<LineStart>, T) -> ControlFlow<()>,
) {
    if from.offset >= stop {
        return;
    }
    let blocks = from.offset / BLOCK..stop.div_ceil(BLOCK);
    let map_block = |(state, bytes): &mut (S, Vec<u8>), number: u64| {
        let block = Block::read(buffer, number, from.offset..stop, bytes)?;
        Some(MappedBlock {
            range: block.range.clone(),
            lines: block.line_count(),
            result: map(state, &block),
        })
    };
    let mut line = from.line;
    let reduce_block = |block: Option<MappedBlock<T>>| {
        let Some(block) = block else {
            return ControlFlow::Continue(());
        };
        let start = LineStart {
            line,
            offset: block.range.start,
        };
        line += block.lines;
        let offset = block.range.end;
        reduce(start..LineStart { line, offset }, block.result)
    };
    let scratch = || (state(), Vec::new());
    pool::map_in_order(blocks, BATCHING, scratch, map_block, reduce_block);
}

struct MappedBlock<T> {
    range: Range<u64>,
    lines: u64,
    result: T,
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
    use std::sync::{Barrier, LazyLock};
    use std::thread;

    use super::*;

    const LINE: &[u8] = b"a line that does not divide a block\n";
    const LINES: u64 = (4 * BATCHING.per_thread + 20) * BLOCK / LINE.len() as u64;

    static LONG: LazyLock<Buffer> = LazyLock::new(|| {
        let buffer = Buffer::spool();
        buffer.append(&LINE.repeat(LINES as usize)).unwrap();
        buffer
    });

    /// Scans the long buffer up to `stop`, with no scratch space.
    fn scan_to<T: Send>(
        stop: u64,
        map: impl Fn(&Block) -> T + Sync,
        reduce: impl FnMut(Range<LineStart>, T) -> ControlFlow<()>,
    ) {
        scan(
            &LONG,
            LineStart::START,
            stop,
            || (),
            |(), block| map(block),
            reduce,
        );
    }

    /// Checks that the blocks come in order with none missing, and calls `on_block` as each is mapped.
    fn scan_all(on_block: impl Fn() + Sync) {
        let mut next = LineStart::START;
        let map = |block: &Block| {
            on_block();
            block.range.clone()
        };
        scan_to(LONG.len(), map, |lines, range| {
            assert_eq!(lines.start, next);
            assert_eq!(range, lines.start.offset..lines.end.offset);
            next = lines.end;
            ControlFlow::Continue(())
        });
        assert_eq!(next.line, LINES + 1);
        assert_eq!(next.offset, LONG.len());
    }

    #[test]
    fn blocks_are_reduced_in_order_across_batches() {
        scan_all(|| ());
    }

    #[test]
    fn a_single_block_is_mapped_on_the_calling_thread() {
        let map = |_: &Block| thread::current().id();
        let stop = LONG.next_line_start(BLOCK / 2, LONG.len());
        scan_to(stop, map, |_, mapper| {
            assert_eq!(mapper, thread::current().id());
            ControlFlow::Continue(())
        });
    }

    #[test]
    fn a_scan_that_is_stopped_has_mapped_two_batches_at_most() {
        let mapped = AtomicU64::new(0);
        let mut reduced = 0;
        let map = |_: &Block| mapped.fetch_add(1, Ordering::Relaxed);
        scan_to(LONG.len(), map, |_, _| {
            reduced += 1;
            ControlFlow::Break(())
        });
        assert_eq!(reduced, 1);
        assert!(mapped.into_inner() <= 2 * BATCHING.per_thread * pool::threads() as u64);
    }

    #[test]
    fn no_more_logs_are_scanned_at_once_than_there_are_threads() {
        let open = AtomicUsize::new(0);
        let logs: Vec<usize> = (0..3 * pool::threads()).collect();
        let results = pool::map(logs.clone(), |log| {
            assert!(open.fetch_add(1, Ordering::SeqCst) < pool::threads());
            scan_all(|| ());
            open.fetch_sub(1, Ordering::SeqCst);
            log
        });
        assert_eq!(results, logs);
    }

    #[test]
    fn a_scan_does_not_wait_for_a_pool_that_is_busy() {
        let has_started = Barrier::new(2);
        let gate = parking_lot::RwLock::new(());
        thread::scope(|scope| {
            let closed = gate.write();
            scope.spawn(|| {
                pool::map((0..pool::threads() + 1).collect(), |item| {
                    if item == 0 {
                        has_started.wait();
                    }
                    drop(gate.read());
                })
            });
            has_started.wait();
            scan_all(|| ());
            drop(closed);
        });
    }
}
