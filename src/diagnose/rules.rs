//! The set of rules in force, and which of them a line matches.

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use rustc_hash::FxHashMap;

use super::fragments;
use super::prefix::{self, Layers};
use super::rule::{Meaning, Rule};
use crate::text::literals::{self, AnyOf};

const BUILT_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rules.json"));

pub type RuleId = u16;

pub struct Rules {
    users: Vec<Rule>,
    loaded: OnceLock<Loaded>,
}

struct Loaded {
    /// In the order in which they are tried, each with the literals that a matching line holds.
    rules: Vec<(Vec<AnyOf>, Rule)>,
    /// Finds the most selective literals of all rules at once.
    triggers: Option<AhoCorasick>,
    triggered: Vec<Vec<RuleId>>,
    /// Rules with no literal, which every line must be tried on.
    always: Vec<RuleId>,
}

/// Reused between lines.
#[derive(Default)]
pub struct Scratch {
    candidates: Vec<RuleId>,
    lower: String,
}

/// A rule that matches a line, and where in the line the text that it matches starts.
#[derive(Clone, Copy)]
pub struct Match {
    pub rule: RuleId,
    pub start: usize,
    pub layers: Layers,
}

impl Rules {
    /// The built-in rules, under the user's own. Nothing is prepared until a line needs it.
    pub fn new(users: Vec<Rule>) -> Self {
        Self { users, loaded: OnceLock::new() }
    }

    fn loaded(&self) -> &Loaded {
        self.loaded.get_or_init(|| Loaded::new(&self.users))
    }

    pub fn get(&self, id: RuleId) -> &Rule {
        &self.loaded().rules[usize::from(id)].1
    }

    pub fn all(&self) -> impl Iterator<Item = &Rule> {
        self.loaded().rules.iter().map(|(_, rule)| rule)
    }

    pub fn users(&self) -> &[Rule] {
        &self.users
    }

    /// The rules that match a line's tagged text, best first.
    pub fn matches<'a>(&'a self, text: &'a str, scratch: &'a mut Scratch) -> impl Iterator<Item = Match> + 'a {
        let (loaded, Scratch { candidates, lower }) = (self.loaded(), scratch);
        candidates.clone_from(&loaded.always);
        for found in loaded.triggers.iter().flat_map(|triggers| triggers.find_overlapping_iter(text)) {
            candidates.extend(&loaded.triggered[found.pattern()]);
        }
        candidates.sort_unstable();
        candidates.dedup();
        lower.clear();

        let layers = if candidates.is_empty() { Layers::default() } else { prefix::peel(text) };
        candidates.iter().filter_map(move |&id| {
            let (required, rule) = &loaded.rules[usize::from(id)];
            let folds_case = rule.pattern.source.starts_with("(?i)");
            if folds_case && lower.is_empty() {
                *lower = text.to_ascii_lowercase();
            }
            let haystack = if folds_case { lower.as_str() } else { text };
            // Cheaper than the pattern, which in most runs is then never compiled.
            if !required.iter().all(|any_of| any_of.iter().any(|literal| haystack.contains(literal.as_str()))) {
                return None;
            }
            let start = layers.starts().find(|&start| rule.pattern.matches(&text[start..]))?;
            Some(Match { rule: id, start, layers })
        })
    }
}

impl Loaded {
    fn new(users: &[Rule]) -> Self {
        let mut rules: Vec<(Vec<AnyOf>, Rule)> =
            serde_json::from_slice(BUILT_IN).expect("a test loads the built-in rules");
        for user in users.iter().rev().take(usize::from(RuleId::MAX) - rules.len()) {
            let own = (literals::required(&fragments::expand(&user.pattern.source)), user.clone());
            match rules.iter_mut().find(|(_, rule)| (&rule.tool, &rule.name) == (&user.tool, &user.name)) {
                Some(replaced) if replaced.1.is_users => {}
                Some(replaced) => *replaced = (own.0, Rule { is_users: false, ..own.1 }),
                None => rules.push(own),
            }
        }
        rules.sort_by_key(|(_, rule)| (!rule.is_users, rule.role != Meaning::Noise, std::cmp::Reverse(rule.weight)));

        let (mut literals, mut triggered, mut always) = (FxHashMap::default(), Vec::<Vec<RuleId>>::new(), Vec::new());
        for (id, (required, rule)) in (0..).zip(&mut rules) {
            if rule.pattern.source.starts_with("(?i)") {
                required.iter_mut().flatten().for_each(|literal| literal.make_ascii_lowercase());
            }
            for literal in required.first().into_iter().flatten() {
                let at = *literals.entry(literal.to_ascii_lowercase()).or_insert(triggered.len());
                triggered.resize(triggered.len().max(at + 1), Vec::new());
                triggered[at].push(id);
            }
            always.extend(required.is_empty().then_some(id));
        }
        let mut literals: Vec<_> = literals.into_iter().collect();
        literals.sort_by_key(|(_, at)| *at);
        let triggers = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .prefilter(false)
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(literals.iter().map(|(literal, _)| literal))
            .ok();
        Self { rules, triggers, triggered, always }
    }
}
