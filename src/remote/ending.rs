//! Whether a finished log has come whole. A reply that gives no length can break off without any error.

use crate::buffer::Buffer;

/// How many of a log's last bytes are enough to tell.
const LAST_BYTES: u64 = 4096;
/// A plugin or a terminal's reset may come after the closing line.
const LAST_LINES: usize = 3;

/// The words of the line that closes a job's log.
#[derive(Clone, PartialEq)]
pub enum Ending {
    /// The server itself writes them, whatever happens to the job.
    Certain(String),
    /// A worker writes one of these, unless it is lost.
    Usual(&'static [&'static str]),
}

/// How a reply marks the end of its body.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Length,
    /// A proxy may close these properly when its own connection breaks.
    Chunks,
    /// The connection closes, or the reply was compressed and its length is not passed on.
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wholeness {
    Whole,
    /// There is no proof, but nothing to warn of either.
    Likely,
    Doubtful,
    Cut,
}

/// The end of the log that is the first `length` bytes of `buffer`.
pub fn last_bytes(buffer: &Buffer, length: u64) -> Vec<u8> {
    let offset = length.saturating_sub(LAST_BYTES);
    buffer.read(offset, (length - offset) as usize)
}

fn ends_with(end: &[u8], words: &str) -> bool {
    let end = String::from_utf8_lossy(end);
    let mut last_lines = end.trim_end().lines().rev().take(LAST_LINES);
    last_lines.any(|line| line.contains(words))
}

impl Ending {
    /// Whether a log lacks a closing line that it must have. The server's own copy may, so its length proves nothing.
    pub fn is_missing_from(&self, log: &Buffer) -> bool {
        let end = last_bytes(log, log.len());
        matches!(self, Self::Certain(words) if !end.is_empty() && !ends_with(&end, words))
    }

    /// `end` is the log's last bytes.
    pub fn wholeness(&self, framing: Framing, end: &[u8]) -> Wholeness {
        let has = |words: &str| ends_with(end, words);
        match self {
            Self::Certain(words) if has(words) => Wholeness::Whole,
            Self::Certain(_) if framing == Framing::Length => Wholeness::Likely,
            Self::Certain(_) => Wholeness::Cut,
            Self::Usual(_) if framing != Framing::Unknown => Wholeness::Whole,
            Self::Usual(choices) if choices.iter().any(|words| has(words)) => Wholeness::Likely,
            Self::Usual(_) => Wholeness::Doubtful,
        }
    }
}
