//! The hits in a job's output, with the rules' windows applied.

use std::ops::{Range, RangeInclusive};

use super::BlockScanner;
use super::hits::Hit;
use super::job_text::{JobText, ScannedLog};
use super::windows::{ScanWindow, WindowCursor};
use crate::buffer::Lines;
use crate::line::{LinePart, Position, SpanCursor, StepHeaders, Stream};
use crate::model::{LogId, Span};
use crate::rules::matcher::WindowReach;
use crate::rules::rule::{Rule, RuleId, RuleRole};
use crate::rules::set::Rules;

/// All of a job, as a part of it.
pub const WHOLE_JOB: Range<Position> = Position::FIRST..Position::LAST;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JobHit {
    pub at: Position,
    pub part: u16,
    /// The rule matched the line with its learned envelope still on.
    pub is_wrapped: bool,
    pub quoted: Quoted,
    pub stream: Stream,
    pub rule: RuleId,
    /// A hash of the line's text.
    pub key: u32,
    /// The windowed rules that apply to the line.
    pub window_reach: WindowReach,
}

/// How a wrapper has quoted a line. The default is for a line that is not quoted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Quoted {
    /// The number of leading blanks that were skipped for the rule to match.
    pub margin: usize,
    /// The wrapper put its mark before the line, as in `npm error`. The mark does not make the line an error.
    pub is_marked: bool,
}

impl JobHit {
    pub(super) fn new(log: LogId, hit: Hit, window_reach: WindowReach) -> Self {
        let line = hit.line;
        Self {
            at: Position { log, line },
            part: hit.part,
            is_wrapped: hit.is_wrapped,
            quoted: Quoted::default(),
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

pub struct JobHits<'a> {
    text: JobText<'a>,
    rules: &'a Rules,
    windows: Vec<ScanWindow>,
    headers: StepHeaders,
}

impl<'a> JobHits<'a> {
    /// `windows` must be sorted.
    pub fn new(text: JobText<'a>, rules: &'a Rules, windows: Vec<ScanWindow>) -> Self {
        Self {
            text,
            rules,
            windows,
            headers: StepHeaders::new(text.job),
        }
    }

    /// Calls `visit` with each hit in a part of the job whose rule `is_wanted`, in order.
    pub fn visit(
        &self,
        part: Range<Position>,
        is_wanted: impl Fn(&Rule) -> bool,
        mut visit: impl FnMut(JobHit),
    ) {
        let rules = self.rules;
        let mut spans = SpanCursor::new(&self.text.job.spans, part.start);
        let mut headers = self.headers.from(part.start);
        let mut windows = WindowCursor::new(&self.windows, part.start);
        let is_read = |id| match rules.order(id).window {
            Some(_) => !self.windows.is_empty(),
            None => is_wanted(rules.get(id)),
        };
        for Span { log, first, last } in self.lines_by_log(part) {
            let scanned = self.text.logs.scanned(log);
            let mut taken = None;
            hits_in(scanned, first..=last, rules, &is_read).for_each(|hit| {
                let line = hit.line;
                let at = Position { log, line };
                let is_overwritten = scanned.text.overwritten.around(line).is_some();
                if !spans.holds(at) || headers.holds(at) || is_overwritten {
                    return;
                }
                let hit = JobHit::new(log, hit, windows.reach_at(at));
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

    /// Cuts a part of the job into smaller ones, each of whose hits are few enough to hold.
    pub fn split(&self, part: Range<Position>) -> Vec<Range<Position>> {
        let mut starts = vec![part.start];
        for Span { log, first, last } in self.lines_by_log(part.clone()) {
            let ends = self.text.logs.scanned(log).hits.part_ends(first..last);
            starts.extend(ends.map(|line| Position { log, line }.after()));
        }
        starts.push(part.end);
        starts.dedup();
        starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    pub fn reach_at(&self, at: Position) -> WindowReach {
        WindowCursor::new(&self.windows, at).reach_at(at)
    }

    /// The first hit of a windowed rule in each window. A window moves with every line that is appended, and these move
    /// far less often.
    pub fn first_windowed_hits(&self) -> impl Iterator<Item = (Position, WindowReach)> {
        let rules = self.rules;
        let is_windowed = move |id| rules.order(id).window.is_some();
        self.windows.iter().filter_map(move |window| {
            let Span { log, first, last } = window.span;
            let hits = self.text.logs.scanned(log).hits;
            let line = hits.in_lines(first..=last, is_windowed).next()?.line;
            Some((Position { log, line }, window.window_reach))
        })
    }

    /// In each of the job's logs, the lines from the job's first to its last that are in `part`.
    fn lines_by_log(&self, part: Range<Position>) -> impl Iterator<Item = Span> {
        let by_log = self
            .text
            .job
            .spans
            .chunk_by(|one, next| one.log == next.log);
        by_log.filter_map(move |spans| {
            let first = Position::start_of(spans[0]).max(part.start);
            let last = Position::end_of(spans[spans.len() - 1]).min(part.end.before());
            (first <= last).then_some(Span {
                log: first.log,
                first: first.line,
                last: last.line,
            })
        })
    }
}

/// Like `Hits::in_lines`, with the hits of a live log's last line. None is stored until its newline arrives.
fn hits_in(
    scanned: ScannedLog,
    lines: RangeInclusive<u64>,
    rules: &Rules,
    is_wanted: impl Fn(RuleId) -> bool + Copy,
) -> impl Iterator<Item = Hit> {
    let unfinished = scanned.text.buffer.extent().next.line;
    let mut on_last_line = Vec::new();
    if lines.contains(&unfinished) {
        let mut reader = Lines::new(scanned.text.buffer.clone());
        on_last_line = BlockScanner::new(rules).hits(reader.get(unfinished), scanned.text.envelope);
        on_last_line.retain(|hit| is_wanted(hit.rule));
    }
    let on_last_line = on_last_line
        .into_iter()
        .map(move |hit| hit.counted_from(unfinished));
    scanned.hits.in_lines(lines, is_wanted).chain(on_last_line)
}
