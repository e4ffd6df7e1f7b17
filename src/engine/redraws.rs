//! Finds the lines that a progress display painted over, and restores the errors among them.
//!
//! Only the lines that move the cursor up, and those that are then written over earlier ones, are read.

use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::log::Log;
use crate::buffer::Lines;
use crate::buffer::blocks::Block;
use crate::history::Runs;
use crate::line::Envelope;
use crate::model::{Job, Status};
use crate::rules::{Hit, RuleClass, RuleRole};
use crate::text::pattern;
use crate::text::redraw::{self, MOST_ROWS, Overwritten, RedrawTracker};

/// How many lines above the erased ones are searched for the top of their frame.
const TOP_WITHIN: u64 = 100;
/// The most lines that a program is assumed to print just before its error.
const LINES_BEFORE_ERROR: u64 = 5;

/// The indexes of a block's lines that move the cursor up.
pub fn moving_lines(block: &Block) -> Vec<u32> {
    let mut indexes = Vec::new();
    let find = |from: usize| Some(from + redraw::find_move_up(&block.bytes[from..])?);
    block.lines_with(find, |index, _| indexes.push(index));
    indexes
}

pub struct Redraws {
    screen: RedrawTracker,
    /// Shared with earlier reports, and copied on change.
    pub overwritten: Arc<Overwritten>,
}

impl Default for Redraws {
    fn default() -> Self {
        /// Most logs have no progress display, and share this value.
        static NOTHING: LazyLock<Arc<Overwritten>> = LazyLock::new(Arc::default);
        Self {
            screen: RedrawTracker::default(),
            overwritten: Arc::clone(&NOTHING),
        }
    }
}

impl Redraws {
    pub fn read_block(
        &mut self,
        first_line: u64,
        moving: &[u32],
        lines: &mut Lines,
        envelope: &Envelope,
    ) {
        for &index in moving {
            let line = first_line + u64::from(index);
            self.catch_up(line, lines, envelope);
            self.read(line, lines, envelope);
        }
    }

    /// Reads the lines before `end` for as long as they land on earlier ones.
    pub fn catch_up(&mut self, end: u64, lines: &mut Lines, envelope: &Envelope) {
        while let Some(line) = self.screen.wants_next()
            && line < end
        {
            self.read(line, lines, envelope);
        }
    }

    /// The first line that may still be painted over, once all lines before `next` have been read.
    pub fn first_unsettled(&self, next: u64) -> u64 {
        self.screen.first_in_reach(next)
    }

    fn read(&mut self, line: u64, lines: &mut Lines, envelope: &Envelope) {
        let opened = envelope.unwrap_line(lines.get(line));
        // One of several interleaved streams cannot erase the rows above, which belong to others.
        let is_shared = !opened.stream().is_none();
        let bytes = if is_shared { b"shared" } else { opened.body() };
        self.screen
            .read(line, bytes, Arc::make_mut(&mut self.overwritten));
    }
}

/// Unhides the errors that a progress display erased by accident, and the lines that were printed with them.
pub fn restore_errors(logs: &mut [Log], runs: &Runs<Job>) {
    let mut has_failed = vec![false; logs.len()];
    for (_, job) in runs.cells() {
        for span in &job.spans {
            has_failed[span.log] |= job.status == Status::Failed;
        }
    }
    for (log, has_failed) in logs.iter_mut().zip(has_failed) {
        restore_in(log, has_failed);
    }
}

pub fn restore_in(log: &mut Log, has_failed: bool) {
    let errors = erased_errors(log, has_failed);
    let mut lines = Lines::new(log.buffer.clone());
    let mut judged = 0;
    for error in errors {
        // One decision covers all errors of a frame, unless the build stopped on a later one.
        if error.line <= judged && !error.precedes_stop {
            continue;
        }
        let Some(run) = log.overwritten.around(error.line) else {
            continue;
        };
        let mut frames = ScreenFrames {
            log,
            lines: &mut lines,
        };
        let next_frame = frames.next_start(error.line);
        judged = next_frame - 1;
        if error.precedes_stop || !frames.replaces(*run.start(), error.line, next_frame) {
            Arc::make_mut(&mut log.overwritten).remove(error.line..=judged.min(*run.end()));
        }
    }
}

/// An error, or a tool's report that it stopped, on a line that was painted over.
struct ErasedError {
    line: u64,
    /// The build then stopped, and showed no other error first.
    precedes_stop: bool,
}

/// The erased errors in order, except those that a later frame painted again.
fn erased_errors(log: &Log, has_failed: bool) -> Vec<ErasedError> {
    let Some(first_run) = log.overwritten.runs().next() else {
        return Vec::new();
    };
    let mut by_text: FxHashMap<u32, ErasedError> = FxHashMap::default();
    // The texts of the errors that were erased since the last stop, pass or shown error.
    let mut recent = FxHashSet::default();
    let mut last_stop = None;
    let read = |hit: Hit| {
        let Hit { line, key, .. } = hit;
        let is_erased = log.overwritten.around(line).is_some();
        let erased = ErasedError {
            line,
            precedes_stop: false,
        };
        match log.rules.get(hit.rule).role {
            RuleRole::Error if is_erased => {
                by_text.insert(key, erased);
                recent.insert(key);
            }
            RuleRole::Error => {
                by_text.remove(&key);
                recent.clear();
            }
            RuleRole::Passed => recent.clear(),
            RuleRole::Consequence => {
                mark_preceding_stop(&mut by_text, &mut recent);
                last_stop = is_erased.then_some(erased);
            }
            _ => {}
        }
    };
    let is_wanted = log
        .rules
        .unwindowed(|rule| rule.role.class() == RuleClass::Findings);
    let lines = *first_run.start()..=u64::MAX;
    log.hits.in_lines(lines, &is_wanted).for_each(read);
    if has_failed {
        mark_preceding_stop(&mut by_text, &mut recent);
    }
    let mut errors: Vec<ErasedError> = by_text.into_values().chain(last_stop).collect();
    errors.sort_by_key(|error| error.line);
    errors
}

