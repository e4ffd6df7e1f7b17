//! Reads one job's lines, which may lie in several logs and among other jobs' lines.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::envelope::{Envelope, VOID_LINE};
use super::layers::{Layers, Line, Prefixes};
use super::stream::{Stream, StreamId};
use crate::buffer::{Buffer, Lines};
use crate::model::{Finding, LogId, Moment, PlaceInLine, Span, TestResult};
use crate::text::redraw::Overwritten;

const CACHED_LINES: usize = 32;

/// A log's bytes, with what is needed to read them as text.
#[derive(Clone, Copy)]
pub struct LogText<'a> {
    pub buffer: &'a Arc<Buffer>,
    pub envelope: &'a Envelope,
    pub overwritten: &'a Overwritten,
}

/// A line of a log. Positions are ordered as a job's lines are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    #[serde(skip, default = "crate::model::stored::log")]
    pub log: LogId,
    pub line: u64,
}

impl Position {
    pub const FIRST: Self = Self { log: 0, line: 0 };
    pub const LAST: Self = Self {
        log: LogId::MAX,
        line: u64::MAX,
    };

    /// The position just before this one, which need not be a line's.
    pub fn before(self) -> Self {
        let line = self.line.saturating_sub(1);
        Self { line, ..self }
    }

    /// The position just after this one, which need not be a line's.
    pub fn after(self) -> Self {
        let line = self.line.saturating_add(1);
        Self { line, ..self }
    }

    pub fn of_headline(finding: &Finding) -> Self {
        Self {
            log: finding.extent.log,
            line: finding.line,
        }
    }

    pub fn of_result(result: &TestResult) -> Self {
        Self {
            log: result.log,
            line: result.line,
        }
    }

    pub fn start_of(span: Span) -> Self {
        Self {
            log: span.log,
            line: span.first,
        }
    }

    pub fn end_of(span: Span) -> Self {
        Self {
            log: span.log,
            line: span.last,
        }
    }

    pub fn of_moment(Moment { log, line, .. }: Moment) -> Self {
        Self { log, line }
    }

    pub fn moment(self, place: PlaceInLine) -> Moment {
        let Self { log, line } = self;
        Moment { log, line, place }
    }

    /// The span of this line alone.
    pub fn as_span(self) -> Span {
        Span {
            log: self.log,
            first: self.line,
            last: self.line,
        }
    }

    pub fn is_in(self, span: Span) -> bool {
        span.holds(self.log, self.line)
    }
}

/// The position of one line of text. A log's line has several such parts if it is a record that holds several lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinePart {
    pub line: u64,
    pub part: u16,
}

impl LinePart {
    pub fn start_of(line: u64) -> Self {
        Self { line, part: 0 }
    }
}

pub struct JobLines<'a> {
    logs: Box<dyn Fn(LogId) -> LogText<'a> + Send + 'a>,
    spans: &'a [Span],
    prefixes: &'a Prefixes,
    /// Only the CI's part of the envelope is removed, and learned wrappings stay on.
    keeps_wrappings: bool,
    open: Option<OpenLog<'a>>,
    /// By line number, modulo their count. A finding's lines are read several times, and so are its neighbours'.
    cached: [CachedLine; CACHED_LINES],
    /// The last line that was asked for in any log since `take_furthest`.
    furthest: Option<Position>,
}

struct OpenLog<'a> {
    log: LogId,
    text: LogText<'a>,
    stamps_only: Option<Envelope>,
    lines: Lines,
}

#[derive(Default)]
struct CachedLine {
    at: Option<Position>,
    text: String,
    parts: Vec<CachedPart>,
    /// The stream that the envelope names.
    named: StreamId,
}

struct CachedPart {
    bytes: Range<usize>,
    layers: Layers,
    stream: Stream,
}

