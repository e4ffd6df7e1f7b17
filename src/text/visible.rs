//! The visible text of a line, with fast paths for the common lines that hold no escapes, or only colours.

use fearless_simd::{Level, dispatch, prelude::*, u8x32};

use super::printable::{is_hidden, with_plain_space};
use super::terminal::{CARET_CSI, CSI, styled};

/// The action of the control sequence that erases in a line.
const ERASE: u8 = b'K';

pub fn visible(raw: &[u8]) -> String {
    let mut text = String::new();
    push_visible(raw, &mut text);
    text
}

/// Appends the same text as `styled(raw)` gives, but faster.
pub fn push_visible(raw: &[u8], text: &mut String) {
    let start = text.len();
    if try_push_fast(raw, text).is_none() {
        text.truncate(start);
        text.push_str(&styled(raw).text);
    }
}

/// Handles valid UTF-8 in which only a carriage return moves the cursor back. Returns `None` for anything else.
fn try_push_fast(raw: &[u8], text: &mut String) -> Option<()> {
    let mut rest = simdutf8::basic::from_utf8(raw).ok()?.trim_end_matches('\r');
    let start = text.len();
    // What the row showed at the last carriage return.
    let mut covered = String::new();
    while let Some(special) = find_special(rest.as_bytes()) {
        text.push_str(&rest[..special]);
        rest = &rest[special..];
        if let Some(sequence) = rest.strip_prefix(CSI) {
            let (action, after) = harmless_sequence(sequence)?;
            if action == ERASE {
                covered.clear();
            }
            rest = after;
        } else if let Some(after) = rest.strip_prefix('\r') {
            push_uncovered(&covered, start, text);
            covered.clear();
            covered.push_str(&text[start..]);
            text.truncate(start);
            rest = after;
        } else {
            rest = push_wide_run(rest, text)?;
        }
    }
    text.push_str(rest);
    push_uncovered(&covered, start, text);
    Some(())
}

/// Appends the first character of `rest` and those outside ASCII that follow it, and returns the text after them.
/// `None` if one is hidden.
fn push_wide_run<'a>(rest: &'a str, text: &mut String) -> Option<&'a str> {
    if rest.starts_with(CARET_CSI) {
        return None;
    }
    for (offset, character) in rest.char_indices() {
        if offset > 0 && character.is_ascii() {
            return Some(&rest[offset..]);
        }
        if is_hidden(character) {
            return None;
        }
        text.push(with_plain_space(character));
    }
    Some("")
}

/// Appends the end of `covered`, which the text from `start` on was too short to overwrite.
fn push_uncovered(covered: &str, start: usize, text: &mut String) {
    let written = &text[start..];
    // A progress line that ends in padding is meant to be replaced whole.
    if covered.is_empty() || (covered.ends_with("  ") && !written.is_empty()) {
        return;
    }
    let overwritten = if covered.is_ascii() && written.is_ascii() {
        written.len().min(covered.len())
    } else {
        let characters = covered.chars().take(written.chars().count());
        characters.map(char::len_utf8).sum()
    };
    text.push_str(&covered[overwritten..]);
}

/// The action of a control sequence and the text after it, if it only sets a style or erases the rest of the line.
fn harmless_sequence(sequence: &str) -> Option<(u8, &str)> {
    let is_parameter = |byte: &u8| byte.is_ascii_digit() || *byte == b';';
    let length = sequence.bytes().take_while(is_parameter).count();
    let action = *sequence.as_bytes().get(length)?;
    match (&sequence[..length], action) {
        (_, b'm') | ("" | "0", ERASE) => Some((action, &sequence[length + 1..])),
        _ => None,
    }
}

/// The position of the first byte that may differ in the visible text.
fn find_special(bytes: &[u8]) -> Option<usize> {
    // Colours often come back to back.
    if bytes.starts_with(CSI.as_bytes()) {
        return Some(0);
    }
    dispatch!(Level::new(), simd => first_special(simd, bytes))
}

/// Finds a control other than newline and tab, a byte outside ASCII, or the `^` that may start `^[[`.
#[inline(always)]
fn first_special<S: Simd>(simd: S, bytes: &[u8]) -> Option<usize> {
    const LANES: usize = 32;
    const DELETE: u8 = 0x7f;
    let mut padded = [b' '; LANES];
    for start in (0..bytes.len()).step_by(LANES) {
        let rest = &bytes[start..];
        let chunk = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let chunk = u8x32::from_slice(simd, chunk);
        let controls = chunk.simd_lt(b' ') & !chunk.simd_eq(b'\n') & !chunk.simd_eq(b'\t');
        let specials = (controls | chunk.simd_ge(DELETE) | chunk.simd_eq(b'^')).to_bitmask();
        if specials != 0 {
            return Some(start + specials.trailing_zeros() as usize);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn shows_what_a_terminal_would() {
        let cases: [(&[u8], &str); 14] = [
            (b"\x1b[01;31m\x1b[Kerror:\x1b[m\x1b[K bad\r\r", "error: bad"),
            (b" 10%\r 55%\r100%", "100%"),
            (b"downloading\r\x1b[Kdone", "done"),
            (b"abcdef\rXY", "XYcdef"),
            (b"Building 0/3: cart   \rerror: bad", "error: bad"),
            (b"Building 0/3: cart   \r", "Building 0/3: cart   "),
            (b"wait |\x08/\x08-", "wait -"),
            (b"\x1b[2K\x1b[1Gyarn run", "yarn run"),
            (b"\x1b]8;;https://example.com\x07link\x1b]8;;\x07", "link"),
            (b"before\x1b]52;c;never ended", "before"),
            (b"^[[31mred^[[0m ^", "red ^"),
            (b"caf\xe9 \x93quoted\x94", "café “quoted”"),
            (b"\xef\xbb\xbfer\0ror\tx", "error\tx"),
            ("a\u{202e}b\u{9b}c".as_bytes(), "abc"),
        ];
        for (raw, wanted) in cases {
            assert_eq!(visible(raw), wanted);
        }
    }

    fn line() -> impl Strategy<Value = Vec<u8>> {
        let pieces = [
            "\x1b[", "\x1b]", "31", ";", "m", "K", "G", "C", "\r", "\x08", "^[[", "é", "漢", "\t",
            "word ", "  ", "\x1b[K",
        ];
        let piece = prop_oneof![
            4 => prop::sample::select(pieces.to_vec()).prop_map(|piece| piece.as_bytes().to_vec()),
            1 => any::<u8>().prop_filter("one line", |&byte| byte != b'\n').prop_map(|byte| vec![byte]),
        ];
        prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(crate::seeded(5000))]

        #[test]
        fn the_fast_path_agrees_with_the_terminal_and_no_control_survives(raw in line()) {
            let text = visible(&raw);
            prop_assert_eq!(&text, &styled(&raw).text);
            prop_assert!(!text.contains(|character| character != '\t' && is_hidden(character)));
        }
    }
}
