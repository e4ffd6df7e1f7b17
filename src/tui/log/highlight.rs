//! A line's text and styles: the log's own colours, the parts of a diagnostic, and search matches.

use std::ops::Range;

use ratatui::style::Style;

use super::Lens;
use crate::diagnose::symbols;
use crate::model::{Location, Role};
use crate::provider::pattern;
use crate::text;
use crate::tui::theme;

/// Nothing further along a line is looked at for the parts of a diagnostic.
const DIAGNOSTIC_START: usize = 600;

#[derive(Default)]
pub struct Painted {
    pub text: String,
    /// Later styles are laid over earlier ones.
    pub styles: Vec<(Range<usize>, Style)>,
}

/// The text to show for `line`, with the log's own colours. In a finding, what buries the message is shortened.
pub fn text(lens: &Lens, raw: &[u8], line: u64) -> Painted {
    if lens.display.raw {
        return Painted {
            text: text::escaped(raw),
            styles: Vec::new(),
        };
    }
    let (styled, tag) = lens.log.envelope.styled(raw);
    let tag_style = match tag {
        Some("error") => Some(theme::PLAIN.fg(ratatui::style::Color::Red)),
        Some("warning") => Some(theme::WARNING),
        Some("group" | "section") => Some(theme::BOLD),
        Some("debug") => Some(theme::DIM),
        _ => None,
    };
    let own = styled
        .styles
        .into_iter()
        .map(|(range, style)| (range, theme::of_log(style)));
    let mut painted = Painted {
        styles: tag_style
            .map(|style| (0..styled.text.len(), style))
            .into_iter()
            .chain(own)
            .collect(),
        text: styled.text,
    };

    let in_finding = lens.log.extent_at(line).is_some() || lens.log.mark_at(line).is_some();
    if in_finding && !lens.display.original && !is_source(&painted.text) {
        let mut edits = symbols::diagnostic_edits(&painted.text);
        // What was searched for stays visible.
        for found in lens
            .pattern
            .iter()
            .flat_map(|pattern| pattern.regex.find_iter(&painted.text))
            .take(100)
        {
            edits.retain(|(range, _)| range.end <= found.start() || found.end() <= range.start);
        }
        let moved = |at: usize| {
            let before = edits.iter().take_while(|(range, _)| range.start < at);
            before.fold(at, |moved, (range, with)| {
                moved + with.len() - (range.end.min(at) - range.start)
            })
        };
        painted
            .styles
            .iter_mut()
            .for_each(|(range, _)| *range = moved(range.start)..moved(range.end));
        painted.text = symbols::apply(&painted.text, &edits);
    }
    painted
}

/// Where the quoted code starts in a line such as `  12 | code`.
fn source_start(text: &str) -> Option<usize> {
    let bar = text.bytes().take(16).position(|byte| byte == b'|')?;
    text[..bar]
        .bytes()
        .all(|byte| byte.is_ascii_digit() || matches!(byte, b' ' | b'>'))
        .then_some(bar + 1)
}

fn is_source(text: &str) -> bool {
    source_start(text).is_some()
}

/// The column of the caret, if all that a line does is point.
fn caret(text: &str) -> Option<usize> {
    let start = source_start(text).unwrap_or(0);
    let is_pointer = text[start..]
        .bytes()
        .all(|byte| matches!(byte, b' ' | b'\t' | b'^' | b'~'));
    text.find('^')
        .filter(|_| is_pointer)
        .map(|at| text::width::width(&text[..at]))
}

/// For a line that must keep its columns, being quoted source or what points into it: the column pointed at.
pub fn caret_for(text: &str, next: &str) -> Option<Option<usize>> {
    let column = caret(text).or_else(|| caret(next));
    (column.is_some() || is_source(text)).then_some(column)
}

fn find_place(text: &str) -> Option<regex_lite::Captures<'_>> {
    let start = &text[..text.floor_char_boundary(DIAGNOSTIC_START)];
    pattern!(
        r#"((?:\b[A-Za-z]:\\)?[^\s:"'`()\[\]]+\.[A-Za-z]\w*)(?::|\(|", line )(\d+)(?:[:,](\d+))?"#
    )
    .captures(start)
}

/// The first `file:line` that a line names.
pub fn place_in(text: &str) -> Option<Location> {
    let found = find_place(text)?;
    Some(Location {
        file: found[1].into(),
        line: found[2].parse().ok(),
        column: found.get(3).and_then(|column| column.as_str().parse().ok()),
    })
}

/// Adds the styles of a diagnostic's parts and of search matches. Returns where the first match starts.
pub fn decorate(lens: &Lens, painted: &mut Painted, line: u64, next: &str) -> Option<usize> {
    let (extent, mark) = (lens.log.extent_at(line), lens.log.mark_at(line));
    if !lens.display.raw && (extent.is_some() || mark.is_some()) {
        let ours = diagnostic(
            lens,
            &painted.text,
            mark,
            extent.and_then(|extent| extent.file.as_deref()),
            next,
        );
        painted.styles.splice(..0, ours);
    }
    let matches = lens
        .pattern?
        .regex
        .find_iter(&painted.text)
        .filter(|found| !found.is_empty())
        .take(2000);
    let first = painted.styles.len();
    painted
        .styles
        .extend(matches.map(|found| (found.range(), theme::MATCH)));
    painted.styles.get(first).map(|(range, _)| range.start)
}

fn diagnostic(
    lens: &Lens,
    text: &str,
    mark: Option<Role>,
    file: Option<&str>,
    next: &str,
) -> Vec<(Range<usize>, Style)> {
    let gutter = source_start(text);
    let code = gutter.unwrap_or(0);
    let mut styles = vec![(0..code, theme::DIM)];
    if caret(text).is_some()
        || gutter.is_some() && !text[..code].contains(|character: char| character.is_ascii_digit())
    {
        styles.push((code..text.len(), theme::GOOD.patch(theme::BOLD)));
    } else if mark.is_none() && (gutter.is_some() || caret(next).is_some()) {
        let tokens = file
            .map(|file| lens.syntax.highlight(file, &text[code..]))
            .unwrap_or_default();
        styles.extend(
            tokens
                .into_iter()
                .map(|(range, style)| (code + range.start..code + range.end, style)),
        );
    } else {
        let start = &text[..text.floor_char_boundary(DIAGNOSTIC_START)];
        let severity = pattern!(r"(?:fatal )?\b(?:error|Error|ERROR|FAILED|FAIL|warning|Warning|WARNING|note|help)\b(?:\[\w+\]| [A-Z]+\d+)?:?").find(start);
        let severity = severity.filter(|found| mark.is_some() || found.as_str().ends_with(':'));
        if mark.is_some_and(|role| role <= Role::Error) {
            styles.push((
                severity.map_or(0, |found| found.end())..text.len(),
                theme::BOLD,
            ));
        }
        styles.extend(
            find_place(text)
                .and_then(|found| found.get(0))
                .map(|found| (found.range(), theme::PLACE)),
        );
        styles.extend(severity.map(|found| match found.as_str().as_bytes()[0] {
            b'w' | b'W' => (found.range(), theme::WARNING.patch(theme::BOLD)),
            b'n' | b'h' => (found.range(), theme::KEY),
            _ => (found.range(), theme::ERROR),
        }));
    }
    styles
}
