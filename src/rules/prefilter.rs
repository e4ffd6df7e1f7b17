//! Finds the few rules that can match a line, by the literals that their patterns require.
//!
//! No one searcher is fast on a thousand literals of all lengths, so there are three: `StartTable` for literals at the
//! start of a line, `ShortLiterals` and `LongLiterals`.

use regex_automata::util::prefilter::Prefilter as Searcher;
use regex_automata::{MatchKind, Span};
use rustc_hash::FxHashMap;

use super::pattern_source;
use super::rule::RuleId;
use crate::line::{BlockLine, BlockText, PrefixEnds, Prefixes};
use crate::text::literals::{self, Required};

const FIRST_BYTES: usize = 8;
/// The size of a `StartTable`: six bits for each of a text's first two bytes.
const BUCKETS: usize = 1 << 12;
/// A searcher looks only for this many first bytes of a literal, since it is fastest with few distinct needles.
const NEEDLE_BYTES: usize = 4;
/// With more needles than this, a searcher uses no vector instructions.
const NEEDLES_PER_SEARCHER: usize = 64;
/// The length of the fragments that `LongLiterals` hashes.
const STRIDE: usize = 4;
/// The shortest literal that has a whole fragment at each offset.
const SHORTEST_LONG: usize = 2 * STRIDE - 1;
/// Enough slots that few fragments share one. A log's fragments repeat, so few slots need to be in the CPU cache.
const SLOTS: usize = 1 << 17;
/// How many fragments are tested before any is confirmed: one for each bit of a mask.
const BATCH: usize = u64::BITS as usize;

pub struct Prefilter {
    long: LongLiterals,
    short: ShortLiterals,
    at_start: StartTable,
    /// Rules with no literal to look for, which are tried on every line.
    untriggered: Vec<RuleId>,
}

/// Buffers that a caller keeps between blocks, to save allocations.
#[derive(Default)]
pub struct Scratch {
    matches: Vec<LiteralMatch>,
    candidates: Vec<RuleId>,
}

