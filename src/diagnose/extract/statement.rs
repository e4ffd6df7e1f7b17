//! The lines that state something, among headings, frames, quoted source and advice.

use super::message::tidy;
use super::neighbours::{Row, Rows};
use super::places;
use super::snippet::{has_gutter, is_underline};
use crate::diagnose::rules::{Matcher, Meaning, Rule, Rules, Sight, Wraps};
use crate::model::Kind;
use crate::text::pattern;

/// A reason is looked for in this many rows.
const MOST_ROWS: usize = 200;
const FEWEST_LETTERS: usize = 3;

/// The statement that says why, where the message `heading` says only that something failed.
pub fn behind(heading: &str, rule: &Rule, rows: &Rows, rules: &Rules) -> Option<String> {
    let (above, below) = rows.all.split_at(row_of(heading, rows) + 1);
    let wording = rules.wording();
    if let Some(source) = wording.assertion_behind(heading, above.iter().rev().map(Row::text)) {
        return Some(source);
    }
    // What a test printed stands above its result, which says no more than the heading.
    let result = rows.all[rows.headline].at;
    let below = &below[..below.iter().position(|row| row.at == result).unwrap_or(below.len())];
    if rule.wraps != Some(Wraps::Below) {
        return best(&in_rows(&below[..below.len().min(MOST_ROWS)], rules), rules);
    }
    // A quoted program says last what stopped it.
    let mut statements = in_rows(&below[below.len().saturating_sub(MOST_ROWS)..], rules);
    statements.reverse();
    best(&statements, rules)
}

/// The statement that goes on with a `message` which ends in a colon.
pub fn after(message: &str, rows: &Rows, rules: &Rules) -> Option<String> {
    first(&rows.all[row_of(message, rows) + 1..], rules)
}

pub fn first(rows: &[Row], rules: &Rules) -> Option<String> {
    let statements = in_rows(&rows[..rows.len().min(MOST_ROWS)], rules);
    statements.first().map(|first| without_marks(first))
}

/// The first of some statements that a rule takes for an error, or else the first.
pub fn best(statements: &[&str], rules: &Rules) -> Option<String> {
    let mut matcher = Matcher::new(rules);
    let is_error = |text: &&&str| {
        let matches = matcher.all_matches(text, Sight::EVERY_RULE);
        let best = matches.first();
        best.is_some_and(|best| rules.get(best.rule).role == Meaning::Error)
    };
    let error = statements.iter().find(is_error);
    error.or(statements.first()).map(|text| without_marks(text))
}

/// The position of the row that a message was taken from.
fn row_of(message: &str, rows: &Rows) -> usize {
    let has_message = |row: &Row| row.text.contains(message);
    if has_message(&rows.all[rows.headline]) {
        return rows.headline;
    }
    let position = rows.all.iter().position(has_message);
    position.unwrap_or(rows.headline)
}

pub fn in_rows<'a>(rows: &'a [Row], rules: &Rules) -> Vec<&'a str> {
    let wording = rules.wording();
    let mut statements = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let is_quoted = rows.get(index + 1).is_some_and(|next| is_underline(&next.text));
        let is_in_frame = index > 0 && wording.ends_frame(&rows[index - 1].text, &row.text);
        if !is_quoted && !is_in_frame && is_statement(&row.text, rules) {
            statements.push(row.text.as_str());
        }
    }
    statements
}

pub fn is_statement(text: &str, rules: &Rules) -> bool {
    let wording = rules.wording();
    let bare = without_marks(text);
    let letters = bare.chars().filter(|character| character.is_alphabetic());
    if letters.count() < FEWEST_LETTERS || has_gutter(text) {
        return false;
    }
    let is_other_matter = wording.is_frame(text)
        || wording.is_progress(text)
        || wording.is_cleanup(text)
        || wording.is_advice(&bare)
        || places::is_only_a_place(&bare, wording);
    !is_other_matter && !wording.is_hollow(Kind::Other, &bare)
}

/// Without the bullet, level or word `error` that a line starts with.
fn without_marks(text: &str) -> String {
    let marks = pattern!(
        r"^(?:\s|[-*>•×✖✗→└├╰─▶❌⨯]+ |E |\[(?:ERROR|error)\] |npm (?:error|ERR!) |(?:[Ee]rror|ERROR): )+"
    );
    tidy(&marks.replace(text, ""))
}

/// The rule that takes a line, if it knows the line's tool.
pub fn specific_rule<'a>(text: &str, rules: &'a Rules) -> Option<&'a Rule> {
    let matches = Matcher::new(rules).all_matches(text, Sight::Far);
    let mut certain = matches.iter().map(|matched| rules.get(matched.rule));
    let rule = certain.find(|rule| !rule.may_decline())?;
    (!rule.guesses()).then_some(rule)
}
