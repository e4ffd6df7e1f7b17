//! The lines on which rules match: found block by block, kept by position, and read back for one job.

pub mod block;
pub mod hits;
pub mod job_text;
pub mod lone_log;
mod windows;

pub use block::BlockScanner;
pub use hits::{Hit, Hits};
pub use job_text::{JobHit, JobText, Logs, ScannedLog};
pub use lone_log::LoneLog;
pub use windows::{windows_before_stops, windows_over_all};
