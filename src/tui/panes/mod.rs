//! Drawing: which panes there are, where they go, and what is under the mouse.

mod bars;
mod failures;
mod log;
mod matrix;
mod overlay;
mod results;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};

use super::app::{App, Pane};
use super::keys::Way;
use super::theme;
use crate::analysis::{Cell, Report};
use crate::model::{self, LogId};
use crate::text::inert;
use crate::text::width::clip;

pub use log::{lines_of_row, worst_mark};
pub use matrix::Matrix;

/// From this many columns on, the panes stand beside the log and not above it.
const WIDE: u16 = 130;

/// What a row or a cell stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Job(Cell),
    /// The job, the step's place in its tree, and its lines.
    Step(Cell, usize, Option<model::Span>),
    Failure(usize),
    /// A row of the results, and its line.
    Match(usize, LogId, u64),
    Line(u64),
}

/// The last frame's geometry, and the user's wishes for the next.
#[derive(Default)]
pub struct Layout {
    pub zoomed: bool,
    /// Whether the user has shown or hidden the matrix, and the failures.
    chosen: [Option<bool>; 2],
    areas: Vec<(Pane, Rect)>,
    targets: Vec<(Rect, Target)>,
    /// The first row that each list shows.
    offsets: [usize; 4],
    pub scrollbar: Rect,
    /// The columns and rows of the log's text.
    pub text_size: (usize, usize),
}

impl Layout {
    pub fn area(&self, pane: Pane) -> Option<Rect> {
        self.areas
            .iter()
            .find(|(own, _)| *own == pane)
            .map(|(_, area)| *area)
    }

    pub fn target(&self, at: Position) -> Option<Target> {
        self.targets
            .iter()
            .rfind(|(area, _)| area.contains(at))
            .map(|(_, target)| *target)
    }

    pub fn toggle(&mut self, pane: Pane) {
        self.chosen[usize::from(pane == Pane::Failures)] = Some(self.area(pane).is_none());
        self.zoomed = false;
    }

    /// Shows each pane that has something to say, and returns the first.
    pub fn summon(&mut self, report: &Report) -> Pane {
        let has_matrix =
            report.cells().nth(1).is_some() || report.cells().any(|(_, job)| !job.steps.is_empty());
        (self.zoomed, self.chosen) = (false, [Some(has_matrix), Some(!report.failures.is_empty())]);
        if has_matrix {
            Pane::Matrix
        } else {
            Pane::Failures
        }
    }

    /// The rows of a list to show in `room`, scrolled as little as keeps `selected` in sight.
    fn window(
        &mut self,
        pane: Pane,
        rows: usize,
        selected: usize,
        room: usize,
    ) -> std::ops::Range<usize> {
        let offset = &mut self.offsets[pane as usize];
        *offset = (*offset)
            .min(selected.saturating_sub(usize::from(room > 2)))
            .max((selected + 1 + usize::from(room > 2)).saturating_sub(room));
        *offset = (*offset).min(rows.saturating_sub(room));
        *offset..rows.min(*offset + room)
    }
}

/// What the row `by` rows from a pane's selection stands for.
pub fn neighbour(app: &App, pane: Pane, by: isize) -> Option<Target> {
    match pane {
        Pane::Matrix => matrix::neighbour(app, by),
        Pane::Failures => Some(Target::Failure(
            app.failure
                .saturating_add_signed(by)
                .min(app.update.report.failures.len().checked_sub(1)?),
        )),
        Pane::Results => results::neighbour(app, by),
        Pane::Log => None,
    }
}

pub fn sideways(app: &App, way: Way) -> Option<Target> {
    matrix::sideways(app, way)
}

pub fn draw(app: &mut App, frame: &mut Frame) {
    let screen = frame.area();
    let bars = if screen.height >= 4 { 1 } else { 0 };
    let body = Rect {
        y: bars,
        height: screen.height - 2 * bars,
        ..screen
    };
    // Where the view settles may change the job, and with it the panes.
    for _ in 0..2 {
        let before = (app.cell, app.here().map(|(log, _)| log), app.blank);
        arrange(app, body);
        app.layout.text_size = log::text_size(app, app.layout.area(Pane::Log).unwrap_or_default());
        app.settle();
        if before == (app.cell, app.here().map(|(log, _)| log), app.blank) {
            break;
        }
    }
    if app.layout.area(app.focus).is_none() {
        app.focus = Pane::Log;
    }
    failures::follow_cursor(app);

    app.layout.targets.clear();
    let buffer = frame.buffer_mut();
    for (pane, area) in app.layout.areas.clone() {
        match pane {
            Pane::Log => log::draw(app, area, buffer),
            Pane::Matrix => matrix::draw(app, area, buffer),
            Pane::Failures => failures::draw(app, area, buffer),
            Pane::Results => results::draw(app, area, buffer),
        }
    }
    if bars > 0 {
        bars::header(
            app,
            Rect {
                height: 1,
                ..screen
            },
            buffer,
        );
        bars::footer(
            app,
            Rect {
                y: screen.height - 1,
                height: 1,
                ..screen
            },
            buffer,
        );
    }
    overlay::draw(app, body, buffer);
    app.abilities.limit(buffer);
}

