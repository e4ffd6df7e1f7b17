//! Whether a log with no verdict of its own shows that something stopped the build.

use super::evidence::{Evidence, Sign};
use super::job_text::Text;
use super::rule::{FATAL, Meaning, SURE};
use super::rules::Rules;
use crate::model::{Role, Span};

/// With at most this many lines of text after it, a finding was the last thing that the build had to say.
const AFTER_A_GUESS: usize = 5;
const AFTER_AN_ERROR: usize = 25;
const MOST_BLANKS: usize = 50;
/// Scripts often carry on past the errors of a lighter rule, such as a file that `rm` did not find.
const SERIOUS: u8 = 66;
/// A lighter rule knows only a word or a shape, which is no evidence.
const TELLING: u8 = 44;

/// Whether there is a stop that its tool did not take back by ending well later, as it does after a retry.
pub fn has_unanswered_stop(rules: &Rules, signs: &[Sign]) -> bool {
    let mut passed = Vec::new();
    signs
        .iter()
        .rev()
        .map(|sign| rules.get(sign.rule))
        .any(|rule| {
            if rule.role == Meaning::Passed && !passed.contains(&&rule.tool) {
                passed.push(&rule.tool);
            }
            rule.stops && rule.weight >= SURE && !passed.contains(&&rule.tool)
        })
}

pub fn was_stopped(rules: &Rules, evidence: &Evidence, text: &mut Text) -> bool {
    has_unanswered_stop(rules, &evidence.signs) || ends_on_an_error(rules, evidence, text)
}

/// Whether nothing passed after some error, and little enough followed it. The weightier its rule, the more may.
fn ends_on_an_error(rules: &Rules, evidence: &Evidence, text: &mut Text) -> bool {
    let Some(end) = evidence.focus.last().copied() else {
        return false;
    };
    let passes = evidence
        .signs_within(end)
        .iter()
        .filter(|sign| rules.get(sign.rule).role == Meaning::Passed);
    let last_pass = passes.map(|sign| sign.line).next_back().unwrap_or(0);
    let (near_guess, near_error) = (
        from_the_end(text, end, AFTER_A_GUESS),
        from_the_end(text, end, AFTER_AN_ERROR),
    );

    evidence.found.iter().any(|found| {
        let (rule, finding) = (rules.get(found.rule), &found.finding);
        let from = match rule.weight {
            _ if finding.role != Role::Error && !rule.stops => return false,
            FATAL.. => 0,
            SERIOUS.. => near_error,
            _ if rule.stops => near_error,
            TELLING.. => near_guess,
            _ => return false,
        };
        let last = finding
            .repeats
            .last()
            .map_or(finding.extent, |&(_, extent)| extent);
        last.log == end.log && last.last >= from.max(last_pass)
    })
}

/// The line that has `count` lines of text after it.
fn from_the_end(text: &mut Text, span: Span, count: usize) -> u64 {
    let (mut line, mut seen) = (span.last + 1, 0);
    for _ in 0..count + MOST_BLANKS {
        let Some(above) = text.beside(span, line, -1).filter(|_| seen <= count) else {
            break;
        };
        line = above;
        seen += usize::from(!text.get(span.log, line).trim().is_empty());
    }
    line
}
