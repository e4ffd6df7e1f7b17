//! Reads ctest's output. A ctest test may be another runner, whose own tests are then listed instead.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::EventReader;
use super::event::{EventText, RunnerEvent};
use super::outputs::LineOwner;
use super::results::{RunnerResults, StreamSummary, TestIndex, TestState};
use super::tally::RunTally;
use crate::line::{Stream, StreamId};
use crate::model::Span;
use crate::rules::EventKind;
use crate::rules::scan::JobHit;

#[derive(Clone, Default)]
pub struct Ctest {
    stream: Stream,
    tally: RunTally,
    /// The start line of each running test, by the test's number.
    started: FxHashMap<String, JobHit>,
    /// The latest result, whose output may follow it.
    latest: Option<ResultLine>,
    /// The tests that have failed in this run of ctest.
    failed: FxHashMap<TestIndex, InnerFailures>,
    /// At least one result has been read. With none, as in an excerpt, the counts come from the total.
    has_results: bool,
}

/// A line such as `2/5 Test #2: cart ....***Failed 0.01 sec`, held until the next event ends the output below it.
#[derive(Clone)]
struct ResultLine {
    kind: EventKind,
    /// `None` for a test that has never failed, or that there was no room to list.
    test: Option<TestIndex>,
    is_retry: bool,
    /// From the result to the end of the step.
    below: Span,
    /// The stream of the test's output under `-V`.
    stream: Stream,
    /// From the test's start to its result. Under `-V` its output is here.
    above: Span,
    /// The number of tests listed before the output below the result was read.
    listed_before: usize,
}

/// The failures reported by the runner inside a failed ctest test.
#[derive(Clone, Default)]
struct InnerFailures {
    tests: Range<TestIndex>,
    failures: u64,
}

impl EventReader for Ctest {
    fn read(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        self.end_result(event.line() - 1, results);
        match event.spec.kind {
            EventKind::Started => {
                let number = event.groups().get("number").unwrap_or_default().to_owned();
                self.started.insert(number, event.hit);
            }
            EventKind::Passed | EventKind::Failed | EventKind::Skipped => {
                self.handle_result(event, results)
            }
            EventKind::Listed => self.handle_listed(event, results),
            EventKind::Total => {
                if !self.has_results {
                    self.tally.add_total(&event.groups());
                }
                results.record_run(self.stream, &mut self.tally);
                *self = Self::new(self.stream);
            }
            _ => {}
        }
    }

    fn finish(&mut self, last_line: u64, text: &mut EventText, results: &mut RunnerResults) {
        self.end_result(last_line, results);
        self.list_unfinished(text, results);
        results.record_run(self.stream, &mut self.tally);
    }

    /// On a retry, the inner runner's failures have already been counted.
    fn is_quoting(&self) -> bool {
        self.latest.as_ref().is_some_and(|result| result.is_retry)
    }

    fn wraps_runners(&self) -> bool {
        true
    }
}

impl Ctest {
    pub fn new(stream: Stream) -> Self {
        Self {
            stream,
            ..Self::default()
        }
    }

    fn handle_result(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        let groups = event.groups();
        let id = groups.get("test").unwrap_or_default();
        let number = groups.get("number").unwrap_or_default();
        let kind = event.spec.kind;
        let retried = results
            .by_id(id)
            .filter(|test| self.failed.contains_key(test));
        let mut test = retried;
        match kind {
            EventKind::Failed => test = results.list(id, TestState::Failed, event.at()),
            EventKind::Passed => results.note_pass(id, event.at()),
            _ => results.note_skip(id),
        }
        if let Some(test) = test {
            results.tests[test].attempts += 1;
            results.tests[test].never_ended = groups.get("unfinished").is_some();
            results.tests[test].seconds = event.seconds();
        }

        let started = self.started.remove(number).unwrap_or(event.hit);
        self.has_results = true;
        results.runner_summary().wraps_runners = true;
        results.stream_summaries.remove(&self.stream);
        self.latest = Some(ResultLine {
            kind,
            test,
            is_retry: retried.is_some(),
            below: event.rest_of_step(),
            stream: stream_of_test(self.stream, number),
            above: Span {
                first: started.at.line,
                last: event.line() - 1,
                ..event.within
            },
            listed_before: results.tests.len(),
        });
    }

