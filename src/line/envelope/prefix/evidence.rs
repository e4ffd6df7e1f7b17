//! Decides whether a candidate is an envelope's prefix, or the start of a tool's own text, and finds its names.

use std::ops::Range;

use super::sample::{Coverage, LEAST_VARIETY, PrefixCandidate, SHORTEST_STRETCH, TokenRow};
use super::words::{self, LevelSpelling};
use crate::line::token::{self, TokenKind};

/// The length of `Mon` and `Mar`.
const LONGEST_DATE_WORD: usize = 3;
/// A start with more words than this and no clock is a sentence.
const MOST_NAME_WORDS: usize = 2;
/// One tool's messages seldom start in more ways than this.
const MOST_VARIETY_OF_TOOL: usize = 7;

pub fn is_envelope(candidate: &PrefixCandidate) -> bool {
    can_end(candidate) && !holds_content(candidate) && has_evidence(candidate)
}

/// Whether a prefix can end where the candidate does.
fn can_end(candidate: &PrefixCandidate) -> bool {
    if candidate.gap() == 0 {
        return can_end_without_gap(candidate);
    }
    let sample = candidate.sample;
    let last = candidate.last_column();
    match candidate.last_kind() {
        TokenKind::Clock => true,
        TokenKind::Group(b'[') => !sample.is_level(last),
        TokenKind::Symbol(b':') => last == 0 || !sample.is_level(last - 1),
        TokenKind::Symbol(b'-') if candidate.has_clock() => true,
        kind if kind.is_separator() => true,
        TokenKind::Word if candidate.level_column() == Some(last) => candidate.has_clock(),
        _ => can_end_without_separator(candidate),
    }
}

fn can_end_without_gap(candidate: &PrefixCandidate) -> bool {
    let kind = candidate.last_kind();
    let is_closed = kind.is_separator() || kind == TokenKind::Clock;
    if !candidate.covers_whole_log() || !is_closed || !candidate.has_margins() {
        return false;
    }
    // Any tool puts one space after `name:`, so only a wider margin is evidence.
    if kind == TokenKind::Symbol(b':') && !has_wide_margin(candidate) {
        return false;
    }
    !goes_on_with_name(candidate)
}

/// Whether some row ends after the candidate, or goes on with more than one space.
fn has_wide_margin(candidate: &PrefixCandidate) -> bool {
    let is_wide =
        |row: &TokenRow| matches!(candidate.rest_of(row), [] | [b' ', b' ', ..] | [b'\t', ..]);
    candidate.sample.rows.iter().any(is_wide)
}

/// Whether most rows continue with a word and a colon, as `app:` does in `app:build: `.
fn goes_on_with_name(candidate: &PrefixCandidate) -> bool {
    candidate.sample.most(|row| {
        let mut rest = TokenRow::new(candidate.rest_of(row));
        rest.kind_of(0) == Some(TokenKind::Word) && rest.kind_of(1) == Some(TokenKind::Symbol(b':'))
    })
}

/// With no separator, only a tab, a margin or a channel's name shows where a prefix ends.
fn can_end_without_separator(candidate: &PrefixCandidate) -> bool {
    if !candidate.covers_whole_log() {
        return false;
    }
    let sample = candidate.sample;
    let tab_follows = sample.all(|row| matches!(candidate.rest_of(row), [] | [b'\t', ..]));
    if !sample.most(|row| !candidate.rest_of(row).is_empty()) {
        return false;
    }
    if tab_follows || ends_with_channel(candidate) {
        return true;
    }
    candidate.has_margins_in_stream()
        && !is_tool_and_level(candidate)
        && !is_ruled_heading(candidate)
}

/// Whether the candidate starts with a rule, as `=== RUN` and `--- PASS` do. The word after one is the line's own.
fn is_ruled_heading(candidate: &PrefixCandidate) -> bool {
    let is_ruled = |row: &TokenRow| matches!(row.value(0), [b'=' | b'-', ..]);
    !candidate.has_clock() && candidate.sample.all(is_ruled)
}

