//! The log pane's cursor and scroll position, and the moves that change them.

use ratatui::text::Line;

use super::folds::{Folds, ViewItem};
use super::rows::LineRows;
use super::{LogReader, ViewContext};
use crate::engine::Log;
use crate::model::{LogId, Span};
use crate::tui::actions::Direction;

/// Rows kept between the cursor and the edge.
const MARGIN: usize = 2;

/// A screen row of a line that may be wrapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct RowPosition {
    line: u64,
    row: usize,
}

impl RowPosition {
    fn start_of(line: u64) -> Self {
        Self { line, row: 0 }
    }
}

pub struct View {
    pub log: LogId,
    pub reader: LogReader,
    pub cursor: u64,
    /// How many columns are scrolled off to the left.
    pub left: usize,
    top: RowPosition,
    folds: Folds,
}

pub struct ScreenRow {
    pub item: ViewItem,
    /// Whether this is the item's first row.
    pub is_first: bool,
    pub text: Line<'static>,
}

impl View {
    pub fn new(id: LogId, log: &Log) -> Self {
        Self {
            log: id,
            reader: LogReader::new(log),
            cursor: 1,
            left: 0,
            top: RowPosition::start_of(1),
            folds: Folds::default(),
        }
    }

    /// Drops the caches that depend on the previous report.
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

    /// The first item at or after `line`. Going back, the last at or before `line`.
    fn seek(&self, context: &ViewContext, line: u64, direction: Direction) -> Option<ViewItem> {
        let line = context.nearest_shown(line, direction)?;
        Some(self.folds.item(context, &self.reader, line))
    }

    fn near(&self, context: &ViewContext, line: u64) -> Option<ViewItem> {
        let below = self.seek(context, line, Direction::Forward);
        below.or_else(|| self.seek(context, line, Direction::Back))
    }

    fn beside(
        &self,
        context: &ViewContext,
        item: ViewItem,
        direction: Direction,
    ) -> Option<ViewItem> {
        self.seek(
            context,
            direction.pick(item.last + 1, item.first - 1),
            direction,
        )
    }

    pub fn cursor_item(&self, context: &ViewContext) -> Option<ViewItem> {
        self.near(context, self.cursor)
    }

    fn line_rows<'a>(&'a self, context: &'a ViewContext, line: u64) -> LineRows<'a> {
        LineRows {
            context,
            reader: &self.reader,
            line,
            has_cursor: line == self.cursor,
            left: self.left,
        }
    }

    fn height(&self, context: &ViewContext, item: ViewItem) -> usize {
        if item.fold.is_some() {
            return 1;
        }
        self.line_rows(context, item.first).height()
    }

    /// The position `rows` rows away from `from`, clamped to the log.
    fn walk(&self, context: &ViewContext, from: RowPosition, rows: isize) -> RowPosition {
        let Some(mut item) = self.near(context, from.line) else {
            return from;
        };
        let mut height = self.height(context, item);
        let mut row = from.row.min(height - 1) as isize + rows;
        while row < 0
            && let Some(above) = self.beside(context, item, Direction::Back)
        {
            item = above;
            height = self.height(context, item);
            row += height as isize;
        }
        let mut row = row.max(0) as usize;
        while row >= height
            && let Some(below) = self.beside(context, item, Direction::Forward)
        {
            row -= height;
            item = below;
            height = self.height(context, item);
        }
        RowPosition {
            line: item.first,
            row: row.min(height - 1),
        }
    }

    fn bottom(&self, context: &ViewContext) -> RowPosition {
        self.walk(context, self.top, context.size.rows as isize - 1)
    }

    /// `top`, moved up if need be so that the log fills the pane.
    fn clamped_top(&self, context: &ViewContext) -> RowPosition {
        self.walk(
            context,
            self.bottom(context),
            1 - context.size.rows as isize,
        )
    }

    /// Scrolls the view, and takes the cursor along if it would be left behind.
    pub fn scroll(&mut self, context: &ViewContext, rows: isize) {
        let before = self.clamped_top(context);
        self.top = self.walk(context, before, rows);
        self.top = self.clamped_top(context);
        let top = self.top.line;
        let bottom = self.bottom(context).line.max(top);
        self.cursor = if self.top != before {
            self.cursor.clamp(top, bottom)
        } else if rows < 0 {
            top
        } else {
            bottom
        };
    }

    /// Moves the cursor by one item, or the view by one row within an item that does not fit.
    pub fn step(&mut self, context: &ViewContext, direction: Direction) {
        let Some(item) = self.cursor_item(context) else {
            return;
        };
        self.top = self.clamped_top(context);
        let edge = direction.pick(self.bottom(context), self.top);
        let outermost_row = direction.pick(self.height(context, item) - 1, 0);
        if edge.line == item.first && edge.row != outermost_row {
            self.top = self.walk(context, self.top, direction.sign());
        } else if let Some(next) = self.beside(context, item, direction) {
            self.cursor = context
                .nearest_shown(next.first, Direction::Forward)
                .unwrap_or(next.first);
            self.keep_cursor_visible(context);
        }
    }

