//! The results pane's rows: a search's matches, grouped by run and job. Only visible matches are looked up.

use std::collections::{BTreeMap, HashMap};

use super::{Choice, moved_by};
use crate::engine::Report;
use crate::history::Cell;
use crate::line::Position;
use crate::model::Span;
use crate::search::{Search, SearchScope};
use crate::tui::state::State;

pub struct Results<'a> {
    report: &'a Report,
    search: &'a Search,
    pub groups: Vec<JobMatches>,
}

/// The matches of one job: a heading, then a row for each.
pub struct JobMatches {
    pub cell: Option<Cell>,
    spans: Vec<SpanMatches>,
}

struct SpanMatches {
    span: Span,
    matches: u64,
}

pub enum ResultRow {
    /// The heading of the group with this index.
    Heading(usize),
    Match(Position),
}

impl JobMatches {
    pub fn matches(&self) -> u64 {
        self.spans.iter().map(|in_span| in_span.matches).sum()
    }
}

/// The results pane is useful only for a search over several jobs.
pub fn are_wanted(state: &State) -> bool {
    state.search.active.is_some() && state.scope() != SearchScope::Job && state.has_several_jobs()
}

/// The number of matches in each job that has any. Empty unless `are_wanted`.
pub fn counts(state: &State) -> HashMap<Cell, u64> {
    let mut counts = HashMap::new();
    if are_wanted(state)
        && let Some(results) = Results::new(state)
    {
        for group in results.groups {
            if let Some(cell) = group.cell {
                counts.insert(cell, group.matches());
            }
        }
    }
    counts
}

impl<'a> Results<'a> {
    pub fn new(state: &'a State) -> Option<Self> {
        let active = state.search.active.as_ref()?;
        let report = state.report();
        let mut by_cell: BTreeMap<Option<Cell>, Vec<SpanMatches>> = BTreeMap::new();
        for region in &active.regions {
            let span = region.span;
            let matches = active.search.count(report, span);
            if matches > 0 {
                by_cell
                    .entry(region.cell)
                    .or_default()
                    .push(SpanMatches { span, matches });
            }
        }
        let mut groups: Vec<JobMatches> = by_cell
            .into_iter()
            .map(|(cell, spans)| JobMatches { cell, spans })
            .collect();
        groups.sort_by_key(|group| group.cell.is_none());
        let search = &active.search;
        Some(Self {
            report,
            search,
            groups,
        })
    }

    pub fn matches(&self) -> u64 {
        self.groups.iter().map(JobMatches::matches).sum()
    }

    pub fn row_count(&self) -> usize {
        self.matches() as usize + self.groups.len()
    }

    pub fn row(&self, row: usize) -> Option<ResultRow> {
        let mut rows_to_skip = row as u64;
        for (position, group) in self.groups.iter().enumerate() {
            if rows_to_skip == 0 {
                return Some(ResultRow::Heading(position));
            }
            rows_to_skip -= 1;
            for &SpanMatches { span, matches } in &group.spans {
                if rows_to_skip < matches {
                    let line = self.search.nth(self.report, span, rows_to_skip)?;
                    let log = span.log;
                    return Some(ResultRow::Match(Position { log, line }));
                }
                rows_to_skip -= matches;
            }
        }
        None
    }

    /// The row of the match on a line, or of the nearest one before it in its job.
    pub fn row_at(&self, here: Position) -> Option<usize> {
        let mut rows_above = 0;
        for group in &self.groups {
            rows_above += 1;
            for &SpanMatches { span, matches } in &group.spans {
                if here.is_in(span) {
                    let up_to_here = Span {
                        last: here.line,
                        ..span
                    };
                    let so_far = self.search.count(self.report, up_to_here);
                    return Some((rows_above + so_far.saturating_sub(1)) as usize);
                }
                rows_above += matches;
            }
        }
        None
    }

    pub fn choice(&self, row: usize) -> Option<Choice> {
        match self.row(row)? {
            ResultRow::Match(position) => Some(Choice::Match { row, position }),
            ResultRow::Heading(_) => None,
        }
    }

    /// The match `by` rows away from the row `from`, skipping a heading.
    pub fn neighbour(&self, from: usize, by: isize) -> Option<Choice> {
        let row = moved_by(from, by, self.row_count())?.max(1);
        let beyond = if by < 0 { row - 1 } else { row + 1 };
        self.choice(row).or_else(|| self.choice(beyond))
    }
}
