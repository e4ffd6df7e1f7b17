//! The state of the views that look at many jobs at once: triage, warnings, and two jobs side by side.

use std::collections::HashSet;
use std::sync::Arc;

use crate::engine::Report;
use crate::history::Cell;
use crate::render::attribution;
use crate::render::triage::table::Table;
use crate::render::triage::{self, Order, TriageRow};
use crate::search::alignment::Alignment;
use crate::search::diff::DiffSide;
use crate::search::setup_diff::SetupDiff;
use crate::search::warnings::{WarningGroup, Warnings, count_new};

/// With more warnings, only the groups that have new ones start open.
const FEW_WARNINGS: usize = 20;

#[derive(Default)]
pub struct TriageState {
    pub order: Order,
    /// Only failures that mention this text are listed.
    pub filter: String,
    pub rows: Vec<TriageRow>,
    pub table: Table,
    /// The width that `table` and `rows` were made for. `None` once the report, the order or the filter has changed.
    pub made_for: Option<usize>,
    pub selected: usize,
    /// The signature of the selected failure, which stays selected when the rows are made again.
    pub chosen: Option<u64>,
}

impl TriageState {
    pub fn set_filter(&mut self, text: &str) {
        self.filter = text.to_owned();
        self.made_for = None;
    }

    pub fn refresh(&mut self, report: &Report, columns: usize) {
        if self.made_for.replace(columns) == Some(columns) {
            return;
        }
        self.rows = triage::rows(report, self.order);
        // The columns do not move while a filter is typed.
        self.table = Table::new(report, &self.rows, columns);
        if !self.filter.is_empty() {
            let is_wanted =
                |row: &TriageRow| triage::mentions(report, row.failure(report), &self.filter);
            self.rows.retain(is_wanted);
        }
        let is_chosen = |row: &TriageRow| Some(row.failure(report).signature) == self.chosen;
        self.selected = self.rows.iter().position(is_chosen).unwrap_or(0);
    }
}

/// The progress of something that a worker makes from the report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WorkerProgress {
    /// It starts once the logs that it needs are there.
    #[default]
    Due,
    UnderWay,
    Done,
}

#[derive(Default)]
pub struct WarningsState {
    /// The run whose warnings are listed. `None` for each job's latest run.
    pub run: Option<usize>,
    pub work: WorkerProgress,
    /// `None` until the first list has been read.
    pub list: Option<Warnings>,
    pub rows: Vec<WarningRow>,
    pub selected: usize,
    /// The groups that the user has opened or closed, by name.
    toggled: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct WarningRow {
    pub group: usize,
    /// The index in the group of the row's warning, or of the first that it heads.
    pub place: usize,
    pub kind: WarningRowKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WarningRowKind {
    Group { is_open: bool },
    File { places: usize },
    Place,
}

impl WarningsState {
    pub fn groups(&self) -> &[WarningGroup] {
        self.list.as_ref().map_or(&[], |list| &list.groups)
    }

    pub fn set_list(&mut self, list: Warnings) {
        self.list = Some(list);
        self.make_rows();
    }

    pub fn toggle_group(&mut self, group: usize) {
        let name = self.groups()[group].name.clone();
        if !self.toggled.remove(&name) {
            self.toggled.insert(name);
        }
        self.make_rows();
    }

    fn make_rows(&mut self) {
        let all: usize = self.groups().iter().map(|group| group.places.len()).sum();
        let mut rows = Vec::new();
        for (index, group) in self.groups().iter().enumerate() {
            let mut add = |place, kind| {
                rows.push(WarningRow {
                    group: index,
                    place,
                    kind,
                })
            };
            let starts_open = all <= FEW_WARNINGS || count_new(&group.places) > 0;
            let is_open = starts_open != self.toggled.contains(&group.name);
            add(0, WarningRowKind::Group { is_open });
            let mut first = 0;
            for places in group.by_file().filter(|_| is_open).map(<[_]>::len) {
                add(first, WarningRowKind::File { places });
                (first..first + places).for_each(|place| add(place, WarningRowKind::Place));
                first += places;
            }
        }
        self.selected = self.selected.min(rows.len().saturating_sub(1));
        self.rows = rows;
    }
}

/// Two jobs side by side.
pub struct SideBySide {
    /// The job that is compared with, and the job that was on screen.
    pub cells: [Cell; 2],
    pub work: WorkerProgress,
    pub compared: Option<ComparedJobs>,
    /// The selected row.
    pub cursor: usize,
    /// How many columns the lines are scrolled sideways.
    pub left: usize,
}

impl SideBySide {
    pub fn new(cells: [Cell; 2]) -> Self {
        Self {
            cells,
            work: WorkerProgress::Due,
            compared: None,
            cursor: 0,
            left: 0,
        }
    }

    pub fn row_count(&self) -> usize {
        let compared = self.compared.as_ref();
        compared.map_or(0, |compared| compared.alignment.row_count())
    }
}

/// Two jobs as one report had them. A live job's later lines are not compared.
pub struct ComparedJobs {
    pub report: Arc<Report>,
    pub cells: [Cell; 2],
    /// How the set-up differs, from `attribution::setup_lines`.
    pub setup: [Vec<String>; 2],
    pub alignment: Alignment,
}

impl ComparedJobs {
    /// Reads both jobs, unless `cancelled`.
    pub fn new(report: Arc<Report>, cells: [Cell; 2], cancelled: &dyn Fn() -> bool) -> Self {
        let sides = cells.map(|cell| DiffSide {
            report: &report,
            cell,
        });
        let setup = SetupDiff::new(sides[0], sides[1], cancelled);
        Self {
            setup: attribution::setup_lines(&setup),
            alignment: Alignment::new(sides, cancelled),
            report,
            cells,
        }
    }
}
