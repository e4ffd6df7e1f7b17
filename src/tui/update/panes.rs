//! Moving within panes, showing and hiding them, and keeping their selections in step with the log's cursor.

use ratatui::layout::Rect;

use super::jumps::choose;
use super::{detail, filters, navigate, side_by_side, triage, warnings};
use crate::tui::actions::{Direction, Move, Pane};
use crate::tui::content::matrix::MatrixTable;
use crate::tui::content::results::Results;
use crate::tui::content::{self, Choice, failures, moved_by};
use crate::tui::layout::{Layout, has_content, layout};
use crate::tui::state::panes::FailureEntry;
use crate::tui::state::{Placement, State};

/// How many rows a move covers in a pane of `height` rows. Negative for a move back.
pub fn distance(movement: Move, height: usize) -> isize {
    let rows = match movement {
        Move::Line(_) => 1,
        Move::Page(_) => height.saturating_sub(1).max(1) as isize,
        Move::HalfPage(_) => (height / 2).max(1) as isize,
        Move::Edge(_) => isize::MAX / 2,
        Move::Sideways(_) => 0,
    };
    rows * movement.direction().sign()
}

pub fn move_in(state: &mut State, pane: Pane, movement: Move) {
    let choice = match (pane, movement) {
        (Pane::Log, _) => return move_in_log(state, movement),
        (Pane::Matrix, Move::Sideways(direction)) => MatrixTable::new(state).sideways(direction),
        (Pane::Tests, Move::Sideways(direction)) => content::test_sideways(state, direction),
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
        Pane::Matrix => MatrixTable::new(state).neighbour(by),
        Pane::Failures => failures::neighbour(state, by),
        Pane::Tests => content::test_neighbour(state, by),
        Pane::Results => Results::new(state)?.neighbour(state.panes.selected_result, by),
        Pane::Detail => content::detail::neighbour(state, by),
        Pane::Triage => content::triage::neighbour(state, by),
        Pane::Warnings => {
            let warnings = &state.panes.warnings;
            moved_by(warnings.selected, by, warnings.rows.len()).map(Choice::Warning)
        }
        Pane::SideBySide => {
            let view = state.side_by_side.as_ref()?;
            moved_by(view.cursor, by, view.row_count()).map(Choice::Aligned)
        }
    }
}

fn move_in_log(state: &mut State, movement: Move) {
    if movement == Move::Edge(Direction::Forward) {
        return follow(state);
    }
    navigate::set_manual(state);
    state.move_view(|view, context| match movement {
        Move::Line(direction) => view.step(context, direction),
        Move::Page(_) | Move::HalfPage(_) => {
            view.scroll(context, distance(movement, context.size.rows))
        }
        Move::Edge(direction) => view.go_to_edge(context, direction),
        Move::Sideways(direction) => {
            let columns = direction.sign() * (context.size.columns / 2) as isize;
            view.left = view.left.saturating_add_signed(columns);
        }
    });
    navigate::select_job_of_cursor(state);
}

pub fn follow(state: &mut State) {
    navigate::set_manual(state);
    state.panes.focus = Pane::Log;
    state.move_view(|view, context| view.go_to_edge(context, Direction::Forward));
    navigate::select_job_of_cursor(state);
    // At the end of the running build, the view again moves to the cause if the build fails.
    let is_at_live_end = state.is_running() && state.report().opening() == Some(state.cell);
    state.placement = if is_at_live_end {
        Placement::Watching
    } else {
        Placement::Following
    };
}

