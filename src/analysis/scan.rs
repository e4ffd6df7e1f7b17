//! The one incremental pass over a log. A finished file is a live log that has stopped.

use std::sync::Arc;

use super::closing;
use super::outliner::{MarkedLines, Outliner};
use super::redraws::{self, Redraws};
use crate::buffer::blocks::Block;
use crate::buffer::{Buffer, Lines, Mark, Reached};
use crate::diagnose::{BlockScanner, Hit, Hits, LogText, Page, Rules, ScannedLog};
use crate::model::{LogId, Span};
use crate::provider::{self, Edge, Envelope, Outline, Provider, Wrapping};
use crate::text::redraw::Overwritten;

/// How many of a log's last lines are tried for a time.
const TIMED_LINES: u64 = 4;
/// The scan stops to apply what it has learned after this many bytes, and then each time that it has come four times as far.
const FIRST_SLICE: u64 = 2 << 20;
/// How many lines before the place where a scan resumes are looked at again, for a stretch that spans it.
const OVERLAP: u64 = 32;

pub struct Scan {
    log: LogId,
    pub buffer: Arc<Buffer>,
    pub provider: &'static Provider,
    pub envelope: Envelope,
    /// Reports hold on to what was found when they were made.
    pub hits: Arc<Hits>,
    outliner: Outliner,
    redraws: Redraws,
    /// What the log's head shows, before anything is learned from the rest.
    head: Head,
    /// Something was learned from a part of the log, which all of it may not bear out.
    learned_while_open: bool,
    next: Mark,
    /// The buffer as it was when the scan last caught up with it.
    caught_up: Option<Growth>,
}

#[derive(Clone, Default)]
struct Head {
    bytes: usize,
    provider: &'static str,
    envelope: Envelope,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Growth {
    is_closed: bool,
    bytes: u64,
}

impl Growth {
    fn of(buffer: &Buffer) -> Self {
        // Read in this order, a closed buffer's length is final.
        let is_closed = buffer.is_closed();
        let bytes = buffer.len();
        Self { is_closed, bytes }
    }
}

/// What a worker found in one block.
struct Scanned {
    hits: Vec<Hit>,
    marked: MarkedLines,
    moving_lines: Vec<u32>,
    wrappings: Vec<Wrapping>,
}

impl Scan {
    pub fn new(log: LogId, buffer: Arc<Buffer>) -> Self {
        let provider::Detected { provider, envelope } = provider::detect(b"");
        Self {
            log,
            buffer,
            provider,
            hits: Arc::default(),
            outliner: Outliner::new(log, provider, envelope.clone()),
            envelope,
            redraws: Redraws::default(),
            head: Head::default(),
            learned_while_open: false,
            next: Mark::START,
            caught_up: None,
        }
    }

    /// Starts again from the first line, with another envelope.
    fn restart(&mut self, envelope: Envelope) {
        self.envelope = envelope;
        self.provider = provider::detect_in(&self.buffer.read(0, provider::HEAD), &self.envelope);
        self.hits = Arc::default();
        self.outliner = Outliner::new(self.log, self.provider, self.envelope.clone());
        self.redraws = Redraws::default();
        self.next = Mark::START;
        self.caught_up = None;
    }

    pub fn overwritten(&self) -> Arc<Overwritten> {
        self.redraws.overwritten.clone()
    }

    pub fn scanned(&self) -> ScannedLog<'_> {
        let text = LogText {
            buffer: &self.buffer,
            envelope: &self.envelope,
            overwritten: &self.redraws.overwritten,
        };
        let hits = &self.hits;
        ScannedLog { text, hits }
    }

    pub fn is_behind(&self) -> bool {
        self.caught_up != Some(Growth::of(&self.buffer))
    }

    pub fn scanned_bytes(&self) -> u64 {
        self.next.offset
    }

    /// Until the head is complete what it shows is provisional, and a change of that starts the scan again.
    fn detect(&mut self, growth: Growth) {
        if growth.is_closed && self.learned_while_open {
            self.learned_while_open = false;
            self.restart(self.head.envelope.clone());
        }
        if self.head.bytes as u64 >= growth.bytes.min(provider::HEAD as u64) {
            return;
        }
        let bytes = self.buffer.read(0, provider::HEAD);
        let provider::Detected { provider, envelope } = provider::detect(&bytes);
        if self.next == Mark::START {
            self.provider = provider;
            self.envelope = envelope.clone();
            self.outliner = Outliner::new(self.log, provider, envelope.clone());
        } else if provider.name != self.head.provider || envelope != self.head.envelope {
            self.restart(envelope.clone());
        }
        self.head = Head {
            bytes: bytes.len(),
            provider: provider.name,
            envelope,
        };
    }

