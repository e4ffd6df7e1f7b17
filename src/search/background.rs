//! A search on a thread of its own. It keeps a count for each block and finds the lines again when they are asked
//! for, so that a million hits cost no memory.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak, mpsc};

use parking_lot::Mutex;

use super::LineFilter;
use crate::buffer::blocks::{self, Block};
use crate::buffer::{BLOCK, Buffer, LineStart};
use crate::engine::{Log, Progress, Report, stop_if};
use crate::model::{LogId, Span};

const MOST_CACHED: usize = 128;

/// What there is to find in a span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    Line(u64),
    Nothing,
    /// The search has not got that far.
    Pending,
}

pub struct Search {
    shared: Arc<Shared>,
    requests: mpsc::Sender<Request>,
    /// The lines of the hits in some blocks.
    cache: RefCell<HashMap<BlockKey, Rc<[u64]>>>,
}

impl Drop for Search {
    fn drop(&mut self) {
        self.shared.cancelled.store(true, Ordering::Relaxed);
    }
}

impl Search {
    /// `prepare` runs on the search's thread, and is given a test of whether to give up. `wake` says there is news.
    pub fn start(
        prepare: impl FnOnce(&dyn Fn() -> bool) -> Arc<dyn LineFilter> + Send + 'static,
        wake: impl Fn() + Send + 'static,
    ) -> Self {
        let shared = Arc::new(Shared::default());
        let (requests, received) = mpsc::channel();
        let of_thread = shared.clone();
        std::thread::spawn(move || {
            let is_cancelled = || of_thread.is_cancelled();
            let sieve = of_thread.sieve.get_or_init(|| prepare(&is_cancelled));
            of_thread.serve(sieve.as_ref(), &received, &wake);
        });
        Self {
            shared,
            requests,
            cache: RefCell::default(),
        }
    }

    /// Has the search take in what has been indexed of `logs`, in that order.
    pub fn cover(&self, report: &Arc<Report>, logs: Vec<LogId>) {
        let report = report.clone();
        let _ = self.requests.send(Request { report, logs });
    }

    /// A log that has not been searched has an empty tally.
    fn with_tally<T>(&self, id: LogId, log: &Log, read: impl FnOnce(&Tally) -> T) -> T {
        match self.shared.tallies.lock().get(&id) {
            Some(tally) if tally.is_of(log) => read(tally),
            _ => read(&Tally::new(log)),
        }
    }

    pub fn progress(&self, id: LogId, log: &Log) -> Progress {
        Progress {
            done_bytes: self.with_tally(id, log, |tally| tally.next.offset),
            all_bytes: log.buffer.extent().next.offset,
        }
    }

    /// The lines of a block's hits.
    fn hits(&self, id: LogId, log: &Log, block: &Range<LineStart>) -> Rc<[u64]> {
        let Some(sieve) = self.shared.sieve.get() else {
            return Rc::default();
        };
        let mut cache = self.cache.borrow_mut();
        if cache.len() > MOST_CACHED {
            cache.clear();
        }
        let key = (id, block.start.offset..block.end.offset);
        let sift = || sift_again(sieve.as_ref(), log, block).into();
        cache.entry(key).or_insert_with(sift).clone()
    }

    /// How many hits there are before `line`.
    fn rank(&self, id: LogId, log: &Log, line: u64) -> u64 {
        let place = self.with_tally(id, log, |tally| tally.place_of_line(line));
        let mut rank = place.hits_before;
        if let Some(block) = place.block
            && block.start.line < line
        {
            let hits = self.hits(id, log, &block);
            rank += hits.partition_point(|&hit| hit < line) as u64;
        }
        rank
    }

    /// The hit with `rank` others before it in the log.
    fn select(&self, id: LogId, log: &Log, rank: u64) -> Option<u64> {
        let place = self.with_tally(id, log, |tally| tally.place_of_hit(rank));
        let hits = self.hits(id, log, &place.block?);
        hits.get((rank - place.hits_before) as usize).copied()
    }

    pub fn count(&self, report: &Report, span: Span) -> u64 {
        let log = &report.logs[span.log];
        let up_to_end = self.rank(span.log, log, span.last.saturating_add(1));
        let before_start = self.rank(span.log, log, span.first);
        up_to_end.saturating_sub(before_start)
    }

