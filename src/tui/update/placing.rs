//! Where the view goes when the user has not put it anywhere.

use super::going::{self, Destination};
use crate::line::Position;
use crate::model::{DiagnosedJob, Status};
use crate::tui::actions::Way;
use crate::tui::state::State;
use crate::tui::state::placement::{NamedLine, Placement, Shown};

pub fn place_by_itself(state: &mut State) {
    let report = state.news.report.clone();
    let Some(job) = report.runs.job(state.cell) else {
        return;
    };
    if state.view.is_none() || (state.placement.is_automatic() && !report.complete) {
        going::open_log(state, job.log);
        going::fit_view(state);
    }
    if let Placement::Named(named) = state.placement {
        return go_to_named_line(state, named);
    }
    if !state.placement.is_automatic() || !report.complete {
        return;
    }
    if job.status == Status::Running {
        return going::watch_end(state, job);
    }
    // A build that was watched to its end stays there, unless it failed.
    let is_on_screen = state.here().is_some_and(|here| here.log == job.log);
    if state.placement == Placement::Watching && is_on_screen && job.status != Status::Failed {
        return;
    }
    show_what_explains(state, job);
}

/// Does nothing if the view was last put on the same line, in the same room.
fn show_what_explains(state: &mut State, job: &DiagnosedJob) {
    let position = match Destination::in_job(state.report(), state.cell) {
        Some(destination) => destination.position,
        None => Position {
            log: job.log,
            line: 0,
        },
    };
    let placement_in = |size| Placement::Automatic(Some(Shown { position, size }));
    if state.placement != placement_in(state.text_size) {
        going::select(state, state.cell);
        going::fit_view(state);
        state.placement = placement_in(state.text_size);
    }
}

fn go_to_named_line(state: &mut State, named: NamedLine) {
    let report = state.news.report.clone();
    let sources = &state.news.sources;
    let mut entries = sources.entries.iter().take(report.logs.len());
    let Some(log) = entries.position(|entry| entry.input_index == named.input) else {
        return;
    };
    let is_final = report.complete && sources.running_sources == 0;
    if report.complete || report.logs[log].lines_now() >= named.line {
        let line = named.line;
        going::go(state, Destination::line(Position { log, line }));
    }
    if is_final {
        state.placement = Placement::Manual;
    }
}

pub fn stay_at_end(state: &mut State) {
    state.move_view(|view, lens| view.go_to_edge(lens, Way::Forward));
    going::fit_view(state);
    // The room may have changed with what the last line is part of.
    state.move_view(|view, lens| view.go_to_edge(lens, Way::Forward));
    state.paused_at = state.log().map_or(0, |log| log.lines_now());
}
