//! Detects long lines that a console wrapped into rows at its width.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;
use unicode_width::UnicodeWidthChar;

use super::pattern;

/// The widths that a terminal may have.
pub const TERMINAL_WIDTHS: RangeInclusive<usize> = 40..=500;
/// How many wrapped lines are needed as evidence of a terminal: at one of `USUAL_WIDTHS`, and at any other width.
const BREAKS_AT_USUAL_WIDTH: usize = 2;
const BREAKS_AT_ANY_WIDTH: usize = 3;
pub const USUAL_WIDTHS: [usize; 7] = [80, 100, 120, 132, 160, 200, 240];
/// The starts and the ends of rows are compared by this many bytes.
const EDGE_LENGTH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Console {
    pub width: usize,
    /// The console wraps between words, and splits only a word that is longer than a row.
    pub keeps_words: bool,
}

/// Evidence from the rows of full width. Equal ends and equal starts count once.
#[derive(Default)]
struct FullRows {
    /// The ends of full rows that are followed by a new line. A tool cut or filled these to the width.
    line_ends: FxHashSet<String>,
    /// The ends of full rows whose next row starts unlike any line, and so looks like a continuation.
    broken_ends: FxHashSet<String>,
    /// The starts of the continuations.
    continuations: FxHashSet<String>,
    /// How many continuations are not full themselves. A list of equally long lines has at most one.
    short_continuations: usize,
    /// Some break is of a kind that only a terminal makes.
    has_certain_break: bool,
}

impl FullRows {
    /// `rows` must not be empty.
    fn among(rows: &[&str], width: usize) -> Self {
        let is_full = |row: &str| columns(row) == width;
        let mut line_starts = FxHashSet::from_iter([start_key(rows[0])]);
        for pair in rows.windows(2).filter(|pair| !is_full(pair[0])) {
            line_starts.insert(start_key(pair[1]));
        }

        let mut found = Self::default();
        for pair in rows.windows(2).filter(|pair| is_full(pair[0])) {
            let (row, next) = (pair[0], pair[1]);
            if is_sized_by_tool(row, next) {
                continue;
            }
            if next.is_empty() || start_key(row) == start_key(next) {
                found.line_ends.insert(end_key(row));
            } else if !line_starts.contains(&start_key(next)) {
                found.broken_ends.insert(end_key(row));
                found.continuations.insert(start_key(next));
                found.short_continuations += usize::from(!is_full(next));
                found.has_certain_break |= breaks_word_in_pair(row, next) || keeps_blank(row, next);
            } else if !next.starts_with(' ') {
                found.line_ends.insert(end_key(row));
            }
        }
        found
    }
}

impl Console {
    /// The terminal that wrapped some of `rows`, if there is enough evidence of one.
    pub fn detect(rows: &[&str]) -> Option<Self> {
        let width = rows.iter().map(|row| columns(row)).max()?;
        if !TERMINAL_WIDTHS.contains(&width) {
            return None;
        }
        let is_usual = USUAL_WIDTHS.contains(&width);
        let full_rows = FullRows::among(rows, width);
        // A terminal breaks lines anywhere. A tool's aligned lines end alike, or are followed alike.
        let breaks = full_rows
            .broken_ends
            .len()
            .min(full_rows.continuations.len());
        let has_evidence = if is_usual {
            breaks >= BREAKS_AT_USUAL_WIDTH || full_rows.has_certain_break
        } else {
            breaks.min(full_rows.short_continuations) >= BREAKS_AT_ANY_WIDTH
        };
        let is_mostly_broken = breaks > 2 * full_rows.line_ends.len();
        (has_evidence && is_mostly_broken).then_some(Self {
            width,
            keeps_words: false,
        })
    }

    /// The width in `widths` that explains the most breaks in `rows`, and the number of those breaks.
    pub fn likeliest_width(rows: &[&str], widths: RangeInclusive<usize>) -> (usize, usize) {
        let mut breaks = BTreeMap::from([(*widths.start(), 0)]);
        for pair in rows.windows(2).filter(|pair| !pair[1].is_empty()) {
            let filled = columns(pair[0]);
            let mut widest = filled;
            if pair[0].ends_with(' ') {
                widest += columns(first_word(pair[1])).saturating_sub(1);
            } else if filled > *widths.start() {
                // Lines that were never broken are often of one length too.
                continue;
            }
            for width in filled.max(*widths.start())..=widest.min(*widths.end()) {
                *breaks.entry(width).or_default() += 1;
            }
        }
        // `max_by_key` takes the last of equals, so reverse to prefer the narrowest.
        let best = breaks.into_iter().rev().max_by_key(|&(_, count)| count);
        best.unwrap_or_default()
    }

