//! Finds the prefix of a whole log, or of a stretch of one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::sample::{
    self, Coverage, LEAST_VARIETY, PrefixCandidate, SHORTEST_STRETCH, Sample, TokenRow,
};
use super::{Prefix, evidence, words};
use crate::line::timestamp;
use crate::line::token::{self, TokenKind};

/// How many lines on each side of a probed line are sampled.
const REACH: usize = 12;
/// More blanks than this after a prefix are the line's own indentation.
const WIDEST_GAP: usize = 4;
/// Markdown indents a block of code by this many spaces, or by a tab.
const CODE_INDENTATION: usize = 4;

/// The prefix of nearly all of a log's first `lines`, none of which is empty.
pub fn of_whole_log(lines: &[&str]) -> Option<Prefix> {
    let nine_tenths = lines.len() - lines.len() / 10;
    let sample = Sample::common_start(lines, nine_tenths.max(2));
    let mut prefix = longest_prefix(&sample, Coverage::WholeLog)?;
    // If some lines lack the prefix, even a single name marks a stream.
    let is_on_all = lines.iter().all(|line| prefix.is_on(line.as_bytes()));
    if prefix.known_names.is_some() && !is_on_all {
        prefix.usual_name = None;
    }
    // Tools start their own lines with `name: `, so that shape is a prefix only with the names that were seen.
    let last = prefix.columns.last();
    let is_set_apart =
        last.is_some_and(|&last| last.is_separator() && last != TokenKind::Symbol(b':'));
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

/// The prefix of the lines around `lines[probe]`, which seems to have one. An empty line stands for any number of blank
/// lines.
pub fn of_stretch(lines: &[&str], probe: usize) -> Option<Prefix> {
    let columns = shortest_prefix(lines[probe])?;
    let above = lines[..probe].iter().rev().take(REACH);
    let below = lines[probe..].iter().take(REACH);
    let alike_above = above.take_while(|line| starts_with(line, &columns));
    let alike_below = below.take_while(|line| starts_with(line, &columns));
    let start = probe - alike_above.count();
    let end = probe + alike_below.count();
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
    let coverage = if starts_paragraph && ends_paragraph {
        Coverage::Paragraph
    } else {
        Coverage::Stretch
    };
    let sample = Sample::common_start(stretch, stretch.len());
    longest_prefix(&sample, coverage)
}

fn starts_with(line: &str, columns: &[TokenKind]) -> bool {
    let mut kinds = token::all(line.as_bytes()).map(|token| token.kind);
    columns.iter().all(|&kind| kinds.next() == Some(kind))
}

/// The columns of the shortest prefix that a line could have.
fn shortest_prefix(line: &str) -> Option<Vec<TokenKind>> {
    const MOST_COLUMNS: usize = 7;
    let line = line.as_bytes();
    let mut columns = Vec::with_capacity(MOST_COLUMNS);
    for token in token::all(line).take(MOST_COLUMNS) {
        columns.push(token.kind);
        let ends_word = matches!(line[token.bytes.end..], [] | [b' ' | b'\t', ..]);
        if token.kind == TokenKind::Clock || (token.kind.is_separator() && ends_word) {
            return Some(columns);
        }
    }
    None
}

/// The longest start of the sample that is an envelope.
fn longest_prefix(sample: &Sample, coverage: Coverage) -> Option<Prefix> {
    for length in (1..=sample.columns.len()).rev() {
        let candidate = PrefixCandidate {
            sample,
            columns: &sample.columns[..length],
            coverage,
        };
        if evidence::is_envelope(&candidate)
            && let Some(prefix) = to_prefix(&candidate)
        {
            return Some(prefix);
        }
    }
    None
}

/// Returns `None` if the candidate's names turn out to be the lines' own first words.
fn to_prefix(candidate: &PrefixCandidate) -> Option<Prefix> {
    let sample = candidate.sample;
    let is_whole = candidate.covers_whole_log();
    let mut name_columns = evidence::name_columns(candidate);
    let mut names = NameCounts::in_columns(sample, name_columns.clone());
    if is_whole && candidate.has_margins() && names.are_a_counter() {
        name_columns = 0..0;
        names = NameCounts::in_columns(sample, name_columns.clone());
    }
    let usual_name = if is_whole { names.only() } else { None };

    let mut known_names = None;
    if !name_columns.is_empty() && has_shape_of_tool_line(candidate) {
        // A real stream has many lines, so its name repeats.
        let has_no_separator = candidate.last_kind() == TokenKind::Word;
        if names.hardly_repeat() || (has_no_separator && names.most_come_once()) {
            return None;
        }
        known_names = Some(names.counts.into_keys().collect());
    }

    let widest_gap = if is_whole { WIDEST_GAP } else { 1 };
    Some(Prefix {
        columns: candidate.columns.to_vec(),
        may_be_indented: sample.rows.iter().any(TokenRow::is_indented),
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
fn has_shape_of_tool_line(candidate: &PrefixCandidate) -> bool {
    if candidate.has_clock() {
        return false;
    }
    !candidate.covers_whole_log()
        || candidate.length() <= 2
        || candidate.columns[0] == TokenKind::Word
}

fn holds_time_of_day(candidate: &PrefixCandidate) -> bool {
    let Some(clock) = candidate.clock_column() else {
        return false;
    };
    let sample = candidate.sample;
    sample.all(|row| timestamp::may_hold_clock(row.through(clock)))
}

/// The names in some columns of a sample.
struct NameCounts {
    /// How many rows have each name.
    counts: BTreeMap<Vec<u8>, usize>,
    rows: usize,
}

impl NameCounts {
    fn in_columns(sample: &Sample, columns: Range<usize>) -> Self {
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

    /// Whether the names have fewer than two rows each, on average.
    fn hardly_repeat(&self) -> bool {
        2 * self.counts.len() > self.rows
    }

    fn most_come_once(&self) -> bool {
        let single = self.counts.values().filter(|&&count| count == 1).count();
        2 * single > self.counts.len()
    }

    /// Whether the names hardly repeat and differ only in their digits, as `L12` and `L13` do.
    fn are_a_counter(&self) -> bool {
        let mut shapes = BTreeSet::new();
        for mut name in self.counts.keys().cloned() {
            name.retain(|byte| !byte.is_ascii_digit());
            shapes.insert(name);
        }
        self.hardly_repeat() && LEAST_VARIETY * shapes.len() <= self.counts.len()
    }

    /// The name, if there is exactly one.
    fn only(&self) -> Option<Vec<u8>> {
        if self.counts.len() != 1 {
            return None;
        }
        self.counts.keys().next().cloned()
    }
}
