//! `whyred report`

use std::io::{self, Write};

use anyhow::{Result, bail};

use super::analyse;
use super::args::{GlobalArgs, ReportArgs};
use crate::render::paint::Paint;
use crate::render::{self, Format, ReportOptions, Subject};

pub fn run(
    args: &ReportArgs,
    global: &GlobalArgs,
    paint: Paint,
    out: &mut dyn Write,
) -> Result<u8> {
    if args.budget.is_some() && args.format != Format::Markdown {
        bail!("--budget is for --format markdown");
    }
    let tables = [
        (args.tests, "--tests", Subject::Tests),
        (args.times, "--times", Subject::Times),
        (args.triage, "--triage", Subject::Triage),
        (args.warnings, "--warnings", Subject::Warnings),
    ];
    let table = tables.into_iter().find(|&(is_asked, _, _)| is_asked);
    if let Some((_, flag, _)) = table
        && args.format == Format::Quickfix
    {
        bail!("{flag} is for --format text, markdown or json");
    }
    if args.fail_fast && !global.follow {
        bail!("--fail-fast is for a build that -f follows");
    }
    let (report, signal) = analyse::read_until_signal(&args.inputs.inputs, global, args.fail_fast)?;
    // Notes go to standard error, since an editor would take one in the list for an entry.
    if args.format == Format::Quickfix {
        analyse::warn_of_unread(&report);
    }
    let options = ReportOptions {
        format: args.format,
        subject: table.map_or(Subject::Failures, |(_, _, subject)| subject),
        all: args.all,
        explain: args.explain,
        budget: args.budget,
        paint,
    };
    // A closed pipe must not change the exit status.
    if let Err(error) = render::write(&report, &options, out)
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        return Err(error.into());
    }
    let is_partly_unread = report.problems.iter().any(|problem| problem.unreadable);
    let has_failed = report.runs.has_failed();
    // The process is about to end, and freeing a report and its rules takes milliseconds.
    std::mem::forget(report);
    // Ctrl-C is a usual end of `-f`, but leaves any other input half read.
    if let Some(signal) = signal.filter(|_| !global.follow) {
        Ok(signal.exit_status())
    } else if args.check && has_failed {
        Ok(1)
    } else if args.check && is_partly_unread {
        Ok(2)
    } else {
        Ok(0)
    }
}
