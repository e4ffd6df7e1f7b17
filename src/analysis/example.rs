//! The one finding that stands for a failure in a report.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Cell, Report};
use crate::diagnose::add_commands;
use crate::model::{Failure, Finding, Target, TestResult};

pub struct Example {
    pub cell: Cell,
    pub finding: Finding,
}

impl Example {
    /// From a job that has the failure now, or else from the newest run that lists it, and as a cause if it is one there.
    pub fn of(report: &Report, failure: &Failure) -> Option<Self> {
        let listed = failure.seen.iter().filter(|seen| seen.finding.is_some());
        let seen = listed.min_by_key(|seen| {
            let is_past = !report.is_current(Cell::of(seen));
            (is_past, Reverse(seen.run), seen.finding)
        })?;
        Self::in_job(report, failure, Cell::of(seen))
    }

    /// The finding has only the failure's own targets: others may be in another part of a failure that was split.
    pub fn in_job(report: &Report, failure: &Failure, cell: Cell) -> Option<Self> {
        let seen = failure.seen.iter().find(|seen| Cell::of(seen) == cell)?;
        let mut finding = report.finding(seen)?.clone();
        if failure.split_from.is_some() {
            let targets: HashSet<&Target> = failure.targets.iter().collect();
            lead_with_one_of(&targets, report, cell, &mut finding);
            let all = finding.targets.len();
            finding.targets.retain(|target| targets.contains(target));
            if (1..all).contains(&finding.targets.len()) {
                finding.count = finding.targets.len() as u64;
            }
        }
        Some(Self { cell, finding })
    }
}

/// A finding shows its first target. This puts one of `targets` first, with its own lines, values and command.
pub fn lead_with_one_of(
    targets: &HashSet<&Target>,
    report: &Report,
    cell: Cell,
    finding: &mut Finding,
) {
    let mut own_targets = finding.targets.iter();
    let Some(position @ 1..) = own_targets.position(|target| targets.contains(target)) else {
        return;
    };
    finding.targets[..=position].rotate_right(1);
    let job = &report.runs[cell.run].jobs[cell.job];
    if let Some(result) = job.result_of(&finding.targets[0]) {
        show_test(result, finding);
    }
    let rules = &report.logs[job.log].rules;
    let findings = std::slice::from_mut(finding);
    add_commands(report.text_of(job), rules, job.tests.as_deref(), findings);
}

/// Leaves nothing in the finding that only another test's report says.
fn show_test(result: &TestResult, finding: &mut Finding) {
    finding.reason = None;
    finding
        .frames
        .retain(|frame| Some(&frame.location) == finding.location.as_ref());
    let own_error = result.error.as_ref();
    let Some(error) = own_error.filter(|error| error.source_line == finding.source_line()) else {
        finding.message = format!("{} failed", result.id);
        finding.values = None;
        return;
    };
    finding.message.clone_from(&error.message);
    finding.values.clone_from(&error.values);
    let former = finding.occurrence();
    finding.line = result.line;
    finding.extent = error.extent;
    for frame in &mut finding.frames {
        frame.line = result.line;
    }
    let shown = finding.occurrence();
    finding.repeats.retain(|repeat| *repeat != shown);
    finding.repeats.push(former);
    finding.repeats.sort_by_key(|repeat| repeat.extent);
}
