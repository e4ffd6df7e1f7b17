//! Jumps to a finding, a job, a run, or the row that was chosen in a pane.

use std::cmp::Reverse;

use super::navigate::{self, Destination, go, go_nearby, select_job};
use super::{detail, side_by_side, triage, warnings};
use crate::engine::{Log, Report};
use crate::history::Cell;
use crate::line::Position;
use crate::model::{DiagnosedJob, Failure, LogId, Role, Sighting, Span, Status, Step, Target};
use crate::render::words::run_name;
use crate::tui::actions::Direction;
use crate::tui::content::{Choice, matrix};
use crate::tui::state::panes::FailureEntry;
use crate::tui::state::{Placement, State};

pub fn to_cause(state: &mut State) {
    if let Some(destination) = state.primary_finding().map(Destination::finding) {
        return go(state, destination);
    }
    let report = state.report();
    if !report.complete {
        state.placement = Placement::Automatic(None);
        if state.analysis.provisional_cause.is_some() {
            return state.notify("still scanning: the view moves again if the cause is another");
        }
        return state.notify("still scanning: the view moves to the cause when it is known");
    }
    if state.job().is_some_and(|job| job.status == Status::Failed) {
        return select_job(state, state.cell);
    }
    let failed_run = report
        .runs
        .iter()
        .rposition(|run| run.status() == Status::Failed);
    match failed_run.and_then(|run| report.opening_in(run)) {
        Some(cell) => select_job(state, cell),
        None => state.notify("nothing has failed, so there is no cause"),
    }
}

pub fn to_first_error(state: &mut State) {
    let first_in = |span: &Span| {
        let marks = state.report().logs[span.log].marks_in(span.first..span.last + 1);
        let line = marks.iter().find(|mark| mark.role <= Role::Error)?.line;
        Some(Position {
            log: span.log,
            line,
        })
    };
    let job = state.job();
    let first = job.and_then(|job| job.spans.iter().find_map(first_in));
    match first {
        Some(position) => go(state, Destination::marked(state, position)),
        None => state.notify("no errors in this job"),
    }
}

#[derive(Clone, Copy)]
pub enum MarkKind {
    Errors,
    Warnings,
}

/// Goes to the next error or warning in this log, or else in the run's other logs.
pub fn to_next_mark(state: &mut State, wanted: MarkKind, direction: Direction) {
    let Some(mut here) = state.cursor() else {
        return;
    };
    // A jump to a headline may have gone on to its reason, and the next starts from the headline.
    if let Some(finding) = state.detail_finding()
        && direction == Direction::Back
        && navigate::line_of_reason(state, finding) == Some(here.line)
    {
        here.line = finding.line;
    }
    let mut logs = logs_of_run(state);
    logs.retain(|&log| direction.pick(log > here.log, log < here.log));
    if direction == Direction::Back {
        logs.reverse();
    }
    let next_in = |log: LogId, from: u64| {
        let line = next_mark(&state.report().logs[log], wanted, from, direction)?;
        Some(Position { log, line })
    };
    let edge = direction.pick(0, Span::FAR);
    let mut next = next_in(here.log, here.line);
    if next.is_none() {
        next = logs.into_iter().find_map(|log| next_in(log, edge));
    }
    if let Some(position) = next {
        return go_nearby(state, Destination::marked(state, position));
    }
    if !state.report().complete {
        return state.notify("still scanning");
    }
    let noun = match wanted {
        MarkKind::Errors => "errors",
        MarkKind::Warnings => "warnings",
    };
    state.notify(format!(
        "no more {noun} {}",
        direction.pick("below", "above")
    ));
}

fn logs_of_run(state: &State) -> Vec<LogId> {
    let run = state.report().runs.get(state.cell.run);
    let jobs = run.into_iter().flat_map(|run| &run.jobs);
    let mut logs: Vec<LogId> = jobs
        .flat_map(|job| &job.spans)
        .map(|span| span.log)
        .collect();
    logs.sort_unstable();
    logs.dedup();
    logs
}

fn next_mark(log: &Log, wanted: MarkKind, from: u64, direction: Direction) -> Option<u64> {
    let has_errors = log.marks.iter().any(|mark| mark.role <= Role::Error);
    let is_wanted = |role: Role| match wanted {
        MarkKind::Warnings => role == Role::Warning,
        MarkKind::Errors if has_errors => role <= Role::Error,
        // In a log with no errors, consequences count as errors.
        MarkKind::Errors => role == Role::Consequence,
    };
    let mark = match direction {
        Direction::Forward => log
            .marks_in(from + 1..Span::FAR)
            .iter()
            .find(|mark| is_wanted(mark.role)),
        Direction::Back => log
            .marks_in(0..from)
            .iter()
            .rfind(|mark| is_wanted(mark.role)),
    };
    Some(mark?.line)
}

