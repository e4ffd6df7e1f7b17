//! The signatures of a split failure's parts, and of the findings and tests that went to each.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::runs::{Cell, Runs};
use crate::diagnose::add_commands;
use crate::model::{Claims, DiagnosedJob, Failure, Finding, Recurrence, Target, TestResult};
use crate::rules::{JobText, Rules, ScannedLogs};

/// The claims in which the targets of one part agree.
#[derive(PartialEq, Eq, Hash)]
pub struct Standing {
    is_current: bool,
    history: Option<Recurrence>,
    on_base: Option<bool>,
    last_passed: Option<usize>,
}

impl Standing {
    pub fn of(claims: &Claims) -> Self {
        Self {
            is_current: claims.is_current,
            history: claims.history,
            on_base: claims.on_base,
            last_passed: claims.since.and_then(|since| since.last_passed),
        }
    }
}

/// What speaks against a part being the user's own. Each field decides only between equals in those above it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Excuses {
    is_past: bool,
    is_on_base: bool,
    may_be_on_base: bool,
    is_fixed: bool,
    is_by_chance: bool,
    is_old: bool,
}

impl Excuses {
    pub fn of(part: &Failure) -> Self {
        let claims = &part.claims;
        Self {
            is_past: !claims.is_current,
            is_on_base: claims.on_base == Some(true),
            may_be_on_base: claims.on_base.is_none(),
            is_fixed: claims.history == Some(Recurrence::Fixed),
            is_by_chance: claims.is_by_chance(),
            is_old: claims.history != Some(Recurrence::New),
        }
    }
}

pub fn part_signature(part: &Failure) -> u64 {
    let mut hasher = DefaultHasher::new();
    (part.signature, Standing::of(&part.claims)).hash(&mut hasher);
    hasher.finish()
}

/// Gives each finding and each test the signature of the part of a failure that it went to. A finding with targets in
/// several parts goes to the one that is most likely the user's own, and shows a target of that part.
pub fn assign_to_parts(
    runs: &mut Runs,
    failures: &[Failure],
    logs: &dyn ScannedLogs,
    rules: &Rules,
) {
    let mut parts: Vec<&Failure> = failures.iter().collect();
    parts.retain(|failure| failure.split_from.is_some());
    parts.sort_by_key(|part| {
        // Between equals a finding keeps the signature that it has without a history.
        let has_new_signature = part.split_from != Some(part.signature);
        (Excuses::of(part), has_new_signature)
    });

    let mut assigned: HashSet<(Cell, usize)> = HashSet::new();
    for part in parts {
        let targets: HashSet<&Target> = part.targets.iter().collect();
        for cell in part.seen.iter().map(Cell::of) {
            let is_current = runs.is_current(cell);
            let job = runs.at_mut(cell);
            for index in 0..job.findings().len() {
                let finding = &job.findings()[index];
                if !is_in_part(finding, part, &targets) || !assigned.insert((cell, index)) {
                    continue;
                }
                let mut finding = finding.clone();
                finding.signature = part.signature;
                // Leading with another target reads the log, and few past findings are ever looked at.
                if is_current {
                    lead_with_one_of(&targets, &mut finding, job, logs, rules);
                }
                job.diagnosis.findings[index] = finding;
            }
            sign_tests(job, part, &targets);
        }
    }
}

/// A finding with no target is in every part.
fn is_in_part(finding: &Finding, part: &Failure, targets: &HashSet<&Target>) -> bool {
    if part.split_from != Some(finding.signature) {
        return false;
    }
    let is_of_part = |target| targets.contains(target);
    finding.targets.is_empty() || finding.targets.iter().any(is_of_part)
}

fn sign_tests(job: &mut DiagnosedJob, part: &Failure, targets: &HashSet<&Target>) {
    let Some(tests) = &mut job.diagnosis.tests else {
        return;
    };
    for result in &mut Arc::make_mut(tests).results {
        if result.signature == part.split_from && targets.contains(&result.id) {
            result.split_from = part.split_from;
            result.signature = Some(part.signature);
        }
    }
}

/// A finding shows its first target. This puts one of `targets` first, with its own lines, values and command.
pub fn lead_with_one_of(
    targets: &HashSet<&Target>,
    finding: &mut Finding,
    job: &DiagnosedJob,
    logs: &dyn ScannedLogs,
    rules: &Rules,
) {
    let mut own_targets = finding.targets.iter();
    let Some(position @ 1..) = own_targets.position(|target| targets.contains(target)) else {
        return;
    };
    finding.targets[..=position].rotate_right(1);

    if let Some(result) = job.result_of(&finding.targets[0]) {
        show_test(result, finding);
    }

    let findings = std::slice::from_mut(finding);
    add_commands(JobText { job, logs }, rules, job.tests(), findings);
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
