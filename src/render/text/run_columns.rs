//! The columns of a table by runs: a few that are spaced out, or one column a run for a long history.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::engine::Report;
use crate::render::{timeline, words};
use crate::text::count;

/// A long history shows at least this many runs, however narrow the terminal.
const FEWEST_RUNS: usize = 10;

pub struct RunColumns {
    pub runs: Range<usize>,
    /// The width of each column, with the space before it. `None` for a long history, which has no spaces.
    spaced: Option<usize>,
}

impl RunColumns {
    /// A long history keeps the newest runs that fit in `room` columns.
    pub fn new(report: &Report, room: usize) -> Self {
        if report.runs.is_long_history() {
            let runs = report.runs.newest(room.max(FEWEST_RUNS));
            return Self { runs, spaced: None };
        }
        Self {
            runs: 0..report.runs.len(),
            spaced: Some(1 + words::heading_width(report)),
        }
    }

    pub fn is_dense(&self) -> bool {
        self.spaced.is_none()
    }

    pub fn heading(&self, report: &Report) -> String {
        if self.is_dense() {
            return timeline::axis(report, self.runs.clone());
        }
        let headings = self.runs.clone().map(|run| words::run_heading(report, run));
        headings.map(|heading| self.cell(&heading)).collect()
    }

    pub fn cell(&self, sign: &str) -> String {
        format!("{sign:>0$}", self.spaced.unwrap_or(1))
    }

    /// `meanings` has each sign that the table shows, with its word.
    pub fn legend(&self, mut meanings: BTreeSet<(&str, &str)>) -> String {
        meanings.retain(|(sign, _)| !sign.trim().is_empty());
        let mut parts =
            Vec::from_iter(meanings.iter().map(|(sign, word)| format!("{sign} {word}")));
        if self.runs.start > 0 {
            parts.push(format!(
                "({} not shown)",
                count(self.runs.start, "earlier run")
            ));
        }
        format!("    {}", parts.join("   "))
    }
}
