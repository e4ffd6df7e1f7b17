//! Draws the state into a buffer without changing the state. `Canvas` has the borders and titles that panes share.

mod detail;
mod failures;
mod footer;
mod header;
mod log;
mod results;
mod side_by_side;
mod tables;
mod triage;
mod warnings;

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use crate::text::sanitized;
use crate::text::width::clip_middle;
use crate::tui::actions::{Action, Direction, Move, Pane};
use crate::tui::content::overlay::OverlayContent;
use crate::tui::keymap::Keymap;
use crate::tui::layout::Layout;
use crate::tui::layout::parts::{OverlayParts, inside, take_bottom, take_left};
use crate::tui::state::State;
use crate::tui::state::layers::Overlay;
use crate::tui::theme::{PLAIN, Theme};

pub fn draw(state: &State, layout: &Layout, buffer: &mut Buffer) {
    let theme = &state.settings.theme;
    let canvas = &mut Canvas { buffer, theme };
    for placed in &layout.panes {
        canvas.theme = match placed.pane {
            Pane::Log | Pane::Detail => state.job_theme(),
            _ => theme,
        };
        match placed.pane {
            Pane::Log => log::draw(state, &layout.log, canvas),
            Pane::Matrix => tables::draw_matrix(state, placed.area, canvas),
            Pane::Failures => failures::draw(state, placed.area, canvas),
            Pane::Tests => tables::draw_tests(state, placed.area, canvas),
            Pane::Warnings => warnings::draw(state, placed.area, canvas),
            Pane::Triage => triage::draw(state, placed.area, canvas),
            Pane::SideBySide => side_by_side::draw(state, placed.area, canvas),
            Pane::Results => results::draw(state, placed.area, canvas),
            Pane::Detail => {
                detail::draw(state, &layout.detail, canvas);
                detail::draw_source(state, layout.detail.source, canvas);
            }
        }
    }
    canvas.theme = theme;
    detail::draw_command(state, layout.command, canvas);
    header::draw(state, layout, canvas);
    footer::draw(state, layout.footer, canvas);
    if let Some(overlay) = &state.overlay {
        draw_overlay(state, overlay, layout.body, canvas);
    }
    state.settings.capabilities.downgrade(buffer);
}

fn draw_overlay(state: &State, overlay: &Overlay, body: Rect, canvas: &mut Canvas) {
    let OverlayParts { content, area } = OverlayParts::new(state, overlay, body);
    let mut inner = inside(area);
    let all = content.height();
    let shown = overlay.offset..all.min(overlay.offset + usize::from(inner.height));
    let hint = overlay_hint(&state.settings.keymap, &content, shown.len());
    let title = Title {
        name: content.title,
        right: Line::raw(hint),
        has_focus: true,
    };
    canvas.put(Clear, area);
    canvas.border(title, area);
    canvas.position_in_border(&shown, all, area);
    for lines in content.columns {
        let column = take_left(inner, content.column_width as u16);
        let visible = lines.into_iter().skip(shown.start).take(shown.len());
        for (index, line) in visible.enumerate() {
            canvas.put(line, row(column.taken, index));
        }
        inner = column.rest;
    }
}

fn overlay_hint(keymap: &Keymap, content: &OverlayContent, shown_rows: usize) -> String {
    let down = Action::Move(Move::Line(Direction::Forward));
    let up = Action::Move(Move::Line(Direction::Back));
    let moves = keymap.label(&[down, up]);
    if content.selected_row.is_some() {
        let open = keymap.label(&[Action::Open]);
        format!(" {moves} choose, {open} goes there, any other key closes ")
    } else if shown_rows < content.height() {
        format!(" {moves} scroll, any other key closes ")
    } else {
        " any key closes ".into()
    }
}

struct Canvas<'a> {
    buffer: &'a mut Buffer,
    theme: &'a Theme,
}

struct Title<'a> {
    name: &'a str,
    /// The text at the right end of the title.
    right: Line<'a>,
    has_focus: bool,
}

impl Title<'_> {
    fn room_for_name(&self, columns: usize) -> usize {
        columns.saturating_sub(self.right.width() + 4)
    }
}

fn row(area: Rect, index: usize) -> Rect {
    area.rows().nth(index).unwrap_or_default()
}

impl<'a> Canvas<'a> {
    fn put(&mut self, widget: impl Widget, area: Rect) {
        let area = area.intersection(self.buffer.area);
        if !area.is_empty() {
            widget.render(area, self.buffer);
        }
    }

    /// Draws `left` and `right` at the two ends of `area`. If they overlap, `left` is clipped.
    fn both_ends(&mut self, left: Line, right: Line, area: Rect) {
        let right_width = u16::try_from(right.width()).unwrap_or(u16::MAX);
        let split = take_left(area, area.width.saturating_sub(right_width));
        self.put(left, split.taken);
        self.put(right, split.rest);
    }

    fn edge_style(&self, has_focus: bool) -> Style {
        if has_focus {
            self.theme.focus
        } else {
            self.theme.faint
        }
    }

    fn name_of(&self, title: &Title, room: usize) -> Span<'static> {
        let style = if title.has_focus {
            self.theme.key
        } else {
            self.theme.strong
        };
        let name = clip_middle(&sanitized(title.name), title.room_for_name(room));
        Span::styled(format!(" {name} "), style.remove_modifier(Modifier::DIM))
    }

    /// Draws a titled border, and returns the area inside it.
    fn border(&mut self, title: Title, area: Rect) -> Rect {
        let name = self.name_of(&title, area.width.into());
        let block = Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(self.edge_style(title.has_focus))
            .title_top(title.right.right_aligned())
            .title_top(name);
        self.put(block, area);
        inside(area)
    }

    /// A title on a line by itself, for a pane that cannot spare the columns of a border.
    fn rule(&mut self, mut title: Title, area: Rect) {
        let style = self.edge_style(title.has_focus);
        title.right.push_span(Span::styled("─", style));
        let left = vec![
            Span::styled("─", style),
            self.name_of(&title, area.width.into()),
            Span::styled("─".repeat(area.width.into()), style),
        ];
        self.both_ends(Line::from(left), title.right, area);
    }

    /// A label such as "1–10 of 42". Empty if the whole list is visible.
    fn position(&self, shown: &Range<usize>, all: usize) -> Line<'static> {
        if shown.len() >= all {
            return Line::default();
        }
        let text = format!(" {}–{} of {all} ", shown.start + 1, shown.end);
        Line::from(Span::styled(text, self.theme.faint))
    }

    fn position_in_border(&mut self, shown: &Range<usize>, all: usize, area: Rect) {
        let bottom = take_bottom(area, 1).taken.inner(Margin::new(1, 0));
        self.put(self.position(shown, all).right_aligned(), bottom);
    }

    fn pointer(&self, is_selected: bool) -> Span<'static> {
        Span::styled(if is_selected { "▸" } else { " " }, self.theme.key)
    }

    fn row_style(&self, is_selected: bool, has_focus: bool) -> Style {
        match (is_selected, has_focus) {
            (true, true) => self.theme.selected,
            (true, false) => self.theme.strong,
            (false, _) => PLAIN,
        }
    }
}
