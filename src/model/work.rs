//! A test or a build target, with the places in a log at which it began and ended.

use serde::{Deserialize, Serialize};

use super::run::LogId;
use super::tests::Target;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub name: Target,
    pub is_test: bool,
    /// The line that names it.
    pub named: Moment,
    pub began: Option<Moment>,
    pub ended: Option<Moment>,
    /// Its duration, if its tool gives one.
    pub seconds: Option<f64>,
    /// The tool tells only one of its ends, and the other is taken from the lines around it.
    pub is_estimate: bool,
}

impl Work {
    /// A build target of which only the name is known.
    pub fn new(name: &str, named: Moment) -> Self {
        Self {
            name: name.into(),
            is_test: false,
            named,
            began: None,
            ended: None,
            seconds: None,
            is_estimate: false,
        }
    }

    pub fn test(name: &str, named: Moment) -> Self {
        Self {
            is_test: true,
            ..Self::new(name, named)
        }
    }
}

/// A place in a log, which stands for the time at which it was printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    #[serde(skip, default = "super::stored::log")]
    pub log: LogId,
    pub line: u64,
    pub place: PlaceInLine,
}

/// A line may take long to print: a runner names a test, and adds its result when it has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PlaceInLine {
    Start,
    End,
    /// An offset in the log, for a line that is redrawn.
    Offset(u64),
}
