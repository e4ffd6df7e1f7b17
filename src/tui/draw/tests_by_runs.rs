//! The tests pane.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, Title, push_in_column, row};
use crate::history::test_table::TestRow;
use crate::render::words::run_heading;
use crate::text::sanitized;
use crate::text::width::clip_distinct;
use crate::tui::actions::Pane;
use crate::tui::content::names::JobNames;
use crate::tui::content::tests::selected_run;
use crate::tui::layout::columns::Columns;
use crate::tui::layout::parts::inside;
use crate::tui::state::State;

pub fn draw(state: &State, area: Rect, canvas: &mut Canvas) {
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
        right: canvas.headings(&columns, selected_run(state), heading),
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

    let labels = labels(state, &tests.rows[shown.clone()]);
    let names = clip_distinct(&labels, columns.names_width);
    for (index, name) in names.into_iter().enumerate() {
        let position = shown.start + index;
        let is_selected = position == tests.selected;
        let name = Span::styled(name, canvas.row_style(is_selected, has_focus));
        let left = Line::from(vec![canvas.pointer(is_selected), name]);
        let right = signs(state, position, &columns);
        canvas.both_ends(left, right, row(inner, index));
    }
}

/// The outcome in each run of the test at `position`.
fn signs(state: &State, position: usize, columns: &Columns) -> Line<'static> {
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
        if has_focus && run == selected_run(state) {
            style = style.patch(theme.selected);
        }
        push_in_column(&mut signs, Span::styled(outcome.sign(), style), columns);
    }
    signs.push_span(" ");
    signs
}

/// A test that fails in several jobs has each job's name after its own.
fn labels(state: &State, shown: &[TestRow]) -> Vec<String> {
    let jobs = JobNames::of(state.report());
    let mut labels = Vec::new();
    for test in shown {
        let mut label = sanitized(&test.id).into_owned();
        let all = &state.panes.tests.rows;
        let mut namesakes = all.iter().filter(|other| other.id == test.id);
        if namesakes.nth(1).is_some() {
            label += &format!(" · {}", jobs.get(test.cell));
        }
        labels.push(label);
    }
    labels
}
