//! `whyred diff`

use std::fmt::Write as _;
use std::io::{self, Write};
use std::slice;

use anyhow::Result;

use super::analyse;
use super::args::{DiffArgs, GlobalArgs};
use crate::buffer::blocks::Block;
use crate::engine::{Log, Report, stop_if};
use crate::model::{Role, Span};
use crate::render::paint::{Paint, TextStyle};
use crate::search::LineFilter;
use crate::search::diff::{DiffSide, NewLineFilter};

pub fn run(args: &DiffArgs, global: &GlobalArgs, paint: Paint, out: &mut dyn Write) -> Result<u8> {
    let before = analyse::read(slice::from_ref(&args.before), global)?;
    let after = analyse::read(slice::from_ref(&args.after), global)?;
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

/// Prints `JOB:LINE:TEXT` for each new line of the newest run, failed jobs first, leaving out JOB where
/// there is only one. Returns whether anything is new.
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
    let mut pairs: Vec<_> = new.jobs.iter().zip(counterparts).collect();
    pairs.retain(|(job, _)| !job.spans.is_empty());
    pairs.sort_by_key(|(job, _)| job.status);

    let mut differs = false;
    for (job, counterpart) in pairs {
        let name = paint.with(TextStyle::Magenta, &job.name);
        let Some(counterpart) = counterpart else {
            differs = true;
            let remark = paint.with(TextStyle::Yellow, "this job is not in the earlier run");
            writeln!(out, "{name}: {remark}")?;
            continue;
        };
        let earlier = DiffSide {
            report: before,
            job: &old.jobs[counterpart],
        };
        let later = DiffSide { report: after, job };
        let is_cancelled = || false;
        let printer = JobPrinter {
            novelty: NewLineFilter::new(earlier, later, &is_cancelled),
            prefix: if new.jobs.len() > 1 {
                name + ":"
            } else {
                String::new()
            },
            paint,
        };
        for &span in &job.spans {
            differs |= printer.write_span(&after.logs[span.log], span, out)?;
        }
    }
    Ok(differs)
}

/// Prints the new lines of one job.
struct JobPrinter {
    novelty: NewLineFilter,
    prefix: String,
    paint: Paint,
}

impl JobPrinter {
    /// Returns whether the span has a new line.
    fn write_span(&self, log: &Log, span: Span, out: &mut dyn Write) -> io::Result<bool> {
        let find = |block: &Block| {
            let mut new_lines = Vec::new();
            self.novelty.filter_block(log, block, &mut |index, text| {
                new_lines.push((index, text.to_owned()));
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
