//! The one incremental pass over a log. A finished file is a live log that has stopped.

use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::outline::{self, Outliner, TriggerLines};
use super::redraws::{self, Redraws};
use super::repair::{Damage, Repair, Symptoms};
use crate::buffer::blocks::Block;
use crate::buffer::{Buffer, LineStart, Lines, ScanProgress};
use crate::diagnose::has_closed;
use crate::line::{BlockText, Envelope, LogText, Wrapping};
use crate::model::{LogId, Span};
use crate::provider::{self, LineAndTime, Outline, Provider};
use crate::rules::{BlockScanner, Garbled, Hit, Hits, Rules, ScannedLog};
use crate::text::redraw::Overwritten;

/// How many of a log's last lines are tried for a time.
const TIMED_LINES: u64 = 4;
/// The size of the first slice. The scan applies what it has learned after each slice, and each ends four times as far
/// into the log as the one before.
const FIRST_SLICE: u64 = 2 << 20;
/// How many lines on each side of the place where a scan resumes are checked again for a wrapping that spans it.
const OVERLAP: u64 = 32;

/// Shared by the scans that have not begun, since a report that lists their logs keeps it.
static NO_HITS: LazyLock<Arc<Hits>> = LazyLock::new(Arc::default);

pub struct Scan {
    pub log: LogId,
    pub buffer: Arc<Buffer>,
    pub provider: &'static Provider,
    pub envelope: Envelope,
    /// The damage seen in the head and in all blocks since.
    damage: Damage,
    repair: Option<Box<Repair>>,
    /// The error, if the damage could not be repaired.
    pub repair_error: Option<String>,
    /// Shared with earlier reports, and copied on change.
    pub hits: Arc<Hits>,
    /// The blocks since the last restart.
    blocks: Vec<ScannedBlock>,
    /// The blocks from before a restart. One whose text is the same with the new envelope is not searched again.
    earlier_blocks: FxHashMap<u64, EarlierBlock>,
    outline: OutlineState,
    redraws: Redraws,
    /// The settings detected in the log's head, before anything is learned from the rest.
    head: DetectedHead,
    /// An envelope or damage was learned while the log was growing, so it is learned again once the log is complete.
    learned_while_open: bool,
    next: LineStart,
    /// The buffer as it was when the scan last caught up with it.
    caught_up: Option<BufferState>,
    /// The length at which the log was last found to end with a closing line, or not to.
    closing: Option<(u64, bool)>,
}

enum OutlineState {
    Reading(Outliner),
    /// The scan is finished, and its reader has been freed.
    Settled(Outline),
}

impl OutlineState {
    fn new(log: LogId, provider: &Provider, envelope: &Envelope) -> Self {
        Self::Reading(Outliner::new(log, provider, envelope.clone()))
    }
}

#[derive(Clone, Default)]
struct DetectedHead {
    bytes: usize,
    provider: &'static str,
    envelope: Envelope,
    damage: Damage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct BufferState {
    is_closed: bool,
    bytes: u64,
}

impl BufferState {
    fn of(buffer: &Buffer) -> Self {
        // Read in this order, a closed buffer's length is final.
        let is_closed = buffer.is_closed();
        let bytes = buffer.len();
        Self { is_closed, bytes }
    }
}

struct ScannedBlock {
    /// The digest of the block's text.
    digest: u64,
    lines: RangeInclusive<u64>,
    wrappings: Vec<Wrapping>,
    symptoms: Symptoms,
}

struct EarlierBlock {
    block: ScannedBlock,
    /// All hits of the scan that read the block.
    hits: Arc<Hits>,
}

impl EarlierBlock {
    /// Line numbers count from 0 at the start of the block.
    fn hits(&self) -> Vec<Hit> {
        let in_block = |hit: Hit| {
            let line = hit.line - self.block.lines.start();
            Hit { line, ..hit }
        };
        let hits = self.hits.in_lines(self.block.lines.clone(), |_| true);
        hits.map(in_block).collect()
    }
}

/// A worker's results for one block.
struct BlockScan {
    /// The digest of the block's text, and the index of its last line that has any.
    text: Option<(u64, u32)>,
    hits: Vec<Hit>,
    triggers: TriggerLines,
    moving_lines: Vec<u32>,
    wrappings: Vec<Wrapping>,
    symptoms: Symptoms,
}

impl Scan {
    pub fn new(log: LogId, buffer: Arc<Buffer>) -> Self {
        let provider::Detected { provider, envelope } = provider::detect(b"");
        Self {
            log,
            buffer,
            provider,
            hits: Arc::clone(&NO_HITS),
            blocks: Vec::new(),
            earlier_blocks: FxHashMap::default(),
            outline: OutlineState::new(log, provider, &envelope),
            envelope,
            damage: Damage::default(),
            repair: None,
            repair_error: None,
            redraws: Redraws::default(),
            head: DetectedHead::default(),
            learned_while_open: false,
            next: LineStart::START,
            caught_up: None,
            closing: None,
        }
    }

