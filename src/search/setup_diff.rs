//! What differs in how two jobs were set up: their facts, and changes that repeat on many command lines.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::commands::{CommandChange, CommandLine, Commands};
use super::diff::{DiffSide, each_line};
use crate::buffer::blocks::Block;
use crate::engine::stop_if;
use crate::model::{FactChange, FactKind};
use crate::rules::Wording;

/// A change on this many command lines is said once.
const FEWEST_REPEATS: u64 = 3;

pub struct SetupDiff {
    pub facts: Vec<FactChange>,
    /// The most frequent first, each with the number of its lines.
    pub repeated: Vec<(CommandChange, u64)>,
    earlier: Commands,
}

impl SetupDiff {
    pub fn new(before: DiffSide, after: DiffSide, cancelled: &dyn Fn() -> bool) -> Self {
        let mut earlier = Commands::default();
        let copy = |command: CommandLine| (command.key, command.text.to_owned());
        each_command(before, cancelled, copy, |(key, text)| {
            earlier.add(key, text)
        });

        let mut counts: FxHashMap<CommandChange, u64> = FxHashMap::default();
        let (mut compiles, mut paired_compiles) = (0, 0);
        if !earlier.is_empty() {
            let change_to =
                |command: CommandLine| (command.is_compiler, earlier.change_to(&command));
            each_command(after, cancelled, change_to, |(is_compiler, change)| {
                compiles += u64::from(is_compiler);
                if let Some(change) = change {
                    paired_compiles += u64::from(is_compiler);
                    *counts.entry(change).or_default() += 1;
                }
            });
        }
        let are_most_paired = 2 * paired_compiles > compiles;

        let mut repeated = Vec::from_iter(counts);
        repeated.retain(|(change, lines)| change.size() > 0 && *lines >= FEWEST_REPEATS);
        repeated.sort_by_cached_key(|(change, lines)| (Reverse(*lines), change.clone()));

        let mut kinds = vec![
            FactKind::Axis,
            FactKind::Machine,
            FactKind::Flag,
            FactKind::Version,
        ];
        // Paired commands show their changes better: a job's usual flags also depend on how far it got.
        kinds.retain(|&kind| kind != FactKind::Flag || !are_most_paired);
        let [then, now] = [before, after].map(|side| side.report.facts_of(side.cell, u64::MAX));
        let cause = after.job().cause().map_or("", |cause| &cause.message);
        let facts = kinds
            .into_iter()
            .flat_map(|kind| now.changes_since(&then, kind, cause));
        Self {
            facts: facts.collect(),
            repeated,
            earlier,
        }
    }

    /// Whether a line of the later job differs from an earlier one only by a repeated change.
    pub fn explains(&self, text: &str, wording: &Wording) -> bool {
        if self.repeated.is_empty() {
            return false;
        }
        let command = CommandLine::parse(text, wording);
        let change = command.and_then(|command| self.earlier.change_to(&command));
        let mut repeated = self.repeated.iter();
        change.is_some_and(|change| repeated.any(|(other, _)| *other == change))
    }
}

/// Calls `map` with each command line of a job, and `take` with the results, in order.
fn each_command<T: Send>(
    side: DiffSide,
    cancelled: &dyn Fn() -> bool,
    map: impl Fn(CommandLine) -> T + Sync,
    mut take: impl FnMut(T),
) {
    for &span in &side.job().spans {
        let log = &side.report.logs[span.log];
        let in_block = |block: &Block| {
            let mut results = Vec::new();
            each_line(log, block, |_, _, text| {
                results.extend(CommandLine::parse(text, log.wording()).map(&map));
            });
            results
        };
        log.scan(span, in_block, |_, results| {
            results.into_iter().for_each(&mut take);
            stop_if(cancelled())
        });
    }
}
