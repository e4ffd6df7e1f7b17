//! Finds the few rules that can match a line, by the literals that their patterns require.
//!
//! No one searcher is fast on a thousand literals of all lengths, so there are three: a table for the literals at the
//! start of a line, `ShortLiterals` and `LongLiterals`.

mod long;
mod short;
mod table;

use rustc_hash::FxHashMap;

use crate::line::{BlockLine, BlockText, Layers, Line, Prefixes};
use crate::rules::digest::Triggers;
use crate::rules::rule::RuleId;
use crate::text::literals::ANCHOR;
use long::{LongLiterals, SHORTEST_LONG};
use short::ShortLiterals;
use table::{PAIR_SLOTS, Sighting, TableEntry, Trigger, TriggerTable, slot_of_pair};

pub struct Prefilter {
    triggers: Vec<Trigger>,
    long: LongLiterals,
    short: ShortLiterals,
    at_start: TriggerTable,
    /// Rules with no literal to look for, which are tried on every line.
    untriggered: Vec<RuleId>,
}

/// Buffers that a caller keeps between blocks, to save allocations.
#[derive(Default)]
pub struct Scratch {
    sightings: Vec<Sighting>,
    candidates: Vec<RuleId>,
}

impl Prefilter {
    /// The rules get their ids in the order given.
    pub fn new<'a>(rules: impl IntoIterator<Item = Triggers<'a>>) -> Self {
        let mut triggers: Vec<Trigger> = Vec::new();
        let mut indexes = FxHashMap::default();
        let (mut long, mut short, mut at_start) = (Vec::new(), Vec::new(), Vec::new());
        let mut untriggered = Vec::new();
        for (rule, of_rule) in (0..=RuleId::MAX).zip(rules) {
            if of_rule.literals.is_empty() {
                untriggered.push(rule);
            }
            for marked in of_rule.literals {
                let key = (marked, of_rule.folds_case);
                let index = *indexes.entry(key).or_insert(triggers.len());
                if index == triggers.len() {
                    let (literal, kind) = match marked.strip_prefix(ANCHOR) {
                        Some(literal) => (literal, &mut at_start),
                        None if marked.len() >= SHORTEST_LONG => (marked, &mut long),
                        None => (marked, &mut short),
                    };
                    kind.push(index);
                    triggers.push(Trigger {
                        literal: literal.as_bytes().into(),
                        folds_case: of_rule.folds_case,
                        rules: Vec::new(),
                    });
                }
                triggers[index].rules.push(rule);
            }
        }
        Self {
            long: LongLiterals::new(&triggers, &long),
            short: ShortLiterals::new(&triggers, &short),
            at_start: start_table(&triggers, &at_start),
            triggers,
            untriggered,
        }
    }

    /// Calls `visit` with each line of `block_text` that some rules may match, and with those rules in order.
    #[inline]
    pub fn each_candidate(
        &self,
        block_text: &BlockText,
        prefixes: &Prefixes,
        scratch: &mut Scratch,
        mut visit: impl FnMut(&BlockLine, Line, &[RuleId]),
    ) {
        let bytes = block_text.text().as_bytes();
        self.find_anywhere(bytes, &mut scratch.sightings);
        let mut sightings = scratch.sightings.iter().peekable();
        let candidates = &mut scratch.candidates;
        for block_line in block_text.lines() {
            candidates.clear();
            let end = block_line.bytes.end;
            while let Some(sighting) = sightings.next_if(|next| next.offset as usize <= end) {
                self.add_rules_of(sighting.trigger, candidates);
            }
            let line = prefixes.line_in(block_line.stream, block_text.text_of(block_line));
            // The text after the line is given too, so that eight bytes can be compared at once.
            self.complete(&bytes[block_line.bytes.start..], line.layers, candidates);
            if !candidates.is_empty() {
                visit(block_line, line, candidates);
            }
        }
    }

    /// The rules that may match one line, in order.
    pub fn candidates(&self, text: &str, layers: Layers) -> Vec<RuleId> {
        let mut sightings = Vec::new();
        let mut candidates = Vec::new();
        self.find_anywhere(text.as_bytes(), &mut sightings);
        for sighting in sightings {
            self.add_rules_of(sighting.trigger, &mut candidates);
        }
        self.complete(text.as_bytes(), layers, &mut candidates);
        candidates
    }

    /// Replaces `sightings` with the occurrences in `lines` of the long and short literals, sorted by offset.
    fn find_anywhere(&self, lines: &[u8], sightings: &mut Vec<Sighting>) {
        sightings.clear();
        self.long.find(&self.triggers, lines, sightings);
        self.short.find(&self.triggers, lines, sightings);
        sightings.sort_by_key(|sighting| sighting.offset);
    }

    /// Adds the rules whose literal starts `line` and those that have none, and puts all in order.
    #[inline]
    fn complete(&self, line: &[u8], layers: Layers, candidates: &mut Vec<RuleId>) {
        for start in layers.starts() {
            let text = line[start..].trim_ascii_start();
            let add = |trigger| self.add_rules_of(trigger, candidates);
            self.at_start
                .confirm(&self.triggers, slot_of_pair(text), text, 0, add);
        }
        candidates.extend(self.untriggered.iter().copied());
        if candidates.len() > 1 {
            candidates.sort_unstable();
            candidates.dedup();
        }
    }

    #[inline]
    fn add_rules_of(&self, trigger: u32, candidates: &mut Vec<RuleId>) {
        for &rule in &self.triggers[trigger as usize].rules {
            candidates.push(rule);
        }
    }
}

