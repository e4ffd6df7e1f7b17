//! Reads a job's test results in one pass over the test runners' events, before any finding is made.
//!
//! Each runner gets one `EventReader` per stream. All readers fill the same `RunnerResults`.

mod ctest;
mod event;
mod go;
mod ids;
mod nested;
mod one_test;
mod outcomes;
mod outputs;
mod owners;
mod packages;
mod results;
mod retries;
mod sequential;
mod tally;
mod test_lines;
#[cfg(test)]
mod tests;
mod times;

use std::sync::Arc;

use dyn_clone::DynClone;

use crate::diagnose::checkpoints::{Checkpoints, Landmarks};
use crate::line::{StepMap, Stream};
use crate::model::{Counts, Job, Span, Status, Work};
use crate::rules::scan::{JobHit, JobHits};
use crate::rules::{EventKind, EventSpec, JobText, Rule, RuleRole, Rules};
use ctest::Ctest;
use event::{EventText, RunnerEvent};
use go::Go;
use nested::Nested;
use packages::Package;
use sequential::Sequential;
use tally::counts_of_marks;
use times::TestTimes;

pub use ids::tidy_id;
pub use one_test::find_tests;
pub use outcomes::{
    OutcomeQuery, RunnerEvidence, RunnerId, RunnerSummary, TargetOutcome, TargetOutcomes,
};
pub use outputs::LineOwner;
pub use owners::{TestContext, TestOwners};
pub use results::{RunnerResults, TestIndex, TestState};
pub use retries::RetryOutcome;

/// The tool name for events that name no test and no runner, such as a bare `ok`.
pub const ANY_RUNNER: &str = "tests";
/// With this many readers open, the one that has been idle longest is finished to make room.
const MOST_READERS: usize = 256;
/// A last line that lets each reader run to the end of its step.
const END_OF_STEP: u64 = u64::MAX;

/// Turns the events of one runner in one stream into results.
trait EventReader: DynClone + Send + Sync {
    fn read(&mut self, event: &mut RunnerEvent, results: &mut RunnerResults);

    /// Ends the runner's output at `last_line`, perhaps in the middle of a test. The runner may start again later.
    fn finish(&mut self, last_line: u64, text: &mut EventText, results: &mut RunnerResults);

    /// Whether a test has started, and awaits its result.
    fn is_running(&self) -> bool {
        false
    }

    /// Whether the next lines are a test's output, in which other runners' events are only quoted.
    fn is_quoting(&self) -> bool {
        false
    }

    /// Whether the runner's tests may be other runners, which end when those tests do.
    fn wraps_runners(&self) -> bool {
        false
    }
}

dyn_clone::clone_trait_object!(EventReader);

/// Picks a tool's reader. A runner has a reader of its own only if its rules cannot fully describe it.
fn reader_for(tool: &str, stream: Stream) -> Box<dyn EventReader> {
    match tool {
        "ctest" => Box::new(Ctest::new(stream)),
        "go" => Box::new(Go::new(stream)),
        "tap" => Box::new(Nested::new(stream)),
        _ => Box::new(Sequential::new(stream)),
    }
}

/// The state of the pass over a job's events.
#[derive(Clone, Default)]
pub struct EventReading {
    /// Ordered by their latest events, oldest first.
    readers: Vec<OpenReader>,
    results: RunnerResults,
}

pub fn read_tests(text: JobText, rules: &Rules) -> (RunnerResults, TestOwners) {
    read_into(RunnerResults::default(), text, rules)
}

/// Gives the result of `read_tests`, from the latest checkpoint that still holds.
pub fn read_tests_from(
    checkpoints: &mut Checkpoints<EventReading>,
    text: JobText,
    rules: &Rules,
) -> (RunnerResults, TestOwners) {
    if !text.job.test_reports.is_empty() {
        return read_tests(text, rules);
    }
    let saved = checkpoints.resume(|| Landmarks::of_job(text), |_| true);
    let mut results = read_job(checkpoints, saved.unwrap_or_default(), text, rules);
    let owners = results.close();
    (results, owners)
}

/// Reads the job for the tests that `query` seeks. A test that both failed and passed may be reported as passed.
pub fn find_outcomes(text: JobText, rules: &Rules, query: OutcomeQuery) -> RunnerEvidence {
    let mut results = RunnerResults::default();
    results.query = query;
    let (mut results, _) = read_into(results, text, rules);
    for test in &results.tests {
        results.query.note_failure(&test.id);
    }
    let tool_of = |(rule, at)| (rules.get(rule).tool.as_str().into(), at);
    RunnerEvidence {
        query: results.query,
        runners: results.summaries,
        ended_well: results.success_lines.into_iter().map(tool_of).collect(),
    }
}

