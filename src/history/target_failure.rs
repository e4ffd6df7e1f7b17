//! Collects the errors of all jobs by signature and target.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::outcome::{OutcomeIndex, TrackedError};
use super::runs::{Cell, Runs};
use crate::line::Position;
use crate::model::{
    Claims, DiagnosedJob, Finding, Sighting, Status, Target, TestResult, TestStatus, Unlisted,
};
use crate::text::path::file_name;

/// The errors with one target and one signature, across jobs and runs.
pub struct TargetFailure {
    /// `None` for a test whose log gives no reason.
    pub signature: Option<u64>,
    /// `None` for an error that names no target.
    pub target: Option<Target>,
    /// Oldest run first, and in each run by job. A job may have several.
    pub errors: Vec<JobError>,
    pub claims: Claims,
}

#[derive(Clone, Copy)]
pub struct JobError {
    pub sighting: Sighting,
    pub fingerprint: u64,
    /// The error contributed to its job's failure. A test may also fail in a job that passes.
    pub fails_job: bool,
}

impl JobError {
    pub fn cell(&self) -> Cell {
        Cell::of(&self.sighting)
    }

    pub fn position(&self) -> Position {
        Position {
            log: self.sighting.log,
            line: self.sighting.line,
        }
    }
}

impl TargetFailure {
    /// The errors of each job in turn.
    pub fn by_job(&self) -> impl DoubleEndedIterator<Item = &[JobError]> {
        self.errors.chunk_by(|a, b| a.cell() == b.cell())
    }

    /// Prepares one of the errors for look-ups in the other runs of its job.
    pub fn track<'a>(
        &'a self,
        runs: &'a Runs,
        index: &'a OutcomeIndex,
        error: &JobError,
    ) -> TrackedError<'a> {
        let (cell, at) = (error.cell(), error.position());
        TrackedError::new(runs, index, cell, at, self.signature, self.target.as_ref())
    }
}

/// The signature and target by which errors are collected.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FailureKey {
    pub signature: Option<u64>,
    pub target: Option<Target>,
}

/// Collects the errors of all runs but the base's. Those of the newest run come first, in its order.
pub fn in_own_runs(runs: &Runs, with_running: bool) -> Vec<TargetFailure> {
    let mut cells: Vec<(Cell, &DiagnosedJob)> = runs.own_cells().collect();
    cells.sort_by_key(|(cell, _)| std::cmp::Reverse(cell.run));
    // Growing the map would hash every target again.
    let test_counts = cells.iter().map(|(_, job)| job.results().len());
    let most_tests = test_counts.max().unwrap_or(0);
    let mut positions = FxHashMap::with_capacity_and_hasher(most_tests, FxBuildHasher);
    let mut failures: Vec<TargetFailure> = Vec::with_capacity(most_tests);
    let listed = listed_signatures(runs);
    for (cell, job) in cells {
        visit_errors(cell, job, with_running, &listed, |key, error| {
            let position = *positions.entry(key.clone()).or_insert(failures.len());
            if position == failures.len() {
                failures.push(TargetFailure {
                    signature: key.signature,
                    target: key.target,
                    // Most targets of a flood fail once.
                    errors: Vec::with_capacity(1),
                    claims: Claims::default(),
                });
            }
            failures[position].errors.push(error);
        });
    }
    share_out_untargeted(&mut failures);
    for failure in &mut failures {
        failure.errors.sort_by_key(JobError::cell);
    }
    failures
}

/// Adds each error without a target to every target that has the same signature, since it could be any of them.
fn share_out_untargeted(failures: &mut Vec<TargetFailure>) {
    let targeted = failures.iter().filter(|failure| failure.target.is_some());
    let signatures: FxHashSet<Option<u64>> = targeted.map(|failure| failure.signature).collect();
    let is_shared = |failure: &mut TargetFailure| {
        failure.target.is_none() && signatures.contains(&failure.signature)
    };
    let mut shared = FxHashMap::default();
    for untargeted in failures.extract_if(.., is_shared) {
        shared.insert(untargeted.signature, untargeted.errors);
    }
    for failure in failures {
        if let Some(errors) = shared.get(&failure.signature) {
            failure.errors.extend(errors);
        }
    }
}

