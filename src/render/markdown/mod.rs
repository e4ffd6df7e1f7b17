//! The Markdown report, for someone who cannot open the log.

pub mod escape;
mod failure;
mod source;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::Range;

use super::budget::{BlockStyle, ItemKind, Layout, Quoter, RankedPage, rank};
use super::{ReportOptions, StatusIcon, Subject, job_rows, more, waiting, words};
use crate::engine::{Report, ShownFinding, muted_notes};
use crate::history::Cell;
use crate::model::{DiagnosedJob, Failure, Finding, Known, Role, Status};
use crate::source::checkout::LocalCheckout;
use crate::text::duration;
use escape::{DETAIL_WIDTH, MESSAGE_WIDTH, NAME_WIDTH, PHRASE_WIDTH, cell, code, link};
use failure::Section;

/// GitHub takes 65,536 characters in a comment.
const USUAL_BUDGET: u64 = 60_000;
const LAYOUT: Layout = Layout {
    between_blocks: "\n\n",
    quote: |lines| escape::fenced("text", lines),
    row: |_, text| text.to_owned(),
    widest_row: 400,
};
const MOST_FAILURES: usize = 100;
const MOST_UNEXPLAINED: usize = 5;
const MOST_INCIDENTAL: u32 = 5;
const MOST_PROBLEMS: usize = 4;

const MOST_PROCESSES: usize = 4;
const MOST_ROWS: usize = 60;
const MOST_RUNS: usize = 12;
const COMMIT_WIDTH: usize = 20;
const SHORT_NAME_WIDTH: usize = 80;

pub fn of_report(report: &Report, options: &ReportOptions) -> String {
    let runs = &report.runs;
    let Some(newest) = runs.len().checked_sub(1) else {
        return String::new();
    };
    let mut page = RankedPage::new(LAYOUT);
    let mut quoter = Quoter::new(report);
    let tells_of_past = options.subject != Subject::LatestRun;
    add_title(&mut page, report, newest);
    if tells_of_past || runs[newest].status() != Status::Passed {
        add_progress(&mut page, report, newest);
    }
    if runs.has_several_cells() && tells_of_past {
        add_table(&mut page, report);
    }
    let (in_full, past) = report.history.failures_to_show(options.all);
    let listed = &in_full[..in_full.len().min(MOST_FAILURES)];
    add_failures(
        &mut page,
        &mut quoter,
        report,
        options.checkout.as_ref(),
        listed,
    );
    page.leave_out(ItemKind::Failure, in_full.len() - listed.len());
    add_unexplained(&mut page, &mut quoter, report);
    if let Some(opening) = report.opening()
        && runs.is_current(opening)
    {
        add_incidental(&mut page, &mut quoter, runs.at(opening));
    }
    if tells_of_past {
        add_past(&mut page, report, past);
    }
    add_problems(&mut page, report);
    if let Some(sentence) = more::sentence(report, options) {
        page.add_paragraph(sentence, ItemKind::Detail, rank::CONTEXT);
    }
    quoter.learn_secrets_around_failures();
    page.mask_everywhere(&quoter.masker);
    page.within(options.budget.unwrap_or(USUAL_BUDGET))
}

/// Ends a table with the notes on what could not be read or was muted.
pub fn write_problems(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut page = RankedPage::new(LAYOUT);
    add_problems(&mut page, report);
    match page.within(USUAL_BUDGET) {
        notes if notes.trim().is_empty() => Ok(()),
        notes => write!(out, "\n{notes}"),
    }
}

/// The note is in a code span too, since a checkout's config may come from a stranger.
pub fn of_known(known: &Known) -> String {
    let mut text = "Known:".to_owned();
    if let Some(note) = &known.note {
        text += &format!(" {}", code(note, MESSAGE_WIDTH));
    }
    if let Some(address) = &known.link {
        let label = code(address, DETAIL_WIDTH);
        text += &format!(" {}", link(&label, address).unwrap_or(label));
    }
    text
}

/// A report of one failure, as it appears in the job `cell`.
pub fn of_failure(
    report: &Report,
    failure: &Failure,
    cell: Cell,
    checkout: &LocalCheckout,
) -> Option<String> {
    let section = Section {
        report,
        checkout: Some(checkout),
        failure,
        example: ShownFinding::in_job(report, failure, cell)?,
        rank_offset: 0,
        is_first_of_step: true,
    };
    let mut page = RankedPage::new(LAYOUT);
    add_title(&mut page, report, cell.run);
    add_progress(&mut page, report, cell.run);
    let mut quoter = Quoter::new(report);
    section.add_to(&mut page, &mut quoter);
    quoter.learn_secrets_around(&section.example.finding);
    page.mask_everywhere(&quoter.masker);
    Some(page.within(USUAL_BUDGET))
}

