//! Who decides where the view is.

use crate::line::Position;
use crate::tui::log::TextSize;

/// The line in `LOG:LINE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NamedLine {
    /// Which of the inputs it is in.
    pub input: usize,
    pub line: u64,
}

/// Where the view was last put by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shown {
    pub position: Position,
    pub size: TextSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// At the line that the user asked for, once the scan has reached it.
    Named(NamedLine),
    /// The user has not moved, so the view goes where the analysis says.
    Automatic(Option<Shown>),
    /// At the end of a running build, and on its cause if it fails.
    Watching,
    /// At the end, whatever happens.
    Following,
    Manual,
}

impl Placement {
    pub fn is_automatic(self) -> bool {
        matches!(self, Self::Automatic(_) | Self::Watching)
    }

    pub fn is_at_end(self) -> bool {
        matches!(self, Self::Watching | Self::Following)
    }

    pub fn stick_to_end(&mut self) {
        *self = if self.is_automatic() {
            Self::Watching
        } else {
            Self::Following
        };
    }

    pub fn leave_end(&mut self) {
        match self {
            Self::Watching => *self = Self::Automatic(None),
            Self::Following => *self = Self::Manual,
            _ => {}
        }
    }
}
