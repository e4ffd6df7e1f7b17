//! The parallel scan. A buffer is cut into fixed byte ranges, which are mapped on all cores and reduced in order.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering};

use super::index::LineStart;
use super::{BLOCK, Buffer, LINE_CAP, pool};

/// How far past a block to read for the end of its last line. Each size is tried only if the one before was too short.
const FIRST_LOOKAHEAD: usize = 1024;
const FURTHER_LOOKAHEADS: [usize; 2] = [8192, LINE_CAP];

/// Up to this many blocks are scanned on the calling thread, since waking another would cost more.
const FEW_BLOCKS: u64 = 8;
/// How many blocks are mapped before the threads synchronise. At most two windows of results are held at a time.
const WINDOW: u64 = 64;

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
    reduce: impl FnMut(Range<LineStart>, T) -> ControlFlow<()>,
) {
    if from.offset >= stop {
        return;
    }
    let blocks = from.offset / BLOCK..stop.div_ceil(BLOCK);
    let map_block = |worker: &mut Worker<S, T>, number: u64| {
        let Some(block) = Block::read(buffer, number, from.offset..stop, &mut worker.bytes) else {
            return;
        };
        let state = worker.state.get_or_insert_with(&state);
        worker.mapped.push(MappedBlock {
            range: block.range.clone(),
            lines: block.line_count(),
            result: map(state, &block),
        });
    };

    let mut lead = Worker::new();
    let mut helpers = Vec::new();
    if blocks.end - blocks.start > FEW_BLOCKS {
        helpers.resize_with(pool::threads() - 1, Worker::new);
    }
    let mut reducer = Reducer {
        reduce,
        waiting: Vec::new(),
        line: from.line,
        has_stopped: false,
    };
    for first in blocks.clone().step_by(WINDOW as usize) {
        let window = BlockWindow::new(first..blocks.end.min(first + WINDOW));
        let map_window = |worker: &mut Worker<S, T>| {
            while let Some(number) = window.take() {
                map_block(worker, number);
            }
        };
        // The helpers start on this window while this thread reduces the one before.
        pool::share(&mut helpers, map_window, || {
            reducer.reduce_waiting();
            if reducer.has_stopped {
                window.close();
            }
            map_window(&mut lead);
        });
        if reducer.has_stopped {
            return;
        }
        reducer.waiting.append(&mut lead.mapped);
        for helper in &mut helpers {
            reducer.waiting.append(&mut helper.mapped);
        }
    }
    reducer.reduce_waiting();
}

/// The numbers of the blocks that are mapped together. Each goes to the first worker that asks.
struct BlockWindow {
    next: AtomicU64,
    end: u64,
}

impl BlockWindow {
    fn new(blocks: Range<u64>) -> Self {
        Self {
            next: AtomicU64::new(blocks.start),
            end: blocks.end,
        }
    }

    fn take(&self) -> Option<u64> {
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        (number < self.end).then_some(number)
    }

    fn close(&self) {
        self.next.store(self.end, Ordering::Relaxed);
    }
}

/// A thread's scratch space and results, reused from window to window.
struct Worker<S, T> {
    bytes: Vec<u8>,
    /// `None` until the worker gets a block.
    state: Option<S>,
    mapped: Vec<MappedBlock<T>>,
}

impl<S, T> Worker<S, T> {
    fn new() -> Self {
        Self {
            bytes: Vec::new(),
            state: None,
            mapped: Vec::new(),
        }
    }
}

struct MappedBlock<T> {
    range: Range<u64>,
    lines: u64,
    result: T,
}

/// Puts mapped blocks in order, and numbers their lines.
struct Reducer<T, R> {
    reduce: R,
    waiting: Vec<MappedBlock<T>>,
    /// The number of the first line of the next block.
    line: u64,
    has_stopped: bool,
}

impl<T, R: FnMut(Range<LineStart>, T) -> ControlFlow<()>> Reducer<T, R> {
    fn reduce_waiting(&mut self) {
        self.waiting.sort_by_key(|block| block.range.start);
        for block in self.waiting.drain(..) {
            let start = LineStart {
                line: self.line,
                offset: block.range.start,
            };
            let end = LineStart {
                line: self.line + block.lines,
                offset: block.range.end,
            };
            self.line = end.line;
            if (self.reduce)(start..end, block.result).is_break() {
                self.has_stopped = true;
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::{Barrier, LazyLock};
    use std::thread;

    use super::*;

    const LINE: &[u8] = b"a line that does not divide a block\n";
    const LINES: u64 = (2 * WINDOW + 20) * BLOCK / LINE.len() as u64;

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
    fn blocks_are_reduced_in_order_across_windows() {
        scan_all(|| ());
    }

    #[test]
    fn a_few_blocks_are_mapped_on_the_calling_thread() {
        let map = |_: &Block| thread::current().id();
        let stop = LONG.next_line_start(4 * BLOCK, LONG.len());
        scan_to(stop, map, |_, mapper| {
            assert_eq!(mapper, thread::current().id());
            ControlFlow::Continue(())
        });
    }

    #[test]
    fn a_scan_that_is_stopped_has_mapped_two_windows_at_most() {
        let mapped = AtomicU64::new(0);
        let mut reduced = 0;
        let map = |_: &Block| mapped.fetch_add(1, Ordering::Relaxed);
        scan_to(LONG.len(), map, |_, _| {
            reduced += 1;
            ControlFlow::Break(())
        });
        assert_eq!(reduced, 1);
        assert!(mapped.into_inner() <= 2 * WINDOW);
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
