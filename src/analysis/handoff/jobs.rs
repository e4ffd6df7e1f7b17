//! The top of a report: the run, and its jobs by runs.

use std::ops::Range;

use super::markdown::{NAME_WIDTH, PHRASE_WIDTH, cell, code, link};
use super::page::{Form, Matter, Page};
use super::rank;
use crate::analysis::words::{self, Look};
use crate::analysis::{Cell, Report};
use crate::model::{Job, Status};

const MOST_ROWS: usize = 60;
const MOST_RUNS: usize = 12;
const COMMIT_WIDTH: usize = 20;
const SHORT_NAME_WIDTH: usize = 80;

pub fn add_title(page: &mut Page, report: &Report, index: usize) {
    let run = &report.runs[index];
    let (look, outcome) = words::summary(report, index);
    let mut title = format!("## {} {}", look.sign(), code(&run.name, NAME_WIDTH));
    if let Some(commit) = words::short_commit(run) {
        title += &format!(" at {}", code(&commit, COMMIT_WIDTH));
    }
    title += &format!(": {outcome}");
    page.start_block("", Form::Plain);
    page.add(title, Matter::Detail, rank::TITLE);
    if let Some(tests) = words::tests(&run.jobs) {
        page.start_block("", Form::Plain);
        page.add(format!("**{tests}**"), Matter::Detail, rank::SETTING);
    }
    if let Some(unfinished) = words::unfinished(&run.jobs) {
        page.start_block("", Form::Plain);
        page.add(
            code(&unfinished, 3 * NAME_WIDTH),
            Matter::Detail,
            rank::SETTING,
        );
    }
}

/// The jobs that are red now come first.
pub fn add_table(page: &mut Page, report: &Report) {
    let current = |row: Cell| report.job(row).filter(|_| report.is_current(row));
    let mut rows = report.rows();
    rows.sort_by_key(|&row| current(row).map_or(Status::Skipped, |job| job.status));
    let runs = report.newest_runs(MOST_RUNS);
    page.start_block(&table_head(report, runs.clone()), Form::Plain);

    let names = words::short_names(report, &rows);
    for (position, (&row, name)) in (0..).zip(rows.iter().zip(names).take(MOST_ROWS)) {
        let job = current(row);
        let mut text = format!("| {} |", linked(report, job, cell(&name, SHORT_NAME_WIDTH)));
        for run in runs.clone() {
            let look = Look::of(report, report.counterpart(row, run));
            text += &format!(" {} |", look.sign());
        }
        let time = job
            .and_then(|job| job.seconds)
            .map(words::duration)
            .unwrap_or_default();
        let why = job.and_then(|job| words::explanation(&report.runs[row.run], job));
        text += &format!(
            " {time} | {} |",
            cell(&why.unwrap_or_default(), PHRASE_WIDTH)
        );
        let has_failed = job.is_some_and(|job| job.status == Status::Failed);
        let rank = if has_failed { rank::JOBS } else { rank::FOLDED };
        page.add(text, Matter::Job, rank + position);
    }
    page.leave_out(Matter::Job, rows.len().saturating_sub(MOST_ROWS));
}

fn table_head(report: &Report, runs: Range<usize>) -> String {
    let alignments = ":-:|".repeat(runs.len());
    let mut headings = String::new();
    for run in runs {
        if report.runs.len() > 1 {
            headings += &format!(" {}", words::run_heading(report, run));
        }
        headings += " |";
    }
    format!("| Job |{headings} Time | Cause |\n|---|{alignments}--:|---|\n")
}

/// `label` leads to the job's page, if it has one.
pub fn linked(report: &Report, job: Option<&Job>, label: String) -> String {
    let source = job.map_or("", |job| &report.logs[job.log].source);
    link(&label, source).unwrap_or(label)
}