/// Whether the candidate is only words, with an error's or a warning's level among them or after them, as in `npm error`.
fn is_tool_and_level(candidate: &PrefixCandidate) -> bool {
    let is_word = |kind: &TokenKind| *kind == TokenKind::Word;
    if !candidate.columns.iter().all(is_word) {
        return false;
    }
    let holds_level = |row: &TokenRow| {
        (1..candidate.length()).any(|column| words::level_label(row.value(column)).is_some())
    };
    let sample = candidate.sample;
    sample.rows.iter().any(holds_level)
        || sample.most(|row| starts_with_error_or_warning(candidate.rest_of(row)))
}

fn starts_with_error_or_warning(text: &[u8]) -> bool {
    let word = token::leading_word(text.trim_ascii_start());
    word.and_then(words::level_label).is_some()
}

/// Matches: "stdout", and a container runtime's "stdout F"
fn ends_with_channel(candidate: &PrefixCandidate) -> bool {
    let sample = candidate.sample;
    let last = candidate.last_column();
    if sample.is_channel(last) {
        return true;
    }
    sample.is_one_byte(last) && sample.follows_channel(last)
}

/// Whether a column holds text that must stay on the line: a verdict, a progress count or a source location.
fn holds_content(candidate: &PrefixCandidate) -> bool {
    let level = candidate.level_column();
    // With no clock, `error:` on most rows is a tool's own word, not a logger's level.
    if let Some(level) = level
        && !candidate.has_clock()
        && candidate.sample.is_error_or_warning(level)
    {
        return true;
    }
    let is_from_logger = level.is_some() || candidate.last_kind() == TokenKind::Symbol(b']');
    for column in 0..candidate.length() {
        if level == Some(column) {
            continue;
        }
        match column_content(candidate, column) {
            ColumnContent::Envelope => {}
            // A logger names its caller's location on every line, even a blank or indented one.
            ColumnContent::SourceLocation if is_from_logger && candidate.has_margins() => {}
            ColumnContent::SourceLocation | ColumnContent::Other => return true,
        }
    }
    false
}

/// The kind of text in a column.
enum ColumnContent {
    Envelope,
    /// A file and a line number.
    SourceLocation,
    /// A verdict, a progress count, or any other text that is not a name.
    Other,
}

fn column_content(candidate: &PrefixCandidate, column: usize) -> ColumnContent {
    let sample = candidate.sample;
    if !candidate.columns[column].is_text() || sample.is_channel(column) {
        return ColumnContent::Envelope;
    }
    if candidate.is_before_clock(column) {
        if sample.most(|row| words::is_upper_case_verdict(row.value(column))) {
            return ColumnContent::Other;
        }
        return ColumnContent::Envelope;
    }
    // After a clock, one letter is a level.
    if candidate.has_clock() && sample.is_one_byte(column) {
        return ColumnContent::Envelope;
    }
    if sample.is_source_location(column) {
        ColumnContent::SourceLocation
    } else if sample.may_be_name(column) {
        ColumnContent::Envelope
    } else {
        ColumnContent::Other
    }
}

fn has_evidence(candidate: &PrefixCandidate) -> bool {
    if candidate.last_kind() == TokenKind::Clock && is_only_a_date(candidate) {
        return true;
    }
    if candidate.covers_whole_log() {
        has_evidence_in_whole_log(candidate)
    } else {
        has_evidence_in_stretch(candidate)
    }
}

/// Whether no more than a date, or one word such as a channel, comes before the clock.
fn is_only_a_date(candidate: &PrefixCandidate) -> bool {
    (0..candidate.length()).all(|column| may_be_in_date(candidate, column))
}

fn may_be_in_date(candidate: &PrefixCandidate, column: usize) -> bool {
    let is_short = |row: &TokenRow| row.value(column).len() <= LONGEST_DATE_WORD;
    match candidate.columns[column] {
        TokenKind::Number | TokenKind::Clock | TokenKind::Symbol(b'[' | b',') => true,
        TokenKind::Word => candidate.covers_whole_log() || candidate.sample.all(is_short),
        _ => false,
    }
}

fn has_evidence_in_whole_log(candidate: &PrefixCandidate) -> bool {
    if is_name_of_tool(candidate) {
        return false;
    }
    let variety = candidate.variety();
    if variety >= LEAST_VARIETY {
        return true;
    }
    let goes_on_in_two_ways = variety > 1;
    if candidate.sample.rows.len() < SHORTEST_STRETCH {
        return goes_on_in_two_ways;
    }
    if goes_on_in_two_ways && candidate.has_margins() {
        return true;
    }
    let is_marked_off = candidate.has_clock() && candidate.last_kind().is_separator();
    is_marked_off && only_numbers_vary(candidate) && cannot_be_longer(candidate)
}

