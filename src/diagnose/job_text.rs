//! Reads one job's lines, which may lie in several logs and among other jobs' lines.

use std::sync::Arc;

use super::hits::Hits;
use crate::buffer::{Buffer, Lines};
use crate::model::{LogId, Span};
use crate::provider::Envelope;

#[derive(Clone, Copy)]
pub struct Scanned<'a> {
    pub buffer: &'a Arc<Buffer>,
    pub envelope: Envelope,
    pub hits: &'a Hits,
}

pub type Logs<'a> = dyn Fn(LogId) -> Scanned<'a> + Sync + 'a;

/// The tagged text of one job's lines.
pub struct Text<'a> {
    pub logs: &'a Logs<'a>,
    spans: &'a [Span],
    open: Option<(LogId, Envelope, Lines)>,
    text: String,
}

impl<'a> Text<'a> {
    pub fn new(logs: &'a Logs<'a>, spans: &'a [Span]) -> Self {
        Self {
            logs,
            spans,
            open: None,
            text: String::new(),
        }
    }

    pub fn get_start(&mut self, log: LogId, line: u64, most: usize) -> &str {
        self.open.take_if(|(open, ..)| *open != log);
        let (_, envelope, lines) = self.open.get_or_insert_with(|| {
            let scanned = (self.logs)(log);
            (log, scanned.envelope, Lines::new(scanned.buffer.clone()))
        });
        let raw = lines.get(line);
        // After a long run of overwrites, the text is at the end.
        let whole = raw.len() <= most || memchr::memchr(b'\r', &raw[..most]).is_some();
        envelope.tagged_text(if whole { raw } else { &raw[..most] }, &mut self.text);
        &self.text
    }

    pub fn get(&mut self, log: LogId, line: u64) -> &str {
        self.get_start(log, line, usize::MAX)
    }

    /// The job's next or previous line, if it is `within`.
    pub fn beside(&self, within: Span, line: u64, by: i64) -> Option<u64> {
        let next = line.checked_add_signed(by)?;
        let after = self
            .spans
            .partition_point(|span| (span.log, span.first) <= (within.log, next));
        let span = self.spans[..after]
            .last()
            .filter(|span| span.log == within.log);
        let next = match span {
            Some(span) if next <= span.last => next,
            _ if by < 0 => span?.last,
            _ => {
                self.spans
                    .get(after)
                    .filter(|span| span.log == within.log)?
                    .first
            }
        };
        within.holds(within.log, next).then_some(next)
    }
}
