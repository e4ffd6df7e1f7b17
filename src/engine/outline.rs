//! Feeds a provider's reader the lines that hold its marks, and any others that it asks for.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use parking_lot::Mutex;
use regex_automata::MatchKind;
use regex_automata::util::prefilter::Prefilter;

use crate::buffer::blocks::Block;
use crate::buffer::{LINE_CAP, Lines};
use crate::line::Envelope;
use crate::model::{LogId, Span};
use crate::provider::{LineAndTime, NextLine, Outline, OutlineReader, Provider, ProviderLine};

/// The lines of one block that hold one of a provider's words.
#[derive(Default)]
pub struct MarkedLines {
    lines: Vec<MarkedLine>,
    bytes: Vec<u8>,
}

struct MarkedLine {
    /// How many lines of the block come before it.
    index: u32,
    bytes: Range<usize>,
}

impl MarkedLines {
    pub fn find(provider: &Provider, block: &Block) -> Self {
        let mut marked = Self::default();
        let Some(searcher) = searcher_for(provider) else {
            return marked;
        };
        let find_word = |from: usize| {
            let word = searcher.find(block.bytes, (from..block.bytes.len()).into())?;
            Some(word.start)
        };
        block.lines_with(find_word, |index, line| {
            let raw = &block.bytes[line.start..line.end.min(line.start + LINE_CAP)];
            let bytes = marked.bytes.len()..marked.bytes.len() + raw.len();
            marked.bytes.extend_from_slice(raw);
            marked.lines.push(MarkedLine { index, bytes });
        });
        marked
    }
}

/// Finds a provider's words, if it has any. Thousands of logs share one.
fn searcher_for(provider: &Provider) -> Option<Prefilter> {
    type Searchers = HashMap<&'static str, Option<Prefilter>>;
    static SEARCHERS: LazyLock<Mutex<Searchers>> = LazyLock::new(Mutex::default);
    let build = || Prefilter::new(MatchKind::LeftmostFirst, provider.trigger_words);
    let mut searchers = SEARCHERS.lock();
    searchers.entry(provider.name).or_insert_with(build).clone()
}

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

    pub fn read_block(&mut self, first_line: u64, marked: &MarkedLines, lines: &mut Lines) {
        self.catch_up(first_line, lines);
        for line in &marked.lines {
            let number = first_line + u64::from(line.index);
            self.catch_up(number, lines);
            self.offer(number, &marked.bytes[line.bytes.clone()]);
        }
    }

    /// Gives the reader the unmarked lines before `end` for as long as it asks for them.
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
