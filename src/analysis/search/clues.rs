//! What the raw bytes of a line must hold for its visible text to match a pattern.

use std::cmp::Reverse;

use regex::bytes::{Regex, RegexBuilder};

use crate::text::literals::{self, Literal};

const MOST_LETTERS: usize = 8;

pub struct Clues {
    /// Finds a literal that every match holds.
    pub literals: Regex,
    /// The rarest letters of each of those literals. Escapes may split a literal, but cannot supply its letters.
    letters: Vec<Vec<u8>>,
    ignore_case: bool,
}

impl Clues {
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
