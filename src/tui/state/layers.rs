//! The prompt and the overlays. At most one is open at a time, and that one gets the keys.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::Style;
use ratatui_textarea::{CursorMove, TextArea};

use crate::history::Cell;
use crate::model::{Commit, Since};
use crate::search::silences::Silence;
use crate::text::sanitized;
use crate::tui::actions::Way;

pub struct Overlay {
    pub kind: OverlayKind,
    /// The first row that it shows.
    pub offset: usize,
}

pub enum OverlayKind {
    Help,
    Notes,
    Times(Times),
    Whose(Whose),
}

/// Whether a failure is the user's: what the base and the earlier runs say of it.
pub struct Whose {
    pub signature: u64,
    pub since: Option<Since>,
    /// The commits among which it began. `None` until they are known.
    pub commits: Option<Vec<Commit>>,
}

/// Where a job's time went.
pub struct Times {
    pub cell: Cell,
    pub silences: Silences,
    /// The position of the selected row among the timed ones.
    pub selected: usize,
}

pub enum Silences {
    Pending,
    /// No line has a time.
    Unknown,
    Longest(Vec<Silence>),
}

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
