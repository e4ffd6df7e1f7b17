//! Groups errors into failures by signature, across jobs and runs.
//!
//! Where the targets of one signature have different claims, the failure is split into parts, so that a test that is
//! flaky or also fails on the base hides no new one.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::only_on::Matrices;
use super::runs::{Cell, Runs};
use super::target_failure::TargetFailure;
use crate::diagnose::add_commands;
use crate::model::{
    Claims, DiagnosedJob, Failure, Finding, Recurrence, Role, Sighting, Target, TestResult,
};
use crate::rules::{JobText, Rules, ScannedLogs};

/// Returns the failures, the most important first.
pub fn group(runs: &Runs, members: Vec<TargetFailure>) -> Vec<Failure> {
    let mut failures = failures_of(runs, members);
    let mut matrices = Matrices::new(runs);
    for failure in &mut failures {
        failure.only_on = matrices.only_on(failure);
    }
    failures.sort_by_cached_key(|failure| Reverse(Importance::of(failure)));
    failures
}

/// The sort key of a failure. A field only breaks ties in those above it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Importance {
    is_current: bool,
    is_own: bool,
    is_cause: bool,
    newest_run: Option<usize>,
    may_be_own: bool,
    is_steady: bool,
    jobs_in_newest_run: usize,
}

impl Importance {
    fn of(failure: &Failure) -> Self {
        let newest = in_newest_run(&failure.seen);
        Self {
            is_current: failure.claims.is_current,
            is_own: failure.is_own(),
            is_cause: failure.is_cause,
            newest_run: newest.first().map(|seen| seen.run),
            may_be_own: failure.claims.on_base != Some(true),
            is_steady: !failure.claims.is_by_chance(),
            jobs_in_newest_run: newest.len(),
        }
    }
}

/// Returns the failures in the order in which jobs first list them.
fn failures_of(runs: &Runs, members: Vec<TargetFailure>) -> Vec<Failure> {
    let mut by_signature: HashMap<Option<u64>, Vec<TargetFailure>> = HashMap::new();
    // A test that failed only in passing jobs is shown in the table of tests, and is not a failure.
    let fails_a_job = |member: &TargetFailure| member.errors.iter().any(|error| error.fails_job);
    for member in members.into_iter().filter(fails_a_job) {
        let group = by_signature.entry(member.signature).or_default();
        group.push(member);
    }
    let mut groups = Vec::new();
    for members in by_signature.into_values() {
        let errors = members.iter().flat_map(|member| &member.errors);
        // An error that no job lists has no message, so it makes no failure.
        let listed = errors.filter(|error| error.fails_job && error.sighting.finding.is_some());
        if let Some(first) = listed.map(|error| error.sighting).min_by_key(listing_order) {
            groups.push((first, members));
        }
    }
    groups.sort_by_key(|(first, _)| listing_order(first));

    let mut failures = Vec::new();
    for (first, members) in groups {
        if let Some(finding) = runs.finding(&first) {
            failures.extend(parts_of(runs, finding, members));
        }
    }
    failures
}

/// Sorts by run and job, and within a job by the rank of the finding.
fn listing_order(sighting: &Sighting) -> (Cell, usize) {
    (Cell::of(sighting), sighting.finding.unwrap_or(usize::MAX))
}

/// Splits `members`, which all have the signature of `finding`, by their claims. The part that is most likely the
/// user's own keeps that signature.
fn parts_of(runs: &Runs, finding: &Finding, members: Vec<TargetFailure>) -> Vec<Failure> {
    let mut parts: Vec<Failure> = Vec::new();
    let mut positions = HashMap::new();
    for member in members {
        let key = PartKey::of(&member.claims);
        let position = *positions.entry(key).or_insert(parts.len());
        if position == parts.len() {
            parts.push(new_part(runs, finding, &member));
        }
        add_member(&mut parts[position], member);
    }
    parts.sort_by_key(PartOrder::of);
    let is_split = parts.len() > 1;
    for (position, part) in parts.iter_mut().enumerate() {
        part.seen.sort_by_key(listing_order);
        part.seen.dedup_by_key(|sighting| Cell::of(sighting));
        part.is_cause = is_cause(runs, part);
        if is_split {
            part.split_from = Some(finding.signature);
        }
        if position > 0 {
            part.signature = part_signature(part);
        }
    }
    parts
}

