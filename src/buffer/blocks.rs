//! Fixed byte ranges dealt to stateless workers on all cores, and taken back in order.

use std::ops::{ControlFlow, Range};
use std::sync::{Arc, LazyLock, mpsc};
use std::thread;

use super::{BLOCK, Buffer, LINE_CAP, Mark};

/// Blocks handed over at a time: waking a thread for each one costs more than reading it.
const BATCH: u64 = 8;
/// In batches.
const SHORT_SCAN: u64 = 16;

pub static CORES: LazyLock<usize> = LazyLock::new(|| {
    thread::available_parallelism()
        .map_or(1, usize::from)
        .min(16)
});

/// The lines that start in one block.
pub struct Block<'a> {
    /// Whole lines, except that the last is cut after at least `LINE_CAP` bytes if it is very long.
    pub bytes: &'a [u8],
    /// Where in the buffer the lines are, with all of the last.
    pub range: Range<u64>,
}

impl Block<'_> {
    pub fn is_cut(&self) -> bool {
        self.range.end - self.range.start > self.bytes.len() as u64
    }

    /// The bounds of the line around the byte at `at`, without its newline.
    pub fn line_around(&self, at: usize) -> Range<usize> {
        let start = memchr::memrchr(b'\n', &self.bytes[..at]).map_or(0, |newline| newline + 1);
        start
            ..memchr::memchr(b'\n', &self.bytes[at..])
                .map_or(self.bytes.len(), |newline| at + newline)
    }

    /// Calls `visit` with the index in the block and the bounds of each line in which `find` finds a position.
    /// `find` is given where to start, which is always the start of a line.
    pub fn lines_with(
        &self,
        mut find: impl FnMut(usize) -> Option<usize>,
        mut visit: impl FnMut(u32, Range<usize>),
    ) {
        let (mut from, mut index) = (0, 0);
        while from < self.bytes.len()
            && let Some(at) = find(from)
        {
            let line = self.line_around(at);
            index += bytecount::count(&self.bytes[from..line.start], b'\n') as u32;
            from = line.end + 1;
            visit(index, line);
            index += 1;
        }
    }
}

/// Runs `map` on each block of lines from `from` up to the line start or end of buffer `stop`, on all cores, and
/// `reduce` on the results in order, on this thread. Each worker makes its scratch space with `state`.
pub fn scan<S, T: Send>(
    buffer: &Buffer,
    from: Mark,
    stop: u64,
    state: impl Fn() -> S + Sync,
    map: impl Fn(&mut S, &Block) -> T + Sync,
    mut reduce: impl FnMut(Range<Mark>, T) -> ControlFlow<()>,
) {
    if from.offset >= stop {
        return;
    }
    let blocks = from.offset / BLOCK..stop.div_ceil(BLOCK);
    let batches = (blocks.end - blocks.start).div_ceil(BATCH);
    let work = |batch: u64, bytes: &mut Vec<u8>, state: &mut S| -> Vec<(Range<u64>, u64, T)> {
        let first = blocks.start + batch * BATCH;
        let results = (first..blocks.end.min(first + BATCH)).filter_map(|number| {
            let block = read(buffer, number, from.offset..stop, bytes)?;
            let lines =
                bytecount::count(block.bytes, b'\n') + usize::from(!block.bytes.ends_with(b"\n"));
            Some((block.range.clone(), lines as u64, map(state, &block)))
        });
        results.collect()
    };
    let mut line = from.line;
    let mut take = |results: Vec<(Range<u64>, u64, T)>| {
        results.into_iter().try_for_each(|(range, lines, result)| {
            line += lines;
            reduce(
                Mark {
                    line: line - lines,
                    offset: range.start,
                }..Mark {
                    line,
                    offset: range.end,
                },
                result,
            )
        })
    };

    // Among many short logs, each has a core already, and new threads would only start with cold caches.
    static SCANS: LazyLock<Arc<()>> = LazyLock::new(Arc::default);
    let this_scan = SCANS.clone();
    let is_crowded = Arc::strong_count(&this_scan) > 2 && batches <= SHORT_SCAN;
    let workers = if is_crowded {
        1
    } else {
        batches.min(*CORES as u64)
    };
    if workers == 1 {
        let (mut bytes, mut state) = (Vec::new(), state());
        let _ = (0..batches).try_for_each(|batch| take(work(batch, &mut bytes, &mut state)));
        return;
    }
    thread::scope(|scope| {
        let spawn = |worker| {
            let (sender, receiver) = mpsc::sync_channel(2);
            let (work, state) = (&work, &state);
            scope.spawn(move || {
                let (mut bytes, mut state) = (Vec::new(), state());
                let mut own = (worker..batches).step_by(workers as usize);
                let _ = own.try_for_each(|batch| sender.send(work(batch, &mut bytes, &mut state)));
            });
            receiver
        };
        let receivers: Vec<_> = (0..workers).map(spawn).collect();
        let _ = receivers
            .iter()
            .cycle()
            .map_while(|receiver| receiver.recv().ok())
            .try_for_each(&mut take);
    });
}

/// Reads the lines that start both in block `number` and in `within`, whose bounds are line starts.
fn read<'a>(
    buffer: &Buffer,
    number: u64,
    within: Range<u64>,
    bytes: &'a mut Vec<u8>,
) -> Option<Block<'a>> {
    let own = (number * BLOCK).max(within.start)..((number + 1) * BLOCK).min(within.end);
    // One byte earlier, to see whether a line starts on the block's first byte.
    let base = own.start - u64::from(own.start > within.start);
    let own_len = (own.end - base) as usize;
    let fill = |bytes: &mut Vec<u8>, filled: usize, wanted: usize| {
        let wanted = wanted.min((within.end - base).min(u32::MAX.into()) as usize);
        if bytes.len() < wanted {
            bytes.resize(wanted, 0);
        }
        filled + buffer.read_at(base + filled as u64, &mut bytes[filled..wanted])
    };

    let mut filled = fill(bytes, 0, own_len + 1024);
    let last = own_len.min(filled).checked_sub(1)?;
    let start = if base == own.start {
        0
    } else {
        memchr::memchr(b'\n', &bytes[..last])? + 1
    };
    for reach in [8192, LINE_CAP] {
        if memchr::memchr(b'\n', &bytes[last..filled]).is_none() {
            filled = fill(bytes, filled, own_len + reach);
        }
    }
    let (end, range_end) = match memchr::memchr(b'\n', &bytes[last..filled]) {
        Some(at) => (last + at + 1, base + (last + at + 1) as u64),
        None => (
            filled,
            buffer.next_line_start(base + filled as u64, within.end),
        ),
    };
    Some(Block {
        bytes: &bytes[start..end],
        range: base + start as u64..range_end,
    })
}
