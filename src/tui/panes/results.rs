//! The results pane: a search's matches, grouped by run and job. Only the visible ones are ever looked up.

use std::collections::HashMap;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Target, border, both_ends, fit, position, row};
use crate::analysis::search::Scope;
use crate::analysis::{Cell, words};
use crate::buffer::Lines;
use crate::model::{self, LogId};
use crate::text::width::{clip_middle, width};
use crate::tui::app::{App, Pane};
use crate::tui::theme;

/// The matches of one job: a heading, then a row for each.
struct Group {
    cell: Option<Cell>,
    spans: Vec<(model::Span, u64)>,
}

impl Group {
    fn count(&self) -> u64 {
        self.spans.iter().map(|(_, count)| count).sum()
    }
}

pub fn are_wanted(app: &App) -> bool {
    app.searching.active.is_some()
        && app.scope() != Scope::Job
        && app.update.report.cells().nth(1).is_some()
}

fn groups(app: &App) -> Vec<Group> {
    let (mut groups, mut positions) = (Vec::<Group>::new(), HashMap::new());
    let Some(active) = &app.searching.active else {
        return groups;
    };
    for &(cell, span) in &active.regions {
        let count = active.search.count(&app.update.report, span);
        if count > 0 {
            let at = *positions.entry(cell).or_insert(groups.len());
            groups.extend((at == groups.len()).then_some(Group {
                cell,
                spans: Vec::new(),
            }));
            groups[at].spans.push((span, count));
        }
    }
    groups.sort_by_key(|group| (group.cell.is_none(), group.cell));
    groups
}

/// The number of matches in each job that has any.
pub fn counts(app: &App) -> HashMap<Cell, u64> {
    groups(app)
        .iter()
        .filter(|_| are_wanted(app))
        .filter_map(|group| Some((group.cell?, group.count())))
        .collect()
}

pub fn total(app: &App) -> u64 {
    groups(app).iter().map(Group::count).sum()
}

fn row_count(groups: &[Group]) -> usize {
    groups.iter().map(|group| group.count() as usize + 1).sum()
}

/// The group of a row, and its match unless it is the heading.
fn locate<'a>(
    app: &App,
    groups: &'a [Group],
    row: usize,
) -> Option<(&'a Group, Option<(LogId, u64)>)> {
    let mut left = row as u64;
    let group = groups.iter().find(|group| {
        left.checked_sub(group.count() + 1)
            .map(|rest| left = rest)
            .is_none()
    })?;
    let Some(mut left) = left.checked_sub(1) else {
        return Some((group, None));
    };
    let (span, _) = group
        .spans
        .iter()
        .find(|(_, count)| left.checked_sub(*count).map(|rest| left = rest).is_none())?;
    Some((
        group,
        Some((
            span.log,
            app.searching
                .active
                .as_ref()?
                .search
                .nth(&app.update.report, *span, left)?,
        )),
    ))
}

/// The row of the match under the log's cursor, or of the nearest one before it in its job.
fn row_of_cursor(app: &App, groups: &[Group]) -> Option<usize> {
    let ((log, line), search) = (app.here()?, &app.searching.active.as_ref()?.search);
    let mut before = 0;
    for (at, &(span, count)) in groups
        .iter()
        .flat_map(|group| group.spans.iter().enumerate())
    {
        before += u64::from(at == 0);
        if span.holds(log, line) {
            return Some(
                (before
                    + search
                        .count(&app.update.report, model::Span { last: line, ..span })
                        .saturating_sub(1)) as usize,
            );
        }
        before += count;
    }
    None
}

pub fn neighbour(app: &App, by: isize) -> Option<Target> {
    let groups = groups(app);
    let mut at = app
        .result
        .saturating_add_signed(by)
        .min(row_count(&groups).checked_sub(1)?)
        .max(1);
    if locate(app, &groups, at)?.1.is_none() {
        at = if by < 0 { at - 1 } else { at + 1 };
    }
    locate(app, &groups, at)?
        .1
        .map(|(log, line)| Target::Match(at, log, line))
}

pub fn draw(app: &mut App, area: Rect, buffer: &mut Buffer) {
    let (report, groups, focused) = (app.report(), groups(app), app.focus == Pane::Results);
    app.result = row_of_cursor(app, &groups)
        .unwrap_or(app.result)
        .min(row_count(&groups).saturating_sub(1));
    let jobs = groups.iter().filter(|group| group.cell.is_some()).count();
    let inner = border(
        focused,
        "Matches",
        Line::raw(format!(" {} in {} ", total(app), words::count(jobs, "job"))),
        area,
        buffer,
    );
    let shown = app.layout.window(
        Pane::Results,
        row_count(&groups),
        app.result,
        inner.height.into(),
    );
    position(&shown, row_count(&groups), area, buffer);

    let (room, rows, mut text) = (usize::from(inner.width), report.rows(), String::new());
    let names = words::short_names(&report, &rows);
    let mut reader: Option<(LogId, Lines)> = None;
    for (index, at) in shown.enumerate() {
        let Some((group, found)) = locate(app, &groups, at) else {
            continue;
        };
        let Some((log, line)) = found else {
            let name = |cell: Cell| {
                rows.iter()
                    .position(|&row| report.counterpart(row, cell.run) == Some(cell))
                    .map_or("", |at| &names[at])
            };
            let run = group
                .cell
                .filter(|_| report.runs.len() > 1)
                .map(|cell| format!("run {} › ", cell.run + 1))
                .unwrap_or_default();
            let count = format!(" {} ", group.count());
            let name = clip_middle(
                group.cell.map_or("outside any job", name),
                room.saturating_sub(1 + width(&run) + count.len()),
            );
            both_ends(
                Line::styled(format!(" {run}{name}"), theme::BOLD),
                Line::styled(count, theme::DIM),
                row(inner, index),
                buffer,
            );
            continue;
        };
        reader.take_if(|(own, _)| *own != log);
        let (_, lines) =
            reader.get_or_insert_with(|| (log, Lines::new(report.logs[log].buffer.clone())));
        report.logs[log].envelope.text(lines.get(line), &mut text);
        let found = app
            .searching
            .pattern()
            .and_then(|pattern| pattern.regex.find(&text))
            .map_or(0..0, |found| found.range());
        let start = text.ceil_char_boundary(found.start.saturating_sub(8));
        let spans = vec![
            Span::styled(if at == app.result { "▸" } else { " " }, theme::KEY),
            Span::styled(
                format!("{line:>5}"),
                if at == app.result && focused {
                    theme::SELECTED
                } else {
                    theme::DIM
                },
            ),
            Span::raw(format!(
                " {}{}",
                if start > 0 { "…" } else { "" },
                fit(text[start..found.start].trim_start(), room)
            )),
            Span::styled(
                fit(&text[found.clone()], room),
                theme::WARNING.patch(theme::BOLD),
            ),
            Span::raw(fit(&text[found.end..], room)),
        ];
        both_ends(
            Line::from(spans),
            Line::default(),
            row(inner, index),
            buffer,
        );
        app.layout
            .targets
            .push((row(inner, index), Target::Match(at, log, line)));
    }
}
