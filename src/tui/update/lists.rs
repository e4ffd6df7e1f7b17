//! The lists follow the log's cursor, and keep their selected rows in sight.

use std::ops::Range;

use ratatui::layout::Rect;

use crate::tui::actions::Pane;
use crate::tui::content::matrix::Table;
use crate::tui::content::results::Results;
use crate::tui::content::{detail, failures};
use crate::tui::layout::Layout;
use crate::tui::state::State;
use crate::tui::state::panes::FailureEntry;

pub fn select_rows_of_cursor(state: &mut State, layout: &Layout) {
    state.panes.failures.selected = failure_to_select(state);
    if state.panes.focus != Pane::Tests {
        state.panes.tests.run = None;
    }
    if layout.shows(Pane::Results)
        && let Some(results) = Results::of(state)
    {
        let of_cursor = state.here().and_then(|here| results.row_at(here));
        let last = results.row_count().saturating_sub(1);
        state.panes.result = of_cursor.unwrap_or(state.panes.result).min(last);
    }
}

fn failure_to_select(state: &State) -> FailureEntry {
    let failures = &state.report().history.failures;
    let selected = state.panes.failures.selected;
    if state.panes.focus != Pane::Failures
        && let Some(finding) = state.detailed()
        && let Some(failure) = failures
            .iter()
            .position(|failure| failure.signature == finding.signature)
        && failure != selected.failure
    {
        return FailureEntry {
            failure,
            target: None,
        };
    }
    // A new report may no longer have what was selected.
    let Some(failure) = failures.get(selected.failure) else {
        return FailureEntry::default();
    };
    match selected.target {
        Some(target) if target >= failure.targets.len() => FailureEntry::default(),
        _ => selected,
    }
}

/// The selected rows of a list, and how many rows it has in all.
struct Selection {
    rows: Range<usize>,
    count: usize,
}

impl Selection {
    fn one_of(row: usize, count: usize) -> Self {
        let rows = row..row + 1;
        Self { rows, count }
    }
}

pub fn scroll_to_selections(state: &mut State, layout: &Layout) {
    for placed in &layout.panes {
        let area = layout.rows_of(placed.pane);
        if let Some(Selection { rows, count }) = selection_in(state, placed.pane, area) {
            state
                .panes
                .scroll_to(placed.pane, rows, count, area.height.into());
        }
    }
}

/// `None` if the pane is not to scroll.
fn selection_in(state: &State, pane: Pane, area: Rect) -> Option<Selection> {
    let selection = match pane {
        Pane::Log => return None,
        Pane::Matrix => {
            let table = Table::of(state);
            Selection::one_of(table.selected_row, table.rows.len())
        }
        Pane::Failures => {
            let rows = failures::rows(state, area.width.into(), area.height.into());
            Selection {
                rows: failures::selected_rows(state, &rows),
                count: rows.len(),
            }
        }
        Pane::Tests => {
            let tests = &state.panes.tests;
            Selection::one_of(tests.selected, tests.rows.len())
        }
        Pane::Results => {
            let count = Results::of(state).map_or(0, |results| results.row_count());
            Selection::one_of(state.panes.result, count)
        }
        Pane::Detail => {
            // The values stay in sight until the user moves on from them.
            if state.detail.selected.is_none() && !state.detail.comparison.is_empty() {
                return None;
            }
            let rows = detail::rows(state);
            let selected = detail::selected_row(&state.detail, &rows).unwrap_or(0);
            Selection::one_of(selected, rows.len())
        }
    };
    Some(selection)
}
