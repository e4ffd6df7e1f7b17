//! `whyred report`

use std::io::{self, Write};

use anyhow::{Result, bail};

use super::analyse;
use super::args::{GlobalArgs, ReportArgs};
use crate::engine::Choices;
use crate::render::paint::Paint;
use crate::render::{self, Format, ReportOptions, Subject};
use crate::source::checkout::LocalCheckout;

pub fn run(
    args: &ReportArgs,
    global: &GlobalArgs,
    paint: Paint,
    out: &mut dyn Write,
) -> Result<u8> {
    check_budget(args.budget, args.format)?;
    let is_brief = args.format == Format::Text && args.budget.is_some();
    if is_brief && (args.all || args.explain) {
        bail!("a text report within --budget has no room for --all or --explain");
    }
    let tables = [
        (args.tests, "--tests", Subject::Tests),
        (args.times, "--times", Subject::Times),
        (args.triage, "--triage", Subject::Triage),
        (args.warnings, "--warnings", Subject::Warnings),
    ];
    let table = tables.into_iter().find(|&(is_asked, _, _)| is_asked);
    let is_list = matches!(args.format, Format::Quickfix | Format::Github);
    if let Some((_, flag, _)) = table
        && is_list
    {
        bail!("{flag} is for --format text, markdown or json");
    }
    if args.exit_status.is_some() && global.follow {
        bail!("--exit-status is for a finished log, and not for one that -f follows");
    }
    if args.fail_fast && !global.follow {
        bail!("--fail-fast is for a build that -f follows");
    }
    let choices = Choices {
        exit_status: args.exit_status,
        ..args.only.choices()
    };
    let (report, signal) =
        analyse::read_until_signal(&args.inputs.inputs, global, choices, args.fail_fast)?;
    // Notes go to standard error, since an editor would take one in the list for an entry.
    if is_list {
        analyse::warn_of_unread(&report);
    }
    let mut reopening = None;
    if is_brief {
        reopening = analyse::reopening(&args.inputs.inputs, global);
    }
    if let (Some(words), Some(run)) = (&mut reopening, &args.only.run) {
        words.extend(["--run".to_owned(), run.clone()]);
    }
    let options = ReportOptions {
        format: args.format,
        subject: table.map_or(Subject::Failures, |(_, _, subject)| subject),
        all: args.all,
        explain: args.explain,
        budget: args.budget,
        is_brief,
        reopening,
        checkout: Some(LocalCheckout::current()),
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

pub fn check_budget(budget: Option<u64>, format: Format) -> Result<()> {
    if budget.is_some() && !matches!(format, Format::Text | Format::Markdown) {
        bail!("--budget is for --format text or markdown");
    }
    Ok(())
}
