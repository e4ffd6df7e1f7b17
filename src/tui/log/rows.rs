//! One line to rows of the screen, cut or wrapped.

use std::ops::Range;

use ratatui::text::Line;

use super::highlight;
use super::lens::Lens;
use super::long_line::{LongLine, bytes_to_fill};
use super::reader::Reader;
use crate::diagnose::folds::is_long_command;
use crate::model::Role;
use crate::text::width::{CONTINUATION, PART_BREAK, breaks, width};
use crate::tui::painted::Painted;

/// The most rows for a line when lines are not wrapped.
const ERROR_HEADLINE_ROWS: usize = 6;
const ERROR_BODY_ROWS: usize = 3;
const OTHER_HEADLINE_ROWS: usize = 2;
/// What starts within this many columns of the right edge is brought further in.
const EDGE: usize = 12;

pub struct LineRows<'a> {
    pub lens: &'a Lens<'a>,
    pub reader: &'a Reader,
    pub line: u64,
    pub has_cursor: bool,
    /// How many columns are scrolled off to the left.
    pub left: usize,
}

impl LineRows<'_> {
    pub fn height(&self) -> usize {
        let columns = self.lens.size.columns;
        if let Some(long) = LongLine::of(self.lens, self.reader, self.line) {
            return long.height();
        }
        match self.most_rows() {
            1 => 1,
            most => breaks(&self.painted(usize::MAX).text, columns, most).len(),
        }
    }

    pub fn rows(&self, wanted: Range<usize>) -> Vec<Line<'static>> {
        if let Some(long) = LongLine::of(self.lens, self.reader, self.line) {
            return self.rows_of_long(&long, wanted);
        }
        let most = self.most_rows();
        let mut next = String::new();
        if self.lens.log.extent_at(self.line).is_some() {
            next = self.text(self.line + 1);
        }
        let mut most_bytes = usize::MAX;
        if most == 1 && self.lens.pattern.is_none() {
            most_bytes = bytes_to_fill(self.left + self.lens.size.columns);
        }
        let mut painted = self.painted(most_bytes);
        highlight::paint_diagnostic(self.lens, &mut painted, self.line, &next);
        let first_match = highlight::paint_matches(self.lens, &mut painted);
        if most == 1 {
            return vec![self.only_row(&painted, first_match, &next)];
        }
        self.wrapped(&painted, first_match, most, wanted)
    }

    fn rows_of_long(&self, long: &LongLine, wanted: Range<usize>) -> Vec<Line<'static>> {
        if self.lens.display.wrap {
            return long.wrapped(wanted);
        }
        if self.has_cursor
            && self.left == 0
            && let Some(row) = long.row_at_match()
        {
            return vec![row];
        }
        vec![long.row_from(self.left)]
    }

    fn text(&self, line: u64) -> String {
        self.reader.text(self.lens.log, line)
    }

    fn painted(&self, most_bytes: usize) -> Painted {
        self.reader.with_raw(self.line, |raw| {
            // The end of a line may overwrite its start, and a record must be whole.
            let is_needed_whole =
                raw.trim_ascii_end().contains(&b'\r') || self.lens.log.envelope.decodes();
            let length = if is_needed_whole {
                raw.len()
            } else {
                raw.len().min(most_bytes)
            };
            highlight::text(self.lens, &raw[..length], self.line)
        })
    }

    fn most_rows(&self) -> usize {
        let Lens {
            log, display, size, ..
        } = self.lens;
        if display.wrap {
            return usize::MAX;
        }
        if self.left > 0 || display.raw {
            return 1;
        }
        let half_the_pane = (size.rows / 2).max(1);
        // A record that holds several lines shows them.
        if log.envelope.decodes() && self.text(self.line).contains(PART_BREAK) {
            return half_the_pane;
        }
        let most = match log.mark_at(self.line) {
            Some(Role::Cause) if display.original => return size.rows,
            Some(Role::Cause | Role::Error) => ERROR_HEADLINE_ROWS,
            Some(_) => OTHER_HEADLINE_ROWS,
            None if self.is_opened_command() => half_the_pane,
            None if self.is_prose_of_error() => ERROR_BODY_ROWS,
            None => 1,
        };
        most.min(half_the_pane)
    }

    /// A command that was unfolded is wanted in full.
    fn is_opened_command(&self) -> bool {
        let folds_are_closed = !self.lens.is_filtered() && !self.lens.display.unfolded;
        self.has_cursor
            && folds_are_closed
            && is_long_command(self.lens.log.wording(), &self.text(self.line))
    }

    fn is_prose_of_error(&self) -> bool {
        let extent = self.lens.log.extent_at(self.line);
        extent.is_some_and(|extent| extent.role <= Role::Error)
            && !highlight::must_keep_columns(&self.text(self.line), &self.text(self.line + 1))
    }

    /// The row scrolls sideways by itself if its match, its caret or its first character is beyond the right edge.
    fn only_row(&self, painted: &Painted, first_match: Option<usize>, next: &str) -> Line<'static> {
        let columns = self.lens.size.columns;
        let interest = match first_match {
            Some(start) => Some(width(&painted.text[..start])),
            None => highlight::pointed_column(&painted.text, next),
        };
        let interest = interest.or_else(|| painted.text.find(|character| character != ' '));
        let mut cut = painted.start(columns);
        cut.left = self.left;
        if let Some(column) = interest
            && self.left == 0
            && column + EDGE > columns
        {
            cut.left = column.saturating_sub(columns / 3);
            cut.lead = "…";
        }
        painted.row(cut, self.lens.theme.faint)
    }

    fn wrapped(
        &self,
        painted: &Painted,
        first_match: Option<usize>,
        most: usize,
        wanted: Range<usize>,
    ) -> Vec<Line<'static>> {
        let columns = self.lens.size.columns;
        let starts = breaks(&painted.text, columns, most);
        let mut rows = Vec::new();
        for index in wanted.start..wanted.end.min(starts.len()) {
            let mut cut = painted.start(columns);
            cut.bytes.start = starts[index];
            if let Some(&next) = starts.get(index + 1) {
                cut.bytes.end = next;
            }
            if index > 0 {
                cut.lead = CONTINUATION;
            }
            // The last row that is allowed skips to a match that would be out of sight.
            if let Some(start) = first_match
                && index + 1 == most
                && start >= cut.bytes.start + columns
            {
                cut.bytes.start = start;
                cut.lead = " …";
            }
            rows.push(painted.row(cut, self.lens.theme.faint));
        }
        rows
    }
}
