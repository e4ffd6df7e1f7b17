//! The failures pane.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Canvas, Title, row};
use crate::model::{Failure, Kind, Recurrence, Role, Status};
use crate::render::{StatusIcon, attribution, words};
use crate::text::sanitized;
use crate::text::width::{clip_middle, end_within, fit, width};
use crate::tui::actions::Pane;
use crate::tui::content::failures::{self, FailureRow, FailureRowKind};
use crate::tui::state::State;
use crate::tui::theme::{PLAIN, Theme, sign_of};

const INDENT: &str = "   ";

const SEPARATOR: &str = " · ";
const NARROWEST_TEST: usize = 10;
const WIDEST_BASE: usize = 40;
const WIDEST_AXES: usize = 100;
const WIDEST_SUSPECT: usize = 36;
const WIDEST_PLACE: usize = 60;

pub fn draw(state: &State, area: Rect, canvas: &mut Canvas) {
    let title = Title {
        name: "Failures",
        right: Line::default(),
        has_focus: state.panes.focus == Pane::Failures,
    };
    let inner = canvas.border(title, area);
    let columns = usize::from(inner.width);
    let height = usize::from(inner.height);
    let rows = failures::rows(state, columns, height);
    let positions = state.panes.shown_rows(Pane::Failures, rows.len(), height);
    let shown = &rows[positions];
    let (Some(top), Some(bottom)) = (shown.first(), shown.last()) else {
        return canvas.put(Span::styled(" none", canvas.theme.faint), inner);
    };
    let shown_failures = top.failure..bottom.failure + 1;
    canvas.position_in_border(&shown_failures, state.report().history.failures.len(), area);

    for (index, &shown_row) in shown.iter().enumerate() {
        let line = line_of(state, shown_row, columns, canvas);
        canvas.put(line, row(inner, index));
    }
}

fn line_of(state: &State, row: FailureRow, columns: usize, canvas: &Canvas) -> Line<'static> {
    let theme = canvas.theme;
    let failure = &state.report().history.failures[row.failure];
    let is_selected = row.entry() == state.panes.failures.selected;
    let pointer = canvas.pointer(is_selected);
    let mut style = PLAIN;
    if is_selected && state.panes.focus == Pane::Failures {
        style = theme.selected;
    }
    match row.kind {
        FailureRowKind::Message { index, count } => {
            if failure.is_cause && failure.claims.is_current {
                style = style.patch(theme.strong);
            }
            let text =
                failures::message_rows(state.report(), failure, columns, count).swap_remove(index);
            let text = Span::styled(text.trim_start().to_owned(), style);
            if index == 0 {
                Line::from(vec![pointer, sign(failure, theme), " ".into(), text])
            } else {
                Line::from(vec![INDENT.into(), text])
            }
        }
        FailureRowKind::Remarks => {
            let remarks = remarks(state, failure, theme);
            let is_shortened = failures::shortened(state.report(), failure, columns).is_some();
            let test = match &failure.targets[..] {
                [only] if is_shortened => Some(&**only),
                _ => None,
            };
            line_of_remarks(remarks, test, columns, theme)
        }
        FailureRowKind::Target(target) => {
            let room = columns.saturating_sub(INDENT.len() + 1);
            let name = clip_middle(&sanitized(&failure.targets[target]), room);
            Line::from(vec![INDENT.into(), pointer, Span::styled(name, style)])
        }
    }
}

fn sign(failure: &Failure, theme: &Theme) -> Span<'static> {
    if failure.claims.history == Some(Recurrence::Fixed) {
        return Span::styled(StatusIcon::Status(Status::Passed).sign(), theme.good);
    }
    if !failure.claims.is_current {
        return Span::styled(StatusIcon::NotRerun.sign(), theme.faint);
    }
    if failure.kind == Kind::Infrastructure {
        return Span::styled(StatusIcon::Infrastructure.sign(), theme.infrastructure);
    }
    let role = if failure.is_cause {
        Role::Cause
    } else {
        Role::Error
    };
    Span::styled(sign_of(role), theme.of_role(role))
}

/// The remarks below a failure's message, most important first.
fn remarks(state: &State, failure: &Failure, theme: &Theme) -> Vec<Span<'static>> {
    let report = state.report();
    let newest = report.runs.newest_finding(failure);
    let mut remarks = Vec::new();
    if newest.is_some_and(|finding| finding.guess) {
        remarks.push(Span::styled("guess", theme.warning));
    }
    if failure.known.is_some() {
        remarks.push(Span::styled("known", theme.place));
    }
    if let Some(on_base) = attribution::on_base(report, failure) {
        let style = theme.of_base(&failure.claims);
        remarks.push(Span::styled(fit(&on_base, WIDEST_BASE), style));
    }
    if let Some(history) = failure.claims.history {
        let style = theme.of_history(history);
        let word = words::history(history, failure.claims.is_current);
        remarks.push(Span::styled(word, style));
    }
    if let Some(suspect) = failure.suspects.first() {
        let suspect = attribution::suspect_in_brief(suspect, WIDEST_SUSPECT);
        remarks.push(Span::styled(suspect, theme.place));
    }
    if report.runs.has_several_jobs() {
        remarks.push(Span::raw(words::jobs_with(report, failure)));
    }
    if failure.targets.len() > 1 {
        let targets = words::targets(failure.kind, failure.targets.len());
        remarks.push(Span::raw(targets));
    }
    if failure.claims.history.is_some() {
        remarks.push(Span::styled(words::runs_with(report, failure), theme.faint));
    }
    if let Some(only_on) = &failure.only_on {
        remarks.push(Span::styled(fit(only_on, WIDEST_AXES), theme.place));
    }
    let names_test = failure.kind == Kind::Test && !failure.targets.is_empty();
    if failure.kind != Kind::Other && !names_test {
        remarks.push(Span::styled(failure.kind.word(), theme.faint));
    }
    if let Some(location) = newest.and_then(|finding| finding.location.as_ref()) {
        let place = fit(&location.short(), WIDEST_PLACE);
        remarks.push(Span::styled(place, theme.faint));
    }
    remarks
}

/// A remark that does not fit is left out. The `test` comes last, and gets the room that is left.
fn line_of_remarks(
    remarks: Vec<Span<'static>>,
    test: Option<&str>,
    columns: usize,
    theme: &Theme,
) -> Line<'static> {
    let mut line = Line::raw(INDENT);
    let add = |line: &mut Line<'static>, remark: Span<'static>, room: usize| {
        let is_first = line.spans.len() == 1;
        let separator = Span::styled(if is_first { "" } else { SEPARATOR }, theme.faint);
        if line.width() + separator.width() + remark.width() <= room {
            line.extend([separator, remark]);
        }
    };
    let for_test = test.map_or(0, |test| width(test).min(columns / 2) + width(SEPARATOR));
    for remark in remarks {
        // A claim is worth more than the test's name.
        let is_minor = remark.style == theme.faint;
        add(
            &mut line,
            remark,
            if is_minor {
                columns.saturating_sub(for_test)
            } else {
                columns
            },
        );
    }
    let room = columns.saturating_sub(line.width() + width(SEPARATOR));
    if let Some(test) = test.filter(|test| room >= width(test).min(NARROWEST_TEST)) {
        add(
            &mut line,
            Span::raw(end_within(&sanitized(test), room)),
            columns,
        );
    }
    line
}
