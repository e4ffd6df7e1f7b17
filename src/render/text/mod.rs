//! The report for people.

mod explain;
mod failures;
mod heading;
mod printer;

use std::io::{self, Write};

use super::look::StatusIcon;
use super::paint::{Ink, Paint};
use super::{ReportOptions, run_delta, words};
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{Failure, Status};
use crate::text::width::clip;
use printer::{MESSAGE_WIDTH, Printer};

pub use printer::write_row;

pub fn write(report: &Report, options: &ReportOptions, out: &mut dyn Write) -> io::Result<()> {
    let ReportOptions {
        all,
        explain,
        paint,
        ..
    } = *options;
    let printer = &mut Printer::new(report, paint, out);
    match &report.runs[..] {
        [run] if run.jobs.len() == 1 && words::verdict_remark(run).is_none() => {
            heading::print_job(printer, Cell::default())?
        }
        [run] => heading::print_one(printer, run)?,
        _ => heading::print_several(printer)?,
    }
    let (in_full, past) = report.history.failures_to_show(all);
    failures::print(printer, &Vec::from_iter(in_full), all)?;
    failures::print_past(printer, past)?;
    if explain {
        explain::print_evidence(printer)?;
        explain::print_ranking(printer)?;
    }
    print_problems(printer)
}

/// Only the notes that end a report.
pub fn write_notes(report: &Report, paint: Paint, out: &mut dyn Write) -> io::Result<()> {
    print_problems(&mut Printer::new(report, paint, out))
}

pub fn write_latest(report: &Report, paint: Paint, out: &mut dyn Write) -> io::Result<()> {
    let newest = report.runs.len().saturating_sub(1);
    let cell = Cell {
        run: newest,
        job: 0,
    };
    let Some(job) = report.runs.job(cell) else {
        return Ok(());
    };
    let printer = &mut Printer::new(report, paint, out);
    printer.blank_row()?;
    heading::print_job(printer, cell)?;
    if let Some(turnover) = run_delta::since_last_run(report, cell) {
        printer.row(&[
            (Ink::Dim, "  · since the last run: "),
            (Ink::Plain, &turnover),
        ])?;
    }
    if report.runs.own().len() > 1 {
        print_history(printer, cell)?;
    }
    if job.status == Status::Passed && newest > 0 {
        print_former_causes(printer, newest - 1)?;
    }

    let mut listed = last_seen_in(report, newest);
    // A failure that is past this run's limit has only an earlier run's lines to show.
    listed.retain(|failure| is_listed_in(failure, newest));
    failures::print(printer, &listed, false)?;
    print_problems(printer)
}

/// A sign for each run.
fn print_history(printer: &mut Printer, cell: Cell) -> io::Result<()> {
    let mut parts = vec![(Ink::Dim, "  · history ")];
    for &run in printer.report.runs.own_runs_of(cell) {
        let look = StatusIcon::of(printer.report, Some(run));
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
    report.history.failures.iter().filter(ends_in_run).collect()
}

fn is_listed_in(failure: &Failure, run: usize) -> bool {
    let mut sightings = failure.seen.iter();
    sightings.any(|seen| seen.run == run && seen.finding.is_some())
}

const MOST_PROBLEMS: usize = 12;

pub fn print_problems(printer: &mut Printer) -> io::Result<()> {
    let mut problems: Vec<_> = printer.report.problems.iter().collect();
    problems.sort_by_key(|problem| !problem.unreadable);
    if !problems.is_empty() {
        printer.blank_row()?;
    }
    for problem in problems.iter().take(MOST_PROBLEMS) {
        let ink = if problem.unreadable {
            Ink::Yellow
        } else {
            Ink::Dim
        };
        let note = format!("note: {}: {}", problem.source, problem.message);
        printer.row(&[(ink, &note)])?;
    }
    if problems.len() > MOST_PROBLEMS {
        let more = problems.len() - MOST_PROBLEMS;
        printer.dim_row(&format!("note: {more} more are listed by --format json"))?;
    }
    Ok(())
}
