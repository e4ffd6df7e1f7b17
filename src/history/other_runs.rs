//! The outcome of an error in every other run of its job.
//!
//! To work out each error's outcome in each run would take quadratic time. But a run that does not mention an error
//! shows the same of every error of its `ErrorClass`, so that outcome is worked out once.
//!
//! A position is a run's index in `Runs::runs_of`.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::mentions::{Mention, Mentions};
use super::outcome::{
    Outcome, OutcomeEvidence, OutcomeIndex, StepKey, TrackedError, is_lint_error,
};
use super::runs::{Cell, Runs};
use super::test_outcome::reasons_of;
use crate::diagnose::{RunnerId, RunnerSummary, TargetOutcome};
use crate::model::Kind;

/// The shared outcomes are forgotten when there are more than this, to bound their memory.
const MOST_SHARED: usize = 4 << 20;

/// An `OutcomeEvidence` without its words and its line, which `evidence_in` finds when they are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BriefOutcome {
    pub outcome: Outcome,
    pub has_line: bool,
}

impl From<OutcomeEvidence> for BriefOutcome {
    fn from(evidence: OutcomeEvidence) -> Self {
        Self {
            outcome: evidence.outcome,
            has_line: evidence.at.is_some(),
        }
    }
}

/// The outcome at each position, or `None` in a run that has one of `errors`. Those are one job's, oldest first.
pub fn outcomes(errors: &[TrackedError]) -> Vec<Option<BriefOutcome>> {
    let Some(mut tracked) = errors.first() else {
        return Vec::new();
    };
    let run_count = tracked.runs.runs_of(tracked.cell).len();
    let mut outcomes = Vec::with_capacity(run_count);
    for error in errors {
        tracked.add_outcomes_before(error.position(), &mut outcomes);
        outcomes.resize(error.position() + 1, None);
        if is_comparable(error.runs, error.cell) {
            tracked = error;
        }
    }
    tracked.add_outcomes_before(run_count, &mut outcomes);
    outcomes
}

/// Which of one job's `errors`, oldest first, the run `cell` is compared with: the last comparable one before it, or
/// else the first.
pub fn compared_error<'e, T>(
    runs: &Runs,
    errors: &'e [T],
    cell_of: impl Fn(&T) -> Cell,
    cell: Cell,
) -> Option<&'e T> {
    let earlier = &errors[..errors.partition_point(|error| cell_of(error) < cell)];
    let comparable = earlier
        .iter()
        .rfind(|error| is_comparable(runs, cell_of(error)));
    comparable.or(errors.first())
}

/// The evidence for the `outcome` that `outcomes` gave the run `cell`. `compared` is from `compared_error`.
pub fn evidence_in(compared: &TrackedError, cell: Cell, outcome: Outcome) -> OutcomeEvidence {
    let evidence = compared.outcome_in(cell);
    if evidence.outcome == outcome {
        return evidence;
    }
    outcome.because("an earlier run left tests out, and only counts say that they are back")
}

/// The test counts of a partial run cannot be compared with those of a full run.
fn is_comparable(runs: &Runs, cell: Cell) -> bool {
    runs.at(cell).partial().is_none()
}

/// What the errors of one report share.
#[derive(Default)]
pub struct SharedOutcomes {
    /// For each job of `Runs::rows`, built on first use.
    rows: Vec<OnceLock<RowIndex>>,
    known: Mutex<KnownOutcomes>,
}

impl SharedOutcomes {
    pub fn new(rows: usize) -> Self {
        Self {
            rows: (0..rows).map(|_| OnceLock::new()).collect(),
            known: Mutex::default(),
        }
    }
}

#[derive(Default)]
struct KnownOutcomes {
    by_class: FxHashMap<ErrorClass, Vec<KnownInRun>>,
    /// The summed length of the lists.
    count: usize,
}

