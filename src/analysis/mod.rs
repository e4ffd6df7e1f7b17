//! Drives the layers above on worker threads: the scan, search, and comparison across jobs and runs.

mod arrange;
mod assemble;
mod base;
mod cell;
mod changes;
pub mod claims;
pub mod comparison;
mod diagnoses;
pub mod diff;
mod engine;
mod example;
pub mod excerpt;
mod failures;
pub mod handoff;
mod job_state;
mod listed_steps;
mod log;
mod opening;
mod outline;
mod outliner;
mod parts;
mod passes;
mod progress;
mod redraws;
mod report;
mod rows;
mod scan;
pub mod search;
mod shown_numbers;
mod sightings;
pub mod silences;
mod test_reports;
pub mod test_table;
#[cfg(test)]
pub mod tests;
mod watch;
pub mod whose;
pub mod words;

pub use arrange::Reading;
pub use cell::Cell;
pub use engine::{Engine, Settings};
pub use example::Example;
pub use log::Log;
pub use progress::Progress;
pub use report::Report;
pub use watch::Update;
