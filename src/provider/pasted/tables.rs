//! Folds the rows under each heading of the text around the logs, such as a build-time profile.

use crate::model::{Fold, Job, Run};
use crate::provider::groups::Groups;
use crate::provider::reader::{Line, Outline};

const SHORTEST_TABLE: u64 = 6;

#[derive(Clone, Default)]
pub struct Tables {
    groups: Groups,
    rows: Option<Rows>,
    under_heading: bool,
}

#[derive(Clone)]
struct Rows {
    first: u64,
    last: u64,
}

impl Tables {
    pub fn read(&mut self, line: &Line) {
        let text = line.text.trim_end();
        let is_row =
            text.starts_with([' ', '|']) || text.starts_with(|first: char| first.is_ascii_digit());
        if is_row && self.under_heading {
            let first = self.rows.as_ref().map_or(line.number, |rows| rows.first);
            self.rows = Some(Rows {
                first,
                last: line.number,
            });
        } else if !text.is_empty() {
            self.end();
            self.under_heading = text.ends_with(':') || text.starts_with(['*', '#']);
        }
    }

    pub fn end(&mut self) {
        self.under_heading = false;
        if let Some(rows) = self.rows.take()
            && rows.last - rows.first >= SHORTEST_TABLE
        {
            self.groups.open(rows.first, "table");
            self.groups.close(rows.last);
        }
    }

    /// The outline of a page that tells of one run.
    pub fn outline(&self, jobs: Vec<Job>) -> Outline {
        let run = Run {
            jobs,
            ..Run::default()
        };
        Outline {
            runs: vec![run],
            folds: self.folds(),
            unlisted_steps: 0,
        }
    }

    pub fn folds(&self) -> Vec<Fold> {
        let mut all = self.clone();
        all.end();
        all.groups.done
    }
}
