//! What the readers find: the counts, the tests that did not simply pass, and whose lines are whose.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ids::NameIndex;
use super::outcomes::{Account, OutcomeQuery, RunnerId};
use super::outputs::Outputs;
use super::packages::{Package, Packages};
use super::retries::{FailureRecord, Retries};
use super::tally::RunTally;
use crate::line::{Position, Stream};
use crate::model::{Counts, Job, Span, Status, Target, TestError, TestResult, TestStatus, Tests};
use crate::rules::RuleId;
use crate::rules::scan::JobHit;

/// A job lists this many failed and flaky tests. The rest are counted.
const MOST_LISTED: usize = 100_000;

pub type TestIndex = usize;

#[derive(Default)]
pub struct Results {
    pub tests: Vec<TestRecord>,
    pub outputs: Outputs,
    by_id: FxHashMap<Target, TestIndex>,
    /// Of the tests that events named.
    names: NameIndex,
    is_closed: bool,
    /// The tool whose reader is at work.
    pub(super) runner: Option<Arc<str>>,
    pub(super) packages: Packages,
    /// That of the line which is being read. Names are looked up in it.
    pub(super) package: Option<Package>,
    scopes: Vec<ScopeLine>,
    in_logs: Option<Counts>,
    in_reports: Option<Counts>,
    /// Once the JUnit files are being read: how many of the tests the logs named.
    pub(super) from_logs: Option<usize>,
    /// The tests of JUnit files that a report in a log has turned out to mean.
    claimed: FxHashSet<TestIndex>,
    /// What runners have said so far in each stream, for a runner that wraps them.
    pub(super) stream_summaries: FxHashMap<Stream, StreamSummary>,
    /// The latest output in each stream that a runner captured. A run in there is not this job's.
    pub(super) captured: FxHashMap<Stream, Span>,
    /// All such output that holds clues.
    pub(super) quoted_hints: Vec<Span>,
    /// Tests of which it is asked whether they passed.
    pub(super) query: OutcomeQuery,
    pub(super) summaries: FxHashMap<RunnerId, Account>,
    /// The last line on which each rule for a tool's good end matched.
    pub(super) success_lines: FxHashMap<RuleId, Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Failed,
    Flaky,
    /// An attempt failed, and the log has not said how the next one went.
    Retried,
    /// It started, and the log has no result for it.
    Unfinished,
    /// It failed because its subtests did, unless it turns out to have an error of its own.
    Parent,
    /// It ran another runner, whose test is listed in its place.
    ReplacedBy(TestIndex),
}

pub struct TestRecord {
    pub id: Target,
    /// The id, without any package before it.
    pub name: Target,
    pub package: Option<Arc<str>>,
    pub state: State,
    /// It started, and the runner gave no result for it. Its state may be that of a crash all the same.
    pub never_ended: bool,
    /// How many results the log has for it.
    pub attempts: u32,
    pub seconds: Option<f64>,
    pub at: Position,
    /// The last line that reports an error of it, over all runs of its runner.
    pub last_error: Position,
    /// What it printed last, before its result or after it.
    pub output: Option<Span>,
    /// The log says of each line whose it is, so the lines under its result are not its own.
    pub is_output_whole: bool,
    /// Of a parent: the one that failed last.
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

struct ScopeLine {
    at: Position,
    stream: Stream,
    name: String,
}

impl Results {
    /// Says that the names which come next are those of the package that printed a line.
    pub fn enter_package(&mut self, hit: JobHit) {
        self.package = self.packages.at(hit.at, hit.stream);
    }

    pub fn package_name(&self) -> Option<Arc<str>> {
        Some(self.package.as_ref()?.name.clone())
    }

