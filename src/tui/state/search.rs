//! The state of the search, which runs in the background.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use super::filters::{Filter, search_within};
use crate::engine::{Progress, Report};
use crate::history::Cell;
use crate::line::Position;
use crate::model::{LogId, Span};
use crate::search::{Region, Search, SearchPattern, SearchScope};
use crate::tui::actions::Direction;
use crate::tui::waker::Waker;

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
    /// The filters whose lines are searched.
    pub within: Arc<[Filter]>,
    pub scope: ScopeLines,
    /// The matches so far, by job. Lines outside any job come last.
    pub groups: Vec<JobMatches>,
    /// `None` until the search's thread has first answered.
    pub progress: Option<Progress>,
}

/// The lines that a search covers. With 50,000 jobs they are too slow to list at each key.
#[derive(Default)]
pub struct ScopeLines {
    pub regions: Vec<Region>,
    /// The regions' logs, in order.
    pub logs: Vec<LogId>,
    report: Weak<Report>,
    made_for: Option<(SearchScope, Cell)>,
}

/// The matches of one job. Among the results they take a heading, and then a row each.
pub struct JobMatches {
    pub cell: Option<Cell>,
    pub spans: Vec<SpanMatches>,
    pub matches: u64,
    pub heading_row: u64,
}

pub struct SpanMatches {
    pub span: Span,
    pub matches: u64,
}

impl ActiveSearch {
    /// Starts again if the filters are others than before.
    pub fn set_filters(&mut self, filters: Arc<[Filter]>, waker: &Waker) {
        let are_same =
            Arc::ptr_eq(&filters, &self.within) || (filters.is_empty() && self.within.is_empty());
        if !are_same {
            self.search = search_within(filters.clone(), Some(self.pattern.clone()), waker);
            self.within = filters;
            self.groups.clear();
            self.progress = None;
        }
    }

    /// `here` is the selected job.
    pub fn set_scope(&mut self, report: &Arc<Report>, scope: SearchScope, here: Cell) {
        let made_for = Some((scope, scope.first_cell(here)));
        let weak = Arc::downgrade(report);
        if self.scope.made_for == made_for && self.scope.report.ptr_eq(&weak) {
            return;
        }
        let regions = scope.regions(report, here);
        let mut logs = Vec::from_iter(regions.iter().map(|region| region.span.log));
        logs.dedup();
        self.scope = ScopeLines {
            regions,
            logs,
            report: weak,
            made_for,
        };
        if self.progress.is_some() {
            self.count(report);
        }
    }

    /// Takes in what the search has found since the last call.
    pub fn count(&mut self, report: &Report) {
        // The progress is read first, so that a search is never shown as done with too few matches.
        self.progress = Some(self.search.progress(report, &self.scope.logs));
        let with_hits = self.search.logs_with_hits();
        let mut counted = Vec::new();
        for &Region { cell, span } in &self.scope.regions {
            if with_hits.contains(&span.log) {
                let matches = self.search.count(report, span);
                counted.extend((matches > 0).then_some((cell, SpanMatches { span, matches })));
            }
        }
        counted.sort_by_key(|&(cell, _)| (cell.is_none(), cell));
        self.groups.clear();
        for (cell, in_span) in counted {
            let last = self.groups.last();
            if last.is_none_or(|last| last.cell != cell) {
                self.groups.push(JobMatches {
                    cell,
                    spans: Vec::with_capacity(1),
                    matches: 0,
                    heading_row: last.map_or(0, JobMatches::end_row),
                });
            }
            if let Some(group) = self.groups.last_mut() {
                group.matches += in_span.matches;
                group.spans.push(in_span);
            }
        }
    }
}

impl JobMatches {
    /// The row after its last.
    pub fn end_row(&self) -> u64 {
        self.heading_row + 1 + self.matches
    }
}
