//! A log with no newlines, whose lines are padded to a terminal's width instead.

use std::collections::VecDeque;
use std::io::{self, Read};

use crate::buffer::{Buffer, LINE_CAP};
use crate::text::padding;

const SAMPLE: usize = 8192;

/// Reads such a log with a newline in place of each padding.
pub struct Unpadded<R> {
    reader: R,
    width: usize,
    /// What has been read of a line whose end has not.
    unfinished: Vec<u8>,
    ready: VecDeque<u8>,
}

/// `None` unless all of the start of `text` is one padded line.
pub fn unpadded(text: &Buffer) -> Option<Unpadded<impl Read>> {
    let sample = text.read(0, SAMPLE);
    if sample.trim_ascii_end().contains(&b'\n') {
        return None;
    }
    Some(Unpadded {
        width: padding::width_shown_by(&sample)?,
        reader: text.reader(),
        unfinished: Vec::new(),
        ready: VecDeque::new(),
    })
}

impl<R: Read> Unpadded<R> {
    /// Says whether there was more to read.
    fn convert_more(&mut self) -> io::Result<bool> {
        let mut bytes = std::mem::take(&mut self.unfinished);
        let mut more = self.reader.by_ref().take(LINE_CAP as u64);
        let has_more = more.read_to_end(&mut bytes)? > 0;
        let mut rows = Vec::new();
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            let rest = padding::push_rows(line, self.width, &mut rows);
            if has_more && !rest.ends_with(b"\n") && rest.len() < LINE_CAP {
                self.unfinished = rest.to_vec();
            } else {
                rows.extend_from_slice(rest);
            }
        }
        self.ready = rows.into();
        Ok(has_more)
    }
}

impl<R: Read> Read for Unpadded<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty() && self.convert_more()? {}
        self.ready.read(into)
    }
}
