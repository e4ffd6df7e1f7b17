//! Assigns output lines to tests, for a runner that prints its tests one after another.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::event::{EventText, RunnerEvent};
use super::outputs::LineOwner;
use super::results::Appendix;
use super::results::{RunnerResults, TestIndex};
use crate::line::{Position, Stream};
use crate::model::Span;
use crate::rules::scan::JobHit;

/// The limit on held outputs with a name, and on those without.
const MOST_HELD: usize = 10_000;

#[derive(Clone, Default)]
pub struct TestLines {
    stream: Stream,
    /// Output printed ahead of its test's result, by the test's name.
    held_by_name: FxHashMap<String, Vec<Span>>,
    /// Reports that name no test, in the log's order.
    held_unnamed: VecDeque<UnnamedReport>,
    running: Option<RunningTest>,
    /// The test that had no result when the closing summary began. The runner may yet say that it was stopped.
    before_summary: Option<RunningTest>,
    /// The lines under the latest result, which end at the next event.
    below: Option<OutputBelow>,
}

#[derive(Clone)]
struct RunningTest {
    hit: JobHit,
    within: Span,
    scope: Option<Arc<str>>,
}

#[derive(Clone)]
struct OutputBelow {
    /// Runs to the end of the step until the next event cuts it.
    span: Span,
    owner: LineOwner,
}

/// A report that gives a reason, and names no test.
#[derive(Clone)]
struct UnnamedReport {
    reason: String,
    span: Span,
}

