//! Reads any runner that prints its tests one after another. The runner's rules describe everything else.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::EventReader;
use super::event::{EventText, RunnerEvent};
use super::outputs::LineOwner;
use super::results::{RunnerResults, TestIndex, TestState};
use super::tally::RunTally;
use super::test_lines::TestLines;
use crate::line::{Position, Stream};
use crate::rules::EventKind;

#[derive(Clone, Default)]
pub struct Sequential {
    stream: Stream,
    tally: RunTally,
    scope: Option<Arc<str>>,
    has_begun: bool,
    lines: TestLines,
    /// The tests that have failed in this run of the runner.
    failed: FxHashSet<TestIndex>,
    /// The tests with a failed attempt that may still pass on a retry.
    may_pass: FxHashSet<TestIndex>,
    /// The tests reported as running beside others, which have no result yet.
    concurrent: BTreeMap<String, Position>,
    is_recapping: bool,
}

impl EventReader for Sequential {
    fn read(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        self.lines.end_below(event.line() - 1, results);
        let mut kind = event.spec.kind;
        if self.is_recapping {
            kind = match kind {
                EventKind::Failed => EventKind::Listed,
                EventKind::Retried => return self.recap_retry(event, results),
                EventKind::Passed | EventKind::Skipped => return,
                other => other,
            };
        }
        let may_follow_total = matches!(
            kind,
            EventKind::Total | EventKind::Listed | EventKind::Flaky
        );
        if self.tally.has_total() && !may_follow_total {
            self.end_run(results);
        }
        self.note_progress(kind, event);
        match kind {
            EventKind::Begun => {
                self.is_recapping = event.spec.recaps;
                if !self.is_recapping {
                    self.finish(event.line() - 1, event.text, results);
                    self.has_begun = true;
                    handle_plan(event, results);
                }
            }
            EventKind::Scope | EventKind::ScopePassed => self.handle_scope(event, results),
            EventKind::Started => self.lines.start(event, self.scope.clone()),
            EventKind::Crashed => {
                if self.is_between_tests() {
                    self.lines.start(event, self.scope.clone());
                }
            }
            EventKind::Passed => self.pass(event, results),
            EventKind::Failed | EventKind::Retried => self.fail(event, results),
            EventKind::Skipped => self.skip(event, results),
            EventKind::Listed if event.rule.items.is_some() => {
                self.handle_list(event, TestState::Failed, results)
            }
            EventKind::Listed => self.handle_listed(event, results),
            EventKind::Flaky => self.handle_flaky(event, results),
            EventKind::Printed => self.handle_printed(event, results),
            EventKind::Command | EventKind::Marks | EventKind::TitlePassed | EventKind::Running => {
            }
            EventKind::Stopped => self.stop(event, results),
            EventKind::Subtotal => self.handle_subtotal(event, results),
            EventKind::Total => self.handle_total(event, results),
        }
    }

    fn finish(&mut self, last_line: u64, text: &mut EventText, results: &mut RunnerResults) {
        self.lines.end_below(last_line, results);
        self.lines.end_running(last_line, text, results);
        for (id, at) in std::mem::take(&mut self.concurrent) {
            results.list(&id, TestState::Unfinished, at);
        }
        self.end_run(results);
    }

    fn is_running(&self) -> bool {
        self.lines.is_running()
    }

    fn is_quoting(&self) -> bool {
        self.lines.is_below_result()
    }
}

impl Sequential {
    pub fn new(stream: Stream) -> Self {
        Self {
            stream,
            lines: TestLines::new(stream),
            ..Self::default()
        }
    }

    pub fn set_scope(&mut self, scope: &str) {
        self.scope = Some(scope.into());
    }

    /// Whether the runner has begun, and none of its tests is running.
    fn is_between_tests(&self) -> bool {
        self.has_begun && !self.lines.is_running()
    }

    fn end_run(&mut self, results: &mut RunnerResults) {
        // A runner that printed its total has reported every final failure, so a test still marked as retried passed.
        for &test in &self.may_pass {
            let listed = &mut results.tests[test];
            if listed.state == TestState::Retried && self.tally.has_total() {
                listed.state = TestState::Flaky;
                listed.attempts += 1;
            }
        }
        results.record_run(self.stream, &mut self.tally);
        self.failed.clear();
        self.may_pass.clear();
        self.lines.forget_early_output();
        self.has_begun = false;
    }

