//! The reader of a runner that prints its tests one after another. Its rules say all that is particular to it.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Reader;
use super::event::{Event, EventText};
use super::outputs::Owner;
use super::results::{Results, State, TestIndex};
use super::tally::Tally;
use super::test_lines::TestLines;
use crate::line::{Position, Stream};
use crate::rules::Says;

#[derive(Default)]
pub struct Plain {
    stream: Stream,
    tally: Tally,
    scope: Option<Rc<str>>,
    has_begun: bool,
    lines: TestLines,
    /// The tests that have failed in this run of the runner.
    failed: FxHashSet<TestIndex>,
    /// Those of them that may yet pass.
    may_pass: FxHashSet<TestIndex>,
    /// The tests that are said to go on beside others, and have no result yet.
    concurrent: BTreeMap<String, Position>,
    is_recapping: bool,
}

impl Reader for Plain {
    fn read(&mut self, event: &mut Event, results: &mut Results) {
        self.lines.end_below(event.line() - 1, results);
        let mut says = event.form.says;
        if self.is_recapping {
            says = match says {
                Says::Failed => Says::Listed,
                Says::Retried => return self.recap_retry(event, results),
                Says::Passed | Says::Skipped => return,
                other => other,
            };
        }
        let may_follow_total = matches!(says, Says::Total | Says::Listed | Says::Flaky);
        if self.tally.has_total() && !may_follow_total {
            self.end_run(results);
        }
        self.note_progress(says, event);
        match says {
            Says::Begun => {
                self.is_recapping = event.form.recaps;
                if !self.is_recapping {
                    self.finish(event.line() - 1, event.text, results);
                    self.has_begun = true;
                    take_plan(event, results);
                }
            }
            Says::Scope | Says::ScopePassed => self.take_scope(event, results),
            Says::Started => self.lines.start(event, self.scope.clone()),
            Says::Crashed => {
                if self.is_between_tests() {
                    self.lines.start(event, self.scope.clone());
                }
            }
            Says::Passed => self.pass(event, results),
            Says::Failed | Says::Retried => self.fail(event, results),
            Says::Skipped => self.skip(event, results),
            Says::Listed if event.rule.items.is_some() => {
                self.take_list(event, State::Failed, results)
            }
            Says::Listed => self.take_listed(event, results),
            Says::Flaky => self.take_flaky(event, results),
            Says::Printed => self.take_printed(event, results),
            Says::Command | Says::TitlePassed | Says::Running => {}
            Says::Stopped => self.stop(event, results),
            Says::Subtotal => self.take_subtotal(event, results),
            Says::Total => self.take_total(event, results),
        }
    }

