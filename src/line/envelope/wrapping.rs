//! The kinds of wrapping that can be around a line, and the set of them that a log has shown.

use super::fixed_prefix::FixedPrefix;
use super::prefix::{Prefix, TokenCache, may_hold_time_of_day};
use super::record::Record;
use super::unescape;
use super::unwrapped::UnwrappedLine;
use crate::text::padding;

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
    fn take_off(&self, line: &mut UnwrappedLine, tokens: &mut TokenCache) -> bool {
        match self {
            Self::Prefix(prefix) => prefix.take_off(line, tokens),
            Self::Record(record) => record.take_off(line),
            Self::BytesLiteral => decode_body(line, unescape::bytes_literal),
            Self::Html => decode_body(line, unescape::html),
            Self::FixedPrefix(fixed) => fixed.take_off(line),
            Self::Padding(width) => decode_body(line, |body| padding::rows(body, *width)),
        }
    }

    /// Whether a line with this wrapping can start with `byte`, after any blanks.
    fn may_start_with(&self, byte: u8) -> bool {
        match self {
            Self::Prefix(prefix) => prefix.may_start_with(byte),
            Self::Record(Record::Logfmt(_)) => byte.is_ascii_alphabetic(),
            Self::Record(_) => byte == b'{',
            Self::BytesLiteral => byte == b'b',
            Self::Html | Self::Padding(_) => true,
            Self::FixedPrefix(fixed) => fixed.may_start_with(byte),
        }
    }

    /// Whether the text can hold strings that are not in the raw line.
    pub fn decodes(&self) -> bool {
        match self {
            Self::Prefix(prefix) => prefix.adds_text(),
            Self::Record(_) | Self::BytesLiteral | Self::Html | Self::Padding(_) => true,
            Self::FixedPrefix(fixed) => *fixed == FixedPrefix::CloudBuildStep,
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

/// A set of learned wrappings, with a bit for each index.
pub type WrappingMask = u16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LearnedWrappings {
    /// The wrappings, in the order in which they are tried.
    wrappings: Vec<Wrapping>,
    /// The wrappings that a line can have, by its first byte after any blanks.
    by_first_byte: [WrappingMask; 256],
    /// The prefixes that hold a time of day.
    timed: WrappingMask,
}

impl Default for LearnedWrappings {
    fn default() -> Self {
        Self {
            wrappings: Vec::new(),
            by_first_byte: [0; 256],
            timed: 0,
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
        if self.wrappings.len() == WrappingMask::BITS as usize {
            return false;
        }
        self.wrappings.insert(position, wrapping);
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
            if matches!(wrapping, Wrapping::Prefix(prefix) if prefix.holds_time_of_day) {
                self.timed |= bit;
            }
        }
    }

    /// Removes the first wrapping that the line has and that is not in `used`. Returns that wrapping's bit.
    pub fn take_one_off(
        &self,
        line: &mut UnwrappedLine,
        used: WrappingMask,
    ) -> Option<WrappingMask> {
        let mut untried = self.likely(line.body(), used);
        if untried == 0 {
            return None;
        }
        let mut tokens = TokenCache::default();
        while untried != 0 {
            let position = untried.trailing_zeros() as usize;
            if self.wrappings[position].take_off(line, &mut tokens) {
                return Some(1 << position);
            }
            untried &= !(1 << position);
        }
        None
    }

    /// The wrappings that are worth trying on a line. Most lines have none, and this rules them out cheaply.
    fn likely(&self, line: &[u8], used: WrappingMask) -> WrappingMask {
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
