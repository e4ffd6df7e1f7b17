//! From a job's lines to its findings and its cause. Nothing here knows a provider or a tool by name.
//!
//! Each folder uses only those before it: `runners`, `extract`, `rank`, `gather`, `reproduce`.

mod extract;
pub mod folds;
mod gather;
mod muted;
mod rank;
mod reproduce;
mod runners;
pub mod samples;
mod target_outcomes;
mod termination;
#[cfg(test)]
mod tests;
mod versions;

use std::sync::Arc;

use crate::model::{Diagnosis, Job, Span, Status};
use crate::rules::{JobText, Rules};
use gather::JobEvidence;
use rank::{Cause, Goal, RankInput};
use runners::RetryOutcome;

pub use extract::{symbols, volatile};
pub use gather::Baseline;
pub use reproduce::{Unselectable, add_commands, only_failed_tests};
pub use runners::{ANY_RUNNER, RunnerId, RunnerSummary, TargetOutcome, TargetOutcomes};
pub use target_outcomes::{TargetIndex, WantedTargets, outcomes_of};
pub use versions::Versions;

/// Finds a job's errors and its cause, from the arguments alone. `baseline` is of a passing run of the same job.
pub fn diagnose(text: JobText, rules: &Rules, baseline: Option<&Baseline>) -> Diagnosis {
    let results = runners::read_tests(text, rules);
    let mut evidence = gather::gather(text, rules, results, baseline);
    let stopped = was_stopped(text, rules, &mut evidence);
    if !stopped && has_passed_on_retry(text, rules, &evidence) {
        let mut results = evidence.results;
        results.turn_failed_flaky();
        evidence = gather::gather(text, rules, results, baseline);
    }

    let goal = goal(text.job, stopped);
    let mut last_output = None;
    if goal == Goal::Cause
        && let Some(&step) = evidence.steps.first()
    {
        last_output = rank::last_output(text, rules, step, evidence.ends.output_end);
        if let Some(termination) = &text.job.termination {
            let last = last_output.as_ref().map(|last| &last.finding);
            termination::add_finding(&mut evidence.scored, termination, step, last, rules);
        }
    }
    let input = RankInput {
        goal,
        truncated: text.job.truncated,
        excerpt: text.job.excerpt,
        first_consequence: evidence.ends.first_consequence,
        last_output,
        last_pass: evidence.ends.last_pass,
    };
    let ranking = rank::rank(evidence.scored, input);

    let mut findings = ranking.order;
    let mut overflow = evidence.overflow;
    overflow.trim(&mut findings);
    let status = if stopped {
        Status::Failed
    } else {
        text.job.status
    };
    let mut tests = evidence.results.into_tests(text.job, status);
    if let Some(tests) = &mut tests {
        termination::explain_unfinished(&mut findings, tests);
    }
    let mut script = None;
    let mut muted = None;
    if !matches!(status, Status::Passed | Status::Skipped) {
        script = reproduce::add_commands(text, rules, tests.as_ref(), &mut findings);
        muted = muted::muted_errors(text, rules);
    }
    Diagnosis {
        stopped,
        script,
        muted,
        tests: tests.map(Arc::new),
        cause_missing: ranking.cause == Cause::Missing,
        omitted: overflow.count(),
        unlisted: overflow.into_unlisted(&findings).into(),
        findings,
        headlines: evidence.headlines.into(),
    }
}

/// Whether a job has no verdict, but its tools show that something stopped it.
fn was_stopped(text: JobText, rules: &Rules, evidence: &mut JobEvidence) -> bool {
    if text.job.status != Status::Unknown {
        return false;
    }
    let is_log = |step: &&Span| !text.job.test_reports.contains(step);
    let Some(&tail) = evidence.steps.iter().rfind(is_log) else {
        return false;
    };
    let stops = &mut evidence.ends.stops;
    let mut lines = text.lines(rules);
    let wording = rules.wording();
    let seems_stopped = stops.was_stopped(&mut lines, wording, tail);
    let shows_commands = runners::shows_commands(&evidence.results);
    if seems_stopped && !stops.may_be_retried(shows_commands) {
        return true;
    }
    match runners::find_retry_outcome(text, rules, &evidence.results) {
        RetryOutcome::OtherTests => true,
        RetryOutcome::Unknown => seems_stopped,
        RetryOutcome::Retried(passes) => {
            for at in passes {
                stops.add_retry(lines.stream_at(at), at);
            }
            stops.was_stopped(&mut lines, wording, tail)
        }
    }
}

/// Whether a job that has not failed ran its failed tests again, and all passed. A JUnit file's results are final.
fn has_passed_on_retry(text: JobText, rules: &Rules, evidence: &JobEvidence) -> bool {
    if !matches!(text.job.status, Status::Passed | Status::Unknown)
        || !text.job.test_reports.is_empty()
    {
        return false;
    }
    let outcome = runners::find_retry_outcome(text, rules, &evidence.results);
    matches!(outcome, RetryOutcome::Retried(_))
}

fn goal(job: &Job, stopped: bool) -> Goal {
    let has_failed = job.status == Status::Failed || stopped;
    if has_failed && !job.delegates {
        Goal::Cause
    } else if job.status == Status::Unknown {
        Goal::LikeliestError
    } else {
        Goal::ListOnly
    }
}
