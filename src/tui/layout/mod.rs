//! Computes each pane's rectangle from the state. The log has priority, and a pane with no content is hidden.

pub mod columns;
pub mod parts;

use std::cmp::Reverse;

use ratatui::layout::{Position, Rect, Size};

use crate::text::width::width;
use crate::tui::actions::Pane;
use crate::tui::content::matrix::{MatrixRow, MatrixTable, RowCells};
use crate::tui::content::{banner, detail, failures, results};
use crate::tui::state::State;
use crate::tui::state::panes::DetailRow;
use columns::{MARGINS, NARROWEST_NAMES, matrix_column_width};
use parts::{
    DetailParts, LogParts, ResultsParts, SideBySideParts, TriageParts, inside, take_bottom,
    take_left, take_top,
};

/// The detail pane leaves the log this many rows, or `FEWEST_LOG_ROWS` if the user opened the pane.
const LOG_ROWS: u16 = 12;
const FEWEST_LOG_ROWS: u16 = 5;
const FEWEST_DETAIL_ROWS: u16 = 3;
const LOG_ROWS_PER_TARGET: u16 = 10;
const FEWEST_LIST_ROWS: u16 = 4;
/// A screen with fewer rows has no header or footer.
const FEWEST_ROWS_FOR_BARS: u16 = 4;
/// A smaller body shows only the log.
const LEAST_FOR_PANES: Size = Size::new(40, 12);
/// From this width on, the list panes may go beside the log instead of above it.
const WIDE: u16 = 130;
/// From this height on, a single job's failures pane is shown by default.
const TALL: u16 = 30;
const BORDERS: usize = 2;
const USUAL_WIDTH: u16 = 40;
/// The width of the sign and the time in a row for a job or a step.
const SIGN_AND_TIME: usize = 10;
const WIDEST_LABEL: usize = 60;
const NARROWEST_MATRIX_ROW: usize = 18;
const MOST_MEASURED_ROWS: usize = 300;

#[derive(Default)]
pub struct Layout {
    pub header: Rect,
    pub body: Rect,
    pub footer: Rect,
    pub panes: Vec<PlacedPane>,
    pub log: LogParts,
    pub detail: DetailParts,
    /// The row below the detail pane, for the command that reproduces its finding.
    pub command: Rect,
}

#[derive(Clone, Copy)]
pub struct PlacedPane {
    pub pane: Pane,
    pub area: Rect,
    /// The part of `area` that scrolls.
    pub rows: Rect,
}

impl Layout {
    pub fn shows(&self, pane: Pane) -> bool {
        self.panes.iter().any(|placed| placed.pane == pane)
    }

    /// The area of a pane's rows. Empty if the pane is hidden.
    pub fn rows_of(&self, pane: Pane) -> Rect {
        let placed = self.panes.iter().find(|placed| placed.pane == pane);
        placed.map(|placed| placed.rows).unwrap_or_default()
    }

    pub fn pane_at(&self, point: Position) -> Option<Pane> {
        let placed = self
            .panes
            .iter()
            .find(|placed| placed.area.contains(point))?;
        Some(placed.pane)
    }

    fn place(&mut self, pane: Pane, area: Rect) {
        let rows = inside(area);
        self.panes.push(PlacedPane { pane, area, rows });
    }

    /// Corrects the rows of the panes that are more than a list in a border.
    fn find_rows(&mut self, state: &State) {
        for placed in &mut self.panes {
            placed.rows = match placed.pane {
                Pane::Log => self.log.rows,
                Pane::Detail => self.detail.list.rows,
                Pane::Results => ResultsParts::new(state, placed.rows).rows,
                Pane::Triage => TriageParts::new(placed.area).rows,
                Pane::SideBySide => SideBySideParts::new(state, placed.area).rows,
                _ => placed.rows,
            };
        }
    }
}

#[derive(Clone, Copy)]
struct ListPane {
    pane: Pane,
    /// The least width at which the pane is shown beside another.
    least_width: u16,
    /// The height that would show every row.
    height: u16,
}

