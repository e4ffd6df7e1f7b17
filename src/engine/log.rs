//! One log as a report knows it.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use crate::buffer::blocks::Block;
use crate::buffer::{Buffer, Lines};
use crate::line::{Envelope, LogText};
use crate::model::{Fold, LogId, Role, Span};
use crate::rules::{Hits, Rules, ScannedLog, ScannedLogs, Wording};
use crate::source::LogActivity;
use crate::source::junit::XmlLine;
use crate::text::redraw::Overwritten;

/// How many findings that start above a line are tried for one that reaches it.
const DEEPEST_NESTING: usize = 8;

pub struct Log {
    pub source: String,
    pub buffer: Arc<Buffer>,
    /// What rules read: `buffer`, or a copy with the same line numbers that is rid of a console's damage.
    pub repaired: Arc<Buffer>,
    /// Why that copy could not be made, if so.
    pub repair_fault: Option<String>,
    /// See `LogEntry::xml_lines`.
    pub xml_lines: Arc<[XmlLine]>,
    pub envelope: Envelope,
    pub overwritten: Arc<Overwritten>,
    pub provider: &'static str,
    pub activity: LogActivity,
    /// How many lines it had when the report was made.
    pub lines: u64,
    /// The rules that it is read by.
    pub rules: Arc<Rules>,
    pub hits: Arc<Hits>,
    /// Passing steps, groups and repeats, outermost level first. The folds of one level are in order and disjoint.
    pub folds: Vec<Vec<Fold>>,
    /// In order of their first lines.
    pub extents: Vec<FindingExtent>,
    /// The headline of every error and warning, in order.
    pub marks: Vec<MarkedLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MarkedLine {
    pub line: u64,
    pub role: Role,
}

/// Lines that belong to a finding.
#[derive(Clone)]
pub struct FindingExtent {
    pub first: u64,
    pub last: u64,
    pub role: Role,
    /// The name of the file whose source they may quote.
    pub file: Option<String>,
}

impl ScannedLogs for Vec<Log> {
    fn scanned(&self, log: LogId) -> ScannedLog<'_> {
        let log = &self[log];
        let text = LogText {
            buffer: &log.repaired,
            envelope: &log.envelope,
            overwritten: &log.overwritten,
        };
        let hits = &log.hits;
        ScannedLog { text, hits }
    }
}

impl Log {
    pub fn wording(&self) -> &Wording {
        self.rules.wording()
    }

    /// The visible text of one line. For many, keep a `Lines`.
    pub fn text(&self, line: u64) -> String {
        let mut lines = Lines::new(self.buffer.clone());
        let mut text = String::new();
        self.envelope.text(lines.get(line), &mut text);
        text
    }

    /// The innermost finding around a line.
    pub fn extent_at(&self, line: u64) -> Option<&FindingExtent> {
        let started = self.extents.partition_point(|extent| extent.first <= line);
        let mut nearest = self.extents[..started].iter().rev().take(DEEPEST_NESTING);
        nearest.find(|extent| line <= extent.last)
    }

    /// The role of the finding whose headline this is.
    pub fn mark_at(&self, line: u64) -> Option<Role> {
        let position = self.marks.binary_search_by_key(&line, |mark| mark.line);
        Some(self.marks[position.ok()?].role)
    }

    pub fn marks_in(&self, lines: Range<u64>) -> &[MarkedLine] {
        let first = self.marks.partition_point(|mark| mark.line < lines.start);
        let rest = &self.marks[first..];
        &rest[..rest.partition_point(|mark| mark.line < lines.end)]
    }

    /// The gravest mark among some lines, and between equals the first.
    pub fn worst_mark(&self, lines: Range<u64>) -> Option<MarkedLine> {
        let marks = self.marks_in(lines).iter();
        marks.copied().min_by_key(|mark| mark.role)
    }

    pub fn starts_finding(&self, line: u64) -> bool {
        let extents = &self.extents;
        extents
            .binary_search_by_key(&line, |extent| extent.first)
            .is_ok()
    }

    /// How many lines it has by now. A live log is ahead of its report.
    pub fn lines_now(&self) -> u64 {
        self.buffer.extent().lines()
    }

    /// A span that reaches the report's last line is given all that come after it.
    pub fn with_later_lines(&self, span: Span) -> Span {
        if span.last < self.lines {
            return span;
        }
        Span {
            last: Span::FAR,
            ..span
        }
    }

    /// Runs `map` on each block of a span's lines, and `reduce` on the results with the number of the block's first line.
    pub fn scan<T: Send>(
        &self,
        span: Span,
        map: impl Fn(&Block) -> T + Sync,
        reduce: impl FnMut(u64, T) -> ControlFlow<()>,
    ) {
        let mut lines = Lines::new(self.buffer.clone());
        lines.scan(
            span.first..=span.last,
            || (),
            |(), block| map(block),
            reduce,
        );
    }
}
