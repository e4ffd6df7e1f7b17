//! A search on a thread of its own. It keeps a count for each block and finds the lines again when they are asked
//! for, so that a million hits cost no memory.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak, mpsc};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::LineFilter;
use crate::buffer::blocks::{self, Block};
use crate::buffer::{BLOCK, Buffer, LineStart};
use crate::engine::{Log, Progress, Report, stop_if};
use crate::model::{LogId, Span};

const MOST_CACHED: usize = 128;

/// The result of looking for a hit in a span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    Line(u64),
    Nothing,
    /// The search has not got that far.
    Pending,
}

pub struct Search {
    shared: Arc<SharedState>,
    requests: mpsc::Sender<SearchRequest>,
    /// The line numbers of the hits in recently used blocks.
    cache: RefCell<HashMap<BlockKey, Rc<[u64]>>>,
}

impl Drop for Search {
    fn drop(&mut self) {
        self.shared.cancelled.store(true, Ordering::Relaxed);
    }
}

impl Search {
    /// `prepare` builds the filter on the search's thread, and may poll its argument to see if the search was
    /// cancelled. `wake` is called when there are new results.
    pub fn start(
        prepare: impl FnOnce(&dyn Fn() -> bool) -> Arc<dyn LineFilter> + Send + 'static,
        wake: impl Fn() + Send + 'static,
    ) -> Self {
        let shared = Arc::new(SharedState::default());
        let (requests, received) = mpsc::channel();
        let of_thread = shared.clone();
        std::thread::spawn(move || {
            let is_cancelled = || of_thread.is_cancelled();
            let filter = of_thread.filter.get_or_init(|| prepare(&is_cancelled));
            of_thread.serve(filter.as_ref(), &received, &wake);
        });
        Self {
            shared,
            requests,
            cache: RefCell::default(),
        }
    }

    /// `None` until the search's thread has made it.
    pub fn line_filter(&self) -> Option<Arc<dyn LineFilter>> {
        self.shared.filter.get().cloned()
    }

    /// Asks the thread to search the indexed part of `logs`, in that order.
    pub fn cover(&self, report: &Arc<Report>, logs: Vec<LogId>) {
        let report = report.clone();
        let _ = self.requests.send(SearchRequest { report, logs });
    }

    /// A log that has not been searched has empty counts.
    fn with_counts<T>(&self, id: LogId, log: &Log, read: impl FnOnce(&HitCounts) -> T) -> T {
        match self.shared.counts_by_log.lock().get(&id) {
            Some(counts) if counts.is_of(log) => read(counts),
            _ => read(&HitCounts::new(log)),
        }
    }

    pub fn progress(&self, report: &Report, logs: &[LogId]) -> Progress {
        let counts_by_log = self.shared.counts_by_log.lock();
        let mut sum = Progress::default();
        for id in logs {
            let log = &report.logs[*id];
            let counts = counts_by_log.get(id).filter(|counts| counts.is_of(log));
            sum.done_bytes += counts.map_or(0, |counts| counts.next.offset);
            sum.all_bytes += log.buffer.extent().next.offset;
        }
        sum
    }

    pub fn logs_with_hits(&self) -> FxHashSet<LogId> {
        let counts_by_log = self.shared.counts_by_log.lock();
        let with_hits = counts_by_log
            .iter()
            .filter(|(_, counts)| !counts.blocks.is_empty());
        with_hits.map(|(&id, _)| id).collect()
    }

    /// The lines of a block's hits.
    fn hits(&self, id: LogId, log: &Log, block: &Range<LineStart>) -> Rc<[u64]> {
        let Some(filter) = self.shared.filter.get() else {
            return Rc::default();
        };
        let mut cache = self.cache.borrow_mut();
        if cache.len() > MOST_CACHED {
            cache.clear();
        }
        let key = (id, block.start.offset..block.end.offset);
        let find_hits = || hits_in_block(filter.as_ref(), log, block).into();
        cache.entry(key).or_insert_with(find_hits).clone()
    }

