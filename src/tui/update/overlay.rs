//! Opening an overlay, moving in it, and filling in the workers' answers.

use ratatui::layout::Position as Point;

use super::{Effect, navigate, panes};
use crate::history::Cell;
use crate::model::{Commit, Since};
use crate::tui::actions::Move;
use crate::tui::content::{moved_by, times};
use crate::tui::layout::parts::{OverlayParts, inside};
use crate::tui::layout::{Layout, layout};
use crate::tui::state::State;
use crate::tui::state::layers::{Attribution, OverlayKind, Silences, Times};

pub fn show_times(state: &mut State) -> Effect {
    let times = Times {
        cell: state.cell,
        silences: Silences::Pending,
        selected: 0,
    };
    state.open_overlay(OverlayKind::Times(times));
    Effect::FindSilences(state.cell)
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

pub fn set_silences(state: &mut State, cell: Cell, silences: Silences) {
    if let Some(overlay) = &mut state.overlay
        && let OverlayKind::Times(times) = &mut overlay.kind
        && times.cell == cell
    {
        times.silences = silences;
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
            let rows = times::rows(&state.analysis.report, times);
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
    let rows = times::rows(state.report(), &shown);
    let selected = times::selected_row(&rows, &shown);
    let Some(times::TimesRow::Timed(timed)) = selected.map(|position| &rows[position]) else {
        return;
    };
    match timed.place {
        Some(place) => navigate::jump_to_line(state, place),
        None => state.notify("the input has no lines of this step"),
    }
}

/// A click on a step or a silence goes to its line. Any other click closes the overlay.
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
        let rows = times::rows(&state.analysis.report, shown);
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
