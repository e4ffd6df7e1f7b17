//! The lines of the log that a report quotes.

use std::collections::HashSet;

use super::page::{BlockStyle, ItemKind, RankedPage};
use super::rank;
use crate::engine::{Report, ShownFinding};
use crate::line::Position;
use crate::model::{DiagnosedJob, Finding, LogId, Role, Span};
use crate::render::excerpt::{ExcerptRow, Traces, rows_in, shortened};
use crate::text::secrets::Masker;
use crate::text::width::fit;

/// How many lines are quoted at the end of the first failure's step.
const LINES_AT_END: u64 = 15;
/// How many earlier consequences, such as "make: *** Error 2", are quoted with the end of the step.
const EARLIER_STOPS: usize = 3;
/// How many lines of an error are quoted where it is one of many in a list.
const LINES_IN_BRIEF: u64 = 8;
/// How many lines are quoted at the end of a job that has no cause.
const LAST_LINES: u64 = 40;

/// How many lines are looked at, on each side of a headline.
const REACH: u64 = 300;
/// Secrets are sought around this many failures.
const MOST_SEARCHED_AROUND: usize = 5;
/// How many lines on each side of the first failure are quoted.
const LINES_AROUND: u64 = 10;
const LINES_AROUND_GUESS: u64 = 30;

/// How many rows are quoted on each side of a headline, apart from the project's own frames.
const MOST_OWN_ROWS: usize = 60;

/// Quotes log lines, and remembers them so that repeats are left out or ranked last.
pub struct Quoter<'a> {
    report: &'a Report,
    quoted: HashSet<Position>,
    texts: HashSet<String>,
    commands: HashSet<String>,
    pub masker: Masker,
}

impl<'a> Quoter<'a> {
    pub fn new(report: &'a Report) -> Self {
        Self {
            report,
            quoted: HashSet::new(),
            texts: HashSet::new(),
            commands: HashSet::new(),
            masker: Masker::default(),
        }
    }

    /// Quotes a finding, with `rank_offset` added to each rank. The first failure also gets the lines around it.
    pub fn add_finding(
        &mut self,
        page: &mut RankedPage,
        job: &DiagnosedJob,
        finding: &Finding,
        rank_offset: u32,
    ) {
        let span = if rank::is_of_first_failure(rank_offset) {
            with_surroundings(job, finding)
        } else {
            finding.extent.within_reach(finding.line, REACH)
        };
        self.add_span(page, finding, span, rank_offset, u32::MAX);
    }

    /// Quotes a finding with nothing around it, and without the frames of libraries.
    pub fn add_own_lines(&mut self, page: &mut RankedPage, finding: &Finding, rank_offset: u32) {
        let span = finding.extent.within_reach(finding.line, REACH);
        // The headline only repeats the message, so it need not come before the other lines.
        self.add_span(
            page,
            finding,
            span,
            rank_offset + rank::CONTEXT,
            rank::FOLDED,
        );
    }

    /// Rows that rank at `rank_limit` or worse are only counted.
    fn add_span(
        &mut self,
        page: &mut RankedPage,
        finding: &Finding,
        span: Span,
        rank_offset: u32,
        rank_limit: u32,
    ) {
        let rows = self.rows(span, finding.line);
        let ranks = RowRanks::new(&rows, finding);

        page.start_block("", BlockStyle::Quoted);
        let mut past_reach = finding.extent.last.saturating_sub(span.last) as usize;
        for (index, row) in rows.into_iter().enumerate() {
            let Some(rank) = ranks.of(index, &row).filter(|&rank| rank < rank_limit) else {
                past_reach += 1;
                continue;
            };
            if index == ranks.headline {
                self.quote(page, span.log, row, rank + rank_offset);
            } else {
                self.quote_or_demote(page, span.log, row, rank + rank_offset);
            }
        }
        page.leave_out(ItemKind::LogLine, past_reach);
    }

    /// Lets the masker see the lines around the first few failures. One of those may call a value a secret, which a
    /// message then repeats.
    pub fn learn_secrets_around_failures(&mut self) {
        let report = self.report;
        let failures = report.history.failures.iter();
        let shown = failures.filter_map(|failure| ShownFinding::of(report, failure));
        for ShownFinding { finding, .. } in shown.take(MOST_SEARCHED_AROUND) {
            self.learn_secrets_around(&finding);
        }
    }

    pub fn learn_secrets_around(&mut self, finding: &Finding) {
        let whole = self.report.logs[finding.extent.log].all_lines();
        self.rows(whole.within_reach(finding.line, REACH), finding.line);
    }

    /// Whether a command is new to the report.
    pub fn is_first_of(&mut self, command: &str) -> bool {
        self.commands.insert(command.to_owned())
    }

