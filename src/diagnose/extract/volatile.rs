//! Masks the parts of a line that differ in every run: times, durations, sizes, ids, addresses, temporary paths and
//! counters. Versions stay.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

const CALENDAR: [&[u8; 3]; 19] = [
    b"Mon", b"Tue", b"Wed", b"Thu", b"Fri", b"Sat", b"Sun", b"Jan", b"Feb", b"Mar", b"Apr", b"May",
    b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec",
];
const UNITS: [&str; 24] = [
    "s", "ms", "us", "ns", "m", "h", "sec", "secs", "second", "seconds", "min", "mins", "minutes",
    "b", "kb", "mb", "gb", "kib", "mib", "gib", "k", "bytes", "am", "pm",
];
const LONGEST_UNIT: usize = "seconds".len();
pub const UUID_LENGTH: usize = 36;
/// Stands for a run of tokens that vary.
const MASK: u8 = 0;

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

/// Whether a word is a hash, an address or a random name.
pub fn is_id(word: &[u8]) -> bool {
    const SHORTEST: usize = 7;
    /// A random name switches between letters and digits at least this often.
    const FEWEST_CHANGES: usize = 4;
    if word.starts_with(b"0x") {
        return true;
    }
    if word.len() < SHORTEST || !word.iter().any(u8::is_ascii_digit) {
        return false;
    }
    if word.iter().all(u8::is_ascii_hexdigit) {
        return true;
    }
    let is_change = |pair: &&[u8]| pair[0].is_ascii_digit() != pair[1].is_ascii_digit();
    word.windows(2).filter(is_change).count() >= FEWEST_CHANGES
}

/// How many bytes at the start pass `test`.
fn run_length(bytes: &[u8], test: impl Fn(&u8) -> bool) -> usize {
    bytes
        .iter()
        .position(|byte| !test(byte))
        .unwrap_or(bytes.len())
}

/// The part of the first temporary path that follows `tmp` or the like.
fn temporary_path(bytes: &[u8]) -> Option<Range<usize>> {
    let start = end_of_temporary_folder(bytes)?;
    let length = run_length(&bytes[start..], |byte| !b" '\"):".contains(byte));
    Some(start..start + length)
}

fn end_of_temporary_folder(bytes: &[u8]) -> Option<usize> {
    /// One search finds `tmp`, `temp` and `Temp`.
    static ENDING: LazyLock<Finder> = LazyLock::new(|| Finder::new("mp"));
    static ON_MACOS: LazyLock<Finder> = LazyLock::new(|| Finder::new("/var/folders/"));
    for start in ENDING.find_iter(bytes) {
        let end = start + ENDING.needle().len();
        let is_temporary = match (&bytes[..start], bytes.get(end)) {
            // A folder, as in `tmp/`.
            ([.., b't' | b'T', b'e'] | [.., b't'], Some(b'/' | b'\\')) => true,
            // A random name, as in `/tmpx7Kq`.
            ([.., b'/' | b'\\' | b'.', b't'], Some(next)) => next.is_ascii_alphanumeric(),
            _ => false,
        };
        if is_temporary {
            return Some(end);
        }
    }
    let start = ON_MACOS.find(bytes)?;
    Some(start + ON_MACOS.needle().len())
}

fn mask_numbers(bytes: &[u8], into: &mut Vec<u8>) {
    let mut done = 0;
    while let Some(to_digit) = find_digit(&bytes[done..]) {
        let digit = done + to_digit;
        let backwards = bytes[done..digit].iter().rev();
        let letters = backwards
            .take_while(|byte| byte.is_ascii_alphabetic())
            .count();
        let start = digit - letters;
        push_words(without_date(&bytes[done..start]), into);

        let token = NumberToken::read(&bytes[..start], &bytes[start..]);
        done = start + token.length;
        if !token.varies {
            into.extend_from_slice(&bytes[start..done]);
        } else if into.last() != Some(&MASK) {
            into.push(MASK);
        }
    }
    push_words(&bytes[done..], into);
}

