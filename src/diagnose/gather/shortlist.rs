//! The candidates that may still be listed, each with what came after it.
//!
//! Between equal scores the earliest candidate wins. So of the candidates that must end with the same score, whatever
//! the rest of the log holds, only the first few can be listed or be the cause. The others are dropped.

use rustc_hash::{FxHashMap, FxHashSet};

use super::limits::{Overflow, most_listed};
use super::repeats::{Added, Identity, Repeats, Standing};
use super::test_linker::Retraction;
use crate::diagnose::extract::Candidate;
use crate::diagnose::rank::{Context, FAR, Features, Scored, Setting, Sign, Stop, features, score};
use crate::line::{Position, Stream};
use crate::model::{Role, Span, Tier};
use crate::rules::RuleId;

/// The list is not thinned while it is shorter.
const ROOMY: usize = 4096;
/// Errors and consequences at most this many lines apart are one burst.
const BURST_GAP: u64 = 4;
/// The same for an error with a source line, since a checker quotes source and prints warnings between its errors.
const DIAGNOSTICS_GAP: u64 = 40;
/// With more, all are forgotten. That costs only a second look at entries that have been told.
const MOST_CURSORS: usize = 4096;

pub struct Shortlist {
    /// In order.
    entries: Vec<Entry>,
    /// Whether the errors get a score.
    is_judged: bool,
    pub repeats: Repeats,
    pub overflow: Overflow,
    /// The burst that later findings may still join.
    burst: Option<Span>,
    thin_at: usize,
    told_of_signs: Told,
    told_of_stops: Told,
}

struct Entry {
    candidate: Candidate,
    identity: Identity,
    setting: Setting,
}

/// Candidates of one class end with the same score.
#[derive(PartialEq, Eq, Hash)]
struct Class {
    rule: RuleId,
    features: Features,
    /// For those in the step that is still being read.
    undecided: Option<Undecided>,
}

/// What the rest of a step can still change.
#[derive(PartialEq, Eq, Hash)]
struct Undecided {
    stream: Stream,
    awaits_sign: bool,
    awaits_stop: bool,
    /// Set while its burst is so recent that the distance to a stop still depends on it.
    burst_end: Option<u64>,
}

impl Shortlist {
    pub fn new(is_judged: bool) -> Self {
        Self {
            entries: Vec::new(),
            is_judged,
            repeats: Repeats::default(),
            overflow: Overflow::default(),
            burst: None,
            thin_at: ROOMY,
            told_of_signs: Told::default(),
            told_of_stops: Told::default(),
        }
    }

