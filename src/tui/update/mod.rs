//! How each event changes the state. What touches the outside is returned as an effect, for the event loop to do.

mod acting;
mod building;
mod choosing;
mod copying;
mod detail;
mod event;
mod filtering;
mod going;
mod jumps;
mod keys;
mod lists;
mod mouse;
mod news;
mod overlay;
mod panes;
mod placing;
mod prompts;
mod searching;
mod settle;

use crossterm::event::{Event as Input, KeyEventKind};
use ratatui::layout::Size;

pub use event::{Effect, Event};

use super::state::State;

pub fn update(state: &mut State, event: Event) -> Vec<Effect> {
    let mut effects = Vec::new();
    match event {
        Event::Input(input) => effects.extend(take_input(state, input)),
        Event::News(update) => effects = news::absorb(state, update),
        Event::Source { request, source } => state.previews.insert(request, source),
        Event::Commits { since, commits } => overlay::take_commits(state, since, commits),
        Event::Silences { cell, silences } => overlay::take_silences(state, cell, silences),
        Event::Reported(report) => {
            state.say("copied this failure's report, as Markdown");
            effects.push(Effect::Copy(report));
        }
        Event::Message(message) => state.say(message),
        Event::Wake => {}
    }
    effects.extend(settle::settle(state));
    effects.extend(overlay::refresh_whose(state));
    effects
}

fn take_input(state: &mut State, input: Input) -> Option<Effect> {
    match input {
        Input::Key(key) if key.kind != KeyEventKind::Release => return keys::press(state, key),
        Input::Mouse(mouse) => mouse::take(state, mouse),
        Input::Paste(text) => return prompts::edit(state, |prompt, _| prompt.paste(&text)),
        Input::Resize(width, height) => state.screen = Size { width, height },
        _ => {}
    }
    None
}
