//! What is said of a run: its name, its commit and its outcome.

use super::jobs::partial;
use crate::analysis::Report;
use crate::model::{self, Run, Status};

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
    match run.checked_sub(report.base_runs()) {
        Some(index) => (index + 1).to_string(),
        None => "b".into(),
    }
}

/// Such as `run 3`, or the base's name.
pub fn run_name(report: &Report, run: usize) -> String {
    match report.runs.get(run).and_then(|run| run.base.clone()) {
        Some(base) => base,
        None => format!("run {}", run_heading(report, run)),
    }
}

/// Such as `2 failed, 3 passed`.
pub fn outcome(run: &Run) -> String {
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
