//! The pane of a search's matches, and their history over the runs.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Canvas, Title, row};
use crate::line::Position;
use crate::render::words::run_name;
use crate::text::count;
use crate::text::width::{clip_distinct, fit, width};
use crate::tui::actions::Pane;
use crate::tui::content::JobNames;
use crate::tui::content::results::{ResultRow, Results};
use crate::tui::layout::parts::ResultsParts;
use crate::tui::log::LogReader;
use crate::tui::state::State;
use crate::tui::state::search::JobMatches;
use crate::tui::styled_text::StyledText;

/// How much text is kept before the match in a line that does not fit.
const CONTEXT_COLUMNS: usize = 8;
/// The spaces in a heading: one before it, and one on each side of its count.
const HEADING_SPACES: usize = 3;

pub fn draw(state: &State, area: Rect, canvas: &mut Canvas) {
    let Some(results) = Results::new(state) else {
        return;
    };
    let theme = canvas.theme;
    let has_focus = state.panes.focus == Pane::Results;
    let jobs = results.groups.iter().filter(|group| group.cell.is_some());
    let jobs = count(jobs.count(), "job");
    let title = Title {
        name: "Matches",
        right: Line::raw(format!(" {} in {jobs} ", results.matches())),
        has_focus,
    };
    let inner = canvas.border(title, area);
    let ResultsParts {
        history,
        rows: inner,
    } = ResultsParts::new(state, inner);
    draw_history(&results, history, canvas);
    let room = usize::from(inner.width);
    let shown = state
        .panes
        .shown_rows(Pane::Results, results.row_count(), inner.height.into());
    canvas.position_in_border(&shown, results.row_count(), area);

    let rows = Vec::from_iter(shown.clone().map(|position| results.row(position)));
    let groups = rows.iter().filter_map(|row| match row {
        Some(ResultRow::Heading(group)) => Some(*group),
        _ => None,
    });
    let mut headings = headings(state, groups, room).into_iter();
    let mut reader: Option<LogReader> = None;
    for (index, (position, result)) in shown.zip(rows).enumerate() {
        match result {
            Some(ResultRow::Heading(group)) => {
                let heading = headings.next().unwrap_or_default();
                let name = Line::styled(format!(" {heading}"), theme.strong);
                let matches = Line::styled(format!(" {} ", group.matches), theme.faint);
                canvas.both_ends(name, matches, row(inner, index));
            }
            Some(ResultRow::Match(place)) => {
                let text = read_line(state, place, &mut reader);
                let is_selected = position == state.panes.selected_result;
                let number_style = if is_selected && has_focus {
                    theme.selected
                } else {
                    theme.faint
                };
                let number = Span::styled(format!("{:>5}", place.line), number_style);
                let mut line = Line::from(vec![canvas.pointer(is_selected), number, " ".into()]);
                let columns = room.saturating_sub(line.width());
                line.extend(around_match(state, text.trim_start(), columns).spans);
                canvas.put(line, row(inner, index));
            }
            None => {}
        }
    }
}

/// The sparkline has a row of its own, and the first and last run are below it.
fn draw_history(results: &Results, area: Rect, canvas: &mut Canvas) {
    let room = usize::from(area.width).saturating_sub(2);
    if !area.is_empty()
        && let Some(history) = results.history(room)
    {
        let sparkline = Line::styled(format!(" {}", history.sparkline), canvas.theme.warning);
        canvas.put(sparkline, row(area, 0));
        canvas.put(
            Line::raw(format!(" {}", fit(&history.summary, room))),
            row(area, 1),
        );
    }
}

/// `reader` is reused while consecutive lines come from the same log.
fn read_line(state: &State, place: Position, reader: &mut Option<LogReader>) -> String {
    let log = &state.report().logs[place.log];
    let reader = match reader {
        Some(reader) if reader.is_of(log) => reader,
        _ => reader.insert(LogReader::new(log)),
    };
    let with_envelope = state.search.active.as_ref().and_then(|active| {
        let find = |raw: &[u8]| active.pattern.with_matching_envelope(&log.envelope, raw);
        reader.with_raw(place.line, find)
    });
    with_envelope.unwrap_or_else(|| reader.text(log, place.line))
}

/// A "run › job" heading for each group. Only the job's name is clipped to fit.
fn headings<'a>(
    state: &State,
    groups: impl Iterator<Item = &'a JobMatches>,
    room: usize,
) -> Vec<String> {
    let report = state.report();
    let jobs = JobNames::new(report);
    let mut headings = Vec::new();
    let mut names = Vec::new();
    let mut beside_names = 0;
    for group in groups {
        let run = match group.cell {
            Some(cell) if report.runs.len() > 1 => format!("{} › ", run_name(report, cell.run)),
            _ => String::new(),
        };
        let name = match group.cell {
            Some(cell) => jobs.get(cell),
            None => "outside any job",
        };
        let digits = group.matches.to_string().len();
        beside_names = beside_names.max(width(&run) + digits + HEADING_SPACES);
        headings.push(run);
        names.push(name.to_owned());
    }
    let names = clip_distinct(&names, room.saturating_sub(beside_names));
    for (heading, name) in headings.iter_mut().zip(names) {
        heading.push_str(&name);
    }
    headings
}

fn around_match(state: &State, text: &str, columns: usize) -> Line<'static> {
    let theme = &state.settings.theme;
    let mut styled = StyledText::plain(text.to_owned());
    let mut clip = styled.clip_to(columns);
    if let Some(active) = &state.search.active
        && let Some(matched) = active.pattern.regex.find(text)
    {
        styled.paint(matched.range(), theme.warning.patch(theme.strong));
        if width(&text[..matched.end()]) >= columns && matched.start() > CONTEXT_COLUMNS {
            clip.bytes.start = text.ceil_char_boundary(matched.start() - CONTEXT_COLUMNS);
            clip.prefix = "…";
        }
    }
    styled.row(clip, theme.faint)
}
