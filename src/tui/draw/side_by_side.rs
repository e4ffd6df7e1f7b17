//! Two jobs side by side: how their set-up differs, and then their lines.

use std::collections::HashMap;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Canvas, Title, row};
use crate::engine::Report;
use crate::history::Cell;
use crate::line::Position;
use crate::model::{LogId, Role, Step};
use crate::render::StatusIcon;
use crate::render::comparison::{ComparedLine, compare_lines};
use crate::render::words::run_name;
use crate::search::alignment::AlignedRow;
use crate::text::width::{clip_middle, fit, width};
use crate::text::{duration, sanitized};
use crate::tui::actions::Pane;
use crate::tui::layout::parts::SideBySideParts;
use crate::tui::log::LogReader;
use crate::tui::state::State;
use crate::tui::state::views::ComparedJobs;
use crate::tui::styled_text::StyledText;
use crate::tui::theme::{PLAIN, Theme};

/// How many bytes are kept before the first difference in a line that does not fit.
const CONTEXT_BYTES: usize = 8;
/// Only this many bytes of a line are compared word by word, and shown.
const LONGEST_LINE: usize = 16 << 10;

pub fn draw(state: &State, area: Rect, canvas: &mut Canvas) {
    let Some(view) = &state.side_by_side else {
        return;
    };
    let theme = canvas.theme;
    let parts = SideBySideParts::new(state, area);
    for (cell, side) in view.cells.into_iter().zip(parts.halves(parts.titles)) {
        let title = Title {
            name: &title_of(state.report(), cell),
            right: Line::default(),
            has_focus: true,
        };
        canvas.rule(title, side);
    }
    canvas.put(Span::styled("┬", theme.focus), parts.divider(parts.titles));
    let Some(compared) = &view.compared else {
        return canvas.put(Span::styled(" comparing…", theme.faint), parts.rows);
    };
    draw_setup(&compared.setup, parts.setup, canvas);

    let mut painter = Painter {
        compared,
        theme,
        readers: HashMap::new(),
        number_width: number_width(compared),
        columns: parts.halves(parts.rows)[0].width.into(),
        left: view.left,
    };
    let shown =
        state
            .panes
            .shown_rows(Pane::SideBySide, view.row_count(), parts.rows.height.into());
    for (index, position) in shown.enumerate() {
        let Some(aligned) = compared.alignment.row(position) else {
            continue;
        };
        let is_selected = position == view.cursor;
        let lines = match aligned {
            AlignedRow::Heading(steps) => steps
                .each_ref()
                .map(|step| painter.heading(step.as_ref(), is_selected)),
            AlignedRow::Lines { positions, differ } => {
                painter.lines(positions, differ, is_selected)
            }
        };
        for (line, half) in lines.into_iter().zip(parts.halves(row(parts.rows, index))) {
            canvas.put(line, half);
        }
    }
    for index in 0..usize::from(parts.rows.height) {
        canvas.put(
            Span::styled("│", theme.faint),
            parts.divider(row(parts.rows, index)),
        );
    }
}

/// Such as `✗ run 12 › linux-gcc`.
fn title_of(report: &Report, cell: Cell) -> String {
    let sign = StatusIcon::of(report, Some(cell)).sign();
    let name = report.runs.job(cell).map_or("", |job| &job.name);
    match report.runs.len() {
        1 => format!("{sign} {name}"),
        _ => format!("{sign} {} › {name}", run_name(report, cell.run)),
    }
}

/// Where not all fit, the repeated changes keep up to half of the rows, since hundreds of versions may differ.
fn draw_setup([facts, repeated]: &[Vec<String>; 2], area: Rect, canvas: &mut Canvas) {
    let theme = canvas.theme;
    let all = facts.len() + repeated.len();
    if all == 0 {
        let text = " The logs show no difference in machine, versions or flags.";
        return canvas.put(Span::styled(text, theme.faint), area);
    }
    let height = usize::from(area.height);
    let shown_facts = facts.iter().take(height - repeated.len().min(height / 2));
    for (index, change) in shown_facts.chain(repeated).take(height).enumerate() {
        let mut more = Line::default();
        if index + 1 == height && all > height {
            more = Line::styled(format!("  and {} more ", all - height), theme.faint);
        }
        let room = usize::from(area.width).saturating_sub(1 + more.width());
        let text = Line::styled(format!(" {}", fit_change(change, room)), theme.warning);
        canvas.both_ends(text, more, row(area, index));
    }
}

/// A change that is too long keeps a part of each side of its arrow.
fn fit_change(change: &str, columns: usize) -> String {
    let change = sanitized(change);
    let (before, after) = change.split_at(change.find(" → ").unwrap_or(0));
    let before = fit(
        before,
        columns.saturating_sub(width(after)).max(columns / 3),
    );
    let after = clip_middle(after, columns.saturating_sub(width(&before)));
    before + &after
}

fn number_width(compared: &ComparedJobs) -> usize {
    let spans = compared
        .cells
        .iter()
        .flat_map(|&cell| &compared.report.runs.at(cell).spans);
    let last = spans.map(|span| span.last).max().unwrap_or(0);
    last.to_string().len()
}

