//! The text of a block's lines in one string, so that a prefilter can search all of it at once.

use std::ops::Range;

use super::envelope::{Envelope, Wrapping, learn_from_stretches};
use super::stream::StreamId;
use crate::buffer::LINE_CAP;
use crate::text::PlainLines;

/// Tagged text, with a newline after each line and after each part of a record. Empty lines are left out.
#[derive(Default)]
pub struct BlockText {
    text: String,
    lines: Vec<BlockLine>,
    line_text: String,
}

#[derive(Clone, Default)]
pub struct BlockLine {
    /// The line's index in its block.
    pub index: u32,
    /// The part's index in its line.
    pub part: u16,
    pub stream: StreamId,
    /// The range in `BlockText::text`, without the newline.
    pub bytes: Range<usize>,
}

impl BlockText {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn lines(&self) -> &[BlockLine] {
        &self.lines
    }

    pub fn text_of(&self, line: &BlockLine) -> &str {
        &self.text[line.bytes.clone()]
    }

    /// Replaces the text with that of the raw lines in `block`.
    pub fn fill(&mut self, block: &[u8], envelope: &Envelope) {
        self.text.clear();
        self.lines.clear();
        let mut line_text = std::mem::take(&mut self.line_text);
        let mut plain = PlainLines::new(block);
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', block).chain([block.len()]);
        for (index, end) in (0..).zip(ends) {
            let bytes = start..end.min(start + LINE_CAP);
            start = end + 1;
            if bytes.is_empty() {
                continue;
            }
            let plain_text = plain.get(bytes.clone());
            let unwrapped = match plain_text {
                Some(raw) => envelope.unwrap_plain_line(raw),
                None => envelope.unwrap_line(&block[bytes]),
            };
            let line = BlockLine {
                index,
                stream: unwrapped.stream(),
                ..BlockLine::default()
            };
            if let Some(raw) = plain_text
                && !unwrapped.was_decoded()
                && let Some(text) = raw.get(raw.len() - unwrapped.body().len()..)
            {
                self.push(line, text.trim_ascii_end());
                continue;
            }
            unwrapped.tagged_text(&mut line_text);
            if unwrapped.was_decoded() {
                self.push_parts(&line, &line_text);
            } else {
                self.push(line, &line_text);
            }
        }
        self.line_text = line_text;
    }

    /// Replaces the text with one line of tagged text.
    pub fn fill_with_line(&mut self, text: &str) {
        self.text.clear();
        self.lines.clear();
        self.push(BlockLine::default(), text);
    }

    /// A decoded record may hold several lines of text.
    fn push_parts(&mut self, line: &BlockLine, decoded: &str) {
        for (part, text) in (0..u16::MAX).zip(decoded.split('\n')) {
            let line = BlockLine {
                part,
                ..line.clone()
            };
            self.push(line, text);
        }
    }

    fn push(&mut self, line: BlockLine, text: &str) {
        if text.is_empty() {
            return;
        }
        let bytes = self.text.len()..self.text.len() + text.len();
        self.text.push_str(text);
        self.text.push('\n');
        self.lines.push(BlockLine { bytes, ..line });
    }

    /// The wrappings that some stretch of these lines still has.
    pub fn wrappings(&self) -> Vec<Wrapping> {
        let mut texts = Vec::with_capacity(self.lines.len());
        let mut next_index = 0;
        for line in &self.lines {
            if line.index > next_index {
                texts.push("");
            }
            texts.push(self.text_of(line));
            next_index = line.index + 1;
        }
        learn_from_stretches(&texts)
    }
}
