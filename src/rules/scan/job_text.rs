//! Reads a job's lines and hits back.

use std::io;
use std::ops::{ControlFlow, Range, RangeInclusive};
use std::sync::Arc;

use super::BlockScanner;
use super::hits::{Hit, Hits};
use super::windows::{self, ScanWindow};
use crate::buffer::{Buffer, LineStart, Lines};
use crate::line::{
    BlockText, Envelope, JobLines, LinePart, LogText, Position, StepHeaders, Stream,
};
use crate::model::{Job, LogId, Span, Status};
use crate::rules::matcher::WindowReach;
use crate::rules::rule::{Rule, RuleId, RuleRole};
use crate::rules::set::Rules;
use crate::text::redraw::Overwritten;

/// The input of a diagnosis: a job's steps and verdict, and the logs that hold its lines.
#[derive(Clone, Copy)]
pub struct JobText<'a> {
    pub job: &'a Job,
    pub logs: &'a dyn ScannedLogs,
}

#[derive(Clone, Copy)]
pub struct ScannedLog<'a> {
    pub text: LogText<'a>,
    pub hits: &'a Hits,
}

/// The logs that jobs' lines are in.
pub trait ScannedLogs: Sync {
    fn scanned(&self, log: LogId) -> ScannedLog<'_>;
}

