//! The runs of test runners in one log: how each was started, and what it counted.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use crate::line::Position;
use crate::rules::Groups;

/// A retry is sought among this many runs after a failed one.
const MOST_LATER: usize = 10;

#[derive(PartialEq)]
enum Command {
    /// As a shell echoed it.
    Echoed(String),
    /// It runs only the tests that failed last time.
    LastFailed,
}

pub struct Run {
    command: Option<Command>,
    /// How many tests passed or failed.
    pub ran: u64,
    failed: u64,
    pub skipped: u64,
    deselected: u64,
}

impl Run {
    /// Whether it left out no test, or as many as `earlier` did. Two halves of a suite leave out as many too.
    pub fn selects_as(&self, earlier: Option<&Self>) -> bool {
        let is_as_many = earlier.is_some_and(|earlier| earlier.deselected == self.deselected);
        self.deselected == 0 || (is_as_many && self.deselected != self.ran)
    }
}

#[derive(Default)]
pub struct Runs {
    /// By the line of each one's total.
    ended: BTreeMap<Position, Run>,
    /// Of the run that has not ended.
    command: Option<Command>,
}

impl Runs {
    pub fn note_command(&mut self, groups: &Groups) {
        self.command = match groups.get("last_failed") {
            Some(_) => Some(Command::LastFailed),
            None => groups
                .get("command")
                .map(|line| Command::Echoed(line.to_owned())),
        };
    }

    /// Notes that the runner itself says that it runs only the tests that failed last time.
    pub fn note_last_failed(&mut self) {
        self.command = Some(Command::LastFailed);
    }

    pub fn note_total(&mut self, at: Position, groups: &Groups) {
        let count = |name| groups.sum(name).unwrap_or(0);
        let run = Run {
            command: self.command.take(),
            ran: count("passed").saturating_add(count("failed")),
            failed: count("failed"),
            skipped: count("skipped"),
            deselected: count("deselected"),
        };
        self.ended.insert(at, run);
    }

    /// The run that a line is in.
    pub fn around(&self, at: Position) -> Option<&Run> {
        self.ended.range(at..).next().map(|(_, run)| run)
    }

    /// The run of a test that failed on a line. `None` if it ended with no total.
    pub fn of_failure(&self, at: Position) -> Option<&Run> {
        self.around(at).filter(|run| run.failed > 0)
    }

    /// The end of a passing run of just the tests that failed in the run around `failure`.
    pub fn rerun_of_failed(&self, failure: Position) -> Option<Position> {
        self.pass_after(failure, |first, later| {
            later.command == Some(Command::LastFailed) && later.ran == first.failed
        })
    }

    /// The end of a passing run of the same command, with as many tests.
    pub fn repeat(&self, failure: Position) -> Option<Position> {
        self.pass_after(failure, |first, later| {
            first.command.is_some() && later.command == first.command && later.ran == first.ran
        })
    }

    /// Other tests may fail in the retry, and pass in a further one.
    fn pass_after(&self, failure: Position, is_retry: fn(&Run, &Run) -> bool) -> Option<Position> {
        let (end, first) = self.ended.range(failure..).next()?;
        let later = self.ended.range((Excluded(end), Unbounded));
        let mut from_retry = later
            .take(MOST_LATER)
            .skip_while(|(_, run)| !is_retry(first, run));
        let (&end, _) = from_retry.find(|(_, run)| run.failed == 0)?;
        (first.failed > 0).then_some(end)
    }
}
