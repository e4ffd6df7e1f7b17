//! Opening an overlay, moving in it, and filling in the workers' answers.

use ratatui::layout::Position as Point;

use super::{Effect, navigate, panes};
use crate::history::Cell;
use crate::model::{Commit, LogId, Since};
use crate::search::times::{Times, earlier_runs};
use crate::tui::actions::Move;
use crate::tui::content::{moved_by, times};
use crate::tui::layout::parts::{OverlayParts, inside};
use crate::tui::layout::{Layout, layout};
use crate::tui::state::State;
use crate::tui::state::layers::{Attribution, OverlayKind, TimesOverlay};
use crate::tui::state::views::WorkerProgress;

pub fn show_times(state: &mut State) {
    state.open_overlay(OverlayKind::Times(TimesOverlay {
        cell: state.cell,
        work: WorkerProgress::Due,
        times: None,
        selected: 0,
    }));
}

pub fn times_overlay(state: &mut State) -> Option<&mut TimesOverlay> {
    match &mut state.overlay.as_mut()?.kind {
        OverlayKind::Times(shown) => Some(shown),
        _ => None,
    }
}

/// The logs of the job whose times are shown, and of the earlier runs that they are compared with.
pub fn needed_logs(state: &State) -> Vec<LogId> {
    let report = state.report();
    match state.overlay.as_ref().map(|overlay| &overlay.kind) {
        Some(OverlayKind::Times(shown)) if report.runs.job(shown.cell).is_some() => {
            let cells = earlier_runs(report, shown.cell)
                .into_iter()
                .chain([shown.cell]);
            cells.flat_map(|cell| report.runs.at(cell).logs()).collect()
        }
        _ => Vec::new(),
    }
}

/// The times are read once at a time, however fast a live build's reports come.
pub fn request_times(state: &mut State) -> Option<Effect> {
    let report = state.analysis.report.clone();
    let shown = times_overlay(state)?;
    if shown.work != WorkerProgress::Due
        || !report.complete
        || report.runs.job(shown.cell).is_none()
    {
        return None;
    }
    shown.work = WorkerProgress::UnderWay;
    Some(Effect::FindTimes(shown.cell))
}

pub fn show_attribution(state: &mut State) -> Option<Effect> {
    let Some(failure) = state.failure_here() else {
        state.notify("there is no failure here");
        return None;
    };
    let signature = failure.signature;
    let since = failure.claims.since;
    let attribution = Attribution {
        signature,
        since,
        commits: None,
    };
    state.open_overlay(OverlayKind::Attribution(attribution));
    since.map(Effect::FindCommits)
}

/// While runs are being read, the failure under the cursor and the start of its streak may change.
pub fn refresh_attribution(state: &mut State) -> Option<Effect> {
    let OverlayKind::Attribution(attribution) = &state.overlay.as_ref()?.kind else {
        return None;
    };
    let failure = state.failure_here()?;
    if failure.signature == attribution.signature && failure.claims.since == attribution.since {
        return None;
    }
    show_attribution(state)
}

/// `is_stale` says that a newer report has come since the times were asked for.
pub fn set_times(state: &mut State, cell: Cell, times: Times, is_stale: bool) {
    if let Some(shown) = times_overlay(state)
        && shown.cell == cell
    {
        shown.work = if is_stale {
            WorkerProgress::Due
        } else {
            WorkerProgress::Done
        };
        shown.times = Some(times);
    }
}

pub fn set_commits(state: &mut State, since: Since, commits: Vec<Commit>) {
    if let Some(overlay) = &mut state.overlay
        && let OverlayKind::Attribution(attribution) = &mut overlay.kind
        && attribution.since == Some(since)
    {
        attribution.commits = Some(commits);
    }
}

pub fn move_in(state: &mut State, movement: Move) {
    let height = inside(layout(state).body).height;
    let by = panes::distance(movement, height.into());
    let Some(overlay) = &mut state.overlay else {
        return;
    };
    match &mut overlay.kind {
        OverlayKind::Times(times) => {
            let rows = times::rows(times);
            let count = times::timed_positions(&rows).len();
            times.selected = moved_by(times.selected, by, count).unwrap_or(0);
        }
        _ => overlay.offset = overlay.offset.saturating_add_signed(by),
    }
}

/// Closes the overlay, and goes to its selected row's line if it has one.
pub fn open_selected(state: &mut State) {
    let Some(overlay) = state.overlay.take() else {
        return;
    };
    let OverlayKind::Times(shown) = overlay.kind else {
        return;
    };
    let rows = times::rows(&shown);
    let selected = times::selected_row(&rows, &shown);
    let Some(times::TimesRow::Timed(timed)) = selected.map(|position| &rows[position]) else {
        return;
    };
    match timed.at {
        Some(place) => navigate::jump_to_line(state, place),
        None => state.notify("the input has no lines of this step"),
    }
}

/// A click on a row of the times goes to its line. Any other click closes the overlay.
pub fn click(state: &mut State, layout: &Layout, point: Point) {
    let Some(overlay) = &state.overlay else {
        return;
    };
    let area = inside(OverlayParts::new(state, overlay, layout.body).area);
    if let Some(overlay) = &mut state.overlay
        && let OverlayKind::Times(shown) = &mut overlay.kind
        && area.contains(point)
    {
        let row = overlay.offset + usize::from(point.y - area.y);
        let rows = times::rows(shown);
        let positions = times::timed_positions(&rows);
        if let Ok(selected) = positions.binary_search(&row) {
            shown.selected = selected;
            return open_selected(state);
        }
    }
    state.overlay = None;
}

pub fn scroll_to_selection(state: &mut State, layout: &Layout) {
    let Some(overlay) = &state.overlay else {
        return;
    };
    let parts = OverlayParts::new(state, overlay, layout.body);
    let height = usize::from(inside(parts.area).height);
    let mut offset = overlay.offset;
    if let Some(row) = parts.content.selected_row {
        offset = offset
            .min(row.saturating_sub(1))
            .max((row + 1).saturating_sub(height));
    }
    if let Some(overlay) = &mut state.overlay {
        overlay.offset = offset.min(parts.content.height().saturating_sub(height));
    }
}
