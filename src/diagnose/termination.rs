//! Makes a finding of what a CI's API says ended a job, to be ranked beside the findings in the job's log.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashSet;

use super::extract::unmatched_error;
use super::score::Scored;
use super::unranked_findings;
use crate::line::{Position, Stream};
use crate::model::{
    Finding, Kind, Reason, Role, Span, Status, Target, Termination, TerminationKind, TestError,
    Tests,
};
use crate::rules::{JobText, Rule, Rules, SampleLog, Scope, WrittenRule};

/// For a time limit or a lost machine in words that no rule knows. It has the prior of the rules that know others.
static CUT_OFF: LazyLock<Rule> = LazyLock::new(|| WrittenRule::with_weight(90).into());

/// Adds the termination of the failing `step`, unless a rule has found it in the log. The finding stands on the
/// step's `last_output`, or on its last line if another finding is there.
pub fn add_finding<'a>(
    scored: &mut Vec<Scored<'a>>,
    termination: &Termination,
    step: Span,
    last_output: Option<&Finding>,
    rules: &'a Rules,
) {
    let Some((mut finding, rule)) = finding_and_rule(termination, rules) else {
        return;
    };
    let says_the_same = |other: &Scored| {
        let is_of_same_kind = other.rule.scope == Scope::Job && other.finding.kind == finding.kind;
        is_of_same_kind || other.finding.message == finding.message
    };
    let is_sure = |other: &Scored| !other.finding.guess && other.finding.role != Role::Warning;
    if scored
        .iter()
        .any(|other| is_sure(other) && says_the_same(other))
    {
        return;
    }
    scored.retain(|other| !says_the_same(other));

    let is_free = |&at: &Position| scored.iter().all(|other| !at.is_in(other.finding.extent));
    let at = last_output.map(Position::of_headline).filter(is_free);
    let at = at.unwrap_or(Position::end_of(step));
    finding.line = at.line;
    finding.extent = at.as_span();
    for frame in &mut finding.frames {
        frame.line = at.line;
    }
    finding.rule = Finding::TERMINATION_RULE.into();
    scored.push(Scored {
        finding,
        rule,
        hit: None,
        stream: Stream::default(),
        is_hollow: false,
        is_abridged: false,
        step: Some(0),
    });
}

/// Where a rule knows the CI's words, the finding is the one that they would give in a log, with the same signature.
fn finding_and_rule<'a>(
    termination: &Termination,
    rules: &'a Rules,
) -> Option<(Finding, &'a Rule)> {
    let message = &termination.message;
    let kind = match termination.kind {
        TerminationKind::TimeLimit => Kind::Timeout,
        TerminationKind::MachineLost => Kind::Infrastructure,
        TerminationKind::Error => return read_by_rules(&format!("##[error]{message}"), rules),
    };
    if let Some((finding, rule)) = read_by_rules(message, rules)
        && finding.kind == kind
    {
        return Some((finding, rule));
    }
    let mut finding = unmatched_error(message, &[], Span::all_of(0), kind, rules.wording());
    finding.tool = "ci".into();
    finding.guess = false;
    let prior = Reason::new(CUT_OFF.prior.into(), "its CI says that this ended the job");
    finding.score.reasons.push(prior);
    Some((finding, &CUT_OFF))
}

/// The first finding in a log that holds only `message`.
fn read_by_rules<'a>(message: &str, rules: &'a Rules) -> Option<(Finding, &'a Rule)> {
    let log = SampleLog::scan(message.as_bytes(), rules).ok()?;
    let job = log.job(Status::Failed);
    let text = JobText {
        job: &job,
        logs: &log,
    };
    let first = unranked_findings(text, rules).into_iter().next()?;
    Some((first.finding, rules.get(first.hit?.rule)))
}

/// Makes a time limit or a lost machine the reason of the tests that never ended and have no other.
pub fn explain_unfinished(findings: &mut [Finding], tests: &mut Tests) {
    let is_cut_off = |finding: &&mut Finding| {
        finding.is_termination() && matches!(finding.kind, Kind::Timeout | Kind::Infrastructure)
    };
    let Some(finding) = findings.iter_mut().find(is_cut_off) else {
        return;
    };
    let error = Arc::new(TestError::of(finding));
    let unfinished: FxHashSet<&Target> = tests.unfinished.iter().map(|test| &test.name).collect();
    for result in &mut tests.results {
        if result.signature.is_none() && unfinished.contains(&result.id) {
            result.signature = Some(finding.signature);
            result.error = Some(error.clone());
            finding.targets.push(result.id.clone());
        }
    }
}
