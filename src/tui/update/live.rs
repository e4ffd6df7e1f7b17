//! Live input: applies each new report from the engine, and reruns or stops the command of `whyred run`.

use std::sync::Arc;

use super::{Effect, filters, navigate, overlay, provisional, search};
use crate::diagnose::{Unselectable, only_failed_tests};
use crate::engine::{Report, Update};
use crate::history::Cell;
use crate::model::{DiagnosedJob, Partial, Status, Work};
use crate::render::{job_rows, waiting};
use crate::search::times::waiting::silent_seconds;
use crate::source::{LogActivity, STANDARD_INPUT};
use crate::tui::actions::{Action, Pane};
use crate::tui::content::failures;
use crate::tui::log::View;
use crate::tui::state::views::WorkerProgress;
use crate::tui::state::{BuildState, Placement, SilenceKey, State, UnfinishedWork};

/// Messages with this prefix are cleared when the build ends.
const STOPPING: &str = "stopping the build";

pub fn apply_update(state: &mut State, update: Update) -> Vec<Effect> {
    let is_reading_early = !state.report().complete && is_reading_line(state);
    let old = std::mem::replace(&mut state.analysis, update);
    let sources = &state.analysis.sources;
    if sources.notice_count != old.sources.notice_count || sources.fatal != old.sources.fatal {
        state.message = sources.fatal.clone().or(sources.notice.clone());
    }
    if let Some(build) = &mut state.build {
        let is_writing = sources
            .entries
            .iter()
            .any(|entry| entry.activity == LogActivity::Writing);
        *build = if is_writing {
            BuildState::Running
        } else {
            BuildState::Ended
        };
    }
    let mut effects = Vec::new();
    if !Arc::ptr_eq(&old.report, &state.analysis.report) {
        carry_over_selections(state, &old.report);
        keep_times_on_same_job(state, &old.report);
        effects.extend(watch_running_jobs(state));
        effects.extend(note_end_of_log(state, &old.report));
        choose_job(state, &old.report);
        if is_reading_early {
            // The new report may fold the step that the line is in.
            state.move_view(View::open_folds_at_cursor);
        }
        if let Some(cause) = &old.provisional_cause
            && state.report().complete
        {
            provisional::announce_correction(state, cause);
        }
        effects.extend(filters::resume_diff(state));
    }
    state.extend_searches();
    search::count_matches(state);
    effects
}

/// Whether the user has put the cursor on a line that is not folded.
fn is_reading_line(state: &State) -> bool {
    let is_unfolded = || state.cursor_item().is_some_and(|item| item.fold.is_none());
    state.placement == Placement::Manual && is_unfolded()
}

fn carry_over_selections(state: &mut State, old: &Report) {
    let report = state.analysis.report.clone();
    let on_screen = state
        .cursor()
        .and_then(|here| report.runs.cell_at(here.log, here.line));
    let same = same_job(old, state.cell, &report);
    state.cell = same.or(on_screen).or(report.opening()).unwrap_or_default();
    if let Some(origin) = &mut state.search.origin {
        origin.cell = same_job(old, origin.cell, &report).unwrap_or(state.cell);
    }
    if let Some(view) = &mut state.view {
        view.refresh(&report.logs[view.log]);
    }
    state.panes.tests.is_fresh = false;
    state.panes.triage.made_for = None;
    state.panes.matrix.by_trouble = job_rows::by_trouble(&report.runs);
    if state.panes.warnings.work == WorkerProgress::Done {
        state.panes.warnings.work = WorkerProgress::Due;
    }
    state.picked = state
        .picked
        .and_then(|picked| same_job(old, picked, &report));
    keep_same_jobs_side_by_side(state, old);

    // Each report ranks the failures again, so the selected one may have moved.
    let selected = &mut state.panes.failures.selected;
    if let Some(failure) = old.history.failures.get(selected.failure)
        && let Some(position) = failures::index_of(&report, failure.signature)
    {
        selected.failure = position;
    }
}

