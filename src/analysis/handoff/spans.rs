//! Which lines of the log are considered for a finding's quotation.

use crate::model::{Finding, Job, Span};

/// How many lines are looked at, on each side of a headline.
const REACH: u64 = 300;
/// How many lines on each side of the first failure are quoted.
const LINES_AROUND: u64 = 10;
const LINES_AROUND_GUESS: u64 = 30;

/// The output of the finding's step, or else its job's lines there.
pub fn output_around(job: &Job, finding: &Finding) -> Span {
    let log = finding.extent.log;
    let step = job
        .steps_at(log, finding.line)
        .pop()
        .and_then(|step| step.output());
    let of_job = job.spans.iter().find(|span| span.holds(log, finding.line));
    match (step, of_job) {
        (Some(step), Some(of_job)) => Span {
            log,
            first: step.first.max(of_job.first),
            last: step.last.min(of_job.last),
        },
        _ => of_job.copied().unwrap_or(finding.extent),
    }
}

pub fn own_lines(finding: &Finding) -> Span {
    finding.extent.within_reach(finding.line, REACH)
}

pub fn with_surroundings(job: &Job, finding: &Finding) -> Span {
    let extent = finding.extent;
    let output = output_around(job, finding);
    let around = if finding.guess {
        LINES_AROUND_GUESS
    } else {
        LINES_AROUND
    };
    let mut first = extent.first.saturating_sub(around).max(output.first);
    let mut last = (extent.last + around).min(output.last);
    // Another failure's lines are quoted with that.
    for other in &job.findings {
        if other.extent.log != extent.log || !job.is_troubled_by(other) {
            continue;
        }
        if other.extent.first > extent.last {
            last = last.min(other.extent.first - 1);
        } else if other.extent.last < extent.first {
            first = first.max(other.extent.last + 1);
        }
    }
    let widened = Span {
        log: extent.log,
        first: extent.first.min(first),
        last: extent.last.max(last),
    };
    widened.within_reach(finding.line, REACH)
}
