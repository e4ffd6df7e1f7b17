//! The command of `whyred run`: running it again, stopping it, and which of its runs is on screen.

use super::event::Effect;
use crate::diagnose::{Unselectable, only_failed_tests};
use crate::history::Cell;
use crate::model::{DiagnosedJob, Partial, Status};
use crate::tui::actions::Action;
use crate::tui::state::placement::Placement;
use crate::tui::state::{BuildState, State};

/// The start of each message that holds only until the build has ended.
pub const STOPPING: &str = "stopping the build";

pub fn rerun(state: &mut State) -> Option<Effect> {
    if state.build.is_none() {
        say_there_is_no_build(state, Action::Rerun);
        return None;
    }
    Some(start(state, None))
}

pub fn rerun_failed(state: &mut State) -> Option<Effect> {
    if state.build.is_none() {
        say_there_is_no_build(state, Action::RerunFailed);
        return None;
    }
    let why_not = match failed_tests(state) {
        Ok(partial) => return Some(start(state, Some(partial))),
        Err(Unselectable::NoFailedTests) => "no test failed in this run",
        Err(Unselectable::UnknownRunner) => {
            "the command is no test runner that whyred knows, nor a script that shows one; give the runner to whyred run"
        }
        Err(Unselectable::UnknownId) => {
            "the log does not name each failed test as its runner wants it"
        }
        Err(Unselectable::TooMany) => "too many tests failed to name them in one command",
    };
    state.say(why_not);
    None
}

/// The failed tests of the run on screen.
fn failed_tests(state: &State) -> Result<Partial, Unselectable> {
    let job = state.job().ok_or(Unselectable::NoFailedTests)?;
    let report = state.report();
    only_failed_tests(job, report.text_of(job), &report.logs[job.log].rules)
}

fn say_there_is_no_build(state: &mut State, action: Action) {
    let key = state.settings.keymap.label(&[action]);
    state.say(format!(
        "{key} reruns a build that was started with: whyred run -- COMMAND"
    ));
}

fn start(state: &mut State, partial: Option<Partial>) -> Effect {
    if state.build == Some(BuildState::Running) {
        state.say(format!("{STOPPING}, to run it again"));
    }
    if !state.settings.reruns_on_save {
        start_afresh(state);
    }
    Effect::Rerun(partial)
}

fn start_afresh(state: &mut State) {
    state.placement = Placement::Automatic(None);
    state.filter = None;
    state.previews.forget();
}

pub fn interrupt(state: &mut State) -> Effect {
    if state.build != Some(BuildState::Running) {
        return Effect::Quit;
    }
    let key = state.settings.keymap.label(&[Action::Interrupt]);
    state.say(format!("{STOPPING}; {key} again kills it"));
    Effect::Interrupt
}

/// With reruns on save, the newest run takes the screen once it has an error or has ended. Until then, this returns the
/// last result.
pub fn hold_last_result(state: &mut State) -> Option<Cell> {
    let report = state.news.report.clone();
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
        start_afresh(state);
    }
    None
}

fn has_result(job: &DiagnosedJob) -> bool {
    job.status != Status::Running || has_error(job)
}

pub fn has_error(job: &DiagnosedJob) -> bool {
    job.findings()
        .iter()
        .any(|finding| job.is_failed_by(finding))
}