/// A comparison that is under way names the old cells, so it is asked for again if they have moved.
fn keep_same_jobs_side_by_side(state: &mut State, old: &Report) {
    let Some(view) = &mut state.side_by_side else {
        return;
    };
    match view
        .cells
        .map(|cell| same_job(old, cell, &state.analysis.report))
    {
        [Some(other), Some(own)] => {
            if view.work == WorkerProgress::UnderWay && view.cells != [other, own] {
                view.work = WorkerProgress::Due;
            }
            view.cells = [other, own];
        }
        _ => state.panes.focus = Pane::Log,
    }
}

/// The times are read again from the new report. An answer that is under way names the old cell.
fn keep_times_on_same_job(state: &mut State, old: &Report) {
    let (report, selected) = (state.analysis.report.clone(), state.cell);
    if let Some(shown) = overlay::times_overlay(state) {
        let cell = same_job(old, shown.cell, &report).unwrap_or(selected);
        if shown.work == WorkerProgress::Done || shown.cell != cell {
            shown.work = WorkerProgress::Due;
        }
        shown.cell = cell;
    }
}

/// Finds a job of the old report in the new one, where added runs and jobs may have shifted it.
fn same_job(old: &Report, cell: Cell, new: &Report) -> Option<Cell> {
    let was = old.runs.job(cell)?;
    let start = |job: &DiagnosedJob| job.spans.first().map(|span| span.first);
    // A job whose log was not fetched had no start.
    let is_same_start = |job: &DiagnosedJob| start(was).is_none() || start(job) == start(was);
    let is_same =
        |job: &DiagnosedJob| job.log == was.log && job.name == was.name && is_same_start(job);
    if new.runs.job(cell).is_some_and(is_same) {
        return Some(cell);
    }
    let (moved, _) = new.runs.cells().find(|(_, job)| is_same(job))?;
    Some(moved)
}

/// Records the running jobs, and rings the bell at the first error of each and at the end of their run.
fn watch_running_jobs(state: &mut State) -> Option<Effect> {
    for (_, job) in state.analysis.report.runs.cells() {
        if job.status == Status::Running {
            state.watched.entry(job.log).or_insert(state.now);
        }
    }
    let alert = state
        .settings
        .bell
        .then(|| state.alerts.next(&state.analysis.report));
    alert.flatten().map(Effect::Alert)
}

/// Works out what the selected job is waiting for. Its log is read for that once in each silence.
pub fn note_waiting(state: &mut State) -> Option<Effect> {
    state.waiting = None;
    let report = state.analysis.report.clone();
    let job = report.runs.job(state.cell)?;
    // The banner names a test that crashed.
    let is_news = |work: &Work| {
        job.cause()
            .is_none_or(|cause| !cause.targets.contains(&work.name))
    };
    let mut request = None;
    let mut unfinished = Vec::new();
    if job.status == Status::Running {
        silent_seconds(&report, job, state.now)?;
        let silence = SilenceKey {
            cell: state.cell,
            log_bytes: report.logs[job.log].buffer.len(),
        };
        match &state.unfinished {
            Some(known) if known.silence == silence => unfinished.clone_from(&known.list),
            _ if state.analysis.progress.is_some() => {}
            _ => {
                let list = Vec::new();
                state.unfinished = Some(UnfinishedWork { silence, list });
                request = Some(Effect::FindUnfinished(silence));
            }
        }
    } else if job.was_stopped || job.unfinished().any(is_news) {
        unfinished.extend(job.unfinished().cloned());
    } else {
        return None;
    }
    state.waiting = Some(waiting::of_unfinished(
        &report,
        state.cell,
        &unfinished,
        state.now,
    ));
    request
}

pub fn set_unfinished(state: &mut State, silence: SilenceKey, list: Vec<Work>) {
    if let Some(known) = &mut state.unfinished
        && known.silence == silence
    {
        known.list = list;
    }
}

fn note_end_of_log(state: &mut State, old: &Report) -> Option<Effect> {
    let log = state.log()?;
    let was = old.logs.get(state.cursor()?.log)?;
    if was.activity != LogActivity::Writing || log.activity != LogActivity::Finished {
        return None;
    }
    let has_no_verdict =
        |job: &DiagnosedJob| job.status == Status::Unknown && job.findings().is_empty();
    let lacks_errors = log.source == STANDARD_INPUT && state.job().is_some_and(has_no_verdict);
    if let Some(message) = &state.message
        && message.starts_with(STOPPING)
    {
        state.message = None;
    }
    if lacks_errors && state.message.is_none() {
        state.notify("no errors came through the pipe; 2>&1 sends a build's errors into it too");
    }
    // A producer's stderr, unless it was piped, has been writing over the screen.
    Some(Effect::Redraw)
}

