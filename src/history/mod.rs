//! Compares diagnoses across jobs and runs: errors to failures, with their claims and the evidence for them.
//!
//! A claim is made of a `Subject`, which is one target with one signature. Views show claims and work out none.
//! `docs/claims.md` is the reference.

mod aliases;
#[cfg(test)]
mod claim_tests;
mod failures;
mod fate;
mod on_base;
mod only_on;
mod recurrence;
mod run_numbers;
mod runs;
mod same_code;
mod split;
mod subject;
mod test_fate;
pub mod test_table;
#[cfg(test)]
mod tests;
mod timeline;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use crate::diagnose::{TargetOutcomes, Versions};
use crate::model::{
    Claims, DiagnosedJob, Failure, Finding, LogId, Recurrence, Role, Target, VersionChange,
};
use crate::rules::{Rules, ScannedLogs};
use fate::FateIndex;
use recurrence::Judge;
use subject::Subject;

pub use failures::sightings_by_run;
pub use runs::{Cell, Runs};
pub use same_code::{SameCode, is_same_code};
pub use split::lead_with_one_of;

/// What the logs show beyond their diagnoses. The engine reads it, since it keeps what it read for the next report.
#[derive(Default)]
pub struct Observations {
    /// For each job, what its log says of the targets that failed in any run of it.
    pub fates: FxHashMap<Cell, Arc<TargetOutcomes>>,
    /// For the jobs with a failure whose code another run built too, and for those other runs.
    pub versions: HashMap<Cell, Arc<Versions>>,
    pub changes: HashMap<Cell, VersionChanges>,
    /// The logs that may still get more lines.
    pub unfinished_logs: HashSet<LogId>,
    /// Whether the errors of running jobs count, as they do in the explorer.
    pub with_running: bool,
}

/// The versions in which a failed job differs from its last passing run, or from the base.
pub struct VersionChanges {
    pub against: Cell,
    /// The ones that the cause names come first.
    pub list: Vec<VersionChange>,
}

#[derive(Default)]
pub struct History {
    /// The current ones come first. Then those that the base does not have, then causes, and among them the newest.
    pub failures: Vec<Failure>,
    jobs: FxHashMap<Cell, JobHistory>,
    fates: FateIndex,
}

/// What other jobs and runs tell of one job.
#[derive(Default)]
pub struct JobHistory {
    pub changes: Option<VersionChanges>,
    /// For a job whose cause is missing: another job of the run that failed on the same target. A guess.
    pub sibling: Option<usize>,
    /// For each failed test, with the reason that it has in this job. Empty with one run.
    pub tests: FxHashMap<Target, Recurrence>,
}

/// Returns the runs with each finding under the signature of its failure, and their history.
pub fn compare(
    mut runs: Runs,
    observed: Observations,
    logs: &dyn ScannedLogs,
    rules: &Rules,
) -> (Runs, History) {
    aliases::unify_signatures(&mut runs);
    let fates = FateIndex::new(&runs, observed.fates, observed.unfinished_logs);
    let judge = Judge {
        runs: &runs,
        fates: &fates,
        same_code: SameCode::new(&runs),
        versions: &observed.versions,
        wording: rules.wording(),
    };
    let subjects = subjects_with_claims(&judge, observed.with_running);
    let jobs = job_histories(&runs, &subjects, observed.changes);
    let failures = failures::group(&runs, subjects);
    split::assign_to_parts(&mut runs, &failures, logs, rules);
    (
        runs,
        History {
            failures,
            jobs,
            fates,
        },
    )
}

impl History {
    pub fn of_job(&self, cell: Cell) -> &JobHistory {
        static EMPTY: LazyLock<JobHistory> = LazyLock::new(JobHistory::default);
        self.jobs.get(&cell).unwrap_or(&EMPTY)
    }

    /// The failure that a finding of the job `cell` is part of.
    pub fn failure_of(&self, cell: Cell, finding: &Finding) -> Option<&Failure> {
        let holds_finding = |failure: &&Failure| {
            failure.signature == finding.signature
                && failure.seen.binary_search_by_key(&cell, Cell::of).is_ok()
        };
        self.failures.iter().find(holds_finding)
    }

