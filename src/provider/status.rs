//! The ways in which readers give jobs and steps a status.

use crate::model::{Job, Status, StatusFrom, Step};

/// Records a status that the CI itself states.
pub fn set_verdict(job: &mut Job, status: Status) {
    job.status = status;
    job.status_from = StatusFrom::Ci;
}

pub fn of_exit_code(code: &str) -> Status {
    if code == "0" {
        Status::Passed
    } else {
        Status::Failed
    }
}

/// The status of a job whose CI states none. `is_complete` says that the log reached its normal end.
pub fn infer(steps: &[Step], is_complete: bool) -> Status {
    if any_has(steps, Status::Failed) {
        Status::Failed
    } else if any_has(steps, Status::Cancelled) {
        Status::Cancelled
    } else if is_complete {
        Status::Passed
    } else {
        Status::Unknown
    }
}

pub fn any_has(steps: &[Step], status: Status) -> bool {
    steps.iter().any(|step| step.status == status)
}

/// Fails the last step that `can_fail`, and so on down through its steps. For CIs that only say that a job failed.
pub fn fail_last(steps: &mut [Step], can_fail: fn(&Step) -> bool) {
    if let Some(step) = steps.iter_mut().rfind(|step| can_fail(step)) {
        step.status = Status::Failed;
        fail_last(&mut step.steps, can_fail);
    }
}
