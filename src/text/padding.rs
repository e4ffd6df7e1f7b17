//! Text that was taken from a terminal's screen, with blanks up to its right edge in place of each newline.

use std::ops::{Range, RangeInclusive};

use unicode_width::UnicodeWidthChar;

use super::pattern;
use super::rows::USUAL_WIDTHS;

/// The widths that a terminal may have.
const WIDTHS: RangeInclusive<usize> = 60..=500;
/// Fewer blanks than this are too common to show a width.
const WIDE_GAP: usize = 8;
/// A row that is indented by more shows nothing either.
const DEEPEST_INDENTATION: usize = 8;
/// How many gaps of a line are looked at.
const SAMPLE_GAPS: usize = 32;
/// A last row that is shorter is too like a table's last cell.
const SHORTEST_ROW: usize = 20;
const ESCAPE: char = '\x1b';

/// Two or more blanks in a row.
struct Gap {
    bytes: Range<usize>,
    columns: Range<usize>,
}

impl Gap {
    /// How many rows end in it.
    fn row_ends(&self, width: usize) -> usize {
        self.columns.end / width - self.columns.start / width
    }

    /// Whether it fills a row, and the next one starts at about the left edge.
    fn is_padding(&self, width: usize) -> bool {
        self.row_ends(width) > 0 && self.columns.end % width <= DEEPEST_INDENTATION
    }
}

/// Each character with its length. A stray byte is one of a legacy encoding.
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

/// Whether a line has a long run of blanks with more than a table's last cell after it. Every line is asked, so this
/// looks at eight bytes at a time.
fn may_be_padded(line: &[u8]) -> bool {
    if line.len() < WIDTHS.start() + SHORTEST_ROW {
        return false;
    }
    let indentation = line.len() - line.trim_ascii_start().len();
    let first = indentation.max(WIDTHS.start() - 2 * WIDE_GAP);
    let middle = line.get(first..line.len() - SHORTEST_ROW);
    let (words, _) = middle.unwrap_or_default().as_chunks::<WIDE_GAP>();
    words.contains(&[b' '; WIDE_GAP])
}

/// The terminal's width, if a line is several of its rows.
pub fn width_shown_by(line: &[u8]) -> Option<usize> {
    if !may_be_padded(line) {
        return None;
    }
    let mut gaps = gaps(line);
    // The line's own indentation pads nothing.
    gaps.retain(|gap| gap.bytes.start > 0 && gap.bytes.len() >= WIDE_GAP);
    gaps.truncate(SAMPLE_GAPS);
    let padded_rows = |width: usize| gaps.iter().filter(|gap| gap.is_padding(width)).count();
    let rows_at_edge = |width: usize| {
        let at_edge = gaps.iter().filter(|gap| gap.columns.end % width == 0);
        at_edge.count()
    };
    // Half of the width explains as much as the width does, so between equals the widest wins.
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

/// One gap may be a table's. It ends a row if a compiler's message follows it, or comes before it at a usual width.
fn borders_diagnostic(line: &[u8], gap: &Gap, width: usize) -> bool {
    if gap.columns.end != width {
        return false;
    }
    let is_diagnostic = |text: &[u8]| {
        let start = &text[..text.len().min(width)];
        let form = pattern!(r"^\S+[:(]\d+[\d:,]*\)? ?: (?:fatal )?(?:error|warning)\b");
        start.contains(&b':') && form.is_match(&String::from_utf8_lossy(start))
    };
    is_diagnostic(&line[gap.bytes.end..]) || (USUAL_WIDTHS.contains(&width) && is_diagnostic(line))
}

/// Appends the rows of a line that end in padding, each with a newline in its place. Returns the rest of the line.
/// A row that is full goes on in the next, as a long line does.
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

/// A line with newlines in place of its padding, if it is several rows.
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
