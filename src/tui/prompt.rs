//! The line at the bottom into which a pattern or a line number is typed.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui_textarea::{CursorMove, TextArea};

use super::theme;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Search,
    Filter,
    Line,
}

pub enum Outcome {
    Unchanged,
    Edited,
    NextScope,
    Accepted,
    Cancelled,
}

pub struct Prompt {
    pub purpose: Purpose,
    pub area: TextArea<'static>,
    /// What is wrong with the text so far.
    pub fault: Option<String>,
    /// How many entries back in the history the text is from, and what was typed before going there.
    recalled: usize,
    draft: String,
}

impl Prompt {
    pub fn new(purpose: Purpose) -> Self {
        let mut prompt = Self {
            purpose,
            area: TextArea::default(),
            fault: None,
            recalled: 0,
            draft: String::new(),
        };
        prompt.set(String::new());
        prompt
    }

    pub fn text(&self) -> &str {
        self.area.lines().first().map_or("", String::as_str)
    }

    fn set(&mut self, text: String) {
        self.area = TextArea::new(vec![text]);
        self.area.set_cursor_line_style(theme::PLAIN);
        self.area.move_cursor(CursorMove::End);
    }

    pub fn paste(&mut self, text: &str) -> Outcome {
        self.area
            .insert_str(crate::text::inert(text.lines().next().unwrap_or_default()));
        Outcome::Edited
    }

    pub fn key(&mut self, key: KeyEvent, history: &[String]) -> Outcome {
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Enter, _) | (KeyCode::Char('m' | 'j'), true) => Outcome::Accepted,
            (KeyCode::Esc, _) | (KeyCode::Char('c' | 'g'), true) => Outcome::Cancelled,
            (KeyCode::Backspace, _) if self.text().is_empty() => Outcome::Cancelled,
            (KeyCode::Tab | KeyCode::BackTab, _) => Outcome::NextScope,
            (KeyCode::Up, _) | (KeyCode::Char('p'), true) => {
                self.recall(self.recalled + 1, history)
            }
            (KeyCode::Down, _) | (KeyCode::Char('n'), true) => {
                self.recall(self.recalled.wrapping_sub(1), history)
            }
            (KeyCode::Char('u'), true) => {
                self.set(String::new());
                Outcome::Edited
            }
            _ if self.area.input(key) => Outcome::Edited,
            _ => Outcome::Unchanged,
        }
    }

    fn recall(&mut self, back: usize, history: &[String]) -> Outcome {
        if back > history.len() || self.purpose == Purpose::Line {
            return Outcome::Unchanged;
        }
        if self.recalled == 0 {
            self.draft = self.text().to_owned();
        }
        self.recalled = back;
        self.set(
            history
                .get(history.len() - back)
                .unwrap_or(&self.draft)
                .clone(),
        );
        Outcome::Edited
    }
}