/// Opens or closes the selected row. A row with nothing to open is shown in the log, which then gets the focus.
pub fn open_selected(state: &mut State) {
    let pane = state.panes.focus;
    let has_opened = match pane {
        Pane::Log => return open_in_log(state),
        Pane::Detail => {
            navigate::set_manual(state);
            return detail::open_selected(state);
        }
        Pane::Triage => return triage::go_to_log(state),
        Pane::SideBySide => return side_by_side::go_to_log(state),
        Pane::Warnings => warnings::toggle_group(state),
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
    navigate::set_manual(state);
    if state.filter.is_some() {
        filters::remove(state, |_| true);
    } else {
        state.move_view(|view, context| view.toggle_fold(context));
    }
    navigate::select_job_of_cursor(state);
}

/// Returns whether the selected row is a job with steps to show or hide.
fn toggle_steps(state: &mut State) -> bool {
    let Some(job) = state.analysis.report.runs.job(state.cell) else {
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

/// Returns whether the selected row is a failure with targets to show or hide.
fn toggle_targets(state: &mut State) -> bool {
    let Some(failure) = state.selected_failure() else {
        return false;
    };
    if failure.targets.len() < 2 || state.panes.failures.selected.target.is_some() {
        return false;
    }
    let signature = failure.signature;
    if !state.panes.failures.opened.remove(&signature) {
        state.panes.failures.opened.insert(signature);
    }
    true
}

/// The focus also visits panes that were hidden for lack of space, and shows them.
pub fn change_focus(state: &mut State, direction: Direction) {
    let layout = layout(state);
    let can_visit = |pane: &Pane| {
        let could_show = has_content(state, *pane) && !state.panes.is_hidden_by_user(*pane);
        layout.shows(*pane) || could_show
    };
    let panes: Vec<Pane> = Pane::TILED.into_iter().filter(can_visit).collect();
    let focused = panes
        .iter()
        .position(|&pane| pane == state.panes.focus)
        .unwrap_or(0);
    // The focus wraps around at each end.
    let count = panes.len();
    let position = direction.pick(focused + 1, focused + count - 1) % count;
    let next = panes[position];
    state.panes.focus = next;
    if !layout.shows(next) {
        state.panes.show(next);
    }
}

pub fn toggle(state: &mut State, pane: Pane) {
    if layout(state).shows(pane) {
        state.panes.shown_by_user.insert(pane, false);
        return;
    }
    match pane {
        Pane::Tests if !has_content(state, pane) => {
            return state.notify("no test has failed in any run");
        }
        Pane::Tests => state.panes.focus = pane,
        Pane::Warnings => {
            warnings::prepare(state);
            state.panes.focus = pane;
        }
        Pane::Detail if !has_content(state, pane) => {
            state.notify("the detail pane shows when the cursor is on a finding with more to tell")
        }
        _ => {}
    }
    state.panes.show(pane);
}

pub fn select_rows_of_cursor(state: &mut State, layout: &Layout) {
    state.panes.failures.selected = failure_to_select(state);
    if state.panes.focus != Pane::Tests {
        state.panes.tests.run = None;
    }
    if layout.shows(Pane::Results)
        && let Some(results) = Results::new(state)
    {
        let of_cursor = state.cursor().and_then(|here| results.row_at(here));
        let last = results.row_count().saturating_sub(1);
        state.panes.selected_result = of_cursor.unwrap_or(state.panes.selected_result).min(last);
    }
}

fn failure_to_select(state: &State) -> FailureEntry {
    let selected = state.panes.failures.selected;
    if state.panes.focus != Pane::Failures
        && let Some(finding) = state.detail_finding()
        && let Some(failure) = failures::index_of(state.report(), finding.signature)
        && failure != selected.failure
    {
        return FailureEntry {
            failure,
            target: None,
        };
    }
    // A new report may lack the selected failure or target.
    let Some(failure) = state.selected_failure() else {
        return FailureEntry::default();
    };
    match selected.target {
        Some(target) if target >= failure.targets.len() => FailureEntry::default(),
        _ => selected,
    }
}

/// Scrolls a list so that its selected rows are visible.
pub fn scroll_to_selection(state: &mut State, pane: Pane, area: Rect) {
    let height = usize::from(area.height);
    let only = |row: usize| row..row + 1;
    let (selected, count) = match pane {
        Pane::Log => return,
        Pane::Matrix => {
            let table = MatrixTable::new(state);
            (only(table.selected_row), table.rows.len())
        }
        Pane::Failures => {
            let rows = failures::rows(state, area.width.into(), height);
            (failures::selected_rows(state, &rows), rows.len())
        }
        Pane::Tests => {
            let tests = &state.panes.tests;
            (only(tests.selected), tests.rows.len())
        }
        Pane::Results => {
            let count = Results::new(state).map_or(0, |results| results.row_count());
            (only(state.panes.selected_result), count)
        }
        Pane::Warnings => {
            let warnings = &state.panes.warnings;
            (only(warnings.selected), warnings.rows.len())
        }
        Pane::Triage => {
            let selected = content::triage::text_rows(state).nth(state.panes.triage.selected);
            (
                selected.unwrap_or_default(),
                content::triage::text_row_count(state),
            )
        }
        Pane::SideBySide => match &state.side_by_side {
            Some(view) => (only(view.cursor), view.row_count()),
            None => return,
        },
        // The compared values stay visible until the user selects a row.
        Pane::Detail if state.detail.selected.is_none() && !state.detail.comparison.is_empty() => {
            return;
        }
        Pane::Detail => {
            let rows = content::detail::rows(state);
            let selected = content::detail::selected_row(&state.detail, &rows).unwrap_or(0);
            (only(selected), rows.len())
        }
    };
    state.panes.scroll_to(pane, selected, count, height);
}
