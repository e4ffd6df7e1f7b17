//! An index of what the runs of one job mention. Most runs of a long history say nothing of a given error.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

use super::outcome::OutcomeIndex;
use super::runs::{Cell, Runs};
use super::test_outcome::reasons_of;
use crate::model::{DiagnosedJob, Target};

/// Something in a run that can tell one error's outcome from another's.
#[derive(PartialEq, Eq, Hash)]
pub enum Mention {
    /// A result, a finding or a stated outcome names the target.
    Target(Target),
    /// A finding has the signature.
    Signature(u64),
    /// A finding that names no target has the signature.
    UntargetedSignature(u64),
    /// A finding has the fingerprint.
    Fingerprint(u64),
}

/// Each list is sorted by position, which is a run's index in `Runs::runs_of`.
#[derive(Default)]
pub struct Mentions {
    positions: FxHashMap<Mention, Vec<usize>>,
    by_reason: FxHashMap<u64, Vec<ReasonInRun>>,
}

/// A run in which some tests fail for one reason.
pub struct ReasonInRun {
    pub position: usize,
    /// One of those tests fails in no run outside these positions.
    pub confined_to: RangeInclusive<usize>,
}

impl Mentions {
    /// `cells` are all runs of one job.
    pub fn of(runs: &Runs, index: &OutcomeIndex, cells: &[Cell]) -> Self {
        let mut mentions = Self::default();
        for (position, &cell) in cells.iter().enumerate() {
            mentions.add_diagnosis(runs.at(cell), position);
            let outcomes = index.of_job(cell);
            let titled = outcomes.with_passed_title.iter().flatten();
            for target in outcomes.by_target.keys().chain(titled) {
                mentions.add(Mention::Target(target.clone()), position);
            }
        }
        mentions.add_reasons(runs, cells);
        mentions
    }

    /// The positions in `within` of the runs that have `mention`.
    pub fn runs_with(&self, mention: &Mention, within: &Range<usize>) -> &[usize] {
        part_within(self.positions.get(mention), within, |&position| position)
    }

    /// The runs in `within` in which a test fails for `reason`.
    pub fn runs_with_reason(&self, reason: u64, within: &Range<usize>) -> &[ReasonInRun] {
        part_within(self.by_reason.get(&reason), within, |run| run.position)
    }

    fn add_diagnosis(&mut self, job: &DiagnosedJob, position: usize) {
        for result in job.results() {
            self.add(Mention::Target(result.id.clone()), position);
        }
        for finding in job.findings() {
            self.add(Mention::Signature(finding.signature), position);
            self.add(Mention::Fingerprint(finding.fingerprint), position);
            if finding.targets.is_empty() {
                self.add(Mention::UntargetedSignature(finding.signature), position);
            }
            for target in &finding.targets {
                self.add(Mention::Target(target.clone()), position);
            }
        }
    }

    fn add(&mut self, mention: Mention, position: usize) {
        let positions = self.positions.entry(mention).or_default();
        if positions.last() != Some(&position) {
            positions.push(position);
        }
    }

    fn add_reasons(&mut self, runs: &Runs, cells: &[Cell]) {
        let results = cells.iter().enumerate().flat_map(|(position, &cell)| {
            let in_run = runs.at(cell).results().iter();
            in_run.map(move |result| (position, result))
        });
        let mut failing_spans: FxHashMap<&Target, RangeInclusive<usize>> = FxHashMap::default();
        for (position, result) in results.clone() {
            let span = failing_spans
                .entry(&result.id)
                .or_insert(position..=position);
            *span = *span.start()..=position;
        }
        for (position, result) in results {
            for reason in result.error.as_deref().into_iter().flat_map(reasons_of) {
                let confined_to = failing_spans[&result.id].clone();
                self.add_reason(
                    reason,
                    ReasonInRun {
                        position,
                        confined_to,
                    },
                );
            }
        }
    }

    /// Of a run's tests with one reason, keeps the one that is confined to the fewest runs.
    fn add_reason(&mut self, reason: u64, new: ReasonInRun) {
        let length = |run: &ReasonInRun| run.confined_to.end() - run.confined_to.start();
        let with_reason = self.by_reason.entry(reason).or_default();
        match with_reason.last_mut() {
            Some(known) if known.position == new.position => {
                if length(&new) < length(known) {
                    *known = new;
                }
            }
            _ => with_reason.push(new),
        }
    }
}

fn part_within<'a, T>(
    sorted: Option<&'a Vec<T>>,
    within: &Range<usize>,
    position_of: impl Fn(&T) -> usize,
) -> &'a [T] {
    let sorted = sorted.map_or(&[][..], Vec::as_slice);
    let start = sorted.partition_point(|item| position_of(item) < within.start);
    let end = sorted.partition_point(|item| position_of(item) < within.end);
    &sorted[start..end]
}
