//! The facts of a job's set-up, and their changes between two jobs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};

use super::flags::{FlagCounts, FlagReader};
use crate::line::BlockText;
use crate::model::{Fact, FactChange, FactKind, Job, Span};
use crate::rules::{FoundPhrase, JobText, PhraseRole, Rules, Wording};

const MOST_NAMES: usize = 50_000;
const MOST_VALUES_OF_ONE: usize = 16;
const LONGEST_TEXT: usize = 200;

const MACHINE: &str = "machine";
const FLAG: &str = "compiler flag";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    /// In the order in which they are listed. Facts of one name stand together, in the log's order.
    all: Vec<Arc<Fact>>,
    /// The sorted hashes of the flags that are too rare to be facts. The job does not lack them.
    rare_flags: Box<[u64]>,
}

/// The values of the facts of one name.
struct Values<'a> {
    first: &'a Fact,
    /// A build may use several versions, or upgrade as it goes.
    all: BTreeSet<&'a str>,
}

impl Facts {
    /// The facts that the job's first `most_lines` lines show.
    pub fn read(text: JobText, rules: &Rules, mut most_lines: u64) -> Self {
        let wording = rules.wording();
        let mut by_name: BTreeMap<(FactKind, String), Vec<Fact>> = BTreeMap::new();
        let mut flags = FlagCounts::default();
        for &span in &text.job.spans {
            let last = span.last.min(span.first.saturating_add(most_lines) - 1);
            let span = Span { last, ..span };
            most_lines -= span.lines();
            let find = |block_text: &BlockText| facts_in(block_text, wording);
            text.scan_blocks(span, find, |_, (facts, in_block)| {
                flags.add(in_block);
                for fact in facts {
                    add(fact, &mut by_name);
                }
            });
        }
        let (usual, rare) = flags.by_use();
        let flags = usual
            .iter()
            .map(|flag| new_fact(FactKind::Flag, FLAG, flag));
        let all = by_name.into_values().flatten().chain(flags);
        let mut rare_flags = Box::from_iter(rare.iter().map(|flag| FxBuildHasher.hash_one(flag)));
        rare_flags.sort_unstable();
        Self::sorted(all.map(Arc::new).collect(), rare_flags)
    }

    fn sorted(mut all: Vec<Arc<Fact>>, rare_flags: Box<[u64]>) -> Self {
        all.sort_by_key(|fact| (fact.kind, Reverse(fact.precedence)));
        all.shrink_to_fit();
        Self { all, rare_flags }
    }

    pub fn has_rare_flag(&self, flag: &str) -> bool {
        self.rare_flags
            .binary_search(&FxBuildHasher.hash_one(flag))
            .is_ok()
    }

    /// Adds the job's name and axes, and the machine that its CI's API names.
    pub fn with_those_of(self, job: &Job) -> Self {
        let mut facts = self.all;
        if let Some(machine) = &job.machine {
            // A job whose log is not fetched has only the API's spelling.
            facts.retain(|fact| fact.name != MACHINE);
            facts.insert(0, new_fact(FactKind::Machine, MACHINE, machine).into());
        }
        for (number, axis) in (1..).zip(job.axes.iter()) {
            let name = axis
                .name
                .clone()
                .unwrap_or_else(|| format!("axis {number}"));
            facts.push(new_fact(FactKind::Axis, &name, &axis.value).into());
        }
        facts.push(new_fact(FactKind::Job, "job", &job.name).into());
        Self::sorted(facts, self.rare_flags)
    }

    /// Replaces each fact with its equal in `known`, since the jobs of a long history have the same few.
    pub fn share_with(&mut self, known: &mut FxHashSet<Arc<Fact>>) {
        for fact in &mut self.all {
            match known.get(fact) {
                Some(equal) => *fact = equal.clone(),
                None => drop(known.insert(fact.clone())),
            }
        }
    }

    pub fn all(&self) -> &[Arc<Fact>] {
        &self.all
    }

    fn of_kind(&self, kind: FactKind) -> &[Arc<Fact>] {
        let first = self.all.partition_point(|fact| fact.kind < kind);
        let end = self.all.partition_point(|fact| fact.kind <= kind);
        &self.all[first..end]
    }

