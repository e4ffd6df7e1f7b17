//! The log pane: a title, the banner, numbered rows and a scrollbar with the errors on it.

use std::ops::Range;

use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use super::{Canvas, Title, row};
use crate::engine::Log;
use crate::engine::log::MarkedLine;
use crate::model::Role;
use crate::source::LogActivity;
use crate::text::width::fit;
use crate::text::{count, sanitized};
use crate::tui::actions::Pane;
use crate::tui::content::{JobNames, banner, strips};
use crate::tui::layout::parts::{LogParts, STAMP_WIDTH, lines_of_scrollbar_row, take_top};
use crate::tui::log::{ScreenRow, View, ViewContext};
use crate::tui::state::State;
use crate::tui::state::filters::Filter;
use crate::tui::theme::sign_of;

const LONGEST_STEP_NAME: usize = 50;
const LONGEST_FILTER_LABEL: usize = 24;

pub fn draw(state: &State, parts: &LogParts, canvas: &mut Canvas) {
    if let Some(view) = &state.view
        && let Some(log) = state.log()
    {
        let title = Title {
            name: &path_to_cursor(state, view, log),
            right: view_facts(state, view, log),
            has_focus: state.panes.focus == Pane::Log,
        };
        canvas.rule(title, parts.title);
    }
    let banner = banner::lines(state, parts.banner_room);
    canvas.put(Paragraph::new(banner), parts.banner);

    canvas.put(
        Paragraph::new(strips::filter_lines(state, parts.strip_room)),
        parts.filters,
    );
    canvas.put(
        Paragraph::new(strips::waiting_lines(state, parts.strip_room)),
        parts.waiting,
    );
    let mut has_rows = false;
    if !state.job_has_no_lines {
        let drawn = state.read_view(|view, context| draw_rows(state, view, context, parts, canvas));
        has_rows = drawn.unwrap_or(false);
    }
    if !has_rows {
        let why = sanitized(&why_empty(state)).into_owned();
        let why = Paragraph::new(why)
            .centered()
            .wrap(Wrap { trim: true })
            .style(canvas.theme.faint);
        let lower_part = take_top(parts.rows, parts.rows.height / 3).rest;
        canvas.put(why, lower_part);
    }
}

fn path_to_cursor(state: &State, view: &View, log: &Log) -> String {
    let mut path = vec![JobNames::new(state.report()).get(state.cell).to_owned()];
    if state.job_has_no_lines || log.lines == 0 {
        return path.concat();
    }
    let Some(job) = state.job_holding(view.log, view.cursor) else {
        return "outside any job".into();
    };
    for step in job.steps_at(view.log, view.cursor.min(log.lines)) {
        path.push(fit(&step.name, LONGEST_STEP_NAME));
    }
    path.join(" › ")
}

fn view_facts(state: &State, view: &View, log: &Log) -> Line<'static> {
    let theme = &state.settings.theme;
    let mut facts = Line::default();
    if let Some(filter) = &state.filter {
        let span = state.filtered_span(filter, view.log, view.cursor);
        let shown = count(filter.search.count(state.report(), span), "line");
        let label = match &*filter.filters {
            [only] => fit(&only.label, LONGEST_FILTER_LABEL),
            several => count(several.len(), "filter"),
        };
        facts.push_span(Span::styled(format!(" {label}: {shown} "), theme.matched));
    }
    if state.job_has_no_lines {
        return facts;
    }
    let lines = log.lines_now();
    if state.is_live() && state.is_running() {
        if state.placement.is_at_end() {
            facts.push_span(Span::styled(" following ", theme.good));
        } else if !state.placement.is_automatic() || state.report().complete {
            let new = count(lines.saturating_sub(state.paused_at), "new line");
            facts.push_span(Span::styled(format!(" paused, {new} "), theme.matched));
        }
    }
    if view.left > 0 {
        facts.push_span(format!(" column {} ·", view.left + 1));
    }
    if lines > 0 {
        // A filter may hide the cursor's own line.
        let shown = state.filter.as_ref().and_then(|_| state.cursor_item());
        let line = shown.map_or(view.cursor, |item| item.first);
        facts.push_span(format!(" {line} / {lines} "));
    }
    facts
}

/// Returns whether there were any rows to draw.
fn draw_rows(
    state: &State,
    view: &View,
    context: &ViewContext,
    parts: &LogParts,
    canvas: &mut Canvas,
) -> bool {
    let rows = view.rows(context);
    let (Some(top), Some(bottom)) = (rows.first(), rows.last()) else {
        return false;
    };
    let Some(cursor) = view.cursor_item(context) else {
        return false;
    };
    let shown_lines = top.item.first..bottom.item.last + 1;
    draw_scrollbar(state, context, shown_lines, parts, canvas);

    let theme = canvas.theme;
    let anchor = state.selection_anchor.unwrap_or(cursor.first);
    let selection = anchor.min(cursor.first)..=anchor.max(cursor.last);
    for (index, shown) in rows.into_iter().enumerate() {
        let number_style = if selection.contains(&shown.item.first) {
            canvas.row_style(true, state.panes.focus == Pane::Log)
        } else {
            theme.faint
        };
        let mut number = String::new();
        if shown.is_first {
            number = shown.item.first.to_string();
        }
        let number_width = parts.number_width;
        let lines = shown.item.first..=shown.item.last;
        let mark = state
            .places
            .mark_in(view.log, lines)
            .filter(|_| shown.is_first);
        let mut line = Line::from(vec![
            Span::styled(format!("{number:>number_width$}"), number_style),
            margin_sign(context, &shown),
            Span::styled(mark.unwrap_or(' ').to_string(), theme.key),
        ]);
        if state.display.stamps {
            let stamp = stamp_of(view, context.log, &shown).unwrap_or_default();
            line.push_span(Span::styled(format!("{stamp:STAMP_WIDTH$}"), theme.faint));
        }
        line.extend(shown.text.spans);
        canvas.put(line, row(parts.rows, index));
    }
    true
}

