//! Jenkins's words for how a build ended.

use crate::model::{Status, TerminationKind};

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

const CUT_OFF: [(&str, TerminationKind); 5] = [
    (
        "Cancelling nested steps due to timeout",
        TerminationKind::TimeLimit,
    ),
    ("Timeout has been exceeded", TerminationKind::TimeLimit),
    ("Build timed out (after ", TerminationKind::TimeLimit),
    ("Agent was removed", TerminationKind::MachineLost),
    (
        "Timeout waiting for agent to come back",
        TerminationKind::MachineLost,
    ),
];

/// The reason that a build's result is `ABORTED`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interruption {
    /// A time limit or a lost machine, so the build failed.
    CutOff,
    /// A person or a newer build stopped it. This outranks `CutOff`, since a stopped build may lose its machine too.
    Cancelled,
}

pub fn interruption(text: &str) -> Option<Interruption> {
    if text.starts_with("Aborted by ") || text.starts_with("Superseded by ") {
        return Some(Interruption::Cancelled);
    }
    cut_off_by(text).map(|_| Interruption::CutOff)
}

/// The time limit or the lost machine that a line of a console, or a cause in the API, states.
pub fn cut_off_by(text: &str) -> Option<TerminationKind> {
    let &(_, kind) = CUT_OFF.iter().find(|(words, _)| text.starts_with(words))?;
    Some(kind)
}
