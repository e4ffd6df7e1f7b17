//! One log on screen. Rows are never numbered globally: the view is a line and a row in it, and walks outward.

mod folds;
mod highlight;
mod rows;
mod syntax;

use ratatui::text::Line;

use super::keys::Way;
use crate::analysis::search::{Pattern, Search};
use crate::analysis::{Log, Report};
use crate::buffer::Lines;
use crate::model::{LogId, Span};
use folds::Folds;

pub use folds::Item;
pub use highlight::place_in;
pub use syntax::Syntax;

/// Rows kept between the cursor and the edge.
const MARGIN: usize = 2;

/// The user's choices of how lines are shown.
#[derive(Clone, Copy, Default)]
pub struct Display {
    pub wrap: bool,
    pub stamps: bool,
    pub original: bool,
    pub raw: bool,
    pub unfolded: bool,
}

/// All but the view's own state that decides what it shows.
pub struct Lens<'a> {
    pub report: &'a Report,
    pub log: &'a Log,
    pub display: Display,
    /// Only the hits in this span are shown.
    pub filter: Option<(&'a Search, Span)>,
    pub pattern: Option<&'a Pattern>,
    pub syntax: &'a Syntax,
    /// The columns and rows for text.
    pub width: usize,
    pub height: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    line: u64,
    row: usize,
}

pub struct View {
    pub log: LogId,
    pub lines: Lines,
    pub cursor: u64,
    /// How many columns are scrolled off to the left.
    pub left: usize,
    top: Position,
    folds: Folds,
}

pub struct Row {
    pub item: Item,
    pub is_first: bool,
    pub text: Line<'static>,
}

impl View {
    pub fn new(log: LogId, own: &Log) -> Self {
        Self {
            log,
            lines: Lines::new(own.buffer.clone()),
            cursor: 1,
            left: 0,
            top: Position { line: 1, row: 0 },
            folds: Folds::default(),
        }
    }

    /// Forgets what depended on the last report.
    pub fn refresh(&mut self) {
        self.folds.refresh();
    }

    pub fn reset_folds(&mut self) {
        self.folds = Folds::default();
    }

    /// The first item at or after `line`, or the last at or before it.
    fn seek(&mut self, lens: &Lens, line: u64, way: Way) -> Option<Item> {
        let Some((search, span)) = lens.filter else {
            let last = lens.log.buffer.extent().lines();
            let line = if way == Way::Back {
                line.min(last)
            } else {
                line
            };
            return (1..=last)
                .contains(&line)
                .then(|| self.folds.item(lens, &mut self.lines, line));
        };
        let found = match way {
            Way::Forward => search.nth(
                lens.report,
                Span {
                    first: line.max(span.first),
                    ..span
                },
                0,
            ),
            Way::Back => search.last_so_far(
                lens.report,
                Span {
                    last: line.min(span.last),
                    ..span
                },
            ),
        };
        found.map(Item::line)
    }

    fn near(&mut self, lens: &Lens, line: u64) -> Option<Item> {
        self.seek(lens, line, Way::Forward)
            .or_else(|| self.seek(lens, line, Way::Back))
    }

    fn beside(&mut self, lens: &Lens, item: Item, way: Way) -> Option<Item> {
        self.seek(
            lens,
            if way == Way::Forward {
                item.last + 1
            } else {
                item.first - 1
            },
            way,
        )
    }

    pub fn cursor_item(&mut self, lens: &Lens) -> Option<Item> {
        self.near(lens, self.cursor)
    }

    fn height(&mut self, lens: &Lens, item: Item) -> usize {
        if item.fold.is_some() {
            1
        } else {
            self.line_height(lens, item.first)
        }
    }

    /// The position so many rows away, or the first or last one.
    fn walk(&mut self, lens: &Lens, from: Position, by: isize) -> Position {
        let Some(mut item) = self.near(lens, from.line) else {
            return from;
        };
        let mut row = from.row.min(self.height(lens, item) - 1) as isize + by;
        while row < 0
            && let Some(before) = self.beside(lens, item, Way::Back)
        {
            (item, row) = (before, row + self.height(lens, before) as isize);
        }
        let mut row = row.max(0) as usize;
        loop {
            let height = self.height(lens, item);
            match (row >= height)
                .then(|| self.beside(lens, item, Way::Forward))
                .flatten()
            {
                Some(after) => (item, row) = (after, row - height),
                None => {
                    return Position {
                        line: item.first,
                        row: row.min(height - 1),
                    };
                }
            }
        }
    }

    fn bottom(&mut self, lens: &Lens) -> Position {
        self.walk(lens, self.top, lens.height as isize - 1)
    }

    /// Leaves no empty rows at the bottom that the log could fill.
    fn fill(&mut self, lens: &Lens) {
        let bottom = self.bottom(lens);
        self.top = self.walk(lens, bottom, 1 - lens.height as isize);
    }

    /// Scrolls the view, and takes the cursor along if it would be left behind.
    pub fn scroll(&mut self, lens: &Lens, by: isize) {
        let before = self.top;
        self.top = self.walk(lens, self.top, by);
        self.fill(lens);
        let bottom = self.bottom(lens).line;
        self.cursor = match by {
            _ if self.top != before => self.cursor.clamp(self.top.line, bottom.max(self.top.line)),
            ..0 => self.top.line,
            _ => bottom,
        };
    }

