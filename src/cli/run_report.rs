//! What `whyred run` prints when a run has ended, and the file of `--output`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::args::{GlobalArgs, RunArgs};
use super::warn;
use crate::engine::Report;
use crate::model::{LogId, Status};
use crate::render::paint::{Paint, TextStyle};
use crate::render::{self, Format, ReportOptions, Subject, text};
use crate::source::build::{self, Echo};
use crate::source::checkout::LocalCheckout;
use crate::source::record::{CommandId, RunRecord};
use crate::source::{Catalog, reason};
use crate::text::sanitized;

pub struct RunReporter {
    /// For the file if there is one, and else for standard output.
    options: ReportOptions,
    paint: Paint,
    is_quiet: bool,
    has_format_or_budget: bool,
    command: CommandId,
    file: Option<PathBuf>,
    /// The log of the run that was reported last.
    reported: Option<LogId>,
}

impl RunReporter {
    /// Empties the file, so that a fault shows before the build runs and no earlier report is taken for its.
    pub fn new(args: &RunArgs, global: &GlobalArgs, paint: Paint) -> Result<Self> {
        let format = args.format.unwrap_or_default();
        super::report::check_budget(args.budget, format)?;
        let mut options = ReportOptions {
            format,
            subject: Subject::LatestRun,
            budget: args.budget,
            is_brief: args.quiet || args.budget.is_some(),
            checkout: Some(LocalCheckout::current()),
            paint,
            ..ReportOptions::default()
        };
        if let Some(file) = &args.output {
            let mut inputs = args.command.iter().chain(&global.against);
            if inputs.any(|input| is_same_file(input.as_ref(), file)) {
                bail!("--output {}: that file is an input", file.display());
            }
            overwrite(file, b"")?;
            options.paint = Paint {
                ascii: global.ascii,
                ..Paint::default()
            };
        }
        Ok(Self {
            options,
            paint,
            is_quiet: args.quiet,
            has_format_or_budget: args.format.is_some() || args.budget.is_some(),
            command: RunRecord::new(&args.command, None).command_id(),
            file: args.output.clone(),
            reported: None,
        })
    }

    /// Whether the user has asked for a printed report, and so not for the explorer.
    pub fn wants_standard_output(&self) -> bool {
        self.is_quiet || (self.has_format_or_budget && self.file.is_none())
    }

    /// Whether standard output gets a report that any other text would spoil.
    fn prints_data(&self) -> bool {
        self.file.is_none()
            && matches!(
                self.options.format,
                Format::Json | Format::Markdown | Format::Quickfix
            )
    }

    /// Where the command's output goes when there is no explorer.
    pub fn echo(&self) -> Echo {
        if self.is_quiet {
            Echo::None
        } else if self.prints_data() {
            Echo::StandardError
        } else {
            Echo::StandardOutput
        }
    }

    /// Whether the newest run has ended since the last call.
    pub fn has_new_run(&mut self, report: &Report) -> bool {
        let ended = newest_ended_log(report);
        ended.is_some() && std::mem::replace(&mut self.reported, ended) != ended
    }

    /// Writes the file anew, if there is one.
    pub fn write_file(&self, report: &Report, catalog: &Catalog) -> Result<()> {
        let Some(file) = &self.file else {
            return Ok(());
        };
        let mut bytes = Vec::new();
        render::write(report, &self.options_for(catalog), &mut bytes)?;
        overwrite(file, &bytes)
    }

    /// Prints the report. If that is in the file, a quiet run gets one line, and any other the usual text.
    pub fn print(&self, report: &Report, catalog: &Catalog, out: &mut dyn Write) -> io::Result<()> {
        let is_usual_text = self.options.format == Format::Text && !self.options.is_brief;
        if self.file.is_none() {
            // A workflow command must start its line, and the command's last line may be unended.
            if self.options.format == Format::Github && !self.is_quiet {
                writeln!(out)?;
            }
            render::write(report, &self.options_for(catalog), out)?;
        } else if !self.is_quiet {
            return text::write_latest(report, self.paint, out);
        } else if let Some(title) = text::brief::title(report) {
            writeln!(out, "{}", self.paint.with(TextStyle::Plain, &title))?;
        }
        if !is_usual_text && self.options.format != Format::Json {
            out.flush()?;
            for problem in &report.problems {
                warn(&format!("{}: {}", problem.source, problem.message));
            }
        }
        Ok(())
    }

    /// Prints a line about the watching, between two reports.
    pub fn remark(&self, text: &str, out: &mut dyn Write) -> io::Result<()> {
        if self.is_quiet || self.prints_data() {
            out.flush()?;
            warn(text);
            return Ok(());
        }
        writeln!(out, "\n{}\n", sanitized(text))?;
        out.flush()
    }

    /// A short report names the command that shows more, if the run's log is there for that.
    fn options_for(&self, catalog: &Catalog) -> ReportOptions {
        let is_recorded = catalog.read(|contents| {
            let newest = contents
                .entries
                .iter()
                .rfind(|entry| entry.source == build::OUTPUT);
            let folder = newest.and_then(|entry| entry.cache_file.as_ref()?.parent());
            folder.is_some_and(Path::exists)
        });
        let words = vec!["--recorded".to_owned(), self.command.to_string()];
        ReportOptions {
            reopening: (is_recorded && self.options.is_brief).then_some(words),
            ..self.options.clone()
        }
    }
}

/// The file is written in place, so that it may be a link or a device.
fn overwrite(file: &Path, bytes: &[u8]) -> Result<()> {
    let written = fs::write(file, bytes).map_err(|error| anyhow::anyhow!(reason(&error)));
    written.with_context(|| format!("--output {}", file.display()))
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other && one.is_file())
}

/// The log of the newest run. `None` while that run goes on, or if another has just replaced it.
pub fn newest_ended_log(report: &Report) -> Option<LogId> {
    let job = report.runs.last()?.jobs.first()?;
    let source = &report.logs[job.log].source;
    let later_logs = &report.logs[job.log + 1..];
    let is_newest = later_logs.iter().all(|log| log.source != *source);
    let has_ended = report.complete && job.status != Status::Running;
    (has_ended && is_newest && source == build::OUTPUT).then_some(job.log)
}
