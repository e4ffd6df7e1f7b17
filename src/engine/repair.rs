//! Makes a copy of a log as its programs printed it, before a console wrapped its lines or garbled its symbols.
//!
//! The copy keeps the log's line numbers: a joined line stands on its first row, and its other rows are `VOID_LINE`.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use memchr::memmem;

use crate::buffer::{Buffer, LINE_CAP, LineStart, Lines};
use crate::line::powershell::{self, ErrorRecord};
use crate::line::{BlockText, Envelope, VOID_LINE};
use crate::rules::Garbled;
use crate::text::encoding::decode;
use crate::text::wrapped::Console;

/// How many lines after a PowerShell error record are sampled to detect the console.
const SAMPLE_LINES: u64 = 10_000;
const CHUNK_BYTES: usize = 128 * 1024;

/// The damage that the copy undoes. It is first detected in the log's head, and later blocks may add to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Damage {
    pub console: Option<Console>,
    pub is_garbled: bool,
}

impl Damage {
    /// Detects how a terminal wrapped a log that starts with `head`.
    pub fn in_head(head: &[u8], envelope: &Envelope) -> Self {
        let finished = &head[..memchr::memrchr(b'\n', head).unwrap_or(0)];
        let lines = finished.split(|&byte| byte == b'\n');
        let texts: Vec<Cow<str>> = lines.map(|raw| row_of(raw, envelope)).collect();
        let rows: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        let is_powershell = rows.iter().any(|row| row.starts_with(powershell::CATEGORY));
        Self {
            console: Console::detect(&rows).filter(|_| !is_powershell),
            is_garbled: false,
        }
    }

    /// Adds the damage seen in the block that starts on line `first` of `log`.
    pub fn learn(
        &mut self,
        symptoms: Symptoms,
        first: u64,
        log: &Arc<Buffer>,
        envelope: &Envelope,
    ) {
        self.is_garbled |= symptoms.is_garbled;
        let (Some(lines_before), None) = (symptoms.record_after, self.console) else {
            return;
        };
        // The sample is placed by the record and not by the block, since blocks depend on how the log was appended.
        let record = first + lines_before;
        let start = record.saturating_sub(powershell::LONGEST_RECORD as u64);
        let end = log.index(log.extent().next, u64::MAX).next.line;
        let sample = start.max(1)..end.min(record + SAMPLE_LINES);
        let mut lines = Lines::new(log.clone());
        let read = |line| row_of(lines.get(line), envelope).into_owned();
        let texts: Vec<String> = sample.map(read).collect();
        let rows: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        self.console = Some(powershell::console_of(&rows));
    }
}

/// The signs of damage in one block.
#[derive(Clone, Copy, Default)]
pub struct Symptoms {
    /// The index of the block's first line that holds the category of a PowerShell error record.
    record_after: Option<u64>,
    is_garbled: bool,
}

impl Symptoms {
    pub fn in_block(block: &[u8], text: &BlockText, garbled: &Garbled) -> Self {
        let record = memmem::find(block, powershell::CATEGORY.as_bytes());
        let lines_before = |offset| memchr::memchr_iter(b'\n', &block[..offset]).count() as u64;
        Self {
            record_after: record.map(lines_before),
            is_garbled: garbled.is_in(text),
        }
    }
}

/// One line, put together from its rows.
struct JoinedLine {
    /// The CI's timestamp before the first row.
    stamp: Vec<u8>,
    text: String,
    /// Where in `text` the last row starts.
    last_row: usize,
    rows: usize,
}

pub struct Repair {
    pub copy: Arc<Buffer>,
    console: Option<Console>,
    /// How far the log has been read.
    next: LineStart,
    /// The line that the next row may continue.
    open: Option<JoinedLine>,
    /// The lines that may turn out to be an error record.
    held: Vec<JoinedLine>,
    /// Bytes of the copy that have not been appended yet.
    chunk: Vec<u8>,
}

impl Repair {
    /// `None` for a log with no damage.
    pub fn of(damage: Damage) -> Option<Self> {
        (damage != Damage::default()).then(|| Self {
            copy: Buffer::spool().into(),
            console: damage.console,
            next: LineStart::START,
            open: None,
            held: Vec::new(),
            chunk: Vec::new(),
        })
    }

