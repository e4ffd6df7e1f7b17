//! The steps that a CI's API lists, matched with those that the log shows.

use std::collections::VecDeque;
use std::ops::Range;

use crate::model::{Span, Status, Step, StepFacts};
use crate::provider::names;

/// How many seconds after its listed start a step's first line may come. Files give the time of that
/// line, and an API the whole second before it.
const START_DELAY: Range<f64> = -0.002..1.5;

/// How many of the log's steps are tried for a listed step's name.
const NAME_LOOKAHEAD: usize = 200;

/// Lays the steps that the log shows over the steps that the CI lists. Steps of the log's that the
/// CI does not list, such as those of a composite action, go inside the one before.
pub fn name_steps(shown: Vec<Step>, listed: &[StepFacts]) -> Vec<Step> {
    let mut shown = VecDeque::from(shown);
    let mut steps = Vec::new();
    for facts in listed {
        let mut step = Step::default();
        if let Some(position) = find_listed_step(&shown, facts) {
            for unlisted in shown.drain(..position) {
                nest_in_last(&mut steps, unlisted);
            }
            step = shown.pop_front().unwrap_or_default();
        }
        if step.name.is_empty() || names::is_placeholder_step(&step.name, &facts.name) {
            step.name.clone_from(&facts.name);
        }
        step.seconds = step.seconds.or(facts.seconds);
        step.status = facts.status.unwrap_or(step.status);
        if step.span.is_some() || facts.status.is_some() {
            steps.push(step);
        }
    }
    for unlisted in shown {
        nest_in_last(&mut steps, unlisted);
    }
    steps
}

/// Finds a listed step among those that the log shows, by name or else by time.
fn find_listed_step(shown: &VecDeque<Step>, facts: &StepFacts) -> Option<usize> {
    if facts.status == Some(Status::Skipped) {
        return None;
    }
    let by_name = shown
        .iter()
        .take(NAME_LOOKAHEAD)
        .position(|step| step.name == facts.name);
    // Names repeat, so a step further on must also start at the right time.
    if let Some(position) = by_name
        && (position == 0 || starts_as_listed(&shown[position], facts))
    {
        return Some(position);
    }
    shown.iter().position(|step| starts_as_listed(step, facts))
}

fn starts_as_listed(step: &Step, facts: &StepFacts) -> bool {
    match (step.started, facts.started) {
        (Some(shown), Some(listed)) => START_DELAY.contains(&(shown - listed)),
        _ => false,
    }
}

/// Puts `step` inside the last of `steps` that has lines, or after them if none has.
fn nest_in_last(steps: &mut Vec<Step>, step: Step) {
    let Some(parent) = steps.iter_mut().rfind(|step| step.span.is_some()) else {
        steps.push(step);
        return;
    };
    parent.span = match (parent.span, step.span) {
        (Some(span), Some(added)) => Some(Span {
            last: added.last,
            ..span
        }),
        _ => None,
    };
    parent.seconds = match (parent.seconds, step.seconds) {
        (Some(seconds), Some(added)) => Some(seconds + added),
        _ => None,
    };
    if step.status == Status::Failed {
        parent.status = Status::Failed;
    }
    parent.steps.push(step);
}
