//! Decodes bytes to text, and detects UTF-16, bare carriage returns and binary data from a file's first bytes.

use std::borrow::Cow;
use std::io::Read;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// A top-level domain as a hint, which makes the detector prefer Windows-1252 when a line gives little evidence.
const WESTERN_DOMAIN: &[u8] = b"fr";

/// Decodes UTF-8, or else the encoding that `chardetng` detects. Never fails.
pub fn decode(raw: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = simdutf8::basic::from_utf8(raw) {
        return text.into();
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(raw, true);
    let encoding = detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Allow);
    encoding.decode_without_bom_handling(raw).0
}

/// Converts a stream in `encoding` to UTF-8, without its byte order mark.
pub fn utf8_reader(reader: impl Read, encoding: &'static Encoding) -> impl Read {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(Some(encoding)).strip_bom(true);
    builder.build(reader)
}

/// Detects UTF-16 and its byte order, from a byte order mark or from the zero bytes of ASCII characters.
pub fn utf16(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [0xff, 0xfe, rest @ ..] if rest.len() < 8 || rest.contains(&0) => Some(UTF_16LE),
        [0xfe, 0xff, ..] => Some(UTF_16BE),
        _ if is_mostly_ascii(head, u16::from_le_bytes) => Some(UTF_16LE),
        _ if is_mostly_ascii(head, u16::from_be_bytes) => Some(UTF_16BE),
        _ => None,
    }
}

/// Whether three in four of the first UTF-16 code units are ASCII, when they are read with `to_unit`.
fn is_mostly_ascii(head: &[u8], to_unit: impl Fn([u8; 2]) -> u16) -> bool {
    let (pairs, _) = head[..head.len().min(512)].as_chunks::<2>();
    let units = pairs.iter().map(|&pair| to_unit(pair));
    let ascii = units.filter(|unit| matches!(unit, 9..=127)).count();
    pairs.len() >= 4 && ascii * 4 >= pairs.len() * 3
}

/// Whether lines end in a bare carriage return.
pub fn is_cr_only(sample: &[u8]) -> bool {
    let body = sample
        .strip_suffix(b"\n")
        .unwrap_or(sample)
        .trim_ascii_end();
    !body.contains(&b'\n') && body.contains(&b'\r')
}

/// Whether a file's first bytes are binary data. A few stray control bytes are not enough.
pub fn is_binary(head: &[u8]) -> bool {
    let head = &head[..head.len().min(4096)];
    // Logs do contain the controls from bell to carriage return, and escape.
    let is_stray = |byte: &&u8| matches!(byte, 0..=6 | 14..=26 | 28..=31);
    let strays = head.iter().filter(is_stray).count();
    let has_many_strays = strays > 3 && strays * 25 > head.len();
    has_many_strays && utf16(head).is_none()
}
