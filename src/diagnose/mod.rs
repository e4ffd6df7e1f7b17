//! From a job's lines to its findings and its cause. Nothing here knows a provider or a tool by name.
//!
//! Each folder uses only those before it: `runners`, `extract`, `score`, `link`, `rank`, `work`, `reproduce`.

mod checkpoints;
mod extract;
mod facts;
mod failing_steps;
mod flags;
pub mod folds;
mod link;
mod muted;
mod rank;
mod reproduce;
mod runners;
pub mod samples;
mod score;
mod target_outcomes;
mod termination;
#[cfg(test)]
mod tests;
mod warnings;
mod work;

use std::sync::Arc;

use crate::line::Position;
use crate::model::{Diagnosis, Finding, Job, Kind, Span, Status};
use crate::rules::{JobText, Rules};
use checkpoints::Checkpoints;
use extract::{Extractor, Selection};
use failing_steps::FailingSteps;
use link::{LinkContext, Linked, Linker};
use rank::{Abridged, Cause, Goal, RankInput};
use runners::{EventReading, RetryOutcome, RunnerResults, TestOwners};
use score::Scored;

pub use extract::{symbols, volatile};
pub use facts::Facts;
pub use link::Baseline;
pub use reproduce::{Unselectable, add_commands, only_failed_tests};
pub use runners::{
    ANY_RUNNER, RunnerId, RunnerSummary, TargetOutcome, TargetOutcomes, find_tests, read_test_times,
};
pub use target_outcomes::{TargetIndex, WantedTargets, outcomes_of};
pub use warnings::{Warning, read_warnings};
pub use work::{has_closed, read_work, unended_targets};

/// What a diagnosis leaves for the next one of the same job, so that an append costs what it adds.
pub struct Resumption {
    events: Checkpoints<EventReading>,
    evidence: Checkpoints<EvidenceReading>,
}

#[derive(Clone)]
struct EvidenceReading {
    selection: Selection,
    linker: Linker,
}

impl Resumption {
    /// Unless the job `is_growing`, nothing is kept.
    pub fn new(is_growing: bool) -> Self {
        Self {
            events: Checkpoints::new(is_growing),
            evidence: Checkpoints::new(is_growing),
        }
    }
}

/// Finds a job's errors and its cause, from the arguments alone. `baseline` is of a passing run of the same job.
pub fn diagnose(text: JobText, rules: &Rules, baseline: Option<&Baseline>) -> Diagnosis {
    diagnose_from(&mut Resumption::new(false), text, rules, baseline)
}

/// Gives the result of `diagnose`, without reading again what an earlier call has read and is still the same.
pub fn diagnose_from(
    resumption: &mut Resumption,
    text: JobText,
    rules: &Rules,
    baseline: Option<&Baseline>,
) -> Diagnosis {
    let steps = &FailingSteps::of(text.job);
    let (results, mut owners) = runners::read_tests_from(&mut resumption.events, text, rules);
    let link = |checkpoints: &mut _, results, owners: &TestOwners| {
        let context = LinkContext {
            rules,
            steps,
            owners,
            baseline,
        };
        extract_and_link(checkpoints, text, context, results).finish(rules, steps)
    };
    let mut linked = link(&mut resumption.evidence, results, &owners);
    let stopped = was_stopped(text, rules, steps, &mut linked);
    if !stopped && has_passed_on_retry(text, rules, &linked.results) {
        let mut results = linked.results;
        results.turn_failed_flaky(&mut owners);
        linked = link(&mut Checkpoints::new(false), results, &owners);
    }
    conclude(linked, text, rules, steps, &owners, stopped)
}

fn extract_and_link(
    checkpoints: &mut Checkpoints<EvidenceReading>,
    text: JobText,
    context: LinkContext,
    results: RunnerResults,
) -> Linker {
    let extractor = Extractor::new(text, context.rules, context.steps, context.owners);

    let landmarks = || {
        let mut landmarks = extractor.landmarks();
        landmarks.add(Position::FIRST, context.baseline.map(Baseline::checksum));
        landmarks
    };
    let is_usable = |saved: &EvidenceReading| {
        extractor.has_same_windows(&saved.selection) && saved.linker.tests.holds_for(&results)
    };
    let mut reading = match checkpoints.resume(landmarks, is_usable) {
        Some(mut saved) => {
            saved.linker.tests.update(results);
            saved
        }
        None => EvidenceReading {
            selection: Selection::default(),
            linker: Linker::new(results),
        },
    };
    checkpoints.read_rest(text, &mut reading, |reading, part| {
        let link = |evidence| reading.linker.add(context, evidence);
        extractor.extract(part, &mut reading.selection, link)
    });
    reading.linker
}