    fn finish(&mut self, last_line: u64, text: &mut EventText, results: &mut Results) {
        self.lines.end_below(last_line, results);
        self.lines.end_running(last_line, text, results);
        for (id, at) in std::mem::take(&mut self.concurrent) {
            results.list(&id, State::Unfinished, at);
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

impl Plain {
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

    fn end_run(&mut self, results: &mut Results) {
        // A runner that got to its end has named every test that failed for good.
        for &test in &self.may_pass {
            let listed = &mut results.tests[test];
            if listed.state == State::Retried && self.tally.has_total() {
                listed.state = State::Flaky;
                listed.attempts += 1;
            }
        }
        results.take_tally(self.stream, &mut self.tally);
        self.failed.clear();
        self.may_pass.clear();
        self.lines.forget_early_output();
        self.has_begun = false;
    }

    fn id(&self, event: &mut Event) -> Option<String> {
        self.lines.id(event, self.scope.as_deref())
    }

    /// Keeps count of which concurrent tests are still out.
    fn note_progress(&mut self, says: Says, event: &mut Event) {
        match says {
            Says::Running => {
                if let Some(id) = self.id(event) {
                    self.concurrent.entry(id).or_insert(event.at());
                }
            }
            Says::Passed | Says::Failed | Says::Skipped if !self.concurrent.is_empty() => {
                if let Some(id) = self.id(event) {
                    self.concurrent.remove(&id);
                }
            }
            Says::Total => self.concurrent.clear(),
            _ => {}
        }
    }

    fn pass(&mut self, event: &mut Event, results: &mut Results) {
        self.tally.count_pass();
        if (results.wants_passes() || !self.may_pass.is_empty())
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
        self.lines.assign(event, Owner::Innocent, results);
    }

    fn skip(&mut self, event: &mut Event, results: &mut Results) {
        self.tally.seen.skipped += 1;
        if results.wants_passes()
            && let Some(id) = self.id(event)
        {
            results.note_skip(&id);
        }
        self.lines.assign(event, Owner::Innocent, results);
    }

    fn turn_flaky(&mut self, test: TestIndex, results: &mut Results) {
        let listed = &mut results.tests[test];
        if self.failed.remove(&test) {
            self.tally.seen.failed = self.tally.seen.failed.saturating_sub(1);
            self.tally.retried += u64::from(listed.attempts - 1);
        }
        listed.state = State::Flaky;
    }

    /// The test of a result, which is listed in `state` if it is new.
    fn list(&self, event: &mut Event, state: State, results: &mut Results) -> Option<TestIndex> {
        let id = self.id(event)?;
        results
            .by_id_or_in_logs(&id)
            .or_else(|| results.list(&id, state, event.at()))
    }

    fn fail(&mut self, event: &mut Event, results: &mut Results) {
        let is_final = event.form.says == Says::Failed;
        let state = if is_final {
            State::Failed
        } else {
            State::Retried
        };
        let Some(test) = self.list(event, state, results) else {
            if is_final {
                self.tally.seen.failed += 1;
            }
            self.lines.forget_running();
            return;
        };
        // Its report may leave the scope out.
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
            listed.state = State::Failed;
            if self.failed.insert(test) {
                self.tally.seen.failed += 1;
            }
            results.note_failure(self.stream, test);
        }
        if !is_final || event.form.may_retry {
            self.may_pass.insert(test);
        }
        self.lines.assign(event, Owner::Test(test), results);
    }

    /// Unless an earlier line named the test, the list is all that tells of its attempts.
    fn recap_retry(&mut self, event: &mut Event, results: &mut Results) {
        let id = event.id(self.scope.as_deref());
        let listed = id.and_then(|id| results.list(&id, State::Retried, event.at()));
        if let Some(test) = listed
            && results.tests[test].state == State::Retried
        {
            results.tests[test].attempts += 1;
            self.may_pass.insert(test);
        }
    }

    /// A list that names the test on its own line.
    fn take_listed(&mut self, event: &mut Event, results: &mut Results) {
        let Some(id) = event.id(self.scope.as_deref()) else {
            return;
        };
        let Some(test) = results.list(&id, State::Failed, event.at()) else {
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
        if listed.state == State::Retried {
            listed.attempts += 1;
        }
        listed.state = State::Failed;
        self.failed.insert(test);
        self.lines.forget_running();
        self.lines.assign(event, Owner::Test(test), results);
    }

    /// A list under a heading. It words the names in its own way, so it counts only if no failure was named before.
    fn take_list(&mut self, event: &mut Event, state: State, results: &mut Results) {
        if self.tally.seen.failed > 0 {
            return;
        }
        for item in event.items() {
            results.list(&item.name, state, item.at);
        }
    }

    fn take_flaky(&mut self, event: &mut Event, results: &mut Results) {
        let mut names = event.item_names();
        names.extend(event.id(self.scope.as_deref()));
        for name in names {
            let test = results.counterpart(&name);
            let Some(test) = test.or_else(|| results.list(&name, State::Flaky, event.at())) else {
                continue;
            };
            let listed = &mut results.tests[test];
            if listed.state != State::Flaky || listed.attempts == 0 {
                listed.attempts = listed.attempts.max(1) + 1;
            }
            listed.state = State::Flaky;
        }
    }

    fn take_printed(&mut self, event: &mut Event, results: &mut Results) {
        let groups = event.groups();
        if event.form.output_follows {
            let test = self.id(event).and_then(|id| results.by_id(&id));
            let captured = self.lines.capture(event, results);
            if let Some((test, span)) = test.zip(captured) {
                results.outputs.add(span, self.stream, Owner::Test(test));
            }
        } else if let Some(name) = groups.get("test") {
            if self.is_between_tests() {
                self.lines.hold_named(name, event);
            }
        } else if let Some(reason) = groups.get("reason") {
            self.lines.hold_unnamed(reason, event);
        } else {
            self.lines.assign_to_nobody(event, results);
        }
    }

    fn take_scope(&mut self, event: &mut Event, results: &mut Results) {
        let says = event.form.says;
        if says == Says::ScopePassed && !results.wants_passes() {
            return;
        }
        let Some(scope) = event.groups().get("scope").map(str::to_owned) else {
            return;
        };
        results.account().names_scopes = true;
        if says == Says::Scope {
            results.note_scope(&scope, event.at());
            self.set_scope(&scope);
            results.add_scope(event.at(), self.stream, scope);
        } else {
            results.note_scope_passed(&scope, event.at());
        }
    }

    /// The line may name the test that was running: `CartTest#test_adds = Interrupted. Exiting...`
    fn stop(&mut self, event: &mut Event, results: &mut Results) {
        let mut last_line = event.line() - 1;
        if event.groups().get("test").is_some() {
            self.lines.start(event, self.scope.clone());
            last_line = event.line();
        }
        self.lines.end_running(last_line, event.text, results);
        results.account().has_stopped_early = true;
    }

    fn take_total(&mut self, event: &mut Event, results: &mut Results) {
        let groups = event.groups();
        self.tally.add_total(&groups);
        if groups.get("flaky").is_some() && event.rule.items.is_some() {
            self.take_flaky(event, results);
        } else if groups.get("unfinished").is_some() {
            self.take_list(event, State::Unfinished, results);
        } else {
            self.take_list(event, State::Failed, results);
        }
        let account = results.account();
        let deselected = groups.count("deselected");
        account.deselected = account.deselected.saturating_add(deselected);
        self.lines.forget_running();
        self.is_recapping = event.form.recaps;
    }

    fn take_subtotal(&mut self, event: &mut Event, results: &mut Results) {
        let groups = event.groups();
        self.tally.add_subtotal(&groups);
        if groups.sum("failed") == Some(0)
            && let Some(scope) = groups.get("scope").or(self.scope.as_deref())
        {
            results.note_scope_passed(scope, event.at());
        }
    }
}

/// Notes what a runner says that it is about to run.
fn take_plan(event: &mut Event, results: &mut Results) {
    let groups = event.groups();
    let account = results.account();
    account.found = account.found.saturating_add(groups.count("found"));
    account.repeated = account.repeated.saturating_add(groups.count("repeated"));
}
