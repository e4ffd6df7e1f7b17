//! Parses the timestamps that lines start with, whichever CI wrote them.

use crate::model::Time;
use crate::text::pattern;

/// In a shape, `0` stands for any digit.
const DATE_AND_TIME: &[u8; 19] = b"0000-00-00T00:00:00";
const TIME_OF_DAY: &[u8; 8] = b"00:00:00";

/// The length of a leading `2026-03-01T10:00:00.123Z`.
pub fn full_length(line: &[u8]) -> Option<usize> {
    if line.get(4) != Some(&b'-') {
        return None;
    }
    let zone = shape_length(line, DATE_AND_TIME)?;
    if line.get(zone) != Some(&b'Z') {
        return None;
    }
    Some(zone + 1)
}

/// The length of a leading `10:00:00.123` or `[10:00:00.123]`.
pub fn clock_length(line: &[u8]) -> Option<usize> {
    let Some(inner) = line.strip_prefix(b"[") else {
        return shape_length(line, TIME_OF_DAY);
    };
    let length = shape_length(inner, TIME_OF_DAY)?;
    if inner.get(length) != Some(&b']') {
        return None;
    }
    Some(length + "[]".len())
}

/// The length of `shape` and any fraction of a second after it, if `bytes` start that way.
fn shape_length<const N: usize>(bytes: &[u8], shape: &[u8; N]) -> Option<usize> {
    let (start, rest) = bytes.split_first_chunk::<N>()?;
    // This loop has no branches, so that it compiles to vector instructions.
    let mut fits = true;
    for (&byte, &wanted) in start.iter().zip(shape) {
        let tolerance = if wanted == b'0' { 9 } else { 0 };
        fits &= byte.wrapping_sub(wanted) <= tolerance;
    }
    if !fits {
        return None;
    }
    let Some(fraction) = rest.strip_prefix(b".") else {
        return Some(shape.len());
    };
    let digits = fraction
        .iter()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    Some(shape.len() + 1 + digits)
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
    let text = String::from_utf8_lossy(text);
    let date_and_clock = pattern!(r"(?:(\d{4}-\d\d-\d\d)[T ])?(\d\d:\d\d:\d\d(?:[.,]\d{1,9})?)");
    let captures = date_and_clock.captures(&text)?;
    let clock = &captures[2];
    match captures.get(1) {
        Some(date) => {
            let stamp = format!("{}T{clock}Z", date.as_str());
            parse(stamp.as_bytes())
        }
        None => parse(clock.as_bytes()),
    }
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
