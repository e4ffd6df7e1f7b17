//! Reads `go test` output, in which tests interleave and nest, and a package is named only after its tests.

use rustc_hash::{FxHashMap, FxHashSet};

use super::EventReader;
use super::event::{EventText, ListedTest, RunnerEvent};
use super::outputs::LineOwner;
use super::results::{RunnerResults, TestIndex, TestState};
use super::tally::RunTally;
use crate::line::{Position, Stream};
use crate::model::Span;
use crate::rules::scan::JobHit;
use crate::rules::{EventKind, RuleId};

/// Without `-v`, at most this many lines above a failure may be the test's output.
const MOST_ABOVE: u64 = 2000;
/// At most this many failures are held until their package ends.
const MOST_PENDING: usize = 100_000;

#[derive(Clone, Default)]
pub struct Go {
    stream: Stream,
    tally: RunTally,
    /// The start of the test that is printing now: `=== RUN   TestSum` or `=== CONT  TestSum`.
    latest_start: Option<JobHit>,
    /// Where each test that runs beside others, and has no result yet, was let go on.
    concurrent: FxHashMap<String, JobHit>,
    /// The output of the tests that have no result yet, by name.
    outputs: FxHashMap<String, Vec<Span>>,
    /// The failures of the package that is being read.
    pending: Vec<PendingFailure>,
    /// The package's passes. Kept only if `RunnerResults::tracks_passes`.
    passed: Vec<ListedTest>,
    skipped: Vec<String>,
    latest_event: Option<Position>,
    /// The latest event was a result, so the lines since then are that test's report.
    follows_result: bool,
    /// Under `-json`, each line's record names its test. This is the rule whose `items` finds the name.
    record_rule: Option<RuleId>,
    /// A signal ended the package's tests, so it is not the fault of the one that started last.
    was_signalled: bool,
    /// The run has `-v`, so each test has a start line.
    is_verbose: bool,
}

#[derive(Clone)]
struct PendingFailure {
    name: String,
    state: TestState,
    at: Position,
    never_ended: bool,
    seconds: Option<f64>,
    outputs: Vec<Span>,
    /// Lines that other tests may share, but in which a crash is this test's.
    crash_lines: Option<Span>,
    /// The lines above the result have no known owner, as in an excerpt.
    may_own_lines_above: bool,
}

impl EventReader for Go {
    fn read(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        // The line is still part of the running test's output.
        if event.spec.kind == EventKind::Stopped {
            self.was_signalled = true;
            return;
        }
        let start = self.end_output(event.line() - 1, event.text);
        self.track_concurrent(event);
        match event.spec.kind {
            EventKind::Started | EventKind::Running => self.start(event),
            EventKind::Passed => {
                self.tally.count_pass();
                self.pass(event, results);
            }
            EventKind::Skipped => {
                self.tally.seen.skipped += 1;
                self.pass(event, results);
            }
            EventKind::Failed => self.fail(event),
            EventKind::Listed => self.time_out(event, start),
            EventKind::Scope | EventKind::ScopePassed => self.handle_package(event, start, results),
            _ => {}
        }
        self.latest_event = Some(event.at());
        self.follows_result = matches!(
            event.spec.kind,
            EventKind::Passed | EventKind::Skipped | EventKind::Failed
        );
    }

    fn finish(&mut self, last_line: u64, text: &mut EventText, results: &mut RunnerResults) {
        let start = self.end_output(last_line, text);
        self.add_all_unfinished(start, text);
        self.end_package(None, results);
        results.record_run(self.stream, &mut self.tally);
    }
}

impl Go {
    pub fn new(stream: Stream) -> Self {
        Self {
            stream,
            ..Self::default()
        }
    }

    /// Assigns the lines since the latest start to that test, and returns the start.
    fn end_output(&mut self, last: u64, text: &mut EventText) -> Option<JobHit> {
        if let Some(rule) = self.record_rule {
            self.assign_records(rule, last, text);
            return self.latest_start.take();
        }
        let start = self.latest_start.take()?;
        let span = Span {
            log: start.at.log,
            first: start.at.line + 1,
            last,
        };
        if span.lines() > 0
            && let Some(name) = text.id_of(start, None)
        {
            self.outputs.entry(name).or_default().push(span);
        }
        Some(start)
    }