    pub fn add(
        &mut self,
        context: &Context,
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
            let follows_its_like = self
                .entries
                .last()
                .is_some_and(|last| last.candidate.rule == candidate.rule);
            let gap = if is_diagnostic && follows_its_like {
                DIAGNOSTICS_GAP
            } else {
                BURST_GAP
            };
            self.join_burst(extent, gap);
        }
        let added = self.repeats.add(context.rules, &candidate, in_passing_run);
        if added.standing == Standing::Own {
            // Those of the few that are listed are read again in the end.
            candidate.finding.frames = Vec::new();
            candidate.finding.values = None;

            let setting = Setting {
                step: context.step_at(at),
                in_passing_run,
                next_sign: None,
                next_stop: None,
                burst_end: extent.last,
            };
            self.entries.push(Entry {
                candidate,
                identity: added.identity,
                setting,
            });
        }
        added
    }

    /// Takes a test from the finding that was its reason.
    pub fn retract(&mut self, retraction: &Retraction) {
        let is_gone = self
            .repeats
            .retract(retraction.identity, &retraction.target);
        if is_gone {
            self.overflow.remove(retraction.identity);
            self.overflow.remove_signature(retraction.signature);
        }
    }

    pub fn count_unread(&mut self, identity: Identity) {
        if !self.repeats.count_unread(identity) {
            self.overflow.add_unread();
        }
    }

    /// Tells the candidates of `step` that await a sign what it is.
    pub fn add_sign(&mut self, step: usize, stream: Stream, sign: Sign) {
        let start = self.told_of_signs.advance(step, stream, self.entries.len());
        for setting in self.settings_from(start, step, stream) {
            setting.next_sign.get_or_insert(sign);
        }
    }

    pub fn add_stop(&mut self, step: usize, stream: Stream, stop: Stop) {
        self.add_sign(step, stream, Sign::Stopped);
        let start = self.told_of_stops.advance(step, stream, self.entries.len());
        for setting in self.settings_from(start, step, stream) {
            setting.next_stop.get_or_insert(stop);
        }
    }

    /// Of the entries from `start` on, those in the step that is being read on which a line in `stream` bears.
    fn settings_from(
        &mut self,
        start: usize,
        step: usize,
        stream: Stream,
    ) -> impl Iterator<Item = &mut Setting> {
        self.entries[start..]
            .iter_mut()
            .rev()
            .take_while(move |entry| entry.setting.step == Some(step))
            .filter(move |entry| !entry.candidate.hit.stream.is_apart_from(stream))
            .map(|entry| &mut entry.setting)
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

    /// Tells the candidates in the latest burst how far it reaches.
    fn note_burst_end(&mut self) {
        let Some(burst) = self.burst else {
            return;
        };
        for entry in self.entries.iter_mut().rev() {
            if Position::end_of(entry.candidate.finding.extent) < Position::start_of(burst) {
                break;
            }
            entry.setting.burst_end = burst.last;
        }
    }

    /// Keeps the first few findings of each class. The job has been read as far as `at`.
    fn thin(&mut self, context: &Context, at: Position) {
        let mut listed: FxHashMap<Class, FxHashSet<Identity>> = FxHashMap::default();
        let mut dropped = Vec::new();
        for entry in self.take_current() {
            // The cause is listed besides the errors.
            let room = most_listed(entry.candidate.finding.role) + 1;
            let of_class = listed.entry(entry.class(context, at)).or_default();
            if of_class.len() < room && of_class.insert(entry.identity) {
                self.entries.push(entry);
            } else {
                dropped.push(entry);
            }
        }

        let kept: FxHashSet<Identity> = listed.into_values().flatten().collect();
        for mut entry in dropped {
            if !kept.contains(&entry.identity) && self.repeats.forget(entry.identity) {
                self.judge(&mut entry, context);
                self.overflow.add(entry.identity, &entry.candidate.finding);
            }
        }
        self.thin_at = ROOMY.max(2 * self.entries.len());
    }

    fn take_current(&mut self) -> Vec<Entry> {
        self.note_burst_end();
        // The entries that are put back have other positions.
        self.told_of_signs = Told::default();
        self.told_of_stops = Told::default();
        let mut entries = std::mem::take(&mut self.entries);
        entries.retain(|entry| {
            self.repeats
                .is_current(entry.identity, &entry.candidate.finding)
        });
        entries
    }

    fn judge(&self, entry: &mut Entry, context: &Context) {
        if self.is_judged && entry.candidate.finding.role == Role::Error {
            let features = features(&entry.candidate, &entry.setting, context);
            entry.candidate.finding.score = score(&features);
        }
    }

    /// Each finding once, at the occurrence with the most points, in order of first occurrence.
    pub fn take_scored<'a>(&mut self, context: &Context<'a>) -> Vec<Scored<'a>> {
        let mut best: Vec<Entry> = Vec::new();
        let mut positions: FxHashMap<Identity, usize> = FxHashMap::default();
        for mut entry in self.take_current() {
            self.judge(&mut entry, context);
            let position = *positions.entry(entry.identity).or_insert(best.len());
            if position == best.len() {
                best.push(entry);
            } else if entry.standing() > best[position].standing() {
                best[position] = entry;
            }
        }

        let mut scored = Vec::new();
        for mut entry in best {
            let finding = &mut entry.candidate.finding;
            self.repeats.merge_into(entry.identity, finding);
            self.overflow.remove(entry.identity);
            let rule = context.rules.get(entry.candidate.rule);
            scored.push(Scored::new(entry.candidate, rule, entry.setting.step));
        }
        scored
    }
}

impl Entry {
    fn standing(&self) -> (Tier, i32) {
        self.candidate.finding.score.standing()
    }

    fn class(&self, context: &Context, at: Position) -> Class {
        let setting = &self.setting;
        let features = features(&self.candidate, setting, context);
        let mut undecided = None;
        if setting.step.is_some() && setting.step == context.step_at(at) {
            let is_burst_recent = features.went_on.is_some() && setting.burst_end + FAR > at.line;
            undecided = Some(Undecided {
                stream: self.candidate.hit.stream,
                awaits_sign: setting.next_sign.is_none(),
                awaits_stop: setting.next_stop.is_none(),
                burst_end: is_burst_recent.then_some(setting.burst_end),
            });
        }
        Class {
            rule: self.candidate.rule,
            features,
            undecided,
        }
    }
}

#[derive(Default)]
struct Told {
    cursors: FxHashMap<(usize, Stream), usize>,
}

impl Told {
    /// Moves a stream's cursor to `end`, and returns where it was.
    fn advance(&mut self, step: usize, stream: Stream, end: usize) -> usize {
        if self.cursors.len() >= MOST_CURSORS {
            self.cursors.clear();
        }
        self.cursors.insert((step, stream), end).unwrap_or(0)
    }
}
