//! The set of rules in force.

use std::cmp::Reverse;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::file::{Definitions, Digested};
use super::pattern_source;
use super::prefilter::Prefilter;
use super::recipes::Recipes;
use super::rule::{Rule, RuleClass, RuleId, RuleRole};
use super::rule_table::WrittenRule;
use super::wording::Wording;
use crate::line::PrefixEnds;

const BUILT_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rules.json"));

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
    rules: Vec<Rule>,
    /// Finds the rules that have no window.
    prefilter: Prefilter,
    windowed: Vec<RuleId>,
}

/// A rule that matches a line. `start` is the offset after the prefixes that were taken off for it to match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub rule: RuleId,
    pub start: usize,
    pub prefix_ends: PrefixEnds,
}

impl Match {
    /// Whether the rule matches the line without any of its prefixes.
    pub fn is_bare(self) -> bool {
        self.start == self.prefix_ends.level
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

    fn prepared(&self) -> &PreparedRules {
        self.prepared
            .get_or_init(|| PreparedRules::new(self.standard_rules(), &self.users.rules))
    }

    /// The overrides if there are any, or else the built-in rules.
    fn standard_rules(&self) -> Vec<Rule> {
        let Some(overrides) = &self.overrides else {
            return built_in();
        };
        overrides
            .rules
            .iter()
            .map(guarded)
            .map(Rule::from)
            .collect()
    }

    /// Finds the rules that have no window.
    pub(super) fn prefilter(&self) -> &Prefilter {
        &self.prepared().prefilter
    }

    /// The rules that have a window.
    pub(super) fn windowed(&self) -> &[RuleId] {
        &self.prepared().windowed
    }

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

    pub fn get(&self, id: RuleId) -> &Rule {
        &self.prepared().rules[usize::from(id)]
    }

    /// In the order in which they are tried.
    pub fn all(&self) -> &[Rule] {
        &self.prepared().rules
    }

    pub fn users(&self) -> &Definitions {
        &self.users
    }

    /// The sizes of the rules' windows, smallest first.
    pub fn windows(&self) -> Vec<u64> {
        let windowed = self.windowed().iter();
        let mut sizes: Vec<u64> = windowed.filter_map(|&id| self.get(id).window).collect();
        sizes.sort_unstable();
        sizes.dedup();
        sizes
    }

    pub fn class(&self, id: RuleId) -> RuleClass {
        self.get(id).role.class()
    }

    /// Tries one rule on a line's tagged text.
    pub fn try_one(&self, id: RuleId, text: &str) -> Option<Match> {
        self.try_at_starts(id, text, self.wording().prefixes.split(text))
    }

    pub(super) fn try_at_starts(
        &self,
        id: RuleId,
        text: &str,
        prefix_ends: PrefixEnds,
    ) -> Option<Match> {
        let pattern = &self.get(id).pattern;
        let start = prefix_ends
            .starts()
            .find(|&start| pattern.matches(&text[start..]))?;
        Some(Match {
            rule: id,
            start,
            prefix_ends,
        })
    }
}

impl PreparedRules {
    fn new(mut rules: Vec<Rule>, users: &[WrittenRule]) -> Self {
        add_user_rules(&mut rules, users);
        rules.sort_by_key(|rule| {
            let is_noise = rule.role == RuleRole::Noise;
            let rank = (rule.is_users, is_noise, rule.precedence);
            (rule.role.class(), Reverse(rank))
        });

        let mut triggered = Vec::new();
        let mut windowed = Vec::new();
        for (id, rule) in (0..=RuleId::MAX).zip(&rules) {
            match rule.window {
                Some(_) => windowed.push(id),
                None => triggered.push((id, &rule.pattern.required)),
            }
        }
        let prefilter = Prefilter::new(triggered);
        Self {
            rules,
            prefilter,
            windowed,
        }
    }
}

fn built_in() -> Vec<Rule> {
    let digest: Vec<Digested<WrittenRule>> =
        serde_json::from_slice(BUILT_IN).expect("a test loads the built-in rules");
    let mut rules = Vec::with_capacity(digest.len());
    for digested in digest {
        let mut rule = Rule::from(digested.table);
        rule.pattern.required = digested.required;
        rules.push(rule);
    }
    rules
}

/// A copy whose pattern knows its required literals.
fn guarded(written: &WrittenRule) -> WrittenRule {
    let mut written = written.clone();
    written.pattern.required = pattern_source::required_by(&written.pattern.source);
    written
}

/// A user's rule replaces a built-in one with the same tool and name. Of two such user rules, the later wins.
fn add_user_rules(rules: &mut Vec<Rule>, users: &[WrittenRule]) {
    if users.is_empty() {
        return;
    }
    let mut positions: FxHashMap<String, usize> = rules.iter().map(Rule::id).zip(0..).collect();
    let room = usize::from(RuleId::MAX) - rules.len();
    for written in users.iter().rev().take(room) {
        let written = guarded(written);
        let id = format!("{}/{}", written.tool, written.name);
        match positions.get(&id) {
            Some(&position) if rules[position].is_users => {}
            Some(&position) => rules[position] = written.into_replacement(),
            None => {
                positions.insert(id, rules.len());
                rules.push(Rule {
                    is_users: true,
                    is_custom: true,
                    ..written.into()
                });
            }
        }
    }
}
