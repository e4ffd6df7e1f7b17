//! The failures pane: each different error once, with where and since when it occurs.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::{Target, border, fit, position, row};
use crate::analysis::words::{self, Look};
use crate::analysis::{Cell, Report};
use crate::model::{Failure, Kind, Role, Status};
use crate::text::inert;
use crate::text::width::wrap;
use crate::tui::app::{App, Pane};
use crate::tui::theme;

const ROWS_EACH: usize = 2;

pub fn height(report: &Report) -> u16 {
    (report.failures.len().clamp(1, 500) * ROWS_EACH) as u16 + 2
}

/// Selects the failure that the log's cursor is on.
pub fn follow_cursor(app: &mut App) {
    let signature = app
        .finding_here()
        .map(|(finding, _)| finding.signature)
        .filter(|_| app.focus != Pane::Failures);
    let at = signature.and_then(|signature| {
        app.update
            .report
            .failures
            .iter()
            .position(|failure| failure.signature == signature)
    });
    app.failure = at
        .unwrap_or(app.failure)
        .min(app.update.report.failures.len().saturating_sub(1));
}

pub fn draw(app: &mut App, area: Rect, buffer: &mut Buffer) {
    let (report, focused) = (app.report(), app.focus == Pane::Failures);
    let inner = border(focused, "Failures", Line::default(), area, buffer);
    let (rows, columns) = (usize::from(inner.height), usize::from(inner.width));
    let shown = app.layout.window(
        Pane::Failures,
        report.failures.len(),
        app.failure,
        (rows / ROWS_EACH).max(1),
    );
    position(&shown, report.failures.len(), area, buffer);
    if report.failures.is_empty() {
        Line::styled(" none", theme::DIM).render(row(inner, 0), buffer);
    }
    // Spare rows go to the messages.
    let (message_rows, mut index) = ((rows / shown.len().max(1)).clamp(ROWS_EACH, 4) - 1, 0);
    for at in shown {
        let (failure, is_selected) = (&report.failures[at], at == app.failure);
        let look = if failure.kind == Kind::Infrastructure {
            Look::Infrastructure
        } else {
            Look::Status(Status::Failed)
        };
        let sign_style = if failure.is_cause {
            theme::look(look)
        } else {
            theme::role(Role::Error).1
        };
        let style = match (is_selected && focused, failure.is_cause) {
            (true, _) => theme::SELECTED,
            (false, true) => theme::BOLD,
            (false, false) => theme::PLAIN,
        };
        let message = wrap(
            &format!("  {}", inert(&failure.message)),
            columns.saturating_sub(1),
            message_rows,
        );
        let mut lines: Vec<_> = message
            .iter()
            .map(|text| Line::from(vec!["   ".into(), Span::styled(text.trim_start(), style)]))
            .collect();
        lines[0].spans[0] = " ".into();
        lines[0].spans.splice(
            ..0,
            [
                Span::styled(if is_selected { "▸" } else { " " }, theme::KEY),
                Span::styled(look.sign(), sign_style),
            ],
        );
        for line in lines.into_iter().chain([facts(&report, failure, columns)]) {
            line.render(row(inner, index), buffer);
            app.layout
                .targets
                .push((row(inner, index), Target::Failure(at)));
            index += 1;
        }
    }
}

/// As many as fit, the most telling first.
fn facts(report: &Report, failure: &Failure, columns: usize) -> Line<'static> {
    let finding = failure.seen.last().and_then(|seen| {
        report
            .job(Cell {
                run: seen.run,
                job: seen.job,
            })?
            .findings
            .get(seen.finding)
    });
    let dim = |text: String| Span::styled(text, theme::DIM);
    let facts = [
        finding
            .filter(|finding| finding.guess)
            .map(|_| Span::styled("guess", theme::WARNING)),
        failure
            .history
            .map(|history| Span::styled(words::history(history), theme::history(history))),
        report
            .cells()
            .nth(1)
            .map(|_| Span::raw(words::jobs_with(report, failure))),
        failure.history.map(|_| dim(words::runs_with(failure))),
        failure
            .only_on
            .as_ref()
            .map(|only_on| Span::styled(fit(only_on, 100), theme::PLACE)),
        (failure.kind != Kind::Other).then(|| dim(failure.kind.word().into())),
        finding
            .and_then(|finding| finding.location.as_ref())
            .map(|location| dim(fit(&location.short(), 60))),
    ];
    let mut line = Line::raw("   ");
    for fact in facts.into_iter().flatten() {
        let separator = dim(if line.spans.len() > 1 { " · " } else { "" }.into());
        if line.width() + separator.width() + fact.width() <= columns {
            line.spans.extend([separator, fact]);
        }
    }
    line
}
