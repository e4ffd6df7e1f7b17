//! Decides what another run of a job shows about an error: a pass, a failure, or nothing. Every claim rests on this.
//!
//! `other_runs` shares outcomes between errors. Whatever is read here or in `test_outcome` of the tracked error or of
//! its job must be part of an `ErrorClass`, or matter only in runs with one of the error's `Mention`s.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock, OnceLock};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::other_runs::SharedOutcomes;
use super::runs::{Cell, Runs};
use super::test_outcome::RunnerHabits;
use crate::diagnose::{TargetOutcome, TargetOutcomes};
use crate::line::Position;
use crate::model::{
    Claim, DiagnosedJob, Evidence, Finding, Job, Kind, LogId, Role, Run, Status, Step, Target,
    TestResult,
};

/// Up to this many targets of a finding are searched without an index.
const FEW_TARGETS: usize = 8;
/// Up to this many steps of a job are searched without an index.
const FEW_STEPS: usize = 64;

/// The outcome of an error in a run that does not have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The test ran and passed. For any other error, its target, step or job passed.
    Passed,
    /// The test failed, and then passed on a retry.
    PassedOnRetry,
    /// The job got past the error's place, but nothing shows that the same code ran. A test may not have existed yet.
    GotPast,
    /// The test's step passed without starting the test runner.
    SteppedOver,
    /// The test was skipped, deselected or deleted, or the counts show that some test was.
    LeftOut,
    /// The test failed for any reason, or the job has an error with the same signature.
    Failed,
    Unknown,
}

#[derive(Clone, Copy)]
pub struct OutcomeEvidence {
    pub outcome: Outcome,
    /// The evidence in words, or for `Unknown` why there is none.
    pub shows: &'static str,
    pub at: Option<Position>,
}

impl Outcome {
    pub(super) fn because(self, shows: &'static str) -> OutcomeEvidence {
        OutcomeEvidence {
            outcome: self,
            shows,
            at: None,
        }
    }
}

impl OutcomeEvidence {
    pub(super) fn at(self, at: Position) -> Self {
        let at = Some(at);
        Self { at, ..self }
    }
}

/// For each job, the outcomes of the targets that failed in any run of it. Also caches what is slow to work out.
#[derive(Default)]
pub struct OutcomeIndex {
    by_job: FxHashMap<Cell, Arc<TargetOutcomes>>,
    unfinished_logs: HashSet<LogId>,
    /// By run and job.
    jobs: Vec<Vec<JobIndex>>,
    /// For each job of `Runs::rows`, built on first use.
    pub(super) habits: Vec<OnceLock<RunnerHabits>>,
    pub(super) shared: SharedOutcomes,
    /// For pairs of jobs, the reasons of the tests that fail in the second and not in the first.
    pub(super) new_failures: Mutex<HashMap<[Cell; 2], HashSet<u64>>>,
}

impl OutcomeIndex {
    pub fn new(
        runs: &Runs,
        by_job: FxHashMap<Cell, Arc<TargetOutcomes>>,
        unfinished_logs: HashSet<LogId>,
    ) -> Self {
        let for_each_job = |run: &Run<_>| run.jobs.iter().map(|_| JobIndex::default()).collect();
        let rows = runs.rows();
        Self {
            by_job,
            unfinished_logs,
            jobs: runs.iter().map(for_each_job).collect(),
            habits: rows.iter().map(|_| OnceLock::new()).collect(),
            shared: SharedOutcomes::new(rows.len()),
            new_failures: Mutex::default(),
        }
    }

    pub(super) fn of_job(&self, cell: Cell) -> &TargetOutcomes {
        static UNASKED: LazyLock<TargetOutcomes> = LazyLock::new(TargetOutcomes::default);
        self.by_job.get(&cell).map_or(&UNASKED, Arc::as_ref)
    }

    fn steps_of(&self, cell: Cell, job: &Job) -> &StepIndex {
        let index = &self.jobs[cell.run][cell.job];
        index.steps.get_or_init(|| StepIndex::of(job).into())
    }

    /// The status of the job's step with `key`, if it has one.
    fn status_of_step(&self, cell: Cell, job: &Job, key: &StepKey) -> Option<Status> {
        let is_indexed = self.jobs[cell.run][cell.job].steps.get().is_some();
        if is_indexed || Step::walk(&job.steps).nth(FEW_STEPS).is_some() {
            return self.steps_of(cell, job).statuses.get(key).copied();
        }
        let mut namesakes = Step::walk(&job.steps).filter(|step| step.name == key.name);
        Some(namesakes.nth(key.earlier_namesakes)?.status)
    }