impl<'a> JobLines<'a> {
    pub fn new(
        logs: impl Fn(LogId) -> LogText<'a> + Send + 'a,
        spans: &'a [Span],
        prefixes: &'a Prefixes,
    ) -> Self {
        Self {
            logs: Box::new(logs),
            spans,
            prefixes,
            keeps_wrappings: false,
            open: None,
            cached: Default::default(),
            furthest: None,
        }
    }

    /// Whether the lines that are read from now on have their learned wrappings left on.
    pub fn keep_wrappings(&mut self, keeps_wrappings: bool) {
        if self.keeps_wrappings != keeps_wrappings {
            self.keeps_wrappings = keeps_wrappings;
            self.cached = Default::default();
        }
    }

    /// The last line that was read or looked for since the previous call. What was read depends on no later line.
    pub fn take_furthest(&mut self) -> Option<Position> {
        self.furthest.take()
    }

    fn open_log(&mut self, log: LogId) -> &mut OpenLog<'a> {
        if self.open.as_ref().is_some_and(|open| open.log != log) {
            self.open = None;
        }
        self.open.get_or_insert_with(|| {
            let text = (self.logs)(log);
            OpenLog {
                log,
                text,
                stamps_only: text.envelope.stamps_only(),
                lines: Lines::new(text.buffer.clone()),
            }
        })
    }

    fn read(&mut self, log: LogId, line: u64) -> &CachedLine {
        let at = Some(Position { log, line });
        let slot = line as usize % CACHED_LINES;
        self.note_wanted(log, line);
        if self.cached[slot].at == at {
            return &self.cached[slot];
        }
        let mut cached = std::mem::take(&mut self.cached[slot]);
        let (prefixes, keeps_wrappings) = (self.prefixes, self.keeps_wrappings);
        let open = self.open_log(log);
        let envelope = match &open.stamps_only {
            Some(stamps_only) if keeps_wrappings => stamps_only,
            _ => open.text.envelope,
        };
        let unwrapped = envelope.unwrap_line(open.lines.get(line));
        unwrapped.tagged_text(&mut cached.text);
        cached.at = at;
        cached.named = unwrapped.stream();
        cached.parts.clear();
        if !unwrapped.is_void {
            cached.split_into_parts(prefixes);
        }
        self.cached[slot] = cached;
        &self.cached[slot]
    }

    /// The line at `at`. One that does not exist is empty.
    pub fn get(&mut self, log: LogId, at: LinePart) -> Line<'_> {
        let cached = self.read(log, at.line);
        match cached.parts.get(usize::from(at.part)) {
            Some(part) => Line {
                text: &cached.text[part.bytes.clone()],
                layers: part.layers,
                stream: part.stream,
            },
            None => Line {
                text: "",
                layers: Layers::default(),
                stream: Stream::of_envelope(cached.named),
            },
        }
    }

    /// The stream of a line's first part.
    pub fn stream_at(&mut self, at: Position) -> Stream {
        self.get(at.log, LinePart::start_of(at.line)).stream
    }

    /// The name of the line's stream: the envelope's name for it, then the prefixes' names.
    pub fn stream_name(&mut self, log: LogId, at: LinePart) -> Option<String> {
        let prefixes = self.prefixes;
        let mut outer = None;
        if !self.read(log, at.line).named.is_none() {
            let open = self.open_log(log);
            let raw = open.lines.get(at.line);
            outer = open.text.envelope.unwrap_line(raw).stream_name();
        }
        let mut names = Vec::from_iter(outer.as_deref());
        names.extend(prefixes.stream_names(self.get(log, at).text));
        if names.is_empty() {
            return None;
        }
        Some(names.join(" "))
    }

    /// The last of the rows into which a console broke `line`.
    pub fn last_row(&mut self, log: LogId, line: u64) -> u64 {
        let lines = &mut self.open_log(log).lines;
        let further = (line + 1..).take_while(|&row| lines.get(row) == VOID_LINE);
        let last = further.last().unwrap_or(line);
        self.note_wanted(log, last + 1);
        last
    }

    /// The job's next line of text inside `within`. Lines that a redraw overwrote are skipped.
    pub fn below(&mut self, within: Span, at: LinePart) -> Option<LinePart> {
        let part = at.part + 1;
        if usize::from(part) < self.read(within.log, at.line).parts.len() {
            return Some(LinePart { part, ..at });
        }
        let overwritten = self.open_log(within.log).text.overwritten;
        let mut line = at.line;
        loop {
            self.note_wanted(within.log, line + 1);
            line = self.line_below(within, line)?;
            self.note_wanted(within.log, line);
            if let Some(run) = overwritten.around(line) {
                line = *run.end();
            } else if !self.read(within.log, line).parts.is_empty() {
                return Some(LinePart::start_of(line));
            }
        }
    }

    /// The job's previous line of text inside `within`. Lines that a redraw overwrote are skipped.
    pub fn above(&mut self, within: Span, at: LinePart) -> Option<LinePart> {
        if let Some(part) = at.part.checked_sub(1) {
            return Some(LinePart { part, ..at });
        }
        let overwritten = self.open_log(within.log).text.overwritten;
        let mut line = at.line;
        loop {
            line = self.line_above(within, line)?;
            if let Some(run) = overwritten.around(line) {
                line = *run.start();
                continue;
            }
            let parts = self.read(within.log, line).parts.len();
            if parts > 0 {
                let part = (parts - 1) as u16;
                return Some(LinePart { line, part });
            }
        }
    }

    /// See the function `own_lines`.
    pub fn own_lines(&mut self, span: Span, headline: u64) -> Vec<OwnLine> {
        let stream = self.get(span.log, LinePart::start_of(headline)).stream;
        let mut in_stream = Vec::new();
        let mut next = Some(LinePart::start_of(span.first));
        while let Some(at) = next {
            let line = self.get(span.log, at);
            if !stream.is_apart_from(line.stream) {
                in_stream.push(OwnLine {
                    line: at.line,
                    text: line.untagged().to_owned(),
                });
            }
            next = self.below(span, at);
        }
        in_stream
    }

    fn note_wanted(&mut self, log: LogId, line: u64) {
        self.furthest = self.furthest.max(Some(Position { log, line }));
    }

    fn line_below(&self, within: Span, line: u64) -> Option<u64> {
        let wanted = line.checked_add(1)?;
        let ended = self
            .spans
            .partition_point(|span| (span.log, span.last) < (within.log, wanted));
        let span = self.spans.get(ended)?;
        let next = wanted.max(span.first);
        if !within.holds(span.log, next) {
            return None;
        }
        Some(next)
    }

    fn line_above(&self, within: Span, line: u64) -> Option<u64> {
        let wanted = line.checked_sub(1)?;
        let started = self
            .spans
            .partition_point(|span| (span.log, span.first) <= (within.log, wanted));
        let span = self.spans[..started].last()?;
        let previous = wanted.min(span.last);
        if !within.holds(span.log, previous) {
            return None;
        }
        Some(previous)
    }
}

impl CachedLine {
    fn split_into_parts(&mut self, prefixes: &Prefixes) {
        let ends = memchr::memchr_iter(b'\n', self.text.as_bytes()).chain([self.text.len()]);
        let mut start = 0;
        for end in ends.take(u16::MAX.into()) {
            let line = prefixes.line_in(self.named, &self.text[start..end]);
            self.parts.push(CachedPart {
                bytes: start..end,
                layers: line.layers,
                stream: line.stream,
            });
            start = end + 1;
        }
    }
}

pub struct OwnLine {
    pub line: u64,
    /// The text without its envelope and its tag.
    pub text: String,
}

/// The lines of `span` that belong to the stream of the line `headline`. A record gives one line for each of its parts,
/// and overwritten lines give none.
pub fn own_lines(text: LogText, prefixes: &Prefixes, span: Span, headline: u64) -> Vec<OwnLine> {
    JobLines::new(move |_| text, &[span], prefixes).own_lines(span, headline)
}
