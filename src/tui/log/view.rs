//! Where the log pane is in its log, and how that moves.

use ratatui::text::Line;

use super::folds::{self, Folds, Item};
use super::rows::LineRows;
use super::{Lens, Reader};
use crate::engine::Log;
use crate::model::{LogId, Span};
use crate::tui::actions::Way;

/// Rows kept between the cursor and the edge.
const MARGIN: usize = 2;

/// A row of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Spot {
    line: u64,
    row: usize,
}

impl Spot {
    fn start_of(line: u64) -> Self {
        Self { line, row: 0 }
    }
}

pub struct View {
    pub log: LogId,
    pub reader: Reader,
    pub cursor: u64,
    /// How many columns are scrolled off to the left.
    pub left: usize,
    top: Spot,
    folds: Folds,
}

pub struct Row {
    pub item: Item,
    /// It is the first row of its item.
    pub is_first: bool,
    pub text: Line<'static>,
}

impl View {
    pub fn new(id: LogId, log: &Log) -> Self {
        Self {
            log: id,
            reader: Reader::new(log),
            cursor: 1,
            left: 0,
            top: Spot::start_of(1),
            folds: Folds::default(),
        }
    }

    /// Forgets what depended on the last report.
    pub fn refresh(&mut self, log: &Log) {
        if self.reader.is_of(log) {
            self.folds.forget_classes();
        } else {
            *self = Self::new(self.log, log);
        }
    }

    pub fn reset_folds(&mut self) {
        self.folds = Folds::default();
    }

    /// The first item at or after `line`, or the last at or before it.
    fn seek(&self, lens: &Lens, line: u64, way: Way) -> Option<Item> {
        let line = lens.nearest_shown(line, way)?;
        Some(self.folds.item(lens, &self.reader, line))
    }

    fn near(&self, lens: &Lens, line: u64) -> Option<Item> {
        let below = self.seek(lens, line, Way::Forward);
        below.or_else(|| self.seek(lens, line, Way::Back))
    }

    fn beside(&self, lens: &Lens, item: Item, way: Way) -> Option<Item> {
        self.seek(lens, way.pick(item.last + 1, item.first - 1), way)
    }

    pub fn cursor_item(&self, lens: &Lens) -> Option<Item> {
        self.near(lens, self.cursor)
    }

    fn line_rows<'a>(&'a self, lens: &'a Lens, line: u64) -> LineRows<'a> {
        LineRows {
            lens,
            reader: &self.reader,
            line,
            has_cursor: line == self.cursor,
            left: self.left,
        }
    }

    fn height(&self, lens: &Lens, item: Item) -> usize {
        if item.fold.is_some() {
            return 1;
        }
        self.line_rows(lens, item.first).height()
    }

    /// The spot so many rows away, or the first or last one.
    fn walk(&self, lens: &Lens, from: Spot, rows: isize) -> Spot {
        let Some(mut item) = self.near(lens, from.line) else {
            return from;
        };
        let mut height = self.height(lens, item);
        let mut row = from.row.min(height - 1) as isize + rows;
        while row < 0
            && let Some(above) = self.beside(lens, item, Way::Back)
        {
            item = above;
            height = self.height(lens, item);
            row += height as isize;
        }
        let mut row = row.max(0) as usize;
        while row >= height
            && let Some(below) = self.beside(lens, item, Way::Forward)
        {
            row -= height;
            item = below;
            height = self.height(lens, item);
        }
        Spot {
            line: item.first,
            row: row.min(height - 1),
        }
    }

    fn bottom(&self, lens: &Lens) -> Spot {
        self.walk(lens, self.top, lens.size.rows as isize - 1)
    }

    /// The top that leaves no empty rows at the bottom that the log could fill.
    fn filling_top(&self, lens: &Lens) -> Spot {
        self.walk(lens, self.bottom(lens), 1 - lens.size.rows as isize)
    }

    /// Scrolls the view, and takes the cursor along if it would be left behind.
    pub fn scroll(&mut self, lens: &Lens, rows: isize) {
        let before = self.filling_top(lens);
        self.top = self.walk(lens, before, rows);
        self.top = self.filling_top(lens);
        let top = self.top.line;
        let bottom = self.bottom(lens).line.max(top);
        self.cursor = if self.top != before {
            self.cursor.clamp(top, bottom)
        } else if rows < 0 {
            top
        } else {
            bottom
        };
    }

