//! The report of a command that has just ended: that run, with the earlier ones only as its history.

use std::io::{self, Write};

use super::printer::{MESSAGE_WIDTH, Printer};
use super::{failures, job, problems};
use crate::analysis::claims::turnover;
use crate::analysis::words::{self, Look};
use crate::analysis::{Cell, Report};
use crate::cli::paint::{Ink, Paint};
use crate::model::{Failure, Status};
use crate::text::width::clip;

pub fn write_latest(report: &Report, paint: Paint, out: &mut dyn Write) -> io::Result<()> {
    let newest = report.runs.len().saturating_sub(1);
    let cell = Cell {
        run: newest,
        job: 0,
    };
    let Some(job) = report.job(cell) else {
        return Ok(());
    };
    let printer = &mut Printer::new(report, paint, out);
    printer.blank_row()?;
    job::print(printer, cell)?;
    if let Some(turnover) = turnover::since_last_run(report, cell) {
        printer.row(&[
            (Ink::Dim, "  · since the last run: "),
            (Ink::Plain, &turnover),
        ])?;
    }
    if report.own_runs().len() > 1 {
        print_history(printer, cell)?;
    }
    if job.status == Status::Passed && newest > 0 {
        print_former_causes(printer, newest - 1)?;
    }

    let mut listed = last_seen_in(report, newest);
    // A failure that is past this run's limit has only an earlier run's lines to show.
    listed.retain(|failure| is_listed_in(failure, newest));
    failures::print(printer, &listed, false)?;
    problems::print(printer)
}

/// A sign for each run.
fn print_history(printer: &mut Printer, cell: Cell) -> io::Result<()> {
    let mut parts = vec![(Ink::Dim, "  · history ")];
    for &run in printer.report.own_runs_of(cell) {
        let look = Look::of(printer.report, Some(run));
        parts.push((look.into(), look.sign()));
    }
    printer.row(&parts)
}

/// The causes that have not been seen since `run`.
fn print_former_causes(printer: &mut Printer, run: usize) -> io::Result<()> {
    for failure in last_seen_in(printer.report, run) {
        if !failure.is_cause {
            continue;
        }
        let history = words::history_of(failure).unwrap_or_default();
        printer.row(&[
            (failures::ink_of_past(failure), &format!("  · {history}: ")),
            (Ink::Plain, &clip(&failure.message, MESSAGE_WIDTH)),
        ])?;
    }
    Ok(())
}

fn last_seen_in(report: &Report, run: usize) -> Vec<&Failure> {
    let ends_in_run = |failure: &&Failure| failure.seen.last().is_some_and(|seen| seen.run == run);
    report.failures.iter().filter(ends_in_run).collect()
}

fn is_listed_in(failure: &Failure, run: usize) -> bool {
    let mut sightings = failure.seen.iter();
    sightings.any(|seen| seen.run == run && seen.finding.is_some())
}