fn choose_job(state: &mut State, old: &Report) {
    let mut held = None;
    if state.settings.reruns_on_save {
        held = hold_last_result(state);
    }
    let report = state.report();
    if state.placement.is_automatic() {
        // A build that was watched stays on screen when it passes.
        let is_watching =
            report.named.is_none() && (state.build.is_some() || !state.watched.is_empty());
        let opening = if is_watching {
            report.opening_in(report.runs.len().saturating_sub(1))
        } else {
            report.opening()
        };
        state.cell = held.or(opening).unwrap_or_default();
    } else if let Some(job) = state.job()
        && old.logs.get(job.log).is_some_and(|log| log.lines == 0)
        && report.logs[job.log].lines > 0
    {
        // The selected job's log has just been fetched.
        navigate::select_job(state, state.cell);
    }
}

pub fn rerun(state: &mut State, partial: Option<Partial>) -> Effect {
    if state.build == Some(BuildState::Running) {
        state.notify(format!("{STOPPING}, to run it again"));
    }
    if !state.settings.reruns_on_save {
        reset_view(state);
    }
    Effect::Rerun(partial)
}

pub fn rerun_failed(state: &mut State) -> Option<Effect> {
    let why_not = match failed_tests(state) {
        Ok(partial) => return Some(rerun(state, Some(partial))),
        Err(Unselectable::NoFailedTests) => "no test failed in this run",
        Err(Unselectable::UnknownRunner) => {
            "the command is no test runner that whyred knows, nor a script that shows one; give the runner to whyred run"
        }
        Err(Unselectable::UnknownId) => {
            "the log does not name each failed test as its runner wants it"
        }
        Err(Unselectable::TooMany) => "too many tests failed to name them in one command",
    };
    state.notify(why_not);
    None
}

/// The partial command that runs only the failed tests of the run on screen.
fn failed_tests(state: &State) -> Result<Partial, Unselectable> {
    let job = state.job().ok_or(Unselectable::NoFailedTests)?;
    let report = state.report();
    only_failed_tests(job, report.text_of(job), &report.logs[job.log].rules)
}

pub fn explain_no_build(state: &mut State, action: Action) {
    let key = state.settings.keymap.label(&[action]);
    state.notify(format!(
        "{key} reruns a build that was started with: whyred run -- COMMAND"
    ));
}

fn reset_view(state: &mut State) {
    state.placement = Placement::Automatic(None);
    filters::discard(state, |_| true);
    state.previews.cache.clear();
}

pub fn interrupt(state: &mut State) -> Effect {
    if state.build != Some(BuildState::Running) {
        return Effect::Quit;
    }
    let key = state.settings.keymap.label(&[Action::Interrupt]);
    state.notify(format!("{STOPPING}; {key} again kills it"));
    Effect::Interrupt
}

/// With reruns on save, the previous result stays on screen until the newest run has an error or ends. Returns that
/// previous job while it should stay.
fn hold_last_result(state: &mut State) -> Option<Cell> {
    let report = state.analysis.report.clone();
    let newest = report.runs.last()?.jobs.first()?;
    if !report.complete || !has_result(newest) {
        let earlier = report
            .runs
            .own_cells()
            .filter(|(_, job)| Some(job.log) <= state.latest_result && has_result(job));
        return earlier.last().map(|(cell, _)| cell);
    }
    if state.latest_result < Some(newest.log) {
        state.latest_result = Some(newest.log);
        reset_view(state);
    }
    None
}

fn has_result(job: &DiagnosedJob) -> bool {
    job.status != Status::Running || has_error(job)
}

fn has_error(job: &DiagnosedJob) -> bool {
    job.findings()
        .iter()
        .any(|finding| job.is_failed_by(finding))
}
