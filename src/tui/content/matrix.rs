//! The matrix pane's rows: jobs as a list, as a grid by axes, or by runs, with the steps of each expanded job.

use std::collections::{HashMap, HashSet};

use super::{Choice, JobNames, moved_by};
use crate::engine::Report;
use crate::history::Cell;
use crate::model::{DiagnosedJob, JobFamily, NestedStep, Status, Step};
use crate::render::words;
use crate::text::sanitized;
use crate::text::width::width;
use crate::tui::actions::{Direction, Pane};
use crate::tui::state::State;

const WIDEST_HEADING: usize = 10;
const FEWEST_JOBS: usize = 3;

pub struct MatrixTable<'a> {
    report: &'a Report,
    pub headings: Headings,
    pub rows: Vec<MatrixRow<'a>>,
    pub selected_row: usize,
    /// The column of the selected job.
    pub selected_column: usize,
}

pub enum Headings {
    /// A column for each of this many runs.
    Runs(usize),
    /// A column for each value of the last matrix axis. Empty when jobs are shown as a list.
    Values(Vec<String>),
}

pub enum MatrixRow<'a> {
    Jobs { label: String, cells: RowCells },
    Step(StepRow<'a>),
}

pub enum RowCells {
    /// A row of a list.
    One(Cell),
    Grid(Vec<Option<Cell>>),
    /// This job in each run.
    ByRuns(Cell),
}

pub struct StepRow<'a> {
    pub cell: Cell,
    pub index: usize,
    pub depth: usize,
    pub step: &'a Step,
}

impl MatrixRow<'_> {
    /// Empty for a step, whose name is not aligned with the jobs' names.
    pub fn label(&self) -> &str {
        match self {
            Self::Jobs { label, .. } => label,
            Self::Step(_) => "",
        }
    }
}

impl Headings {
    pub fn count(&self) -> usize {
        match self {
            Self::Runs(runs) => *runs,
            Self::Values(values) => values.len(),
        }
    }

    pub fn text(&self, report: &Report, column: usize) -> String {
        match self {
            Self::Runs(_) => words::run_heading(report, column),
            Self::Values(values) => values[column].clone(),
        }
    }

    pub fn widest(&self, report: &Report) -> usize {
        let widest = match self {
            Self::Runs(_) => words::heading_width(report),
            Self::Values(values) => values.iter().map(|value| width(value)).max().unwrap_or(1),
        };
        widest.min(WIDEST_HEADING)
    }
}

impl RowCells {
    pub fn in_column(&self, report: &Report, column: usize) -> Option<Cell> {
        match self {
            Self::One(cell) => Some(*cell),
            Self::Grid(cells) => *cells.get(column)?,
            Self::ByRuns(cell) => report.runs.counterpart(*cell, column),
        }
    }

    fn column_of(&self, report: &Report, cell: Cell) -> Option<usize> {
        match self {
            Self::One(only) if *only == cell => Some(0),
            Self::Grid(cells) => cells.iter().position(|in_grid| *in_grid == Some(cell)),
            Self::ByRuns(job) if report.runs.row_of(*job) == report.runs.row_of(cell) => {
                Some(cell.run)
            }
            _ => None,
        }
    }

    /// The job whose steps go below this row when the row is expanded.
    fn owner_of_steps(&self, report: &Report, selected: Cell) -> Option<Cell> {
        match self {
            Self::Grid(cells) if cells.contains(&Some(selected)) => Some(selected),
            Self::Grid(_) => None,
            _ => self.in_column(report, selected.run),
        }
    }
}