/// The tests that ended, with their times.
pub fn read_test_times(text: JobText, rules: &Rules) -> impl Iterator<Item = Work> + use<> {
    let mut results = RunnerResults::default();
    results.times = Some(TestTimes::default());
    let (results, _) = read_into(results, text, rules);
    let mut times = results.times.unwrap_or_default();
    for test in &results.tests {
        times.note_id(&test.id, test.at);
    }
    times.into_work()
}

/// Whether the log echoes a runner's command, which can reveal a retry even if the runner prints almost nothing.
pub fn shows_commands(results: &RunnerResults) -> bool {
    results.query.retries.shows_commands
}

/// Reads the job again, to learn whether the tests that failed in `first_reading` passed later.
pub fn find_retry_outcome(
    text: JobText,
    rules: &Rules,
    first_reading: &RunnerResults,
) -> RetryOutcome {
    let mut results = RunnerResults::default();
    results.query.retries = first_reading.retries();
    if results.query.is_empty() {
        return RetryOutcome::Unknown;
    }
    let (results, _) = read_into(results, text, rules);
    results.query.retries.outcome()
}

/// JUnit files are read last, so that their results can be matched with those of the logs.
fn read_into(
    mut results: RunnerResults,
    text: JobText,
    rules: &Rules,
) -> (RunnerResults, TestOwners) {
    let read = |results, job: &Job| {
        let reading = EventReading {
            readers: Vec::new(),
            results,
        };
        read_job(
            &mut Checkpoints::new(false),
            reading,
            JobText { job, ..text },
            rules,
        )
    };
    let reports = &text.job.test_reports;
    if reports.is_empty() {
        results = read(results, text.job);
    } else {
        let mut logs = text.job.clone();
        logs.spans.retain(|span| !reports.contains(span));
        results = read(results, &logs);

        results.from_logs = Some(results.tests.len());
        let only_reports = Job {
            spans: reports.clone(),
            ..Job::default()
        };
        results = read(results, &only_reports);
    }
    let owners = results.close();
    (results, owners)
}

fn read_job(
    checkpoints: &mut Checkpoints<EventReading>,
    mut reading: EventReading,
    text: JobText,
    rules: &Rules,
) -> RunnerResults {
    let hits = JobHits::new(text, rules, Vec::new());
    let steps = StepMap::new(text.job);
    checkpoints.read_rest(text, &mut reading, |reading, part| {
        let mut dispatcher = Dispatcher::new(text, rules, &steps, reading);
        hits.visit(part, Dispatcher::reads, |hit| dispatcher.dispatch(hit));
        dispatcher.text.lines.take_furthest()
    });
    Dispatcher::new(text, rules, &steps, &mut reading).finish(END_OF_STEP, |_| true);
    reading.results
}

/// Passes each event to the reader for its runner and stream.
struct Dispatcher<'a, 'job> {
    text: EventText<'job>,
    steps: &'a StepMap,
    readers: &'a mut Vec<OpenReader>,
    results: &'a mut RunnerResults,
    job: JobText<'job>,
}

#[derive(Clone)]
struct OpenReader {
    runner: Arc<str>,
    stream: Stream,
    /// The package of the reader's latest event.
    package: Option<Package>,
    /// The step of the reader's latest event.
    within: Span,
    reader: Box<dyn EventReader>,
}

impl<'a, 'job> Dispatcher<'a, 'job> {
    fn new(
        job: JobText<'job>,
        rules: &'job Rules,
        steps: &'a StepMap,
        reading: &'a mut EventReading,
    ) -> Self {
        let lines = job.lines(rules);
        Self {
            text: EventText { rules, lines },
            steps,
            readers: &mut reading.readers,
            results: &mut reading.results,
            job,
        }
    }

    fn reads(rule: &Rule) -> bool {
        rule.event.is_some()
            || matches!(
                rule.role,
                RuleRole::Error | RuleRole::CommandHint | RuleRole::Passed
            )
    }

    fn dispatch(&mut self, hit: JobHit) {
        let rule = self.text.rules.get(hit.rule);
        if let Some(spec) = rule.event {
            self.handle_event(hit, spec);
        } else if rule.role == RuleRole::Error {
            self.results.outputs.note_error(hit.at);
            self.results.packages.note_stream(hit, &mut self.text);
        } else if rule.role == RuleRole::CommandHint {
            self.handle_hint(hit);
        } else if rule.role == RuleRole::Passed {
            self.results.success_lines.insert(hit.rule, hit.at);
        }
    }