    /// Whether the job's finding at `position` has `target`.
    fn has_target(&self, cell: Cell, job: &DiagnosedJob, position: usize, target: &Target) -> bool {
        let targets = &job.findings()[position].targets;
        if targets.len() <= FEW_TARGETS {
            return targets.contains(target);
        }
        let set_of = |finding: &Finding| finding.targets.iter().cloned().collect();
        let build = || job.findings().iter().map(set_of).collect();
        let sets = self.jobs[cell.run][cell.job].targets.get_or_init(build);
        sets[position].contains(target)
    }
}

/// Each part is built on first use.
#[derive(Default)]
struct JobIndex {
    steps: OnceLock<Box<StepIndex>>,
    /// The targets of each finding.
    targets: OnceLock<Box<[FxHashSet<Target>]>>,
}

/// An error in one job, whose outcome is looked up in the other runs of that job.
pub struct TrackedError<'a> {
    pub(super) runs: &'a Runs,
    pub(super) index: &'a OutcomeIndex,
    pub(super) cell: Cell,
    /// The job's index in `Runs::rows`.
    pub(super) row: usize,
    pub(super) job: &'a DiagnosedJob,
    pub(super) outcomes: &'a TargetOutcomes,
    pub(super) signature: Option<u64>,
    pub(super) target: Option<&'a Target>,
    pub(super) test: Option<&'a TestResult>,
    pub(super) step: Option<&'a StepKey>,
}

impl<'a> TrackedError<'a> {
    /// Tracks the error on the line `at` of the job `cell`.
    pub fn new(
        runs: &'a Runs,
        index: &'a OutcomeIndex,
        cell: Cell,
        at: Position,
        signature: Option<u64>,
        target: Option<&'a Target>,
    ) -> Self {
        let job = runs.at(cell);
        let step = job.steps_at(at.log, at.line).pop();
        Self {
            runs,
            index,
            cell,
            row: runs.row_of(cell).unwrap_or_default(),
            job,
            outcomes: index.of_job(cell),
            signature,
            target,
            test: target.and_then(|target| job.result_of(target)),
            step: step.and_then(|step| index.steps_of(cell, job).key_of(step)),
        }
    }

    pub fn outcome_in(&self, cell: Cell) -> OutcomeEvidence {
        let job = self.runs.at(cell);
        match self.test {
            Some(test) => self.outcome_of_test(test, cell, job),
            None => self.outcome_of_error(cell, job),
        }
    }

    fn outcome_of_error(&self, cell: Cell, job: &DiagnosedJob) -> OutcomeEvidence {
        if let Some(like) = self.like_findings(cell).next() {
            let evidence = Outcome::Failed.because("it has a like error");
            return evidence.at(Position::of_headline(like));
        }
        if let Some(evidence) = self.pass_of_step(cell, job) {
            return evidence;
        }
        let outcomes = self.index.of_job(cell);
        if let Some(&TargetOutcome::Built(at)) = self
            .target
            .and_then(|target| outcomes.by_target.get(target))
        {
            return Outcome::Passed.because("its target was built").at(at);
        }
        let own = self.like_findings(self.cell).next();
        if let Some(at) = own.and_then(|own| same_run_in(job, self.job, own)) {
            return Outcome::GotPast
                .because("its linter listed other errors, and not this one")
                .at(at);
        }
        self.good_end(job, outcomes)
            .unwrap_or(Outcome::Unknown.because("nothing shows that it got that far"))
    }

    /// The errors of the job `cell` with this one's signature, and with its target or none.
    pub(super) fn like_findings(&self, cell: Cell) -> impl Iterator<Item = &'a Finding> {
        let job = self.runs.at(cell);
        let is_like = move |&(position, other): &(usize, &Finding)| {
            let has_target = |target| self.index.has_target(cell, job, position, target);
            other.role <= Role::Error
                && Some(other.signature) == self.signature
                && (other.targets.is_empty() || self.target.is_none_or(has_target))
        };
        let findings = job.findings().iter().enumerate();
        findings.filter(is_like).map(|(_, finding)| finding)
    }

    pub(super) fn pass_of_step(&self, cell: Cell, job: &DiagnosedJob) -> Option<OutcomeEvidence> {
        if job.partial().is_some() {
            return None;
        }
        let status_of = |step| self.index.status_of_step(cell, job, step);
        match self.step.and_then(status_of) {
            Some(Status::Passed) => Some(Outcome::Passed.because("its step passed")),
            Some(Status::Failed | Status::Cancelled | Status::Skipped) => None,
            _ if job.status == Status::Passed => Some(Outcome::Passed.because("the job passed")),
            _ => None,
        }
    }

    /// A saved local log has no verdict, but its tools may say that they ended well.
    fn good_end(&self, job: &DiagnosedJob, outcomes: &TargetOutcomes) -> Option<OutcomeEvidence> {
        let is_error = |finding: &Finding| finding.role != Role::Warning && !finding.guess;
        if job.status != Status::Unknown
            || self.index.unfinished_logs.contains(&job.log)
            || job.findings().iter().any(is_error)
        {
            return None;
        }
        let mut tools = self.job.findings().iter().map(|finding| &*finding.tool);
        if let Some(&at) = tools.find_map(|tool| outcomes.ended_well.get(tool)) {
            return Some(Outcome::GotPast.because("its tool ended well").at(at));
        }
        let mut errors = self.like_findings(self.cell);
        let is_of_build = errors.any(|own| matches!(own.kind, Kind::Compile | Kind::Link));
        let has_tested = outcomes.runners.values().any(|summary| summary.totals > 0);
        if is_of_build && has_tested {
            return Some(Outcome::GotPast.because("it went on to pass its tests"));
        }
        None
    }
}

