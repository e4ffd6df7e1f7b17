//! The detail pane's rows for the finding under the cursor, and the source preview for its selected frame.

use super::{Choice, moved_by};
use crate::line::Position;
use crate::model::{Finding, Frame};
use crate::render::fields::{self, Field, FieldKind};
use crate::source::preview::PreviewRequest;
use crate::tui::state::State;
use crate::tui::state::panes::{DetailRow, DetailState, PreviewState};

/// Empty if there is no finding, or if the finding has nothing beyond its message.
pub fn rows(state: &State) -> Vec<DetailRow> {
    let Some(finding) = state.detail_finding() else {
        return Vec::new();
    };
    let detail = &state.detail;
    let fields = fields_of(state);
    let mut rows = Vec::new();
    push_fields(&fields, FieldKind::Known, &mut rows);
    if finding.rival.is_some() {
        rows.push(DetailRow::Rival);
    }
    if !detail.has_one_line_each() && !detail.comparison.is_empty() {
        rows.push(DetailRow::Legend);
    }
    rows.extend((0..detail.comparison.len()).map(DetailRow::Compared));
    if finding.frames.len() > 1 {
        push_frames(&finding.frames, detail, &mut rows);
    }
    if !finding.items.is_empty() {
        rows.push(DetailRow::ItemsHeading);
        rows.extend((0..finding.items.len()).map(DetailRow::Item));
    }
    push_fields(&fields, FieldKind::Detail, &mut rows);
    if !rows.is_empty() || finding.targets.len() > 1 {
        push_fields(&fields, FieldKind::MinorDetail, &mut rows);
    }
    if finding.targets.len() > 1 {
        rows.push(DetailRow::TargetsHeading);
    }
    if !rows.is_empty() {
        rows.extend((0..finding.targets.len()).map(DetailRow::Target));
    }
    rows
}

/// The labelled fields of the detail pane's finding.
pub fn fields_of(state: &State) -> Vec<Field> {
    match (state.job(), state.detail_finding()) {
        (Some(job), Some(finding)) => {
            let failure = state.report().history.failure_of(state.cell, finding);
            fields::details(job, finding, failure)
        }
        _ => Vec::new(),
    }
}

fn push_fields(fields: &[Field], kind: FieldKind, rows: &mut Vec<DetailRow>) {
    for (field, of_kind) in fields.iter().enumerate() {
        if of_kind.kind == kind {
            let values = 0..of_kind.values.len();
            rows.extend(values.map(|value| DetailRow::Field { field, value }));
        }
    }
}

fn push_frames(frames: &[Frame], detail: &DetailState, rows: &mut Vec<DetailRow>) {
    // Library frames are not folded if the trace has no frames of the project.
    let has_own = frames.iter().any(|frame| frame.is_own);
    let are_one_run =
        |inner: &Frame, outer: &Frame| !inner.is_own && !outer.is_own && outer.heading.is_none();
    let mut first = 0;
    for run in frames.chunk_by(are_one_run) {
        let count = run.len();
        if run[0].heading.is_some() {
            rows.push(DetailRow::Section(first));
        }
        let is_foldable = count > 1 && has_own;
        if is_foldable {
            rows.push(DetailRow::Library { first, count });
        }
        if !is_foldable || detail.opened.contains(&first) {
            rows.extend((first..first + count).map(DetailRow::Frame));
        }
        first += count;
    }
}

/// The row that the user chose, or else the row of the frame whose source is shown.
pub fn selected_row(detail: &DetailState, rows: &[DetailRow]) -> Option<usize> {
    if let Some(chosen) = rows.iter().position(|row| Some(*row) == detail.selected) {
        return Some(chosen);
    }
    rows.iter().rposition(|row| match *row {
        DetailRow::Frame(frame) => frame == detail.frame,
        DetailRow::Library { first, count } => (first..first + count).contains(&detail.frame),
        _ => false,
    })
}

pub fn neighbour(state: &State, by: isize) -> Option<Choice> {
    let rows = rows(state);
    let from = selected_row(&state.detail, &rows).unwrap_or(0);
    let next = moved_by(from, by, rows.len())?;
    Some(Choice::Detail(rows[next]))
}

pub fn selected_frame(state: &State) -> Option<&Frame> {
    state.detail_finding()?.frames.get(state.detail.frame)
}

/// The log line that reports this target's failure, if there is one.
pub fn line_of_target(state: &State, finding: &Finding, target: usize) -> Option<Position> {
    let id = finding.targets.get(target)?;
    state.report().runs.line_of_test(state.cell, id)
}

/// The request to read the selected frame's source.
pub fn source_request(state: &State) -> Option<PreviewRequest> {
    let frame = selected_frame(state)?;
    state.report().preview_request(state.cell, frame)
}

/// Whether to reserve space for the source preview. While it loads, the last answer is used, so panes do not jump.
pub fn shows_source(state: &State) -> bool {
    if state.detail.has_source {
        return true;
    }
    let Some(request) = source_request(state) else {
        return false;
    };
    match state.previews.cache.get(&request) {
        Some(PreviewState::Found { .. }) => true,
        Some(PreviewState::Missing) => false,
        Some(PreviewState::Pending) | None => state.previews.was_last_found,
    }
}
