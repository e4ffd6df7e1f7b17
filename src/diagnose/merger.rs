//! Makes one finding of repeats, of the lines within an extent, and of the matches of a `once` rule.

use rustc_hash::FxHashMap;

use super::extent::Found;
use super::rule::{Meaning, Once, SURE};
use super::rules::{RuleId, Rules};
use crate::model::{Kind, LogId, Role, Span};

const MOST_REPEATS: usize = 100;

#[derive(Default)]
pub struct Merger {
    pub found: Vec<Found>,
    by_identity: FxHashMap<(u64, Role, Option<u32>), usize>,
    /// The open finding of each kind of `once` rule.
    once: FxHashMap<(Kind, Once), usize>,
    /// The extents that later hits may lie in, each with its rule.
    open: Vec<(Span, RuleId, u64)>,
}

impl Merger {
    /// Whether a hit is part of a finding that is already made. A weightier rule's hit stands by itself.
    pub fn covers(&mut self, rules: &Rules, log: LogId, line: u64, id: RuleId) -> bool {
        self.open.retain(|(span, ..)| span.holds(log, line));
        let own = rules.get(id);
        self.open.iter().any(|&(_, rule, stream)| {
            let outer = rules.get(rule);
            let outranks = own.role == Meaning::Error
                && own.weight >= SURE
                && (own.weight > outer.weight || outer.role == Meaning::Warning);
            // Another speaker's lines can lie between those of the extent.
            let may_be_foreign = stream != 0
                && own.role == Meaning::Error
                && own.weight >= outer.weight
                && id != rule;
            !outranks && !may_be_foreign
        })
    }

    /// Returns the position of the finding, and whether this occurrence is a place of its own to go to.
    pub fn add(&mut self, rules: &Rules, new: Found) -> (usize, bool) {
        let (rule, finding) = (rules.get(new.rule), &new.finding);
        self.open.push((finding.extent, new.rule, new.stream));
        if finding.role == Role::Consequence {
            self.once.retain(|(_, once), _| *once == Once::Job);
        }
        let same_command = rule
            .once
            .and_then(|once| self.once.get(&(rule.kind, once)).copied());
        let identity = (
            finding.signature,
            finding.role,
            finding.location.as_ref().and_then(|location| location.line),
        );
        let at = same_command
            .unwrap_or_else(|| *self.by_identity.entry(identity).or_insert(self.found.len()));
        if let Some(once) = rule.once {
            self.once.insert((rule.kind, once), at);
        }
        let Some(known) = self.found.get_mut(at) else {
            self.found.push(new);
            return (at, true);
        };
        // A runner that names a test in passing and then reports on it has one failure.
        let known_rule = rules.get(known.rule);
        if known_rule.summary && known_rule.weight < rule.weight && same_command.is_none() {
            *known = new;
            return (at, true);
        }
        if rule.summary && rule.weight < known_rule.weight && same_command.is_none() {
            return (at, true);
        }
        let first = &mut known.finding;
        first.count += 1;
        let adjoins = same_command.is_some()
            && first.extent.log == finding.extent.log
            && finding.extent.first <= first.extent.last + 3;
        if adjoins {
            first.extent.last = first.extent.last.max(finding.extent.last);
        }
        if first.repeats.len() < MOST_REPEATS {
            first.repeats.push((finding.line, finding.extent));
        }
        (at, !adjoins)
    }
}
