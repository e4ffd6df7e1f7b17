//! Phrases that answer "is it mine?": the base, the commit at which a failure began, its suspects, and what changed.

use std::path::Path;

use super::words;
use crate::engine::Report;
use crate::history::{Cell, Runs, is_same_code};
use crate::model::{
    Claim, Commit, DiagnosedJob, Evidence, FactChange, FactKind, Failure, Finding, Job, Run, Since,
    Status, StatusFrom, Suspect, is_same_commit, short_commit,
};
use crate::search::setup_diff::SetupDiff;
use crate::source::git;
use crate::text::width::clip_middle;
use crate::text::{count, sanitized};

const SHORTEST_LABEL: usize = 8;

/// Such as `also on main`. `None` if no base is loaded.
pub fn on_base(report: &Report, failure: &Failure) -> Option<String> {
    let base = report.runs.base_name()?;
    Some(match failure.claims.on_base {
        Some(true) => format!("also on {base}"),
        Some(false) => format!("not on {base}"),
        None => format!("unknown on {base}"),
    })
}

/// Like `on_base`, for one finding of `failure`. If the claim holds for only some of its targets: `1 of 2 not on main`.
pub fn finding_on_base(report: &Report, failure: &Failure, finding: &Finding) -> Option<String> {
    let words = on_base(report, failure)?;
    let all = finding.targets.len();
    let alike = report.history.targets_alike_on_base(failure, finding);
    if alike == all {
        return Some(words);
    }
    Some(format!("{alike} of {all} {words}"))
}

/// Such as `62c5044 (run 2); last passed at 8a59816 (run 1)`.
pub fn since(report: &Report, failure: &Failure) -> Option<String> {
    let since = failure.claims.since?;
    let describe = |run: usize| match words::short_commit(&report.runs[run]) {
        Some(commit) => format!("{commit} ({})", words::run_name(report, run)),
        None => words::run_name(report, run),
    };
    let first = describe(since.first_failed);
    let rest = match since.last_passed {
        None if failure.claims.is_by_chance() => ", on and off: no commit is to blame".into(),
        None => ", or before: no one range of commits is shown".into(),
        Some(passed) if has_same_code(&report.runs, failure, since.first_failed, passed) => {
            let run = words::run_name(report, passed);
            format!("; {run} passed on the same code")
        }
        Some(passed) => format!("; last passed at {}", describe(passed)),
    };
    Some(first + &rest)
}

/// Whether a job that has `failure` in the run `failed` built the same code in the run `passed`.
fn has_same_code(runs: &Runs, failure: &Failure, failed: usize, passed: usize) -> bool {
    let cells = failure.seen.iter().map(Cell::of);
    cells.filter(|cell| cell.run == failed).any(|cell| {
        let earlier = runs.counterpart(cell, passed);
        earlier.is_some_and(|earlier| is_same_code(runs, cell, earlier))
    })
}

/// The label of a claim in the list of evidence, such as `flaky` or `not on main`.
pub fn claim(report: &Report, failure: &Failure, claim: Claim) -> String {
    match claim {
        Claim::History => words::history_of(failure).unwrap_or_default().to_owned(),
        Claim::Since => "since".to_owned(),
        Claim::OnBase => on_base(report, failure).unwrap_or_default(),
    }
}

/// Such as `run 3, linux, line 12: the test passed`.
pub fn evidence_line(report: &Report, evidence: &Evidence) -> String {
    let mut place = words::run_name(report, evidence.run);
    let jobs = &report.runs[evidence.run].jobs;
    if jobs.len() > 1 {
        place += &format!(", {}", jobs[evidence.job].name);
    }
    if let Some(line) = evidence.line {
        place += &format!(", line {line}");
    }
    format!("{place}: {}", evidence.shows)
}

