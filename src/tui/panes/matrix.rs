//! The matrix pane: jobs as a list, as a grid by axes, or by runs, with the steps of an opened job.

use std::collections::{HashMap, HashSet};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::{Target, border, both_ends, fit, position, results, row};
use crate::analysis::words::{self, Look};
use crate::analysis::{Cell, Report};
use crate::model::{Job, Status, Step};
use crate::text::width::{clip_middle, pad, width};
use crate::tui::app::{App, Pane};
use crate::tui::keys::Way;
use crate::tui::theme;

#[derive(Default)]
pub struct Matrix {
    pub as_list: bool,
    pub only_failed: bool,
    /// The selected step of the selected job, by its place in the tree.
    pub step: Option<usize>,
    /// The jobs whose steps are shown, by name.
    opened: HashSet<String>,
}

enum Row<'a> {
    /// One cell a column. A row of a list has one.
    Jobs {
        label: String,
        cells: Vec<Option<Cell>>,
    },
    Step {
        cell: Cell,
        index: usize,
        depth: usize,
        step: &'a Step,
    },
}

/// A row's label and its cells.
type Labelled = (String, Vec<Option<Cell>>);

struct Table<'a> {
    /// Empty for a list.
    columns: Vec<String>,
    rows: Vec<Row<'a>>,
}

impl Matrix {
    /// Each job once, in the order shown: those that failed in the run that the explorer opens on come first.
    pub fn order(&self, report: &Report, selected: Cell) -> Vec<Cell> {
        let status_in = |cell: Cell, run| {
            report
                .counterpart(cell, run)
                .and_then(|cell| report.job(cell))
                .map(|job| job.status)
        };
        let (mut cells, run) = (report.rows(), report.opening().map_or(0, |cell| cell.run));
        if self.only_failed {
            let ever_failed = |cell| {
                (0..report.runs.len()).any(|run| status_in(cell, run) == Some(Status::Failed))
            };
            cells.retain(|&cell| {
                ever_failed(cell) || report.counterpart(cell, selected.run) == Some(selected)
            });
        }
        cells.sort_by_cached_key(|&cell| status_in(cell, run).unwrap_or(Status::Skipped));
        cells
    }

    /// Says whether the job has steps to show or hide.
    pub fn toggle_steps(&mut self, report: &Report, cell: Cell) -> bool {
        let job = report.job(cell).filter(|job| {
            !job.steps.is_empty() && self.step.is_none() && report.cells().nth(1).is_some()
        });
        job.map(|job| self.opened.remove(&job.name) || self.opened.insert(job.name.clone()))
            .is_some()
    }

    fn table<'a>(&self, report: &'a Report, selected: Cell) -> Table<'a> {
        let order = self.order(report, selected);
        let (mut columns, mut jobs) = (Vec::new(), Vec::new());
        let mut names = words::short_names(report, &order)
            .into_iter()
            .zip(order.iter().copied());
        if report.runs.len() > 1 {
            columns = (1..=report.runs.len()).map(|run| run.to_string()).collect();
            jobs.extend(names.by_ref().map(|(name, cell)| {
                (
                    name,
                    (0..report.runs.len())
                        .map(|run| report.counterpart(cell, run))
                        .collect(),
                )
            }));
        } else if !self.as_list {
            (columns, jobs) = grid(report, &order);
        }
        let placed: HashSet<_> = jobs
            .iter()
            .flat_map(|(_, cells)| cells)
            .flatten()
            .copied()
            .collect();
        jobs.extend(
            names
                .filter(|(_, cell)| !placed.contains(cell))
                .map(|(name, cell)| (name, vec![Some(cell)])),
        );

        let (mut rows, is_alone) = (Vec::new(), report.cells().nth(1).is_none());
        for (label, cells) in jobs {
            let shown = if cells.contains(&Some(selected)) {
                Some(selected)
            } else {
                cells
                    .get(selected.run)
                    .copied()
                    .flatten()
                    .filter(|_| report.runs.len() > 1 || cells.len() == 1)
            };
            rows.extend((!is_alone).then_some(Row::Jobs { label, cells }));
            if let Some((cell, job)) = shown
                .and_then(|cell| Some((cell, report.job(cell)?)))
                .filter(|(_, job)| is_alone || self.opened.contains(&job.name))
            {
                rows.extend(
                    Step::walk(&job.steps)
                        .enumerate()
                        .map(|(index, (depth, step))| Row::Step {
                            cell,
                            index,
                            depth: depth + usize::from(!is_alone),
                            step,
                        }),
                );
            }
        }
        Table { columns, rows }
    }
}

