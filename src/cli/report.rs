//! `whyred report`

use std::io::{self, Write};

use anyhow::{Result, bail};

use super::analyse;
use super::args::{self, Shared};
use crate::engine::Report;
use crate::render::paint::Paint;
use crate::render::{Format, json, markdown, quickfix, tests_by_runs, text};

pub fn run(args: &args::Report, shared: &Shared, paint: Paint, out: &mut dyn Write) -> Result<u8> {
    if args.budget.is_some() && args.format != Format::Markdown {
        bail!("--budget is for --format markdown");
    }
    if args.tests && args.format == Format::Quickfix {
        bail!("--tests is for --format text, markdown or json");
    }
    let report = analyse::read(&args.inputs.inputs, shared)?;
    // An editor would take a note in the list for an entry.
    if args.format == Format::Quickfix {
        analyse::warn_of_unread(&report);
    }
    // The status stands even if the reader has seen enough.
    if let Err(error) = write_in_format(&report, args, paint, out)
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        return Err(error.into());
    }
    let is_partly_unread = report.problems.iter().any(|problem| problem.unreadable);
    if args.check && report.runs.has_failed() {
        Ok(1)
    } else if args.check && is_partly_unread {
        Ok(2)
    } else {
        Ok(0)
    }
}

fn write_in_format(
    report: &Report,
    args: &args::Report,
    paint: Paint,
    out: &mut dyn Write,
) -> io::Result<()> {
    match args.format {
        Format::Quickfix => quickfix::write(report, args.all, out),
        format if args.tests => tests_by_runs::write(report, format, paint, out),
        Format::Text => text::write(report, args.all, args.explain, paint, out),
        Format::Json => json::write(report, args.explain, out),
        Format::Markdown => {
            out.write_all(markdown::of_report(report, args.budget, args.all).as_bytes())
        }
    }
}
