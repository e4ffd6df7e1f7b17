//! The search and the jumps to its matches, and the filters: by pattern, by stream, and the diff with a passing run.

use std::sync::Arc;

use super::Effect;
use super::navigate::{self, Destination, go_nearby};
use crate::history::Cell;
use crate::line::Position;
use crate::model::{LogId, Span};
use crate::render::words::run_name;
use crate::search::diff::{DiffSide, NewLineFilter};
use crate::search::{
    Case, LineFilter, Lookup, Query, Search, SearchPattern, SearchScope, StreamFilter, pattern_for,
};
use crate::source::LogActivity;
use crate::text::count;
use crate::tui::actions::{Action, Direction, Pane};
use crate::tui::state::State;
use crate::tui::state::search::{ActiveSearch, Filter, FilterKind, PendingJump};

const MOST_QUEUED: usize = 100;
const MOST_CONTEXT: u64 = 99;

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
            search: start_search(state, pattern.clone()),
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
    state.search.scope = Some(SearchScope::All);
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
    let search = start_search(state, pattern.clone());
    let (kind, label) = if is_inverted {
        (FilterKind::NotMatching, format!("not {text}"))
    } else {
        (FilterKind::Matching(pattern), format!("&{text}"))
    };
    let filter = Filter {
        kind,
        label,
        search,
    };
    set_filter(state, filter);
    Ok(())
}

fn set_filter(state: &mut State, filter: Filter) {
    state.filter = Some(filter);
    state.context_lines = 0;
    state.job_has_no_lines = false;
    state.extend_searches();
}

/// Removes the filter, keeping the cursor on the line that was shown under it.
pub fn cancel_filter(state: &mut State) {
    let shown = state.cursor_item();
    state.filter = None;
    if let Some(here) = state.cursor() {
        let line = shown.map_or(here.line, |item| item.first);
        go_nearby(state, Destination::line(Position { line, ..here }));
    }
}

pub fn change_context(state: &mut State, direction: Direction) {
    if state.filter.is_none() {
        let key = state.settings.keymap.label(&[Action::Filter]);
        return state.notify(format!("context is for a filter: {key} starts one"));
    }
    let wanted = state
        .context_lines
        .saturating_add_signed(direction.sign() as i64);
    state.context_lines = wanted.min(MOST_CONTEXT);
    state.notify(format!("{} of context", count(state.context_lines, "line")));
    state.move_view(|view, context| view.keep_cursor_visible(context));
}

pub fn toggle_stream(state: &mut State) {
    if let Some(filter) = &state.filter
        && matches!(filter.kind, FilterKind::Stream)
    {
        return cancel_filter(state);
    }
    let stream = state.read_view(|view, context| {
        let line = view.cursor_item(context)?.first;
        view.reader
            .with_raw(line, |raw| StreamFilter::of(context.log, raw))
    });
    let Some(stream) = stream.flatten() else {
        return state.notify(
            "this line is of no stream: it has no container's, worker's or task's name before it",
        );
    };
    let filter = Filter {
        kind: FilterKind::Stream,
        label: format!("only {}", stream.name),
        search: start_search(state, Arc::new(stream)),
    };
    set_filter(state, filter);
}

pub fn toggle_diff(state: &mut State) -> Option<Effect> {
    if state.filter.as_ref().is_some_and(Filter::is_diff) {
        cancel_filter(state);
        return None;
    }
    let report = state.analysis.report.clone();
    let Some(passed) = report.runs.passing_run_of(state.cell) else {
        state.notify("there is no passing run of this job to compare with");
        return None;
    };
    let compared = [report.runs.at(passed).log, state.job()?.log];
    if let Some(log) = compared
        .into_iter()
        .find(|&log| report.logs[log].is_only_cached())
    {
        state.search.awaits_diff = true;
        return Some(Effect::Fetch(log));
    }
    let run = run_name(&report, passed.run);
    let spans = &report.runs.job(passed)?.spans;
    let mut logs = spans.iter().map(|span| span.log);
    if let Some(log) = logs.find(|&log| report.logs[log].activity != LogActivity::Finished) {
        let key = state.settings.keymap.label(&[Action::Diff]);
        state.notify(format!(
            "fetching the log of {run}: press {key} again when it is here"
        ));
        return Some(Effect::Fetch(log));
    }
    if spans.iter().all(|span| span.lines() == 0) {
        state.notify(format!("{run} passed, but its log is not in the input"));
        return None;
    }
    let span = span_of_job(state, state.cursor()?.log)?;
    let filter = Filter {
        kind: FilterKind::New(span),
        label: format!("new against {run}"),
        search: start_diff(state, passed),
    };
    set_filter(state, filter);
    state.panes.focus = Pane::Log;
    None
}

/// Shows the diff that was asked for, once the recorded run that it needs has been scanned.
pub fn resume_diff(state: &mut State) -> Option<Effect> {
    if !std::mem::take(&mut state.search.awaits_diff) {
        return None;
    }
    toggle_diff(state)
}

/// From the selected job's first line in a log to its last.
fn span_of_job(state: &State, log: LogId) -> Option<Span> {
    let mut spans = state.job()?.spans.iter().filter(|span| span.log == log);
    let mut span = *spans.next()?;
    if let Some(last) = spans.next_back() {
        span.last = last.last;
    }
    Some(state.report().logs[log].with_later_lines(span))
}

fn start_diff(state: &State, passed: Cell) -> Search {
    let report = state.analysis.report.clone();
    let selected = state.cell;
    let waker = state.waker.clone();
    Search::start(
        move |is_cancelled| {
            let report = &*report;
            let [before, after] = [passed, selected].map(|cell| DiffSide { report, cell });
            Arc::new(NewLineFilter::new(before, after, is_cancelled))
        },
        move || waker.wake(),
    )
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

fn start_search(state: &State, line_filter: Arc<dyn LineFilter>) -> Search {
    let waker = state.waker.clone();
    Search::start(move |_| line_filter, move || waker.wake())
}