    /// How many hits there are before `line`.
    fn rank(&self, id: LogId, log: &Log, line: u64) -> u64 {
        let position = self.with_counts(id, log, |counts| counts.position_of_line(line));
        let mut rank = position.hits_before;
        if let Some(block) = position.block
            && block.start.line < line
        {
            let hits = self.hits(id, log, &block);
            rank += hits.partition_point(|&hit| hit < line) as u64;
        }
        rank
    }

    /// The hit with `rank` others before it in the log.
    fn select(&self, id: LogId, log: &Log, rank: u64) -> Option<u64> {
        let position = self.with_counts(id, log, |counts| counts.position_of_hit(rank));
        let hits = self.hits(id, log, &position.block?);
        hits.get((rank - position.hits_before) as usize).copied()
    }

    pub fn count(&self, report: &Report, span: Span) -> u64 {
        let log = &report.logs[span.log];
        let up_to_end = self.rank(span.log, log, span.last.saturating_add(1));
        let before_start = self.rank(span.log, log, span.first);
        up_to_end.saturating_sub(before_start)
    }

    /// The hit in `span` that has `skip` others before it.
    pub fn nth(&self, report: &Report, span: Span, skip: u64) -> Option<u64> {
        let log = &report.logs[span.log];
        let before_start = self.rank(span.log, log, span.first);
        let line = self.select(span.log, log, before_start + skip);
        line.filter(|&line| line <= span.last)
    }

    /// The last hit in `span` so far, without waiting for the search to reach the span's end.
    pub fn last_so_far(&self, report: &Report, span: Span) -> Option<u64> {
        let log = &report.logs[span.log];
        let up_to_end = self.rank(span.log, log, span.last.saturating_add(1));
        let line = self.select(span.log, log, up_to_end.checked_sub(1)?);
        line.filter(|&line| line >= span.first)
    }

    pub fn first_hit(&self, report: &Report, span: Span) -> Lookup {
        let is_pending = self.is_pending(report, span);
        match self.nth(report, span, 0) {
            Some(line) => Lookup::Line(line),
            None if is_pending => Lookup::Pending,
            None => Lookup::Nothing,
        }
    }

    pub fn last_hit(&self, report: &Report, span: Span) -> Lookup {
        if self.is_pending(report, span) {
            return Lookup::Pending;
        }
        let line = self.last_so_far(report, span);
        line.map_or(Lookup::Nothing, Lookup::Line)
    }

    /// Whether the search has yet to reach the end of `span`. The thread keeps going, so call this before reading hits.
    fn is_pending(&self, report: &Report, span: Span) -> bool {
        let log = &report.logs[span.log];
        let next_line = self.with_counts(span.log, log, |counts| counts.next.line);
        let is_behind = next_line < log.buffer.extent().next.line;
        is_behind && next_line <= span.last && span.lines() > 0
    }
}

/// A block, by its log and the offsets at which it starts and ends.
type BlockKey = (LogId, Range<u64>);

/// The lines of the hits in a block that has been counted.
fn hits_in_block(filter: &dyn LineFilter, log: &Log, block: &Range<LineStart>) -> Vec<u64> {
    let find_hits = |(): &mut (), block: &Block| filter.kept_in(log, block);
    let mut lines = Vec::new();
    let take = |range: Range<LineStart>, indexes: Vec<u32>| {
        for index in indexes {
            lines.push(range.start.line + u64::from(index));
        }
        ControlFlow::Continue(())
    };
    let Range { start, end } = *block;
    blocks::scan(&log.buffer, start, end.offset, || (), find_hits, take);
    lines
}

/// The state that a search shares with its thread.
#[derive(Default)]
struct SharedState {
    filter: OnceLock<Arc<dyn LineFilter>>,
    counts_by_log: Mutex<FxHashMap<LogId, HitCounts>>,
    cancelled: AtomicBool,
}

