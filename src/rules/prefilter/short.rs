//! Finds a few dozen short literals with vector instructions.

use regex_automata::util::prefilter::Prefilter;
use regex_automata::{MatchKind, Span};

use super::literal::{Sighting, Trigger};
use super::table::Table;

/// A searcher looks at no more of a literal than this at first, since it is fastest with few needles.
const NEEDLE: usize = 4;

/// With more needles than this, a searcher uses no vector instructions.
const NEEDLES_PER_SEARCHER: usize = 64;

pub struct ShortLiterals {
    /// Each finds where some of the literals may start.
    searchers: Vec<Prefilter>,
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
        let searchers = needles
            .chunks(NEEDLES_PER_SEARCHER)
            .filter_map(|needles| Prefilter::new(MatchKind::LeftmostFirst, needles))
            .collect();
        Self { searchers, table }
    }

    pub fn find(&self, text: &[u8], sightings: &mut Vec<Sighting>) {
        for searcher in &self.searchers {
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