    fn id(&self, event: &mut RunnerEvent) -> Option<String> {
        self.lines.id(event, self.scope.as_deref())
    }

    /// Tracks which concurrent tests still await a result.
    fn note_progress(&mut self, kind: EventKind, event: &mut RunnerEvent) {
        match kind {
            EventKind::Running => {
                if let Some(id) = self.id(event) {
                    self.concurrent.entry(id).or_insert(event.at());
                }
            }
            EventKind::Passed | EventKind::Failed | EventKind::Skipped
                if !self.concurrent.is_empty() =>
            {
                if let Some(id) = self.id(event) {
                    self.concurrent.remove(&id);
                }
            }
            EventKind::Total => self.concurrent.clear(),
            _ => {}
        }
    }

    fn pass(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        self.tally.count_pass();
        if (results.tracks_passes() || !self.may_pass.is_empty())
            && let Some(id) = self.id(event)
        {
            results.note_pass(&id, event.at());
            if let Some(test) = results.by_id_or_in_logs(&id)
                && self.may_pass.remove(&test)
            {
                results.tests[test].attempts += 1;
                self.turn_flaky(test, results);
            }
        }
        self.lines.assign(event, LineOwner::Harmless, results);
    }

    fn skip(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        self.tally.seen.skipped += 1;
        if results.tracks_passes()
            && let Some(id) = self.id(event)
        {
            results.note_skip(&id);
        }
        self.lines.assign(event, LineOwner::Harmless, results);
    }

    fn turn_flaky(&mut self, test: TestIndex, results: &mut RunnerResults) {
        let listed = &mut results.tests[test];
        if self.failed.remove(&test) {
            self.tally.seen.failed = self.tally.seen.failed.saturating_sub(1);
            self.tally.retried += u64::from(listed.attempts - 1);
        }
        listed.state = TestState::Flaky;
    }

    /// Finds the test of a result, or lists it in `state`.
    fn list(
        &self,
        event: &mut RunnerEvent,
        state: TestState,
        results: &mut RunnerResults,
    ) -> Option<TestIndex> {
        let id = self.id(event)?;
        results
            .by_id_or_in_logs(&id)
            .or_else(|| results.list(&id, state, event.at()))
    }

    fn fail(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        let is_final = event.spec.kind == EventKind::Failed;
        let state = if is_final {
            TestState::Failed
        } else {
            TestState::Retried
        };
        let Some(test) = self.list(event, state, results) else {
            if is_final {
                self.tally.seen.failed += 1;
            }
            self.lines.forget_running();
            return;
        };
        // The test's report may name it without its scope.
        if let Some(name) = self.lines.name(event) {
            results.add_name(&name, test);
        }
        // A test that fails and then cannot be torn down has two results, but one attempt.
        let is_repeat = !is_final || self.may_pass.contains(&test);
        let listed = &mut results.tests[test];
        if is_repeat || listed.attempts == 0 {
            listed.attempts += 1;
        }
        listed.seconds = event.seconds().or(listed.seconds);
        if is_final {
            listed.state = TestState::Failed;
            if self.failed.insert(test) {
                self.tally.seen.failed += 1;
            }
            results.note_failure(self.stream, test);
        }
        if !is_final || event.spec.may_retry {
            self.may_pass.insert(test);
        }
        self.lines.assign(event, LineOwner::Test(test), results);
    }

    /// Counts a retry from the closing summary, unless the test's outcome is already known.
    fn recap_retry(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        let id = event.id(self.scope.as_deref());
        let listed = id.and_then(|id| results.list(&id, TestState::Retried, event.at()));
        if let Some(test) = listed
            && results.tests[test].state == TestState::Retried
        {
            results.tests[test].attempts += 1;
            self.may_pass.insert(test);
        }
    }

