//! Tells an envelope's prefix from a start that a tool gives its own lines.

use super::sample::{Candidate, Cover, LEAST_VARIETY, Row, SHORTEST_STRETCH};
use super::token::Kind;
use super::{learn, words};

/// As in `Mon` and `Mar`.
const LONGEST_DATE_WORD: usize = 3;
/// With more words than this and no clock, a start is a sentence.
const MOST_NAME_WORDS: usize = 2;

pub fn is_envelope(candidate: &Candidate) -> bool {
    can_end(candidate) && !means_something(candidate) && has_evidence(candidate)
}

/// Whether a prefix can end where the candidate does.
fn can_end(candidate: &Candidate) -> bool {
    if candidate.gap() == 0 {
        return can_end_without_gap(candidate);
    }
    let sample = candidate.sample;
    let last = candidate.last_column();
    match candidate.last_kind() {
        Kind::Clock => true,
        Kind::Group(b'[') => !sample.is_level(last),
        Kind::Mark(b':') => last == 0 || !sample.is_level(last - 1),
        Kind::Mark(b'-') if candidate.has_clock() => true,
        kind if kind.is_separator() => true,
        Kind::Word if candidate.level_column() == Some(last) => candidate.has_clock(),
        _ => can_end_without_separator(candidate),
    }
}

fn can_end_without_gap(candidate: &Candidate) -> bool {
    let kind = candidate.last_kind();
    let is_closed = kind.is_separator() || kind == Kind::Clock;
    if !candidate.covers_whole_log() || !is_closed || !candidate.has_margins() {
        return false;
    }
    // One blank after a colon is how any tool goes on from its name.
    if kind == Kind::Mark(b':') && !has_wide_margin(candidate) {
        return false;
    }
    !goes_on_with_name(candidate)
}

/// Whether some row ends after the candidate, or goes on with more than one space.
fn has_wide_margin(candidate: &Candidate) -> bool {
    let is_wide = |row: &Row| matches!(candidate.rest_of(row), [] | [b' ', b' ', ..] | [b'\t', ..]);
    candidate.sample.rows.iter().any(is_wide)
}

/// Whether most rows go on as `app:` does in `app:build: `.
fn goes_on_with_name(candidate: &Candidate) -> bool {
    candidate.sample.most(|row| {
        let mut rest = Row::new(candidate.rest_of(row));
        rest.kind_of(0) == Some(Kind::Word) && rest.kind_of(1) == Some(Kind::Mark(b':'))
    })
}

/// With no separator, only a tab, a margin or a channel's name shows the end.
fn can_end_without_separator(candidate: &Candidate) -> bool {
    if !candidate.covers_whole_log() {
        return false;
    }
    let sample = candidate.sample;
    let tab_follows = sample.all(|row| matches!(candidate.rest_of(row), [] | [b'\t', ..]));
    let shows_end = tab_follows || candidate.has_margins() || ends_with_channel(candidate);
    shows_end && sample.most(|row| !candidate.rest_of(row).is_empty())
}

/// `stdout`, or a container runtime's `stdout F`.
fn ends_with_channel(candidate: &Candidate) -> bool {
    let sample = candidate.sample;
    let last = candidate.last_column();
    if sample.is_channel(last) {
        return true;
    }
    sample.is_one_byte(last) && sample.follows_channel(last)
}

/// Whether a column says what a reader needs: a verdict, a count of progress, or a place in the source.
fn means_something(candidate: &Candidate) -> bool {
    let level = candidate.level_column();
    // With no clock, `error:` on most rows is a tool's word and no logger's.
    if let Some(level) = level
        && !candidate.has_clock()
        && candidate.sample.is_error_or_warning(level)
    {
        return true;
    }
    let is_from_logger = level.is_some() || candidate.last_kind() == Kind::Mark(b']');
    for column in 0..candidate.length() {
        if level == Some(column) {
            continue;
        }
        match meaning(candidate, column) {
            Meaning::None => {}
            // A logger names the place that called it, even before a blank or indented line.
            Meaning::Place if is_from_logger && candidate.has_margins() => {}
            Meaning::Place | Meaning::Other => return true,
        }
    }
    false
}

/// What a column tells a reader of the log.
enum Meaning {
    None,
    /// A file and a line.
    Place,
    /// A verdict, a count of progress, or any other text that is no name.
    Other,
}

fn meaning(candidate: &Candidate, column: usize) -> Meaning {
    let sample = candidate.sample;
    if !candidate.columns[column].is_text() || sample.is_channel(column) {
        return Meaning::None;
    }
    if candidate.is_before_clock(column) {
        if sample.most(|row| words::is_loud_verdict(row.value(column))) {
            return Meaning::Other;
        }
        return Meaning::None;
    }
    // After a clock, one letter is a level.
    if candidate.has_clock() && sample.is_one_byte(column) {
        return Meaning::None;
    }
    if sample.is_place(column) {
        Meaning::Place
    } else if sample.may_be_name(column) {
        Meaning::None
    } else {
        Meaning::Other
    }
}

fn has_evidence(candidate: &Candidate) -> bool {
    if candidate.last_kind() == Kind::Clock && is_only_a_date(candidate) {
        return true;
    }
    if candidate.covers_whole_log() {
        has_evidence_in_whole_log(candidate)
    } else {
        has_evidence_in_stretch(candidate)
    }
}

/// Whether no more than a date, or one word such as a channel, comes before the clock.
fn is_only_a_date(candidate: &Candidate) -> bool {
    (0..candidate.length()).all(|column| may_be_in_date(candidate, column))
}

fn may_be_in_date(candidate: &Candidate, column: usize) -> bool {
    let is_short = |row: &Row| row.value(column).len() <= LONGEST_DATE_WORD;
    match candidate.columns[column] {
        Kind::Number | Kind::Clock | Kind::Mark(b'[' | b',') => true,
        Kind::Word => candidate.covers_whole_log() || candidate.sample.all(is_short),
        _ => false,
    }
}

fn has_evidence_in_whole_log(candidate: &Candidate) -> bool {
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

fn only_numbers_vary(candidate: &Candidate) -> bool {
    (0..candidate.length()).all(|column| {
        candidate.columns[column].is_numeric() || candidate.sample.is_constant(column)
    })
}

/// Whether the next column holds something that no prefix has.
fn cannot_be_longer(candidate: &Candidate) -> bool {
    let next = candidate.length();
    next < candidate.sample.columns.len() && !candidate.sample.may_be_name(next)
}

fn has_evidence_in_stretch(candidate: &Candidate) -> bool {
    if !candidate.is_varied() {
        return false;
    }
    if candidate.has_clock() {
        return true;
    }
    if !candidate.has_margins() {
        return false;
    }
    let is_quotation =
        candidate.columns == [Kind::Mark(b'>')] && candidate.cover == Cover::Paragraph;
    is_quotation || is_little_but_a_name(candidate)
}

/// As `web-1 | ` is: it has few words and no level, and the name takes more than a quarter of its columns.
fn is_little_but_a_name(candidate: &Candidate) -> bool {
    let words = candidate.columns.iter().filter(|kind| kind.is_text());
    if words.count() > MOST_NAME_WORDS || candidate.level_column().is_some() {
        return false;
    }
    4 * learn::columns(candidate).len() > candidate.length()
}
