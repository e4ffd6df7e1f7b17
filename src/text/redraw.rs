//! Finds the lines that a terminal would no longer show, because later output moved the cursor up and redrew them.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::encoding::decode;
use super::terminal::{CARET_CSI, CSI, first_parameter};

/// The height of the tallest terminal. The cursor cannot move up further than this.
pub const MOST_ROWS: usize = 500;

/// The start of a control sequence: raw, as `cat -v` shows it, in JSON, and in a bytes literal.
const CSI_SPELLINGS: [&[u8]; 4] = [b"\x1b[", b"^[[", br"\u001b[", br"\x1b["];

/// The Up, Down and End keys, as a terminal echoes them during a build. These are plain text, and move nothing.
const ECHOED_KEYS: [&str; 3] = ["^[[A", "^[[B", "^[[F"];

/// The position of the first sequence that moves the cursor up.
pub fn find_move_up(bytes: &[u8]) -> Option<usize> {
    find_action(bytes, *b"AF")
}

/// Whether a line erases a row, or everything below the cursor.
pub fn erases(line: &[u8]) -> bool {
    find_action(line, *b"JK").is_some()
}

fn find_action(bytes: &[u8], actions: [u8; 2]) -> Option<usize> {
    dispatch!(Level::new(), simd => sweep_for_action(simd, bytes, actions))
}

/// Looks for a sequence's end, which is far rarer than its start: most sequences only set a colour.
#[inline(always)]
fn sweep_for_action<S: Simd>(simd: S, bytes: &[u8], actions: [u8; 2]) -> Option<usize> {
    const CHUNK: usize = 64;
    let mut start = 0;
    while let Some(window) = bytes.get(start..=start + CHUNK) {
        let before = u8x64::from_slice(simd, &window[..CHUNK]);
        let last = u8x64::from_slice(simd, &window[1..]);
        let is_in_sequence = (before - b'0').simd_le(9) | before.simd_eq(b'[');
        let is_action = last.simd_eq(actions[0]) | last.simd_eq(actions[1]);
        let mut ends = (is_in_sequence & is_action).to_bitmask();
        while ends != 0 {
            let action = start + 1 + ends.trailing_zeros() as usize;
            if let Some(position) = start_of_sequence(&bytes[..action]) {
                return Some(position);
            }
            ends &= ends - 1;
        }
        start += CHUNK;
    }
    let mut rest = (start..bytes.len()).filter(|&position| actions.contains(&bytes[position]));
    rest.find_map(|action| start_of_sequence(&bytes[..action]))
}

/// The position of the introducer, if `bytes` end with one and any digits.
fn start_of_sequence(bytes: &[u8]) -> Option<usize> {
    let last = bytes.iter().rposition(|byte| !byte.is_ascii_digit())?;
    let mut spellings = CSI_SPELLINGS.iter();
    let before = spellings.find_map(|spelling| bytes[..=last].strip_suffix(*spelling))?;
    Some(before.len())
}

/// Turns `^[[` back into real escapes, and drops echoed keys. Where all escapes are spelled out, a real cursor move
/// looks like an echoed key, so it is kept if the line also erases.
fn restore_escapes(line: &[u8]) -> String {
    let mut text = decode(line).into_owned();
    if !text.contains(CARET_CSI) {
        return text;
    }
    if text.contains(CSI) || !erases(line) {
        for key in ECHOED_KEYS {
            text = text.replace(key, "");
        }
    }
    text.replace(CARET_CSI, CSI)
}

/// The lines that were painted over or erased.
#[derive(Clone, Debug, Default)]
pub struct Overwritten {
    /// Maps the first line of each run of lines to its last. No two runs touch.
    runs: BTreeMap<u64, u64>,
}

impl Overwritten {
    pub fn runs(&self) -> impl Iterator<Item = RangeInclusive<u64>> {
        self.runs.iter().map(|(&first, &last)| first..=last)
    }

    /// The run that holds a line.
    pub fn around(&self, line: u64) -> Option<RangeInclusive<u64>> {
        let (&first, &last) = self.runs.range(..=line).next_back()?;
        (line <= last).then_some(first..=last)
    }

    /// Removes `lines`, which must all be in one run.
    pub fn remove(&mut self, lines: RangeInclusive<u64>) {
        let Some(run) = self.around(*lines.start()) else {
            return;
        };
        self.runs.remove(run.start());
        if run.start() < lines.start() {
            self.runs.insert(*run.start(), lines.start() - 1);
        }
        if lines.end() < run.end() {
            self.runs.insert(lines.end() + 1, *run.end());
        }
    }

    fn add(&mut self, line: u64) {
        let last = self.runs.remove(&(line + 1)).unwrap_or(line);
        let first = self.around(line - 1).map_or(line, |run| *run.start());
        self.runs.insert(first, last);
    }
}

