//! Finds all the newlines of a block in one vectorised sweep. Searching anew from each line costs twice as much.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

/// How many bytes are tested at a time: one for each bit of a mask.
const CHUNK: usize = 64;

/// Replaces `offsets` with the position of each newline in `bytes`.
pub fn find_newlines(bytes: &[u8], offsets: &mut Vec<u32>) {
    offsets.clear();
    dispatch!(Level::new(), simd => sweep(simd, bytes, offsets));
}

#[inline(always)]
fn sweep<S: Simd>(simd: S, bytes: &[u8], offsets: &mut Vec<u32>) {
    let (chunks, rest) = bytes.as_chunks::<CHUNK>();
    let mut last = [0; CHUNK];
    last[..rest.len()].copy_from_slice(rest);
    let mut start = 0;
    for chunk in chunks.iter().chain([&last]) {
        let mut newlines = u8x64::from_slice(simd, chunk).simd_eq(b'\n').to_bitmask();
        while newlines != 0 {
            offsets.push(start + newlines.trailing_zeros());
            newlines &= newlines - 1;
        }
        start += CHUNK as u32;
    }
}
