//! Merges candidates into one finding: repeats, the matches of a `once` rule, and cascades of template errors.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::test_linker::{ReasonId, Superseded};
use crate::diagnose::extract::{Candidate, MOST_ITEMS};
use crate::line::Position;
use crate::model::{Finding, Kind, Location, Occurrence, Role, Target};
use crate::rules::{Once, RuleId, Rules};

const MOST_REPEATS: usize = 100;
const MOST_FINGERPRINTS: usize = 100;
const MOST_TARGETS: usize = 100_000;
/// Matches of a `once` rule at most this many lines apart have one extent.
const GAP: u64 = 3;

/// Candidates with the same id are merged into one finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FindingId {
    dedup_key: u64,
    role: Role,
    source_line: Option<u32>,
}

impl FindingId {
    pub fn of(candidate: &Candidate) -> Self {
        Self {
            dedup_key: candidate.dedup_key,
            role: candidate.finding.role,
            source_line: candidate.source_line,
        }
    }

    /// A hash that is a third of the id's size, for when millions are kept.
    pub fn digest(self) -> u64 {
        FxBuildHasher.hash_one(self)
    }
}

/// The key under which the matches of `once` rules are merged.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Series {
    kind: Kind,
    name: Option<String>,
    once: Once,
    /// Keeps new errors out of a finding that a passing run has too.
    in_passing_run: bool,
}

/// A candidate that is to be merged into its finding.
pub struct Newcomer<'a> {
    pub candidate: &'a Candidate,
    /// Set if the candidate is a test's reason.
    pub reason: Option<ReasonId>,
    pub in_passing_run: bool,
}

/// The finding that a candidate was merged into, and how.
pub struct Added {
    pub finding_id: FindingId,
    /// The finding's signature, which may differ from the candidate's.
    pub signature: u64,
    pub kind: OccurrenceKind,
}

#[derive(PartialEq, Eq)]
pub enum OccurrenceKind {
    /// A separate occurrence, which may be the one to show.
    Own,
    /// A summary line for an error that the finding reports in full.
    Mention,
    /// A match of a `once` rule that extended the occurrence above it.
    Joined,
}

#[derive(Clone, Default)]
pub struct Repeats {
    groups: FxHashMap<FindingId, RepeatGroup>,
    open_series: FxHashMap<Series, FindingId>,
}

impl Repeats {
    pub fn add(&mut self, rules: &Rules, newcomer: Newcomer, superseded: &Superseded) -> Added {
        let Newcomer {
            candidate,
            reason,
            in_passing_run,
        } = newcomer;
        let rule = rules.get(candidate.rule);
        let finding = &candidate.finding;
        if finding.role == Role::Consequence {
            self.open_series
                .retain(|series, _| series.once == Once::Job);
        }

        let mut finding_id = FindingId::of(candidate);
        let mut follows_in_series = false;
        if let Some(once) = rule.once {
            let series = Series {
                kind: rule.kind,
                name: rule.series.clone(),
                once,
                in_passing_run,
            };
            follows_in_series = self.open_series.contains_key(&series);
            finding_id = *self.open_series.entry(series).or_insert(finding_id);
        }

        let group = self.groups.get_mut(&finding_id);
        let kind = match group.filter(|group| !group.is_superseded(superseded)) {
            Some(group) if follows_in_series => group.add_to_series(finding),
            Some(group) if rule.sums_up(rules.get(group.rule)) => OccurrenceKind::Mention,
            Some(group) if !rules.get(group.rule).sums_up(rule) => group.add(finding),
            // The first occurrence, or a full report that replaces a summary line of the same failure.
            _ => {
                self.groups.insert(finding_id, RepeatGroup::new(candidate));
                OccurrenceKind::Own
            }
        };
        let mut signature = finding.signature;
        if let Some(group) = self.groups.get_mut(&finding_id) {
            group.add_lists(finding, reason);
            signature = group.signature;
        }
        Added {
            finding_id,
            signature,
            kind,
        }
    }

    pub fn add_target(&mut self, finding_id: FindingId, target: Target) {
        if let Some(group) = self.groups.get_mut(&finding_id) {
            group.add_target(target, None);
        }
    }

    /// Counts an occurrence that was not read. Returns whether its finding is still held.
    pub fn count_unread(&mut self, finding_id: FindingId) -> bool {
        let Some(group) = self.groups.get_mut(&finding_id) else {
            return false;
        };
        group.count += 1;
        true
    }

    /// Whether a candidate still stands for its finding. A mention does not, once the full report has come. Nor does any
    /// candidate, once all of the finding's tests have better reasons.
    pub fn is_current(
        &self,
        finding_id: FindingId,
        finding: &Finding,
        superseded: &Superseded,
    ) -> bool {
        let Some(group) = self.groups.get(&finding_id) else {
            return false;
        };
        let first = group.occurrences[0].extent;
        Position::start_of(finding.extent) >= Position::start_of(first)
            && !group.is_superseded(superseded)
    }

    /// Forgets a finding. Returns whether it was held.
    pub fn forget(&mut self, finding_id: FindingId) -> bool {
        self.groups.remove(&finding_id).is_some()
    }

