//! Recognises and parses clocks and timestamps, whether a CI, a logger or a build tool wrote them.

use crate::model::Time;

/// In a form, a digit stands for any digit that is not greater.
const DATE: &[u8; 10] = b"9999-99-99";
const DATE_AND_TIME: &[u8; 19] = b"9999-99-99T99:59:69";
const TIME_OF_DAY: &[u8; 8] = b"99:59:69";
/// The end of any time of day, whose hour may have one digit.
const SHORTEST_TIME: &[u8; 7] = b"9:59:59";
const MINUTE: &[u8; 5] = b"99:59";
/// A time of day comes within this many bytes of the start of a prefix.
const CLOCK_WITHIN: usize = 99;

/// Whether `bytes` start in this form.
#[inline]
fn starts_as<const N: usize>(bytes: &[u8], form: &[u8; N]) -> bool {
    let Some(start) = bytes.first_chunk::<N>() else {
        return false;
    };
    // This loop has no branches, so that it compiles to vector instructions.
    let mut fits = true;
    for (&byte, &highest) in start.iter().zip(form) {
        let lowest = if highest.is_ascii_digit() {
            b'0'
        } else {
            highest
        };
        fits &= byte.wrapping_sub(lowest) <= highest - lowest;
    }
    fits
}

/// The length of `form` and any fraction of a second after it, if `bytes` start that way.
#[inline]
fn length_of<const N: usize>(bytes: &[u8], form: &[u8; N], points: &[u8]) -> Option<usize> {
    if !starts_as(bytes, form) {
        return None;
    }
    match &bytes[N..] {
        [point, fraction @ ..] if points.contains(point) => {
            let digits = fraction.iter().take_while(|byte| byte.is_ascii_digit());
            Some(N + 1 + digits.count())
        }
        _ => Some(N),
    }
}

/// The length of a leading `2026-03-01T10:00:00.123Z`.
#[inline]
pub fn full_length(line: &[u8]) -> Option<usize> {
    if line.get(4) != Some(&b'-') {
        return None;
    }
    let zone = length_of(line, DATE_AND_TIME, b".")?;
    if line.get(zone) != Some(&b'Z') {
        return None;
    }
    Some(zone + 1)
}

/// The length of a leading `10:00:00.123` or `[10:00:00.123]`.
pub fn clock_length(line: &[u8]) -> Option<usize> {
    let Some(inner) = line.strip_prefix(b"[") else {
        return length_of(line, TIME_OF_DAY, b".");
    };
    let length = length_of(inner, TIME_OF_DAY, b".")?;
    if inner.get(length) != Some(&b']') {
        return None;
    }
    Some(length + "[]".len())
}

/// Whether a time such as `9:05:59` is anywhere in `bytes`.
#[inline]
pub fn holds_clock(bytes: &[u8]) -> bool {
    let mut windows = bytes.windows(SHORTEST_TIME.len());
    windows.any(|window| window[1] == b':' && starts_as(window, SHORTEST_TIME))
}

/// Matches: "10:05"
pub fn is_minute(bytes: &[u8]) -> bool {
    bytes.len() == MINUTE.len() && starts_as(bytes, MINUTE)
}

/// A quick test for `holds_clock`: whether two colons near the start of a line are three bytes apart.
pub fn may_hold_clock(line: &[u8]) -> bool {
    let start = &line[..line.len().min(CLOCK_WITHIN)];
    memchr::memchr_iter(b':', start).any(|colon| start.get(colon + 3) == Some(&b':'))
}

/// Parses a timestamp. A time of day with no date gives seconds since midnight.
pub fn parse(stamp: &[u8]) -> Option<Time> {
    let stamp = str::from_utf8(stamp).ok()?;
    if let Ok(time) = stamp.parse::<jiff::Timestamp>() {
        return Some(time.as_microsecond() as Time / 1e6);
    }
    let clock: jiff::civil::Time = stamp.trim_matches(['[', ']']).parse().ok()?;
    let since_midnight = clock.duration_since(jiff::civil::Time::midnight());
    Some(since_midnight.as_secs_f64())
}

/// The first timestamp in `text`. A date and time is taken as UTC, and a time alone as seconds since midnight.
pub fn find(text: &[u8]) -> Option<Time> {
    const LONGEST_CLOCK: usize = "10:00:00.123456789".len();
    let start = (0..text.len()).find(|&start| starts_as(&text[start..], TIME_OF_DAY))?;
    let (before, rest) = text.split_at(start);
    let mut clock = &rest[..length_of(rest, TIME_OF_DAY, b".,")?.min(LONGEST_CLOCK)];
    if let [whole_seconds @ .., b'.' | b','] = clock {
        clock = whole_seconds;
    }
    if let [earlier @ .., b'T' | b' '] = before
        && let Some(date) = earlier.last_chunk::<{ DATE.len() }>()
        && starts_as(date, DATE)
    {
        return parse(&[date, &b"T"[..], clock, b"Z"].concat());
    }
    parse(clock)
}

/// The duration, rounded to a millisecond. `None` if a time is missing or the clock went backwards.
pub fn seconds_between(start: Option<Time>, end: Option<Time>) -> Option<f64> {
    let milliseconds = ((end? - start?) * 1000.0).round();
    if milliseconds >= 0.0 {
        Some(milliseconds / 1000.0)
    } else {
        None
    }
}
