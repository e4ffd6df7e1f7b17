//! The candidates that may still be listed, each with the passes and stops that followed it.
//!
//! Between equal scores the earliest candidate wins. So candidates that are bound to end with the same score form a
//! class, and only the first few of each class are kept.

use rustc_hash::{FxHashMap, FxHashSet};

use super::limits::{Overflow, most_listed};
use super::repeats::{Added, FindingId, OccurrenceKind, Repeats};
use super::test_linker::Retraction;
use crate::diagnose::extract::Candidate;
use crate::diagnose::rank::{
    FAR, Features, JobContext, PassOrStop, Scored, Stop, Surroundings, features, score,
};
use crate::line::{Position, Stream};
use crate::model::{Role, Span, Tier};
use crate::rules::RuleId;

/// The list is first thinned at this length.
const FIRST_THINNING: usize = 4096;
/// Errors and consequences at most this many lines apart are one burst.
const BURST_GAP: u64 = 4;
/// The wider gap for one rule's diagnostics, since a checker prints source and warnings between its errors.
const DIAGNOSTICS_GAP: u64 = 40;
/// With more cursors, all are reset. That only costs a second look at candidates that are already up to date.
const MOST_CURSORS: usize = 4096;

pub struct Shortlist {
    /// In the log's order.
    entries: Vec<Shortlisted>,
    /// Errors get no score in a job that has not failed.
    scores_errors: bool,
    pub repeats: Repeats,
    pub overflow: Overflow,
    /// The burst that later findings may still join.
    burst: Option<Span>,
    thin_at: usize,
    pass_or_stop_cursors: Cursors,
    stop_cursors: Cursors,
}

struct Shortlisted {
    candidate: Candidate,
    finding_id: FindingId,
    surroundings: Surroundings,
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

impl Shortlist {
    pub fn new(scores_errors: bool) -> Self {
        Self {
            entries: Vec::new(),
            scores_errors,
            repeats: Repeats::default(),
            overflow: Overflow::default(),
            burst: None,
            thin_at: FIRST_THINNING,
            pass_or_stop_cursors: Cursors::default(),
            stop_cursors: Cursors::default(),
        }
    }

    pub fn add(
        &mut self,
        context: &JobContext,
        mut candidate: Candidate,
        at: Position,
        in_passing_run: bool,
    ) -> Added {
        if self.entries.len() >= self.thin_at {
            self.thin(context, at);
        }
        let extent = candidate.finding.extent;
        if candidate.finding.role != Role::Warning {
            let is_diagnostic =
                candidate.source_line.is_some() && candidate.finding.frames.len() == 1;
            let follows_same_rule = self
                .entries
                .last()
                .is_some_and(|last| last.candidate.rule == candidate.rule);
            let gap = if is_diagnostic && follows_same_rule {
                DIAGNOSTICS_GAP
            } else {
                BURST_GAP
            };
            self.join_burst(extent, gap);
        }
        let added = self.repeats.add(context.rules, &candidate, in_passing_run);
        if added.kind == OccurrenceKind::Own {
            // Frames and values are large, so they are dropped here and read again for the findings that are left at
            // the end.
            candidate.finding.frames = Vec::new();
            candidate.finding.values = None;

            let surroundings = Surroundings {
                step: context.step_at(at),
                in_passing_run,
                next_pass_or_stop: None,
                next_stop: None,
                burst_end: extent.last,
            };
            self.entries.push(Shortlisted {
                candidate,
                finding_id: added.finding_id,
                surroundings,
            });
        }
        added
    }

    /// Removes a test from the finding that is no longer its reason.
    pub fn retract(&mut self, retraction: &Retraction) {
        let is_gone = self
            .repeats
            .retract(retraction.finding_id, &retraction.target);
        if is_gone {
            self.overflow.remove(retraction.finding_id);
            self.overflow.remove_signature(retraction.signature);
        }
    }

    pub fn count_unread(&mut self, finding_id: FindingId) {
        if !self.repeats.count_unread(finding_id) {
            self.overflow.add_unread();
        }
    }

    /// Records a pass or stop in the candidates of `step` that have seen neither yet.
    pub fn add_pass_or_stop(&mut self, step: usize, stream: Stream, next: PassOrStop) {
        let start = self
            .pass_or_stop_cursors
            .advance(step, stream, self.entries.len());
        for surroundings in self.surroundings_from(start, step, stream) {
            surroundings.next_pass_or_stop.get_or_insert(next);
        }
    }

    pub fn add_stop(&mut self, step: usize, stream: Stream, stop: Stop) {
        self.add_pass_or_stop(step, stream, PassOrStop::Stopped);
        let start = self.stop_cursors.advance(step, stream, self.entries.len());
        for surroundings in self.surroundings_from(start, step, stream) {
            surroundings.next_stop.get_or_insert(stop);
        }
    }

    /// The surroundings of the entries from `start` on that are in `step`, and in no stream apart from `stream`.
    fn surroundings_from(
        &mut self,
        start: usize,
        step: usize,
        stream: Stream,
    ) -> impl Iterator<Item = &mut Surroundings> {
        self.entries[start..]
            .iter_mut()
            .rev()
            .take_while(move |entry| entry.surroundings.step == Some(step))
            .filter(move |entry| !entry.candidate.hit.stream.is_apart_from(stream))
            .map(|entry| &mut entry.surroundings)
    }

