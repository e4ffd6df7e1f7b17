//! All that is kept of a flood beyond its shortlist: a count, the errors' signatures, and the lines to mark.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::repeats::FindingId;
use super::shortlist::Shortlisted;
use super::test_linker::{ReasonId, Superseded};
use crate::line::Position;
use crate::model::{Finding, Headline, Role, Score, Tier, Unlisted};

/// The most headlines of each role, counted separately inside and outside the failing steps.
const MOST_HEADLINES: usize = 100_000;

/// Counts the findings that are not listed, and keeps their signatures.
#[derive(Clone, Default)]
pub struct Overflow {
    /// How many hits were not read. Each may be a finding.
    unread: u64,
    /// The digests of the findings that the shortlist dropped. A set, since a dropped finding may occur again.
    dropped: SharedSet<u64>,
    /// The digests of the findings that the shortlist has at its end.
    kept: FxHashSet<u64>,
    /// By signature, the first unlisted error that had a part in the failure.
    errors: SharedSet<Unlisted>,
}

/// The findings of a job that its list has no room for.
pub struct Omitted {
    pub count: u64,
    /// The errors whose signature none of the listed ones has, in order of signature.
    pub errors: Vec<Unlisted>,
}

impl Overflow {
    pub fn add_unread(&mut self) {
        self.unread += 1;
    }

    /// Counts a finding that the shortlist has dropped.
    pub fn add_dropped(&mut self, entry: &Shortlisted, score: &Score) {
        let finding = &entry.candidate.finding;
        if !finding.guess {
            self.dropped.add(entry.finding_id.digest(), entry.reason);
            self.keep_signature(finding, score, entry.reason);
        }
    }

    pub fn note_kept(&mut self, finding_id: FindingId) {
        self.kept.insert(finding_id.digest());
    }

    fn keep_signature(&mut self, finding: &Finding, score: &Score, reason: Option<ReasonId>) {
        if finding.role == Role::Error && score.tier() != Tier::Incidental {
            let error = Unlisted {
                signature: finding.signature,
                fingerprint: finding.fingerprint,
                log: finding.extent.log,
                line: finding.line,
            };
            self.errors.add(error, reason);
        }
    }

    /// Removes the findings that are past the limits from a ranked list.
    pub fn trim(mut self, findings: &mut Vec<Finding>, superseded: &Superseded) -> Omitted {
        let mut listed: BTreeMap<Role, usize> = BTreeMap::new();
        let mut cut = 0;
        findings.retain(|finding| {
            let count = listed.entry(finding.role).or_default();
            *count += 1;
            let has_room = *count <= finding.role.most_listed();
            if !has_room && !finding.guess {
                cut += 1;
                self.keep_signature(finding, &finding.score, None);
            }
            has_room
        });
        if let Some(cause) = findings.first_mut() {
            cause
                .rival
                .take_if(|rival| *rival > Role::Error.most_listed());
        }

        let dropped = self.dropped.standing(superseded);
        let is_dropped = |digest: &&u64| dropped.binary_search(digest).is_ok();
        let dropped = dropped.len() - self.kept.iter().filter(is_dropped).count();
        let has_part = |finding: &&Finding| finding.role <= Role::Error && !finding.is_incidental();
        let signatures = findings
            .iter()
            .filter(has_part)
            .map(|listed| listed.signature);
        let signatures: FxHashSet<u64> = signatures.collect();
        let mut errors = self.errors.standing(superseded);
        errors.retain(|error| !signatures.contains(&error.signature));
        Omitted {
            count: self.unread + cut + dropped as u64,
            errors,
        }
    }
}

/// The lines that the explorer marks and jumps to.
#[derive(Clone, Default)]
pub struct Headlines {
    all: SharedSet<Headline>,
    /// By role, and by whether they are in a failing step.
    counts: FxHashMap<(Role, bool), usize>,
}

impl Headlines {
    pub fn add(
        &mut self,
        at: Position,
        role: Role,
        in_failing_step: bool,
        reason: Option<ReasonId>,
    ) {
        let count = self.counts.entry((role, in_failing_step)).or_default();
        if *count < MOST_HEADLINES {
            *count += 1;
            let Position { log, line } = at;
            self.all.add(Headline { log, line, role }, reason);
        }
    }

    /// In the order of their lines.
    pub fn standing(&self, superseded: &Superseded) -> Vec<Headline> {
        self.all.standing(superseded)
    }
}

/// Of the members of a set that have one key, the first stays.
trait Keyed: Copy {
    type Key: Ord;

    fn key(&self) -> Self::Key;
}

impl Keyed for u64 {
    type Key = u64;

    fn key(&self) -> u64 {
        *self
    }
}

impl Keyed for Unlisted {
    type Key = u64;

    fn key(&self) -> u64 {
        self.signature
    }
}

impl Keyed for Headline {
    type Key = (Position, Role);

    fn key(&self) -> Self::Key {
        let Self { log, line, role } = *self;
        (Position { log, line }, role)
    }
}

/// A set that only grows, and that is cheap to clone for a checkpoint: all but its newest members are shared.
#[derive(Clone)]
struct SharedSet<T> {
    /// Each run is sorted, and is less than half as long as the one before.
    runs: Vec<Arc<Vec<Member<T>>>>,
    newest: Vec<Member<T>>,
}

#[derive(Clone, Copy)]
struct Member<T> {
    value: T,
    /// The test's reason that the value stands or falls with.
    reason: Option<ReasonId>,
}

impl<T> Default for SharedSet<T> {
    fn default() -> Self {
        Self {
            runs: Vec::new(),
            newest: Vec::new(),
        }
    }
}

impl<T: Keyed> SharedSet<T> {
    const SHORTEST_RUN: usize = 1024;

    fn add(&mut self, value: T, reason: Option<ReasonId>) {
        self.newest.push(Member { value, reason });
        if self.newest.len() < Self::SHORTEST_RUN {
            return;
        }
        let mut run = std::mem::take(&mut self.newest);
        while let Some(earlier) = self.runs.pop_if(|earlier| earlier.len() <= 2 * run.len()) {
            let later = std::mem::replace(&mut run, Arc::unwrap_or_clone(earlier));
            run.extend(later);
        }
        // The stable sort merges sorted runs in linear time.
        run.sort_by_key(|member| member.value.key());
        run.dedup_by_key(|member| (member.value.key(), member.reason));
        self.runs.push(run.into());
    }

    /// The values that no better reason has replaced, sorted by key.
    fn standing(&self, superseded: &Superseded) -> Vec<T> {
        let runs = self
            .runs
            .iter()
            .map(|run| &run[..])
            .chain([&self.newest[..]]);
        let mut values = Vec::with_capacity(runs.clone().map(<[_]>::len).sum());
        for run in runs {
            let standing = run.iter().filter(|member| !superseded.holds(member.reason));
            values.extend(standing.map(|member| member.value));
        }
        values.sort_by_key(T::key);
        values.dedup_by_key(|value| value.key());
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_set_has_each_value_once_and_its_clone_stays_as_it_was() {
        let mut set = SharedSet::default();
        (0..5000).rev().for_each(|value| set.add(value, None));
        let clone = set.clone();
        (0..9000).for_each(|value| set.add(value, None));
        assert_eq!(
            clone.standing(&Superseded::default()),
            Vec::from_iter(0..5000)
        );
        assert_eq!(
            set.standing(&Superseded::default()),
            Vec::from_iter(0..9000)
        );
    }
}
