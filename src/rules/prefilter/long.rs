//! Finds many long literals by hashing a fragment of the text at every third byte.
//!
//! A literal can start at any of three offsets from such a byte. So it is indexed under three of its own fragments: the
//! rarest one for each offset.

use super::table::{Sighting, TableEntry, Trigger, TriggerTable, first_bytes};
use crate::text::literals;

const STRIDE: usize = 3;
/// Fragments of four bytes are too common: three times as many places must be confirmed.
const FRAGMENT: usize = 5;
/// The shortest literal that has a whole fragment at each offset.
pub const SHORTEST_LONG: usize = FRAGMENT + STRIDE - 1;
/// How many fragments are tested before any is confirmed: one for each bit of a mask.
const BATCH: usize = u64::BITS as usize;
/// The bytes that a batch reads. Each fragment is loaded as eight bytes.
const BATCH_BYTES: usize = (BATCH - 1) * STRIDE + 8;
/// Enough flags that few of a text's fragments share one with a literal's by chance.
const FLAGS_PER_ENTRY: usize = 32;
const MOST_FLAGS: usize = 1 << 17;
/// So many flags share one slot of the table, as a power of two.
const FLAGS_PER_SLOT_LOG2: u32 = 4;

pub struct LongLiterals {
    /// One for the hash of each fragment that some literal is indexed under, and otherwise zero. The length is a power of
    /// two.
    flags: Vec<u8>,

    table: TriggerTable,
}

impl LongLiterals {
    /// Indexes the `chosen` triggers, which must have at least `SHORTEST_LONG` bytes.
    pub fn new(triggers: &[Trigger], chosen: &[usize]) -> Self {
        let wanted = FLAGS_PER_ENTRY * STRIDE * chosen.len().max(1);
        let mut flags = vec![0; wanted.next_power_of_two().min(MOST_FLAGS)];

        let mut entries = Vec::with_capacity(STRIDE * chosen.len());
        for &index in chosen {
            let literal = &triggers[index].literal;
            for offset in rarest_fragments(literal) {
                let flag = hash(first_bytes(&literal[offset..])) & (flags.len() - 1);
                flags[flag] = 1;
                let slot = flag >> FLAGS_PER_SLOT_LOG2;
                entries.push(TableEntry::new(triggers, index, offset, slot));
            }
        }
        Self {
            table: TriggerTable::new(flags.len() >> FLAGS_PER_SLOT_LOG2, entries),
            flags,
        }
    }

    /// Appends the occurrences in `text`, in order.
    pub fn find(&self, triggers: &[Trigger], text: &[u8], sightings: &mut Vec<Sighting>) {
        if self.table.is_empty() {
            return;
        }
        let mask = self.flags.len() - 1;
        for start in (0..text.len()).step_by(BATCH * STRIDE) {
            let mut flagged = match text[start..].first_chunk() {
                Some(batch) => self.flag(batch, BATCH),
                None => self.flag_end(&text[start..]),
            };
            while flagged != 0 {
                let offset = start + flagged.trailing_zeros() as usize * STRIDE;
                let slot = (hash(first_bytes(&text[offset..])) & mask) >> FLAGS_PER_SLOT_LOG2;
                self.table.confirm(triggers, slot, text, offset, |trigger| {
                    let offset = offset as u32;
                    sightings.push(Sighting { offset, trigger });
                });
                flagged &= flagged - 1;
            }
        }
    }

    /// A bit for each of the first `count` fragments, set if it may be indexed. A branch for each would often be
    /// mispredicted.
    #[inline(always)]
    fn flag(&self, batch: &[u8; BATCH_BYTES], count: usize) -> u64 {
        let Some(mask) = self.flags.len().checked_sub(1) else {
            return 0;
        };
        let mut flagged = 0;
        for index in (0..count).rev() {
            let flag = hash(first_bytes(&batch[index * STRIDE..])) & mask;
            flagged = 2 * flagged + u64::from(self.flags[flag]);
        }
        flagged
    }

    /// Like `flag`, for the few bytes that end a text. A literal's last byte may be the newline after them.
    fn flag_end(&self, end: &[u8]) -> u64 {
        let mut padded = [b'\n'; BATCH_BYTES];
        padded[..end.len()].copy_from_slice(end);
        self.flag(&padded, end.len().div_ceil(STRIDE).min(BATCH))
    }
}

/// Hashes the first `FRAGMENT` bytes. Case is ignored, crudely but in the same way for literals and for lines.
#[inline(always)]
fn hash(first_bytes: u64) -> usize {
    const CASE_BITS: u64 = 0x2020_2020_2020_2020;
    // The factor's low zeros push the bytes after the fragment out of the product.
    const FACTOR: u64 = 0x9e37_79b9_7f4a_7c15 << (64 - 8 * FRAGMENT);
    ((first_bytes | CASE_BITS).wrapping_mul(FACTOR) >> (64 - MOST_FLAGS.ilog2())) as usize
}

/// The offsets of a literal's rarest fragment at each alignment.
fn rarest_fragments(literal: &[u8]) -> impl Iterator<Item = usize> {
    (0..STRIDE).filter_map(|alignment| {
        let offsets = (alignment..=literal.len() - FRAGMENT).step_by(STRIDE);
        offsets.max_by_key(|&offset| literals::rarity_of(&literal[offset..offset + FRAGMENT]))
    })
}
