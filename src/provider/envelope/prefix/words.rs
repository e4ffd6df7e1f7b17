//! The words in a prefix that name no producer.

const ERROR_LEVELS: [&str; 8] = [
    "error", "err", "fatal", "ftl", "critical", "crit", "severe", "panic",
];
const WARNING_LEVELS: [&str; 3] = ["warning", "warn", "wrn"];
const QUIET_LEVELS: [&str; 8] = [
    "info", "inf", "debug", "dbg", "trace", "notice", "verbose", "fine",
];
const CHANNELS: [&str; 2] = ["stdout", "stderr"];
/// A tool starts its own lines with these, and they mean something there.
const VERDICTS: [&str; 14] = [
    "ok", "pass", "passed", "fail", "failed", "failure", "skip", "skipped", "run", "note", "help",
    "hint", "e", "w",
];

fn is_among(words: &[&str], text: &[u8]) -> bool {
    const LONGEST_WORD: usize = 8;
    let text = text.trim_ascii();
    if text.len() > LONGEST_WORD {
        return false;
    }
    words
        .iter()
        .any(|word| word.as_bytes().eq_ignore_ascii_case(text))
}

pub fn is_level(text: &[u8]) -> bool {
    is_among(&QUIET_LEVELS, text) || level_mark(text).is_some()
}

/// What stays in front of a line of this level when its envelope comes off.
pub fn level_mark(text: &[u8]) -> Option<&'static str> {
    if is_among(&ERROR_LEVELS, text) {
        Some("[ERROR] ")
    } else if is_among(&WARNING_LEVELS, text) {
        Some("[WARNING] ")
    } else {
        None
    }
}

/// The first level in capitals, wherever it stands. In lower case such a word may only name a channel.
pub fn level_among(text: &[u8]) -> Option<&[u8]> {
    let mut words = text.split(|byte| !byte.is_ascii_alphabetic());
    words.find(|word| is_in_capitals(word) && is_level(word))
}

/// `PASS`, `FAIL` and the like.
pub fn is_loud_verdict(text: &[u8]) -> bool {
    is_in_capitals(text) && is_among(&VERDICTS, text)
}

fn is_in_capitals(word: &[u8]) -> bool {
    word.len() > 1 && word.iter().all(u8::is_ascii_uppercase)
}

pub fn is_channel(text: &[u8]) -> bool {
    is_among(&CHANNELS, text)
}

/// Whether a word or a bracket's text could be the name of a producer. `12/340`, ` 42%` and `-----` could not.
pub fn may_be_name(text: &[u8]) -> bool {
    let is_in_number = |byte: &u8| byte.is_ascii_digit() || *byte == b',';
    let is_number = !text.is_empty() && text.iter().all(is_in_number);
    let means_something = is_level(text) || is_channel(text) || is_among(&VERDICTS, text);
    (has_letter(text) || is_number) && !means_something
}

pub fn has_letter(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_alphabetic)
        || String::from_utf8_lossy(text).contains(char::is_alphabetic)
}
