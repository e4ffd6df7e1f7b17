//! `whyred diff`

use std::fmt::Write as _;
use std::io::{self, Write};
use std::slice;

use anyhow::Result;

use super::analyse;
use super::args::{DiffArgs, GlobalArgs};
use crate::buffer::blocks::Block;
use crate::engine::{Choices, Log, Report, stop_if};
use crate::history::Cell;
use crate::model::{Role, Span};
use crate::render::attribution;
use crate::render::paint::{Paint, TextStyle};
use crate::search::LineFilter;
use crate::search::diff::{DiffSide, NewLineFilter};
use crate::search::setup_diff::SetupDiff;

pub fn run(args: &DiffArgs, global: &GlobalArgs, paint: Paint, out: &mut dyn Write) -> Result<u8> {
    let before = analyse::read(slice::from_ref(&args.before), global, Choices::default())?;
    let after = analyse::read(slice::from_ref(&args.after), global, Choices::default())?;
    let differs = match write_differences(&before, &after, paint, out) {
        // Only differences are written, so there was one.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => true,
        result => result?,
    };
    let is_before_partly_unread = analyse::warn_of_unread(&before);
    let is_after_partly_unread = analyse::warn_of_unread(&after);
    if differs {
        Ok(1)
    } else if is_before_partly_unread || is_after_partly_unread {
        Ok(2)
    } else {
        Ok(0)
    }
}

/// For each job of the newest run, failed ones first, prints how its set-up differs and then `JOB:LINE:TEXT` for each
/// new line. JOB is left out where there is only one. Returns whether anything is new.
fn write_differences(
    before: &Report,
    after: &Report,
    paint: Paint,
    out: &mut dyn Write,
) -> io::Result<bool> {
    let (Some(old), Some(new)) = (before.runs.last(), after.runs.last()) else {
        return Ok(false);
    };
    let mut counterparts = old.counterparts(new);
    // Two single logs are the same job, whatever their files are called.
    if old.jobs.len() == 1 && new.jobs.len() == 1 {
        counterparts[0] = Some(0);
    }
    let mut pairs = Vec::from_iter(new.jobs.iter().enumerate().zip(counterparts));
    pairs.retain(|((_, job), _)| !job.spans.is_empty());
    pairs.sort_by_key(|((_, job), _)| job.status);

    let mut differs = false;
    for ((index, job), counterpart) in pairs {
        let name = paint.with(TextStyle::Magenta, &job.name);
        let Some(counterpart) = counterpart else {
            differs = true;
            let remark = paint.with(TextStyle::Yellow, "this job is not in the earlier run");
            writeln!(out, "{name}: {remark}")?;
            continue;
        };
        let earlier = in_newest_run(before, counterpart);
        let later = in_newest_run(after, index);
        let is_cancelled = || false;
        let printer = JobPrinter {
            novelty: NewLineFilter::new(earlier, later, &is_cancelled),
            setup: SetupDiff::new(earlier, later, &is_cancelled),
            prefix: if new.jobs.len() > 1 {
                name + ":"
            } else {
                String::new()
            },
            paint,
        };
        printer.write_setup(out)?;
        differs |= !printer.setup.repeated.is_empty();
        for &span in &job.spans {
            differs |= printer.write_span(&after.logs[span.log], span, out)?;
        }
    }
    Ok(differs)
}

fn in_newest_run(report: &Report, job: usize) -> DiffSide<'_> {
    let run = report.runs.len() - 1;
    let cell = Cell { run, job };
    DiffSide { report, cell }
}

/// Prints what differs in one job.
struct JobPrinter {
    novelty: NewLineFilter,
    setup: SetupDiff,
    prefix: String,
    paint: Paint,
}

impl JobPrinter {
    /// A `#` stands where a new line has its number.
    fn write_setup(&self, out: &mut dyn Write) -> io::Result<()> {
        for line in attribution::setup_lines(&self.setup).concat() {
            let line = self.paint.with(TextStyle::Cyan, &format!("# {line}"));
            writeln!(out, "{}{line}", self.prefix)?;
        }
        Ok(())
    }

    /// Returns whether the span has a new line.
    fn write_span(&self, log: &Log, span: Span, out: &mut dyn Write) -> io::Result<bool> {
        let find = |block: &Block| {
            let mut new_lines = Vec::new();
            self.novelty.filter_block(log, block, &mut |index, text| {
                if !self.setup.explains(text, log.wording()) {
                    new_lines.push((index, text.to_owned()));
                }
            });
            new_lines
        };
        let mut differs = false;
        let mut written = Ok(());
        let mut rows = String::new();
        log.scan(span, find, |first_line, new_lines| {
            differs |= !new_lines.is_empty();
            rows.clear();
            for (index, text) in new_lines {
                self.push_row(log, first_line + u64::from(index), &text, &mut rows);
            }
            written = out.write_all(rows.as_bytes());
            stop_if(written.is_err())
        });
        written?;
        Ok(differs)
    }

    fn push_row(&self, log: &Log, line: u64, text: &str, rows: &mut String) {
        let prefix = &self.prefix;
        if !self.paint.colour {
            let _ = writeln!(rows, "{prefix}{line}:{text}");
            return;
        }
        let is_error = log.mark_at(line).is_some_and(|role| role != Role::Warning);
        let style = if is_error {
            TextStyle::Red
        } else {
            TextStyle::Plain
        };
        let number = self.paint.with(TextStyle::Green, &line.to_string());
        let text = self.paint.with(style, text);
        let _ = writeln!(rows, "{prefix}{number}:{text}");
    }
}
