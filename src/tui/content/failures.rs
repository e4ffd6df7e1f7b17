//! The failures pane's rows: each failure once, followed by its targets when it is expanded.

use std::ops::Range;

use super::{Choice, moved_by};
use crate::engine::Report;
use crate::model::Failure;
use crate::text::sanitized;
use crate::text::width::{width, wrap_words};
use crate::tui::state::State;
use crate::tui::state::panes::FailureEntry;

/// A failure has a row for its message and one for its remarks.
const ROWS_EACH: usize = 2;
const MOST_MESSAGE_ROWS: usize = 3;
/// The pointer, the sign and a space.
const SIGN_COLUMNS: usize = 3;

#[derive(Clone, Copy)]
pub struct FailureRow {
    pub failure: usize,
    pub kind: FailureRowKind,
}

#[derive(Clone, Copy)]
pub enum FailureRowKind {
    /// A row of the wrapped message.
    Message {
        index: usize,
        /// The number of rows in the message.
        count: usize,
    },
    Remarks,
    Target(usize),
}

impl FailureRow {
    pub fn entry(self) -> FailureEntry {
        let target = match self.kind {
            FailureRowKind::Target(target) => Some(target),
            _ => None,
        };
        let failure = self.failure;
        FailureEntry { failure, target }
    }
}

fn listed_targets(state: &State, failure: &Failure) -> usize {
    if state.panes.failures.opened.contains(&failure.signature) {
        return failure.targets.len();
    }
    0
}

/// The pane's height with each message clipped to one row.
pub fn fewest_rows(state: &State) -> usize {
    let failures = state.report().history.failures.iter();
    failures
        .map(|failure| ROWS_EACH + listed_targets(state, failure))
        .sum()
}

/// A test's failure goes by its reason if it does not fit in one row. The test's name is then among the remarks.
pub fn message_rows(
    report: &Report,
    failure: &Failure,
    columns: usize,
    most: usize,
) -> Vec<String> {
    let message = shortened(report, failure, columns).unwrap_or(&failure.message);
    // The indent gives the first row the same width as the continuation rows.
    let indented = format!("  {}", sanitized(message));
    wrap_words(&indented, columns.saturating_sub(1), most)
}

/// The message without the name of its test, if it has one and is too long for `columns`.
pub fn shortened<'a>(report: &'a Report, failure: &'a Failure, columns: usize) -> Option<&'a str> {
    let message = &failure.message;
    if width(message) + SIGN_COLUMNS <= columns {
        return None;
    }
    let finding = report.runs.newest_finding(failure)?;
    if let Some(reason) = &finding.reason
        && !reason.is_empty()
        && message.ends_with(reason)
    {
        return (reason != message).then_some(reason);
    }
    // A failure that shares its finding with others has the message of its own first test.
    let (name, reason) = message.split_once(": ")?;
    let is_of_test =
        finding.is_of_tests() && failure.targets.iter().any(|test| test.ends_with(name));
    is_of_test.then_some(reason)
}

/// The rows for a pane of this size. Spare rows are used to wrap messages, starting with the first failure.
pub fn rows(state: &State, columns: usize, height: usize) -> Vec<FailureRow> {
    let mut spare = height.saturating_sub(fewest_rows(state));
    let mut rows = Vec::new();
    for (position, failure) in state.report().history.failures.iter().enumerate() {
        let mut wrapped = 1;
        if spare > 0 {
            let most = MOST_MESSAGE_ROWS.min(1 + spare);
            wrapped = message_rows(state.report(), failure, columns, most).len();
            spare -= wrapped - 1;
        }
        let message = (0..wrapped).map(|index| FailureRowKind::Message {
            index,
            count: wrapped,
        });
        let targets = (0..listed_targets(state, failure)).map(FailureRowKind::Target);
        for kind in message.chain([FailureRowKind::Remarks]).chain(targets) {
            rows.push(FailureRow {
                failure: position,
                kind,
            });
        }
    }
    rows
}

pub fn selected_rows(state: &State, rows: &[FailureRow]) -> Range<usize> {
    let is_selected = |row: &FailureRow| row.entry() == state.panes.failures.selected;
    let first = rows.iter().position(is_selected).unwrap_or(0);
    let count = rows[first..]
        .iter()
        .take_while(|row| is_selected(row))
        .count();
    first..first + count
}

pub fn neighbour(state: &State, by: isize) -> Option<Choice> {
    // The pane's size changes only how many rows each entry has.
    let rows = rows(state, 0, 0);
    let mut entries: Vec<FailureEntry> = rows.into_iter().map(FailureRow::entry).collect();
    entries.dedup();
    let selected = entries
        .iter()
        .position(|entry| *entry == state.panes.failures.selected);
    let next = moved_by(selected.unwrap_or(0), by, entries.len())?;
    Some(Choice::Failure(entries[next]))
}

/// The index in the report of the failure with this signature.
pub fn index_of(report: &Report, signature: u64) -> Option<usize> {
    let mut failures = report.history.failures.iter();
    failures.position(|failure| failure.signature == signature)
}
