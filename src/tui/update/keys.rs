//! A key goes to whichever layer is on top.

use crossterm::event::KeyEvent;

use super::event::Effect;
use super::{acting, overlay, prompts};
use crate::tui::actions::Action;
use crate::tui::state::State;
use crate::tui::state::layers::Layer;

pub fn press(state: &mut State, key: KeyEvent) -> Option<Effect> {
    state.message = None;
    let action = state.settings.keymap.action(key);
    match state.layers.last() {
        None => acting::act(state, action?),
        Some(Layer::Prompt(_)) => prompts::edit(state, |prompt, history| prompt.key(key, history)),
        Some(Layer::Overlay(_)) => {
            match action {
                Some(Action::Move(movement)) => overlay::move_in(state, movement),
                Some(Action::Open) => overlay::open_selected(state),
                _ => overlay::close(state),
            }
            None
        }
    }
}
