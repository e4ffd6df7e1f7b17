//! What differs in how two jobs were set up: their facts, and changes that repeat on many command lines.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use super::diff::{DiffSide, each_line};
use crate::buffer::blocks::Block;
use crate::diagnose::volatile;
use crate::engine::stop_if;
use crate::model::{FactChange, FactKind};
use crate::text::path::file_name;

/// A change on this many command lines is said once.
const FEWEST_REPEATS: u64 = 3;
/// A line with fewer options is not taken for a command.
const FEWEST_OPTIONS: usize = 2;
/// One file may be compiled in this many ways.
const MOST_VARIANTS: usize = 8;
/// The earlier job's commands are kept up to this size. Later ones count as changed lines like any other.
const MOST_COMMAND_BYTES: usize = 64 << 20;

pub struct SetupDiff {
    pub facts: Vec<FactChange>,
    /// The most frequent first, each with the number of its lines.
    pub repeated: Vec<(CommandChange, u64)>,
    earlier: Commands,
}

/// The words that one command has in place of another's. Of a path, only the parts that differ.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommandChange {
    pub before: Vec<String>,
    pub after: Vec<String>,
}

impl SetupDiff {
    pub fn new(before: DiffSide, after: DiffSide, cancelled: &dyn Fn() -> bool) -> Self {
        let mut earlier = Commands::default();
        let copy = |subject, text: &str| Some((subject, text.to_owned()));
        each_command(before, cancelled, copy, |(subject, text)| {
            earlier.add(subject, text)
        });

        let mut counts: FxHashMap<CommandChange, u64> = FxHashMap::default();
        if !earlier.by_subject.is_empty() {
            let change_of = |subject, text: &str| earlier.change_to(subject, text);
            let count = |change| *counts.entry(change).or_default() += 1;
            each_command(after, cancelled, change_of, count);
        }
        let mut repeated = Vec::from_iter(counts);
        repeated.retain(|&(_, lines)| lines >= FEWEST_REPEATS);
        repeated.sort_by_cached_key(|(change, lines)| (Reverse(*lines), change.clone()));

        Self {
            facts: fact_changes(before, after, &repeated),
            repeated,
            earlier,
        }
    }

    /// Whether a line of the later job differs from an earlier one only by a repeated change.
    pub fn explains(&self, text: &str) -> bool {
        if self.repeated.is_empty() {
            return false;
        }
        let change = subject_of(text).and_then(|subject| self.earlier.change_to(subject, text));
        let mut repeated = self.repeated.iter();
        change.is_some_and(|change| repeated.any(|(other, _)| *other == change))
    }
}

/// A change of flags is left out if the `repeated` changes say all of it.
fn fact_changes(
    before: DiffSide,
    after: DiffSide,
    repeated: &[(CommandChange, u64)],
) -> Vec<FactChange> {
    let [then, now] = [before, after].map(|side| side.report.facts_of(side.cell, u64::MAX));
    let cause = after.job().cause().map_or("", |cause| &cause.message);
    let is_said = |flag: &str| {
        let mut changes = repeated.iter().map(|(change, _)| change);
        changes.any(|change| {
            change
                .before
                .iter()
                .chain(&change.after)
                .any(|word| word == flag)
        })
    };
    let mut flags = now.changes_since(&then, FactKind::Flag, cause);
    flags.retain(|change| {
        let lists = [&change.before, &change.after];
        !lists
            .into_iter()
            .flat_map(|list| list.split_whitespace())
            .all(is_said)
    });
    let mut changes = now.changes_since(&then, FactKind::Axis, cause);
    changes.extend(now.changes_since(&then, FactKind::Machine, cause));
    changes.append(&mut flags);
    changes.extend(now.changes_since(&then, FactKind::Version, cause));
    changes
}

