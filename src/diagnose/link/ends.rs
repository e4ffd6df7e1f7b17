//! How the failing steps ended, and whether a log with no verdict of its own shows that something stopped the build.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::attempts::RetriedAttempt;
use crate::diagnose::extract::Candidate;
use crate::diagnose::score::Scored;
use crate::line::{JobLines, LinePart, Position, Stream};
use crate::model::{Kind, Role, Span};
use crate::rules::scan::JobHit;
use crate::rules::{Rule, RuleRole, Rules, Severity, Specificity, ToolId, Wording, Wraps};

/// An error stopped the build if at most this many lines of text follow it.
const AFTER_A_SERIOUS_ERROR: usize = 25;
const AFTER_A_MINOR_ERROR: usize = 5;
const AFTER_A_HINT: usize = 0;
/// How many more lines may follow an error if they are blank, cleanup or in other streams.
const MOST_PASSED_OVER: usize = 100;

/// A line on which a test or a tool ended well.
#[derive(Clone, Copy)]
pub struct Pass {
    pub at: Position,
    pub stream: Stream,
}

/// Where a failing step's own output ends: at the first consequence since anything passed.
#[derive(Clone, Copy)]
pub struct OutputEnd {
    pub line: u64,
    pub stream: Stream,
}

/// How the failing steps ended, as their passes and findings show.
#[derive(Clone, Default)]
pub struct StepEnds {
    pub stops: StopTracker,
    /// The first consequence in any failing step, and that step's index.
    first_consequence: Option<(Arc<Candidate>, usize)>,
    /// Where the first failing step's own output ends.
    pub output_end: Option<OutputEnd>,
    /// The last pass in the first failing step.
    pub last_pass: Option<Pass>,
}

impl StepEnds {
    pub fn first_consequence<'a>(&self, rules: &'a Rules) -> Option<Scored<'a>> {
        let (candidate, step) = self.first_consequence.as_ref()?;
        let rule = rules.get(candidate.rule);
        Some(Scored::new(Candidate::clone(candidate), rule, Some(*step)))
    }

    /// `step` is the index of the failing step that the hit is in.
    pub fn add_pass(&mut self, tool: ToolId, hit: JobHit, step: usize) {
        self.stops.add_pass(tool, hit.stream, hit.at);
        if step != 0 {
            return;
        }
        self.last_pass = Some(Pass {
            at: hit.at,
            stream: hit.stream,
        });
        if let Some(end) = self.output_end
            && !end.stream.is_apart_from(hit.stream)
        {
            self.output_end = None;
        }
    }

    /// Forgets how an `attempt` ended, since the step went on with another.
    pub fn add_retried_attempt(&mut self, attempt: RetriedAttempt, step: usize) {
        self.stops.add_retried_attempt(attempt);
        self.first_consequence
            .take_if(|(first, _)| attempt.holds(first.hit.at, first.hit.stream));
        if step == 0 {
            let log = attempt.lines.log;
            self.output_end.take_if(|end| {
                let line = end.line;
                attempt.holds(Position { log, line }, end.stream)
            });
        }
    }

    pub fn add_candidate(&mut self, rule: &Rule, candidate: &Arc<Candidate>, step: usize) {
        self.stops.add_finding(rule, candidate);
        let is_consequence = candidate.finding.role == Role::Consequence;
        if is_consequence && self.first_consequence.is_none() {
            self.first_consequence = Some((candidate.clone(), step));
        }
        let ends_output = is_consequence || rule.wraps == Some(Wraps::Above);
        if ends_output && step == 0 && self.output_end.is_none() {
            self.output_end = Some(OutputEnd {
                line: candidate.finding.extent.first,
                stream: candidate.hit.stream,
            });
        }
    }
}

/// Tracks a job's passes, stops and errors, which are added in the log's order.
#[derive(Clone, Default)]
pub struct StopTracker {
    /// By tool and stream, the stops that still stand. A stop is undone when its tool passes later, or is tried again.
    stopped_tools: FxHashMap<(ToolId, Stream), ToolStops>,
    /// The last error of each severity since anything passed.
    last_errors: FxHashMap<Severity, LastError>,
    has_error_of_no_test: bool,
    has_passed_since_stop: bool,
    /// A consequence's stop is added after its attempt is known to be retried.
    latest_retried: Option<RetriedAttempt>,
}

#[derive(Clone)]
struct ToolStops {
    last: Position,
    are_of_tests: bool,
}

#[derive(Clone, Copy)]
struct LastError {
    end: Position,
    stream: Stream,
}

impl StopTracker {
    fn add_pass(&mut self, tool: ToolId, stream: Stream, at: Position) {
        self.stopped_tools.remove(&(tool, stream));
        self.has_passed_since_stop = true;
        self.forget_errors_before(at, stream);
    }

