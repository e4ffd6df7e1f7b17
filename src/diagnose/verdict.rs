//! Whether a log with no verdict of its own shows that something stopped the build.

use super::evidence::{Evidence, Sign};
use super::job_text::Text;
use super::rule::Meaning;
use super::rules::Rules;
use crate::model::Role;

/// An error with at most this many lines of text after it was the last thing that the build had to say.
const NEAR_THE_END: usize = 5;
const MOST_BLANKS: usize = 50;
/// A lighter rule knows only a word or a shape, which is no evidence.
const TELLING: u8 = 44;

/// Whether there is a stop that its tool did not take back by ending well later, as it does after a retry.
pub fn has_unanswered_stop(rules: &Rules, signs: &[Sign]) -> bool {
    let mut passed = Vec::new();
    signs.iter().rev().map(|sign| rules.get(sign.rule)).any(|rule| {
        if rule.role == Meaning::Passed && !passed.contains(&&rule.tool) {
            passed.push(&rule.tool);
        }
        rule.stops && !passed.contains(&&rule.tool)
    })
}

pub fn was_stopped(rules: &Rules, evidence: &Evidence, text: &mut Text) -> bool {
    has_unanswered_stop(rules, &evidence.signs) || ends_on_an_error(rules, evidence, text)
}

fn ends_on_an_error(rules: &Rules, evidence: &Evidence, text: &mut Text) -> bool {
    let Some(mut ending) = evidence.focus.last().copied() else { return false };
    let (mut line, mut seen) = (ending.last + 1, 0);
    for _ in 0..MOST_BLANKS {
        let Some(above) = text.beside(ending, line, -1).filter(|_| seen <= NEAR_THE_END) else { break };
        line = above;
        seen += usize::from(!text.get(ending.log, line).trim().is_empty());
    }
    let passes = evidence.signs_within(ending).iter().filter(|sign| rules.get(sign.rule).role == Meaning::Passed);
    ending.first = passes.map(|sign| sign.line).next_back().unwrap_or(0).max(line);

    let errors = evidence.found.iter().filter(|found| found.finding.role == Role::Error);
    errors.filter(|found| rules.get(found.rule).weight >= TELLING).any(|found| {
        let last = found.finding.repeats.last().map_or(found.finding.extent, |&(_, extent)| extent);
        ending.holds(last.log, last.last)
    })
}
