//! The words that tell a person to look away, or where to look, and the evidence for them.

use std::borrow::Cow;

use serde::Serialize;

use super::span::LogId;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claims {
    /// Some job's latest run has it.
    pub is_current: bool,
    /// `None` with one run.
    pub history: Option<Recurrence>,
    /// `None` with one run.
    pub since: Option<Since>,
    /// `None` if no base is loaded, or if nothing shows either answer.
    pub on_base: Option<bool>,
    pub evidence: Vec<Evidence>,
}

impl Claims {
    pub fn is_by_chance(&self) -> bool {
        matches!(
            self.history,
            Some(Recurrence::Flaky | Recurrence::Intermittent)
        )
    }
}

/// In the order in which they are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Recurrence {
    Fixed,
    Flaky,
    Intermittent,
    Unknown,
    New,
    Recurring,
    Persistent,
}

/// The runs between which a failure began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Since {
    pub first_failed: usize,
    /// `None` unless it began within one range in every job. Then no commit is blamed.
    pub last_passed: Option<usize>,
}

/// Something that one job shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub claim: Claim,
    pub run: usize,
    pub job: usize,
    pub log: LogId,
    /// `None` if it is the job as a whole that shows it.
    pub line: Option<u64>,
    pub shows: Cow<'static, str>,
}

/// Which of the `Claims` some evidence is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    History,
    Since,
    OnBase,
}
