//! The stack of filters. One search in the background finds the lines that all of them keep.

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use crate::engine::Log;
use crate::line::Position;
use crate::model::Span;
use crate::search::{AllFilters, LineFilter, Search, SearchPattern};
use crate::tui::waker::Waker;

type Prepare = dyn Fn(&dyn Fn() -> bool) -> Arc<dyn LineFilter> + Send + Sync;

#[derive(Clone)]
pub enum FilterKind {
    Matching(Arc<SearchPattern>),
    NotMatching,
    Stream,
    /// The lines of one job that a passing run does not have.
    New(Span),
}

#[derive(Clone)]
pub struct Filter {
    pub kind: FilterKind,
    pub label: String,
    /// Its pattern is still being typed.
    pub is_draft: bool,
    prepare: Arc<Prepare>,
    /// What `prepare` made, once it has run to its end.
    prepared: Arc<OnceLock<Arc<dyn LineFilter>>>,
}

impl Filter {
    pub fn new(kind: FilterKind, label: String, lines: Arc<dyn LineFilter>) -> Self {
        let filter = Self::prepared_by(kind, label, move |_| lines.clone());
        filter.line_filter(&|| false);
        filter
    }

    /// For a filter that is slow to make. `prepare` runs in the background, and may poll its argument to see if it was
    /// cancelled.
    pub fn prepared_by(
        kind: FilterKind,
        label: String,
        prepare: impl Fn(&dyn Fn() -> bool) -> Arc<dyn LineFilter> + Send + Sync + 'static,
    ) -> Self {
        Self {
            kind,
            label,
            is_draft: false,
            prepare: Arc::new(prepare),
            prepared: Arc::default(),
        }
    }

    pub fn is_diff(&self) -> bool {
        matches!(self.kind, FilterKind::New(_))
    }

    /// False while the filter is being made.
    pub fn keeps(&self, log: &Log, line: u64) -> bool {
        let position = Position { log: log.id, line };
        let is_outside = matches!(self.kind, FilterKind::New(span) if !position.is_in(span));
        let mut is_kept = false;
        if let Some(lines) = self.prepared.get().filter(|_| !is_outside) {
            let take = |_, kept: Vec<u32>| {
                is_kept = !kept.is_empty();
                ControlFlow::Break(())
            };
            log.scan(position.as_span(), |block| lines.kept_in(log, block), take);
        }
        is_kept
    }

    fn line_filter(&self, is_cancelled: &dyn Fn() -> bool) -> Arc<dyn LineFilter> {
        if let Some(prepared) = self.prepared.get() {
            return prepared.clone();
        }
        let lines = (self.prepare)(is_cancelled);
        if !is_cancelled() {
            self.prepared.get_or_init(|| lines.clone());
        }
        lines
    }
}

/// Never empty.
pub struct FilterStack {
    /// Oldest first.
    pub filters: Arc<[Filter]>,
    pub search: Search,
}

impl FilterStack {
    /// `None` if there are no `filters`.
    pub fn new(filters: Vec<Filter>, waker: &Waker) -> Option<Self> {
        filters.first()?;
        let filters: Arc<[Filter]> = filters.into();
        let search = search_within(filters.clone(), None, waker);
        Some(Self { filters, search })
    }

    pub fn keep_draft(&mut self) {
        for filter in Arc::make_mut(&mut self.filters) {
            filter.is_draft = false;
        }
    }

    /// The lines that a diff among the filters chooses from.
    pub fn diffed_span(&self) -> Option<Span> {
        self.filters.iter().find_map(|filter| match filter.kind {
            FilterKind::New(span) => Some(span),
            _ => None,
        })
    }

    pub fn latest_pattern(&self) -> Option<&SearchPattern> {
        self.filters
            .iter()
            .rev()
            .find_map(|filter| match &filter.kind {
                FilterKind::Matching(pattern) => Some(&**pattern),
                _ => None,
            })
    }
}

/// Starts to search for the lines that all `filters` keep, and that match `pattern` if there is one.
pub fn search_within(
    filters: Arc<[Filter]>,
    pattern: Option<Arc<SearchPattern>>,
    waker: &Waker,
) -> Search {
    let waker = waker.clone();
    Search::start(
        move |is_cancelled| {
            let mut all = Vec::from_iter(
                filters
                    .iter()
                    .map(|filter| filter.line_filter(is_cancelled)),
            );
            if let Some(pattern) = pattern {
                all.push(pattern);
            }
            Arc::new(AllFilters(all))
        },
        move || waker.wake(),
    )
}
