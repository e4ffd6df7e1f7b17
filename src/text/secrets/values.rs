//! What stands where a secret might: where it ends, and whether it is a placeholder or a sentence.

use crate::text::pattern;

pub const MASK: &str = "***";

/// What source code and messages have in a secret's place.
const EMPTY_VALUES: &str = "none null nil <nil> true false undefined read write str &str string";

/// What a sentence about a password, a variable or an option goes on with.
const PROSE_STARTS: &str = "and argument assert assertion authentication bad bcrypt broken called can cannot connection contains \
    context could dial did does environment error exceeded exec exit expected field flag for from got \
    has header illegal in inappropriate instead is malformed must needs no not open operation option or \
    parameter permission requires should terminal the this thrown timed to too unable unbound unexpected \
    unknown unsupported value variable was";

/// Words that are a whole message.
const OUTCOMES: &str = "aborted canceled cancelled denied empty eof expired failed forbidden incorrect interrupted invalid \
    mismatch missing refused rejected required revoked timeout unauthorized unset";

pub fn is_among(words: &str, word: &str) -> bool {
    let mut words = words.split_whitespace();
    words.any(|known| known.eq_ignore_ascii_case(word))
}

/// An unquoted value without the punctuation of the list, map or string that it is in.
pub fn without_closers(value: &str) -> &str {
    value.trim_end_matches([',', ';', ':', ')', ']', '}', '\'', '"', '\\'])
}

/// Whether a value only stands for a secret, or for none. `lead` is the name or the option before it.
pub fn is_placeholder(value: &str, lead: &str) -> bool {
    let stand_in = pattern!(
        r"^(?:\$\{[\w.]+(?::?[-?+][^}]*)?\}?|\$[A-Z][A-Z0-9_]*|<[a-zA-Z_-]+>)$|^(?:\$\{\{|\.\.?/|~/)"
    );
    // As in a program's usage: `--api-key API_KEY`.
    let name = lead.trim_end().replace('-', "_").to_uppercase();
    let repeats_name = lead.ends_with(' ') && name.ends_with(&format!("_{value}"));
    value.is_empty()
        || value.starts_with(MASK)
        || is_among(EMPTY_VALUES, value)
        || is_among(OUTCOMES, value)
        || stand_in.is_match(value)
        || value.ends_with(".pem")
        || repeats_name
}

/// Whether the rest of a line reads as an error's message.
pub fn starts_prose(rest: &str) -> bool {
    let error = pattern!(
        r"^(?:[\w.$]*(?:Error|Exception|Failure|Warning)(?:[:(\s]|$)|(?:expect|assert\w*!?)\(|[45]\d\d \(?(?:Unauthori|Forbidden|Bad |Not |Too |Proxy |Client |Internal |Service |Gateway ))"
    );
    let first_word = rest.split_once([' ', ':']).map(|(word, _)| word);
    let is_prose = |word| is_among(PROSE_STARTS, word) || is_among(OUTCOMES, word);
    error.is_match(rest) || first_word.is_some_and(is_prose)
}

/// Whether a value is unlike any word or number, and so is a secret wherever it stands.
pub fn is_peculiar(value: &str) -> bool {
    const SHORTEST: usize = 8;
    value.len() >= SHORTEST
        && value.contains(char::is_alphabetic)
        && value.contains(char::is_numeric)
        && !value.contains('`')
}
