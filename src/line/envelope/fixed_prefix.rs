//! Prefixes of a fixed form, which one line is enough to tell.

use std::ops::Range;

use super::opened::Opened;
use crate::text::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// Cloud Build's `Step #2 - "build": `, or `Step #2: ` for a step with no name.
    Step,
    /// A container runtime's `stderr F `, after its stamp.
    Channel,
    /// The `12: ` that `ctest -V` puts before the output of test 12.
    TestNumber,
}

/// Where a marker is in a line.
struct Position {
    length: usize,
    name: Option<Range<usize>>,
}

impl Marker {
    pub fn shown_by(line: &str) -> Option<Self> {
        let marker = match line.as_bytes().first()? {
            b'S' => Self::Step,
            b's' => Self::Channel,
            b'1'..=b'9' => Self::TestNumber,
            _ => return None,
        };
        let position = marker.find(line.as_bytes())?;
        // Other lines start with a number too.
        if marker == Self::TestNumber && !line[position.length..].starts_with("Test command: ") {
            return None;
        }
        Some(marker)
    }

    pub fn may_start_with(self, byte: u8) -> bool {
        match self {
            Self::Step => byte == b'S',
            Self::Channel => byte == b's',
            Self::TestNumber => byte.is_ascii_digit(),
        }
    }

    /// Says whether the line had it.
    pub fn take_off(self, line: &mut Opened) -> bool {
        let Some(position) = self.find(line.body()) else {
            return false;
        };
        if let Some(name) = position.name {
            line.name_stream_at(name);
        }
        line.skip(position.length);
        true
    }

    fn find(self, line: &[u8]) -> Option<Position> {
        match self {
            Self::Step => find_step(line),
            Self::Channel => find_channel(line),
            Self::TestNumber => find_number(line),
        }
    }
}

fn find_step(line: &[u8]) -> Option<Position> {
    if !line.starts_with(b"Step #") {
        return None;
    }
    let start = line.utf8_chunks().next()?.valid();
    let marker = pattern!(r#"^(Step #\d+)(?: - "([^"]+)")?:(?: |\r?$)"#);
    let captures = marker.captures(start)?;
    let number = captures.get(1);
    let name = captures.get(2).or(number)?;
    Some(Position {
        length: captures[0].len(),
        name: Some(name.range()),
    })
}

fn find_channel(line: &[u8]) -> Option<Position> {
    const LENGTH: usize = "stdout F".len();
    let start = line.get(..LENGTH)?;
    if !matches!(start, b"stdout F" | b"stderr F" | b"stdout P" | b"stderr P") {
        return None;
    }
    Some(Position {
        length: after_blank(line, LENGTH)?,
        name: None,
    })
}

fn find_number(line: &[u8]) -> Option<Position> {
    let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if digits == 0 || line.get(digits) != Some(&b':') {
        return None;
    }
    Some(Position {
        length: after_blank(line, digits + 1)?,
        name: Some(0..digits),
    })
}

/// The end of the blank at `offset`, which a line with no text may lack.
fn after_blank(line: &[u8], offset: usize) -> Option<usize> {
    match line.get(offset) {
        Some(b' ') => Some(offset + 1),
        None | Some(b'\r') => Some(offset),
        Some(_) => None,
    }
}
