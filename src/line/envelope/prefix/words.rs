//! The words in a prefix that are not a stream's name: levels, channels and verdicts.

const FATAL_LEVELS: [&str; 3] = ["fatal", "fata", "ftl"];
const ERROR_LEVELS: [&str; 10] = [
    "error", "erro", "eror", "err", "critical", "crit", "severe", "emerg", "panic", "dpanic",
];
const WARNING_LEVELS: [&str; 3] = ["warning", "warn", "wrn"];
const QUIET_LEVELS: [&str; 9] = [
    "info", "inf", "debug", "debu", "dbg", "trace", "notice", "verbose", "fine",
];
const CHANNELS: [&str; 2] = ["stdout", "stderr"];
/// Words with which a tool starts its own lines. Removing them would lose meaning.
const VERDICTS: [&str; 14] = [
    "ok", "pass", "passed", "fail", "failed", "failure", "skip", "skipped", "run", "note", "help",
    "hint", "e", "w",
];

const LONGEST_WORD: usize = "critical".len();

#[inline(always)]
fn is_among(words: &[&str], text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let is_word = |word: &&str| word.as_bytes().eq_ignore_ascii_case(text);
    text.len() <= LONGEST_WORD && words.iter().any(is_word)
}

pub fn is_level(text: &[u8]) -> bool {
    is_among(&QUIET_LEVELS, text) || level_label(text).is_some()
}

/// The label that replaces a level when its envelope is removed. Levels below a warning get none.
pub fn level_label(text: &[u8]) -> Option<&'static str> {
    if is_among(&FATAL_LEVELS, text) {
        Some("[FATAL] ")
    } else if is_among(&ERROR_LEVELS, text) {
        Some("[ERROR] ")
    } else if is_among(&WARNING_LEVELS, text) {
        Some("[WARNING] ")
    } else {
        None
    }
}

/// Ruby's logger spells its level out after the initial: `F, [10:00:00] FATAL -- : text`.
pub fn without_repeated_level<'a>(text: &'a [u8], label: &str) -> &'a [u8] {
    let from_word = text.trim_ascii_start();
    let letters = from_word
        .iter()
        .take_while(|byte| byte.is_ascii_uppercase());
    let (word, rest) = from_word.split_at(letters.count());
    match rest.strip_prefix(b" -- ") {
        Some(rest) if level_label(word) == Some(label) => rest.strip_prefix(b": ").unwrap_or(rest),
        _ => text,
    }
}

/// The level that one capital stands for.
pub fn level_of_initial(text: &[u8]) -> Option<&'static [u8]> {
    match text {
        b"F" => Some(b"fatal"),
        b"E" | b"C" => Some(b"error"),
        b"W" => Some(b"warning"),
        b"I" | b"N" => Some(b"info"),
        b"D" | b"V" | b"T" => Some(b"debug"),
        _ => None,
    }
}

/// How a level is written where it has no column of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LevelSpelling {
    /// A word in capitals. In lower case, such a word may only name a channel.
    Word,
    /// glog's initial before the date: `E0501`.
    DatedInitial,
    /// One capital, as in logcat's `E/Tag` and Tornado's `[E 10:00:00 web:12]`.
    Initial,
}

impl LevelSpelling {
    /// The first level in `prefix` that has this spelling, as a word.
    pub fn level_in(self, prefix: &[u8]) -> Option<&[u8]> {
        let mut words = prefix.split(|byte| !byte.is_ascii_alphanumeric());
        match self {
            Self::Word => {
                let mut words = prefix.split(|byte| !byte.is_ascii_alphabetic());
                words.find(|word| is_in_capitals(word) && is_level(word))
            }
            Self::DatedInitial => words.find_map(level_before_date),
            Self::Initial => words.find_map(level_of_initial),
        }
    }
}

/// Matches an initial and a date, with or without the year: "E0501" and "E20260501"
fn level_before_date(word: &[u8]) -> Option<&'static [u8]> {
    let (initial, date) = word.split_at_checked(1)?;
    if !matches!(date.len(), 3 | 4 | 6 | 8) || !date.iter().all(u8::is_ascii_digit) {
        return None;
    }
    level_of_initial(initial)
}

/// Matches: "PASS", "FAIL" and the like
pub fn is_upper_case_verdict(text: &[u8]) -> bool {
    is_in_capitals(text) && is_among(&VERDICTS, text)
}

fn is_in_capitals(word: &[u8]) -> bool {
    word.len() > 1 && word.iter().all(u8::is_ascii_uppercase)
}

pub fn is_channel(text: &[u8]) -> bool {
    is_among(&CHANNELS, text)
}

/// Whether a word or a bracket's text could name a stream. `12/340`, ` 42%` and `-----` could not.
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
