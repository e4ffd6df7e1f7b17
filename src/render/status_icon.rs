//! The sign and the word for a job's status, in the explorer and the reports alike.

use crate::engine::Report;
use crate::history::Cell;
use crate::model::{Kind, Status};

/// A job's status at a glance. A failure of the infrastructure is set apart from a failure of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusIcon {
    Status(Status),
    Infrastructure,
    /// The job failed, but is allowed to.
    Allowed,
    /// The job failed, but is in the base or has been rerun since. Only current failures are red.
    FailedBefore,
    NotRerun,
}

impl StatusIcon {
    /// `None` stands for a job that a run does not have.
    pub fn of(report: &Report, cell: Option<Cell>) -> Self {
        let Some((cell, job)) = cell.and_then(|cell| Some((cell, report.runs.job(cell)?))) else {
            return Self::NotRerun;
        };
        let kind = job.cause().map(|cause| cause.kind);
        if job.may_fail && job.status == Status::Failed {
            Self::Allowed
        } else if kind == Some(Kind::Infrastructure) {
            Self::Infrastructure
        } else {
            Self::of_status(job.status, report.runs.is_current(cell))
        }
    }

    pub fn of_run(report: &Report, run: usize) -> Self {
        Self::of_status(report.runs[run].status(), report.runs.is_red_now(run))
    }

    pub fn of_status(status: Status, is_current: bool) -> Self {
        match status {
            Status::Failed if !is_current => Self::FailedBefore,
            _ => Self::Status(status),
        }
    }

    pub fn sign(self) -> &'static str {
        match self {
            Self::Status(Status::Failed) | Self::FailedBefore => "✗",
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

    /// With one column a run, only what did not pass stands out.
    pub fn sign_among(self, is_dense: bool) -> &'static str {
        match self {
            Self::Status(Status::Passed) if is_dense => "·",
            Self::NotRerun if is_dense => " ",
            _ => self.sign(),
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Status(status) => status.word(),
            Self::FailedBefore => Status::Failed.word(),
            Self::Infrastructure => "infrastructure",
            Self::Allowed => "allowed to fail",
            Self::NotRerun => "not rerun",
        }
    }
}