    /// Gives the occurrence that is `shown` the count, targets and positions of all the others.
    pub fn merge_into(
        &mut self,
        finding_id: FindingId,
        superseded: &Superseded,
        shown: &mut Finding,
    ) {
        let Some(group) = self.groups.remove(&finding_id) else {
            return;
        };
        shown.signature = group.signature;
        shown.fingerprint = group.fingerprints.into_iter().fold(0, u64::wrapping_add);
        shown.items = group.items;
        let linked = group.targets.len();
        let standing = group
            .targets
            .into_iter()
            .filter(|linked| !superseded.holds(linked.reason));
        let targets: Vec<Target> = standing.map(|linked| linked.target).collect();
        shown.count = group.count - (linked - targets.len()) as u64;
        // The target whose lines are shown stays first.
        shown.targets.truncate(1);
        shown.targets.retain(|own| targets.contains(own));
        shown.targets.extend(targets);
        let mut seen = FxHashSet::default();
        shown.targets.retain(|target| seen.insert(target.clone()));
        let shown_start = Position::start_of(shown.extent);
        for occurrence in group.occurrences {
            let is_shown = Position::start_of(occurrence.extent) == shown_start
                && occurrence.line == shown.line;
            if is_shown {
                shown.extent = occurrence.extent;
            } else {
                shown.repeats.push(occurrence);
            }
        }
    }
}

/// All the occurrences of one finding.
#[derive(Clone)]
struct RepeatGroup {
    rule: RuleId,
    /// The first occurrence's signature.
    signature: u64,
    /// The distinct fingerprints. Past the limit, each new one is summed into the last.
    fingerprints: Vec<u64>,
    targets: Vec<LinkedTarget>,
    items: Vec<String>,
    count: u64,
    /// The first few occurrences, in order. Never empty.
    occurrences: Vec<Occurrence>,
    /// The index of the latest `OccurrenceKind::Own`, if there was room to list it.
    latest_own: Option<usize>,
}

#[derive(Clone)]
struct LinkedTarget {
    target: Target,
    /// For a test: the reason that the link stands or falls with.
    reason: Option<ReasonId>,
}

impl RepeatGroup {
    fn new(candidate: &Candidate) -> Self {
        Self {
            rule: candidate.rule,
            signature: candidate.finding.signature,
            fingerprints: Vec::new(),
            targets: Vec::new(),
            items: Vec::new(),
            count: 1,
            occurrences: vec![candidate.finding.occurrence()],
            latest_own: Some(0),
        }
    }

    fn is_superseded(&self, superseded: &Superseded) -> bool {
        let mut latest_first = self.targets.iter().rev();
        !self.targets.is_empty() && latest_first.all(|linked| superseded.holds(linked.reason))
    }

    fn add_lists(&mut self, finding: &Finding, reason: Option<ReasonId>) {
        self.add_fingerprint(finding.fingerprint);
        for target in &finding.targets {
            self.add_target(target.clone(), reason);
        }
        for item in &finding.items {
            if self.items.len() < MOST_ITEMS && !self.items.contains(item) {
                self.items.push(item.clone());
            }
        }
    }

    fn add_fingerprint(&mut self, fingerprint: u64) {
        if self.fingerprints.contains(&fingerprint) {
            return;
        }
        match self.fingerprints.get_mut(MOST_FINGERPRINTS - 1) {
            Some(last) => *last = last.wrapping_add(fingerprint),
            None => self.fingerprints.push(fingerprint),
        }
    }

    fn add_target(&mut self, target: Target, reason: Option<ReasonId>) {
        let is_repeat = reason.is_none()
            && self
                .targets
                .last()
                .is_some_and(|last| last.target == target);
        if self.targets.len() < MOST_TARGETS && !is_repeat {
            self.targets.push(LinkedTarget { target, reason });
        }
    }

    fn add(&mut self, finding: &Finding) -> OccurrenceKind {
        self.latest_own = self.record(finding);
        OccurrenceKind::Own
    }

    fn add_to_series(&mut self, finding: &Finding) -> OccurrenceKind {
        let Some(latest) = self.latest_own else {
            return self.add(finding);
        };
        let extent = &mut self.occurrences[latest].extent;
        if extent.log != finding.extent.log || finding.extent.first > extent.last + GAP {
            return self.add(finding);
        }
        extent.last = extent.last.max(finding.extent.last);
        self.record(finding);
        OccurrenceKind::Joined
    }

    /// Counts an occurrence. Returns its position, if there is room to list it.
    fn record(&mut self, finding: &Finding) -> Option<usize> {
        self.count += 1;
        if self.occurrences.len() > MOST_REPEATS {
            return None;
        }
        self.occurrences.push(finding.occurrence());
        Some(self.occurrences.len() - 1)
    }
}

/// Merges the errors that one mistake sets off in a library's templates.
#[derive(Clone, Default)]
pub struct TemplateCascades {
    latest: Option<Cascade>,
}

/// A compile error, with the errors in library headers that directly follow it.
#[derive(Clone)]
struct Cascade {
    dedup_key: u64,
    location: Option<Location>,
    end: Position,
}

impl TemplateCascades {
    /// Joins a candidate to the cascade above it, or starts a new one. A compiler prints the chain of instantiations
    /// only for the first error in a template.
    pub fn join(&mut self, candidate: &mut Candidate) {
        let finding = &mut candidate.finding;
        if finding.kind != Kind::Compile || finding.role != Role::Error {
            return;
        }
        let end = Position::end_of(finding.extent);
        if let Some(cascade) = &mut self.latest
            && candidate.is_in_library
            && cascade.end.log == end.log
            && finding.extent.first <= cascade.end.line + 1
        {
            candidate.dedup_key = cascade.dedup_key;
            finding.location.clone_from(&cascade.location);
            candidate.source_line = finding.source_line();
            candidate.unit = None;
            cascade.end = end;
        } else if candidate.is_instantiation || !candidate.is_in_library {
            self.latest = Some(Cascade {
                dedup_key: candidate.dedup_key,
                location: finding.location.clone(),
                end,
            });
        }
    }
}
