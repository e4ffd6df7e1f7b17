//! Skips through a block's raw bytes to the lines that may match a pattern.

use super::clues::Clues;
use crate::buffer::blocks::Block;
use crate::text;

pub struct Candidates<'a> {
    bytes: &'a [u8],
    is_cut: bool,
    /// Without them, every line may match.
    clues: Option<&'a Clues>,
    /// Where the last search for a literal ended: at one, or at the end of the bytes.
    literal: Option<usize>,
    /// The same for a byte that may hide a literal.
    special: Option<usize>,
}

impl<'a> Candidates<'a> {
    pub fn new(block: &'a Block, clues: Option<&'a Clues>) -> Self {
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
