//! The place of a job in a report.

use crate::model::Sighting;

/// One job of one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub run: usize,
    pub job: usize,
}

impl Cell {
    pub fn of(seen: &Sighting) -> Self {
        Self {
            run: seen.run,
            job: seen.job,
        }
    }
}