struct Painter<'a> {
    compared: &'a ComparedJobs,
    theme: &'a Theme,
    readers: HashMap<LogId, LogReader>,
    number_width: usize,
    /// The width of one side.
    columns: usize,
    left: usize,
}

impl Painter<'_> {
    fn heading(&self, step: Option<&Step>, is_selected: bool) -> Line<'static> {
        let Some(step) = step else {
            return Line::styled("── no such step", self.theme.faint);
        };
        let icon = StatusIcon::Status(step.status);
        let time = step.seconds.map(duration).unwrap_or_default();
        let room = self
            .columns
            .saturating_sub(width(&time) + "── x  ".chars().count());
        let style = if is_selected {
            self.theme.selected
        } else {
            self.theme.strong
        };
        Line::from(vec![
            Span::styled("── ", self.theme.faint),
            Span::styled(format!("{} ", icon.sign()), self.theme.of_icon(icon)),
            Span::styled(fit(&step.name, room), style),
            Span::styled(format!(" {time}"), self.theme.faint),
        ])
    }

    fn text(&mut self, at: Position) -> String {
        let log = &self.compared.report.logs[at.log];
        let reader = self
            .readers
            .entry(at.log)
            .or_insert_with(|| LogReader::new(log));
        let text = reader.text(log, at.line);
        sanitized(&text[..text.floor_char_boundary(LONGEST_LINE)]).into_owned()
    }

    fn lines(
        &mut self,
        positions: [Option<Position>; 2],
        differ: bool,
        is_selected: bool,
    ) -> [Line<'static>; 2] {
        let [earlier, later] = positions.map(|at| at.map(|at| self.text(at)).unwrap_or_default());
        let mut pair = compare_lines(&earlier, &later);
        if differ && !pair.iter().all(is_mostly_same) {
            pair.iter_mut().for_each(|line| line.differences.clear());
        }
        let start = self.first_shown_byte(&pair, differ);
        let theme = self.theme;
        let looks = match differ {
            true => [
                Look::changed("-", theme.good, theme),
                Look::changed("+", theme.of_role(Role::Error), theme),
            ],
            false => [Look::same(theme); 2],
        };
        [0, 1].map(|side| match positions[side] {
            Some(at) => self.line(at, &pair[side], start, looks[side], is_selected),
            None => Line::default(),
        })
    }

    /// The columns for a line's text, after its number and its sign.
    fn text_columns(&self) -> usize {
        self.columns.saturating_sub(self.number_width + 2)
    }

    /// Until the user scrolls sideways, a pair whose first difference is out of sight starts just before that.
    fn first_shown_byte(&self, pair: &[ComparedLine; 2], differ: bool) -> usize {
        let ComparedLine {
            text, common_start, ..
        } = &pair[1];
        let is_marked = pair.iter().any(|line| !line.differences.is_empty());
        let is_out_of_sight = width(&text[..*common_start]) + CONTEXT_BYTES > self.text_columns();
        if differ && is_marked && is_out_of_sight && self.left == 0 {
            return text.floor_char_boundary(common_start.saturating_sub(CONTEXT_BYTES));
        }
        0
    }

    fn line(
        &self,
        at: Position,
        compared: &ComparedLine,
        start: usize,
        look: Look,
        is_selected: bool,
    ) -> Line<'static> {
        let mut styled = StyledText::plain(compared.text.clone());
        styled.paint(0..compared.text.len(), look.text);
        for bytes in &compared.differences {
            styled.paint(bytes.clone(), look.difference);
        }
        let mut clip = styled.clip_to(self.text_columns());
        clip.left = self.left;
        if start > 0 {
            clip.bytes.start = start;
            clip.prefix = "…";
        }
        let number_style = if is_selected {
            self.theme.selected
        } else {
            self.theme.faint
        };
        let mut line = Line::from(vec![
            Span::styled(format!("{:>1$}", at.line, self.number_width), number_style),
            Span::styled(format!("{} ", look.sign), look.text),
        ]);
        line.extend(styled.row(clip, self.theme.faint).spans);
        line
    }
}

/// How one side of a row is drawn.
#[derive(Clone, Copy)]
struct Look {
    sign: &'static str,
    text: Style,
    difference: Style,
}

impl Look {
    fn changed(sign: &'static str, text: Style, theme: &Theme) -> Self {
        let difference = theme.difference;
        Self {
            sign,
            text,
            difference,
        }
    }

    /// Lines that count as the same may still differ in a time or a count.
    fn same(theme: &Theme) -> Self {
        Self {
            sign: " ",
            text: PLAIN,
            difference: theme.strong,
        }
    }
}

/// In two lines that have little in common, marks would only show the words that happen to be in both.
fn is_mostly_same(line: &ComparedLine) -> bool {
    let differing: usize = line.differences.iter().map(ExactSizeIterator::len).sum();
    let all = line.text.trim().len();
    all > 0 && 3 * differing <= 2 * all
}