fn add_title(page: &mut RankedPage, report: &Report, index: usize) {
    let run = &report.runs[index];
    let (icon, outcome) = words::summary(report, index);
    // A local run is named after its time, which tells a reader less than its command.
    let name = match &run.jobs[..] {
        [job] if job.local.is_some() => &job.name,
        _ => &run.name,
    };
    let mut title = format!("## {} {}", icon.sign(), code(name, NAME_WIDTH));
    if let Some(commit) = words::short_commit(run) {
        title += &format!(" at {}", code(&commit, COMMIT_WIDTH));
    }
    title += &format!(": {outcome}");
    page.add_paragraph(title, ItemKind::Detail, rank::TITLE);
}

/// Adds what the run waits for, and its counts of tests.
fn add_progress(page: &mut RankedPage, report: &Report, index: usize) {
    let run = &report.runs[index];
    let waiting = waiting::of_run(report, index);
    let mut sentences = Vec::from_iter(waiting::unfinished(&waiting));
    sentences.extend(waiting::silence(&waiting));
    sentences.extend(waiting::processes(&waiting, MOST_PROCESSES, DETAIL_WIDTH));
    for sentence in sentences {
        page.add_paragraph(
            code(&sentence, MESSAGE_WIDTH),
            ItemKind::Detail,
            rank::CONTEXT,
        );
    }
    if let Some(tests) = words::tests(&run.jobs) {
        page.add_paragraph(format!("**{tests}**"), ItemKind::Detail, rank::CONTEXT);
    }
}

