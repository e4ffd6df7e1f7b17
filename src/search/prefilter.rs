//! What the raw bytes of a line must hold for its visible text to match a pattern.

use std::cmp::Reverse;

use regex::bytes::{Regex, RegexBuilder};

use crate::buffer::blocks::Block;
use crate::text;
use crate::text::literals::{self, Literal};

const MOST_LETTERS: usize = 8;

pub struct SearchPrefilter {
    /// Finds a literal that every match holds.
    pub literals: Regex,
    /// The rarest letters of each of those literals. Escapes may split a literal, but cannot supply its letters.
    letters: Vec<Vec<u8>>,
    ignore_case: bool,
}

impl SearchPrefilter {
    /// None if a match need hold no literal.
    pub fn of(pattern: &str, ignore_case: bool) -> Option<Self> {
        let pattern = pattern.strip_prefix("(?i)").unwrap_or(pattern);
        let required = literals::required(&regex_syntax::parse(pattern).ok()?);
        let ignore_case = ignore_case || required.folds_case;
        let any_of = required.conditions.first()?;
        let texts = any_of.iter().map(Literal::text);
        let escaped: Vec<String> = texts.clone().map(regex::escape).collect();
        let literals = RegexBuilder::new(&escaped.join("|"))
            .case_insensitive(ignore_case)
            .build()
            .ok()?;
        let letters = texts.map(|text| rarest(text, ignore_case)).collect();
        Some(Self {
            literals,
            letters,
            ignore_case,
        })
    }

    pub fn has_letters(&self, raw: &[u8]) -> bool {
        let holds = |&letter: &u8| {
            if self.ignore_case {
                let lower = letter.to_ascii_lowercase();
                let upper = letter.to_ascii_uppercase();
                memchr::memchr2(lower, upper, raw).is_some()
            } else {
                memchr::memchr(letter, raw).is_some()
            }
        };
        self.letters.iter().any(|letters| letters.iter().all(holds))
    }
}

fn rarest(literal: &str, ignore_case: bool) -> Vec<u8> {
    // Without regard to case, the Kelvin sign is a k and the long s an s.
    let is_sure = |byte: &u8| byte.is_ascii_graphic() && !(ignore_case && b"kKsS".contains(byte));
    let mut letters: Vec<u8> = literal.bytes().filter(is_sure).collect();
    letters.sort_by_key(|&byte| (Reverse(literals::rarity(byte.to_ascii_lowercase())), byte));
    letters.dedup();
    letters.truncate(MOST_LETTERS);
    letters
}

pub struct Candidates<'a> {
    bytes: &'a [u8],
    is_cut: bool,
    /// Without them, every line may match.
    clues: Option<&'a SearchPrefilter>,
    /// Where the last search for a literal ended: at one, or at the end of the bytes.
    literal: Option<usize>,
    /// The same for a byte that may hide a literal.
    special: Option<usize>,
}

impl<'a> Candidates<'a> {
    pub fn new(block: &'a Block, clues: Option<&'a SearchPrefilter>) -> Self {
        Self {
            bytes: block.bytes,
            is_cut: block.is_cut(),
            clues,
            literal: None,
            special: None,
        }
    }

    /// A position in the next such line. `from` must not go back between calls.
    pub fn next_from(&mut self, from: usize) -> Option<usize> {
        let Some(clues) = self.clues else {
            return Some(from);
        };
        let end = self.bytes.len();
        if self.literal.is_none_or(|position| position < from) {
            let literal = clues.literals.find_at(self.bytes, from);
            self.literal = Some(literal.map_or(end, |literal| literal.start()));
        }
        if self.special.is_none_or(|position| position < from) {
            self.special = Some(next_special(self.bytes, from).unwrap_or(end));
        }
        match self.literal.min(self.special) {
            Some(position) if position < end => Some(position),
            // The rest of a line that is cut may hold anything.
            _ if self.is_cut => Some(end - 1),
            _ => None,
        }
    }
}

/// The next byte that may hide a match from a search of the raw bytes.
fn next_special(bytes: &[u8], mut from: usize) -> Option<usize> {
    loop {
        let position = from + text::find_special(&bytes[from..])?;
        match bytes[position..] {
            [b'\r', b'\n', ..] => from = position + 2,
            [b'^', next, ..] if next != b'[' => from = position + 1,
            _ => return Some(position),
        }
    }
}