/// The largest family of jobs with two or more axes: a column for each value of the last axis, a row for the rest.
fn grid(report: &Report, order: &[Cell]) -> (Vec<String>, Vec<Labelled>) {
    let family = |job: &'_ Job| {
        (
            job.name
                .split(['(', '[', '='])
                .next()
                .unwrap_or_default()
                .to_owned(),
            job.axes.len(),
        )
    };
    let mut jobs: Vec<_> = order
        .iter()
        .filter_map(|&cell| Some((cell, report.job(cell)?)))
        .filter(|(_, job)| job.axes.len() >= 2)
        .collect();
    let mut sizes: HashMap<_, usize> = HashMap::new();
    jobs.iter()
        .for_each(|(_, job)| *sizes.entry(family(job)).or_default() += 1);
    let largest = sizes
        .into_iter()
        .filter(|(_, size)| *size > 2)
        .max_by(|a, b| (a.1, &a.0).cmp(&(b.1, &b.0)))
        .map(|(family, _)| family);
    jobs.retain(|(_, job)| Some(family(job)) == largest);

    let mut columns: Vec<_> = jobs
        .iter()
        .filter_map(|(_, job)| job.axes.last())
        .map(|axis| axis.value.clone())
        .collect();
    // 3.9 comes before 3.10.
    columns.sort_by_cached_key(|value| {
        (
            value
                .split('.')
                .map(|part| part.parse().unwrap_or(u64::MAX))
                .collect::<Vec<_>>(),
            value.clone(),
        )
    });
    columns.dedup();
    let mut rows: Vec<Labelled> = Vec::new();
    for (cell, job) in jobs {
        let Some((last, rest)) = job.axes.split_last() else {
            continue;
        };
        let label = rest
            .iter()
            .map(|axis| axis.value.as_str())
            .collect::<Vec<_>>()
            .join(", ");
        let at = rows
            .iter()
            .position(|(own, _)| *own == label)
            .unwrap_or(rows.len());
        rows.extend((at == rows.len()).then(|| (label, vec![None; columns.len()])));
        if let Some(column) = columns.iter().position(|value| *value == last.value) {
            rows[at].1[column].get_or_insert(cell);
        }
    }
    (columns, rows)
}

impl Table<'_> {
    /// The selected row, and the column of the selected job.
    fn selected(&self, app: &App) -> (usize, usize) {
        let column = self
            .rows
            .iter()
            .enumerate()
            .find_map(|(at, row)| match row {
                Row::Jobs { cells, .. } => {
                    Some((at, cells.iter().position(|cell| *cell == Some(app.cell))?))
                }
                Row::Step { .. } => None,
            });
        // While the log has the keys, the step around its cursor is the selected one.
        let is_selected = |row: &Row| match (row, app.here()) {
            (Row::Step { cell, index, .. }, _)
                if app.focus == Pane::Matrix && (app.matrix.step.is_some() || column.is_some()) =>
            {
                *cell == app.cell && Some(*index) == app.matrix.step
            }
            (Row::Step { cell, step, .. }, Some((log, line))) => {
                *cell == app.cell && step.span.is_some_and(|span| span.holds(log, line))
            }
            _ => false,
        };
        let (row, column) = column.unwrap_or_default();
        (
            self.rows.iter().rposition(is_selected).unwrap_or(row),
            column,
        )
    }

    fn column_width(&self, app: &App) -> usize {
        let counts = if results::are_wanted(app) { 4 } else { 0 };
        1 + self
            .columns
            .iter()
            .map(|title| width(title).min(10))
            .max()
            .unwrap_or(1)
            .max(counts)
    }
}