/// Adds the table of jobs by runs. The jobs that are red now come first.
fn add_table(page: &mut RankedPage, report: &Report) {
    let current = |row: Cell| report.runs.job(row).filter(|_| report.runs.is_current(row));
    let mut rows = report.runs.rows();
    rows.sort_by_key(|&row| current(row).map_or(Status::Skipped, |job| job.status));
    let runs = report.runs.newest(MOST_RUNS);
    page.start_block(&table_head(report, runs.clone()), BlockStyle::Plain);

    let names = job_rows::short_names(report, &rows);
    for (position, (&row, name)) in (0..).zip(rows.iter().zip(names).take(MOST_ROWS)) {
        let job = current(row);
        let mut text = format!("| {} |", linked(report, job, cell(&name, SHORT_NAME_WIDTH)));
        for run in runs.clone() {
            let icon = StatusIcon::of(report, report.runs.counterpart(row, run));
            text += &format!(" {} |", icon.sign());
        }
        let seconds = job.and_then(|job| job.seconds);
        let time = seconds.map(duration).unwrap_or_default();
        let why = job.and_then(|_| words::explanation(report, row));
        let why = cell(&why.unwrap_or_default(), PHRASE_WIDTH);
        text += &format!(" {time} | {why} |");
        let has_failed = job.is_some_and(|job| job.status == Status::Failed);
        let rank = if has_failed { rank::JOBS } else { rank::FOLDED };
        page.add(text, ItemKind::Job, rank + position);
    }
    page.leave_out(ItemKind::Job, rows.len().saturating_sub(MOST_ROWS));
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

fn add_failures(
    page: &mut RankedPage,
    quoter: &mut Quoter,
    report: &Report,
    checkout: Option<&LocalCheckout>,
    failures: &[Failure],
) {
    let mut described_steps = HashSet::new();
    let mut in_brief = Vec::new();
    for (position, failure) in failures.iter().enumerate() {
        let Some(example) = ShownFinding::of(report, failure) else {
            continue;
        };
        let log = example.finding.extent.log;
        let job = report.runs.at(example.cell);
        let innermost = job.steps_at(log, example.finding.line).pop();
        let step = innermost.and_then(|step| step.span);
        let is_first_of_step = described_steps.insert((example.cell, step));
        if !is_first_of_step && needs_only_one_line(failure, &example) {
            in_brief.push(example.finding);
            continue;
        }
        let sections_above = position - in_brief.len();
        let rank_offset = if failure.leads() {
            rank::offset_of_leading_failure(sections_above)
        } else {
            rank::offset_of_other_failure(sections_above)
        };
        let section = Section {
            report,
            checkout,
            failure,
            is_first_of_step,
            example,
            rank_offset,
        };
        section.add_to(page, quoter);
    }
    page.start_block("### More errors\n\n", BlockStyle::Quoted);
    for (position, finding) in (0..).zip(&in_brief) {
        quoter.add_in_brief(
            page,
            finding,
            ItemKind::Failure,
            rank::MORE_ERRORS + position,
        );
    }
}

/// Whether a failure's one log line says everything, as with most lint errors.
fn needs_only_one_line(failure: &Failure, example: &ShownFinding) -> bool {
    let has_past = failure.claims.history.is_some() || failure.claims.on_base.is_some();
    !failure.leads()
        && !has_past
        && failure.known.is_none()
        && !example.finding.is_of_tests()
        && example.finding.extent.lines() == 1
}

/// Adds errors that did not fail the job. They are probably not the cause, but the reader cannot check the log.
fn add_incidental(page: &mut RankedPage, quoter: &mut Quoter, job: &DiagnosedJob) {
    let is_incidental =
        |finding: &&Finding| finding.role == Role::Error && !job.is_failed_by(finding);
    let is_sure = job.cause().is_some_and(|cause| !cause.guess);
    let rank = if is_sure {
        rank::INCIDENTAL
    } else {
        rank::MORE_ERRORS
    };
    page.start_block(
        "### Other lines that look like errors\n\n",
        BlockStyle::Quoted,
    );
    for (position, finding) in (0..MOST_INCIDENTAL).zip(job.findings().iter().filter(is_incidental))
    {
        quoter.add_in_brief(page, finding, ItemKind::LogLine, rank + 3 * position);
        page.add_gap();
    }
}

/// Adds a line for each failure that only earlier runs have.
fn add_past(page: &mut RankedPage, report: &Report, failures: &[Failure]) {
    page.start_block("### In earlier runs only\n\n", BlockStyle::Plain);
    for (position, failure) in (0..).zip(failures.iter().take(MOST_FAILURES)) {
        let history = words::history_of(failure).unwrap_or_default();
        let runs = code(&words::runs_with(report, failure), NAME_WIDTH);
        let message = code(&failure.message, DETAIL_WIDTH);
        let mut text = format!("- {history} ({runs}): {message}");
        if let Some(known) = &failure.known {
            text += &format!(" · {}", of_known(known));
        }
        page.add(text, ItemKind::Failure, rank::PAST + position);
    }
    let unlisted = failures.len().saturating_sub(MOST_FAILURES);
    page.leave_out(ItemKind::Failure, unlisted);
}

fn add_unexplained(page: &mut RankedPage, quoter: &mut Quoter, report: &Report) {
    let mut jobs = words::unexplained_jobs(&report.runs);
    page.leave_out(
        ItemKind::Failure,
        jobs.len().saturating_sub(MOST_UNEXPLAINED),
    );
    jobs.truncate(MOST_UNEXPLAINED);
    let is_present_cause = |failure: &&Failure| failure.claims.is_current && failure.leads();
    let causes = report.history.failures.iter().filter(is_present_cause);
    for (position, cell) in (causes.count()..).zip(jobs) {
        let rank_offset = rank::offset_of_leading_failure(position);
        failure::add_unexplained(page, quoter, report, cell, rank_offset);
    }
}

fn add_problems(page: &mut RankedPage, report: &Report) {
    let unread = report.problems.iter().filter(|problem| problem.unreadable);
    page.start_block("", BlockStyle::Plain);
    for problem in unread.take(MOST_PROBLEMS) {
        let source = code(&problem.source, NAME_WIDTH);
        let message = code(&problem.message, NAME_WIDTH);
        let text = format!("- Not read: {source} {message}");
        page.add(text, ItemKind::Detail, rank::CONTEXT);
    }
    let mutings = muted_notes(&report.logs, &report.runs);
    for muting in mutings.iter().take(MOST_PROBLEMS) {
        let source = code(&muting.source, NAME_WIDTH);
        let message = code(&muting.message, DETAIL_WIDTH);
        let text = format!("- {source}: {message}");
        page.add(text, ItemKind::Detail, rank::ESSENTIAL);
    }
}

/// Makes `label` a link to the job's page, if it has one.
fn linked(report: &Report, job: Option<&DiagnosedJob>, label: String) -> String {
    let source = job.map_or("", |job| &report.logs[job.log].source);
    link(&label, source).unwrap_or(label)
}
