//! The top of a report of one job.

use std::io;

use super::printer::{MOST_IN_BRIEF, Printer};
use crate::analysis::words::{self, Look};
use crate::analysis::{Cell, Report};
use crate::cli::paint::Ink;
use crate::model::{Job, Role, Status, Step};
use crate::text::width::clip;

const STEP_WIDTH: usize = 60;

pub fn print(printer: &mut Printer, cell: Cell) -> io::Result<()> {
    let report = printer.report;
    let run = &report.runs[cell.run];
    let job = &run.jobs[cell.job];
    let look = Look::of(report, Some(cell));
    let verdict = verdict(report, job);
    printer.row(&[
        (look.into(), look.sign()),
        (Ink::Bold, &format!(" {}", job.name)),
        (Ink::Plain, &format!(": {verdict}")),
    ])?;
    printer.test_counts(std::slice::from_ref(job))?;

    if job.cause().is_none()
        && let Some(why) = words::explanation(run, job)
    {
        printer.row(&[(Ink::Dim, "  · "), (Ink::Yellow, &why)])?;
        if job.status == Status::Failed
            && let Some(stop) = job
                .findings
                .iter()
                .find(|finding| finding.role == Role::Consequence)
        {
            printer.excerpt(stop)?;
        }
    } else if let Some(note) = &job.note {
        printer.dim_row(&format!("  · {note}"))?;
    }

    if job.status != Status::Failed {
        let findings = job.findings.iter();
        let errors = findings.filter(|finding| {
            finding.role == Role::Error && report.failure_of(cell, finding).is_none()
        });
        for error in errors.take(MOST_IN_BRIEF) {
            printer.brief(error, &error.message, &[])?;
        }
    }
    Ok(())
}

/// Such as `failed in “Build” after 2m10s`.
fn verdict(report: &Report, job: &Job) -> String {
    if job.status == Status::Unknown {
        return why_no_verdict(report, job).to_owned();
    }
    let mut verdict = job.status.word().to_owned();
    if job.status == Status::Failed
        && let Some(step) = failed_step(job)
    {
        verdict += &format!(" in “{}”", clip(&step.name, STEP_WIDTH));
    }
    if let Some(seconds) = job.seconds {
        verdict += &format!(" after {}", words::duration(seconds));
    }
    verdict
}

fn why_no_verdict(report: &Report, job: &Job) -> &'static str {
    if report.logs[job.log].buffer.len() > 0 && !job.ran_too_few() {
        "no verdict, and nothing shows that the build was stopped"
    } else if job.note.is_some() {
        "no verdict"
    } else {
        "the log is empty"
    }
}

/// The step of the cause, or else the first that failed.
fn failed_step(job: &Job) -> Option<&Step> {
    if let Some(cause) = job.cause()
        && let Some(step) = job.steps_at(cause.extent.log, cause.line).pop()
    {
        return Some(step);
    }
    job.failed_steps().next()
}
