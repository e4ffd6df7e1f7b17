//! Decides which of the hits that cannot be the cause are read in full: warnings, and errors outside the failing steps.

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::Candidate;
use crate::model::Role;
use crate::rules::scan::JobHit;
use crate::rules::{Rule, RuleId};

/// Each rule has this many hits read in any case, so that a flood from one rule hides no other.
const READS_PER_RULE: usize = 10;
/// Each role has at most this many more hits read, however few findings they make.
const READS_PER_ROLE: usize = 20_000;

/// A headline, by its rule and the hash of its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HeadlineKey(RuleId, u32);

impl HeadlineKey {
    fn of(hit: JobHit) -> Self {
        Self(hit.rule, hit.key)
    }
}

pub enum Admission {
    Read,
    /// The hit has the same text as one that was read, so it is only counted.
    Repeat(HeadlineKey),
    Omit,
}

#[derive(Clone, Default)]
pub struct ReadBudget {
    read_by_rule: FxHashMap<RuleId, usize>,
    by_role: FxHashMap<Role, RoleUsage>,
    known: FxHashSet<HeadlineKey>,
}

#[derive(Clone, Default)]
struct RoleUsage {
    /// The reads beyond those counted in `read_by_rule`.
    reads: usize,
    /// The dedup key and the source line of each finding.
    findings: FxHashSet<(u64, Option<u32>)>,
}

impl ReadBudget {
    pub fn admit(&mut self, hit: JobHit, rule: &Rule, role: Role) -> Admission {
        let read = self.read_by_rule.entry(hit.rule).or_default();
        if *read < READS_PER_RULE {
            *read += 1;
            return Admission::Read;
        }
        if self.known.contains(&HeadlineKey::of(hit)) {
            return Admission::Repeat(HeadlineKey::of(hit));
        }
        let usage = self.by_role.entry(role).or_default();
        let is_used_up =
            usage.reads == READS_PER_ROLE || usage.findings.len() >= role.most_listed();
        // A guess that cannot be the cause is never listed.
        if rule.is_guess() || is_used_up {
            return Admission::Omit;
        }
        usage.reads += 1;
        Admission::Read
    }

    /// Records the candidate that a hit became, after it was admitted for `role`. Returns the key by which its repeats
    /// will be counted, if any.
    pub fn remember(
        &mut self,
        hit: JobHit,
        rule: &Rule,
        role: Role,
        candidate: &Candidate,
    ) -> Option<HeadlineKey> {
        if !rule.is_guess() {
            let findings = &mut self.by_role.entry(role).or_default().findings;
            findings.insert((candidate.dedup_key, candidate.source_line));
        }
        let depends_only_on_headline =
            rule.details.is_empty() && rule.extent.under.is_none() && rule.extent.grammar.is_none();
        if !depends_only_on_headline {
            return None;
        }
        self.known.insert(HeadlineKey::of(hit));
        Some(HeadlineKey::of(hit))
    }
}
