//! Compares diagnoses across jobs and runs. It groups errors into failures, and makes claims with evidence for each.
//!
//! Each claim is about a `TargetFailure`: one target with one signature. Views only show claims, and never work one
//! out. `docs/claims.md` is the reference.

mod aliases;
#[cfg(test)]
mod claim_tests;
mod failures;
mod mentions;
mod on_base;
mod only_on;
mod other_runs;
mod outcome;
mod recurrence;
mod runs;
mod same_code;
mod suspects;
mod target_failure;
mod test_outcome;
pub mod test_table;
#[cfg(test)]
mod tests;
mod timeline;
mod trials;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use crate::diagnose::{Facts, TargetOutcomes};
use crate::model::{
    Claims, DiagnosedJob, FactChange, Failure, Finding, Known, LogId, Recurrence, Role, Target,
};
use crate::rules::{KnownFailure, Rules, ScannedLogs};
use outcome::OutcomeIndex;
use recurrence::RecurrenceInputs;
use suspects::FactTable;
use target_failure::TargetFailure;
use trials::TrialFinder;

pub use failures::put_target_first;
pub use runs::{Cell, Runs};
pub use same_code::{SameCode, is_same_code};
pub use suspects::FEWEST_FOR_SUSPECTS;

/// Builds the history. The runs are returned too, because each finding gets the signature of its failure.
pub fn compare(
    mut runs: Runs,
    mut observed: Observations,
    logs: &dyn ScannedLogs,
    rules: &Rules,
) -> (Runs, History) {
    aliases::unify_signatures(&mut runs);
    let by_job = std::mem::take(&mut observed.outcomes);
    let outcomes = OutcomeIndex::new(&runs, by_job, std::mem::take(&mut observed.unfinished_logs));
    let inputs = RecurrenceInputs {
        runs: &runs,
        outcomes: &outcomes,
        same_code: SameCode::new(&runs),
        facts: &observed.facts,
        wording: rules.wording(),
    };
    let by_target = failures_with_claims(&inputs, observed.with_running);
    let mut trial_finder = TrialFinder::new(&runs, &outcomes, &observed.suites);
    let mut fact_table = FactTable::new(&runs, &observed);
    let failures = failures::group(&runs, &by_target, |failure, members| {
        let trials = trial_finder.trials_of(failure, members);
        failure.rate = trials.rate();
        failure.suspects = fact_table.suspects(failure, &trials);
        failure.known = known(failure, &rules.users().known);
    });
    drop((trial_finder, fact_table));
    let jobs = job_histories(&runs, &by_target, observed.changes);
    drop(by_target);
    failures::assign_to_parts(&mut runs, &failures, logs, rules);
    let signatures = failures.iter().map(|failure| failure.signature);
    let history = History {
        positions: signatures.zip(0..).collect(),
        split_targets: split_targets(&failures),
        failures,
        facts: observed.facts,
        jobs,
        outcomes,
    };
    (runs, history)
}

/// What the logs show besides their diagnoses. The engine reads it, because it caches it between reports.
#[derive(Default)]
pub struct Observations {
    /// For each job, the outcomes of the targets that failed in any run of it.
    pub outcomes: FxHashMap<Cell, Arc<TargetOutcomes>>,
    /// For each job of `Runs::rows`, what one run of it shows of the first test of every job's findings.
    pub suites: FxHashMap<usize, Arc<TargetOutcomes>>,
    /// The facts of each job that is compared with another.
    pub facts: FxHashMap<Cell, Arc<Facts>>,
    pub changes: HashMap<Cell, VersionChanges>,
    /// The logs that may still get more lines.
    pub unfinished_logs: HashSet<LogId>,
    /// Whether the errors of running jobs count, as they do in the explorer.
    pub with_running: bool,
}

/// The versions in which a failed job differs from its last passing run, or from the base.
pub struct VersionChanges {
    pub against: Cell,
    /// Changes that the cause mentions come first.
    pub list: Vec<FactChange>,
}

#[derive(Default)]
pub struct History {
    /// Current failures come first. Within those: ones that the base lacks, then causes, then the newest.
    pub failures: Vec<Failure>,
    /// The facts of each job that was compared with another.
    pub facts: FxHashMap<Cell, Arc<Facts>>,
    /// Where in `failures` each signature is.
    positions: FxHashMap<u64, usize>,
    jobs: FxHashMap<Cell, JobHistory>,
    outcomes: OutcomeIndex,
    split_targets: SplitTargets,
}

/// The targets of split failures, by the signature of the whole and their claim about the base.
type SplitTargets = HashMap<(u64, Option<bool>), HashSet<Target>>;