    /// Works out whether the console that wrapped `rows` at `width` keeps words whole.
    pub fn of_width(rows: &[&str], width: usize) -> Self {
        let mut moved_words = 0;
        let mut split_words = 0;
        for pair in rows.windows(2) {
            let (row, next) = (pair[0], pair[1]);
            let ends_on_word = row.ends_with(' ') && !row.trim().is_empty();
            if columns(row) < width {
                moved_words += usize::from(ends_on_word && leaves_no_room(row, next, width));
            } else if columns(row) == width && !next.is_empty() {
                split_words += usize::from(!ends_on_word && !splits_word(row, next, width));
            }
        }
        let keeps_words = moved_words >= split_words;
        Self { width, keeps_words }
    }

    /// Whether `row` may be continued. Only `continues`, which sees the next row, can tell for sure.
    pub fn may_continue(self, row: &str) -> bool {
        // A row of one blank ends a PowerShell error record.
        if self.keeps_words && row.ends_with(' ') && row != " " {
            return columns(row) <= self.width;
        }
        // No character has more columns than bytes.
        row.len() >= self.width && columns(row) == self.width
    }

    /// Whether `next` continues a wrapped line. `line` is the start of that line, and `row` is its last row so far.
    pub fn continues(self, line: &str, row: &str, next: &str) -> bool {
        if !self.may_continue(row) || next.trim().is_empty() || columns(next) > self.width {
            return false;
        }
        if !self.keeps_words {
            return !is_sized_by_tool(row, next) && start_key(line) != start_key(next);
        }
        if row.ends_with(' ') {
            return leaves_no_room(row, next, self.width);
        }
        splits_word(row, next, self.width)
    }
}

/// The width of a row on a console that does not interpret escapes, and so gives each of their characters a column.
pub fn columns(row: &str) -> usize {
    if row.is_ascii() {
        return row.len();
    }
    let drawn = row.chars().map(|character| character.width().unwrap_or(1));
    drawn.sum()
}

/// A key to compare the starts of rows by. All rows that start with a location, such as `api/cart.py:3:`, share one.
fn start_key(row: &str) -> String {
    if pattern!(r"^\S+\.\w+(?::\d+|\(\d+,\d+\))(?::| - )").is_match(row) {
        return "a place".into();
    }
    without_numbers(&row[..row.floor_char_boundary(EDGE_LENGTH)])
}

fn end_key(row: &str) -> String {
    without_numbers(&row[row.floor_char_boundary(row.len().saturating_sub(EDGE_LENGTH))..])
}

/// Replaces every digit with 0, so that rows which differ only in a counter compare equal.
fn without_numbers(text: &str) -> String {
    text.replace(|character: char| character.is_ascii_digit(), "0")
}

/// The first word, with the blank after it.
fn first_word(row: &str) -> &str {
    row.split_inclusive(' ').next().unwrap_or_default()
}

fn leaves_no_room(row: &str, next: &str, width: usize) -> bool {
    columns(row) + columns(first_word(next)) > width
}

/// Whether the word that spans the break between `row` and `next` is too long for one row.
fn splits_word(row: &str, next: &str, width: usize) -> bool {
    let start = row.rsplit(' ').next().unwrap_or_default();
    let end = first_word(next);
    columns(start) + columns(end) > width || columns(end) == width
}

/// Whether the break is between two letters or digits, and inside brackets or quotes: `(has type "st`, `r")`.
fn breaks_word_in_pair(row: &str, next: &str) -> bool {
    let is_in_word =
        row.ends_with(char::is_alphanumeric) && next.starts_with(char::is_alphanumeric);
    let is_in_brackets = [('(', ')'), ('[', ']'), ('‘', '’')]
        .into_iter()
        .any(|(open, close)| {
            let is_open = row.matches(open).count() > row.matches(close).count();
            is_open && next.matches(close).count() > next.matches(open).count()
        });
    let is_odd = |text: &str, quote| text.matches(quote).count() % 2 == 1;
    let is_in_quotes = ['"', '\'', '`']
        .into_iter()
        .any(|quote| is_odd(row, quote) && is_odd(next, quote));
    is_in_word && (is_in_brackets || is_in_quotes)
}

/// Whether the break is beside the blank between two words. A tool that wraps its text drops that blank.
fn keeps_blank(row: &str, next: &str) -> bool {
    let is_next_word = pattern!(r"^ [a-z]+ ").is_match(next);
    (row.ends_with(char::is_alphabetic) && is_next_word) || pattern!(r"[a-z] $").is_match(row)
}

/// Whether a tool made `row` as wide as the console: a ruler, a status such as `[ 50%]` at the edge, or clipped text.
fn is_sized_by_tool(row: &str, next: &str) -> bool {
    let mut from_end = row.chars().rev();
    let last = from_end.next().unwrap_or_default();
    let is_mark = !last.is_alphanumeric() && !last.is_whitespace();
    if is_mark && from_end.take(2).all(|before| before == last) {
        // A ruler that is wider than the console continues with nothing but the same character.
        return !next.chars().all(|character| character == last);
    }
    let edge = &row[row.floor_char_boundary(row.len().saturating_sub(20))..];
    pattern!(r"\[ *(?:\d+%|[A-Za-z]+) *\]$|\.{3} ?\w+$|[│|║┃╮╯┐┘…]$").is_match(edge)
}
