//! `whyred report --tests`: the table of tests by runs, as text or Markdown.

use std::io::{self, Write};

use super::markdown::{self, escape};
use super::paint::{Paint, TextStyle};
use super::text::{self, Printer};
use super::{Format, json, words};
use crate::engine::Report;
use crate::history::test_table::{self, TestOutcome, TestRow};
use crate::text::count;

const MOST_TEXT_RUNS: usize = 60;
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
            let notes = markdown::of_problems(report);
            if !notes.trim().is_empty() {
                write!(out, "\n{notes}")?;
            }
            Ok(())
        }
        _ => {
            let printer = &mut Printer::new(report, paint, out);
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
    let runs = report.runs.newest(MOST_TEXT_RUNS);
    printer.dim_row(&format!("run{}", text::run_headings(report, runs.clone())))?;

    let columns = words::heading_width(report);
    let has_many_jobs = report.runs.rows().len() > 1;
    let mut used_outcomes = Vec::new();
    for row in rows {
        let mut parts = vec![(TextStyle::Plain, "   ".to_owned())];
        for run in runs.clone() {
            let outcome = outcome_in(report, row, run);
            let style = style(outcome, row.is_current_in(&report.runs, run));
            parts.push((style, format!(" {:>columns$}", outcome.sign())));
            if !used_outcomes.contains(&outcome) {
                used_outcomes.push(outcome);
            }
        }
        parts.push((TextStyle::Plain, format!("  {}", row.id)));
        if has_many_jobs {
            parts.push((
                TextStyle::Dim,
                format!("  {}", report.runs.at(row.cell).name),
            ));
        }
        let history = words::history_of_test(report, row);
        parts.push((TextStyle::Yellow, format!("  {history}")));
        printer.row_of(&parts)?;
    }
    printer.dim_row(&legend(&used_outcomes))
}

fn legend(outcomes: &[TestOutcome]) -> String {
    let meaning = |outcome: &TestOutcome| format!("{} {}", outcome.sign(), outcome.word());
    let meanings: Vec<String> = outcomes.iter().map(meaning).collect();
    format!("    {}", meanings.join("   "))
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
