//! What the ranking is made from.

use crate::line::Stream;
use crate::model::Finding;
use crate::rules::Rule;
use crate::rules::scan::JobHit;

/// A finding with its score.
pub struct Scored<'a> {
    pub finding: Finding,
    /// The rule that gave it its standing.
    pub rule: &'a Rule,
    /// What it was read from, unless it is only the last output.
    pub hit: Option<JobHit>,
    pub stream: Stream,
    /// Its message says that something failed, and not what is wrong.
    pub is_hollow: bool,
    /// Which of the failing steps it is in.
    pub step: Option<usize>,
}
