//! Which of the hits that cannot be the cause are read in full: warnings, and what is outside the failing steps.

use rustc_hash::{FxHashMap, FxHashSet};

use super::overflow::most_listed;
use super::repeats::Identity;
use crate::model::Role;
use crate::rules::scan::JobHit;
use crate::rules::{Rule, RuleId};

/// Each rule has this many read, so that a flood from one hides no other.
const EACH_RULE: usize = 10;
/// Each role has at most this many more read, however few findings they make.
const EACH_ROLE: usize = 20_000;

pub enum Admission {
    Read,
    /// It has the same text as a finding that was read.
    CountOn(Identity),
    Omit,
}

#[derive(Default)]
pub struct Allowance {
    read_by_rule: FxHashMap<RuleId, usize>,
    by_role: FxHashMap<Role, Spent>,
    known: FxHashMap<HeadlineText, Identity>,
}

#[derive(Default)]
struct Spent {
    /// Beyond those of `read_by_rule`.
    reads: usize,
    findings: FxHashSet<Identity>,
}

#[derive(PartialEq, Eq, Hash)]
struct HeadlineText {
    rule: RuleId,
    key: u32,
}

impl HeadlineText {
    fn of(hit: JobHit) -> Self {
        Self {
            rule: hit.rule,
            key: hit.key,
        }
    }
}

impl Allowance {
    pub fn admit(&mut self, hit: JobHit, rule: &Rule, role: Role) -> Admission {
        let read = self.read_by_rule.entry(hit.rule).or_default();
        if *read < EACH_RULE {
            *read += 1;
            return Admission::Read;
        }
        if let Some(&identity) = self.known.get(&HeadlineText::of(hit)) {
            return Admission::CountOn(identity);
        }
        let spent = self.by_role.entry(role).or_default();
        let is_used_up = spent.reads == EACH_ROLE || spent.findings.len() >= most_listed(role);
        // A guess that cannot be the cause is never listed.
        if rule.guesses() || is_used_up {
            return Admission::Omit;
        }
        spent.reads += 1;
        Admission::Read
    }

    /// Notes the finding that a hit became, which was admitted for `role`.
    pub fn remember(&mut self, hit: JobHit, rule: &Rule, role: Role, identity: Identity) {
        if !rule.guesses() {
            let spent = self.by_role.entry(role).or_default();
            spent.findings.insert(identity);
        }
        let is_told_by_headline =
            rule.details.is_empty() && rule.reach.under.is_none() && rule.reach.grammar.is_none();
        if is_told_by_headline {
            self.known.insert(HeadlineText::of(hit), identity);
        }
    }
}
