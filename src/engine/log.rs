//! A log as a report holds it, with the marks, folds and extents of findings that the explorer draws over its lines.

use std::ops::{ControlFlow, Deref, Range};
use std::sync::{Arc, OnceLock};

use super::annotate::Annotator;
use super::run_cache::RunCache;
use crate::buffer::blocks::Block;
use crate::buffer::{Buffer, Lines};
use crate::line::{Envelope, LogText};
use crate::model::{Fold, LogId, Role, Span};
use crate::rules::{Hits, Rules, ScannedLog, ScannedLogs, Wording};
use crate::source::LogActivity;
use crate::source::junit::XmlLine;
use crate::text::redraw::Overwritten;

/// How many of the findings that start above a line are checked for one that contains it.
const DEEPEST_NESTING: usize = 8;

/// Dereferences to its `Annotations`.
pub struct Log {
    pub id: LogId,
    pub source: String,
    pub buffer: Arc<Buffer>,
    /// The text that rules read: `buffer`, or a copy with the same line numbers in which a console's damage is undone.
    pub repaired: Arc<Buffer>,
    /// The error, if that copy could not be made.
    pub repair_error: Option<String>,
    /// See `LogEntry::xml_lines`.
    pub xml_lines: Arc<[XmlLine]>,
    pub envelope: Envelope,
    pub overwritten: Arc<Overwritten>,
    pub provider: &'static str,
    pub activity: LogActivity,
    /// The number of lines when the report was made.
    pub lines: u64,
    pub rules: Arc<Rules>,
    pub hits: Arc<Hits>,
    /// Set for a recorded run, unless its scan is under way.
    pub cache: Option<Arc<RunCache>>,
    /// The groups that the log asks to have folded, unless they have been moved to `annotations`.
    pub(super) groups: Vec<Fold>,
    /// Set in a long history, whose logs are annotated only when they are looked at.
    pub(super) annotator: Option<Arc<Annotator>>,
    pub(super) annotations: OnceLock<Box<Annotations>>,
}

/// What the explorer draws over a log's lines.
#[derive(Default)]
pub struct Annotations {
    /// Passing steps, groups and repeats, outermost level first. The folds of one level are in order and disjoint.
    pub folds: Vec<Vec<Fold>>,
    /// Sorted by first line.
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
    /// The name of the source file that the lines may quote.
    pub file: Option<String>,
}

impl Deref for Log {
    type Target = Annotations;

    fn deref(&self) -> &Annotations {
        let annotate = || match &self.annotator {
            Some(annotator) => annotator.annotations_of(self, self.groups.clone()),
            None => Annotations {
                folds: vec![self.groups.clone()],
                ..Annotations::default()
            },
        };
        self.annotations.get_or_init(|| annotate().into())
    }
}

impl Log {
    pub fn wording(&self) -> &Wording {
        self.rules.wording()
    }

    /// Whether this is a recorded run whose cache stands in for its lines.
    pub fn is_only_cached(&self) -> bool {
        self.activity == LogActivity::Deferred && self.cache.is_some()
    }

    /// Whether all of the log, and of what the scan kept of it, could be read.
    pub fn is_intact(&self) -> bool {
        let read_error = self.buffer.read_error().or(self.hits.read_error());
        read_error.is_none() && self.repair_error.is_none()
    }

    /// The visible text of one line. To read many, keep a `Lines` instead.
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

    /// The role of the finding whose headline is `line`.
    pub fn mark_at(&self, line: u64) -> Option<Role> {
        let position = self.marks.binary_search_by_key(&line, |mark| mark.line);
        Some(self.marks[position.ok()?].role)
    }

    pub fn marks_in(&self, lines: Range<u64>) -> &[MarkedLine] {
        let first = self.marks.partition_point(|mark| mark.line < lines.start);
        let rest = &self.marks[first..];
        &rest[..rest.partition_point(|mark| mark.line < lines.end)]
    }

    /// The most severe mark in some lines. The first wins a tie.
    pub fn worst_mark(&self, lines: Range<u64>) -> Option<MarkedLine> {
        let marks = self.marks_in(lines);
        let worst = marks.iter().map(|mark| mark.role).min()?;
        marks.iter().copied().find(|mark| mark.role == worst)
    }

    pub fn starts_finding(&self, line: u64) -> bool {
        let first_line = |extent: &FindingExtent| extent.first;
        self.extents.binary_search_by_key(&line, first_line).is_ok()
    }

    pub fn all_lines(&self) -> Span {
        Span {
            last: self.lines,
            ..Span::all_of(self.id)
        }
    }

    /// The current number of lines. A live log is ahead of its report.
    pub fn lines_now(&self) -> u64 {
        self.buffer.extent().lines()
    }

    /// Extends a span that reaches the report's last line over all lines that arrive later.
    pub fn with_later_lines(&self, span: Span) -> Span {
        if span.last < self.lines {
            return span;
        }
        Span {
            last: Span::FAR,
            ..span
        }
    }

    /// Runs `map` on each block of a span, and `reduce` on each result with the number of the block's first line.
    pub fn scan<T: Send>(
        &self,
        span: Span,
        map: impl Fn(&Block) -> T + Sync,
        reduce: impl FnMut(u64, T) -> ControlFlow<()>,
    ) {
        let mut lines = Lines::new(self.buffer.clone());
        let range = span.first..=span.last;
        lines.scan(range, || (), |(), block| map(block), reduce);
    }
}

impl ScannedLogs for Vec<Log> {
    fn scanned(&self, log: LogId) -> ScannedLog<'_> {
        self[log].scanned(log)
    }
}

/// For a job that has no other log.
impl ScannedLogs for Log {
    fn scanned(&self, _: LogId) -> ScannedLog<'_> {
        let text = LogText {
            buffer: &self.repaired,
            envelope: &self.envelope,
            overwritten: &self.overwritten,
        };
        let hits = &self.hits;
        ScannedLog { text, hits }
    }
}