/// A cell for each job, in display order. Jobs that failed in the run that the explorer opens on come first, and
/// then those that failed most often.
pub fn order(state: &State) -> Vec<Cell> {
    let report = state.report();
    let status_in = |cell: Cell, run: usize| {
        let counterpart = report.runs.counterpart(cell, run)?;
        Some(report.runs.job(counterpart)?.status)
    };
    let mut cells = state.panes.matrix.by_trouble.clone();
    if state.panes.matrix.only_failed {
        let selected = report.runs.row_of(state.cell);
        cells.retain(|&cell| {
            report.runs.times_failed(cell) > 0 || report.runs.row_of(cell) == selected
        });
    }
    let opening_run = report.opening().map_or(0, |cell| cell.run);
    cells.sort_by_cached_key(|&cell| status_in(cell, opening_run).unwrap_or(Status::Skipped));
    cells
}

impl<'a> MatrixTable<'a> {
    pub fn new(state: &'a State) -> Self {
        let mut table = Self {
            report: state.report(),
            headings: Headings::Values(Vec::new()),
            rows: Vec::new(),
            selected_row: 0,
            selected_column: 0,
        };
        if state.has_several_jobs() {
            table.push_all_jobs(state);
        } else {
            table.push_steps(state.cell, 0);
        }
        table.select(state);
        table
    }

    fn push_all_jobs(&mut self, state: &State) {
        let report = self.report;
        let names = JobNames::new(report);
        let order = order(state);
        if report.runs.len() > 1 {
            self.headings = Headings::Runs(report.runs.len());
            for cell in order {
                self.push_jobs(state, names.get(cell), RowCells::ByRuns(cell));
            }
            return;
        }
        let mut in_grid = HashSet::new();
        if !state.panes.matrix.as_list {
            let grid = Grid::new(report, &order);
            self.headings = Headings::Values(grid.columns);
            for row in grid.rows {
                in_grid.extend(row.cells.iter().flatten().copied());
                self.push_jobs(state, &sanitized(&row.label), RowCells::Grid(row.cells));
            }
        }
        for cell in order.into_iter().filter(|cell| !in_grid.contains(cell)) {
            self.push_jobs(state, names.get(cell), RowCells::One(cell));
        }
    }

    fn push_jobs(&mut self, state: &State, label: &str, cells: RowCells) {
        let owner = cells.owner_of_steps(self.report, state.cell);
        let label = label.to_owned();
        self.rows.push(MatrixRow::Jobs { label, cells });
        if let Some(cell) = owner
            && let Some(job) = self.report.runs.job(cell)
            && state.panes.matrix.opened.contains(&job.name)
        {
            self.push_steps(cell, 1);
        }
    }

    fn push_steps(&mut self, cell: Cell, indent: usize) {
        let Some(job) = self.report.runs.job(cell) else {
            return;
        };
        for (index, NestedStep { step, depth }) in Step::walk_with_depths(&job.steps).enumerate() {
            let depth = indent + depth;
            self.rows.push(MatrixRow::Step(StepRow {
                cell,
                index,
                depth,
                step,
            }));
        }
    }

    /// Unless the user is choosing in this pane, the selected step is the one that contains the log's cursor.
    fn select(&mut self, state: &State) {
        let chosen_step = state.panes.matrix.step;
        let is_chosen_by_user = state.panes.focus == Pane::Matrix
            && (chosen_step.is_some() || state.has_several_jobs());
        let is_selected = |row: &StepRow| {
            if is_chosen_by_user {
                return Some(row.index) == chosen_step;
            }
            match (state.cursor(), row.step.span) {
                (Some(here), Some(span)) => here.is_in(span),
                _ => false,
            }
        };
        for (position, row) in self.rows.iter().enumerate() {
            match row {
                MatrixRow::Jobs { cells, .. } => {
                    if let Some(column) = cells.column_of(self.report, state.cell) {
                        self.selected_row = position;
                        self.selected_column = column;
                    }
                }
                MatrixRow::Step(row) if row.cell == state.cell && is_selected(row) => {
                    self.selected_row = position
                }
                MatrixRow::Step(_) => {}
            }
        }
    }

