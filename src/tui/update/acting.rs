//! What each action does.

use super::event::Effect;
use super::jumps::{self, Marks};
use super::{building, copying, detail, filtering, going, overlay, panes, prompts, searching};
use crate::tui::actions::{Action, Move, Pane, Switch};
use crate::tui::state::State;
use crate::tui::state::layers::{Layer, OverlayKind};
use crate::tui::state::prompt::Purpose;

pub fn act(state: &mut State, action: Action) -> Option<Effect> {
    if is_jump(action) {
        going::take_over(state);
    }
    // Source files may change while the user is in an editor or a shell.
    if matches!(action, Action::Edit | Action::Redraw | Action::Suspend) {
        state.previews.forget();
    }
    match action {
        Action::Move(Move::Sideways(way)) if state.panes.focus == Pane::Detail => {
            detail::scroll_values(state, way)
        }
        Action::Move(movement) => panes::move_in(state, state.panes.focus, movement),
        Action::GoTo => prompts::open(state, Purpose::Line),
        Action::Cause => jumps::to_cause(state),
        Action::FirstError => jumps::to_first_error(state),
        Action::Error(way) => jumps::to_next_mark(state, Marks::Errors, way),
        Action::Warning(way) => jumps::to_next_mark(state, Marks::Warnings, way),
        Action::Frame(way) => detail::to_frame(state, way),
        Action::Whose => return overlay::show_whose(state),
        Action::Times => return Some(overlay::show_times(state)),
        Action::Search | Action::Filter if state.panes.focus == Pane::Tests => {
            prompts::open(state, Purpose::TestName)
        }
        Action::Search => prompts::open(state, Purpose::Search),
        Action::Match(way) => searching::to_match(state, way),
        Action::SearchFailure => searching::search_for_failure(state),
        Action::Filter => prompts::open(state, Purpose::Filter),
        Action::Context(way) => filtering::change_context(state, way),
        Action::Stream => filtering::toggle_stream(state),
        Action::Diff => return filtering::toggle_diff(state),
        Action::Cancel => cancel(state),
        Action::Open => panes::open_selected(state),
        Action::Switch(switch) => flip(state, switch),
        Action::Focus(way) => panes::change_focus(state, way),
        Action::Toggle(pane) => panes::toggle(state, pane),
        Action::Zoom => state.panes.is_zoomed = !state.panes.is_zoomed,
        Action::Job(way) => jumps::to_job(state, way),
        Action::Run(way) => jumps::to_run(state, way),
        Action::Grid if state.report().runs.len() > 1 => {
            state.say("with several runs, the matrix is jobs by runs")
        }
        Action::Grid => state.panes.matrix.as_list = !state.panes.matrix.as_list,
        Action::OnlyFailed => state.panes.matrix.only_failed = !state.panes.matrix.only_failed,
        Action::Follow => panes::follow(state),
        Action::Rerun => return building::rerun(state),
        Action::RerunFailed => return building::rerun_failed(state),
        Action::Interrupt => return Some(building::interrupt(state)),
        Action::Select if state.anchor.is_some() => state.anchor = None,
        Action::Select => state.anchor = state.here().map(|here| here.line),
        Action::Copy => return copying::copy(state),
        Action::CopyCommand => return copying::copy_command(state),
        Action::CopyReport => return copying::copy_report(state),
        Action::Edit => return copying::edit(state),
        Action::Notes => state.layers.push(Layer::overlay(OverlayKind::Notes)),
        Action::Help => state.layers.push(Layer::overlay(OverlayKind::Help)),
        Action::Redraw => return Some(Effect::Redraw),
        Action::Suspend => return Some(Effect::Suspend),
        Action::Quit => return Some(Effect::Quit),
    }
    None
}

fn is_jump(action: Action) -> bool {
    use Action::{Cause, Error, FirstError, Frame, Job, Run, Warning};
    matches!(
        action,
        Cause | FirstError | Error(_) | Warning(_) | Frame(_) | Job(_) | Run(_)
    )
}

/// Ends one thing at a time.
fn cancel(state: &mut State) {
    let tests = &mut state.panes.tests;
    if state.panes.focus == Pane::Tests && !tests.filter.is_empty() {
        tests.filter.clear();
        tests.is_fresh = false;
    } else if state.anchor.is_some() {
        state.anchor = None;
    } else if state.searching.active.is_some() {
        state.searching.active = None;
    } else if state.filter.is_some() {
        filtering::cancel(state);
    } else {
        state.panes.focus = Pane::Log;
    }
}

fn flip(state: &mut State, switch: Switch) {
    let display = &mut state.display;
    let (setting, name) = match switch {
        Switch::AllFolds => (&mut display.unfolded, "all folds open"),
        Switch::Wrap => (&mut display.wrap, "wrapping"),
        Switch::Stamps => (&mut display.stamps, "timestamps"),
        Switch::Symbols => (&mut display.original, "full paths and symbols"),
        Switch::Raw => (&mut display.raw, "raw text"),
        Switch::WholeFile => (&mut display.whole_file, "other jobs' lines"),
    };
    *setting = !*setting;
    let word = if *setting { "on" } else { "off" };
    state.say(format!("{name}: {word}"));
    going::fit_view(state);
    state.move_view(|view, lens| {
        if switch == Switch::AllFolds {
            view.reset_folds();
        }
        view.left = 0;
        view.keep_cursor_in_sight(lens);
    });
}
