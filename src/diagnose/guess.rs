//! The fallback for a tool that no rule knows: the last meaningful output before the failure.

use super::evidence::Evidence;
use super::job_text::Text;
use super::rule::{Meaning, Rule};
use super::rules::{Rules, Scratch};
use super::{extent, folds, prefix, trace};
use crate::model::{Finding, Role, Span};

const REACH: usize = 200;
/// A paragraph up to this long is one message.
const PARAGRAPH: u64 = 6;

pub fn last_words(rules: &Rules, evidence: &Evidence, text: &mut Text) -> Option<Finding> {
    let focus = *evidence.focus.first()?;
    let passes = evidence
        .signs_within(focus)
        .iter()
        .filter(|sign| rules.get(sign.rule).role == Meaning::Passed);
    let since = Span {
        first: passes
            .map(|sign| sign.line)
            .next_back()
            .unwrap_or(focus.first),
        ..focus
    };
    let consequences = evidence
        .found
        .iter()
        .map(|found| &found.finding)
        .filter(|finding| finding.role == Role::Consequence);
    let end = consequences
        .map(|finding| finding.extent)
        .find(|extent| since.holds(extent.log, extent.first));

    let mut line = end.map_or(focus.last + 1, |extent| extent.first);
    let mut scratch = Scratch::default();
    for _ in 0..REACH {
        line = text.beside(focus, line, -1)?;
        let whole = text.get(focus.log, line);
        if rules
            .matches(whole, &mut scratch)
            .next()
            .is_some_and(|found| rules.get(found.rule).role == Meaning::Noise)
        {
            continue;
        }
        let content = prefix::content(whole);
        if folds::is_progress(content) {
            return None;
        }
        if !trace::is_frame(content)
            && content
                .chars()
                .filter(|character| character.is_alphabetic())
                .count()
                >= 3
        {
            let (message, rule) = (
                content.to_owned(),
                Rule {
                    tool: "unknown".into(),
                    name: "last-output".into(),
                    ..Rule::default()
                },
            );
            let first = paragraph_start(text, focus, line).unwrap_or(line);
            return Some(extent::finding(
                &rule,
                &message,
                None,
                line,
                Span {
                    first,
                    last: line,
                    ..focus
                },
            ));
        }
    }
    None
}

fn paragraph_start(text: &mut Text, focus: Span, last: u64) -> Option<u64> {
    let mut first = last;
    while last - first < PARAGRAPH {
        match text.beside(focus, first, -1) {
            Some(line) if !text.get(focus.log, line).trim().is_empty() => first = line,
            _ => return Some(first),
        }
    }
    None
}