/// The columns and rows that would show all of it.
pub fn size(app: &App) -> (u16, u16) {
    let table = app.matrix.table(&app.update.report, app.cell);
    let label = |row: &Row| match row {
        Row::Jobs { label, .. } => width(label) + if table.columns.is_empty() { 10 } else { 0 },
        Row::Step { step, depth, .. } => 2 * depth + width(&step.name) + 10,
    };
    let columns = 4
        + table
            .rows
            .iter()
            .take(300)
            .map(label)
            .max()
            .unwrap_or(0)
            .clamp(11, 60)
        + table.columns.len() * table.column_width(app);
    (
        columns.min(1000) as u16,
        table.rows.len().clamp(1, 1000) as u16 + 2,
    )
}

pub fn neighbour(app: &App, by: isize) -> Option<Target> {
    let table = app.matrix.table(&app.update.report, app.cell);
    let (at, column) = table.selected(app);
    match table.rows.get(
        at.saturating_add_signed(by)
            .min(table.rows.len().checked_sub(1)?),
    )? {
        Row::Jobs { cells, .. } => cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.is_some())
            .min_by_key(|(at, _)| at.abs_diff(column))?
            .1
            .map(Target::Job),
        Row::Step {
            cell, index, step, ..
        } => Some(Target::Step(*cell, *index, step.span)),
    }
}

pub fn sideways(app: &App, way: Way) -> Option<Target> {
    app.matrix
        .table(&app.update.report, app.cell)
        .rows
        .iter()
        .find_map(|row| {
            let Row::Jobs { cells, .. } = row else {
                return None;
            };
            let at = cells.iter().position(|cell| *cell == Some(app.cell))?;
            std::iter::successors(way.step(at, cells.len()), |&at| way.step(at, cells.len()))
                .find_map(|at| cells[at])
                .map(Target::Job)
        })
}

