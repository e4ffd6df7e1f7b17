//! Gives one reason one signature in every job.
//!
//! Where a trace names no function, a signature has the test's name in its place. Tests that fail at one line are one
//! finding with the signature of the first, so a test's signature would change with the tests that fail beside it.

use std::collections::HashMap;
use std::sync::Arc;

use crate::analysis::Report;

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

pub fn unify_signatures(report: &mut Report) {
    if !report.has_several_cells() {
        return;
    }
    let mut aliases = Aliases::default();
    for result in report.cells().flat_map(|(_, job)| job.results()) {
        if let (Some(error), Some(of_finding)) = (&result.error, result.signature) {
            aliases.join(error.signature, of_finding);
        }
    }
    if aliases.0.is_empty() {
        return;
    }
    for job in report.runs.iter_mut().flat_map(|run| &mut run.jobs) {
        for finding in &mut job.findings {
            finding.signature = aliases.resolve(finding.signature);
        }
        if let Some(tests) = &mut job.tests {
            for result in &mut Arc::make_mut(tests).results {
                result.signature = result.signature.map(|signature| aliases.resolve(signature));
            }
        }
    }
}
