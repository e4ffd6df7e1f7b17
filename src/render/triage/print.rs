//! `whyred report --triage`, and the table that a long history's report leads with.

use std::io::{self, Write};

use super::table::{self, Table};
use super::{Order, TriageRow};
use crate::engine::Report;
use crate::history::Cell;
use crate::model::DiagnosedJob;
use crate::render::markdown::{self, escape};
use crate::render::paint::TextStyle;
use crate::render::text::{self, Printer};
use crate::render::{Format, ReportOptions, json, words};
use crate::text::count;

/// With its headings and remarks, the table then fits in 50 lines.
const MOST_TEXT_ROWS: usize = 40;
const MOST_MARKDOWN_ROWS: usize = 100;
const MARKDOWN_SPARKLINE_WIDTH: usize = 20;
const NO_FAILURES: &str = "No job has a failure to list.";

pub fn write(report: &Report, options: &ReportOptions, out: &mut dyn Write) -> io::Result<()> {
    let rows = || super::rows(report, Order::Cost);
    match options.format {
        Format::Json => json::write_triage(report, &rows(), options.explain, out),
        Format::Markdown => {
            write_markdown(report, &rows(), options.limit(MOST_MARKDOWN_ROWS), out)?;
            markdown::write_problems(report, out)
        }
        _ => {
            let printer = &mut Printer::fitted(report, options.paint, out);
            print_table(printer, options.limit(MOST_TEXT_ROWS))?;
            text::print_problems(printer)
        }
    }
}

/// The failures take at most `room` rows.
pub fn print_table(printer: &mut Printer, room: usize) -> io::Result<()> {
    let report = printer.report;
    let all = super::rows(report, Order::Cost);
    printer.row(&[(TextStyle::Bold, &table::summary(report))])?;
    if !all.is_empty() {
        let table = Table::new(report, &all, printer.columns());
        let shown = fitting(report, &all, room, |row| table.height(row.failure(report)));
        let table = Table::new(report, &shown, printer.columns());
        printer.row_of(&table.heading())?;
        for row in shown.iter().flat_map(|row| table.rows(report, row)) {
            printer.row_of(&row)?;
        }
        if shown.len() < all.len() {
            let more = count(all.len() - shown.len(), "more failure");
            printer.dim_row(&format!("  and {more}: --triage --all lists them"))?;
        }
    }
    match unexplained(report) {
        Some(remark) => printer.dim_row(&format!("  {remark}")),
        None => Ok(()),
    }
}

/// The first `rows` that fit in `room`. Those that are failing now have the first claim to half of it.
fn fitting(
    report: &Report,
    rows: &[TriageRow],
    room: usize,
    height: impl Fn(&TriageRow) -> usize,
) -> Vec<TriageRow> {
    let mut is_shown = vec![false; rows.len()];
    let mut used = 0;
    for (only_current, room) in [(true, room / 2), (false, room)] {
        for (row, is_shown) in rows.iter().zip(&mut is_shown) {
            if *is_shown || (only_current && !row.failure(report).claims.is_current) {
                continue;
            }
            if used + height(row) > room {
                break;
            }
            used += height(row);
            *is_shown = true;
        }
    }
    let shown = rows.iter().zip(is_shown).filter(|&(_, is_shown)| is_shown);
    shown.map(|(&row, _)| row).collect()
}

/// The table would otherwise seem to account for every red job.
pub fn unexplained(report: &Report) -> Option<String> {
    let is_unexplained = |&(cell, job): &(Cell, &DiagnosedJob)| {
        // A parallel branch may have no lines of its own in the console that explains it.
        let mut in_run = report.runs[cell.run].jobs.iter();
        let explains = |other: &DiagnosedJob| other.log == job.log && other.cause().is_some();
        words::is_unexplained(job) && !(job.spans.is_empty() && in_run.any(explains))
    };
    match report.runs.own_cells().filter(is_unexplained).count() {
        0 => None,
        jobs => Some(format!("no cause was found in {}", count(jobs, "red job"))),
    }
}

fn write_markdown(
    report: &Report,
    all: &[TriageRow],
    most: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(
        out,
        "## {}\n",
        escape::code(&table::summary(report), escape::PHRASE_WIDTH)
    )?;
    if all.is_empty() {
        writeln!(out, "{NO_FAILURES}")?;
    } else {
        writeln!(
            out,
            "| Now | Red jobs | Old → new | History | Runs | Cost | Failure | Shared by its jobs |"
        )?;
        writeln!(out, "|:-:|--:|---|---|---|--:|---|---|")?;
    }
    let rows = fitting(report, all, most, |_| 1);
    let peak = table::peak(report, &rows, MARKDOWN_SPARKLINE_WIDTH);
    for row in &rows {
        let failure = row.failure(report);
        let mut message = escape::cell(&failure.message, escape::DETAIL_WIDTH);
        for remark in table::remarks(report, failure) {
            message += &format!(" · {}", escape::cell(&remark, escape::PHRASE_WIDTH));
        }
        if let Some(known) = &failure.known {
            message += &format!("<br>{}", markdown::of_known(known).replace('|', "¦"));
        }
        let bars = table::sparkline(report, failure, MARKDOWN_SPARKLINE_WIDTH).drawn(peak);
        let cells = [
            if failure.claims.is_current { "✗" } else { "" }.to_owned(),
            table::red_jobs(failure).replace('<', "&lt;"),
            escape::cell(&bars, MARKDOWN_SPARKLINE_WIDTH),
            words::history_of(failure).unwrap_or_default().to_owned(),
            escape::cell(&table::seen(report, failure), escape::PHRASE_WIDTH),
            table::cost(row),
            message,
            escape::cell(
                &table::suspect(failure, escape::PHRASE_WIDTH),
                escape::PHRASE_WIDTH,
            ),
        ];
        writeln!(out, "| {} |", cells.join(" | "))?;
    }
    if rows.len() < all.len() {
        writeln!(
            out,
            "\n{} not listed.",
            count(all.len() - rows.len(), "more failure")
        )?;
    }
    match unexplained(report) {
        Some(remark) => writeln!(out, "\nBesides, {remark}."),
        None => Ok(()),
    }
}
