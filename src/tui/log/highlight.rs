//! A line's text and styles: the log's own colours, the parts of a diagnostic, and search matches.

use std::ops::Range;

use ratatui::style::Style;

use super::ViewContext;
use crate::diagnose::symbols::{self, Edit};
use crate::line::Tag;
use crate::model::{Location, Role};
use crate::search::SearchPattern;
use crate::text::{self, pattern};
use crate::tui::colours;
use crate::tui::styled_text::StyledText;
use crate::tui::theme::Theme;

/// Only this many bytes of a line are searched for a location and a severity.
const DIAGNOSTIC_START: usize = 600;
/// The `|` in "  12 | code" is within this many bytes of the line's start.
const WIDEST_GUTTER: usize = 16;
const MOST_MATCHES: usize = 2000;

/// The text to show for `line`, with the log's own colours. In a finding, long paths and symbols are shortened.
pub fn text(context: &ViewContext, raw: &[u8], line: u64) -> StyledText {
    if context.display.raw {
        return StyledText::plain(text::escaped(raw));
    }
    if let Some(pattern) = context.pattern
        && let Some(text) = pattern.with_matching_envelope(&context.log.envelope, raw)
    {
        return StyledText::plain(text);
    }
    let unwrapped = context.log.envelope.unwrap_line(raw);
    let decoded = unwrapped.styled();
    let mut styled = StyledText::plain(decoded.text);
    let whole = 0..styled.text.len();
    match unwrapped.tag() {
        Some(Tag::Error) => styled.paint(whole, context.theme_at(line).of_role(Role::Error)),
        Some(Tag::Warning) => styled.paint(whole, context.theme.warning),
        Some(Tag::Group | Tag::Section) => styled.paint(whole, context.theme.strong),
        Some(Tag::Debug) => styled.paint(whole, context.theme.faint),
        _ => {}
    }
    for (bytes, style) in decoded.styles {
        styled.paint(bytes, colours::style_from_log(style));
    }
    if is_in_finding(context, line)
        && !context.display.unshortened
        && code_start(&styled.text).is_none()
    {
        shorten(context, &mut styled);
    }
    styled
}

fn is_in_finding(context: &ViewContext, line: u64) -> bool {
    context.log.extent_at(line).is_some() || context.log.mark_at(line).is_some()
}

fn shorten(context: &ViewContext, styled: &mut StyledText) {
    let mut edits = symbols::diagnostic_edits(&styled.text);
    // Text that matches the search or a highlight is not shortened.
    let highlighted = context
        .highlights
        .iter()
        .map(|highlight| &*highlight.pattern);
    for pattern in highlighted.chain(context.pattern) {
        for matched in pattern.regex.find_iter(&styled.text).take(MOST_MATCHES) {
            edits.retain(|edit| {
                edit.bytes.end <= matched.start() || matched.end() <= edit.bytes.start
            });
        }
    }
    for range in &mut styled.styles {
        let start = after_edits(range.bytes.start, &edits);
        let end = after_edits(range.bytes.end, &edits);
        range.bytes = start..end;
    }
    styled.text = symbols::apply(&styled.text, &edits);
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

/// The column of the caret in a line that only points: "     |   ~~~^~~~".
fn caret(text: &str) -> Option<usize> {
    let marks = &text[code_start(text).unwrap_or(0)..];
    let is_of_pointer = |byte: u8| matches!(byte, b' ' | b'\t' | b'^' | b'~');
    if !marks.bytes().all(is_of_pointer) {
        return None;
    }
    let before_caret = &text[..text.find('^')?];
    Some(text::width::width(before_caret))
}

/// The column of the caret in this line or in the next.
pub fn pointed_column(text: &str, next: &str) -> Option<usize> {
    caret(text).or_else(|| caret(next))
}

/// Whether a line is quoted source or a caret line. Wrapping either would misalign the caret.
pub fn must_keep_columns(text: &str, next: &str) -> bool {
    pointed_column(text, next).is_some() || code_start(text).is_some()
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(DIAGNOSTIC_START)]
}

