//! ASCII replacements for the symbols that whyred draws.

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
