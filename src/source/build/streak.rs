//! The changes of a file in one run after another. A build repeats itself, and a person does not for long.

use std::collections::HashSet;
use std::time::Duration;

/// A file that changes alike in this many runs in a row is the build's output.
pub const USUAL_LIMIT: u32 = 6;
/// The limit for a file that a build may well have made.
pub const LOW_LIMIT: u32 = 3;
/// The limit for a file that a whole run has left alone, and for changes that have only their moment in common.
pub const HIGH_LIMIT: u32 = 10;
/// A build writes a file at about the same moment of each run: this close to it, or within a fifth.
const SAME_MOMENT: Duration = Duration::from_millis(100);

pub struct Change {
    /// The number of the run, and how long after its start it was.
    pub run: u64,
    pub moment: Duration,
    /// The same for two changes that differ only in numbers.
    pub wording: u64,
}

pub struct Streak {
    limit: u32,
    last_run: Option<u64>,
    wordings: HashSet<u64>,
    /// Of the last two changes.
    moments: [Option<Duration>; 2],
    /// How many changes had an earlier one's wording, and how many others had an earlier one's moment.
    same_wordings: u32,
    same_moments: u32,
    pub is_output: bool,
}

impl Streak {
    /// Only a run after `last_run` can show that builds leave the file alone.
    pub fn new(limit: u32, last_run: Option<u64>) -> Self {
        Self {
            limit,
            last_run,
            wordings: HashSet::new(),
            moments: [None; 2],
            same_wordings: 0,
            same_moments: 0,
            is_output: false,
        }
    }

    /// Whether `change` is the build's own. `whole_run` is the latest before it that ran to its end.
    ///
    /// Even in a file that is the build's output, a change that repeats nothing is a person's.
    pub fn is_by_build(&mut self, change: &Change, whole_run: Option<u64>) -> bool {
        let was_left_alone = whole_run > self.last_run;
        if was_left_alone && !self.is_output {
            *self = Self::new(HIGH_LIMIT, None);
        }
        self.last_run = Some(change.run);

        let tolerance = SAME_MOMENT.max(change.moment / 5);
        let mut earlier = self.moments.into_iter().flatten();
        let is_same_moment = earlier.any(|moment| moment.abs_diff(change.moment) <= tolerance);
        self.moments = [self.moments[1], Some(change.moment)];
        let is_by_build = if !self.wordings.insert(change.wording) {
            self.same_wordings += 1;
            self.same_wordings + 1 >= self.limit
        } else if is_same_moment {
            self.same_moments += 1;
            self.same_moments + 1 >= HIGH_LIMIT
        } else {
            false
        };
        self.is_output |= is_by_build;
        is_by_build
    }
}
