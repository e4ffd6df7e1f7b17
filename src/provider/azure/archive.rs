//! What only Azure's run archives hold. `layout::run_archive` has what they share with GitHub's.

use crate::provider::head::{Head, Mark};
use crate::provider::member::Member;

/// The number of the step file that reports the build's status. It belongs to no job.
pub const STATUS_REPORT_NUMBER: i64 = i32::MAX as i64;

/// Whether the file starts as a whole job's log does.
pub fn starts_job(member: &Member) -> bool {
    Head::of_member(member.head).has(Mark::Start("##[section]Starting: Initialize job"))
}

/// The service's and the agent's logs of themselves.
pub fn is_diagnostic(member: &Member) -> bool {
    member.file_name() == "initializeLog.txt" || member.path.contains("Agent Diagnostic Logs/")
}

/// A job often has a second file, `NAME (1)`. Gives the `NAME`.
pub fn twin_of(name: &str) -> Option<&str> {
    name.strip_suffix(" (1)")
}
