//! The search, the jumps to its matches, and the highlights.

use std::sync::Arc;

use super::navigate::{self, Destination, go_nearby};
use crate::line::Position;
use crate::model::Span;
use crate::search::{Case, Lookup, Query, SearchPattern, SearchScope, pattern_for};
use crate::source::LogActivity;
use crate::tui::actions::{Action, Direction};
use crate::tui::log::Highlight;
use crate::tui::state::State;
use crate::tui::state::filters::search_within;
use crate::tui::state::search::{ActiveSearch, PendingJump};

const MOST_QUEUED: usize = 100;

/// Replaces the search, cancelling any under way. An empty text only removes the search. With `from`, the view jumps to
/// the first match at or after that position.
pub fn search(state: &mut State, text: &str, from: Option<Position>) -> Result<(), String> {
    let mut active = None;
    if !text.is_empty() {
        let is_inverted = false;
        let pattern = compile(text, is_inverted)?;
        let earlier = state.search.active.take();
        let scope = earlier.map(|earlier| earlier.scope).unwrap_or_default();
        active = Some(ActiveSearch {
            text: text.into(),
            search: search_within(state.shared_filters(), Some(pattern.clone()), &state.waker),
            within: state.shared_filters(),
            pattern,
            scope,
            groups: Vec::new(),
            progress: None,
        });
    }
    state.search.active = active;
    state.search.queued.clear();
    state.search.pending = from.map(|from| PendingJump {
        from,
        direction: Direction::Forward,
        is_inclusive: true,
    });
    state.panes.selected_result = 0;
    state.extend_searches();
    Ok(())
}

pub fn count_matches(state: &mut State) {
    if let Some(active) = &mut state.search.active {
        active.count(&state.analysis.report);
    }
}

pub fn remember(state: &mut State, text: String) {
    let history = &mut state.search.history;
    history.retain(|earlier| *earlier != text);
    history.push(text);
}

pub fn to_match(state: &mut State, direction: Direction) {
    let search_state = &mut state.search;
    if search_state.pending.is_some() && search_state.queued.len() < MOST_QUEUED {
        return search_state.queued.push_back(direction);
    }
    search_state.queued.clear();
    if search_state.active.is_none() {
        let Some(last) = search_state.history.last().cloned() else {
            let key = state.settings.keymap.label(&[Action::Search]);
            return state.notify(format!("no search yet: {key} starts one"));
        };
        state.message = search(state, &last, None).err();
    }
    await_match(state, direction);
}

fn await_match(state: &mut State, direction: Direction) {
    state.extend_searches();
    state.search.pending = state.cursor().map(|from| PendingJump {
        from,
        direction,
        is_inclusive: false,
    });
}

enum NextMatch {
    Found {
        position: Position,
        has_wrapped: bool,
    },
    NotYet,
    Nothing,
}

/// Performs the pending and queued jumps, as far as the search has progressed.
pub fn resume_jumps(state: &mut State) {
    while let Some(jump) = state.search.pending {
        match find(state, jump) {
            NextMatch::NotYet => return,
            NextMatch::Nothing => state.search.pending = None,
            NextMatch::Found {
                position,
                has_wrapped,
            } => {
                navigate::set_manual(state);
                go_nearby(state, Destination::line(position));
                if has_wrapped && !jump.is_inclusive {
                    let end = jump.direction.pick("first", "last");
                    state.notify(format!("went round to the {end} match"));
                }
                if let Some(direction) = state.search.queued.pop_front() {
                    await_match(state, direction);
                }
            }
        }
    }
}

fn find(state: &State, jump: PendingJump) -> NextMatch {
    let Some(active) = &state.search.active else {
        return NextMatch::Nothing;
    };
    let report = state.report();
    let mut all: Vec<Span> = active
        .scope
        .regions
        .iter()
        .map(|region| region.span)
        .collect();
    let ahead = spans_ahead(&all, jump);
    if jump.direction == Direction::Back {
        all.reverse();
    }
    for (index, &span) in ahead.iter().chain(&all).enumerate() {
        let lookup = match jump.direction {
            Direction::Forward => active.search.first_hit(report, span),
            Direction::Back => active.search.last_hit(report, span),
        };
        match lookup {
            Lookup::Nothing => {}
            Lookup::Pending => return NextMatch::NotYet,
            Lookup::Line(line) => {
                let log = span.log;
                return NextMatch::Found {
                    position: Position { log, line },
                    has_wrapped: index >= ahead.len(),
                };
            }
        }
    }
    let is_deferred = |span: &Span| report.logs[span.log].activity == LogActivity::Deferred;
    if state.analysis.progress.is_some() || all.iter().any(is_deferred) {
        return NextMatch::NotYet;
    }
    NextMatch::Nothing
}

/// The spans that a jump passes before it wraps around, nearest first.
fn spans_ahead(all: &[Span], jump: PendingJump) -> Vec<Span> {
    let Position { log, line } = jump.from;
    let first_not_above = all
        .iter()
        .position(|span| span.log == log && span.last >= line);
    let past_its_log = all
        .iter()
        .rposition(|span| span.log == log)
        .map(|last| last + 1);
    let split = first_not_above.or(past_its_log).unwrap_or(0);
    let (before, mut after) = all.split_at(split);
    let skipped = if jump.is_inclusive { 0 } else { 1 };

    let mut ahead = Vec::new();
    if let [nearest, rest @ ..] = after
        && nearest.log == log
    {
        let mut span = *nearest;
        match jump.direction {
            Direction::Forward => span.first = nearest.first.max(line + skipped),
            Direction::Back => span.last = line - skipped,
        }
        ahead.push(span);
        after = rest;
    }
    match jump.direction {
        Direction::Forward => ahead.extend(after),
        Direction::Back => ahead.extend(before.iter().rev()),
    }
    ahead
}

pub fn search_for_failure(state: &mut State) {
    let Some(finding) = state.detail_finding().or(state.primary_finding()) else {
        return state.notify("the cursor is not on a failure");
    };
    let log = &state.report().logs[finding.extent.log];
    let text = pattern_for(finding, &log.text(finding.line), log.wording());
    // A filter would hide the failure in some runs, as if they did not have it.
    state.filter = None;
    state.search.scope = Some(SearchScope::All);
    state.message = search(state, &text, None).err();
    remember(state, text);
}

/// Adds a highlight, or removes the one with this text. An empty text stands for the search's pattern, or without a
/// search removes them all.
pub fn toggle_highlight(state: &mut State, text: &str) -> Result<(), String> {
    let text = match (text, &state.search.active) {
        ("", None) => {
            state.highlights.clear();
            return Ok(());
        }
        ("", Some(active)) => active.text.clone(),
        _ => text.to_owned(),
    };
    let highlights = &mut state.highlights;
    if let Some(position) = highlights
        .iter()
        .position(|highlight| highlight.text == text)
    {
        highlights.remove(position);
        return Ok(());
    }
    let is_free = |&colour: &usize| {
        highlights
            .iter()
            .all(|highlight| highlight.colour != colour)
    };
    let is_inverted = false;
    highlights.push(Highlight {
        colour: (0..).find(is_free).unwrap_or(0),
        pattern: compile(&text, is_inverted)?,
        text: text.clone(),
    });
    // The search's colour would hide the new one.
    state.search.active.take_if(|active| active.text == text);
    Ok(())
}

pub fn compile(text: &str, invert: bool) -> Result<Arc<SearchPattern>, String> {
    let query = Query {
        patterns: vec![text.into()],
        case: Case::Smart,
        invert,
        ..Query::default()
    };
    Ok(Arc::new(SearchPattern::new(&query)?))
}
