//! Picks out the lines of a block that need no cleaning, in one pass over all of them.

use std::ops::Range;

use super::visible::find_special;

pub struct PlainLines<'a> {
    /// Empty if the block is not UTF-8.
    block: &'a str,
    /// The position of the next byte that may not stand for itself. `None` until a line is asked for.
    next_special: Option<usize>,
}

impl<'a> PlainLines<'a> {
    pub fn new(block: &'a [u8]) -> Self {
        Self {
            block: simdutf8::basic::from_utf8(block).unwrap_or_default(),
            next_special: None,
        }
    }

    /// The line at these bytes, if they are its visible text. Lines must be asked for in order.
    pub fn get(&mut self, line: Range<usize>) -> Option<&'a str> {
        let text = self.block.get(line.clone())?;
        let text = text.strip_suffix('\r').unwrap_or(text);
        if self.next_special.is_none_or(|special| special < line.start) {
            let rest = &self.block.as_bytes()[line.start..];
            self.next_special = Some(line.start + find_special(rest).unwrap_or(rest.len()));
        }
        if self.next_special? < line.start + text.len() {
            return None;
        }
        Some(text)
    }
}
