//! The phrases that the explorer and the reports share.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::StatusIcon;
use crate::engine::Report;
use crate::history::test_table::TestRow;
use crate::history::{Cell, Runs};
use crate::model::{
    self, Counts, DiagnosedJob, Failure, Finding, Kind, Rate, Recurrence, Role, Run, Status, Tests,
};
use crate::text::width::width;
use crate::text::{count, pattern};

/// With more ranges of runs than this, the runs are counted instead of listed.
const MOST_STRETCHES: usize = 4;

/// `is_current` says that some job's latest run has the failure.
pub fn history(history: Recurrence, is_current: bool) -> &'static str {
    match history {
        Recurrence::Flaky => "flaky",
        Recurrence::Fixed => "fixed",
        Recurrence::Intermittent => "intermittent",
        Recurrence::Unknown if is_current => "not rerun",
        Recurrence::Unknown => "gone",
        Recurrence::New => "new",
        Recurrence::Recurring => "recurring",
        Recurrence::Persistent => "persistent",
    }
}

/// `None` if there is only one run.
pub fn history_of(failure: &Failure) -> Option<&'static str> {
    Some(history(failure.claims.history?, failure.claims.is_current))
}

/// Such as `Cause (compile)`. `finding` is the one that is shown for the failure.
pub fn failure_label(failure: &Failure, finding: &Finding) -> String {
    let label = if finding.guess {
        "Best guess".into()
    } else if failure.is_cause {
        format!("Cause ({})", failure.kind.word())
    } else {
        format!("Error ({})", failure.kind.word())
    };
    if failure.claims.is_current {
        return label;
    }
    format!("Earlier {}", label.to_lowercase())
}

/// Empty if there is only one run.
pub fn history_of_test(report: &Report, row: &TestRow) -> &'static str {
    let word = |claim| history(claim, report.runs.is_current(row.cell));
    row.history.map_or("", word)
}

/// Only a failure of every job is at 100%, and none is at 0%.
pub fn percent(rate: Rate) -> String {
    match (100.0 * rate.share()).round() as u64 {
        0 => "<1%".to_owned(),
        100 if rate.failed < rate.of => "99%".to_owned(),
        percent => format!("{percent}%"),
    }
}

/// Such as `40 tests` or `2 targets`.
pub fn targets(kind: Kind, number: usize) -> String {
    match kind {
        Kind::Compile | Kind::Link => count(number, "target"),
        _ => count(number, "test"),
    }
}

/// The jobs that may have this failure too: their cause is missing, and it is the cause in their sibling.
pub fn jobs_that_may_have(report: &Report, failure: &Failure) -> Vec<Cell> {
    let mut cells = Vec::new();
    for seen in failure.seen.iter().filter(|seen| seen.finding == Some(0)) {
        let jobs = &report.history.of_job(Cell::of(seen)).sibling_of;
        cells.extend(jobs.iter().map(|&job| Cell { run: seen.run, job }));
    }
    cells.sort();
    cells
}

/// Such as `2 jobs, maybe 1 more`.
pub fn jobs_with(report: &Report, failure: &Failure) -> String {
    let jobs = count(report.runs.rows_with(failure).len(), "job");
    match jobs_that_may_have(report, failure).len() {
        0 => jobs,
        more => format!("{jobs}, maybe {more} more"),
    }
}

/// Whether a failure was seen in one job, and no other may have it.
pub fn is_of_one_job(report: &Report, failure: &Failure) -> bool {
    report.runs.rows_with(failure).len() == 1 && jobs_that_may_have(report, failure).is_empty()
}

/// The runs that have a failure, such as `runs 1–3, 5` or `7 of runs 1–20`.
pub fn runs_with(report: &Report, failure: &Failure) -> String {
    let mut runs: Vec<usize> = failure.seen.iter().map(|seen| seen.run).collect();
    runs.dedup();
    let number = |&run: &usize| run_number(&report.runs, run);
    let stretch = |runs: &[usize]| match runs {
        [first, .., last] => format!("{}–{}", number(first), number(last)),
        _ => runs.iter().map(number).collect(),
    };
    let stretches: Vec<String> = runs.chunk_by(|a, b| a + 1 == *b).map(stretch).collect();
    if stretches.len() > MOST_STRETCHES {
        return format!("{} of runs {}", runs.len(), stretch(&runs));
    }
    match runs[..] {
        [run] => run_name(report, run),
        _ => format!("runs {}", stretches.join(", ")),
    }
}

/// Whether a job failed with no cause, and not through a job that it started.
pub fn is_unexplained(job: &DiagnosedJob) -> bool {
    job.status == Status::Failed && job.cause().is_none() && !job.delegates
}