/// Calls `map` with the subject and the text of each command line of a job, and `take` with the results, in order.
fn each_command<T: Send>(
    side: DiffSide,
    cancelled: &dyn Fn() -> bool,
    map: impl Fn(u64, &str) -> Option<T> + Sync,
    mut take: impl FnMut(T),
) {
    for &span in &side.job().spans {
        let log = &side.report.logs[span.log];
        let in_block = |block: &Block| {
            let mut results = Vec::new();
            each_line(log, block, |_, _, text| {
                results.extend(subject_of(text).and_then(|subject| map(subject, text)));
            });
            results
        };
        log.scan(span, in_block, |_, results| {
            results.into_iter().for_each(&mut take);
            stop_if(cancelled())
        });
    }
}

fn is_option(word: &str) -> bool {
    let name = word.trim_start_matches('-');
    name.len() < word.len() && name.starts_with(char::is_alphabetic)
}

/// A line's words, from its program on. A build tool may put its progress before that.
fn words_of(text: &str) -> impl Iterator<Item = &str> + Clone {
    let words = text.split_ascii_whitespace();
    words.skip_while(|word| !word.contains(char::is_alphabetic))
}

/// A hash of what a command works on: the names of its operands, without its program. `None` for any other line.
pub fn subject_of(text: &str) -> Option<u64> {
    memchr::memchr(b'-', text.as_bytes())?;
    let mut hasher = FxHasher::default();
    let mut options = 0;
    let mut operands = 0;
    for word in words_of(text).skip(1) {
        if is_option(word) {
            options += 1;
        } else {
            operands += 1;
            file_name(word).hash(&mut hasher);
        }
    }
    (options >= FEWEST_OPTIONS && operands > 0).then(|| hasher.finish())
}

#[derive(Default)]
struct Commands {
    by_subject: FxHashMap<u64, Vec<String>>,
    bytes: usize,
}

impl Commands {
    fn add(&mut self, subject: u64, text: String) {
        if self.bytes > MOST_COMMAND_BYTES {
            return;
        }
        let variants = self.by_subject.entry(subject).or_default();
        if variants.len() < MOST_VARIANTS && !variants.contains(&text) {
            self.bytes += text.len();
            variants.push(text);
        }
    }

    /// The least change that makes `text` of a command with its subject. `None` if there is none, or it is the same.
    fn change_to(&self, subject: u64, text: &str) -> Option<CommandChange> {
        let variants = self.by_subject.get(&subject)?;
        if variants
            .iter()
            .any(|earlier| words_of(earlier).eq(words_of(text)))
        {
            return None;
        }
        let later = pieces_of(text);
        let changes = variants.iter().map(|earlier| {
            let earlier = pieces_of(earlier);
            CommandChange {
                before: only_in(&earlier, &later),
                after: only_in(&later, &earlier),
            }
        });
        let size = |change: &CommandChange| change.before.len() + change.after.len();
        changes.min_by_key(size).filter(|least| size(least) > 0)
    }
}

/// An option, or one part of a path, with the hash by which it is compared.
type Piece<'a> = (&'a str, u64);

fn pieces_of(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut masked = Vec::new();
    for word in words_of(text) {
        if !word.contains('/') {
            pieces.push((word, FxBuildHasher.hash_one(word)));
            continue;
        }
        // A temporary folder differs in every run.
        volatile::mask(word, &mut masked);
        let masked_parts = masked.split(|&byte| byte == b'/');
        let parts = word.split('/').zip(masked_parts);
        pieces.extend(parts.map(|(part, masked)| (part, FxBuildHasher.hash_one(masked))));
    }
    pieces
}

/// In the order of `pieces`, each once.
fn only_in(pieces: &[Piece], others: &[Piece]) -> Vec<String> {
    let mut seen = FxHashSet::from_iter(others.iter().map(|&(_, hash)| hash));
    let missing = pieces
        .iter()
        .filter(|&&(text, hash)| !text.is_empty() && seen.insert(hash));
    missing.map(|&(text, _)| text.to_owned()).collect()
}
