//! The log pane: a title, the pinned cause, numbered rows and a scrollbar with the errors on it.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget, Wrap};

use super::{Target, both_ends, fit, row};
use crate::analysis::Log;
use crate::analysis::words::{self, Look};
use crate::model::{Role, Status};
use crate::source::Activity;
use crate::text::inert;
use crate::text::width::{clip_middle, wrap};
use crate::tui::app::{App, Pane};
use crate::tui::log::Row;
use crate::tui::theme;

const STAMP: usize = "00:00:00 ".len();

fn number_width(app: &App) -> usize {
    app.here()
        .map_or(0, |(log, _)| {
            app.update.report.logs[log].buffer.extent().lines()
        })
        .to_string()
        .len()
        .max(3)
}

fn gutter_width(app: &App) -> usize {
    number_width(app) + 2 + if app.display.stamps { STAMP } else { 0 }
}

/// What stays in sight above the log: the cause, a running build's first error, or why there is no cause.
fn banner(app: &App, area: Rect) -> Vec<Line<'static>> {
    let (report, columns) = (&app.update.report, usize::from(area.width));
    let Some(job) = app.job().filter(|_| area.height >= 6) else {
        return Vec::new();
    };
    let Some(finding) = app.pinned() else {
        let why = words::explanation(&report.runs[app.cell.run], job)
            .filter(|_| report.complete && !app.blank);
        let rows = why
            .into_iter()
            .flat_map(|why| wrap(&format!(" {}", inert(&why)), columns, 2));
        return rows.map(|row| Line::styled(row, theme::WARNING)).collect();
    };
    let (look, word) = match job.status {
        Status::Running => (Look::Status(Status::Failed), "first error"),
        _ if finding.guess => (Look::Status(Status::Failed), "guess"),
        _ => (Look::of(Some(job)), finding.kind.word()),
    };
    let label = format!(" {} {word}:", look.sign());
    let label_style = if finding.guess {
        theme::WARNING.patch(theme::BOLD)
    } else {
        theme::look(look)
    };
    let rows = wrap(
        &format!("{label} {}", inert(&finding.message)),
        columns,
        if area.height >= 14 { 2 } else { 1 },
    );
    let styled = |row: String| match row.strip_prefix(&label) {
        Some(rest) => Line::from(vec![
            Span::styled(label.clone(), label_style),
            Span::styled(rest.to_owned(), theme::BOLD),
        ]),
        None => Line::from(Span::styled(format!(" {row}"), theme::BOLD)),
    };
    let mut lines: Vec<_> = rows.into_iter().map(styled).collect();
    if let Some((last, location)) = lines.last_mut().zip(finding.location.as_ref()) {
        let place = Span::styled(format!("  {}", inert(&location.short())), theme::PLACE);
        last.spans
            .extend((last.width() + place.width() <= columns).then_some(place));
    }
    lines
}

/// The area under the title and the banner.
fn rows_area(app: &App, area: Rect) -> Rect {
    let above = u16::from(area.height >= 3) + banner(app, area).len() as u16;
    Rect {
        y: area.y + above,
        height: area.height - above,
        ..area
    }
}

pub fn text_size(app: &App, area: Rect) -> (usize, usize) {
    (
        usize::from(area.width).saturating_sub(gutter_width(app) + 1),
        rows_area(app, area).height.into(),
    )
}