    /// Adds the start of a finding to the block that is open.
    pub fn add_in_brief(
        &mut self,
        page: &mut RankedPage,
        finding: &Finding,
        kind: ItemKind,
        rank: u32,
    ) {
        let span = Span {
            first: finding.line,
            last: finding.extent.last.min(finding.line + LINES_IN_BRIEF),
            ..finding.extent
        };
        let mut rows = self.unquoted_rows(span, finding.line).into_iter();
        if let Some(headline) = rows.next() {
            let (log, line) = (span.log, headline.line);
            self.quoted.insert(Position { log, line });
            page.add(laid_out(&headline, page), kind, rank);
        }
        for (distance, row) in (1..).zip(rows) {
            self.quote_or_demote(page, span.log, row, rank + 4 * distance);
        }
    }

    /// Quotes the end of the finding's step, up to the last consequence in it.
    pub fn add_ending(
        &mut self,
        page: &mut RankedPage,
        job: &DiagnosedJob,
        finding: &Finding,
        intro: &str,
    ) {
        let output = output_around(job, finding);
        let log = output.log;
        let stops = stops_in(job, output);
        let last = stops.last().copied().unwrap_or(output.last);
        let first = last.saturating_sub(LINES_AT_END).max(output.first);

        page.start_block(intro, BlockStyle::Quoted);
        let earlier = stops
            .iter()
            .filter(|&&line| line > finding.line && line < first);
        for &line in earlier.take(EARLIER_STOPS) {
            let span = Position { log, line }.as_span();
            for row in self.unquoted_rows(span, line) {
                self.quote_or_demote(page, log, row, rank::ENDING);
                page.add_gap();
            }
        }
        let mut rows = self.unquoted_rows(Span { log, first, last }, last);
        // A test's lines are quoted with its own failure.
        rows.retain(|row| !is_of_test(job, log, row.line));
        // Lines above the finding are not how the step ended, even if they are all that is left to quote.
        rows.retain(|row| row.line > finding.line || last < finding.line);
        let count = rows.len();
        for (index, row) in rows.into_iter().enumerate() {
            let from_end = (count - index) as u32;
            let start = if stops.contains(&row.line) {
                rank::CONTEXT
            } else {
                rank::ENDING
            };
            self.quote_or_demote(page, log, row, start + from_end);
        }
    }

    /// Quotes the end of a job's failed step, or else of the job.
    pub fn add_last_lines(&mut self, page: &mut RankedPage, job: &DiagnosedJob, rank_offset: u32) {
        let of_step = job.failed_steps().find_map(|step| step.output());
        let Some(output) = of_step.or(job.log_spans().next_back()) else {
            return;
        };
        let rows = self.unquoted_rows(output.within_reach(output.last, LAST_LINES), output.last);
        page.start_block("", BlockStyle::Quoted);
        for (from_end, row) in (0..rows.len() as u32).rev().zip(rows) {
            self.quote(
                page,
                output.log,
                row,
                rank::OWN_LINES + from_end + rank_offset,
            );
        }
    }

    /// The rows of a span with secrets masked, except blank ones.
    fn rows(&mut self, span: Span, headline: u64) -> Vec<ExcerptRow> {
        let mut rows = rows_in(self.report, span, headline, Traces::Whole);
        let texts: Vec<&str> = rows.iter().map(|row| row.text.as_str()).collect();
        for (masked, row) in self.masker.mask_lines(&texts).into_iter().zip(&mut rows) {
            row.text = masked;
        }
        rows.retain(|row| !row.text.trim().is_empty());
        rows
    }

    fn unquoted_rows(&mut self, span: Span, headline: u64) -> Vec<ExcerptRow> {
        let mut rows = self.rows(span, headline);
        let log = span.log;
        rows.retain(|&ExcerptRow { line, .. }| !self.quoted.contains(&Position { log, line }));
        rows
    }

    /// Quotes a row that is not a headline. A row whose text was already quoted gets a worse rank.
    fn quote_or_demote(
        &mut self,
        page: &mut RankedPage,
        log: LogId,
        row: ExcerptRow,
        mut rank: u32,
    ) {
        if !row.is_summary && self.texts.contains(&row.text) {
            rank += rank::REPEATED;
        }
        self.quote(page, log, row, rank);
    }

    fn quote(&mut self, page: &mut RankedPage, log: LogId, row: ExcerptRow, mut rank: u32) {
        let line = row.line;
        self.quoted.insert(Position { log, line });
        self.texts.insert(row.text.clone());
        if row.is_summary {
            rank += rank::FOLDED;
        }
        page.add(laid_out(&row, page), ItemKind::LogLine, rank);
    }
}

fn laid_out(row: &ExcerptRow, page: &RankedPage) -> String {
    let layout = &page.layout;
    let mut text = row.text.clone();
    if text.len() > layout.widest_row {
        text = shortened(&text);
    }
    let without_tabs = text.replace('\t', "    ");
    (layout.row)(row.line, &fit(&without_tabs, layout.widest_row))
}

