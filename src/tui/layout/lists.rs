//! Which of the panes beside the log are wanted, and how much room each would like.

use std::cmp::Reverse;

use ratatui::layout::Rect;

use super::columns::{MARGINS, NARROWEST_NAMES, matrix_column_width};
use crate::text::width::width;
use crate::tui::actions::Pane;
use crate::tui::content::matrix::{Cells, Row, Table};
use crate::tui::content::{detail, failures, results};
use crate::tui::state::State;

/// From this many columns on, the lists may stand beside the log and not above it.
pub const WIDE: u16 = 130;
/// From this many rows on, one job's failures are listed unasked.
const TALL: u16 = 30;
pub const BORDERS: usize = 2;
const USUAL_WIDTH: u16 = 40;
/// What a row of a list of jobs or steps has besides its name: a sign and a time.
const SIGN_AND_TIME: usize = 10;
const WIDEST_LABEL: usize = 60;
const NARROWEST_MATRIX_ROW: usize = 18;
const MOST_MEASURED_ROWS: usize = 300;

#[derive(Clone, Copy)]
pub struct List {
    pub pane: Pane,
    /// With less, it is not worth showing beside another.
    pub least_width: u16,
    /// The height that would show all of it.
    pub height: u16,
}

/// Whether a pane has anything to say.
pub fn has_content(state: &State, pane: Pane) -> bool {
    let has_jobs = state.has_several_jobs();
    match pane {
        Pane::Log => true,
        Pane::Matrix => has_jobs || state.has_steps(),
        Pane::Failures => {
            let failures = &state.report().history.failures;
            match &failures[..] {
                [only] => has_jobs || only.targets.len() > 1,
                _ => !failures.is_empty(),
            }
        }
        Pane::Tests => !state.panes.tests.rows.is_empty() || !state.panes.tests.filter.is_empty(),
        Pane::Results => results::are_wanted(state),
        Pane::Detail => !detail::rows(state).is_empty() || detail::shows_source(state),
    }
}

fn is_wanted(state: &State, pane: Pane, body: Rect) -> bool {
    if let Some(&chosen) = state.panes.chosen.get(&pane) {
        return chosen;
    }
    let report = state.report();
    let has_jobs = state.has_several_jobs();
    let is_wide = body.width >= WIDE;
    let is_large = is_wide || body.height >= TALL;
    let has_many_steps = state.job().is_some_and(|job| job.steps.len() > 3);
    let is_worth_the_room = match pane {
        Pane::Matrix => has_jobs || (is_wide && has_many_steps),
        Pane::Failures => has_jobs || (is_large && report.history.failures.len() > 1),
        Pane::Tests => report.runs.len() > 1,
        _ => true,
    };
    is_worth_the_room && has_content(state, pane)
}

/// Those with the best claim to room come first.
pub fn wanted(state: &State, body: Rect) -> Vec<List> {
    let mut panes = vec![Pane::Results, Pane::Matrix, Pane::Failures, Pane::Tests];
    panes.retain(|&pane| is_wanted(state, pane, body));
    panes.sort_by_key(|&pane| {
        let is_asked_for = pane == Pane::Results || state.panes.chosen.contains_key(&pane);
        let has_focus = pane == state.panes.focus;
        let is_latest = state.panes.latest == Some(pane);
        Reverse((has_focus, is_latest, is_asked_for))
    });
    panes
        .into_iter()
        .map(|pane| measure(state, pane, body))
        .collect()
}

fn measure(state: &State, pane: Pane, body: Rect) -> List {
    let mut least_width = USUAL_WIDTH;
    let rows = match pane {
        Pane::Matrix => {
            let table = Table::of(state);
            least_width = cells(matrix_width(state, &table)).min(body.width / 2);
            table.rows.len()
        }
        Pane::Failures => failures::fewest_rows(state),
        Pane::Tests => state.panes.tests.rows.len(),
        // Its room is settled before the search is, so that the log stays put.
        _ => usize::MAX,
    };
    List {
        pane,
        least_width,
        height: cells(rows.max(1).saturating_add(BORDERS)),
    }
}

fn matrix_width(state: &State, table: &Table) -> usize {
    let columns = table.headings.count() * matrix_column_width(state, table);
    let row_width = |row: &Row| match row {
        Row::Jobs {
            label,
            cells: Cells::One(_),
        } => width(label).min(WIDEST_LABEL) + SIGN_AND_TIME,
        Row::Jobs { label, .. } => width(label).clamp(NARROWEST_NAMES, WIDEST_LABEL) + columns,
        Row::Step(row) => (2 * row.depth + width(&row.step.name)).min(WIDEST_LABEL) + SIGN_AND_TIME,
    };
    let widest = table
        .rows
        .iter()
        .take(MOST_MEASURED_ROWS)
        .map(row_width)
        .max();
    BORDERS + MARGINS + widest.unwrap_or(0).max(NARROWEST_MATRIX_ROW)
}

/// A number of columns or rows, kept small enough to add up.
pub fn cells(count: usize) -> u16 {
    count.min(1000) as u16
}