    /// Scans up to about `budget` more bytes. Without `rules` only the outline is wanted, so a log that is
    /// one job is read only as far as its head, which names the job.
    pub fn advance(&mut self, rules: Option<&Rules>, budget: u64) {
        let growth = Growth::of(&self.buffer);
        let mut goal = self.next.offset.saturating_add(budget.max(1));
        self.detect(growth);
        let wants_only_head = rules.is_none() && self.provider.one_job;
        if wants_only_head {
            goal = provider::HEAD as u64;
        }

        let mut is_done = false;
        while !is_done && self.next.offset < goal {
            let slice = FIRST_SLICE.max(3 * self.next.offset);
            let mut envelope = self.envelope.clone();
            is_done = self.scan_slice(rules, slice.min(goal - self.next.offset), &mut envelope);
            if envelope != self.envelope {
                self.learned_while_open |= !growth.is_closed;
                self.restart(envelope);
                is_done = false;
            }
            // A live log may grow faster than it is scanned.
            if !is_done && self.next.offset >= growth.bytes {
                break;
            }
        }
        self.caught_up = if is_done || wants_only_head {
            Some(growth)
        } else {
            None
        };
    }

    /// Says whether that was all there is. What the lines show of their envelope is added to `learned`.
    fn scan_slice(&mut self, rules: Option<&Rules>, bytes: u64, learned: &mut Envelope) -> bool {
        let provider = self.provider;
        let envelope = &self.envelope;
        let scan_block = |scanner: &mut Option<BlockScanner>, block: &Block| {
            let mut scanned = Scanned {
                hits: Vec::new(),
                marked: MarkedLines::find(provider, block),
                moving_lines: Vec::new(),
                wrappings: Vec::new(),
            };
            if let Some(scanner) = scanner {
                scanned.hits = scanner.hits(block.bytes, envelope);
                scanned.wrappings = scanner.page().wrappings();
                scanned.moving_lines = redraws::moving_lines(block);
            } else if block.range.start < provider::HEAD as u64 {
                scanned.wrappings = wrappings_in(block.bytes, envelope);
            }
            scanned
        };
        let mut lines = Lines::new(self.buffer.clone());
        let hits = Arc::make_mut(&mut self.hits);
        let take_block = |start: Mark, scanned: Scanned| {
            hits.add_block(start.line, scanned.hits);
            self.outliner
                .read_block(start.line, &scanned.marked, &mut lines);
            self.redraws
                .read_block(start.line, &scanned.moving_lines, &mut lines, envelope);
            for wrapping in scanned.wrappings {
                learned.learn(wrapping);
            }
        };
        let new_scanner = || rules.map(BlockScanner::new);
        let from = self.next;
        let Reached { next, is_caught_up } =
            self.buffer
                .advance(from, bytes, new_scanner, scan_block, take_block);
        self.outliner.catch_up(next.line, &mut lines);
        self.redraws.catch_up(next.line, &mut lines, envelope);
        self.next = next;
        if from != Mark::START && from != next {
            self.learn_around(from.line, &mut lines, learned);
        }
        is_caught_up
    }

    /// A live log comes a few lines at a time, too few to show a stretch.
    fn learn_around(&self, line: u64, lines: &mut Lines, learned: &mut Envelope) {
        let mut bytes = Vec::new();
        let first = line.saturating_sub(OVERLAP).max(1);
        let end = self.next.line.min(line + OVERLAP);
        for line in first..end {
            bytes.extend_from_slice(lines.get(line));
            bytes.push(b'\n');
        }
        for wrapping in wrappings_in(&bytes, &self.envelope) {
            learned.learn(wrapping);
        }
    }

    /// `rules` tell whether a verdict is the log's own. Without them nothing is concluded, and the last job and step
    /// also cover the lines that have not been scanned.
    pub fn outline(&self, rules: Option<&Rules>) -> Outline {
        let last = self.buffer.extent().lines();
        let mut lines = Lines::new(self.buffer.clone());
        let mut last_lines = (last.saturating_sub(TIMED_LINES - 1)..=last).rev();
        let time = last_lines.find_map(|line| self.envelope.time(lines.get(line)));
        let line = if rules.is_none() && self.provider.one_job {
            Span::FAR
        } else {
            last
        };
        let mut outline = self.outliner.outline(Edge { line, time });
        if let Some(rules) = rules
            && let Some(closing) = self.outliner.closing()
            && (closing::is_quoted(closing, &mut lines, &self.envelope, rules)
                || closing::is_outweighed(self.scanned(), rules))
        {
            closing::retract(closing, &mut outline);
        }
        outline
    }
}

fn wrappings_in(lines: &[u8], envelope: &Envelope) -> Vec<Wrapping> {
    let mut page = Page::default();
    page.fill(lines, envelope);
    page.wrappings()
}
