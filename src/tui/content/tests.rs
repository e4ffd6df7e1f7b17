//! Tests by runs.

use super::choice::{Choice, moved_by};
use crate::tui::actions::Way;
use crate::tui::state::State;

pub fn selected_run(state: &State) -> usize {
    state.panes.tests.run.unwrap_or(state.cell.run)
}

pub fn neighbour(state: &State, by: isize) -> Option<Choice> {
    let tests = &state.panes.tests;
    Some(Choice::Test {
        row: moved_by(tests.selected, by, tests.rows.len())?,
        run: selected_run(state),
    })
}

pub fn sideways(state: &State, way: Way) -> Option<Choice> {
    let mut runs = way.onward(selected_run(state), state.report().runs.len());
    Some(Choice::Test {
        row: state.panes.tests.selected,
        run: runs.next()?,
    })
}