impl<'a> JobText<'a> {
    pub fn lines(self, rules: &'a Rules) -> JobLines<'a> {
        let text_of = move |log| self.logs.scanned(log).text;
        JobLines::new(text_of, &self.job.spans, &rules.wording().prefixes)
    }

    /// Runs `map` on the text of each block of `span`, in parallel. `reduce` gets the results in order, each with the
    /// number of its block's first line.
    pub fn scan_blocks<T: Send>(
        self,
        span: Span,
        map: impl Fn(&BlockText) -> T + Sync,
        mut reduce: impl FnMut(u64, T),
    ) {
        let log = self.logs.scanned(span.log).text;
        Lines::new(log.buffer.clone()).scan(
            span.first..=span.last,
            BlockText::default,
            |block_text, block| {
                block_text.fill(block.bytes, log.envelope);
                map(block_text)
            },
            |first_line, result| {
                reduce(first_line, result);
                ControlFlow::Continue(())
            },
        );
    }

    /// Calls `visit` with each hit in the job's output whose rule `is_wanted`, in order. `windows` must be sorted.
    pub fn visit_hits(
        self,
        rules: &Rules,
        windows: &[ScanWindow],
        is_wanted: impl Fn(&Rule) -> bool,
        visit: impl FnMut(JobHit),
    ) {
        self.visit_hits_in(
            Position::FIRST..Position::LAST,
            rules,
            windows,
            is_wanted,
            visit,
        );
    }

    /// Like `visit_hits`, for a part of the job.
    pub fn visit_hits_in(
        self,
        part: Range<Position>,
        rules: &Rules,
        mut windows: &[ScanWindow],
        is_wanted: impl Fn(&Rule) -> bool,
        mut visit: impl FnMut(JobHit),
    ) {
        let mut headers = StepHeaders::new(self.job);
        let has_windows = !windows.is_empty();
        let is_read = |id| match rules.order(id).window {
            Some(_) => has_windows,
            None => is_wanted(rules.get(id)),
        };
        for mut spans in self.job.spans.chunk_by(|one, next| one.log == next.log) {
            let log = spans[0].log;
            let first = Position::start_of(spans[0]).max(part.start);
            let last = Position::end_of(spans[spans.len() - 1]);
            if first > last || first >= part.end {
                continue;
            }
            let last = last.min(part.end.before());
            let scanned = self.logs.scanned(log);
            let mut taken = None;
            scanned.visit_hits(first.line..=last.line, rules, is_read, |hit| {
                let at = Position {
                    log,
                    line: hit.line,
                };
                spans = &spans[spans.iter().take_while(|span| span.last < at.line).count()..];
                let is_in_job = spans.first().is_some_and(|&span| at.is_in(span));
                if !is_in_job
                    || headers.hold(at)
                    || scanned.text.overwritten.around(at.line).is_some()
                {
                    return;
                }
                let hit = JobHit::new(log, hit, windows::advance_to(&mut windows, at));
                // Of a line's hits in one class, the first that applies counts.
                let order = rules.order(hit.rule);
                let place = Some((hit.line_part(), order.class));
                if place == taken || !hit.window_reach.admits(order.window) {
                    return;
                }
                if order.window.is_some() {
                    taken = place;
                    let rule = rules.get(hit.rule);
                    let is_muting = rule.role == RuleRole::Noise && rule.checkout_file.is_none();
                    if is_muting || !is_wanted(rule) {
                        return;
                    }
                }
                visit(hit);
            });
        }
    }

    /// Calls `visit` with each hit in `span` whose rule `is_wanted` and has no window, in order. Unlike `visit_hits`,
    /// this includes the steps' headers.
    pub fn visit_scanned(
        self,
        rules: &Rules,
        span: Span,
        is_wanted: impl Fn(&Rule) -> bool,
        mut visit: impl FnMut(JobHit),
    ) {
        let log = span.log;
        let scanned = self.logs.scanned(log);
        let lines = span.first..=span.last;
        scanned
            .hits
            .visit(lines, rules.unwindowed(is_wanted), |hit| {
                let is_shown = scanned.text.overwritten.around(hit.line).is_none();
                if is_shown && self.job.holds(log, hit.line) {
                    visit(JobHit::new(log, hit, WindowReach::Far));
                }
            });
    }
}

impl ScannedLog<'_> {
    /// Like `Hits::visit`, with the hits of a live log's last line. None is stored until its newline arrives.
    fn visit_hits(
        self,
        lines: RangeInclusive<u64>,
        rules: &Rules,
        is_wanted: impl Fn(RuleId) -> bool,
        mut visit: impl FnMut(Hit),
    ) {
        let unfinished = self.text.buffer.extent().next.line;
        let has_unfinished = lines.contains(&unfinished);
        self.hits.visit(lines, &is_wanted, &mut visit);
        if has_unfinished {
            let mut reader = Lines::new(self.text.buffer.clone());
            for hit in BlockScanner::new(rules).hits(reader.get(unfinished), self.text.envelope) {
                if is_wanted(hit.rule) {
                    visit(hit.counted_from(unfinished));
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobHit {
    pub at: Position,
    pub part: u16,
    /// The rule matched the line with its learned envelope still on.
    pub is_wrapped: bool,
    /// The number of leading blanks that were skipped for the rule to match.
    pub margin: usize,
    /// A wrapper put its mark before the line, as in `npm error`. The mark does not make the line an error.
    pub is_marked: bool,
    pub stream: Stream,
    pub rule: RuleId,
    /// A hash of the line's text.
    pub key: u32,
    /// The windowed rules that apply to the line.
    pub window_reach: WindowReach,
}

impl JobHit {
    fn new(log: LogId, hit: Hit, window_reach: WindowReach) -> Self {
        let line = hit.line;
        Self {
            at: Position { log, line },
            part: hit.part,
            is_wrapped: hit.is_wrapped,
            margin: 0,
            is_marked: false,
            stream: hit.stream,
            rule: hit.rule,
            key: hit.key,
            window_reach,
        }
    }

    pub fn line_part(self) -> LinePart {
        LinePart {
            line: self.at.line,
            part: self.part,
        }
    }
}

/// A short text scanned as a log of its own, for rules' samples and for tests.
pub struct SampleLog {
    buffer: Arc<Buffer>,
    hits: Hits,
    envelope: Envelope,
    overwritten: Overwritten,
}

impl SampleLog {
    pub fn scan(text: &[u8], rules: &Rules) -> io::Result<Self> {
        let buffer = Arc::new(Buffer::spool());
        buffer.append(text)?;
        buffer.close();
        let envelope = Envelope::default();
        let mut hits = Hits::default();
        buffer.advance(
            LineStart::START,
            u64::MAX,
            || BlockScanner::new(rules),
            |scanner, block| scanner.hits(block.bytes, &envelope),
            |start, in_block| hits.add_block(start.line, in_block),
        );
        Ok(Self {
            buffer,
            hits,
            envelope,
            overwritten: Overwritten::default(),
        })
    }

    /// All of the log as one job with no steps.
    pub fn job(&self, status: Status) -> Job {
        let whole = Span {
            log: 0,
            first: 1,
            last: self.buffer.extent().lines(),
        };
        Job {
            status,
            spans: vec![whole],
            ..Job::default()
        }
    }
}

impl ScannedLogs for SampleLog {
    fn scanned(&self, _: LogId) -> ScannedLog<'_> {
        let text = LogText {
            buffer: &self.buffer,
            envelope: &self.envelope,
            overwritten: &self.overwritten,
        };
        let hits = &self.hits;
        ScannedLog { text, hits }
    }
}
