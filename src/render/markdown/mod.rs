//! The Markdown report, for someone who cannot open the log.

pub mod escape;
mod failure;
mod page;
mod quote;
mod rank;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::ops::Range;

use super::look::StatusIcon;
use super::words;
use crate::engine::{Example, Report, mutings};
use crate::history::Cell;
use crate::model::{DiagnosedJob, Failure, Finding, Role, Status};
use crate::text::duration;
use escape::{DETAIL_WIDTH, NAME_WIDTH, PHRASE_WIDTH, cell, code, link};
use failure::Section;
use page::{Form, Matter, Page};
use quote::Quoter;

/// GitHub takes 65,536 characters in a comment.
const USUAL_BUDGET: usize = 60_000;
const MOST_FAILURES: usize = 100;
const MOST_UNEXPLAINED: usize = 5;
const MOST_INCIDENTAL: u32 = 5;
const MOST_PROBLEMS: usize = 4;

/// `budget` is in bytes. With `all`, past failures are shown in full too.
pub fn of_report(report: &Report, budget: Option<u64>, all: bool) -> String {
    let Some(newest) = report.runs.len().checked_sub(1) else {
        return String::new();
    };
    let mut page = Page::default();
    let mut quoter = Quoter::new(report);
    add_title(&mut page, report, newest);
    if report.runs.has_several_cells() {
        add_table(&mut page, report);
    }
    let (in_full, past) = report.history.failures_to_show(all);
    let listed = &in_full[..in_full.len().min(MOST_FAILURES)];
    add_failures(&mut page, &mut quoter, report, listed);
    page.leave_out(Matter::Failure, in_full.len() - listed.len());
    add_unexplained(&mut page, &mut quoter, report);
    if let Some(opening) = report.opening()
        && let Some(job) = report.runs.job(opening)
        && report.runs.is_current(opening)
    {
        add_incidental(&mut page, &mut quoter, job);
    }
    add_past(&mut page, report, past);
    add_problems(&mut page, report);
    page.mask_everywhere(&quoter.masker);
    match budget {
        Some(bytes) => page.within(bytes.try_into().unwrap_or(usize::MAX)),
        None => page.within(USUAL_BUDGET),
    }
}

/// Only what could not be read or was muted.
pub fn of_problems(report: &Report) -> String {
    let mut page = Page::default();
    add_problems(&mut page, report);
    page.within(USUAL_BUDGET)
}

/// As it is seen in the job `cell`.
pub fn of_failure(report: &Report, failure: &Failure, cell: Cell) -> Option<String> {
    let section = Section {
        report,
        failure,
        example: Example::in_job(report, failure, cell)?,
        delay: 0,
        is_first_of_step: true,
    };
    let mut page = Page::default();
    add_title(&mut page, report, cell.run);
    let mut quoter = Quoter::new(report);
    section.add_to(&mut page, &mut quoter);
    page.mask_everywhere(&quoter.masker);
    Some(page.within(USUAL_BUDGET))
}

fn add_failures(page: &mut Page, quoter: &mut Quoter, report: &Report, failures: &[Failure]) {
    let mut steps_told_of = HashSet::new();
    let mut in_brief = Vec::new();
    for (position, failure) in failures.iter().enumerate() {
        let Some(example) = Example::of(report, failure) else {
            continue;
        };
        let log = example.finding.extent.log;
        let job = report.runs.job(example.cell);
        let step = job.and_then(|job| job.steps_at(log, example.finding.line).pop()?.span);
        let is_first_of_step = steps_told_of.insert((example.cell, step));
        if !is_first_of_step && is_told_by_its_line(failure, &example) {
            in_brief.push(example.finding);
            continue;
        }
        let sections_above = position - in_brief.len();
        let delay = if failure.leads() {
            rank::of_leading_failure(sections_above)
        } else {
            rank::of_other_failure(sections_above)
        };
        let section = Section {
            report,
            failure,
            is_first_of_step,
            example,
            delay,
        };
        section.add_to(page, quoter);
    }
    page.start_block("### More errors\n\n", Form::Fenced);
    for (position, finding) in (0..).zip(&in_brief) {
        quoter.add_in_brief(page, finding, Matter::Failure, rank::MORE_ERRORS + position);
    }
}

/// Whether its one line says all there is to say, as with most of a linter's errors.
fn is_told_by_its_line(failure: &Failure, example: &Example) -> bool {
    let has_past = failure.claims.history.is_some() || failure.claims.on_base.is_some();
    !failure.leads()
        && !has_past
        && !example.finding.is_of_tests()
        && example.finding.extent.lines() == 1
}

