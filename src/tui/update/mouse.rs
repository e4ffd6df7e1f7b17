//! Mouse input: the wheel, clicks and drags, and what is under the pointer.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position as Point;

use super::jumps::choose;
use super::{navigate, overlay, panes};
use crate::line::Position;
use crate::tui::actions::{Direction, Move, Pane};
use crate::tui::content::matrix::MatrixTable;
use crate::tui::content::results::Results;
use crate::tui::content::{self, Choice, detail, failures, triage};
use crate::tui::layout::columns::Columns;
use crate::tui::layout::parts::lines_of_scrollbar_row;
use crate::tui::layout::{Layout, layout};
use crate::tui::state::State;
use crate::tui::state::panes::DetailRow;

const WHEEL_ROWS: isize = 3;

pub fn handle(state: &mut State, mouse: MouseEvent) {
    use MouseEventKind::{Down, Drag, ScrollDown, ScrollLeft, ScrollRight, ScrollUp};
    let layout = layout(state);
    let point = Point::new(mouse.column, mouse.row);
    let direction = if matches!(mouse.kind, ScrollDown | ScrollRight) {
        Direction::Forward
    } else {
        Direction::Back
    };
    if state.overlay.is_some() {
        match mouse.kind {
            ScrollDown | ScrollUp => overlay::move_in(state, Move::Line(direction)),
            Down(MouseButton::Left) => overlay::click(state, &layout, point),
            _ => {}
        }
        return;
    }
    let Some(pane) = layout.pane_at(point) else {
        return;
    };
    match mouse.kind {
        ScrollDown | ScrollUp => wheel(state, pane, direction),
        ScrollLeft | ScrollRight if pane == Pane::Log => {
            panes::move_in(state, pane, Move::Sideways(direction))
        }
        Down(MouseButton::Left) | Drag(MouseButton::Left)
            if pane == Pane::Log && layout.log.scrollbar.contains(point) =>
        {
            click_on_scrollbar(state, &layout, point);
        }
        Down(MouseButton::Left) => click(state, pane, choice_at(state, &layout, point)),
        Drag(MouseButton::Left) if pane == Pane::Log => {
            if state.selection_anchor.is_none() {
                state.selection_anchor = state.cursor().map(|here| here.line);
            }
            choose(state, choice_at(state, &layout, point));
        }
        _ => {}
    }
}

fn wheel(state: &mut State, pane: Pane, direction: Direction) {
    if pane != Pane::Log {
        state.panes.focus = pane;
        return panes::move_in(state, pane, Move::Line(direction));
    }
    navigate::set_manual(state);
    state.move_view(|view, context| view.scroll(context, direction.sign() * WHEEL_ROWS));
    navigate::select_job_of_cursor(state);
}

/// A click opens a fold, and also a row that is already selected.
fn click(state: &mut State, pane: Pane, choice: Option<Choice>) {
    let had_focus = state.panes.focus == pane;
    let mut opens = match choice {
        Some(Choice::Job(cell)) => had_focus && cell == state.cell,
        Some(Choice::Failure(entry)) => had_focus && entry == state.panes.failures.selected,
        Some(Choice::Triaged(row)) => row == state.panes.triage.selected,
        Some(Choice::Warning(row)) => had_focus && row == state.panes.warnings.selected,
        Some(Choice::Aligned(row)) => state
            .side_by_side
            .as_ref()
            .is_some_and(|view| view.cursor == row),
        Some(Choice::Detail(row)) => matches!(row, DetailRow::Library { .. } | DetailRow::Rival),
        _ => false,
    };
    state.panes.focus = pane;
    state.selection_anchor = None;
    choose(state, choice);
    if let Some(Choice::Line(_)) = choice {
        let item = state.cursor_item();
        opens = item.is_some_and(|item| item.fold.is_some());
    }
    if opens {
        panes::open_selected(state);
    }
}

/// A click on a mark goes to its error.
fn click_on_scrollbar(state: &mut State, layout: &Layout, point: Point) {
    let bar = layout.log.scrollbar;
    let pointed = state.read_view(|view, context| {
        let lines =
            lines_of_scrollbar_row(&context.scrollable_lines(), bar.height, point.y - bar.y);
        let line = match context.log.worst_mark(lines.clone()) {
            Some(mark) => mark.line,
            None => lines.start,
        };
        Position {
            log: view.log,
            line,
        }
    });
    if let Some(pointed) = pointed {
        navigate::jump_to_line(state, pointed);
    }
}

fn choice_at(state: &State, layout: &Layout, point: Point) -> Option<Choice> {
    let pane = layout.pane_at(point)?;
    let area = layout.rows_of(pane);
    if !area.contains(point) {
        return None;
    }
    let on_screen = usize::from(point.y - area.y);
    let height = usize::from(area.height);
    let row_among = |count: usize| state.panes.shown_rows(pane, count, height).nth(on_screen);
    match pane {
        Pane::Log if state.job_has_no_lines => None,
        Pane::Log => {
            let line = state.read_view(|view, context| view.line_on_row(context, on_screen))?;
            line.map(Choice::Line)
        }
        Pane::Matrix => {
            let table = MatrixTable::new(state);
            let column = Columns::of_matrix(state, &table, area).at(area, point.x);
            let row = row_among(table.rows.len())?;
            table.choice(row, column.unwrap_or(table.selected_column))
        }
        Pane::Failures => {
            let rows = failures::rows(state, area.width.into(), height);
            let row = row_among(rows.len())?;
            Some(Choice::Failure(rows[row].entry()))
        }
        Pane::Tests => {
            let column = Columns::of_tests(state, area).at(area, point.x);
            Some(Choice::Test {
                row: row_among(state.panes.tests.rows.len())?,
                run: column.unwrap_or(content::selected_test_run(state)),
            })
        }
        Pane::Results => {
            let results = Results::new(state)?;
            results.choice(row_among(results.row_count())?)
        }
        Pane::Warnings => row_among(state.panes.warnings.rows.len()).map(Choice::Warning),
        Pane::Triage => triage::choice_at(state, row_among(triage::text_row_count(state))?),
        Pane::SideBySide => {
            row_among(state.side_by_side.as_ref()?.row_count()).map(Choice::Aligned)
        }
        Pane::Detail => {
            let rows = detail::rows(state);
            let row = row_among(rows.len())?;
            Some(Choice::Detail(rows[row]))
        }
    }
}
