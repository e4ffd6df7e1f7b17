//! Turns one log line into screen rows, clipped or wrapped.

use std::ops::Range;

use ratatui::text::Line;

use super::{LogReader, TAIL, ViewContext, highlight};
use crate::buffer::LINE_CAP;
use crate::diagnose::folds::is_long_command;
use crate::model::Role;
use crate::text::width::{CONTINUATION, PART_BREAK, breaks, width};
use crate::tui::styled_text::StyledText;

/// The most rows for a line when lines are not wrapped.
const ERROR_HEADLINE_ROWS: usize = 6;
const ERROR_BODY_ROWS: usize = 3;
const OTHER_HEADLINE_ROWS: usize = 2;
/// A match or caret within this many columns of the right edge is scrolled further into view.
const EDGE: usize = 12;
const MOST_CONTINUING_BYTES: usize = 3;
/// No line has this number, so a window is never styled as part of a finding.
const NO_LINE: u64 = 0;

pub struct LineRows<'a> {
    pub context: &'a ViewContext<'a>,
    pub reader: &'a LogReader,
    pub line: u64,
    pub has_cursor: bool,
    /// How many columns are scrolled off to the left.
    pub left: usize,
}

impl LineRows<'_> {
    pub fn height(&self) -> usize {
        let columns = self.context.size.columns;
        if let Some(long) = LongLine::new(self.context, self.reader, self.line) {
            return long.height();
        }
        match self.most_rows() {
            1 => 1,
            most => breaks(&self.styled(usize::MAX).text, columns, most).len(),
        }
    }

    pub fn rows(&self, wanted: Range<usize>) -> Vec<Line<'static>> {
        if let Some(long) = LongLine::new(self.context, self.reader, self.line) {
            return long.rows(wanted, self.left, self.has_cursor);
        }
        let most = self.most_rows();
        let mut next = String::new();
        if self.context.log.extent_at(self.line).is_some() {
            next = self.text(self.line + 1);
        }
        let mut most_bytes = usize::MAX;
        if most == 1 && self.context.pattern.is_none() {
            most_bytes = bytes_to_fill(self.left + self.context.size.columns);
        }
        let mut styled = self.styled(most_bytes);
        highlight::paint_diagnostic(self.context, &mut styled, self.line, &next);
        let first_match = highlight::paint_matches(self.context, &mut styled);
        if most == 1 {
            return vec![self.only_row(&styled, first_match, &next)];
        }
        self.wrapped(&styled, first_match, most, wanted)
    }

    fn text(&self, line: u64) -> String {
        self.reader.text(self.context.log, line)
    }

    fn styled(&self, most_bytes: usize) -> StyledText {
        self.reader.with_raw(self.line, |raw| {
            // After a `\r`, the end of a line overwrites its start. A record can only be decoded whole.
            let is_needed_whole =
                raw.trim_ascii_end().contains(&b'\r') || self.context.log.envelope.decodes();
            let length = if is_needed_whole {
                raw.len()
            } else {
                raw.len().min(most_bytes)
            };
            highlight::text(self.context, &raw[..length], self.line)
        })
    }

    fn most_rows(&self) -> usize {
        let ViewContext {
            log, display, size, ..
        } = self.context;
        if display.wrap {
            return usize::MAX;
        }
        if self.left > 0 || display.raw {
            return 1;
        }
        let half_the_pane = (size.rows / 2).max(1);
        // A record that contains several lines is wrapped, to show them all.
        if log.envelope.decodes() && self.text(self.line).contains(PART_BREAK) {
            return half_the_pane;
        }
        let most = match log.mark_at(self.line) {
            Some(Role::Cause) if display.unshortened => return size.rows,
            Some(Role::Cause | Role::Error) => ERROR_HEADLINE_ROWS,
            Some(_) => OTHER_HEADLINE_ROWS,
            None if self.is_opened_command() => half_the_pane,
            None if self.is_prose_of_error() => ERROR_BODY_ROWS,
            None => 1,
        };
        most.min(half_the_pane)
    }

    /// Whether the cursor is on a long command that the user unfolded, and so wants to see in full.
    fn is_opened_command(&self) -> bool {
        let folds_are_closed = !self.context.is_filtered() && !self.context.display.unfolded;
        self.has_cursor
            && folds_are_closed
            && is_long_command(self.context.log.wording(), &self.text(self.line))
    }

    fn is_prose_of_error(&self) -> bool {
        let extent = self.context.log.extent_at(self.line);
        extent.is_some_and(|extent| extent.role <= Role::Error)
            && !highlight::must_keep_columns(&self.text(self.line), &self.text(self.line + 1))
    }

    /// The row scrolls sideways by itself if its match, its caret or its first character is beyond the right edge.
    fn only_row(
        &self,
        styled: &StyledText,
        first_match: Option<usize>,
        next: &str,
    ) -> Line<'static> {
        let columns = self.context.size.columns;
        let interest = match first_match {
            Some(start) => Some(width(&styled.text[..start])),
            None => highlight::pointed_column(&styled.text, next),
        };
        let interest = interest.or_else(|| styled.text.find(|character| character != ' '));
        let mut clip = styled.clip_to(columns);
        clip.left = self.left;
        if let Some(column) = interest
            && self.left == 0
            && column + EDGE > columns
        {
            clip.left = column.saturating_sub(columns / 3);
            clip.prefix = "…";
        }
        styled.row(clip, self.context.theme.faint)
    }

    fn wrapped(
        &self,
        styled: &StyledText,
        first_match: Option<usize>,
        most: usize,
        wanted: Range<usize>,
    ) -> Vec<Line<'static>> {
        let columns = self.context.size.columns;
        let starts = breaks(&styled.text, columns, most);
        let mut rows = Vec::new();
        for index in wanted.start..wanted.end.min(starts.len()) {
            let mut clip = styled.clip_to(columns);
            clip.bytes.start = starts[index];
            if let Some(&next) = starts.get(index + 1) {
                clip.bytes.end = next;
            }
            if index > 0 {
                clip.prefix = CONTINUATION;
            }
            // The last permitted row skips ahead to a match that would otherwise be hidden.
            if let Some(start) = first_match
                && index + 1 == most
                && start >= clip.bytes.start + columns
            {
                clip.bytes.start = start;
                clip.prefix = " …";
            }
            rows.push(styled.row(clip, self.context.theme.faint));
        }
        rows
    }
}

