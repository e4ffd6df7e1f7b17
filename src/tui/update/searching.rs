//! The search, and the jumps to its matches.

use std::sync::Arc;

use super::going::{self, Destination, go_nearby};
use crate::line::Position;
use crate::model::Span;
use crate::search::{
    Case, LineFilter, Lookup, Query, Search, SearchPattern, SearchScope, pattern_for,
};
use crate::source::LogActivity;
use crate::tui::actions::{Action, Way};
use crate::tui::state::State;
use crate::tui::state::search::{ActiveSearch, PendingJump};

const MOST_QUEUED: usize = 100;

pub fn compile(text: &str, invert: bool) -> Result<Arc<SearchPattern>, String> {
    let query = Query {
        patterns: vec![text.into()],
        case: Case::Smart,
        invert,
        ..Query::default()
    };
    Ok(Arc::new(SearchPattern::new(&query)?))
}

pub fn start_sifting(state: &State, sieve: Arc<dyn LineFilter>) -> Search {
    let waker = state.waker.clone();
    Search::start(move |_| sieve, move || waker.wake())
}

/// Replaces the search, which cancels the one under way. An empty text only removes it. With `from`, the view goes
/// to the first match at or after that.
pub fn search(state: &mut State, text: &str, from: Option<Position>) -> Result<(), String> {
    let mut active = None;
    if !text.is_empty() {
        let is_inverted = false;
        let pattern = compile(text, is_inverted)?;
        active = Some(ActiveSearch {
            text: text.into(),
            search: start_sifting(state, pattern.clone()),
            pattern,
            regions: Vec::new(),
        });
    }
    state.searching.active = active;
    state.searching.queued.clear();
    state.searching.pending = from.map(|from| PendingJump {
        from,
        way: Way::Forward,
        is_inclusive: true,
    });
    state.panes.result = 0;
    state.extend_searches();
    Ok(())
}

pub fn remember(state: &mut State, text: String) {
    let history = &mut state.searching.history;
    history.retain(|earlier| *earlier != text);
    history.push(text);
}

pub fn to_match(state: &mut State, way: Way) {
    let searching = &mut state.searching;
    if searching.pending.is_some() && searching.queued.len() < MOST_QUEUED {
        return searching.queued.push_back(way);
    }
    searching.queued.clear();
    if searching.active.is_none() {
        let Some(last) = searching.history.last().cloned() else {
            let key = state.settings.keymap.label(&[Action::Search]);
            return state.say(format!("no search yet: {key} starts one"));
        };
        state.message = search(state, &last, None).err();
    }
    await_match(state, way);
}

fn await_match(state: &mut State, way: Way) {
    state.extend_searches();
    state.searching.pending = state.here().map(|from| PendingJump {
        from,
        way,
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

/// Makes the pending jump and those typed after it, as far as the search has got.
pub fn resume_jumps(state: &mut State) {
    while let Some(jump) = state.searching.pending {
        match find(state, jump) {
            NextMatch::NotYet => return,
            NextMatch::Nothing => state.searching.pending = None,
            NextMatch::Found {
                position,
                has_wrapped,
            } => {
                going::take_over(state);
                go_nearby(state, Destination::line(position));
                if has_wrapped && !jump.is_inclusive {
                    let end = jump.way.pick("first", "last");
                    state.say(format!("went round to the {end} match"));
                }
                if let Some(way) = state.searching.queued.pop_front() {
                    await_match(state, way);
                }
            }
        }
    }
}

fn find(state: &State, jump: PendingJump) -> NextMatch {
    let Some(active) = &state.searching.active else {
        return NextMatch::Nothing;
    };
    let report = state.report();
    let mut all: Vec<Span> = active.regions.iter().map(|region| region.span).collect();
    let ahead = spans_ahead(&all, jump);
    if jump.way == Way::Back {
        all.reverse();
    }
    for (index, &span) in ahead.iter().chain(&all).enumerate() {
        let lookup = match jump.way {
            Way::Forward => active.search.first_hit(report, span),
            Way::Back => active.search.last_hit(report, span),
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
    if state.news.progress.is_some() || all.iter().any(is_deferred) {
        return NextMatch::NotYet;
    }
    NextMatch::Nothing
}

/// The lines that a jump meets before it would go round, the nearest first.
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
        let mut part = *nearest;
        match jump.way {
            Way::Forward => part.first = nearest.first.max(line + skipped),
            Way::Back => part.last = line - skipped,
        }
        ahead.push(part);
        after = rest;
    }
    match jump.way {
        Way::Forward => ahead.extend(after),
        Way::Back => ahead.extend(before.iter().rev()),
    }
    ahead
}

pub fn search_for_failure(state: &mut State) {
    let Some(finding) = state.detailed().or(state.pinned()) else {
        return state.say("the cursor is not on a failure");
    };
    let log = &state.report().logs[finding.extent.log];
    let text = pattern_for(finding, &log.text(finding.line), log.wording());
    state.searching.scope = Some(SearchScope::All);
    state.message = search(state, &text, None).err();
    remember(state, text);
}
