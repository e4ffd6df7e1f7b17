//! The phrases and signs that the explorer and the reports share.

mod amounts;
mod failures;
mod jobs;
mod look;
mod names;
mod runs;
mod test_counts;

pub use amounts::{count, duration};
pub use failures::{
    history, history_of, is_of_one_job, jobs_with, runs_with, suspects, targets, via,
};
pub use jobs::{exit_status, explanation, is_unexplained, partial};
pub use look::Look;
pub use names::short_names;
pub use runs::{
    heading_width, run_among_all, run_heading, run_name, short_commit, summary, tally,
    verdict_remark,
};
pub use test_counts::{tests, unfinished};
