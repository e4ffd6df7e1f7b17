//! Stretches of a log's lines.

/// Which of the opened logs is meant.
pub type LogId = usize;

/// Lines of one log. Both ends are included, and lines count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub log: LogId,
    pub first: u64,
    pub last: u64,
}

impl Span {
    /// A line past the end of any log, to which a count of lines can still be added.
    pub const FAR: u64 = u64::MAX / 2;

    /// All the lines that a log has or will have.
    pub fn all_of(log: LogId) -> Self {
        Self {
            log,
            first: 1,
            last: Self::FAR,
        }
    }

    pub fn holds(&self, log: LogId, line: u64) -> bool {
        self.log == log && (self.first..=self.last).contains(&line)
    }

    /// The part that is at most `reach` lines from `line`.
    pub fn within_reach(self, line: u64, reach: u64) -> Self {
        Self {
            log: self.log,
            first: self.first.max(line.saturating_sub(reach)),
            last: self.last.min(line + reach),
        }
    }

    pub fn lines(&self) -> u64 {
        (self.last + 1).saturating_sub(self.first)
    }
}

/// Lines shown as one summary row until opened.
#[derive(Clone, Debug, PartialEq)]
pub struct Fold {
    pub first: u64,
    pub last: u64,
    pub summary: String,
}
