//! Builds a finding's one-line message, with the reason first.

use super::lines::FindingLines;
use super::{python, statement, symbols};
use crate::line::tag_length;
use crate::model::Values;
use crate::rules::{Grammar, Groups, Rule, RuleRole, Rules, Wording, fill_template};
use crate::text::pattern;
use crate::text::width::clip;

pub const LONGEST: usize = 400;
/// A heading of up to this many words is dropped once its reason is found, unless it names a file or a symbol.
const LONGEST_EMPTY_HEADING: usize = 6;
/// The groups that say which test failed, and not why.
const NAME_GROUPS: [&str; 4] = ["test", "case", "scope", "file"];

pub struct FindingMessage {
    pub text: String,
    /// For a test's failure: the text without the test's name, if that leaves any.
    pub reason: Option<String>,
    /// The text says that something failed, but not what is wrong.
    pub is_hollow: bool,
}

/// A finding's lines, with the groups and values that its rule captured.
pub struct RuleMatch<'a> {
    pub rules: &'a Rules,
    pub rule: &'a Rule,
    pub groups: &'a Groups<'a>,
    pub lines: &'a FindingLines,
    pub values: Option<&'a Values>,
}

impl RuleMatch<'_> {
    /// The message of a finding that names no test.
    pub fn message(&self) -> FindingMessage {
        let (mut text, mut is_hollow) = self.most_specific(&self.rule_message());
        if let Some(handled) = python::handled(self.lines, self.rules.wording()) {
            if is_hollow {
                text = with_context(handled, &text, true);
                is_hollow = self.is_hollow(handled);
            } else if !text.contains(handled) {
                text = format!("{text} (while handling {})", clip(handled, LONGEST / 2));
            }
        }
        FindingMessage {
            text,
            reason: None,
            is_hollow,
        }
    }

    /// The message of a test's failure: the test's name, then the reason.
    pub fn message_of_test(&self) -> FindingMessage {
        let rule_message = self.rule_message();
        let rule_reason = self.rule_reason();
        let Some(first_reason) = rule_reason.clone().or_else(|| self.reason_below()) else {
            let name = self.groups.get("test").unwrap_or(&rule_message);
            let rest = rule_message.replacen(name, "", 1);
            return FindingMessage {
                is_hollow: rest.is_empty() || self.is_hollow(&rest),
                text: rule_message,
                reason: None,
            };
        };
        let (reason, is_hollow) = self.most_specific(&first_reason);
        let text = if let Some(name) = rule_message.strip_suffix(&first_reason) {
            format!("{name}{reason}")
        } else if rule_reason.as_ref() == Some(&reason) {
            // The rule's template has the reason in it, though not at its end.
            rule_message
        } else {
            format!("{rule_message}: {reason}")
        };
        FindingMessage {
            text,
            reason: Some(reason),
            is_hollow,
        }
    }

    /// The message that the rule itself gives: its template, its group `message`, or else the headline.
    pub fn rule_message(&self) -> String {
        let mut message = match &self.rule.message {
            Some(template) => self.groups.fill(template),
            None => self.groups.get("message").unwrap_or_default().to_owned(),
        };
        if self.rule.extent.grammar == Some(Grammar::Prose) {
            message = first_sentence(&message, self.lines, self.rule);
        }
        if message.trim().is_empty() {
            message.clone_from(&self.lines.headline().text);
        }
        tidy(&message)
    }

    /// The rule's message without the test's name. `None` if nothing else was captured.
    fn rule_reason(&self) -> Option<String> {
        if self.rule.summary && self.groups.get("detail").is_none() {
            return None;
        }
        let mut has_reason = false;
        let template = self.rule.message.as_deref().unwrap_or("$message");
        let reason = fill_template(template, |name| {
            if NAME_GROUPS.contains(&name) {
                return None;
            }
            has_reason |= self.groups.get(name).is_some();
            self.groups.get(name)
        });
        has_reason.then(|| tidy(&reason))
    }

    /// A reason from the lines under a test's name, for when the rule captures none.
    fn reason_below(&self) -> Option<String> {
        if self.rule.summary || self.rule.is_custom {
            return None;
        }
        let headline = &self.lines.headline().text;
        let below = || statement::first_after(headline, self.lines, self.rules);
        let reason = self.root_cause().or_else(below)?;
        (!headline.contains(&reason)).then_some(reason)
    }

    /// The most specific statement behind `rule_message`, and whether even that is hollow.
    fn most_specific(&self, rule_message: &str) -> (String, bool) {
        if self.rule.role != RuleRole::Error {
            return (rule_message.to_owned(), false);
        }
        let is_hollow = self.is_hollow(rule_message);
        if let Some(root) = self.root_cause()
            && !rule_message.contains(&root)
        {
            // An exception's class alone says less than a sentence that wraps it.
            let is_only_a_name = !root.contains([' ', ':']);
            if self.is_hollow(&root) || (is_only_a_name && !is_hollow) {
                let chain = format!("{}; caused by {root}", clip(rule_message, LONGEST / 2));
                return (chain, is_hollow);
            }
            return (with_context(&root, rule_message, is_hollow), false);
        }
        // A user's own template is never replaced.
        let has_user_template = self.rule.is_custom && self.rule.message.is_some();
        if is_hollow && !has_user_template {
            let stated = || statement::reason_for(rule_message, self.rule, self.lines, self.rules);
            return match self.values.and_then(describe_difference).or_else(stated) {
                Some(reason) => (with_context(&reason, rule_message, true), false),
                None => (rule_message.to_owned(), true),
            };
        }
        let whole = self.completed(rule_message);
        let is_name_alone = whole.ends_with(':') && !whole.contains(' ');
        (whole, is_name_alone && !has_user_template)
    }

    fn is_hollow(&self, text: &str) -> bool {
        self.rules.wording().is_hollow(self.rule.kind, text)
    }

    /// Completes a message that ends in a colon with the next statement, or else with the compared values.
    fn completed(&self, start: &str) -> String {
        let values = || self.values.and_then(describe_difference);
        if start.ends_with(':')
            && let Some(rest) =
                statement::first_after(start, self.lines, self.rules).or_else(values)
        {
            return format!("{start} {rest}");
        }
        start.to_owned()
    }

    /// The innermost of a chain of causes.
    fn root_cause(&self) -> Option<String> {
        if self.rule.once.is_some() {
            return None;
        }
        let named = self.groups.get("cause").map(str::to_owned);
        let root = named.or_else(|| innermost_error(self.lines, self.rules.wording()))?;
        Some(self.completed(&tidy(&root)))
    }
}

