//! The search and the jumps to its matches, and the filters: by pattern, by stream, and the diff with a passing run.

use std::sync::Arc;

use super::Effect;
use super::navigate::{self, Destination, go_nearby};
use crate::engine::Report;
use crate::history::Cell;
use crate::line::Position;
use crate::model::{LogId, Span};
use crate::render::words::run_name;
use crate::search::diff::{Novelty, Side};
use crate::search::{
    Case, LineFilter, Lookup, Query, Search, SearchPattern, SearchScope, StreamFilter, pattern_for,
};
use crate::source::LogActivity;
use crate::text::count;
use crate::tui::actions::{Action, Pane, Way};
use crate::tui::state::State;
use crate::tui::state::search::{ActiveSearch, Filter, FilterKind, PendingJump};

const MOST_QUEUED: usize = 100;
const MOST_CONTEXT: u64 = 99;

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
                navigate::take_over(state);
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

/// An empty text removes the filter.
pub fn filter_by_pattern(state: &mut State, text: &str, is_inverted: bool) -> Result<(), String> {
    if text.is_empty() {
        state.filter = None;
        return Ok(());
    }
    let pattern = compile(text, is_inverted)?;
    let search = start_sifting(state, pattern.clone());
    let filter = if is_inverted {
        Filter {
            kind: FilterKind::NotMatching,
            label: format!("not {text}"),
            search,
        }
    } else {
        Filter {
            kind: FilterKind::Matching(pattern),
            label: format!("&{text}"),
            search,
        }
    };
    set_filter(state, filter);
    Ok(())
}

fn set_filter(state: &mut State, filter: Filter) {
    state.filter = Some(filter);
    state.context = 0;
    state.is_blank = false;
    state.extend_searches();
}

/// The cursor stays on the line that it was shown on.
pub fn cancel_filter(state: &mut State) {
    let shown = state.cursor_item();
    state.filter = None;
    if let Some(here) = state.here() {
        let line = shown.map_or(here.line, |item| item.first);
        go_nearby(state, Destination::line(Position { line, ..here }));
    }
}

pub fn change_context(state: &mut State, way: Way) {
    if state.filter.is_none() {
        let key = state.settings.keymap.label(&[Action::Filter]);
        return state.say(format!("context is for a filter: {key} starts one"));
    }
    let wanted = state.context.saturating_add_signed(way.sign() as i64);
    state.context = wanted.min(MOST_CONTEXT);
    state.say(format!("{} of context", count(state.context, "line")));
    state.move_view(|view, lens| view.keep_cursor_in_sight(lens));
}

pub fn toggle_stream(state: &mut State) {
    if let Some(filter) = &state.filter
        && matches!(filter.kind, FilterKind::Stream)
    {
        return cancel_filter(state);
    }
    let stream = state.read_view(|view, lens| {
        let line = view.cursor_item(lens)?.first;
        view.reader
            .with_raw(line, |raw| StreamFilter::of(lens.log, raw))
    });
    let Some(stream) = stream.flatten() else {
        return state.say(
            "this line is of no stream: it has no container's, worker's or task's name before it",
        );
    };
    let filter = Filter {
        kind: FilterKind::Stream,
        label: format!("only {}", stream.name),
        search: start_sifting(state, Arc::new(stream)),
    };
    set_filter(state, filter);
}

pub fn toggle_diff(state: &mut State) -> Option<Effect> {
    if state.filter.as_ref().is_some_and(Filter::is_diff) {
        cancel_filter(state);
        return None;
    }
    let report = state.news.report.clone();
    let Some(passed) = report.runs.passing_run_of(state.cell) else {
        state.say("there is no passing run of this job to compare with");
        return None;
    };
    let run = run_name(&report, passed.run);
    let spans = &report.runs.job(passed)?.spans;
    let mut logs = spans.iter().map(|span| span.log);
    if let Some(log) = logs.find(|&log| report.logs[log].activity != LogActivity::Finished) {
        let key = state.settings.keymap.label(&[Action::Diff]);
        state.say(format!(
            "fetching the log of {run}: press {key} again when it is here"
        ));
        return Some(Effect::Fetch(log));
    }
    if spans.iter().all(|span| span.lines() == 0) {
        state.say(format!("{run} passed, but its log is not in the input"));
        return None;
    }
    let part = part_of_job(state, state.here()?.log)?;
    let filter = Filter {
        kind: FilterKind::New(part),
        label: format!("new against {run}"),
        search: start_diff(state, passed),
    };
    set_filter(state, filter);
    state.panes.focus = Pane::Log;
    None
}

/// From the selected job's first line in a log to its last.
fn part_of_job(state: &State, log: LogId) -> Option<Span> {
    let mut spans = state.job()?.spans.iter().filter(|span| span.log == log);
    let mut part = *spans.next()?;
    if let Some(last) = spans.next_back() {
        part.last = last.last;
    }
    Some(state.report().logs[log].with_later_lines(part))
}

fn start_diff(state: &State, passed: Cell) -> Search {
    let report = state.news.report.clone();
    let selected = state.cell;
    let waker = state.waker.clone();
    Search::start(
        move |is_cancelled| {
            let before = side(&report, passed);
            let after = side(&report, selected);
            Arc::new(Novelty::new(before, after, is_cancelled))
        },
        move || waker.wake(),
    )
}

fn side(report: &Report, cell: Cell) -> Side<'_> {
    let job = report.runs.at(cell);
    Side { report, job }
}

fn compile(text: &str, invert: bool) -> Result<Arc<SearchPattern>, String> {
    let query = Query {
        patterns: vec![text.into()],
        case: Case::Smart,
        invert,
        ..Query::default()
    };
    Ok(Arc::new(SearchPattern::new(&query)?))
}

fn start_sifting(state: &State, sieve: Arc<dyn LineFilter>) -> Search {
    let waker = state.waker.clone();
    Search::start(move |_| sieve, move || waker.wake())
}
