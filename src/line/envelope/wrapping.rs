//! The kinds of thing that can be around a line.

use super::marker::Marker;
use super::opened::Opened;
use super::prefix::{FirstTokens, Prefix};
use super::record::Record;
use super::{html, literal};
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
            Self::BytesLiteral => decode_body(line, literal::decode),
            Self::Html => decode_body(line, html::decode),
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
