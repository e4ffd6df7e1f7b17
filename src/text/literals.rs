//! Extracts the literals that every match of a single-line regular expression must contain, for prefilters.
//!
//! `build.rs` includes this file too, so it imports nothing from the crate.

use std::cmp::Reverse;

use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};
use serde::{Deserialize, Serialize};

/// Stands for `^` at the start of a literal, and for `$` at its end. No line contains this character.
pub const ANCHOR: char = '\n';
const MOST_ALTERNATIVES: usize = 48;
const MOST_CONDITIONS: usize = 3;
const LONGEST_LITERAL: usize = 20;
/// How many consecutive parts of a pattern one literal may span.
const MOST_PARTS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Literal(String);

impl Literal {
    /// Whether only blanks may come before the literal in a line.
    pub fn is_at_start(&self) -> bool {
        self.0.starts_with(ANCHOR)
    }

    /// Whether the literal must end the line.
    pub fn is_at_end(&self) -> bool {
        self.0.ends_with(ANCHOR)
    }

    pub fn text(&self) -> &str {
        let text = self.terminated();
        text.strip_suffix(ANCHOR).unwrap_or(text)
    }

    /// The text with its anchors.
    pub fn marked(&self) -> &str {
        &self.0
    }

    /// The text, followed by a newline if the literal must end the line.
    pub fn terminated(&self) -> &str {
        self.0.strip_prefix(ANCHOR).unwrap_or(&self.0)
    }

    pub fn drop_anchors(&mut self) {
        self.0 = self.text().to_owned();
    }

    fn new(bytes: &[u8]) -> Option<Self> {
        // The extractor may cut a literal in the middle of a character.
        let text = bytes.utf8_chunks().next()?.valid();
        let mut marked = String::new();
        let mut rest = text;
        if text.starts_with(ANCHOR) {
            marked.push(ANCHOR);
            rest = text.trim_ascii_start();
        }
        let end = rest.find(ANCHOR).map_or(rest.len(), |anchor| anchor + 1);
        marked.push_str(&rest[..end]);
        let literal = Self(marked);
        (!literal.text().is_empty()).then_some(literal)
    }

    /// The higher the score, the fewer lines are likely to contain the literal.
    fn selectivity(&self) -> usize {
        /// Beyond this score, a longer literal filters no better.
        const PLENTY: usize = 40;
        const AT_START: usize = 10;
        let mut score = 0;
        for byte in self.terminated().bytes() {
            let is_common = byte.is_ascii_lowercase() || byte == b' ';
            score += if is_common { 2 } else { 3 };
        }
        score = score.min(PLENTY);
        if self.is_at_start() {
            score += AT_START;
        }
        score
    }
}

/// A condition: a match contains at least one of these literals.
pub type AnyOf = Vec<Literal>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Required {
    /// Every match meets all of these. The most selective comes first.
    pub conditions: Vec<AnyOf>,
    /// The literals must be searched for without regard to ASCII case.
    pub folds_case: bool,
}

pub fn required(pattern: &Hir) -> Required {
    const LARGEST_CLASS: usize = 3;
    required_with(pattern, LARGEST_CLASS)
}

/// Like `required`, for a pattern with no word in it. Digits and letters are spelled out, so `:\d` gives ten literals.
pub fn required_by_shape(pattern: &Hir) -> Required {
    const LARGEST_CLASS: usize = 26;
    required_with(pattern, LARGEST_CLASS)
}

/// A class of at most `largest_class` characters gives a literal for each.
fn required_with(pattern: &Hir, largest_class: usize) -> Required {
    let folds_case = ignores_case(pattern);
    let plain = simplify(pattern, folds_case);
    let mut candidates = conditions(&plain, &[], largest_class);
    candidates.sort_by_key(|any_of| Reverse(condition_rank(any_of)));

    let mut conditions: Vec<AnyOf> = Vec::new();
    for any_of in candidates {
        let adds_nothing = conditions.iter().any(|kept| implies(kept, &any_of));
        if !adds_nothing && conditions.len() < MOST_CONDITIONS {
            conditions.push(any_of);
        }
    }
    Required {
        conditions,
        folds_case,
    }
}

/// A condition is only as selective as its commonest literal. Between equals, the one with fewer literals is cheaper.
fn condition_rank(any_of: &AnyOf) -> impl Ord + use<> {
    let weakest = any_of.iter().map(Literal::selectivity).min();
    (weakest, Reverse(any_of.len()))
}

