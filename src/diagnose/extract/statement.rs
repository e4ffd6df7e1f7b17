//! The lines that state something, among headings, frames, quoted source and advice.

use super::lines::{Row, Rows, has_gutter, is_underline};
use super::message::tidy;
use super::places;
use crate::model::Kind;
use crate::rules::{Matcher, Meaning, Rule, Rules, Sight, Wraps};
use crate::text::pattern;

/// A reason is looked for in this many rows.
const MOST_ROWS: usize = 200;
/// A statement that ends in a colon goes on with the next, up to this many in all.
const MOST_JOINED: usize = 4;
const FEWEST_LETTERS: usize = 3;

/// The statement that says why, where the message `heading` says only that something failed.
pub fn behind(heading: &str, rule: &Rule, rows: &Rows, rules: &Rules) -> Option<String> {
    let wording = rules.wording();
    let position = row_of(heading, rows);
    let above = rows.all[..position]
        .iter()
        .rev()
        .map(|row| row.text.as_str());
    if let Some(source) = wording.assertion_behind(heading, above) {
        return Some(source);
    }

    let below = rows_below(position, rows);
    let is_error = |text: &&str| is_error(text, rules);
    if rule.wraps == Some(Wraps::Below) {
        // A quoted program says last what stopped it.
        let statements = in_rows(&below[below.len().saturating_sub(MOST_ROWS)..], rules);
        let last = statements.len().checked_sub(1)?;
        let best = statements.iter().rposition(is_error).unwrap_or(last);
        return whole(&statements[best..]);
    }
    let statements = in_rows(before_stack(below, rules), rules);
    let is_telling = |text: &&str| text.ends_with('.') || is_error(text);
    let best = statements.iter().position(is_telling).unwrap_or(0);
    whole(&statements[best..])
}

/// The first statement under the row that `message` was taken from.
pub fn after(message: &str, rows: &Rows, rules: &Rules) -> Option<String> {
    let below = rows_below(row_of(message, rows), rows);
    whole(&in_rows(before_stack(below, rules), rules))
}

/// What follows a stack is a dump of the error's fields, or other output.
fn before_stack<'a>(rows: &'a [Row], rules: &Rules) -> &'a [Row] {
    let is_frame = |text: &str| rules.wording().is_frame(text);
    let is_before = |row: &&Row| !is_frame(&row.text) && !is_frame(&without_marks(&row.text));
    let count = rows.iter().take(MOST_ROWS).take_while(is_before).count();
    &rows[..count]
}

/// The first of some statements, with those that it introduces.
fn whole(statements: &[&str]) -> Option<String> {
    let mut text = without_marks(statements.first()?);
    for next in statements[1..].iter().take(MOST_JOINED - 1) {
        if !text.ends_with(':') {
            break;
        }
        text = format!("{text} {}", without_marks(next));
    }
    Some(text)
}

/// The position of the row that a message was taken from.
fn row_of(message: &str, rows: &Rows) -> usize {
    let has_message = |row: &Row| row.text.contains(message);
    if has_message(rows.headline()) {
        return rows.headline;
    }
    let position = rows.all.iter().position(has_message);
    position.unwrap_or(rows.headline)
}

/// What a test printed ends at its result, which says no more.
fn rows_below(position: usize, rows: &Rows) -> &[Row] {
    if position < rows.headline {
        &rows.all[position + 1..rows.headline]
    } else {
        &rows.all[position + 1..]
    }
}

pub fn in_rows<'a>(rows: &'a [Row], rules: &Rules) -> Vec<&'a str> {
    let wording = rules.wording();
    let mut statements = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let is_quoted = rows
            .get(index + 1)
            .is_some_and(|next| is_underline(&next.text));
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
    let is_in_box = pattern!(r"^\s*│ \w").is_match(text);
    if letters.count() < FEWEST_LETTERS || (has_gutter(text) && !is_in_box) {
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
        r"^(?:\s|[-*>•×✖✗→│└├╰─▶❌⨯]+ |E |\[(?:ERROR|error)\] |npm (?:error|ERR!) |(?:[Ee]rror|ERROR): )+"
    );
    tidy(&marks.replace(text, ""))
}

/// Whether a rule takes a line for an error by the line alone. A place at its start does not make it one.
fn is_error(text: &str, rules: &Rules) -> bool {
    let text = pattern!(r"^\s*\S+:\d+: ").replace(text, "");
    let taker = matching_rules(&text, Sight::EVERY_RULE, rules).find(|rule| rule.needs.is_none());
    taker.is_some_and(|rule| rule.role == Meaning::Error)
}

/// Whether a rule that knows the line's tool is sure to take it.
pub fn is_known(text: &str, rules: &Rules) -> bool {
    let taker = matching_rules(text, Sight::Far, rules).find(|rule| !rule.may_decline());
    taker.is_some_and(|rule| !rule.guesses())
}

/// The rules that match a line, in the order in which they are tried.
pub fn matching_rules<'a>(
    text: &str,
    sight: Sight,
    rules: &'a Rules,
) -> impl Iterator<Item = &'a Rule> + use<'a> {
    let matches = Matcher::new(rules).all_matches(text, sight);
    matches.into_iter().map(|matched| rules.get(matched.rule))
}