/// All the findings in a failed job, before a ranking hides any.
fn unranked_findings<'a>(text: JobText, rules: &'a Rules) -> Vec<Scored<'a>> {
    let steps = &FailingSteps::of(text.job);
    let (results, owners) = runners::read_tests(text, rules);
    let context = LinkContext {
        rules,
        steps,
        owners: &owners,
        baseline: None,
    };
    let linker = extract_and_link(&mut Checkpoints::new(false), text, context, results);
    linker.finish(rules, steps).scored
}

/// Ranks the findings, and completes those that are listed.
fn conclude<'a>(
    mut linked: Linked<'a>,
    text: JobText,
    rules: &'a Rules,
    steps: &FailingSteps,
    owners: &TestOwners,
    stopped: bool,
) -> Diagnosis {
    rank::resolve_folders(text, rules, &steps.spans, &mut linked.scored);
    let abridged = Abridged::among(&linked.scored);
    let goal = goal(text.job, stopped);
    let mut last_output = None;
    if goal == Goal::Cause
        && let Some(&step) = steps.spans.first()
    {
        last_output = rank::last_output(text, rules, step, linked.ends.output_end);
        if let Some(termination) = &text.job.termination {
            let last = last_output.as_ref().map(|last| &last.finding);
            termination::add_finding(&mut linked.scored, termination, step, last, rules);
        }
    }
    let input = RankInput {
        goal,
        truncated: text.job.truncated,
        excerpt: text.job.excerpt,
        first_consequence: linked.ends.first_consequence(rules),
        last_output,
        last_pass: linked.ends.last_pass,
    };
    let ranking = rank::rank(linked.scored, input);

    let mut findings = ranking.order;
    let omitted = linked.limits.trim(&mut findings);
    // The list still has room for every candidate, and a history keeps one for each job.
    findings.shrink_to_fit();
    abridged.restore(&mut findings, text, rules, owners);
    let status = if stopped {
        Status::Failed
    } else {
        text.job.status
    };
    let mut tests = linked.results.into_tests(text.job, status);
    if let Some(tests) = &mut tests {
        termination::explain_unfinished(&mut findings, tests);
    }
    let mut script = None;
    let mut muted = None;
    if !matches!(status, Status::Passed | Status::Skipped) {
        script = reproduce::add_commands(text, rules, tests.as_ref(), &mut findings);
        muted = muted::muted_errors(text, rules).map(Box::new);
    }
    let is_timeout = |cause: &Finding| status == Status::Failed && cause.kind == Kind::Timeout;
    let mut unfinished_targets = Vec::new();
    if text.job.was_cut_short() || findings.first().is_some_and(is_timeout) {
        unfinished_targets = unended_targets(text, rules);
        unfinished_targets.retain(|target| !target.is_estimate);
    }
    Diagnosis {
        stopped,
        unfinished_targets: unfinished_targets.into(),
        script,
        muted,
        tests: tests.map(Arc::new),
        cause_missing: ranking.cause == Cause::Missing,
        omitted: omitted.count,
        unlisted: omitted.errors.into(),
        findings,
        headlines: linked.headlines.into(),
    }
}

/// Whether a job has no verdict, but its tools show that something stopped it.
fn was_stopped(text: JobText, rules: &Rules, steps: &FailingSteps, linked: &mut Linked) -> bool {
    if text.job.status != Status::Unknown {
        return false;
    }
    let is_log = |step: &&Span| !text.job.test_reports.contains(step);
    let Some(&tail) = steps.spans.iter().rfind(is_log) else {
        return false;
    };
    let stops = &mut linked.ends.stops;
    let mut lines = text.lines(rules);
    let wording = rules.wording();
    let seems_stopped = stops.was_stopped(&mut lines, wording, tail);
    let shows_commands = runners::shows_commands(&linked.results);
    if seems_stopped && !stops.may_be_retried(shows_commands) {
        return true;
    }
    match runners::find_retry_outcome(text, rules, &linked.results) {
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
fn has_passed_on_retry(text: JobText, rules: &Rules, results: &RunnerResults) -> bool {
    if !matches!(text.job.status, Status::Passed | Status::Unknown)
        || !text.job.test_reports.is_empty()
    {
        return false;
    }
    let outcome = runners::find_retry_outcome(text, rules, results);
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