    fn forget_errors_before(&mut self, at: Position, stream: Stream) {
        self.last_errors
            .retain(|_, error| error.end >= at || error.stream.is_apart_from(stream));
    }

    fn add_retried_attempt(&mut self, attempt: RetriedAttempt) {
        self.stopped_tools
            .retain(|&(_, stream), stops| !attempt.holds(stops.last, stream));
        self.last_errors
            .retain(|_, error| !attempt.holds(error.end, error.stream));
        self.latest_retried = Some(attempt);
    }

    fn is_retried(&self, at: Position, stream: Stream) -> bool {
        self.latest_retried
            .is_some_and(|attempt| attempt.holds(at, stream))
    }

    pub fn add_stop(&mut self, rule: &Rule, stream: Stream, at: Position) {
        if rule.specificity != Specificity::Specific || self.is_retried(at, stream) {
            return;
        }
        let tool = (rule.tool_id, stream);
        let earlier = self.stopped_tools.get(&tool);
        let stops = ToolStops {
            last: at,
            are_of_tests: rule.kind == Kind::Test && earlier.is_none_or(|stops| stops.are_of_tests),
        };
        self.stopped_tools.insert(tool, stops);
        self.has_passed_since_stop = false;
    }

    /// Records an error that stops a build, and that no retry of tests can undo.
    pub fn add_error_of_no_test(&mut self) {
        self.has_error_of_no_test = true;
    }

    /// Whether a retry of tests could have undone the stop. A quiet retry prints no pass, and shows only as a command.
    pub fn may_be_retried(&self, shows_commands: bool) -> bool {
        (self.has_passed_since_stop || shows_commands) && !self.has_error_of_no_test
    }

    /// Undoes the test runners' stops and the errors in `stream` before `at`, where a failed test passed on a retry.
    pub fn add_retry(&mut self, stream: Stream, at: Position) {
        self.stopped_tools
            .retain(|&(_, own), stops| own != stream || !stops.are_of_tests || stops.last > at);
        self.forget_errors_before(at, stream);
    }

    fn add_finding(&mut self, rule: &Rule, candidate: &Candidate) {
        if (rule.role != RuleRole::Error && !rule.stops) || candidate.is_excused {
            return;
        }
        let severity = match rule.severity {
            Severity::Minor | Severity::Hint if rule.stops => Severity::Serious,
            severity => severity,
        };
        let error = LastError {
            end: Position::end_of(candidate.finding.extent),
            stream: candidate.hit.stream,
        };
        let last = self.last_errors.entry(severity).or_insert(error);
        if error.end > last.end {
            *last = error;
        }
    }

    /// Whether a stop still stands, or the log ends soon after an error. `tail` is the job's lines in its last log.
    pub fn was_stopped(&self, lines: &mut JobLines, wording: &Wording, tail: Span) -> bool {
        if !self.stopped_tools.is_empty() {
            return true;
        }
        // The more severe an error is, the more output may follow it.
        for (severity, &error) in &self.last_errors {
            if error.end.log != tail.log {
                continue;
            }
            let most = match severity {
                Severity::Fatal => return true,
                Severity::Serious => AFTER_A_SERIOUS_ERROR,
                Severity::Minor => AFTER_A_MINOR_ERROR,
                Severity::Hint if is_followed_by_others(lines, tail, error) => continue,
                Severity::Hint => AFTER_A_HINT,
            };
            if ends_within(lines, wording, tail, error, most) {
                return true;
            }
        }
        false
    }
}

/// Whether the last line with a named stream is in another stream than the error.
fn is_followed_by_others(lines: &mut JobLines, tail: Span, error: LastError) -> bool {
    let first = tail.last.saturating_sub(MOST_PASSED_OVER as u64);
    for line in (first.max(error.end.line)..=tail.last).rev() {
        let stream = lines.get(tail.log, LinePart::start_of(line)).stream;
        if stream.is_named() {
            return error.stream.is_apart_from(stream);
        }
    }
    false
}

/// Whether at most `most` lines of text follow an error in its own stream.
fn ends_within(
    lines: &mut JobLines,
    wording: &Wording,
    tail: Span,
    error: LastError,
    most: usize,
) -> bool {
    let mut at = LinePart::start_of(tail.last + 1);
    let mut seen = 0;
    for _ in 0..most + MOST_PASSED_OVER {
        match lines.above(tail, at) {
            Some(above) if above.line > error.end.line => at = above,
            _ => return true,
        }
        let line = lines.get(tail.log, at);
        let text = line.text.trim();
        if !error.stream.is_apart_from(line.stream) && !text.is_empty() && !wording.is_cleanup(text)
        {
            seen += 1;
        }
        if seen > most {
            return false;
        }
    }
    false
}
