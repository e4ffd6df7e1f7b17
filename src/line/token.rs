//! Splits the start of a line into the tokens that prefixes are made of, whether they are learned or known.

use std::ops::Range;

use super::timestamp::{holds_clock, is_minute};
use crate::text::is_in_name;

/// No prefix has a longer word or bracket.
const LONGEST_TOKEN: usize = 120;

pub const ESCAPE: u8 = 0x1b;
/// The last byte of `│`.
const BOX_SIDE: u8 = 0x82;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// `builder-7`, `@shop/cart`, `sshd[412]`
    Word,
    /// `12`, `3.4s`, `02-Mar-2026`
    Number,
    /// A time of day, or in brackets a count of seconds.
    Clock,
    /// Text in brackets or quotes. Holds the opening byte.
    Group(u8),
    /// Any other character, by its last byte.
    Symbol(u8),
}

impl TokenKind {
    /// Whether the token can separate a prefix from the text.
    pub fn is_separator(self) -> bool {
        matches!(
            self,
            Self::Symbol(b'|' | b'>' | b':' | b']' | BOX_SIDE) | Self::Group(b'[')
        )
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Word | Self::Group(_))
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number | Self::Clock)
    }

    pub fn may_start_with(self, byte: u8) -> bool {
        match self {
            Self::Word => starts_word(byte),
            Self::Number => byte.is_ascii_digit(),
            Self::Clock => byte.is_ascii_digit() || b"[(<\"".contains(&byte),
            Self::Group(opener) => byte == opener,
            Self::Symbol(b':') => byte == b':' || byte.is_ascii_alphabetic(),
            Self::Symbol(last) if last.is_ascii() => byte == last,
            Self::Symbol(_) => !byte.is_ascii(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct PrefixToken {
    pub kind: TokenKind,
    pub bytes: Range<usize>,
    pub follows_blank: bool,
}

impl PrefixToken {
    /// The token's range without its brackets or quotes.
    pub fn inner(&self) -> Range<usize> {
        match self.kind {
            TokenKind::Group(_) => self.bytes.start + 1..self.bytes.end - 1,
            _ => self.bytes.clone(),
        }
    }
}

/// The token after the blanks and colours at `from`.
#[inline(always)]
pub fn next(line: &[u8], from: usize) -> Option<PrefixToken> {
    let mut start = from;
    let mut follows_blank = false;
    loop {
        match *line.get(start)? {
            b' ' | b'\t' => {
                start += 1;
                follows_blank = true;
            }
            ESCAPE if after_colours(line, start) > start => start = after_colours(line, start),
            _ => break,
        }
    }
    let rest = &line[start..line.len().min(start + LONGEST_TOKEN)];
    let (kind, length) = match *rest {
        [] | [b'\r' | b'\n', ..] => return None,
        [b'0'..=b'9', ..] => number(rest),
        // TeamCity flags a line's level with a letter: "W:\t"
        [letter, b':', b'\t', ..] if letter.is_ascii_alphabetic() => (TokenKind::Symbol(b':'), 2),
        [first, ..] if starts_word(first) => (TokenKind::Word, word_length(rest)),
        [b'[', ..] => group(rest, b']'),
        [b'(', ..] => group(rest, b')'),
        [b'<', ..] => group(rest, b'>'),
        [b'"', ..] => group(rest, b'"'),
        _ => symbol(rest),
    };
    Some(PrefixToken {
        kind,
        bytes: start..start + length,
        follows_blank,
    })
}

pub fn all(line: &[u8]) -> impl Iterator<Item = PrefixToken> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let token = next(line, end)?;
        end = token.bytes.end;
        Some(token)
    })
}

/// The end of the colour sequences at `from`.
#[inline]
pub fn after_colours(line: &[u8], from: usize) -> usize {
    let mut end = from;
    while let [ESCAPE, b'[', sequence @ ..] = &line[end..] {
        let parameters = run_length(sequence, |byte| byte.is_ascii_digit() || byte == b';');
        if sequence.get(parameters) != Some(&b'm') {
            break;
        }
        end += parameters + "\x1b[m".len();
    }
    end
}

/// The text after the blanks and colours that it starts with.
#[inline]
pub fn after_gap(mut text: &[u8]) -> &[u8] {
    loop {
        text = text.trim_ascii_start();
        match after_colours(text, 0) {
            0 => return text,
            colours => text = &text[colours..],
        }
    }
}

/// How many bytes at the start pass `test`.
#[inline]
pub fn run_length(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| test(byte)).count()
}

#[inline]
pub fn starts_word(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'@' | b'/')
}

/// The word that `line` starts with.
#[inline]
pub fn leading_word(line: &[u8]) -> Option<&[u8]> {
    if !starts_word(*line.first()?) {
        return None;
    }
    let start = &line[..line.len().min(LONGEST_TOKEN)];
    Some(&start[..word_length(start)])
}

