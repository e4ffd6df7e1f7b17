//! Keys and the mouse, to whichever layer is on top.

use crossterm::event::{Event, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::{App, Pane};
use crate::tui::keys::{self, Action, Way};
use crate::tui::panes::{self, Target};

const WHEEL_ROWS: isize = 3;

impl Pane {
    pub const ALL: [Self; 4] = [Self::Log, Self::Matrix, Self::Failures, Self::Results];
}

impl App {
    pub fn input(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.key(key),
            Event::Mouse(mouse) => self.mouse(mouse),
            Event::Paste(text) => {
                if let Some(outcome) = self.prompt.as_mut().map(|prompt| prompt.paste(&text)) {
                    self.prompted(outcome);
                }
            }
            _ => {}
        }
    }

    fn key(&mut self, key: KeyEvent) {
        self.message = None;
        if let Some(prompt) = &mut self.prompt {
            let outcome = prompt.key(key, &self.searching.history);
            return self.prompted(outcome);
        }
        match (&mut self.overlay, keys::action(key)) {
            (Some((_, scroll)), Some(Action::Line(way))) => {
                *scroll = scroll.saturating_add_signed(way.sign())
            }
            (Some((_, scroll)), Some(Action::Page(way) | Action::HalfPage(way))) => {
                *scroll = scroll.saturating_add_signed(10 * way.sign())
            }
            (Some(_), _) => self.overlay = None,
            (None, Some(action)) => self.act(action),
            (None, None) => {}
        }
    }

    fn mouse(&mut self, mouse: MouseEvent) {
        let at = Position::new(mouse.column, mouse.row);
        let pane = Pane::ALL
            .into_iter()
            .find(|&pane| self.layout.area(pane).is_some_and(|area| area.contains(at)));
        let way = if matches!(
            mouse.kind,
            MouseEventKind::ScrollDown | MouseEventKind::ScrollRight
        ) {
            Way::Forward
        } else {
            Way::Back
        };
        match (mouse.kind, pane) {
            (MouseEventKind::ScrollDown | MouseEventKind::ScrollUp, Some(pane)) => {
                self.wheel(pane, way)
            }
            (MouseEventKind::ScrollLeft | MouseEventKind::ScrollRight, Some(Pane::Log)) => {
                self.act_in_log(Action::Sideways(way))
            }
            (MouseEventKind::Down(MouseButton::Left), _) if self.overlay.is_some() => {
                self.overlay = None
            }
            (
                MouseEventKind::Down(MouseButton::Left) | MouseEventKind::Drag(MouseButton::Left),
                _,
            ) if self.layout.scrollbar.contains(at) => self.scrollbar(at),
            (MouseEventKind::Down(MouseButton::Left), Some(pane)) => self.click(pane, at),
            (MouseEventKind::Drag(MouseButton::Left), Some(Pane::Log)) => {
                self.anchor = self.anchor.or(self.here().map(|(_, line)| line));
                self.choose(self.layout.target(at));
            }
            _ => {}
        }
    }

    fn wheel(&mut self, pane: Pane, way: Way) {
        if let Some((_, scroll)) = &mut self.overlay {
            *scroll = scroll.saturating_add_signed(way.sign() * WHEEL_ROWS);
        } else if pane == Pane::Log {
            self.moved();
            self.with_view(|view, lens| view.scroll(lens, way.sign() * WHEEL_ROWS));
            self.follow_cursor();
        } else {
            self.focus = pane;
            self.choose(panes::neighbour(self, pane, way.sign()));
        }
    }

    fn click(&mut self, pane: Pane, at: Position) {
        let target = self.layout.target(at);
        let was_selected = target == Some(Target::Job(self.cell)) && self.focus == pane;
        (self.focus, self.anchor) = (pane, None);
        self.choose(target);
        let on_fold = matches!(target, Some(Target::Line(_)))
            && self
                .with_view(|view, lens| view.cursor_item(lens))
                .flatten()
                .is_some_and(|item| item.fold.is_some());
        if on_fold || was_selected {
            self.act(Action::Fold);
        }
    }

    fn scrollbar(&mut self, at: Position) {
        let (bar, Some((log, _))) = (self.layout.scrollbar, self.here()) else {
            return;
        };
        let own = &self.update.report.logs[log];
        let lines = panes::lines_of_row(own.buffer.extent().lines(), bar.height, at.y - bar.y);
        // A click on a mark goes to its error.
        let line = panes::worst_mark(own, lines.clone()).map_or(lines.start, |(line, _)| line);
        self.moved();
        self.go(log, line, line);
    }
}
