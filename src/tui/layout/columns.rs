//! Column widths for a table with a name at the left of each row and a sign in each column.

use std::ops::Range;

use ratatui::layout::Rect;

use crate::text::width::width;
use crate::tui::content::matrix::{Headings, MatrixTable};
use crate::tui::content::results::Results;
use crate::tui::content::{self, JobNames};
use crate::tui::state::State;

/// The pointer before a name, and the space after the last sign.
pub const MARGINS: usize = 2;
/// Wide enough for the pane's title, which is above the names.
pub const NARROWEST_NAMES: usize = 11;
/// A job with more matches shows `1k+`.
pub const MOST_COUNTED: u64 = 999;
const MOST_MEASURED_TESTS: usize = 255;

pub struct Columns {
    /// The width of one column, including the space before it. A long history has no spaces.
    pub each: usize,
    pub shown: Range<usize>,
    pub names_width: usize,
    /// The unused width after the signs, which stay beside the names.
    pub spare: usize,
}

impl Columns {
    pub fn of_matrix(state: &State, table: &MatrixTable, inner: Rect) -> Self {
        let wanted = TableSize {
            each: matrix_column_width(state, table),
            count: table.headings.count(),
            selected: table.selected_column,
            names_width: table.widest_label(),
        };
        wanted.fit(inner)
    }

    pub fn of_tests(state: &State, inner: Rect) -> Self {
        let runs = state.report().runs.len();
        let rows = state.panes.tests.rows.iter().take(MOST_MEASURED_TESTS);
        let jobs = JobNames::new(state.report());
        let wanted = TableSize {
            each: match state.report().runs.is_long_history() {
                true => 1,
                false => 1 + Headings::Runs(runs).widest(state.report()),
            },
            count: runs,
            selected: content::selected_test_run(state),
            names_width: rows
                .map(|row| width(&jobs.test_label(row)))
                .max()
                .unwrap_or(0),
        };
        wanted.fit(inner)
    }

    pub fn is_dense(&self) -> bool {
        self.each == 1
    }

    pub fn room_for_name(&self) -> usize {
        self.names_width.saturating_sub(self.is_dense().into())
    }

    /// The table's column at the screen's column `x`.
    pub fn at(&self, inner: Rect, x: u16) -> Option<usize> {
        let from_left = usize::from(x.checked_sub(inner.x)?);
        let past_names = from_left.checked_sub(1 + self.names_width)?;
        self.shown.clone().nth(past_names / self.each)
    }
}

/// During a search, each sign has the job's count of matches before it, unless the history is long.
pub fn matrix_column_width(state: &State, table: &MatrixTable) -> usize {
    if state.report().runs.is_long_history() {
        return 1;
    }
    let mut widest = table.headings.widest(state.report());
    if let Some(most) =
        Results::of_several_jobs(state).and_then(|results| results.most_in_one_job())
    {
        widest = widest.max(counted_sign_width(most));
    }
    1 + widest
}

/// The width of a sign with a count of matches before it.
pub fn counted_sign_width(count: u64) -> usize {
    let digits = count.min(MOST_COUNTED).to_string().len();
    digits + 1
}

/// A table's size before it is fitted to the pane.
struct TableSize {
    each: usize,
    count: usize,
    selected: usize,
    names_width: usize,
}

impl TableSize {
    /// Hides the columns furthest from the selected one, so that the names keep up to half of the width.
    fn fit(self, inner: Rect) -> Columns {
        let room = usize::from(inner.width).saturating_sub(MARGINS);
        // A dense table's signs have no space of their own before them.
        let wanted = (self.names_width + usize::from(self.each == 1)).max(NARROWEST_NAMES);
        let least_for_names = wanted.min(room / 2).max(NARROWEST_NAMES);
        let room_for_signs = room.saturating_sub(least_for_names);
        let fitting = (room_for_signs / self.each).max(1).min(self.count);
        let end = (self.selected + 1 + fitting / 2).clamp(fitting, self.count);
        let left_over = room.saturating_sub(fitting * self.each);
        let names_width = left_over.min(wanted);
        Columns {
            each: self.each,
            shown: end - fitting..end,
            names_width,
            spare: left_over - names_width,
        }
    }
}
