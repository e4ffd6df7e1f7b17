//! The experiment that finds a build's output: a change is built, and the next run shows whether it comes again.

/// A file is output once this many runs in a row have changed it before they read it.
const BLIND_CHANGES_OF_OUTPUT: u32 = 4;
/// The same for a file that may well be generated.
const BLIND_CHANGES_OF_LIKELY_OUTPUT: u32 = 2;
/// Once a file has changed in this many runs in a row, it no longer cuts a run short.
const MOST_RESTARTS: u32 = 10;
/// A file that still changes in this many whole runs after those is output, even though they read it first.
const WHOLE_RUNS_OF_OUTPUT: u32 = 3;

#[derive(Clone, Copy)]
pub struct Change {
    /// The number of the run.
    pub run: u64,
    /// The run had not read the file before.
    pub is_blind: bool,
    /// How often the file was written in the run.
    pub writes: u32,
}

/// The changes of a file in one run after another.
#[derive(Default)]
pub struct Streak {
    /// The last run that wrote the file, even to the same contents.
    pub last_run: u64,
    pub is_likely_output: bool,
    last_counted_run: Option<u64>,
    changes: u32,
    blind_changes: u32,
    /// In the run of the last change. A write beyond as many is someone else's.
    writes: u32,
}

#[derive(PartialEq, Eq)]
pub enum Writer {
    Build,
    Person,
}

impl Streak {
    /// Counts `change`, and says whose it is taken to be.
    pub fn add(&mut self, change: Change) -> Writer {
        self.last_run = change.run;
        if self.last_counted_run.replace(change.run) != Some(change.run) {
            self.changes += 1;
            self.blind_changes += u32::from(change.is_blind);
        }
        let is_usual = change.writes <= self.writes;
        self.writes = change.writes;
        let is_endless = self.changes >= MOST_RESTARTS + WHOLE_RUNS_OF_OUTPUT;
        if (change.is_blind && self.shows_blind_output()) || (is_endless && is_usual) {
            Writer::Build
        } else {
            Writer::Person
        }
    }

    pub fn shows_blind_output(&self) -> bool {
        let needed = if self.is_likely_output {
            BLIND_CHANGES_OF_LIKELY_OUTPUT
        } else {
            BLIND_CHANGES_OF_OUTPUT
        };
        self.blind_changes >= needed
    }

    pub fn has_restarts_left(&self) -> bool {
        self.changes < MOST_RESTARTS
    }
}
