//! A line's text and styles: the log's own colours, the parts of a diagnostic, and search matches.

use std::ops::Range;

use super::Lens;
use crate::diagnose::symbols::{self, Edit};
use crate::line::Tag;
use crate::model::{Location, Role};
use crate::text::{self, pattern};
use crate::tui::colours;
use crate::tui::painted::Painted;

/// Nothing further along a line is looked at for the parts of a diagnostic.
const DIAGNOSTIC_START: usize = 600;
/// A line's number and its bar are within this many bytes of its start.
const WIDEST_GUTTER: usize = 16;
const MOST_MATCHES: usize = 2000;

/// The text to show for `line`, with the log's own colours. In a finding, what buries the message is shortened.
pub fn text(lens: &Lens, raw: &[u8], line: u64) -> Painted {
    if lens.display.raw {
        return Painted::plain(text::escaped(raw));
    }
    if let Some(pattern) = lens.pattern
        && let Some(text) = pattern.with_matching_envelope(&lens.log.envelope, raw)
    {
        return Painted::plain(text);
    }
    let opened = lens.log.envelope.unwrap_line(raw);
    let styled = opened.styled();
    let mut painted = Painted::plain(styled.text);
    let whole = 0..painted.text.len();
    match opened.tag() {
        Some(Tag::Error) => painted.paint(whole, lens.theme.of_role(Role::Error)),
        Some(Tag::Warning) => painted.paint(whole, lens.theme.warning),
        Some(Tag::Group | Tag::Section) => painted.paint(whole, lens.theme.strong),
        Some(Tag::Debug) => painted.paint(whole, lens.theme.faint),
        _ => {}
    }
    for (bytes, style) in styled.styles {
        painted.paint(bytes, colours::of_log(style));
    }
    if is_in_finding(lens, line) && !lens.display.original && code_start(&painted.text).is_none() {
        shorten(lens, &mut painted);
    }
    painted
}

fn is_in_finding(lens: &Lens, line: u64) -> bool {
    lens.log.extent_at(line).is_some() || lens.log.mark_at(line).is_some()
}

fn shorten(lens: &Lens, painted: &mut Painted) {
    let mut edits = symbols::diagnostic_edits(&painted.text);
    // What was searched for stays visible.
    if let Some(pattern) = lens.pattern {
        for matched in pattern.regex.find_iter(&painted.text).take(MOST_MATCHES) {
            edits.retain(|edit| {
                edit.bytes.end <= matched.start() || matched.end() <= edit.bytes.start
            });
        }
    }
    for stroke in &mut painted.strokes {
        let start = after_edits(stroke.bytes.start, &edits);
        let end = after_edits(stroke.bytes.end, &edits);
        stroke.bytes = start..end;
    }
    painted.text = symbols::apply(&painted.text, &edits);
}

fn after_edits(position: usize, edits: &[Edit]) -> usize {
    let mut moved = position;
    for Edit { bytes, replacement } in edits {
        if bytes.start < position {
            moved += replacement.len();
            moved -= bytes.end.min(position) - bytes.start;
        }
    }
    moved
}

/// Where the quoted code starts in a line such as `  12 | code`.
fn code_start(text: &str) -> Option<usize> {
    let bar = text
        .bytes()
        .take(WIDEST_GUTTER)
        .position(|byte| byte == b'|')?;
    let is_of_gutter = |byte: u8| byte.is_ascii_digit() || matches!(byte, b' ' | b'>');
    if !text[..bar].bytes().all(is_of_gutter) {
        return None;
    }
    Some(bar + 1)
}

/// The column of the caret, if all that a line does is point.
fn caret(text: &str) -> Option<usize> {
    let marks = &text[code_start(text).unwrap_or(0)..];
    let is_of_pointer = |byte: u8| matches!(byte, b' ' | b'\t' | b'^' | b'~');
    if !marks.bytes().all(is_of_pointer) {
        return None;
    }
    let before_caret = &text[..text.find('^')?];
    Some(text::width::width(before_caret))
}

/// The column that a line points at, or that the next one points at in it.
pub fn pointed_column(text: &str, next: &str) -> Option<usize> {
    caret(text).or_else(|| caret(next))
}

/// Whether a line is quoted source, or points into some.
pub fn must_keep_columns(text: &str, next: &str) -> bool {
    pointed_column(text, next).is_some() || code_start(text).is_some()
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(DIAGNOSTIC_START)]
}

