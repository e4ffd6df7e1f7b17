//! Decides whether the base has an error too. "Also on main" tells a person to look away, so the match must be exact.

use rustc_hash::FxHashMap;

use super::outcome::{Outcome, OutcomeIndex, cite};
use super::runs::{Cell, Runs};
use super::target_failure::{self, FailureKey, JobError, TargetFailure};
use crate::line::Position;
use crate::model::{Claim, Claims, Evidence, Finding};

pub struct Base<'a> {
    runs: &'a Runs,
    index: &'a OutcomeIndex,
    errors: FxHashMap<(Cell, FailureKey), BaseErrors>,
}

/// The errors of one job of the base that have one signature and target.
struct BaseErrors {
    first: Position,
    /// Sorted.
    fingerprints: Vec<u64>,
}

/// The claim that one job of the base supports.
struct BaseAnswer {
    on_base: Option<bool>,
    evidence: Evidence,
}

impl<'a> Base<'a> {
    /// `None` if no base is loaded.
    pub fn new(runs: &'a Runs, index: &'a OutcomeIndex) -> Option<Self> {
        runs.base_name()?;
        let mut errors: FxHashMap<_, BaseErrors> = FxHashMap::default();
        let listed = target_failure::listed_signatures(runs);
        for (cell, job) in runs.cells() {
            if runs.in_base(cell) != Some(cell) {
                continue;
            }
            target_failure::visit_errors(cell, job, true, &listed, |key, error| {
                // The last line before a failure is no error, and two jobs may well share it.
                let finding = runs.finding(&error.sighting);
                if finding.is_some_and(|finding| finding.rule == Finding::LAST_OUTPUT_RULE) {
                    return;
                }
                let alike = errors.entry((cell, key)).or_insert(BaseErrors {
                    first: error.position(),
                    fingerprints: Vec::new(),
                });
                alike.fingerprints.push(error.fingerprint);
            });
        }
        for alike in errors.values_mut() {
            alike.fingerprints.sort_unstable();
        }
        Some(Self {
            runs,
            index,
            errors,
        })
    }

    /// Checks the current jobs that have `failure`, and those of the last run that had it. The answer that excuses it
    /// least wins, so a failure that is new in any job is not the base's.
    pub fn claim(&self, failure: &TargetFailure, claims: &mut Claims) {
        let last_run = failure.errors.last().map(|error| error.sighting.run);
        let mut answers = Vec::new();
        for errors in failure.by_job() {
            let cell = errors[0].cell();
            if Some(cell.run) == last_run || self.runs.is_current(cell) {
                answers.push(self.answer(failure, errors));
            }
        }
        let excuse = |answer: &BaseAnswer| match answer.on_base {
            Some(false) => 0,
            None => 1,
            Some(true) => 2,
        };
        if let Some(answer) = answers.into_iter().min_by_key(excuse) {
            claims.on_base = answer.on_base;
            claims.evidence.push(answer.evidence);
        }
    }

    /// `errors` are all from one job.
    fn answer(&self, failure: &TargetFailure, errors: &[JobError]) -> BaseAnswer {
        let runs = self.runs;
        let own = &errors[0];
        let answer = |on_base, cell, at, shows: &'static str| BaseAnswer {
            on_base,
            evidence: cite(runs, Claim::OnBase, cell, at, shows),
        };
        let Some(cell) = runs.in_base(own.cell()) else {
            return answer(None, own.cell(), None, "the base has no such job");
        };
        if let Some(in_base) = self.errors_in(cell, failure) {
            let at = Some(in_base.first);
            if failure.signature.is_some() && are_all_among(errors, &in_base.fingerprints) {
                return answer(Some(true), cell, at, "it has the same error");
            }
            let shows = "it has a like error, which is not shown to be the same";
            return answer(None, cell, at, shows);
        }
        let evidence = failure.track(runs, self.index, own).outcome_in(cell);
        let on_base = match evidence.outcome {
            Outcome::Passed | Outcome::GotPast | Outcome::SteppedOver => Some(false),
            Outcome::PassedOnRetry | Outcome::LeftOut | Outcome::Failed | Outcome::Unknown => None,
        };
        answer(on_base, cell, evidence.at, evidence.shows)
    }

    /// The errors of the job `cell` with the signature and target of `failure`, or else with its signature and no
    /// target.
    fn errors_in(&self, cell: Cell, failure: &TargetFailure) -> Option<&BaseErrors> {
        let signature = failure.signature;
        let key = |target| (cell, FailureKey { signature, target });
        let of_target = self.errors.get(&key(failure.target.clone()));
        of_target.or_else(|| self.errors.get(&key(None)))
    }
}

/// Whether each of `errors` has its own match among the sorted `fingerprints`. A second copy of an old error counts as
/// new.
fn are_all_among(errors: &[JobError], fingerprints: &[u64]) -> bool {
    let mut own: Vec<u64> = errors.iter().map(|error| error.fingerprint).collect();
    own.sort_unstable();
    own.chunk_by(u64::eq).all(|copies| {
        let smaller = fingerprints.partition_point(|&other| other < copies[0]);
        fingerprints[smaller..].starts_with(copies)
    })
}
