//! The help, and the notes on the input, laid over the panes.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};

use super::{border, fit, position, row};
use crate::analysis::words::count;
use crate::tui::app::{App, Overlay};
use crate::tui::{keys, theme};

const HELP_COLUMN: usize = 39;

pub fn draw(app: &mut App, body: Rect, buffer: &mut Buffer) {
    let Some((overlay, scroll)) = app.overlay else {
        return;
    };
    let room = usize::from(body.width.saturating_sub(2));
    let (title, columns) = match overlay {
        Overlay::Help => ("Keys", help((room / HELP_COLUMN).clamp(1, 3))),
        Overlay::Notes => ("Notes", vec![notes(app, room)]),
    };
    let rows = columns.iter().map(Vec::len).max().unwrap_or(0);
    let each = if overlay == Overlay::Help {
        (room / columns.len()).min(HELP_COLUMN + 8)
    } else {
        room
    };
    let (width, height) = (
        (each * columns.len() + 2).min(body.width.into()) as u16,
        (rows + 2).min(body.height.into()) as u16,
    );
    let area = Rect {
        x: body.x + (body.width - width) / 2,
        y: body.y + (body.height - height) / 2,
        width,
        height,
    };

    Clear.render(area, buffer);
    let hint = if rows + 2 > height.into() {
        " j k scroll, any other key closes "
    } else {
        " any key closes "
    };
    let inner = border(true, title, Line::raw(hint), area, buffer);
    let first = scroll.min(rows.saturating_sub(inner.height.into()));
    app.overlay = Some((overlay, first));
    position(
        &(first..rows.min(first + usize::from(inner.height))),
        rows,
        area,
        buffer,
    );
    for (at, column) in columns.into_iter().enumerate() {
        let place = Rect {
            x: inner.x + (at * each) as u16,
            width: each as u16,
            ..inner
        }
        .intersection(inner);
        column
            .into_iter()
            .skip(first)
            .take(inner.height.into())
            .enumerate()
            .for_each(|(index, line)| line.render(row(place, index), buffer));
    }
}

/// The groups of keys, dealt in order into columns of about one length.
fn help(count: usize) -> Vec<Vec<Line<'static>>> {
    let rows: Vec<_> = keys::help_rows().collect();
    let groups: Vec<_> = rows.chunk_by(|a, b| a.0 == b.0).collect();
    let column = |groups: &[&[(&'static str, String, &'static str)]]| {
        let line = |(_, keys, help): &(_, String, &'static str)| {
            let keys = if keys.len() > 7 {
                keys.replace("Ctrl-", "^").replace(" Shift-Tab", "")
            } else {
                keys.clone()
            };
            Line::from(vec![
                Span::styled(format!(" {keys:7} "), theme::KEY),
                Span::raw(*help),
            ])
        };
        groups
            .iter()
            .flat_map(|group| {
                [Line::styled(format!(" {}", group[0].0), theme::BOLD)]
                    .into_iter()
                    .chain(group.iter().map(line))
            })
            .collect()
    };
    groups
        .chunks(groups.len().div_ceil(count))
        .map(column)
        .collect()
}

fn notes(app: &App, room: usize) -> Vec<Line<'static>> {
    let report = &app.update.report;
    let line = |text: String, style| {
        Line::styled(format!(" {}", fit(&text, room.saturating_sub(1))), style)
    };
    let mut lines = Vec::new();
    if let Some((log, _)) = app.here() {
        lines.push(line(
            format!(
                "{}, read as a {} log",
                report.logs[log].source, report.logs[log].provider
            ),
            theme::BOLD,
        ));
    }
    if let Some(job) = app.job() {
        lines.extend(job.note.clone().map(|note| line(note, theme::PLAIN)));
        lines.extend((job.omitted > 0).then(|| {
            line(
                format!(
                    "{} counted but not kept",
                    count(job.omitted, "more finding")
                ),
                theme::PLAIN,
            )
        }));
        if let Some(cause) = job.cause() {
            lines.push(line(
                format!(
                    "The cause, on line {}, matched the rule {}",
                    cause.line, cause.rule
                ),
                theme::PLAIN,
            ));
            lines.extend(
                cause
                    .reasons
                    .iter()
                    .map(|(points, reason)| line(format!("  {points:+4}  {reason}"), theme::DIM)),
            );
        }
    }
    for problem in report.problems.iter().take(1000) {
        lines.push(line(problem.source.clone(), theme::PLACE));
        lines.push(line(
            format!("  {}", problem.message),
            if problem.unreadable {
                theme::WARNING
            } else {
                theme::DIM
            },
        ));
    }
    lines
}
