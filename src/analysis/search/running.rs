//! A search on a thread of its own. It keeps a count for each block and finds the lines again when they are asked
//! for, so that a million hits cost no memory.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, mpsc};

use parking_lot::Mutex;

use super::Sieve;
use crate::analysis::{Log, Report};
use crate::buffer::blocks::{self, Block};
use crate::buffer::{BLOCK, Buffer, Mark};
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

struct Tally {
    buffer: Arc<Buffer>,
    next: Mark,
    /// The blocks with hits, each with the number of hits in it and in all before it.
    blocks: Vec<(Range<Mark>, u64)>,
}

#[derive(Default)]
struct Shared {
    sieve: OnceLock<Arc<dyn Sieve>>,
    tallies: Mutex<HashMap<LogId, Tally>>,
    cancelled: AtomicBool,
}

/// A log, and the offsets at which one of its blocks starts and ends.
type BlockKey = (LogId, u64, u64);

pub struct Search {
    shared: Arc<Shared>,
    requests: mpsc::Sender<(Arc<Report>, Vec<LogId>)>,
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
        prepare: impl FnOnce(&dyn Fn() -> bool) -> Arc<dyn Sieve> + Send + 'static,
        wake: impl Fn() + Send + 'static,
    ) -> Self {
        let (shared, (requests, received)) = (
            Arc::new(Shared::default()),
            mpsc::channel::<(Arc<Report>, Vec<LogId>)>(),
        );
        let own = shared.clone();
        std::thread::spawn(move || {
            let sieve = own
                .sieve
                .get_or_init(|| prepare(&|| own.cancelled.load(Ordering::Relaxed)));
            while let Ok(request) = received.recv() {
                let (report, logs) = received.try_iter().last().unwrap_or(request);
                logs.into_iter()
                    .for_each(|log| own.catch_up(&**sieve, log, &report.logs[log], &wake));
            }
        });
        Self {
            shared,
            requests,
            cache: RefCell::default(),
        }
    }

    /// Has the search take in what has been indexed of `logs`, in that order.
    pub fn cover(&self, report: &Arc<Report>, logs: Vec<LogId>) {
        let _ = self.requests.send((report.clone(), logs));
    }

    fn with_tally<T>(
        &self,
        id: LogId,
        log: &Log,
        read: impl FnOnce(Mark, &[(Range<Mark>, u64)]) -> T,
    ) -> T {
        match self
            .shared
            .tallies
            .lock()
            .get(&id)
            .filter(|tally| Arc::ptr_eq(&tally.buffer, &log.buffer))
        {
            Some(tally) => read(tally.next, &tally.blocks),
            None => read(Mark::START, &[]),
        }
    }

    /// The bytes searched, and the bytes at hand.
    pub fn progress(&self, id: LogId, log: &Log) -> (u64, u64) {
        (
            self.with_tally(id, log, |next, _| next.offset),
            log.buffer.extent().next.offset,
        )
    }

    fn hits(&self, id: LogId, log: &Log, block: &Range<Mark>) -> Rc<[u64]> {
        let mut cache = self.cache.borrow_mut();
        if cache.len() > MOST_CACHED {
            cache.clear();
        }
        let find = || {
            let (mut lines, sieve) = (Vec::new(), self.shared.sieve.get());
            let sift = |(): &mut (), block: &Block| {
                let mut kept = Vec::new();
                sieve
                    .into_iter()
                    .for_each(|sieve| sieve.sift(log, block, &mut |index, _| kept.push(index)));
                kept
            };
            blocks::scan(
                &log.buffer,
                block.start,
                block.end.offset,
                || (),
                sift,
                |range, kept| {
                    lines.extend(
                        kept.into_iter()
                            .map(|index| range.start.line + u64::from(index)),
                    );
                    ControlFlow::Continue(())
                },
            );
            lines.into()
        };
        cache
            .entry((id, block.start.offset, block.end.offset))
            .or_insert_with(find)
            .clone()
    }

    /// How many hits there are before `line`.
    fn rank(&self, id: LogId, log: &Log, line: u64) -> u64 {
        let (before, around) = self.with_tally(id, log, |_, blocks| {
            let at = blocks.partition_point(|(block, _)| block.end.line <= line);
            (
                at.checked_sub(1).map_or(0, |at| blocks[at].1),
                blocks
                    .get(at)
                    .map(|(block, _)| block.clone())
                    .filter(|block| block.start.line < line),
            )
        });
        before
            + around.map_or(0, |block| {
                self.hits(id, log, &block)
                    .partition_point(|&hit| hit < line) as u64
            })
    }

    /// The hit with this many before it in the log.
    fn select(&self, id: LogId, log: &Log, rank: u64) -> Option<u64> {
        let (before, block) = self.with_tally(id, log, |_, blocks| {
            let at = blocks.partition_point(|(_, total)| *total <= rank);
            Some((
                at.checked_sub(1).map_or(0, |at| blocks[at].1),
                blocks.get(at)?.0.clone(),
            ))
        })?;
        self.hits(id, log, &block)
            .get((rank - before) as usize)
            .copied()
    }

    pub fn count(&self, report: &Report, span: Span) -> u64 {
        let log = &report.logs[span.log];
        self.rank(span.log, log, span.last.saturating_add(1))
            .saturating_sub(self.rank(span.log, log, span.first))
    }

    /// The hit in `span` with `skip` before it.
    pub fn nth(&self, report: &Report, span: Span, skip: u64) -> Option<u64> {
        let log = &report.logs[span.log];
        self.select(span.log, log, self.rank(span.log, log, span.first) + skip)
            .filter(|&line| line <= span.last)
    }

    /// The first or the last hit in `span`.
    pub fn find(&self, report: &Report, span: Span, forward: bool) -> Lookup {
        let log = &report.logs[span.log];
        let searched = self.with_tally(span.log, log, |next, _| next.line);
        let is_pending =
            searched <= span.last && searched < log.buffer.extent().next.line && span.lines() > 0;
        let found = if forward {
            self.nth(report, span, 0)
        } else {
            let last = self
                .rank(span.log, log, span.last.saturating_add(1))
                .checked_sub(1);
            last.and_then(|rank| self.select(span.log, log, rank))
                .filter(|&line| line >= span.first)
        };
        match found {
            Some(line) if forward || !is_pending => Lookup::Line(line),
            _ if is_pending => Lookup::Pending,
            _ => Lookup::Nothing,
        }
    }

    /// The last hit in `span` so far, without waiting for the search to reach the span's end.
    pub fn last_so_far(&self, report: &Report, span: Span) -> Option<u64> {
        self.nth(report, span, self.count(report, span).checked_sub(1)?)
    }
}

