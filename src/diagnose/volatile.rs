//! A line with what differs in every run masked: times, durations, sizes, ids, addresses, temporary paths and
//! counters. Versions stay.

const TEMPORARY: [&[u8]; 5] = [b"tmp", b"temp", b"Temp", b"_temp", b"folders"];
const CALENDAR: &[u8] = b"Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ";
const UNITS: [&str; 24] = [
    "s", "ms", "us", "ns", "m", "h", "sec", "secs", "second", "seconds", "min", "mins", "minutes", "b", "kb", "mb",
    "gb", "kib", "mib", "gib", "k", "bytes", "am", "pm",
];

fn is_unit(word: &[u8]) -> bool {
    word.len() <= 7 && UNITS.iter().any(|unit| unit.as_bytes().eq_ignore_ascii_case(word))
}

fn word_length(bytes: &[u8]) -> usize {
    bytes.iter().position(|byte| !byte.is_ascii_alphanumeric()).unwrap_or(bytes.len())
}

/// A hash, an address or a random name.
pub fn is_id(word: &[u8]) -> bool {
    let changes = || word.windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    word.starts_with(b"0x")
        || (word.len() >= 7
            && word.iter().any(u8::is_ascii_digit)
            && (word.iter().all(u8::is_ascii_hexdigit) || changes() >= 4))
}

/// Replaces `into` with the masked line.
pub fn mask(text: &str, into: &mut Vec<u8>) {
    let bytes = text.as_bytes();
    into.clear();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        if !byte.is_ascii_alphanumeric() {
            // Padding, rules and progress bars vary in length.
            if byte > b' ' && byte < 0x80 && !matches!(byte, b'=' | b'#' | b'>') && into.last() != Some(&byte) {
                into.push(byte);
            }
            at += 1;
            continue;
        }
        let (length, stays) = token(&bytes[..at], &bytes[at..]);
        if stays {
            into.extend_from_slice(&bytes[at..at + length]);
        } else if into.last() != Some(&0) {
            into.push(0);
        }
        at += length;
    }
}

/// The length of the token that `rest` starts with, and whether it stays.
fn token(before: &[u8], rest: &[u8]) -> (usize, bool) {
    let word = &rest[..word_length(rest)];
    let in_temporary =
        matches!(before, [path @ .., b'/' | b'\\'] if TEMPORARY.iter().any(|folder| path.ends_with(folder)));
    if in_temporary || word.starts_with(b"tmp") && word.len() > 5 {
        return (rest.iter().position(|byte| b" '\"):".contains(byte)).unwrap_or(rest.len()), false);
    }
    if rest.len() >= 36 && word.len() == 8 && [8, 13, 18, 23].iter().all(|&dash| rest[dash] == b'-') {
        return (36, false);
    }
    if !word[0].is_ascii_digit() {
        let is_date =
            word.len() == 3 && word[0].is_ascii_uppercase() && CALENDAR.chunks(4).any(|name| name.starts_with(word));
        return (word.len(), !is_date && !is_id(word));
    }
    if is_id(word) {
        return (word.len(), false);
    }

    let length = rest.iter().position(|byte| !byte.is_ascii_digit() && !b".:/,".contains(byte)).unwrap_or(rest.len());
    let length = rest[..length].iter().rposition(u8::is_ascii_digit).map_or(length, |last| last + 1);
    let (number, after) = rest.split_at(length);
    let spaces = after.iter().take_while(|&&byte| byte == b' ').count();
    let unit = &after[spaces..spaces + after[spaces..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
    if is_unit(unit) {
        return (length + spaces + unit.len(), false);
    }
    let dots = number.iter().filter(|&&byte| byte == b'.').count();
    let varies = after[spaces..].starts_with(b"%")
        || number.iter().any(|byte| b":/,".contains(byte))
        || match dots {
            // A count is short; an id, a port or a year is long. A number that leads a line, or is part of a date, counts up.
            0 => {
                let in_date = matches!(before, [.., b'0'..=b'9', b'-']) || matches!(after, [b'-', b'0'..=b'9', ..]);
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
                    && number.split(|&byte| byte == b'.').all(|part| part.len() <= 3)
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
            ("Mon Mar 2 10:00:01 2026-03-02 started", "Tue Mar 2 23:59:59 2026-04-17 started"),
            ("[12/340] Building a.o", "[99/341] Building a.o"),
            ("[  7%] Built target a", "[100%] Built target a"),
            ("object at 0x7ffd12 pid 48211", "object at 0x55aa01 pid 1093"),
            ("HEAD is now at 9c1f03a", "HEAD is now at b7e25d1"),
            ("writing /tmp/build-xKq/a.o", "writing /tmp/build-Zpw/a.o"),
            ("request 123e4567-e89b-12d3-a456-426614174000", "request 00000000-aaaa-bbbb-cccc-dddddddddddd"),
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
            ("test a ... ok", "test a ... FAILED"),
        ];
        for (a, b) in pairs {
            assert!(!same(a, b), "{a}");
        }
    }
}