    pub fn keep_cursor_visible(&mut self, context: &ViewContext) {
        let Some(item) = self.cursor_item(context) else {
            return;
        };
        let start = RowPosition::start_of(item.first);
        let rows = context.size.rows as isize;
        let margin = MARGIN.min(context.size.rows / 4) as isize;
        let height = self.height(context, item) as isize;
        let rows_below_start = (height - 1 + margin).min(rows - 1 - margin);
        let latest_top = self.walk(context, start, -margin);
        let earliest_top = self.walk(context, start, rows_below_start + 1 - rows);
        self.top = self.top.min(latest_top).max(earliest_top);
    }

    /// Scrolls only if the cursor is below the last row, as it can be when the pane has shrunk.
    pub fn recover_cursor(&mut self, context: &ViewContext) {
        let bottom = self.bottom(context);
        if let Some(item) = self.cursor_item(context)
            && item.first > bottom.line
        {
            self.keep_cursor_visible(context);
        }
    }

    /// Opens the folds around the cursor, and scrolls to the start of its line.
    pub fn reveal(&mut self, context: &ViewContext) {
        // A deferred log may have lines that are not yet indexed.
        let last = context.log.lines_now().max(context.log.lines);
        self.cursor = self.cursor.clamp(1, last.max(1));
        self.open_folds_at_cursor(context);
        self.left = 0;
    }

    pub fn open_folds_at_cursor(&mut self, context: &ViewContext) {
        self.folds.reveal(context, &self.reader, self.cursor);
    }

    /// Whether the lines from the cursor up to `last` are on screen, and clear of its edges.
    pub fn is_visible(&self, context: &ViewContext, last: u64) -> bool {
        self.clamped_top(context).line < self.cursor && last < self.bottom(context).line
    }

    pub fn is_below_pane(&self, context: &ViewContext, line: u64) -> bool {
        line > self.bottom(context).line
    }

    /// Puts the cursor a third of the way down the pane, or higher if the lines up to `last` would not fit.
    pub fn scroll_to_cursor(&mut self, context: &ViewContext, last: u64) {
        let start = RowPosition::start_of(self.cursor);
        let rows = context.size.rows as isize;
        let is_long = self.walk(context, start, rows * 2 / 3 - 1).line < last;
        let rows_above = if is_long { rows / 6 } else { rows / 3 };
        self.top = self.walk(context, start, -rows_above);
    }

    /// Puts `line` at the top, without opening any fold.
    pub fn show_from(&mut self, line: u64) {
        self.cursor = line;
        self.top = RowPosition::start_of(line);
        self.left = 0;
    }

    pub fn go_to_edge(&mut self, context: &ViewContext, direction: Direction) {
        let edge = match direction {
            Direction::Forward => context.nearest_shown(Span::FAR, Direction::Back),
            Direction::Back => context.nearest_shown(1, Direction::Forward),
        };
        let Some(line) = edge else {
            return;
        };
        self.cursor = line;
        // `walk` clamps the row to the line's last.
        let row = direction.pick(usize::MAX / 2, 0);
        self.top = RowPosition { line, row };
        self.top = self.clamped_top(context);
    }

    /// Opens the fold under the cursor, or closes the innermost one around it.
    pub fn toggle_fold(&mut self, context: &ViewContext) {
        if let Some(first) = self.folds.toggle(context, &self.reader, self.cursor) {
            self.cursor = context
                .nearest_shown(first, Direction::Forward)
                .unwrap_or(first);
            self.keep_cursor_visible(context);
        }
    }

    /// The first line of the item on a row of the pane.
    pub fn line_on_row(&self, context: &ViewContext, row: usize) -> Option<u64> {
        let position = self.walk(context, self.clamped_top(context), row as isize);
        context.nearest_shown(position.line, Direction::Forward)
    }

    pub fn rows(&self, context: &ViewContext) -> Vec<ScreenRow> {
        let top = self.clamped_top(context);
        let mut rows = Vec::new();
        let mut skipped = top.row;
        let mut next = self.near(context, top.line);
        while let Some(item) = next
            && rows.len() < context.size.rows
        {
            let wanted = skipped..skipped + context.size.rows - rows.len();
            let texts = match item.fold {
                Some(fold) => vec![self.folds.summary_row(context, &self.reader, item, fold)],
                None => self.line_rows(context, item.first).rows(wanted),
            };
            for (index, text) in (skipped..).zip(texts) {
                let is_first = index == 0;
                rows.push(ScreenRow {
                    item,
                    is_first,
                    text,
                });
            }
            skipped = 0;
            next = self.beside(context, item, Direction::Forward);
        }
        rows
    }
}
