//! Makes the signature of one error the same in every job and run. Two things would otherwise change it:
//!
//! Where a trace names no function, the signature holds the test's name. Tests that fail at one line form one finding
//! with the first test's signature, so a test's signature would depend on which others failed with it.
//!
//! A message with a random word in it would get a new signature in every run.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::runs::Runs;

pub fn unify_signatures(runs: &mut Runs) {
    if !runs.has_several_cells() {
        return;
    }
    let mut aliases = Aliases::default();
    for result in runs.cells().flat_map(|(_, job)| job.results()) {
        if let (Some(error), Some(of_finding)) = (&result.error, result.signature) {
            aliases.join(error.signature, of_finding);
        }
    }
    for variants in variants_of_messages(runs) {
        for &signature in &variants[1..] {
            aliases.join(signature, variants[0]);
        }
    }
    if aliases.0.is_empty() {
        return;
    }
    for job in runs.jobs_mut() {
        for finding in &mut job.diagnosis.findings {
            finding.signature = aliases.resolve(finding.signature);
        }
        if let Some(tests) = &mut job.diagnosis.tests {
            for result in &mut Arc::make_mut(tests).results {
                result.signature = result.signature.map(|signature| aliases.resolve(signature));
            }
        }
    }
}

/// Groups the signatures of messages that seem to differ only in a random word: they are from one test and source line,
/// start with the same words, and have as many words.
fn variants_of_messages(runs: &Runs) -> Vec<Vec<u64>> {
    const FEWEST_VARIANTS: usize = 3;
    const WORDS_AT_START: usize = 3;
    if runs.len() < FEWEST_VARIANTS {
        return Vec::new();
    }
    let mut by_form: BTreeMap<_, Vec<u64>> = BTreeMap::new();
    for result in runs.cells().flat_map(|(_, job)| job.results()) {
        if let Some(error) = &result.error
            && let Some(line) = error.source_line
            && let Some((_, reason)) = error.message.split_once(": ")
        {
            let start: Vec<&str> = reason.split(' ').take(WORDS_AT_START).collect();
            let form = (&result.id, line, start, reason.split(' ').count());
            by_form.entry(form).or_default().push(error.signature);
        }
    }
    for variants in by_form.values_mut() {
        let mut seen = FxHashSet::default();
        variants.retain(|&signature| seen.insert(signature));
    }
    let all = by_form.into_values();
    all.filter(|variants| variants.len() >= FEWEST_VARIANTS)
        .collect()
}

/// Maps a signature to the one that replaces it. There are no cycles.
#[derive(Default)]
struct Aliases(FxHashMap<u64, u64>);

impl Aliases {
    /// Shortens the chain of aliases that it follows, which could otherwise grow by one with each run.
    fn resolve(&mut self, mut signature: u64) -> u64 {
        while let Some(&next) = self.0.get(&signature) {
            let Some(&after_next) = self.0.get(&next) else {
                return next;
            };
            self.0.insert(signature, after_next);
            signature = after_next;
        }
        signature
    }

    fn join(&mut self, alias: u64, signature: u64) {
        let (alias, signature) = (self.resolve(alias), self.resolve(signature));
        if alias != signature {
            self.0.insert(alias, signature);
        }
    }
}