    /// Assigns each line since the latest event to the test that its JSON record names.
    fn assign_records(&mut self, rule: RuleId, last: u64, text: &mut EventText) {
        let Some(Position { log, line: latest }) = self.latest_event else {
            return;
        };
        for line in latest + 1..=last {
            let at = Position { log, line };
            let Some(name) = text.test_of_record(rule, at) else {
                continue;
            };
            let spans = self.outputs.entry(name).or_default();
            match spans.last_mut() {
                Some(span) if span.last + 1 == line => span.last = line,
                _ => spans.push(at.as_span()),
            }
        }
    }

    fn track_concurrent(&mut self, event: &mut RunnerEvent) {
        match event.spec.kind {
            EventKind::Running if self.concurrent.len() < MOST_PENDING => {
                if let Some(name) = event.id(None) {
                    self.concurrent.entry(name).or_insert(event.hit);
                }
            }
            EventKind::Passed | EventKind::Failed | EventKind::Skipped
                if !self.concurrent.is_empty() =>
            {
                self.concurrent.remove(&event.id(None).unwrap_or_default());
            }
            EventKind::Listed => self.concurrent.clear(),
            _ => {}
        }
    }

    fn start(&mut self, event: &mut RunnerEvent) {
        self.latest_start = Some(event.hit);
        self.is_verbose = true;
        let rule = event.hit.rule;
        if self.record_rule.is_none() && event.text.test_of_record(rule, event.at()).is_some() {
            self.record_rule = Some(rule);
        }
    }

    fn pass(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        if self.outputs.is_empty() && !results.tracks_passes() {
            return;
        }
        let Some(name) = event.id(None) else {
            return;
        };
        for span in self.outputs.remove(&name).unwrap_or_default() {
            results.outputs.add(span, self.stream, LineOwner::Harmless);
        }
        if !results.tracks_passes() {
            return;
        }
        if event.spec.kind == EventKind::Passed {
            let at = event.at();
            self.passed.push(ListedTest { name, at });
        } else {
            self.skipped.push(name);
        }
    }

    fn fail(&mut self, event: &mut RunnerEvent) {
        let Some(name) = event.id(None) else {
            return;
        };
        let crash_lines = self.unclaimed_lines_above(event);
        if let Some(failure) = self.add_failure(name, TestState::Failed, event.at()) {
            failure.seconds = event.seconds();
            failure.crash_lines = crash_lines;
        }
    }

    /// The lines between the latest event and a result, where no line says which test printed them.
    fn unclaimed_lines_above(&self, event: &RunnerEvent) -> Option<Span> {
        if self.is_verbose {
            return None;
        }
        let after_event = self.latest_event.map_or(1, |at| at.line + 1);
        let furthest = event.line().saturating_sub(MOST_ABOVE);
        Some(Span {
            first: after_event.max(furthest).max(event.within.first),
            last: event.line() - 1,
            ..event.within
        })
    }

    /// Holds a failure until its package ends. With no room left, it is only counted.
    fn add_failure(
        &mut self,
        name: String,
        state: TestState,
        at: Position,
    ) -> Option<&mut PendingFailure> {
        if self.pending.len() == MOST_PENDING {
            self.tally.seen.failed += 1;
            return None;
        }
        let outputs = self.outputs.remove(&name).unwrap_or_default();
        self.pending.push(PendingFailure {
            name,
            state,
            at,
            never_ended: false,
            seconds: None,
            outputs,
            crash_lines: None,
            may_own_lines_above: !self.is_verbose && !self.follows_result,
        });
        self.pending.last_mut()
    }

    /// Fails the tests that a timeout's panic lists, or else the one that was running.
    fn time_out(&mut self, event: &mut RunnerEvent, start: Option<JobHit>) {
        let mut names = event.item_names();
        if names.is_empty() {
            names.extend(start.and_then(|start| event.text.id_of(start, None)));
        }
        for name in names {
            self.add_failure(name, TestState::Failed, event.at());
        }
    }

    /// Records all tests that were running when they were cut off. A subtest may have ended, since its result waits for
    /// its parent's, so it stands for that parent.
    fn add_all_unfinished(&mut self, latest: Option<JobHit>, text: &mut EventText) {
        if let Some(start) = latest
            && let Some(name) = text.id_of(start, None)
        {
            let whole_test = name.split('/').next().unwrap_or_default().to_owned();
            if let Some(output) = self.outputs.remove(&name) {
                self.outputs
                    .entry(whole_test.clone())
                    .or_default()
                    .extend(output);
            }
            self.concurrent.entry(whole_test).or_insert(start);
        }
        let mut running = Vec::from_iter(self.concurrent.drain());
        running.sort_by_key(|(_, start)| start.at);
        for (name, start) in running {
            self.add_unfinished(name, start, TestState::Unfinished);
        }
    }

