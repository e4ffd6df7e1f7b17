//! The state of the panes: focus, visibility, scroll offsets, selections and source previews.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::views::{TriageState, WarningsState};
use crate::engine::Report;
use crate::history::Cell;
use crate::history::test_table::{self, TestRow};
use crate::line::Position;
use crate::model::Finding;
use crate::render::comparison::{ComparedLine, Side, compare};
use crate::source::preview::{Preview, PreviewRequest};
use crate::tui::actions::Pane;
use crate::tui::syntax::Token;

const MOST_SOURCES: usize = 200;

#[derive(Default)]
pub struct Panes {
    pub focus: Pane,
    pub is_zoomed: bool,
    /// True for a pane that the user has shown, and false for one that the user has hidden.
    pub shown_by_user: HashMap<Pane, bool>,
    /// The pane that the user showed last, which has priority for space.
    pub last_shown: Option<Pane>,
    /// The first row that each list shows.
    offsets: HashMap<Pane, usize>,
    pub matrix: MatrixState,
    pub failures: FailuresState,
    pub tests: TestsState,
    pub triage: TriageState,
    pub warnings: WarningsState,
    /// The selected row of a search's results.
    pub selected_result: usize,
}

impl Panes {
    pub fn show(&mut self, pane: Pane) {
        self.shown_by_user.insert(pane, true);
        self.last_shown = Some(pane);
        self.is_zoomed = false;
    }

    pub fn is_shown_by_user(&self, pane: Pane) -> bool {
        self.shown_by_user.get(&pane) == Some(&true)
    }

    pub fn is_hidden_by_user(&self, pane: Pane) -> bool {
        self.shown_by_user.get(&pane) == Some(&false)
    }

    /// Scrolls a list of `count` rows just enough to show the `selected` rows in a pane of `room` rows.
    pub fn scroll_to(&mut self, pane: Pane, selected: Range<usize>, count: usize, room: usize) {
        // If the pane is tall enough, one more row stays visible on each side.
        let margin = if room > selected.len() + 3 { 1 } else { 0 };
        let offset = self.offsets.entry(pane).or_default();
        *offset = (*offset).max((selected.end + margin).saturating_sub(room));
        *offset = (*offset).min(selected.start.saturating_sub(margin));
        *offset = (*offset).min(count.saturating_sub(room));
    }

    pub fn set_first_row(&mut self, pane: Pane, row: usize) {
        self.offsets.insert(pane, row);
    }

    /// The visible rows of a list of `count` rows, in a pane of `room` rows.
    pub fn shown_rows(&self, pane: Pane, count: usize, room: usize) -> Range<usize> {
        let offset = self.offsets.get(&pane).copied().unwrap_or(0);
        let first = offset.min(count.saturating_sub(room));
        first..count.min(first + room)
    }
}

#[derive(Default)]
pub struct MatrixState {
    /// The newest cell of each job, from `job_rows::by_trouble`.
    pub by_trouble: Vec<Cell>,
    pub as_list: bool,
    pub only_failed: bool,
    /// The selected step's index in a walk of the selected job's step tree.
    pub step: Option<usize>,
    /// The jobs whose steps are shown, by name.
    pub opened: HashSet<String>,
}

#[derive(Default)]
pub struct FailuresState {
    pub selected: FailureEntry,
    /// The failures whose targets are shown, by signature.
    pub opened: HashSet<u64>,
}

/// A failure, or one of its targets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FailureEntry {
    pub failure: usize,
    pub target: Option<usize>,
}

#[derive(Default)]
pub struct TestsState {
    /// Only tests whose ids contain this text are listed.
    pub filter: String,
    pub rows: Vec<TestRow>,
    /// Whether `rows` is up to date with the report and the filter.
    pub is_fresh: bool,
    pub selected: usize,
    /// The selected run. `None` for the one on screen.
    pub run: Option<usize>,
}

impl TestsState {
    pub fn set_filter(&mut self, text: &str) {
        self.filter = text.to_owned();
        self.is_fresh = false;
    }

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

/// Identifies a finding across reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FindingKey {
    headline: Position,
    signature: u64,
    /// A live log's finding may grow.
    last_line: u64,
}

impl FindingKey {
    pub fn new(finding: &Finding) -> Self {
        Self {
            headline: Position::of_headline(finding),
            signature: finding.signature,
            last_line: finding.extent.last,
        }
    }
}

/// A row of the detail pane. Each number is an index into one of the finding's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DetailRow {
    Rival,
    /// The key to the `-` and `+` signs, for values of several lines.
    Legend,
    Compared(usize),
    /// The heading of the part of a trace that starts at this frame.
    Section(usize),
    Frame(usize),
    /// The summary of a run of library frames. When it is expanded, the frames follow.
    Library {
        first: usize,
        count: usize,
    },
    ItemsHeading,
    Item(usize),
    /// A value of one of the fields from `fields::details`.
    Field {
        field: usize,
        value: usize,
    },
    TargetsHeading,
    Target(usize),
}

#[derive(Default)]
pub struct DetailState {
    pub finding: Option<FindingKey>,
    pub comparison: Vec<ComparedLine>,
    /// How many columns the comparison is scrolled sideways.
    pub scrolled: usize,
    pub selected: Option<DetailRow>,
    /// The frame whose source is shown.
    pub frame: usize,
    /// The expanded runs of library frames, by the index of their first frames.
    pub opened: HashSet<usize>,
    /// The log's cursor when the selection was last synchronised with it.
    pub cursor: Option<Position>,
    /// Whether any frame's source was found. If so, the preview keeps its space for the other frames.
    pub has_source: bool,
}

impl DetailState {
    pub fn new(finding: &Finding) -> Self {
        let mut comparison = Vec::new();
        // A runner that truncates long values may print two that are equal.
        if let Some(values) = &finding.values
            && values.expected != values.actual
        {
            comparison = compare(values);
        }
        Self {
            finding: Some(FindingKey::new(finding)),
            comparison,
            frame: own_frame(finding),
            ..Self::default()
        }
    }

    /// Whether each side of the comparison is one line.
    pub fn has_one_line_each(&self) -> bool {
        let sides = self.comparison.iter().map(|line| line.side);
        sides.eq([Side::Expected, Side::Actual])
    }
}

/// The index of the first frame in the project's own code, or else 0.
pub fn own_frame(finding: &Finding) -> usize {
    let first_own = finding.frames.iter().position(|frame| frame.is_own);
    first_own.unwrap_or(0)
}

#[derive(Clone, Debug)]
pub enum PreviewState {
    Pending,
    Missing,
    Found {
        preview: Arc<Preview>,
        /// The tokens of each line. Empty until the lines are parsed.
        tokens: Vec<Vec<Token>>,
    },
}

#[derive(Default)]
pub struct Previews {
    pub cache: HashMap<PreviewRequest, PreviewState>,
    /// Whether the source of the last finding on screen was found.
    pub was_last_found: bool,
}

impl Previews {
    /// Earlier pending requests are forgotten, since the worker skips any that it has not started.
    pub fn mark_pending(&mut self, request: PreviewRequest) {
        if self.cache.len() > MOST_SOURCES {
            self.cache.clear();
        }
        self.cache
            .retain(|_, source| !matches!(source, PreviewState::Pending));
        self.cache.insert(request, PreviewState::Pending);
    }
}
