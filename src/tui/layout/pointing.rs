//! What is under the mouse.

use std::ops::Range;

use ratatui::layout::Position;

use super::arrange::Layout;
use super::columns::Columns;
use crate::tui::actions::Pane;
use crate::tui::content::choice::Choice;
use crate::tui::content::matrix::Table;
use crate::tui::content::results::Results;
use crate::tui::content::{detail, failures, tests};
use crate::tui::state::State;

pub fn choice_at(state: &State, layout: &Layout, point: Position) -> Option<Choice> {
    let pane = layout.pane_at(point)?;
    let area = layout.rows_of(pane);
    if !area.contains(point) {
        return None;
    }
    let on_screen = usize::from(point.y - area.y);
    let height = usize::from(area.height);
    let row_among = |count: usize| state.panes.shown_rows(pane, count, height).nth(on_screen);
    match pane {
        Pane::Log if state.is_blank => None,
        Pane::Log => {
            let line = state.read_view(|view, lens| view.line_on_row(lens, on_screen))?;
            line.map(Choice::Line)
        }
        Pane::Matrix => {
            let table = Table::of(state);
            let column = Columns::of_matrix(state, &table, area).at(area, point.x);
            let row = row_among(table.rows.len())?;
            table.choice(row, column.unwrap_or(table.selected_column))
        }
        Pane::Failures => {
            let rows = failures::rows(state, area.width.into(), height);
            let row = row_among(rows.len())?;
            Some(Choice::Failure(rows[row].entry()))
        }
        Pane::Tests => {
            let column = Columns::of_tests(state, area).at(area, point.x);
            Some(Choice::Test {
                row: row_among(state.panes.tests.rows.len())?,
                run: column.unwrap_or(tests::selected_run(state)),
            })
        }
        Pane::Results => {
            let results = Results::of(state)?;
            results.choice(row_among(results.row_count())?)
        }
        Pane::Detail => {
            let rows = detail::rows(state);
            let row = row_among(rows.len())?;
            Some(Choice::Detail(rows[row]))
        }
    }
}

/// The lines that one of a scrollbar's rows stands for, where all of them stand for `reach`.
pub fn lines_of_scrollbar_row(reach: &Range<u64>, rows: u16, row: u16) -> Range<u64> {
    let lines = reach.end - reach.start;
    let start_of = |row: u16| reach.start + lines * u64::from(row) / u64::from(rows.max(1));
    let start = start_of(row);
    start..start_of(row + 1).max(start + 1)
}