/// Matches: "src/a.c:3:9", "a.cs(3,9)", and `a.py", line 3` in a Python traceback.
fn find_location(text: &str) -> Option<regex_lite::Captures<'_>> {
    let place = pattern!(
        r#"((?:\b[A-Za-z]:\\)?[^\s:"'`()\[\]]+\.[A-Za-z]\w*)(?::|\(|", line )(\d+)(?:[:,](\d+))?"#
    );
    place.captures(start_of(text))
}

/// The first `file:line` that a line names.
pub fn location_in(text: &str) -> Option<Location> {
    let parts = find_location(text)?;
    let column = parts.get(3).and_then(|column| column.as_str().parse().ok());
    Some(Location {
        path: None,
        file: parts[1].into(),
        line: parts[2].parse().ok(),
        column,
    })
}

/// Styles the parts of a diagnostic. The log's own colours take precedence.
pub fn paint_diagnostic(context: &ViewContext, styled: &mut StyledText, line: u64, next: &str) {
    if context.display.raw || !is_in_finding(context, line) {
        return;
    }
    let styles_of_log = std::mem::take(&mut styled.styles);
    let theme = context.theme;
    let mark = context.log.mark_at(line);
    let gutter = code_start(&styled.text);
    let code = gutter.unwrap_or(0)..styled.text.len();
    let is_numbered = styled.text[..code.start].contains(|next: char| next.is_ascii_digit());
    styled.paint(0..code.start, theme.faint);
    let is_annotation = caret(&styled.text).is_some() || (gutter.is_some() && !is_numbered);
    if is_annotation {
        styled.paint(code, theme.good.patch(theme.strong));
    } else if mark.is_none() && (gutter.is_some() || caret(next).is_some()) {
        paint_code(context, styled, line, code.start);
    } else {
        paint_message(context.theme_at(line), styled, mark);
    }
    styled.styles.extend(styles_of_log);
}

fn paint_code(context: &ViewContext, styled: &mut StyledText, line: u64, start: usize) {
    let extent = context.log.extent_at(line);
    let Some(file) = extent.and_then(|extent| extent.file.as_deref()) else {
        return;
    };
    for token in context.snippets.tokens(file, &styled.text[start..]) {
        let bytes = start + token.bytes.start..start + token.bytes.end;
        styled.paint(bytes, token.style(context.theme));
    }
}

fn paint_message(theme: &Theme, styled: &mut StyledText, mark: Option<Role>) {
    let severity = find_severity(&styled.text, mark);
    if mark.is_some_and(|role| role <= Role::Error) {
        let start = severity.as_ref().map_or(0, |bytes| bytes.end);
        styled.paint(start..styled.text.len(), theme.strong);
    }
    let place = find_location(&styled.text).and_then(|parts| parts.get(0));
    if let Some(bytes) = place.map(|place| place.range()) {
        styled.paint(bytes, theme.place);
    }
    if let Some(bytes) = severity {
        // The first letter is enough to tell "warning", "note" and "help" from an error.
        let style = match styled.text.as_bytes()[bytes.start] {
            b'w' | b'W' => theme.warning.patch(theme.strong),
            b'n' | b'h' => theme.key,
            _ => theme.error,
        };
        styled.paint(bytes, style);
    }
}

/// Matches: "error:", "error[E0308]:", "warning C4996:". Except on a finding's headline, the colon is required.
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

/// Paints the highlights, and the search's matches over them. Returns the byte offset of the search's first.
pub fn paint_matches(context: &ViewContext, styled: &mut StyledText) -> Option<usize> {
    for highlight in context.highlights {
        paint_pattern(
            &highlight.pattern,
            context.theme.of_highlight(highlight.colour),
            styled,
        );
    }
    paint_pattern(context.pattern?, context.theme.matched, styled)
}

fn paint_pattern(pattern: &SearchPattern, style: Style, styled: &mut StyledText) -> Option<usize> {
    let matches: Vec<_> = pattern
        .regex
        .find_iter(&styled.text)
        .filter(|matched| !matched.is_empty())
        .take(MOST_MATCHES)
        .map(|matched| matched.range())
        .collect();
    let first = matches.first()?.start;
    for bytes in matches {
        styled.paint(bytes, style);
    }
    Some(first)
}
