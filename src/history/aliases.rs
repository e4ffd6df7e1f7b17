//! Gives one reason one signature in every job.
//!
//! Where a trace names no function, a signature has the test's name in its place. Tests that fail at one line are one
//! finding with the signature of the first, so a test's signature would change with the tests that fail beside it.
//! A message with a random word in it would make a new signature in every run.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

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

/// The signatures of each test's messages that start alike, are as long, and differ each time at one line of source.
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
            let variants = by_form.entry(form).or_default();
            if !variants.contains(&error.signature) {
                variants.push(error.signature);
            }
        }
    }
    let all = by_form.into_values();
    all.filter(|variants| variants.len() >= FEWEST_VARIANTS)
        .collect()
}

/// Each signature that is known by another, and that other. Following them always ends.
#[derive(Default)]
struct Aliases(HashMap<u64, u64>);

impl Aliases {
    fn resolve(&self, mut signature: u64) -> u64 {
        while let Some(&other) = self.0.get(&signature) {
            signature = other;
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
