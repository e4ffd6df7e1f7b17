//! The first columns of a sample, which may be its prefix.

use super::sample::{Row, Sample};
use super::token::Kind;

/// The fewest lines that make a stretch.
pub const SHORTEST_STRETCH: usize = 5;
/// Lines must go on in this many ways after a prefix, for the rest to count as other programs' text.
pub const LEAST_VARIETY: usize = 3;

/// How much of the log has the prefix. Less needs more evidence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cover {
    WholeLog,
    Stretch,
    /// A stretch with an empty line on each side.
    Paragraph,
}

pub struct Candidate<'a> {
    pub sample: &'a Sample<'a>,
    /// Never empty.
    pub columns: &'a [Kind],
    pub cover: Cover,
}

impl Candidate<'_> {
    pub fn length(&self) -> usize {
        self.columns.len()
    }

    pub fn last_column(&self) -> usize {
        self.length() - 1
    }

    pub fn last_kind(&self) -> Kind {
        self.columns[self.last_column()]
    }

    pub fn covers_whole_log(&self) -> bool {
        self.cover == Cover::WholeLog
    }

    pub fn clock_column(&self) -> Option<usize> {
        self.columns.iter().position(|&kind| kind == Kind::Clock)
    }

    pub fn has_clock(&self) -> bool {
        self.clock_column().is_some()
    }

    pub fn is_before_clock(&self, column: usize) -> bool {
        self.clock_column().is_some_and(|clock| column < clock)
    }

    pub fn level_column(&self) -> Option<usize> {
        // Before a clock, such a word tells only standard error from standard output.
        let first = self.clock_column().unwrap_or(0);
        (first..self.length()).find(|&column| self.sample.is_level(column))
    }

    /// What follows it in a row, with the blanks.
    pub fn rest_of<'r>(&self, row: &Row<'r>) -> &'r [u8] {
        row.after(self.length())
    }

    /// How many blanks follow it on each row that goes on.
    pub fn gap(&self) -> usize {
        self.sample.gap_after(self.length())
    }

    /// In how many ways the rows go on after it.
    pub fn variety(&self) -> usize {
        self.sample.variety_after(self.length())
    }

    pub fn is_varied(&self) -> bool {
        self.variety() >= LEAST_VARIETY
    }

    /// Whether some row is blank or indented after it.
    pub fn has_margins(&self) -> bool {
        self.sample.has_margins_after(self.length())
    }
}