impl KnownOutcomes {
    /// The outcomes of a class, by position.
    fn of_class(&mut self, class: ErrorClass, run_count: usize) -> &mut [KnownInRun] {
        if self.count > MOST_SHARED {
            *self = Self::default();
        }
        self.by_class.entry(class).or_insert_with(|| {
            self.count += run_count;
            vec![KnownInRun::default(); run_count]
        })
    }
}

/// A class's outcome in one run, for each `Relation` that errors share. `None` until it is wanted.
#[derive(Clone, Copy, Default)]
struct KnownInRun {
    if_unrelated: Option<BriefOutcome>,
    if_failing_alike: Option<BriefOutcome>,
}

/// What a run has to do with one error.
#[derive(Clone, Copy)]
enum Relation {
    Unrelated,
    /// The run does not mention the test, but a test that did not fail beside it fails for its reason.
    FailsAlike,
    /// The outcome may be the error's own.
    Mentions,
}

/// All that `TrackedError::outcome_in` reads of an error and of its job, unless the other run mentions the error.
#[derive(PartialEq, Eq, Hash)]
struct ErrorClass {
    row: usize,
    job_class: usize,
    step: Option<StepKey>,
    test: Option<TestClass>,
    /// The tool and kind of each finding that reports the error.
    findings: Vec<(String, Kind)>,
}

#[derive(PartialEq, Eq, Hash)]
struct TestClass {
    runner: Option<Arc<str>>,
    package: Option<Arc<str>>,
    is_scope_named: bool,
}

/// A job's part of an `ErrorClass`.
#[derive(PartialEq, Eq, Hash)]
struct JobClass<'a> {
    runners: Vec<(&'a RunnerId, &'a RunnerSummary)>,
    tools: Vec<&'a str>,
}

impl<'a> JobClass<'a> {
    fn of(runs: &'a Runs, index: &'a OutcomeIndex, cell: Cell) -> Self {
        let mut runners = Vec::from_iter(&index.of_job(cell).runners);
        runners.sort_by_key(|(id, _)| (&id.tool, &id.package));
        let findings = runs.at(cell).findings().iter();
        let mut tools: Vec<&str> = findings.map(|finding| &*finding.tool).collect();
        tools.sort_unstable();
        tools.dedup();
        Self { runners, tools }
    }
}

/// The runs of one job. The lists are by position.
struct RowIndex {
    mentions: Mentions,
    /// Equal numbers stand for an equal `JobClass`.
    job_classes: Vec<usize>,
    is_comparable: Vec<bool>,
}

impl RowIndex {
    fn of(runs: &Runs, index: &OutcomeIndex, cells: &[Cell]) -> Self {
        let mut numbers = FxHashMap::default();
        let number_of_class = |&cell: &Cell| {
            let unused = numbers.len();
            *numbers
                .entry(JobClass::of(runs, index, cell))
                .or_insert(unused)
        };
        Self {
            mentions: Mentions::of(runs, index, cells),
            job_classes: cells.iter().map(number_of_class).collect(),
            is_comparable: cells
                .iter()
                .map(|&cell| is_comparable(runs, cell))
                .collect(),
        }
    }
}

impl<'a> TrackedError<'a> {
    fn position(&self) -> usize {
        let cells = self.runs.runs_of(self.cell);
        cells.partition_point(|&cell| cell < self.cell)
    }

