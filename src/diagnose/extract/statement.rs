//! Finds statements: lines that could be a reason, unlike headings, frames, quoted source, progress and advice.

use super::lines::{FindingLines, LogLine, has_gutter, is_underline};
use super::message::tidy;
use super::places;
use crate::model::Kind;
use crate::rules::{Rule, RuleRole, Rules, WindowReach, Wraps};
use crate::text::pattern;

/// A reason is searched for in this many lines.
const MOST_LINES: usize = 200;
/// A statement that ends in a colon is joined with the next, up to this many in all.
const MOST_JOINED: usize = 4;
const FEWEST_LETTERS: usize = 3;

/// The reason behind a hollow `heading`, which says only that something failed.
pub fn reason_for(
    heading: &str,
    rule: &Rule,
    lines: &FindingLines,
    rules: &Rules,
) -> Option<String> {
    let wording = rules.wording();
    let position = line_of(heading, lines);
    let above = lines.all[..position]
        .iter()
        .rev()
        .map(|line| line.text.as_str());
    if let Some(source) = wording.assertion_behind(heading, above) {
        return Some(source);
    }

    let below = lines_below(position, lines);
    let is_error = |text: &&str| is_error(text, rules);
    if rule.wraps == Some(Wraps::Below) {
        // A quoted program prints the error that stopped it last.
        let statements = in_lines(&below[below.len().saturating_sub(MOST_LINES)..], rules);
        let last = statements.len().checked_sub(1)?;
        let best = statements.iter().rposition(is_error).unwrap_or(last);
        return join_introduced(&statements[best..]);
    }
    let statements = in_lines(before_stack(below, rules), rules);
    let is_likely_reason = |text: &&str| text.ends_with('.') || is_error(text);
    let best = statements.iter().position(is_likely_reason).unwrap_or(0);
    join_introduced(&statements[best..])
}

/// The first statement under the line that `message` was taken from.
pub fn first_after(message: &str, lines: &FindingLines, rules: &Rules) -> Option<String> {
    let below = lines_below(line_of(message, lines), lines);
    join_introduced(&in_lines(before_stack(below, rules), rules))
}

/// The lines before the first frame. After a stack comes only a dump of the error's fields, or other output.
fn before_stack<'a>(lines: &'a [LogLine], rules: &Rules) -> &'a [LogLine] {
    let is_frame = |text: &str| rules.wording().is_frame(text);
    let is_before =
        |line: &&LogLine| !is_frame(&line.text) && !is_frame(&without_marks(&line.text));
    let count = lines.iter().take(MOST_LINES).take_while(is_before).count();
    &lines[..count]
}

/// The first statement, joined with the next for as long as it ends in a colon.
fn join_introduced(statements: &[&str]) -> Option<String> {
    let mut text = without_marks(statements.first()?);
    for next in statements[1..].iter().take(MOST_JOINED - 1) {
        if !text.ends_with(':') {
            break;
        }
        text = format!("{text} {}", without_marks(next));
    }
    Some(text)
}

/// The index of the line that a message was taken from.
fn line_of(message: &str, lines: &FindingLines) -> usize {
    let has_message = |line: &LogLine| line.text.contains(message);
    if has_message(lines.headline()) {
        return lines.headline;
    }
    let position = lines.all.iter().position(has_message);
    position.unwrap_or(lines.headline)
}

/// The lines below `position`. A test's output ends before the headline, which is only its result.
fn lines_below(position: usize, lines: &FindingLines) -> &[LogLine] {
    if position < lines.headline {
        &lines.all[position + 1..lines.headline]
    } else {
        &lines.all[position + 1..]
    }
}

/// The statements among `lines`, without source that is underlined or printed under a frame.
pub fn in_lines<'a>(lines: &'a [LogLine], rules: &Rules) -> Vec<&'a str> {
    let wording = rules.wording();
    let mut statements = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let is_quoted = lines
            .get(index + 1)
            .is_some_and(|next| is_underline(&next.text));
        let is_in_frame = index > 0 && wording.ends_frame(&lines[index - 1].text, &line.text);
        if !is_quoted && !is_in_frame && is_statement(&line.text, rules) {
            statements.push(line.text.as_str());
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

/// A line without its leading bullet, level or word `error`, such as `× `, `E ` or `npm ERR! `.
fn without_marks(text: &str) -> String {
    let marks = pattern!(
        r"^(?:\s|[-*>•×✖✗→│└├╰─▶❌⨯]+ |E |\[(?:ERROR|error)\] |npm (?:error|ERR!) |(?:[Ee]rror|ERROR): )+"
    );
    tidy(&marks.replace(text, ""))
}

/// Whether a rule takes a line for an error without seeing its neighbours. A leading `file:12: ` does not count.
fn is_error(text: &str, rules: &Rules) -> bool {
    let text = pattern!(r"^\s*\S+:\d+: ").replace(text, "");
    let winner =
        matching_rules(&text, WindowReach::EVERY_RULE, rules).find(|rule| rule.needs.is_none());
    winner.is_some_and(|rule| rule.role == RuleRole::Error)
}

/// Whether a line is sure to be matched by a tool's own rule, and not by a general one.
pub fn has_specific_rule(text: &str, rules: &Rules) -> bool {
    let winner = matching_rules(text, WindowReach::Far, rules).find(|rule| !rule.may_decline());
    winner.is_some_and(|rule| !rule.is_guess())
}

/// The rules that match a line, in the order in which they are tried.
pub fn matching_rules<'a>(
    text: &'a str,
    window_reach: WindowReach,
    rules: &'a Rules,
) -> impl Iterator<Item = &'a Rule> + use<'a> {
    let matches = rules.matches(text, window_reach);
    matches.map(|matched| rules.get(matched.rule))
}