/// The time of day, on the first row of a line that has one.
fn stamp_of(view: &View, log: &Log, shown: &ScreenRow) -> Option<String> {
    if !shown.is_first {
        return None;
    }
    let time = view
        .reader
        .with_raw(shown.item.first, |raw| log.envelope.time(raw))?;
    let whole_seconds = time as u64;
    let hours = whole_seconds / 3600 % 24;
    let minutes = whole_seconds / 60 % 60;
    let seconds = whole_seconds % 60;
    Some(format!("{hours:02}:{minutes:02}:{seconds:02}"))
}

fn margin_sign(context: &ViewContext, shown: &ScreenRow) -> Span<'static> {
    let (log, item) = (context.log, shown.item);
    if let Some(mark) = log.worst_mark(item.first..item.last + 1)
        && shown.is_first
        && (item.fold.is_none() || mark.role <= Role::Error)
    {
        return Span::styled(
            sign_of(mark.role),
            context.theme_at(mark.line).of_role(mark.role),
        );
    }
    match log.extent_at(item.first) {
        Some(extent) if extent.role <= Role::Error => {
            Span::styled("│", context.theme_at(item.first).of_role(Role::Error))
        }
        _ => Span::raw(" "),
    }
}

fn draw_scrollbar(
    state: &State,
    context: &ViewContext,
    shown: Range<u64>,
    parts: &LogParts,
    canvas: &mut Canvas,
) {
    let all_lines = context.scrollable_lines();
    if shown.start <= all_lines.start && all_lines.end <= shown.end {
        return;
    }
    let theme = canvas.theme;
    let primary = state.primary_finding().map(|finding| finding.line);
    let height = parts.scrollbar.height;
    let rows = (0..height).map(|index| lines_of_scrollbar_row(&all_lines, height, index));
    let rows = Vec::from_iter(rows.map(|lines| (context.log.worst_mark(lines.clone()), lines)));
    let errors = rows
        .iter()
        .filter(|(mark, _)| mark.is_some_and(|mark| mark.role <= Role::Error));
    // Errors on most rows would make a solid bar, which hides the thumb.
    let is_crowded = errors.count() > rows.len() / 3;
    for (index, (mark, lines)) in rows.into_iter().enumerate() {
        let is_thumb = lines.start < shown.end && shown.start < lines.end;
        let style = |mark: MarkedLine| {
            context
                .theme_at(mark.line)
                .of_role(mark.role.max(Role::Error))
        };
        let sign = match mark.map(|mark| (mark.role, style(mark))) {
            Some((Role::Cause, _)) if primary.is_some_and(|line| lines.contains(&line)) => {
                Span::styled("◆", theme.error)
            }
            Some((Role::Cause | Role::Error, style)) if !is_crowded => Span::styled("■", style),
            _ if is_thumb => Span::raw("┃"),
            Some((Role::Cause | Role::Error, style)) => Span::styled(":", style),
            Some((Role::Warning, style)) => Span::styled("·", style),
            _ => Span::styled("│", theme.faint),
        };
        canvas.put(sign, row(parts.scrollbar, index));
    }
}

fn why_empty(state: &State) -> String {
    let (Some(here), Some(log)) = (state.cursor(), state.log()) else {
        let task = state.analysis.sources.current_task.as_deref();
        return task.unwrap_or("reading…").to_owned();
    };
    let note = state.job().and_then(|job| job.note.as_deref());
    let why = match (&state.filter, log.activity) {
        _ if state.job_has_no_lines => note.unwrap_or("The input has no lines of this job."),
        (Some(filter), _)
            if !filter
                .search
                .progress(state.report(), &[here.log])
                .is_done() =>
        {
            "searching…"
        }
        (Some(filter), _) if filter.filters.iter().all(Filter::is_diff) => "Nothing is new.",
        (Some(_), _) => "No line matches.",
        (None, LogActivity::Deferred) if log.is_only_cached() => "reading…",
        (None, LogActivity::Deferred) => "fetching…",
        (None, LogActivity::Writing | LogActivity::Quiet(_)) => note.unwrap_or("No output yet."),
        (None, LogActivity::Finished) if state.report().complete => "This log is empty.",
        (None, LogActivity::Finished) => "reading…",
    };
    why.to_owned()
}
