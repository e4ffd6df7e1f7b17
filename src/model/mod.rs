//! Runs, jobs, steps, findings and folds: plain data.

mod facts;
mod finding;
mod run;

pub use facts::{JobFacts, Owner, RunFacts, StepFacts};
pub use finding::{Failure, Finding, Fold, History, Kind, Location, Role, Sighting};
pub use run::{Axis, Job, Run, Status, StatusFrom, Step};

/// Which of the opened logs is meant.
pub type LogId = usize;

/// Seconds since 1970.
pub type Time = f64;

/// Lines of one log. Both ends are included, and lines count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub log: LogId,
    pub first: u64,
    pub last: u64,
}

impl Span {
    pub fn holds(&self, log: LogId, line: u64) -> bool {
        self.log == log && (self.first..=self.last).contains(&line)
    }

    pub fn lines(&self) -> u64 {
        (self.last + 1).saturating_sub(self.first)
    }
}

/// Something that was skipped, damaged or capped.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub source: String,
    pub message: String,
    /// Part of the input could not be read, as opposed to being left out by design.
    pub unreadable: bool,
}
