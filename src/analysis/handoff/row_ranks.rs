//! What each row of a finding's quotation is worth.

use std::collections::HashSet;

use super::rank;
use crate::analysis::excerpt::Row;
use crate::model::Finding;

/// How many rows are quoted on each side of a headline, apart from the project's own frames.
const MOST_OWN_ROWS: usize = 60;

pub struct RowRanks<'a> {
    finding: &'a Finding,
    /// The index of the headline's row.
    pub headline: usize,
    /// The lines of the frames in the project's own code.
    own_frames: Vec<u64>,
    in_trace: Vec<bool>,
}

impl<'a> RowRanks<'a> {
    pub fn new(rows: &[Row], finding: &'a Finding) -> Self {
        let headline = rows.iter().position(|row| row.line >= finding.line);
        let own_frames = finding.frames.iter().filter(|frame| frame.is_own);
        Self {
            finding,
            headline: headline.unwrap_or(0),
            own_frames: own_frames.map(|frame| frame.line).collect(),
            in_trace: trace_rows(rows, finding),
        }
    }

    /// `None` if the row is too far from the headline to be quoted.
    pub fn of(&self, index: usize, row: &Row) -> Option<u32> {
        if index == self.headline {
            return Some(rank::ESSENTIAL);
        }
        let between = &self.in_trace[index.min(self.headline)..index.max(self.headline)];
        // A trace does not make the rows beyond it more distant.
        let distance = between.iter().filter(|&&in_trace| !in_trace).count() as u32;
        if row.line == self.finding.line || self.own_frames.contains(&row.line) {
            return Some(rank::OWN_LINES + distance / 4);
        }
        if between.len() > MOST_OWN_ROWS {
            return None;
        }
        let is_own_source = !row.is_frame && self.own_frames.contains(&(row.line - 1));
        if self.in_trace[index] && !is_own_source {
            return Some(rank::FOLDED + between.len() as u32);
        }
        let extent = self.finding.extent;
        if extent.holds(extent.log, row.line) {
            return Some(rank::OWN_LINES + distance);
        }
        let from_first = extent.first.abs_diff(row.line);
        let from_last = extent.last.abs_diff(row.line);
        Some(rank::SURROUNDINGS + from_first.min(from_last) as u32)
    }
}

/// For each row, whether it is a frame or the source under one. The project's own are told apart later.
fn trace_rows(rows: &[Row], finding: &Finding) -> Vec<bool> {
    let frames = finding.frames.iter().filter(|frame| !frame.is_own);
    let lines: HashSet<u64> = frames.map(|frame| frame.line).collect();
    let indent = |row: &Row| row.text.len() - row.text.trim_start().len();
    let mut in_trace = Vec::new();
    let mut frame_indent = None;
    for row in rows {
        if row.is_frame || lines.contains(&row.line) {
            frame_indent = Some(indent(row));
        } else if frame_indent.is_some_and(|of_frame| indent(row) <= of_frame) {
            frame_indent = None;
        }
        in_trace.push(frame_indent.is_some());
    }
    in_trace
}
