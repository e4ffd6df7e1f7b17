//! Finds the facts that the jobs with a failure share and the others lack, beyond chance. `docs/triage.md` has the method.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::failures::sightings_by_run;
use super::runs::{Cell, Runs};
use super::trials::{JobSet, Numbering, Trials};
use super::{Observations, VersionChanges};
use crate::diagnose::Facts;
use crate::model::{Fact, FactKind, Failure, Rate, Status, Suspect};

/// A suspect is a fact of at least this many of the jobs that have the failure.
pub const FEWEST_FOR_SUSPECTS: usize = 3;
/// It is a fact of at least one in this many of them, so that two or three bad machines are all named.
const RAREST_SHARE: usize = 4;
/// Jobs with a suspect fail at least this many times as often as the others.
const LEAST_RATIO: f64 = 3.0;
/// The highest chance that any of the facts that were tried goes with the failure so well by accident.
const RARE: f64 = 0.01;
/// The highest chance that a failure begins by accident in a run that changes some version or flag.
const RARE_ONSET: f64 = 0.05;
/// With fewer stretches of red runs, one run's result follows from that of the run before.
const FEWEST_STRETCHES: usize = 3;
const MOST_SUSPECTS: usize = 5;

/// Which jobs have which facts.
pub struct FactTable<'a> {
    runs: &'a Runs,
    facts: &'a FxHashMap<Cell, Arc<Facts>>,
    changes: &'a HashMap<Cell, VersionChanges>,
    numbering: Numbering,
    /// Built on first use.
    by_name: Option<FxHashMap<Name<'a>, JobsByValue<'a>>>,
    holders: FxHashMap<&'a Fact, Rc<Holders>>,
    /// How many facts are common enough to be suspects, and are not the only value of their name.
    tried: usize,
    runs_with_changes: Option<usize>,
}

type Name<'a> = (FactKind, &'a str);
/// The numbers of the jobs that have each value.
type JobsByValue<'a> = FxHashMap<&'a str, Vec<u32>>;

struct Holders {
    with: JobSet,
    /// The jobs that have another value for the fact's name. A job that shows none may have had any.
    without: JobSet,
}

struct Candidate {
    suspect: Suspect,
    holders: Rc<Holders>,
    log_chance: f64,
}

impl<'a> FactTable<'a> {
    pub fn new(runs: &'a Runs, observed: &'a Observations) -> Self {
        Self {
            runs,
            facts: &observed.facts,
            changes: &observed.changes,
            numbering: Numbering::new(runs),
            by_name: None,
            holders: FxHashMap::default(),
            tried: 0,
            runs_with_changes: None,
        }
    }