/// The innermost error of a chain: the first in a Python traceback, or else the last `Caused by:`.
fn innermost_error(lines: &FindingLines, wording: &Wording) -> Option<String> {
    if let Some(exception) = python::first_cause(lines, wording) {
        return Some(exception.to_owned());
    }
    let mut from_bottom = lines.below_headline().iter().rev();
    from_bottom.find_map(|line| wording.caused_by(&line.text))
}

/// `expected 3, got 4` for an assertion's values. Of values with several lines, the first line that differs.
fn describe_difference(values: &Values) -> Option<String> {
    let mut expected: Vec<&str> = values.expected.lines().map(str::trim).collect();
    let mut actual: Vec<&str> = values.actual.lines().map(str::trim).collect();
    if expected.len() != 1 || actual.len() != 1 {
        drop_shared_ends(&mut expected, &mut actual);
    }
    let shown = |lines: &[&str]| Some(clip(lines.first()?.trim_end_matches(','), LONGEST / 4));
    match (shown(&expected), shown(&actual)) {
        (Some(expected), Some(actual)) => Some(format!("expected {expected}, got {actual}")),
        (Some(expected), None) => Some(format!("missing {expected}")),
        (None, Some(actual)) => Some(format!("unexpected {actual}")),
        (None, None) => None,
    }
}

/// Takes off the lines that both sides end with, and then those that both start with.
fn drop_shared_ends<'a>(left: &mut Vec<&'a str>, right: &mut Vec<&'a str>) {
    while !left.is_empty() && left.last() == right.last() {
        left.pop();
        right.pop();
    }
    let pairs = left.iter().zip(right.iter());
    let shared = pairs.take_while(|(one, other)| one == other).count();
    left.drain(..shared);
    right.drain(..shared);
}

/// `reason (outer)`, or the reason alone if `outer` is a short heading that names no file or symbol.
fn with_context(reason: &str, outer: &str, is_heading: bool) -> String {
    let names_something = pattern!(r#"['"`/\\_]|\w[.:-]\w|[a-z][A-Z]"#).is_match(outer);
    let is_brief = outer.split(' ').count() <= LONGEST_EMPTY_HEADING;
    if is_heading && is_brief && !names_something {
        return reason.to_owned();
    }
    let outer = outer.trim_end_matches([':', '.']);
    format!("{reason} ({})", clip(outer, LONGEST / 2))
}

/// Joins `start` with the wrapped lines below it, to the end of a sentence. Those must be indented, unless the rule has
/// a `through`. After a blank line the sentence goes on only if it is plainly unfinished.
fn first_sentence(start: &str, lines: &FindingLines, rule: &Rule) -> String {
    let mut sentence = start.trim().to_owned();
    let mut follows_blank = false;
    for line in lines.below_headline() {
        let text = line.text.trim();
        if text.is_empty() {
            follows_blank = true;
            continue;
        }
        let is_quoted = line.text.starts_with("    ");
        let goes_on = sentence.ends_with(':') || is_quoted || text.starts_with(char::is_lowercase);
        let has_ended =
            sentence.ends_with(['.', '!']) || (follows_blank && !sentence.is_empty() && !goes_on);
        let is_wrapped = line.text.starts_with(' ') || rule.extent.through.is_some();
        if has_ended || !is_wrapped || sentence.len() > LONGEST {
            break;
        }
        sentence = format!("{sentence} {text}").trim_start().to_owned();
        follows_blank = false;
    }
    sentence
}

/// A message without a CI's tag or tabs, and with readable symbols. It is not clipped yet.
pub fn tidy(message: &str) -> String {
    let bare = message[tag_length(message)..]
        .trim_start_matches(": ")
        .trim();
    symbols::tidy(bare).replace('\t', " ")
}
