//! Confirms that a literal is at a place where a quick test has said that one may be.

use crate::rules::rule::RuleId;

const FIRST_BYTES: usize = 8;
const CASE_BIT: u8 = 0x20;
/// The number of slots that `slot_of_pair` gives: six bits for each byte.
pub const PAIR_SLOTS: usize = 1 << 12;

/// A literal that makes a line a candidate for some rules.
pub struct Trigger {
    /// Ends with a newline if the literal must end its line.
    pub literal: Box<[u8]>,
    pub folds_case: bool,
    pub rules: Vec<RuleId>,
}

impl Trigger {
    /// The end of `text` counts as a newline.
    #[inline]
    fn starts(&self, text: &[u8]) -> bool {
        let mut literal = &*self.literal;
        if text.len() < literal.len() {
            literal = literal.strip_suffix(b"\n").unwrap_or(literal);
        }
        match text.get(..literal.len()) {
            Some(start) if self.folds_case => start.eq_ignore_ascii_case(literal),
            start => start == Some(literal),
        }
    }
}

/// An occurrence of a trigger's literal. `offset` is somewhere within the literal.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub offset: u32,
    pub trigger: u32,
}

/// A trigger as a table lists it.
#[derive(Clone, Copy, Default)]
pub struct TableEntry {
    /// The literal's first bytes as one number, so that one comparison rejects most texts.
    first_bytes: u64,
    /// Masks the bytes that a short literal lacks, and the case bit if case is ignored.
    mask: u64,
    trigger: u32,
    /// How far into the literal the bytes are that give the entry its slot.
    offset: u16,
    slot: u16,
}

impl TableEntry {
    pub fn new(triggers: &[Trigger], index: usize, offset: usize, slot: usize) -> Self {
        let trigger = &triggers[index];
        let byte_mask = if trigger.folds_case {
            !CASE_BIT
        } else {
            u8::MAX
        };
        let missing = FIRST_BYTES.saturating_sub(trigger.literal.len());
        let mask = u64::from_le_bytes([byte_mask; FIRST_BYTES]) >> (8 * missing);
        Self {
            first_bytes: first_bytes(&trigger.literal) & mask,
            mask,
            trigger: index as u32,
            offset: offset as u16,
            slot: slot as u16,
        }
    }

    /// Whether `first_bytes` holds the whole literal.
    #[inline]
    fn is_short(self) -> bool {
        self.mask.leading_zeros() >= u8::BITS
    }
}

pub struct TriggerTable {
    /// Sorted by slot.
    entries: Vec<TableEntry>,
    /// The index of each slot's first entry, and then the number of entries.
    slot_starts: Vec<u32>,
}

impl TriggerTable {
    pub fn new(slots: usize, mut entries: Vec<TableEntry>) -> Self {
        entries.sort_unstable_by_key(|entry| entry.slot);
        let mut slot_starts = Vec::with_capacity(slots + 1);
        for (index, entry) in (0..).zip(&entries) {
            slot_starts.resize(usize::from(entry.slot) + 1, index);
        }
        slot_starts.resize(slots + 1, entries.len() as u32);
        Self {
            entries,
            slot_starts,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Calls `visit` with the index of each trigger in `slot` whose literal is in `text` around `offset`.
    #[inline]
    pub fn confirm(
        &self,
        triggers: &[Trigger],
        slot: usize,
        text: &[u8],
        offset: usize,
        mut visit: impl FnMut(u32),
    ) {
        let in_slot = self.slot_starts[slot] as usize..self.slot_starts[slot + 1] as usize;
        for entry in &self.entries[in_slot] {
            let start = offset.wrapping_sub(entry.offset.into());
            if let Some(rest) = text.get(start..)
                && first_bytes(rest) & entry.mask == entry.first_bytes
                && (entry.is_short() || triggers[entry.trigger as usize].starts(rest))
            {
                visit(entry.trigger);
            }
        }
    }
}

/// The first few bytes as one number, with newlines past the end.
#[inline]
pub fn first_bytes(text: &[u8]) -> u64 {
    if let Some(&bytes) = text.first_chunk() {
        return u64::from_le_bytes(bytes);
    }
    let mut bytes = [b'\n'; FIRST_BYTES];
    bytes[..text.len()].copy_from_slice(text);
    u64::from_le_bytes(bytes)
}

/// The slot for a text's first two bytes. A letter maps to its position in the alphabet, so case is ignored.
#[inline]
pub fn slot_of_pair(text: &[u8]) -> usize {
    let fold = |byte: u8| usize::from((byte & 0x1f) | ((byte & 0x40) >> 1));
    let [first, second, ..] = first_bytes(text).to_le_bytes();
    (fold(first) << 6) | fold(second)
}