pub fn draw(app: &mut App, area: Rect, buffer: &mut Buffer) {
    let (report, body) = (app.report(), rows_area(app, area));
    let rows = if app.blank {
        None
    } else {
        app.with_view(|view, lens| view.rows(lens))
    }
    .unwrap_or_default();
    if area.height >= 3 {
        title(app, row(area, 0), buffer);
    }
    banner(app, area)
        .into_iter()
        .enumerate()
        .for_each(|(index, line)| line.render(row(area, index + 1), buffer));
    app.layout.scrollbar = Rect::default();
    let Some((log, _)) = app.here().filter(|_| !rows.is_empty()) else {
        let room = Rect {
            y: body.y + body.height / 3,
            ..body
        }
        .intersection(body);
        return Paragraph::new(inert(&emptiness(app)).into_owned())
            .centered()
            .wrap(Wrap { trim: true })
            .style(theme::DIM)
            .render(room, buffer);
    };

    let (log, digits) = (&report.logs[log], number_width(app));
    let cursor = app.with_view(|view, lens| view.cursor_item(lens)).flatten();
    let selection = app
        .anchor
        .zip(cursor)
        .map(|(anchor, cursor)| anchor.min(cursor.first)..=anchor.max(cursor.last));
    app.layout.scrollbar = Rect {
        x: body.right().saturating_sub(1),
        width: 1,
        ..body
    }
    .intersection(body);
    scrollbar(
        log,
        app.pinned().map(|finding| finding.line),
        rows[0].item.first..rows[rows.len() - 1].item.last + 1,
        app.layout.scrollbar,
        buffer,
    );
    for (
        index,
        Row {
            item,
            is_first,
            text,
        },
    ) in rows.into_iter().enumerate()
    {
        let is_selected = Some(item) == cursor
            || selection
                .as_ref()
                .is_some_and(|lines| lines.contains(&item.first));
        let mark = worst_mark(log, item.first..item.last + 1)
            .filter(|(_, role)| is_first && (item.fold.is_none() || *role <= Role::Error));
        let (sign, style) = match (
            mark,
            log.extent_at(item.first)
                .filter(|extent| extent.role <= Role::Error),
        ) {
            (Some((_, role)), _) => theme::role(role),
            (None, Some(extent)) => (
                "│",
                theme::role(extent.role)
                    .1
                    .remove_modifier(ratatui::style::Modifier::BOLD),
            ),
            (None, None) => (" ", theme::PLAIN),
        };
        let number = if is_first {
            format!("{:>digits$}", item.first)
        } else {
            " ".repeat(digits)
        };
        let number_style = match (is_selected, app.focus) {
            (true, Pane::Log) => theme::SELECTED,
            (true, _) => theme::BOLD,
            (false, _) => theme::DIM,
        };
        let mut spans = vec![
            Span::styled(number, number_style),
            Span::styled(sign, style),
            Span::raw(" "),
        ];
        if app.display.stamps {
            let time = app
                .view
                .as_mut()
                .filter(|_| is_first)
                .and_then(|view| log.envelope.time(view.lines.get(item.first)));
            let clock = time.map(|time| time as u64).map(|time| {
                format!(
                    "{:02}:{:02}:{:02}",
                    time / 3600 % 24,
                    time / 60 % 60,
                    time % 60
                )
            });
            spans.push(Span::styled(
                format!("{:STAMP$}", clock.unwrap_or_default()),
                theme::DIM,
            ));
        }
        spans.extend(text.spans);
        let place = Rect {
            width: body.width.saturating_sub(1),
            ..row(body, index)
        };
        Line::from(spans).render(place, buffer);
        app.layout.targets.push((place, Target::Line(item.first)));
    }
}

/// Why there are no rows.
fn emptiness(app: &App) -> String {
    let (report, sources) = (&app.update.report, &app.update.sources);
    let Some((id, _)) = app.here() else {
        return sources.doing.clone().unwrap_or("reading…".into());
    };
    let log = &report.logs[id];
    match (&app.filter, log.activity) {
        _ if app.blank => app
            .job()
            .and_then(|job| job.note.clone())
            .unwrap_or("The input has no lines of this job.".into()),
        (Some(filter), _) if matches!(filter.search.progress(id, log), (done, all) if done < all) => {
            "searching…".into()
        }
        (Some(filter), _) if filter.pattern.is_none() => "Nothing is new.".into(),
        (Some(_), _) => "No line matches.".into(),
        (_, Activity::Deferred) => "fetching…".into(),
        (_, Activity::Writing | Activity::Quiet) => app
            .job()
            .and_then(|job| job.note.clone())
            .unwrap_or("No output yet.".into()),
        _ if report.complete => "This log is empty.".into(),
        _ => "reading…".into(),
    }
}

