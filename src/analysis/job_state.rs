//! The key under which what was read from a job is kept for the next report.

use super::Report;
use crate::model::{Job, Span, Status};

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