/// The claims that all targets of one part share.
#[derive(PartialEq, Eq, Hash)]
struct PartKey {
    is_current: bool,
    history: Option<Recurrence>,
    on_base: Option<bool>,
    last_passed: Option<usize>,
}

impl PartKey {
    fn of(claims: &Claims) -> Self {
        Self {
            is_current: claims.is_current,
            history: claims.history,
            on_base: claims.on_base,
            last_passed: claims.since.and_then(|since| since.last_passed),
        }
    }
}

/// Sorts the parts that are most likely the user's own first. A field only breaks ties in those above it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PartOrder {
    is_past: bool,
    is_on_base: bool,
    may_be_on_base: bool,
    is_fixed: bool,
    is_by_chance: bool,
    is_old: bool,
}

impl PartOrder {
    fn of(part: &Failure) -> Self {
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

fn part_signature(part: &Failure) -> u64 {
    let mut hasher = DefaultHasher::new();
    (part.signature, PartKey::of(&part.claims)).hash(&mut hasher);
    hasher.finish()
}

/// A part with no targets or sightings yet. Its message comes from the newest run of `member`.
fn new_part(runs: &Runs, finding: &Finding, member: &TargetFailure) -> Failure {
    let target = member.target.as_ref();
    let mut errors = Vec::from_iter(&member.errors);
    errors.sort_by_key(|error| Reverse(error.sighting.run));
    let message = errors
        .iter()
        .find_map(|error| runs.message_of(&error.sighting, target));
    Failure {
        signature: finding.signature,
        split_from: None,
        kind: finding.kind,
        message: message.unwrap_or(&finding.message).to_owned(),
        targets: Vec::new(),
        is_cause: false,
        claims: member.claims.clone(),
        only_on: None,
        seen: Vec::new(),
    }
}

fn add_member(part: &mut Failure, member: TargetFailure) {
    let first_failed = |claims: &Claims| claims.since.map(|since| since.first_failed);
    if first_failed(&member.claims) < first_failed(&part.claims) {
        part.claims = member.claims;
    }
    part.targets.extend(member.target);
    part.seen
        .extend(member.errors.iter().map(|error| error.sighting));
}

/// Whether the part is the cause in a current job, or for a past failure in any job.
fn is_cause(runs: &Runs, part: &Failure) -> bool {
    let counts = |seen: &&Sighting| !part.claims.is_current || runs.is_current(Cell::of(seen));
    let sightings = part.seen.iter().filter(counts);
    let mut findings = sightings.filter_map(|seen| runs.finding(seen));
    findings.any(|finding| finding.role == Role::Cause)
}

/// Gives each finding and failed test the signature of its part of a split failure. A finding with targets in several
/// parts goes to the part that is most likely the user's own, and shows a target of that part.
pub fn assign_to_parts(
    runs: &mut Runs,
    failures: &[Failure],
    logs: &dyn ScannedLogs,
    rules: &Rules,
) {
    let mut parts: Vec<&Failure> = failures.iter().collect();
    parts.retain(|failure| failure.split_from.is_some());
    parts.sort_by_key(|part| {
        // In a tie, a finding keeps its original signature.
        let has_new_signature = part.split_from != Some(part.signature);
        (PartOrder::of(part), has_new_signature)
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
                // Putting another target first reads the log, which is not worth it for a past job.
                if is_current {
                    put_target_first(&targets, &mut finding, job, logs, rules);
                }
                job.diagnosis.findings[index] = finding;
            }
            sign_tests(job, part, &targets);
        }
    }
}

/// A finding with no target is in every part.
fn is_in_part(finding: &Finding, part: &Failure, targets: &HashSet<&Target>) -> bool {
    let is_of_part = |target| targets.contains(target);
    part.split_from == Some(finding.signature)
        && (finding.targets.is_empty() || finding.targets.iter().any(is_of_part))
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

/// Makes one of `targets` the finding's first target, which is the one shown, with its own lines, values and command.
pub fn put_target_first(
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

/// Rewrites the finding to describe the test `result`, and drops what came from another test's output.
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

/// Splits sorted sightings by run.
pub fn sightings_by_run(sightings: &[Sighting]) -> impl DoubleEndedIterator<Item = &[Sighting]> {
    sightings.chunk_by(|a, b| a.run == b.run)
}

/// The sightings in the newest run that has any. `sightings` must be sorted.
pub fn in_newest_run(sightings: &[Sighting]) -> &[Sighting] {
    sightings_by_run(sightings).next_back().unwrap_or_default()
}
