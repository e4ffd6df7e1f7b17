//! The results pane's rows: a search's matches, grouped by run and job. Only visible matches are looked up.

use super::{Choice, moved_by};
use crate::engine::Report;
use crate::history::Cell;
use crate::line::Position;
use crate::model::Span;
use crate::render::timeline::MatchHistory;
use crate::search::{Search, SearchScope};
use crate::tui::state::State;
use crate::tui::state::search::{JobMatches, SpanMatches};

pub struct Results<'a> {
    report: &'a Report,
    search: &'a Search,
    pub groups: &'a [JobMatches],
}

pub enum ResultRow<'a> {
    Heading(&'a JobMatches),
    Match(Position),
}

/// The results pane is useful only for a search over several jobs.
pub fn are_wanted(state: &State) -> bool {
    state.search.active.is_some() && state.scope() != SearchScope::Job && state.has_several_jobs()
}

/// Whether the results pane begins with the search's history over the runs.
pub fn has_history(state: &State) -> bool {
    state.scope() == SearchScope::All && state.report().runs.len() > 1
}

impl<'a> Results<'a> {
    pub fn new(state: &'a State) -> Option<Self> {
        let active = state.search.active.as_ref()?;
        Some(Self {
            report: state.report(),
            search: &active.search,
            groups: &active.groups,
        })
    }

    /// `None` unless the results pane is wanted.
    pub fn of_several_jobs(state: &'a State) -> Option<Self> {
        Self::new(state).filter(|_| are_wanted(state))
    }

    pub fn matches(&self) -> u64 {
        (self.row_count() - self.groups.len()) as u64
    }

    /// `None` if the job has no match.
    pub fn matches_in(&self, cell: Cell) -> Option<u64> {
        let key = |group: &JobMatches| (group.cell.is_none(), group.cell);
        let position = self.groups.binary_search_by_key(&(false, Some(cell)), key);
        Some(self.groups[position.ok()?].matches)
    }

    pub fn most_in_one_job(&self) -> Option<u64> {
        let of_jobs = self.groups.iter().filter(|group| group.cell.is_some());
        of_jobs.map(|group| group.matches).max()
    }

    pub fn history(&self, columns: usize) -> Option<MatchHistory> {
        let groups = self.groups.iter();
        let counts = groups.filter_map(|group| Some((group.cell?.run, group.matches)));
        MatchHistory::new(self.report, counts, columns)
    }

    pub fn row_count(&self) -> usize {
        self.groups.last().map_or(0, JobMatches::end_row) as usize
    }

    pub fn row(&self, row: usize) -> Option<ResultRow<'a>> {
        let row = row as u64;
        let above = self.groups.partition_point(|group| group.end_row() <= row);
        let group = self.groups.get(above)?;
        let Some(mut matches_to_skip) = row.checked_sub(group.heading_row + 1) else {
            return Some(ResultRow::Heading(group));
        };
        for &SpanMatches { span, matches } in &group.spans {
            if matches_to_skip < matches {
                let line = self.search.nth(self.report, span, matches_to_skip)?;
                let log = span.log;
                return Some(ResultRow::Match(Position { log, line }));
            }
            matches_to_skip -= matches;
        }
        None
    }

    /// The row of the match on a line, or of the nearest one before it in its job.
    pub fn row_at(&self, here: Position) -> Option<usize> {
        for group in self.groups {
            let mut rows_above = group.heading_row + 1;
            for &SpanMatches { span, matches } in &group.spans {
                if here.is_in(span) {
                    let up_to_here = Span {
                        last: here.line,
                        ..span
                    };
                    let so_far = self.search.count(self.report, up_to_here).min(matches);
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
