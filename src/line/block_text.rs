//! The text of a block's lines in one string, so that a prefilter can search all of it at once.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use super::envelope::{Envelope, Wrapping, learn_from_stretches};
use super::gate::{self, RawLine};
use super::stream::StreamId;
use crate::buffer::LINE_CAP;

/// Tagged text, with a newline after each line and after each part of a record. Empty lines are left out.
#[derive(Default)]
pub struct BlockText {
    text: String,
    lines: Vec<BlockLine>,
    raw_lines: Vec<RawLine>,
    line_text: String,
}

#[derive(Clone, Default, Hash)]
pub struct BlockLine {
    /// The line's index in its block.
    pub index: u32,
    /// The part's index in its line.
    pub part: u16,
    pub stream: StreamId,
    /// The raw line is printable ASCII.
    pub is_plain: bool,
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

    #[inline]
    pub fn text_of(&self, line: &BlockLine) -> &str {
        &self.text[line.bytes.clone()]
    }

    /// The text of the line before `line`. Empty for the first.
    pub fn text_above(&self, line: &BlockLine) -> &str {
        let before = &self.text[..line.bytes.start.saturating_sub(1)];
        before.rsplit('\n').next().unwrap_or_default()
    }

    /// A hash of all that rules see of the block.
    pub fn digest(&self) -> u64 {
        FxBuildHasher.hash_one((&self.text, &self.lines))
    }

    /// Replaces the text with that of the raw lines in `block`.
    pub fn fill(&mut self, block: &[u8], envelope: &Envelope) {
        self.text.clear();
        self.lines.clear();
        let mut raw_lines = std::mem::take(&mut self.raw_lines);
        gate::find_lines(block, &mut raw_lines);
        let block_as_text = simdutf8::basic::from_utf8(block).ok();
        let mut start = 0;
        for (index, raw_line) in (0..).zip(&raw_lines) {
            let end = raw_line.end as usize;
            let bytes = start..end.min(start + LINE_CAP);
            start = end + 1;
            let plain_text = match block_as_text {
                _ if !raw_line.is_plain => None,
                Some(text) => text.get(bytes.clone()),
                None => str::from_utf8(&block[bytes.clone()]).ok(),
            };
            match plain_text {
                Some(raw) => self.push_plain(index, raw, envelope),
                None => self.push_cleaned(index, &block[bytes], envelope),
            }
        }
        self.raw_lines = raw_lines;
    }

    /// Adds a line that needs no cleaning. Only one that may have a wrapping is opened.
    #[inline]
    fn push_plain(&mut self, index: u32, raw: &str, envelope: &Envelope) {
        let raw = raw.strip_suffix('\r').unwrap_or(raw);
        let mut body = envelope.without_stamp(raw.as_bytes()).len();
        let mut line = BlockLine {
            index,
            is_plain: true,
            ..BlockLine::default()
        };
        if let Some(unwrapped) = envelope.unwrap_body(&raw.as_bytes()[raw.len() - body..]) {
            line.stream = unwrapped.stream();
            if unwrapped.was_decoded() {
                unwrapped.tagged_text(&mut self.line_text);
                return self.push_parts(&line);
            }
            body = unwrapped.body().len();
        }
        self.push(line, raw[raw.len() - body..].trim_ascii_end());
    }

    fn push_cleaned(&mut self, index: u32, raw: &[u8], envelope: &Envelope) {
        let unwrapped = envelope.unwrap_line(raw);
        unwrapped.tagged_text(&mut self.line_text);
        self.push_parts(&BlockLine {
            index,
            stream: unwrapped.stream(),
            ..BlockLine::default()
        });
    }

    /// Adds `line_text`. A decoded record may hold several lines of text.
    fn push_parts(&mut self, line: &BlockLine) {
        let line_text = std::mem::take(&mut self.line_text);
        let ends = memchr::memchr_iter(b'\n', line_text.as_bytes()).chain([line_text.len()]);
        let mut start = 0;
        for (part, end) in (0..u16::MAX).zip(ends) {
            let line = BlockLine {
                part,
                ..line.clone()
            };
            self.push(line, &line_text[start..end]);
            start = end + 1;
        }
        self.line_text = line_text;
    }

    #[inline]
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
        let mut texts = Vec::with_capacity(self.raw_lines.len());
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
