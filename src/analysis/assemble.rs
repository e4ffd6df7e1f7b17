//! A log's own outline, completed with what its source knows.

use crate::model::{Job, JobFacts, LogId, Owner, Run, Span, Status, StatusFrom, Step, StepFacts};
use crate::source::{Activity, Entry};

/// The runs in one log. There is always a job, so that the log can be shown.
pub fn runs(log: LogId, entry: &Entry, mut runs: Vec<Run>, lines: u64) -> Vec<Run> {
    runs.retain(|run| !run.jobs.is_empty());
    if runs.is_empty() || entry.stub {
        let spans = if entry.stub {
            Vec::new()
        } else {
            vec![Span {
                log,
                first: 1,
                last: lines,
            }]
        };
        runs = vec![Run {
            jobs: vec![Job {
                log,
                spans,
                ..Job::default()
            }],
            ..Run::default()
        }];
    }
    if let [run] = &mut runs[..] {
        attribute(&entry.job.owners, &mut run.jobs);
        complete(&mut run.jobs[0], &entry.job);
    }
    if entry.activity == Activity::Writing {
        runs.iter_mut()
            .flat_map(|run| &mut run.jobs)
            .filter(|job| job.status == Status::Unknown)
            .for_each(set_running);
    }
    runs
}

pub fn set_running(job: &mut Job) {
    job.status = Status::Running;
    let end = job.spans.last().map(|span| span.last);
    let mut steps = &mut job.steps;
    while let Some(step) = steps
        .last_mut()
        .filter(|step| step.status == Status::Unknown && step.span.map(|span| span.last) == end)
    {
        step.status = Status::Running;
        steps = &mut step.steps;
    }
}

fn complete(job: &mut Job, facts: &JobFacts) {
    if let Some(name) = &facts.name {
        job.name.clone_from(name);
    }
    if let Some(status) = facts.status {
        (job.status, job.status_from) = status;
    }
    job.delegates |= facts.delegates;
    job.seconds = facts.seconds.or(job.seconds);
    job.note = facts.note.clone().or(job.note.take());
    if !facts.steps.is_empty() {
        job.steps = name_steps(std::mem::take(&mut job.steps), &facts.steps);
    }
}

/// Lays the steps that the log shows over the steps that the CI lists, by name or else by time. Steps of the log's
/// that the CI does not list, such as those of a composite action, go inside the one before.
fn name_steps(seen: Vec<Step>, listed: &[StepFacts]) -> Vec<Step> {
    let (mut steps, mut seen) = (Vec::<Step>::new(), std::collections::VecDeque::from(seen));
    for facts in listed {
        // Files give the time of a step's first line, and the API the whole second before it.
        let starts_then = |step: &Step| {
            step.started
                .zip(facts.started)
                .is_some_and(|(own, listed)| (-0.002..1.5).contains(&(own - listed)))
        };
        let found = seen
            .iter()
            .take(200)
            .position(|step| step.name == facts.name)
            .filter(|&at| at == 0 || starts_then(&seen[at]));
        let found = found
            .or_else(|| seen.iter().position(starts_then))
            .filter(|_| facts.status != Some(Status::Skipped));
        adopt(&mut steps, seen.drain(..found.unwrap_or(0)));
        let mut step = found.and_then(|_| seen.pop_front()).unwrap_or_default();
        let is_placeholder = step.name.starts_with("Run ") && !facts.name.starts_with("Run ")
            || step.name.starts_with("Post job");
        if step.name.is_empty() || is_placeholder {
            step.name.clone_from(&facts.name);
        }
        step.seconds = step.seconds.or(facts.seconds);
        step.status = facts.status.unwrap_or(step.status);
        if step.span.is_some() || facts.status.is_some() {
            steps.push(step);
        }
    }
    adopt(&mut steps, seen.into_iter());
    steps
}

fn adopt(steps: &mut Vec<Step>, orphans: impl Iterator<Item = Step>) {
    for orphan in orphans {
        let Some(parent) = steps.iter_mut().rfind(|step| step.span.is_some()) else {
            steps.push(orphan);
            continue;
        };
        parent.span = parent.span.zip(orphan.span).map(|(own, last)| Span {
            last: last.last,
            ..own
        });
        parent.seconds = parent
            .seconds
            .zip(orphan.seconds)
            .map(|(own, more)| own + more);
        if orphan.status == Status::Failed {
            parent.status = Status::Failed;
        }
        parent.steps.push(orphan);
    }
}

/// Gives each parallel branch its own lines. The first job, the pipeline, keeps the rest.
fn attribute(owners: &[Owner], jobs: &mut [Job]) {
    let Some(whole) = jobs[0]
        .spans
        .first()
        .copied()
        .filter(|_| !owners.is_empty())
    else {
        return;
    };
    jobs[0].spans.clear();
    let starts = [(1, None)].into_iter().chain(
        owners
            .iter()
            .map(|owner| (owner.line, owner.branch.as_ref())),
    );
    let ends = owners
        .iter()
        .map(|owner| owner.line - 1)
        .chain([whole.last]);
    for ((first, branch), last) in starts
        .zip(ends)
        .filter(|((first, _), last)| first <= last && *first <= whole.last)
    {
        let at = jobs
            .iter()
            .position(|job| Some(&job.name) == branch)
            .unwrap_or(0);
        jobs[at].spans.push(Span {
            first,
            last: last.min(whole.last),
            ..whole
        });
        jobs[at].note = None;
    }
    jobs[0].delegates = jobs[1..]
        .iter()
        .any(|job| job.status == Status::Failed && !job.spans.is_empty());
}

/// One job out of the logs of its steps, each with the step's name.
pub fn join_parts(parts: Vec<(String, Job)>) -> Job {
    let mut whole = Job::default();
    let complete = parts
        .last()
        .is_some_and(|(name, _)| ["Complete job", "Finalize Job"].contains(&name.as_str()));
    for (name, part) in parts {
        if whole.steps.is_empty() {
            (whole.log, whole.started) = (part.log, part.started);
        }
        if whole.name.is_empty() {
            whole.name = part.name;
        }
        let status = if part.status == Status::Unknown && complete {
            Status::Passed
        } else {
            part.status
        };
        let (span, header) = (
            part.spans.first().copied(),
            part.steps.first().map_or(0, |step| step.header),
        );
        let steps = if part.steps.len() > 1 {
            part.steps
        } else {
            Vec::new()
        };
        whole.seconds = part
            .seconds
            .map(|seconds| seconds + whole.seconds.unwrap_or(0.0))
            .or(whole.seconds);
        whole.spans.extend(span);
        whole.steps.push(Step {
            name,
            status,
            started: part.started,
            seconds: part.seconds,
            span,
            header,
            steps,
        });
    }
    whole.spans.sort();
    let worst = whole
        .steps
        .iter()
        .map(|step| step.status)
        .min()
        .unwrap_or_default();
    (whole.status, whole.status_from) = (
        if complete {
            worst
        } else {
            worst.min(Status::Unknown)
        },
        StatusFrom::Inferred,
    );
    whole
}
