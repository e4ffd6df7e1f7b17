//! Adds and removes filters: by pattern, by likeness, by stream, and the diff with a passing run.

use std::sync::Arc;

use super::Effect;
use super::navigate::{Destination, go_nearby, set_cursor};
use super::search::compile;
use crate::line::Position;
use crate::model::{LogId, Span};
use crate::render::words::run_name;
use crate::search::diff::{DiffSide, NewLineFilter};
use crate::search::{LineFilter, Lookup, StreamFilter, UnlikeFilter};
use crate::source::LogActivity;
use crate::text::count;
use crate::tui::actions::{Action, Direction, Pane};
use crate::tui::state::State;
use crate::tui::state::filters::{Filter, FilterKind, FilterStack};

const MOST_CONTEXT: u64 = 99;

/// Changes the list of filters, and searches again.
fn change(state: &mut State, change: impl FnOnce(&mut Vec<Filter>)) {
    let mut filters = state.filters().to_vec();
    change(&mut filters);
    state.filter = FilterStack::new(filters, &state.waker);
    state.extend_searches();
}

fn add(state: &mut State, filter: Filter) {
    if state.filter.is_none() {
        state.context_lines = 0;
    }
    state.job_has_no_lines = false;
    change(state, |filters| filters.push(filter));
}

/// Removes some filters, keeping the cursor on the line that was shown under it.
pub fn remove(state: &mut State, is_removed: impl Fn(&Filter) -> bool) {
    remove_keeping_cursor(state, |filters| {
        filters.retain(|filter| !is_removed(filter))
    });
}

pub fn remove_last(state: &mut State) {
    remove_keeping_cursor(state, |filters| drop(filters.pop()));
}

fn remove_keeping_cursor(state: &mut State, remove: impl FnOnce(&mut Vec<Filter>)) {
    let shown = state.cursor_item().map(|item| item.first);
    change(state, remove);
    let Some(here) = state.cursor() else {
        return;
    };
    // With no line shown, the cursor may be on one that the other filters hide.
    if let Some(line) = shown.or(state.filter.is_none().then_some(here.line)) {
        go_nearby(state, Destination::line(Position { line, ..here }));
    }
}

/// Removes some filters, and leaves the view as it is.
pub fn discard(state: &mut State, is_removed: impl Fn(&Filter) -> bool) {
    if state.filters().iter().any(&is_removed) {
        change(state, |filters| {
            filters.retain(|filter| !is_removed(filter))
        });
    }
}

/// Moves the cursor from a line that is hidden to the one that is shown in its place, once that is known.
pub fn settle_cursor(state: &mut State) {
    if let (Some(stack), Some(here)) = (&state.filter, state.cursor())
        && stack.search.progress(state.report(), &[here.log]).is_done()
        && let Some(item) = state.cursor_item()
    {
        set_cursor(state, item.first);
    }
}

/// Removes the filters that would hide a line.
pub fn uncover(state: &mut State, position: Position) {
    let Some(stack) = &state.filter else {
        return;
    };
    let Position { log, line } = position;
    let around = Span::all_of(log).within_reach(line, state.context_lines);
    let is_within = position.is_in(state.filtered_span(stack, log, line));
    if is_within && stack.search.first_hit(state.report(), around) != Lookup::Nothing {
        return;
    }
    let report = state.analysis.report.clone();
    let hides = |filter: &Filter| !filter.keeps(&report.logs[log], line);
    match state
        .filters()
        .iter()
        .filter(|filter| hides(filter))
        .count()
    {
        0 => return,
        1 => state.notify("a filter hid this line, so it is off"),
        several => state.notify(format!("{several} filters hid this line, so they are off")),
    }
    discard(state, hides);
}

/// Replaces the filter that is being typed. An empty text only removes it.
pub fn draft(state: &mut State, text: &str, is_inverted: bool) -> Result<(), String> {
    let pattern = (!text.is_empty())
        .then(|| compile(text, is_inverted))
        .transpose()?;
    discard(state, |filter| filter.is_draft);
    if let Some(pattern) = pattern {
        let (kind, label) = match is_inverted {
            true => (FilterKind::NotMatching, format!("not {text}")),
            false => (FilterKind::Matching(pattern.clone()), format!("&{text}")),
        };
        let mut filter = Filter::new(kind, label, pattern);
        filter.is_draft = true;
        add(state, filter);
    }
    Ok(())
}

pub fn hide_alike(state: &mut State) {
    let like = state.read_view(|view, context| {
        let text = view
            .reader
            .text(context.log, view.cursor_item(context)?.first);
        Some(UnlikeFilter::of(&text, context.log.wording()))
    });
    match like.flatten() {
        Some(like) => add(
            state,
            Filter::new(FilterKind::NotMatching, like.label(), Arc::new(like)),
        ),
        None => state.notify("there is no line here"),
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
    let is_stream = |filter: &Filter| matches!(filter.kind, FilterKind::Stream);
    if state.filters().iter().any(is_stream) {
        return remove(state, is_stream);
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
    let label = format!("only {}", stream.name);
    add(
        state,
        Filter::new(FilterKind::Stream, label, Arc::new(stream)),
    );
}

pub fn toggle_diff(state: &mut State) -> Option<Effect> {
    if state.filters().iter().any(Filter::is_diff) {
        remove(state, Filter::is_diff);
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
    let cells = [passed, state.cell];
    let prepare = move |is_cancelled: &dyn Fn() -> bool| -> Arc<dyn LineFilter> {
        let report = &*report;
        let [before, after] = cells.map(|cell| DiffSide { report, cell });
        Arc::new(NewLineFilter::new(before, after, is_cancelled))
    };
    let label = format!("new against {run}");
    add(
        state,
        Filter::prepared_by(FilterKind::New(span), label, prepare),
    );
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
