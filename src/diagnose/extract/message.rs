//! A finding's message.

use super::neighbours::Rows;
use super::{symbols, trace};
use crate::diagnose::lines::tag_length;
use crate::diagnose::rules::{Grammar, Groups, Rule, Wording, template};
use crate::text::width::clip;

pub const LONGEST: usize = 400;
/// The groups that say which test failed, and not why.
const NAMING: [&str; 4] = ["test", "case", "scope", "file"];

/// What the rule makes of the finding's lines, with their root cause.
pub fn compose(rule: &Rule, groups: &Groups, rows: &Rows, wording: &Wording) -> String {
    let mut message = match &rule.message {
        Some(template) => template::fill(template, groups),
        None => groups.get("message").unwrap_or_default().to_owned(),
    };
    if rule.reach.grammar == Some(Grammar::Prose) {
        message = first_sentence(&message, rows);
    }
    if message.trim().is_empty() {
        message.clone_from(&rows.all[rows.headline].text);
    }
    tidy(&with_root_cause(message, rule, rows, wording))
}

/// The message of a test's failure without the test's name, if it says any more than that.
pub fn reason(rule: &Rule, groups: &Groups, rows: &Rows, wording: &Wording) -> Option<String> {
    if rule.summary && groups.get("detail").is_none() {
        return None;
    }
    let mut says_why = false;
    let template = rule.message.as_deref().unwrap_or("$message");
    let reason = template::fill_with(template, |name| {
        if NAMING.contains(&name) {
            return None;
        }
        says_why |= groups.get(name).is_some();
        groups.get(name)
    });
    if !says_why {
        return None;
    }
    Some(tidy(&with_root_cause(reason, rule, rows, wording)))
}

fn with_root_cause(message: String, rule: &Rule, rows: &Rows, wording: &Wording) -> String {
    if rule.once.is_none()
        && let Some(root) = trace::root_cause(rows, wording)
        && !message.contains(&root)
    {
        return format!("{}; caused by {root}", clip(message.trim(), LONGEST / 2));
    }
    message
}

/// `start` and the indented lines below it, as far as the end of a sentence. After a blank line the sentence goes on
/// only if it is plainly unfinished.
fn first_sentence(start: &str, rows: &Rows) -> String {
    let mut sentence = start.trim().to_owned();
    let mut follows_blank = false;
    for row in &rows.all[rows.headline + 1..] {
        let text = row.text.trim();
        if text.is_empty() {
            follows_blank = true;
            continue;
        }
        let is_quoted = row.text.starts_with("    ");
        let goes_on = sentence.ends_with(':') || is_quoted || text.starts_with(char::is_lowercase);
        let has_ended =
            sentence.ends_with(['.', '!']) || (follows_blank && !sentence.is_empty() && !goes_on);
        if has_ended || !row.text.starts_with(' ') || sentence.len() > LONGEST {
            break;
        }
        sentence = format!("{sentence} {text}").trim_start().to_owned();
        follows_blank = false;
    }
    sentence
}

/// The message as it is shown, but whole.
pub fn tidy(message: &str) -> String {
    let bare = message[tag_length(message)..]
        .trim_start_matches(": ")
        .trim();
    symbols::tidy(bare).replace('\t', " ")
}
