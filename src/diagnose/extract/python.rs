//! Reads Python's chained tracebacks, in which the error comes last.

use super::lines::{FindingLines, LogLine, Neighbours};
use crate::line::indent;
use crate::rules::{Rule, Wording};
use crate::text::pattern;

const MOST_LINES: usize = 2000;
/// The program's standard output can land in the middle of a traceback.
const MOST_STRAY_LINES: usize = 100;

/// Extends `lines`, whose last starts a traceback, through every chained one. Returns the index of the last exception.
pub fn read_traceback(
    neighbours: &mut Neighbours,
    lines: &mut Vec<LogLine>,
    rule: &Rule,
    wording: &Wording,
) -> Option<usize> {
    let depth = indent(&lines.last()?.text);
    let mut exception = None;
    let mut in_frames = true;
    let mut blanks = 0;
    let mut strays = 0;
    while lines.len() < MOST_LINES
        && let Some(line) = neighbours.below(lines.last()?.at)
    {
        blanks = if line.text.is_empty() { blanks + 1 } else { 0 };
        let has_text = blanks == 0;
        let starts_again = in_frames && rule.pattern.matches(&line.text);
        if wording.is_trace_link(&line.text) || starts_again {
            in_frames = true;
        } else if blanks > 1 || (has_text && !in_frames) {
            break;
        } else if has_text && indent(&line.text) <= depth && !wording.is_frame(&line.text) {
            if names_exception(&line.text, strays == 0) {
                exception = Some(lines.len());
                in_frames = false;
            } else if strays == MOST_STRAY_LINES {
                break;
            } else {
                strays += 1;
            }
        }
        lines.push(line);
    }
    let last_frame = || lines.iter().rposition(|line| indent(&line.text) > depth);
    let last = exception.or_else(last_frame)?;
    lines.truncate(last + 1);
    Some(last)
}

/// The lines after the last `During handling of the above exception`. An exception that was caught is not the cause.
pub fn after_handled<'a>(lines: &'a [LogLine], wording: &Wording) -> &'a [LogLine] {
    let link = lines
        .iter()
        .rposition(|line| wording.follows_handled(&line.text));
    &lines[link.map_or(0, |link| link + 1)..]
}

/// The first exception of a chain that is linked by `The above exception was the direct cause`.
pub fn first_cause<'a>(lines: &'a FindingLines, wording: &Wording) -> Option<&'a str> {
    let above = after_handled(lines.above_headline(), wording);
    let is_link = |line: &LogLine| wording.is_trace_link(&line.text);
    last_text(&above[..above.iter().position(is_link)?])
}

/// The exception that was being handled when the headline's chain began.
pub fn handled<'a>(lines: &'a FindingLines, wording: &Wording) -> Option<&'a str> {
    let above = lines.above_headline();
    let is_link = |line: &LogLine| wording.follows_handled(&line.text);
    last_text(&above[..above.iter().rposition(is_link)?])
}

fn last_text(lines: &[LogLine]) -> Option<&str> {
    let mut texts = lines.iter().map(|line| line.text.trim());
    texts.rfind(|text| !text.is_empty())
}

/// Whether a line names an exception: `KeyError: 'id'`. Right under the frames any name will do, but after stray output
/// the name must look like an exception's.
fn names_exception(text: &str, follows_frames: bool) -> bool {
    let text = text.trim();
    let has_usual_name = pattern!(
        r"^[\w.<>]*(?:Error|Exception|Exit|Interrupt|\.[A-Z]\w+)(?::|$)|^\w+\.[\w.]*Error "
    );
    let has_any_name = pattern!(r"^[\w.<>]*[a-z][\w.<>]*(?::|$)");
    has_usual_name.is_match(text) || (follows_frames && has_any_name.is_match(text))
}
