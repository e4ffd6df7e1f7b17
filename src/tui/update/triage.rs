//! Keys in the triage view.

use super::jumps::choose;
use super::prompt;
use crate::tui::actions::{Action, Pane};
use crate::tui::content::Choice;
use crate::tui::state::State;
use crate::tui::state::layers::PromptKind;
use crate::tui::state::panes::FailureEntry;

pub fn open(state: &mut State) {
    if !state.report().complete {
        state.notify("still scanning");
    } else if state.report().history.failures.is_empty() {
        state.notify("no job has a failure to list");
    } else {
        state.panes.focus = Pane::Triage;
    }
}

/// Returns whether the action is done with. One that needs a failure goes to the selected failure's log first.
pub fn handle(state: &mut State, action: Action) -> bool {
    let triage = &mut state.panes.triage;
    match action {
        Action::Search | Action::Filter => prompt::open(state, PromptKind::FailureText),
        Action::Sort => {
            triage.order = triage.order.next();
            triage.chosen = None;
            triage.made_for = None;
        }
        Action::Cancel if !triage.filter.is_empty() => triage.set_filter(""),
        Action::Cancel | Action::Toggle(Pane::Triage) => state.panes.focus = Pane::Log,
        Action::Open => go_to_log(state),
        Action::Attribution
        | Action::SearchFailure
        | Action::Diff
        | Action::SideBySide
        | Action::Copy
        | Action::CopyCommand
        | Action::CopyReport
        | Action::Edit => {
            go_to_log(state);
            return false;
        }
        _ => return false,
    }
    true
}

pub fn select(state: &mut State, row: usize) {
    let triage = &mut state.panes.triage;
    triage.selected = row;
    triage.chosen = Some(triage.rows[row].failure(&state.analysis.report).signature);
}

pub fn go_to_log(state: &mut State) {
    let triage = &state.panes.triage;
    let Some(row) = triage.rows.get(triage.selected) else {
        return;
    };
    let entry = FailureEntry {
        failure: row.failure,
        target: None,
    };
    state.panes.focus = Pane::Log;
    choose(state, Some(Choice::Failure(entry)));
}