    fn facts_of(&self, cell: Cell) -> &'a [Arc<Fact>] {
        self.facts.get(&cell).map_or(&[], |facts| facts.all())
    }

    /// Strongest first.
    pub fn suspects(&mut self, failure: &Failure, trials: &Trials) -> Vec<Suspect> {
        let mut shared = Vec::new();
        for fact in self.shared_facts(failure) {
            shared.extend(self.holders_of(fact).map(|holders| (fact, holders)));
        }
        shared.retain(|(fact, holders)| !self.may_follow_failure(fact, holders));
        if shared.is_empty() {
            return Vec::new();
        }
        let test = Test::new(failure, trials, &self.numbering, self.tried);
        let mut suspects = test.suspects_among(&shared);
        shared.retain(|(fact, _)| suspects.iter().all(|suspect| suspect.fact != **fact));
        suspects.extend(self.began_with(failure, trials, &shared));
        suspects.truncate(MOST_SUSPECTS);
        suspects
    }

    /// Whether a fact may come from a step that runs only after a failure, on a machine or with packages of its own: no
    /// job that passed has it, and every job that has it shows another value for its name first.
    fn may_follow_failure(&self, fact: &Fact, holders: &Holders) -> bool {
        let is_namesake = |other: &&Arc<Fact>| other.kind == fact.kind && other.name == fact.name;
        let is_later_value = |cell| {
            self.facts_of(cell)
                .iter()
                .find(is_namesake)
                .is_some_and(|first| first.value != fact.value)
        };
        let mut cells = holders
            .with
            .ones()
            .map(|number| self.numbering.cell(number));
        fact.kind != FactKind::Flag
            && cells.all(|cell| self.runs.at(cell).status != Status::Passed && is_later_value(cell))
    }

    /// The facts that enough of a failure's jobs have, in the order in which facts are listed.
    fn shared_facts(&self, failure: &Failure) -> Vec<&'a Arc<Fact>> {
        let mut counts: FxHashMap<&Arc<Fact>, usize> = FxHashMap::default();
        if failure.seen.len() >= FEWEST_FOR_SUSPECTS {
            let cells = failure.seen.iter().map(Cell::of);
            for fact in cells.flat_map(|cell| self.facts_of(cell)) {
                *counts.entry(fact).or_default() += 1;
            }
        }
        let fewest = FEWEST_FOR_SUSPECTS.max(failure.seen.len().div_ceil(RAREST_SHARE));
        counts.retain(|_, count| *count >= fewest);
        let mut shared = Vec::from_iter(counts.into_keys());
        shared.sort_by_key(|&fact| (fact.kind, Reverse(fact.precedence), &fact.name, &fact.value));
        shared
    }

    fn index(&mut self) {
        let mut by_name: FxHashMap<Name, JobsByValue> = FxHashMap::default();
        for (cell, _) in self.runs.own_cells() {
            for fact in self.facts_of(cell) {
                let values = by_name.entry((fact.kind, &fact.name)).or_default();
                let jobs = values.entry(&fact.value).or_default();
                jobs.push(self.numbering.of(cell) as u32);
            }
        }
        by_name.retain(|_, values| values.len() > 1);
        let all_jobs = by_name.values().flat_map(JobsByValue::values);
        self.tried = all_jobs
            .filter(|jobs| jobs.len() >= FEWEST_FOR_SUSPECTS)
            .count();
        self.by_name = Some(by_name);
    }

    /// `None` if no job has another value.
    fn holders_of(&mut self, fact: &'a Fact) -> Option<Rc<Holders>> {
        if self.by_name.is_none() {
            self.index();
        }
        let values = self.by_name.as_ref()?.get(&(fact.kind, &*fact.name))?;
        let find = || {
            let mut with = self.numbering.set_of([]);
            let mut without = with.clone();
            for (value, jobs) in values {
                let set = if *value == fact.value {
                    &mut with
                } else {
                    &mut without
                };
                set.extend(jobs.iter().map(|&job| job as usize));
            }
            if fact.kind == FactKind::Flag {
                let has_it = |(_, facts): &(&Cell, &Arc<Facts>)| facts.has_rare_flag(&fact.value);
                let cells = self.facts.iter().filter(has_it).map(|(&cell, _)| cell);
                with.union_with(&self.numbering.set_of(cells));
            }
            without.difference_with(&with);
            Rc::new(Holders { with, without })
        };
        Some(self.holders.entry(fact).or_insert_with(find).clone())
    }

    /// The versions and flags that the failure came with, and that its jobs never had without it.
    fn began_with(
        &mut self,
        failure: &Failure,
        trials: &Trials,
        shared: &[SharedFact],
    ) -> Vec<Suspect> {
        let Some(since) = failure.claims.since else {
            return Vec::new();
        };
        let Some(last_passed) = since.last_passed else {
            return Vec::new();
        };
        let in_failed_rows = &trials.all & &trials.of_failed_rows;
        let mut suspects = Vec::new();
        for (fact, holders) in shared {
            let suspect = holders.as_suspect(fact, &in_failed_rows, &trials.failed);
            let Suspect { with, without, .. } = suspect;
            let divides = with.failed == with.of && without.failed == 0 && without.of > 0;
            if is_of_toolchain(fact) && divides {
                suspects.push(suspect);
            }
        }
        if !suspects.is_empty() {
            let runs_of_onset = since.first_failed - last_passed;
            let chances = runs_of_onset * self.runs_with_changes();
            if chances as f64 > RARE_ONSET * (self.runs.own().len() - 1) as f64 {
                suspects.retain(|suspect| self.is_named_by_cause(&suspect.fact, failure));
            }
        }
        suspects
    }

    /// Of the many versions that move, an error seldom names one by chance.
    fn is_named_by_cause(&self, fact: &Fact, failure: &Failure) -> bool {
        let as_cause = failure.seen.iter().filter(|seen| seen.finding == Some(0));
        let of_jobs = as_cause.filter_map(|seen| self.changes.get(&Cell::of(seen)));
        let mut changes = of_jobs.flat_map(|changes| &changes.list);
        changes.any(|change| change.is_named && change.name == fact.name)
    }

    /// In how many runs some job first has a new value for a version or a flag.
    fn runs_with_changes(&mut self) -> usize {
        if let Some(count) = self.runs_with_changes {
            return count;
        }
        let mut changed = FxHashSet::default();
        for row in self.runs.rows() {
            let mut known = FxHashSet::default();
            let mut first_runs: FxHashMap<&str, usize> = FxHashMap::default();
            for &cell in self.runs.own_runs_of(row) {
                for fact in self.facts_of(cell) {
                    let first_run = *first_runs.entry(&fact.name).or_insert(cell.run);
                    if is_of_toolchain(fact) && known.insert(fact) && first_run < cell.run {
                        changed.insert(cell.run);
                    }
                }
            }
        }
        *self.runs_with_changes.insert(changed.len())
    }
}