/// The log gets the room: a pane with nothing to say stays away.
fn arrange(app: &mut App, body: Rect) {
    let (report, is_wide) = (app.report(), body.width >= WIDE);
    let has_room =
        !app.layout.zoomed && body.width >= 40 && body.height >= 12 && app.view.is_some();
    let has_jobs = report.cells().nth(1).is_some();
    let has_steps = app.job().is_some_and(|job| job.steps.len() > 3);
    let matrix = has_room && app.layout.chosen[0].unwrap_or(has_jobs || has_steps && is_wide);
    let failures = has_room
        && app.layout.chosen[1]
            .unwrap_or(report.failures.len() > usize::from(!has_jobs) && (has_jobs || is_wide));
    let second = match () {
        () if has_room && results::are_wanted(app) => Some((Pane::Results, u16::MAX)),
        () if failures => Some((Pane::Failures, failures::height(&report))),
        () => None,
    };
    let matrix = matrix.then(|| matrix::size(app));

    let mut areas = Vec::new();
    let log = if matrix.is_none() && second.is_none() {
        body
    } else if is_wide {
        let side = Rect {
            width: (body.width * 3 / 10).clamp(44, 64),
            ..body
        };
        let reserved = second.map_or(0, |(_, height)| height.min(body.height / 2));
        let upper = matrix.map_or(0, |(_, height)| {
            if second.is_some() {
                height.min(body.height - reserved)
            } else {
                body.height
            }
        });
        areas.extend(matrix.map(|_| {
            (
                Pane::Matrix,
                Rect {
                    height: upper,
                    ..side
                },
            )
        }));
        areas.extend(second.map(|(pane, _)| {
            (
                pane,
                Rect {
                    y: side.y + upper,
                    height: side.height - upper,
                    ..side
                },
            )
        }));
        Rect {
            x: side.width,
            width: body.width - side.width,
            ..body
        }
    } else {
        let wanted = matrix
            .map_or(0, |(_, height)| height)
            .max(second.map_or(0, |(_, height)| height.min(body.height * 2 / 5)));
        let band = Rect {
            height: wanted.min(body.height * 11 / 20),
            ..body
        };
        let left = matrix.map_or(0, |(width, _)| {
            if second.is_some() {
                width.clamp(22, body.width / 2 + 2)
            } else {
                body.width
            }
        });
        areas.extend(matrix.map(|_| {
            (
                Pane::Matrix,
                Rect {
                    width: left,
                    ..band
                },
            )
        }));
        areas.extend(second.map(|(pane, _)| {
            (
                pane,
                Rect {
                    x: left,
                    width: band.width - left,
                    ..band
                },
            )
        }));
        Rect {
            y: body.y + band.height,
            height: body.height - band.height,
            ..body
        }
    };
    areas.push((Pane::Log, log));
    app.layout.areas = areas;
}

/// Draws a pane's border with titles at both ends, and returns the room inside.
fn border(focused: bool, title: &str, right: Line, area: Rect, buffer: &mut Buffer) -> Rect {
    let title = Span::styled(
        format!(" {title} "),
        if focused { theme::KEY } else { theme::BOLD }
            .remove_modifier(ratatui::style::Modifier::DIM),
    );
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(if focused { theme::PLACE } else { theme::DIM });
    let block = block.title_top(right.right_aligned()).title_top(title);
    let inner = block.inner(area);
    block.render(area, buffer);
    inner
}

/// Says in a pane's bottom border which of its rows are shown, if not all are.
fn position(shown: &std::ops::Range<usize>, all: usize, area: Rect, buffer: &mut Buffer) {
    if shown.len() < all && area.height > 0 {
        let text = Line::styled(
            format!(" {}–{} of {all} ", shown.start + 1, shown.end),
            theme::DIM,
        )
        .right_aligned();
        text.render(
            Rect {
                x: area.x + 1,
                y: area.bottom() - 1,
                width: area.width.saturating_sub(2),
                height: 1,
            },
            buffer,
        );
    }
}

fn row(area: Rect, index: usize) -> Rect {
    Rect {
        y: area.y.saturating_add(index as u16),
        height: 1,
        ..area
    }
    .intersection(area)
}

/// Text from outside, made safe and cut to `columns`.
fn fit(text: &str, columns: usize) -> String {
    clip(&inert(text), columns)
}

/// Draws `left`, and `right` against the right edge over it.
fn both_ends(left: Line, right: Line, area: Rect, buffer: &mut Buffer) {
    let width = (right.width() as u16).min(area.width);
    left.render(
        Rect {
            width: area.width - width,
            ..area
        },
        buffer,
    );
    right.render(
        Rect {
            x: area.right() - width,
            width,
            ..area
        },
        buffer,
    );
}