/// The commits after the last pass, up to the first failure, oldest first. Unless the CI listed them all, this calls
/// git and may be slow.
pub fn commits(report: &Report, since: Since) -> Vec<Commit> {
    let Some(passed) = since.last_passed else {
        return Vec::new();
    };
    let runs = &report.runs[passed..=since.first_failed];
    let (Some(before), Some(after)) = (&runs[0].commit, &runs[runs.len() - 1].commit) else {
        return Vec::new();
    };
    if is_same_commit(before, after) {
        return Vec::new();
    }
    if let Some(commits) = commits_from_ci(runs) {
        return commits;
    }
    git::commits_between(Path::new("."), before, after).unwrap_or_default()
}

fn commits_from_ci(runs: &[Run<DiagnosedJob>]) -> Option<Vec<Commit>> {
    let mut commits: Vec<Commit> = Vec::new();
    for pair in runs.windows(2) {
        if pair[0].commit != pair[1].commit {
            commits.extend_from_slice(pair[1].commits.as_ref()?);
        }
    }
    (!commits.is_empty()).then_some(commits)
}

pub fn commit_line(commit: &Commit) -> String {
    format!("{} {}", short_commit(&commit.commit), commit.subject)
}

pub fn change_line(change: &FactChange) -> String {
    let mut line = format!(
        "{} {}",
        change.name,
        replacement(&change.before, &change.after)
    );
    if change.is_named {
        line += ", which the cause names";
    }
    line
}

fn replacement(before: &str, after: &str) -> String {
    match (before, after) {
        ("", added) => format!("added: {added}"),
        (removed, "") => format!("removed: {removed}"),
        _ => format!("{before} → {after}"),
    }
}

/// A line for each fact that differs, and then one for each change that repeats on command lines.
pub fn setup_lines(setup: &SetupDiff) -> [Vec<String>; 2] {
    let mut repeated = Vec::new();
    for (change, times) in &setup.repeated {
        let words = replacement(&change.before.join(" "), &change.after.join(" "));
        repeated.push(format!("{words}, on {}", count(*times, "command line")));
    }
    [setup.facts.iter().map(change_line).collect(), repeated]
}

/// Such as `machine worker-3: 44 of 63 jobs with it, 0 of 325 without`.
pub fn suspect(suspect: &Suspect) -> String {
    let Suspect {
        fact,
        with,
        without,
    } = suspect;
    let with = format!("{} of {}", with.failed, count(with.of, "job"));
    let without = format!("{} of {}", without.failed, without.of);
    format!(
        "{} {}: {with} with it, {without} without",
        fact.name, fact.value
    )
}

/// Such as `worker-3: 44 of 63, else 0` or `else 2%`. The fact is cut to fit in `columns`, and the counts are not.
pub fn suspect_in_brief(suspect: &Suspect, columns: usize) -> String {
    let Suspect {
        fact,
        with,
        without,
    } = suspect;
    let label = match fact.kind {
        FactKind::Version => format!("{} {}", fact.name, fact.value),
        _ => fact.value.clone(),
    };
    let others = match without.failed {
        0 => "0".to_owned(),
        _ => words::percent(*without),
    };
    let counts = format!(": {} of {}, else {others}", with.failed, with.of);
    let room = columns.saturating_sub(counts.len()).max(SHORTEST_LABEL);
    clip_middle(&sanitized(&label), room) + &counts
}

/// The note and the link of a known failure.
pub fn known(failure: &Failure) -> Option<String> {
    let known = failure.known.as_ref()?;
    let parts = known.note.iter().chain(&known.link);
    Some(Vec::from_iter(parts.map(String::as_str)).join(" "))
}

/// The evidence for a job's status.
pub fn verdict_evidence(job: &Job) -> &'static str {
    match (job.status_from, job.status) {
        (_, Status::Running) => "it has not ended",
        (StatusFrom::Exit, Status::Cancelled) => "it was interrupted",
        (StatusFrom::Exit, _) => "its command's exit status",
        (StatusFrom::Ci, _) => "its CI's verdict",
        (StatusFrom::Inferred, Status::Unknown) => "its log has no verdict, and nothing stopped it",
        (StatusFrom::Inferred, Status::Failed) if job.steps.is_empty() => {
            "its log shows that something stopped it"
        }
        (StatusFrom::Inferred, _) => "the end of its log shows it",
    }
}
