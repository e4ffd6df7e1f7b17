//! The rows of each pane, computed from the state. `layout` measures them, `update` moves through them and `draw`
//! shows them.

pub mod banner;
pub mod detail;
pub mod failures;
pub mod hints;
pub mod matrix;
pub mod overlay;
pub mod results;
pub mod strips;
pub mod times;
pub mod triage;

use crate::engine::Report;
use crate::history::Cell;
use crate::history::test_table::TestRow;
use crate::line::Position;
use crate::model::Span;
use crate::render::job_rows;
use crate::text::sanitized;
use crate::tui::actions::Direction;
use crate::tui::state::State;
use crate::tui::state::panes::{DetailRow, FailureEntry};

/// The thing that a row or a cell of a pane stands for, once a key or a click has chosen it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Job(Cell),
    Step {
        cell: Cell,
        /// The step's index in a walk of the job's step tree.
        index: usize,
        span: Option<Span>,
    },
    Failure(FailureEntry),
    Test {
        row: usize,
        run: usize,
    },
    Match {
        row: usize,
        position: Position,
    },
    Detail(DetailRow),
    /// An index in the rows of the triage table, of the warnings, or of two jobs side by side.
    Triaged(usize),
    Warning(usize),
    Aligned(usize),
    Line(u64),
}

/// `from + by`, clamped to `0..count`. `None` if the list is empty.
pub fn moved_by(from: usize, by: isize, count: usize) -> Option<usize> {
    let last = count.checked_sub(1)?;
    Some(from.saturating_add_signed(by).min(last))
}

pub fn selected_test_run(state: &State) -> usize {
    state.panes.tests.run.unwrap_or(state.cell.run)
}

pub fn test_neighbour(state: &State, by: isize) -> Option<Choice> {
    let tests = &state.panes.tests;
    Some(Choice::Test {
        row: moved_by(tests.selected, by, tests.rows.len())?,
        run: selected_test_run(state),
    })
}

pub fn test_sideways(state: &State, direction: Direction) -> Option<Choice> {
    let mut runs = direction.indices_from(selected_test_run(state), state.report().runs.len());
    Some(Choice::Test {
        row: state.panes.tests.selected,
        run: runs.next()?,
    })
}

/// Short job names, without the text that all of them share.
pub struct JobNames<'a> {
    report: &'a Report,
    by_row: Vec<String>,
}

impl<'a> JobNames<'a> {
    pub fn new(report: &'a Report) -> Self {
        let by_row = job_rows::short_names(report, &report.runs.rows());
        Self { report, by_row }
    }

    pub fn get(&self, cell: Cell) -> &str {
        let name = self
            .report
            .runs
            .row_of(cell)
            .and_then(|row| self.by_row.get(row));
        name.map_or("", String::as_str)
    }

    /// A test's id, and its job if the test fails in several.
    pub fn test_label(&self, test: &TestRow) -> String {
        match test.has_namesakes {
            true => format!("{} · {}", sanitized(&test.id), self.get(test.cell)),
            false => sanitized(&test.id).into_owned(),
        }
    }
}