    /// The hit in `span` with `skip` before it.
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

    /// Whether the search has yet to reach the end of `span`. It goes on meanwhile, so ask this before the hits.
    fn is_pending(&self, report: &Report, span: Span) -> bool {
        let log = &report.logs[span.log];
        let next_line = self.with_tally(span.log, log, |tally| tally.next.line);
        let is_behind = next_line < log.buffer.extent().next.line;
        is_behind && next_line <= span.last && span.lines() > 0
    }
}

/// A block, by its log and the offsets at which it starts and ends.
type BlockKey = (LogId, Range<u64>);

/// The lines of the hits in a block that has been counted.
fn sift_again(sieve: &dyn LineFilter, log: &Log, block: &Range<LineStart>) -> Vec<u64> {
    let sift = |(): &mut (), block: &Block| {
        let mut indexes = Vec::new();
        sieve.filter_block(log, block, &mut |index, _| indexes.push(index));
        indexes
    };
    let mut lines = Vec::new();
    let take = |range: Range<LineStart>, indexes: Vec<u32>| {
        for index in indexes {
            lines.push(range.start.line + u64::from(index));
        }
        ControlFlow::Continue(())
    };
    let Range { start, end } = *block;
    blocks::scan(&log.buffer, start, end.offset, || (), sift, take);
    lines
}

/// What a search and its thread both hold.
#[derive(Default)]
struct Shared {
    sieve: OnceLock<Arc<dyn LineFilter>>,
    tallies: Mutex<HashMap<LogId, Tally>>,
    cancelled: AtomicBool,
}

struct Request {
    report: Arc<Report>,
    logs: Vec<LogId>,
}

impl Shared {
    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Until the search is dropped. Of the requests that wait, only the newest is served.
    fn serve(&self, sieve: &dyn LineFilter, requests: &mpsc::Receiver<Request>, wake: &dyn Fn()) {
        while let Ok(oldest) = requests.recv() {
            let request = requests.try_iter().last().unwrap_or(oldest);
            for id in request.logs {
                self.catch_up(sieve, id, &request.report.logs[id], wake);
            }
        }
    }

    fn catch_up(&self, sieve: &dyn LineFilter, id: LogId, log: &Log, wake: &dyn Fn()) {
        let from = self.resume(id, log);
        let end = log.buffer.extent().next;
        if from.offset >= end.offset || self.is_cancelled() {
            return;
        }
        let count = |(): &mut (), block: &Block| {
            let mut hits = 0;
            sieve.filter_block(log, block, &mut |_, _| hits += 1);
            hits
        };
        let take = |range: Range<LineStart>, hits: u64| {
            if let Some(tally) = self.tallies.lock().get_mut(&id) {
                tally.add(range, hits);
            }
            wake();
            stop_if(self.is_cancelled())
        };
        blocks::scan(&log.buffer, from, end.offset, || (), count, take);
        // A file that shrank ends the scan early.
        if let Some(tally) = self.tallies.lock().get_mut(&id) {
            tally.next = end;
        }
        wake();
    }

    /// Where to go on. A log that is new, or whose buffer was replaced, gets a new tally.
    fn resume(&self, id: LogId, log: &Log) -> LineStart {
        let mut tallies = self.tallies.lock();
        let tally = tallies.entry(id).or_insert_with(|| Tally::new(log));
        if !tally.is_of(log) {
            *tally = Tally::new(log);
        }
        tally.next
    }
}

struct Tally {
    /// Weak, so that a search does not keep a log that has been replaced.
    buffer: Weak<Buffer>,
    /// Where the search goes on.
    next: LineStart,
    /// Only those with hits, in order.
    blocks: Vec<CountedBlock>,
}

struct CountedBlock {
    range: Range<LineStart>,
    /// The hits in it and in all blocks before it.
    total: u64,
}

/// A place among the blocks with hits.
struct Place {
    hits_before: u64,
    /// `None` past the last one.
    block: Option<Range<LineStart>>,
}

impl Tally {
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
    fn place_of_line(&self, line: u64) -> Place {
        let index = self
            .blocks
            .partition_point(|block| block.range.end.line <= line);
        self.place(index)
    }

    /// That of the block of the hit with `rank` others before it.
    fn place_of_hit(&self, rank: u64) -> Place {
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
