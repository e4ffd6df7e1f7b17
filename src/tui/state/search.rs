//! The search and the filter: each a sieve that runs in the background while the user goes on.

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
    /// The jumps that were typed ahead of the pending one.
    pub queued: VecDeque<Direction>,
    /// Where the prompt was opened.
    pub origin: Option<SearchOrigin>,
}

/// A jump that waits for the search to get far enough.
#[derive(Clone, Copy)]
pub struct PendingJump {
    pub from: Position,
    pub direction: Direction,
    /// A match on that line itself counts.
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
    /// Each log that it covers, in order.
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
    /// What is new in one job's lines, against a run that passed.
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
