//! Recognises the long command lines that a verbose build echoes.

use memchr::memchr2_iter;

const SHORTEST: usize = 300;
const FEWEST_OPTIONS: usize = 4;

pub fn is_command(text: &str) -> bool {
    text.len() >= SHORTEST && has_many_options(text.as_bytes()) && !is_diagnostic(text)
}

/// Options start with a dash, or on Windows with a slash and a letter.
fn has_many_options(text: &[u8]) -> bool {
    let starts_an_option = |&offset: &usize| {
        let starts_a_word = text[..offset].ends_with(b" ");
        let letter_follows = text.get(offset + 1).is_some_and(u8::is_ascii_alphabetic);
        starts_a_word && (text[offset] == b'-' || letter_follows)
    };
    let options = memchr2_iter(b'-', b'/', text).filter(starts_an_option);
    options.take(FEWEST_OPTIONS).count() == FEWEST_OPTIONS
}

/// A diagnostic that quotes a long command is not itself a command.
fn is_diagnostic(text: &str) -> bool {
    [" error: ", " warning: ", " note: "]
        .iter()
        .any(|level| text.contains(level))
}
