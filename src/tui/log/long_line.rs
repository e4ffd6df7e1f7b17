//! A line that is too long to handle as a whole. It is read in windows, and a byte stands for a column.

use std::ops::Range;

use ratatui::text::Line;

use super::highlight;
use super::lens::Lens;
use super::reader::{Reader, TAIL};
use crate::buffer::LINE_CAP;

const MOST_CONTINUING_BYTES: usize = 3;
/// No line has this number, so a window is never styled as part of a finding.
const NO_LINE: u64 = 0;

pub struct LongLine<'a> {
    lens: &'a Lens<'a>,
    /// Where it is in the log's buffer.
    bytes: Range<u64>,
}

impl<'a> LongLine<'a> {
    /// `None` for a line of ordinary length. A line that is redrawn for ever shows its end.
    pub fn of(lens: &'a Lens<'a>, reader: &Reader, line: u64) -> Option<Self> {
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

    pub fn height(&self) -> usize {
        if !self.lens.display.wrap {
            return 1;
        }
        let length = self.bytes.end - self.bytes.start;
        length.div_ceil(self.lens.size.columns as u64) as usize
    }

    pub fn wrapped(&self, wanted: Range<usize>) -> Vec<Line<'static>> {
        let columns = self.lens.size.columns;
        let starts = self.bytes.clone().step_by(columns);
        let mut rows = Vec::new();
        for start in starts.skip(wanted.start).take(wanted.len()) {
            rows.push(self.window(start, columns));
        }
        rows
    }

    /// Its only row, with `left` columns scrolled off.
    pub fn row_from(&self, left: usize) -> Line<'static> {
        self.only_row(self.bytes.start + left as u64)
    }

    /// Its only row, with the first match a third of the way in. `None` if nothing matches.
    pub fn row_at_match(&self) -> Option<Line<'static>> {
        let pattern = self.lens.pattern?;
        let matched = pattern.find_in_long_line(self.lens.log, self.bytes.clone())?;
        let start = matched.saturating_sub(self.lens.size.columns as u64 / 3);
        Some(self.only_row(start.max(self.bytes.start)))
    }

    fn only_row(&self, start: u64) -> Line<'static> {
        self.window(start, bytes_to_fill(self.lens.size.columns))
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
pub fn bytes_to_fill(columns: usize) -> usize {
    8 * columns + 512
}

/// How many bytes at the start belong to a character that started before.
fn continuing_bytes(bytes: &[u8]) -> usize {
    let start = bytes.iter().take(MOST_CONTINUING_BYTES);
    start
        .take_while(|byte| (0x80..0xc0).contains(*byte))
        .count()
}
