//! Decides whether a job's failed tests were run again later in the same log, and passed.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use rustc_hash::FxHashSet;

use super::event::RunnerEvent;
use super::ids::{SCOPE_SEPARATORS, ids_cleared_by_pass};
use crate::line::Position;
use crate::model::{Counts, Target};
use crate::rules::{EventKind, Groups};

/// A retry is sought among this many runs after a failed one.
const MOST_LATER: usize = 10;

/// Whether a job's failed tests passed later in its log.
#[derive(Debug, PartialEq, Eq)]
pub enum RetryOutcome {
    /// Every failed test passed later, on these lines.
    Retried(Vec<Position>),
    /// Other tests passed later, but nothing shows that some failed test was among them.
    OtherTests,
    Unknown,
}

#[derive(Clone, Default)]
pub struct Retries {
    tests: BTreeMap<Target, FailureRecord>,
    last_named_pass: Option<Position>,
    last_counted_scope: Option<Position>,
    runs: RunHistory,
    pub shows_commands: bool,
    /// The sizes of the failed runs that no passing run of the same size has followed.
    unrepeated: FxHashSet<Option<u64>>,
    has_last_run_passed: bool,
}

impl Retries {
    pub fn new(tests: BTreeMap<Target, FailureRecord>) -> Self {
        Self {
            tests,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    pub fn note_pass(&mut self, id: &str, at: Position) {
        self.last_named_pass = self.last_named_pass.max(Some(at));
        for id in ids_cleared_by_pass(id) {
            if let Some(test) = self.tests.get_mut(id)
                && test.at < at
            {
                test.passed = Some(at);
            }
        }
    }

    pub fn note_skip(&mut self, id: &str) {
        if let Some(test) = self.tests.get_mut(id) {
            test.is_skipped = true;
        }
    }

    pub fn note_command(&mut self, groups: &Groups) {
        self.shows_commands = true;
        self.runs.note_command(groups);
    }

    /// Notes the counts on an event's line. Called before the runner's reader gets the event.
    pub fn note_event(&mut self, event: &mut RunnerEvent) {
        if self.is_empty() {
            return;
        }
        let kind = event.spec.kind;
        match kind {
            EventKind::Begun if event.groups().get("repeated").is_some() => {
                self.runs.note_last_failed()
            }
            EventKind::Total => self.runs.note_total(event.at(), &event.groups()),
            EventKind::Scope | EventKind::ScopePassed | EventKind::Subtotal => {
                self.note_counted_scope(event.at(), &event.groups());
            }
            _ => {}
        }
    }

    fn note_counted_scope(&mut self, at: Position, groups: &Groups) {
        let (Some(scope), Some(counts)) = (groups.get("scope"), ScopeCounts::parse(groups)) else {
            return;
        };
        self.last_counted_scope = Some(at);
        let ran = Some(counts.ran);
        for test in tests_in_scope(&mut self.tests, scope) {
            if at <= test.at {
                test.ran_in_scope = ran;
            } else if !counts.has_failed {
                test.scope_passes.push(ScopePass { at, ran });
            }
        }
    }

    /// Notes that a file, class or package ran. With `has_passed`, none of its tests failed.
    pub fn note_scope(&mut self, scope: &str, at: Position, has_passed: bool) {
        self.last_named_pass = self.last_named_pass.max(Some(at));
        if self.last_counted_scope == Some(at) {
            return;
        }
        for test in tests_in_scope(&mut self.tests, scope).filter(|test| test.at < at) {
            if has_passed {
                test.scope_passes.push(ScopePass { at, ran: None });
            } else {
                test.may_have_passed = true;
            }
        }
    }

    pub fn note_run(&mut self, counts: Counts) {
        if self.is_empty() {
            return;
        }
        self.has_last_run_passed = counts.failed == 0;
        if self.has_last_run_passed {
            self.unrepeated.remove(&counts.total());
        } else {
            self.unrepeated.insert(counts.total());
        }
    }

    pub fn outcome(&self) -> RetryOutcome {
        let mut passes = Vec::new();
        for test in self.tests.values() {
            match test.passed.or_else(|| self.unnamed_pass(test)) {
                Some(at) => passes.push(at),
                None if self.was_left_out(test) => return RetryOutcome::OtherTests,
                None => {}
            }
        }
        if passes.len() == self.tests.len() {
            RetryOutcome::Retried(passes)
        } else {
            RetryOutcome::Unknown
        }
    }

    /// Where `test` passed with its whole scope, or in a run whose command shows that it was included.
    fn unnamed_pass(&self, test: &FailureRecord) -> Option<Position> {
        if test.is_skipped {
            return None;
        }
        let mut scope_passes = test.scope_passes.iter();
        if let Some(pass) = scope_passes.rfind(|pass| self.is_whole(pass, test)) {
            return Some(pass.at);
        }
        // A repeated command may have run other tests, in another folder. So it counts only if no later pass was named.
        let names_none = self.last_named_pass <= Some(test.at);
        let repeat = self.runs.repeat(test.at).filter(|_| names_none);
        repeat.or_else(|| self.runs.rerun_of_failed(test.at))
    }

    /// Whether a scope passed with all the tests that ran when `test` failed, and not with a selection of them.
    fn is_whole(&self, pass: &ScopePass, test: &FailureRecord) -> bool {
        let first = self.runs.of_failure(test.at);
        let later = self.runs.around(pass.at);
        let runs = first.zip(later);
        let Some(ran) = pass.ran else {
            return runs.is_none_or(|(first, later)| later.skipped <= first.skipped);
        };
        let is_as_large = match test.ran_in_scope {
            Some(ran_before) => ran >= ran_before,
            None => runs.is_none_or(|(first, later)| later.ran >= first.ran),
        };
        ran > 0 && is_as_large && later.is_none_or(|later| later.selects_as(first))
    }

    /// Whether tests passed after `test` failed, with no sign that it was among them. Without names, run sizes decide.
    fn was_left_out(&self, test: &FailureRecord) -> bool {
        if !test.scope_passes.is_empty() {
            return true;
        }
        if test.may_have_passed && !test.is_skipped {
            return false;
        }
        let are_others_named = test.has_full_id && self.last_named_pass > Some(test.at);
        are_others_named || (self.has_last_run_passed && !self.unrepeated.is_empty())
    }
}

/// The tests whose ids lie in a file, class or package.
fn tests_in_scope<'a>(
    tests: &'a mut BTreeMap<Target, FailureRecord>,
    scope: &'a str,
) -> impl Iterator<Item = &'a mut FailureRecord> {
    let from_scope = tests.range_mut(Target::from(scope)..);
    let alike = from_scope.map_while(move |(id, test)| Some((id.strip_prefix(scope)?, test)));
    alike
        .filter(|(rest, _)| rest.is_empty() || rest.starts_with(SCOPE_SEPARATORS))
        .map(|(_, test)| test)
}

