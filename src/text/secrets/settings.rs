//! A name that says that its value is secret, and the code and sentences that only look like that.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::forms::{MASK, compiled, secret_in};

/// The name, what comes between, and the value.
const SETTING: &str = r"(?x)
    (?<name>
        \b[A-Z0-9_]*(?:TOKEN|SECRET|PASSWORD|PASSWD|API_KEY|ACCESS_KEY)[A-Z0-9_]*
      | [\w.-]*(?i:password|passwd|passphrase|secret|token|credentials?|(?:api|access|private|secret|signing|license|account)[_-]?key)
      | [\w.-]*(?:[_.-](?i:pass|pwd)|[a-z]Pass) | \b(?:pass|_auth) )
    (?<between>\\?[\x22']?\]?(?:[\x20\t]*(?:=>|:=|=)[\x20\t]*|:[\x20\t]+) | \\?[\x22']\x20*:\x20* )
    b?(?:\x22(?<quoted>(?:[^\x22\\]|\\.)+)|\\\x22(?<escaped>[^\\]+)|'(?<secret>[^']+)|(?<bare>[^\s\x22'=:>]\S*))";

/// What source code and messages have after such a name.
const ORDINARY_VALUES: [&str; 14] = [
    "none",
    "null",
    "nil",
    "true",
    "false",
    "undefined",
    "read",
    "write",
    "str",
    "string",
    "&str",
    "str,",
    "string,",
    "string;",
];

/// What a complaint about a password or a variable starts with.
const COMPLAINT_STARTS: &str = "bad cannot contains could does empty environment error expected failed field has \
    incorrect invalid is missing must no not permission required should the this too unable unbound value variable";

pub static SETTINGS: LazyLock<Regex> = LazyLock::new(|| compiled(SETTING));

/// Whether what has the form of a setting in `line` is code, a test's name or a sentence.
pub fn is_ordinary(setting: &Captures, line: &str) -> bool {
    let name = setting["name"].to_lowercase();
    let between = &setting["between"];
    let value = secret_in(setting).map_or("", |value| value.as_str());
    if between.starts_with(':') && !between.contains('=') {
        let before = &line[..setting.get_match().start()];
        let after = &line[setting.get_match().end()..];
        if is_message(before, &name, value, after) {
            return true;
        }
    }
    let is_unquoted = setting.name("bare").is_some();
    is_unquoted && is_ordinary_value(value, &name, between)
}

/// Whether `name: value`, with the text around it, is a test's result, a parser's complaint or a sentence.
fn is_message(before: &str, name: &str, value: &str, after: &str) -> bool {
    let is_failure = value.ends_with("Error") || value == "assert";
    let is_test = before.ends_with("::") || (name.starts_with("test") && is_failure);
    if is_test || name == "pass" {
        return true;
    }
    let follows_word = before.trim_end().ends_with(char::is_alphabetic) && before.trim().len() > 1;
    if !follows_word {
        return false;
    }
    let is_word = value
        .chars()
        .all(|character| character.is_alphabetic() || character == '_');
    let is_parser_token = name == "token" && (is_word || value.len() < 8);
    let goes_on_in_words = after
        .strip_prefix(' ')
        .is_some_and(|rest| rest.starts_with(char::is_lowercase));
    // A password is often a plain word, but seldom one that starts a complaint.
    let may_be_password = name.contains("pass") || name.contains('_');
    let may_start_sentence = if may_be_password {
        starts_complaint(value)
    } else {
        is_word
    };
    is_parser_token || (may_start_sentence && goes_on_in_words)
}

fn starts_complaint(word: &str) -> bool {
    let mut starts = COMPLAINT_STARTS.split_whitespace();
    starts.any(|start| start.eq_ignore_ascii_case(word))
}

fn is_ordinary_value(value: &str, name: &str, between: &str) -> bool {
    let lower = value.to_lowercase();
    let is_variable = value.strip_prefix('$').is_some_and(|rest| {
        rest.starts_with(|next: char| next == '{' || next.is_ascii_uppercase())
    });
    let repeats_name = name.rsplit('.').next() == Some(lower.trim_end_matches([',', ';', ')']));
    let is_call = between.contains(' ')
        && value.contains(['(', '[', '{'])
        && value.ends_with([')', ']', '}', ';', ',', '(', '{']);
    let is_count = name.ends_with('s')
        && !name.ends_with("ss")
        && value.trim_end_matches(',').parse::<u64>().is_ok();
    value.starts_with(MASK)
        || ORDINARY_VALUES.contains(&lower.as_str())
        || is_variable
        || repeats_name
        || is_call
        || is_count
}
