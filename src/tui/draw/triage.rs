//! The triage view: the table, and below it the selected failure in full.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Canvas, Title, row};
use crate::model::Failure;
use crate::render::paint::StyledRow;
use crate::render::triage::{self as report, table};
use crate::render::{attribution, words};
use crate::text::sanitized;
use crate::text::width::{fit, wrap};
use crate::tui::actions::Pane;
use crate::tui::content::triage::{selected_failure, text_row_count, text_rows};
use crate::tui::layout::parts::TriageParts;
use crate::tui::state::State;
use crate::tui::theme::{PLAIN, Theme};

const MOST_MESSAGE_ROWS: usize = 2;

pub fn draw(state: &State, area: Rect, canvas: &mut Canvas) {
    let theme = canvas.theme;
    let triage = &state.panes.triage;
    let parts = TriageParts::new(area);
    let name = match &*triage.filter {
        "" => table::summary(state.report()),
        text => format!(
            "{} of {} failures with {text}",
            triage.rows.len(),
            state.report().history.failures.len()
        ),
    };
    let title = Title {
        name: &name,
        right: Line::raw(format!(" {} ", triage.order.words())),
        has_focus: true,
    };
    canvas.rule(title, parts.title);
    canvas.put(
        line_of(canvas.pointer(false), triage.table.heading(), theme),
        parts.heading,
    );

    let shown = state.panes.shown_rows(
        Pane::Triage,
        text_row_count(state),
        parts.rows.height.into(),
    );
    let rows = text_rows(state).enumerate();
    let visible =
        Vec::from_iter(rows.filter(|(_, rows)| rows.start < shown.end && shown.start < rows.end));
    for (position, text_rows) in &visible {
        let styled_rows = triage.table.rows(state.report(), &triage.rows[*position]);
        for (text_row, styled) in text_rows.clone().zip(styled_rows) {
            let is_selected = *position == triage.selected && text_row == text_rows.start;
            let mut line = line_of(canvas.pointer(is_selected), styled, theme);
            if is_selected {
                // The mark and the count. A reversed sparkline would be upside down.
                for span in &mut line.spans[1..=2] {
                    span.style = span.style.patch(theme.selected);
                }
            }
            if shown.contains(&text_row) {
                canvas.put(line, row(parts.rows, text_row - shown.start));
            }
        }
    }

    let (Some((top, _)), Some((bottom, _))) = (visible.first(), visible.last()) else {
        return canvas.put(Span::styled("   none", theme.faint), parts.rows);
    };
    let mut right = canvas.position(&(*top..bottom + 1), triage.rows.len());
    if let Some(remark) = report::unexplained(state.report()) {
        right
            .spans
            .insert(0, Span::styled(format!(" {remark} "), theme.warning));
    }
    let title = Title {
        name: "Failure",
        right,
        has_focus: false,
    };
    canvas.rule(title, parts.detail.title);
    if let Some(failure) = selected_failure(state) {
        let lines = detail(state, failure, parts.detail.rows.width.into());
        for (index, line) in lines.into_iter().enumerate() {
            canvas.put(line, row(parts.detail.rows, index));
        }
    }
}

fn line_of(pointer: Span<'static>, styled: StyledRow, theme: &Theme) -> Line<'static> {
    let mut line = Line::from(pointer);
    for (style, text) in styled {
        line.push_span(Span::styled(text, theme.of_text_style(style)));
    }
    line
}

/// The most important first, since a small screen shows only a few.
fn detail(state: &State, failure: &Failure, columns: usize) -> Vec<Line<'static>> {
    let report = state.report();
    let theme = &state.settings.theme;
    let room = columns.saturating_sub(1);
    let message = wrap(&sanitized(&failure.message), room, MOST_MESSAGE_ROWS);
    let mut lines = Vec::from_iter(
        message
            .iter()
            .map(|row| Line::styled(format!(" {row}"), theme.strong)),
    );
    let mut add = |label: &str, text: String, style| {
        let label = format!(" {label:5} ");
        let text = fit(&text, columns.saturating_sub(label.len()));
        lines.push(Line::from(vec![
            Span::styled(label, theme.faint),
            Span::styled(text, style),
        ]));
    };
    if let Some(known) = attribution::known(failure) {
        add("known", known, PLAIN);
    }
    let mut suspects = failure.suspects.iter().map(attribution::suspect);
    if let Some(strongest) = suspects.next() {
        add("with", strongest, theme.place);
    }
    let rate = failure.rate;
    let jobs = format!("{} of the {} that got that far", rate.failed, rate.of);
    add(
        "jobs",
        format!("{jobs}, in {}", words::runs_with(report, failure)),
        PLAIN,
    );
    if let Some(since) = attribution::since(report, failure) {
        add("since", since, PLAIN);
    }
    let newest = report.runs.newest_finding(failure);
    if let Some(location) = newest.and_then(|newest| newest.location.as_ref()) {
        add("at", location.to_string(), theme.place);
    }
    for suspect in suspects {
        add("with", suspect, theme.place);
    }
    lines
}