    fn row_index(&self) -> &'a RowIndex {
        let build = || RowIndex::of(self.runs, self.index, self.runs.runs_of(self.cell));
        self.index.shared.rows[self.row].get_or_init(build)
    }

    /// Extends `outcomes`, which are by position, up to the position `end`. None of those runs has the error.
    fn add_outcomes_before(&self, end: usize, outcomes: &mut Vec<Option<BriefOutcome>>) {
        let gap = outcomes.len()..end;
        if gap.is_empty() {
            return;
        }
        let cells = self.runs.runs_of(self.cell);
        let work_out = |position: usize| BriefOutcome::from(self.outcome_in(cells[position]));
        let mut all_known = self.index.shared.known.lock();
        let known = all_known.of_class(self.class(), cells.len());
        for (position, relation) in gap.clone().zip(self.relations(&gap)) {
            let known = &mut known[position];
            let outcome = match relation {
                Relation::Unrelated => &mut known.if_unrelated,
                Relation::FailsAlike => &mut known.if_failing_alike,
                Relation::Mentions => &mut None,
            };
            let outcome = *outcome.get_or_insert_with(|| work_out(position));
            debug_assert_eq!(
                outcome,
                work_out(position),
                "an `ErrorClass` or a `Mention` lacks something"
            );
            outcomes.push(Some(outcome));
        }
        if self.test.is_some() && gap.start > self.position() {
            let is_comparable = &self.row_index().is_comparable[gap.clone()];
            doubt_counted_passes(&mut outcomes[gap], is_comparable);
        }
    }

    fn class(&self) -> ErrorClass {
        let test = self.test.map(|test| TestClass {
            runner: test.runner.clone(),
            package: test.package.clone(),
            is_scope_named: self.outcomes.by_target.get(&test.id) == Some(&TargetOutcome::ScopeRan),
        });
        let findings = self.like_findings(self.cell);
        ErrorClass {
            row: self.row,
            job_class: self.row_index().job_classes[self.position()],
            step: self.step.cloned(),
            test,
            findings: findings.map(|own| (own.tool.clone(), own.kind)).collect(),
        }
    }

    /// The relation of each run in `gap`.
    fn relations(&self, gap: &Range<usize>) -> Vec<Relation> {
        let mentions = &self.row_index().mentions;
        let own_position = self.position();
        let mut relations = vec![Relation::Unrelated; gap.len()];
        let error = self.test.and_then(|test| test.error.as_deref());
        for reason in error.into_iter().flat_map(reasons_of) {
            for run in mentions.runs_with_reason(reason, gap) {
                let may_have_failed_beside = run.confined_to.contains(&own_position);
                relations[run.position - gap.start] = if may_have_failed_beside {
                    Relation::Mentions
                } else {
                    Relation::FailsAlike
                };
            }
        }
        for mention in self.mentions() {
            for position in mentions.runs_with(&mention, gap) {
                relations[position - gap.start] = Relation::Mentions;
            }
        }
        relations
    }

    /// The mentions that make a run's outcome this error's own.
    fn mentions(&self) -> Vec<Mention> {
        let mut mentions = Vec::from_iter(self.target.cloned().map(Mention::Target));
        if self.test.is_some() {
            return mentions;
        }
        mentions.extend(match self.target {
            Some(_) => self.signature.map(Mention::UntargetedSignature),
            None => self.signature.map(Mention::Signature),
        });
        // Another error of the linter shows that it ran.
        if self.like_findings(self.cell).any(is_lint_error) {
            let of_linters = self.job.findings().iter().filter(|own| is_lint_error(own));
            mentions.extend(of_linters.map(|own| Mention::Fingerprint(own.fingerprint)));
        }
        mentions
    }
}

/// Takes back the passes that only counts show, once a run may have left the test out. Other tests may be added, so the
/// count can recover while this test is still left out. `outcomes` are those of the runs after a failure.
fn doubt_counted_passes(outcomes: &mut [Option<BriefOutcome>], is_comparable: &[bool]) {
    let mut may_be_left_out = false;
    for (brief, is_comparable) in outcomes.iter_mut().flatten().zip(is_comparable) {
        match brief.outcome {
            Outcome::LeftOut | Outcome::GotPast => may_be_left_out |= is_comparable,
            Outcome::Passed if brief.has_line => may_be_left_out = false,
            Outcome::Passed if may_be_left_out => brief.outcome = Outcome::LeftOut,
            _ => {}
        }
    }
}
