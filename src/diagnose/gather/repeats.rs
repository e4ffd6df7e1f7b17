//! Merges candidates into one finding: repeats, the matches of a `once` rule, and cascades of template errors.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::diagnose::extract::{Candidate, MOST_ITEMS};
use crate::line::Position;
use crate::model::{Finding, Kind, Location, Occurrence, Role, Target};
use crate::rules::{Once, RuleId, Rules};

const MOST_REPEATS: usize = 100;
const MOST_FINGERPRINTS: usize = 100;
const MOST_TARGETS: usize = 100_000;
/// Matches of a `once` rule at most this many lines apart have one extent.
const GAP: u64 = 3;

/// Candidates with one identity are one finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    sameness: u64,
    role: Role,
    source_line: Option<u32>,
}

impl Identity {
    pub fn of(candidate: &Candidate) -> Self {
        Self {
            sameness: candidate.sameness,
            role: candidate.finding.role,
            source_line: candidate.source_line,
        }
    }

    /// A third of the size, for when millions are kept.
    pub fn digest(self) -> u64 {
        FxBuildHasher.hash_one(self)
    }
}

/// The matches of `once` rules that are one finding.
#[derive(PartialEq, Eq, Hash)]
struct Series {
    kind: Kind,
    name: Option<String>,
    once: Once,
    /// What a passing run has too must not take in what is new.
    in_passing_run: bool,
}

/// What a candidate turned out to be.
pub struct Added {
    pub identity: Identity,
    /// Of the finding that it is part of.
    pub signature: u64,
    pub standing: Standing,
}

#[derive(PartialEq, Eq)]
pub enum Standing {
    /// An occurrence of its own, which may be the one to show.
    Own,
    /// It names in passing what the finding reports in full.
    Mention,
    /// It became part of the occurrence above it.
    Joined,
}

#[derive(Default)]
pub struct Repeats {
    tallies: FxHashMap<Identity, Tally>,
    open_series: FxHashMap<Series, Identity>,
}

impl Repeats {
    pub fn add(&mut self, rules: &Rules, candidate: &Candidate, in_passing_run: bool) -> Added {
        let rule = rules.get(candidate.rule);
        let finding = &candidate.finding;
        if finding.role == Role::Consequence {
            self.open_series
                .retain(|series, _| series.once == Once::Job);
        }

        let mut identity = Identity::of(candidate);
        let mut follows_in_series = false;
        if let Some(once) = rule.once {
            let series = Series {
                kind: rule.kind,
                name: rule.series.clone(),
                once,
                in_passing_run,
            };
            follows_in_series = self.open_series.contains_key(&series);
            identity = *self.open_series.entry(series).or_insert(identity);
        }

        let standing = match self.tallies.get_mut(&identity) {
            Some(tally) if follows_in_series => tally.add_to_series(finding),
            Some(tally) if rule.sums_up(rules.get(tally.rule)) => Standing::Mention,
            Some(tally) if !rules.get(tally.rule).sums_up(rule) => tally.add(finding),
            // A runner that names a test in passing and then reports on it has one failure.
            _ => {
                self.tallies.insert(identity, Tally::new(candidate));
                Standing::Own
            }
        };
        let mut signature = finding.signature;
        if let Some(tally) = self.tallies.get_mut(&identity) {
            tally.add_lists(finding);
            signature = tally.signature;
        }
        Added {
            identity,
            signature,
            standing,
        }
    }

    pub fn add_target(&mut self, identity: Identity, target: Target) {
        if let Some(tally) = self.tallies.get_mut(&identity) {
            tally.add_target(target);
        }
    }

    /// Takes a target from a finding. Says whether that leaves nothing of the finding.
    pub fn retract(&mut self, identity: Identity, target: &Target) -> bool {
        let Some(tally) = self.tallies.get_mut(&identity) else {
            return true;
        };
        if let Some(position) = tally.targets.iter().rposition(|listed| listed == target) {
            tally.targets.remove(position);
            tally.count -= 1;
        }
        if !tally.targets.is_empty() {
            return false;
        }
        self.forget(identity)
    }

