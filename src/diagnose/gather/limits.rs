//! Bounds on a flood of hits: how many are read in full, listed as findings, and marked in the explorer.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::repeats::FindingId;
use crate::line::Position;
use crate::model::{Finding, Headline, Role, Unlisted};
use crate::rules::scan::JobHit;
use crate::rules::{Rule, RuleId};

/// Each rule has this many hits read in any case, so that a flood from one rule hides no other.
const READS_PER_RULE: usize = 10;
/// Each role has at most this many more hits read, however few findings they make.
const READS_PER_ROLE: usize = 20_000;
/// The most headlines of each role, counted separately inside and outside the failing steps.
const MOST_HEADLINES: usize = 100_000;

/// How many findings of a role a job lists.
pub fn most_listed(role: Role) -> usize {
    match role {
        Role::Cause | Role::Error => 200,
        Role::Consequence => 50,
        Role::Warning => 100,
    }
}

pub enum Admission {
    Read,
    /// The hit has the same text as this finding, which was read, so it is only counted.
    CountOn(FindingId),
    Omit,
}

/// Decides which of the hits that cannot be the cause are read in full: warnings, and errors outside the failing steps.
#[derive(Default)]
pub struct ReadBudget {
    read_by_rule: FxHashMap<RuleId, usize>,
    by_role: FxHashMap<Role, RoleUsage>,
    /// The finding that each headline became, by its rule and the hash of its text.
    known: FxHashMap<(RuleId, u32), FindingId>,
}

#[derive(Default)]
struct RoleUsage {
    /// The reads beyond those counted in `read_by_rule`.
    reads: usize,
    findings: FxHashSet<FindingId>,
}

impl ReadBudget {
    pub fn admit(&mut self, hit: JobHit, rule: &Rule, role: Role) -> Admission {
        let read = self.read_by_rule.entry(hit.rule).or_default();
        if *read < READS_PER_RULE {
            *read += 1;
            return Admission::Read;
        }
        if let Some(&finding_id) = self.known.get(&(hit.rule, hit.key)) {
            return Admission::CountOn(finding_id);
        }
        let usage = self.by_role.entry(role).or_default();
        let is_used_up = usage.reads == READS_PER_ROLE || usage.findings.len() >= most_listed(role);
        // A guess that cannot be the cause is never listed.
        if rule.is_guess() || is_used_up {
            return Admission::Omit;
        }
        usage.reads += 1;
        Admission::Read
    }

    /// Records the finding that a hit became, after it was admitted for `role`.
    pub fn remember(&mut self, hit: JobHit, rule: &Rule, role: Role, finding_id: FindingId) {
        if !rule.is_guess() {
            let usage = self.by_role.entry(role).or_default();
            usage.findings.insert(finding_id);
        }
        let depends_only_on_headline =
            rule.details.is_empty() && rule.extent.under.is_none() && rule.extent.grammar.is_none();
        if depends_only_on_headline {
            self.known.insert((hit.rule, hit.key), finding_id);
        }
    }
}

/// Counts the findings that are not listed, and keeps their signatures.
#[derive(Default)]
pub struct Overflow {
    /// How many hits were not read, each of which may be a finding, plus the findings that `trim` cut.
    unread: u64,
    /// The digests of the findings that the shortlist dropped. A set, since a dropped finding may occur again.
    dropped: FxHashSet<u64>,
    /// By signature, the first unlisted error that had a part in the failure.
    errors: BTreeMap<u64, Unlisted>,
}

impl Overflow {
    pub fn add_unread(&mut self) {
        self.unread += 1;
    }

    /// Counts a scored finding that will not be listed.
    pub fn add(&mut self, finding_id: FindingId, finding: &Finding) {
        if !finding.guess {
            self.dropped.insert(finding_id.digest());
            self.keep_signature(finding);
        }
    }

    /// Undoes `add`'s count for a finding that is listed after all, or was retracted.
    pub fn remove(&mut self, finding_id: FindingId) {
        self.dropped.remove(&finding_id.digest());
    }

    pub fn remove_signature(&mut self, signature: u64) {
        self.errors.remove(&signature);
    }

    fn keep_signature(&mut self, finding: &Finding) {
        if finding.role == Role::Error && !finding.is_incidental() {
            self.errors.entry(finding.signature).or_insert(Unlisted {
                signature: finding.signature,
                fingerprint: finding.fingerprint,
                log: finding.extent.log,
                line: finding.line,
            });
        }
    }

    /// Removes the findings that are past the limits from a ranked list.
    pub fn trim(&mut self, findings: &mut Vec<Finding>) {
        let mut listed: BTreeMap<Role, usize> = BTreeMap::new();
        findings.retain(|finding| {
            let count = listed.entry(finding.role).or_default();
            *count += 1;
            let has_room = *count <= most_listed(finding.role);
            if !has_room && !finding.guess {
                self.unread += 1;
                self.keep_signature(finding);
            }
            has_room
        });
        if let Some(cause) = findings.first_mut() {
            cause
                .rival
                .take_if(|rival| *rival > most_listed(Role::Error));
        }
    }

    /// How many findings there are besides the listed ones.
    pub fn count(&self) -> u64 {
        self.unread + self.dropped.len() as u64
    }

    /// The errors whose signature none of the `listed` ones has, in order of signature.
    pub fn into_unlisted(mut self, listed: &[Finding]) -> Vec<Unlisted> {
        for finding in listed {
            if finding.role <= Role::Error && !finding.is_incidental() {
                self.errors.remove(&finding.signature);
            }
        }
        self.errors.into_values().collect()
    }
}

/// The lines that the explorer marks and jumps to.
#[derive(Default)]
pub struct Headlines {
    all: Vec<Headline>,
    /// By role, and by whether they are in a failing step.
    counts: FxHashMap<(Role, bool), usize>,
    retracted: FxHashSet<Position>,
}

impl Headlines {
    pub fn add(&mut self, at: Position, role: Role, in_failing_step: bool) {
        let count = self.counts.entry((role, in_failing_step)).or_default();
        if *count < MOST_HEADLINES {
            *count += 1;
            let Position { log, line } = at;
            self.all.push(Headline { log, line, role });
        }
    }

    pub fn retract(&mut self, at: Position) {
        self.retracted.insert(at);
    }

    pub fn into_list(mut self) -> Vec<Headline> {
        self.all.retain(|&Headline { log, line, .. }| {
            !self.retracted.contains(&Position { log, line })
        });
        self.all
    }
}
