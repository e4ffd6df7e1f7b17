//! The set of rules in force, and which of them a line matches.

use std::sync::OnceLock;

use super::fragments;
use super::prefix::{self, Layers};
use super::rule::{Meaning, Rule};
use super::triggers::Triggers;
use crate::text::literals::{self, AnyOf};

const BUILT_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rules.json"));

pub type RuleId = u16;

pub struct Rules {
    users: Vec<Rule>,
    loaded: OnceLock<Loaded>,
}

struct Loaded {
    /// In the order in which they are tried, each with the literals that a matching line holds besides its triggers.
    rules: Vec<(Vec<AnyOf>, Rule)>,
    /// Finds the most selective literals of all rules at once.
    triggers: Triggers,
    /// A bit for each rule that has no trigger, and so is a candidate for every line.
    always: Vec<u64>,
}

/// Reused between lines.
#[derive(Default)]
pub struct Scratch {
    /// A bit for each rule.
    candidates: Vec<u64>,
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
        Self {
            users,
            loaded: OnceLock::new(),
        }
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
    pub fn matches<'a>(
        &'a self,
        text: &'a str,
        scratch: &'a mut Scratch,
    ) -> impl Iterator<Item = Match> + 'a {
        let (loaded, Scratch { candidates, lower }) = (self.loaded(), scratch);
        candidates.clone_from(&loaded.always);
        loaded.triggers.find(text.as_bytes(), |id| {
            candidates[usize::from(id / 64)] |= 1 << (id % 64)
        });
        lower.clear();

        let mut layers = None;
        let set_bits = |(word, &bits): (u16, &u64)| {
            let left = std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)))
                .take_while(|&bits| bits != 0);
            left.map(move |bits| word * 64 + bits.trailing_zeros() as u16)
        };
        (0..)
            .zip(candidates.iter())
            .flat_map(set_bits)
            .filter_map(move |id| {
                let (required, rule) = &loaded.rules[usize::from(id)];
                let folds_case = rule.pattern.source.starts_with("(?i)");
                if folds_case && lower.is_empty() {
                    *lower = text.to_ascii_lowercase();
                }
                let haystack = if folds_case { lower.as_str() } else { text };
                // Cheaper than the pattern, which in most runs is then never compiled.
                if !required.iter().all(|any_of| {
                    any_of
                        .iter()
                        .any(|literal| haystack.contains(literal.as_str()))
                }) {
                    return None;
                }
                let layers: Layers = *layers.get_or_insert_with(|| prefix::peel(text));
                let start = layers
                    .starts()
                    .find(|&start| rule.pattern.matches(&text[start..]))?;
                Some(Match {
                    rule: id,
                    start,
                    layers,
                })
            })
    }
}

impl Loaded {
    fn new(users: &[Rule]) -> Self {
        let mut rules: Vec<(Vec<AnyOf>, Rule)> =
            serde_json::from_slice(BUILT_IN).expect("a test loads the built-in rules");
        for user in users
            .iter()
            .rev()
            .take(usize::from(RuleId::MAX) - rules.len())
        {
            let own = (
                literals::required(&fragments::expand(&user.pattern.source)),
                user.clone(),
            );
            match rules
                .iter_mut()
                .find(|(_, rule)| (&rule.tool, &rule.name) == (&user.tool, &user.name))
            {
                Some(replaced) if replaced.1.is_users => {}
                Some(replaced) => {
                    *replaced = (
                        own.0,
                        Rule {
                            is_users: false,
                            ..own.1
                        },
                    )
                }
                None => rules.push(own),
            }
        }
        rules.sort_by_key(|(_, rule)| {
            (
                !rule.is_users,
                rule.role != Meaning::Noise,
                std::cmp::Reverse(rule.weight),
            )
        });

        let (mut triggers, mut always) = (Triggers::new(), vec![0; rules.len().div_ceil(64)]);
        for (id, (required, rule)) in (0..).zip(&mut rules) {
            let folds_case = rule.pattern.source.starts_with("(?i)");
            if folds_case {
                required
                    .iter_mut()
                    .flatten()
                    .for_each(|literal| literal.make_ascii_lowercase());
            }
            match required.iter().position(|any_of| {
                any_of
                    .iter()
                    .all(|literal| literal.len() >= Triggers::SHORTEST)
            }) {
                Some(best) => required
                    .remove(best)
                    .iter()
                    .for_each(|literal| triggers.add(literal, folds_case, id)),
                None => always[usize::from(id / 64)] |= 1 << (id % 64),
            }
            // One byte is in nearly every line, and costs as much to look for as the pattern does to fail.
            required.retain(|any_of| any_of.iter().all(|literal| literal.len() > 1));
        }
        Self {
            rules,
            triggers,
            always,
        }
    }
}
