//! The first columns of a sample, which may be its prefix.

use super::sample::{Row, Sample};
use super::token::Kind;
use super::words::{self, Spelling};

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

    /// How most rows spell a level that has no column of its own.
    pub fn loose_level(&self) -> Option<Spelling> {
        if self.level_column().is_some() {
            return None;
        }
        let last = self.last_column();
        let is_on_most = |spelling: Spelling, test: fn(&[u8]) -> bool| {
            let has_level = |row: &Row| spelling.level_in(row.through(last)).is_some_and(test);
            self.sample.most(has_level)
        };
        let is_any = |_: &[u8]| true;
        // One letter may be anything, such as the `F` of a container's `stdout F`, unless it is mostly a quiet level.
        let is_quiet = |level: &[u8]| words::level_mark(level).is_none();
        if is_on_most(Spelling::Word, is_any) {
            Some(Spelling::Word)
        } else if !self.has_clock() {
            None
        } else if is_on_most(Spelling::DatedInitial, is_any) {
            Some(Spelling::DatedInitial)
        } else if is_on_most(Spelling::Initial, is_quiet) {
            Some(Spelling::Initial)
        } else {
            None
        }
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