impl History {
    pub fn of_job(&self, cell: Cell) -> &JobHistory {
        static EMPTY: LazyLock<JobHistory> = LazyLock::new(JobHistory::default);
        self.jobs.get(&cell).unwrap_or(&EMPTY)
    }

    /// The failure that a finding of the job `cell` is part of.
    pub fn failure_of(&self, cell: Cell, finding: &Finding) -> Option<&Failure> {
        let failure = self.with_signature(finding.signature)?;
        failures::is_seen_in(failure, cell).then_some(failure)
    }

    pub fn with_signature(&self, signature: u64) -> Option<&Failure> {
        self.failures.get(*self.positions.get(&signature)?)
    }

    /// Splits the failures into those shown in full, and past ones that get a line each. With `all`, all are in full.
    pub fn failures_to_show(&self, all: bool) -> (&[Failure], &[Failure]) {
        let is_in_full = |failure: &Failure| all || failure.claims.is_current;
        let in_full = self.failures.partition_point(is_in_full);
        self.failures.split_at(in_full)
    }

    /// How many of a finding's targets have the same claim about the base as `failure`, which the finding is part of.
    pub fn targets_alike_on_base(&self, failure: &Failure, finding: &Finding) -> usize {
        let key = failure
            .split_from
            .map(|whole| (whole, failure.claims.on_base));
        let Some(alike) = key.and_then(|key| self.split_targets.get(&key)) else {
            return finding.targets.len();
        };
        let targets = finding.targets.iter();
        targets.filter(|target| alike.contains(*target)).count()
    }
}

/// What other jobs and runs show of one job.
#[derive(Default)]
pub struct JobHistory {
    pub changes: Option<VersionChanges>,
    /// For a job whose cause is missing: another job of the run that failed on the same target, and may have the same
    /// cause.
    pub sibling: Option<usize>,
    /// The jobs of the run whose `sibling` this is.
    pub sibling_of: Vec<usize>,
    /// The recurrence of each failed test with the error that it has in this job. Empty if there is only one run.
    pub tests: FxHashMap<Target, Recurrence>,
}

/// The failure of each target outside the base's runs, with its claims.
fn failures_with_claims(inputs: &RecurrenceInputs, with_running: bool) -> Vec<TargetFailure> {
    let runs = inputs.runs;
    let base = on_base::Base::new(runs, inputs.outcomes);
    let mut by_target = target_failure::in_own_runs(runs, with_running);
    for failure in &mut by_target {
        let mut cells = failure.errors.iter().map(target_failure::JobError::cell);
        let mut claims = Claims {
            is_current: cells.any(|cell| runs.is_current(cell)),
            ..Claims::default()
        };
        if runs.own().len() > 1 {
            inputs.claim(failure, &mut claims);
        }
        if let Some(base) = &base {
            base.claim(failure, &mut claims);
        }
        failure.claims = claims;
    }
    by_target
}

/// The first table that matches wins.
fn known(failure: &Failure, tables: &[KnownFailure]) -> Option<Known> {
    let table = tables.iter().find(|table| {
        let mut targets = failure.targets.iter();
        table.pattern.matches(&failure.message)
            || targets.any(|target| table.pattern.matches(target))
    })?;
    Some(Known {
        note: table.note.clone(),
        link: table.link.clone(),
    })
}

fn split_targets(failures: &[Failure]) -> SplitTargets {
    let mut targets = SplitTargets::new();
    for part in failures {
        if let Some(whole) = part.split_from {
            let alike = targets.entry((whole, part.claims.on_base)).or_default();
            alike.extend(part.targets.iter().cloned());
        }
    }
    targets
}

fn job_histories(
    runs: &Runs,
    by_target: &[TargetFailure],
    changes: HashMap<Cell, VersionChanges>,
) -> FxHashMap<Cell, JobHistory> {
    let mut jobs: FxHashMap<Cell, JobHistory> = FxHashMap::default();
    for (cell, changes) in changes {
        jobs.entry(cell).or_default().changes = Some(changes);
    }
    for (run, of_run) in runs.iter().enumerate() {
        for (job, sibling) in siblings(&of_run.jobs) {
            jobs.entry(Cell { run, job }).or_default().sibling = Some(sibling);
            let explaining = Cell { run, job: sibling };
            jobs.entry(explaining).or_default().sibling_of.push(job);
        }
    }
    for failure in by_target {
        let (Some(target), Some(recurrence)) = (&failure.target, failure.claims.history) else {
            continue;
        };
        for cell in failure.errors.iter().map(target_failure::JobError::cell) {
            let result = runs.at(cell).result_of(target);
            if result.is_some_and(|result| result.signature == failure.signature) {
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
