//! Reads a job's lines and hits back, and scans the lines before each stop again with the windowed rules.

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::BlockScanner;
use super::hits::{Hit, Hits};
use crate::buffer::{Buffer, LineStart, Lines};
use crate::line::{
    BlockText, Envelope, JobLines, LinePart, LogText, Position, StepHeaders, Stream,
};
use crate::model::{Job, LogId, Span, Status};
use crate::rules::matcher::WindowReach;
use crate::rules::rule::RuleId;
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
    pub fn lines(self) -> JobLines<'a> {
        JobLines::new(move |log| self.logs.scanned(log).text, &self.job.spans)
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

    /// Calls `visit` with each hit in the job's output, in order. `windows` must be sorted.
    pub fn visit_hits(self, rules: &Rules, windows: &[ScanWindow], mut visit: impl FnMut(JobHit)) {
        let mut headers = StepHeaders::new(self.job);
        for spans in self.job.spans.chunk_by(|one, next| one.log == next.log) {
            let log = spans[0].log;
            let scanned = self.logs.scanned(log);
            let overwritten = scanned.text.overwritten;
            let mut reader = HitReader::new(rules, scanned);
            for part in spans.iter().flat_map(|&span| split(span, windows)) {
                reader.visit(part, |hit| {
                    let hit = JobHit::new(log, hit, part.window_reach);
                    if !headers.hold(hit.at) && overwritten.around(hit.at.line).is_none() {
                        visit(hit);
                    }
                });
            }
        }
    }

    /// Calls `visit` with each hit in `span` of a rule that has no window, in order.
    pub fn visit_scanned(self, span: Span, mut visit: impl FnMut(JobHit)) {
        let log = span.log;
        let scanned = self.logs.scanned(log);
        scanned.hits.visit(span.first, span.last, |hit| {
            let is_shown = scanned.text.overwritten.around(hit.line).is_none();
            if is_shown && self.job.holds(log, hit.line) {
                visit(JobHit::new(log, hit, WindowReach::Far));
            }
        });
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
    /// The windowed rules that were tried on the line.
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

/// Reads one log's hits: the stored ones, or inside a window those of a new scan.
struct HitReader<'a> {
    rules: &'a Rules,
    log: ScannedLog<'a>,
    lines: Lines,
}

impl<'a> HitReader<'a> {
    fn new(rules: &'a Rules, log: ScannedLog<'a>) -> Self {
        let lines = Lines::new(log.text.buffer.clone());
        Self { rules, log, lines }
    }

    fn visit(&mut self, part: ScanWindow, mut visit: impl FnMut(Hit)) {
        let ScanWindow { span, window_reach } = part;
        let rules = self.rules;
        let envelope = self.log.text.envelope;
        if window_reach == WindowReach::Far {
            self.log.hits.visit(span.first, span.last, &mut visit);
        } else {
            self.lines.scan(
                span.first..=span.last,
                || BlockScanner::new(rules),
                |scanner, block| scanner.hits_with_reach(block.bytes, envelope, window_reach),
                |first_line, hits| {
                    for hit in hits {
                        visit(hit.counted_from(first_line));
                    }
                    ControlFlow::Continue(())
                },
            );
        }

        // A live log's last line has no stored hits until its newline arrives.
        let unfinished = self.log.text.buffer.extent().next.line;
        if span.holds(span.log, unfinished) {
            let raw = self.lines.get(unfinished);
            let hits = BlockScanner::new(rules).hits_with_reach(raw, envelope, window_reach);
            for hit in hits {
                visit(hit.counted_from(unfinished));
            }
        }
    }
}

/// A span of lines, and the windowed rules that are tried on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScanWindow {
    pub span: Span,
    pub window_reach: WindowReach,
}

/// The windows before each stop in `steps` and before the end of each step, sorted. Windowed rules match too much to be
/// worth trying further from where a build stopped.
pub fn windows_before_stops(text: JobText, rules: &Rules, steps: &[Span]) -> Vec<ScanWindow> {
    let sizes = rules.windows();
    let mut windows = Vec::new();
    for &step in steps {
        let mut first = step.first;
        let mut stop_at = |last: u64| {
            let until_stop = Span {
                first,
                last,
                ..step
            };
            add_windows(&mut windows, until_stop, &sizes);
            first = last + 1;
        };
        text.visit_scanned(step, |hit| {
            if rules.get(hit.rule).stops {
                stop_at(hit.at.line);
            }
        });
        stop_at(step.last);
    }
    windows.sort_by_key(|window| Position::start_of(window.span));
    windows
}

/// Windows in which every rule is tried on the whole job.
pub fn windows_over_all(text: JobText) -> Vec<ScanWindow> {
    let whole = |&span: &Span| ScanWindow {
        span,
        window_reach: WindowReach::EVERY_RULE,
    };
    text.job.spans.iter().map(whole).collect()
}

/// Adds a window for each of `sizes`, which are ascending. The last line of `until_stop` is a stop.
fn add_windows(windows: &mut Vec<ScanWindow>, until_stop: Span, sizes: &[u64]) {
    for (index, &size) in sizes.iter().enumerate().rev() {
        let first = until_stop.last.saturating_sub(size).max(until_stop.first);
        // The lines nearer to the stop are in the next smaller window.
        let last = match sizes[..index].last() {
            Some(smaller) => until_stop.last.saturating_sub(smaller + 1),
            None => until_stop.last,
        };
        if first > last {
            continue;
        }
        let window_reach = WindowReach::Within(size);
        let span = Span {
            first,
            last,
            ..until_stop
        };
        match windows.last_mut() {
            Some(before) if before.window_reach == window_reach && adjoins(before.span, span) => {
                before.span.last = last;
            }
            _ => windows.push(ScanWindow { span, window_reach }),
        }
    }
}

fn adjoins(before: Span, after: Span) -> bool {
    before.log == after.log && before.last + 1 == after.first
}

/// Cuts a span into its parts in `windows`, and those between them.
fn split(span: Span, windows: &[ScanWindow]) -> Vec<ScanWindow> {
    let mut parts = Vec::new();
    let mut add = |first: u64, last: u64, window_reach: WindowReach| {
        if first <= last {
            let span = Span {
                first,
                last,
                ..span
            };
            parts.push(ScanWindow { span, window_reach });
        }
    };
    let start = Position::start_of(span);
    let passed = windows.partition_point(|window| Position::end_of(window.span) < start);
    let mut next = span.first;
    for window in &windows[passed..] {
        if Position::start_of(window.span) > Position::end_of(span) {
            break;
        }
        let first = window.span.first.max(next);
        let last = window.span.last.min(span.last);
        add(next, first.saturating_sub(1), WindowReach::Far);
        add(first, last, window.window_reach);
        next = next.max(last + 1);
    }
    add(next, span.last, WindowReach::Far);
    parts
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