pub fn draw(app: &mut App, area: Rect, buffer: &mut Buffer) {
    let report = app.report();
    let table = app.matrix.table(&report, app.cell);
    let ((selected, column), each, focused) = (
        table.selected(app),
        table.column_width(app),
        app.focus == Pane::Matrix,
    );
    let fitting = (usize::from(area.width).saturating_sub(14) / each)
        .max(1)
        .min(table.columns.len());
    let first = (column + 1 + fitting / 2)
        .saturating_sub(fitting)
        .min(table.columns.len() - fitting);
    let columns = first..first + fitting;
    let titles = columns.clone().map(|at| {
        Span::styled(
            format!("{:>each$}", fit(&table.columns[at], each - 1)),
            if at == column {
                theme::KEY.remove_modifier(Modifier::DIM)
            } else {
                theme::PLAIN
            },
        )
    });
    let titles = Line::from_iter(titles.chain((fitting > 0).then(|| Span::raw(" "))));
    let title = if report.cells().nth(1).is_none() {
        "Steps"
    } else if app.matrix.only_failed {
        "Failed"
    } else {
        "Matrix"
    };
    let inner = border(focused, title, titles, area, buffer);
    let shown = app.layout.window(
        Pane::Matrix,
        table.rows.len(),
        selected,
        inner.height.into(),
    );
    position(&shown, table.rows.len(), area, buffer);

    let counts = results::counts(app);
    let marked: HashSet<_> = report
        .failures
        .get(app.failure)
        .filter(|_| app.focus == Pane::Failures)
        .iter()
        .flat_map(|failure| {
            failure
                .seen
                .iter()
                .map(|seen| Cell {
                    run: seen.run,
                    job: seen.job,
                })
                .chain(words::suspects(&report, failure))
        })
        .collect();
    let sign = |cell: Option<Cell>| {
        let look = Look::of(cell.and_then(|cell| report.job(cell)));
        let is_marked = cell.is_some_and(|cell| {
            if app.focus == Pane::Failures {
                marked.contains(&cell)
            } else {
                cell == app.cell && fitting > 0
            }
        });
        let count = cell
            .and_then(|cell| counts.get(&cell))
            .map(|&count| {
                if count > 999 {
                    "99+".into()
                } else {
                    count.to_string()
                }
            })
            .unwrap_or_default();
        Span::styled(
            count + look.sign(),
            theme::look(look).patch(if is_marked {
                theme::SELECTED
            } else {
                theme::PLAIN
            }),
        )
    };
    let label_width = |row: &Row| {
        if let Row::Jobs { label, .. } = row {
            width(label)
        } else {
            0
        }
    };
    let longest = table.rows.iter().map(label_width).max().unwrap_or(0);
    let (room, mut targets) = (usize::from(inner.width), Vec::new());

    for (index, at) in shown.enumerate() {
        let place = row(inner, index);
        let pointer = Span::styled(if at == selected { "▸" } else { " " }, theme::KEY);
        let name_style = match (at == selected, focused) {
            (true, true) => theme::SELECTED,
            (true, false) => theme::BOLD,
            _ => theme::PLAIN,
        };
        match &table.rows[at] {
            Row::Jobs { label, cells } if cells.len() == table.columns.len() => {
                let mut signs = Vec::new();
                targets.extend(
                    cells
                        .get(column)
                        .copied()
                        .flatten()
                        .map(|cell| (place, Target::Job(cell))),
                );
                for (offset, &cell) in cells[columns.clone()].iter().enumerate() {
                    let (own, x) = (
                        sign(cell),
                        place
                            .right()
                            .saturating_sub(((fitting - offset) * each + 1) as u16),
                    );
                    signs.extend([Span::raw(" ".repeat(each.saturating_sub(own.width()))), own]);
                    targets.extend(cell.map(|cell| {
                        (
                            Rect {
                                x,
                                width: each as u16,
                                ..place
                            },
                            Target::Job(cell),
                        )
                    }));
                }
                signs.push(Span::raw(" "));
                let name = Span::styled(
                    clip_middle(&fit(label, 200), room.saturating_sub(2 + fitting * each)),
                    name_style,
                );
                both_ends(
                    Line::from(vec![pointer, name]),
                    Line::from(signs),
                    place,
                    buffer,
                );
            }
            Row::Jobs { label, cells } => {
                let Some((cell, job)) = cells
                    .first()
                    .copied()
                    .flatten()
                    .and_then(|cell| Some((cell, report.job(cell)?)))
                else {
                    continue;
                };
                let (own, time) = (
                    sign(Some(cell)),
                    job.seconds.map(words::duration).unwrap_or_default(),
                );
                let columns = longest
                    .min(room.saturating_sub(own.width() + 9))
                    .min((room * 3 / 5).max(32));
                let name = clip_middle(label, columns);
                let why = words::explanation(&report.runs[cell.run], job)
                    .filter(|_| job.status == Status::Failed)
                    .unwrap_or_default();
                let rest = room.saturating_sub(own.width() + columns + 11);
                let (gap, why) = (
                    Span::raw(pad("", columns - width(&name).min(columns))),
                    Span::raw(if rest >= 8 {
                        fit(&why, rest)
                    } else {
                        String::new()
                    }),
                );
                Line::from(vec![
                    pointer,
                    own,
                    " ".into(),
                    Span::styled(name, name_style),
                    gap,
                    Span::styled(format!(" {time:>6}  "), theme::DIM),
                    why,
                ])
                .render(place, buffer);
                targets.push((place, Target::Job(cell)));
            }
            &Row::Step {
                cell,
                index,
                depth,
                step,
            } => {
                let (look, total) = (
                    Look::Status(step.status),
                    report.job(cell).and_then(|job| job.seconds),
                );
                let is_slow = step
                    .seconds
                    .zip(total)
                    .is_some_and(|(own, total)| own >= 1.0 && own * 5.0 >= total);
                let time = step
                    .seconds
                    .map(|seconds| {
                        format!(
                            "{} {} ",
                            if is_slow { " ▌" } else { "" },
                            words::duration(seconds)
                        )
                    })
                    .unwrap_or_default();
                let indent = " ".repeat(2 * depth.min(6));
                let name = Span::styled(
                    fit(
                        &step.name,
                        room.saturating_sub(indent.len() + 3 + width(&time)),
                    ),
                    name_style,
                );
                let left = Line::from(vec![
                    pointer,
                    indent.into(),
                    Span::styled(look.sign(), theme::look(look)),
                    " ".into(),
                    name,
                ]);
                both_ends(
                    left,
                    Line::styled(time, if is_slow { theme::WARNING } else { theme::DIM }),
                    place,
                    buffer,
                );
                targets.push((place, Target::Step(cell, index, step.span)));
            }
        }
    }
    app.layout.targets.extend(targets);
}