impl TestLines {
    pub fn new(stream: Stream) -> Self {
        Self {
            stream,
            ..Self::default()
        }
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn is_below_result(&self) -> bool {
        self.below.is_some()
    }

    pub fn start(&mut self, event: &RunnerEvent, scope: Option<Arc<str>>) {
        self.before_summary = None;
        self.running = Some(RunningTest {
            hit: event.hit,
            within: event.within,
            scope,
        });
    }

    pub fn forget_running(&mut self) {
        self.running = None;
        self.before_summary = None;
    }

    pub fn enter_summary(&mut self) {
        self.before_summary = self.running.take().or(self.before_summary.take());
    }

    /// Lists the test that was running before the summary. The summary's lines are not its output.
    pub fn end_before_summary(&mut self, text: &mut EventText, results: &mut RunnerResults) {
        if let Some(RunningTest { hit, scope, .. }) = self.before_summary.take()
            && let Some(id) = text.id_of(hit, scope.as_deref())
        {
            results.list_started(&id, hit.at);
        }
    }

    pub fn forget_early_output(&mut self) {
        self.held_by_name = FxHashMap::default();
        self.held_unnamed.clear();
    }

    /// The id of a result's test. A result that names no test belongs to the running one.
    pub fn id(&self, event: &mut RunnerEvent, scope: Option<&str>) -> Option<String> {
        if let Some(id) = event.id(scope) {
            return Some(id);
        }
        let running = self.running.as_ref()?;
        event.text.id_of(running.hit, scope)
    }

    /// The name of a result's test, without its scope.
    pub fn name(&self, event: &mut RunnerEvent) -> Option<String> {
        if let Some(name) = event.groups().get("test") {
            return Some(name.to_owned());
        }
        let start = event.text.groups_of(self.running.as_ref()?.hit);
        start.get("test").map(str::to_owned)
    }

    /// Assigns a result's lines to `owner`: from the test's start, and also those below if its output follows.
    pub fn assign(
        &mut self,
        event: &mut RunnerEvent,
        owner: LineOwner,
        results: &mut RunnerResults,
    ) {
        if !self.held_by_name.is_empty()
            && let Some(name) = self.name(event)
        {
            for span in self.held_by_name.remove(&name).unwrap_or_default() {
                results.outputs.add(span, self.stream, owner);
            }
        }
        let mut span = event.at().as_span();
        if let Some(running) = self.running.take()
            && running.within == event.within
        {
            span.first = running.hit.at.line;
            if let LineOwner::Test(test) = owner {
                results.tests[test].output = Some(Span {
                    first: span.first + 1,
                    last: span.last - 1,
                    ..span
                });
            }
        }
        if event.spec.output_follows {
            span.last = event.within.last;
            self.below = Some(OutputBelow { span, owner });
        } else if owner != LineOwner::Harmless || span.lines() > 1 {
            results.outputs.add(span, self.stream, owner);
        }
    }

    /// Holds the output of the test `name` until its result comes.
    pub fn hold_named(&mut self, name: &str, event: &mut RunnerEvent) {
        let mut span = event.at().as_span();
        span.last = event.last_line().unwrap_or(span.first);
        if self.held_by_name.len() < MOST_HELD {
            self.held_by_name
                .entry(name.to_owned())
                .or_default()
                .push(span);
        }
    }

    /// Holds a report that names no test, until a summary line names a test with the same `reason`.
    pub fn hold_unnamed(&mut self, reason: &str, event: &RunnerEvent) {
        if self.held_unnamed.len() < MOST_HELD {
            let reason = reason.to_owned();
            let span = event.at().as_span();
            self.held_unnamed.push_back(UnnamedReport { reason, span });
        }
    }

    /// Assigns to `test` the first held report with this `reason`, which the summary may have cut short with `...`.
    pub fn assign_unnamed(&mut self, reason: &str, test: TestIndex, results: &mut RunnerResults) {
        let has_reason = |report: &UnnamedReport| match reason.strip_suffix("...") {
            Some(start) => report.reason.starts_with(start),
            None => report.reason == reason,
        };
        if let Some(position) = self.held_unnamed.iter().position(has_reason)
            && let Some(report) = self.held_unnamed.remove(position)
        {
            results
                .outputs
                .add(report.span, self.stream, LineOwner::Test(test));
        }
    }

    /// Marks the output under an event as holding no error.
    pub fn ignore_output(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults) {
        let owner = LineOwner::Harmless;
        let captured = self.capture(event, results);
        let span = captured.unwrap_or_else(|| event.rest_of_step());
        match captured {
            Some(_) => results.outputs.add(span, self.stream, owner),
            None => self.below = Some(OutputBelow { span, owner }),
        }
        if let Some(appendices) = &mut results.appendices
            && event.groups().get("appendix").is_some()
        {
            let test = event.groups().get("of").map(str::to_owned);
            appendices.insert(event.at(), Appendix { span, test });
        }
    }

    /// Marks the output under an event as captured, so that events in it are ignored. `None` unless the rule says where
    /// it ends.
    pub fn capture(&self, event: &mut RunnerEvent, results: &mut RunnerResults) -> Option<Span> {
        let span = Span {
            first: event.line(),
            last: event.last_line()?,
            ..event.within
        };
        results.captured.insert(self.stream, span);
        Some(span)
    }

    pub fn end_below(&mut self, last_line: u64, results: &mut RunnerResults) {
        let Some(OutputBelow { mut span, owner }) = self.below.take() else {
            return;
        };
        span.last = span.last.min(last_line);
        results.outputs.add(span, self.stream, owner);
        if let Some(appendices) = &mut results.appendices
            && let Some(appendix) = appendices.get_mut(&Position::start_of(span))
        {
            appendix.span = span;
        }
        if let LineOwner::Test(test) = owner {
            span.first += 1;
            results.tests[test].output = Some(span);
        }
    }

    /// Lists the test that was still running when the runner's output ended.
    pub fn end_running(
        &mut self,
        last_line: u64,
        text: &mut EventText,
        results: &mut RunnerResults,
    ) {
        if let Some(RunningTest { hit, within, scope }) = self.running.take()
            && let Some(id) = text.id_of(hit, scope.as_deref())
            && let Some(test) = results.list_started(&id, hit.at)
        {
            let span = Span {
                first: hit.at.line,
                last: last_line.min(within.last),
                ..within
            };
            results
                .outputs
                .add(span, self.stream, LineOwner::CrashOnly(test));
            results.note_failure(self.stream, test);
        }
    }
}
