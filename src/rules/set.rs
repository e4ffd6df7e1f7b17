//! The set of rules in force.

use std::cmp::Reverse;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::digest::{DigestedRule, RuleClass, RuleOrder, Triggers};
use super::file::{Definitions, Digested};
use super::pattern_source;
use super::prefilter::Prefilter;
use super::recipes::Recipes;
use super::rule::{Rule, RuleId};
use super::rule_table::WrittenRule;
use super::wording::Wording;
use crate::line::{Layers, Line};

const BUILT_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rules.digest"));

/// The user's rules, layered over the built-in ones. Each part is prepared on first use.
#[derive(Default)]
pub struct Rules {
    users: Definitions,
    /// Used instead of the built-in rules, to try changes to those without a rebuild (`WHYRED_RULES`).
    overrides: Option<Definitions>,
    checkout: Option<Box<CheckoutFile>>,
    prepared: OnceLock<PreparedRules>,
    wording: OnceLock<Wording>,
    recipes: OnceLock<Recipes>,
}

/// A rule file that came with the checkout, and the rules that would apply without it.
pub struct CheckoutFile {
    pub path: String,
    pub rules_without_it: Rules,
}

struct PreparedRules {
    /// In the order in which they are tried.
    slots: Vec<RuleSlot>,
    prefilter: Prefilter,
}

struct RuleSlot {
    order: RuleOrder,
    /// A built-in rule is parsed from `json` on first use. A log needs few of them.
    rule: OnceLock<Box<Rule>>,
    json: &'static str,
}

/// A rule that matches a line. `start` is the offset after the layers that were taken off for it to match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub rule: RuleId,
    pub start: usize,
    pub layers: Layers,
}

impl Match {
    /// Whether the rule matches the line without any of its layers.
    pub fn is_bare(self) -> bool {
        self.start == self.layers.level
    }
}

impl Rules {
    pub fn new(users: Definitions) -> Self {
        Self {
            users,
            ..Self::default()
        }
    }

    /// Uses `overrides` in place of the built-in rules.
    pub fn with_overrides(self, overrides: Definitions) -> Self {
        let overrides = Some(overrides);
        Self { overrides, ..self }
    }

    pub fn with_checkout(self, file: CheckoutFile) -> Self {
        let checkout = Some(Box::new(file));
        Self { checkout, ..self }
    }

    pub fn checkout(&self) -> Option<&CheckoutFile> {
        self.checkout.as_deref()
    }

    /// The rules without the checkout's own, whose author could use them to hide a failure.
    pub fn trusted(&self) -> &Self {
        self.checkout().map_or(self, |file| &file.rules_without_it)
    }

    pub fn overrides(&self) -> Option<&Definitions> {
        self.overrides.as_ref()
    }

    #[inline]
    fn prepared(&self) -> &PreparedRules {
        self.prepared.get_or_init(|| {
            let mut sources = self.standard_rules();
            add_user_rules(&mut sources, &self.users.rules);
            PreparedRules::new(sources)
        })
    }

    /// The overrides if there are any, or else the built-in rules.
    fn standard_rules(&self) -> Vec<RuleSource> {
        let Some(overrides) = &self.overrides else {
            let digest: Vec<DigestedRule> =
                postcard::from_bytes(BUILT_IN).expect("a test loads the built-in rules");
            return digest.into_iter().map(RuleSource::BuiltIn).collect();
        };
        let rules = overrides.rules.iter().map(guarded).map(Rule::from);
        rules.map(|rule| RuleSource::Parsed(rule.into())).collect()
    }

    pub(super) fn prefilter(&self) -> &Prefilter {
        &self.prepared().prefilter
    }

    #[inline]
    pub fn wording(&self) -> &Wording {
        self.wording
            .get_or_init(|| Wording::new(&self.users, self.overrides()))
    }

    /// The user's recipes, then the built-in ones.
    pub fn recipes(&self) -> &Recipes {
        self.recipes.get_or_init(|| {
            let mut recipes = self.users.recipes.clone();
            match &self.overrides {
                Some(overrides) => recipes.append(overrides.recipes.clone()),
                None => recipes.append(Recipes::built_in()),
            }
            recipes
        })
    }

    #[inline]
    pub fn get(&self, id: RuleId) -> &Rule {
        self.prepared().slots[usize::from(id)].rule()
    }

    /// In the order in which they are tried.
    pub fn all(&self) -> impl ExactSizeIterator<Item = &Rule> {
        self.prepared().slots.iter().map(RuleSlot::rule)
    }

    /// The rules from the user's files, in the order in which they are tried.
    pub fn custom(&self) -> impl Iterator<Item = &Rule> {
        let slots = self.prepared().slots.iter();
        let parsed = slots.filter_map(|slot| slot.rule.get());
        parsed.filter(|rule| rule.is_custom).map(Box::as_ref)
    }