/// A failed test, and what the log shows of it after its last failure.
#[derive(Clone)]
pub struct FailureRecord {
    at: Position,
    /// The id came from a runner's event, so a pass of the test would have the same id.
    has_full_id: bool,
    passed: Option<Position>,
    /// The number of tests of its scope that ran when the test failed.
    ran_in_scope: Option<u64>,
    scope_passes: Vec<ScopePass>,
    /// The test's scope ran again, with no result shown.
    may_have_passed: bool,
    is_skipped: bool,
}

impl FailureRecord {
    pub fn new(at: Position, has_full_id: bool) -> Self {
        Self {
            at,
            has_full_id,
            passed: None,
            ran_in_scope: None,
            scope_passes: Vec::new(),
            may_have_passed: false,
            is_skipped: false,
        }
    }
}

/// A line that says that no test of a file, class or package failed.
#[derive(Clone)]
struct ScopePass {
    at: Position,
    ran: Option<u64>,
}

#[derive(Clone)]
struct ScopeCounts {
    ran: u64,
    has_failed: bool,
}

impl ScopeCounts {
    /// `None` for a line that names a scope, and does not count its tests.
    fn parse(groups: &Groups) -> Option<Self> {
        // Matches pytest's line for a file: `tests/test_cart.py ..F.`
        if let Some(marks) = groups.get("marks") {
            let ran = marks.matches(['.', 'F', 'E']).count() as u64;
            let has_failed = marks.contains(['F', 'E']);
            return Some(Self { ran, has_failed });
        }
        let all = match groups.get("deselected") {
            Some(_) => 0,
            None => groups.sum("all")?,
        };
        Some(Self {
            ran: all.saturating_sub(groups.count("skipped")),
            has_failed: groups.count("failed") > 0,
        })
    }
}

