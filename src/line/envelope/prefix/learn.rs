//! Finds the prefix of a whole log, or of a stretch of one.

use super::candidate::{Candidate, Cover, LEAST_VARIETY, SHORTEST_STRETCH};
use super::evidence;
use super::names::{self, Names};
use super::pattern::Prefix;
use super::sample::{self, Row, Sample};
use super::token::{self, Kind};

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
    let mut name_columns = names::columns(candidate);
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