/// The lines of a job's consequences, in order.
fn stops_in(job: &DiagnosedJob, span: Span) -> Vec<u64> {
    let mut stops = Vec::new();
    for finding in job.findings() {
        if finding.role == Role::Consequence && span.holds(finding.extent.log, finding.line) {
            stops.push(finding.line);
        }
    }
    stops.sort_unstable();
    stops
}

fn is_of_test(job: &DiagnosedJob, log: LogId, line: u64) -> bool {
    let mut findings = job.findings().iter();
    findings.any(|finding| finding.is_of_tests() && finding.extent.holds(log, line))
}

/// The output of the finding's step, or else the span of its job that holds it.
fn output_around(job: &DiagnosedJob, finding: &Finding) -> Span {
    let log = finding.extent.log;
    let innermost = job.steps_at(log, finding.line).pop();
    let step = innermost.and_then(|step| step.output());
    let of_job = job.spans.iter().find(|span| span.holds(log, finding.line));
    match (step, of_job) {
        (Some(step), Some(of_job)) => Span {
            log,
            first: step.first.max(of_job.first),
            last: step.last.min(of_job.last),
        },
        _ => of_job.copied().unwrap_or(finding.extent),
    }
}

fn with_surroundings(job: &DiagnosedJob, finding: &Finding) -> Span {
    let extent = finding.extent;
    let output = output_around(job, finding);
    let around = if finding.guess {
        LINES_AROUND_GUESS
    } else {
        LINES_AROUND
    };
    let mut first = extent.first.saturating_sub(around).max(output.first);
    let mut last = (extent.last + around).min(output.last);
    // Stop at another failure's lines, which are quoted in its own section.
    for other in job.findings() {
        if other.extent.log != extent.log || !job.is_failed_by(other) {
            continue;
        }
        if other.extent.first > extent.last {
            last = last.min(other.extent.first - 1);
        } else if other.extent.last < extent.first {
            first = first.max(other.extent.last + 1);
        }
    }
    let widened = Span {
        log: extent.log,
        first: extent.first.min(first),
        last: extent.last.max(last),
    };
    widened.within_reach(finding.line, REACH)
}

struct RowRanks<'a> {
    finding: &'a Finding,
    /// The index of the headline's row.
    headline: usize,
    /// The lines of the frames in the project's own code.
    own_frames: Vec<u64>,
    in_trace: Vec<bool>,
}

impl<'a> RowRanks<'a> {
    fn new(rows: &[ExcerptRow], finding: &'a Finding) -> Self {
        let headline = rows.iter().position(|row| row.line >= finding.line);
        let own_frames = finding.frames.iter().filter(|frame| frame.is_own);
        Self {
            finding,
            headline: headline.unwrap_or(0),
            own_frames: own_frames.map(|frame| frame.line).collect(),
            in_trace: trace_rows(rows, finding),
        }
    }

    /// `None` if the row is too far from the headline to be quoted.
    fn of(&self, index: usize, row: &ExcerptRow) -> Option<u32> {
        if index == self.headline {
            return Some(rank::ESSENTIAL);
        }
        let between = &self.in_trace[index.min(self.headline)..index.max(self.headline)];
        // The rows of a stack trace do not count towards the distance.
        let distance = between.iter().filter(|&&in_trace| !in_trace).count() as u32;
        if row.line == self.finding.line || self.own_frames.contains(&row.line) {
            return Some(rank::OWN_LINES + distance / 4);
        }
        if between.len() > MOST_OWN_ROWS {
            return None;
        }
        let is_own_source = !row.is_frame && self.own_frames.contains(&(row.line - 1));
        if self.in_trace[index] && !is_own_source {
            return Some(rank::FOLDED + between.len() as u32);
        }
        let extent = self.finding.extent;
        if extent.holds(extent.log, row.line) {
            return Some(rank::OWN_LINES + distance);
        }
        let from_first = extent.first.abs_diff(row.line);
        let from_last = extent.last.abs_diff(row.line);
        Some(rank::SURROUNDINGS + from_first.min(from_last) as u32)
    }
}

/// For each row, whether it is a frame or the source under one. The project's own are told apart later.
fn trace_rows(rows: &[ExcerptRow], finding: &Finding) -> Vec<bool> {
    let frames = finding.frames.iter().filter(|frame| !frame.is_own);
    let lines: HashSet<u64> = frames.map(|frame| frame.line).collect();
    let indent = |row: &ExcerptRow| row.text.len() - row.text.trim_start().len();
    let mut in_trace = Vec::new();
    let mut frame_indent = None;
    for row in rows {
        if row.is_frame || lines.contains(&row.line) {
            frame_indent = Some(indent(row));
        } else if frame_indent.is_some_and(|of_frame| indent(row) <= of_frame) {
            frame_indent = None;
        }
        in_trace.push(frame_indent.is_some());
    }
    in_trace
}
