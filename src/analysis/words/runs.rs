//! What is said of a run: its name, its commit and its outcome.

use super::jobs::partial;
use super::look::Look;
use crate::analysis::Report;
use crate::model::{self, Job, Run, Status};
use crate::text::width::width;

pub fn short_commit(run: &Run) -> Option<String> {
    let mut text = model::short_commit(run.commit.as_deref()?).to_owned();
    if run.changes.is_some() {
        text += " with edits";
    }
    Some(text)
}

/// How many jobs have each status, the worst first.
pub fn tally(run: &Run) -> Vec<(Status, usize)> {
    let mut statuses: Vec<_> = run.jobs.iter().map(|job| job.status).collect();
    statuses.sort();
    let groups = statuses.chunk_by(|a, b| a == b);
    groups.map(|same| (same[0], same.len())).collect()
}

/// For the top of a run's column: its number, or `b` for the base.
pub fn run_heading(report: &Report, run: usize) -> String {
    match (run.checked_sub(report.base_runs()), report.shown_numbers()) {
        (Some(own_run), Some(numbers)) => numbers.short(own_run),
        (Some(own_run), None) => (own_run + 1).to_string(),
        (None, _) => "b".into(),
    }
}

/// How many columns the widest of the runs' headings takes.
pub fn heading_width(report: &Report) -> usize {
    let headings = (0..report.runs.len()).map(|run| run_heading(report, run));
    headings.map(|heading| width(&heading)).max().unwrap_or(1)
}

/// Such as `#41` where runs go by their CI's numbers, and else `3`.
pub(super) fn run_number(report: &Report, run: usize) -> String {
    let own_run = run.saturating_sub(report.base_runs());
    match report.shown_numbers() {
        Some(numbers) => format!("#{}", numbers.whole(own_run)),
        None => (own_run + 1).to_string(),
    }
}

/// Such as `#41`, `run 3`, or the base's name.
pub fn run_name(report: &Report, run: usize) -> String {
    if let Some(base) = report.runs.get(run).and_then(|run| run.base.clone()) {
        return base;
    }
    match report.shown_numbers() {
        Some(_) => run_number(report, run),
        None => format!("run {}", run_number(report, run)),
    }
}

/// Such as `run 3 of 10`, or `#41 of #39–#48`.
pub fn run_among_all(report: &Report, run: usize) -> String {
    let name = run_name(report, run);
    let last = run_number(report, report.runs.len() - 1);
    match report.shown_numbers() {
        Some(_) => format!(
            "{name} of {}–{last}",
            run_number(report, report.base_runs())
        ),
        None => format!("{name} of {last}"),
    }
}

/// A run's sign and outcome. The newest run's also tell of the failed jobs that it did not run again.
pub fn summary(report: &Report, run: usize) -> (Look, String) {
    let mut look = Look::of_run(report, run);
    let mut text = outcome(&report.runs[run]);
    if run + 1 < report.runs.len() {
        return (look, text);
    }
    let earlier = report.red_jobs().filter(|(cell, _)| cell.run < run);
    let not_rerun: Vec<&Job> = earlier.map(|(_, job)| job).collect();
    if !not_rerun.is_empty() {
        text += &format!("; {} failed earlier and not rerun", not_rerun.len());
    }
    if not_rerun.iter().any(|job| !job.may_fail) {
        look = Look::Status(Status::Failed);
    }
    (look, text)
}

/// Such as `2 failed, 3 passed`.
fn outcome(run: &Run) -> String {
    let counts = tally(run)
        .into_iter()
        .map(|(status, jobs)| format!("{jobs} {}", status.word()));
    let mut text = counts.collect::<Vec<_>>().join(", ");
    if let Some(remark) = verdict_remark(run) {
        text += &format!("; {remark}");
    }
    if let Some(partial) = run.jobs.first().and_then(partial) {
        text += &format!(", with {partial}");
    }
    text
}

/// What to add where a run's status is not that of its worst job.
pub fn verdict_remark(run: &Run) -> Option<String> {
    let worst = run.jobs.iter().map(|job| job.status).min()?;
    match run.status() {
        status if status == worst => None,
        Status::Cancelled => Some("the run was cancelled".into()),
        Status::Running => Some("the run goes on".into()),
        status => Some(format!("the run {}", status.word())),
    }
}
