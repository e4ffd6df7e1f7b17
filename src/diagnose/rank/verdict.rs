//! Whether a log with no verdict of its own shows that something stopped the build.

use rustc_hash::FxHashMap;

use crate::diagnose::extract::Candidate;
use crate::line::{JobLines, LinePart, Position, Stream};
use crate::model::{Kind, Span};
use crate::rules::{Meaning, Rule, Severity, Specificity, Wording};

/// With at most this many lines of text after it, an error was the last thing that the build had to say.
const AFTER_A_SERIOUS_ERROR: usize = 25;
const AFTER_A_MINOR_ERROR: usize = 5;
const AFTER_A_HINT: usize = 0;
/// Of the lines after an error, so many may be blank, cleanup or in other streams.
const MOST_PASSED_OVER: usize = 100;

/// How a job stands after the signs and findings so far, which are given in order.
#[derive(Default)]
pub struct StopTracker<'a> {
    /// The tools that stopped the build, and did not take that back by ending well, as they do after a retry.
    stopped_tools: FxHashMap<(&'a str, Stream), ToolStops>,
    /// The last error of each severity since anything passed.
    last_errors: FxHashMap<Severity, LastError>,
    has_error_of_no_test: bool,
    has_passed_since_stop: bool,
}

struct ToolStops {
    last: Position,
    are_of_tests: bool,
}

#[derive(Clone, Copy)]
struct LastError {
    end: Position,
    stream: Stream,
}

impl<'a> StopTracker<'a> {
    pub fn add_pass(&mut self, rule: &'a Rule, stream: Stream, at: Position) {
        self.stopped_tools.remove(&(rule.tool.as_str(), stream));
        self.has_passed_since_stop = true;
        self.forget_errors_before(at, stream);
    }

    fn forget_errors_before(&mut self, at: Position, stream: Stream) {
        self.last_errors
            .retain(|_, error| error.end >= at || error.stream.is_apart_from(stream));
    }

    pub fn add_stop(&mut self, rule: &'a Rule, stream: Stream, at: Position) {
        if rule.specificity != Specificity::Specific {
            return;
        }
        let tool = (rule.tool.as_str(), stream);
        let earlier = self.stopped_tools.get(&tool);
        let stops = ToolStops {
            last: at,
            are_of_tests: rule.kind == Kind::Test && earlier.is_none_or(|stops| stops.are_of_tests),
        };
        self.stopped_tools.insert(tool, stops);
        self.has_passed_since_stop = false;
    }

    /// Notes an error that stops a build, and that no retry of tests makes good.
    pub fn add_error_of_no_test(&mut self) {
        self.has_error_of_no_test = true;
    }

    /// Whether a retry of tests could take back what stopped the build. A quiet one shows only in its command.
    pub fn may_be_retried(&self, shows_commands: bool) -> bool {
        (self.has_passed_since_stop || shows_commands) && !self.has_error_of_no_test
    }

    /// Takes back what test runners said in `stream` before `at`, where a failed test passed again.
    pub fn add_retry(&mut self, stream: Stream, at: Position) {
        self.stopped_tools
            .retain(|&(_, own), stops| own != stream || !stops.are_of_tests || stops.last > at);
        self.forget_errors_before(at, stream);
    }

    pub fn add_finding(&mut self, rule: &Rule, candidate: &Candidate) {
        if (rule.role != Meaning::Error && !rule.stops) || candidate.is_excused {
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

    /// `tail` is the job's lines in its last log.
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
                Severity::Hint if is_followed_by_others(lines, wording, tail, error) => continue,
                Severity::Hint => AFTER_A_HINT,
            };
            if ends_within(lines, wording, tail, error, most) {
                return true;
            }
        }
        false
    }
}

/// Whether another producer than the error's spoke last.
fn is_followed_by_others(
    lines: &mut JobLines,
    wording: &Wording,
    tail: Span,
    error: LastError,
) -> bool {
    let first = tail.last.saturating_sub(MOST_PASSED_OVER as u64);
    for line in (first.max(error.end.line)..=tail.last).rev() {
        let stream = lines.stream(tail.log, LinePart::start_of(line), &wording.prefixes);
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
        let stream = lines.stream(tail.log, at, &wording.prefixes);
        let text = lines.get(tail.log, at).trim();
        if !error.stream.is_apart_from(stream) && !text.is_empty() && !wording.is_cleanup(text) {
            seen += 1;
        }
        if seen > most {
            return false;
        }
    }
    false
}
