//! What lies over the panes.

use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Clear;

use super::canvas::{Canvas, Title, row};
use crate::tui::actions::{Action, Move, Way};
use crate::tui::content::overlay::Sheet;
use crate::tui::keymap::Keymap;
use crate::tui::layout::parts::{OverlayParts, inside, take_left};
use crate::tui::state::State;
use crate::tui::state::layers::Overlay;

pub fn draw(state: &State, overlay: &Overlay, body: Rect, canvas: &mut Canvas) {
    let OverlayParts { sheet, area } = OverlayParts::of(state, overlay, body);
    let mut inner = inside(area);
    let all = sheet.height();
    let shown = overlay.offset..all.min(overlay.offset + usize::from(inner.height));
    let hint = hint(&state.settings.keymap, &sheet, shown.len());
    let title = Title {
        name: sheet.title,
        right: Line::raw(hint),
        has_focus: true,
    };
    canvas.put(Clear, area);
    canvas.border(title, area);
    canvas.position_in_border(&shown, all, area);
    for lines in sheet.columns {
        let column = take_left(inner, sheet.column_width as u16);
        let visible = lines.into_iter().skip(shown.start).take(shown.len());
        for (index, line) in visible.enumerate() {
            canvas.put(line, row(column.taken, index));
        }
        inner = column.rest;
    }
}

fn hint(keymap: &Keymap, sheet: &Sheet, shown_rows: usize) -> String {
    let down = Action::Move(Move::Line(Way::Forward));
    let up = Action::Move(Move::Line(Way::Back));
    let moves = keymap.label(&[down, up]);
    if sheet.selected_row.is_some() {
        let open = keymap.label(&[Action::Open]);
        format!(" {moves} choose, {open} goes there, any other key closes ")
    } else if shown_rows < sheet.height() {
        format!(" {moves} scroll, any other key closes ")
    } else {
        " any key closes ".into()
    }
}
