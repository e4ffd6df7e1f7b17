//! A job's sign, and the word for it.

use crate::model::{Job, Kind, Status};

/// How a job looks at a glance. A failure of the infrastructure is not a failure of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Status(Status),
    Infrastructure,
    /// It failed, and its run passes all the same.
    Allowed,
    NotRerun,
}

impl Look {
    pub fn of(job: Option<&Job>) -> Self {
        let Some(job) = job else {
            return Self::NotRerun;
        };
        let kind = job.cause().map(|cause| cause.kind);
        if job.may_fail && job.status == Status::Failed {
            Self::Allowed
        } else if kind == Some(Kind::Infrastructure) {
            Self::Infrastructure
        } else {
            Self::Status(job.status)
        }
    }

    pub fn sign(self) -> &'static str {
        match self {
            Self::Status(Status::Failed) => "✗",
            Self::Status(Status::Passed) => "✓",
            Self::Status(Status::Running) => "●",
            Self::Status(Status::Cancelled) => "⊘",
            Self::Status(Status::Skipped) => "–",
            Self::Status(Status::Unknown) => "?",
            Self::Infrastructure => "!",
            Self::Allowed => "▲",
            Self::NotRerun => "·",
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Status(status) => status.word(),
            Self::Infrastructure => "infrastructure",
            Self::Allowed => "allowed to fail",
            Self::NotRerun => "not rerun",
        }
    }
}
