//! Characters that must not reach a terminal, and what is shown in their place.

use std::borrow::Cow;

const NO_BREAK_SPACE: char = '\u{a0}';

/// Characters that a terminal would act on, or that reorder or hide what follows.
pub fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{feff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A browser copies spaces as no-break spaces, so those are read as plain ones.
pub fn with_plain_space(character: char) -> char {
    if character == NO_BREAK_SPACE {
        ' '
    } else {
        character
    }
}

/// A name or message from outside, with each character that a terminal would act on replaced.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    text.chars().map(inert_character).collect()
}

fn inert_character(character: char) -> char {
    if !is_hidden(character) {
        character
    } else if character.is_whitespace() {
        ' '
    } else {
        char::REPLACEMENT_CHARACTER
    }
}

/// A line as it is in the file, with each control character and stray byte spelled out.
pub fn escaped(raw: &[u8]) -> String {
    let mut text = String::new();
    for chunk in raw.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\0'..' ' => text.extend(['^', char::from(character as u8 + b'@')]),
                _ if is_hidden(character) => text.extend(character.escape_unicode()),
                _ => text.push(character),
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}