/// Whether the candidate is `name: `, with no sign that the text after it is another program's.
fn is_name_of_tool(candidate: &PrefixCandidate) -> bool {
    let sample = candidate.sample;
    if candidate.columns != [TokenKind::Word, TokenKind::Symbol(b':')] || sample.is_channel(0) {
        return false;
    }
    if candidate.has_margins_in_stream() || candidate.variety() > MOST_VARIETY_OF_TOOL {
        return false;
    }
    let mut rests = sample.rows.iter().map(|row| candidate.rest_of(row));
    !rests.any(is_whole_diagnostic)
}

/// Whether a text has a name or a place of its own before a level: "gcc: error", "npm warn" and "ring.c:3:1: error"
fn is_whole_diagnostic(text: &[u8]) -> bool {
    let mut tokens = token::all(text);
    if tokens.next().map(|name| name.kind) != Some(TokenKind::Word) {
        return false;
    }
    let is_in_place = |kind: TokenKind| {
        matches!(
            kind,
            TokenKind::Symbol(b':') | TokenKind::Number | TokenKind::Group(b'(')
        )
    };
    let after_place = tokens.find(|token| !is_in_place(token.kind));
    after_place.is_some_and(|token| starts_with_error_or_warning(&text[token.bytes]))
}

fn only_numbers_vary(candidate: &PrefixCandidate) -> bool {
    (0..candidate.length()).all(|column| {
        candidate.columns[column].is_numeric() || candidate.sample.is_constant(column)
    })
}

/// Whether the next column holds something that cannot be part of a prefix.
fn cannot_be_longer(candidate: &PrefixCandidate) -> bool {
    let next = candidate.length();
    next < candidate.sample.columns.len() && !candidate.sample.may_be_name(next)
}

fn has_evidence_in_stretch(candidate: &PrefixCandidate) -> bool {
    if candidate.variety() < LEAST_VARIETY {
        return false;
    }
    if candidate.has_clock() {
        return true;
    }
    if !candidate.has_margins() {
        return false;
    }
    let is_quotation =
        candidate.columns == [TokenKind::Symbol(b'>')] && candidate.coverage == Coverage::Paragraph;
    is_quotation || is_mostly_a_name(candidate)
}

/// Matches a prefix such as "web-1 | ": few words, no level, and a name in more than a quarter of its columns.
fn is_mostly_a_name(candidate: &PrefixCandidate) -> bool {
    let words = candidate.columns.iter().filter(|kind| kind.is_text());
    if words.count() > MOST_NAME_WORDS || candidate.level_column().is_some() {
        return false;
    }
    4 * name_columns(candidate).len() > candidate.length()
}

/// The columns that name a line's stream. The range is empty if the prefix has no name.
pub fn name_columns(candidate: &PrefixCandidate) -> Range<usize> {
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

fn is_name(candidate: &PrefixCandidate, column: usize) -> bool {
    let sample = candidate.sample;
    if !candidate.columns[column].is_text() || is_word_of_date(candidate, column) {
        return false;
    }
    if sample.is_source_location(column) || sample.follows_channel(column) {
        return false;
    }
    sample.may_be_name(column) && !is_initial_of_level(candidate, column)
}

fn is_initial_of_level(candidate: &PrefixCandidate, column: usize) -> bool {
    candidate.sample.is_one_byte(column) && candidate.loose_level() == Some(LevelSpelling::Initial)
}

/// Whether the column is a word before the clock with no separator after it, such as `Mon`.
fn is_word_of_date(candidate: &PrefixCandidate, column: usize) -> bool {
    let next = candidate.columns.get(column + 1);
    let is_set_apart = next.is_some_and(|kind| kind.is_separator());
    candidate.columns[column] == TokenKind::Word
        && !is_set_apart
        && candidate.is_before_clock(column)
}

fn varies_by_line(candidate: &PrefixCandidate, column: usize) -> bool {
    candidate.columns[column].is_numeric() || candidate.level_column() == Some(column)
}
