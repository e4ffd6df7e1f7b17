//! Showing only some lines: those that match or do not, those of one stream, or those that are new.

use std::sync::Arc;

use super::event::Effect;
use super::going::{Destination, go_nearby};
use super::searching::{compile, start_sifting};
use crate::engine::Report;
use crate::history::Cell;
use crate::line::Position;
use crate::model::{LogId, Span};
use crate::render::words::run_name;
use crate::search::diff::{Novelty, Side};
use crate::search::{Search, StreamFilter};
use crate::source::LogActivity;
use crate::text::count;
use crate::tui::actions::{Action, Pane, Way};
use crate::tui::state::State;
use crate::tui::state::search::{Filter, FilterKind};

const MOST_CONTEXT: u64 = 99;

fn set(state: &mut State, filter: Filter) {
    state.filter = Some(filter);
    state.context = 0;
    state.is_blank = false;
    state.extend_searches();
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
    set(state, filter);
    Ok(())
}

/// The cursor stays on the line that it was shown on.
pub fn cancel(state: &mut State) {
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
        return cancel(state);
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
    set(state, filter);
}

pub fn toggle_diff(state: &mut State) -> Option<Effect> {
    if state.filter.as_ref().is_some_and(Filter::is_diff) {
        cancel(state);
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
    set(state, filter);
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
