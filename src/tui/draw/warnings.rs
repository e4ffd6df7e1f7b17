//! The warnings pane.

use std::slice;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Canvas, Title, row};
use crate::render::{warnings as words, words::run_name};
use crate::search::warnings::count_new;
use crate::text::sanitized;
use crate::text::width::{clip_middle, fit, width};
use crate::tui::actions::Pane;
use crate::tui::state::State;
use crate::tui::state::views::WarningRowKind;
use crate::tui::theme::PLAIN;

pub fn draw(state: &State, area: Rect, canvas: &mut Canvas) {
    let theme = canvas.theme;
    let warnings = &state.panes.warnings;
    let has_focus = state.panes.focus == Pane::Warnings;
    let mut name = match &warnings.list {
        Some(list) => words::summary(state.report(), list),
        None => "Warnings".to_owned(),
    };
    if let Some(run) = warnings.run.filter(|&run| run < state.report().runs.len()) {
        name = format!("{}: {name}", run_name(state.report(), run));
    }
    let title = Title {
        name: &name,
        right: Line::default(),
        has_focus,
    };
    let inner = canvas.border(title, area);
    if warnings.rows.is_empty() {
        let text = if warnings.list.is_some() {
            " none"
        } else {
            " reading…"
        };
        return canvas.put(Span::styled(text, theme.faint), inner);
    }
    let shown = state
        .panes
        .shown_rows(Pane::Warnings, warnings.rows.len(), inner.height.into());
    canvas.position_in_border(&shown, warnings.rows.len(), area);

    for (index, position) in shown.enumerate() {
        let listed = warnings.rows[position];
        let group = &warnings.groups()[listed.group];
        let place = &group.places[listed.place];
        let (margin, label, style, places) = match listed.kind {
            WarningRowKind::Group { is_open } => {
                let sign = if is_open { "▾ " } else { "› " };
                (sign, group.name.clone(), theme.strong, &group.places[..])
            }
            WarningRowKind::File { places } => {
                let in_file = &group.places[listed.place..][..places];
                (
                    "  ",
                    words::file_label(place).to_owned(),
                    theme.place,
                    in_file,
                )
            }
            WarningRowKind::Place => (
                "    ",
                words::place_label(place),
                PLAIN,
                slice::from_ref(place),
            ),
        };
        let has_new = count_new(places) > 0;
        let tally = match listed.kind {
            WarningRowKind::Place if has_new => " new ".to_owned(),
            WarningRowKind::Place => String::new(),
            _ => format!(" {} ", words::tally(places)),
        };
        let room = usize::from(inner.width).saturating_sub(1 + width(margin) + width(&tally));
        let label = match listed.kind {
            WarningRowKind::File { .. } => clip_middle(&sanitized(&label), room),
            _ => fit(&label, room),
        };
        let is_selected = position == warnings.selected;
        let label = Span::styled(label, style.patch(canvas.row_style(is_selected, has_focus)));
        let left = Line::from(vec![
            canvas.pointer(is_selected),
            Span::styled(margin, theme.faint),
            label,
        ]);
        let right = Line::styled(tally, if has_new { theme.warning } else { theme.faint });
        canvas.both_ends(left, right, row(inner, index));
    }
}
