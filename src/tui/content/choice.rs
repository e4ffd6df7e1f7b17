//! What a row or a cell of a pane stands for.

use crate::history::Cell;
use crate::line::Position;
use crate::model::Span;
use crate::tui::state::detail::DetailRow;
use crate::tui::state::panes::FailureEntry;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Job(Cell),
    Step {
        cell: Cell,
        /// Its place in the job's tree of steps.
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
    Line(u64),
}

/// The position `by` away from `from` among `count`, or the nearest end.
pub fn moved_by(from: usize, by: isize, count: usize) -> Option<usize> {
    let last = count.checked_sub(1)?;
    Some(from.saturating_add_signed(by).min(last))
}
