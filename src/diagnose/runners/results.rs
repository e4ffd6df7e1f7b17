//! The readers' shared output: the counts, the tests that did not simply pass, and which test owns which lines.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::ids::NameIndex;
use super::outcomes::{OutcomeQuery, RunnerId, RunnerSummary};
use super::outputs::Outputs;
use super::owners::{ScopeLine, TestOutput, TestOwners};
use super::packages::{Package, Packages};
use super::retries::{FailureRecord, Retries};
use super::tally::RunTally;
use super::times::TestTimes;
use crate::line::{Position, Stream};
use crate::model::{
    Counts, Job, PlaceInLine, Span, Status, Target, TestError, TestResult, TestStatus, Tests, Work,
};
use crate::rules::RuleId;
use crate::rules::scan::JobHit;

/// A job lists this many failed and flaky tests. The rest are counted.
const MOST_LISTED: usize = 100_000;

pub type TestIndex = usize;

#[derive(Clone, Default)]
pub struct RunnerResults {
    pub tests: Vec<TestRecord>,
    /// Empty once `close` has taken it.
    pub(super) outputs: Outputs,
    by_id: FxHashMap<Target, TestIndex>,
    /// The names of the tests that runner events listed.
    names: NameIndex,
    is_closed: bool,
    /// The tool whose event is being read.
    pub(super) runner: Option<Arc<str>>,
    pub(super) packages: Packages,
    /// The package of the line that is being read. Test names are looked up in it.
    pub(super) package: Option<Package>,
    scopes: Vec<ScopeLine>,
    in_logs: Option<Counts>,
    in_reports: Option<Counts>,
    /// In a running job: the tests that a runner has shown only by marks, since the last total.
    pub(super) marked: Counts,
    /// The number of tests that the logs named. `None` until the JUnit files are read.
    pub(super) from_logs: Option<usize>,
    /// The tests from JUnit files that have been matched with a report in a log.
    claimed: FxHashSet<TestIndex>,
    /// Per stream, the counts and the first failure so far. A wrapping runner such as ctest consumes these.
    pub(super) stream_summaries: FxHashMap<Stream, StreamSummary>,
    /// Per stream, the latest test output that a runner captured. Events in there are only quoted.
    pub(super) captured: FxHashMap<Stream, Span>,
    /// Every captured output that contains a command hint.
    pub(super) quoted_hints: Vec<Span>,
    /// The tests whose passes are being looked for.
    pub(super) query: OutcomeQuery,
    /// Set if the tests' times are wanted.
    pub(super) times: Option<TestTimes>,
    /// Set if they are wanted. The key is the first line.
    pub(super) appendices: Option<FxHashMap<Position, Appendix>>,
    pub(super) summaries: FxHashMap<RunnerId, RunnerSummary>,
    /// The last match of each rule with `role = "passed"`.
    pub(super) success_lines: FxHashMap<RuleId, Position>,
}

/// A test's output, which its runner prints apart from its report.
#[derive(Clone)]
pub(super) struct Appendix {
    pub span: Span,
    /// With `None`, it is of the report that ends just above it.
    pub test: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TestState {
    Failed,
    Flaky,
    /// An attempt failed, and the log has not said how the next one went.
    Retried,
    /// The test started, and the log has no result for it.
    Unfinished,
    /// The test failed only because its subtests did, unless it turns out to have an error of its own.
    Parent,
    /// The test ran another runner, whose failed test is listed instead.
    ReplacedBy(TestIndex),
}

#[derive(Clone)]
pub struct TestRecord {
    pub id: Target,
    /// The id, without any package before it.
    pub name: Target,
    pub package: Option<Arc<str>>,
    pub state: TestState,
    /// The test started and got no result. Its state may still be `Failed`, if it crashed.
    pub never_ended: bool,
    /// `at` is the line on which the test started.
    pub is_at_start: bool,
    /// The number of results that the log has for the test.
    pub attempts: u32,
    pub seconds: Option<f64>,
    pub at: Position,
    /// The last line that reports an error of the test, over all runs of its runner.
    pub last_error: Position,
    /// The test's latest output, above or below its result.
    pub output: Option<Span>,
    /// The log names the test of each line, so `output` is complete and the lines under the result are not part of it.
    pub is_output_whole: bool,
    /// For a parent: the subtest that failed last.
    pub last_subtest: Option<TestIndex>,
    pub signature: Option<u64>,
    pub error: Option<Arc<TestError>>,
    runner: Option<Arc<str>>,
}

#[derive(Clone, Copy, Default)]
pub struct StreamSummary {
    pub counts: Counts,
    pub first_failed: Option<TestIndex>,
}

impl RunnerResults {
    /// Switches to the package that printed the hit's line, for the names that are listed or looked up next.
    pub fn enter_package(&mut self, hit: JobHit) {
        let package = self.packages.at(hit.at, hit.stream);
        if self.package.as_ref() != package {
            self.package = package.cloned();
        }
    }