/// A line longer than `LINE_CAP`, which is read in windows. Each byte counts as one column.
struct LongLine<'a> {
    context: &'a ViewContext<'a>,
    /// The line's byte range in the log's buffer.
    bytes: Range<u64>,
}

impl<'a> LongLine<'a> {
    /// `None` for a line of ordinary length. A line that is redrawn with `\r` is reduced to its last version.
    fn new(context: &'a ViewContext<'a>, reader: &LogReader, line: u64) -> Option<Self> {
        let mut bytes = reader.bytes(line);
        if bytes.end - bytes.start <= LINE_CAP as u64 {
            return None;
        }
        let tail = context.log.buffer.read(bytes.end - TAIL, TAIL as usize);
        if let Some(last_return) = memchr::memrchr(b'\r', tail.trim_ascii_end())
            && !context.display.raw
        {
            bytes.start = bytes.end - TAIL + last_return as u64;
        }
        Some(Self { context, bytes })
    }

    fn height(&self) -> usize {
        if !self.context.display.wrap {
            return 1;
        }
        let length = self.bytes.end - self.bytes.start;
        length.div_ceil(self.context.size.columns as u64) as usize
    }

    fn rows(&self, wanted: Range<usize>, left: usize, has_cursor: bool) -> Vec<Line<'static>> {
        let columns = self.context.size.columns;
        if self.context.display.wrap {
            let starts = self.bytes.clone().step_by(columns);
            let starts = starts.skip(wanted.start).take(wanted.len());
            return starts.map(|start| self.window(start, columns)).collect();
        }
        let mut start = self.bytes.start + left as u64;
        // The cursor's line scrolls sideways to put its first match a third of the way in.
        if has_cursor
            && left == 0
            && let Some(pattern) = self.context.pattern
            && let Some(matched) = pattern.find_in_long_line(self.context.log, self.bytes.clone())
        {
            start = start.max(matched.saturating_sub(columns as u64 / 3));
        }
        vec![self.window(start, bytes_to_fill(columns))]
    }

    /// The characters that start in the `length` bytes from `start`.
    fn window(&self, start: u64, length: usize) -> Line<'static> {
        let context = self.context;
        let available = self.bytes.end.saturating_sub(start);
        let wanted = available.min((length + MOST_CONTINUING_BYTES) as u64);
        let bytes = context.log.buffer.read(start, wanted as usize);
        let nominal_end = length.min(bytes.len());
        let first = continuing_bytes(&bytes).min(nominal_end);
        let end = nominal_end + continuing_bytes(&bytes[nominal_end..]);
        let mut styled = highlight::text(context, &bytes[first..end], NO_LINE);
        highlight::paint_matches(context, &mut styled);
        let clip = styled.clip_to(context.size.columns);
        styled.row(clip, context.theme.faint)
    }
}

/// An upper estimate of the bytes that fill `columns`, allowing for escapes and an envelope.
fn bytes_to_fill(columns: usize) -> usize {
    8 * columns + 512
}

/// The number of UTF-8 continuation bytes at the start.
fn continuing_bytes(bytes: &[u8]) -> usize {
    let start = bytes.iter().take(MOST_CONTINUING_BYTES);
    start
        .take_while(|byte| (0x80..0xc0).contains(*byte))
        .count()
}