/// A terminal emulator that stores, for each row, the number of the line that wrote it instead of the text.
#[derive(Default)]
pub struct RedrawTracker {
    rows: VecDeque<Option<u64>>,
    /// A position in `rows`, or the one after the last.
    cursor: usize,
    is_at_left: bool,
    /// The number of the last line read.
    line: u64,
    /// The last row that the current line wrote on.
    written: Option<usize>,
    /// The lines that the current line has overwritten or erased.
    overwritten_lines: Vec<u64>,
}

impl RedrawTracker {
    /// The number of the next line, if it will overwrite an earlier one and so must be read.
    pub fn wants_next(&self) -> Option<u64> {
        (self.cursor < self.rows.len()).then(|| self.line + 1)
    }

    /// The earliest line that the lines from `next` on can still overwrite.
    pub fn first_in_reach(&self, next: u64) -> u64 {
        let highest = next.saturating_sub(MOST_ROWS as u64);
        if highest > self.line {
            return highest;
        }
        let owners = self.rows.iter().flatten().copied();
        owners.min().unwrap_or(self.line + 1)
    }

    /// Reads a line. Any lines skipped since the last call are taken to have been appended at the bottom.
    pub fn read(&mut self, line: u64, bytes: &[u8], overwritten: &mut Overwritten) {
        let first_kept = line.saturating_sub(MOST_ROWS as u64).max(self.line + 1);
        for passed in first_kept..line {
            self.rows.push_back(Some(passed));
            self.cursor = self.rows.len();
        }
        let scrolled = self.rows.len().saturating_sub(MOST_ROWS).min(self.cursor);
        self.rows.drain(..scrolled);
        self.cursor -= scrolled;

        self.line = line;
        self.written = None;
        self.is_at_left = true;
        vte::Parser::new().advance(self, restore_escapes(bytes).as_bytes());
        self.end_line();
        for line in self.overwritten_lines.drain(..) {
            overwritten.add(line);
        }
    }

    /// Assigns the line to the last row that it wrote on, or to the cursor's row if it wrote nothing.
    fn end_line(&mut self) {
        let row = self.written.unwrap_or(self.cursor);
        if self.rows.len() <= row {
            self.rows.resize(row + 1, None);
        }
        match self.rows[row] {
            None => self.rows[row] = Some(self.line),
            // The row is still another line's: this one only moved the cursor, or changed a few characters.
            Some(_) => self.overwritten_lines.push(self.line),
        }
        self.cursor = (self.cursor + 1).min(self.rows.len());
    }

    fn erase(&mut self, row: usize) {
        if let Some(owner) = self.rows.get_mut(row) {
            self.overwritten_lines.extend(owner.take());
        }
    }

    fn move_down(&mut self, rows: usize) {
        self.cursor = (self.cursor + rows).min(self.rows.len());
    }
}

impl vte::Perform for RedrawTracker {
    fn print(&mut self, _: char) {
        if self.is_at_left {
            self.erase(self.cursor);
        }
        self.is_at_left = false;
        self.written = Some(self.cursor);
    }

    fn execute(&mut self, byte: u8) {
        if byte == b'\r' {
            self.is_at_left = true;
        }
    }

    fn csi_dispatch(&mut self, parameters: &vte::Params, _: &[u8], _: bool, action: char) {
        let number = first_parameter(parameters);
        match action {
            // Move up, down, right, left, or to a column.
            'A' | 'F' => self.cursor = self.cursor.saturating_sub(number.max(1)),
            'B' | 'E' => self.move_down(number.max(1)),
            'C' => self.is_at_left = false,
            'D' => self.is_at_left = true,
            'G' => self.is_at_left = number <= 1,
            // Erase the row, or all below the cursor.
            'K' if number == 2 || (number == 0 && self.is_at_left) => self.erase(self.cursor),
            'J' if number == 0 => {
                let first = self.cursor + usize::from(!self.is_at_left);
                for row in first..self.rows.len() {
                    self.erase(row);
                }
            }
            _ => {}
        }
        if matches!(action, 'E' | 'F') {
            self.is_at_left = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_up_is_found_at_any_offset_and_nothing_like_it_is() {
        let others = "[FAIL] 0x1F \x1b[1;2A \x1b[31mA ".repeat(8);
        for sequence in ["\x1b[A", "\x1b[12F", "^[[3A", r"\u001b[1A", r"\x1b[A"] {
            for offset in (0..others.len()).filter(|&offset| !others[..offset].ends_with('\x1b')) {
                let (before, after) = others.split_at(offset);
                let line = format!("{before}{sequence}{after}");
                assert_eq!(find_move_up(line.as_bytes()), Some(offset), "{line:?}");
            }
        }
        assert_eq!(find_move_up(others.as_bytes()), None);
    }
}
