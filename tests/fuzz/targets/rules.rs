//! The scan, extents, traces, signatures and ranking.

use crate::reports::RULES;
use crate::seeds;
use whyred::internals::diagnose::diagnose;
use whyred::internals::rules::{JobText, SampleLog};
use whyred::model::Status;

pub fn seeds() -> Vec<String> {
    [seeds::assorted(), seeds::rule_samples()].concat()
}

pub fn run(input: &[u8]) {
    let log = SampleLog::scan(input, &RULES).expect("room in the spool");
    let status = if input.len().is_multiple_of(2) {
        Status::Failed
    } else {
        Status::Unknown
    };
    let job = log.job(status);
    let text = JobText {
        job: &job,
        logs: &log,
    };
    for finding in diagnose(text, &RULES, None).findings {
        assert!(finding.extent.holds(0, finding.line));
        assert!(finding.extent.last <= job.spans[0].last);
    }
}