    fn handle_event(&mut self, hit: JobHit, spec: EventSpec) {
        if self.results.captured_around(hit).is_some() {
            return;
        }
        if spec.kind == EventKind::Command {
            let groups = self.text.groups_of(hit);
            return self.results.query.retries.note_command(&groups);
        }
        if self.job.job.status == Status::Running {
            self.count_marks(hit, spec.kind);
        }
        if spec.kind == EventKind::Marks {
            return;
        }
        if spec.kind == EventKind::TitlePassed {
            if self.results.tracks_passes() {
                let groups = self.text.groups_of(hit);
                self.results.query.note_title(&groups);
            }
            return;
        }
        let rule = self.text.rules.get(hit.rule);
        let within = self.job.with_open_end(self.steps.output_around(hit.at));
        let last_line = hit.at.line - 1;
        if self
            .readers
            .last()
            .is_some_and(|open| open.within.log != hit.at.log)
        {
            self.finish(END_OF_STEP, |_| true);
        }
        let Some(mut open) = self.take_reader(&rule.tool, hit, within) else {
            return;
        };
        if open.reader.wraps_runners() {
            // Finish the runners inside the test that just ended. Those of tests that still run stay open.
            let ended = self.stream_ended_by(hit);
            let is_inner =
                |inner: &OpenReader| inner.stream == hit.stream || Some(inner.stream) == ended;
            self.finish(last_line, is_inner);
        }
        self.results.packages.note_stream(hit, &mut self.text);
        self.results.enter_package(hit);
        if open.package != self.results.package {
            open.package.clone_from(&self.results.package);
        }
        let text = &mut self.text;
        let mut event = RunnerEvent {
            hit,
            spec,
            rule,
            within,
            text,
        };
        if self.results.runner.as_ref() != Some(&open.runner) {
            self.results.runner = Some(open.runner.clone());
        }
        self.results.query.retries.note_event(&mut event);
        if let Some(times) = &mut self.results.times {
            times.note_event(&mut event);
        }
        open.reader.read(&mut event, self.results);
        open.within = within;
        self.readers.push(open);
    }

    /// Marks stand in for a total that has not come yet.
    fn count_marks(&mut self, hit: JobHit, kind: EventKind) {
        match kind {
            EventKind::Total | EventKind::Begun => self.results.marked = Counts::default(),
            EventKind::Scope | EventKind::ScopePassed | EventKind::Marks => {
                if let Some(marks) = self.text.groups_of(hit).get("marks") {
                    self.results.marked.add(counts_of_marks(marks));
                }
            }
            _ => {}
        }
    }

    fn handle_hint(&mut self, hit: JobHit) {
        let Some(captured) = self.results.captured_around(hit) else {
            return self.results.packages.note_heading(hit, &mut self.text);
        };
        if self.results.quoted_hints.last() != Some(&captured) {
            self.results.quoted_hints.push(captured);
        }
    }

    fn stream_ended_by(&mut self, hit: JobHit) -> Option<Stream> {
        let groups = self.text.groups_of(hit);
        Some(ctest::stream_of_test(hit.stream, groups.get("number")?))
    }

    /// Takes the event's reader out of the list, or makes a new one. `None` if the event is only quoted in another
    /// runner's output, or belongs to no runner.
    fn take_reader(&mut self, tool: &'job str, hit: JobHit, within: Span) -> Option<OpenReader> {
        let stream = hit.stream;
        let quotes_it = |open: &OpenReader| {
            let is_around = open.stream == stream && open.within == within;
            is_around && *open.runner != *tool && open.reader.is_quoting()
        };
        if self.readers.iter().any(quotes_it) {
            return None;
        }
        let is_its_reader = |open: &OpenReader| match tool {
            ANY_RUNNER => open.stream == stream && open.reader.is_running(),
            _ => open.stream == stream && *open.runner == *tool,
        };
        if let Some(position) = self.readers.iter().rposition(is_its_reader) {
            return Some(self.readers.remove(position));
        }
        if tool == ANY_RUNNER {
            return None;
        }
        if self.readers.len() == MOST_READERS {
            let silent = self.readers[0].stream;
            self.finish(hit.at.line - 1, |open| open.stream == silent);
        }
        let reader = reader_for(tool, stream);
        Some(OpenReader {
            runner: tool.into(),
            stream,
            package: None,
            within,
            reader,
        })
    }

    /// Finishes the readers that `is_over` picks, at `last_line` or the end of their steps. Wrappers finish last.
    fn finish(&mut self, last_line: u64, is_over: impl Fn(&OpenReader) -> bool) {
        let mut ended: Vec<OpenReader> =
            self.readers.extract_if(.., |open| is_over(open)).collect();
        ended.sort_by_key(|open| open.reader.wraps_runners());
        for mut open in ended {
            let end_of_step = open.within.last.min(self.job.last_line_in(open.within.log));
            let last_line = last_line.min(end_of_step);
            self.results.runner = Some(open.runner);
            self.results.package = open.package;
            open.reader.finish(last_line, &mut self.text, self.results);
        }
    }
}
