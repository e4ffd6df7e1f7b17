//! No rule says where a guess ends, so it takes in the other guesses next to it.

use crate::line::Position;
use crate::model::{Finding, Role, Span};

/// Guesses at most this many lines apart are one.
const GAP: u64 = 2;

/// Widens the first finding, which is a guessed cause, and drops the guesses that it then holds.
pub fn widen_guess(findings: &mut Vec<Finding>) {
    let guesses = findings.iter().filter(|finding| finding.guess);
    let runs = join(guesses.flat_map(Finding::extents).collect());
    let Some(cause) = findings.first_mut() else {
        return;
    };
    let start = Position::start_of(cause.extent);
    let Some(whole) = runs.into_iter().find(|&run| start.is_in(run)) else {
        return;
    };
    cause.extent = whole;
    cause
        .repeats
        .retain(|repeat| !whole.holds(repeat.extent.log, repeat.line));
    findings.retain(|other| {
        let is_taken_in = other.guess && whole.holds(other.extent.log, other.line);
        other.role == Role::Cause || !is_taken_in
    });
}

fn join(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_unstable();
    let mut runs: Vec<Span> = Vec::new();
    for span in spans {
        match runs.last_mut() {
            Some(run) if run.log == span.log && span.first <= run.last + GAP => {
                run.last = run.last.max(span.last);
            }
            _ => runs.push(span),
        }
    }
    runs
}