/// The length of the time of day that `line` starts with, with any date that is joined to it.
pub fn clock_length(line: &[u8]) -> Option<usize> {
    let (kind, length) = number(&line[..line.len().min(LONGEST_TOKEN)]);
    (line.first()?.is_ascii_digit() && kind == TokenKind::Clock).then_some(length)
}

#[inline]
fn word_length(rest: &[u8]) -> usize {
    let length = run_length(rest, is_in_name);
    // A process id belongs to the word: "sshd[412]"
    if let [b'[', inside @ ..] = &rest[length..] {
        let digits = run_length(inside, |byte| byte.is_ascii_digit());
        if digits > 0 && inside.get(digits) == Some(&b']') {
            return length + digits + "[]".len();
        }
    }
    length
}

/// The kind and the length of the token that starts with a digit.
#[inline(always)]
fn number(rest: &[u8]) -> (TokenKind, usize) {
    let mut length = 0;
    let mut colons = 0;
    while let Some(&byte) = rest.get(length) {
        if !byte.is_ascii_alphanumeric() {
            match rest[length..] {
                [b':', b'0'..=b'9', ..] => colons += 1,
                [b'.' | b',' | b'+', b'0'..=b'9', ..] => {}
                [b'-' | b'/', next, ..] if next.is_ascii_alphanumeric() => {}
                _ => break,
            }
        }
        length += 1;
    }
    if colons >= 2 && holds_clock(&rest[..length]) {
        return (TokenKind::Clock, length);
    }
    (TokenKind::Number, length)
}

/// The kind and the length of the token that starts with a bracket or a quote.
fn group(rest: &[u8], closer: u8) -> (TokenKind, usize) {
    let Some(inner_length) = memchr::memchr(closer, &rest[1..]) else {
        return symbol(rest);
    };
    let inner = &rest[1..=inner_length];
    let length = inner_length + "[]".len();
    if holds_clock(inner) || is_seconds(inner) || is_minute(inner) {
        return (TokenKind::Clock, length);
    }
    (TokenKind::Group(rest[0]), length)
}

/// The kind and the length of one character.
fn symbol(rest: &[u8]) -> (TokenKind, usize) {
    // These bytes continue a character in UTF-8.
    let length = 1 + run_length(&rest[1..], |byte| matches!(byte, 0x80..0xc0));
    (TokenKind::Symbol(rest[length - 1]), length)
}

/// Matches: "  12.345", "+3.4s" and "  12s"
fn is_seconds(inner: &[u8]) -> bool {
    let number = inner.trim_ascii();
    let is_numeral = |byte: &u8| byte.is_ascii_digit() || b"+.ms".contains(byte);
    if !number.iter().all(is_numeral) {
        return false;
    }
    let points = number.iter().filter(|&&byte| byte == b'.').count();
    number.iter().any(u8::is_ascii_digit) && (points == 1 || number.ends_with(b"s"))
}

/// How the lines with some prefix or wrapping can start. A method may say yes when in doubt.
pub trait Opening {
    fn may_start_with(&self, byte: u8) -> bool;

    /// For a line that starts with a word: whether `byte` can be the next after the word and any blanks or colours.
    fn may_follow_word(&self, byte: u8) -> bool;
}

/// Picks the few prefixes that are worth trying on a line. Most lines have none, and this rules them out cheaply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpeningIndex {
    by_first_byte: [IndexSet; 256],
    by_byte_after_word: [IndexSet; 256],
}

impl OpeningIndex {
    /// Only the first `IndexSet::ROOM` of `all` are indexed.
    pub fn new(all: &[impl Opening]) -> Self {
        Self {
            by_first_byte: std::array::from_fn(|byte| {
                IndexSet::of(all, |one| one.may_start_with(byte as u8))
            }),
            by_byte_after_word: std::array::from_fn(|byte| {
                IndexSet::of(all, |one| one.may_follow_word(byte as u8))
            }),
        }
    }

    #[inline]
    pub fn likely(&self, line: &[u8]) -> IndexSet {
        let byte_at = |bytes: &[u8]| usize::from(bytes.first().copied().unwrap_or(b' '));
        let likely = self.by_first_byte[byte_at(line)];
        if likely.is_empty() {
            return likely;
        }
        let Some(word) = leading_word(line) else {
            return likely;
        };
        let rest = after_gap(&line[word.len()..]);
        IndexSet(likely.0 & self.by_byte_after_word[byte_at(rest)].0)
    }
}

/// Some indexes into a short list, which are given in ascending order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IndexSet(u64);

impl IndexSet {
    pub const ROOM: usize = u64::BITS as usize;

    pub fn of<T>(all: &[T], is_in_set: impl Fn(&T) -> bool) -> Self {
        let mut set = Self::default();
        for (index, item) in all.iter().enumerate().take(Self::ROOM) {
            set.0 |= u64::from(is_in_set(item)) << index;
        }
        set
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn with(self, index: usize) -> Self {
        Self(self.0 | 1 << index)
    }

    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }
}

impl Iterator for IndexSet {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let index = self.0.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        Some(index)
    }
}