impl Shared {
    fn catch_up(&self, sieve: &dyn Sieve, id: LogId, log: &Log, wake: &dyn Fn()) {
        let fresh = || Tally {
            buffer: log.buffer.clone(),
            next: Mark::START,
            blocks: Vec::new(),
        };
        let from = {
            let mut tallies = self.tallies.lock();
            let tally = tallies.entry(id).or_insert_with(fresh);
            if !Arc::ptr_eq(&tally.buffer, &log.buffer) {
                *tally = fresh();
            }
            tally.next
        };
        let end = log.buffer.extent().next;
        if from.offset >= end.offset || self.cancelled.load(Ordering::Relaxed) {
            return;
        }
        let count = |(): &mut (), block: &Block| {
            let mut count = 0;
            sieve.sift(log, block, &mut |_, _| count += 1);
            count
        };
        blocks::scan(
            &log.buffer,
            from,
            end.offset,
            || (),
            count,
            |range, count: u64| {
                if let Some(tally) = self.tallies.lock().get_mut(&id) {
                    tally.next = range.end;
                    let total = tally.blocks.last().map_or(0, |(_, total)| *total) + count;
                    match tally.blocks.last_mut() {
                        _ if count == 0 => {}
                        // A live log comes in small pieces.
                        Some(last) if last.0.start.offset / BLOCK == range.start.offset / BLOCK => {
                            *last = (last.0.start..range.end, total)
                        }
                        _ => tally.blocks.push((range, total)),
                    }
                }
                wake();
                if self.cancelled.load(Ordering::Relaxed) {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            },
        );
        // A file that shrank ends the scan early.
        self.tallies
            .lock()
            .entry(id)
            .and_modify(|tally| tally.next = end);
        wake();
    }
}
