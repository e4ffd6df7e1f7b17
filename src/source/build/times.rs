//! When a run went on.

use std::time::SystemTime;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Times {
    /// How many runs came before it.
    pub number: u64,
    pub started: SystemTime,
    pub ended: Option<SystemTime>,
    /// Something that it started was still running at its end.
    pub left_processes: bool,
}
