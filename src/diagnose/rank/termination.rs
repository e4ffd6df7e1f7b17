//! The error that a CI's API says ended a job, ranked beside those in its log.

use std::sync::LazyLock;

use super::score::Scored;
use crate::diagnose::extract::unmatched_error;
use crate::line::Stream;
use crate::model::{Finding, Kind, Reason, Role, Span, Termination, TerminationKind};
use crate::rules::{Rule, Scope, Wording, WrittenRule};

/// Ranks as the rules for a time limit and a lost machine do.
static CUT_OFF: LazyLock<Rule> = LazyLock::new(|| WrittenRule::with_weight(95).into());
/// Ranks as an error that a CI marks in a log does, so that any tool's own error ranks higher.
static RECORDED: LazyLock<Rule> = LazyLock::new(|| WrittenRule::with_weight(55).into());

/// Adds the termination, on the last line of the failing `step`, unless a rule has found it in the log.
pub fn add_termination(
    scored: &mut Vec<Scored>,
    termination: &Termination,
    step: Span,
    wording: &Wording,
) {
    let (kind, rule): (Kind, &Rule) = match termination.kind {
        TerminationKind::TimeLimit => (Kind::Timeout, &CUT_OFF),
        TerminationKind::MachineLost => (Kind::Infrastructure, &CUT_OFF),
        TerminationKind::Error => (Kind::Other, &RECORDED),
    };
    let last_line = Span {
        first: step.last,
        ..step
    };
    let mut finding = unmatched_error(&termination.message, &[], last_line, kind, wording);
    let says_the_same = |Scored {
                             finding: other,
                             rule,
                             ..
                         }: &Scored| {
        let is_of_same_kind = rule.scope == Scope::Job && other.kind == kind;
        is_of_same_kind || other.message == finding.message
    };
    let is_sure = |other: &Scored| !other.finding.guess && other.finding.role != Role::Warning;
    if scored
        .iter()
        .any(|other| is_sure(other) && says_the_same(other))
    {
        return;
    }
    scored.retain(|other| !says_the_same(other));
    finding.tool = "ci".into();
    finding.rule = Finding::TERMINATION_RULE.into();
    finding.guess = false;
    let reason = Reason::new(rule.prior.into(), "its CI says that this ended the job");
    finding.score.reasons.push(reason);
    scored.push(Scored {
        finding,
        rule,
        hit: None,
        stream: Stream::default(),
        is_hollow: false,
        step: Some(0),
    });
}