fn title(app: &App, area: Rect, buffer: &mut Buffer) {
    let (rule, name_style) = if app.focus == Pane::Log {
        (theme::PLACE, theme::KEY)
    } else {
        (theme::DIM, theme::BOLD)
    };
    let Some((log, line)) = app.here() else {
        return;
    };
    let (report, own) = (&app.update.report, &app.update.report.logs[log]);
    let lines = own.buffer.extent().lines();
    let job = app
        .job()
        .filter(|job| app.blank || job.holds(log, line.min(own.lines)) || lines == 0);
    let path = job.map_or(vec!["outside any job".into()], |job| {
        let rows = report.rows();
        let name = rows
            .iter()
            .position(|&cell| report.counterpart(cell, app.cell.run) == Some(app.cell))
            .map(|at| words::short_names(report, &rows).swap_remove(at));
        let steps = job
            .steps_at(log, line.min(own.lines))
            .into_iter()
            .filter(|_| !app.blank)
            .map(|step| fit(&step.name, 50));
        name.into_iter().chain(steps).collect()
    });

    let mut right = Vec::new();
    if let Some(filter) = &app.filter {
        let shown = words::count(filter.search.count(report, filter.span(log)), "line");
        right.push(Span::styled(
            format!(" {}: {shown} ", fit(&filter.label, 24)),
            theme::MATCH,
        ));
    }
    if app.is_live() && app.is_running() && !app.blank {
        right.push(match (app.following, lines.saturating_sub(app.paused_at)) {
            (true, _) => Span::styled(" following ", theme::GOOD),
            (false, new) => Span::styled(
                format!(" paused, {} ", words::count(new, "new line")),
                theme::MATCH,
            ),
        });
    }
    let column = app
        .view
        .as_ref()
        .filter(|view| view.left > 0)
        .map(|view| format!(" column {} ·", view.left + 1))
        .unwrap_or_default();
    right.extend(
        (!app.blank && lines > 0)
            .then(|| Span::styled(format!("{column} {line} / {lines} "), theme::PLAIN)),
    );
    right.push(Span::styled("─", rule));
    let right = Line::from(right);
    let name = clip_middle(
        &path.join(" › "),
        usize::from(area.width).saturating_sub(right.width() + 4),
    );
    let left = vec![
        Span::styled("─", rule),
        Span::styled(format!(" {name} "), name_style),
        Span::styled("─".repeat(area.width.into()), rule),
    ];
    both_ends(Line::from(left), right, area, buffer);
}

/// The lines that a row of the scrollbar stands for.
pub fn lines_of_row(lines: u64, rows: u16, row: u16) -> Range<u64> {
    let start = |row: u16| 1 + lines * u64::from(row) / u64::from(rows.max(1));
    start(row)..start(row + 1).max(start(row) + 1)
}

pub fn worst_mark(log: &Log, lines: Range<u64>) -> Option<(u64, Role)> {
    let from = &log.marks[log.marks.partition_point(|(line, _)| *line < lines.start)..];
    from[..from.partition_point(|(line, _)| *line < lines.end)]
        .iter()
        .copied()
        .min_by_key(|(_, role)| *role)
}

fn scrollbar(log: &Log, cause: Option<u64>, shown: Range<u64>, area: Rect, buffer: &mut Buffer) {
    let all = log.buffer.extent().lines();
    for index in (0..area.height).filter(|_| shown.end - shown.start < all) {
        let lines = lines_of_row(all, area.height, index);
        let is_thumb = lines.start < shown.end && shown.start < lines.end;
        let (sign, style) = match worst_mark(log, lines.clone()).map(|(_, role)| role) {
            Some(Role::Cause) if cause.is_some_and(|line| lines.contains(&line)) => {
                ("◆", theme::ERROR)
            }
            Some(Role::Cause | Role::Error) => ("■", theme::role(Role::Error).1),
            _ if is_thumb => ("┃", theme::PLAIN),
            Some(Role::Warning) => ("·", theme::WARNING),
            _ => ("│", theme::DIM),
        };
        Span::styled(sign, style).render(row(area, index.into()), buffer);
    }
}
