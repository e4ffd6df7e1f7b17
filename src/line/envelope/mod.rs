//! A log's envelope: the known CIs' timestamps and marks, and the wrappings that are learned from the log.

pub mod ci;
mod fixed_prefix;
mod learn;
mod prefix;
mod record;
#[cfg(test)]
mod tests;
mod unescape;
mod unwrapped;
mod wrapping;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use crate::buffer::Buffer;
use crate::line::timestamp;
use crate::line::token::IndexSet;
use crate::model::Time;
use crate::text;
use ci::{CiEnvelope, Tag};
use unwrapped::UnwrappedLine;
use wrapping::LearnedWrappings;

pub use learn::{REPORT_BANNER, learn_from_stretches};
pub use wrapping::Wrapping;

/// Stands in for a row whose text was joined to the line above, so that line numbers stay the same.
pub const VOID_LINE: &[u8] = b"\0\x1f";

const DEEPEST_NESTING: usize = 4;
/// How many lines at the start of a log are searched for a wrapping of the whole log.
const SAMPLE_LINES: usize = 400;

/// Most logs have no wrapping. They share this value, since its tables take 4 KiB even when empty.
static NO_WRAPPINGS: LazyLock<Arc<LearnedWrappings>> = LazyLock::new(Arc::default);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Envelope {
    ci: CiEnvelope,
    learned: Arc<LearnedWrappings>,
}

impl Default for Envelope {
    fn default() -> Self {
        Self {
            ci: CiEnvelope::default(),
            learned: Arc::clone(&NO_WRAPPINGS),
        }
    }
}

impl Envelope {
    /// Detects the envelope of a whole log from its `head`, one wrapping at a time.
    pub fn detect(head: &[u8]) -> Self {
        let mut envelope = Self {
            ci: CiEnvelope::detect(head),
            ..Self::default()
        };
        for _ in 0..DEEPEST_NESTING {
            let sample = envelope.sample(head);
            let lines: Vec<&str> = sample.iter().flat_map(|text| text.split('\n')).collect();
            let Some(wrapping) = learn::learn_from_start(&lines) else {
                break;
            };
            if !envelope.learn(wrapping) {
                break;
            }
        }
        envelope
    }

    /// The tagged text of the first lines.
    fn sample(&self, head: &[u8]) -> Vec<String> {
        let mut sample = Vec::new();
        for line in head.split_inclusive(|&byte| byte == b'\n') {
            // A last line with no newline may be cut anywhere.
            let raw = match line.strip_suffix(b"\n") {
                Some(raw) => raw,
                None if sample.len() > 1 => break,
                None => line,
            };
            let mut text = String::new();
            self.tagged_text(raw, &mut text);
            sample.push(text);
            if sample.len() == SAMPLE_LINES {
                break;
            }
        }
        sample
    }

    /// Adds a wrapping, and returns whether the envelope changed.
    pub fn learn(&mut self, wrapping: Wrapping) -> bool {
        Arc::make_mut(&mut self.learned).add(wrapping)
    }

    /// The envelope without its learned wrappings. `None` if it has none.
    pub fn stamps_only(&self) -> Option<Self> {
        if self.learned.all().is_empty() {
            return None;
        }
        Some(Self {
            ci: self.ci,
            ..Self::default()
        })
    }

    /// Replaces `into` with a line's text with its wrappings left on. Does nothing and returns false if the log has no
    /// wrappings.
    pub fn wrapped_text(&self, raw: &[u8], into: &mut String) -> bool {
        let has_wrappings = !self.learned.all().is_empty();
        if has_wrappings {
            UnwrappedLine::new(self.ci.body(raw)).text(into);
        }
        has_wrappings
    }

    pub fn has_columns(&self) -> bool {
        self.ci.columns
    }

    /// Whether a line's text may hold strings that are not in its raw bytes.
    pub fn decodes(&self) -> bool {
        self.learned.all().iter().any(Wrapping::decodes)
    }

    pub fn unwrap_line<'a>(&self, raw: &'a [u8]) -> UnwrappedLine<'a> {
        let mut unwrapped = UnwrappedLine::new(self.ci.body(raw));
        let likely = self.learned.likely(unwrapped.body(), IndexSet::default());
        self.take_off_wrappings(&mut unwrapped, likely);
        unwrapped.is_void |= raw == VOID_LINE;
        unwrapped
    }

    /// A raw line after the CI's columns and timestamp.
    #[inline]
    pub fn without_stamp<'a>(&self, raw: &'a [u8]) -> &'a [u8] {
        self.ci.without_stamp(raw)
    }

    /// Unwraps a line that has no stamp and no hidden mark. `None` if its start shows that it has no wrapping either.
    #[inline]
    pub fn unwrap_body<'a>(&self, body: &'a [u8]) -> Option<UnwrappedLine<'a>> {
        let likely = self.learned.likely(body, IndexSet::default());
        if likely.is_empty() {
            return None;
        }
        let mut unwrapped = UnwrappedLine::new(Cow::Borrowed(body));
        self.take_off_wrappings(&mut unwrapped, likely);
        Some(unwrapped)
    }

    /// Takes each wrapping off at most once, in whatever order they nest. The outermost is among the `likely` ones.
    fn take_off_wrappings(&self, line: &mut UnwrappedLine, mut likely: IndexSet) {
        let mut used = IndexSet::default();
        while !likely.is_empty()
            && let Some(taken) = self.learned.take_one_off(line, likely)
        {
            used = used.with(taken);
            // A wrapping may hold a line that has a stamp of its own.
            let rest = CiEnvelope::default().without_stamp(line.body());
            line.skip(line.body().len() - rest.len());
            likely = self.learned.likely(line.body(), used);
        }
    }

    /// Replaces `into` with the text that providers and rules read. See `UnwrappedLine::tagged_text`.
    pub fn tagged_text(&self, raw: &[u8], into: &mut String) {
        self.unwrap_line(raw).tagged_text(into);
    }

    /// Replaces `into` with the text that is shown and searched. See `UnwrappedLine::text`.
    pub fn text(&self, raw: &[u8], into: &mut String) {
        self.unwrap_line(raw).text(into);
    }

    /// The text of the end of a line's `bytes`, which is all that shows of a line that is redrawn.
    pub fn text_of_end(&self, buffer: &Buffer, bytes: Range<u64>) -> String {
        const MOST_BYTES: u64 = 4096;
        let length = bytes.end.saturating_sub(bytes.start).min(MOST_BYTES);
        let mut text = String::new();
        self.text(&buffer.read(bytes.end - length, length as usize), &mut text);
        text
    }

    /// Replaces `into` with the visible text, the CI's timestamp and tag included, and returns the length of those two.
    /// Does nothing if the line has neither.
    pub fn stamped_text(&self, raw: &[u8], into: &mut String) -> Option<usize> {
        let stamp = self.ci.raw_stamp(raw);
        let tag = Tag::leading(self.ci.without_stamp(raw));
        let length = stamp.len() + tag.map_or(0, |tag| tag.length);
        if length == 0 {
            return None;
        }
        into.clear();
        text::push_visible(stamp, into);
        text::push_visible(&self.ci.body(raw), into);
        Some(length)
    }

    pub fn time(&self, raw: &[u8]) -> Option<Time> {
        if let Some(time) = self.ci.time(raw) {
            return Some(time);
        }
        if self.learned.all().is_empty() {
            return None;
        }
        let unwrapped = self.unwrap_line(raw);
        if unwrapped.was_decoded() {
            return timestamp::find(raw);
        }
        timestamp::find(unwrapped.taken_off())
    }
}
