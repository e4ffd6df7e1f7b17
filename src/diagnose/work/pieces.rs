//! Reads a log in the pieces in which it was printed: a line that is redrawn with `\r` has one for each version.

use std::ops::{ControlFlow, Range};

use crate::buffer::blocks::Block;
use crate::buffer::{LINE_CAP, Lines};
use crate::line::LogText;
use crate::model::{LogId, Moment, PlaceInLine, Span};
use crate::rules::Wording;

/// How much of the end of a very long line is read.
const LONGEST_LINE: u64 = 64 << 20;

/// A line, or one version of a line that is redrawn.
#[derive(Clone, Copy)]
pub struct Piece {
    pub at: Moment,
    /// The last byte before the piece. `None` at the start of the log.
    pub before: Option<Moment>,
    /// The first byte after the piece and its line end. `None` if there is none yet.
    pub after: Option<Moment>,
    /// A carriage return comes before the piece, as on a terminal's status line.
    pub is_redrawn: bool,
    pub has_newline: bool,
}

struct Found<T> {
    /// How many lines of its block come before it.
    index: u32,
    /// Its range in the log, and its line's.
    bytes: Range<u64>,
    line_bytes: Range<u64>,
    value: T,
}

/// Calls `visit` with each piece of `span` whose text gives `read` a value, in order. An unfinished line is read too.
pub fn scan<T: Send>(
    log: LogText,
    span: Span,
    wording: &Wording,
    read: impl Fn(&str) -> Option<T> + Sync,
    mut visit: impl FnMut(Piece, T),
) {
    let extent = log.buffer.extent();
    let read_line = |index, start: u64, raw: &[u8], text: &mut String, all: &mut Vec<Found<T>>| {
        let line_bytes = start..start + raw.len() as u64;
        let mut offset = start;
        for piece in raw.split(|&byte| byte == b'\r') {
            let bytes = offset..offset + piece.len() as u64;
            offset = bytes.end + 1;
            log.envelope.text(&piece[..piece.len().min(LINE_CAP)], text);
            if let Some(value) = read(wording.prefixes.content(text).trim_end()) {
                let line_bytes = line_bytes.clone();
                all.push(Found {
                    index,
                    bytes,
                    line_bytes,
                    value,
                });
            }
        }
    };
    let read_range = |index, line: Range<u64>, all: &mut Vec<Found<T>>| {
        let start = line.start.max(line.end.saturating_sub(LONGEST_LINE));
        let bytes = log.buffer.read(start, (line.end - start) as usize);
        let raw = bytes.strip_suffix(b"\n").unwrap_or(&bytes);
        read_line(index, start, raw, &mut String::new(), all);
    };
    let read_block = |text: &mut String, block: &Block| {
        let mut all = Vec::new();
        block.lines_with(Some, |index, line| {
            let start = block.range.start + line.start as u64;
            if block.is_cut() && line.end == block.bytes.len() {
                read_range(index, start..block.range.end, &mut all);
            } else {
                read_line(index, start, &block.bytes[line], text, &mut all);
            }
        });
        all
    };
    let mut take = |first_line: u64, all: Vec<Found<T>>| {
        for found in all {
            let piece = found.piece(span.log, first_line, extent.end);
            visit(piece, found.value);
        }
        ControlFlow::Continue(())
    };
    let finished = span.first..=span.last.min(extent.next.line - 1);
    Lines::new(log.buffer.clone()).scan(finished, String::new, read_block, &mut take);
    if span.holds(span.log, extent.next.line) && extent.end > extent.next.offset {
        let mut all = Vec::new();
        read_range(0, extent.next.offset..extent.end, &mut all);
        let _ = take(extent.next.line, all);
    }
}

impl<T> Found<T> {
    fn piece(&self, log: LogId, first_line: u64, log_end: u64) -> Piece {
        let line = first_line + u64::from(self.index);
        let moment = |line, offset| Moment {
            log,
            line,
            place: PlaceInLine::Offset(offset),
        };
        let is_redrawn = self.bytes.start > self.line_bytes.start;
        let line_before = line - u64::from(!is_redrawn);
        // The piece's own carriage return is sent with it, so the byte before that counts.
        let before = self.bytes.start.checked_sub(1 + u64::from(is_redrawn));
        // One byte is left for the carriage return of a CR LF.
        let ends_line = self.bytes.end + 1 >= self.line_bytes.end;
        let after = match ends_line {
            true => self.line_bytes.end + 1,
            false => self.bytes.end + 1,
        };
        Piece {
            at: moment(line, self.bytes.start),
            before: before.map(|offset| moment(line_before.max(1), offset)),
            after: (after < log_end).then(|| moment(line + u64::from(ends_line), after)),
            is_redrawn,
            has_newline: ends_line && self.line_bytes.end < log_end,
        }
    }
}
