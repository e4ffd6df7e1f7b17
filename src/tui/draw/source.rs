//! The source around the selected frame.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, Title, row};
use crate::source::preview::{Preview, PreviewRequest, Version};
use crate::text::width::{fit, width};
use crate::tui::actions::Pane;
use crate::tui::content::detail;
use crate::tui::layout::parts::Titled;
use crate::tui::painted::Painted;
use crate::tui::state::State;
use crate::tui::state::detail::Source;
use crate::tui::syntax::Token;
use crate::tui::theme::Theme;

pub fn draw(state: &State, area: Titled, canvas: &mut Canvas) {
    let theme = canvas.theme;
    let Some(frame) = detail::selected_frame(state) else {
        return;
    };
    let mut title = Title {
        name: frame.location.file_name(),
        right: Line::default(),
        has_focus: state.panes.focus == Pane::Detail && detail::rows(state).is_empty(),
    };
    let mut note = "";
    if let Some(request) = detail::source_request(state) {
        match state.previews.get(&request) {
            Some(Source::Found { preview, tokens }) => {
                title.right = version_note(&preview.version, theme);
                if width(&preview.path) <= title.room_for_name(area.title.width.into()) {
                    title.name = &preview.path;
                }
                match position_of_line(preview, &request) {
                    Some(wanted) => draw_lines(preview, tokens, wanted, area.rows, canvas),
                    None => note = "The file has no such line.",
                }
            }
            Some(Source::Missing) => note = "This file is not in the checkout.",
            Some(Source::Pending) | None => {}
        }
    } else {
        note = "The log gives no line.";
    }
    canvas.rule(title, area.title);
    if !note.is_empty() {
        let note = fit(&format!(" {note}"), area.rows.width.into());
        canvas.put(Span::styled(note, theme.faint), area.rows);
    }
}

fn version_note(version: &Version, theme: &Theme) -> Line<'static> {
    let note = match version {
        Version::Commit(commit) => Span::styled(format!(" at {commit} "), theme.faint),
        Version::AsBuilt => Span::default(),
        Version::MayDiffer => Span::styled(" may differ ", theme.warning),
        Version::Guess => Span::styled(" a guess, by its name ", theme.warning),
    };
    Line::from(note)
}

/// Where the frame's line is among the preview's, if the file has it.
fn position_of_line(preview: &Preview, request: &PreviewRequest) -> Option<usize> {
    let position = request.line.checked_sub(preview.first_line)? as usize;
    if position >= preview.lines.len() {
        return None;
    }
    Some(position)
}

/// The line at the position `wanted` is marked, and as near the middle as it can be.
fn draw_lines(
    preview: &Preview,
    tokens: &[Vec<Token>],
    wanted: usize,
    area: Rect,
    canvas: &mut Canvas,
) {
    let theme = canvas.theme;
    let height = usize::from(area.height);
    let end = (wanted.saturating_sub(height / 2) + height).min(preview.lines.len());
    let shown = end.saturating_sub(height)..end;
    let indent = common_indent(&preview.lines[shown.clone()]);
    let number_of = |position: usize| preview.first_line as usize + position;
    let digits = number_of(end).to_string().len();

    for (index, position) in shown.enumerate() {
        let number = number_of(position);
        let gutter = if position == wanted {
            Span::styled(format!(" {number:>digits$} › "), theme.error)
        } else {
            Span::styled(format!(" {number:>digits$} │ "), theme.faint)
        };
        let mut painted = Painted::plain(preview.lines[position].clone());
        for token in tokens.get(position).into_iter().flatten() {
            painted.paint(token.bytes.clone(), token.style(theme));
        }
        if position == wanted {
            painted.paint(0..painted.text.len(), theme.strong);
        }
        let mut cut = painted.start(usize::from(area.width).saturating_sub(gutter.width()));
        cut.left = indent;
        let mut line = Line::from(gutter);
        line.extend(painted.row(cut, theme.faint).spans);
        canvas.put(line, row(area, index));
    }
}

fn common_indent(lines: &[String]) -> usize {
    let indents = lines
        .iter()
        .filter_map(|line| line.find(|character| character != ' '));
    indents.min().unwrap_or(0)
}
