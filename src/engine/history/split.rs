//! The signatures of a split failure's parts, and of the findings and tests that went to each.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::runs::Cell;
use crate::diagnose::add_commands;
use crate::engine::report::Report;
use crate::model::{Claims, Failure, Finding, History, Job, Target, TestResult};

/// The claims in which the targets of one part agree.
#[derive(PartialEq, Eq, Hash)]
pub struct Standing {
    is_current: bool,
    history: Option<History>,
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
            is_fixed: claims.history == Some(History::Fixed),
            is_by_chance: claims.is_by_chance(),
            is_old: claims.history != Some(History::New),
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
pub fn sign_findings(report: &mut Report) {
    let failures = std::mem::take(&mut report.failures);
    let mut parts: Vec<&Failure> = failures.iter().collect();
    parts.retain(|failure| failure.split_from.is_some());
    parts.sort_by_key(|part| {
        // Between equals a finding keeps the signature that it has without a history.
        let has_new_signature = part.split_from != Some(part.signature);
        (Excuses::of(part), has_new_signature)
    });

    let mut signed: HashSet<(Cell, usize)> = HashSet::new();
    for part in parts {
        let targets: HashSet<&Target> = part.targets.iter().collect();
        for cell in part.seen.iter().map(Cell::of) {
            let mut replacements = Vec::new();
            for (index, finding) in report.runs[cell.run].jobs[cell.job]
                .findings
                .iter()
                .enumerate()
            {
                if is_in_part(finding, part, &targets) && signed.insert((cell, index)) {
                    let mut finding = finding.clone();
                    finding.signature = part.signature;
                    // Leading with another target reads the log, and few past findings are ever looked at.
                    if report.is_current(cell) {
                        lead_with_one_of(&targets, report, cell, &mut finding);
                    }
                    replacements.push((index, finding));
                }
            }
            let job = &mut report.runs[cell.run].jobs[cell.job];
            for (index, finding) in replacements {
                job.findings[index] = finding;
            }
            sign_tests(job, part, &targets);
        }
    }
    report.failures = failures;
}

/// A finding with no target is in every part.
fn is_in_part(finding: &Finding, part: &Failure, targets: &HashSet<&Target>) -> bool {
    if part.split_from != Some(finding.signature) {
        return false;
    }
    let is_of_part = |target| targets.contains(target);
    finding.targets.is_empty() || finding.targets.iter().any(is_of_part)
}

fn sign_tests(job: &mut Job, part: &Failure, targets: &HashSet<&Target>) {
    let Some(tests) = &mut job.tests else {
        return;
    };
    for result in &mut Arc::make_mut(tests).results {
        if result.signature == part.split_from && targets.contains(&result.id) {
            result.split_from = part.split_from;
            result.signature = Some(part.signature);
        }
    }
}

/// Sets each finding's `unlike_targets`. The findings must have been signed.
pub fn count_unlike_targets(report: &mut Report) {
    if report.base_name().is_none() {
        return;
    }
    let mut alike_by_signature: HashMap<u64, HashSet<&Target>> = HashMap::new();
    for part in &report.failures {
        if part.split_from.is_some() {
            alike_by_signature.insert(part.signature, alike_targets(part, &report.failures));
        }
    }
    let jobs = report.runs.iter_mut().flat_map(|run| &mut run.jobs);
    for finding in jobs.flat_map(|job| &mut job.findings) {
        if let Some(alike) = alike_by_signature.get(&finding.signature) {
            let unlike = finding
                .targets
                .iter()
                .filter(|target| !alike.contains(target));
            finding.unlike_targets = unlike.count();
        }
    }
}

/// The targets of all the parts of one failure that have the standing of `part` on the base.
fn alike_targets<'a>(part: &Failure, failures: &'a [Failure]) -> HashSet<&'a Target> {
    let mut targets = HashSet::new();
    for other in failures {
        if other.split_from == part.split_from && other.claims.on_base == part.claims.on_base {
            targets.extend(&other.targets);
        }
    }
    targets
}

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
