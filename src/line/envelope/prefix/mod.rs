//! A prefix that is learned from the log: a start that many lines share, though its clocks, counters and names vary.

mod evidence;
mod learn;
mod sample;
mod words;

use std::collections::BTreeSet;
use std::ops::Range;

use super::unwrapped::UnwrappedLine;
use crate::line::token::{self, Opening, PrefixToken, TokenKind};
use crate::text;
use words::LevelSpelling;

pub use learn::{common_indentation, of_stretch, of_whole_log};
pub use words::{level_label, level_of_initial};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prefix {
    /// Empty for a prefix that is only indentation.
    columns: Vec<TokenKind>,
    may_be_indented: bool,
    pub holds_time_of_day: bool,
    /// How many blanks after the last column belong to the prefix.
    gap: usize,
    level_column: Option<usize>,
    /// Set for a level with no column of its own: an initial, or a word before the clock or inside its brackets.
    loose_level: Option<LevelSpelling>,
    /// The columns that name the line's stream.
    name_columns: Range<usize>,
    /// Set for a shape that tools' own lines have too, such as `name: `. The shape is a prefix only with these names.
    known_names: Option<BTreeSet<Vec<u8>>>,
    /// Names outside `known_names` count too, because every sampled line had the prefix.
    takes_new_names: bool,
    /// The one name on nearly all lines of the log. A line with this name is in no stream.
    usual_name: Option<Vec<u8>>,
}

/// Where a prefix ends in one line, and where its level and its name are.
#[derive(Default)]
struct PrefixMatch {
    end: usize,
    level: Option<PrefixToken>,
    name: Range<usize>,
}

impl Prefix {
    /// Removes the prefix, and returns whether the line had it. An error or warning level stays, as a label.
    pub fn take_off(&self, line: &mut UnwrappedLine) -> bool {
        let body = line.body();
        let Some(found) = self.find(body) else {
            return false;
        };
        let name = &body[found.name.clone()];
        if !self.knows(name) {
            return false;
        }
        let is_usual = name.is_empty() || self.usual_name.as_deref() == Some(name);
        let is_stream = !is_usual && words::may_be_name(name);
        let mut labelled = None;
        if let Some(label) = self.level_label(body, &found) {
            let text = words::without_repeated_level(&body[found.end..], label);
            labelled = Some([label.as_bytes(), text].concat());
        }

        if is_stream {
            line.name_stream_at(found.name);
        }
        match labelled {
            Some(labelled) => line.replace(labelled),
            None => line.skip(found.end),
        }
        true
    }

    /// The label for the line's level, if the level is a warning or worse.
    fn level_label(&self, line: &[u8], found: &PrefixMatch) -> Option<&'static str> {
        let Some(spelling) = self.loose_level else {
            return words::level_label(&line[found.level.as_ref()?.inner()]);
        };
        let prefix = &line[..found.end];
        // The `m` that ends a colour sequence would join the level's word.
        if prefix.contains(&token::ESCAPE) {
            return words::level_label(spelling.level_in(text::visible(prefix).as_bytes())?);
        }
        words::level_label(spelling.level_in(prefix)?)
    }

    fn is_on(&self, line: &[u8]) -> bool {
        let found = self.find(line);
        found.is_some_and(|found| self.knows(&line[found.name]))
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

    fn find(&self, line: &[u8]) -> Option<PrefixMatch> {
        let mut found = PrefixMatch::default();
        for (column, &kind) in self.columns.iter().enumerate() {
            let token = token::next(line, found.end)?;
            let is_indented = column == 0 && token.follows_blank;
            if token.kind != kind || (is_indented && !self.may_be_indented) {
                return None;
            }
            found.end = token.bytes.end;
            if self.name_columns.contains(&column) {
                found.name = self.name_so_far(&found, column, &token);
            }
            if self.level_column == Some(column) {
                found.level = Some(token);
            }
        }
        let last_column_end = found.end;
        found.end = self.end_of_gap(line, found.end)?;
        if let Some(bar) = output_bar(line, &found.name, last_column_end) {
            found.end = last_column_end + bar;
        }
        Some(found)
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

    fn name_so_far(&self, found: &PrefixMatch, column: usize, token: &PrefixToken) -> Range<usize> {
        if self.name_columns.len() == 1 {
            token.inner()
        } else if column == self.name_columns.start {
            token.bytes.clone()
        } else {
            found.name.start..token.bytes.end
        }
    }

    /// Whether removing the prefix can add text that the raw line lacks: a level's label, or `NAME | `.
    pub fn adds_text(&self) -> bool {
        let has_level = self.level_column.is_some() || self.loose_level.is_some();
        let has_name_inside = self.name_columns.start > 0 && !self.name_columns.is_empty();
        has_level || has_name_inside
    }

    /// Whether the two prefixes have the same shape, so that one can stand for both.
    pub fn is_like(&self, other: &Self) -> bool {
        self.columns == other.columns && self.known_names.is_some() == other.known_names.is_some()
    }

    /// Adds the known names of a prefix of the same shape, and returns whether any was new.
    pub fn add_names_of(&mut self, other: &Self) -> bool {
        const MOST_NAMES: usize = 1000;
        let (Some(known), Some(more)) = (&mut self.known_names, &other.known_names) else {
            return false;
        };
        let before = known.len();
        if before < MOST_NAMES && self.name_columns == other.name_columns {
            known.extend(more.iter().cloned());
        }
        known.len() > before
    }

    /// Whether this prefix starts with all the columns of `other`, and has more.
    pub fn extends(&self, other: &Self) -> bool {
        self.columns.len() > other.columns.len() && self.columns.starts_with(&other.columns)
    }
}

/// act prints its own lines as `[workflow/job] text`, and a step's output as `[workflow/job]   | text`. Returns the length of
/// that bar and its blanks, if they follow the prefix that ends at `end`.
fn output_bar(line: &[u8], name: &Range<usize>, end: usize) -> Option<usize> {
    const BAR: &[u8] = b"   |";
    let text = line[end..].strip_prefix(BAR)?;
    let is_of_job = line[..end].ends_with(b"]") && line[name.clone()].contains(&b'/');
    is_of_job.then(|| BAR.len() + usize::from(text.starts_with(b" ")))
}

impl Opening for Prefix {
    fn may_start_with(&self, byte: u8) -> bool {
        let Some(&kind) = self.columns.first() else {
            return true;
        };
        if let Some(names) = &self.known_names
            && !self.takes_new_names
            && self.name_columns.start == 0
            && kind == TokenKind::Word
        {
            return names.iter().any(|name| name.first() == Some(&byte));
        }
        kind.may_start_with(byte)
    }

    fn may_follow_word(&self, byte: u8) -> bool {
        match self.columns[..] {
            [TokenKind::Word, second, ..] => second.may_start_with(byte),
            _ => true,
        }
    }
}
