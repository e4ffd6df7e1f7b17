//! What Jenkins puts around a line: Timestamper's stamp, and hidden notes.

use crate::line::stamp;

pub const HIDDEN_START: &[u8] = b"\x1b[8m";
pub const HIDDEN_MARK: &str = r"\x1b\[8mha:[^\x1b]*\x1b\[0m";
pub const NOTE_START: &str = "\x1b[8mha:";

/// Splits `[2026-03-01T10:00:00.123Z] text` into the stamp and what follows the bracket.
pub fn split_stamp(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let inner = line.strip_prefix(b"[")?;
    let (stamp, rest) = inner.split_at(stamp::full_length(inner)?);
    Some((stamp, rest.strip_prefix(b"]")?))
}

/// The base64 text of the line's first note.
pub fn first_note(raw: &[u8]) -> Option<&[u8]> {
    let start = memchr::memmem::find(raw, NOTE_START.as_bytes())?;
    let rest = &raw[start + NOTE_START.len()..];
    let end = memchr::memchr(b'\x1b', rest)?;
    Some(&rest[..end])
}
