//! The lines by which a GitHub Actions log is known.

use crate::provider::head::{Mark, Marks};

pub const RUNNER_BANNER: Mark = Mark::Start("Current runner version: ");
/// Older logs open with the scheduler's lines.
pub const SCHEDULER_BANNER: Mark = Mark::Start("Job defined at: ");

pub const MARKS: Marks = Marks {
    opening: &[
        RUNNER_BANNER,
        SCHEDULER_BANNER,
        Mark::Start("##[group]Run "),
    ],
    later: &[
        Mark::Start("Complete job name: "),
        Mark::Start("##[error]Process completed"),
    ],
    supporting: &[Mark::Start("Cleaning up orphan processes")],
};
