//! Selecting and opening rows in the detail pane, and requesting their source.

use super::navigate::{Destination, go, go_nearby};
use crate::line::Position;
use crate::model::Finding;
use crate::source::preview::PreviewRequest;
use crate::text::width::width;
use crate::tui::actions::{Direction, Pane};
use crate::tui::content::detail;
use crate::tui::state::State;
use crate::tui::state::panes::{DetailRow, PreviewState};

/// Selects a row, and moves the log to the row's line. The pane keeps its finding, even if that line is outside it.
pub fn choose(state: &mut State, row: DetailRow) {
    let Some(finding) = state.detail_finding() else {
        return;
    };
    let in_its_log = |line: u64| Position {
        log: finding.extent.log,
        line,
    };
    let mut frame = state.detail.frame;
    let position = match row {
        DetailRow::Frame(index) => {
            frame = index;
            Some(in_its_log(finding.frames[index].line))
        }
        DetailRow::Section(first) | DetailRow::Library { first, .. } => {
            Some(in_its_log(finding.frames[first].line))
        }
        DetailRow::Item(index) => line_of_item(state, finding, index).map(in_its_log),
        DetailRow::Field { field, value } => detail::fields_of(state)[field].values[value]
            .line
            .map(in_its_log),
        DetailRow::Target(index) => detail::line_of_target(state, finding, index),
        _ => None,
    };
    state.detail.frame = frame;
    state.detail.selected = Some(row);
    if let Some(position) = position {
        state.detail.cursor = Some(position);
        go_nearby(state, Destination::line(position));
    }
}

/// The linker prints an error for each symbol, so an item's line is the headline or one of the repeats.
fn line_of_item(state: &State, finding: &Finding, index: usize) -> Option<u64> {
    let log = &state.report().logs[finding.extent.log];
    let mut lines = vec![finding.line];
    lines.extend(finding.repeats.iter().map(|repeat| repeat.line));
    let item = &finding.items[index];
    let naming = lines.iter().find(|&&line| log.text(line).contains(item));
    naming.or(lines.get(index)).copied()
}

/// Scrolls the compared values sideways.
pub fn scroll_values(state: &mut State, direction: Direction) {
    const COLUMNS: isize = 16;
    let detail = &mut state.detail;
    let rests = detail
        .comparison
        .iter()
        .map(|line| width(&line.text[line.common_start..]));
    let most = rests.max().unwrap_or(0).saturating_sub(1);
    let wanted = detail
        .scrolled
        .saturating_add_signed(direction.sign() * COLUMNS);
    detail.scrolled = wanted.min(most);
}

/// Toggles a run of library frames. Any other row is shown in the log, which then gets the focus.
pub fn open_selected(state: &mut State) {
    let rows = detail::rows(state);
    let selected = detail::selected_row(&state.detail, &rows).unwrap_or(0);
    match rows.get(selected) {
        Some(&row @ DetailRow::Library { first, .. }) => {
            state.detail.selected = Some(row);
            if !state.detail.opened.remove(&first) {
                state.detail.opened.insert(first);
            }
            return;
        }
        Some(DetailRow::Rival) => {
            let rival = state
                .detail_finding()
                .and_then(|finding| state.job()?.rival_of(finding));
            if let Some(destination) = rival.map(Destination::finding) {
                go(state, destination);
            }
        }
        Some(&row) => choose(state, row),
        None => {}
    }
    state.panes.focus = Pane::Log;
}

/// Moves to the next frame that is not folded.
pub fn to_frame(state: &mut State, direction: Direction) {
    let mut frames = Vec::new();
    for row in detail::rows(state) {
        if let DetailRow::Frame(frame) = row {
            frames.push(frame);
        }
    }
    if frames.is_empty() {
        return state.notify("the cursor is not on a finding with a trace");
    }
    let selected = state.detail.frame;
    let next = match direction {
        Direction::Forward => frames.into_iter().find(|&frame| frame > selected),
        Direction::Back => frames.into_iter().rfind(|&frame| frame < selected),
    };
    match next {
        Some(frame) => choose(state, DetailRow::Frame(frame)),
        None => {
            let end = direction.pick("outermost", "innermost");
            state.notify(format!("this is the {end} open frame"));
        }
    }
}

/// Records whether the selected frame's source was found. Returns a request if the source is not yet cached.
pub fn look_for_source(state: &mut State) -> Option<PreviewRequest> {
    let request = detail::source_request(state)?;
    match state.previews.cache.get(&request) {
        Some(PreviewState::Pending) => {}
        // The preview keeps its space if another frame of the finding had a source.
        Some(PreviewState::Missing) => state.previews.was_last_found = state.detail.has_source,
        Some(PreviewState::Found { .. }) => {
            state.detail.has_source = true;
            state.previews.was_last_found = true;
        }
        None => {
            state.previews.mark_pending(request.clone());
            return Some(request);
        }
    }
    None
}
