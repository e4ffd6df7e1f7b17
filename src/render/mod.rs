//! A report as text, Markdown, JSON, quickfix and annotations, and the words that those share with the explorer.

pub mod alerts;
mod annotations;
pub mod attribution;
mod budget;
pub mod comparison;
pub mod excerpt;
pub mod fields;
pub mod job_rows;
pub mod json;
pub mod markdown;
mod more;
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
use crate::source::checkout::LocalCheckout;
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
    /// For annotations on GitHub, Gitea and Forgejo
    Github,
}

/// What a report tells of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Subject {
    #[default]
    Failures,
    /// The failures of a command that has just ended. Its earlier runs are only their history.
    LatestRun,
    Tests,
    Times,
    Triage,
    Warnings,
}

#[derive(Clone, Default)]
pub struct ReportOptions {
    pub format: Format,
    pub subject: Subject,
    /// Past failures are shown in full too, and no table is cut short.
    pub all: bool,
    /// Adds the evidence for each claim, and the reasons for each rank.
    pub explain: bool,
    /// The size limit of a Markdown or a brief report, in bytes.
    pub budget: Option<u64>,
    /// A text report has only what fails now, within the budget.
    pub is_brief: bool,
    /// The arguments with which another command reads the same input, if the report is to name one that shows more.
    pub reopening: Option<Vec<String>>,
    /// Where the findings' files are looked for.
    pub checkout: Option<LocalCheckout>,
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
        Subject::Failures | Subject::LatestRun => write_failures(report, options, out),
        Subject::Tests => tests_by_runs::write(report, options.format, options.paint, out),
        Subject::Times => times::write(report, options, out),
        Subject::Triage => triage::write(report, options, out),
        Subject::Warnings => warnings::write(report, options, out),
    }
}

fn write_failures(report: &Report, options: &ReportOptions, out: &mut dyn Write) -> io::Result<()> {
    match options.format {
        Format::Quickfix => quickfix::write(report, options.all, out),
        Format::Github => annotations::write(report, options, out),
        Format::Text if options.is_brief => text::brief::write(report, options, out),
        Format::Text if options.subject == Subject::LatestRun => {
            text::write_latest(report, options.paint, out)
        }
        Format::Text => text::write(report, options, out),
        Format::Json => json::write(report, options.explain, out),
        Format::Markdown => out.write_all(markdown::of_report(report, options).as_bytes()),
    }
}
