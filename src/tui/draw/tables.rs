//! The two panes that are tables of status icons: the job matrix, and tests by runs.

use std::collections::HashSet;

use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};

use super::{Canvas, Title, row};
use crate::history::Cell;
use crate::model::Status;
use crate::render::words::{self, run_heading};
use crate::render::{StatusIcon, timeline};
use crate::text::duration;
use crate::text::width::{clip_distinct, fit, pad};
use crate::tui::actions::Pane;
use crate::tui::content::matrix::{MatrixRow, MatrixTable, RowCells, StepRow};
use crate::tui::content::results::Results;
use crate::tui::content::{JobNames, selected_test_run};
use crate::tui::layout::columns::{Columns, MOST_COUNTED, counted_sign_width};
use crate::tui::layout::parts::inside;
use crate::tui::state::State;
use crate::tui::theme::PLAIN;

const TIME_WIDTH: usize = 6;
const SHORTEST_EXPLANATION: usize = 12;
const DEEPEST_INDENT: usize = 6;

pub fn draw_matrix(state: &State, area: Rect, canvas: &mut Canvas) {
    let table = MatrixTable::new(state);
    let inner = inside(area);
    let painter = MatrixPainter {
        state,
        columns: Columns::of_matrix(state, &table, inner),
        results: Results::of_several_jobs(state),
        marked: marked_jobs(state, &table),
        room: inner.width.into(),
    };
    let has_focus = state.panes.focus == Pane::Matrix;
    let heading = |column| table.headings.text(state.report(), column);
    let title = Title {
        name: title_of(state),
        right: headings(
            state,
            &painter.columns,
            table.selected_column,
            heading,
            canvas.edge_style(has_focus),
        ),
        has_focus,
    };
    canvas.border(title, area);
    let shown = state
        .panes
        .shown_rows(Pane::Matrix, table.rows.len(), inner.height.into());
    canvas.position_in_border(&shown, table.rows.len(), area);

    let rows = &table.rows[shown.clone()];
    let list_width = painter.list_names_width(table.widest_label());
    let labels: Vec<String> = rows.iter().map(|row| row.label().to_owned()).collect();
    let list_names = clip_distinct(&labels, list_width);
    let table_names = clip_distinct(&labels, painter.columns.room_for_name());
    for (index, position) in shown.enumerate() {
        let is_selected = position == table.selected_row;
        let style = canvas.row_style(is_selected, has_focus);
        let mut left = Line::from(canvas.pointer(is_selected));
        let mut right = Line::default();
        match &rows[index] {
            MatrixRow::Jobs {
                cells: RowCells::One(cell),
                ..
            } => {
                let name = Span::styled(list_names[index].clone(), style);
                painter.push_job(*cell, name, list_width, &mut left);
            }
            MatrixRow::Jobs { cells, .. } => {
                left.push_span(Span::styled(table_names[index].clone(), style));
                right = painter.signs(cells);
            }
            MatrixRow::Step(step) => {
                right = painter.step_time(step);
                painter.push_step(step, style, right.width(), &mut left);
            }
        }
        canvas.both_ends(left, right, row(inner, index));
    }
}

struct MatrixPainter<'a> {
    state: &'a State,
    columns: Columns,
    results: Option<Results<'a>>,
    /// The jobs whose signs are highlighted.
    marked: HashSet<Cell>,
    room: usize,
}

fn title_of(state: &State) -> &'static str {
    if !state.has_several_jobs() {
        "Steps"
    } else if state.panes.matrix.only_failed {
        "Failed"
    } else {
        "Matrix"
    }
}

/// While the failures pane has the focus, the jobs tied to its selected failure. Otherwise a table's selected job.
fn marked_jobs(state: &State, table: &MatrixTable) -> HashSet<Cell> {
    let report = state.report();
    let mut marked = HashSet::new();
    if state.panes.focus == Pane::Failures {
        if let Some(failure) = state.selected_failure() {
            marked.extend(failure.seen.iter().map(Cell::of));
            marked.extend(words::jobs_that_may_have(report, failure));
        }
    } else if table.headings.count() > 0 {
        marked.insert(state.cell);
    }
    marked
}

