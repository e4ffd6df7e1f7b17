//! Stand-ins for a terminal that shows only ASCII.

/// One character for one, so that columns stay where they are.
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
