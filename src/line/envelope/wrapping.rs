//! The kinds of wrapping that can be around a line, and the set of them that a log has shown.

use super::marker::Marker;
use super::opened::Opened;
use super::prefix::{FirstTokens, Prefix, may_hold_time_of_day};
use super::record::Record;
use super::unescape;
use crate::text::padding;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wrapping {
    Prefix(Prefix),
    Record(Record),
    /// Python's `b'...'`.
    BytesLiteral,
    Html,
    Marker(Marker),
    /// Blanks up to this column, or a multiple of it, in place of a newline.
    Padding(usize),
}

impl Wrapping {
    /// Says whether the line had it.
    pub(super) fn take_off(&self, line: &mut Opened, tokens: &mut FirstTokens) -> bool {
        match self {
            Self::Prefix(prefix) => prefix.take_off(line, tokens),
            Self::Record(record) => record.take_off(line),
            Self::BytesLiteral => decode_body(line, unescape::bytes_literal),
            Self::Html => decode_body(line, unescape::html),
            Self::Marker(marker) => marker.take_off(line),
            Self::Padding(width) => decode_body(line, |body| padding::rows(body, *width)),
        }
    }

    /// Whether a line that has it can start with `byte`, after any blanks.
    pub(super) fn may_start_with(&self, byte: u8) -> bool {
        match self {
            Self::Prefix(prefix) => prefix.may_start_with(byte),
            Self::Record(Record::Logfmt(_)) => byte.is_ascii_alphabetic(),
            Self::Record(_) => byte == b'{',
            Self::BytesLiteral => byte == b'b',
            Self::Html | Self::Padding(_) => true,
            Self::Marker(marker) => marker.may_start_with(byte),
        }
    }

    pub(super) fn holds_time_of_day(&self) -> bool {
        matches!(self, Self::Prefix(prefix) if prefix.holds_time_of_day)
    }

    pub(super) fn decodes(&self) -> bool {
        match self {
            Self::Prefix(prefix) => prefix.adds_text(),
            Self::Record(_) | Self::BytesLiteral | Self::Html | Self::Padding(_) => true,
            Self::Marker(marker) => *marker == Marker::Step,
        }
    }

    /// Whether the two differ at most in the names that they know.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Prefix(prefix), Self::Prefix(other)) => prefix.is_like(other),
            _ => self == other,
        }
    }

    /// Says whether any name was new.
    pub(super) fn add_names_of(&mut self, other: Self) -> bool {
        match (self, other) {
            (Self::Prefix(prefix), Self::Prefix(other)) => prefix.add_names_of(other),
            _ => false,
        }
    }

    pub(super) fn extends(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Prefix(prefix), Self::Prefix(other)) => prefix.extends(other),
            _ => false,
        }
    }
}

/// Says whether `decode` could read the line.
fn decode_body(line: &mut Opened, decode: impl Fn(&[u8]) -> Option<Vec<u8>>) -> bool {
    let Some(body) = decode(line.body()) else {
        return false;
    };
    line.replace(body);
    true
}

/// A set of wrappings: a bit for each, by its position.
pub type WrappingSet = u16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Learned {
    /// In the order in which they are tried.
    wrappings: Vec<Wrapping>,
    /// Those that a line can have, by its first byte after any blanks.
    by_first_byte: [WrappingSet; 256],
    /// Those that hold a time of day.
    timed: WrappingSet,
}

impl Default for Learned {
    fn default() -> Self {
        Self {
            wrappings: Vec::new(),
            by_first_byte: [0; 256],
            timed: 0,
        }
    }
}

impl Learned {
    pub fn all(&self) -> &[Wrapping] {
        &self.wrappings
    }

    /// Adds a wrapping, and says whether that changed anything.
    pub fn add(&mut self, wrapping: Wrapping) -> bool {
        let is_new = self.insert(wrapping);
        if is_new {
            self.rebuild_tables();
        }
        is_new
    }

    fn insert(&mut self, wrapping: Wrapping) -> bool {
        let wrappings = &mut self.wrappings;
        if let Some(known) = wrappings.iter_mut().find(|known| known.is_like(&wrapping)) {
            return known.add_names_of(wrapping);
        }
        if wrappings.len() == WrappingSet::BITS as usize {
            return false;
        }
        // Of two prefixes that start alike, the longer must be tried first.
        let shorter = wrappings.iter().position(|known| wrapping.extends(known));
        wrappings.insert(shorter.unwrap_or(wrappings.len()), wrapping);
        true
    }

    fn rebuild_tables(&mut self) {
        self.by_first_byte = [0; 256];
        self.timed = 0;
        for (position, wrapping) in self.wrappings.iter().enumerate() {
            let bit = 1 << position;
            for byte in (0..=u8::MAX).filter(|&byte| wrapping.may_start_with(byte)) {
                self.by_first_byte[usize::from(byte)] |= bit;
            }
            if wrapping.holds_time_of_day() {
                self.timed |= bit;
            }
        }
    }

    /// Takes off the first wrapping that the line has, unless it is among those `used`. Returns it.
    pub fn take_one_off(&self, line: &mut Opened, used: WrappingSet) -> Option<WrappingSet> {
        let mut untried = self.likely(line.body(), used);
        if untried == 0 {
            return None;
        }
        let mut tokens = FirstTokens::default();
        while untried != 0 {
            let position = untried.trailing_zeros() as usize;
            if self.wrappings[position].take_off(line, &mut tokens) {
                return Some(1 << position);
            }
            untried &= !(1 << position);
        }
        None
    }

    /// The wrappings that a line may have. Most lines have none, and this tells so at a glance.
    fn likely(&self, line: &[u8], used: WrappingSet) -> WrappingSet {
        if self.wrappings.is_empty() {
            return 0;
        }
        let first = line.trim_ascii_start().first().unwrap_or(&b' ');
        let likely = self.by_first_byte[usize::from(*first)] & !used;
        if likely & self.timed != 0 && !may_hold_time_of_day(line) {
            return likely & !self.timed;
        }
        likely
    }
}