    /// Handles a summary line that names one failed test: `FAILED tests/test_cart.py::test_add - assert 1 == 2`.
    fn handle_listed(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        let Some(id) = event.id(self.scope.as_deref()) else {
            return;
        };
        let Some(test) = results.list(&id, TestState::Failed, event.at()) else {
            return;
        };
        let groups = event.groups();
        if let Some(name) = groups.get("name") {
            results.add_name(name, test);
        }
        if let Some(reason) = groups.get("reason") {
            self.lines.assign_unnamed(reason, test, results);
        }
        let listed = &mut results.tests[test];
        if listed.state == TestState::Retried {
            listed.attempts += 1;
        }
        listed.state = TestState::Failed;
        self.failed.insert(test);
        self.lines.enter_summary();
        self.lines.assign(event, LineOwner::Test(test), results);
    }

    /// Handles a list of tests under a heading. Such lists spell names their own way, so one is used only if no failure
    /// was named before.
    fn handle_list(
        &mut self,
        event: &mut RunnerEvent,
        state: TestState,
        results: &mut RunnerResults,
    ) {
        if self.tally.seen.failed > 0 {
            return;
        }
        for item in event.items() {
            results.list(&item.name, state, item.at);
        }
    }

    fn handle_flaky(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        let mut names = event.item_names();
        names.extend(event.id(self.scope.as_deref()));
        for name in names {
            let test = results.counterpart(&name);
            let Some(test) = test.or_else(|| results.list(&name, TestState::Flaky, event.at()))
            else {
                continue;
            };
            let listed = &mut results.tests[test];
            if listed.state != TestState::Flaky || listed.attempts == 0 {
                listed.attempts = listed.attempts.max(1) + 1;
            }
            listed.state = TestState::Flaky;
        }
    }

    fn handle_printed(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        let groups = event.groups();
        if event.spec.output_follows {
            let test = self.id(event).and_then(|id| results.by_id(&id));
            let captured = self.lines.capture(event, results);
            if let Some((test, span)) = test.zip(captured) {
                results
                    .outputs
                    .add(span, self.stream, LineOwner::Test(test));
            }
        } else if let Some(name) = groups.get("test") {
            if self.is_between_tests() {
                self.lines.hold_named(name, event);
            }
        } else if let Some(reason) = groups.get("reason") {
            self.lines.hold_unnamed(reason, event);
        } else {
            self.lines.ignore_output(event, results);
        }
    }

    fn handle_scope(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        let kind = event.spec.kind;
        if kind == EventKind::ScopePassed && !results.tracks_passes() {
            return;
        }
        let Some(scope) = event.groups().get("scope").map(str::to_owned) else {
            return;
        };
        results.runner_summary().names_scopes = true;
        if kind == EventKind::Scope {
            results.note_scope(&scope, event.at());
            self.set_scope(&scope);
            results.add_scope(event.at(), self.stream, scope);
        } else {
            results.note_scope_passed(&scope, event.at());
        }
    }

    /// The line may name the test that was running: `CartTest#test_adds = Interrupted. Exiting...`
    fn stop(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        let mut last_line = event.line() - 1;
        if event.groups().get("test").is_some() {
            self.lines.start(event, self.scope.clone());
            last_line = event.line();
        }
        self.lines.end_running(last_line, event.text, results);
        self.lines.end_before_summary(event.text, results);
        results.runner_summary().has_stopped_early = true;
    }

    fn handle_total(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        let groups = event.groups();
        self.tally.add_total(&groups);
        if groups.get("flaky").is_some() && event.rule.items.is_some() {
            self.handle_flaky(event, results);
        } else if groups.get("unfinished").is_some() {
            self.handle_list(event, TestState::Unfinished, results);
        } else {
            self.handle_list(event, TestState::Failed, results);
        }
        let summary = results.runner_summary();
        let deselected = groups.count("deselected");
        summary.deselected = summary.deselected.saturating_add(deselected);
        self.lines.forget_running();
        self.is_recapping = event.spec.recaps;
    }

    fn handle_subtotal(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        let groups = event.groups();
        self.tally.add_subtotal(&groups);
        if groups.sum("failed") == Some(0)
            && let Some(scope) = groups.get("scope").or(self.scope.as_deref())
        {
            results.note_scope_passed(scope, event.at());
        }
    }
}

/// Notes how many tests the runner is about to run: `collected 12 items`.
fn handle_plan(event: &mut RunnerEvent, results: &mut RunnerResults) {
    let groups = event.groups();
    let summary = results.runner_summary();
    summary.found = summary.found.saturating_add(groups.count("found"));
    summary.repeated = summary.repeated.saturating_add(groups.count("repeated"));
}
