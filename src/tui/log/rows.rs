//! Turns one log line into screen rows, clipped or wrapped.

use std::ops::Range;

use ratatui::text::Line;

use super::{Lens, Reader, TAIL, highlight};
use crate::buffer::LINE_CAP;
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
const MOST_CONTINUING_BYTES: usize = 3;
/// No line has this number, so a window is never styled as part of a finding.
const NO_LINE: u64 = 0;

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
            return long.rows(wanted, self.left, self.has_cursor);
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

/// A line over `LINE_CAP`. It is read in windows, and each byte counts as one column.
struct LongLine<'a> {
    lens: &'a Lens<'a>,
    /// Where it is in the log's buffer.
    bytes: Range<u64>,
}

impl<'a> LongLine<'a> {
    /// `None` for a line of ordinary length. A line that is redrawn for ever shows its end.
    fn of(lens: &'a Lens<'a>, reader: &Reader, line: u64) -> Option<Self> {
        let mut bytes = reader.bytes(line);
        if bytes.end - bytes.start <= LINE_CAP as u64 {
            return None;
        }
        let tail = lens.log.buffer.read(bytes.end - TAIL, TAIL as usize);
        if let Some(last_return) = memchr::memrchr(b'\r', tail.trim_ascii_end())
            && !lens.display.raw
        {
            bytes.start = bytes.end - TAIL + last_return as u64;
        }
        Some(Self { lens, bytes })
    }

    fn height(&self) -> usize {
        if !self.lens.display.wrap {
            return 1;
        }
        let length = self.bytes.end - self.bytes.start;
        length.div_ceil(self.lens.size.columns as u64) as usize
    }

    fn rows(&self, wanted: Range<usize>, left: usize, has_cursor: bool) -> Vec<Line<'static>> {
        let columns = self.lens.size.columns;
        if self.lens.display.wrap {
            let starts = self.bytes.clone().step_by(columns);
            let starts = starts.skip(wanted.start).take(wanted.len());
            return starts.map(|start| self.window(start, columns)).collect();
        }
        let mut start = self.bytes.start + left as u64;
        // The cursor's line scrolls sideways to put its first match a third of the way in.
        if has_cursor
            && left == 0
            && let Some(pattern) = self.lens.pattern
            && let Some(matched) = pattern.find_in_long_line(self.lens.log, self.bytes.clone())
        {
            start = start.max(matched.saturating_sub(columns as u64 / 3));
        }
        vec![self.window(start, bytes_to_fill(columns))]
    }

    /// The characters that start in the `length` bytes from `start`.
    fn window(&self, start: u64, length: usize) -> Line<'static> {
        let lens = self.lens;
        let available = self.bytes.end.saturating_sub(start);
        let wanted = available.min((length + MOST_CONTINUING_BYTES) as u64);
        let bytes = lens.log.buffer.read(start, wanted as usize);
        let nominal_end = length.min(bytes.len());
        let first = continuing_bytes(&bytes).min(nominal_end);
        let end = nominal_end + continuing_bytes(&bytes[nominal_end..]);
        let mut painted = highlight::text(lens, &bytes[first..end], NO_LINE);
        highlight::paint_matches(lens, &mut painted);
        let cut = painted.start(lens.size.columns);
        painted.row(cut, lens.theme.faint)
    }
}

/// More than the bytes that can show in `columns`, with room for escapes and an envelope.
fn bytes_to_fill(columns: usize) -> usize {
    8 * columns + 512
}

/// How many bytes at the start belong to a character that started before.
fn continuing_bytes(bytes: &[u8]) -> usize {
    let start = bytes.iter().take(MOST_CONTINUING_BYTES);
    start
        .take_while(|byte| (0x80..0xc0).contains(*byte))
        .count()
}
