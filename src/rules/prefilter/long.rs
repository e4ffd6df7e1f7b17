//! Finds many long literals by looking at four bytes at a time, each byte once.
//!
//! A literal can start at any of four offsets from where the text is cut into fragments. So it is entered under four
//! fragments of its own, one for each, and the rarest that it has.

use rustc_hash::FxHashMap;

use super::literal::{Head, Sighting, Trigger, start_of};
use crate::text::literals;

const STRIDE: usize = 4;
/// The shortest literal that has a whole fragment at each offset.
pub const SHORTEST: usize = 2 * STRIDE - 1;
/// Many enough that few fragments share a slot. A log's fragments repeat, so few of the slots need be in the cache.
const SLOTS: usize = 1 << 17;
const BATCH: usize = u64::BITS as usize;

pub struct LongLiterals {
    /// Set for the hash of each fragment that some literal is entered under.
    is_entered: Box<[bool; SLOTS]>,
    entries: FxHashMap<u32, Vec<Entry>>,
    triggers: Vec<Trigger>,
}

struct Entry {
    /// Where in the literal the fragment starts.
    offset: usize,
    head: Head,
    trigger: usize,
}

/// Four bytes as one number. Case is ignored, crudely but in the same way for literals and for lines.
fn fragment(bytes: [u8; STRIDE]) -> u32 {
    u32::from_le_bytes(bytes) | 0x2020_2020
}

fn hash(fragment: u32) -> usize {
    (fragment.wrapping_mul(0x9e37_79b1) >> (32 - SLOTS.ilog2())) as usize
}

impl LongLiterals {
    pub fn new() -> Self {
        Self {
            is_entered: Box::new([false; SLOTS]),
            entries: FxHashMap::default(),
            triggers: Vec::new(),
        }
    }

    /// The literal has at least `SHORTEST` bytes.
    pub fn add(&mut self, trigger: Trigger) {
        for alignment in 0..STRIDE {
            let (fragments, _) = trigger.literal[alignment..].as_chunks::<STRIDE>();
            let rarest = fragments
                .iter()
                .enumerate()
                .max_by_key(|(_, bytes)| rarity(bytes));
            let Some((index, &bytes)) = rarest else {
                continue;
            };
            self.is_entered[hash(fragment(bytes))] = true;
            let entry = Entry {
                offset: alignment + index * STRIDE,
                head: trigger.head,
                trigger: self.triggers.len(),
            };
            self.entries.entry(fragment(bytes)).or_default().push(entry);
        }
        self.triggers.push(trigger);
    }

    pub fn find(&self, text: &[u8], sightings: &mut Vec<Sighting>) {
        let (fragments, _) = text.as_chunks::<STRIDE>();
        for (number, batch) in fragments.chunks(BATCH).enumerate() {
            let mut entered = self.which_are_entered(batch);
            while entered != 0 {
                let index = entered.trailing_zeros() as usize;
                let offset = (number * BATCH + index) * STRIDE;
                self.confirm(text, offset, fragment(batch[index]), sightings);
                entered &= entered - 1;
            }
        }
    }

    /// A bit for each fragment. A branch for each would often be mispredicted.
    fn which_are_entered(&self, batch: &[[u8; STRIDE]]) -> u64 {
        let mut entered = 0;
        for &bytes in batch.iter().rev() {
            entered = 2 * entered + u64::from(self.is_entered[hash(fragment(bytes))]);
        }
        entered
    }

    fn confirm(&self, text: &[u8], offset: usize, fragment: u32, sightings: &mut Vec<Sighting>) {
        let Some(entries) = self.entries.get(&fragment) else {
            return;
        };
        for entry in entries {
            let Some(start) = offset.checked_sub(entry.offset) else {
                continue;
            };
            let rest = &text[start..];
            if entry.head.fits(start_of(rest)) && self.triggers[entry.trigger].starts(rest) {
                let rule = self.triggers[entry.trigger].rule;
                sightings.push(Sighting { offset, rule });
            }
        }
    }
}

fn rarity(bytes: &[u8; STRIDE]) -> usize {
    /// One very rare byte does not make up for three common ones.
    const RAREST: usize = 20;
    /// The end of one word and the start of another are rarer together than any part of a word.
    const BETWEEN_WORDS: usize = 40;
    let mut sum = 0;
    for byte in bytes {
        sum += literals::rarity(byte.to_ascii_lowercase()).min(RAREST);
    }
    if bytes[1..STRIDE - 1].contains(&b' ') {
        sum += BETWEEN_WORDS;
    }
    sum
}