type SharedFact<'a> = (&'a Arc<Fact>, Rc<Holders>);

fn is_of_toolchain(fact: &Fact) -> bool {
    matches!(fact.kind, FactKind::Version | FactKind::Flag)
}

impl Holders {
    fn as_suspect(&self, fact: &Arc<Fact>, jobs: &JobSet, failed: &JobSet) -> Suspect {
        Suspect {
            fact: fact.clone(),
            with: rate_in(&(&self.with & jobs), failed),
            without: rate_in(&(&self.without & jobs), failed),
        }
    }
}

fn rate_in(jobs: &JobSet, failed: &JobSet) -> Rate {
    Rate {
        failed: jobs.intersection_count(failed),
        of: jobs.count_ones(..),
    }
}

/// Tests facts against one failure.
struct Test<'a> {
    numbering: &'a Numbering,
    /// From the failure's first run to its last. The fault may not have been there in the others.
    runs: Range<usize>,
    /// The trials in those runs.
    jobs: JobSet,
    failed: &'a JobSet,
    comes_and_goes: bool,
    /// The logarithm of the highest chance that one fact may have.
    threshold: f64,
}

impl<'a> Test<'a> {
    fn new(failure: &Failure, trials: &'a Trials, numbering: &'a Numbering, tried: usize) -> Self {
        let red_runs = Vec::from_iter(sightings_by_run(&failure.seen).map(|in_run| in_run[0].run));
        let stretches = red_runs.chunk_by(|a, b| a + 1 == *b).count();
        let runs = red_runs[0]..red_runs[red_runs.len() - 1] + 1;
        let mut jobs = numbering.set_of([]);
        jobs.insert_range(numbering.of_runs(runs.clone()));
        jobs.intersect_with(&trials.all);
        Self {
            numbering,
            runs,
            jobs,
            failed: &trials.failed,
            comes_and_goes: stretches >= FEWEST_STRETCHES,
            threshold: (RARE / tried.max(1) as f64).ln(),
        }
    }

    fn suspects_among(&self, shared: &[SharedFact]) -> Vec<Suspect> {
        let mut candidates = Vec::new();
        for (fact, holders) in shared {
            let suspect = holders.as_suspect(fact, &self.jobs, self.failed);
            let is_lacked = suspect.without.share() * LEAST_RATIO <= suspect.with.share();
            if is_lacked && self.is_beyond_chance(holders, &self.jobs) {
                candidates.push(Candidate {
                    log_chance: log_chance(suspect.with, suspect.without),
                    holders: holders.clone(),
                    suspect,
                });
            }
        }
        candidates.sort_by(|a, b| a.log_chance.total_cmp(&b.log_chance));
        let mut kept: Vec<Candidate> = Vec::new();
        for candidate in candidates {
            let adds = |stronger: &Candidate| self.adds_to(&candidate, stronger);
            if kept.len() < MOST_SUSPECTS && kept.iter().all(adds) {
                kept.push(candidate);
            }
        }
        kept.into_iter().map(|kept| kept.suspect).collect()
    }