    pub fn package_name(&self) -> Option<Arc<str>> {
        Some(self.package.as_ref()?.name.clone())
    }

    /// Finds the test with this name, or lists it in `state`. `None` if the list is full.
    pub fn list(&mut self, name: &str, state: TestState, at: Position) -> Option<TestIndex> {
        if let Some(known) = self.by_id(name) {
            return Some(known);
        }
        if self.tests.len() == MOST_LISTED {
            return None;
        }
        let index = self.tests.len();
        let name = Target::from(name);
        let has_namesake = self.by_id.contains_key(&name);
        let id = match &self.package {
            Some(package) if package.is_prefix || has_namesake => package.qualify(&name).into(),
            _ => name.clone(),
        };
        if !self.is_closed {
            self.names.add(name.clone(), index);
        }
        self.by_id.insert(id.clone(), index);
        self.tests.push(TestRecord {
            id,
            name,
            package: self.package_name(),
            state,
            never_ended: state == TestState::Unfinished,
            is_at_start: false,
            attempts: 0,
            seconds: None,
            at,
            last_error: at,
            output: None,
            is_output_whole: false,
            last_subtest: None,
            signature: None,
            error: None,
            runner: self.runner.clone(),
        });
        Some(index)
    }

    /// Lists a test that started at `start` and has no result.
    pub fn list_started(&mut self, name: &str, start: Position) -> Option<TestIndex> {
        let test = self.list(name, TestState::Unfinished, start)?;
        self.tests[test].is_at_start = self.tests[test].at == start;
        Some(test)
    }

    pub fn by_id(&self, name: &str) -> Option<TestIndex> {
        let mut known = self
            .possible_ids(name)
            .filter_map(|id| self.by_id.get(&*id).copied());
        known.find(|&test| self.is_in_package(test))
    }

