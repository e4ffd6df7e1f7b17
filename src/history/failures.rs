//! Errors grouped by signature across jobs and runs.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::only_on::Matrices;
use super::runs::{Cell, Runs};
use super::split::{Excuses, Standing, part_signature};
use super::subject::Subject;
use crate::model::{Claims, Failure, Finding, Role, Sighting};

/// The current ones come first. Then those that the base does not have, then causes, and among them the newest and
/// most widespread.
pub fn group(runs: &Runs, subjects: Vec<Subject>) -> Vec<Failure> {
    let mut failures = failures_of(runs, subjects);
    let mut matrices = Matrices::new(runs);
    for failure in &mut failures {
        failure.only_on = matrices.only_on(failure);
    }
    failures.sort_by_cached_key(|failure| Reverse(Weight::of(failure)));
    failures
}

/// How much a failure matters. Each field decides only between equals in those above it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    is_current: bool,
    is_own: bool,
    is_cause: bool,
    newest_run: Option<usize>,
    may_be_own: bool,
    is_steady: bool,
    jobs_in_newest_run: usize,
}

impl Weight {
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

/// In the order in which they were first listed.
pub fn failures_of(runs: &Runs, subjects: Vec<Subject>) -> Vec<Failure> {
    let mut by_signature: HashMap<Option<u64>, Vec<Subject>> = HashMap::new();
    // A test that failed only in jobs that did not is in the table of tests, and is no failure.
    let fails_a_job = |subject: &Subject| subject.errors.iter().any(|error| error.fails_job);
    for subject in subjects.into_iter().filter(fails_a_job) {
        by_signature
            .entry(subject.signature)
            .or_default()
            .push(subject);
    }
    let mut groups = Vec::new();
    for subjects in by_signature.into_values() {
        let errors = subjects.iter().flat_map(|subject| &subject.errors);
        // An error that no job lists has no message, so it makes no failure.
        let listed = errors.filter(|error| error.fails_job && error.sighting.finding.is_some());
        if let Some(first) = listed.map(|error| error.sighting).min_by_key(listing_order) {
            groups.push((first, subjects));
        }
    }
    groups.sort_by_key(|(first, _)| listing_order(first));

    let mut failures = Vec::new();
    for (first, subjects) in groups {
        if let Some(finding) = runs.finding(&first) {
            failures.extend(parts_of(runs, finding, subjects));
        }
    }
    failures
}

/// By run and job, and in each the best finding first.
fn listing_order(sighting: &Sighting) -> (Cell, usize) {
    (Cell::of(sighting), sighting.finding.unwrap_or(usize::MAX))
}

/// `finding` has the signature of all of `subjects`. The part that is least excused keeps that signature.
fn parts_of(runs: &Runs, finding: &Finding, subjects: Vec<Subject>) -> Vec<Failure> {
    let mut parts: Vec<Failure> = Vec::new();
    let mut positions = HashMap::new();
    for subject in subjects {
        let standing = Standing::of(&subject.claims);
        let position = *positions.entry(standing).or_insert(parts.len());
        if position == parts.len() {
            parts.push(new_part(runs, finding, &subject));
        }
        add_subject(&mut parts[position], subject);
    }
    parts.sort_by_key(Excuses::of);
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

/// As yet with no targets or sightings. The subject's newest run words the message.
fn new_part(runs: &Runs, finding: &Finding, subject: &Subject) -> Failure {
    let mut sightings: Vec<&Sighting> =
        subject.errors.iter().map(|error| &error.sighting).collect();
    sightings.sort_by_key(|sighting| std::cmp::Reverse(sighting.run));
    let target = subject.target.as_ref();
    let mut messages = sightings
        .into_iter()
        .filter_map(|seen| runs.message_of(seen, target));
    Failure {
        signature: finding.signature,
        split_from: None,
        kind: finding.kind,
        message: messages.next().unwrap_or(&finding.message).to_owned(),
        targets: Vec::new(),
        is_cause: false,
        claims: subject.claims.clone(),
        only_on: None,
        seen: Vec::new(),
    }
}

fn add_subject(part: &mut Failure, subject: Subject) {
    let first_failed = |claims: &Claims| claims.since.map(|since| since.first_failed);
    if first_failed(&subject.claims) < first_failed(&part.claims) {
        part.claims = subject.claims;
    }
    part.targets.extend(subject.target);
    part.seen
        .extend(subject.errors.iter().map(|error| error.sighting));
}

/// In a job that has it now, or for a past failure in any.
fn is_cause(runs: &Runs, part: &Failure) -> bool {
    let counts = |seen: &&Sighting| !part.claims.is_current || runs.is_current(Cell::of(seen));
    let mut findings = part
        .seen
        .iter()
        .filter(counts)
        .filter_map(|seen| runs.finding(seen));
    findings.any(|finding| finding.role == Role::Cause)
}

/// Those of each run in turn. They must be in order.
pub fn sightings_by_run(sightings: &[Sighting]) -> impl DoubleEndedIterator<Item = &[Sighting]> {
    sightings.chunk_by(|a, b| a.run == b.run)
}

/// Those of the last run that has any. They must be in order.
pub fn in_newest_run(sightings: &[Sighting]) -> &[Sighting] {
    sightings_by_run(sightings).next_back().unwrap_or_default()
}