    /// Whether a fact says more than a `stronger` one that it often goes with. Of two facts that the same jobs have,
    /// either may be the reason, unless one only names the other again.
    fn adds_to(&self, candidate: &Candidate, stronger: &Candidate) -> bool {
        let with_stronger = &stronger.holders.with & &self.jobs;
        if &candidate.holders.with & &self.jobs == with_stronger {
            let (fact, other) = (&candidate.suspect.fact, &stronger.suspect.fact);
            return fact.kind != FactKind::Job && fact.value != other.value;
        }
        let others = &self.jobs ^ &with_stronger;
        self.is_beyond_chance(&candidate.holders, &with_stronger)
            || self.is_beyond_chance(&candidate.holders, &others)
    }

    /// The jobs of one run often fail together. So jobs count one by one only in runs that have both kinds, and any
    /// other run counts once.
    fn is_beyond_chance(&self, holders: &Holders, jobs: &JobSet) -> bool {
        let sides = [&holders.with & jobs, &holders.without & jobs];
        let failed = sides.each_ref().map(|side| side & self.failed);
        let mut by_jobs = [Rate::default(); 2];
        let mut by_runs = [Rate::default(); 2];
        for run in self.runs.clone() {
            let numbers = self.numbering.of_runs(run..run + 1);
            let in_run = [0, 1].map(|side| Rate {
                failed: failed[side].count_ones(numbers.clone()),
                of: sides[side].count_ones(numbers.clone()),
            });
            let has_both = in_run.iter().all(|rate| rate.of > 0);
            let (totals, most) = match has_both {
                true => (&mut by_jobs, usize::MAX),
                false => (&mut by_runs, 1),
            };
            for (total, rate) in totals.iter_mut().zip(in_run) {
                total.failed += rate.failed.min(most);
                total.of += rate.of.min(most);
            }
        }
        let is_rare = |[with, without]: [Rate; 2]| log_chance(with, without) < self.threshold;
        is_rare(by_jobs) || (self.comes_and_goes && is_rare(by_runs))
    }
}

/// The logarithm of the chance that at least so many failures fall among the jobs `with` a fact, if the fact does not
/// matter. This is Fisher's exact test, on one side.
fn log_chance(with: Rate, without: Rate) -> f64 {
    if without.of == 0 || with.share() <= without.share() {
        return 0.0;
    }
    let failed = with.failed + without.failed;
    let exactly = log_choose(with.of, with.failed) + log_choose(without.of, without.failed)
        - log_choose(with.of + without.of, failed);
    // Each further outcome is summed as a multiple of the first, which may be too small for a float.
    let mut term = 1.0;
    let mut sum = 1.0;
    for among_with in with.failed..failed.min(with.of) {
        let among_others = failed - among_with;
        term *= (with.of - among_with) as f64 / (among_with + 1) as f64;
        term *= among_others as f64 / (without.of - among_others + 1) as f64;
        sum += term;
    }
    exactly + f64::ln(sum)
}

fn log_choose(all: usize, chosen: usize) -> f64 {
    let factors = (0..chosen).map(|taken| (all - taken) as f64 / (taken + 1) as f64);
    factors.map(f64::ln).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chance([failed, of]: [usize; 2], [others_failed, others]: [usize; 2]) -> f64 {
        let without = Rate {
            failed: others_failed,
            of: others,
        };
        log_chance(Rate { failed, of }, without).exp()
    }

    #[test]
    fn the_chance_is_the_share_of_the_draws_that_are_as_lopsided() {
        // Of the 70 ways to draw four of eight, 1 takes all of a given four and 16 take three.
        assert!((chance([4, 4], [0, 4]) - 1.0 / 70.0).abs() < 1e-9);
        assert!((chance([3, 4], [1, 4]) - 17.0 / 70.0).abs() < 1e-9);
        assert_eq!(chance([1, 4], [3, 4]), 1.0);
    }
}
