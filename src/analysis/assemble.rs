//! A log's own outline, completed with what its source knows.

use std::collections::HashMap;

use super::listed_steps::name_steps;
use crate::model::{Job, JobFacts, KnownStatus, LogId, Owner, Run, Span, Status};
use crate::source::{Activity, Entry};

/// The runs in one log. There is always a job, so that the log can be shown.
pub fn runs(log: LogId, entry: &Entry, mut runs: Vec<Run>, lines: u64) -> Vec<Run> {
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
        give_branches_their_lines(&entry.job.owners, &mut run.jobs);
        complete(&mut run.jobs[0], &entry.job);
        for job in &mut run.jobs {
            job.may_fail = entry.job.may_fail;
        }
    }
    if entry.activity == Activity::Writing {
        for job in runs.iter_mut().flat_map(|run| &mut run.jobs) {
            if job.status == Status::Unknown {
                set_running(job);
            }
        }
    }
    runs
}

/// Marks the job as running, and the undecided steps that reach its last line.
pub fn set_running(job: &mut Job) {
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
    job.excerpt |= facts.is_excerpt;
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
fn give_branches_their_lines(owners: &[Owner], jobs: &mut [Job]) {
    if owners.is_empty() {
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
    for owner in owners {
        let last = owner.line.saturating_sub(1).min(whole.last);
        let span = Span {
            first,
            last,
            ..whole
        };
        give_lines(&mut jobs[position], span);
        first = owner.line;
        let branch = owner.branch.as_ref().and_then(|name| positions.get(name));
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
