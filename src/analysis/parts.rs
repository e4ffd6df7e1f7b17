//! Jobs that come as one log for each step.

use crate::model::{Job, Part, Status, StatusFrom, Step};
use crate::provider::names;

/// The log of one step, read as if it were a job.
pub struct JobPart {
    pub part: Part,
    pub job: Job,
}

/// One job out of the logs of its steps, in order.
pub fn join_parts(parts: Vec<JobPart>) -> Job {
    let is_complete = parts
        .last()
        .is_some_and(|last| names::is_last_step(&last.part.step));
    let mut whole = Job::default();
    let mut verdict = None;
    if let Some(first) = parts.first() {
        whole.log = first.job.log;
        whole.started = first.job.started;
        whole.may_fail = first.job.may_fail;
        verdict = first.part.verdict;
    }
    for JobPart { part, mut job } in parts {
        if whole.name.is_empty() {
            whole.name.clone_from(&job.name);
        }
        if verdict.is_some() {
            whole.note = whole.note.or(job.note.take());
        }
        whole.checkouts.append(&mut job.checkouts);
        let mut step = part_as_step(part.step, job);
        if is_complete && step.status == Status::Unknown {
            step.status = Status::Passed;
        }
        if let Some(seconds) = step.seconds {
            whole.seconds = Some(seconds + whole.seconds.unwrap_or(0.0));
        }
        whole.spans.extend(step.span);
        whole.steps.push(step);
    }
    whole.spans.sort();
    if let Some(verdict) = verdict {
        whole.status = verdict;
        whole.status_from = StatusFrom::Ci;
    } else {
        whole.status = inferred_status(&whole.steps, is_complete);
        whole.status_from = StatusFrom::Inferred;
    }
    whole
}

fn inferred_status(steps: &[Step], is_complete: bool) -> Status {
    let worst = steps
        .iter()
        .map(|step| step.status)
        .min()
        .unwrap_or_default();
    if is_complete {
        worst
    } else {
        // A step that is missing may have failed.
        worst.min(Status::Unknown)
    }
}

fn part_as_step(name: String, mut part: Job) -> Step {
    let header = part.steps.first().map_or(0, |step| step.header);
    // A part's only step is the part itself.
    if part.steps.len() == 1 {
        part.steps.clear();
    }
    Step {
        name,
        status: part.status,
        started: part.started,
        seconds: part.seconds,
        span: part.spans.first().copied(),
        header,
        yields: false,
        steps: part.steps,
    }
}
