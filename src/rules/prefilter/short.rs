//! Finds a hundred or so short literals with vector instructions, by the Teddy algorithm.
//!
//! The literals are sorted into a few buckets. For each byte of a window, two table look-ups by its halves give the
//! buckets that allow it there. A place is confirmed only if one bucket allows the whole window. The searchers of
//! `aho-corasick` are far slower here, since they compare no more bytes than their shortest literal has.

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x32};

use super::table::{PAIR_SLOTS, Sighting, TableEntry, Trigger, TriggerTable, slot_of_pair};
use crate::text::literals;

/// How many bytes of a literal the vector test compares.
const WINDOW: usize = 4;
/// A byte has a bit for each of eight buckets, so the buckets are tested in groups.
const GROUPS: usize = 3;
const BUCKETS: usize = 8 * GROUPS;
const LANES: usize = 32;
/// The bytes that one step reads: two vectors of windows, for the 64 bits of a mask.
const STEP_BYTES: usize = 2 * LANES + WINDOW - 1;

/// For each value of half a byte, the buckets that allow it.
type HalfTable = [u8; 16];

pub struct ShortLiterals {
    /// By group, by position in the window, and for the low and the high half of a byte.
    allowed: [[[HalfTable; 2]; WINDOW]; GROUPS],
    table: TriggerTable,
}

impl ShortLiterals {
    /// Indexes the `chosen` triggers, which must have at least two bytes.
    pub fn new(triggers: &[Trigger], chosen: &[usize]) -> Self {
        let mut entries = Vec::new();
        let mut windows = Vec::new();
        for &index in chosen {
            let trigger = &triggers[index];
            let all = trigger.literal.windows(WINDOW.min(trigger.literal.len()));
            let rarest = all
                .enumerate()
                .max_by_key(|(_, bytes)| literals::rarity_of(bytes));
            if let Some((offset, window)) = rarest {
                entries.push(TableEntry::new(
                    triggers,
                    index,
                    offset,
                    slot_of_pair(window),
                ));
                windows.push(Bucket::of(window, trigger.folds_case));
            }
        }
        let mut allowed = [[[[0; 16]; 2]; WINDOW]; GROUPS];
        for (index, bucket) in merged(windows).iter().enumerate() {
            let tables = allowed[index / 8].as_flattened_mut();
            for (table, halves) in tables.iter_mut().zip(bucket.halves.as_flattened()) {
                for (half, buckets) in table.iter_mut().enumerate() {
                    *buckets |= u8::from(halves & (1 << half) != 0) << (index % 8);
                }
            }
        }
        Self {
            allowed,
            table: TriggerTable::new(PAIR_SLOTS, entries),
        }
    }

    /// Appends the occurrences in `text`, in order.
    pub fn find(&self, triggers: &[Trigger], text: &[u8], sightings: &mut Vec<Sighting>) {
        if !self.table.is_empty() {
            dispatch!(Level::new(), simd => self.sweep(simd, triggers, text, sightings));
        }
    }

    #[inline(always)]
    fn sweep<S: Simd>(
        &self,
        simd: S,
        triggers: &[Trigger],
        text: &[u8],
        sightings: &mut Vec<Sighting>,
    ) {
        for start in (0..text.len()).step_by(2 * LANES) {
            let rest = &text[start..];
            let mut places = match rest.first_chunk() {
                Some(step) => self.places_in(simd, step),
                None => {
                    let mut padded = [b'\n'; STEP_BYTES];
                    padded[..rest.len()].copy_from_slice(rest);
                    let in_text = u64::MAX >> (2 * LANES).saturating_sub(rest.len());
                    self.places_in(simd, &padded) & in_text
                }
            };
            while places != 0 {
                let offset = start + places.trailing_zeros() as usize;
                let slot = slot_of_pair(&text[offset..]);
                self.table.confirm(triggers, slot, text, offset, |trigger| {
                    let offset = offset as u32;
                    sightings.push(Sighting { offset, trigger });
                });
                places &= places - 1;
            }
        }
    }

    /// A bit for each offset at which some bucket allows the window.
    #[inline(always)]
    fn places_in<S: Simd>(&self, simd: S, step: &[u8; STEP_BYTES]) -> u64 {
        let mut places = 0;
        for start in [0, LANES] {
            let mut groups = [u8x32::splat(simd, u8::MAX); GROUPS];
            for position in 0..WINDOW {
                let bytes = u8x32::from_slice(simd, &step[start + position..][..LANES]);
                let halves = [bytes & 0x0f, bytes >> 4];
                for (buckets, allowed) in groups.iter_mut().zip(&self.allowed) {
                    for (table, half) in allowed[position].iter().zip(halves) {
                        let table = u8x32::block_splat(u8x16::from_slice(simd, table));
                        *buckets &= table.swizzle_dyn_within_blocks(half);
                    }
                }
            }
            let mut any_bucket = groups[0];
            for &buckets in &groups[1..] {
                any_bucket |= buckets;
            }
            places |= (!any_bucket.simd_eq(0)).to_bitmask() << start;
        }
        places
    }
}

/// The windows that one bucket allows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Bucket {
    /// By position, the values of the low half and of the high half, with a bit for each.
    halves: [[u16; 2]; WINDOW],
}

impl Bucket {
    /// Any byte may follow a window that is too short.
    fn of(window: &[u8], folds_case: bool) -> Self {
        let mut halves = [[u16::MAX; 2]; WINDOW];
        for ([low, high], &byte) in halves.iter_mut().zip(window) {
            *low = 1 << (byte & 0x0f);
            *high = 1 << (byte >> 4);
            if folds_case {
                *high |= 1 << (byte.to_ascii_uppercase() >> 4);
                *high |= 1 << (byte.to_ascii_lowercase() >> 4);
            }
        }
        Self { halves }
    }

    fn joined(mut self, other: Self) -> Self {
        let halves = self.halves.as_flattened_mut().iter_mut();
        for (own, more) in halves.zip(other.halves.as_flattened()) {
            *own |= more;
        }
        self
    }

    /// How many different windows the bucket allows.
    fn size(self) -> i64 {
        let halves = self.halves.as_flattened().iter();
        halves.map(|half| i64::from(half.count_ones())).product()
    }

    /// How many windows a joined bucket would allow that neither of the two does.
    fn cost_of_joining(self, other: Self) -> i64 {
        self.joined(other).size() - self.size() - other.size()
    }
}

/// Joins the neighbours that are most alike, until there is room for all.
fn merged(mut buckets: Vec<Bucket>) -> Vec<Bucket> {
    buckets.sort_unstable();
    buckets.dedup();
    let cost = |pair: &[Bucket]| pair[0].cost_of_joining(pair[1]);
    let mut costs: Vec<i64> = buckets.windows(2).map(cost).collect();
    while buckets.len() > BUCKETS
        && let Some(first) = (0..costs.len()).min_by_key(|&pair| costs[pair])
    {
        let second = buckets.remove(first + 1);
        buckets[first] = buckets[first].joined(second);
        costs.remove(first);
        for pair in first.saturating_sub(1)..costs.len().min(first + 1) {
            costs[pair] = cost(&buckets[pair..]);
        }
    }
    buckets
}
