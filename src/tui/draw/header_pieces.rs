//! The pieces of the top line, and which of them give way when it is too narrow.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::tui::actions::Action;
use crate::tui::state::Settings;

/// The pieces of least worth give way first. A vital one never does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    Slight,
    Useful,
    Needed,
    Vital,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Left,
    Right,
}

struct Piece {
    spans: Vec<Span<'static>>,
    worth: Worth,
    end: End,
}

pub struct Pieces<'a> {
    settings: &'a Settings,
    list: Vec<Piece>,
}

impl<'a> Pieces<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let list = Vec::new();
        Self { settings, list }
    }

    pub fn add_left(&mut self, text: &str, style: Style, worth: Worth) {
        self.list.push(Piece {
            spans: vec![Span::styled(format!("  {text}"), style)],
            worth,
            end: End::Left,
        });
    }

    pub fn add_right(&mut self, text: &str, style: Style) {
        self.list.push(Piece {
            spans: vec![Span::styled(format!(" {text} "), style)],
            worth: Worth::Vital,
            end: End::Right,
        });
    }

    /// In brackets, a key that is a digit is not taken for part of a count.
    pub fn add_key(&mut self, action: Action, text: &str, style: Style, worth: Worth) {
        let mut key = self.settings.keymap.label(&[action]);
        if key.starts_with(|first: char| first.is_ascii_digit()) {
            key = format!("[{key}]");
        }
        let spans = vec![
            Span::styled(format!(" {key}"), self.settings.theme.key),
            Span::styled(format!(" {text} "), style),
        ];
        self.list.push(Piece {
            spans,
            worth,
            end: End::Right,
        });
    }

    pub fn width(&self) -> usize {
        let spans = self.list.iter().flat_map(|piece| &piece.spans);
        spans.map(Span::width).sum()
    }

    /// Between pieces of equal worth, the later one gives way.
    pub fn shrink_to(&mut self, room: usize) {
        for worth in [Worth::Slight, Worth::Useful, Worth::Needed] {
            while self.width() > room
                && let Some(position) = self.list.iter().rposition(|piece| piece.worth == worth)
            {
                self.list.remove(position);
            }
        }
    }

    /// Adds the pieces of one end to `line`.
    pub fn push_to(&self, line: &mut Line<'static>, end: End) {
        for piece in &self.list {
            if piece.end == end {
                line.extend(piece.spans.iter().cloned());
            }
        }
    }
}