    /// Starts again from the first line, with another envelope.
    fn restart(&mut self, envelope: Envelope) {
        self.envelope = envelope;
        let head = self.buffer.read(0, provider::HEAD_BYTES);
        self.provider = provider::detect_in(&head, &self.envelope);
        let hits = std::mem::take(&mut self.hits);
        for block in self.blocks.drain(..) {
            let hits = hits.clone();
            self.earlier_blocks
                .insert(block.digest, EarlierBlock { hits, block });
        }
        self.outline = OutlineState::new(self.log, self.provider, &self.envelope);
        self.redraws = Redraws::default();
        self.next = LineStart::START;
        self.caught_up = None;
    }

    /// Starts again with nothing learned, on a copy of the log in which `damage` is undone.
    fn restart_with(&mut self, damage: Damage) {
        self.damage = damage;
        self.repair = Repair::of(damage).map(Box::new);
        self.restart(self.head.envelope.clone());
    }

    /// The bytes that rules read: the log's own, or those of its repaired copy.
    pub fn repaired(&self) -> &Arc<Buffer> {
        match &self.repair {
            Some(repair) => &repair.copy,
            None => &self.buffer,
        }
    }

    fn repair_new_lines(&mut self, rules: Option<&Rules>) {
        let Some(repair) = &mut self.repair else {
            return;
        };
        let no_marks = Garbled::default();
        let garbled = rules.map_or(&no_marks, |rules| &rules.wording().garbled);
        if let Err(error) = repair.catch_up(&self.buffer, &self.head.envelope, garbled) {
            self.repair_error = Some(error.to_string());
            self.repair = None;
            self.restart(self.head.envelope.clone());
        }
    }

    pub fn overwritten(&self) -> Arc<Overwritten> {
        self.redraws.overwritten.clone()
    }

    pub fn scanned(&self) -> ScannedLog<'_> {
        let text = LogText {
            buffer: self.repaired(),
            envelope: &self.envelope,
            overwritten: &self.redraws.overwritten,
        };
        let hits = &self.hits;
        ScannedLog { text, hits }
    }

    pub fn is_behind(&self) -> bool {
        self.caught_up != Some(BufferState::of(&self.buffer))
    }

    /// Whether the log is closed and scanned to its end.
    pub fn is_finished(&self) -> bool {
        self.buffer.is_closed() && !self.is_behind()
    }

    /// Whether the lines so far end with the closing line of the outermost tool.
    pub fn has_closed(&mut self, rules: &Rules) -> bool {
        let length = self.buffer.extent().end;
        if self.closing.is_none_or(|(checked, _)| checked != length) {
            self.closing = Some((length, has_closed(self.scanned().text, rules.wording())));
        }
        self.closing == Some((length, true))
    }

    pub fn scanned_bytes(&self) -> u64 {
        self.next.offset.min(self.buffer.len())
    }