/// The sorted signatures of all findings and failed tests. Any other error has no message, so no claim is made about
/// it.
pub fn listed_signatures(runs: &Runs) -> Vec<u64> {
    let mut signatures = FxHashSet::default();
    for (_, job) in runs.cells() {
        signatures.extend(job.findings().iter().map(|finding| finding.signature));
        signatures.extend(job.results().iter().filter_map(|result| result.signature));
    }
    let mut sorted = Vec::from_iter(signatures);
    sorted.sort_unstable();
    sorted
}

/// Visits a job's failed tests, and the errors that contributed to its failure. An error past the job's limit counts
/// only if its signature is in `listed`.
pub fn visit_errors(
    cell: Cell,
    job: &DiagnosedJob,
    with_running: bool,
    listed: &[u64],
    mut visit: impl FnMut(FailureKey, JobError),
) {
    let has_failed =
        job.status == Status::Failed || (with_running && job.status == Status::Running);
    let mut known = FxHashSet::default();
    let mut add = |signature, target: Option<&Target>, error| {
        let target = target.cloned();
        known.insert(signature);
        visit(FailureKey { signature, target }, error);
    };
    let results = job.results();
    let mut is_explained = vec![false; results.len()];
    for (index, finding) in job.findings().iter().enumerate() {
        let fails_job = has_failed && job.is_failed_by(finding);
        let signature = Some(finding.signature);
        let of_finding = JobError {
            sighting: sighting(cell, Some(index), Position::of_headline(finding)),
            fingerprint: fingerprint_in_package(finding),
            fails_job,
        };
        if finding.targets.is_empty() && fails_job {
            add(signature, None, of_finding);
        }
        for target in &finding.targets {
            let result = job.result_of(target);
            if let Some(result) = result.filter(|result| result.is_explained_by(finding)) {
                if let Some(position) = results.element_offset(result) {
                    is_explained[position] = true;
                }
                let error = of_test(cell, result, Some(index), fails_job);
                add(signature, Some(target), error);
            } else if fails_job {
                let mut error = of_finding;
                error.fingerprint = result.map_or(error.fingerprint, TestResult::fingerprint);
                add(signature, Some(target), error);
            }
        }
    }
    for (result, is_explained) in results.iter().zip(is_explained) {
        if result.status == TestStatus::Failed && !is_explained {
            let error = of_test(cell, result, None, has_failed);
            add(result.signature, Some(&result.id), error);
        }
    }
    if !has_failed {
        return;
    }

    // Past the limit of a job's findings, only tests keep their targets.
    for alike in with_signature_in(&job.diagnosis.unlisted, listed) {
        let signature = Some(alike[0].signature);
        if known.contains(&signature) {
            continue;
        }
        for unlisted in alike {
            let (log, line) = (unlisted.log, unlisted.line);
            let error = JobError {
                sighting: sighting(cell, None, Position { log, line }),
                fingerprint: unlisted.fingerprint,
                fails_job: true,
            };
            let target = None;
            visit(FailureKey { signature, target }, error);
        }
    }
}

/// The errors with each of `signatures` that has any. Both lists are sorted and either may be very long, so each is
/// searched for the other's next entry.
fn with_signature_in<'a>(
    mut errors: &'a [Unlisted],
    mut signatures: &[u64],
) -> Vec<&'a [Unlisted]> {
    let mut groups = Vec::new();
    while let Some(next) = errors.first() {
        signatures = &signatures[signatures.partition_point(|&other| other < next.signature)..];
        let Some(&signature) = signatures.first() else {
            break;
        };
        let start = errors.partition_point(|error| error.signature < signature);
        let end = errors.partition_point(|error| error.signature <= signature);
        if start < end {
            groups.push(&errors[start..end]);
        }
        errors = &errors[end..];
    }
    groups
}

fn of_test(cell: Cell, result: &TestResult, finding: Option<usize>, fails_job: bool) -> JobError {
    JobError {
        sighting: sighting(cell, finding, Position::of_result(result)),
        fingerprint: result.fingerprint(),
        fails_job,
    }
}

fn sighting(cell: Cell, finding: Option<usize>, at: Position) -> Sighting {
    Sighting {
        run: cell.run,
        job: cell.job,
        finding,
        log: at.log,
        line: at.line,
    }
}

/// Adds the package to the fingerprint, since a relative path names a different file in each package of a workspace.
fn fingerprint_in_package(finding: &Finding) -> u64 {
    let Some(folder) = &finding.package_folder else {
        return finding.fingerprint;
    };
    let package = file_name(folder);
    FxBuildHasher.hash_one((finding.fingerprint, package))
}