pub fn layout(state: &State) -> Layout {
    let screen = Rect::from((Position::ORIGIN, state.screen));
    let bar_rows = u16::from(screen.height >= FEWEST_ROWS_FOR_BARS);
    let header = take_top(screen, bar_rows);
    let footer = take_bottom(header.rest, bar_rows);
    let body = footer.rest;
    let mut layout = Layout {
        header: header.taken,
        body,
        footer: footer.taken,
        ..Layout::default()
    };

    let is_large_enough =
        body.width >= LEAST_FOR_PANES.width && body.height >= LEAST_FOR_PANES.height;
    if is_large_enough && !state.panes.is_zoomed && state.view.is_some() {
        place_all_panes(state, &mut layout);
    } else {
        layout.place(Pane::Log, body);
        layout.log = LogParts::new(state, body, banner_room(body, 0));
    }
    // The log keeps its size behind such a view, and so its place.
    if state.panes.focus.fills_screen() {
        layout.panes.clear();
        layout.command = Rect::default();
        layout.place(state.panes.focus, body);
    }
    layout.find_rows(state);
    layout
}

fn place_all_panes(state: &State, layout: &mut Layout) {
    let body = layout.body;
    let command_rows = if shows_command(state) { 1 } else { 0 };
    let command = take_bottom(body, command_rows);
    layout.command = command.taken;
    let main = command.rest;

    let mut lists = wanted_lists(state, body);
    let lists_height: u16 = lists.iter().map(|list| list.height).sum();
    let are_beside = body.width >= WIDE && lists_height > body.height * 2 / 5;
    let split = if are_beside {
        take_left(main, side_width(&lists, body))
    } else {
        lists = fitting_side_by_side(lists, body.width);
        take_top(main, band_height(state, &lists, body))
    };
    let mut lists_area = split.taken;
    let mut log_area = split.rest;

    let detail_room = room_for_detail(state, log_area);
    let banner_room = banner_room(log_area, detail_room);
    if detail_room > 0 && has_content(state, Pane::Detail) {
        let rows = detail_height(state, log_area).min(detail_room);
        let below_log = take_bottom(log_area, rows);
        let mut detail_area = below_log.taken;
        log_area = below_log.rest;
        // The detail pane takes the whole width if the lists end above it.
        if are_beside && lists_height <= log_area.height {
            detail_area = take_bottom(main, rows).taken;
            lists_area.height = log_area.height;
        }
        layout.place(Pane::Detail, detail_area);
        layout.detail = DetailParts::new(state, detail_area);
    }
    layout.place(Pane::Log, log_area);
    layout.log = LogParts::new(state, log_area, banner_room);
    if are_beside {
        place_stacked(lists, lists_area, layout);
    } else {
        place_side_by_side(lists, lists_area, layout);
    }
}

fn shows_command(state: &State) -> bool {
    let command = state
        .detail_finding()
        .and_then(|finding| finding.reproduce.as_ref());
    command.is_some_and(|command| command.is_narrower)
        && !state.panes.is_hidden_by_user(Pane::Detail)
}

fn banner_room(log_area: Rect, detail_room: u16) -> banner::BannerSpace {
    banner::BannerSpace {
        columns: log_area.width.into(),
        message_rows: match log_area.height {
            ..6 => 0,
            6..12 => 1,
            _ => 2,
        },
        has_rival: detail_room == 0 && log_area.height >= 10,
    }
}

/// The most rows that the detail pane may take, whatever the cursor is on.
fn room_for_detail(state: &State, log_area: Rect) -> u16 {
    let rows = log_area.height;
    let room = match state.panes.shown_by_user.get(&Pane::Detail) {
        Some(false) => 0,
        Some(true) => rows.saturating_sub(FEWEST_LOG_ROWS).min(rows / 2),
        None => rows.saturating_sub(LOG_ROWS).min(rows * 2 / 5),
    };
    if room < FEWEST_DETAIL_ROWS { 0 } else { room }
}

