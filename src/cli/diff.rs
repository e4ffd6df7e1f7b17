//! `whyred diff`

use std::fmt::Write as _;
use std::io::{self, Write};
use std::ops::ControlFlow;

use super::paint::{Ink, Paint};
use crate::analysis::Report;
use crate::analysis::diff::{Novelty, scan_span};
use crate::analysis::search::Sieve;
use crate::buffer::blocks::Block;
use crate::model::{Job, Role};

/// Prints `JOB:LINE:TEXT` for each new line of the newest run, failed jobs first, leaving out JOB where
/// there is only one.
pub fn run(before: &Report, after: &Report, paint: Paint, out: &mut dyn Write) -> io::Result<u8> {
    let (Some(old), Some(new)) = (before.runs.last(), after.runs.last()) else {
        return Ok(0);
    };
    // Two single logs are the same job, whatever their files are called.
    let single = old.jobs.len() == 1 && new.jobs.len() == 1;
    let mut differs = false;
    let mut jobs: Vec<_> = new
        .jobs
        .iter()
        .enumerate()
        .filter(|(_, job)| !job.spans.is_empty())
        .collect();
    jobs.sort_by_key(|(_, job)| job.status);
    for (at, job) in jobs {
        let lead = if new.jobs.len() > 1 {
            paint.with(Ink::Magenta, &job.name) + ":"
        } else {
            String::new()
        };
        match old.counterpart(new, at).or(single.then_some(0)) {
            Some(earlier) => {
                differs |= print_new(
                    &Novelty::new((before, &old.jobs[earlier]), (after, job), &|| false),
                    after,
                    job,
                    &lead,
                    paint,
                    out,
                )?
            }
            None => {
                differs = true;
                writeln!(
                    out,
                    "{}: {}",
                    paint.with(Ink::Magenta, &job.name),
                    paint.with(Ink::Yellow, "this job is not in the earlier run")
                )?;
            }
        }
    }
    Ok(u8::from(differs))
}

fn print_new(
    novelty: &Novelty,
    report: &Report,
    job: &Job,
    lead: &str,
    paint: Paint,
    out: &mut dyn Write,
) -> io::Result<bool> {
    let (mut any, mut result, mut rows) = (false, Ok(()), String::new());
    for &span in &job.spans {
        let log = &report.logs[span.log];
        let sift = |block: &Block| {
            let mut kept = Vec::new();
            novelty.sift(log, block, &mut |index, text| {
                kept.push((index, text.to_owned()))
            });
            kept
        };
        scan_span(log, span, sift, |first, kept| {
            any |= !kept.is_empty();
            rows.clear();
            for (index, text) in kept {
                let line = first + u64::from(index);
                let _ = if paint.colour {
                    let is_error = log.mark_at(line).is_some_and(|role| role != Role::Warning);
                    writeln!(
                        rows,
                        "{lead}{}:{}",
                        paint.with(Ink::Green, &line.to_string()),
                        paint.with(if is_error { Ink::Red } else { Ink::Plain }, &text)
                    )
                } else {
                    writeln!(rows, "{lead}{line}:{text}")
                };
            }
            result = out.write_all(rows.as_bytes());
            if result.is_ok() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        std::mem::replace(&mut result, Ok(()))?;
    }
    Ok(any)
}
