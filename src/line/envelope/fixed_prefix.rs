//! Prefixes of a fixed form, which can be recognised from a single line.

use std::ops::Range;

use super::unwrapped::UnwrappedLine;
use crate::text::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixedPrefix {
    /// Cloud Build's `Step #2 - "build": `, or `Step #2: ` for a step with no name.
    CloudBuildStep,
    /// A container runtime's `stderr F `, after its stamp.
    ContainerChannel,
    /// The `12: ` that `ctest -V` puts before the output of test 12.
    CtestNumber,
}

/// The length of a prefix in one line, and the range of the stream's name in that line.
struct FixedMatch {
    length: usize,
    name: Option<Range<usize>>,
}

impl FixedPrefix {
    pub fn shown_by(line: &str) -> Option<Self> {
        let prefix = match line.as_bytes().first()? {
            b'S' => Self::CloudBuildStep,
            b's' => Self::ContainerChannel,
            b'1'..=b'9' => Self::CtestNumber,
            _ => return None,
        };
        let found = prefix.find(line.as_bytes())?;
        // Other tools' lines start with a number too, so only ctest's "12: Test command: " counts.
        if prefix == Self::CtestNumber && !line[found.length..].starts_with("Test command: ") {
            return None;
        }
        Some(prefix)
    }

    pub fn may_start_with(self, byte: u8) -> bool {
        match self {
            Self::CloudBuildStep => byte == b'S',
            Self::ContainerChannel => byte == b's',
            Self::CtestNumber => byte.is_ascii_digit(),
        }
    }

    /// Removes the prefix, and returns whether the line had it.
    pub fn take_off(self, line: &mut UnwrappedLine) -> bool {
        let Some(found) = self.find(line.body()) else {
            return false;
        };
        if let Some(name) = found.name {
            line.name_stream_at(name);
        }
        line.skip(found.length);
        true
    }

    fn find(self, line: &[u8]) -> Option<FixedMatch> {
        match self {
            Self::CloudBuildStep => find_step(line),
            Self::ContainerChannel => find_channel(line),
            Self::CtestNumber => find_number(line),
        }
    }
}

fn find_step(line: &[u8]) -> Option<FixedMatch> {
    if !line.starts_with(b"Step #") {
        return None;
    }
    let start = line.utf8_chunks().next()?.valid();
    let prefix = pattern!(r#"^(Step #\d+)(?: - "([^"]+)")?:(?: |\r?$)"#);
    let captures = prefix.captures(start)?;
    let number = captures.get(1);
    let name = captures.get(2).or(number)?;
    Some(FixedMatch {
        length: captures[0].len(),
        name: Some(name.range()),
    })
}

fn find_channel(line: &[u8]) -> Option<FixedMatch> {
    const LENGTH: usize = "stdout F".len();
    let start = line.get(..LENGTH)?;
    if !matches!(start, b"stdout F" | b"stderr F" | b"stdout P" | b"stderr P") {
        return None;
    }
    Some(FixedMatch {
        length: after_blank(line, LENGTH)?,
        name: None,
    })
}

fn find_number(line: &[u8]) -> Option<FixedMatch> {
    let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if digits == 0 || line.get(digits) != Some(&b':') {
        return None;
    }
    Some(FixedMatch {
        length: after_blank(line, digits + 1)?,
        name: Some(0..digits),
    })
}

/// The offset after the space at `offset`. A line with no text may lack that space.
fn after_blank(line: &[u8], offset: usize) -> Option<usize> {
    match line.get(offset) {
        Some(b' ') => Some(offset + 1),
        None | Some(b'\r') => Some(offset),
        Some(_) => None,
    }
}