/// Whether a line that meets the `known` condition always meets the `other`.
fn implies(known: &AnyOf, other: &AnyOf) -> bool {
    known.iter().all(|literal| {
        let text = literal.text();
        other.iter().any(|part| text.contains(part.text()))
    })
}

/// The conditions that start within `hir`. Their literals may extend into the parts `after` it.
fn conditions(hir: &Hir, after: &[Hir], largest_class: usize) -> Vec<AnyOf> {
    let mut found = Vec::new();
    match hir.kind() {
        HirKind::Concat(parts) => {
            for (index, part) in parts.iter().enumerate() {
                let following = parts[index + 1..].iter().chain(after);
                let following: Vec<Hir> = following.take(MOST_PARTS).cloned().collect();
                found.extend(conditions(part, &following, largest_class));
            }
            return found;
        }
        HirKind::Alternation(branches) => {
            found.extend(best_of_each(branches, after, largest_class))
        }
        // The last round of a repetition is followed directly by `after`.
        HirKind::Repetition(repetition) if repetition.min > 0 => {
            found.extend(conditions(&repetition.sub, after, largest_class));
        }
        _ => {}
    }
    found.extend(prefixes(hir, after, largest_class));
    found
}

/// The condition for an alternation: the union of each branch's best. `None` if a branch has no condition.
fn best_of_each(branches: &[Hir], after: &[Hir], largest_class: usize) -> Option<AnyOf> {
    let mut any_of = Vec::new();
    for branch in branches {
        let best = conditions(branch, after, largest_class)
            .into_iter()
            .min_by_key(|any_of| Reverse(condition_rank(any_of)))?;
        any_of.extend(best);
    }
    any_of.sort();
    any_of.dedup();
    Some(any_of)
}

/// The literals that a match of `hir`, followed by `after`, can start with.
fn prefixes(hir: &Hir, after: &[Hir], largest_class: usize) -> Option<AnyOf> {
    let mut parts = vec![hir.clone()];
    parts.extend_from_slice(after);
    // Ten alternatives for a digit are cheap only at the start of a line.
    let is_at_start =
        matches!(hir.kind(), HirKind::Literal(literal) if literal.0.starts_with(&[ANCHOR as u8]));
    let largest_class = if is_at_start {
        largest_class.max(10)
    } else {
        largest_class
    };
    let sequence = Extractor::new()
        .limit_class(largest_class)
        .limit_total(MOST_ALTERNATIVES)
        .limit_literal_len(LONGEST_LITERAL)
        .extract(&Hir::concat(parts));

    let mut literals = Vec::new();
    for literal in sequence.literals()? {
        literals.push(Literal::new(literal.as_bytes())?);
    }
    literals.sort();
    literals.dedup();
    // Drop a literal that starts with another: the shorter one finds the same lines.
    literals.dedup_by(|longer, shorter| longer.0.starts_with(&shorter.0));
    (!literals.is_empty()).then_some(literals)
}

/// Removes groups, turns anchors into `ANCHOR` and, with `folds_case`, turns `[Ee]` into `e`.
fn simplify(hir: &Hir, folds_case: bool) -> Hir {
    match hir.kind() {
        HirKind::Look(Look::Start | Look::End | Look::StartLF | Look::EndLF) => {
            Hir::literal([ANCHOR as u8])
        }
        HirKind::Look(_) => Hir::empty(),
        HirKind::Capture(capture) => simplify(&capture.sub, folds_case),
        HirKind::Repetition(repetition) => Hir::repetition(Repetition {
            sub: Box::new(simplify(&repetition.sub, folds_case)),
            ..*repetition
        }),
        HirKind::Alternation(branches) => {
            let branches = branches.iter().map(|branch| simplify(branch, folds_case));
            Hir::alternation(branches.collect())
        }
        HirKind::Concat(parts) => {
            let mut plain = Vec::new();
            let mut is_at_start = false;
            for part in parts {
                // A literal at the start is looked for after the line's blanks.
                if is_at_start && is_blanks(part) {
                    continue;
                }
                is_at_start = matches!(part.kind(), HirKind::Look(Look::Start));
                plain.push(simplify(part, folds_case));
            }
            Hir::concat(plain)
        }
        _ => match letter_in_either_case(hir) {
            Some(letter) if folds_case => Hir::literal([letter]),
            _ => hir.clone(),
        },
    }
}