    /// Records a test that was still running when its package or the log ended.
    fn add_unfinished(&mut self, name: String, start: JobHit, state: TestState) {
        let crash_lines = self.outputs.get_mut(&name).and_then(Vec::pop);
        if let Some(failure) = self.add_failure(name, state, start.at) {
            failure.crash_lines = crash_lines;
            failure.never_ended = true;
        }
    }

    /// Handles the line that ends a package: `ok  example.com/shop 0.01s` or `FAIL example.com/shop 0.01s`.
    fn handle_package(
        &mut self,
        event: &mut RunnerEvent,
        start: Option<JobHit>,
        results: &mut RunnerResults,
    ) {
        let groups = event.groups();
        let package = groups.get("scope").unwrap_or_default();
        for ListedTest { name, at } in self.passed.drain(..) {
            results.note_pass(&format!("{package}.{name}"), at);
        }
        for name in self.skipped.drain(..) {
            results.note_skip(&format!("{package}.{name}"));
        }
        if event.spec.kind == EventKind::ScopePassed {
            if groups.get("deselected").is_none() {
                results.note_scope_passed(package, event.at());
            }
        } else if self.was_signalled {
            self.add_all_unfinished(start, event.text);
        } else if let Some(start) = start
            && let Some(name) = event.text.id_of(start, None)
        {
            self.add_unfinished(name, start, TestState::Failed);
        }
        self.end_package(Some(package), results);
    }

    /// Lists the pending failures. `TestSum` is only a parent if `TestSum/negative` failed too.
    fn end_package(&mut self, package: Option<&str>, results: &mut RunnerResults) {
        let pending = std::mem::take(&mut self.pending);
        let mut parents = FxHashSet::default();
        for failure in &pending {
            let slashes = failure.name.match_indices('/');
            parents.extend(slashes.map(|(slash, _)| &failure.name[..slash]));
        }
        let mut listed = Vec::new();
        for failure in &pending {
            let state = if parents.contains(failure.name.as_str()) {
                TestState::Parent
            } else {
                failure.state
            };
            let id = match package {
                Some(package) => format!("{package}.{}", failure.name),
                None => failure.name.clone(),
            };
            listed.extend(self.list(&id, state, failure, results));
        }
        note_last_subtests(&listed, results);
        self.outputs.clear();
        self.concurrent.clear();
        self.was_signalled = false;
        self.is_verbose = false;
        self.record_rule = None;
    }

    fn list(
        &mut self,
        id: &str,
        state: TestState,
        failure: &PendingFailure,
        results: &mut RunnerResults,
    ) -> Option<TestIndex> {
        if state == TestState::Failed && results.by_id(id).is_none() {
            self.tally.seen.failed += 1;
        }
        let test = results.list(id, state, failure.at)?;
        let listed = &mut results.tests[test];
        listed.attempts += 1;
        listed.never_ended = failure.never_ended;
        listed.is_at_start = failure.never_ended;
        listed.seconds = failure.seconds;
        listed.output = failure.outputs.last().copied();
        listed.is_output_whole = self.record_rule.is_some() && listed.output.is_some();
        if !failure.may_own_lines_above && listed.output.is_none() {
            // The test printed nothing. An empty span keeps it from claiming other tests' lines above its result.
            let Position { log, line } = failure.at;
            listed.output = Some(Span {
                log,
                first: line,
                last: line - 1,
            });
        }
        results
            .outputs
            .add(failure.at.as_span(), self.stream, LineOwner::Test(test));
        for &span in &failure.outputs {
            results
                .outputs
                .add(span, self.stream, LineOwner::Test(test));
        }
        if let Some(span) = failure.crash_lines {
            results
                .outputs
                .add(span, self.stream, LineOwner::CrashOnly(test));
        }
        if state != TestState::Parent {
            results.note_failure(self.stream, test);
        }
        Some(test)
    }
}

fn note_last_subtests(tests: &[TestIndex], results: &mut RunnerResults) {
    for &test in tests {
        if results.tests[test].state == TestState::Parent {
            continue;
        }
        let id = results.tests[test].id.clone();
        for (slash, _) in id.match_indices('/') {
            if let Some(parent) = results.by_id(&id[..slash]) {
                results.tests[parent].last_subtest = Some(test);
            }
        }
    }
}
