//! Stand-ins for characters that a terminal must not get, or cannot show.

use std::borrow::Cow;

const NO_BREAK_SPACE: char = '\u{a0}';

/// Whether a character is a control, a byte order mark, or a bidirectional override that reorders what follows.
pub fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{feff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Turns a no-break space into a plain one, since text copied from a browser is full of them.
pub fn with_plain_space(character: char) -> char {
    if character == NO_BREAK_SPACE {
        ' '
    } else {
        character
    }
}

/// Makes untrusted text safe to print, by replacing each character that a terminal would act on.
pub fn sanitized(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    text.chars().map(sanitized_character).collect()
}

fn sanitized_character(character: char) -> char {
    if !is_hidden(character) {
        character
    } else if character.is_whitespace() {
        ' '
    } else {
        char::REPLACEMENT_CHARACTER
    }
}

/// A raw line with its controls and invalid bytes spelled out, as in `^[` and `\xe9`.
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

/// Replaces one character with one, so that columns stay aligned.
pub fn stand_in(character: char) -> char {
    match character {
        _ if character.is_ascii() => character,
        '✗' | '×' | '⨯' | '✕' | '✘' => 'x',
        '✓' | '✔' | '╭' | '╮' | '╰' | '╯' | '├' | '┤' | '┬' | '┴' => '+',
        '●' | '•' | '◆' => '*',
        '⊘' => '/',
        '─' | '–' | '—' => '-',
        '│' => '|',
        '⏎' => '$',
        '┃' | '█' | '■' | '▌' => '#',
        '▁' => '_',
        '▂' => '-',
        '▃' | '▄' => '=',
        '▅' | '▆' => '*',
        '▇' => '#',
        '▸' | '›' | '→' => '>',
        '▾' | '↓' => 'v',
        '↑' => '^',
        '‹' | '←' | '↳' => '<',
        '·' => '.',
        '…' => '~',
        '▲' => 'w',
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        _ => '?',
    }
}

/// Breaks up the commands that Azure Pipelines and older runners act on anywhere in a line.
pub fn defused(text: &str) -> String {
    text.replace("##[", "## [").replace("##vso[", "## vso[")
}
