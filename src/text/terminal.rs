//! A terminal emulator that is one line high. It keeps colours, applies overwrites and drops every other escape.

use std::ops::Range;

use super::encoding::decode;
use super::printable::{is_hidden, with_plain_space};

/// How `gh` and `cat -v` write the start of a control sequence.
pub const CARET_CSI: &str = "^[[";
/// The control sequence introducer.
pub const CSI: &str = "\x1b[";

/// How far an escape may move the cursor past the text, so that a few bytes cannot ask for much memory.
const MOST_PADDING: usize = 256;
const BACKSPACE: u8 = 0x08;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    Indexed(u8),
    Rgb(u8, u8, u8),
}

/// A character's look, as SGR escapes set it. Blink and conceal are left out, so that a log cannot hide its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub foreground: Option<Colour>,
    pub background: Option<Colour>,
    pub bold: bool,
    pub dim: bool,
    pub italic: bool,
    pub underline: bool,
    pub reverse: bool,
}

#[derive(Debug, Default)]
pub struct Styled {
    /// The visible text. Its only control character is tab.
    pub text: String,
    /// The parts of `text` that have a style other than the default, in order.
    pub styles: Vec<(Range<usize>, Style)>,
}

impl Styled {
    fn push(&mut self, character: char, style: Style) {
        let start = self.text.len();
        self.text.push(character);
        let end = self.text.len();
        if let Some((range, last_style)) = self.styles.last_mut()
            && range.end == start
            && *last_style == style
        {
            range.end = end;
        } else if style != Style::default() {
            self.styles.push((start..end, style));
        }
    }

    pub fn append(&mut self, more: Self) {
        let offset = self.text.len();
        self.text.push_str(&more.text);
        for (range, style) in more.styles {
            self.styles
                .push((offset + range.start..offset + range.end, style));
        }
    }
}

pub fn styled(raw: &[u8]) -> Styled {
    let mut text = decode(raw);
    if text.contains(CARET_CSI) {
        text = text.replace(CARET_CSI, CSI).into();
    }
    let mut row = TerminalRow {
        furthest_column: text.len() + MOST_PADDING,
        ..TerminalRow::default()
    };
    // A new parser for each line: an unterminated sequence must not swallow the next one.
    vte::Parser::new().advance(&mut row, text.as_bytes());

    let mut line = Styled::default();
    for (character, style) in row.cells {
        line.push(character, style);
    }
    line
}

#[derive(Default)]
struct TerminalRow {
    cells: Vec<(char, Style)>,
    cursor: usize,
    saved_cursor: usize,
    style: Style,
    furthest_column: usize,
    /// A progress line ended in padding and a carriage return, so the next text replaces all of it.
    is_replaceable: bool,
}

impl TerminalRow {
    fn put(&mut self, character: char) {
        if std::mem::take(&mut self.is_replaceable) && self.cursor == 0 {
            self.cells.clear();
        }
        if self.cells.len() <= self.cursor {
            self.cells.resize(self.cursor + 1, (' ', Style::default()));
        }
        self.cells[self.cursor] = (character, self.style);
        self.cursor += 1;
    }

    fn move_to(&mut self, column: usize) {
        self.cursor = column
            .min(self.cells.len() + MOST_PADDING)
            .min(self.furthest_column);
    }
}

impl vte::Perform for TerminalRow {
    fn print(&mut self, character: char) {
        if !is_hidden(character) {
            self.put(with_plain_space(character));
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\t' => self.put('\t'),
            b'\r' => {
                self.is_replaceable = matches!(self.cells[..], [.., (' ', _), (' ', _)]);
                self.cursor = 0;
            }
            BACKSPACE => self.cursor = self.cursor.saturating_sub(1),
            _ => {}
        }
    }

    fn esc_dispatch(&mut self, _: &[u8], _: bool, byte: u8) {
        match byte {
            b'7' => self.saved_cursor = self.cursor,
            b'8' => self.move_to(self.saved_cursor),
            _ => {}
        }
    }

