//! The rows of the times overlay: a job's slowest steps and its longest silences.

use ratatui::text::{Line, Span};

use crate::engine::Report;
use crate::line::Position;
use crate::model::{DiagnosedJob, Step};
use crate::search::silences::Silence;
use crate::text::duration;
use crate::text::width::fit;
use crate::tui::state::layers::{Silences, Times};
use crate::tui::theme::{PLAIN, Theme};

const MOST_STEPS: usize = 8;
const BAR_WIDTH: usize = 10;

pub enum TimesRow {
    Heading(&'static str),
    Note(&'static str),
    Timed(Timing),
}

pub struct Timing {
    pub seconds: f64,
    pub text: String,
    /// `None` for a step that has no lines.
    pub place: Option<Position>,
}

pub fn rows(report: &Report, times: &Times) -> Vec<TimesRow> {
    let mut rows = vec![TimesRow::Heading("Slowest steps")];
    let steps = report
        .runs
        .job(times.cell)
        .map(slowest_steps)
        .unwrap_or_default();
    if steps.is_empty() {
        rows.push(TimesRow::Note("this job has no timed steps"));
    }
    rows.extend(steps.into_iter().map(TimesRow::Timed));

    rows.push(TimesRow::Heading("Longest silences, each after a line"));
    match &times.silences {
        Silences::Pending => rows.push(TimesRow::Note("reading…")),
        Silences::Unknown => rows.push(TimesRow::Note("this job's lines have no timestamps")),
        Silences::Longest(silences) if silences.is_empty() => {
            rows.push(TimesRow::Note("none lasts a second"))
        }
        Silences::Longest(silences) => {
            for silence in silences {
                rows.push(TimesRow::Timed(timed_silence(report, silence)));
            }
        }
    }
    rows
}

fn timed_silence(report: &Report, silence: &Silence) -> Timing {
    let Position { log, line } = silence.after;
    let text = report.logs[log].text(line);
    Timing {
        seconds: silence.seconds,
        text: format!("{line}: {}", text.trim()),
        place: Some(silence.after),
    }
}

/// Only the innermost timed steps are listed, since a parent's time includes theirs.
fn slowest_steps(job: &DiagnosedJob) -> Vec<Timing> {
    let mut timed = Vec::new();
    for step in Step::walk(&job.steps) {
        if let Some(seconds) = step.seconds
            && step.steps.iter().all(|inner| inner.seconds.is_none())
        {
            timed.push(Timing {
                seconds,
                text: step.name.clone(),
                place: step.span.map(Position::start_of),
            });
        }
    }
    timed.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    timed.truncate(MOST_STEPS);
    timed
}

/// The indices of the selectable rows.
pub fn timed_positions(rows: &[TimesRow]) -> Vec<usize> {
    let positions = 0..rows.len();
    positions
        .filter(|&position| matches!(rows[position], TimesRow::Timed(_)))
        .collect()
}

/// The index of the selected row.
pub fn selected_row(rows: &[TimesRow], times: &Times) -> Option<usize> {
    timed_positions(rows).get(times.selected).copied()
}

pub fn lines(
    rows: &[TimesRow],
    selected_row: Option<usize>,
    room: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let mut longest = f64::MIN_POSITIVE;
    for row in rows {
        if let TimesRow::Timed(timed) = row {
            longest = longest.max(timed.seconds);
        }
    }

    let mut lines = Vec::new();
    for (position, row) in rows.iter().enumerate() {
        let is_selected = selected_row == Some(position);
        let line = match row {
            TimesRow::Heading(text) => Line::styled(format!(" {text}"), theme.strong),
            TimesRow::Note(text) => Line::styled(format!("   {text}"), theme.faint),
            TimesRow::Timed(timed) => timed_line(timed, longest, is_selected, room, theme),
        };
        lines.push(line);
    }
    lines
}

/// The bar is full for a time of `longest` seconds.
fn timed_line(
    timed: &Timing,
    longest: f64,
    is_selected: bool,
    room: usize,
    theme: &Theme,
) -> Line<'static> {
    let pointer = if is_selected { "▸" } else { " " };
    let bar_length = (timed.seconds / longest * BAR_WIDTH as f64).round();
    let bar = "■".repeat(bar_length as usize);
    let mut line = Line::from(vec![
        Span::styled(pointer, theme.key),
        Span::raw(format!("{:>7} ", duration(timed.seconds))),
        Span::styled(format!("{bar:BAR_WIDTH$} "), theme.warning),
    ]);
    let text = fit(&timed.text, room.saturating_sub(line.width() + 1));
    let style = if is_selected { theme.selected } else { PLAIN };
    line.push_span(Span::styled(text, style));
    line
}
