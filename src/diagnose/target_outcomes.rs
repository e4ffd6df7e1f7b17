//! Finds which of the given tests passed in a job, and which of the given build targets were built.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::runners::{OutcomeQuery, RunnerEvidence, TargetOutcome, TargetOutcomes, find_outcomes};
use crate::line::{BlockText, Position};
use crate::model::{Status, Target};
use crate::rules::{JobText, Rules, Wording};
use crate::text::path::file_name;

/// The targets to look for. Both lists are sorted, and every run of a job is asked for the same ones.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct WantedTargets {
    pub tests: Arc<[Target]>,
    pub builds: Vec<Target>,
}

/// Only the lengths are hashed, since each run's key in a cache holds the targets of all runs.
impl Hash for WantedTargets {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.tests.len(), self.builds.len()).hash(hasher);
    }
}

impl WantedTargets {
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.builds.is_empty()
    }
}

pub fn outcomes_of(text: JobText, rules: &Rules, wanted: &WantedTargets) -> TargetOutcomes {
    let mut outcomes = TargetOutcomes::default();
    if !wanted.tests.is_empty() || text.job.status == Status::Unknown {
        outcomes =
            find_outcomes(text, rules, OutcomeQuery::new(wanted.tests.clone())).into_outcomes();
    }
    if !wanted.builds.is_empty() {
        let index_of = |word: &str| {
            wanted
                .builds
                .binary_search_by_key(&word, |target| target)
                .ok()
        };
        for (index, at) in find_built(text, rules, index_of) {
            add_built(&mut outcomes, &wanted.builds[index], at);
        }
    }
    outcomes
}

/// All that `outcomes_of` can find in a job, for targets that are named later.
#[derive(Serialize, Deserialize)]
pub struct TargetIndex {
    runners: RunnerEvidence,
    /// The hash of each word that may name a built target.
    built: Vec<(u64, Position)>,
}

impl TargetIndex {
    /// Build targets are left out for a job that passed, since it has built them all.
    pub fn read(text: JobText, rules: &Rules) -> Self {
        let mut built = Vec::new();
        if text.job.status != Status::Passed {
            built.extend(find_built(text, rules, |word| {
                Some(FxBuildHasher.hash_one(word))
            }));
        }
        let runners = find_outcomes(text, rules, OutcomeQuery::of_every_test());
        Self { runners, built }
    }

    pub fn into_outcomes(mut self, wanted: &WantedTargets) -> TargetOutcomes {
        self.runners.query.seek(wanted.tests.clone());
        let mut outcomes = self.runners.into_outcomes();
        let with_hash = |target: &Target| (FxBuildHasher.hash_one(&**target), target.clone());
        let targets: FxHashMap<u64, Target> = wanted.builds.iter().map(with_hash).collect();
        for (hash, at) in self.built {
            if let Some(target) = targets.get(&hash) {
                add_built(&mut outcomes, target, at);
            }
        }
        outcomes
    }
}

fn add_built(outcomes: &mut TargetOutcomes, target: &Target, at: Position) {
    let outcome = outcomes.by_target.entry(target.clone());
    outcome.or_insert(TargetOutcome::Built(at));
}

/// The first line on which each target is being built. `target_of` says which target a word names, if any.
fn find_built<T: Eq + Hash + Send>(
    text: JobText,
    rules: &Rules,
    target_of: impl Fn(&str) -> Option<T> + Sync,
) -> FxHashMap<T, Position> {
    let wording = rules.wording();
    let find_in_block = |block_text: &BlockText| built_in_block(block_text, wording, &target_of);
    let mut first_lines = FxHashMap::default();
    for &span in &text.job.spans {
        text.scan_blocks(span, find_in_block, |first_line, built| {
            for (target, index) in built {
                let at = Position {
                    log: span.log,
                    line: first_line + u64::from(index),
                };
                first_lines.entry(target).or_insert(at);
            }
        });
    }
    first_lines
}

/// The targets that a block shows being built, each with the index of its first line in the block.
fn built_in_block<T: Eq + Hash>(
    block_text: &BlockText,
    wording: &Wording,
    target_of: impl Fn(&str) -> Option<T>,
) -> FxHashMap<T, u32> {
    let mut built = FxHashMap::default();
    for line in block_text.lines() {
        let content = wording.prefixes.content(block_text.text_of(line));
        if !wording.is_built(content) {
            continue;
        }
        let implied = implied_object(content);
        let words = content.split_whitespace().chain(implied.as_deref());
        for target in words.filter_map(&target_of) {
            built.entry(target).or_insert(line.index);
        }
    }
    built
}

/// `net.o` for `cc -c src/net.c`, which does not name its output.
fn implied_object(command: &str) -> Option<String> {
    let (_, arguments) = command.split_once(" -c ")?;
    if command.contains(" -o") {
        return None;
    }
    let source = arguments.split(' ').find(|word| !word.starts_with('-'))?;
    let (stem, _) = file_name(source).rsplit_once('.')?;
    Some(format!("{stem}.o"))
}
