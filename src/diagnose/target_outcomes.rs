//! Finds which of the given tests passed in a job, and which of the given build targets were built.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::runners::{TargetOutcome, TargetOutcomes, find_outcomes};
use crate::line::{BlockText, Position};
use crate::model::{Span, Status, Target};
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
        outcomes = find_outcomes(text, rules, &wanted.tests);
    }
    if !wanted.builds.is_empty() {
        for &span in &text.job.spans {
            find_built(text, rules, span, &wanted.builds, &mut outcomes.by_target);
        }
    }
    outcomes
}

fn find_built(
    text: JobText,
    rules: &Rules,
    span: Span,
    targets: &[Target],
    outcomes: &mut FxHashMap<Target, TargetOutcome>,
) {
    let wording = rules.wording();
    let find_in_block = |block_text: &BlockText| built_in_block(block_text, wording, targets);
    text.scan_blocks(span, find_in_block, |first_line, built| {
        for (target, index) in built {
            let at = Position {
                log: span.log,
                line: first_line + u64::from(index),
            };
            outcomes.entry(target).or_insert(TargetOutcome::Built(at));
        }
    });
}

/// The `targets` that a block shows being built, each with the index of its line in the block.
fn built_in_block(
    block_text: &BlockText,
    wording: &Wording,
    targets: &[Target],
) -> Vec<(Target, u32)> {
    let mut built = Vec::new();
    for line in block_text.lines() {
        let content = wording.prefixes.content(block_text.text_of(line));
        if !wording.is_built(content) {
            continue;
        }
        let implied = implied_object(content);
        for word in content.split_whitespace().chain(implied.as_deref()) {
            if let Ok(found) = targets.binary_search_by_key(&word, |target| target) {
                built.push((targets[found].clone(), line.index));
            }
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