/// Makes evidence for a claim from the line `at` of the job `cell`, or from the job as a whole.
pub fn cite(
    runs: &Runs,
    claim: Claim,
    cell: Cell,
    at: Option<Position>,
    shows: impl Into<Cow<'static, str>>,
) -> Evidence {
    Evidence {
        claim,
        run: cell.run,
        job: cell.job,
        log: at.map_or(runs.at(cell).log, |at| at.log),
        line: at.map(|at| at.line),
        shows: shows.into(),
    }
}

/// Identifies a step across runs.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct StepKey {
    name: String,
    earlier_namesakes: usize,
}

/// The steps of one job.
struct StepIndex {
    statuses: HashMap<StepKey, Status>,
    /// By each step's start and name.
    keys: HashMap<(Position, String), StepKey>,
}

impl StepIndex {
    fn of(job: &Job) -> Self {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        let mut statuses = HashMap::new();
        let mut keys = HashMap::new();
        for step in Step::walk(&job.steps) {
            let count = counts.entry(&step.name).or_default();
            let key = StepKey {
                name: step.name.clone(),
                earlier_namesakes: *count,
            };
            *count += 1;
            statuses.insert(key.clone(), step.status);
            if let Some(span) = step.span {
                keys.insert((Position::start_of(span), step.name.clone()), key);
            }
        }
        Self { statuses, keys }
    }

    fn key_of(&self, step: &Step) -> Option<&StepKey> {
        let start = Position::start_of(step.span?);
        self.keys.get(&(start, step.name.clone()))
    }
}

/// A line that proves that `other` ran the linter which reported `error` in `job`. The proof is another error from that
/// linter run that both jobs have, which is followed by the linter's count or else is in the same file.
fn same_run_in(other: &DiagnosedJob, job: &DiagnosedJob, error: &Finding) -> Option<Position> {
    let unlisted = &other.diagnosis.unlisted;
    let in_unlisted =
        unlisted.binary_search_by_key(&error.signature, |unlisted| unlisted.signature);
    if !is_lint_error(error)
        || in_unlisted.is_ok()
        || other.truncated
        || may_not_have_parsed(other, job, error)
    {
        return None;
    }
    let count = count_after(job, error);
    let is_of_run = |own: &&Finding| {
        is_lint_error(own)
            && own.tool == error.tool
            && own.stream == error.stream
            && count_after(job, own) == count
    };
    for own in job.findings().iter().filter(is_of_run) {
        let is_same = |theirs: &&Finding| theirs.fingerprint == own.fingerprint;
        let Some(theirs) = other.findings().iter().find(is_same) else {
            continue;
        };
        let shows_end = match count {
            Some(_) => count_after(other, theirs).is_some(),
            None => file_of(own).is_some() && file_of(own) == file_of(error),
        };
        if shows_end {
            return Some(Position::of_headline(theirs));
        }
    }
    None
}

/// Whether `other` has just one error in the file of `error`, and `job` lacks it. A syntax error hides all others.
fn may_not_have_parsed(other: &DiagnosedJob, job: &DiagnosedJob, error: &Finding) -> bool {
    let is_in_file =
        |theirs: &&Finding| theirs.role <= Role::Error && file_of(theirs) == file_of(error);
    let in_file: Vec<&Finding> = other.findings().iter().filter(is_in_file).collect();
    let [only] = in_file[..] else {
        return false;
    };
    let mut own_findings = job.findings().iter();
    own_findings.all(|own| own.signature != only.signature)
}

pub(super) fn is_lint_error(finding: &Finding) -> bool {
    finding.kind == Kind::Lint && finding.role <= Role::Error && !finding.is_incidental()
}

fn file_of(finding: &Finding) -> Option<&str> {
    Some(&finding.location.as_ref()?.file)
}

/// The first line after `error` on which a linter prints its count, such as "Found 3 errors."
fn count_after(job: &DiagnosedJob, error: &Finding) -> Option<Position> {
    let is_count =
        |finding: &&Finding| finding.role == Role::Consequence && finding.kind == Kind::Lint;
    let counts = job.findings().iter().filter(is_count);
    let starts = counts.flat_map(Finding::extents).map(Position::start_of);
    starts.filter(|&at| at > Position::of_headline(error)).min()
}
