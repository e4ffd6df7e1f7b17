//! A prefix that is learned from the log: a start that many lines share, though its clocks, counters and names vary.

mod evidence;
mod learn;
mod sample;
mod token;
mod words;

use std::collections::BTreeSet;
use std::ops::Range;

use super::opened::Opened;
use crate::text;
use token::{Kind, Token};
use words::Spelling;

pub use learn::{common_indentation, of_stretch, of_whole_log};
pub use token::{FirstTokens, may_hold_time_of_day};
pub use words::{level_mark, level_of_initial};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prefix {
    /// With none, the prefix is an indentation.
    pub(super) columns: Vec<Kind>,
    pub(super) may_be_indented: bool,
    pub holds_time_of_day: bool,
    /// How many blanks after the last column are the prefix's.
    pub(super) gap: usize,
    pub(super) level_column: Option<usize>,
    /// For a level that is an initial, or stands before the clock or in its brackets.
    pub(super) loose_level: Option<Spelling>,
    /// The columns that name the line's producer.
    pub(super) name_columns: Range<usize>,
    /// For a shape that tools' own lines have too: the only names with which it is a prefix.
    pub(super) known_names: Option<BTreeSet<Vec<u8>>>,
    /// Other names count too, as the log has shown no line without the prefix.
    pub(super) takes_new_names: bool,
    /// The name on nearly all lines of the log, which is then no stream.
    pub(super) usual_name: Option<Vec<u8>>,
}

/// Where a prefix ends in one line, and where its level and its name are.
#[derive(Default)]
struct Position {
    end: usize,
    level: Option<Token>,
    name: Range<usize>,
}

impl Prefix {
    /// Says whether the line had it.
    pub fn take_off(&self, line: &mut Opened, tokens: &mut FirstTokens) -> bool {
        let body = line.body();
        let Some(position) = self.find(body, tokens) else {
            return false;
        };
        let name = &body[position.name.clone()];
        if !self.knows(name) {
            return false;
        }
        let is_usual = name.is_empty() || self.usual_name.as_deref() == Some(name);
        let is_stream = !is_usual && words::may_be_name(name);
        let mut marked = None;
        if let Some(mark) = self.level_mark(body, &position) {
            let text = words::without_repeated_level(&body[position.end..], mark);
            marked = Some([mark.as_bytes(), text].concat());
        }

        if is_stream {
            line.name_stream_at(position.name);
        }
        match marked {
            Some(marked) => line.replace(marked),
            None => line.skip(position.end),
        }
        true
    }

    /// What stays of the line's level, if that is an error or a warning.
    fn level_mark(&self, line: &[u8], position: &Position) -> Option<&'static str> {
        let Some(spelling) = self.loose_level else {
            return words::level_mark(&line[position.level.as_ref()?.inner()]);
        };
        let prefix = &line[..position.end];
        // A colour's last letter would join the level.
        if prefix.contains(&token::ESCAPE) {
            return words::level_mark(spelling.level_in(text::visible(prefix).as_bytes())?);
        }
        words::level_mark(spelling.level_in(prefix)?)
    }

    /// Whether a line that has it can start with `byte`, after any blanks.
    pub fn may_start_with(&self, byte: u8) -> bool {
        let Some(&kind) = self.columns.first() else {
            return true;
        };
        if byte == token::ESCAPE {
            return true;
        }
        if let Some(names) = &self.known_names
            && !self.takes_new_names
            && self.name_columns.start == 0
            && kind == Kind::Word
        {
            return names.iter().any(|name| name.first() == Some(&byte));
        }
        kind.may_start_with(byte)
    }

    pub(super) fn is_on(&self, line: &[u8]) -> bool {
        let position = self.find(line, &mut FirstTokens::default());
        position.is_some_and(|position| self.knows(&line[position.name]))
    }

    fn knows(&self, name: &[u8]) -> bool {
        let Some(known) = &self.known_names else {
            return true;
        };
        if known.contains(name) {
            return true;
        }
        if self.takes_new_names && words::has_letter(name) && words::may_be_name(name) {
            return true;
        }
        // Names are learned without their colours.
        name.contains(&token::ESCAPE) && known.contains(text::visible(name).as_bytes())
    }

    fn find(&self, line: &[u8], tokens: &mut FirstTokens) -> Option<Position> {
        let mut position = Position::default();
        for (column, &kind) in self.columns.iter().enumerate() {
            let token = tokens.get(line, column, position.end)?;
            let is_indented = column == 0 && token.follows_blank;
            if token.kind != kind || (is_indented && !self.may_be_indented) {
                return None;
            }
            position.end = token.bytes.end;
            if self.name_columns.contains(&column) {
                position.name = self.name_so_far(&position, column, &token);
            }
            if self.level_column == Some(column) {
                position.level = Some(token);
            }
        }
        position.end = self.end_of_gap(line, position.end)?;
        Some(position)
    }

    /// Where the text starts, if the last column ends at `from`. `None` if the line lacks the gap.
    fn end_of_gap(&self, line: &[u8], from: usize) -> Option<usize> {
        let mut end = from;
        for blanks in 0..self.gap {
            let next = token::after_colours(line, end);
            match line.get(next) {
                Some(b' ' | b'\t') => end = next + 1,
                // An indentation must be there in full.
                _ if self.columns.is_empty() => return None,
                None | Some(b'\r') => break,
                Some(_) if blanks > 0 => break,
                Some(_) => return None,
            }
        }
        Some(end)
    }

    fn name_so_far(&self, position: &Position, column: usize, token: &Token) -> Range<usize> {
        if self.name_columns.len() == 1 {
            token.inner()
        } else if column == self.name_columns.start {
            token.bytes.clone()
        } else {
            position.name.start..token.bytes.end
        }
    }

    /// Whether a line's text can hold a level or a stream's name in a form that its bytes do not.
    pub fn adds_text(&self) -> bool {
        let has_level = self.level_column.is_some() || self.loose_level.is_some();
        let has_name_inside = self.name_columns.start > 0 && !self.name_columns.is_empty();
        has_level || has_name_inside
    }

    /// Whether the two differ at most in the names that they know.
    pub fn is_like(&self, other: &Self) -> bool {
        self.columns == other.columns && self.known_names.is_some() == other.known_names.is_some()
    }

    /// Says whether any name was new.
    pub fn add_names_of(&mut self, other: Self) -> bool {
        const MOST_NAMES: usize = 1000;
        let Some(known) = &mut self.known_names else {
            return false;
        };
        let Some(more) = other.known_names else {
            return false;
        };
        let before = known.len();
        if before < MOST_NAMES && self.name_columns == other.name_columns {
            known.extend(more);
        }
        known.len() > before
    }

    /// Whether it starts with all of `other`, and goes on.
    pub fn extends(&self, other: &Self) -> bool {
        self.columns.len() > other.columns.len() && self.columns.starts_with(&other.columns)
    }
}