    /// Detects the provider, envelope and damage from the head. While the head grows these may change, which restarts
    /// the scan.
    fn detect(&mut self, state: BufferState) {
        if state.is_closed && self.learned_while_open {
            self.learned_while_open = false;
            self.restart_with(self.head.damage);
        }
        if self.head.bytes as u64 >= state.bytes.min(provider::HEAD_BYTES as u64) {
            return;
        }
        let bytes = self.buffer.read(0, provider::HEAD_BYTES);
        let provider::Detected { provider, envelope } = provider::detect(&bytes);
        let head = DetectedHead {
            bytes: bytes.len(),
            provider: provider.name,
            damage: Damage::in_head(&bytes, &envelope),
            envelope,
        };
        let before = std::mem::replace(&mut self.head, head);
        let is_unchanged = before.provider == provider.name
            && before.envelope == self.head.envelope
            && before.damage == self.head.damage;
        if self.next == LineStart::START && self.head.damage == self.damage {
            self.provider = provider;
            self.envelope = self.head.envelope.clone();
            self.outline = OutlineState::new(self.log, provider, &self.envelope);
        } else if !is_unchanged {
            self.restart_with(self.head.damage);
        }
    }

    /// Scans up to about `budget` more bytes. Without `rules` only the outline is wanted, so a log that is
    /// one job is read only as far as its head, which names the job.
    pub fn advance(&mut self, rules: Option<&Rules>, budget: u64) {
        let state = BufferState::of(&self.buffer);
        let mut goal = self.next.offset.saturating_add(budget.max(1));
        self.detect(state);
        let wants_only_head = rules.is_none() && self.provider.one_job;
        if wants_only_head {
            goal = provider::HEAD_BYTES as u64;
        }

        let mut is_done = false;
        while !is_done && self.next.offset < goal {
            self.repair_new_lines(rules);
            let slice = slice_at(self.next.offset, state.bytes);
            let mut envelope = self.envelope.clone();
            let mut damage = self.damage;
            let bytes = slice.min(goal - self.next.offset);
            is_done = self.scan_slice(rules, bytes, &mut envelope, &mut damage);
            if damage != self.damage || envelope != self.envelope {
                self.learned_while_open |= !state.is_closed;
                is_done = false;
            }
            if damage != self.damage {
                self.restart_with(damage);
            } else if envelope != self.envelope {
                self.restart(envelope);
            }
            // A live log may grow faster than it is scanned.
            if !is_done && self.next.offset >= state.bytes {
                break;
            }
        }
        self.caught_up = (is_done || wants_only_head).then_some(state);
        if is_done {
            self.earlier_blocks = FxHashMap::default();
        }
        if is_done && state.is_closed {
            // The blocks serve only a restart, and no new line can cause one.
            self.blocks = Vec::new();
            Arc::make_mut(&mut self.hits).shrink_to_fit();
        }
    }

