//! Drives the layers above on worker threads: the scan, search, and comparison across jobs and runs.

mod arrange;
mod assemble;
pub mod diff;
mod engine;
mod failures;
mod outline;
mod parallel;
mod report;
mod scan;
pub mod search;

pub use arrange::Reading;
pub use engine::{Engine, Settings};
pub use report::{Cell, Log, Report};
pub use watch::Update;
#[cfg(test)]
pub mod tests;
mod watch;
pub mod words;