    /// Lists the tests that have no result, except those whose inner runner has already named a failed test.
    fn list_unfinished(&mut self, text: &mut EventText, results: &mut RunnerResults) {
        let mut started = Vec::from_iter(self.started.drain());
        started.sort_by_key(|(_, hit)| hit.at);
        for (number, hit) in started {
            let inner = results
                .stream_summaries
                .remove(&stream_of_test(self.stream, &number));
            if inner.is_none_or(|inner| inner.first_failed.is_none())
                && let Some(id) = text.id_of(hit, None)
            {
                results.list_started(&id, hit.at);
            }
        }
    }

    fn end_result(&mut self, last_line: u64, results: &mut RunnerResults) {
        let Some(mut result) = self.latest.take() else {
            return;
        };
        result.below.last = result.below.last.min(last_line);
        let printed_below = results.stream_summaries.remove(&self.stream);
        let inner = results
            .stream_summaries
            .remove(&result.stream)
            .or(printed_below);
        if let Some(test) = result.test {
            return self.end_failed_result(&result, test, inner, results);
        }
        results
            .outputs
            .add_outer(result.above, result.stream, LineOwner::Harmless);
        match result.kind {
            EventKind::Skipped => self.tally.seen.skipped += 1,
            EventKind::Failed => self.tally.seen.failed += 1,
            // The runner inside a test has counted its own tests.
            _ if inner.is_some() => {}
            _ => self.tally.count_pass(),
        }
    }

    /// Ends the result of a test that failed, in this attempt or an earlier one.
    fn end_failed_result(
        &mut self,
        result: &ResultLine,
        test: TestIndex,
        inner: Option<StreamSummary>,
        results: &mut RunnerResults,
    ) {
        let owner = LineOwner::Wrapper(test);
        results
            .outputs
            .add_outer(result.above, result.stream, owner);
        if result.kind == EventKind::Passed {
            return self.turn_flaky(test, results);
        }
        results.outputs.add_outer(result.below, self.stream, owner);
        if result.is_retry {
            return;
        }

        let inner = inner.unwrap_or_default();
        let first_inner = inner.first_failed.unwrap_or(result.listed_before);
        let mut inner_failures = InnerFailures {
            tests: first_inner.min(result.listed_before)..results.tests.len(),
            failures: inner.counts.failed,
        };
        if let Some(first) = inner.first_failed {
            if results.tests[first].state == TestState::Unfinished || inner_failures.failures == 0 {
                results.tests[first].state = TestState::Failed;
                self.tally.seen.failed += 1;
                inner_failures.failures += 1;
            }
            if first != test {
                results.tests[test].state = TestState::ReplacedBy(first);
            }
        } else if inner_failures.failures == 0 {
            self.tally.seen.failed += 1;
            inner_failures.failures = 1;
        }
        let output = Span {
            first: result.below.first + 1,
            ..result.below
        };
        results.tests[test].output.get_or_insert(output);
        self.failed.insert(test, inner_failures);
    }

    fn turn_flaky(&mut self, test: TestIndex, results: &mut RunnerResults) {
        let inner_failures = self.failed.remove(&test).unwrap_or_default();
        let attempts = results.tests[test].attempts;
        for index in inner_failures.tests.chain([test]) {
            let listed = &mut results.tests[index];
            if listed.state == TestState::Failed {
                listed.state = TestState::Flaky;
                listed.attempts = attempts;
            }
        }
        results.record_run(self.stream, &mut self.tally);
        results.uncount_failures(inner_failures.failures);
    }

    fn handle_listed(&self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        if let Some(id) = event.id(None)
            && let Some(test) = results.list(&id, TestState::Failed, event.at())
        {
            results
                .outputs
                .add(event.at().as_span(), self.stream, LineOwner::Test(test));
        }
    }
}

/// The stream of a test's output under `ctest -V`, which puts its number before each line: `12: `.
pub fn stream_of_test(ctest: Stream, number: &str) -> Stream {
    ctest.with_envelope(StreamId::of(number.as_bytes()))
}
