//! The provisional cause: the view goes there until the user takes over, and the full scan's answer is announced.

use super::navigate::{self, Destination};
use crate::line::Position;
use crate::model::Finding;
use crate::tui::actions::Action;
use crate::tui::state::{AutomaticPosition, Placement, State};

/// Moves the view to the provisional cause. Returns whether there is one.
pub fn show(state: &mut State) -> bool {
    let Some(cause) = state.analysis.provisional_cause.clone() else {
        return false;
    };
    let position = Position::of_headline(&cause);
    let placement_in = |size| Placement::Automatic(Some(AutomaticPosition { position, size }));
    let is_selected = state.provisional_cause().is_some();
    if !is_selected || state.placement != placement_in(state.text_size) {
        navigate::go(state, Destination::finding(&cause));
        state.placement = placement_in(state.text_size);
    }
    true
}

/// Any key shows that the user has begun to read the provisional cause, so the view must stay when the scan ends.
pub fn note_key(state: &mut State) {
    if state.analysis.provisional_cause.is_some() && state.placement.is_automatic() {
        state.placement = Placement::Manual;
    }
}

/// Says so if the complete report does not confirm `provisional`.
pub fn announce_correction(state: &mut State, provisional: &Finding) {
    let report = state.report();
    let former = Position::of_headline(provisional);
    let moves = state.placement.is_automatic();
    // A view that moves goes to the job that explains the most, which may be another.
    let own_cell = report.runs.cell_at(former.log, former.line);
    let cell = own_cell.filter(|_| !moves).unwrap_or(state.cell);
    let cause = if moves {
        report.leading_error(cell)
    } else {
        report.runs.job(cell).and_then(|job| job.cause())
    };
    let line = former.line;
    let message = match cause {
        Some(cause) if Position::of_headline(cause) == former => return,
        Some(_) if moves || cell != state.cell => {
            format!("the full scan found another cause than the provisional one on line {line}")
        }
        Some(cause) => {
            let key = state.settings.keymap.label(&[Action::Cause]);
            format!(
                "the full scan found another cause, on line {}: {key} goes there",
                cause.line
            )
        }
        None => format!("the full scan did not confirm the provisional cause on line {line}"),
    };
    state.notify(message);
}
