//! A log's lines by number. Reading fills a cache and changes nothing else, so it needs no `&mut`.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use crate::buffer::Lines;
use crate::engine::Log;

/// How much of its end is enough to show a line that is redrawn in place.
pub const TAIL: u64 = 4096;

pub struct Reader {
    lines: RefCell<Lines>,
}

impl Reader {
    pub fn new(log: &Log) -> Self {
        let lines = Lines::new(log.buffer.clone()).into();
        Self { lines }
    }

    pub fn is_of(&self, log: &Log) -> bool {
        Arc::ptr_eq(self.lines.borrow().buffer(), &log.buffer)
    }

    /// `read` must not use this reader.
    pub fn with_raw<T>(&self, line: u64, read: impl FnOnce(&[u8]) -> T) -> T {
        read(self.lines.borrow_mut().get(line))
    }

    /// Where all of a line is in the buffer.
    pub fn bytes(&self, line: u64) -> Range<u64> {
        self.lines.borrow_mut().range(line)
    }

    /// The visible text of a line.
    pub fn text(&self, log: &Log, line: u64) -> String {
        let mut text = String::new();
        self.with_raw(line, |raw| log.envelope.text(raw, &mut text));
        text
    }

    /// The visible text of a line's last bytes.
    pub fn latest_text(&self, log: &Log, line: u64) -> String {
        let bytes = self.bytes(line);
        if bytes.end - bytes.start <= TAIL {
            return self.text(log, line);
        }
        let tail = log.buffer.read(bytes.end - TAIL, TAIL as usize);
        let mut text = String::new();
        log.envelope.text(&tail, &mut text);
        text
    }
}