pub fn to_job(state: &mut State, direction: Direction) {
    let in_this_run = |cell| state.report().runs.counterpart(cell, state.cell.run);
    let cells: Vec<Cell> = matrix::order(state)
        .into_iter()
        .filter_map(in_this_run)
        .collect();
    let selected = cells.iter().position(|&cell| cell == state.cell);
    match direction
        .indices_from(selected.unwrap_or(0), cells.len())
        .next()
    {
        Some(next) => select_job(state, cells[next]),
        None => state.notify(format!(
            "this is the {} job",
            direction.pick("last", "first")
        )),
    }
}

/// Goes to this job in the nearest run that has it, at the same step.
pub fn to_run(state: &mut State, direction: Direction) {
    let report = state.analysis.report.clone();
    let mut runs = direction.indices_from(state.cell.run, report.runs.len());
    let Some(cell) = runs.find_map(|run| report.runs.counterpart(state.cell, run)) else {
        let side = direction.pick("later", "earlier");
        return state.notify(format!("this job has no {side} run"));
    };
    let mut path = Vec::new();
    if let (Some(here), Some(job)) = (state.cursor(), report.runs.job(state.cell)) {
        path = job.steps_at(here.log, here.line);
    }
    if cell.run.abs_diff(state.cell.run) > 1 {
        state.notify("the job was not run in between");
    }
    select_job(state, cell);
    if let Some(job) = report.runs.job(cell)
        && let Some(span) = same_step(job, &path)
    {
        to_step(state, job, span);
    }
}

/// Goes to the cause in the nearest run in which this job failed.
pub fn to_red_run(state: &mut State, direction: Direction) {
    let runs = &state.report().runs;
    let others = direction.indices_from(state.cell.run, runs.len());
    let mut cells = others.filter_map(|run| runs.counterpart(state.cell, run));
    match cells.find(|&cell| runs.at(cell).status == Status::Failed) {
        Some(cell) => select_job(state, cell),
        None => state.notify(format!(
            "this job has no {} red run",
            direction.pick("later", "earlier")
        )),
    }
}

/// Follows the step names of `path` in `job` as far as they match, and returns that step's lines.
fn same_step(job: &DiagnosedJob, path: &[&Step]) -> Option<Span> {
    let mut level = &job.steps;
    let mut span = None;
    for wanted in path {
        let is_same = |step: &&Step| step.name == wanted.name && step.span.is_some();
        let Some(step) = level.iter().find(is_same) else {
            break;
        };
        level = &step.steps;
        span = step.span;
    }
    span
}

/// Goes to the job's cause if the step contains it, or else to the step's start.
fn to_step(state: &mut State, job: &DiagnosedJob, step: Span) {
    match job.cause() {
        Some(cause) if Position::of_headline(cause).is_in(step) => {
            go(state, Destination::finding(cause))
        }
        _ => go(state, Destination::span(step)),
    }
}

pub fn choose(state: &mut State, choice: Option<Choice>) {
    let Some(choice) = choice else {
        return;
    };
    navigate::set_manual(state);
    if !matches!(choice, Choice::Line(_)) {
        state.places.departure = state.cursor();
    }
    match choice {
        Choice::Job(cell) => select_job(state, cell),
        Choice::Step { cell, index, span } => choose_step(state, cell, index, span),
        Choice::Failure(entry) => choose_failure(state, entry),
        Choice::Test { row, run } => choose_test(state, row, run),
        Choice::Match { row, position } => {
            state.panes.selected_result = row;
            go(state, Destination::line(position));
        }
        Choice::Detail(row) => detail::choose(state, row),
        Choice::Triaged(row) => triage::select(state, row),
        Choice::Warning(row) => warnings::choose(state, row),
        Choice::Aligned(row) => side_by_side::select(state, row),
        Choice::Line(line) => {
            navigate::set_cursor(state, line);
            navigate::select_job_of_cursor(state);
        }
    }
}

fn choose_step(state: &mut State, cell: Cell, index: usize, span: Option<Span>) {
    let report = state.analysis.report.clone();
    match (report.runs.job(cell), span) {
        (Some(job), Some(span)) => to_step(state, job, span),
        _ => {
            if state.cell != cell {
                select_job(state, cell);
            }
            state.notify("the input has no lines of this step");
        }
    }
    state.cell = cell;
    state.panes.matrix.step = Some(index);
}

/// Goes to the failure's nearest occurrence.
fn choose_failure(state: &mut State, entry: FailureEntry) {
    let report = state.analysis.report.clone();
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

/// Prefers an occurrence that has the target, then this run, then the newest run, then this job.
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
    let report = state.analysis.report.clone();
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
        return state.notify(format!("{name} does not have this test's job"));
    };
    match in_run.position {
        Some(position) => {
            state.cell = cell;
            go(state, Destination::marked(state, position));
        }
        None => {
            select_job(state, cell);
            state.notify(format!("the log of {name} does not name this test"));
        }
    }
}
