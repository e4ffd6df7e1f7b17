//! The user's marks, and the places that jumps have left.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::line::Position;
use crate::model::LogId;

#[derive(Default)]
pub struct Places {
    pub marks: BTreeMap<char, Position>,
    /// Where the cursor was when a jump was asked for. The jump may come later, as a search's does, or not at all.
    pub departure: Option<Position>,
    /// Where the latest jump came from.
    pub last_left: Option<Position>,
    /// The places to go back to, and those to go forward to. The nearest is last.
    pub behind: Vec<Position>,
    pub ahead: Vec<Position>,
}

impl Places {
    pub fn mark_in(&self, log: LogId, lines: RangeInclusive<u64>) -> Option<char> {
        let mut marks = self.marks.iter();
        let (&letter, _) = marks.find(|(_, mark)| mark.log == log && lines.contains(&mark.line))?;
        Some(letter)
    }
}
