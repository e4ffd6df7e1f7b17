//! The parts of a job in which its cause may be.

use crate::line::Position;
use crate::model::{Job, Span, Status, Step};

pub struct FailingSteps {
    /// The output of the failing steps, in the order in which they ran. If the job names none, each of its logs counts
    /// as one. JUnit files come last. Empty for a job that has not failed.
    pub spans: Vec<Span>,
    /// The indexes into `spans`, in order of their lines.
    by_line: Vec<usize>,
    /// The job failed, or has no verdict.
    pub may_have_failed: bool,
}

impl FailingSteps {
    pub fn of(job: &Job) -> Self {
        let may_have_failed = matches!(job.status, Status::Failed | Status::Unknown);
        let spans = if may_have_failed {
            failing_spans(job)
        } else {
            Vec::new()
        };
        let mut by_line: Vec<usize> = (0..spans.len()).collect();
        by_line.retain(|&step| spans[step].lines() > 0);
        by_line.sort_by_key(|&step| spans[step]);
        Self {
            spans,
            by_line,
            may_have_failed,
        }
    }

    /// Which of the failing steps a line is in.
    #[inline]
    pub fn index_at(&self, at: Position) -> Option<usize> {
        let has_started = |&step: &usize| Position::start_of(self.spans[step]) <= at;
        let step = *self.by_line[..self.by_line.partition_point(has_started)].last()?;
        at.is_in(self.spans[step]).then_some(step)
    }
}

fn failing_spans(job: &Job) -> Vec<Span> {
    let mut steps = Vec::new();
    if job.status == Status::Failed {
        steps.extend(job.failed_steps().filter_map(Step::output));
    }
    if steps.is_empty() {
        for spans in job.spans.chunk_by(|one, next| one.log == next.log) {
            let last = spans[spans.len() - 1].last;
            steps.push(Span { last, ..spans[0] });
        }
        steps.retain(|step| !job.test_reports.contains(step));
    }
    steps.extend(&job.test_reports);
    steps
}