    /// The test with this name, which is listed in `state` if it is new and there is room.
    pub fn list(&mut self, name: &str, state: State, at: Position) -> Option<TestIndex> {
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
            never_ended: state == State::Unfinished,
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

    pub fn by_id(&self, name: &str) -> Option<TestIndex> {
        let mut known = self
            .possible_ids(name)
            .filter_map(|id| self.by_id.get(&*id).copied());
        known.find(|&test| self.is_in_package(test))
    }

    /// The ids that a test or a scope of this package may have.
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

    /// The tests that events named, and that a report may mean by `name`, in order.
    pub fn announced_as(&self, name: &str) -> Vec<TestIndex> {
        let mut tests = self.names.ending_with(name);
        tests.retain(|&test| self.is_in_package(test));
        tests
    }

    /// The test that the events of `runner` named by only the end of `name`.
    pub fn announced_in_short(&self, name: &str, runner: &str) -> Option<TestIndex> {
        let test = self.names.end_of(name)?;
        let is_of_runner = self.tests[test].runner.as_deref() == Some(runner);
        (is_of_runner && self.is_in_package(test)).then_some(test)
    }

    /// Says that all events have been read.
    pub(super) fn close(&mut self) {
        self.outputs.put_in_order();
        self.is_closed = true;
        self.runner = None;
    }

    /// The test that a JUnit file means by `id`. It may name more or less of the path than the log does.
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

    /// The test with this id. While JUnit files are read, it may be the one that a log named in another way.
    pub(super) fn by_id_or_in_logs(&self, id: &str) -> Option<TestIndex> {
        if let Some(test) = self.by_id(id) {
            return Some(test);
        }
        let from_logs = self.from_logs?;
        self.counterpart(id).filter(|&test| test < from_logs)
    }

    /// The test of a JUnit file that a report in a log calls `id`. It takes that id, unless a finding has its own.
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

    /// The file, class or package that a runner named last above a line.
    pub fn scope_at(&self, at: Position, stream: Stream) -> Option<&str> {
        const NEAREST: usize = 100;
        let above = self.scopes.partition_point(|scope| scope.at <= at);
        let mut nearest = self.scopes[..above].iter().rev().take(NEAREST);
        Some(&nearest.find(|scope| scope.stream == stream)?.name)
    }

    /// Of the runner whose reader is at work.
    pub(super) fn runner_summary(&mut self) -> &mut Account {
        let prefix = self.package.as_ref().filter(|package| package.is_prefix);
        let runner = RunnerId {
            tool: self.runner.clone().unwrap_or_default(),
            package: prefix.map(|package| package.name.clone()),
        };
        self.summaries.entry(runner).or_default()
    }

    /// Takes the counts of one run of a runner, and starts its tally afresh.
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
        let stream_summaries = self.stream_summaries.entry(stream).or_default();
        stream_summaries.first_failed.get_or_insert(test);
    }

    /// Takes back the failures that a runner counted in an attempt that its wrapper then repeated with success.
    pub(super) fn uncount_failures(&mut self, failures: u64) {
        if let Some(counts) = &mut self.in_logs {
            counts.failed = counts.failed.saturating_sub(failures);
            counts.passed = Some(failures.saturating_add(counts.passed.unwrap_or(0)));
        }
    }

    /// For a job in which every failed test passed in a later run of its runner.
    pub fn turn_failed_flaky(&mut self) {
        for test in &mut self.tests {
            if test.state == State::Failed {
                test.state = State::Flaky;
                test.attempts = test.attempts.max(1) + 1;
                test.signature = None;
                test.error = None;
            }
        }
        if let Some(counts) = &mut self.in_logs {
            counts.failed = 0;
        }
    }

    /// The failed tests, to ask of each whether it passed later.
    pub(super) fn retries(&self) -> Retries {
        let failed = self.tests.iter().filter(|test| test.state == State::Failed);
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
        !self.query.is_empty()
    }

    /// `None` if the job shows no tests. `status` is the job's, as it was in the end.
    pub fn into_tests(self, job: &Job, status: Status) -> Option<Tests> {
        let mut uncounted = 0;
        let mut unfinished = Vec::new();
        let mut results = Vec::new();
        for test in self.tests {
            if test.is_unfinished(job, status) {
                unfinished.push(test.id.clone());
            }
            let Some(test_status) = test.final_status(job, status) else {
                continue;
            };
            if test_status == TestStatus::Failed && test.state != State::Failed {
                uncounted += 1;
            }
            results.push(test.into_result(test_status));
        }
        let has_counts = self.in_logs.is_some() || self.in_reports.is_some();
        if results.is_empty() && unfinished.is_empty() && !has_counts {
            return None;
        }

        let mut in_logs = self.in_logs.unwrap_or_default();
        in_logs.failed = in_logs.failed.saturating_add(uncounted);
        let counts = joint_counts(in_logs, self.in_reports.unwrap_or_default(), &results);
        let mut tests = Tests::new(counts, results);
        tests.unfinished = unfinished;
        tests.quoted_clues = self.quoted_hints;
        Some(tests)
    }
}

impl TestRecord {
    /// In what has passed, a result that is missing was only not printed.
    fn is_unfinished(&self, job: &Job, job_status: Status) -> bool {
        let has_passed = job_status == Status::Passed || is_in_passed_step(job, self.at);
        self.never_ended && !has_passed
    }

    /// `None` if it is not to be listed.
    fn final_status(&self, job: &Job, job_status: Status) -> Option<TestStatus> {
        match self.state {
            State::Failed => Some(TestStatus::Failed),
            State::Flaky => Some(TestStatus::Flaky),
            State::Retried if job_status == Status::Passed => Some(TestStatus::Flaky),
            State::Retried | State::Unfinished => {
                let has_ended_badly = matches!(job_status, Status::Failed | Status::Cancelled);
                let has_hung = has_ended_badly && !is_in_passed_step(job, self.at);
                if self.signature.is_none() && !has_hung {
                    return None;
                }
                Some(TestStatus::Failed)
            }
            State::Parent | State::ReplacedBy(_) => None,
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
            history: None,
        }
    }
}

/// A JUnit file tells of the same tests as the log beside it, so their counts are not added up.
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

fn is_in_passed_step(job: &Job, at: Position) -> bool {
    let step = job.steps_at(at.log, at.line).pop();
    step.is_some_and(|step| step.status == Status::Passed)
}
