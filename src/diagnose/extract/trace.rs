//! Chains of exceptions, and the frame that stands for a run of them.

use super::neighbours::{Row, Rows};
use super::{frames, python};
use crate::line::LinePart;
use crate::model::Frame;
use crate::rules::Wording;

/// The innermost error of a chain.
pub fn root_cause(rows: &Rows, wording: &Wording) -> Option<String> {
    if let Some(exception) = python::first_cause(rows, wording) {
        return Some(exception.to_owned());
    }
    let below = &rows.all[rows.headline + 1..];
    below
        .iter()
        .rev()
        .find_map(|row| wording.caused_by(&row.text))
}

/// The innermost frame in the project's own code, or else the innermost of all.
pub fn best_frame(lines: &[&str], wording: &Wording) -> Option<Frame> {
    let row = |text: &&str| Row {
        at: LinePart::start_of(0),
        text: (*text).to_owned(),
    };
    let rows: Vec<Row> = lines.iter().map(row).collect();
    let trace = frames::read(&rows, rows.len(), None, wording);
    trace.best_frame().cloned()
}
