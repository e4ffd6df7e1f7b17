//! The warnings pane: asks for its list, and goes to the chosen warning.

use super::Effect;
use super::navigate::{Destination, go};
use crate::history::Cell;
use crate::model::LogId;
use crate::search::warnings::{Warnings, earlier_runs};
use crate::tui::actions::Pane;
use crate::tui::state::State;
use crate::tui::state::views::{WarningRowKind, WarningsState, WorkerProgress};

/// The pane lists the warnings of the run on screen, or of each job's latest run if that is one.
pub fn prepare(state: &mut State) {
    let is_current = state.report().runs.is_current(state.cell);
    let run = Some(state.cell.run).filter(|_| !is_current);
    if state.panes.warnings.run != run {
        state.panes.warnings = WarningsState::default();
        state.panes.warnings.run = run;
    }
}

fn cells(state: &State) -> Vec<Cell> {
    let runs = &state.report().runs;
    match state.panes.warnings.run {
        Some(run) => {
            let jobs = runs.get(run).map_or(0, |run| run.jobs.len());
            (0..jobs).map(|job| Cell { run, job }).collect()
        }
        None => runs.current_jobs().map(|(cell, _)| cell).collect(),
    }
}

/// The logs that the list is made from, if the pane is shown.
pub fn needed_logs(state: &State) -> Vec<LogId> {
    if !state.panes.is_shown_by_user(Pane::Warnings) {
        return Vec::new();
    }
    let report = state.report();
    let mut cells = cells(state);
    let earlier = cells.iter().flat_map(|&cell| earlier_runs(report, cell));
    cells.extend(Vec::from_iter(earlier));
    cells
        .into_iter()
        .flat_map(|cell| report.runs.at(cell).logs())
        .collect()
}

/// One list is read at a time, however fast a live build's reports come.
pub fn request(state: &mut State) -> Option<Effect> {
    let is_due = state.panes.warnings.work == WorkerProgress::Due && state.report().complete;
    if !is_due || !state.panes.is_shown_by_user(Pane::Warnings) {
        return None;
    }
    state.panes.warnings.work = WorkerProgress::UnderWay;
    let run = state.panes.warnings.run;
    Some(Effect::FindWarnings {
        run,
        cells: cells(state),
    })
}

/// `is_stale` says that a newer report has come since the list was asked for.
pub fn set_list(state: &mut State, run: Option<usize>, list: Warnings, is_stale: bool) {
    let warnings = &mut state.panes.warnings;
    if warnings.run == run {
        warnings.work = if is_stale {
            WorkerProgress::Due
        } else {
            WorkerProgress::Done
        };
        warnings.set_list(list);
    }
}

pub fn choose(state: &mut State, row: usize) {
    let warnings = &mut state.panes.warnings;
    warnings.selected = row;
    let row = warnings.rows[row];
    let at = warnings.groups()[row.group].places[row.place].warning.at;
    go(state, Destination::marked(state, at));
}

/// Returns whether the selected row is a group, which is then opened or closed.
pub fn toggle_group(state: &mut State) -> bool {
    let warnings = &mut state.panes.warnings;
    let selected = warnings.rows.get(warnings.selected);
    let Some(row) = selected.filter(|row| matches!(row.kind, WarningRowKind::Group { .. })) else {
        return false;
    };
    warnings.toggle_group(row.group);
    true
}
