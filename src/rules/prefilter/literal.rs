//! One literal of one rule, and the test of whether a text starts with it.

use crate::rules::rule::RuleId;

const HEAD_BYTES: usize = 8;

/// A literal that makes a line a candidate for a rule.
pub struct Trigger {
    pub literal: Box<[u8]>,
    pub folds_case: bool,
    pub rule: RuleId,
    pub head: Head,
}

/// Where a rule's literal is in some lines.
pub struct Sighting {
    pub offset: usize,
    pub rule: RuleId,
}

/// A literal's first few bytes as one number, which turns most texts away with one comparison.
#[derive(Clone, Copy)]
pub struct Head {
    bytes: u64,
    /// Leaves out the bytes that a short literal does not have, and the bit that tells a letter's case if that does
    /// not count.
    mask: u64,
}

impl Trigger {
    pub fn new(literal: &str, folds_case: bool, rule: RuleId) -> Self {
        const CASE_BIT: u8 = 0x20;
        let byte_mask = if folds_case { !CASE_BIT } else { u8::MAX };
        let mask = start_of(&[byte_mask; HEAD_BYTES][..literal.len().min(HEAD_BYTES)]);
        let bytes = start_of(literal.as_bytes()) & mask;
        Self {
            literal: literal.as_bytes().into(),
            folds_case,
            rule,
            head: Head { bytes, mask },
        }
    }

    pub fn starts(&self, text: &[u8]) -> bool {
        let Some(start) = text.get(..self.literal.len()) else {
            return false;
        };
        if self.folds_case {
            start.eq_ignore_ascii_case(&self.literal)
        } else {
            *start == *self.literal
        }
    }
}

impl Head {
    /// `start` is the `start_of` a text.
    pub fn fits(self, start: u64) -> bool {
        start & self.mask == self.bytes
    }
}

/// The first few bytes as one number, with zeros past the end.
pub fn start_of(text: &[u8]) -> u64 {
    if let Some(&bytes) = text.first_chunk() {
        return u64::from_le_bytes(bytes);
    }
    let mut bytes = [0; HEAD_BYTES];
    bytes[..text.len()].copy_from_slice(text);
    u64::from_le_bytes(bytes)
}
