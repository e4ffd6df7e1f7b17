//! What is typed at the prompt takes effect as it is typed.

use super::navigate::{self, Destination};
use super::{Effect, search};
use crate::line::Position;
use crate::tui::state::State;
use crate::tui::state::layers::{Outcome, Prompt, Purpose};
use crate::tui::state::search::Origin;

pub fn open(state: &mut State, purpose: Purpose) {
    let cell = state.cell;
    state.searching.origin = state.here().map(|position| Origin { cell, position });
    state.prompt = Some(Prompt::new(purpose));
}

/// Gives a key or a paste to the prompt, if that is on top. `change` also gets the earlier patterns.
pub fn edit(
    state: &mut State,
    change: impl FnOnce(&mut Prompt, &[String]) -> Outcome,
) -> Option<Effect> {
    let mut prompt = state.prompt.take()?;
    match change(&mut prompt, &state.searching.history) {
        Outcome::Accepted if prompt.fault.is_none() => return accept(state, &prompt),
        Outcome::Cancelled => {
            // An empty text undoes what was typed.
            apply(state, &Prompt::new(prompt.purpose));
            return None;
        }
        Outcome::Switched => {
            match prompt.purpose {
                Purpose::Search => state.searching.scope = Some(state.scope().next()),
                Purpose::Filter => prompt.is_inverted = !prompt.is_inverted,
                Purpose::TestName | Purpose::Line => {}
            }
            prompt.fault = apply(state, &prompt);
        }
        Outcome::Edited => prompt.fault = apply(state, &prompt),
        Outcome::Accepted | Outcome::Unchanged => {}
    }
    state.prompt = Some(prompt);
    None
}

/// Returns what is wrong with the text, if it cannot be used.
fn apply(state: &mut State, prompt: &Prompt) -> Option<String> {
    let text = prompt.text();
    match prompt.purpose {
        Purpose::Search => search_from_origin(state, text).err(),
        Purpose::Filter => search::filter_by_pattern(state, text, prompt.is_inverted).err(),
        Purpose::TestName => {
            state.panes.tests.set_filter(text);
            None
        }
        Purpose::Line => None,
    }
}

fn search_from_origin(state: &mut State, text: &str) -> Result<(), String> {
    let origin = state.searching.origin;
    search::search(state, text, origin.map(|origin| origin.position))?;
    if let Some(origin) = origin
        && !state.placement.is_at_end()
        && state.here() != Some(origin.position)
    {
        state.cell = origin.cell;
        navigate::go_nearby(state, Destination::line(origin.position));
        state.extend_searches();
    }
    Ok(())
}

fn accept(state: &mut State, prompt: &Prompt) -> Option<Effect> {
    let text = prompt.text();
    match prompt.purpose {
        Purpose::Line => return go_to_line(state, text.trim()),
        Purpose::TestName => state.panes.tests.set_filter(text),
        Purpose::Search | Purpose::Filter if !text.is_empty() => {
            search::remember(state, text.to_owned())
        }
        Purpose::Filter => state.filter = None,
        // As in a pager, an empty search repeats the last one.
        Purpose::Search => {
            let last = state.searching.history.last().cloned().unwrap_or_default();
            state.message = search_from_origin(state, &last).err();
        }
    }
    None
}

fn go_to_line(state: &mut State, text: &str) -> Option<Effect> {
    match text.replace([',', '_'], "").parse() {
        Ok(line) => {
            let log = state.here()?.log;
            navigate::jump_to_line(state, Position { log, line });
        }
        Err(_) if text == "q" => return Some(Effect::Quit),
        Err(_) if text.is_empty() => {}
        Err(_) => state.say(format!("{text} is not a line number")),
    }
    None
}