    /// Copies the lines that `log` has finished since the last time.
    pub fn catch_up(
        &mut self,
        log: &Arc<Buffer>,
        envelope: &Envelope,
        garbled: &Garbled,
    ) -> io::Result<()> {
        let is_closed = log.is_closed();
        let first = self.next.line;
        self.next = log.index(self.next, u64::MAX).next;
        let mut lines = Lines::new(log.clone());
        for line in first..self.next.line {
            self.add_row(lines.get(line), envelope, garbled);
            if self.chunk.len() >= CHUNK_BYTES {
                self.append_chunk()?;
            }
        }
        if is_closed {
            self.end_line(garbled);
            for line in std::mem::take(&mut self.held) {
                self.write(&line, garbled);
            }
        }
        self.append_chunk()?;
        if is_closed {
            self.copy.close();
        }
        Ok(())
    }

    fn append_chunk(&mut self) -> io::Result<()> {
        let written = self.copy.append(&self.chunk);
        self.chunk.clear();
        written
    }

    fn add_row(&mut self, raw: &[u8], envelope: &Envelope, garbled: &Garbled) {
        let row = row_of(raw, envelope);
        if self.is_untouched(&row, garbled) && matches!(row, Cow::Borrowed(_)) {
            self.chunk.extend_from_slice(raw);
            self.chunk.push(b'\n');
            return;
        }
        if let Some(console) = self.console
            && let Some(line) = &mut self.open
            && line.text.len() < LINE_CAP
            && console.continues(&line.text, &line.text[line.last_row..], &row)
        {
            line.last_row = line.text.len();
            line.text.push_str(&row);
            line.rows += 1;
        } else {
            self.end_line(garbled);
            let stamp_length = raw.len() - envelope.without_stamp(raw).len();
            self.open = Some(JoinedLine {
                stamp: raw[..stamp_length].to_vec(),
                text: row.as_ref().to_owned(),
                last_row: 0,
                rows: 1,
            });
        }
        // A live log's last line must not wait for another.
        if !self
            .console
            .is_some_and(|console| console.may_continue(&row))
        {
            self.end_line(garbled);
        }
    }

    /// Whether a row is a whole line with nothing to mend, as most are.
    fn is_untouched(&self, row: &str, garbled: &Garbled) -> bool {
        let is_in_longer_line = |console: Console| {
            console.may_continue(row)
                || !matches!(powershell::record_in(&[row]), ErrorRecord::Absent)
        };
        let follows_whole_line = self.open.is_none() && self.held.is_empty();
        follows_whole_line
            && !self.console.is_some_and(is_in_longer_line)
            && matches!(garbled.mended(row), Cow::Borrowed(_))
    }

    /// Writes the open line, unless it may be part of an error record.
    fn end_line(&mut self, garbled: &Garbled) {
        self.held.extend(self.open.take());
        while !self.held.is_empty() {
            let texts: Vec<&str> = self.held.iter().map(|line| line.text.as_str()).collect();
            // The scan must meet the first record, to learn the console from it.
            let record = self.console.map(|_| powershell::record_in(&texts));
            match record.unwrap_or(ErrorRecord::Absent) {
                ErrorRecord::Unfinished => return,
                ErrorRecord::Absent => {}
                ErrorRecord::Whole { text_start } => {
                    let record_rows: usize = self.held.drain(1..).map(|line| line.rows).sum();
                    self.held[0].rows += record_rows;
                    self.held[0].text.drain(..text_start);
                }
            }
            let line = self.held.remove(0);
            self.write(&line, garbled);
        }
    }

    fn write(&mut self, line: &JoinedLine, garbled: &Garbled) {
        self.chunk.extend_from_slice(&line.stamp);
        self.chunk.extend(garbled.mended(&line.text).bytes());
        self.chunk.push(b'\n');
        for _ in 1..line.rows {
            self.chunk.extend_from_slice(VOID_LINE);
            self.chunk.push(b'\n');
        }
    }
}

/// A line as it was on the console.
fn row_of<'a>(raw: &'a [u8], envelope: &Envelope) -> Cow<'a, str> {
    let row = envelope.without_stamp(raw);
    decode(row.strip_suffix(b"\r").unwrap_or(row))
}