fn find_digit(bytes: &[u8]) -> Option<usize> {
    const CHUNK: usize = 16;
    // Without branches, so that it compiles to vector instructions.
    let has_digit = |chunk: &[u8; CHUNK]| {
        chunk
            .iter()
            .fold(false, |any, byte| any | byte.is_ascii_digit())
    };
    let (chunks, _) = bytes.as_chunks();
    let start = chunks.iter().position(has_digit).unwrap_or(chunks.len()) * CHUNK;
    let offset = bytes[start..].iter().position(u8::is_ascii_digit)?;
    Some(start + offset)
}

/// Text without the names of a day and a month at its end.
fn without_date(mut bytes: &[u8]) -> &[u8] {
    while let Some(before) = before_calendar_name(bytes) {
        bytes = before;
    }
    bytes
}

/// The text before a final `Mon `, `Mon, ` or `Jan  `.
fn before_calendar_name(bytes: &[u8]) -> Option<&[u8]> {
    let unspaced = match bytes {
        [unspaced @ .., b',' | b' ', b' '] | [unspaced @ .., b' '] => unspaced,
        _ => return None,
    };
    let (before, name) = unspaced.split_last_chunk::<3>()?;
    if !name[0].is_ascii_uppercase() || !CALENDAR.contains(&name) {
        return None;
    }
    Some(before)
}

/// Appends text without padding. Rulers and progress bars vary in length, so they are cut to one character.
fn push_words(bytes: &[u8], into: &mut Vec<u8>) {
    if bytes.is_ascii() {
        return push_ascii_words(bytes, into);
    }
    let text = String::from_utf8_lossy(bytes);
    let mut done = 0;
    for (start, wide) in text.match_indices(|character: char| !character.is_ascii()) {
        push_ascii_words(&text.as_bytes()[done..start], into);
        // Bars and spinners go, and words in any script stay.
        if wide.starts_with(char::is_alphabetic) {
            into.extend_from_slice(wide.as_bytes());
        }
        done = start + wide.len();
    }
    push_ascii_words(&text.as_bytes()[done..], into);
}

const DROP: u8 = 0;
const KEEP_UNLESS_REPEATED: u8 = 1;
const KEEP: u8 = 2;

/// Whether each byte of a word is dropped or kept.
const TREATMENTS: [u8; 256] = {
    let mut treatments = [DROP; 256];
    let mut byte = b'!';
    while byte <= b'~' {
        treatments[byte as usize] = match byte {
            b'=' | b'#' | b'>' => DROP,
            b'A'..=b'Z' | b'a'..=b'z' => KEEP,
            _ => KEEP_UNLESS_REPEATED,
        };
        byte += 1;
    }
    treatments
};

fn push_ascii_words(bytes: &[u8], into: &mut Vec<u8>) {
    let mut end = into.len();
    let mut previous = 0;
    into.resize(end + bytes.len(), 0);
    // Each byte is written and then kept or not: a branch here would be mispredicted at every word.
    for &byte in bytes {
        into[end] = byte;
        let is_repeat = byte == previous;
        let is_kept = TREATMENTS[usize::from(byte)] > u8::from(is_repeat);
        end += usize::from(is_kept);
        previous = byte;
    }
    into.truncate(end);
}

/// A word that holds a digit, or a number with its unit.
struct NumberToken {
    length: usize,
    varies: bool,
}

impl NumberToken {
    fn varying(length: usize) -> Self {
        Self {
            length,
            varies: true,
        }
    }