    /// The job in a row that is nearest to a column, or the row's step.
    pub fn choice(&self, row: usize, column: usize) -> Option<Choice> {
        match self.rows.get(row)? {
            MatrixRow::Jobs { cells, .. } => {
                let columns = 0..self.headings.count().max(1);
                let filled = columns.filter(|&other| cells.in_column(self.report, other).is_some());
                let nearest = filled.min_by_key(|other| other.abs_diff(column))?;
                cells.in_column(self.report, nearest).map(Choice::Job)
            }
            MatrixRow::Step(row) => Some(Choice::Step {
                cell: row.cell,
                index: row.index,
                span: row.step.span,
            }),
        }
    }

    pub fn neighbour(&self, by: isize) -> Option<Choice> {
        let row = moved_by(self.selected_row, by, self.rows.len())?;
        self.choice(row, self.selected_column)
    }

    pub fn sideways(&self, direction: Direction) -> Option<Choice> {
        let mut upward = self.rows.iter().take(self.selected_row + 1).rev();
        let cells = upward.find_map(|row| match row {
            MatrixRow::Jobs { cells, .. } => Some(cells),
            MatrixRow::Step(_) => None,
        })?;
        let mut columns = direction.indices_from(self.selected_column, self.headings.count());
        let cell = columns.find_map(|column| cells.in_column(self.report, column))?;
        Some(Choice::Job(cell))
    }

    pub fn widest_label(&self) -> usize {
        let widths = self.rows.iter().map(|row| width(row.label()));
        widths.max().unwrap_or(0)
    }
}

/// A run's jobs by their axes: a column for each value of the last axis, and a row for the other axes.
struct Grid {
    columns: Vec<String>,
    rows: Vec<GridRow>,
}

struct GridRow {
    label: String,
    cells: Vec<Option<Cell>>,
}

impl Grid {
    /// The grid of the largest family of jobs with two or more axes.
    fn new(report: &Report, order: &[Cell]) -> Self {
        let job_in = |&cell: &Cell| Some((cell, report.runs.job(cell)?));
        let mut jobs: Vec<(Cell, &DiagnosedJob)> = order.iter().filter_map(job_in).collect();
        let family = largest_family(jobs.iter().map(|&(_, job)| job));
        jobs.retain(|(_, job)| Some(job.family()) == family);

        let last_axes = jobs.iter().filter_map(|(_, job)| job.axes.last());
        let mut columns: Vec<String> = last_axes.map(|axis| axis.value.clone()).collect();
        columns.sort_by_cached_key(|value| (version_numbers(value), value.clone()));
        columns.dedup();
        let rows = Vec::new();
        let mut grid = Self { columns, rows };
        for (cell, job) in jobs {
            grid.place(cell, job);
        }
        grid
    }

    fn place(&mut self, cell: Cell, job: &DiagnosedJob) {
        let Some((last, rest)) = job.axes.split_last() else {
            return;
        };
        let values: Vec<&str> = rest.iter().map(|axis| axis.value.as_str()).collect();
        let label = values.join(", ");
        let row = match self.rows.iter().position(|row| row.label == label) {
            Some(known) => &mut self.rows[known],
            None => {
                let cells = vec![None; self.columns.len()];
                self.rows.push_mut(GridRow { label, cells })
            }
        };
        if let Some(column) = self.columns.iter().position(|value| *value == last.value) {
            row.cells[column].get_or_insert(cell);
        }
    }
}

fn largest_family<'a>(jobs: impl Iterator<Item = &'a DiagnosedJob>) -> Option<JobFamily<'a>> {
    let mut sizes: HashMap<JobFamily, usize> = HashMap::new();
    for job in jobs.filter(|job| job.axes.len() >= 2) {
        *sizes.entry(job.family()).or_default() += 1;
    }
    let (family, size) = sizes
        .into_iter()
        .max_by_key(|&(family, size)| (size, family))?;
    if size < FEWEST_JOBS {
        return None;
    }
    Some(family)
}

/// A sort key that puts "3.9" before "3.10".
fn version_numbers(value: &str) -> Vec<u64> {
    let parts = value.split('.');
    parts.map(|part| part.parse().unwrap_or(u64::MAX)).collect()
}
