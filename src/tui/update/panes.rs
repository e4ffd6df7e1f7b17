//! The keys that act on the pane that has the focus, and those that show, hide and visit panes.

use super::choosing::choose;
use super::{detail, filtering, going};
use crate::tui::actions::{Move, Pane, Way};
use crate::tui::content::choice::Choice;
use crate::tui::content::matrix::Table;
use crate::tui::content::results::Results;
use crate::tui::content::{self, failures, tests};
use crate::tui::layout::{has_content, layout};
use crate::tui::state::State;
use crate::tui::state::placement::Placement;

/// How many rows a move goes in a pane with `height` of them.
pub fn distance(movement: Move, height: usize) -> isize {
    let rows = match movement {
        Move::Line(_) => 1,
        Move::Page(_) => height.saturating_sub(1).max(1) as isize,
        Move::HalfPage(_) => (height / 2).max(1) as isize,
        Move::Edge(_) => isize::MAX / 2,
        Move::Sideways(_) => 0,
    };
    rows * movement.way().sign()
}

pub fn move_in(state: &mut State, pane: Pane, movement: Move) {
    let choice = match (pane, movement) {
        (Pane::Log, _) => return move_in_log(state, movement),
        (Pane::Matrix, Move::Sideways(way)) => Table::of(state).sideways(way),
        (Pane::Tests, Move::Sideways(way)) => tests::sideways(state, way),
        (_, Move::Sideways(_)) => None,
        _ => {
            let height = layout(state).rows_of(pane).height;
            neighbour(state, pane, distance(movement, height.into()))
        }
    };
    choose(state, choice);
}

fn neighbour(state: &State, pane: Pane, by: isize) -> Option<Choice> {
    match pane {
        Pane::Log => None,
        Pane::Matrix => Table::of(state).neighbour(by),
        Pane::Failures => failures::neighbour(state, by),
        Pane::Tests => tests::neighbour(state, by),
        Pane::Results => Results::of(state)?.neighbour(state.panes.result, by),
        Pane::Detail => content::detail::neighbour(state, by),
    }
}

fn move_in_log(state: &mut State, movement: Move) {
    if movement == Move::Edge(Way::Forward) {
        return follow(state);
    }
    going::take_over(state);
    state.move_view(|view, lens| match movement {
        Move::Line(way) => view.step(lens, way),
        Move::Page(_) | Move::HalfPage(_) => view.scroll(lens, distance(movement, lens.size.rows)),
        Move::Edge(way) => view.go_to_edge(lens, way),
        Move::Sideways(way) => {
            let columns = way.sign() * (lens.size.columns / 2) as isize;
            view.left = view.left.saturating_add_signed(columns);
        }
    });
    going::select_job_of_cursor(state);
}

pub fn follow(state: &mut State) {
    going::take_over(state);
    state.panes.focus = Pane::Log;
    state.move_view(|view, lens| view.go_to_edge(lens, Way::Forward));
    going::select_job_of_cursor(state);
    // Back at the end of the build that is going on, the user is again taken to its cause.
    let is_at_live_end = state.is_running() && state.report().opening() == Some(state.cell);
    state.placement = if is_at_live_end {
        Placement::Watching
    } else {
        Placement::Following
    };
}

/// Opens or closes what is selected. If there is nothing to open, the log shows it and takes the keys.
pub fn open_selected(state: &mut State) {
    let pane = state.panes.focus;
    let has_opened = match pane {
        Pane::Log => return open_in_log(state),
        Pane::Detail => {
            going::take_over(state);
            return detail::open_selected(state);
        }
        Pane::Matrix => toggle_steps(state),
        Pane::Failures => toggle_targets(state),
        Pane::Tests | Pane::Results => false,
    };
    if !has_opened {
        choose(state, neighbour(state, pane, 0));
        state.panes.focus = Pane::Log;
    }
}

fn open_in_log(state: &mut State) {
    going::take_over(state);
    if state.filter.is_some() {
        filtering::cancel(state);
    } else {
        state.move_view(|view, lens| view.toggle_fold(lens));
    }
    going::select_job_of_cursor(state);
}

/// Says whether the selected row is a job with steps to show or hide.
fn toggle_steps(state: &mut State) -> bool {
    let Some(job) = state.news.report.runs.job(state.cell) else {
        return false;
    };
    if job.steps.is_empty() || state.panes.matrix.step.is_some() || !state.has_several_jobs() {
        return false;
    }
    let opened = &mut state.panes.matrix.opened;
    if !opened.remove(&job.name) {
        opened.insert(job.name.clone());
    }
    true
}

/// Says whether the selected row is a failure with targets to show or hide.
fn toggle_targets(state: &mut State) -> bool {
    let failures = &mut state.panes.failures;
    let Some(failure) = state
        .news
        .report
        .history
        .failures
        .get(failures.selected.failure)
    else {
        return false;
    };
    if failure.targets.len() < 2 || failures.selected.target.is_some() {
        return false;
    }
    if !failures.opened.remove(&failure.signature) {
        failures.opened.insert(failure.signature);
    }
    true
}

/// Also visits the panes that stayed away for lack of room, which then get it.
pub fn change_focus(state: &mut State, way: Way) {
    let layout = layout(state);
    let can_visit = |pane: &Pane| {
        let could_show = has_content(state, *pane) && !state.panes.is_hidden_by_user(*pane);
        layout.shows(*pane) || could_show
    };
    let panes: Vec<Pane> = Pane::ALL.into_iter().filter(can_visit).collect();
    let focused = panes
        .iter()
        .position(|&pane| pane == state.panes.focus)
        .unwrap_or(0);
    // The focus goes round at each end.
    let count = panes.len();
    let position = way.pick(focused + 1, focused + count - 1) % count;
    let next = panes[position];
    state.panes.focus = next;
    if !layout.shows(next) {
        state.panes.show(next);
    }
}

pub fn toggle(state: &mut State, pane: Pane) {
    if layout(state).shows(pane) {
        state.panes.chosen.insert(pane, false);
        return;
    }
    match pane {
        Pane::Tests if !has_content(state, pane) => {
            return state.say("no test has failed in any run");
        }
        Pane::Tests => state.panes.focus = pane,
        Pane::Detail if !has_content(state, pane) => {
            state.say("the detail pane shows when the cursor is on a finding with more to tell")
        }
        _ => {}
    }
    state.panes.show(pane);
}
