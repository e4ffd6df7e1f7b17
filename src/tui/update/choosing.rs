//! Going to what a row of a pane stands for.

use std::cmp::Reverse;

use super::going::{self, Destination, go, select};
use super::{detail, jumps};
use crate::engine::Report;
use crate::history::Cell;
use crate::line::Position;
use crate::model::{Failure, Sighting, Span, Target};
use crate::render::words::run_name;
use crate::tui::content::choice::Choice;
use crate::tui::state::State;
use crate::tui::state::panes::FailureEntry;

pub fn choose(state: &mut State, choice: Option<Choice>) {
    let Some(choice) = choice else {
        return;
    };
    going::take_over(state);
    match choice {
        Choice::Job(cell) => select(state, cell),
        Choice::Step { cell, index, span } => choose_step(state, cell, index, span),
        Choice::Failure(entry) => choose_failure(state, entry),
        Choice::Test { row, run } => choose_test(state, row, run),
        Choice::Match { row, position } => {
            state.panes.result = row;
            go(state, Destination::line(position));
        }
        Choice::Detail(row) => detail::choose(state, row),
        Choice::Line(line) => {
            going::set_cursor(state, line);
            going::select_job_of_cursor(state);
        }
    }
}

fn choose_step(state: &mut State, cell: Cell, index: usize, span: Option<Span>) {
    let report = state.news.report.clone();
    match (report.runs.job(cell), span) {
        (Some(job), Some(span)) => jumps::to_step(state, job, span),
        _ => {
            if state.cell != cell {
                select(state, cell);
            }
            state.say("the input has no lines of this step");
        }
    }
    state.cell = cell;
    state.panes.matrix.step = Some(index);
}

/// Shows the failure where it is nearest.
fn choose_failure(state: &mut State, entry: FailureEntry) {
    let report = state.news.report.clone();
    let Some(failure) = report.history.failures.get(entry.failure) else {
        return;
    };
    state.panes.failures.selected = entry;
    let target = entry.target.and_then(|index| failure.targets.get(index));
    let Some(seen) = nearest_sighting(&report, failure, target, state.cell) else {
        return;
    };
    let cell = Cell::of(seen);
    let headline = Position {
        log: seen.log,
        line: seen.line,
    };
    let of_target = target.and_then(|target| report.runs.line_of_test(cell, target));
    state.cell = cell;
    state.panes.matrix.step = None;
    go(
        state,
        Destination::marked(state, of_target.unwrap_or(headline)),
    );
}

/// One that has the target comes first. Then one in this run, or else in the newest, and then one in this job.
fn nearest_sighting<'a>(
    report: &Report,
    failure: &'a Failure,
    target: Option<&Target>,
    here: Cell,
) -> Option<&'a Sighting> {
    let lacks_target = |seen: &Sighting| match (report.runs.finding(seen), target) {
        (Some(finding), Some(target)) => !finding.targets.contains(target),
        _ => false,
    };
    failure.seen.iter().min_by_key(|seen| {
        let is_other_run = seen.run != here.run;
        let is_other_job = seen.job != here.job;
        (
            lacks_target(seen),
            is_other_run,
            Reverse(seen.run),
            is_other_job,
        )
    })
}

fn choose_test(state: &mut State, row: usize, run: usize) {
    let report = state.news.report.clone();
    let tests = &mut state.panes.tests;
    let Some(in_run) = tests
        .rows
        .get(row)
        .map(|test| test.in_run(&report.runs, &report.history, run))
    else {
        return;
    };
    tests.selected = row;
    tests.run = Some(run);
    let name = run_name(&report, run);
    let Some(cell) = in_run.cell else {
        return state.say(format!("{name} does not have this test's job"));
    };
    match in_run.position {
        Some(position) => {
            state.cell = cell;
            go(state, Destination::marked(state, position));
        }
        None => {
            select(state, cell);
            state.say(format!("the log of {name} does not name this test"));
        }
    }
}