fn detail_height(state: &State, log_area: Rect) -> u16 {
    let all = detail::rows(state);
    let mut rows = capped_u16(all.len());
    // A list of names is worth less than the log's lines, until the user asks for it.
    if state.panes.focus != Pane::Detail && !state.panes.is_shown_by_user(Pane::Detail) {
        let targets = all
            .iter()
            .filter(|row| matches!(row, DetailRow::Target(_)))
            .count();
        let most_targets = usize::from(log_area.height / LOG_ROWS_PER_TARGET).max(1);
        rows = capped_u16(all.len() - targets.saturating_sub(most_targets));
    }
    if detail::shows_source(state) {
        // An odd height centres the frame's line.
        let source_rows = (log_area.height / 4).clamp(5, 15) | 1;
        rows = rows.max(source_rows);
    }
    1 + rows
}

fn side_width(lists: &[ListPane], body: Rect) -> u16 {
    let usual = (body.width * 3 / 10).clamp(44, 64);
    let widest = lists.iter().map(|list| list.least_width).max();
    widest.unwrap_or(0).min(body.width * 2 / 5).max(usual)
}

fn fitting_side_by_side(lists: Vec<ListPane>, mut room: u16) -> Vec<ListPane> {
    let mut fitting = Vec::new();
    for list in lists {
        if list.least_width <= room {
            room -= list.least_width;
            fitting.push(list);
        }
    }
    fitting
}

fn band_height(state: &State, lists: &[ListPane], body: Rect) -> u16 {
    let is_asked_for = |list: &ListPane| state.panes.shown_by_user.contains_key(&list.pane);
    let most = if state.has_several_jobs() || lists.iter().any(is_asked_for) {
        body.height * 2 / 5
    } else {
        body.height / 4
    };
    let tallest = lists.iter().map(|list| list.height).max();
    tallest.unwrap_or(0).min(most)
}

fn sort_in_reading_order(lists: &mut [ListPane]) {
    lists.sort_by_key(|list| Pane::TILED.iter().position(|&pane| pane == list.pane));
}

/// Spare columns are shared by the panes other than the matrix, since those have messages and names to show.
fn place_side_by_side(mut lists: Vec<ListPane>, mut band: Rect, layout: &mut Layout) {
    sort_in_reading_order(&mut lists);
    let needed: u16 = lists.iter().map(|list| list.least_width).sum();
    let growing = lists
        .iter()
        .filter(|list| list.pane != Pane::Matrix)
        .count();
    let share = band.width.saturating_sub(needed) / capped_u16(growing).max(1);
    for (position, list) in lists.iter().enumerate() {
        let width = match list.pane {
            _ if position + 1 == lists.len() => band.width,
            Pane::Matrix => list.least_width,
            _ => list.least_width + share,
        };
        let split = take_left(band, width);
        layout.place(list.pane, split.taken);
        band = split.rest;
    }
}

/// Short panes get their full height, and the others share the rest.
fn place_stacked(mut lists: Vec<ListPane>, mut side: Rect, layout: &mut Layout) {
    lists.truncate(usize::from(side.height / FEWEST_LIST_ROWS).max(1));
    lists.sort_by_key(|list| list.height);
    let mut room = side.height;
    let mut unserved = capped_u16(lists.len());
    for list in &mut lists {
        list.height = list.height.min(room / unserved);
        room -= list.height;
        unserved -= 1;
    }
    sort_in_reading_order(&mut lists);
    // The failures' messages can use spare rows.
    let failures = lists.iter().position(|list| list.pane == Pane::Failures);
    let last = lists.len().saturating_sub(1);
    if let Some(list) = lists.get_mut(failures.unwrap_or(last)) {
        list.height += room;
    }
    for list in lists {
        let split = take_top(side, list.height);
        layout.place(list.pane, split.taken);
        side = split.rest;
    }
}

