//! A log's own outline, completed with what its source knows.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use crate::model::{
    BranchStart, Job, JobFacts, KnownStatus, LogId, Run, Span, Status, StatusFrom, Step, StepFacts,
};
use crate::provider::names;
use crate::source::LogEntry;

/// The runs in one log. There is always a job, so that the log can be shown. If the build `goes_on`, a job with no verdict is running.
pub fn runs_in_log(
    log: LogId,
    entry: &LogEntry,
    mut runs: Vec<Run>,
    lines: u64,
    goes_on: bool,
) -> Vec<Run> {
    runs.retain(|run| !run.jobs.is_empty());
    if runs.is_empty() || entry.stub {
        let mut job = Job {
            log,
            ..Job::default()
        };
        if !entry.stub {
            job.spans.push(Span {
                log,
                first: 1,
                last: lines,
            });
        }
        runs = vec![Run {
            jobs: vec![job],
            ..Run::default()
        }];
    }
    if let [run] = &mut runs[..] {
        give_branches_their_lines(&entry.job.branch_starts, &mut run.jobs);
        complete(&mut run.jobs[0], &entry.job);
        for job in &mut run.jobs {
            job.may_fail = entry.job.may_fail;
            job.was_stopped = entry.job.was_stopped && job.status_from != StatusFrom::Ci;
        }
    }
    if goes_on {
        for job in runs.iter_mut().flat_map(|run| &mut run.jobs) {
            if job.status == Status::Unknown {
                set_running(job);
            }
        }
    }
    runs
}

/// Marks the job as running, and the undecided steps that reach its last line.
fn set_running(job: &mut Job) {
    job.status = Status::Running;
    let last_line = job.spans.last().map(|span| span.last);
    let mut steps = &mut job.steps;
    while let Some(step) = steps.last_mut() {
        if step.status != Status::Unknown || step.span.map(|span| span.last) != last_line {
            break;
        }
        step.status = Status::Running;
        steps = &mut step.steps;
    }
}

fn complete(job: &mut Job, facts: &JobFacts) {
    if let Some(name) = &facts.name {
        job.name.clone_from(name);
    }
    if let Some(KnownStatus { status, from }) = facts.status {
        let was_cut_off = status == Status::Cancelled && job.was_cut_off;
        job.status = if was_cut_off { Status::Failed } else { status };
        job.status_from = from;
    }
    job.delegates |= facts.delegates;
    job.is_copy = facts.is_copy;
    job.excerpt |= facts.is_excerpt;
    job.machine.clone_from(&facts.machine);
    job.termination = facts.termination.clone().map(Box::new);
    job.merge.clone_from(&facts.merge);
    job.local.clone_from(&facts.local);
    job.seconds = facts.seconds.or(job.seconds);
    if facts.note.is_some() {
        job.note.clone_from(&facts.note);
    }
    if !facts.steps.is_empty() {
        job.steps = name_steps(std::mem::take(&mut job.steps), &facts.steps);
    }
}

/// The first job, the pipeline, keeps the lines that no parallel branch printed.
fn give_branches_their_lines(branch_starts: &[BranchStart], jobs: &mut [Job]) {
    if branch_starts.is_empty() {
        return;
    }
    let Some(&whole) = jobs[0].spans.first() else {
        return;
    };
    jobs[0].spans.clear();
    let mut positions = HashMap::new();
    for (position, job) in jobs.iter().enumerate() {
        positions.entry(job.name.clone()).or_insert(position);
    }

    let mut first = 1;
    let mut position = 0;
    for start in branch_starts {
        let last = start.line.saturating_sub(1).min(whole.last);
        let span = Span {
            first,
            last,
            ..whole
        };
        give_lines(&mut jobs[position], span);
        first = start.line;
        let branch = start.branch.as_ref().and_then(|name| positions.get(name));
        position = branch.copied().unwrap_or(0);
    }
    give_lines(&mut jobs[position], Span { first, ..whole });

    jobs[0].delegates = jobs[1..]
        .iter()
        .any(|job| job.status == Status::Failed && !job.spans.is_empty());
}

fn give_lines(job: &mut Job, span: Span) {
    if span.lines() > 0 {
        job.spans.push(span);
        // The note said that its lines cannot be told apart.
        job.note = None;
    }
}

/// How many seconds after its listed start a step's first line may come. Files give the time of that
/// line, and an API the whole second before it.
const START_DELAY: Range<f64> = -0.002..1.5;

/// How many of the log's steps are tried for a listed step's name.
const NAME_LOOKAHEAD: usize = 200;

/// Lays the steps that the log shows over the steps that the CI lists. Steps of the log's that the
/// CI does not list, such as those of a composite action, go inside the one before.
pub fn name_steps(shown: Vec<Step>, listed: &[StepFacts]) -> Vec<Step> {
    let mut shown = VecDeque::from(shown);
    let mut steps = Vec::new();
    for facts in listed {
        let mut step = Step::default();
        if let Some(position) = find_listed_step(&shown, facts) {
            for unlisted in shown.drain(..position) {
                nest_in_last(&mut steps, unlisted);
            }
            step = shown.pop_front().unwrap_or_default();
        }
        if step.name.is_empty() || names::is_placeholder_step(&step.name, &facts.name) {
            step.name.clone_from(&facts.name);
        }
        step.seconds = step.seconds.or(facts.seconds);
        step.status = facts.status.unwrap_or(step.status);
        if step.span.is_some() || facts.status.is_some() {
            steps.push(step);
        }
    }
    for unlisted in shown {
        nest_in_last(&mut steps, unlisted);
    }
    steps
}

/// Finds a listed step among those that the log shows, by name or else by time.
fn find_listed_step(shown: &VecDeque<Step>, facts: &StepFacts) -> Option<usize> {
    if facts.status == Some(Status::Skipped) {
        return None;
    }
    let by_name = shown
        .iter()
        .take(NAME_LOOKAHEAD)
        .position(|step| step.name == facts.name);
    // Names repeat, so a step further on must also start at the right time.
    if let Some(position) = by_name
        && (position == 0 || starts_as_listed(&shown[position], facts))
    {
        return Some(position);
    }
    shown.iter().position(|step| starts_as_listed(step, facts))
}

fn starts_as_listed(step: &Step, facts: &StepFacts) -> bool {
    match (step.started, facts.started) {
        (Some(shown), Some(listed)) => START_DELAY.contains(&(shown - listed)),
        _ => false,
    }
}

/// Puts `step` inside the last of `steps` that has lines, or after them if none has.
fn nest_in_last(steps: &mut Vec<Step>, step: Step) {
    let Some(parent) = steps.iter_mut().rfind(|step| step.span.is_some()) else {
        steps.push(step);
        return;
    };
    parent.span = match (parent.span, step.span) {
        (Some(span), Some(added)) => Some(Span {
            last: added.last,
            ..span
        }),
        _ => None,
    };
    parent.seconds = match (parent.seconds, step.seconds) {
        (Some(seconds), Some(added)) => Some(seconds + added),
        _ => None,
    };
    if step.status == Status::Failed {
        parent.status = Status::Failed;
    }
    parent.steps.push(step);
}