/// The jobs that are red now and unexplained.
pub fn unexplained_jobs(runs: &Runs) -> Vec<Cell> {
    let unexplained = runs.red_jobs().filter(|(_, job)| is_unexplained(job));
    unexplained.map(|(cell, _)| cell).collect()
}

/// Also the jobs that were stopped before they printed any error.
pub fn unexplained_or_stopped_jobs(runs: &Runs) -> Vec<Cell> {
    let stopped = runs.current_jobs().filter(|(_, job)| {
        job.was_stopped && job.status != Status::Failed && job.findings().is_empty()
    });
    let mut cells = unexplained_jobs(runs);
    cells.extend(stopped.map(|(cell, _)| cell));
    cells
}

/// The signal that a shell reports with a job's exit status. These have one number on all systems.
fn signal_of(job: &DiagnosedJob) -> Option<&'static str> {
    Some(match exit_status(job)?.as_str() {
        "132" => "SIGILL",
        "134" => "SIGABRT",
        "136" => "SIGFPE",
        "137" => "SIGKILL",
        "139" => "SIGSEGV",
        "141" => "SIGPIPE",
        "143" => "SIGTERM",
        _ => return None,
    })
}

/// A job in one line: its cause, or why it has none.
pub fn explanation(report: &Report, cell: Cell) -> Option<String> {
    let job = report.runs.job(cell)?;
    if let Some(cause) = job.cause() {
        let prefix = if cause.guess { "guess: " } else { "" };
        return Some(format!("{prefix}{}", cause.message));
    }
    let sibling = report.history.of_job(cell).sibling;
    if let Some(sibling) = sibling.map(|job| report.runs.at(Cell { job, ..cell }))
        && let Some(cause) = sibling.cause()
    {
        let guess = format!("guess: {}, as in {}", cause.message, sibling.name);
        return Some(format!("the cause is not in this log; {guess}"));
    }
    if job.excerpt && job.note.is_some() {
        return job.note.clone();
    }
    if job.was_stopped && job.status == Status::Failed && job.local.is_some() {
        Some("a time limit ended it, by its exit status".into())
    } else if let Some(signal) = signal_of(job).filter(|_| !job.was_stopped) {
        Some(format!("{signal} ended it, by its exit status"))
    } else if job.diagnosis.cause_missing {
        Some("the cause is not in this log".into())
    } else if job.delegates {
        Some("a job that it started failed".into())
    } else if job.status == Status::Failed && !job.spans.is_empty() {
        Some("nothing in this log explains the failure".into())
    } else {
        job.note.clone()
    }
}

/// The exit status of a failed job's command, from its note or a line such as "Process completed with exit code 2".
pub fn exit_status(job: &DiagnosedJob) -> Option<String> {
    let statement = pattern!(r"(?i)\bexit(?:ed)?(?: with)?(?: (?:code|status))?:? '?([1-9]\d*)");
    let mut stops: Vec<&Finding> = job.findings().iter().collect();
    stops.retain(|finding| finding.role == Role::Consequence);
    // The outermost command ends last.
    stops.sort_by_key(|stop| Reverse(stop.line));
    let messages = stops.iter().map(|stop| &stop.message);
    let mut texts = job.note.iter().chain(messages);
    texts.find_map(|text| Some(statement.captures(text)?[1].to_owned()))
}

/// Such as `only 2 tests`. A runner that selects by files runs more than the chosen ones.
pub fn partial(job: &DiagnosedJob) -> Option<String> {
    let ran = job.tests().map_or(0, |tests| tests.counts.ran());
    let tests = count(job.partial()?.tests.len().max(ran as usize), "test");
    if job.status != Status::Running && job.ran_too_few() {
        let how_many = match ran {
            0 => "none".to_owned(),
            _ => ran.to_string(),
        };
        return Some(format!("only {tests}, and {how_many} ran"));
    }
    Some(format!("only {tests}"))
}

/// Such as `41 of 436 tests failed, for 2 reasons`, for some jobs together. `None` if none of them shows tests.
pub fn tests<'a>(jobs: impl IntoIterator<Item = &'a DiagnosedJob>) -> Option<String> {
    let jobs = jobs.into_iter().filter(|job| !job.is_copy);
    let all: Vec<&Tests> = jobs.filter_map(|job| job.tests()).collect();
    if all.is_empty() {
        return None;
    }
    let mut counts = Counts::default();
    for tests in &all {
        counts.add(tests.counts);
    }
    // A runner may have begun its first test, and ended none.
    if counts == Counts::default() {
        return None;
    }
    let is_total_known = all.iter().all(|tests| tests.counts.passed.is_some());
    let mut sentence = if counts.failed == 0 {
        format!("{} passed", count(counts.passed.unwrap_or(0), "test"))
    } else if is_total_known && let Some(total) = counts.total() {
        format!("{} of {} failed", counts.failed, count(total, "test"))
    } else {
        format!("{} failed", count(counts.failed, "test"))
    };
    if let Some(reasons) = reasons(&all, counts.failed) {
        sentence += &format!(", for {reasons}");
    }
    if counts.flaky > 0 {
        sentence += &format!("; {} passed only on a retry", counts.flaky);
    }
    Some(sentence)
}

