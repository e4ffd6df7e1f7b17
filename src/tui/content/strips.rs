//! The rows that come and go around the log's lines: the filters and highlights above, and what the job is waiting for
//! below.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::render::waiting;
use crate::text::width::fit;
use crate::tui::log::TextSize;
use crate::tui::state::State;

const MOST_ROWS: usize = 6;
const WIDEST_LABEL: usize = 30;

/// The most that each strip may take of `area`.
pub fn room_in(area: Rect) -> TextSize {
    TextSize {
        columns: area.width.into(),
        rows: MOST_ROWS.min(usize::from(area.height) / 4),
    }
}

/// A lone filter is left to the log's title. If not all fit, the oldest are left out.
pub fn filter_lines(state: &State, room: TextSize) -> Vec<Line<'static>> {
    let theme = &state.settings.theme;
    let mut labels = Vec::new();
    if state.filters().len() > 1 {
        labels.extend(
            state
                .filters()
                .iter()
                .map(|filter| (&filter.label, theme.matched)),
        );
    }
    let highlights = state.highlights.iter();
    labels.extend(
        highlights.map(|highlight| (&highlight.text, theme.of_highlight(highlight.colour))),
    );
    let mut lines: Vec<Line> = Vec::new();
    for (label, style) in labels {
        let label = Span::styled(format!(" {} ", fit(label, WIDEST_LABEL)), style);
        match lines.last_mut() {
            Some(line) if line.width() + 1 + label.width() <= room.columns => {
                line.extend([" ".into(), label])
            }
            _ => lines.push(Line::from(vec![" ".into(), label])),
        }
    }
    lines.split_off(lines.len().saturating_sub(room.rows))
}

pub fn waiting_lines(state: &State, room: TextSize) -> Vec<Line<'static>> {
    let Some(waiting) = state.waiting.as_ref().filter(|_| room.rows > 0) else {
        return Vec::new();
    };
    let theme = &state.settings.theme;
    let rows = waiting::rows(
        waiting,
        room.rows,
        room.columns.saturating_sub(" ▌ ".chars().count()),
    );
    let line = |row| {
        Line::from(vec![
            Span::styled(" ▌ ", theme.warning),
            Span::styled(row, theme.warning),
        ])
    };
    rows.into_iter().map(line).collect()
}
