//! Input to the prompt. A search or a filter is applied as it is typed.

use super::navigate::{self, Destination};
use super::{Effect, export, filters, search};
use crate::line::Position;
use crate::tui::state::State;
use crate::tui::state::layers::{Prompt, PromptKind, PromptOutcome};
use crate::tui::state::search::SearchOrigin;

pub fn open(state: &mut State, kind: PromptKind) {
    let cell = state.cell;
    state.search.origin = state
        .cursor()
        .map(|position| SearchOrigin { cell, position });
    state.prompt = Some(Prompt::new(kind));
}

/// Gives a key or a paste to the prompt, if it is open. `change` also gets the search history.
pub fn edit(
    state: &mut State,
    change: impl FnOnce(&mut Prompt, &[String]) -> PromptOutcome,
) -> Option<Effect> {
    let mut prompt = state.prompt.take()?;
    match change(&mut prompt, &state.search.history) {
        PromptOutcome::Accepted if prompt.error.is_none() => return accept(state, &prompt),
        PromptOutcome::Cancelled => {
            // An empty text undoes what was typed.
            apply(state, &Prompt::new(prompt.kind));
            return None;
        }
        PromptOutcome::Switched => {
            match prompt.kind {
                PromptKind::Search => state.search.scope = Some(state.scope().next()),
                PromptKind::Filter => prompt.is_inverted = !prompt.is_inverted,
                _ => {}
            }
            prompt.error = apply(state, &prompt);
        }
        PromptOutcome::Edited => prompt.error = apply(state, &prompt),
        PromptOutcome::Accepted | PromptOutcome::Unchanged => {}
    }
    state.prompt = Some(prompt);
    None
}

/// Applies the prompt's text. Returns an error message if the text is not valid.
fn apply(state: &mut State, prompt: &Prompt) -> Option<String> {
    let text = prompt.text();
    match prompt.kind {
        PromptKind::Search => search_from_origin(state, text).err(),
        PromptKind::Filter => filters::draft(state, text, prompt.is_inverted).err(),
        PromptKind::TestName => {
            state.panes.tests.set_filter(text);
            None
        }
        PromptKind::FailureText => {
            state.panes.triage.set_filter(text);
            None
        }
        PromptKind::Highlight => search::compile(text, prompt.is_inverted).err(),
        PromptKind::Line | PromptKind::FileName | PromptKind::Command => None,
    }
}

fn search_from_origin(state: &mut State, text: &str) -> Result<(), String> {
    let origin = state.search.origin;
    search::search(state, text, origin.map(|origin| origin.position))?;
    if let Some(origin) = origin
        && !state.placement.is_at_end()
        && state.cursor() != Some(origin.position)
    {
        state.cell = origin.cell;
        navigate::go_nearby(state, Destination::line(origin.position));
        state.extend_searches();
    }
    Ok(())
}

fn accept(state: &mut State, prompt: &Prompt) -> Option<Effect> {
    let text = prompt.text();
    if prompt.kind.takes_pattern() && !text.is_empty() {
        search::remember(state, text.to_owned());
    }
    match prompt.kind {
        PromptKind::Line => return go_to_line(state, text.trim()),
        PromptKind::TestName => state.panes.tests.set_filter(text),
        PromptKind::FailureText => state.panes.triage.set_filter(text),
        PromptKind::FileName => return export::save(state, text.trim()),
        PromptKind::Command => return export::pipe(state, text.trim()),
        PromptKind::Highlight => state.message = search::toggle_highlight(state, text).err(),
        PromptKind::Filter => match &mut state.filter {
            Some(stack) if !text.is_empty() => stack.keep_draft(),
            _ => filters::remove(state, |_| true),
        },
        PromptKind::Search if !text.is_empty() => {}
        // As in a pager, an empty search repeats the last one.
        PromptKind::Search => {
            let last = state.search.history.last().cloned().unwrap_or_default();
            state.message = search_from_origin(state, &last).err();
        }
    }
    None
}

fn go_to_line(state: &mut State, text: &str) -> Option<Effect> {
    match text.replace([',', '_'], "").parse() {
        Ok(line) => {
            let log = state.cursor()?.log;
            navigate::jump_to_line(state, Position { log, line });
        }
        Err(_) if text == "q" => return Some(Effect::Quit),
        Err(_) if text.is_empty() => {}
        Err(_) => state.notify(format!("{text} is not a line number")),
    }
    None
}