/// The bytes of a class that holds only ASCII.
fn class_bytes(class: &Class) -> Option<Vec<u8>> {
    let class = match class {
        Class::Bytes(class) => class.clone(),
        Class::Unicode(class) => class.to_byte_class()?,
    };
    let bytes = class.iter().flat_map(|range| range.start()..=range.end());
    Some(bytes.collect())
}

fn is_blanks(hir: &Hir) -> bool {
    let is_blank = |byte: &u8| matches!(byte, b'\t'..=b'\r' | b' ');
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.iter().all(is_blank),
        HirKind::Class(class) => class_bytes(class).is_some_and(|bytes| bytes.iter().all(is_blank)),
        HirKind::Repetition(repetition) => is_blanks(&repetition.sub),
        _ => false,
    }
}

/// The lower-case letter of a class such as `[Ee]`.
fn letter_in_either_case(hir: &Hir) -> Option<u8> {
    let HirKind::Class(class) = hir.kind() else {
        return None;
    };
    match class_bytes(class)?[..] {
        [upper, lower] if upper.eq_ignore_ascii_case(&lower) => Some(lower),
        _ => None,
    }
}

/// Whether the pattern has a case-insensitive word. Such a word has too many spellings to list.
fn ignores_case(hir: &Hir) -> bool {
    let parts = hir.kind().subs();
    let is_word = |three: &[Hir]| {
        three
            .iter()
            .all(|part| letter_in_either_case(part).is_some())
    };
    parts.windows(3).any(is_word) || parts.iter().any(ignores_case)
}

/// How rare a byte is in logs, from 0 for a space upwards.
pub fn rarity(byte: u8) -> usize {
    const COMMON: &[u8] = b" etaoirnsl/cdp.um-0g1:fh2b_345TZ6789wvy";
    const RARITIES: [u8; 256] = {
        let mut rarities = [COMMON.len() as u8; 256];
        let mut rank = 0;
        while rank < COMMON.len() {
            rarities[COMMON[rank] as usize] = rank as u8;
            rank += 1;
        }
        rarities
    };
    RARITIES[usize::from(byte)].into()
}

/// How rare a few bytes are together, in either case.
pub fn rarity_of(bytes: &[u8]) -> usize {
    /// One very rare byte does not make up for three common ones.
    const RAREST: usize = 20;
    /// The end of one word and the start of another are rarer together than any part of a word.
    const BETWEEN_WORDS: usize = 40;
    let mut sum = 0;
    for byte in bytes {
        sum += rarity(byte.to_ascii_lowercase()).min(RAREST);
    }
    if matches!(bytes, [_, inside @ .., _] if inside.contains(&b' ')) {
        sum += BETWEEN_WORDS;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The conditions, with `^` and `$` for the anchors and `|` between alternatives.
    fn conditions_of(pattern: &str) -> Vec<String> {
        let mut parser = regex_syntax::ParserBuilder::new()
            .unicode(false)
            .utf8(false)
            .build();
        let spell = |literal: &Literal| {
            let start = if literal.is_at_start() { "^" } else { "" };
            let end = if literal.is_at_end() { "$" } else { "" };
            format!("{start}{}{end}", literal.text())
        };
        let conditions = required(&parser.parse(pattern).unwrap()).conditions;
        conditions
            .iter()
            .map(|any_of| any_of.iter().map(spell).collect::<Vec<_>>().join("|"))
            .collect()
    }

    #[test]
    fn finds_what_a_match_must_hold() {
        assert_eq!(
            conditions_of(r"^\S+: (error|warning): .*"),
            [": error: |: warning: "]
        );
        assert_eq!(
            conditions_of(r"(?i)lost \d+ connections?"),
            [" connection", "lost "]
        );
        assert!(conditions_of(r"word|\d+").is_empty());
        assert!(conditions_of(r"(optional)?").is_empty());
    }

    #[test]
    fn literals_join_across_groups_and_know_their_anchors() {
        assert_eq!(conditions_of(r"(\S+\.py):(\d+)"), [".py:"]);
        assert_eq!(conditions_of(r"^\s*E: .*"), ["^E: "]);
        assert_eq!(conditions_of(r"^  ok|\w+ FAIL$"), ["^ok| FAIL$"]);
    }
}