impl Prefilter {
    pub fn new<'a>(rules: impl IntoIterator<Item = (RuleId, &'a Required)>) -> Self {
        let mut long = LongLiterals::new();
        let mut short = Vec::new();
        let mut at_start = StartTable::new();
        let mut untriggered = Vec::new();
        for (rule, required) in rules {
            let Some(literals) = pattern_source::trigger(required) else {
                untriggered.push(rule);
                continue;
            };
            for literal in literals {
                let trigger = Trigger::new(literal.terminated(), required.folds_case, rule);
                if literal.is_at_start() {
                    at_start.add(trigger);
                } else if trigger.literal.len() >= SHORTEST_LONG {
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

    /// Calls `visit` with each line of `block_text` and the rules that may match it, in no order and perhaps repeated.
    #[inline]
    pub fn each_line(
        &self,
        block_text: &BlockText,
        prefixes: &Prefixes,
        scratch: &mut Scratch,
        mut visit: impl FnMut(&BlockLine, PrefixEnds, &mut Vec<RuleId>),
    ) {
        let bytes = block_text.text().as_bytes();
        self.find_anywhere(bytes, &mut scratch.matches);
        let mut matches = scratch.matches.iter().peekable();
        let candidates = &mut scratch.candidates;
        for line in block_text.lines() {
            candidates.clear();
            while let Some(found) = matches.next_if(|next| next.offset <= line.bytes.end) {
                candidates.push(found.rule);
            }
            let prefix_ends = prefixes.split(block_text.text_of(line));
            for start in prefix_ends.starts() {
                let with_newline = &bytes[line.bytes.start + start..=line.bytes.end];
                self.find_at_start(with_newline, candidates);
            }
            candidates.extend_from_slice(&self.untriggered);
            visit(line, prefix_ends, candidates);
        }
    }

    /// Replaces `matches` with the occurrences in `lines` of the long and short literals, sorted by offset.
    fn find_anywhere(&self, lines: &[u8], matches: &mut Vec<LiteralMatch>) {
        matches.clear();
        self.long.find(lines, matches);
        self.short.find(lines, matches);
        matches.sort_by_key(|found| found.offset);
    }

    /// Adds the rules whose literal starts `line`, which ends with its newline.
    fn find_at_start(&self, line: &[u8], candidates: &mut Vec<RuleId>) {
        self.at_start
            .find(line.trim_ascii_start(), |rule| candidates.push(rule));
    }
}

/// An occurrence of a rule's literal. `offset` is somewhere within the literal.
struct LiteralMatch {
    offset: usize,
    rule: RuleId,
}

/// A literal that makes a line a candidate for a rule.
struct Trigger {
    literal: Box<[u8]>,
    folds_case: bool,
    rule: RuleId,
    first_bytes: FirstBytes,
}

impl Trigger {
    fn new(literal: &str, folds_case: bool, rule: RuleId) -> Self {
        const CASE_BIT: u8 = 0x20;
        let byte_mask = if folds_case { !CASE_BIT } else { u8::MAX };
        let mask = load_first_bytes(&[byte_mask; FIRST_BYTES][..literal.len().min(FIRST_BYTES)]);
        let bytes = load_first_bytes(literal.as_bytes()) & mask;
        Self {
            literal: literal.as_bytes().into(),
            folds_case,
            rule,
            first_bytes: FirstBytes { bytes, mask },
        }
    }

    fn starts(&self, text: &[u8]) -> bool {
        let Some(start) = text.get(..self.literal.len()) else {
            return false;
        };
        if self.folds_case {
            start.eq_ignore_ascii_case(&self.literal)
        } else {
            *start == *self.literal
        }
    }
}

/// A literal's first bytes as one number, so that one comparison rejects most texts.
#[derive(Clone, Copy)]
struct FirstBytes {
    bytes: u64,
    /// Masks the bytes that a short literal lacks, and the case bit if case is ignored.
    mask: u64,
}

impl FirstBytes {
    /// `start` is the result of `load_first_bytes` for a text.
    fn fits(self, start: u64) -> bool {
        start & self.mask == self.bytes
    }
}

/// The first few bytes as one number, with zeros past the end.
fn load_first_bytes(text: &[u8]) -> u64 {
    if let Some(&bytes) = text.first_chunk() {
        return u64::from_le_bytes(bytes);
    }
    let mut bytes = [0; FIRST_BYTES];
    bytes[..text.len()].copy_from_slice(text);
    u64::from_le_bytes(bytes)
}

/// Finds which of many literals a text starts with.
struct StartTable {
    /// A literal of one byte is in the bucket of each pair that starts with it.
    by_first_pair: Vec<Vec<BucketEntry>>,
    triggers: Vec<Trigger>,
}

#[derive(Clone)]
struct BucketEntry {
    first_bytes: FirstBytes,
    trigger: usize,
}

impl StartTable {
    fn new() -> Self {
        Self {
            by_first_pair: vec![Vec::new(); BUCKETS],
            triggers: Vec::new(),
        }
    }

    /// The literal must not be empty.
    fn add(&mut self, trigger: Trigger) {
        let first = trigger.literal[0];
        let buckets = match trigger.literal.get(1) {
            Some(&second) => bucket(first, second)..=bucket(first, second),
            None => bucket(first, 0)..=bucket(first, u8::MAX),
        };
        for entries in &mut self.by_first_pair[buckets] {
            entries.push(BucketEntry {
                first_bytes: trigger.first_bytes,
                trigger: self.triggers.len(),
            });
        }
        self.triggers.push(trigger);
    }

    /// Calls `visit` with the rule of each literal that `text` starts with.
    fn find(&self, text: &[u8], mut visit: impl FnMut(RuleId)) {
        let start = load_first_bytes(text);
        let [first, second, ..] = start.to_le_bytes();
        for entry in &self.by_first_pair[bucket(first, second)] {
            if entry.first_bytes.fits(start) && self.triggers[entry.trigger].starts(text) {
                visit(self.triggers[entry.trigger].rule);
            }
        }
    }
}

/// A letter maps to its position in the alphabet, so case is ignored.
fn bucket(first: u8, second: u8) -> usize {
    let fold = |byte: u8| usize::from((byte & 0x1f) | ((byte & 0x40) >> 1));
    (fold(first) << 6) | fold(second)
}

/// Finds a few dozen short literals with vector instructions.
struct ShortLiterals {
    /// Each searcher finds possible starts of some of the literals. `table` confirms them.
    searchers: Vec<Searcher>,
    table: StartTable,
}

impl ShortLiterals {
    fn new(triggers: Vec<Trigger>) -> Self {
        let mut needles = Vec::new();
        let mut table = StartTable::new();
        for trigger in triggers {
            let needle = &trigger.literal[..trigger.literal.len().min(NEEDLE_BYTES)];
            if trigger.folds_case {
                needles.extend(case_variants(needle));
            } else {
                needles.push(needle.to_vec());
            }
            table.add(trigger);
        }
        needles.sort();
        needles.dedup();
        let searchers = needles
            .chunks(NEEDLES_PER_SEARCHER)
            .filter_map(|needles| Searcher::new(MatchKind::LeftmostFirst, needles))
            .collect();
        Self { searchers, table }
    }

    fn find(&self, text: &[u8], matches: &mut Vec<LiteralMatch>) {
        for searcher in &self.searchers {
            let mut from = 0;
            while let Some(needle) = searcher.find(text, Span::from(from..text.len())) {
                let offset = needle.start;
                self.table.find(&text[offset..], |rule| {
                    matches.push(LiteralMatch { offset, rule })
                });
                from = offset + 1;
            }
        }
    }
}

/// The word in every mix of upper and lower case.
fn case_variants(word: &[u8]) -> Vec<Vec<u8>> {
    let mut case_variants = vec![word.to_ascii_lowercase()];
    for index in 0..word.len() {
        let mut capitalised = case_variants.clone();
        for variant in &mut capitalised {
            variant[index].make_ascii_uppercase();
        }
        case_variants.append(&mut capitalised);
    }
    case_variants
}

/// Finds many long literals by hashing the text in fragments of four bytes, which reads each byte once.
///
/// A literal can start at any of four offsets from a fragment boundary. So it is indexed under four of its own
/// fragments: the rarest one for each offset.
struct LongLiterals {
    /// Set for the hash of each fragment that some literal is indexed under.
    is_indexed: Box<[bool; SLOTS]>,
    entries: FxHashMap<u32, Vec<FragmentEntry>>,
    triggers: Vec<Trigger>,
}

struct FragmentEntry {
    /// Where in the literal the fragment starts.
    offset: usize,
    first_bytes: FirstBytes,
    trigger: usize,
}

impl LongLiterals {
    fn new() -> Self {
        Self {
            is_indexed: Box::new([false; SLOTS]),
            entries: FxHashMap::default(),
            triggers: Vec::new(),
        }
    }

    /// The literal must have at least `SHORTEST_LONG` bytes.
    fn add(&mut self, trigger: Trigger) {
        for alignment in 0..STRIDE {
            let (fragments, _) = trigger.literal[alignment..].as_chunks::<STRIDE>();
            let rarest = fragments
                .iter()
                .enumerate()
                .max_by_key(|(_, bytes)| rarity(bytes));
            let Some((index, &bytes)) = rarest else {
                continue;
            };
            self.is_indexed[hash(fragment(bytes))] = true;
            let entry = FragmentEntry {
                offset: alignment + index * STRIDE,
                first_bytes: trigger.first_bytes,
                trigger: self.triggers.len(),
            };
            self.entries.entry(fragment(bytes)).or_default().push(entry);
        }
        self.triggers.push(trigger);
    }

    fn find(&self, text: &[u8], matches: &mut Vec<LiteralMatch>) {
        let (fragments, _) = text.as_chunks::<STRIDE>();
        for (number, batch) in fragments.chunks(BATCH).enumerate() {
            let mut indexed = self.indexed_mask(batch);
            while indexed != 0 {
                let index = indexed.trailing_zeros() as usize;
                let offset = (number * BATCH + index) * STRIDE;
                self.confirm(text, offset, fragment(batch[index]), matches);
                indexed &= indexed - 1;
            }
        }
    }

    /// One bit for each fragment of `batch`, set if it may be indexed. A branch for each would often be mispredicted.
    fn indexed_mask(&self, batch: &[[u8; STRIDE]]) -> u64 {
        let mut indexed = 0;
        for &bytes in batch.iter().rev() {
            indexed = 2 * indexed + u64::from(self.is_indexed[hash(fragment(bytes))]);
        }
        indexed
    }

    fn confirm(&self, text: &[u8], offset: usize, fragment: u32, matches: &mut Vec<LiteralMatch>) {
        let Some(entries) = self.entries.get(&fragment) else {
            return;
        };
        for entry in entries {
            let Some(start) = offset.checked_sub(entry.offset) else {
                continue;
            };
            let rest = &text[start..];
            if entry.first_bytes.fits(load_first_bytes(rest))
                && self.triggers[entry.trigger].starts(rest)
            {
                let rule = self.triggers[entry.trigger].rule;
                matches.push(LiteralMatch { offset, rule });
            }
        }
    }
}

/// Four bytes as one number. Case is ignored, crudely but in the same way for literals and for lines.
fn fragment(bytes: [u8; STRIDE]) -> u32 {
    u32::from_le_bytes(bytes) | 0x2020_2020
}

fn hash(fragment: u32) -> usize {
    (fragment.wrapping_mul(0x9e37_79b1) >> (32 - SLOTS.ilog2())) as usize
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
            let required: Vec<_> = sources.iter().map(|source| pattern_source::required_by(source)).collect();
            let prefilter = Prefilter::new((0..).zip(&required));
            for ((rule, source), required) in (0..).zip(&sources).zip(&required) {
                let plain = Pattern::from(source.clone());
                let mut guarded = plain.clone();
                guarded.required = required.clone();
                for line in lines.iter().filter(|line| plain.matches(line)) {
                    let text = format!("{line}\n");
                    let mut matches = Vec::new();
                    prefilter.find_anywhere(text.as_bytes(), &mut matches);
                    let mut candidates: Vec<_> = matches.iter().map(|found| found.rule).collect();
                    prefilter.find_at_start(text.as_bytes(), &mut candidates);
                    candidates.extend(&prefilter.untriggered);
                    prop_assert!(candidates.contains(&rule), "{source:?} in {line:?}");
                    prop_assert!(guarded.matches(line), "{source:?} in {line:?}");
                }
            }
        }
    }
}
