//! Which errors belong to the command that has just failed, and so are excused if it is tried again.

use rustc_hash::FxHashMap;

use crate::diagnose::extract::Candidate;
use crate::line::{Position, Stream};
use crate::model::{Role, Span};
use crate::rules::scan::JobHit;
use crate::rules::{Rule, ToolId, Wraps};

/// A command may stop several times, as `make -k` does. Where the log echoes no commands, only the tools tell its
/// failure from an earlier command's: a failure starts with the first finding of any tool that takes part in it.
#[derive(Clone, Default)]
pub struct Attempts {
    /// The index of the failing step that is being read.
    step: usize,
    /// Where each tool's failure started.
    starts: FxHashMap<ToolId, Position>,
    /// Where the failure started that the next stop closes.
    open_start: Option<Position>,
    has_stopped: bool,
    /// An attempt is known from its first stop near the retry, so more of its findings may still come.
    latest_retried: Option<RetriedAttempt>,
}

/// A failed run of a command that was tried again.
#[derive(Clone, Copy)]
pub struct RetriedAttempt {
    /// From the start of the failure to the line that tells of the retry.
    pub lines: Span,
    pub stream: Stream,
}

impl RetriedAttempt {
    pub fn holds(self, at: Position, stream: Stream) -> bool {
        at.is_in(self.lines) && !self.stream.is_apart_from(stream)
    }
}

impl Attempts {
    /// Takes the errors and consequences of the failing steps in order. Returns the candidate's attempt, if it is
    /// known to be retried.
    pub fn add(
        &mut self,
        rule: &Rule,
        candidate: &Candidate,
        step: usize,
    ) -> Option<RetriedAttempt> {
        if step != self.step {
            *self = Self {
                step,
                ..Self::default()
            };
        }
        let start = self.join_failure(rule, candidate);
        let JobHit { at, stream, .. } = candidate.hit;
        let known = self.latest_retried.filter(|known| known.holds(at, stream));
        let Some(mut lines) = candidate.retried_lines else {
            return known;
        };
        lines.first = lines.first.max(start.line);
        if let Some(known) = known {
            lines.first = lines.first.min(known.lines.first);
        }
        self.latest_retried = Some(RetriedAttempt { lines, stream });
        self.latest_retried
    }

    /// Returns the start of the failure that a candidate is part of.
    fn join_failure(&mut self, rule: &Rule, candidate: &Candidate) -> Position {
        let sums_up = sums_up_failure(rule, candidate);
        if self.has_stopped && !sums_up {
            self.open_start = None;
            self.has_stopped = false;
        }
        let own_start = Position::start_of(candidate.finding.extent);
        let tool_start = self.starts.get(&rule.tool_id).copied();
        let mut start = tool_start.map_or(own_start, |start| start.min(own_start));
        let open_start = self.open_start.map_or(start, |open| open.min(start));
        if sums_up {
            start = open_start;
        }
        // The general rules match the lines of any tool.
        if !rule.is_guess() {
            self.starts.insert(rule.tool_id, start);
        }
        self.open_start = Some(open_start);
        self.has_stopped |= rule.stops;
        start
    }
}

/// Whether a candidate only reports the failure of what came before it.
fn sums_up_failure(rule: &Rule, candidate: &Candidate) -> bool {
    candidate.finding.role == Role::Consequence
        || candidate.is_hollow
        || candidate.has_inner
        || rule.wraps == Some(Wraps::Above)
}