/// The runs of test runners in one log: how each was started, and what it counted.
#[derive(Clone, Default)]
struct RunHistory {
    /// The finished runs, by the line of their total.
    ended: BTreeMap<Position, RunnerRun>,
    /// The command of the run in progress.
    command: Option<RunCommand>,
}

impl RunHistory {
    fn note_command(&mut self, groups: &Groups) {
        self.command = match groups.get("last_failed") {
            Some(_) => Some(RunCommand::LastFailed),
            None => groups
                .get("command")
                .map(|line| RunCommand::Echoed(line.to_owned())),
        };
    }

    /// Notes that the runner itself says that it runs only the tests that failed last time.
    fn note_last_failed(&mut self) {
        self.command = Some(RunCommand::LastFailed);
    }

    fn note_total(&mut self, at: Position, groups: &Groups) {
        let run = RunnerRun {
            command: self.command.take(),
            ran: groups
                .count("passed")
                .saturating_add(groups.count("failed")),
            failed: groups.count("failed"),
            skipped: groups.count("skipped"),
            deselected: groups.count("deselected"),
        };
        self.ended.insert(at, run);
    }

    /// The run that a line is in.
    fn around(&self, at: Position) -> Option<&RunnerRun> {
        self.ended.range(at..).next().map(|(_, run)| run)
    }

    /// The run of a test that failed on a line. `None` if it ended with no total.
    fn of_failure(&self, at: Position) -> Option<&RunnerRun> {
        self.around(at).filter(|run| run.failed > 0)
    }

    /// The end of a passing run of just the tests that failed in the run around `failure`.
    fn rerun_of_failed(&self, failure: Position) -> Option<Position> {
        self.pass_after(failure, |first, later| {
            later.command == Some(RunCommand::LastFailed) && later.ran == first.failed
        })
    }

    /// The end of a passing run of the same command, with as many tests.
    fn repeat(&self, failure: Position) -> Option<Position> {
        self.pass_after(failure, |first, later| {
            first.command.is_some() && later.command == first.command && later.ran == first.ran
        })
    }

    /// The end of the first passing run, starting at the run that `is_retry` accepts. The retry itself may fail other
    /// tests, which then pass in a later run.
    fn pass_after(
        &self,
        failure: Position,
        is_retry: fn(&RunnerRun, &RunnerRun) -> bool,
    ) -> Option<Position> {
        let (end, first) = self.ended.range(failure..).next()?;
        let later = self.ended.range((Excluded(end), Unbounded));
        let mut from_retry = later
            .take(MOST_LATER)
            .skip_while(|(_, run)| !is_retry(first, run));
        let (&end, _) = from_retry.find(|(_, run)| run.failed == 0)?;
        (first.failed > 0).then_some(end)
    }
}

#[derive(Clone)]
struct RunnerRun {
    command: Option<RunCommand>,
    /// How many tests passed or failed.
    ran: u64,
    failed: u64,
    skipped: u64,
    deselected: u64,
}

impl RunnerRun {
    /// Whether the run selects the same tests as `earlier`: it deselected none, or as many. A run that deselected as
    /// many tests as it ran does not count, since the two runs may be different halves of one suite.
    fn selects_as(&self, earlier: Option<&Self>) -> bool {
        let is_as_many = earlier.is_some_and(|earlier| earlier.deselected == self.deselected);
        self.deselected == 0 || (is_as_many && self.deselected != self.ran)
    }
}

#[derive(Clone, PartialEq)]
enum RunCommand {
    /// The command as a shell echoed it.
    Echoed(String),
    /// The run has only the tests that failed last time, as with `pytest --lf`.
    LastFailed,
}