    /// The failures that a report shows in full, and the past ones that get a line each. With `all`, none is past.
    pub fn failures_to_show(&self, all: bool) -> (&[Failure], &[Failure]) {
        let is_in_full = |failure: &Failure| all || failure.claims.is_current;
        let in_full = self.failures.partition_point(is_in_full);
        self.failures.split_at(in_full)
    }

    /// How many of a finding's targets have the same standing on the base as `failure`, which the finding is part of.
    pub fn targets_alike_on_base(&self, failure: &Failure, finding: &Finding) -> usize {
        if failure.split_from.is_none() {
            return finding.targets.len();
        }
        let is_alike = |part: &&Failure| {
            part.split_from == failure.split_from && part.claims.on_base == failure.claims.on_base
        };
        let parts = self.failures.iter().filter(is_alike);
        let alike: HashSet<&Target> = parts.flat_map(|part| &part.targets).collect();
        let targets = finding.targets.iter();
        targets.filter(|target| alike.contains(target)).count()
    }
}

/// Every subject of the runs that are not the base's.
fn subjects_with_claims(judge: &Judge, with_running: bool) -> Vec<Subject> {
    let runs = judge.runs;
    let base = on_base::Base::new(runs, judge.fates);
    let mut subjects = subject::in_own_runs(runs, with_running);
    for subject in &mut subjects {
        let mut cells = subject.errors.iter().map(subject::Error::cell);
        let mut claims = Claims {
            is_current: cells.any(|cell| runs.is_current(cell)),
            ..Claims::default()
        };
        if runs.own().len() > 1 {
            judge.claim(subject, &mut claims);
        }
        if let Some(base) = &base {
            base.claim(subject, &mut claims);
        }
        subject.claims = claims;
    }
    subjects
}

fn job_histories(
    runs: &Runs,
    subjects: &[Subject],
    changes: HashMap<Cell, VersionChanges>,
) -> FxHashMap<Cell, JobHistory> {
    let mut jobs: FxHashMap<Cell, JobHistory> = FxHashMap::default();
    for (cell, changes) in changes {
        jobs.entry(cell).or_default().changes = Some(changes);
    }
    for (run, of_run) in runs.iter().enumerate() {
        for (job, sibling) in siblings(&of_run.jobs) {
            jobs.entry(Cell { run, job }).or_default().sibling = Some(sibling);
        }
    }
    for subject in subjects {
        let (Some(target), Some(recurrence)) = (&subject.target, subject.claims.history) else {
            continue;
        };
        for cell in subject.errors.iter().map(subject::Error::cell) {
            let result = runs.at(cell).result_of(target);
            if result.is_some_and(|result| result.signature == subject.signature) {
                let tests = &mut jobs.entry(cell).or_default().tests;
                tests.insert(target.clone(), recurrence);
            }
        }
    }
    jobs
}

/// Pairs each job whose cause is missing with a job that failed on one of the same targets and has a cause.
fn siblings(jobs: &[DiagnosedJob]) -> Vec<(usize, usize)> {
    let mut explained_by: HashMap<&Target, usize> = HashMap::new();
    for (index, job) in jobs.iter().enumerate() {
        if job.cause().is_none() {
            continue;
        }
        for target in stopped_targets(job) {
            explained_by.entry(target).or_insert(index);
        }
    }
    let mut pairs = Vec::new();
    for (index, job) in jobs.iter().enumerate() {
        // The first target named is the innermost, and so the most specific.
        if job.diagnosis.cause_missing
            && let Some(&sibling) = stopped_targets(job).find_map(|target| explained_by.get(target))
        {
            pairs.push((index, sibling));
        }
    }
    pairs
}

/// The targets that a job's consequences name.
fn stopped_targets(job: &DiagnosedJob) -> impl Iterator<Item = &Target> {
    let findings = job.findings().iter();
    let consequences = findings.filter(|finding| finding.role == Role::Consequence);
    consequences.flat_map(|finding| &finding.targets)
}
