//! The line at the bottom into which a pattern, a name or a line number is typed.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::Style;
use ratatui_textarea::{CursorMove, TextArea};

use crate::text::sanitized;
use crate::tui::actions::Way;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Search,
    Filter,
    TestName,
    Line,
}

pub enum Outcome {
    Unchanged,
    Edited,
    /// Tab, which sets a search's scope and inverts a filter.
    Switched,
    Accepted,
    Cancelled,
}

pub struct Prompt {
    pub purpose: Purpose,
    pub area: TextArea<'static>,
    /// What is wrong with the text so far.
    pub fault: Option<String>,
    /// For a filter: it shows the lines that do not match.
    pub is_inverted: bool,
    /// How many entries back in the history the text is from.
    recalled: usize,
    /// What was typed before going back.
    draft: String,
}

impl Prompt {
    pub fn new(purpose: Purpose) -> Self {
        Self {
            purpose,
            area: area_with(String::new()),
            fault: None,
            is_inverted: false,
            recalled: 0,
            draft: String::new(),
        }
    }

    pub fn text(&self) -> &str {
        self.area.lines().first().map_or("", String::as_str)
    }

    pub fn paste(&mut self, text: &str) -> Outcome {
        let first_line = text.lines().next().unwrap_or_default();
        self.area.insert_str(sanitized(first_line));
        Outcome::Edited
    }

    pub fn key(&mut self, key: KeyEvent, history: &[String]) -> Outcome {
        let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
        match (key.code, has_control) {
            (KeyCode::Enter, _) | (KeyCode::Char('m' | 'j'), true) => Outcome::Accepted,
            (KeyCode::Esc, _) | (KeyCode::Char('c' | 'g'), true) => Outcome::Cancelled,
            (KeyCode::Backspace, _) if self.text().is_empty() => Outcome::Cancelled,
            (KeyCode::Tab | KeyCode::BackTab, _) => Outcome::Switched,
            (KeyCode::Up, _) | (KeyCode::Char('p'), true) => self.recall(Way::Back, history),
            (KeyCode::Down, _) | (KeyCode::Char('n'), true) => self.recall(Way::Forward, history),
            (KeyCode::Char('u'), true) => {
                self.area = area_with(String::new());
                Outcome::Edited
            }
            _ if self.area.input(key) => Outcome::Edited,
            _ => Outcome::Unchanged,
        }
    }

    fn recall(&mut self, way: Way, history: &[String]) -> Outcome {
        // `recalled` counts backwards from the newest entry.
        let Some(back) = self.recalled.checked_add_signed(-way.sign()) else {
            return Outcome::Unchanged;
        };
        if back > history.len() || !matches!(self.purpose, Purpose::Search | Purpose::Filter) {
            return Outcome::Unchanged;
        }
        if self.recalled == 0 {
            self.draft = self.text().to_owned();
        }
        self.recalled = back;
        let text = history.get(history.len() - back).unwrap_or(&self.draft);
        self.area = area_with(text.clone());
        Outcome::Edited
    }
}

fn area_with(text: String) -> TextArea<'static> {
    let mut area = TextArea::new(vec![text]);
    area.set_cursor_line_style(Style::new());
    area.move_cursor(CursorMove::End);
    area
}
