//! A few rows of the log that show a finding.

use crate::diagnose::folds::{self, FoldClass, FoldedRun, LineWithNeighbours};
use crate::diagnose::symbols;
use crate::engine::Report;
use crate::line::{OwnLine, own_lines};
use crate::model::{Finding, Span};
use crate::rules::{ScannedLogs, Wording};

/// How many lines on each side of the headline are looked at.
const REACH: u64 = 300;

pub struct ExcerptRow {
    /// The first line that the row stands for.
    pub line: u64,
    /// The row summarises lines that are left out.
    pub is_summary: bool,
    pub is_frame: bool,
    pub text: String,
}

/// Up to `most` rows of a finding around its headline, with frames and commands folded.
pub fn excerpt(report: &Report, finding: &Finding, most: usize) -> Vec<ExcerptRow> {
    let extent = finding.extent;
    let near = extent.within_reach(finding.line, REACH);
    let mut rows = rows_in(report, near, finding.line, Traces::Folded);
    for row in &mut rows {
        row.text = shortened(&row.text);
    }
    let headline = rows.iter().position(|row| row.line == finding.line);
    let above = headline.unwrap_or(0).saturating_sub(most / 3);
    rows.drain(..above.min(rows.len().saturating_sub(most)));
    if rows.len() > most {
        rows.truncate(most);
        rows.push(ExcerptRow {
            line: extent.last,
            is_summary: true,
            is_frame: false,
            text: format!("… to line {}", extent.last),
        });
    }
    rows
}

/// How the frames of a long stack trace are shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Traces {
    Folded,
    Whole,
}

/// The rows for the lines of `span` that are in the stream of `headline`. The headline itself is never folded.
pub fn rows_in(report: &Report, span: Span, headline: u64, traces: Traces) -> Vec<ExcerptRow> {
    let wording = report.logs[span.log].wording();
    let text = report.logs.scanned(span.log).text;
    let lines = own_lines(text, &wording.prefixes, span, headline);
    let mut rows = Vec::new();
    let mut rest = &lines[..];
    for classes in classes(&lines, headline, wording).chunk_by(|a, b| a.joins(*b)) {
        let (run, after) = rest.split_at(classes.len());
        rest = after;
        let is_frame = classes[0] == FoldClass::Frame;
        let is_long = run.len() as u64 >= classes[0].shortest_fold(wording);
        if is_long && (traces == Traces::Folded || !is_frame) {
            rows.push(summary_row(run, classes, wording));
            continue;
        }
        for line in run {
            rows.push(ExcerptRow {
                line: line.line,
                is_summary: false,
                is_frame,
                text: line.text.trim_end().to_owned(),
            });
        }
    }
    rows
}

fn summary_row(run: &[OwnLine], classes: &[FoldClass], wording: &Wording) -> ExcerptRow {
    let folded = FoldedRun {
        class: classes[0],
        lines: run.len() as u64,
        asides: classes.iter().filter(|class| class.starts_aside()).count() as u64,
        ends: run.iter().map(|line| line.text.clone()).collect(),
    };
    ExcerptRow {
        line: run[0].line,
        is_summary: true,
        is_frame: classes[0] == FoldClass::Frame,
        text: format!("▸ {}", folds::summary(wording, &folded)),
    }
}

fn classes(lines: &[OwnLine], headline: u64, wording: &Wording) -> Vec<FoldClass> {
    let content = |index: Option<usize>| match index.and_then(|index| lines.get(index)) {
        Some(line) => wording.prefixes.content(&line.text),
        None => "",
    };
    let headline_index = lines.iter().position(|line| line.line == headline);
    let mut classes = Vec::new();
    for index in 0..lines.len() {
        if Some(index) == headline_index {
            classes.push(FoldClass::Other);
            continue;
        }
        let around = LineWithNeighbours {
            before: content(index.checked_sub(1)),
            text: content(Some(index)),
            after: content(Some(index + 1)),
        };
        let above = classes.last().copied().unwrap_or(FoldClass::Other);
        classes.push(folds::classify(wording, above, around));
    }
    classes
}

/// Drops the folders and template arguments that a diagnostic does not need.
pub fn shortened(text: &str) -> String {
    symbols::apply(text, &symbols::diagnostic_edits(text))
}