struct SearchRequest {
    report: Arc<Report>,
    logs: Vec<LogId>,
}

impl SharedState {
    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Serves requests until the search is dropped. If several are waiting, only the newest is served.
    fn serve(
        &self,
        filter: &dyn LineFilter,
        requests: &mpsc::Receiver<SearchRequest>,
        wake: &dyn Fn(),
    ) {
        for (served, oldest) in requests.iter().enumerate() {
            let request = requests.try_iter().last().unwrap_or(oldest);
            for id in request.logs {
                self.catch_up(filter, id, &request.report.logs[id], wake);
            }
            // A search of no text is over too.
            if served == 0 {
                wake();
            }
        }
    }

    fn catch_up(&self, filter: &dyn LineFilter, id: LogId, log: &Log, wake: &dyn Fn()) {
        let from = self.resume(id, log);
        let end = log.buffer.extent().next;
        if from.offset >= end.offset || self.is_cancelled() {
            return;
        }
        let count = |(): &mut (), block: &Block| {
            let mut hits = 0;
            filter.filter_block(log, block, &mut |_, _| hits += 1);
            hits
        };
        let take = |range: Range<LineStart>, hits: u64| {
            if let Some(counts) = self.counts_by_log.lock().get_mut(&id) {
                counts.add(range, hits);
            }
            wake();
            stop_if(self.is_cancelled())
        };
        blocks::scan(&log.buffer, from, end.offset, || (), count, take);
        // A file that shrank ends the scan early.
        if let Some(counts) = self.counts_by_log.lock().get_mut(&id) {
            counts.next = end;
        }
        wake();
    }

    /// Where to resume. A log that is new, or whose buffer was replaced, starts with empty counts.
    fn resume(&self, id: LogId, log: &Log) -> LineStart {
        let mut counts_by_log = self.counts_by_log.lock();
        let counts = counts_by_log
            .entry(id)
            .or_insert_with(|| HitCounts::new(log));
        if !counts.is_of(log) {
            *counts = HitCounts::new(log);
        }
        counts.next
    }
}

/// The number of hits in each block of one log.
struct HitCounts {
    /// Weak, so that a search does not keep a log that has been replaced.
    buffer: Weak<Buffer>,
    /// Where the search resumes.
    next: LineStart,
    /// The blocks that have hits, in order.
    blocks: Vec<CountedBlock>,
}

struct CountedBlock {
    range: Range<LineStart>,
    /// The number of hits in this block and in all before it.
    total: u64,
}

/// A position among the blocks with hits.
struct HitPosition {
    hits_before: u64,
    /// `None` past the last block.
    block: Option<Range<LineStart>>,
}

impl HitCounts {
    fn new(log: &Log) -> Self {
        Self {
            buffer: Arc::downgrade(&log.buffer),
            next: LineStart::START,
            blocks: Vec::new(),
        }
    }

    fn is_of(&self, log: &Log) -> bool {
        self.buffer.as_ptr() == Arc::as_ptr(&log.buffer)
    }

    /// Counts the next block.
    fn add(&mut self, range: Range<LineStart>, hits: u64) {
        self.next = range.end;
        if hits == 0 {
            return;
        }
        // A live log arrives in small appends, which are merged up to a block's size.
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

    /// The position of the first block that ends after `line`.
    fn position_of_line(&self, line: u64) -> HitPosition {
        let index = self
            .blocks
            .partition_point(|block| block.range.end.line <= line);
        self.position(index)
    }

    /// The position of the block that holds the hit with `rank` others before it.
    fn position_of_hit(&self, rank: u64) -> HitPosition {
        let index = self.blocks.partition_point(|block| block.total <= rank);
        self.position(index)
    }

    fn position(&self, index: usize) -> HitPosition {
        HitPosition {
            hits_before: self.blocks[..index].last().map_or(0, |block| block.total),
            block: self.blocks.get(index).map(|block| block.range.clone()),
        }
    }
}
