//! Restores newlines in text copied from a terminal's screen, where each row is padded with blanks to the right edge.

use std::ops::{Range, RangeInclusive};

use unicode_width::UnicodeWidthChar;

use super::pattern;
use super::wrapped::USUAL_WIDTHS;

/// The widths that a terminal may have.
const WIDTHS: RangeInclusive<usize> = 60..=500;
/// Shorter runs of blanks are too common to be evidence of a width.
const WIDE_GAP: usize = 8;
/// A gap counts as padding only if the next row is indented by at most this much.
const DEEPEST_INDENTATION: usize = 8;
/// How many gaps of a line are looked at.
const SAMPLE_GAPS: usize = 32;
/// A shorter last row could as well be the last cell of a table.
const SHORTEST_ROW: usize = 20;
const ESCAPE: char = '\x1b';

/// Two or more blanks in a row.
struct Gap {
    bytes: Range<usize>,
    columns: Range<usize>,
}

impl Gap {
    /// How many rows end inside the gap.
    fn row_ends(&self, width: usize) -> usize {
        self.columns.end / width - self.columns.start / width
    }

    /// Whether the gap reaches the end of a row, and the next row starts near the left edge.
    fn is_padding(&self, width: usize) -> bool {
        self.row_ends(width) > 0 && self.columns.end % width <= DEEPEST_INDENTATION
    }
}

/// Each character with its length in bytes. An invalid byte counts as one character of a legacy encoding.
fn characters(line: &[u8]) -> impl Iterator<Item = (char, usize)> {
    line.utf8_chunks().flat_map(|chunk| {
        let valid = chunk.valid().chars().map(|one| (one, one.len_utf8()));
        valid.chain(chunk.invalid().iter().map(|_| ('?', 1)))
    })
}

fn gaps(line: &[u8]) -> Vec<Gap> {
    let mut gaps: Vec<Gap> = Vec::new();
    let mut offset = 0;
    let mut column = 0;
    let mut blanks = 0;
    let mut is_in_escape = false;
    for (character, length) in characters(line).chain([('\n', 0)]) {
        if character == ' ' {
            blanks += 1;
        } else {
            if blanks > 1 {
                let bytes = offset - blanks..offset;
                let columns = column - blanks..column;
                gaps.push(Gap { bytes, columns });
            }
            blanks = 0;
        }
        offset += length;
        column += match character {
            ' ' | '\t' => 1,
            _ if is_in_escape => 0,
            _ => character.width().unwrap_or(0),
        };
        is_in_escape = character == ESCAPE || (is_in_escape && !character.is_ascii_alphabetic());
    }
    gaps
}

/// A quick test for a long run of blanks with a row's worth of text after it. This runs on every line, so it compares
/// eight bytes at a time.
#[inline(always)]
fn may_be_padded(line: &[u8]) -> bool {
    if line.len() < WIDTHS.start() + SHORTEST_ROW {
        return false;
    }
    let indentation = line.len() - line.trim_ascii_start().len();
    let first = indentation.max(WIDTHS.start() - 2 * WIDE_GAP);
    let middle = line.get(first..line.len() - SHORTEST_ROW);
    let (words, _) = middle.unwrap_or_default().as_chunks::<WIDE_GAP>();
    let is_blank =
        |word: &[u8; WIDE_GAP]| u64::from_ne_bytes(*word) == u64::from_ne_bytes([b' '; WIDE_GAP]);
    // Unlike `any`, a fold has no early exit, so it compiles to vector instructions.
    words
        .iter()
        .fold(false, |found, word| found | is_blank(word))
}

/// The terminal's width, if `line` consists of several padded rows.
#[inline(always)]
pub fn width_shown_by(line: &[u8]) -> Option<usize> {
    if !may_be_padded(line) {
        return None;
    }
    width_of_rows(line)
}

fn width_of_rows(line: &[u8]) -> Option<usize> {
    let mut gaps = gaps(line);
    // The line's own indentation is not padding.
    gaps.retain(|gap| gap.bytes.start > 0 && gap.bytes.len() >= WIDE_GAP);
    gaps.truncate(SAMPLE_GAPS);
    let padded_rows = |width: usize| gaps.iter().filter(|gap| gap.is_padding(width)).count();
    let rows_at_edge = |width: usize| {
        let at_edge = gaps.iter().filter(|gap| gap.columns.end % width == 0);
        at_edge.count()
    };
    // Half the true width explains the same gaps, so the widest wins a tie.
    let widths = gaps
        .iter()
        .flat_map(|gap| widths_that_end_a_row_at(gap.columns.end));
    let width = widths.max_by_key(|&width| (padded_rows(width), rows_at_edge(width), width))?;

    let padded = padded_rows(width);
    let is_regular = 2 * padded > gaps.len() && (padded > 2 || rows_at_edge(width) > 1);
    let has_evidence = is_regular || gaps.iter().any(|gap| borders_diagnostic(line, gap, width));
    has_evidence.then_some(width)
}

fn widths_that_end_a_row_at(column: usize) -> impl Iterator<Item = usize> {
    let most_rows = (column / WIDTHS.start()).min(SAMPLE_GAPS);
    let rows = (1..=most_rows).filter(move |&rows| column.is_multiple_of(rows));
    let widths = rows.map(move |rows| column / rows);
    widths.filter(|width| WIDTHS.contains(width))
}

/// Whether a single gap, which could be a table's, ends a row. It does if a compiler's diagnostic follows it or, at a
/// usual width, precedes it.
fn borders_diagnostic(line: &[u8], gap: &Gap, width: usize) -> bool {
    if gap.columns.end != width {
        return false;
    }
    let is_diagnostic = |text: &[u8]| {
        let start = &text[..text.len().min(width)];
        // Matches: "src/queue.c:12:5: error"
        let form = pattern!(r"^\S+[:(]\d+[\d:,]*\)? ?: (?:fatal )?(?:error|warning)\b");
        start.contains(&b':') && form.is_match(&String::from_utf8_lossy(start))
    };
    is_diagnostic(&line[gap.bytes.end..]) || (USUAL_WIDTHS.contains(&width) && is_diagnostic(line))
}

/// Appends the padded rows of `line` to `rows`, with newlines in place of the padding. Returns the rest of the line. A
/// full row has no padding, so it stays joined to the next.
pub fn push_rows<'a>(line: &'a [u8], width: usize, rows: &mut Vec<u8>) -> &'a [u8] {
    let mut start = 0;
    for gap in gaps(line) {
        let row_ends = gap.row_ends(width);
        if row_ends > 0 {
            rows.extend_from_slice(&line[start..gap.bytes.start]);
            rows.resize(rows.len() + row_ends, b'\n');
            start = gap.bytes.end - gap.columns.end % width;
        }
    }
    &line[start..]
}

/// `line` with newlines in place of its padding. `None` if it is a single row.
pub fn rows(line: &[u8], width: usize) -> Option<Vec<u8>> {
    let line = line.trim_ascii_end();
    if line.len() <= width || line.contains(&b'\n') {
        return None;
    }
    let mut rows = Vec::new();
    let rest = push_rows(line, width, &mut rows);
    if rows.is_empty() {
        return None;
    }
    rows.extend_from_slice(rest);
    Some(rows)
}
