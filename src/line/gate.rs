//! The vectorised sweep over a raw block. It finds the lines, and tells the few that must be cleaned from the rest.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

/// How many bytes are tested at a time: one for each bit of a mask.
const CHUNK: usize = 64;
const DELETE: u8 = 0x7f;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawLine {
    /// The offset of the line's newline, or of the block's end.
    pub end: u32,
    /// The line is printable ASCII, apart from a carriage return before its newline. So it is its own visible text.
    pub is_plain: bool,
}

/// Replaces `lines` with those of `block`. The last is the text after the last newline, which is often empty.
pub fn find_lines(block: &[u8], lines: &mut Vec<RawLine>) {
    lines.clear();
    dispatch!(Level::new(), simd => sweep(simd, block, lines));
}

#[inline(always)]
fn sweep<S: Simd>(simd: S, block: &[u8], lines: &mut Vec<RawLine>) {
    let mut padded = [b' '; CHUNK + 1];
    let mut is_plain = true;
    for start in (0..block.len()).step_by(CHUNK) {
        let rest = &block[start..];
        let chunk = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let ByteMasks {
            mut newlines,
            mut specials,
        } = ByteMasks::of(simd, chunk);
        while newlines != 0 {
            let in_line = newlines ^ (newlines - 1);
            lines.push(RawLine {
                end: start as u32 + newlines.trailing_zeros(),
                is_plain: is_plain & (specials & in_line == 0),
            });
            is_plain = true;
            specials &= !in_line;
            newlines &= !in_line;
        }
        is_plain &= specials == 0;
    }
    let end = block.len() as u32;
    lines.push(RawLine { end, is_plain });
}

/// One bit for each byte of a chunk.
struct ByteMasks {
    newlines: u64,
    /// The bytes that may differ in the visible text: controls, all that are outside ASCII, and the `^` of `^[`.
    specials: u64,
}

impl ByteMasks {
    /// `chunk` ends with the first byte of the next.
    #[inline(always)]
    fn of<S: Simd>(simd: S, chunk: &[u8; CHUNK + 1]) -> Self {
        let bytes = u8x64::from_slice(simd, &chunk[..CHUNK]);
        let next = u8x64::from_slice(simd, &chunk[1..]);
        let newlines = bytes.simd_eq(b'\n');
        let unprintable = bytes.simd_lt(b' ') | bytes.simd_ge(DELETE);
        let ends_in_crlf = bytes.simd_eq(b'\r') & next.simd_eq(b'\n');
        let harmless = newlines | bytes.simd_eq(b'\t') | ends_in_crlf;
        let spelled_escapes = bytes.simd_eq(b'^') & next.simd_eq(b'[');
        Self {
            newlines: newlines.to_bitmask(),
            specials: ((unprintable & !harmless) | spelled_escapes).to_bitmask(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::visible;

    fn any_block() -> impl Strategy<Value = String> {
        let pieces = vec![
            "a plain stretch of text ",
            "\n",
            "\n",
            "\r",
            "\t",
            "^",
            "[",
            "é",
            "\x1b[m",
            "\x7f",
        ];
        prop::collection::vec(prop::sample::select(pieces), 0..60).prop_map(|parts| parts.concat())
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn lines_are_those_of_a_split_and_a_plain_one_is_its_own_text(block in any_block()) {
            let mut lines = Vec::new();
            find_lines(block.as_bytes(), &mut lines);
            prop_assert_eq!(lines.len(), block.split('\n').count());
            let mut start = 0;
            for (line, raw) in lines.iter().zip(block.split('\n')) {
                prop_assert_eq!(line.end as usize, start + raw.len());
                start += raw.len() + 1;
                if line.is_plain {
                    prop_assert_eq!(visible(raw.as_bytes()), raw.trim_end_matches('\r'));
                } else {
                    prop_assert!(raw.contains(['\r', '^', 'é', '\x1b', '\x7f']));
                }
            }
        }
    }
}
