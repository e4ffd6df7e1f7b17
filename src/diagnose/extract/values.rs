//! Finds the expected and actual values of a failed assertion.

use std::cmp::Reverse;

use super::lines::LogLine;
use crate::model::Values;
use crate::rules::{Groups, PhraseRole, Wording, has_match};
use crate::text::pattern;
use crate::text::width::clip;

const MOST_LINES: usize = 300;
const LONGEST_LINE: usize = 2000;
const LONGEST: usize = 8000;

pub fn read(lines: &[LogLine], wording: &Wording) -> Option<Values> {
    let mut text = String::from("\n");
    for line in lines.iter().take(MOST_LINES) {
        text.push_str(&line.text[..line.text.floor_char_boundary(LONGEST_LINE)]);
        text.push('\n');
    }
    let mut matches = Vec::new();
    for phrase in wording.likely(PhraseRole::Values, &text) {
        if let Some(offset) = phrase.pattern.position(&text)
            && !has_match(&phrase.unless, &text)
        {
            matches.push((phrase, offset));
        }
    }
    matches.sort_by_key(|&(phrase, offset)| (Reverse(phrase.precedence), offset));
    let values = matches.iter().find_map(|(phrase, _)| {
        let groups = phrase.pattern.groups(&text)?;
        sides(&groups)
    })?;
    Some(Values {
        expected: clip(&values.expected, LONGEST),
        actual: clip(&values.actual, LONGEST),
        ..values
    })
}

fn sides(groups: &Groups) -> Option<Values> {
    if let Some(diff) = groups.get("minus_is_expected") {
        return Some(from_diff(diff, '-', '+'));
    }
    if let Some(diff) = groups.get("plus_is_expected") {
        return Some(from_diff(diff, '+', '-'));
    }
    if let Some(pattern) = groups.get("pattern") {
        let mut values = values_of(pattern, groups.get("actual")?);
        values.is_pattern = true;
        return Some(values);
    }
    if let Some(expected) = groups.get("expected") {
        return Some(values_of(expected, groups.get("actual")?));
    }

    // A side that is written as a literal is the expected one. If neither or both are, the right-hand side is.
    let left_source = groups.get("left_source");
    let right_source = groups.get("right_source");
    let left = groups.get("left").or(left_source)?;
    let right = groups.get("right").or(right_source)?;
    let is_right_computed = groups
        .get("computed")
        .is_some_and(|value| value == right && value != left);
    let is_left_literal =
        left_source.is_some_and(is_literal) && !right_source.is_some_and(is_literal);
    if is_left_literal || is_right_computed {
        return Some(values_of(left, right));
    }
    Some(values_of(right, left))
}

fn values_of(expected: &str, actual: &str) -> Values {
    Values {
        expected: expected.to_owned(),
        actual: actual.to_owned(),
        is_pattern: false,
    }
}

fn is_literal(source: &str) -> bool {
    pattern!(r#"^(?:-?\d[\w.']*|[a-zA-Z]?["'].*["']\w*|true|false|nullptr|NULL)$"#).is_match(source)
}

/// Rebuilds the two texts that a diff compares. The diff's first line comes without its indentation.
fn from_diff(diff: &str, expected_mark: char, actual_mark: char) -> Values {
    let is_changed = |line: &&str| line.trim_start().starts_with(['-', '+']);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let margin = diff.lines().skip(1).filter(is_changed).map(indent).min();
    let mut expected = Vec::new();
    let mut actual = Vec::new();
    for (index, line) in diff.lines().enumerate() {
        let cut = if index == 0 {
            0
        } else {
            margin.unwrap_or(0).min(indent(line))
        };
        let line = line.get(cut..).unwrap_or(line);
        if let Some(text) = line.strip_prefix(expected_mark) {
            expected.push(text);
        } else if let Some(text) = line.strip_prefix(actual_mark) {
            actual.push(text);
        } else if !line.starts_with("@@") && !line.starts_with('?') {
            let text = line.strip_prefix(' ').unwrap_or(line);
            expected.push(text);
            actual.push(text);
        }
    }
    values_of(expected.join("\n").trim(), actual.join("\n").trim())
}
