//! Marks, and the way back and forward through jumps.

use super::navigate::{self, Destination};
use crate::line::Position;
use crate::tui::actions::{Action, Direction, Pane};
use crate::tui::state::State;

const MOST_JUMPS: usize = 200;

/// Once the cursor has left the place where a jump was asked for, that becomes a place to go back to.
pub fn note_jump(state: &mut State) {
    let here = state.cursor();
    // A search moves the cursor while it is typed, and moves it back if it is cancelled.
    let has_left = |departure: &mut Position| state.prompt.is_none() && Some(*departure) != here;
    let places = &mut state.places;
    if let Some(left) = places.departure.take_if(has_left) {
        places.last_left = Some(left);
        places.ahead.clear();
        places.behind.push(left);
        let excess = places.behind.len().saturating_sub(MOST_JUMPS);
        places.behind.drain(..excess);
    }
}

pub fn retrace(state: &mut State, direction: Direction) {
    let Some(here) = state.cursor() else {
        return;
    };
    let places = &mut state.places;
    let (from, to) = match direction {
        Direction::Back => (&mut places.behind, &mut places.ahead),
        Direction::Forward => (&mut places.ahead, &mut places.behind),
    };
    let Some(next) = std::iter::from_fn(|| from.pop()).find(|&place| place != here) else {
        return state.notify(format!("no {} jump", direction.pick("later", "earlier")));
    };
    to.push(here);
    places.last_left = Some(here);
    go_to(state, next);
}

pub fn to_last_left(state: &mut State) {
    match state.places.last_left {
        Some(place) => jump(state, place),
        None => state.notify("no jump yet"),
    }
}

/// A mark that is set again on its own line is removed.
pub fn set_mark(state: &mut State, letter: char) {
    let (Some(mut here), Some(item)) = (state.cursor(), state.cursor_item()) else {
        return state.notify("there is no line here");
    };
    here.line = item.first;
    if state.places.marks.insert(letter, here) == Some(here) {
        state.places.marks.remove(&letter);
        return state.notify(format!("the mark {letter} is removed"));
    }
    let key = state.settings.keymap.label(&[Action::ToMark]);
    state.notify(format!("marked: {key} and {letter} come back here"));
}

pub fn to_mark(state: &mut State, letter: char) {
    match state.places.marks.get(&letter) {
        Some(&mark) => jump(state, mark),
        None => state.notify(format!("there is no mark {letter}")),
    }
}

fn jump(state: &mut State, place: Position) {
    state.places.departure = state.cursor();
    go_to(state, place);
}

fn go_to(state: &mut State, place: Position) {
    state.panes.focus = Pane::Log;
    navigate::set_manual(state);
    navigate::go_nearby(state, Destination::line(place));
}
