//! The candidates that may still be listed.
//!
//! Between equal scores the earliest candidate wins. So candidates that are bound to end with the same score form a
//! class, and only the first few of each class are kept.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::overflow::Overflow;
use super::repeats::{FindingId, Repeats};
use super::test_linker::{ReasonId, Superseded};
use super::timeline::{Moment, Timeline};
use crate::diagnose::extract::Candidate;
use crate::diagnose::failing_steps::FailingSteps;
use crate::diagnose::score::{FAR, Features, Scored, Surroundings, features, score};
use crate::line::{Position, Stream};
use crate::model::{Role, Score};
use crate::rules::{RuleId, Rules};

/// The list is first thinned at this length. A flood goes on, so it is thinned sooner from then on.
const FIRST_THINNING: usize = 4096;
const LATER_THINNING: usize = 512;
/// How many tests' reasons a class keeps. Better reasons may replace the first ones, and later ones are then listed.
const ROOM_FOR_REASONS: usize = 4096;
/// In a longer list, candidates give up their bulky parts. Those of the few that are listed are read again.
const MOST_KEPT_WHOLE: usize = 256;

#[derive(Clone)]
pub struct Shortlist {
    /// In the order of their moments.
    entries: Vec<Shortlisted>,
    thin_at: usize,
}

#[derive(Clone)]
pub struct Shortlisted {
    pub candidate: Arc<Candidate>,
    pub finding_id: FindingId,
    pub reason: Option<ReasonId>,
    pub moment: Moment,
    /// The index of the failing step that the candidate is in.
    pub step: Option<usize>,
    pub in_passing_run: bool,
}

/// All that a candidate's score and standing depend on.
#[derive(Clone, Copy)]
pub struct Standing<'a> {
    pub rules: &'a Rules,
    pub steps: &'a FailingSteps,
    pub timeline: &'a Timeline,
    pub superseded: &'a Superseded,
}

/// Candidates of one class end with the same score.
#[derive(PartialEq, Eq, Hash)]
struct ScoreClass {
    rule: RuleId,
    features: Features,
    /// Set for candidates in the step that is still being read.
    undecided: Option<Undecided>,
}

/// The parts of a candidate's surroundings that the rest of its step can still change.
#[derive(PartialEq, Eq, Hash)]
struct Undecided {
    stream: Stream,
    awaits_pass_or_stop: bool,
    awaits_stop: bool,
    /// Set while the burst is so recent that the distance to the next stop still depends on it.
    burst_end: Option<u64>,
}

impl Default for Shortlist {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            thin_at: FIRST_THINNING,
        }
    }
}

impl Shortlist {
    pub fn add(&mut self, mut entry: Shortlisted) {
        if self.entries.len() >= MOST_KEPT_WHOLE && entry.candidate.is_bulky() {
            Arc::make_mut(&mut entry.candidate).drop_bulk();
        }
        self.entries.push(entry);
    }

    pub fn is_full(&self) -> bool {
        self.entries.len() >= self.thin_at
    }

    /// Keeps the first few findings of each class, and returns the moments of their candidates. The job has been read
    /// as far as `at`.
    pub fn thin(
        &mut self,
        standing: Standing,
        at: Position,
        repeats: &mut Repeats,
        overflow: &mut Overflow,
    ) -> Vec<Moment> {
        let mut listed: FxHashMap<ScoreClass, FxHashSet<FindingId>> = FxHashMap::default();
        let mut dropped = Vec::new();
        for entry in self.take_standing(standing, repeats) {
            let room = match entry.reason {
                Some(_) => ROOM_FOR_REASONS,
                // The cause is listed besides the errors.
                None => entry.candidate.finding.role.most_listed() + 1,
            };
            let class = entry.class(standing, at);
            let features = class.features;
            let of_class = listed.entry(class).or_default();
            if of_class.len() < room && of_class.insert(entry.finding_id) {
                self.entries.push(entry);
            } else {
                dropped.push((entry, features));
            }
        }

        let kept: FxHashSet<FindingId> = listed.into_values().flatten().collect();
        for (entry, features) in dropped {
            if !kept.contains(&entry.finding_id) && repeats.forget(entry.finding_id) {
                overflow.add_dropped(&entry, &entry.score(standing, &features));
            }
        }
        self.thin_at = LATER_THINNING.max(2 * self.entries.len());
        self.entries.iter().map(|entry| entry.moment).collect()
    }