    /// Keyed by normalised name.
    fn values_by_name(&self, kind: FactKind) -> BTreeMap<String, Values<'_>> {
        let mut by_name = BTreeMap::new();
        for first in self.of_kind(kind) {
            let all = BTreeSet::new();
            let values = by_name.entry(normalised(&first.name));
            let values = values.or_insert(Values { first, all });
            values.all.insert(&first.value);
        }
        by_name
    }

    /// The facts of one kind that differ. Names in the `cause`'s text come first, then images and toolchains.
    ///
    /// A name that only one job has is no change: the other may have had it in a cache, or have stopped sooner.
    pub fn changes_since(&self, earlier: &Self, kind: FactKind, cause: &str) -> Vec<FactChange> {
        if self.of_kind(kind) == earlier.of_kind(kind) {
            return Vec::new();
        }
        let cause = normalised(cause);
        let earlier_values = earlier.values_by_name(kind);
        let mut changes = Vec::new();
        for (key, now) in self.values_by_name(kind) {
            let Some(then) = earlier_values.get(&key) else {
                continue;
            };
            let before = only_in(then, &now, self);
            let after = only_in(&now, then, earlier);
            // A flag may come or go by itself, but a version is only replaced.
            let is_change = match kind {
                FactKind::Flag => !before.is_empty() || !after.is_empty(),
                _ => !before.is_empty() && !after.is_empty(),
            };
            if is_change {
                let change = FactChange {
                    name: now.first.name.clone(),
                    before,
                    after,
                    is_named: kind == FactKind::Version && is_named_in(&cause, &key),
                };
                changes.push((change, now.first.precedence));
            }
        }
        changes.sort_by_key(|(change, precedence)| Reverse((change.is_named, *precedence)));
        changes.into_iter().map(|(change, _)| change).collect()
    }
}

fn new_fact(kind: FactKind, name: &str, value: &str) -> Fact {
    Fact {
        kind,
        name: name.to_owned(),
        value: value.to_owned(),
        precedence: 0,
    }
}

/// Later facts of a name get the spelling and the precedence of the first.
fn add(mut fact: Fact, by_name: &mut BTreeMap<(FactKind, String), Vec<Fact>>) {
    let key = (fact.kind, normalised(&fact.name));
    let fits = (1..=LONGEST_TEXT).contains(&fact.name.len()) && fact.value.len() <= LONGEST_TEXT;
    if !fits || (by_name.len() >= MOST_NAMES && !by_name.contains_key(&key)) {
        return;
    }
    let alike = by_name.entry(key).or_default();
    if let Some(first) = alike.first() {
        fact.name.clone_from(&first.name);
        fact.precedence = first.precedence;
    }
    if alike.len() < MOST_VALUES_OF_ONE && !alike.contains(&fact) {
        alike.push(fact);
    }
}

fn facts_in(block_text: &BlockText, wording: &Wording) -> (Vec<Fact>, FlagCounts) {
    let mut facts = Vec::new();
    let mut flags = FlagReader::default();
    wording.find_facts_in_block(block_text, |found| match found.phrase.role {
        PhraseRole::Flags => flags.read(found),
        PhraseRole::Machine => add_named(found, FactKind::Machine, "machine", &mut facts),
        _ => add_named(found, FactKind::Version, "version", &mut facts),
    });
    (facts, flags.into_counts())
}

/// Adds the facts whose values are in the phrase's `group`.
fn add_named(found: FoundPhrase, kind: FactKind, group: &str, facts: &mut Vec<Fact>) {
    let phrase = found.phrase;
    if let Some(before) = &phrase.before
        && !before.matches(found.above)
    {
        return;
    }
    let all_groups = match &phrase.items {
        Some(items) => items.all_groups(found.text),
        None => Vec::from_iter(phrase.pattern.groups(found.text)),
    };
    let usual_name = match kind {
        FactKind::Machine => MACHINE,
        _ => "$name",
    };
    for groups in all_groups {
        if let Some(value) = groups.get(group) {
            facts.push(Fact {
                kind,
                name: groups.fill(phrase.name.as_deref().unwrap_or(usual_name)),
                value: value.to_owned(),
                precedence: phrase.precedence,
            });
        }
    }
}

/// Installers and importers spell one name with either case, and with dashes or underscores.
fn normalised(text: &str) -> String {
    text.to_lowercase().replace('_', "-")
}

/// The `values` that are not among the `others`, as a list. One tool may print `3.12` where another prints `3.12.1`.
fn only_in(values: &Values, others: &Values, other_job: &Facts) -> String {
    let kind = values.first.kind;
    let is_among_others = |value: &str| match kind {
        FactKind::Version => others.all.iter().any(|other| is_start_of(value, other)),
        FactKind::Flag => others.all.contains(value) || other_job.has_rare_flag(value),
        _ => others.all.contains(value),
    };
    let mut missing = Vec::from_iter(values.all.iter().copied());
    missing.retain(|value| !is_among_others(value));
    match kind {
        FactKind::Flag => missing.join(" "),
        _ => missing.join(", "),
    }
}

/// Whether `long` is the version `short`, perhaps with more parts.
fn is_start_of(short: &str, long: &str) -> bool {
    long.strip_prefix(short)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn is_named_in(cause: &str, name: &str) -> bool {
    for (start, _) in cause.match_indices(name) {
        let follows_word =
            cause[..start].ends_with(|last: char| last.is_alphanumeric() || last == '-');
        let after = &cause[start + name.len()..];
        let goes_on = match after.strip_prefix('-') {
            // A folder of a package may have its version after a dash.
            Some(after_dash) => after_dash.starts_with(char::is_alphabetic),
            None => after.starts_with(char::is_alphanumeric),
        };
        if !follows_word && !goes_on {
            return true;
        }
    }
    false
}