    /// Reads the token that `rest` starts with.
    fn read(before: &[u8], rest: &[u8]) -> Self {
        let word = &rest[..run_length(rest, u8::is_ascii_alphanumeric)];
        if starts_with_uuid(rest) {
            return Self::varying(UUID_LENGTH);
        }
        if is_id(word) {
            return Self::varying(word.len());
        }
        if !word[0].is_ascii_digit() {
            return Self {
                length: word.len(),
                varies: false,
            };
        }

        let (number, after) = rest.split_at(number_length(rest));
        let spaces = run_length(after, |&byte| byte == b' ');
        let next = &after[spaces..];
        let next_word = &next[..run_length(next, u8::is_ascii_alphabetic)];
        if is_unit(next_word) {
            return Self::varying(number.len() + spaces + next_word.len());
        }
        Self {
            length: number.len(),
            varies: next.starts_with(b"%") || number_varies(before, number, after),
        }
    }
}

pub fn starts_with_uuid(bytes: &[u8]) -> bool {
    const DASHES: [usize; 4] = [8, 13, 18, 23];
    let fits = |(index, byte): (usize, &u8)| match byte {
        b'-' => DASHES.contains(&index),
        _ => byte.is_ascii_alphanumeric() && !DASHES.contains(&index),
    };
    let start = bytes.get(..UUID_LENGTH);
    start.is_some_and(|start| start.iter().enumerate().all(fits))
}

/// The length of the leading digits, with the punctuation between them.
fn number_length(bytes: &[u8]) -> usize {
    let length = run_length(bytes, |byte| {
        byte.is_ascii_digit() || b".:/,".contains(byte)
    });
    let last_digit = bytes[..length].iter().rposition(u8::is_ascii_digit);
    last_digit.map_or(length, |last| last + 1)
}

fn is_unit(word: &[u8]) -> bool {
    let is_word = |unit: &&str| unit.as_bytes().eq_ignore_ascii_case(word);
    word.len() <= LONGEST_UNIT && UNITS.iter().any(is_word)
}

/// Whether a number with no unit differs between runs, unlike a version or a small count.
fn number_varies(before: &[u8], number: &[u8], after: &[u8]) -> bool {
    const LONGEST_SHORT_VERSION: usize = "10.15".len();
    if number.iter().any(|byte| b":/,".contains(byte)) {
        return true;
    }
    let dots = number.iter().filter(|&&byte| byte == b'.').count();
    match dots {
        0 => integer_varies(before, number, after),
        1 => number.len() > LONGEST_SHORT_VERSION || starts_line(before),
        3 => is_ip_address(before, number),
        _ => false,
    }
}

fn integer_varies(before: &[u8], number: &[u8], after: &[u8]) -> bool {
    /// An id, a port or a year is longer.
    const LONGEST_COUNT: usize = 3;
    if number.len() > LONGEST_COUNT {
        return true;
    }
    let is_in_date =
        matches!(before, [.., b'0'..=b'9', b'-']) || matches!(after, [b'-', b'0'..=b'9', ..]);
    let counts_up =
        after.starts_with(b" of ") || before.ends_with(b"ok ") || before.ends_with(b"#");
    is_in_date || counts_up || starts_line(before)
}

/// A number with no word before it is a counter or a time.
fn starts_line(before: &[u8]) -> bool {
    !before.iter().any(u8::is_ascii_alphabetic)
}

/// Tells an address such as `10.0.0.7` from a version with three dots.
fn is_ip_address(before: &[u8], number: &[u8]) -> bool {
    let mut parts = number.split(|&byte| byte == b'.');
    let starts_word = before.last().is_none_or(|last| b" /(:[".contains(last));
    starts_word && parts.all(|part| part.len() <= "255".len())
}

#[cfg(test)]
mod tests {
    fn masked(text: &str) -> Vec<u8> {
        let mut masked = Vec::new();
        super::mask(text, &mut masked);
        masked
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
        for (one, other) in pairs {
            assert_eq!(masked(one), masked(other), "{one}");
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
        for (one, other) in pairs {
            assert_ne!(masked(one), masked(other), "{one}");
        }
    }
}