    /// The ids that a test or a scope may have in the current package: with the package's name, or without.
    fn possible_ids<'a>(&self, name: &'a str) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
        let qualified = self
            .package
            .as_ref()
            .map(|package| package.qualify(name).into());
        let is_prefixed = self
            .package
            .as_ref()
            .is_some_and(|package| package.is_prefix);
        qualified
            .into_iter()
            .chain((!is_prefixed).then_some(name.into()))
    }

    fn is_in_package(&self, test: TestIndex) -> bool {
        match (&self.package, &self.tests[test].package) {
            (Some(current), Some(own)) => current.name == *own,
            _ => true,
        }
    }

    pub(super) fn note_pass(&mut self, name: &str, at: Position) {
        for id in self.possible_ids(name) {
            self.query.note_pass(&id, at);
        }
        if let Some(times) = &mut self.times {
            match self.package.as_ref().filter(|package| package.is_prefix) {
                Some(package) => times.note_id(&package.qualify(name), at),
                None => times.note_id(name, at),
            }
        }
    }

    pub(super) fn note_skip(&mut self, name: &str) {
        for id in self.possible_ids(name) {
            self.query.note_skip(&id);
        }
    }

    pub(super) fn note_scope(&mut self, name: &str, at: Position) {
        for id in self.possible_ids(name) {
            self.query.note_scope(&id, at);
        }
    }

    pub(super) fn note_scope_passed(&mut self, name: &str, at: Position) {
        for id in self.possible_ids(name) {
            self.query.note_scope_passed(&id, at);
        }
    }

    /// Lets reports call a test by another name.
    pub fn add_name(&mut self, name: &str, test: TestIndex) {
        self.names.add(name.into(), test);
    }

    /// The tests that runner events named and whose names end with `name`, in order.
    pub fn announced_as(&self, name: &str) -> Vec<TestIndex> {
        let mut tests = self.names.ending_with(name);
        tests.retain(|&test| self.is_in_package(test));
        tests
    }

    /// The test of `runner` whose events gave only the end of `name`.
    pub fn announced_in_short(&self, name: &str, runner: &str) -> Option<TestIndex> {
        let test = self.names.end_of(name)?;
        let is_of_runner = self.tests[test].runner.as_deref() == Some(runner);
        (is_of_runner && self.is_in_package(test)).then_some(test)
    }

    /// Must be called once all events have been read.
    pub(super) fn close(&mut self) -> TestOwners {
        self.outputs.put_in_order();
        self.is_closed = true;
        self.runner = None;
        let output_of = |test: &TestRecord| TestOutput {
            is_flaky: test.state == TestState::Flaky,
            span: test.output,
            is_whole: test.is_output_whole,
        };
        TestOwners {
            outputs: std::mem::take(&mut self.outputs),
            scopes: std::mem::take(&mut self.scopes),
            tests: self.tests.iter().map(output_of).collect(),
        }
    }

    /// A hash of all that linking reads or changes.
    pub fn digest_of_tests(&self) -> u64 {
        let mut hasher = FxHasher::default();
        for test in &self.tests {
            (&test.id, &test.package, &test.runner, test.state).hash(&mut hasher);
            (
                test.at,
                test.is_at_start,
                test.last_error,
                test.last_subtest,
            )
                .hash(&mut hasher);
            (
                test.never_ended,
                test.attempts,
                test.seconds.map(f64::to_bits),
            )
                .hash(&mut hasher);
        }
        (&self.names, self.from_logs, self.packages.digest()).hash(&mut hasher);
        hasher.finish()
    }

    /// Takes what linking has changed in `linked`, which had the same `digest_of_tests` before.
    pub fn take_links_from(&mut self, linked: Self) {
        self.tests = linked.tests;
        self.by_id = linked.by_id;
        self.claimed = linked.claimed;
    }

    /// The test that another source, such as a JUnit file, means by `id`. Either name may be the end of the other.
    pub fn counterpart(&self, id: &str) -> Option<TestIndex> {
        if let Some(test) = self.by_id(id) {
            return Some(test);
        }
        if let Some(&test) = self.announced_as(id).first() {
            return Some(test);
        }
        self.names
            .end_of(id)
            .filter(|&test| self.is_in_package(test))
    }

    /// The test with this id. While JUnit files are read, also a test that a log named differently.
    pub(super) fn by_id_or_in_logs(&self, id: &str) -> Option<TestIndex> {
        if let Some(test) = self.by_id(id) {
            return Some(test);
        }
        let from_logs = self.from_logs?;
        self.counterpart(id).filter(|&test| test < from_logs)
    }

    /// Matches a log's report of `id` with a test from a JUnit file. The test takes that id, unless it has a finding.
    pub fn claim_from_reports(&mut self, id: &str) -> Option<TestIndex> {
        let from_logs = self.from_logs?;
        let test = self.counterpart(id)?;
        if test < from_logs || !self.claimed.insert(test) {
            return None;
        }
        let id = Target::from(id);
        self.by_id.insert(id.clone(), test);
        if self.tests[test].signature.is_none() {
            self.tests[test].name = id.clone();
            self.tests[test].id = id;
        }
        Some(test)
    }

    pub(super) fn add_scope(&mut self, at: Position, stream: Stream, name: String) {
        if self.scopes.len() < MOST_LISTED {
            self.scopes.push(ScopeLine { at, stream, name });
        }
    }

    /// The summary of the runner whose event is being read.
    pub(super) fn runner_summary(&mut self) -> &mut RunnerSummary {
        let prefix = self.package.as_ref().filter(|package| package.is_prefix);
        let runner = RunnerId {
            tool: self.runner.clone().unwrap_or_default(),
            package: prefix.map(|package| package.name.clone()),
        };
        self.summaries.entry(runner).or_default()
    }

    /// Adds the counts of one run of a runner, and resets `tally`.
    pub(super) fn record_run(&mut self, stream: Stream, tally: &mut RunTally) {
        let (named, has_total) = (tally.seen, tally.has_total());
        let Some(counts) = tally.take() else {
            return;
        };
        self.runner_summary().add_run(counts, named, has_total);
        self.query.retries.note_run(counts);
        self.stream_summaries
            .entry(stream)
            .or_default()
            .counts
            .add(counts);
        let sum = if self.from_logs.is_some() {
            &mut self.in_reports
        } else {
            &mut self.in_logs
        };
        sum.get_or_insert_default().add(counts);
    }

    pub(super) fn note_failure(&mut self, stream: Stream, test: TestIndex) {
        let summary = self.stream_summaries.entry(stream).or_default();
        summary.first_failed.get_or_insert(test);
    }

    /// Counts an inner runner's failures as passes, once its wrapper has retried the test with success.
    pub(super) fn uncount_failures(&mut self, failures: u64) {
        if let Some(counts) = &mut self.in_logs {
            counts.failed = counts.failed.saturating_sub(failures);
            counts.passed = Some(failures.saturating_add(counts.passed.unwrap_or(0)));
        }
    }

    /// Marks all failed tests as flaky, for a job in which each of them passed in a later run.
    pub fn turn_failed_flaky(&mut self, owners: &mut TestOwners) {
        for (index, test) in self.tests.iter_mut().enumerate() {
            if test.state == TestState::Failed {
                // A test that only a failure report names owns no lines.
                if let Some(output) = owners.tests.get_mut(index) {
                    output.is_flaky = true;
                }
                test.state = TestState::Flaky;
                test.attempts = test.attempts.max(1) + 1;
                test.signature = None;
                test.error = None;
            }
        }
        if let Some(counts) = &mut self.in_logs {
            counts.failed = 0;
        }
    }

    /// The failed tests, set up for a second reading that looks for later passes.
    pub(super) fn retries(&self) -> Retries {
        let failed = self
            .tests
            .iter()
            .filter(|test| test.state == TestState::Failed);
        let entry = |test: &TestRecord| {
            let failed = FailureRecord::new(test.last_error, test.runner.is_some());
            (test.id.clone(), failed)
        };
        Retries::new(failed.map(entry).collect())
    }

    /// The captured output that holds a line, if the line is below its heading.
    pub(super) fn captured_around(&self, hit: JobHit) -> Option<Span> {
        let captured = *self.captured.get(&hit.stream)?;
        (hit.at.is_in(captured) && hit.at.line > captured.first).then_some(captured)
    }

    pub(super) fn tracks_passes(&self) -> bool {
        !self.query.is_empty() || self.times.is_some()
    }

    /// `None` if the job shows no tests. `status` is the job's final status.
    pub fn into_tests(self, job: &Job, status: Status) -> Option<Tests> {
        let mut uncounted = 0;
        let mut unfinished = Vec::new();
        let mut results = Vec::new();
        for test in self.tests {
            if test.is_unfinished(job, status) {
                let named = test.at.moment(PlaceInLine::Start);
                unfinished.push(Work {
                    began: test.is_at_start.then_some(named),
                    ..Work::test(&test.id, named)
                });
            }
            let Some(test_status) = test.final_status(job, status) else {
                continue;
            };
            if test_status == TestStatus::Failed && test.state != TestState::Failed {
                uncounted += 1;
            }
            results.push(test.into_result(test_status));
        }
        let has_counts =
            self.in_logs.is_some() || self.in_reports.is_some() || self.marked.ran() > 0;
        if results.is_empty() && unfinished.is_empty() && !has_counts {
            return None;
        }

        let mut in_logs = self.in_logs.unwrap_or_default();
        in_logs.add(self.marked);
        in_logs.failed = in_logs.failed.saturating_add(uncounted);
        let counts = joint_counts(in_logs, self.in_reports.unwrap_or_default(), &results);
        let mut tests = Tests::new(counts, results);
        tests.unfinished = unfinished;
        tests.quoted_hints = self.quoted_hints;
        Some(tests)
    }
}

