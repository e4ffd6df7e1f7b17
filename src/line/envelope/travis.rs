//! Travis's hidden marks, which fold and time each command.

use crate::model::Time;

pub const HIDDEN_MARK: &str = r"travis_(?:fold|time):[^\r]*\r(?:\x1b\[0K)?";
pub const TIMER_START: &str = "travis_time:start:";
pub const TIMER_END: &str = "travis_time:end:";

/// The times come within this many bytes of the start of their mark.
const TIMER_LENGTH: usize = 120;

pub struct Timer {
    pub start: Option<Time>,
    pub finish: Option<Time>,
}

pub fn starts_timer(raw: &[u8]) -> bool {
    memchr::memmem::find(raw, TIMER_START.as_bytes()).is_some()
}

/// The times in `travis_time:end:ID:start=NS,finish=NS,duration=NS`.
pub fn ended_timer(raw: &[u8]) -> Option<Timer> {
    let start = memchr::memmem::find(raw, TIMER_END.as_bytes())?;
    let end = raw.len().min(start + TIMER_LENGTH);
    let mark = String::from_utf8_lossy(&raw[start..end]);
    Some(Timer {
        start: time_after(&mark, "start="),
        finish: time_after(&mark, "finish="),
    })
}

fn time_after(mark: &str, field: &str) -> Option<Time> {
    let (_, rest) = mark.split_once(field)?;
    let nanoseconds: u64 = rest.split(',').next()?.parse().ok()?;
    Some(nanoseconds as Time / 1e9)
}