    fn join_burst(&mut self, extent: Span, gap: u64) {
        match &mut self.burst {
            Some(burst) if burst.log == extent.log && extent.first <= burst.last + gap => {
                burst.last = burst.last.max(extent.last);
            }
            _ => {
                self.note_burst_end();
                self.burst = Some(extent);
            }
        }
    }

    /// Records the end of the latest burst in the candidates that are part of it.
    fn note_burst_end(&mut self) {
        let Some(burst) = self.burst else {
            return;
        };
        for entry in self.entries.iter_mut().rev() {
            if Position::end_of(entry.candidate.finding.extent) < Position::start_of(burst) {
                break;
            }
            entry.surroundings.burst_end = burst.last;
        }
    }

    /// Keeps the first few findings of each class. The job has been read as far as `at`.
    fn thin(&mut self, context: &JobContext, at: Position) {
        let mut listed: FxHashMap<ScoreClass, FxHashSet<FindingId>> = FxHashMap::default();
        let mut dropped = Vec::new();
        for entry in self.take_current() {
            // The cause is listed besides the errors.
            let room = most_listed(entry.candidate.finding.role) + 1;
            let of_class = listed.entry(entry.class(context, at)).or_default();
            if of_class.len() < room && of_class.insert(entry.finding_id) {
                self.entries.push(entry);
            } else {
                dropped.push(entry);
            }
        }

        let kept: FxHashSet<FindingId> = listed.into_values().flatten().collect();
        for mut entry in dropped {
            if !kept.contains(&entry.finding_id) && self.repeats.forget(entry.finding_id) {
                self.set_score(&mut entry, context);
                self.overflow
                    .add(entry.finding_id, &entry.candidate.finding);
            }
        }
        self.thin_at = FIRST_THINNING.max(2 * self.entries.len());
    }

    /// Empties the list, and returns the entries that were not retracted or replaced by a full report.
    fn take_current(&mut self) -> Vec<Shortlisted> {
        self.note_burst_end();
        // The cursors are indexes, which are about to change.
        self.pass_or_stop_cursors = Cursors::default();
        self.stop_cursors = Cursors::default();
        let mut entries = std::mem::take(&mut self.entries);
        entries.retain(|entry| {
            self.repeats
                .is_current(entry.finding_id, &entry.candidate.finding)
        });
        entries
    }

    fn set_score(&self, entry: &mut Shortlisted, context: &JobContext) {
        if self.scores_errors && entry.candidate.finding.role == Role::Error {
            let features = features(&entry.candidate, &entry.surroundings, context);
            entry.candidate.finding.score = score(&features);
        }
    }

    /// Returns each finding once, at its best-scoring occurrence, in order of first occurrence.
    pub fn take_scored<'a>(&mut self, context: &JobContext<'a>) -> Vec<Scored<'a>> {
        let mut best: Vec<Shortlisted> = Vec::new();
        let mut positions: FxHashMap<FindingId, usize> = FxHashMap::default();
        for mut entry in self.take_current() {
            self.set_score(&mut entry, context);
            let position = *positions.entry(entry.finding_id).or_insert(best.len());
            if position == best.len() {
                best.push(entry);
            } else if entry.rank_key() > best[position].rank_key() {
                best[position] = entry;
            }
        }

        let mut scored = Vec::new();
        for mut entry in best {
            let finding = &mut entry.candidate.finding;
            self.repeats.merge_into(entry.finding_id, finding);
            self.overflow.remove(entry.finding_id);
            let rule = context.rules.get(entry.candidate.rule);
            scored.push(Scored::new(entry.candidate, rule, entry.surroundings.step));
        }
        scored
    }
}

impl Shortlisted {
    fn rank_key(&self) -> (Tier, i32) {
        self.candidate.finding.score.rank_key()
    }

    fn class(&self, context: &JobContext, at: Position) -> ScoreClass {
        let surroundings = &self.surroundings;
        let features = features(&self.candidate, surroundings, context);
        let mut undecided = None;
        if surroundings.step.is_some() && surroundings.step == context.step_at(at) {
            let is_burst_recent =
                features.stop_distance.is_some() && surroundings.burst_end + FAR > at.line;
            undecided = Some(Undecided {
                stream: self.candidate.hit.stream,
                awaits_pass_or_stop: surroundings.next_pass_or_stop.is_none(),
                awaits_stop: surroundings.next_stop.is_none(),
                burst_end: is_burst_recent.then_some(surroundings.burst_end),
            });
        }
        ScoreClass {
            rule: self.candidate.rule,
            features,
            undecided,
        }
    }
}

/// Per step and stream, the index of the first candidate that may still be waiting for a pass or stop.
#[derive(Default)]
struct Cursors {
    cursors: FxHashMap<(usize, Stream), usize>,
}

impl Cursors {
    /// Moves a stream's cursor to `end`, and returns where it was.
    fn advance(&mut self, step: usize, stream: Stream, end: usize) -> usize {
        if self.cursors.len() >= MOST_CURSORS {
            self.cursors.clear();
        }
        self.cursors.insert((step, stream), end).unwrap_or(0)
    }
}
