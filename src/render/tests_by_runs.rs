//! `whyred report --tests`

use std::io::{self, Write};

use super::markdown::{self, escape};
use super::paint::{Ink, Paint};
use super::{Format, json, text, words};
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
            write_text(report, &rows, paint, out)?;
            text::write_notes(report, paint, out)
        }
    }
}

fn job_name<'a>(report: &'a Report, row: &TestRow) -> &'a str {
    report.runs.job(row.cell).map_or("", |job| &job.name)
}

fn headline(report: &Report) -> Option<String> {
    words::tests(&report.runs.last()?.jobs)
}

fn write_text(
    report: &Report,
    rows: &[TestRow],
    paint: Paint,
    out: &mut dyn Write,
) -> io::Result<()> {
    if let Some(headline) = headline(report) {
        text::write_row(&[(Ink::Bold, &headline)], paint, out)?;
    }
    if rows.is_empty() {
        return writeln!(out, "{NO_TESTS}");
    }
    let runs = report.runs.newest(MOST_TEXT_RUNS);
    let columns = words::heading_width(report);
    let numbers: String = runs
        .clone()
        .map(|run| format!(" {:>columns$}", words::run_heading(report, run)))
        .collect();
    text::write_row(&[(Ink::Dim, &format!("run{numbers}"))], paint, out)?;

    let has_many_jobs = report.runs.rows().len() > 1;
    let mut used_outcomes = Vec::new();
    for row in rows {
        let outcomes: Vec<TestOutcome> = runs
            .clone()
            .map(|run| row.in_run(&report.runs, &report.history, run).outcome)
            .collect();
        let signs: Vec<String> = outcomes
            .iter()
            .map(|outcome| format!(" {:>columns$}", outcome.sign()))
            .collect();
        let name = format!("  {}", row.id);
        let job = format!("  {}", job_name(report, row));
        let history = format!("  {}", words::history_of_test(report, row));
        let mut parts = vec![(Ink::Plain, "   ")];
        for ((run, &outcome), sign) in runs.clone().zip(&outcomes).zip(&signs) {
            parts.push((ink(outcome, row.is_current_in(&report.runs, run)), sign));
            if !used_outcomes.contains(&outcome) {
                used_outcomes.push(outcome);
            }
        }
        parts.push((Ink::Plain, &name));
        if has_many_jobs {
            parts.push((Ink::Dim, &job));
        }
        parts.push((Ink::Yellow, &history));
        text::write_row(&parts, paint, out)?;
    }
    text::write_row(&[(Ink::Dim, &legend(&used_outcomes))], paint, out)
}

fn legend(outcomes: &[TestOutcome]) -> String {
    let meaning = |outcome: &TestOutcome| format!("{} {}", outcome.sign(), outcome.word());
    let meanings: Vec<String> = outcomes.iter().map(meaning).collect();
    format!("    {}", meanings.join("   "))
}

fn ink(outcome: TestOutcome, is_current: bool) -> Ink {
    match outcome {
        TestOutcome::Failed if is_current => Ink::Red,
        TestOutcome::Failed => Ink::Plain,
        TestOutcome::Flaky => Ink::Yellow,
        TestOutcome::Passed => Ink::Green,
        TestOutcome::Unknown | TestOutcome::Absent => Ink::Dim,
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
        let sign = |run| {
            format!(
                " {} |",
                row.in_run(&report.runs, &report.history, run)
                    .outcome
                    .sign()
            )
        };
        let signs: String = runs.clone().map(sign).collect();
        let id = escape::cell(&row.id, ID_WIDTH);
        let job = escape::cell(job_name(report, row), JOB_WIDTH);
        let history = words::history_of_test(report, row);
        writeln!(out, "| {id} | {job} |{signs} {history} |")?;
    }
    if rows.len() > MOST_MARKDOWN_ROWS {
        let more = count(rows.len() - MOST_MARKDOWN_ROWS, "more test");
        writeln!(out, "\n{more} not listed.")?;
    }
    Ok(())
}
