//! A line with what differs in every run masked: times, durations, sizes, ids, addresses, temporary paths and
//! counters. Versions stay.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

const CALENDAR: &[u8] =
    b"Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ";
const UNITS: [&str; 24] = [
    "s", "ms", "us", "ns", "m", "h", "sec", "secs", "second", "seconds", "min", "mins", "minutes",
    "b", "kb", "mb", "gb", "kib", "mib", "gib", "k", "bytes", "am", "pm",
];

fn is_unit(word: &[u8]) -> bool {
    word.len() <= 7
        && UNITS
            .iter()
            .any(|unit| unit.as_bytes().eq_ignore_ascii_case(word))
}

fn word_length(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .position(|byte| !byte.is_ascii_alphanumeric())
        .unwrap_or(bytes.len())
}

/// A hash, an address or a random name.
pub fn is_id(word: &[u8]) -> bool {
    let changes = || {
        word.windows(2)
            .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit())
            .count()
    };
    word.starts_with(b"0x")
        || (word.len() >= 7
            && word.iter().any(u8::is_ascii_digit)
            && (word.iter().all(u8::is_ascii_hexdigit) || changes() >= 4))
}

/// Replaces `into` with the masked line.
pub fn mask(text: &str, into: &mut Vec<u8>) {
    let mut rest = text.as_bytes();
    into.clear();
    while let Some(path) = temporary_path(rest) {
        mask_numbers(&rest[..path.start], into);
        rest = &rest[path.end..];
    }
    mask_numbers(rest, into);
}

/// The part of the first temporary path that follows `tmp` or the like.
fn temporary_path(bytes: &[u8]) -> Option<Range<usize>> {
    static FINDERS: LazyLock<[Finder; 2]> =
        LazyLock::new(|| [Finder::new("mp"), Finder::new("/var/folders/")]);
    let is_temporary = |&end: &usize| match (&bytes[..end - 2], bytes.get(end)) {
        ([.., b't' | b'T', b'e'] | [.., b't'], Some(b'/' | b'\\')) => true,
        ([.., b'/' | b'\\' | b'.', b't'], Some(next)) => next.is_ascii_alphanumeric(),
        _ => false,
    };
    let start = FINDERS[0]
        .find_iter(bytes)
        .map(|at| at + 2)
        .find(is_temporary)
        .or_else(|| Some(FINDERS[1].find(bytes)? + 13))?;
    Some(
        start
            ..bytes[start..]
                .iter()
                .position(|byte| b" '\"):".contains(byte))
                .map_or(bytes.len(), |length| start + length),
    )
}

fn mask_numbers(bytes: &[u8], into: &mut Vec<u8>) {
    let mut done = 0;
    while let Some(digit) = find_digit(&bytes[done..]).map(|at| done + at) {
        let start = bytes[done..digit]
            .iter()
            .rposition(|byte| !byte.is_ascii_alphabetic())
            .map_or(done, |at| done + at + 1);
        push_words(without_date(&bytes[done..start]), into);
        let (length, stays) = token(&bytes[..start], &bytes[start..]);
        if stays {
            into.extend_from_slice(&bytes[start..start + length]);
        } else if into.last() != Some(&0) {
            into.push(0);
        }
        done = start + length;
    }
    push_words(&bytes[done..], into);
}

fn find_digit(bytes: &[u8]) -> Option<usize> {
    // Without branches, so that it compiles to vector instructions.
    let has_digit = |chunk: &[u8; 16]| {
        chunk
            .iter()
            .fold(false, |found, byte| found | byte.is_ascii_digit())
    };
    let (chunks, _) = bytes.as_chunks();
    let start = chunks.iter().position(has_digit).unwrap_or(chunks.len()) * 16;
    bytes[start..]
        .iter()
        .position(u8::is_ascii_digit)
        .map(|at| start + at)
}

/// Text without the names of a day and a month at its end.
fn without_date(mut bytes: &[u8]) -> &[u8] {
    while let [before @ .., first @ b'A'..=b'W', second, third, b' ']
    | [
        before @ ..,
        first @ b'A'..=b'W',
        second,
        third,
        b',' | b' ',
        b' ',
    ] = bytes
        && CALENDAR
            .chunks(4)
            .any(|name| name.starts_with(&[*first, *second, *third]))
    {
        bytes = before;
    }
    bytes
}

/// Appends text without padding, and with rules and progress bars, which vary in length, cut to one character.
fn push_words(bytes: &[u8], into: &mut Vec<u8>) {
    /// 0 is dropped, 1 is kept unless it repeats, and 2 is kept.
    const KEEP: [u8; 256] = {
        let (mut keep, mut byte) = ([0; 256], b'!');
        while byte < 0x7f {
            keep[byte as usize] = if matches!(byte, b'=' | b'#' | b'>') {
                0
            } else {
                1 + byte.is_ascii_alphabetic() as u8
            };
            byte += 1;
        }
        keep
    };
    if !bytes.is_ascii() {
        // Bars and spinners go, and words in any script stay.
        let text = String::from_utf8_lossy(bytes);
        return text
            .split_inclusive(|character: char| !character.is_ascii())
            .for_each(|part| {
                let last = part.chars().next_back().filter(|last| !last.is_ascii());
                let (ascii, other) = part.split_at(part.len() - last.map_or(0, char::len_utf8));
                push_words(ascii.as_bytes(), into);
                into.extend(
                    other
                        .bytes()
                        .filter(|_| last.is_some_and(char::is_alphabetic)),
                );
            });
    }
    let (mut end, mut before) = (into.len(), 0);
    into.resize(end + bytes.len(), 0);
    // Each byte is written and then kept or not: a branch here would be mispredicted at every word.
    for &byte in bytes {
        into[end] = byte;
        end += usize::from(KEEP[usize::from(byte)] > u8::from(byte == before));
        before = byte;
    }
    into.truncate(end);
}

