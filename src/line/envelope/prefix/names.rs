//! The part of a prefix that names a line's producer.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::candidate::{Candidate, LEAST_VARIETY};
use super::sample::Sample;
use super::token::Kind;
use super::words::{self, Spelling};

/// The columns that tell one producer from another: those that vary, if any do. Empty if there is no name.
pub fn columns(candidate: &Candidate) -> Range<usize> {
    let sample = candidate.sample;
    let mut columns: Vec<usize> = (0..candidate.length())
        .filter(|&column| is_name(candidate, column))
        .collect();
    // A long prefix has fixed words beside the name, such as a host's.
    let is_long = candidate.has_clock() || columns.len() > 2;
    if is_long && !columns.iter().all(|&column| sample.is_constant(column)) {
        columns.retain(|&column| !sample.is_constant(column));
    }
    let Some(&last) = columns.last() else {
        return 0..0;
    };
    // A name cannot reach across a column that changes from line to line.
    if let Some(varying) = (0..last).rfind(|&column| varies_by_line(candidate, column)) {
        columns.retain(|&column| column > varying);
    }
    let first = columns.first().copied().unwrap_or(last);
    first..last + 1
}

fn is_name(candidate: &Candidate, column: usize) -> bool {
    let sample = candidate.sample;
    if !candidate.columns[column].is_text() || is_word_of_date(candidate, column) {
        return false;
    }
    if sample.is_place(column) || sample.follows_channel(column) {
        return false;
    }
    sample.may_be_name(column) && !is_initial_of_level(candidate, column)
}

fn is_initial_of_level(candidate: &Candidate, column: usize) -> bool {
    candidate.sample.is_one_byte(column) && candidate.loose_level() == Some(Spelling::Initial)
}

/// Whether it is a word before the clock, with no separator to set it apart.
fn is_word_of_date(candidate: &Candidate, column: usize) -> bool {
    let next = candidate.columns.get(column + 1);
    let is_set_apart = next.is_some_and(|kind| kind.is_separator());
    candidate.columns[column] == Kind::Word && !is_set_apart && candidate.is_before_clock(column)
}

fn varies_by_line(candidate: &Candidate, column: usize) -> bool {
    candidate.columns[column].is_numeric() || candidate.level_column() == Some(column)
}

/// The names in some columns of a sample.
pub struct Names {
    /// How many rows have each.
    counts: BTreeMap<Vec<u8>, usize>,
    rows: usize,
}

impl Names {
    pub fn in_columns(sample: &Sample, columns: Range<usize>) -> Self {
        let mut counts = BTreeMap::new();
        for row in &sample.rows {
            let name = match &row.tokens[columns.clone()] {
                [] => continue,
                [only] => &row.text[only.inner()],
                [first, .., last] => &row.text[first.bytes.start..last.bytes.end],
            };
            if words::may_be_name(name) {
                *counts.entry(name.to_vec()).or_default() += 1;
            }
        }
        let rows = sample.rows.len();
        Self { counts, rows }
    }

    /// Whether a name has fewer than two rows on average.
    pub fn hardly_repeat(&self) -> bool {
        2 * self.counts.len() > self.rows
    }

    pub fn most_come_once(&self) -> bool {
        let single = self.counts.values().filter(|&&count| count == 1).count();
        2 * single > self.counts.len()
    }

    /// Whether they hardly repeat, and differ only in their digits, as `L12` and `L13` do.
    pub fn are_a_counter(&self) -> bool {
        let mut shapes = BTreeSet::new();
        for mut name in self.counts.keys().cloned() {
            name.retain(|byte| !byte.is_ascii_digit());
            shapes.insert(name);
        }
        self.hardly_repeat() && LEAST_VARIETY * shapes.len() <= self.counts.len()
    }

    /// The name, if there is exactly one.
    pub fn only(&self) -> Option<Vec<u8>> {
        if self.counts.len() != 1 {
            return None;
        }
        self.counts.keys().next().cloned()
    }

    pub fn into_set(self) -> BTreeSet<Vec<u8>> {
        self.counts.into_keys().collect()
    }
}
