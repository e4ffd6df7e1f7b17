//! Finds the prefix of a whole log, or of a stretch of one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::sample::{self, Candidate, Cover, LEAST_VARIETY, Row, SHORTEST_STRETCH, Sample};
use super::token::{self, Kind};
use super::words::{self, Spelling};
use super::{Prefix, evidence};

/// How many lines on each side of a witness are looked at.
const REACH: usize = 12;
/// More blanks than this after a prefix are the line's own.
const WIDEST_GAP: usize = 4;
/// Markdown indents a block of code by this many spaces, or by a tab.
const CODE_INDENTATION: usize = 4;

/// The prefix of nearly all of a log's first `lines`, none of which is empty.
pub fn of_whole_log(lines: &[&str]) -> Option<Prefix> {
    let nine_tenths = lines.len() - lines.len() / 10;
    let sample = Sample::common_start(lines, nine_tenths.max(2));
    let mut prefix = longest_prefix(&sample, Cover::WholeLog)?;
    // Among lines that have no prefix, even a single name tells who is speaking.
    let is_on_all = lines.iter().all(|line| prefix.is_on(line.as_bytes()));
    if prefix.known_names.is_some() && !is_on_all {
        prefix.usual_name = None;
    }
    // Tools start their own lines with `name: `, so that shape stays with the names that were seen.
    let last = prefix.columns.last();
    let is_set_apart = last.is_some_and(|&last| last.is_separator() && last != Kind::Mark(b':'));
    prefix.takes_new_names = is_on_all && is_set_apart;
    Some(prefix)
}

/// The indentation of a log that was pasted as a block of code.
pub fn common_indentation(lines: &[&str]) -> Option<Prefix> {
    let texts = lines.iter().map(|line| line.as_bytes());
    let gap = texts.clone().map(sample::leading_blanks).min()?;
    let is_tab = gap == 1 && lines.iter().all(|line| line.starts_with('\t'));
    if gap < CODE_INDENTATION && !is_tab {
        return None;
    }
    let least_variety = LEAST_VARIETY.max(lines.len() / 20);
    if sample::variety(texts) < least_variety {
        return None;
    }
    Some(Prefix {
        gap,
        ..Prefix::default()
    })
}

/// The prefix of the lines around the `witness`, a line that seems to have one. An empty line stands for any that has
/// no text.
pub fn of_stretch(lines: &[&str], witness: usize) -> Option<Prefix> {
    let columns = shortest_prefix(lines[witness])?;
    let above = lines[..witness].iter().rev().take(REACH);
    let below = lines[witness..].iter().take(REACH);
    let alike_above = above.take_while(|line| starts_with(line, &columns));
    let alike_below = below.take_while(|line| starts_with(line, &columns));
    let start = witness - alike_above.count();
    let end = witness + alike_below.count();
    let stretch = &lines[start..end];
    if stretch.len() < SHORTEST_STRETCH {
        return None;
    }

    let line_before = lines[..start].last();
    let line_after = lines[end..]
        .iter()
        .find(|line| !starts_with(line, &columns));
    let starts_paragraph = line_before.is_none_or(|line| line.is_empty());
    let ends_paragraph = line_after.is_none_or(|line| line.is_empty());
    let cover = if starts_paragraph && ends_paragraph {
        Cover::Paragraph
    } else {
        Cover::Stretch
    };
    let sample = Sample::common_start(stretch, stretch.len());
    longest_prefix(&sample, cover)
}

fn starts_with(line: &str, columns: &[Kind]) -> bool {
    let mut kinds = token::all(line.as_bytes()).map(|token| token.kind);
    columns.iter().all(|&kind| kinds.next() == Some(kind))
}

/// The columns of the shortest prefix that a line could have.
fn shortest_prefix(line: &str) -> Option<Vec<Kind>> {
    const MOST_COLUMNS: usize = 7;
    let line = line.as_bytes();
    let mut columns = Vec::with_capacity(MOST_COLUMNS);
    for token in token::all(line).take(MOST_COLUMNS) {
        columns.push(token.kind);
        let ends_word = matches!(line[token.bytes.end..], [] | [b' ' | b'\t', ..]);
        if token.kind == Kind::Clock || (token.kind.is_separator() && ends_word) {
            return Some(columns);
        }
    }
    None
}

/// The longest start of the sample that is an envelope.
fn longest_prefix(sample: &Sample, cover: Cover) -> Option<Prefix> {
    for length in (1..=sample.columns.len()).rev() {
        let candidate = Candidate {
            sample,
            columns: &sample.columns[..length],
            cover,
        };
        if evidence::is_envelope(&candidate)
            && let Some(prefix) = to_prefix(&candidate)
        {
            return Some(prefix);
        }
    }
    None
}

/// `None` if its names turn out to be the lines' own first words.
fn to_prefix(candidate: &Candidate) -> Option<Prefix> {
    let sample = candidate.sample;
    let is_whole = candidate.covers_whole_log();
    let mut name_columns = columns(candidate);
    let mut names = Names::in_columns(sample, name_columns.clone());
    if is_whole && candidate.has_margins() && names.are_a_counter() {
        name_columns = 0..0;
        names = Names::in_columns(sample, name_columns.clone());
    }
    let usual_name = if is_whole { names.only() } else { None };

    let mut known_names = None;
    if !name_columns.is_empty() && has_shape_of_tool_line(candidate) {
        // Producers print many lines each.
        let has_no_separator = candidate.last_kind() == Kind::Word;
        if names.hardly_repeat() || (has_no_separator && names.most_come_once()) {
            return None;
        }
        known_names = Some(names.into_set());
    }

    let widest_gap = if is_whole { WIDEST_GAP } else { 1 };
    Some(Prefix {
        columns: candidate.columns.to_vec(),
        may_be_indented: sample.rows.iter().any(Row::is_indented),
        holds_time_of_day: holds_time_of_day(candidate),
        gap: candidate.gap().min(widest_gap),
        level_column: candidate.level_column(),
        loose_level: candidate.loose_level(),
        takes_new_names: false,
        name_columns,
        known_names,
        usual_name,
    })
}

/// Whether tools start their own lines in this shape too.
fn has_shape_of_tool_line(candidate: &Candidate) -> bool {
    if candidate.has_clock() {
        return false;
    }
    !candidate.covers_whole_log() || candidate.length() <= 2 || candidate.columns[0] == Kind::Word
}

fn holds_time_of_day(candidate: &Candidate) -> bool {
    let Some(clock) = candidate.clock_column() else {
        return false;
    };
    let sample = candidate.sample;
    sample.all(|row| token::may_hold_time_of_day(row.through(clock)))
}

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