    /// Moves the cursor by one item, or the view by one row within an item that does not fit.
    pub fn step(&mut self, lens: &Lens, way: Way) {
        let Some(item) = self.cursor_item(lens) else {
            return;
        };
        let edge = if way == Way::Forward {
            self.bottom(lens)
        } else {
            self.top
        };
        if edge.line == item.first
            && edge.row
                != if way == Way::Forward {
                    self.height(lens, item) - 1
                } else {
                    0
                }
        {
            self.top = self.walk(lens, self.top, way.sign());
        } else if let Some(next) = self.beside(lens, item, way) {
            self.cursor = next.first;
            self.keep_cursor_in_sight(lens);
        }
    }

    pub fn keep_cursor_in_sight(&mut self, lens: &Lens) {
        let Some(item) = self.cursor_item(lens) else {
            return;
        };
        let (at, margin) = (
            Position {
                line: item.first,
                row: 0,
            },
            MARGIN.min(lens.height / 4) as isize,
        );
        let highest = self.walk(lens, at, -margin);
        let below =
            (self.height(lens, item) as isize - 1 + margin).min(lens.height as isize - 1 - margin);
        let lowest = self.walk(lens, at, below + 1 - lens.height as isize);
        self.top = self.top.min(highest).max(lowest);
    }

    /// Puts the cursor on `line`, opening the folds around it. Unless the line is in sight and the view may
    /// `stay`, it is put a third of the way down, or higher if that shows more of what follows it up to `last`.
    pub fn show(&mut self, lens: &Lens, line: u64, last: u64, stay: bool) {
        self.cursor = line.clamp(1, lens.log.buffer.extent().lines().max(1));
        self.folds.reveal(lens, &mut self.lines, self.cursor);
        self.left = 0;
        if stay && self.top.line < self.cursor && last < self.bottom(lens).line {
            return;
        }
        let at = Position {
            line: self.cursor,
            row: 0,
        };
        let is_long = self.walk(lens, at, (lens.height * 2 / 3) as isize - 1).line < last;
        self.top = self.walk(
            lens,
            at,
            -((lens.height / if is_long { 6 } else { 3 }) as isize),
        );
    }

    /// Puts `line` at the top, with the folds as they are.
    pub fn show_from(&mut self, line: u64) {
        (self.cursor, self.top, self.left) = (line, Position { line, row: 0 }, 0);
    }

    pub fn go_to_edge(&mut self, lens: &Lens, way: Way) {
        let Some(item) = (if way == Way::Forward {
            self.seek(lens, u64::MAX / 2, Way::Back)
        } else {
            self.near(lens, 1)
        }) else {
            return;
        };
        self.cursor = if way == Way::Forward {
            item.last
        } else {
            item.first
        };
        self.top = Position {
            line: item.first,
            row: if way == Way::Forward {
                usize::MAX / 2
            } else {
                0
            },
        };
        self.fill(lens);
    }

    /// Opens the fold under the cursor, or closes the innermost one around it. Says whether there was one.
    pub fn toggle_fold(&mut self, lens: &Lens) -> bool {
        let toggled = lens
            .filter
            .is_none()
            .then(|| self.folds.toggle(lens, &mut self.lines, self.cursor))
            .flatten();
        if let Some(first) = toggled {
            self.cursor = first;
            self.keep_cursor_in_sight(lens);
        }
        toggled.is_some()
    }

    pub fn rows(&mut self, lens: &Lens) -> Vec<Row> {
        // A filter's hits are still coming in, and the view must not drift with them.
        let anchor = self.top;
        self.fill(lens);
        let (mut rows, mut skip, mut next) =
            (Vec::new(), self.top.row, self.near(lens, self.top.line));
        if lens.filter.is_some() {
            self.top = anchor;
        }
        while let Some(item) = next.filter(|_| rows.len() < lens.height) {
            let texts = match item.fold {
                Some(fold) => vec![folds::summary(lens, &mut self.lines, item, fold)],
                None => self.line_rows(lens, item.first, skip..skip + lens.height - rows.len()),
            };
            rows.extend(texts.into_iter().enumerate().map(|(at, text)| Row {
                item,
                is_first: at == 0 && skip == 0,
                text,
            }));
            (skip, next) = (0, self.beside(lens, item, Way::Forward));
        }
        rows
    }

    /// The visible text of a line's last bytes, which is all of it for a line that is redrawn in place.
    pub fn latest_text(&mut self, log: &Log, line: u64) -> String {
        let (range, mut text) = (self.lines.range(line), String::new());
        if range.end - range.start <= 4096 {
            return self.text(log, line);
        }
        log.envelope
            .text(&log.buffer.read(range.end - 4096, 4096), &mut text);
        text
    }

    /// The visible text of a line.
    pub fn text(&mut self, log: &Log, line: u64) -> String {
        let mut text = String::new();
        log.envelope.text(self.lines.get(line), &mut text);
        text
    }
}
