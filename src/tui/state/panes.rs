//! The user's wishes for the panes, and what is selected in each list.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::engine::Report;
use crate::history::test_table::{self, TestRow};
use crate::tui::actions::Pane;

pub struct Panes {
    pub focus: Pane,
    pub is_zoomed: bool,
    /// The panes that the user has shown or hidden.
    pub chosen: HashMap<Pane, bool>,
    /// The one that was last asked for, which keeps its room before the others.
    pub latest: Option<Pane>,
    /// The first row that each list shows.
    offsets: HashMap<Pane, usize>,
    pub matrix: Matrix,
    pub failures: Failures,
    pub tests: Tests,
    /// The selected row of a search's results.
    pub result: usize,
}

impl Default for Panes {
    fn default() -> Self {
        Self {
            focus: Pane::Log,
            is_zoomed: false,
            chosen: HashMap::new(),
            latest: None,
            offsets: HashMap::new(),
            matrix: Matrix::default(),
            failures: Failures::default(),
            tests: Tests::default(),
            result: 0,
        }
    }
}

impl Panes {
    pub fn show(&mut self, pane: Pane) {
        self.chosen.insert(pane, true);
        self.latest = Some(pane);
        self.is_zoomed = false;
    }

    pub fn is_hidden_by_user(&self, pane: Pane) -> bool {
        self.chosen.get(&pane) == Some(&false)
    }

    /// Scrolls a list of `count` rows as little as brings the `selected` ones into its `room`.
    pub fn scroll_to(&mut self, pane: Pane, selected: Range<usize>, count: usize, room: usize) {
        // Where there is room, one more row stays in sight on each side.
        let margin = if room > selected.len() + 3 { 1 } else { 0 };
        let offset = self.offsets.entry(pane).or_default();
        *offset = (*offset).max((selected.end + margin).saturating_sub(room));
        *offset = (*offset).min(selected.start.saturating_sub(margin));
        *offset = (*offset).min(count.saturating_sub(room));
    }

    pub fn scroll_to_start(&mut self, pane: Pane) {
        self.offsets.remove(&pane);
    }

    /// Which of a list's `count` rows are in its `room`.
    pub fn shown_rows(&self, pane: Pane, count: usize, room: usize) -> Range<usize> {
        let offset = self.offsets.get(&pane).copied().unwrap_or(0);
        let first = offset.min(count.saturating_sub(room));
        first..count.min(first + room)
    }
}

#[derive(Default)]
pub struct Matrix {
    pub as_list: bool,
    pub only_failed: bool,
    /// The selected step of the selected job, by its place in the tree.
    pub step: Option<usize>,
    /// The jobs whose steps are shown, by name.
    pub opened: HashSet<String>,
}

#[derive(Default)]
pub struct Failures {
    pub selected: FailureEntry,
    /// Those whose targets are shown, by signature.
    pub opened: HashSet<u64>,
}

/// A failure, or one of its targets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FailureEntry {
    pub failure: usize,
    pub target: Option<usize>,
}

#[derive(Default)]
pub struct Tests {
    /// Only the tests whose ids hold this are listed.
    pub filter: String,
    pub rows: Vec<TestRow>,
    /// The rows are those of the present report and filter.
    pub is_fresh: bool,
    pub selected: usize,
    /// The selected run. `None` for the one on screen.
    pub run: Option<usize>,
}

impl Tests {
    pub fn refresh(&mut self, report: &Report) {
        if self.is_fresh {
            return;
        }
        let selected_id = self.rows.get(self.selected).map(|row| row.id.clone());
        self.rows = test_table::rows(&report.runs, &report.history);
        if !self.filter.is_empty() {
            let wanted = self.filter.to_lowercase();
            self.rows
                .retain(|row| row.id.to_lowercase().contains(&wanted));
        }
        let is_selected = |row: &TestRow| Some(&row.id) == selected_id.as_ref();
        if !self.rows.get(self.selected).is_some_and(is_selected) {
            self.selected = self.rows.iter().position(is_selected).unwrap_or(0);
        }
        if self.run.is_some_and(|run| run >= report.runs.len()) {
            self.run = None;
        }
        self.is_fresh = true;
    }
}
