//! Reads one job's lines, which may lie in several logs and among other jobs' lines.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::envelope::{Envelope, VOID_LINE};
use super::prefix::{Prefixes, tag_length};
use super::stream::{Stream, StreamId};
use crate::buffer::{Buffer, Lines};
use crate::model::{Finding, LogId, Span, TestResult};
use crate::text::redraw::Overwritten;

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
    /// Only the CI's part of the envelope is removed, and learned wrappings stay on.
    is_wrapped: bool,
    open: Option<OpenLog>,
    cached: CachedLine,
}

struct OpenLog {
    log: LogId,
    envelope: Envelope,
    lines: Lines,
}

/// The line that was read last. Callers often ask for it again.
#[derive(Default)]
struct CachedLine {
    at: Option<Position>,
    text: String,
    parts: Vec<Range<usize>>,
    stream: StreamId,
}

impl<'a> JobLines<'a> {
    pub fn new(logs: impl Fn(LogId) -> LogText<'a> + Send + 'a, spans: &'a [Span]) -> Self {
        Self {
            logs: Box::new(logs),
            spans,
            is_wrapped: false,
            open: None,
            cached: CachedLine::default(),
        }
    }

    /// Reads the lines with their learned wrappings left on.
    pub fn wrapped(self) -> Self {
        Self {
            is_wrapped: true,
            ..self
        }
    }

    fn open_log(&mut self, log: LogId) -> &mut OpenLog {
        self.open.take_if(|open| open.log != log);
        self.open.get_or_insert_with(|| {
            let text = (self.logs)(log);
            let envelope = match text.envelope.stamps_only() {
                Some(stamps) if self.is_wrapped => stamps,
                _ => text.envelope.clone(),
            };
            let lines = Lines::new(text.buffer.clone());
            OpenLog {
                log,
                envelope,
                lines,
            }
        })
    }

    fn read(&mut self, log: LogId, line: u64) -> &CachedLine {
        let at = Some(Position { log, line });
        if self.cached.at == at {
            return &self.cached;
        }
        let mut cached = std::mem::take(&mut self.cached);
        let open = self.open_log(log);
        let unwrapped = open.envelope.unwrap_line(open.lines.get(line));
        unwrapped.tagged_text(&mut cached.text);
        cached.at = at;
        cached.stream = unwrapped.stream();
        cached.parts.clear();
        if !unwrapped.is_void {
            let mut start = 0;
            for part in cached.text.split('\n').take(u16::MAX.into()) {
                cached.parts.push(start..start + part.len());
                start += part.len() + 1;
            }
        }
        self.cached = cached;
        &self.cached
    }

    /// The text of a line, with its leading tag if it has one.
    pub fn get(&mut self, log: LogId, at: LinePart) -> &str {
        let cached = self.read(log, at.line);
        match cached.parts.get(usize::from(at.part)) {
            Some(bytes) => &cached.text[bytes.clone()],
            None => "",
        }
    }

    pub fn stream(&mut self, log: LogId, at: LinePart, prefixes: &Prefixes) -> Stream {
        let prefix = prefixes.split(self.get(log, at)).stream;
        let envelope = self.cached.stream;
        Stream { envelope, prefix }
    }

    /// The name of the line's stream: the envelope's name for it, then the prefixes' names.
    pub fn stream_name(&mut self, log: LogId, at: LinePart, prefixes: &Prefixes) -> Option<String> {
        let open = self.open_log(log);
        let stream = open
            .envelope
            .unwrap_line(open.lines.get(at.line))
            .stream_name();
        let mut names = Vec::from_iter(stream.as_deref());
        names.extend(prefixes.stream_names(self.get(log, at)));
        if names.is_empty() {
            return None;
        }
        Some(names.join(" "))
    }

    /// The last of the rows into which a console broke `line`.
    pub fn last_row(&mut self, log: LogId, line: u64) -> u64 {
        let lines = &mut self.open_log(log).lines;
        let further = (line + 1..).take_while(|&row| lines.get(row) == VOID_LINE);
        further.last().unwrap_or(line)
    }

    /// The job's next line of text inside `within`. Lines that a redraw overwrote are skipped.
    pub fn below(&mut self, within: Span, at: LinePart) -> Option<LinePart> {
        let part = at.part + 1;
        if usize::from(part) < self.read(within.log, at.line).parts.len() {
            return Some(LinePart { part, ..at });
        }
        let overwritten = (self.logs)(within.log).overwritten;
        let mut line = at.line;
        loop {
            line = self.line_below(within, line)?;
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
        let overwritten = (self.logs)(within.log).overwritten;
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

pub struct OwnLine {
    pub line: u64,
    /// The text without its envelope and its tag.
    pub text: String,
}

/// The lines of `span` that belong to the stream of the line `headline`. A record gives one line for each of its parts,
/// and overwritten lines give none.
pub fn own_lines(text: LogText, prefixes: &Prefixes, span: Span, headline: u64) -> Vec<OwnLine> {
    let spans = [span];
    let mut lines = JobLines::new(move |_| text, &spans);
    let stream = lines.stream(span.log, LinePart::start_of(headline), prefixes);
    let mut in_stream = Vec::new();
    let mut next = Some(LinePart::start_of(span.first));
    while let Some(at) = next {
        if !stream.is_apart_from(lines.stream(span.log, at, prefixes)) {
            let tagged = lines.get(span.log, at);
            in_stream.push(OwnLine {
                line: at.line,
                text: tagged[tag_length(tagged)..].to_owned(),
            });
        }
        next = lines.below(span, at);
    }
    in_stream
}
