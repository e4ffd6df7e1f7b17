//! Looks in a job for the outcomes of tests that failed in other runs, and sums up how far each runner got.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::ids::{SCOPE_SEPARATORS, ids_cleared_by_pass};
use super::retries::Retries;
use crate::line::Position;
use crate::model::{Counts, Target};
use crate::rules::Groups;

/// The outcomes of some targets in one job.
#[derive(Default)]
pub struct TargetOutcomes {
    /// A target that the log does not mention has no entry.
    pub by_target: FxHashMap<Target, TargetOutcome>,
    /// The targets that end with the title of a passed test. `None` unless the log gives the title of every pass.
    pub with_passed_title: Option<FxHashSet<Target>>,
    pub runners: FxHashMap<RunnerId, RunnerSummary>,
    /// A line on which each tool says that it ended well.
    pub ended_well: FxHashMap<Arc<str>, Position>,
}

/// The outcome of one target, as far as a log shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TargetOutcome {
    Passed(Position),
    Skipped,
    /// No test failed in the target's file, class or package.
    ScopePassed(Position),
    /// The runner names the target's file, class or package, but gives no result.
    ScopeRan,
    /// A build tool announced that it was starting the target, which may still have failed.
    Built(Position),
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RunnerId {
    /// The tool of the runner's event rules.
    pub tool: Arc<str>,
    /// The package, if it prefixes each of the runner's lines. One package's counts say nothing of another's tests.
    pub package: Option<Arc<str>>,
}

/// The sum of all runs of one runner in a job.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RunnerSummary {
    /// The number of runs that printed a total.
    pub totals: u64,
    pub counts: Counts,
    /// The results that have a line of their own.
    pub named: Counts,
    pub deselected: u64,
    /// The number of tests collected before any ran. Zero if the runner does not say.
    pub found: u64,
    /// The number of tests selected because they failed last time.
    pub repeated: u64,
    /// The runner reported that it stopped before its last test, or that a fault kept some tests from running.
    pub has_stopped_early: bool,
    pub names_scopes: bool,
    /// The runner's tests may be other runners, which print nothing when they pass.
    pub wraps_runners: bool,
}

impl RunnerSummary {
    pub(super) fn add_run(&mut self, counts: Counts, named: Counts, has_total: bool) {
        self.totals += u64::from(has_total);
        self.counts.add(counts);
        self.named.add(named);
    }

    pub fn passed(&self) -> u64 {
        self.counts.passed.unwrap_or(0)
    }

    pub fn ran(&self) -> u64 {
        self.counts.ran()
    }

    /// The number of tests that were skipped or deselected without being named.
    pub fn unnamed_omissions(&self) -> u64 {
        let skips = self.counts.skipped.saturating_sub(self.named.skipped);
        skips.saturating_add(self.deselected)
    }

    /// Whether every pass has its own line. If so, a test that is not named did not pass.
    pub fn names_every_pass(&self) -> bool {
        self.named
            .passed
            .is_some_and(|named| named >= self.passed())
    }
}

/// The tests whose outcomes are sought, with the evidence found so far.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OutcomeQuery {
    /// Sorted.
    tests: Arc<[Target]>,
    stated: FxHashMap<Target, TargetOutcome>,
    /// Each file, class or package that a runner named, and the line that says that it passed.
    scopes: FxHashMap<String, Option<Position>>,
    passed_titles: FxHashSet<String>,
    /// The number of passes that gave a title.
    titled_passes: u64,
    /// The sought tests that failed earlier in this same job.
    #[serde(skip)]
    pub(super) retries: Retries,
    /// Kept if the tests to seek are not known yet.
    every_test: Option<EveryTest>,
}

/// The passes and skips of a job, in order.
#[derive(Clone, Default, Serialize, Deserialize)]
struct EveryTest {
    /// By the hash of each id.
    passes: Vec<(u64, Position)>,
    skips: Vec<String>,
}

/// What a job's runners say, as far as `query` asked.
#[derive(Default, Serialize, Deserialize)]
pub struct RunnerEvidence {
    pub query: OutcomeQuery,
    pub(super) runners: FxHashMap<RunnerId, RunnerSummary>,
    pub(super) ended_well: FxHashMap<Arc<str>, Position>,
}

impl RunnerEvidence {
    pub fn into_outcomes(self) -> TargetOutcomes {
        let summaries = self.runners.values();
        let passed = summaries
            .map(RunnerSummary::passed)
            .fold(0, u64::saturating_add);
        TargetOutcomes {
            by_target: self.query.outcomes(),
            with_passed_title: self.query.with_passed_title(passed),
            runners: self.runners,
            ended_well: self.ended_well,
        }
    }
}

impl OutcomeQuery {
    pub fn new(tests: Arc<[Target]>) -> Self {
        Self {
            tests,
            ..Self::default()
        }
    }

    /// A query that is given its tests by `seek`, after the job has been read.
    pub fn of_every_test() -> Self {
        Self {
            every_test: Some(EveryTest::default()),
            ..Self::default()
        }
    }

