//! The one finding that stands for a failure in a report.

use std::cmp::Reverse;

use super::{Cell, Report};
use crate::diagnose::add_commands;
use crate::model::{Failure, Finding, Target};

pub struct Example {
    pub cell: Cell,
    pub finding: Finding,
}

impl Example {
    /// From the newest run that lists the failure, and as a cause if it is one there.
    pub fn of(report: &Report, failure: &Failure) -> Option<Self> {
        let listed = failure.seen.iter().filter(|seen| seen.finding.is_some());
        let seen = listed.min_by_key(|seen| (Reverse(seen.run), seen.finding))?;
        Self::in_job(report, failure, Cell::of(seen))
    }

    pub fn in_job(report: &Report, failure: &Failure, cell: Cell) -> Option<Self> {
        let seen = failure.seen.iter().find(|seen| Cell::of(seen) == cell)?;
        let mut example = Self {
            cell,
            finding: report.finding(seen)?.clone(),
        };
        example.narrow_to(report, &failure.targets);
        Some(example)
    }

    /// A finding shows its first target, which may be in another part of a failure that was split.
    fn narrow_to(&mut self, report: &Report, targets: &[Target]) {
        let finding = &mut self.finding;
        let first_shared = finding
            .targets
            .iter()
            .position(|target| targets.contains(target));
        let Some(first_shared @ 1..) = first_shared else {
            return;
        };
        if finding.repeats.len() + 1 == finding.targets.len() {
            let repeat = finding.repeats[first_shared - 1];
            finding.line = repeat.line;
            finding.extent = repeat.extent;
        }
        finding.targets.retain(|target| targets.contains(target));
        finding.count = finding.targets.len() as u64;
        finding.values = None;
        if let Some(job) = report.job(self.cell) {
            let rules = &report.logs[job.log].rules;
            let findings = std::slice::from_mut(finding);
            add_commands(report.text_of(job), rules, job.tests.as_deref(), findings);
        }
    }
}