/// They are not the cause as far as whyred can tell, but the reader cannot look for themselves.
fn add_incidental(page: &mut Page, quoter: &mut Quoter, job: &DiagnosedJob) {
    let is_incidental =
        |finding: &&Finding| finding.role == Role::Error && !job.is_failed_by(finding);
    let is_sure = job.cause().is_some_and(|cause| !cause.guess);
    let rank = if is_sure {
        rank::INCIDENTAL
    } else {
        rank::MORE_ERRORS
    };
    page.start_block("### Other lines that look like errors\n\n", Form::Fenced);
    for (position, finding) in (0..MOST_INCIDENTAL).zip(job.findings().iter().filter(is_incidental))
    {
        quoter.add_in_brief(page, finding, Matter::LogLine, rank + 3 * position);
        page.add_gap();
    }
}

/// One line for each.
fn add_past(page: &mut Page, report: &Report, failures: &[Failure]) {
    page.start_block("### In earlier runs only\n\n", Form::Plain);
    for (position, failure) in (0..).zip(failures.iter().take(MOST_FAILURES)) {
        let history = words::history_of(failure).unwrap_or_default();
        let runs = code(&words::runs_with(report, failure), NAME_WIDTH);
        let message = code(&failure.message, DETAIL_WIDTH);
        let text = format!("- {history} ({runs}): {message}");
        page.add(text, Matter::Failure, rank::PAST + position);
    }
    page.leave_out(
        Matter::Failure,
        failures.len().saturating_sub(MOST_FAILURES),
    );
}

fn add_unexplained(page: &mut Page, quoter: &mut Quoter, report: &Report) {
    let mut jobs: Vec<_> = report.runs.red_jobs().collect();
    jobs.retain(|(_, job)| words::is_unexplained(job));
    page.leave_out(Matter::Failure, jobs.len().saturating_sub(MOST_UNEXPLAINED));
    jobs.truncate(MOST_UNEXPLAINED);
    let is_present_cause = |failure: &&Failure| failure.claims.is_current && failure.leads();
    let causes = report.history.failures.iter().filter(is_present_cause);
    for (position, (cell, _)) in (causes.count()..).zip(jobs) {
        let delay = rank::of_leading_failure(position);
        failure::add_unexplained(page, quoter, report, cell, delay);
    }
}

fn add_problems(page: &mut Page, report: &Report) {
    let unread = report.problems.iter().filter(|problem| problem.unreadable);
    page.start_block("", Form::Plain);
    for problem in unread.take(MOST_PROBLEMS) {
        let source = code(&problem.source, NAME_WIDTH);
        let message = code(&problem.message, NAME_WIDTH);
        let text = format!("- Not read: {source} {message}");
        page.add(text, Matter::Detail, rank::SETTING);
    }
    for muting in mutings(&report.logs, &report.runs)
        .iter()
        .take(MOST_PROBLEMS)
    {
        let source = code(&muting.source, NAME_WIDTH);
        let message = code(&muting.message, DETAIL_WIDTH);
        let text = format!("- {source}: {message}");
        page.add(text, Matter::Detail, rank::ESSENTIAL);
    }
}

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
    let current = |row: Cell| report.runs.job(row).filter(|_| report.runs.is_current(row));
    let mut rows = report.runs.rows();
    rows.sort_by_key(|&row| current(row).map_or(Status::Skipped, |job| job.status));
    let runs = report.runs.newest(MOST_RUNS);
    page.start_block(&table_head(report, runs.clone()), Form::Plain);

    let names = words::short_names(report, &rows);
    for (position, (&row, name)) in (0..).zip(rows.iter().zip(names).take(MOST_ROWS)) {
        let job = current(row);
        let mut text = format!("| {} |", linked(report, job, cell(&name, SHORT_NAME_WIDTH)));
        for run in runs.clone() {
            let look = StatusIcon::of(report, report.runs.counterpart(row, run));
            text += &format!(" {} |", look.sign());
        }
        let time = job
            .and_then(|job| job.seconds)
            .map(duration)
            .unwrap_or_default();
        let why = job.and_then(|_| words::explanation(report, row));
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
pub fn linked(report: &Report, job: Option<&DiagnosedJob>, label: String) -> String {
    let source = job.map_or("", |job| &report.logs[job.log].source);
    link(&label, source).unwrap_or(label)
}
