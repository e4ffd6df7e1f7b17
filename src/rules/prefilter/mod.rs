//! Finds the few rules that can match a line, by the literals that their patterns require.
//!
//! No one searcher is fast on a thousand literals of all lengths, so there are three: for long literals, for short
//! ones, and for those at the start of a line.

mod literal;
mod long;
mod short;
mod table;

use std::iter::Peekable;
use std::slice;

use super::rule::RuleId;
use super::trigger;
use crate::line::{Layers, Page, PageLine};
use crate::text::literals::Required;
use literal::Trigger;
use long::LongLiterals;
use short::ShortLiterals;
use table::Table;

pub use literal::Sighting;

pub struct Prefilter {
    long: LongLiterals,
    short: ShortLiterals,
    at_start: Table,
    /// The rules with no literal to look for, which must be tried on every line.
    untriggered: Vec<RuleId>,
}

impl Prefilter {
    pub fn new<'a>(rules: impl IntoIterator<Item = (RuleId, &'a Required)>) -> Self {
        let mut long = LongLiterals::new();
        let mut short = Vec::new();
        let mut at_start = Table::new();
        let mut untriggered = Vec::new();
        for (rule, required) in rules {
            let Some(literals) = trigger::trigger(required) else {
                untriggered.push(rule);
                continue;
            };
            for literal in literals {
                let trigger = Trigger::new(literal.terminated(), required.folds_case, rule);
                if literal.is_at_start() {
                    at_start.add(trigger);
                } else if trigger.literal.len() >= long::SHORTEST {
                    long.add(trigger);
                } else {
                    short.push(trigger);
                }
            }
        }
        Self {
            long,
            short: ShortLiterals::new(short),
            at_start,
            untriggered,
        }
    }

    /// Replaces `sightings` with the literals in `lines` that may stand anywhere in a line, in order.
    pub fn find_anywhere(&self, lines: &[u8], sightings: &mut Vec<Sighting>) {
        sightings.clear();
        self.long.find(lines, sightings);
        self.short.find(lines, sightings);
        sightings.sort_by_key(|sighting| sighting.offset);
    }

    /// Replaces `candidates` with the rules that may match a line, in no order and perhaps more than once.
    /// `sightings` is those of the page from this line on, and the line's own are taken from it.
    #[inline]
    pub fn find_in_line(
        &self,
        page: &Page,
        line: &PageLine,
        layers: Layers,
        sightings: &mut Peekable<slice::Iter<Sighting>>,
        candidates: &mut Vec<RuleId>,
    ) {
        candidates.clear();
        while let Some(sighting) = sightings.next_if(|next| next.offset <= line.bytes.end) {
            candidates.push(sighting.rule);
        }
        let bytes = page.text().as_bytes();
        for start in layers.starts() {
            let with_newline = &bytes[line.bytes.start + start..=line.bytes.end];
            self.find_at_start(with_newline, candidates);
        }
        candidates.extend_from_slice(&self.untriggered);
    }

    /// Adds the rules whose literal starts `line`, which ends with its newline.
    fn find_at_start(&self, line: &[u8], candidates: &mut Vec<RuleId>) {
        self.at_start
            .find(line.trim_ascii_start(), |rule| candidates.push(rule));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::rules::pattern::Pattern;

    /// Patterns and lines are made of the same few words, so that many match.
    const WORDS: [&str; 10] = [
        "a", "B", " ", ": ", "é", "7", "fail", "Error", "no such ", "\t",
    ];

    fn any_pattern() -> impl Strategy<Value = String> {
        let others = [
            "^", "$", r"\s", r"\s*", r"\d", r"\S+", ".*", r"\b", "[Ee]", "[aé]",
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
        prop::collection::vec(prop::sample::select(words), 0..8).prop_map(|words| words.concat())
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn no_match_of_any_pattern_is_lost(
            sources in prop::collection::vec(any_pattern(), 1..12),
            lines in prop::collection::vec(any_line(), 40),
        ) {
            let required: Vec<_> = sources.iter().map(|source| trigger::required_by(source)).collect();
            let prefilter = Prefilter::new((0..).zip(&required));
            for ((rule, source), required) in (0..).zip(&sources).zip(&required) {
                let plain = Pattern::from(source.clone());
                let mut guarded = plain.clone();
                guarded.required = required.clone();
                for line in lines.iter().filter(|line| plain.matches(line)) {
                    let text = format!("{line}\n");
                    let mut sightings = Vec::new();
                    prefilter.find_anywhere(text.as_bytes(), &mut sightings);
                    let mut candidates: Vec<_> = sightings.iter().map(|sighting| sighting.rule).collect();
                    prefilter.find_at_start(text.as_bytes(), &mut candidates);
                    candidates.extend(&prefilter.untriggered);
                    prop_assert!(candidates.contains(&rule), "{source:?} in {line:?}");
                    prop_assert!(guarded.matches(line), "{source:?} in {line:?}");
                }
            }
        }
    }
}