impl TestRecord {
    /// In a job or step that passed, a missing result was just not printed.
    fn is_unfinished(&self, job: &Job, job_status: Status) -> bool {
        let has_passed =
            job_status == Status::Passed || job.is_in_passed_step(self.at.log, self.at.line);
        self.never_ended && !has_passed
    }

    /// `None` if the test is not to be listed.
    fn final_status(&self, job: &Job, job_status: Status) -> Option<TestStatus> {
        match self.state {
            TestState::Failed => Some(TestStatus::Failed),
            TestState::Flaky => Some(TestStatus::Flaky),
            TestState::Retried if job_status == Status::Passed => Some(TestStatus::Flaky),
            TestState::Retried | TestState::Unfinished => {
                let has_ended_badly = matches!(job_status, Status::Failed | Status::Cancelled);
                let has_hung = has_ended_badly && !job.is_in_passed_step(self.at.log, self.at.line);
                if self.signature.is_none() && !has_hung {
                    return None;
                }
                Some(TestStatus::Failed)
            }
            TestState::Parent | TestState::ReplacedBy(_) => None,
        }
    }

    fn into_result(self, status: TestStatus) -> TestResult {
        TestResult {
            id: self.id,
            name: self.name,
            package: self.package,
            runner: self.runner,
            status,
            attempts: self.attempts.max(1),
            seconds: self.seconds,
            log: self.at.log,
            line: self.at.line,
            signature: self.signature,
            error: self.error,
            split_from: None,
        }
    }
}

/// A JUnit file describes the same tests as the log beside it, so each count is the greater one, not the sum.
fn joint_counts(in_logs: Counts, in_reports: Counts, results: &[TestResult]) -> Counts {
    let listed = |status| results.iter().filter(|test| test.status == status).count() as u64;
    let mut counts = Counts {
        passed: in_logs.passed.max(in_reports.passed),
        failed: in_logs.failed.max(in_reports.failed),
        skipped: in_logs.skipped.max(in_reports.skipped),
        flaky: in_logs.flaky.max(in_reports.flaky),
    };
    counts.flaky = counts.flaky.max(listed(TestStatus::Flaky));
    if counts.failed == 0 {
        counts.failed = listed(TestStatus::Failed);
    }
    counts
}