    pub fn users(&self) -> &Definitions {
        &self.users
    }

    /// The sizes of the rules' windows, smallest first.
    pub fn windows(&self) -> Vec<u64> {
        let slots = self.prepared().slots.iter();
        let mut sizes: Vec<u64> = slots.filter_map(|slot| slot.order.window).collect();
        sizes.sort_unstable();
        sizes.dedup();
        sizes
    }

    #[inline]
    pub(super) fn order(&self, id: RuleId) -> RuleOrder {
        self.prepared().slots[usize::from(id)].order
    }

    pub fn class(&self, id: RuleId) -> RuleClass {
        self.order(id).class
    }

    /// A test for the ids of the rules that have no window, and for which `is_wanted` holds.
    pub fn unwindowed(&self, is_wanted: impl Fn(&Rule) -> bool) -> impl Fn(RuleId) -> bool {
        move |id| self.order(id).window.is_none() && is_wanted(self.get(id))
    }

    /// Tries one rule on a line.
    #[inline]
    pub fn try_one(&self, id: RuleId, line: Line) -> Option<Match> {
        let pattern = &self.get(id).pattern;
        let mut starts = line.layers.starts();
        let start = starts.find(|&start| pattern.matches(&line.text[start..]))?;
        Some(Match {
            rule: id,
            start,
            layers: line.layers,
        })
    }
}

impl PreparedRules {
    fn new(mut sources: Vec<RuleSource>) -> Self {
        sources.sort_by_cached_key(|source| {
            let order = source.order();
            let rank = (source.is_users(), order.is_noise, order.precedence);
            (order.class, Reverse(rank))
        });
        Self {
            prefilter: Prefilter::new(sources.iter_mut().map(RuleSource::take_triggers)),
            slots: sources.into_iter().map(RuleSource::into_slot).collect(),
        }
    }
}

impl RuleSlot {
    #[inline]
    fn rule(&self) -> &Rule {
        self.rule.get_or_init(|| {
            let digested: Digested<WrittenRule> =
                serde_json::from_str(self.json).expect("a test loads the built-in rules");
            let mut rule = Rule::from(digested.table);
            rule.pattern.required = digested.required;
            rule.into()
        })
    }
}

/// A rule before it has its place among the others.
enum RuleSource {
    BuiltIn(DigestedRule<'static>),
    Parsed(Box<Rule>),
}

impl RuleSource {
    fn id(&self) -> String {
        match self {
            Self::BuiltIn(rule) => format!("{}/{}", rule.tool, rule.name),
            Self::Parsed(rule) => rule.id(),
        }
    }

    fn is_users(&self) -> bool {
        matches!(self, Self::Parsed(rule) if rule.is_users)
    }

    fn order(&self) -> RuleOrder {
        match self {
            Self::BuiltIn(rule) => rule.order,
            Self::Parsed(rule) => rule.order(),
        }
    }

    fn take_triggers(&mut self) -> Triggers<'_> {
        match self {
            Self::BuiltIn(rule) => std::mem::take(&mut rule.triggers),
            Self::Parsed(rule) => pattern_source::triggers(&rule.pattern.required),
        }
    }

    fn into_slot(self) -> RuleSlot {
        let order = self.order();
        let (rule, json) = match self {
            Self::BuiltIn(digested) => (OnceLock::new(), digested.json),
            Self::Parsed(rule) => (OnceLock::from(rule), ""),
        };
        RuleSlot { order, rule, json }
    }
}

/// A copy whose pattern knows its required literals.
fn guarded(written: &WrittenRule) -> WrittenRule {
    let mut written = written.clone();
    written.pattern.required = pattern_source::required_by(&written.pattern.source);
    written
}

/// A user's rule replaces a built-in one with the same tool and name. Of two such user rules, the later wins.
fn add_user_rules(rules: &mut Vec<RuleSource>, users: &[WrittenRule]) {
    if users.is_empty() {
        return;
    }
    let mut positions: FxHashMap<String, usize> =
        rules.iter().map(RuleSource::id).zip(0..).collect();
    let room = usize::from(RuleId::MAX) - rules.len();
    for written in users.iter().rev().take(room) {
        let written = guarded(written);
        let id = format!("{}/{}", written.tool, written.name);
        match positions.get(&id) {
            Some(&position) if rules[position].is_users() => {}
            Some(&position) => {
                rules[position] = RuleSource::Parsed(written.into_replacement().into())
            }
            None => {
                positions.insert(id, rules.len());
                let rule = Rule {
                    is_users: true,
                    is_custom: true,
                    ..written.into()
                };
                rules.push(RuleSource::Parsed(rule.into()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_orders_each_rule_as_its_table_does() {
        let rules = Rules::default();
        for (id, rule) in (0..).zip(rules.all()) {
            assert_eq!(rules.order(id), rule.order(), "{}", rule.id());
        }
    }
}
