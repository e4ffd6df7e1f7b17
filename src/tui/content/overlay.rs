//! What lies over the panes, as a sheet with a title and columns of text.

use ratatui::text::Line;

use super::{help, notes, times, whose};
use crate::tui::state::State;
use crate::tui::state::layers::{OverlayKind, Times};

const NARROWEST_HELP_COLUMN: usize = 39;
const WIDEST_HELP_COLUMN: usize = 47;
const MOST_HELP_COLUMNS: usize = 4;
const WIDEST_SHEET: usize = 110;

pub struct Sheet {
    pub title: &'static str,
    pub columns: Vec<Vec<Line<'static>>>,
    pub column_width: usize,
    pub selected_row: Option<usize>,
}

impl Sheet {
    /// For a width of `room`.
    pub fn of(state: &State, kind: &OverlayKind, room: usize) -> Self {
        match kind {
            OverlayKind::Help => help_sheet(state, room),
            OverlayKind::Notes => Self {
                title: "Notes",
                columns: vec![notes::lines(state, room)],
                column_width: room,
                selected_row: None,
            },
            OverlayKind::Whose(shown) => {
                let column_width = room.min(WIDEST_SHEET);
                Self {
                    title: "Is it mine?",
                    columns: vec![whose::lines(state, shown, column_width)],
                    column_width,
                    selected_row: None,
                }
            }
            OverlayKind::Times(times) => times_sheet(state, times, room.min(WIDEST_SHEET)),
        }
    }

    pub fn height(&self) -> usize {
        self.columns.iter().map(Vec::len).max().unwrap_or(0)
    }
}

fn help_sheet(state: &State, room: usize) -> Sheet {
    let column_count = (room / NARROWEST_HELP_COLUMN).clamp(1, MOST_HELP_COLUMNS);
    Sheet {
        title: "Keys",
        columns: help::columns(state, column_count),
        column_width: (room / column_count).min(WIDEST_HELP_COLUMN),
        selected_row: None,
    }
}

fn times_sheet(state: &State, times: &Times, room: usize) -> Sheet {
    let rows = times::rows(state.report(), times);
    let selected_row = times::selected_row(&rows, times);
    let lines = times::lines(&rows, selected_row, room, &state.settings.theme);
    Sheet {
        title: "Time",
        columns: vec![lines],
        column_width: room,
        selected_row,
    }
}
