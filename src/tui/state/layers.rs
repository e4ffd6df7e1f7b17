//! The prompt, the question and the overlays. At most one is open at a time, and that one gets the keys.

use std::path::PathBuf;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::Style;
use ratatui_textarea::{CursorMove, TextArea};

use super::views::WorkerProgress;
use crate::history::Cell;
use crate::model::{Commit, Since};
use crate::search::export::Export;
use crate::search::times::Times;
use crate::text::sanitized;
use crate::tui::actions::Direction;

pub struct Overlay {
    pub kind: OverlayKind,
    /// The first visible row.
    pub offset: usize,
}

pub enum OverlayKind {
    Help,
    Notes,
    Times(TimesOverlay),
    Attribution(Attribution),
}

/// The "Is it mine?" overlay: whether the base and earlier runs have a failure.
pub struct Attribution {
    pub signature: u64,
    pub since: Option<Since>,
    /// The commits in which the failure may have begun. `None` until the worker has found them.
    pub commits: Option<Vec<Commit>>,
}

/// The overlay of where a job's time went.
pub struct TimesOverlay {
    pub cell: Cell,
    pub work: WorkerProgress,
    /// `None` until the worker has first read them.
    pub times: Option<Times>,
    /// An index among the selectable rows.
    pub selected: usize,
}

/// A question that the next key answers.
pub enum Question {
    MarkToSet,
    MarkToGoTo,
    Overwrite { export: Export, path: PathBuf },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PromptKind {
    Search,
    Filter,
    TestName,
    /// The text that the triage table is filtered by.
    FailureText,
    Line,
    Highlight,
    FileName,
    Command,
}

impl PromptKind {
    pub fn takes_pattern(self) -> bool {
        matches!(self, Self::Search | Self::Filter | Self::Highlight)
    }
}

pub enum PromptOutcome {
    Unchanged,
    Edited,
    /// Tab, which sets a search's scope and inverts a filter.
    Switched,
    Accepted,
    Cancelled,
}

pub struct Prompt {
    pub kind: PromptKind,
    pub input: TextArea<'static>,
    /// Why the text so far is not a valid pattern.
    pub error: Option<String>,
    /// Whether a filter shows the lines that do not match.
    pub is_inverted: bool,
    /// How many entries back in the history the text is from.
    recalled: usize,
    /// The text that was typed before the history was recalled.
    draft: String,
}

impl Prompt {
    pub fn new(kind: PromptKind) -> Self {
        Self {
            kind,
            input: area_with(String::new()),
            error: None,
            is_inverted: false,
            recalled: 0,
            draft: String::new(),
        }
    }

    pub fn text(&self) -> &str {
        self.input.lines().first().map_or("", String::as_str)
    }

    pub fn paste(&mut self, text: &str) -> PromptOutcome {
        let first_line = text.lines().next().unwrap_or_default();
        self.input.insert_str(sanitized(first_line));
        PromptOutcome::Edited
    }

    pub fn key(&mut self, key: KeyEvent, history: &[String]) -> PromptOutcome {
        let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
        match (key.code, has_control) {
            (KeyCode::Enter, _) | (KeyCode::Char('m' | 'j'), true) => PromptOutcome::Accepted,
            (KeyCode::Esc, _) | (KeyCode::Char('c' | 'g'), true) => PromptOutcome::Cancelled,
            (KeyCode::Backspace, _) if self.text().is_empty() => PromptOutcome::Cancelled,
            (KeyCode::Tab | KeyCode::BackTab, _) => PromptOutcome::Switched,
            (KeyCode::Up, _) | (KeyCode::Char('p'), true) => self.recall(Direction::Back, history),
            (KeyCode::Down, _) | (KeyCode::Char('n'), true) => {
                self.recall(Direction::Forward, history)
            }
            (KeyCode::Char('u'), true) => {
                self.input = area_with(String::new());
                PromptOutcome::Edited
            }
            _ if self.input.input(key) => PromptOutcome::Edited,
            _ => PromptOutcome::Unchanged,
        }
    }

    fn recall(&mut self, direction: Direction, history: &[String]) -> PromptOutcome {
        // `recalled` counts backwards from the newest entry.
        let Some(back) = self.recalled.checked_add_signed(-direction.sign()) else {
            return PromptOutcome::Unchanged;
        };
        if back > history.len() || !self.kind.takes_pattern() {
            return PromptOutcome::Unchanged;
        }
        if self.recalled == 0 {
            self.draft = self.text().to_owned();
        }
        self.recalled = back;
        let text = history.get(history.len() - back).unwrap_or(&self.draft);
        self.input = area_with(text.clone());
        PromptOutcome::Edited
    }
}

fn area_with(text: String) -> TextArea<'static> {
    let mut area = TextArea::new(vec![text]);
    area.set_cursor_line_style(Style::new());
    area.move_cursor(CursorMove::End);
    area
}
