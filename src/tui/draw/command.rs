//! The command that reproduces the finding under the cursor.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use crate::text::count;
use crate::text::width::{fit, width};
use crate::tui::actions::Action;
use crate::tui::state::State;

const LABEL: &str = " redo ";

pub fn draw(state: &State, area: Rect, canvas: &mut Canvas) {
    let finding = state.detailed();
    let Some(reproduce) = finding.and_then(|finding| finding.reproduce.as_ref()) else {
        return;
    };
    let theme = canvas.theme;
    let command = reproduce.to_string();
    let mut lines = command.lines();
    let first = lines.next().unwrap_or_default();
    let mut note = String::new();
    let more = lines.count();
    if more > 0 {
        note = format!(" and {}", count(more, "more line"));
    }
    let key = state.settings.keymap.label(&[Action::CopyCommand]);
    if !key.is_empty() {
        note += &format!("  {key} copies ");
    }
    let room = usize::from(area.width).saturating_sub(width(&note) + LABEL.len());
    let left = Line::from(vec![
        Span::styled(LABEL, theme.faint),
        Span::styled(fit(first, room), theme.strong),
    ]);
    canvas.both_ends(left, Line::styled(note, theme.faint), area);
}
