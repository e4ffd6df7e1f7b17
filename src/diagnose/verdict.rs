//! Whether a log with no verdict of its own shows that something stopped the build.

use super::evidence::{Evidence, Sign, Text};
use super::rule::Meaning;
use super::rules::Rules;
use crate::model::Role;

/// An error this near the end was the last thing that the build had to say.
const NEAR_THE_END: u64 = 5;

/// The stops that their tool did not take back by ending well later, as it does after a retry.
pub fn unanswered_stops<'a>(rules: &'a Rules, signs: &'a [Sign]) -> impl Iterator<Item = &'a Sign> {
    let mut passed = Vec::new();
    let stops = signs.iter().rev().filter(move |sign| {
        let rule = rules.get(sign.rule);
        if rule.role == Meaning::Passed && !passed.contains(&&rule.tool) {
            passed.push(&rule.tool);
        }
        rule.stops && !passed.contains(&&rule.tool)
    });
    stops.collect::<Vec<_>>().into_iter().rev()
}

pub fn has_unanswered_stop(rules: &Rules, signs: &[Sign]) -> bool {
    unanswered_stops(rules, signs).next().is_some()
}

pub fn was_stopped(rules: &Rules, evidence: &Evidence, _: &mut Text) -> bool {
    let ends_on_an_error = evidence.focus.last().is_some_and(|end| {
        let mut errors = evidence
            .found
            .iter()
            .map(|found| &found.finding)
            .filter(|finding| finding.role == Role::Error && !finding.guess);
        errors.any(|finding| finding.extent.log == end.log && finding.extent.last + NEAR_THE_END >= end.last)
    });
    has_unanswered_stop(rules, &evidence.signs) || ends_on_an_error
}