    /// Counts an occurrence that was not read. Says whether its finding is still held.
    pub fn count_unread(&mut self, identity: Identity) -> bool {
        let Some(tally) = self.tallies.get_mut(&identity) else {
            return false;
        };
        tally.count += 1;
        true
    }

    /// Whether a candidate still stands for its finding. A mention does not, once the full report has come.
    pub fn is_current(&self, identity: Identity, finding: &Finding) -> bool {
        let Some(tally) = self.tallies.get(&identity) else {
            return false;
        };
        let first = tally.occurrences[0].extent;
        Position::start_of(finding.extent) >= Position::start_of(first)
    }

    /// Forgets a finding. Says whether it was held.
    pub fn forget(&mut self, identity: Identity) -> bool {
        self.tallies.remove(&identity).is_some()
    }

    /// Gives the occurrence to be `shown` the count and the places of all the others.
    pub fn merge_into(&mut self, identity: Identity, shown: &mut Finding) {
        let Some(tally) = self.tallies.remove(&identity) else {
            return;
        };
        shown.signature = tally.signature;
        shown.fingerprint = tally.fingerprints.into_iter().fold(0, u64::wrapping_add);
        shown.items = tally.items;
        // The target whose lines are shown stays first.
        shown.targets.truncate(1);
        shown.targets.retain(|own| tally.targets.contains(own));
        shown.targets.extend(tally.targets);
        let mut seen = FxHashSet::default();
        shown.targets.retain(|target| seen.insert(target.clone()));
        shown.count = tally.count;
        let shown_start = Position::start_of(shown.extent);
        for occurrence in tally.occurrences {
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
struct Tally {
    rule: RuleId,
    /// Of the first of them.
    signature: u64,
    /// Each once. The last also stands for those past the limit.
    fingerprints: Vec<u64>,
    targets: Vec<Target>,
    items: Vec<String>,
    count: u64,
    /// The first few, in order. Never empty.
    occurrences: Vec<Occurrence>,
    /// The position of the latest one that stands by itself, if it is listed.
    latest_own: Option<usize>,
}

impl Tally {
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

    fn add_lists(&mut self, finding: &Finding) {
        self.add_fingerprint(finding.fingerprint);
        for target in &finding.targets {
            self.add_target(target.clone());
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

    fn add_target(&mut self, target: Target) {
        if self.targets.len() < MOST_TARGETS && self.targets.last() != Some(&target) {
            self.targets.push(target);
        }
    }

    fn add(&mut self, finding: &Finding) -> Standing {
        self.latest_own = self.record(finding);
        Standing::Own
    }

    fn add_to_series(&mut self, finding: &Finding) -> Standing {
        let Some(latest) = self.latest_own else {
            return self.add(finding);
        };
        let extent = &mut self.occurrences[latest].extent;
        if extent.log != finding.extent.log || finding.extent.first > extent.last + GAP {
            return self.add(finding);
        }
        extent.last = extent.last.max(finding.extent.last);
        self.record(finding);
        Standing::Joined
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

#[derive(Default)]
pub struct Mistakes {
    latest: Option<Mistake>,
}

/// A compile error, which the errors in libraries right below it may follow from.
struct Mistake {
    sameness: u64,
    location: Option<Location>,
    end: Position,
}

impl Mistakes {
    /// Joins a candidate to the mistake above it, or notes it as a new one. A compiler tells how it got into a template
    /// only for the first of the errors there.
    pub fn join(&mut self, candidate: &mut Candidate) {
        let finding = &mut candidate.finding;
        if finding.kind != Kind::Compile || finding.role != Role::Error {
            return;
        }
        let end = Position::end_of(finding.extent);
        if let Some(mistake) = &mut self.latest
            && candidate.is_in_library
            && mistake.end.log == end.log
            && finding.extent.first <= mistake.end.line + 1
        {
            candidate.sameness = mistake.sameness;
            finding.location.clone_from(&mistake.location);
            candidate.source_line = finding.source_line();
            candidate.unit = None;
            mistake.end = end;
        } else if candidate.is_instantiation || !candidate.is_in_library {
            self.latest = Some(Mistake {
                sameness: candidate.sameness,
                location: finding.location.clone(),
                end,
            });
        }
    }
}
