//! The state of the search and the filter. Each runs a line filter in the background.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::engine::{Progress, Report};
use crate::history::Cell;
use crate::line::Position;
use crate::model::{LogId, Span};
use crate::search::{Region, Search, SearchPattern, SearchScope};
use crate::tui::actions::Direction;

#[derive(Default)]
pub struct SearchState {
    pub active: Option<ActiveSearch>,
    /// `None` until the user chooses one.
    pub scope: Option<SearchScope>,
    pub history: Vec<String>,
    pub pending: Option<PendingJump>,
    /// Jumps that were typed while `pending` was waiting.
    pub queued: VecDeque<Direction>,
    /// The job and line on screen when the prompt was opened.
    pub origin: Option<SearchOrigin>,
    /// A diff was asked for, and waits for a recorded run to be scanned.
    pub awaits_diff: bool,
}

/// A jump to a match, which waits until the search has found one.
#[derive(Clone, Copy)]
pub struct PendingJump {
    pub from: Position,
    pub direction: Direction,
    /// Whether a match on the line `from` counts.
    pub is_inclusive: bool,
}

#[derive(Clone, Copy)]
pub struct SearchOrigin {
    pub cell: Cell,
    pub position: Position,
}

pub struct ActiveSearch {
    pub text: String,
    pub search: Search,
    pub pattern: Arc<SearchPattern>,
    pub regions: Vec<Region>,
}

impl ActiveSearch {
    /// The logs that the search covers, in order.
    pub fn logs(&self) -> Vec<LogId> {
        let mut logs: Vec<LogId> = self.regions.iter().map(|region| region.span.log).collect();
        logs.dedup();
        logs
    }

    pub fn progress(&self, report: &Report) -> Progress {
        let mut sum = Progress::default();
        for log in self.logs() {
            let of_log = self.search.progress(log, &report.logs[log]);
            sum.done_bytes += of_log.done_bytes;
            sum.all_bytes += of_log.all_bytes;
        }
        sum
    }
}

pub enum FilterKind {
    Matching(Arc<SearchPattern>),
    NotMatching,
    Stream,
    /// The lines of one job that a passing run does not have.
    New(Span),
}

pub struct Filter {
    pub kind: FilterKind,
    pub label: String,
    pub search: Search,
}

impl Filter {
    pub fn is_diff(&self) -> bool {
        matches!(self.kind, FilterKind::New(_))
    }
}