fn mark_preceding_stop(by_text: &mut FxHashMap<u32, ErasedError>, recent: &mut FxHashSet<u32>) {
    for key in std::mem::take(recent) {
        by_text
            .entry(key)
            .and_modify(|error| error.precedes_stop = true);
    }
}

/// A log as frames, each of which starts with a line that moves the cursor up.
struct ScreenFrames<'a> {
    log: &'a Log,
    lines: &'a mut Lines,
}

impl ScreenFrames<'_> {
    fn starts_at(&mut self, line: u64) -> bool {
        redraw::find_move_up(self.lines.get(line)).is_some()
    }

    /// The start of the frame after the one that holds `line`, or else the first line too far away to redraw it.
    fn next_start(&mut self, line: u64) -> u64 {
        let end = (line + MOST_ROWS as u64).min(self.log.lines + 1);
        let start = (line + 1..end).find(|&line| self.starts_at(line));
        start.unwrap_or(end)
    }

    /// Whether the frame at `next` replaces the whole frame that holds `error`, so that the error was erased on
    /// purpose. The lines from `first_erased` to the error were painted over.
    fn replaces(&mut self, first_erased: u64, error: u64, next: u64) -> bool {
        let mut erases = false;
        let heading = (next..next + TOP_WITHIN).find_map(|line| {
            erases |= redraw::erases(self.lines.get(line));
            self.first_word(line)
        });
        let highest = first_erased.max(error.saturating_sub(MOST_ROWS as u64));
        let start = (highest..=error).rfind(|&line| self.starts_at(line));
        let mut frame = start.unwrap_or(highest)..=error;
        let starts_alike = frame.find_map(|line| self.first_word(line)) == heading;
        if start.is_none() && heading.is_some() {
            // Another program's lines push the top of a frame out of the display's reach.
            let mut above = first_erased.saturating_sub(TOP_WITHIN).max(1)..first_erased;
            if above.any(|line| self.first_word(line) == heading)
                || self.has_gauge_above(first_erased, error, next)
                || (!starts_alike && self.keeps_height(first_erased, next))
            {
                return false;
            }
        }
        // Text that only lands on other text is no new frame.
        erases || starts_alike
    }

    /// Whether the gauge at the top of the frame at `next` also stands just above the erased lines.
    fn has_gauge_above(&mut self, first_erased: u64, error: u64, next: u64) -> bool {
        let mut rows = (next..next + TOP_WITHIN).map(|line| self.text(line));
        let top = rows.find(|text| !text.is_empty());
        let Some(gauge) = top.as_deref().and_then(gauge_in) else {
            return false;
        };
        // As many rows are left standing as the other program printed.
        let printed = next - error + LINES_BEFORE_ERROR;
        let mut above = first_erased.saturating_sub(printed).max(1)..first_erased;
        above.any(|line| gauge_in(&self.text(line)) == Some(gauge))
    }

    /// Whether the frame at `next` is as high as what it erased, is redrawn in turn, and has text standing above it.
    fn keeps_height(&mut self, first_erased: u64, next: u64) -> bool {
        let after_next = self.next_start(next);
        let is_redrawn = after_next <= self.log.lines;
        let has_text_above = first_erased > 1 && !self.text(first_erased - 1).is_empty();
        is_redrawn && has_text_above && after_next - next == next - first_erased
    }

    fn text(&mut self, line: u64) -> String {
        let mut text = String::new();
        self.log.envelope.text(self.lines.get(line), &mut text);
        text.trim().to_owned()
    }

    /// The first word of a line, which stays the same while spinners and counters change. `None` for a blank line.
    fn first_word(&mut self, line: u64) -> Option<String> {
        let text = self.text(line);
        if text.is_empty() {
            return None;
        }
        let from_word = text.chars().skip_while(|first| !first.is_alphabetic());
        Some(from_word.take_while(|next| next.is_alphabetic()).collect())
    }
}

/// The kind of the first gauge in a line: a spinner ("⠋ "), a counter ("3/10"), a percentage or a bar ("[==> ]").
fn gauge_in(text: &str) -> Option<usize> {
    let gauges = pattern!(
        r"^([⠀-⣿◐-◓|/\\-] )|(\b\d+(?: ?/ ?| of )\d+\b)|(\d ?%)|(\[[=#]+[> .-]*\]|[━█░]{3})"
    );
    let kinds = gauges.captures(text)?;
    kinds.iter().skip(1).position(|kind| kind.is_some())
}
