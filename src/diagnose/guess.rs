//! The fallback for a tool that no rule knows: the last meaningful output before the failure.

use super::evidence::{Evidence, Text};
use super::rule::Rule;
use super::rules::Rules;
use super::{extent, folds, prefix};
use crate::model::{Finding, Role, Span};

const REACH: usize = 200;

pub fn last_words(_: &Rules, evidence: &Evidence, text: &mut Text) -> Option<Finding> {
    let focus = *evidence.focus.first()?;
    let consequences =
        evidence.found.iter().map(|found| &found.finding).filter(|finding| finding.role == Role::Consequence);
    let end = consequences.map(|finding| finding.extent).find(|extent| focus.holds(extent.log, extent.first));

    let mut line = end.map_or(focus.last + 1, |extent| extent.first);
    for _ in 0..REACH {
        line = text.beside(focus, line, -1)?;
        let content = prefix::content(text.get(focus.log, line));
        if folds::is_progress(content) {
            return None;
        }
        if content.chars().filter(|character| character.is_alphabetic()).count() >= 3 {
            let rule = Rule { tool: "unknown".into(), name: "last-output".into(), ..Rule::default() };
            return Some(extent::finding(&rule, content, None, line, Span { first: line, last: line, ..focus }));
        }
    }
    None
}
