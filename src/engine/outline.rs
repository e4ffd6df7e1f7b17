//! Builds a log's outline of jobs and steps with its provider's reader, and checks that its verdict is not a quotation.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use parking_lot::Mutex;
use regex_automata::MatchKind;
use regex_automata::util::prefilter::Prefilter;

use crate::buffer::blocks::Block;
use crate::buffer::{LINE_CAP, Lines};
use crate::line::Envelope;
use crate::model::{Job, LogId, Span, Status, StatusFrom};
use crate::provider::{
    self, LineAndTime, NextLine, Outline, OutlineReader, Provider, ProviderLine,
};
use crate::rules::{BlockScanner, Rule, Rules, ScannedLog};

/// A CI, or whatever saved its log, may add this many lines of text after the verdict.
const MOST_TRAILING: usize = 10;
/// How many of a log's last lines are read.
const LONGEST_TAIL: u64 = 1000;

pub struct Outliner {
    reader: Box<dyn OutlineReader>,
    envelope: Envelope,
    /// The next line that the reader has not been offered.
    line: u64,
    wants: NextLine,
    text: String,
}

impl Outliner {
    pub fn new(log: LogId, provider: &Provider, envelope: Envelope) -> Self {
        Self {
            reader: (provider.reader)(log),
            envelope,
            line: 1,
            wants: NextLine::Any,
            text: String::new(),
        }
    }

    pub fn read_block(&mut self, first_line: u64, triggers: &TriggerLines, lines: &mut Lines) {
        self.catch_up(first_line, lines);
        for line in &triggers.lines {
            let number = first_line + u64::from(line.index);
            self.catch_up(number, lines);
            self.offer(number, &triggers.bytes[line.bytes.clone()]);
        }
    }

    /// Gives the reader the lines before `end` that have no trigger word, for as long as it asks for them.
    pub fn catch_up(&mut self, end: u64, lines: &mut Lines) {
        while self.wants == NextLine::Any && self.line < end {
            self.offer(self.line, lines.get(self.line));
        }
    }

    fn offer(&mut self, number: u64, raw: &[u8]) {
        self.envelope.tagged_text(raw, &mut self.text);
        self.wants = self.reader.read(&ProviderLine {
            number,
            raw,
            text: &self.text,
            envelope: &self.envelope,
        });
        self.line = number + 1;
    }

    pub fn closing(&self) -> Option<Span> {
        self.reader.closing()
    }

    pub fn outline(&self, end: LineAndTime) -> Outline {
        self.reader.outline(end)
    }
}

/// The lines of one block that hold one of the provider's trigger words.
#[derive(Default)]
pub struct TriggerLines {
    lines: Vec<TriggerLine>,
    bytes: Vec<u8>,
}

struct TriggerLine {
    /// How many lines of the block come before it.
    index: u32,
    bytes: Range<usize>,
}

impl TriggerLines {
    pub fn find(provider: &Provider, block: &Block) -> Self {
        let mut triggers = Self::default();
        let Some(searcher) = searcher_for(provider) else {
            return triggers;
        };
        let find_word = |from: usize| {
            let word = searcher.find(block.bytes, (from..block.bytes.len()).into())?;
            Some(word.start)
        };
        block.lines_with(find_word, |index, line| {
            let raw = &block.bytes[line.start..line.end.min(line.start + LINE_CAP)];
            let bytes = triggers.bytes.len()..triggers.bytes.len() + raw.len();
            triggers.bytes.extend_from_slice(raw);
            triggers.lines.push(TriggerLine { index, bytes });
        });
        triggers
    }
}

/// A searcher for the provider's trigger words, if it has any. It is cached, since there may be thousands of logs.
fn searcher_for(provider: &Provider) -> Option<Prefilter> {
    type Searchers = HashMap<&'static str, Option<Prefilter>>;
    static SEARCHERS: LazyLock<Mutex<Searchers>> = LazyLock::new(Mutex::default);
    let build = || Prefilter::new(MatchKind::LeftmostFirst, provider.trigger_words);
    let mut searchers = SEARCHERS.lock();
    searchers.entry(provider.name).or_insert_with(build).clone()
}

/// Whether the verdict in `closing` was only quoted, because the build goes on: a tool stops after its first line, or
/// an error or much text follows its last.
pub fn is_quoted(closing: Span, lines: &mut Lines, envelope: &Envelope, rules: &Rules) -> bool {
    let last = lines.buffer().extent().lines();
    if last.saturating_sub(closing.last) > LONGEST_TAIL {
        return true;
    }
    let first = 1 + closing.first.max(last.saturating_sub(LONGEST_TAIL));
    if first > last {
        return false;
    }

    let mut tail = Vec::new();
    let mut text = String::new();
    let mut trailing = 0;
    for line in first..=last {
        let raw = lines.get(line);
        tail.extend_from_slice(raw);
        tail.push(b'\n');
        envelope.text(raw, &mut text);
        let text = text.trim();
        if line > closing.last && !text.is_empty() && !rules.wording().is_cleanup(text) {
            trailing += 1;
        }
        if trailing > MOST_TRAILING {
            return true;
        }
    }
    let hits = BlockScanner::new(rules).hits(&tail, envelope);
    hits.iter().any(|hit| {
        let rule = rules.get(hit.rule);
        let is_trailing = first + hit.line > closing.last;
        rule.window.is_none() && (rule.shows_stop() || (is_trailing && rule.looks_like_error()))
    })
}

/// Whether a tool stopped the build, in a log where the verdict is the only sign of a CI.
pub fn is_contradicted(log: ScannedLog, rules: &Rules) -> bool {
    let buffer = log.text.buffer;
    // Providers are detected from a log's head, so a longer log has a sign of its CI there as well.
    if buffer.len() > provider::HEAD_BYTES as u64 {
        return false;
    }

    let shows_stop = rules.unwindowed(Rule::shows_stop);
    let first_stop = log.hits.in_lines(1..=u64::MAX, &shows_stop).next();
    first_stop.is_some()
        && provider::is_only_mentioned(&buffer.read(0, provider::HEAD_BYTES), log.text.envelope)
}

/// Withdraws the status that a quoted verdict gave. A failure stays, since even a quoted one is a real failure.
pub fn retract(closing: Span, outline: &mut Outline) {
    for job in outline.runs.iter_mut().flat_map(|run| &mut run.jobs) {
        let is_closed = job.holds(closing.log, closing.first) && job.status != Status::Failed;
        // A parallel branch has no lines, and passes with its pipeline.
        let is_branch = job.spans.is_empty() && job.status_from == StatusFrom::Inferred;
        if is_closed || is_branch {
            forget_status(job, closing.first);
        }
    }
}

/// Clears the status of a job, and of its steps that reach `line` and did not fail.
fn forget_status(job: &mut Job, line: u64) {
    job.status = Status::Unknown;
    job.status_from = StatusFrom::Inferred;
    let mut steps = &mut job.steps;
    while let Some(step) = steps.last_mut() {
        if step.status != Status::Failed && step.span.is_some_and(|span| span.last >= line) {
            step.status = Status::Unknown;
        }
        steps = &mut step.steps;
    }
}
