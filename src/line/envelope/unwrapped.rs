//! A line with its envelope removed.

use std::borrow::Cow;
use std::ops::Range;

use super::ci::Tag;
use crate::line::stream::StreamId;
use crate::text::width::PART_BREAK;
use crate::text::{self, Styled};

/// Stands between a stream's name and its text.
const NAME_END: &str = " | ";

/// The name of a line's stream.
enum StreamName {
    None,
    /// A range of `UnwrappedLine::bytes`.
    At(Range<usize>),
    Owned(Vec<u8>),
}

/// One raw line can decode to several lines of text, which are called its *parts*.
pub struct UnwrappedLine<'a> {
    bytes: Cow<'a, [u8]>,
    /// Where the text starts, after any prefixes.
    start: usize,
    stream: StreamName,
    was_decoded: bool,
    /// The line has no text, not even an empty line: a record with no message, or a `VOID_LINE`.
    pub is_void: bool,
}

impl<'a> UnwrappedLine<'a> {
    pub(super) fn new(bytes: Cow<'a, [u8]>) -> Self {
        Self {
            bytes,
            start: 0,
            stream: StreamName::None,
            was_decoded: false,
            is_void: false,
        }
    }

    /// The line as the build printed it, with the CI's tag if it has one, and a newline between its parts.
    pub fn body(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    pub(super) fn taken_off(&self) -> &[u8] {
        &self.bytes[..self.start]
    }

    /// Whether a wrapping rewrote the body, rather than only skipping a prefix.
    pub fn was_decoded(&self) -> bool {
        self.was_decoded
    }

    pub(super) fn skip(&mut self, bytes: usize) {
        self.start += bytes;
    }

    pub(super) fn replace(&mut self, mut body: Vec<u8>) {
        if let StreamName::At(range) = &self.stream {
            self.stream = StreamName::Owned(self.bytes[range.clone()].to_vec());
        }
        body.pop_if(|last| *last == b'\n');
        self.bytes = body.into();
        self.start = 0;
        self.was_decoded = true;
    }

    /// Names the stream by a range of the body.
    pub(super) fn name_stream_at(&mut self, range: Range<usize>) {
        let start = self.start + range.start;
        let end = self.start + range.end;
        self.name_stream(StreamName::At(start..end));
    }

    pub(super) fn name_stream_as(&mut self, name: String) {
        self.name_stream(StreamName::Owned(name.into_bytes()));
    }

    /// A stream inside a stream has both names.
    fn name_stream(&mut self, name: StreamName) {
        self.stream = match (self.bytes_of(&self.stream), self.bytes_of(&name)) {
            (Some(outer), Some(inner)) => StreamName::Owned([outer, b" ", inner].concat()),
            _ => name,
        };
    }

    fn bytes_of<'b>(&'b self, name: &'b StreamName) -> Option<&'b [u8]> {
        match name {
            StreamName::None => None,
            StreamName::At(range) => Some(&self.bytes[range.clone()]),
            StreamName::Owned(bytes) => Some(bytes),
        }
    }

    pub fn stream(&self) -> StreamId {
        match self.bytes_of(&self.stream) {
            Some(name) => StreamId::of(name),
            None => StreamId::default(),
        }
    }

    pub fn stream_name(&self) -> Option<String> {
        self.bytes_of(&self.stream).map(text::visible)
    }

    fn parts(&self) -> impl Iterator<Item = &[u8]> {
        let body = self.body();
        // Only decoding makes parts, so other lines are not searched for them.
        let searched = if self.was_decoded { body } else { &[] };
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', searched).chain([body.len()]);
        ends.map(move |end| {
            let part = &body[start..end];
            start = end + 1;
            part
        })
    }

    /// Replaces `into` with the visible text, a leading tag such as `##[error]` included and trailing blanks left
    /// off. There is a newline between parts.
    pub fn tagged_text(&self, into: &mut String) {
        into.clear();
        for (index, part) in self.parts().enumerate() {
            if index > 0 {
                into.push('\n');
            }
            let start = into.len();
            text::push_visible(part, into);
            let length = into[start..].trim_ascii_end().len();
            into.truncate(start + length);
        }
    }

    /// The text that shows the line's stream: the original prefix if it starts with the name, or else `NAME | `.
    fn label(&self) -> Cow<'_, [u8]> {
        if let StreamName::At(range) = &self.stream
            && !text::visible(&self.bytes[..range.start]).contains(char::is_alphanumeric)
        {
            return self.taken_off().into();
        }
        match self.bytes_of(&self.stream) {
            Some(name) if !self.is_void => [name, NAME_END.as_bytes()].concat().into(),
            _ => Cow::default(),
        }
    }

    /// Replaces `into` with the visible text on one line, with no tag but with its stream's name.
    pub fn text(&self, into: &mut String) {
        into.clear();
        if !matches!(self.stream, StreamName::None) {
            text::push_visible(&self.label(), into);
        }
        for (index, part) in self.parts().enumerate() {
            if index > 0 {
                into.push_str(PART_BREAK);
            }
            text::push_visible(without_tag(part), into);
        }
    }

    /// The result of `text`, with its styles.
    pub fn styled(&self) -> Styled {
        let mut line = text::styled(&self.label());
        for (index, part) in self.parts().enumerate() {
            if index > 0 {
                line.text.push_str(PART_BREAK);
            }
            line.append(text::styled(without_tag(part)));
        }
        line
    }

    /// The tag that the line had in front of its text.
    pub fn tag(&self) -> Option<Tag> {
        Tag::leading(self.body()).map(|leading| leading.tag)
    }
}

fn without_tag(part: &[u8]) -> &[u8] {
    let length = Tag::leading(part).map_or(0, |leading| leading.length);
    &part[length..]
}
