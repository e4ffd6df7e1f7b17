//! Fixed byte ranges mapped on all cores, and reduced in order.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering};

pub use super::block::Block;

use super::index::Mark;
use super::{BLOCK, Buffer, pool};

/// Up to this many blocks take less time than waking another thread is worth.
const FEW_BLOCKS: u64 = 8;
/// How many blocks are mapped before the threads meet. The results of two such windows are held at a time.
const WINDOW: u64 = 64;

/// Runs `map` on each block of the lines from `from` up to `stop`, which is the start of a line or the buffer's end.
/// That is done on the cores that are free, each with a scratch space made by `state`. `reduce` gets the results in
/// order, on this thread.
pub fn scan<S: Send, T: Send>(
    buffer: &Buffer,
    from: Mark,
    stop: u64,
    state: impl Fn() -> S + Sync,
    map: impl Fn(&mut S, &Block) -> T + Sync,
    reduce: impl FnMut(Range<Mark>, T) -> ControlFlow<()>,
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
        worker.mapped.push(Mapped {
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
        let window = Window::new(first..blocks.end.min(first + WINDOW));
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
struct Window {
    next: AtomicU64,
    end: u64,
}

impl Window {
    fn new(blocks: Range<u64>) -> Self {
        Self {
            next: AtomicU64::new(blocks.start),
            end: blocks.end,
        }
    }

    fn take(&self) -> Option<u64> {
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        if number < self.end {
            Some(number)
        } else {
            None
        }
    }

    fn close(&self) {
        self.next.store(self.end, Ordering::Relaxed);
    }
}

/// What one thread needs to map blocks. It is kept from window to window.
struct Worker<S, T> {
    bytes: Vec<u8>,
    /// `None` until the worker gets a block.
    state: Option<S>,
    mapped: Vec<Mapped<T>>,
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

struct Mapped<T> {
    range: Range<u64>,
    lines: u64,
    result: T,
}

/// Puts mapped blocks in order, and numbers their lines.
struct Reducer<T, R> {
    reduce: R,
    waiting: Vec<Mapped<T>>,
    /// The number of the first line of the next block.
    line: u64,
    has_stopped: bool,
}

impl<T, R: FnMut(Range<Mark>, T) -> ControlFlow<()>> Reducer<T, R> {
    fn reduce_waiting(&mut self) {
        self.waiting.sort_by_key(|block| block.range.start);
        for block in self.waiting.drain(..) {
            let start = Mark {
                line: self.line,
                offset: block.range.start,
            };
            let end = Mark {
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
        reduce: impl FnMut(Range<Mark>, T) -> ControlFlow<()>,
    ) {
        scan(
            &LONG,
            Mark::START,
            stop,
            || (),
            |(), block| map(block),
            reduce,
        );
    }

    /// Checks that the blocks come in order with none missing, and calls `on_block` as each is mapped.
    fn scan_all(on_block: impl Fn() + Sync) {
        let mut next = Mark::START;
        let map = |block: &Block| {
            on_block();
            block.range.clone()
        };
        scan_to(LONG.len(), map, |marks, range| {
            assert_eq!(marks.start, next);
            assert_eq!(range, marks.start.offset..marks.end.offset);
            next = marks.end;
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
