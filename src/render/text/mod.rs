//! The text report: the order of its parts.

pub mod brief;
mod explain;
mod failures;
mod heading;
mod printer;
mod run_columns;

use std::io::{self, Write};

use super::paint::{Paint, TextStyle};
use super::{ReportOptions, run_delta, triage};
use super::{StatusIcon, words};
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{Failure, Status};
use crate::text::width::clip;

pub use printer::Printer;
pub use run_columns::RunColumns;

const MOST_PROBLEMS: usize = 12;

/// How many errors get a row each where they are not shown in full.
pub const MOST_IN_BRIEF: usize = 8;
/// The width of a message that shares its row with other things.
pub const MESSAGE_WIDTH: usize = 110;
pub const WIDTH: usize = 160;

/// No row starts with log text, so a name comes after this.
pub const BULLET: &str = "  · ";

/// The report of a long history gives this many rows to the triage table and to the matrix. The present failures then
/// fill it up to `LONG_REPORT_ROWS`, which leaves room for the notes within 120 lines.
const TRIAGE_ROWS: usize = 20;
const MATRIX_ROWS: usize = 12;
const LONG_REPORT_ROWS: usize = 102;

pub fn write(report: &Report, options: &ReportOptions, out: &mut dyn Write) -> io::Result<()> {
    let mut printer;
    if report.runs.is_long_history() {
        printer = Printer::fitted(report, options.paint, out);
        print_long_history(&mut printer, options)?;
    } else {
        printer = Printer::new(report, options.paint, out);
        print_few_runs(&mut printer, options.all)?;
    }
    let printer = &mut printer;
    if options.explain {
        explain::print_evidence(printer)?;
        explain::print_ranking(printer)?;
    }
    print_problems(printer)
}

fn print_few_runs(printer: &mut Printer, all: bool) -> io::Result<()> {
    let report = printer.report;
    match &report.runs[..] {
        [run] if run.jobs.len() == 1 && words::verdict_remark(run).is_none() => {
            heading::print_job(printer, Cell::default())?
        }
        _ => heading::print_runs(printer)?,
    }
    let (in_full, past) = report.history.failures_to_show(all);
    failures::print(printer, &Vec::from_iter(in_full), all)?;
    failures::print_past(printer, past)
}

/// The triage table stands for the list of runs and for the past failures.
fn print_long_history(printer: &mut Printer, options: &ReportOptions) -> io::Result<()> {
    let all = options.all;
    heading::print_newest_run(printer)?;
    triage::print_table(printer, options.limit(TRIAGE_ROWS))?;
    printer.blank_row()?;
    heading::print_matrix(printer, options.limit(MATRIX_ROWS))?;
    heading::print_unexplained(printer, options.limit(MOST_IN_BRIEF))?;
    let (in_full, _) = printer.report.history.failures_to_show(all);
    if all {
        return failures::print(printer, &Vec::from_iter(in_full), all);
    }
    failures::print_up_to_row(printer, in_full, LONG_REPORT_ROWS)
}

/// The report of a command that has just ended: that run, with the earlier ones only as its history.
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
    if let Some(delta) = run_delta::since_last_run(report, cell) {
        printer.row(&[
            (TextStyle::Dim, "  · since the last run: "),
            (TextStyle::Plain, &delta),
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

/// Prints an icon for each run of the job.
fn print_history(printer: &mut Printer, cell: Cell) -> io::Result<()> {
    let mut parts = vec![(TextStyle::Dim, "  · history ")];
    for &run in printer.report.runs.own_runs_of(cell) {
        let icon = StatusIcon::of(printer.report, Some(run));
        parts.push((icon.into(), icon.sign()));
    }
    printer.row(&parts)
}

/// Prints the causes that were last seen in `run`.
fn print_former_causes(printer: &mut Printer, run: usize) -> io::Result<()> {
    for failure in last_seen_in(printer.report, run) {
        if !failure.is_cause {
            continue;
        }
        let history = words::history_of(failure).unwrap_or_default();
        printer.row(&[
            (
                failures::style_of_past(failure),
                &format!("  · {history}: "),
            ),
            (TextStyle::Plain, &clip(&failure.message, MESSAGE_WIDTH)),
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

/// The notes that end a report.
pub fn print_problems(printer: &mut Printer) -> io::Result<()> {
    let mut problems: Vec<_> = printer.report.problems.iter().collect();
    problems.sort_by_key(|problem| !problem.unreadable);
    if !problems.is_empty() {
        printer.blank_row()?;
    }
    for problem in problems.iter().take(MOST_PROBLEMS) {
        let style = if problem.unreadable {
            TextStyle::Yellow
        } else {
            TextStyle::Dim
        };
        let note = format!("note: {}: {}", problem.source, problem.message);
        printer.whole_row(&[(style, &note)])?;
    }
    if problems.len() > MOST_PROBLEMS {
        let more = problems.len() - MOST_PROBLEMS;
        printer.dim_row(&format!("note: {more} more are listed by --format json"))?;
    }
    Ok(())
}
