//! Buildkite's times, which are hidden in an escape anywhere in a line.

use crate::model::Time;

pub const HIDDEN_START: &[u8] = b"\x1b_";
pub const HIDDEN_MARK: &str = r"\x1b_bk;[^\x07\x1b]*(?:\x07|\x1b\\)";
pub const TIME_START: &str = "\x1b_bk;t=";

pub fn time(raw: &[u8]) -> Option<Time> {
    let mark = memchr::memmem::find(raw, TIME_START.as_bytes())?;
    let rest = &raw[mark + TIME_START.len()..];
    let digits = rest.split(|byte| !byte.is_ascii_digit()).next()?;
    let milliseconds: u64 = str::from_utf8(digits).ok()?.parse().ok()?;
    Some(milliseconds as Time / 1e3)
}
