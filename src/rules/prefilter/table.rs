//! Which of many literals a text starts with.

use super::literal::{Head, Trigger, start_of};
use crate::rules::rule::RuleId;

const BUCKETS: usize = 1 << 12;

pub struct Table {
    /// A literal of one byte is in the bucket of each pair that starts with it.
    by_first_pair: Vec<Vec<Entry>>,
    triggers: Vec<Trigger>,
}

struct Entry {
    head: Head,
    trigger: usize,
}

/// Letters go by their place in the alphabet, so case does not count.
fn bucket(first: u8, second: u8) -> usize {
    let fold = |byte: u8| usize::from((byte & 0x1f) | ((byte & 0x40) >> 1));
    (fold(first) << 6) | fold(second)
}

impl Table {
    pub fn new() -> Self {
        let mut by_first_pair = Vec::new();
        by_first_pair.resize_with(BUCKETS, Vec::new);
        Self {
            by_first_pair,
            triggers: Vec::new(),
        }
    }

    /// The literal is not empty.
    pub fn add(&mut self, trigger: Trigger) {
        let first = trigger.literal[0];
        let buckets = match trigger.literal.get(1) {
            Some(&second) => bucket(first, second)..=bucket(first, second),
            None => bucket(first, 0)..=bucket(first, u8::MAX),
        };
        for entries in &mut self.by_first_pair[buckets] {
            entries.push(Entry {
                head: trigger.head,
                trigger: self.triggers.len(),
            });
        }
        self.triggers.push(trigger);
    }

    /// Calls `visit` with the rule of each literal that `text` starts with.
    pub fn find(&self, text: &[u8], mut visit: impl FnMut(RuleId)) {
        let start = start_of(text);
        let [first, second, ..] = start.to_le_bytes();
        for entry in &self.by_first_pair[bucket(first, second)] {
            if entry.head.fits(start) && self.triggers[entry.trigger].starts(text) {
                visit(self.triggers[entry.trigger].rule);
            }
        }
    }
}
