//! Bytes to text: any byte is accepted, and a file's form is told from its first bytes.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// UTF-8, or else Windows-1252, which covers Latin-1. Bytes that are damage and not letters are dropped: those in a
/// line that has other UTF-8, and the two that UTF-8 never uses and text almost never does.
pub fn decode(raw: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(raw) {
        return text.into();
    }
    let mut text = String::with_capacity(raw.len());
    let is_legacy = raw.utf8_chunks().all(|chunk| chunk.valid().is_ascii());
    for chunk in raw.utf8_chunks() {
        text.push_str(chunk.valid());
        if is_legacy && !matches!(chunk.invalid(), [0xfe | 0xff]) {
            text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
        }
    }
    text.into()
}

/// The kind of UTF-16 that a file starts in, by its mark or by the zero half of its ASCII characters.
pub fn utf16(head: &[u8]) -> Option<&'static Encoding> {
    let (pairs, _) = head[..head.len().min(512)].as_chunks::<2>();
    let mostly_ascii = |text: usize| {
        let ascii = pairs
            .iter()
            .filter(|pair| pair[1 - text] == 0 && matches!(pair[text], 9..=127))
            .count();
        pairs.len() >= 4 && ascii * 4 >= pairs.len() * 3
    };
    match head {
        [0xff, 0xfe, rest @ ..] if rest.len() < 8 || rest.contains(&0) => Some(UTF_16LE),
        [0xfe, 0xff, ..] => Some(UTF_16BE),
        _ if mostly_ascii(0) => Some(UTF_16LE),
        _ if mostly_ascii(1) => Some(UTF_16BE),
        _ => None,
    }
}

/// Whether lines end in a bare carriage return.
pub fn is_cr_only(sample: &[u8]) -> bool {
    let body = sample
        .strip_suffix(b"\n")
        .unwrap_or(sample)
        .trim_ascii_end();
    !body.contains(&b'\n') && body.contains(&b'\r')
}

/// Whether a file's first bytes are data and not text. A few stray bytes do not make it so.
pub fn is_binary(head: &[u8]) -> bool {
    let head = &head[..head.len().min(4096)];
    let odd = head
        .iter()
        .filter(|byte| matches!(byte, 0..=6 | 14..=26 | 28..=31))
        .count();
    utf16(head).is_none() && odd > 3 && odd * 25 > head.len()
}
