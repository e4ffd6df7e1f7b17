//! The parallel branches and matrix cells that a console names. Each is a job.

use super::verdict;
use crate::model::{Axis, Job, LogId, Status, StatusFrom};
use crate::provider::steps::{set_verdict, tidy_name};

/// Starts the name of a declarative pipeline's cell.
pub const MATRIX_CELL: &str = "Matrix - ";

const MOST_BRANCHES: usize = 4096;
const OWN_LOG: &str = "This cell has a log of its own.";
const UNATTRIBUTED: &str = "Plain text does not tell which parallel branch printed a line; all lines are in the pipeline's log.";

#[derive(Default)]
pub struct Branches {
    log: LogId,
    jobs: Vec<Job>,
}

impl Branches {
    pub fn new(log: LogId) -> Self {
        Self {
            log,
            jobs: Vec::new(),
        }
    }

    pub fn find_or_add(&mut self, name: &str) -> Option<&mut Job> {
        let name = tidy_name(name);
        if let Some(index) = self.jobs.iter().position(|job| job.name == name) {
            return self.jobs.get_mut(index);
        }
        if self.jobs.len() >= MOST_BRANCHES {
            return None;
        }
        Some(self.jobs.push_mut(Job {
            name,
            log: self.log,
            note: Some(UNATTRIBUTED.into()),
            ..Job::default()
        }))
    }

    /// Marks a branch as skipped. Does nothing if `name` is a stage inside a branch.
    pub fn skip(&mut self, name: &str) {
        let name = tidy_name(name);
        if let Some(job) = self.jobs.iter_mut().find(|job| job.name == name) {
            set_verdict(job, Status::Skipped);
            job.note = None;
        }
    }

    pub fn is_skipped(&self, name: &str) -> bool {
        let name = tidy_name(name);
        let mut jobs = self.jobs.iter();
        jobs.any(|job| job.name == name && job.status == Status::Skipped)
    }

    /// Only the first branch is sure to have failed: `failFast` reports the branches that it aborted in the same words.
    pub fn fail(&mut self, name: &str) {
        let is_first = self.jobs.iter().all(|job| job.status != Status::Failed);
        let Some(job) = self.find_or_add(name) else {
            return;
        };
        if job.status != Status::Unknown {
            return;
        }
        job.status_from = StatusFrom::Ci;
        if is_first {
            job.status = Status::Failed;
        } else {
            job.note = Some(format!(
                "It failed, or was aborted when another branch did. {UNATTRIBUTED}"
            ));
        }
    }

    pub fn complete_cell(&mut self, name: &str, result: &str) {
        if let Some(status) = verdict::of_result(result)
            && let Some(job) = self.find_or_add(name)
        {
            set_verdict(job, status);
            job.note = Some(OWN_LOG.into());
        }
    }

    pub fn any_failed_in_own_log(&self) -> bool {
        self.jobs.iter().any(failed_in_own_log)
    }

    /// The branches as jobs. Each shares the checkouts of the `build`, and counts as passed if the build passed.
    pub fn jobs(&self, build: &Job) -> Vec<Job> {
        let mut jobs = self.jobs.clone();
        for job in &mut jobs {
            job.checkouts.clone_from(&build.checkouts);
            if build.status == Status::Passed && job.status == Status::Unknown {
                job.status = Status::Passed;
            }
        }
        jobs
    }
}

fn failed_in_own_log(cell: &Job) -> bool {
    cell.status == Status::Failed && cell.note.as_deref() == Some(OWN_LOG)
}

/// The name in a parallel branch's label, `Branch: NAME`.
pub fn branch_name(label: &str) -> Option<&str> {
    label.strip_prefix("Branch: ")
}

/// The axes of `Matrix - OS = 'linux', JDK = '21'` or `app » jdk=21,os=linux`. `None` for any other name.
pub fn axes(name: &str) -> Option<Vec<Axis>> {
    if let Some(cell) = name.strip_prefix(MATRIX_CELL) {
        return Some(declarative_axes(cell));
    }
    let cell = name.rsplit(" » ").next().unwrap_or(name);
    let (first_axis, _) = cell.split_once('=')?;
    if first_axis.contains(' ') || cell.contains(['(', '[']) {
        return None;
    }
    Some(classic_axes(cell))
}

fn declarative_axes(cell: &str) -> Vec<Axis> {
    let cell = cell.strip_suffix('\'').unwrap_or(cell);
    let mut axes = Vec::new();
    for pair in cell.split("', ") {
        if let Some((name, value)) = pair.split_once(" = '") {
            axes.push(axis(name, value));
        }
    }
    axes
}

/// The axes of `jdk=21,os=linux`. Empty unless every part is a pair.
fn classic_axes(cell: &str) -> Vec<Axis> {
    let mut axes = Vec::new();
    for pair in cell.split(',') {
        let Some((name, value)) = pair.split_once('=') else {
            return Vec::new();
        };
        axes.push(axis(name, value));
    }
    axes
}

fn axis(name: &str, value: &str) -> Axis {
    Axis {
        name: Some(name.trim().to_owned()),
        value: value.to_owned(),
    }
}
