//! The grammar of Python's chained tracebacks, in which the error comes last.

use super::lines::{Neighbours, Row, Rows};
use crate::line::indent;
use crate::rules::{Rule, Wording};
use crate::text::pattern;

const MOST_LINES: usize = 2000;
/// The program's standard output can land in the middle of a traceback.
const MOST_STRAY_LINES: usize = 100;

/// Reads on from the last of `rows`, which starts a traceback, through every chained one. Returns the position of the
/// last exception.
pub fn read_traceback(
    neighbours: &mut Neighbours,
    rows: &mut Vec<Row>,
    rule: &Rule,
    wording: &Wording,
) -> Option<usize> {
    let depth = indent(&rows.last()?.text);
    let mut exception = None;
    let mut in_frames = true;
    let mut blanks = 0;
    let mut strays = 0;
    while rows.len() < MOST_LINES
        && let Some(row) = neighbours.below(rows.last()?.at)
    {
        blanks = if row.text.is_empty() { blanks + 1 } else { 0 };
        let has_text = blanks == 0;
        let starts_again = in_frames && rule.pattern.matches(&row.text);
        if wording.is_trace_link(&row.text) || starts_again {
            in_frames = true;
        } else if blanks > 1 || (has_text && !in_frames) {
            break;
        } else if has_text && indent(&row.text) <= depth && !wording.is_frame(&row.text) {
            if names_exception(&row.text, strays == 0) {
                exception = Some(rows.len());
                in_frames = false;
            } else if strays == MOST_STRAY_LINES {
                break;
            } else {
                strays += 1;
            }
        }
        rows.push(row);
    }
    let last_frame = || rows.iter().rposition(|row| indent(&row.text) > depth);
    let last = exception.or_else(last_frame)?;
    rows.truncate(last + 1);
    Some(last)
}

/// The rows of a chain after its last exception that was caught. Those before tell of no cause: the handler failed.
pub fn after_handled<'a>(rows: &'a [Row], wording: &Wording) -> &'a [Row] {
    let link = rows
        .iter()
        .rposition(|row| wording.follows_handled(&row.text));
    &rows[link.map_or(0, |link| link + 1)..]
}

/// The first cause in a chain that ends with the headline.
pub fn first_cause<'a>(rows: &'a Rows, wording: &Wording) -> Option<&'a str> {
    let above = after_handled(rows.above_headline(), wording);
    let is_link = |row: &Row| wording.is_trace_link(&row.text);
    last_text(&above[..above.iter().position(is_link)?])
}

/// The exception that was being handled when such a chain began.
pub fn handled<'a>(rows: &'a Rows, wording: &Wording) -> Option<&'a str> {
    let above = rows.above_headline();
    let is_link = |row: &Row| wording.follows_handled(&row.text);
    last_text(&above[..above.iter().rposition(is_link)?])
}

fn last_text(rows: &[Row]) -> Option<&str> {
    let mut texts = rows.iter().map(|row| row.text.trim());
    texts.rfind(|text| !text.is_empty())
}

/// Right under the frames any name will do. Among a program's own output it must look like an exception's.
fn names_exception(text: &str, follows_frames: bool) -> bool {
    let text = text.trim();
    let has_usual_name = pattern!(
        r"^[\w.<>]*(?:Error|Exception|Exit|Interrupt|\.[A-Z]\w+)(?::|$)|^\w+\.[\w.]*Error "
    );
    let has_any_name = pattern!(r"^[\w.<>]*[a-z][\w.<>]*(?::|$)");
    has_usual_name.is_match(text) || (follows_frames && has_any_name.is_match(text))
}