pub fn has_content(state: &State, pane: Pane) -> bool {
    let has_jobs = state.has_several_jobs();
    match pane {
        Pane::Log => true,
        Pane::Matrix => has_jobs || state.has_steps(),
        Pane::Failures => {
            let failures = &state.report().history.failures;
            match &failures[..] {
                [only] => has_jobs || only.targets.len() > 1,
                _ => !failures.is_empty(),
            }
        }
        Pane::Tests => !state.panes.tests.rows.is_empty() || !state.panes.tests.filter.is_empty(),
        Pane::Warnings => state.panes.is_shown_by_user(pane),
        Pane::Triage | Pane::SideBySide => state.panes.focus == pane,
        Pane::Results => results::are_wanted(state),
        Pane::Detail => !detail::rows(state).is_empty() || detail::shows_source(state),
    }
}

fn is_wanted(state: &State, pane: Pane, body: Rect) -> bool {
    if let Some(&chosen) = state.panes.shown_by_user.get(&pane) {
        return chosen;
    }
    let report = state.report();
    let has_jobs = state.has_several_jobs();
    let is_wide = body.width >= WIDE;
    let is_large = is_wide || body.height >= TALL;
    let has_many_steps = state.job().is_some_and(|job| job.steps.len() > 3);
    let is_useful = match pane {
        // The top line shows the runs of a lone job.
        Pane::Matrix if has_jobs => report.runs.has_several_jobs(),
        Pane::Matrix => is_wide && has_many_steps,
        Pane::Failures => has_jobs || (is_large && report.history.failures.len() > 1),
        Pane::Tests => report.runs.len() > 1,
        _ => true,
    };
    is_useful && has_content(state, pane)
}

/// The list panes to show, in order of priority for space.
fn wanted_lists(state: &State, body: Rect) -> Vec<ListPane> {
    let mut panes = vec![
        Pane::Results,
        Pane::Matrix,
        Pane::Failures,
        Pane::Tests,
        Pane::Warnings,
    ];
    panes.retain(|&pane| is_wanted(state, pane, body));
    panes.sort_by_key(|&pane| {
        let is_asked_for = pane == Pane::Results || state.panes.shown_by_user.contains_key(&pane);
        let has_focus = pane == state.panes.focus;
        let is_latest = state.panes.last_shown == Some(pane);
        Reverse((has_focus, is_latest, is_asked_for))
    });
    panes
        .into_iter()
        .map(|pane| measure(state, pane, body))
        .collect()
}

fn measure(state: &State, pane: Pane, body: Rect) -> ListPane {
    let mut least_width = USUAL_WIDTH;
    let rows = match pane {
        Pane::Matrix => {
            let table = MatrixTable::new(state);
            least_width = capped_u16(matrix_width(state, &table)).min(body.width / 2);
            table.rows.len()
        }
        Pane::Failures => failures::fewest_rows(state),
        Pane::Tests => state.panes.tests.rows.len(),
        // The results and the warnings have a fixed height, so that the log does not move as they arrive.
        _ => usize::MAX,
    };
    ListPane {
        pane,
        least_width,
        height: capped_u16(rows.max(1).saturating_add(BORDERS)),
    }
}

fn matrix_width(state: &State, table: &MatrixTable) -> usize {
    let each = matrix_column_width(state, table);
    let columns = table.headings.count() * each;
    let gap = usize::from(each == 1);
    let row_width = |row: &MatrixRow| match row {
        MatrixRow::Jobs {
            label,
            cells: RowCells::One(_),
        } => width(label).min(WIDEST_LABEL) + SIGN_AND_TIME,
        MatrixRow::Jobs { label, .. } => {
            (width(label) + gap).clamp(NARROWEST_NAMES, WIDEST_LABEL) + columns
        }
        MatrixRow::Step(row) => {
            (2 * row.depth + width(&row.step.name)).min(WIDEST_LABEL) + SIGN_AND_TIME
        }
    };
    let widest = table
        .rows
        .iter()
        .take(MOST_MEASURED_ROWS)
        .map(row_width)
        .max();
    BORDERS + MARGINS + widest.unwrap_or(0).max(NARROWEST_MATRIX_ROW)
}

/// Caps a count of columns or rows, so that sums of a few cannot overflow.
fn capped_u16(count: usize) -> u16 {
    count.min(1000) as u16
}
