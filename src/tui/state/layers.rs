//! What lies over the panes and takes the keys. They are a stack: closing one uncovers the one below.

use super::prompt::Prompt;
use crate::history::Cell;
use crate::model::{Commit, Since};
use crate::search::silences::Silence;

pub enum Layer {
    Prompt(Box<Prompt>),
    Overlay(Overlay),
}

pub struct Overlay {
    pub kind: OverlayKind,
    /// The first row that it shows.
    pub offset: usize,
}

pub enum OverlayKind {
    Help,
    Notes,
    Times(Times),
    Whose(Whose),
}

/// Whether a failure is the user's: what the base and the earlier runs say of it.
pub struct Whose {
    pub signature: u64,
    pub since: Option<Since>,
    /// The commits among which it began. `None` until they are known.
    pub commits: Option<Vec<Commit>>,
}

/// Where a job's time went.
pub struct Times {
    pub cell: Cell,
    pub silences: Silences,
    /// The position of the selected row among the timed ones.
    pub selected: usize,
}

pub enum Silences {
    Pending,
    /// No line has a time.
    Unknown,
    Longest(Vec<Silence>),
}

impl Layer {
    pub fn overlay(kind: OverlayKind) -> Self {
        Self::Overlay(Overlay { kind, offset: 0 })
    }
}
