//! `whyred report --tests`: the table of tests by runs, as text or Markdown.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::markdown::{self, escape};
use super::paint::{Paint, TextStyle};
use super::text::{self, BULLET, Printer, RunColumns};
use super::{Format, json, words};
use crate::engine::Report;
use crate::history::test_table::{self, TestOutcome, TestRow};
use crate::text::width::{clip_middle, pad, width};
use crate::text::{count, sanitized};

const GAP: &str = " ";
const MOST_MARKDOWN_RUNS: usize = 12;
const MOST_MARKDOWN_ROWS: usize = 200;
const ID_WIDTH: usize = 160;
const JOB_WIDTH: usize = 60;
const NO_TESTS: &str = "No test failed or was flaky.";

pub fn write(report: &Report, format: Format, paint: Paint, out: &mut dyn Write) -> io::Result<()> {
    let rows = test_table::rows(&report.runs, &report.history);
    match format {
        Format::Json => json::write_tests(report, &rows, out),
        Format::Markdown => {
            write_markdown(report, &rows, out)?;
            markdown::write_problems(report, out)
        }
        _ => {
            let printer = &mut match report.runs.is_long_history() {
                true => Printer::fitted(report, paint, out),
                false => Printer::new(report, paint, out),
            };
            print_text(printer, &rows)?;
            text::print_problems(printer)
        }
    }
}

fn outcome_in(report: &Report, row: &TestRow, run: usize) -> TestOutcome {
    row.in_run(&report.runs, &report.history, run).outcome
}

fn headline(report: &Report) -> Option<String> {
    words::tests(&report.runs.last()?.jobs)
}

fn print_text(printer: &mut Printer, rows: &[TestRow]) -> io::Result<()> {
    let report = printer.report;
    if let Some(headline) = headline(report) {
        printer.row(&[(TextStyle::Bold, &headline)])?;
    }
    if rows.is_empty() {
        return printer.row(&[(TextStyle::Plain, NO_TESTS)]);
    }
    let labels = Vec::from_iter(rows.iter().map(|row| label(report, row)));
    let histories = rows.iter().map(|row| words::history_of_test(report, row));
    let history_width = histories.map(width).max().unwrap_or(0);
    let room = printer
        .columns()
        .saturating_sub(width(BULLET) + history_width + 2 * GAP.len());
    // A short history's table may be wider than the terminal, so that every id is whole.
    let mut name_width = labels.iter().map(|label| width(label)).max().unwrap_or(0);
    if report.runs.is_long_history() {
        name_width = name_width.min(room - report.runs.len().min(room / 3));
    }
    let columns = RunColumns::new(report, room.saturating_sub(name_width));
    let indent = pad(
        &format!("{}test", " ".repeat(width(BULLET))),
        width(BULLET) + name_width,
    );
    printer.dim_row(&format!("{indent}{GAP}{}", columns.heading(report)))?;

    let mut meanings = BTreeSet::new();
    for (row, label) in rows.iter().zip(labels) {
        let name = pad(&clip_middle(&label, name_width), name_width);
        let mut parts = vec![(TextStyle::Plain, format!("{BULLET}{name}{GAP}"))];
        for run in columns.runs.clone() {
            let outcome = outcome_in(report, row, run);
            let style = style(outcome, row.is_current_in(&report.runs, run));
            let sign = outcome.sign_among(columns.is_dense());
            parts.push((style, columns.cell(sign)));
            meanings.insert((sign, outcome.word()));
        }
        let history = words::history_of_test(report, row);
        parts.push((TextStyle::Yellow, format!("{GAP}{history}")));
        printer.row_of(&parts)?;
    }
    printer.dim_row(&columns.legend(meanings))
}

/// A test's id, and its job if there are several.
fn label(report: &Report, row: &TestRow) -> String {
    let id = sanitized(&row.id);
    if report.runs.has_several_jobs() {
        return format!("{id} · {}", sanitized(&report.runs.at(row.cell).name));
    }
    id.into_owned()
}

fn style(outcome: TestOutcome, is_current: bool) -> TextStyle {
    match outcome {
        TestOutcome::Failed if is_current => TextStyle::Red,
        TestOutcome::Failed => TextStyle::Plain,
        TestOutcome::Flaky => TextStyle::Yellow,
        TestOutcome::Passed => TextStyle::Green,
        TestOutcome::Unknown | TestOutcome::Absent => TextStyle::Dim,
    }
}

fn write_markdown(report: &Report, rows: &[TestRow], out: &mut dyn Write) -> io::Result<()> {
    if let Some(headline) = headline(report) {
        writeln!(out, "## {headline}\n")?;
    }
    if rows.is_empty() {
        return writeln!(out, "{NO_TESTS}");
    }
    let runs = report.runs.newest(MOST_MARKDOWN_RUNS);
    let numbers: String = runs
        .clone()
        .map(|run| format!(" {} |", words::run_heading(report, run)))
        .collect();
    writeln!(out, "| Test | Job |{numbers} History |")?;
    writeln!(out, "|---|---|{}---|", ":-:|".repeat(runs.len()))?;
    for row in rows.iter().take(MOST_MARKDOWN_ROWS) {
        let sign = |run| format!(" {} |", outcome_in(report, row, run).sign());
        let signs: String = runs.clone().map(sign).collect();
        let id = escape::cell(&row.id, ID_WIDTH);
        let job = escape::cell(&report.runs.at(row.cell).name, JOB_WIDTH);
        let history = words::history_of_test(report, row);
        writeln!(out, "| {id} | {job} |{signs} {history} |")?;
    }
    if rows.len() > MOST_MARKDOWN_ROWS {
        let more = count(rows.len() - MOST_MARKDOWN_ROWS, "more test");
        writeln!(out, "\n{more} not listed.")?;
    }
    Ok(())
}
