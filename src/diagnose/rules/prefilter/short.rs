//! Finds a few dozen short literals with vector instructions.

use regex_automata::util::prefilter::Prefilter;
use regex_automata::{MatchKind, Span};

use super::literal::{Sighting, Trigger};
use super::table::Table;

/// The searcher looks at no more of a literal than this at first. It is fastest with few needles, and past 64 it
/// uses no vector instructions.
const NEEDLE: usize = 4;

pub struct ShortLiterals {
    /// Finds where a literal may start.
    searcher: Option<Prefilter>,
    table: Table,
}

impl ShortLiterals {
    pub fn new(triggers: Vec<Trigger>) -> Self {
        let mut needles = Vec::new();
        let mut table = Table::new();
        for trigger in triggers {
            let needle = &trigger.literal[..trigger.literal.len().min(NEEDLE)];
            if trigger.folds_case {
                needles.extend(spellings(needle));
            } else {
                needles.push(needle.to_vec());
            }
            table.add(trigger);
        }
        needles.sort();
        needles.dedup();
        Self {
            searcher: Prefilter::new(MatchKind::LeftmostFirst, &needles),
            table,
        }
    }

    pub fn find(&self, text: &[u8], sightings: &mut Vec<Sighting>) {
        let Some(searcher) = &self.searcher else {
            return;
        };
        let mut from = 0;
        while let Some(needle) = searcher.find(text, Span::from(from..text.len())) {
            let offset = needle.start;
            self.table.find(&text[offset..], |rule| {
                sightings.push(Sighting { offset, rule })
            });
            from = offset + 1;
        }
    }
}

/// The word in every mix of upper and lower case.
fn spellings(word: &[u8]) -> Vec<Vec<u8>> {
    let mut spellings = vec![word.to_ascii_lowercase()];
    for index in 0..word.len() {
        let mut capitalised = spellings.clone();
        for spelling in &mut capitalised {
            spelling[index].make_ascii_uppercase();
        }
        spellings.append(&mut capitalised);
    }
    spellings
}
