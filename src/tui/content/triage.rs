//! The triage view's rows. A failure takes one to three rows of text.

use std::ops::Range;

use super::{Choice, moved_by};
use crate::model::Failure;
use crate::tui::state::State;

pub fn selected_failure(state: &State) -> Option<&Failure> {
    let triage = &state.panes.triage;
    Some(triage.rows.get(triage.selected)?.failure(state.report()))
}

/// The rows of text that each failure takes.
pub fn text_rows(state: &State) -> impl Iterator<Item = Range<usize>> {
    let triage = &state.panes.triage;
    triage.rows.iter().scan(0, |end, row| {
        let start = *end;
        *end += triage.table.height(row.failure(state.report()));
        Some(start..*end)
    })
}

pub fn text_row_count(state: &State) -> usize {
    text_rows(state).last().map_or(0, |rows| rows.end)
}

pub fn choice_at(state: &State, text_row: usize) -> Option<Choice> {
    let row = text_rows(state).position(|rows| rows.contains(&text_row))?;
    Some(Choice::Triaged(row))
}

/// `by` counts rows of text, so that a page is a screen.
pub fn neighbour(state: &State, by: isize) -> Option<Choice> {
    let triage = &state.panes.triage;
    if by.abs() <= 1 {
        return moved_by(triage.selected, by, triage.rows.len()).map(Choice::Triaged);
    }
    let from = text_rows(state).nth(triage.selected)?.start;
    choice_at(state, moved_by(from, by, text_row_count(state))?)
}