    /// Empties the list, and returns the entries that no better reason and no full report has replaced.
    fn take_standing(&mut self, standing: Standing, repeats: &Repeats) -> Vec<Shortlisted> {
        let mut entries = std::mem::take(&mut self.entries);
        entries.retain(|entry| {
            repeats.is_current(
                entry.finding_id,
                &entry.candidate.finding,
                standing.superseded,
            )
        });
        entries
    }

    /// Returns each finding once, at its best-scoring occurrence, in order of first occurrence.
    pub fn into_scored<'a>(
        mut self,
        standing: Standing,
        rules: &'a Rules,
        mut repeats: Repeats,
        overflow: &mut Overflow,
    ) -> Vec<Scored<'a>> {
        let mut best: Vec<(Shortlisted, Score)> = Vec::new();
        let mut positions: FxHashMap<FindingId, usize> = FxHashMap::default();
        for entry in self.take_standing(standing, &repeats) {
            let features = entry.features(standing, &entry.surroundings(standing), Position::LAST);
            let score = entry.score(standing, &features);
            let position = *positions.entry(entry.finding_id).or_insert(best.len());
            if position == best.len() {
                best.push((entry, score));
            } else if score.rank_key() > best[position].1.rank_key() {
                best[position] = (entry, score);
            }
        }

        let mut scored = Vec::new();
        for (entry, score) in best {
            let mut candidate = Arc::unwrap_or_clone(entry.candidate);
            candidate.finding.score = score;
            repeats.merge_into(
                entry.finding_id,
                standing.superseded,
                &mut candidate.finding,
            );
            overflow.note_kept(entry.finding_id);
            let rule = rules.get(candidate.rule);
            scored.push(Scored::new(candidate, rule, entry.step));
        }
        scored
    }
}

impl Shortlisted {
    fn surroundings(&self, standing: Standing) -> Surroundings {
        let tool = standing.rules.get(self.candidate.rule).tool_id;
        let timeline = standing.timeline;
        timeline.surroundings(&self.candidate, tool, self.moment, self.step)
    }

    /// The job has been read as far as `at`.
    fn features(&self, standing: Standing, surroundings: &Surroundings, at: Position) -> Features {
        let rule = standing.rules.get(self.candidate.rule);
        let end_of = |step: usize| Position::end_of(standing.steps.spans[step]).min(at).line;
        let step_end = self.step.map_or(0, end_of);
        Features {
            in_passing_run: self.in_passing_run,
            ..features(&self.candidate, rule, surroundings, step_end)
        }
    }

    /// Only errors get a score, and none does in a job that has not failed.
    fn score(&self, standing: Standing, features: &Features) -> Score {
        if standing.steps.may_have_failed && self.candidate.finding.role == Role::Error {
            score(features)
        } else {
            Score::default()
        }
    }

    fn class(&self, standing: Standing, at: Position) -> ScoreClass {
        let surroundings = self.surroundings(standing);
        let is_open = self.step.is_some() && self.step == standing.steps.index_at(at);
        let features = self.features(
            standing,
            &surroundings,
            if is_open { at } else { Position::LAST },
        );
        let is_burst_recent =
            features.stop_distance.is_some() && surroundings.burst_end + FAR > at.line;
        let undecided = is_open.then(|| Undecided {
            stream: self.candidate.hit.stream,
            awaits_pass_or_stop: surroundings.next_pass_or_stop.is_none(),
            awaits_stop: surroundings.next_stop.is_none(),
            burst_end: is_burst_recent.then_some(surroundings.burst_end),
        });
        ScoreClass {
            rule: self.candidate.rule,
            features,
            undecided,
        }
    }
}
