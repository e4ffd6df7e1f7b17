//! Groups errors into failures by signature, across jobs and runs.
//!
//! Where the targets of one signature have different claims, the failure is split into parts, so that a test that is
//! flaky or also fails on the base hides no new one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::only_on::Matrices;
use super::runs::{Cell, Runs};
use super::target_failure::TargetFailure;
use crate::diagnose::add_commands;
use crate::model::{
    Claims, DiagnosedJob, Failure, Finding, Rate, Recurrence, Role, Sighting, Target, TestResult,
};
use crate::rules::{JobText, Rules, ScannedLogs};

/// Returns the failures, the most important first. `complete` gets each one, with the members that it is made of.
pub fn group(
    runs: &Runs,
    members: &[TargetFailure],
    mut complete: impl FnMut(&mut Failure, &[&TargetFailure]),
) -> Vec<Failure> {
    let mut failures = Vec::new();
    let mut matrices = Matrices::new(runs);
    for (mut failure, members) in failures_of(runs, members) {
        failure.only_on = matrices.only_on(&failure);
        complete(&mut failure, &members);
        failures.push(failure);
    }
    failures.sort_by_cached_key(|failure| Reverse(Importance::of(failure)));
    failures
}

/// A failure, and the members that it is made of.
type WithMembers<'a> = (Failure, Vec<&'a TargetFailure>);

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
fn failures_of<'a>(runs: &Runs, members: &'a [TargetFailure]) -> Vec<WithMembers<'a>> {
    let mut by_signature: FxHashMap<Option<u64>, Vec<&TargetFailure>> = FxHashMap::default();
    // A test that failed only in passing jobs is shown in the table of tests, and is not a failure.
    let fails_a_job = |member: &&TargetFailure| member.errors.iter().any(|error| error.fails_job);
    for member in members.iter().filter(fails_a_job) {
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
fn parts_of<'a>(
    runs: &Runs,
    finding: &Finding,
    members: Vec<&'a TargetFailure>,
) -> Vec<WithMembers<'a>> {
    let mut parts: Vec<WithMembers> = Vec::new();
    let mut positions = FxHashMap::default();
    for member in members {
        let key = PartKey::of(&member.claims);
        let position = *positions.entry(key).or_insert(parts.len());
        if position == parts.len() {
            parts.push((new_part(runs, finding, member), Vec::new()));
        }
        let (part, of_part) = &mut parts[position];
        add_member(part, member);
        of_part.push(member);
    }
    parts.sort_by_key(|(part, _)| PartOrder::of(part));
    let is_split = parts.len() > 1;
    for (position, (part, _)) in parts.iter_mut().enumerate() {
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
        rate: Rate::default(),
        suspects: Vec::new(),
        known: None,
        seen: Vec::new(),
    }
}

fn add_member(part: &mut Failure, member: &TargetFailure) {
    let first_failed = |claims: &Claims| claims.since.map(|since| since.first_failed);
    if first_failed(&member.claims) < first_failed(&part.claims) {
        part.claims.clone_from(&member.claims);
    }
    part.targets.extend(member.target.clone());
    for sighting in member.errors.iter().map(|error| error.sighting) {
        // Only a job's first sighting is kept in the end, and a flood has one for each target.
        let is_later = |last: &Sighting| {
            Cell::of(last) == Cell::of(&sighting) && listing_order(last) <= listing_order(&sighting)
        };
        if !part.seen.last().is_some_and(is_later) {
            part.seen.push(sighting);
        }
    }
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
    let parts = Parts::of(failures);
    for (&cell, first_parts) in &parts.first_in_job {
        let is_current = runs.is_current(cell);
        let job = runs.at_mut(cell);
        for index in 0..job.findings().len() {
            let finding = &job.findings()[index];
            let whole = finding.signature;
            let Some(&first) = first_parts.get(&whole) else {
                continue;
            };
            let targets = finding.targets.iter();
            let ranks = targets.filter_map(|target| parts.rank_of(whole, target, cell));
            // A finding with no target is in every part.
            let Some(rank) = ranks.min().or(finding.targets.is_empty().then_some(first)) else {
                continue;
            };
            let mut finding = finding.clone();
            finding.signature = parts.ranked[rank].signature;
            // Putting another target first reads the log, which is not worth it for a past job.
            if is_current {
                let is_of_part =
                    |target: &&Target| parts.rank_of(whole, target, cell) == Some(rank);
                let shown = finding.targets.iter().find(is_of_part).cloned();
                put_target_first(&shown.iter().collect(), &mut finding, job, logs, rules);
            }
            job.diagnosis.findings[index] = finding;
        }
        sign_tests(job, cell, &parts);
    }
}

/// The parts of all split failures. A rank is an index in `ranked`.
struct Parts<'a> {
    /// The part that is most likely the user's own comes first.
    ranked: Vec<&'a Failure>,
    /// Ranks, by the whole failure's signature and a target.
    by_target: FxHashMap<(u64, &'a str), usize>,
    /// For each job, the lowest rank that it has of each whole failure.
    first_in_job: BTreeMap<Cell, FxHashMap<u64, usize>>,
}

impl<'a> Parts<'a> {
    fn of(failures: &'a [Failure]) -> Self {
        let mut ranked: Vec<&Failure> = failures.iter().collect();
        ranked.retain(|failure| failure.split_from.is_some());
        ranked.sort_by_key(|part| {
            // In a tie, a finding keeps its original signature.
            let has_new_signature = part.split_from != Some(part.signature);
            (PartOrder::of(part), has_new_signature)
        });
        let mut by_target = FxHashMap::default();
        let mut first_in_job: BTreeMap<Cell, FxHashMap<u64, usize>> = BTreeMap::new();
        for (rank, part) in ranked.iter().enumerate() {
            let whole = part.split_from.unwrap_or(part.signature);
            by_target.extend(part.targets.iter().map(|target| ((whole, &**target), rank)));
            for cell in part.seen.iter().map(Cell::of) {
                let in_job = first_in_job.entry(cell).or_default();
                in_job.entry(whole).or_insert(rank);
            }
        }
        Self {
            ranked,
            by_target,
            first_in_job,
        }
    }

    /// The rank of the part of the failure `whole` that has `target`, if that part was seen in the job `cell`.
    fn rank_of(&self, whole: u64, target: &str, cell: Cell) -> Option<usize> {
        let rank = *self.by_target.get(&(whole, target))?;
        is_seen_in(self.ranked[rank], cell).then_some(rank)
    }
}

pub fn is_seen_in(failure: &Failure, cell: Cell) -> bool {
    failure.seen.binary_search_by_key(&cell, Cell::of).is_ok()
}

fn sign_tests(job: &mut DiagnosedJob, cell: Cell, parts: &Parts) {
    let Some(tests) = &mut job.diagnosis.tests else {
        return;
    };
    for result in &mut Arc::make_mut(tests).results {
        if let Some(whole) = result.signature
            && let Some(rank) = parts.rank_of(whole, &result.id, cell)
        {
            result.split_from = Some(whole);
            result.signature = Some(parts.ranked[rank].signature);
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
    finding.values = error.values.clone().map(Box::new);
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