impl MatrixPainter<'_> {
    fn sign(&self, cell: Option<Cell>) -> Span<'static> {
        let theme = &self.state.settings.theme;
        let icon = StatusIcon::of(self.state.report(), cell);
        let mut style = theme.of_icon(icon);
        if cell.is_some_and(|cell| self.marked.contains(&cell)) {
            style = style.patch(theme.selected);
        }
        let matches = cell.and_then(|cell| self.results.as_ref()?.matches_in(cell));
        let is_dense = self.columns.is_dense();
        let text = match matches {
            None => icon.sign_among(is_dense).to_owned(),
            // A job that passed has its tick back, so that a match shows without colour too.
            Some(_) if is_dense => icon.sign().to_owned(),
            Some(count) if count > MOST_COUNTED => format!("1k+{}", icon.sign()),
            Some(count) => format!("{count}{}", icon.sign()),
        };
        if is_dense && matches.is_some() && cell != Some(self.state.cell) {
            style = style.patch(theme.matched);
        }
        Span::styled(text, style)
    }

    fn signs(&self, cells: &RowCells) -> Line<'static> {
        let mut signs = Line::default();
        for column in self.columns.shown.clone() {
            let cell = cells.in_column(self.state.report(), column);
            push_in_column(&mut signs, self.sign(cell), &self.columns);
        }
        signs.push_span(pad("", 1 + self.columns.spare));
        signs
    }

    /// The width of the widest sign in a list, with its count.
    fn sign_width(&self) -> usize {
        let most = self.results.as_ref().and_then(Results::most_in_one_job);
        most.map_or(1, counted_sign_width)
    }

    /// Names get their width first. Times and failures' explanations use the rest.
    fn list_names_width(&self, widest: usize) -> usize {
        let room = self.room.saturating_sub(self.sign_width() + 2);
        widest.min(room).min((room * 3 / 5).max(32))
    }

    fn push_job(
        &self,
        cell: Cell,
        name: Span<'static>,
        names_width: usize,
        line: &mut Line<'static>,
    ) {
        let report = self.state.report();
        let Some(job) = report.runs.job(cell) else {
            return;
        };
        let sign = self.sign(Some(cell));
        line.push_span(pad("", self.sign_width().saturating_sub(sign.width())));
        let gap = pad("", names_width.saturating_sub(name.width()));
        line.extend([sign, " ".into(), name, gap.into()]);

        let time = job.seconds.map(duration).unwrap_or_default();
        let faint = self.state.settings.theme.faint;
        let time = Span::styled(format!(" {time:>TIME_WIDTH$}"), faint);
        if line.width() + time.width() <= self.room {
            line.push_span(time);
        }
        let rest = self.room.saturating_sub(line.width());
        if job.status == Status::Failed
            && rest >= SHORTEST_EXPLANATION
            && report.complete
            && let Some(why) = words::explanation(report, cell)
        {
            line.push_span(fit(&format!("  {why}"), rest));
        }
    }

    /// A step that took a fifth of its job or more is marked.
    fn step_time(&self, row: &StepRow) -> Line<'static> {
        let theme = &self.state.settings.theme;
        let Some(seconds) = row.step.seconds else {
            return Line::default();
        };
        let job = self.state.report().runs.job(row.cell);
        let job_seconds = job.and_then(|job| job.seconds);
        let is_slow = seconds >= 1.0 && job_seconds.is_some_and(|total| seconds * 5.0 >= total);
        let time = duration(seconds);
        if is_slow {
            Line::styled(format!(" ▌ {time} "), theme.warning)
        } else {
            Line::styled(format!(" {time} "), theme.faint)
        }
    }

    fn push_step(
        &self,
        row: &StepRow,
        name_style: Style,
        time_width: usize,
        line: &mut Line<'static>,
    ) {
        let theme = &self.state.settings.theme;
        let icon = StatusIcon::of_status(
            row.step.status,
            self.state.report().runs.is_current(row.cell),
        );
        line.push_span(" ".repeat(2 * row.depth.min(DEEPEST_INDENT)));
        line.extend([Span::styled(icon.sign(), theme.of_icon(icon)), " ".into()]);
        let room = self.room.saturating_sub(line.width() + time_width);
        line.push_span(Span::styled(fit(&row.step.name, room), name_style));
    }
}