    fn csi_dispatch(
        &mut self,
        parameters: &vte::Params,
        intermediates: &[u8],
        _: bool,
        action: char,
    ) {
        if !intermediates.is_empty() {
            return;
        }
        let first = first_parameter(parameters);
        match (action, first) {
            ('m', _) => self.style.apply(parameters),
            // Erase to the end, to the start, or the whole line.
            ('K' | 'J', 0) => self.cells.truncate(self.cursor),
            ('K', 1) if self.cursor + 1 < self.cells.len() => {
                self.cells[..=self.cursor].fill((' ', Style::default()))
            }
            ('K', _) => self.cells.clear(),
            // Move to a column, right or left.
            ('G', _) => self.move_to(first.max(1) - 1),
            ('C', _) => self.move_to(self.cursor + first.max(1)),
            ('D', _) => self.cursor = self.cursor.saturating_sub(first.max(1)),
            ('s', _) => self.saved_cursor = self.cursor,
            ('u', _) => self.move_to(self.saved_cursor),
            _ => {}
        }
    }
}

/// A control sequence's first parameter, or 0 if it is omitted.
pub fn first_parameter(parameters: &vte::Params) -> usize {
    match parameters.iter().next() {
        Some(&[first, ..]) => usize::from(first),
        _ => 0,
    }
}

impl Style {
    fn apply(&mut self, parameters: &vte::Params) {
        let mut groups = parameters.iter();
        while let Some(&[code, ref rest @ ..]) = groups.next() {
            let basic = |first_code: u16| Some(Colour::Indexed((code - first_code) as u8));
            let bright = |first_code: u16| Some(Colour::Indexed((code - first_code) as u8 + 8));
            match code {
                0 => *self = Self::default(),
                1 => self.bold = true,
                2 => self.dim = true,
                3 => self.italic = true,
                4 => self.underline = rest != [0],
                7 => self.reverse = true,
                22 => {
                    self.bold = false;
                    self.dim = false;
                }
                23 => self.italic = false,
                24 => self.underline = false,
                27 => self.reverse = false,
                30..=37 => self.foreground = basic(30),
                90..=97 => self.foreground = bright(90),
                40..=47 => self.background = basic(40),
                100..=107 => self.background = bright(100),
                39 => self.foreground = None,
                49 => self.background = None,
                38 => self.foreground = colour_after_code(rest, &mut groups),
                48 => self.background = colour_after_code(rest, &mut groups),
                // An underline's colour is not kept, but its values must not be read as codes.
                58 => _ = colour_after_code(rest, &mut groups),
                _ => {}
            }
        }
    }
}

/// Reads an extended colour from the `rest` of its group, as in `38:5:1`, or from the next groups, as in `38;5;1`.
fn colour_after_code(rest: &[u16], groups: &mut vte::ParamsIter) -> Option<Colour> {
    match *rest {
        [] => extended_colour(groups.filter_map(|group| group.first().copied())),
        [2, _colour_space, red, green, blue] => extended_colour([2, red, green, blue].into_iter()),
        _ => extended_colour(rest.iter().copied()),
    }
}

fn extended_colour(mut values: impl Iterator<Item = u16>) -> Option<Colour> {
    let mut next = || values.next().map(|value| value.min(255) as u8);
    match next()? {
        5 => Some(Colour::Indexed(next()?)),
        2 => Some(Colour::Rgb(next()?, next()?, next()?)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Colour;
    use super::*;

    #[test]
    fn colours_are_kept_with_their_ranges() {
        let line = styled(b"a \x1b[1;31mred\x1b[0;m \x1b[38;2;1;2;3mrgb\x1b[38:5:200m!");
        let found: Vec<_> = line
            .styles
            .iter()
            .map(|(range, style)| (&line.text[range.clone()], style.foreground, style.bold))
            .collect();
        let wanted = [
            ("red", Some(Colour::Indexed(1)), true),
            ("rgb", Some(Colour::Rgb(1, 2, 3)), false),
            ("!", Some(Colour::Indexed(200)), false),
        ];
        assert_eq!(found, wanted);
    }
}