/// The length of the token that `rest` starts with, which holds a digit, and whether it stays.
fn token(before: &[u8], rest: &[u8]) -> (usize, bool) {
    let word = &rest[..word_length(rest)];
    if rest.len() >= 36 && word.len() == 8 && [8, 13, 18, 23].iter().all(|&dash| rest[dash] == b'-')
    {
        return (36, false);
    }
    if !word[0].is_ascii_digit() {
        return (word.len(), !is_id(word));
    }
    if is_id(word) {
        return (word.len(), false);
    }

    let length = rest
        .iter()
        .position(|byte| !byte.is_ascii_digit() && !b".:/,".contains(byte))
        .unwrap_or(rest.len());
    let length = rest[..length]
        .iter()
        .rposition(u8::is_ascii_digit)
        .map_or(length, |last| last + 1);
    let (number, after) = rest.split_at(length);
    let spaces = after.iter().take_while(|&&byte| byte == b' ').count();
    let unit = &after[spaces
        ..spaces
            + after[spaces..]
                .iter()
                .take_while(|byte| byte.is_ascii_alphabetic())
                .count()];
    if is_unit(unit) {
        return (length + spaces + unit.len(), false);
    }
    let dots = number.iter().filter(|&&byte| byte == b'.').count();
    let varies = after[spaces..].starts_with(b"%")
        || number.iter().any(|byte| b":/,".contains(byte))
        || match dots {
            // A count is short; an id, a port or a year is long. A number that leads a line, or is part of a date, counts up.
            0 => {
                let in_date = matches!(before, [.., b'0'..=b'9', b'-'])
                    || matches!(after, [b'-', b'0'..=b'9', ..]);
                length > 3
                    || in_date
                    || after.starts_with(b" of ")
                    || before.iter().all(|byte| !byte.is_ascii_alphabetic())
                    || before.ends_with(b"ok ")
                    || before.ends_with(b"#")
            }
            1 => number.len() > 5 || before.iter().all(|byte| !byte.is_ascii_alphabetic()),
            2 => false,
            _ => {
                dots == 3
                    && number
                        .split(|&byte| byte == b'.')
                        .all(|part| part.len() <= 3)
                    && before.last().is_none_or(|last| b" /(:[".contains(last))
            }
        };
    (length, !varies)
}

#[cfg(test)]
mod tests {
    fn same(a: &str, b: &str) -> bool {
        let (mut first, mut second) = (Vec::new(), Vec::new());
        super::mask(a, &mut first);
        super::mask(b, &mut second);
        first == second
    }

    #[test]
    fn what_always_varies_is_no_change() {
        let pairs = [
            ("Finished in 1.25s", "Finished in 2m 13s"),
            (
                "Mon Mar 2 10:00:01 2026-03-02 started",
                "Tue Mar 2 23:59:59 2026-04-17 started",
            ),
            ("[12/340] Building a.o", "[99/341] Building a.o"),
            ("━━━╸ 12/40", "━━━━━━━━ 39/40"),
            ("[  7%] Built target a", "[100%] Built target a"),
            (
                "object at 0x7ffd12 pid 48211",
                "object at 0x55aa01 pid 1093",
            ),
            ("HEAD is now at 9c1f03a", "HEAD is now at b7e25d1"),
            ("writing /tmp/build-xKq/a.o", "writing /tmp/build-Zpw/a.o"),
            (
                "request 123e4567-e89b-12d3-a456-426614174000",
                "request 00000000-aaaa-bbbb-cccc-dddddddddddd",
            ),
            (
                "Downloaded a.jar (12 kB at 3.1 MB/s) from 10.0.0.1",
                "Downloaded a.jar (12 kB at 870 kB/s) from 10.2.7.19",
            ),
        ];
        for (a, b) in pairs {
            assert!(same(a, b), "{a}");
        }
    }

    #[test]
    fn versions_and_words_are_changes() {
        let pairs = [
            ("Compiling serde v1.0.200", "Compiling serde v1.0.201"),
            ("Installing requests-2.31.0", "Installing requests-2.32.0"),
            ("Using Python 3.11", "Using Python 3.12"),
            ("openjdk 17", "openjdk 21"),
            ("сборка готова", "сборка сломана"),
            ("test a ... ok", "test a ... FAILED"),
        ];
        for (a, b) in pairs {
            assert!(!same(a, b), "{a}");
        }
    }
}
