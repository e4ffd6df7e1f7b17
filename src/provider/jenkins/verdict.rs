//! Jenkins's words for how a build ended.

use crate::model::Status;

pub fn of_result(word: &str) -> Option<Status> {
    match word.trim() {
        "SUCCESS" => Some(Status::Passed),
        "FAILURE" | "UNSTABLE" => Some(Status::Failed),
        "ABORTED" => Some(Status::Cancelled),
        "NOT_BUILT" => Some(Status::Skipped),
        _ => None,
    }
}

/// The status in a console's last line, such as `Finished: SUCCESS`.
pub fn of_last_line(text: &str) -> Option<Status> {
    of_result(text.strip_prefix("Finished: ")?)
}

/// The reason that a build's result is `ABORTED`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interruption {
    /// A time limit or a lost machine, so the build failed.
    CutOff,
    /// A person or a newer build stopped it. This outranks `CutOff`, since a stopped build may lose its machine too.
    Cancelled,
}

pub fn interruption(text: &str) -> Option<Interruption> {
    const CUT_OFF: [&str; 5] = [
        "Cancelling nested steps due to timeout",
        "Timeout has been exceeded",
        "Build timed out (after ",
        "Agent was removed",
        "Timeout waiting for agent to come back",
    ];
    if text.starts_with("Aborted by ") || text.starts_with("Superseded by ") {
        Some(Interruption::Cancelled)
    } else if CUT_OFF.iter().any(|words| text.starts_with(words)) {
        Some(Interruption::CutOff)
    } else {
        None
    }
}
