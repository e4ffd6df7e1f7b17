//! Selects lines of logs: by a pattern, by their stream, or by being new. Also compares two jobs, and
//! finds warnings and where the time went.

pub mod alignment;
mod alike;
mod background;
mod commands;
mod compiled;
pub mod diff;
pub mod export;
mod pattern;
mod prefilter;
pub mod setup_diff;
pub mod times;
pub mod warnings;

use std::sync::Arc;

use crate::buffer::blocks::Block;
use crate::engine::{Log, Report};
use crate::history::Cell;
use crate::model::Span;

pub use alike::UnlikeFilter;
pub use background::{Lookup, Search};
pub use pattern::{Case, Query, SearchPattern, pattern_for};

/// Selects lines. Each block is filtered on its own, so blocks can go in parallel.
pub trait LineFilter: Send + Sync {
    /// Calls `keep` with the index in the block and the visible text of each line that passes.
    fn filter_block(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str));

    /// The indexes in the block of the lines that pass, in order.
    fn kept_in(&self, log: &Log, block: &Block) -> Vec<u32> {
        let mut indexes = Vec::new();
        self.filter_block(log, block, &mut |index, _| indexes.push(index));
        indexes
    }
}

/// Selects the lines that each of its filters does.
pub struct AllFilters(pub Vec<Arc<dyn LineFilter>>);

impl LineFilter for AllFilters {
    fn filter_block(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str)) {
        let Some((last, earlier)) = self.0.split_last() else {
            return;
        };
        let kept_by_earlier =
            Vec::from_iter(earlier.iter().map(|filter| filter.kept_in(log, block)));
        last.filter_block(log, block, &mut |index, text| {
            if kept_by_earlier
                .iter()
                .all(|kept| kept.binary_search(&index).is_ok())
            {
                keep(index, text);
            }
        });
    }
}

pub struct StreamFilter {
    pub name: String,
}

impl StreamFilter {
    /// The stream of a raw line, if it has one.
    pub fn of(log: &Log, raw: &[u8]) -> Option<Self> {
        let opened = log.envelope.unwrap_line(raw);
        let mut text = String::new();
        opened.tagged_text(&mut text);
        let outer = opened.stream_name();
        let mut names = Vec::from_iter(outer.as_deref());
        names.extend(log.wording().prefixes.stream_names(&text));
        if names.is_empty() {
            return None;
        }
        let name = names.join(" ");
        Some(Self { name })
    }
}

impl LineFilter for StreamFilter {
    fn filter_block(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str)) {
        let mut text = String::new();
        block.each_line(|index, raw| {
            if Self::of(log, raw).is_some_and(|stream| stream.name == self.name) {
                log.envelope.text(raw, &mut text);
                keep(index, &text);
            }
        });
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchScope {
    Job,
    Run,
    All,
}

/// Lines of one job, or of none.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub cell: Option<Cell>,
    pub span: Span,
}

impl SearchScope {
    pub fn word(self) -> &'static str {
        match self {
            Self::Job => "this job",
            Self::Run => "this run",
            Self::All => "all runs",
        }
    }

    pub fn next(self) -> Self {
        match self {
            Self::Job => Self::Run,
            Self::Run => Self::All,
            Self::All => Self::Job,
        }
    }

    /// The regions in this scope as seen from the job `here`. Logs are in the order of their jobs, and each log's
    /// regions in line order.
    pub fn regions(self, report: &Report, here: Cell) -> Vec<Region> {
        let mut regions = Vec::new();
        let mut log_order = vec![usize::MAX; report.logs.len()];
        let cells = report.runs.cells();
        let jobs = cells.filter(|(cell, _)| self.covers(here, *cell));
        for (position, (cell, job)) in jobs.enumerate() {
            log_order[job.log] = log_order[job.log].min(position);
            for &span in &job.spans {
                log_order[span.log] = log_order[span.log].min(position);
                let cell = Some(cell);
                regions.push(Region { cell, span });
            }
        }
        if self == Self::All {
            for (id, log) in report.logs.iter().enumerate() {
                let outside = report.runs.outside_jobs(id, log.lines).into_iter();
                regions.extend(outside.map(|span| Region { cell: None, span }));
            }
        }
        regions.sort_by_key(|region| (log_order[region.span.log], region.span));
        for region in &mut regions {
            region.span = report.logs[region.span.log].with_later_lines(region.span);
        }
        regions
    }

    /// One cell for all those from which this scope is the same as from `here`.
    pub fn first_cell(self, here: Cell) -> Cell {
        match self {
            Self::Job => here,
            Self::Run => Cell { job: 0, ..here },
            Self::All => Cell::default(),
        }
    }

    fn covers(self, here: Cell, other: Cell) -> bool {
        self.first_cell(here) == self.first_cell(other)
    }
}