fn find_place(text: &str) -> Option<regex_lite::Captures<'_>> {
    let place = pattern!(
        r#"((?:\b[A-Za-z]:\\)?[^\s:"'`()\[\]]+\.[A-Za-z]\w*)(?::|\(|", line )(\d+)(?:[:,](\d+))?"#
    );
    place.captures(start_of(text))
}

/// The first `file:line` that a line names.
pub fn place_in(text: &str) -> Option<Location> {
    let parts = find_place(text)?;
    let column = parts.get(3).and_then(|column| column.as_str().parse().ok());
    Some(Location {
        path: None,
        file: parts[1].into(),
        line: parts[2].parse().ok(),
        column,
    })
}

/// Styles the parts of a diagnostic, under the log's own colours.
pub fn paint_diagnostic(lens: &Lens, painted: &mut Painted, line: u64, next: &str) {
    if lens.display.raw || !is_in_finding(lens, line) {
        return;
    }
    let strokes_of_log = std::mem::take(&mut painted.strokes);
    let theme = lens.theme;
    let mark = lens.log.mark_at(line);
    let gutter = code_start(&painted.text);
    let code = gutter.unwrap_or(0)..painted.text.len();
    let is_numbered = painted.text[..code.start].contains(|next: char| next.is_ascii_digit());
    painted.paint(0..code.start, theme.faint);
    let is_annotation = caret(&painted.text).is_some() || (gutter.is_some() && !is_numbered);
    if is_annotation {
        painted.paint(code, theme.good.patch(theme.strong));
    } else if mark.is_none() && (gutter.is_some() || caret(next).is_some()) {
        paint_code(lens, painted, line, code.start);
    } else {
        paint_message(lens, painted, mark);
    }
    painted.strokes.extend(strokes_of_log);
}

fn paint_code(lens: &Lens, painted: &mut Painted, line: u64, start: usize) {
    let extent = lens.log.extent_at(line);
    let Some(file) = extent.and_then(|extent| extent.file.as_deref()) else {
        return;
    };
    for token in lens.quotes.tokens(file, &painted.text[start..]) {
        let bytes = start + token.bytes.start..start + token.bytes.end;
        painted.paint(bytes, token.style(lens.theme));
    }
}

fn paint_message(lens: &Lens, painted: &mut Painted, mark: Option<Role>) {
    let theme = lens.theme;
    let severity = find_severity(&painted.text, mark);
    if mark.is_some_and(|role| role <= Role::Error) {
        let start = severity.as_ref().map_or(0, |bytes| bytes.end);
        painted.paint(start..painted.text.len(), theme.strong);
    }
    let place = find_place(&painted.text).and_then(|parts| parts.get(0));
    if let Some(bytes) = place.map(|place| place.range()) {
        painted.paint(bytes, theme.place);
    }
    if let Some(bytes) = severity {
        // The first letter tells a warning, and a note or help, from an error.
        let style = match painted.text.as_bytes()[bytes.start] {
            b'w' | b'W' => theme.warning.patch(theme.strong),
            b'n' | b'h' => theme.key,
            _ => theme.error,
        };
        painted.paint(bytes, style);
    }
}

/// The bytes of a word such as `error:`. On a line that is not marked, it needs its colon.
fn find_severity(text: &str, mark: Option<Role>) -> Option<Range<usize>> {
    let severities = pattern!(
        r"(?:fatal )?\b(?:error|Error|ERROR|FAILED|FAIL|warning|Warning|WARNING|note|help)\b(?:\[\w+\]| [A-Z]+\d+)?:?"
    );
    let word = severities.find(start_of(text))?;
    if mark.is_none() && !word.as_str().ends_with(':') {
        return None;
    }
    Some(word.range())
}

/// Returns where the first match starts.
pub fn paint_matches(lens: &Lens, painted: &mut Painted) -> Option<usize> {
    let all = lens.pattern?.regex.find_iter(&painted.text);
    let matches: Vec<_> = all
        .filter(|matched| !matched.is_empty())
        .take(MOST_MATCHES)
        .map(|matched| matched.range())
        .collect();
    let first = matches.first()?.start;
    for bytes in matches {
        painted.paint(bytes, lens.theme.matched);
    }
    Some(first)
}
