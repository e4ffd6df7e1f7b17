//! What only GitHub's run archives hold. `layout::run_archive` has what they share with Azure's.

use super::marks::{RUNNER_BANNER, SCHEDULER_BANNER};
use crate::model::Status;
use crate::provider::head::{Head, Mark};
use crate::provider::member::Member;

/// Whether the file starts as a whole job's log does.
pub fn starts_job(member: &Member) -> bool {
    has_runner_banner(member) || Head::of_member(member.head).has(SCHEDULER_BANNER)
}

pub fn has_runner_banner(member: &Member) -> bool {
    Head::of_member(member.head).has(RUNNER_BANNER)
}

/// The scheduler's messages lie beside a job's steps, even if the job never ran.
pub fn is_scheduler_note(member: &Member) -> bool {
    member.file_name() == "system.txt"
}

/// The status of a job that left only the scheduler's note.
pub fn status_in_note(note: &Member) -> Status {
    let condition_was_false = Head::of_member(note.head).has(Mark::Start("Result: false"));
    if condition_was_false {
        Status::Skipped
    } else {
        Status::Unknown
    }
}
