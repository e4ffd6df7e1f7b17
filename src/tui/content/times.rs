//! The rows of the times overlay.

use ratatui::text::{Line, Span};

use crate::render::times::{self, ESTIMATE_LEGEND};
use crate::search::times::Timing;
use crate::text::sanitized;
use crate::text::width::{clip_middle, fit, width};
use crate::tui::state::layers::TimesOverlay;
use crate::tui::theme::{PLAIN, Theme};

const ROWS_OF_EACH: usize = 8;
const BAR_WIDTH: usize = 10;

pub enum TimesRow<'a> {
    Heading(&'static str),
    Note(&'static str),
    Timed(&'a Timing),
}

pub fn rows(shown: &TimesOverlay) -> Vec<TimesRow<'_>> {
    let Some(times) = &shown.times else {
        return vec![TimesRow::Note("reading…")];
    };
    let sections = times::sections(times, ROWS_OF_EACH);
    let mut rows = Vec::new();
    for section in &sections {
        rows.push(TimesRow::Heading(section.heading));
        rows.extend(section.timings.iter().copied().map(TimesRow::Timed));
        rows.extend(section.note.map(TimesRow::Note));
    }
    if times::has_estimates(&sections) {
        rows.push(TimesRow::Note(ESTIMATE_LEGEND));
    }
    rows
}

/// The indices of the selectable rows.
pub fn timed_positions(rows: &[TimesRow]) -> Vec<usize> {
    let positions = 0..rows.len();
    positions
        .filter(|&position| matches!(rows[position], TimesRow::Timed(_)))
        .collect()
}

/// The index of the selected row.
pub fn selected_row(rows: &[TimesRow], shown: &TimesOverlay) -> Option<usize> {
    let positions = timed_positions(rows);
    positions.get(shown.selected).or(positions.last()).copied()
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
        Span::raw(format!("{:>7} ", times::time_of(timed))),
        Span::styled(format!("{bar:BAR_WIDTH$} "), theme.warning),
    ]);
    let remarks = fit(&format!("  {}", times::remarks_on(timed)), room / 3);
    let for_name = room.saturating_sub(line.width() + width(remarks.trim_end()) + 1);
    let name = clip_middle(&sanitized(&times::name_of(timed)), for_name);
    let style = if is_selected { theme.selected } else { PLAIN };
    line.extend([
        Span::styled(name, style),
        Span::styled(remarks, theme.place),
    ]);
    line
}
