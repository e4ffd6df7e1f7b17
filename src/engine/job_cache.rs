//! What was read from a job, kept for the next report, and the key that it is kept under.

use std::collections::HashMap;
use std::sync::Arc;

use super::report::Report;
use crate::buffer::pool;
use crate::model::{Job, Span, Status};
use crate::rules::JobText;

/// All that a job's text can change in while its logs only grow.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct JobState {
    spans: Vec<Span>,
    bytes: u64,
    status: Status,
    failed_steps: Vec<Span>,
    delegates: bool,
}

impl JobState {
    pub fn of(report: &Report, job: &Job) -> Self {
        let bytes_in_log = |span: &Span| report.logs[span.log].buffer.extent().end;
        Self {
            spans: job.spans.clone(),
            bytes: job.spans.iter().map(bytes_in_log).sum(),
            status: job.status,
            failed_steps: job.failed_steps().filter_map(|step| step.span).collect(),
            delegates: job.delegates,
        }
    }
}

pub type ByJob<T> = HashMap<JobState, Arc<T>>;

/// What `read` gives for each of `jobs`. Only those that are not `known` are read, on all cores.
pub fn read_changed<'a, T: Send + Sync>(
    report: &Report,
    jobs: impl Iterator<Item = &'a Job>,
    known: &ByJob<T>,
    read: impl Fn(JobText) -> T + Sync,
) -> ByJob<T> {
    let mut wanted = HashMap::new();
    for job in jobs {
        wanted.insert(JobState::of(report, job), job);
    }
    let all = pool::map(wanted.into_iter().collect(), |(state, job)| {
        let value = match known.get(&state) {
            Some(value) => value.clone(),
            None => Arc::new(read(report.text_of(job))),
        };
        (state, value)
    });
    all.into_iter().collect()
}
