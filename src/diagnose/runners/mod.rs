//! Reads a job's test results in one pass over the test runners' events, before any finding is made.
//!
//! Each runner gets one `EventReader` per stream. All readers fill the same `RunnerResults`.

mod ctest;
mod event;
mod go;
mod ids;
mod nested;
mod outcomes;
mod outputs;
mod packages;
mod results;
mod retries;
mod sequential;
mod tally;
mod test_lines;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::line::{Position, StepMap, Stream};
use crate::model::{Job, Span, Target};
use crate::rules::scan::JobHit;
use crate::rules::{EventKind, EventSpec, JobText, RuleRole, Rules};
use ctest::Ctest;
use event::{EventText, RunnerEvent};
use go::Go;
use nested::Nested;
use outcomes::OutcomeQuery;
use packages::Package;
use sequential::Sequential;

pub use ids::tidy_id;
pub use outcomes::{RunnerId, RunnerSummary, TargetOutcome, TargetOutcomes};
pub use outputs::LineOwner;
pub use results::{RunnerResults, TestIndex, TestState};
pub use retries::RetryOutcome;

/// The tool name for events that name no test and no runner, such as a bare `ok`.
pub const ANY_RUNNER: &str = "tests";
/// With this many readers open, the one that has been idle longest is finished to make room.
const MOST_READERS: usize = 256;
/// A last line that lets each reader run to the end of its step.
const END_OF_STEP: u64 = u64::MAX;

/// Turns the events of one runner in one stream into results.
trait EventReader {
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

/// Picks a tool's reader. A runner has a reader of its own only if its rules cannot fully describe it.
fn reader_for(tool: &str, stream: Stream) -> Box<dyn EventReader> {
    match tool {
        "ctest" => Box::new(Ctest::new(stream)),
        "go" => Box::new(Go::new(stream)),
        "tap" => Box::new(Nested::new(stream)),
        _ => Box::new(Sequential::new(stream)),
    }
}

pub fn read_tests(text: JobText, rules: &Rules) -> RunnerResults {
    read_into(RunnerResults::default(), text, rules)
}

/// The outcome of each of `tests` in the job. A test that both failed and passed may be reported as passed.
pub fn find_outcomes(text: JobText, rules: &Rules, tests: &Arc<[Target]>) -> TargetOutcomes {
    let mut results = RunnerResults::default();
    results.query = OutcomeQuery::new(tests.clone());
    let mut results = read_into(results, text, rules);
    for test in &results.tests {
        results.query.note_failure(&test.id);
    }
    let tool_of = |(rule, at)| (rules.get(rule).tool.as_str().into(), at);
    let summaries = results.summaries.values();
    let passed = summaries
        .map(RunnerSummary::passed)
        .fold(0, u64::saturating_add);
    TargetOutcomes {
        by_target: results.query.outcomes(),
        with_passed_title: results.query.with_passed_title(passed),
        runners: results.summaries,
        ended_well: results.success_lines.into_iter().map(tool_of).collect(),
    }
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
    read_into(results, text, rules).query.retries.outcome()
}

/// JUnit files are read last, so that their results can be matched with those of the logs.
fn read_into(mut results: RunnerResults, text: JobText, rules: &Rules) -> RunnerResults {
    let reports = &text.job.test_reports;
    if reports.is_empty() {
        read_job(text, rules, &mut results);
    } else {
        let mut logs = text.job.clone();
        logs.spans.retain(|span| !reports.contains(span));
        read_job(JobText { job: &logs, ..text }, rules, &mut results);

        results.from_logs = Some(results.tests.len());
        let job = &Job {
            spans: reports.clone(),
            ..Job::default()
        };
        read_job(JobText { job, ..text }, rules, &mut results);
    }
    results.close();
    results
}

fn read_job(text: JobText, rules: &Rules, results: &mut RunnerResults) {
    let mut dispatcher = Dispatcher {
        text: EventText {
            rules,
            lines: text.lines(),
            wrapped_lines: text.lines().wrapped(),
        },
        steps: StepMap::new(text.job),
        readers: Vec::new(),
        results,
        job: text.job,
    };
    text.visit_hits(rules, &[], |hit| dispatcher.dispatch(hit));
    dispatcher.finish(END_OF_STEP, |_| true);
}

/// Passes each event to the reader for its runner and stream.
struct Dispatcher<'a, 'job> {
    text: EventText<'job>,
    steps: StepMap,
    /// Ordered by their latest events, oldest first.
    readers: Vec<OpenReader>,
    results: &'a mut RunnerResults,
    job: &'job Job,
}

struct OpenReader {
    runner: Arc<str>,
    stream: Stream,
    /// The package of the reader's latest event.
    package: Option<Package>,
    /// The step of the reader's latest event.
    within: Span,
    reader: Box<dyn EventReader>,
}

impl<'job> Dispatcher<'_, 'job> {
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
        if spec.kind == EventKind::TitlePassed {
            if self.results.tracks_passes() {
                let groups = self.text.groups_of(hit);
                self.results.query.note_title(&groups);
            }
            return;
        }
        let rule = self.text.rules.get(hit.rule);
        let within = self.step_around(hit.at);
        let last_line = hit.at.line - 1;
        self.finish(END_OF_STEP, |open| open.within.log != hit.at.log);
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
        open.package.clone_from(&self.results.package);
        let text = &mut self.text;
        let mut event = RunnerEvent {
            hit,
            spec,
            rule,
            within,
            text,
        };
        self.results.runner = Some(open.runner.clone());
        self.results.query.retries.note_event(&mut event);
        open.reader.read(&mut event, self.results);
        open.within = within;
        self.readers.push(open);
    }

    fn handle_hint(&mut self, hit: JobHit) {
        let Some(captured) = self.results.captured_around(hit) else {
            return self.results.packages.note_heading(hit, &mut self.text);
        };
        if self.results.quoted_hints.last() != Some(&captured) {
            self.results.quoted_hints.push(captured);
        }
    }

    /// The job's lines in the step around a line.
    fn step_around(&self, at: Position) -> Span {
        let mut step = self.steps.output_around(at);
        let in_log = self.job.spans.partition_point(|span| span.log <= at.log);
        if let Some(last) = self.job.spans[..in_log].last() {
            step.last = step.last.min(last.last);
        }
        step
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
            let last_line = last_line.min(open.within.last);
            self.results.runner = Some(open.runner);
            self.results.package = open.package;
            open.reader.finish(last_line, &mut self.text, self.results);
        }
    }
}