    /// `ids` must be sorted.
    pub fn seek(&mut self, ids: Arc<[Target]>) {
        let every_test = self.every_test.take().unwrap_or_default();
        let hash_of = |id: &str| FxBuildHasher.hash_one(id);
        let by_hash: FxHashMap<u64, &Target> = ids.iter().map(|id| (hash_of(id), id)).collect();
        for (hash, at) in every_test.passes {
            if let Some(&id) = by_hash.get(&hash) {
                self.stated.insert(id.clone(), TargetOutcome::Passed(at));
            }
        }
        self.tests = ids;
        for id in &every_test.skips {
            self.note_skip(id);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.retries.is_empty() && self.every_test.is_none()
    }

    pub fn note_pass(&mut self, id: &str, at: Position) {
        self.retries.note_pass(id, at);
        for id in ids_cleared_by_pass(id) {
            if let Some(every_test) = &mut self.every_test {
                every_test.passes.push((FxBuildHasher.hash_one(id), at));
            }
            if let Some(test) = starting_with(&self.tests, id).next()
                && **test == *id
            {
                self.stated.insert(test.clone(), TargetOutcome::Passed(at));
            }
        }
    }

    /// Notes a passed test's title, with and without the group `time`, which may be part of it: `✓ waits 100ms`.
    pub fn note_title(&mut self, groups: &Groups) {
        let title = groups.get("test").unwrap_or_default();
        self.passed_titles.insert(title.to_owned());
        if let Some(time) = groups.get("time") {
            self.passed_titles
                .insert(format!("{title} {}", time.trim()));
        }
        self.titled_passes += 1;
    }

    /// `None` unless each of the job's `passed` tests has a title.
    pub fn with_passed_title(&self, passed: u64) -> Option<FxHashSet<Target>> {
        if passed == 0 || self.titled_passes < passed {
            return None;
        }
        let has_passed_title = |id: &&Target| {
            let ends = id.match_indices(' ').map(|(space, _)| &id[space + 1..]);
            ends.chain([&***id])
                .any(|end| self.passed_titles.contains(end))
        };
        let titled = self.tests.iter().filter(has_passed_title);
        Some(titled.cloned().collect())
    }

    /// Notes a skip, which covers the test's subtests too.
    pub fn note_skip(&mut self, skipped: &str) {
        self.retries.note_skip(skipped);
        if let Some(every_test) = &mut self.every_test {
            every_test.skips.push(skipped.to_owned());
        }
        for id in starting_with(&self.tests, skipped) {
            let rest = &id[skipped.len()..];
            if rest.is_empty() || rest.starts_with('/') || rest.starts_with(" › ") {
                self.stated
                    .entry(id.clone())
                    .or_insert(TargetOutcome::Skipped);
            }
        }
    }

    pub fn note_scope(&mut self, scope: &str, at: Position) {
        self.retries.note_scope(scope, at, false);
        if !self.is_empty() {
            self.scopes.entry(scope.to_owned()).or_default();
        }
    }

    /// Notes that no test of a file, class or package failed.
    pub fn note_scope_passed(&mut self, scope: &str, at: Position) {
        self.retries.note_scope(scope, at, true);
        if !self.is_empty() {
            self.scopes.insert(scope.to_owned(), Some(at));
        }
    }

    /// Withdraws the pass of a failed test's scopes. A long file's results span several lines, and one may look clean.
    pub fn note_failure(&mut self, id: &str) {
        for scope in scopes_of(id) {
            if let Some(passed) = self.scopes.get_mut(scope) {
                *passed = None;
            }
        }
    }

    pub fn outcomes(&self) -> FxHashMap<Target, TargetOutcome> {
        let mut all = self.stated.clone();
        let scopes = self.scopes.keys();
        for id in scopes.flat_map(|scope| starting_with(&self.tests, scope)) {
            if let Some(outcome) = self.outcome_of_scope(id) {
                all.entry(id.clone()).or_insert(outcome);
            }
        }
        all
    }

    fn outcome_of_scope(&self, id: &str) -> Option<TargetOutcome> {
        let innermost = scopes_of(id)
            .rev()
            .find_map(|scope| self.scopes.get(scope))?;
        Some(innermost.map_or(TargetOutcome::ScopeRan, TargetOutcome::ScopePassed))
    }
}

fn starting_with<'a>(sorted: &'a [Target], start: &'a str) -> impl Iterator<Item = &'a Target> {
    let rest = &sorted[sorted.partition_point(|id| **id < *start)..];
    rest.iter().take_while(move |id| id.starts_with(start))
}

/// The prefixes of an id that may name a file, class or package, and then the id itself.
fn scopes_of(id: &str) -> impl DoubleEndedIterator<Item = &str> {
    let separators = id.match_indices(SCOPE_SEPARATORS);
    separators.map(|(end, _)| &id[..end]).chain([id])
}
