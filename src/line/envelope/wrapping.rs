//! The kinds of wrapping that can be around a line, and the set of them that a log has shown.

use super::fixed_prefix::FixedPrefix;
use super::prefix::Prefix;
use super::record::Record;
use super::unescape;
use super::unwrapped::UnwrappedLine;
use crate::line::timestamp::may_hold_clock;
use crate::line::token::{self, IndexSet, Opening, OpeningIndex};
use crate::text::padding;

/// A log is read with at most this many wrappings, since each costs time on every line.
const MOST_WRAPPINGS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wrapping {
    Prefix(Prefix),
    Record(Record),
    /// Python's `b'...'`.
    BytesLiteral,
    Html,
    FixedPrefix(FixedPrefix),
    /// Blanks up to this column, or a multiple of it, in place of a newline.
    Padding(usize),
}

impl Wrapping {
    /// Removes the wrapping, and returns whether the line had it.
    fn take_off(&self, line: &mut UnwrappedLine) -> bool {
        match self {
            Self::Prefix(prefix) => prefix.take_off(line),
            Self::Record(record) => record.take_off(line),
            Self::BytesLiteral => decode_body(line, unescape::bytes_literal),
            Self::Html => decode_body(line, unescape::html),
            Self::FixedPrefix(fixed) => fixed.take_off(line),
            Self::Padding(width) => decode_body(line, |body| padding::rows(body, *width)),
        }
    }

    /// Whether the text can hold strings that are not in the raw line.
    pub fn decodes(&self) -> bool {
        match self {
            Self::Prefix(prefix) => prefix.adds_text(),
            Self::Record(_) | Self::BytesLiteral | Self::Html | Self::Padding(_) => true,
            Self::FixedPrefix(fixed) => fixed.adds_text(),
        }
    }
}

/// A line is tested after any blanks and colours that it starts with.
impl Opening for Wrapping {
    fn may_start_with(&self, byte: u8) -> bool {
        match self {
            Self::Prefix(prefix) => prefix.may_start_with(byte),
            Self::Record(Record::Logfmt(_)) => byte.is_ascii_alphabetic(),
            Self::Record(_) => byte == b'{',
            Self::BytesLiteral => byte == b'b',
            Self::Html | Self::Padding(_) => true,
            Self::FixedPrefix(fixed) => FixedPrefix::starting_with(byte) == Some(*fixed),
        }
    }

    fn may_follow_word(&self, byte: u8) -> bool {
        match self {
            Self::Prefix(prefix) => prefix.may_follow_word(byte),
            Self::Record(Record::Logfmt(_)) => byte == b'=',
            _ => true,
        }
    }
}

/// Replaces the body with its decoded form, and returns whether `decode` could read it.
fn decode_body(line: &mut UnwrappedLine, decode: impl Fn(&[u8]) -> Option<Vec<u8>>) -> bool {
    let Some(body) = decode(line.body()) else {
        return false;
    };
    line.replace(body);
    true
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LearnedWrappings {
    /// The wrappings, in the order in which they are tried.
    wrappings: Vec<Wrapping>,
    index: OpeningIndex,
    /// The prefixes that hold a time of day.
    timed: IndexSet,
}

impl Default for LearnedWrappings {
    fn default() -> Self {
        Self {
            wrappings: Vec::new(),
            index: OpeningIndex::new(&[] as &[Wrapping]),
            timed: IndexSet::default(),
        }
    }
}

impl LearnedWrappings {
    pub fn all(&self) -> &[Wrapping] {
        &self.wrappings
    }

    /// Adds a wrapping, and returns whether the set changed.
    pub fn add(&mut self, wrapping: Wrapping) -> bool {
        let is_new = self.insert(wrapping);
        if is_new {
            self.rebuild_tables();
        }
        is_new
    }

    fn insert(&mut self, wrapping: Wrapping) -> bool {
        let mut position = self.wrappings.len();
        for (index, known) in self.wrappings.iter_mut().enumerate() {
            match (known, &wrapping) {
                (Wrapping::Prefix(known), Wrapping::Prefix(new)) => {
                    if known.is_like(new) {
                        return known.add_names_of(new);
                    }
                    // Of two prefixes that start alike, the longer must be tried first.
                    if new.extends(known) {
                        position = position.min(index);
                    }
                }
                (known, new) if known == new => return false,
                _ => {}
            }
        }
        if self.wrappings.len() == MOST_WRAPPINGS {
            return false;
        }
        self.wrappings.insert(position, wrapping);
        true
    }

    fn rebuild_tables(&mut self) {
        self.index = OpeningIndex::new(&self.wrappings);
        let is_timed = |wrapping: &Wrapping| matches!(wrapping, Wrapping::Prefix(prefix) if prefix.holds_time_of_day);
        self.timed = IndexSet::of(&self.wrappings, is_timed);
    }

    /// The wrappings that are worth trying on a line, apart from those that are `used`.
    #[inline]
    pub fn likely(&self, line: &[u8], used: IndexSet) -> IndexSet {
        if self.wrappings.is_empty() {
            return IndexSet::default();
        }
        let likely = self.index.likely(token::after_gap(line)).without(used);
        let untimed = likely.without(self.timed);
        if untimed != likely && !may_hold_clock(line) {
            return untimed;
        }
        likely
    }

    /// Removes the first of the `likely` wrappings that the line has, and returns its index.
    pub fn take_one_off(&self, line: &mut UnwrappedLine, mut likely: IndexSet) -> Option<usize> {
        likely.find(|&index| self.wrappings[index].take_off(line))
    }
}
