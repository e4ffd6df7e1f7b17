//! Finds which of many literals a line holds. An Aho-Corasick automaton of the rules' thousand literals takes longer
//! to build than a short log takes to read, and is slow on them; a table of one rare fragment of each is neither.

use crate::text::literals;

const SLOTS: usize = 1 << 14;

struct Trigger {
    literal: Vec<u8>,
    /// Where in the literal the fragment starts.
    offset: usize,
    folds_case: bool,
    id: u16,
    /// The next trigger in the same slot, counted from 1.
    next: u32,
}

pub struct Triggers {
    /// For fragments of four bytes and of two: the first trigger in each slot, counted from 1.
    slots: [Box<[u32; SLOTS]>; 2],
    triggers: Vec<Trigger>,
}

/// Case is ignored, crudely but in the same way for literals and for lines.
fn slot(fragment: u32) -> usize {
    ((fragment | 0x2020_2020).wrapping_mul(0x9e37_79b1) >> (32 - SLOTS.ilog2())) as usize
}

impl Triggers {
    pub const SHORTEST: usize = 2;

    pub fn new() -> Self {
        Self {
            slots: [Box::new([0; SLOTS]), Box::new([0; SLOTS])],
            triggers: Vec::new(),
        }
    }

    /// `literal` has at least `SHORTEST` bytes.
    pub fn add(&mut self, literal: &str, folds_case: bool, id: u16) {
        let (table, length) = if literal.len() >= 4 { (0, 4) } else { (1, 2) };
        let rarity = |byte: &u8| literals::rarity(*byte).min(20) + 4 * usize::from(*byte != b' ');
        let rarest = literal
            .as_bytes()
            .windows(length)
            .enumerate()
            .max_by_key(|(_, fragment)| fragment.iter().map(rarity).sum::<usize>());
        let Some((offset, fragment)) = rarest else {
            return;
        };
        let first = &mut self.slots[table][slot(
            fragment
                .iter()
                .rfold(0, |word, &byte| word << 8 | u32::from(byte)),
        )];
        self.triggers.push(Trigger {
            literal: literal.into(),
            offset,
            folds_case,
            id,
            next: *first,
        });
        *first = self.triggers.len() as u32;
    }

    /// Calls `found` with the id of each occurrence.
    pub fn find(&self, text: &[u8], mut found: impl FnMut(u16)) {
        let mut check = |mut next: u32, at: usize| {
            while let Some(trigger) = self.triggers.get((next as usize).wrapping_sub(1)) {
                let there = at
                    .checked_sub(trigger.offset)
                    .and_then(|start| text.get(start..start + trigger.literal.len()));
                if there.is_some_and(|there| {
                    if trigger.folds_case {
                        there.eq_ignore_ascii_case(&trigger.literal)
                    } else {
                        there[0] == trigger.literal[0] && *there == trigger.literal
                    }
                }) {
                    found(trigger.id);
                }
                next = trigger.next;
            }
        };
        // The four bytes that start at `at`, padded with zeros past the end.
        let mut word = 0;
        for (at, &byte) in text.iter().enumerate().rev() {
            word = word << 8 | u32::from(byte);
            let (long, short) = (
                self.slots[0][slot(word)],
                self.slots[1][slot(word & 0xffff)],
            );
            if long | short != 0 {
                check(long, at);
                check(short, at);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn it_finds_what_a_plain_search_does(literals in prop::collection::vec("[aAb :é]{2,6}", 1..20), text in "[aAb :é]{0,60}") {
            let (mut triggers, mut found) = (super::Triggers::new(), std::collections::BTreeSet::new());
            (0..).zip(&literals).for_each(|(id, literal)| triggers.add(literal, id % 2 == 0, id));
            triggers.find(text.as_bytes(), |id| _ = found.insert(id));
            let holds = |id: u16, literal: &str| if id.is_multiple_of(2) { text.to_ascii_lowercase().contains(&literal.to_ascii_lowercase()) } else { text.contains(literal) };
            prop_assert_eq!(found, (0..).zip(&literals).filter(|(id, literal)| holds(*id, literal)).map(|(id, _)| id).collect());
        }
    }
}