/// A literal of one byte is in the slot of each pair that starts with it.
fn start_table(triggers: &[Trigger], chosen: &[usize]) -> TriggerTable {
    let mut entries = Vec::new();
    for &index in chosen {
        let slots = match *triggers[index].literal {
            [only] => slot_of_pair(&[only, 0])..=slot_of_pair(&[only, u8::MAX]),
            ref literal => slot_of_pair(literal)..=slot_of_pair(literal),
        };
        entries.extend(slots.map(|slot| TableEntry::new(triggers, index, 0, slot)));
    }
    TriggerTable::new(PAIR_SLOTS, entries)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::rules::pattern::Pattern;
    use crate::rules::pattern_source;

    /// Patterns and lines are made of the same few words, so that many match.
    const WORDS: [&str; 10] = [
        "a", "B", " ", ": ", "é", "7", "fail", "Error", "no such ", "\t",
    ];

    fn any_pattern() -> impl Strategy<Value = String> {
        let others = [
            "^", "$", r"\s", r"\s*", r"\d", r"\S+", ".*", r"\b", "[Ee]", "[aé]", "[A-Z]",
        ];
        let atom = prop_oneof![
            3 => prop::sample::select(WORDS.to_vec()),
            1 => prop::sample::select(others.to_vec()),
        ];
        atom.prop_map(str::to_owned)
            .prop_recursive(3, 16, 4, |inner| {
                let several = prop::collection::vec(inner.clone(), 2..5);
                let forms =
                    prop::sample::select(vec!["(@)", "(?:@)?", "(?:@)+", "(?:@){2}", "(?i:@)"]);
                prop_oneof![
                    3 => several.clone().prop_map(|parts| parts.concat()),
                    1 => several.prop_map(|branches| format!("(?:{})", branches.join("|"))),
                    1 => (forms, inner).prop_map(|(form, part)| form.replace('@', &part)),
                ]
            })
    }

    fn any_line() -> impl Strategy<Value = String> {
        let words = [&WORDS[..], &["FAIL", "error", "É"]].concat();
        let words = prop::collection::vec(prop::sample::select(words), 0..8);
        // The margin moves the words across the edges of the searchers' batches.
        let margin = prop_oneof![3 => Just(0), 1 => 0..400usize];
        (margin, words).prop_map(|(margin, words)| " ".repeat(margin) + &words.concat())
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn no_match_of_any_pattern_is_lost(
            sources in prop::collection::vec(any_pattern(), 1..12),
            lines in prop::collection::vec(any_line(), 40),
        ) {
            let required: Vec<_> = sources.iter().map(|source| pattern_source::required_by(source)).collect();
            let prefilter = Prefilter::new(required.iter().map(pattern_source::triggers));
            for ((rule, source), required) in (0..).zip(&sources).zip(&required) {
                let plain = Pattern::from(source.clone());
                let mut guarded = plain.clone();
                guarded.required = required.clone();
                for line in lines.iter().filter(|line| plain.matches(line)) {
                    let candidates = prefilter.candidates(line, Layers::default());
                    prop_assert!(candidates.contains(&rule), "{source:?} in {line:?}");
                    prop_assert!(guarded.matches(line), "{source:?} in {line:?}");
                }
            }
        }
    }
}
