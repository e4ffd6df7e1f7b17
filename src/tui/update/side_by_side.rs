//! Two jobs side by side: choosing them, asking for their comparison, and the keys in that view.

use super::Effect;
use super::navigate::{self, Destination};
use crate::history::Cell;
use crate::line::Position;
use crate::model::{LogId, Status};
use crate::render::words::run_name;
use crate::search::alignment::AlignedRow;
use crate::source::LogActivity;
use crate::tui::actions::{Action, Direction, Move, Pane};
use crate::tui::content::matrix;
use crate::tui::layout::layout;
use crate::tui::state::State;
use crate::tui::state::views::{ComparedJobs, SideBySide, WorkerProgress};

pub fn toggle_pick(state: &mut State) {
    let Some(name) = state.job().map(|job| job.name.clone()) else {
        return;
    };
    if state.picked.take() == Some(state.cell) {
        return state.notify("no job is picked");
    }
    state.picked = Some(state.cell);
    let run = run_name(state.report(), state.cell.run);
    let key = state.settings.keymap.label(&[Action::SideBySide]);
    state.notify(format!(
        "{key} on another job shows it beside {name} of {run}"
    ));
}

pub fn open(state: &mut State) {
    let Some(other) = other_job(state) else {
        let [pick, show] =
            [Action::Pick, Action::SideBySide].map(|action| state.settings.keymap.label(&[action]));
        return state.notify(format!(
            "no passing job to compare with: {pick} picks any job, then {show} on another"
        ));
    };
    show(state, [other, state.cell]);
}

/// The picked job, or else this job's passing run, or else the passing job of this run that is most like it.
fn other_job(state: &State) -> Option<Cell> {
    let runs = &state.report().runs;
    let job = state.job()?;
    let picked = state.picked.filter(|&picked| picked != state.cell);
    picked.or(runs.passing_run_of(state.cell)).or_else(|| {
        let in_run = runs.cells().filter(|(cell, _)| cell.run == state.cell.run);
        let passed =
            in_run.filter(|&(cell, other)| other.status == Status::Passed && cell != state.cell);
        let nearest = passed.min_by_key(|(_, other)| strsim::levenshtein(&job.name, &other.name));
        nearest.map(|(cell, _)| cell)
    })
}

fn show(state: &mut State, cells: [Cell; 2]) {
    navigate::set_manual(state);
    state.side_by_side = Some(SideBySide::new(cells));
    state.panes.focus = Pane::SideBySide;
}

pub fn needed_logs(state: &State) -> Vec<LogId> {
    let cells = state.side_by_side.iter().flat_map(|view| view.cells);
    let jobs = cells.filter_map(|cell| state.report().runs.job(cell));
    jobs.flat_map(|job| job.logs()).collect()
}

pub fn request(state: &mut State) -> Option<Effect> {
    if state.panes.focus != Pane::SideBySide {
        state.side_by_side = None;
    }
    let report = state.report();
    let is_read = |log: LogId| report.logs[log].activity != LogActivity::Deferred;
    let are_logs_read = report.complete && needed_logs(state).into_iter().all(is_read);
    let view = state.side_by_side.as_mut()?;
    if view.work != WorkerProgress::Due || !are_logs_read {
        return None;
    }
    view.work = WorkerProgress::UnderWay;
    Some(Effect::CompareJobs(view.cells))
}

pub fn set_compared(state: &mut State, compared: ComparedJobs) {
    if let Some(view) = &mut state.side_by_side
        && view.cells == compared.cells
    {
        view.work = WorkerProgress::Done;
        view.compared = Some(compared);
        to_cause(state);
    }
}

/// Returns whether the action is done with.
pub fn handle(state: &mut State, action: Action) -> bool {
    let columns = usize::from(state.screen.width);
    let Some(view) = &mut state.side_by_side else {
        return false;
    };
    match action {
        Action::Move(Move::Sideways(direction)) => {
            let by = direction.sign() * (columns / 4) as isize;
            view.left = view.left.saturating_add_signed(by);
        }
        Action::Match(direction) | Action::Error(direction) => to_difference(state, direction),
        Action::Cause => to_cause(state),
        Action::Run(direction) => {
            let runs = state.analysis.report.runs.runs_of(view.cells[0]).to_vec();
            change_other_job(state, &runs, direction, "run");
        }
        Action::Job(direction) => {
            let run = view.cells[0].run;
            let in_run = |cell| state.report().runs.counterpart(cell, run);
            let jobs = Vec::from_iter(matrix::order(state).into_iter().filter_map(in_run));
            change_other_job(state, &jobs, direction, "job");
        }
        Action::Open => go_to_log(state),
        Action::Cancel | Action::SideBySide => state.panes.focus = Pane::Log,
        _ => return false,
    }
    true
}

/// Replaces the job on the left with its neighbour among `cells`.
fn change_other_job(state: &mut State, cells: &[Cell], direction: Direction, noun: &str) {
    let Some([other, own]) = state.side_by_side.as_ref().map(|view| view.cells) else {
        return;
    };
    let from = cells.iter().position(|&cell| cell == other).unwrap_or(0);
    let mut neighbours = direction
        .indices_from(from, cells.len())
        .map(|index| cells[index]);
    match neighbours.find(|&cell| cell != own) {
        Some(next) => show(state, [next, own]),
        None => state.notify(format!(
            "the left side has no {} {noun}",
            direction.pick("next", "previous")
        )),
    }
}

/// Without a cause, goes to the first difference.
fn to_cause(state: &mut State) {
    let Some(compared) = state.compared_jobs() else {
        return;
    };
    let cause = compared.report.runs.at(compared.cells[1]).cause();
    let of_cause = cause.and_then(|cause| compared.alignment.row_of(Position::of_headline(cause)));
    let row = of_cause.or(compared.alignment.differences().next());
    jump_to(state, row.unwrap_or(0));
}

fn to_difference(state: &mut State, direction: Direction) {
    let (Some(view), Some(compared)) = (&state.side_by_side, state.compared_jobs()) else {
        return;
    };
    let next = {
        let mut differences = compared.alignment.differences();
        match direction {
            Direction::Forward => differences.find(|&row| row > view.cursor),
            Direction::Back => differences.rfind(|&row| row < view.cursor),
        }
    };
    match next {
        Some(row) => jump_to(state, row),
        None => state.notify(format!(
            "no more differences {}",
            direction.pick("below", "above")
        )),
    }
}

/// Puts a row a third of the way down the screen.
fn jump_to(state: &mut State, row: usize) {
    let height = usize::from(layout(state).rows_of(Pane::SideBySide).height);
    state
        .panes
        .set_first_row(Pane::SideBySide, row.saturating_sub(height / 3));
    select(state, row);
}

pub fn select(state: &mut State, row: usize) {
    if let Some(view) = &mut state.side_by_side {
        view.cursor = row;
    }
}

/// Goes to the selected row's line on the right, or else to the one on the left.
pub fn go_to_log(state: &mut State) {
    let (Some(view), Some(compared)) = (&state.side_by_side, state.compared_jobs()) else {
        return;
    };
    let positions = match compared.alignment.row(view.cursor) {
        Some(AlignedRow::Lines { positions, .. }) => positions,
        Some(AlignedRow::Heading(steps)) => steps
            .each_ref()
            .map(|step| step.as_ref()?.span.map(Position::start_of)),
        None => return,
    };
    if let Some(position) = positions[1].or(positions[0]) {
        state.panes.focus = Pane::Log;
        navigate::go(state, Destination::marked(state, position));
    }
}
