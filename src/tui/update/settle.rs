//! After each event: the view goes where it is due, the lists follow it, and what is missing is asked for.

use super::event::Effect;
use super::{detail, going, lists, overlay, placing, searching};
use crate::source::LogActivity;
use crate::tui::actions::Pane;
use crate::tui::layout::layout;
use crate::tui::state::State;

pub fn settle(state: &mut State) -> Vec<Effect> {
    state.panes.tests.refresh(&state.news.report);
    let size_before = state.text_size;
    going::fit_view(state);
    placing::place_by_itself(state);
    searching::resume_jumps(state);
    if state.placement.is_at_end() {
        placing::stay_at_end(state);
    } else if state.text_size != size_before {
        state.move_view(|view, lens| view.recover_cursor(lens));
    }

    let layout = layout(state);
    if !layout.shows(state.panes.focus) {
        state.panes.focus = Pane::Log;
    }
    lists::select_rows_of_cursor(state, &layout);
    lists::scroll_to_selections(state, &layout);
    overlay::scroll_to_selection(state, &layout);

    let mut effects = fetches(state);
    effects.extend(detail::look_for_source(state).map(Effect::ReadSource));
    effects
}

/// For the deferred logs that are on screen or being searched.
fn fetches(state: &mut State) -> Vec<Effect> {
    let mut logs = Vec::from_iter(state.here().map(|here| here.log));
    if let Some(active) = &state.searching.active {
        logs.extend(active.logs());
    }
    let mut effects = Vec::new();
    for log in logs {
        if state.report().logs[log].activity != LogActivity::Deferred {
            state.asked_for.remove(&log);
        } else if state.asked_for.insert(log) {
            effects.push(Effect::Fetch(log));
        }
    }
    effects
}
