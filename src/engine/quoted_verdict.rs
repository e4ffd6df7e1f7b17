//! A verdict counts only at the end of its log. One that the build goes on after was quoted.

use crate::buffer::Lines;
use crate::line::Envelope;
use crate::model::{Job, Span, Status, StatusFrom};
use crate::provider::{self, Outline};
use crate::rules::{BlockScanner, Rules, ScannedLog};

/// A CI, or whatever saved its log, may add this many lines of text after the verdict.
const MOST_TRAILING: usize = 10;
/// How many of a log's last lines are read.
const LONGEST_TAIL: u64 = 1000;

/// Whether the build goes on after the start of `closing`: with a stop, or after its end with an error or much text.
pub fn is_quoted(closing: Span, lines: &mut Lines, envelope: &Envelope, rules: &Rules) -> bool {
    let last = lines.buffer().extent().lines();
    if last.saturating_sub(closing.last) > LONGEST_TAIL {
        return true;
    }
    let first = 1 + closing.first.max(last.saturating_sub(LONGEST_TAIL));
    if first > last {
        return false;
    }

    let mut tail = Vec::new();
    let mut text = String::new();
    let mut trailing = 0;
    for line in first..=last {
        let raw = lines.get(line);
        tail.extend_from_slice(raw);
        tail.push(b'\n');
        envelope.text(raw, &mut text);
        let text = text.trim();
        if line > closing.last && !text.is_empty() && !rules.wording().is_cleanup(text) {
            trailing += 1;
        }
        if trailing > MOST_TRAILING {
            return true;
        }
    }
    let hits = BlockScanner::new(rules).hits(&tail, envelope);
    hits.iter().any(|hit| {
        let rule = rules.get(hit.rule);
        let is_trailing = first + hit.line > closing.last;
        rule.shows_stop() || (is_trailing && rule.looks_like_error())
    })
}

/// Whether something stopped the build, in a log whose verdict is the only mark of a CI.
pub fn is_outweighed(log: ScannedLog, rules: &Rules) -> bool {
    let buffer = log.text.buffer;
    // A provider is told from a log's head, so a longer log has a mark there besides its verdict.
    if buffer.len() > provider::HEAD_BYTES as u64 {
        return false;
    }
    let mut has_stop = false;
    log.hits.visit(1, u64::MAX, |hit| {
        has_stop |= rules.get(hit.rule).shows_stop();
    });
    has_stop
        && provider::is_only_mentioned(&buffer.read(0, provider::HEAD_BYTES), log.text.envelope)
}

/// Takes back the status that a quoted `closing` gave. A failure stays: the log has told of one either way.
pub fn retract(closing: Span, outline: &mut Outline) {
    for job in outline.runs.iter_mut().flat_map(|run| &mut run.jobs) {
        let is_closed = job.holds(closing.log, closing.first) && job.status != Status::Failed;
        // A parallel branch has no lines, and passes with its pipeline.
        let is_branch = job.spans.is_empty() && job.status_from == StatusFrom::Inferred;
        if is_closed || is_branch {
            forget_status(job, closing.first);
        }
    }
}

/// Also that of the steps that reach `line`.
fn forget_status(job: &mut Job, line: u64) {
    job.status = Status::Unknown;
    job.status_from = StatusFrom::Inferred;
    let mut steps = &mut job.steps;
    while let Some(step) = steps.last_mut() {
        if step.status != Status::Failed && step.span.is_some_and(|span| span.last >= line) {
            step.status = Status::Unknown;
        }
        steps = &mut step.steps;
    }
}
