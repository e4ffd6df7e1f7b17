//! The order in which a report with a budget is filled. When space is short, items with a higher rank are dropped first.

pub const TITLE: u32 = 0;
/// A failure's message, place and headline.
pub const ESSENTIAL: u32 = 1;
/// The job, the step, the exit status, the test counts, and whether a failure is new.
pub const CONTEXT: u32 = 2;
/// A command of one line.
const REPRODUCE: u32 = 4;
/// A finding's own lines. The rank grows with the distance from the headline.
pub const OWN_LINES: u32 = 5;
/// A failure's targets, items, commits and version changes. The rank grows down each list.
pub const LISTS: u32 = 6;
/// The source around a failure, from the checkout.
pub const SOURCE: u32 = 9;
/// The lines at the end of the step, from the last one up.
pub const ENDING: u32 = 10;
/// The list of a job's further errors.
pub const MORE_ERRORS: u32 = 11;
/// A command of several lines.
const SCRIPT: u32 = 12;
/// The lines above and below a finding.
pub const SURROUNDINGS: u32 = 12;
/// The table of jobs.
pub const JOBS: u32 = 14;
/// The lines for failures that only earlier runs have.
pub const PAST: u32 = 50;
/// Errors that did not fail the job.
pub const INCIDENTAL: u32 = 60;
/// Library frames and whatever else is folded.
pub const FOLDED: u32 = 200;
/// Text that the report already has.
pub const REPEATED: u32 = 400;

/// The offset that is added to all ranks of a leading failure, by its position among the failures.
pub fn offset_of_leading_failure(position: usize) -> u32 {
    match position as u32 {
        0 => 0,
        position => 2 + position,
    }
}

/// The offset for a failure that does not lead.
pub fn offset_of_other_failure(position: usize) -> u32 {
    match position as u32 {
        0 => 0,
        position => 8 + 3 * position,
    }
}

/// Only the first failure has no offset.
pub fn is_of_first_failure(rank_offset: u32) -> bool {
    rank_offset == 0
}

pub fn of_command(command: &str) -> u32 {
    if command.contains('\n') {
        SCRIPT
    } else {
        REPRODUCE
    }
}