    /// Returns whether the scan has caught up. New wrappings are added to `learned`, and new damage to `damage`.
    fn scan_slice(
        &mut self,
        rules: Option<&Rules>,
        bytes: u64,
        learned: &mut Envelope,
        damage: &mut Damage,
    ) -> bool {
        let text = self.repaired().clone();
        let OutlineState::Reading(outliner) = &mut self.outline else {
            return true;
        };
        let provider = self.provider;
        let envelope = &self.envelope;
        let earlier_blocks = &self.earlier_blocks;
        let scan_block = |scanner: &mut Option<BlockScanner>, block: &Block| {
            let mut scanned = BlockScan {
                text: None,
                hits: Vec::new(),
                triggers: TriggerLines::find(provider, block),
                moving_lines: Vec::new(),
                wrappings: Vec::new(),
                symptoms: Symptoms::default(),
            };
            if let (Some(scanner), Some(rules)) = (scanner, rules) {
                let block_text = scanner.read(block.bytes, envelope);
                let digest = block_text.digest();
                scanned.text = block_text.lines().last().map(|last| (digest, last.index));
                if let Some(earlier) = earlier_blocks.get(&digest) {
                    scanned.hits = earlier.hits();
                    scanned.wrappings.clone_from(&earlier.block.wrappings);
                    scanned.symptoms = earlier.block.symptoms;
                } else {
                    scanned.symptoms =
                        Symptoms::in_block(block.bytes, block_text, &rules.wording().garbled);
                    scanned.wrappings = block_text.wrappings();
                    scanned.hits = scanner.hits_in_text(block.bytes, envelope);
                }
                scanned.moving_lines = redraws::moving_lines(block);
            } else if block.range.start < provider::HEAD_BYTES as u64 {
                scanned.wrappings = wrappings_in(block.bytes, envelope);
            }
            scanned
        };
        let mut lines = Lines::new(text.clone());
        let mut symptoms = Vec::new();
        let hits = Arc::make_mut(&mut self.hits);
        let take_block = |start: LineStart, scanned: BlockScan| {
            hits.add_block(start.line, scanned.hits);
            if let Some((digest, last)) = scanned.text {
                let lines = start.line..=start.line + u64::from(last);
                self.blocks.push(ScannedBlock {
                    digest,
                    lines,
                    wrappings: scanned.wrappings.clone(),
                    symptoms: scanned.symptoms,
                });
            }
            outliner.read_block(start.line, &scanned.triggers, &mut lines);
            self.redraws
                .read_block(start.line, &scanned.moving_lines, &mut lines, envelope);
            symptoms.push((start.line, scanned.symptoms));
            for wrapping in scanned.wrappings {
                learned.learn(wrapping);
            }
        };
        let new_scanner = || rules.map(BlockScanner::new);
        let from = self.next;
        let ScanProgress { next, is_caught_up } =
            text.advance(from, bytes, new_scanner, scan_block, take_block);
        Arc::make_mut(&mut self.hits).set_end_line(next.line);
        for (first_line, symptoms) in symptoms {
            damage.learn(symptoms, first_line, &self.buffer, envelope);
        }
        outliner.catch_up(next.line, &mut lines);
        self.redraws.catch_up(next.line, &mut lines, envelope);
        self.next = next;
        if from != LineStart::START && from != next {
            self.learn_around(from.line, &mut lines, learned);
        }
        is_caught_up
    }

    /// Looks for wrappings around `line`. A live log arrives a few lines at a time, too few to show one on their own.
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

    /// Once the scan is finished, keeps the outline in place of its reader, which is larger. `rules` are as for
    /// `outline`.
    pub fn settle_outline(&mut self, rules: &Rules) {
        if self.is_finished() {
            self.outline = OutlineState::Settled(self.outline(Some(rules)));
        }
    }

    /// Like `outline`, without a copy.
    pub fn into_outline(self, rules: Option<&Rules>) -> Outline {
        match self.outline {
            OutlineState::Settled(outline) => outline,
            OutlineState::Reading(_) => self.outline(rules),
        }
    }

    /// `rules` are used to check that a verdict is not a quotation. Without them the outline is provisional, and in a
    /// log of one job the last step also covers the lines that have not been scanned.
    pub fn outline(&self, rules: Option<&Rules>) -> Outline {
        let outliner = match &self.outline {
            OutlineState::Reading(outliner) => outliner,
            OutlineState::Settled(outline) => return outline.clone(),
        };
        let last = self.buffer.extent().lines();
        let mut lines = Lines::new(self.repaired().clone());
        let mut last_lines = (last.saturating_sub(TIMED_LINES - 1)..=last).rev();
        let time = last_lines.find_map(|line| self.envelope.time(lines.get(line)));
        let line = if rules.is_none() && self.provider.one_job {
            Span::FAR
        } else {
            last
        };
        let mut outline = outliner.outline(LineAndTime { line, time });
        if let Some(rules) = rules
            && let Some(closing) = outliner.closing()
            && (outline::is_quoted(closing, &mut lines, &self.envelope, rules)
                || outline::is_contradicted(self.scanned(), rules))
        {
            outline::retract(closing, &mut outline);
        }
        outline
    }
}

/// The size of the slice that starts at `offset`. A short rest is taken too, since each slice may cause a restart.
fn slice_at(offset: u64, log_size: u64) -> u64 {
    let slice = FIRST_SLICE.max(3 * offset);
    let is_rest_short = log_size.saturating_sub(offset) < slice + slice / 2;
    if is_rest_short { 2 * slice } else { slice }
}

fn wrappings_in(lines: &[u8], envelope: &Envelope) -> Vec<Wrapping> {
    let mut block_text = BlockText::default();
    block_text.fill(lines, envelope);
    block_text.wrappings()
}