pub fn draw_tests(state: &State, area: Rect, canvas: &mut Canvas) {
    let theme = canvas.theme;
    let tests = &state.panes.tests;
    let has_focus = state.panes.focus == Pane::Tests;
    let inner = inside(area);
    let columns = Columns::of_tests(state, inner);
    let mut name = String::from("Tests");
    if !tests.filter.is_empty() {
        name += &format!(" with {}", tests.filter);
    }
    let heading = |run| run_heading(state.report(), run);
    let title = Title {
        name: &name,
        right: headings(
            state,
            &columns,
            selected_test_run(state),
            heading,
            canvas.edge_style(has_focus),
        ),
        has_focus,
    };
    canvas.border(title, area);
    let shown = state
        .panes
        .shown_rows(Pane::Tests, tests.rows.len(), inner.height.into());
    canvas.position_in_border(&shown, tests.rows.len(), area);
    if tests.rows.is_empty() {
        canvas.put(Span::styled(" none", theme.faint), inner);
    }

    let jobs = JobNames::new(state.report());
    let labels = Vec::from_iter(
        tests.rows[shown.clone()]
            .iter()
            .map(|test| jobs.test_label(test)),
    );
    let names = clip_distinct(&labels, columns.room_for_name());
    for (index, name) in names.into_iter().enumerate() {
        let position = shown.start + index;
        let is_selected = position == tests.selected;
        let name = Span::styled(name, canvas.row_style(is_selected, has_focus));
        let left = Line::from(vec![canvas.pointer(is_selected), name]);
        let right = test_signs(state, position, &columns);
        canvas.both_ends(left, right, row(inner, index));
    }
}

/// The outcome in each run of the test at `position`.
fn test_signs(state: &State, position: usize, columns: &Columns) -> Line<'static> {
    let theme = &state.settings.theme;
    let tests = &state.panes.tests;
    let has_focus = state.panes.focus == Pane::Tests && position == tests.selected;
    let mut signs = Line::default();
    for run in columns.shown.clone() {
        let test = &tests.rows[position];
        let outcome = test
            .in_run(&state.report().runs, &state.report().history, run)
            .outcome;
        let mut style = theme.of_outcome(outcome, test.is_current_in(&state.report().runs, run));
        if has_focus && run == selected_test_run(state) {
            style = style.patch(theme.selected);
        }
        push_in_column(
            &mut signs,
            Span::styled(outcome.sign_among(columns.is_dense()), style),
            columns,
        );
    }
    signs.push_span(pad("", 1 + columns.spare));
    signs
}

/// The headings of a table's columns, for the right end of its title. A long history's are the runs' numbers.
fn headings(
    state: &State,
    columns: &Columns,
    selected: usize,
    text: impl Fn(usize) -> String,
    edge_style: Style,
) -> Line<'static> {
    let mut line = Line::default();
    if columns.shown.is_empty() {
        return line;
    }
    if columns.is_dense() {
        let axis = timeline::axis(state.report(), columns.shown.clone());
        line.push_span(Span::styled(
            format!(" {axis}"),
            PLAIN.remove_modifier(Modifier::DIM),
        ));
    }
    for column in columns.shown.clone().filter(|_| !columns.is_dense()) {
        let style = if column == selected {
            state.settings.theme.key
        } else {
            PLAIN
        };
        let fitted = fit(&text(column), columns.each - 1);
        let heading = Span::styled(fitted, style.remove_modifier(Modifier::DIM));
        push_in_column(&mut line, heading, columns);
    }
    line.push_span(" ");
    line.push_span(Span::styled("─".repeat(columns.spare), edge_style));
    line
}

/// Appends a heading or a sign, right-aligned in the next column.
fn push_in_column(line: &mut Line<'static>, content: Span<'static>, columns: &Columns) {
    line.push_span(" ".repeat(columns.each.saturating_sub(content.width())));
    line.push_span(content);
}
