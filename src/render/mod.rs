//! A report as text, Markdown, JSON and quickfix, and the words that those share with the explorer.

pub mod alerts;
pub mod attribution;
pub mod comparison;
pub mod excerpt;
pub mod fields;
pub mod job_rows;
pub mod json;
pub mod markdown;
pub mod paint;
mod quickfix;
pub mod run_delta;
mod status_icon;
mod tests_by_runs;
pub mod text;
pub mod timeline;
pub mod times;
pub mod triage;
pub mod waiting;
pub mod warnings;
pub mod words;

use std::io::{self, Write};

use clap::ValueEnum;

use crate::engine::Report;
use paint::Paint;

pub use status_icon::StatusIcon;

/// The form of a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// For scripts
    Json,
    /// For a pull request or a job summary
    Markdown,
    /// For an editor's list of errors
    Quickfix,
}

/// What a report tells of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Subject {
    #[default]
    Failures,
    Tests,
    Times,
    Triage,
    Warnings,
}

#[derive(Default)]
pub struct ReportOptions {
    pub format: Format,
    pub subject: Subject,
    /// Past failures are shown in full too, and no table is cut short.
    pub all: bool,
    /// Adds the evidence for each claim, and the reasons for each rank.
    pub explain: bool,
    /// The size limit of a Markdown report, in bytes.
    pub budget: Option<u64>,
    pub paint: Paint,
}

impl ReportOptions {
    /// How many rows a table may have, if it usually has at most `usual`.
    fn limit(&self, usual: usize) -> usize {
        if self.all { usize::MAX } else { usual }
    }
}

pub fn write(report: &Report, options: &ReportOptions, out: &mut dyn Write) -> io::Result<()> {
    match options.subject {
        Subject::Failures => write_failures(report, options, out),
        Subject::Tests => tests_by_runs::write(report, options.format, options.paint, out),
        Subject::Times => times::write(report, options, out),
        Subject::Triage => triage::write(report, options, out),
        Subject::Warnings => warnings::write(report, options, out),
    }
}

fn write_failures(report: &Report, options: &ReportOptions, out: &mut dyn Write) -> io::Result<()> {
    match options.format {
        Format::Quickfix => quickfix::write(report, options.all, out),
        Format::Text => text::write(report, options, out),
        Format::Json => json::write(report, options.explain, out),
        Format::Markdown => {
            let page = markdown::of_report(report, options.budget, options.all);
            out.write_all(page.as_bytes())
        }
    }
}