    /// Moves the cursor by one item, or the view by one row within an item that does not fit.
    pub fn step(&mut self, lens: &Lens, way: Way) {
        let Some(item) = self.cursor_item(lens) else {
            return;
        };
        self.top = self.filling_top(lens);
        let edge = way.pick(self.bottom(lens), self.top);
        let outermost_row = way.pick(self.height(lens, item) - 1, 0);
        if edge.line == item.first && edge.row != outermost_row {
            self.top = self.walk(lens, self.top, way.sign());
        } else if let Some(next) = self.beside(lens, item, way) {
            self.cursor = lens
                .nearest_shown(next.first, Way::Forward)
                .unwrap_or(next.first);
            self.keep_cursor_in_sight(lens);
        }
    }

    pub fn keep_cursor_in_sight(&mut self, lens: &Lens) {
        let Some(item) = self.cursor_item(lens) else {
            return;
        };
        let start = Spot::start_of(item.first);
        let rows = lens.size.rows as isize;
        let margin = MARGIN.min(lens.size.rows / 4) as isize;
        let height = self.height(lens, item) as isize;
        let rows_below_start = (height - 1 + margin).min(rows - 1 - margin);
        let latest_top = self.walk(lens, start, -margin);
        let earliest_top = self.walk(lens, start, rows_below_start + 1 - rows);
        self.top = self.top.min(latest_top).max(earliest_top);
    }

    /// Scrolls only if the cursor is below the last row, as it can be when the pane has shrunk.
    pub fn recover_cursor(&mut self, lens: &Lens) {
        let bottom = self.bottom(lens);
        if let Some(item) = self.cursor_item(lens)
            && item.first > bottom.line
        {
            self.keep_cursor_in_sight(lens);
        }
    }

    /// Opens the folds around the cursor.
    pub fn reveal(&mut self, lens: &Lens) {
        self.cursor = self.cursor.clamp(1, lens.log.lines_now().max(1));
        self.folds.reveal(lens, &self.reader, self.cursor);
        self.left = 0;
    }

    /// Whether the lines from the cursor up to `last` are on screen, and clear of its edges.
    pub fn is_in_sight(&self, lens: &Lens, last: u64) -> bool {
        self.filling_top(lens).line < self.cursor && last < self.bottom(lens).line
    }

    /// Puts the cursor a third of the way down, or higher if that shows more of what follows it up to `last`.
    pub fn frame_cursor(&mut self, lens: &Lens, last: u64) {
        let start = Spot::start_of(self.cursor);
        let rows = lens.size.rows as isize;
        let is_long = self.walk(lens, start, rows * 2 / 3 - 1).line < last;
        let rows_above = if is_long { rows / 6 } else { rows / 3 };
        self.top = self.walk(lens, start, -rows_above);
    }

    /// Puts `line` at the top, with the folds as they are.
    pub fn show_from(&mut self, line: u64) {
        self.cursor = line;
        self.top = Spot::start_of(line);
        self.left = 0;
    }

    pub fn go_to_edge(&mut self, lens: &Lens, way: Way) {
        let edge = match way {
            Way::Forward => lens.nearest_shown(Span::FAR, Way::Back),
            Way::Back => lens.nearest_shown(1, Way::Forward),
        };
        let Some(line) = edge else {
            return;
        };
        self.cursor = line;
        // A row past the line's last is taken for its last.
        let row = way.pick(usize::MAX / 2, 0);
        self.top = Spot { line, row };
        self.top = self.filling_top(lens);
    }

    /// Opens the fold under the cursor, or closes the innermost one around it.
    pub fn toggle_fold(&mut self, lens: &Lens) {
        if let Some(first) = self.folds.toggle(lens, &self.reader, self.cursor) {
            self.cursor = lens.nearest_shown(first, Way::Forward).unwrap_or(first);
            self.keep_cursor_in_sight(lens);
        }
    }

    /// The first line of the item on a row of the pane.
    pub fn line_on_row(&self, lens: &Lens, row: usize) -> Option<u64> {
        let spot = self.walk(lens, self.filling_top(lens), row as isize);
        lens.nearest_shown(spot.line, Way::Forward)
    }

    pub fn rows(&self, lens: &Lens) -> Vec<Row> {
        let top = self.filling_top(lens);
        let mut rows = Vec::new();
        let mut skipped = top.row;
        let mut next = self.near(lens, top.line);
        while let Some(item) = next
            && rows.len() < lens.size.rows
        {
            let wanted = skipped..skipped + lens.size.rows - rows.len();
            let texts = match item.fold {
                Some(fold) => vec![folds::summary_row(
                    lens,
                    &self.reader,
                    &self.folds,
                    item,
                    fold,
                )],
                None => self.line_rows(lens, item.first).rows(wanted),
            };
            for (index, text) in (skipped..).zip(texts) {
                let is_first = index == 0;
                rows.push(Row {
                    item,
                    is_first,
                    text,
                });
            }
            skipped = 0;
            next = self.beside(lens, item, Way::Forward);
        }
        rows
    }
}