/// Such as `at least 2 reasons`, where several tests `failed`.
fn reasons(all: &[&Tests], failed: u64) -> Option<String> {
    let results = all.iter().flat_map(|tests| &tests.results);
    let mut signatures = FxHashSet::default();
    let mut explained = 0;
    for signature in results.filter_map(|result| result.split_from.or(result.signature)) {
        signatures.insert(signature);
        explained += 1;
    }
    let reasons = signatures.len() as u64;
    // There may be more reasons than tests: some runners do not count a file that did not load.
    if failed < 2 || reasons == 0 || reasons > failed {
        return None;
    }
    let at_least = if explained < failed { "at least " } else { "" };
    Some(format!("{at_least}{}", count(reasons, "reason")))
}

pub fn short_commit(run: &Run<DiagnosedJob>) -> Option<String> {
    let mut text = model::short_commit(run.commit.as_deref()?).to_owned();
    if run.changes.is_some() {
        text += " with edits";
    }
    Some(text)
}

/// How many jobs have each status, the worst first.
pub fn status_counts(run: &Run<DiagnosedJob>) -> Vec<(Status, usize)> {
    let jobs = run.jobs.iter().filter(|job| !job.is_copy);
    let mut statuses: Vec<_> = jobs.map(|job| job.status).collect();
    statuses.sort();
    let groups = statuses.chunk_by(|a, b| a == b);
    groups.map(|same| (same[0], same.len())).collect()
}

/// The heading of a run's column: its number, or `b` for the base.
pub fn run_heading(report: &Report, run: usize) -> String {
    let runs = &report.runs;
    match (run.checked_sub(runs.base_runs()), runs.shown_numbers()) {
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
fn run_number(runs: &Runs, run: usize) -> String {
    let sign = if runs.shown_numbers().is_some() {
        "#"
    } else {
        ""
    };
    format!("{sign}{}", runs.number_of(run))
}

/// Such as `#41`, `run 3`, or the base's name.
pub fn run_name(report: &Report, run: usize) -> String {
    let runs = &report.runs;
    if let Some(base) = runs.get(run).and_then(|run| run.base.clone()) {
        return base;
    }
    match runs.shown_numbers() {
        Some(_) => run_number(runs, run),
        None => format!("run {}", run_number(runs, run)),
    }
}

/// Such as `run 3 of 10`, or `#41 of #39–#48`.
pub fn run_among_all(report: &Report, run: usize) -> String {
    let name = run_name(report, run);
    let runs = &report.runs;
    let last = run_number(runs, runs.len() - 1);
    match runs.shown_numbers() {
        Some(_) => format!("{name} of {}–{last}", run_number(runs, runs.base_runs())),
        None => format!("{name} of {last}"),
    }
}

/// A run's icon and outcome. Those of the newest run also cover earlier failed jobs that it did not run again.
pub fn summary(report: &Report, run: usize) -> (StatusIcon, String) {
    let mut icon = StatusIcon::of_run(report, run);
    let mut text = outcome(&report.runs[run]);
    if run + 1 < report.runs.len() {
        return (icon, text);
    }
    let earlier = report.runs.red_jobs().filter(|(cell, _)| cell.run < run);
    let not_rerun: Vec<&DiagnosedJob> = earlier.map(|(_, job)| job).collect();
    if !not_rerun.is_empty() {
        text += &format!("; {} failed earlier and not rerun", not_rerun.len());
    }
    if not_rerun.iter().any(|job| !job.may_fail) {
        icon = StatusIcon::Status(Status::Failed);
    }
    (icon, text)
}

/// Such as `2 failed, 3 passed`.
fn outcome(run: &Run<DiagnosedJob>) -> String {
    let counts = status_counts(run)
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

/// A remark for a run whose status differs from that of its worst job.
pub fn verdict_remark(run: &Run<DiagnosedJob>) -> Option<String> {
    let worst = run.jobs.iter().map(|job| job.status).min()?;
    match run.status() {
        status if status == worst => None,
        Status::Cancelled => Some("the run was cancelled".into()),
        Status::Running => Some("the run goes on".into()),
        status => Some(format!("the run {}", status.word())),
    }
}
