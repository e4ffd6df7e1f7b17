//! Finds the lines whose visible text may match a pattern, from their raw bytes.
//!
//! Every match holds one of a few fragments. Unless the cursor moves back, a fragment of the visible text is either in
//! the raw line too, or its start is, with an escape or another special byte right after that. So a colour alone does
//! not make a line a candidate.

use std::cmp::Reverse;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

use crate::buffer::blocks::Block;
use crate::line::Envelope;
use crate::text::literals::{self, Literal};

const ESCAPE: u8 = 0x1b;
const BACKSPACE: u8 = 0x08;
const DELETE: u8 = 0x7f;
const CHUNK: usize = 64;

/// What a wrapping may put between the parts of a line's text, or write as a backslash and one more character.
const WRAPPING_MARKS: [char; 11] = [' ', '\t', '|', ':', '[', ']', '⏎', '"', '\'', '\\', '/'];
/// The words that a wrapping may put in place of a level.
const LEVEL_WORDS: [&str; 3] = ["FATAL", "ERROR", "WARNING"];

/// A pattern's prefilter for each kind of envelope.
pub struct Prefilters {
    unwrapped: Prefilter,
    /// `None` if a match may consist only of what a wrapping adds.
    wrapped: Option<Prefilter>,
    decoded: Option<Prefilter>,
}

impl Prefilters {
    /// `None` if a match need not hold any literal.
    pub fn of(pattern: &str, ignore_case: bool) -> Option<Self> {
        let pattern = pattern.strip_prefix("(?i)").unwrap_or(pattern);
        let pattern = regex_syntax::parse(pattern).ok()?;
        let required = literals::required(&pattern);
        let ignore_case = ignore_case || required.folds_case;
        let any_of = required.conditions.first()?;
        let literals: Vec<&str> = any_of.iter().map(Literal::text).collect();
        let common = common_text(&pattern);
        let letters_with =
            |literal: &&str| letters_of(&[literal.as_bytes(), &common].concat(), ignore_case);
        let letters: Vec<Vec<u8>> = literals.iter().map(letters_with).collect();
        let for_wrappings = |decodes| {
            let word_of = |literal| longest_word(literal, ignore_case, decodes);
            let words: Option<Vec<&str>> = literals.iter().copied().map(word_of).collect();
            Prefilter::new(&words?, &letters, ignore_case, decodes)
        };
        Some(Self {
            unwrapped: Prefilter::new(&literals, &letters, ignore_case, false)?,
            wrapped: for_wrappings(false),
            decoded: for_wrappings(true),
        })
    }

    /// `None` if every line may match.
    pub fn for_envelope(&self, envelope: &Envelope) -> Option<&Prefilter> {
        if envelope.decodes() {
            self.decoded.as_ref()
        } else if envelope.stamps_only().is_some() {
            self.wrapped.as_ref()
        } else {
            Some(&self.unwrapped)
        }
    }
}

/// The longest part of a literal that no wrapping can have put together.
fn longest_word(literal: &str, ignore_case: bool, decodes: bool) -> Option<&str> {
    let may_be_added = |word: &str| {
        let is_in_level = |word: &str| LEVEL_WORDS.iter().any(|level| level.contains(word));
        decodes && (is_in_level(word) || (ignore_case && is_in_level(&word.to_uppercase())))
    };
    let words = literal.split(WRAPPING_MARKS);
    let own_words = words.filter(|word| !word.is_empty() && !may_be_added(word));
    own_words.max_by_key(|word| word.len())
}

pub struct Prefilter {
    /// Finds a whole fragment.
    fragments: Regex,
    /// Each start of a fragment, by its last byte in lower case. `None` if a fragment's start may not be in the raw
    /// line: text outside ASCII has other bytes in other encodings.
    starts: Option<Vec<Vec<Box<[u8]>>>>,
    /// Every match holds all letters of one of these lists, which have the rarest first. An escape may split or
    /// rearrange text, but cannot supply its letters.
    letters: Vec<Vec<u8>>,
    ignore_case: bool,
    /// The envelope may spell any character as an escape of JSON, Python or HTML.
    decodes: bool,
}

impl Prefilter {
    /// Every match holds one of `parts`.
    fn new(parts: &[&str], letters: &[Vec<u8>], ignore_case: bool, decodes: bool) -> Option<Self> {
        let trimmed = |part| from_sure_start(part, ignore_case);
        let sure_parts: Option<Vec<&str>> = parts.iter().copied().map(trimmed).collect();
        let texts = sure_parts.as_deref().unwrap_or(parts);
        let escaped: Vec<String> = texts.iter().copied().map(regex::escape).collect();
        let fragments = RegexBuilder::new(&escaped.join("|"))
            .case_insensitive(ignore_case)
            .build()
            .ok()?;
        Some(Self {
            fragments,
            starts: sure_parts.as_deref().map(starts_by_last_byte),
            letters: letters.to_vec(),
            ignore_case,
            decodes,
        })
    }

    /// False only if the text of `raw` cannot match.
    pub fn has_letters(&self, raw: &[u8]) -> bool {
        let holds = |&letter: &u8| {
            if self.ignore_case {
                let lower = letter.to_ascii_lowercase();
                let upper = letter.to_ascii_uppercase();
                memchr::memchr2(lower, upper, raw).is_some()
            } else {
                memchr::memchr(letter, raw).is_some()
            }
        };
        self.decodes || self.letters.iter().any(|letters| letters.iter().all(holds))
    }

    /// The first byte from `from` on that may hide a fragment from a search of the raw bytes.
    fn find_hiding(&self, bytes: &[u8], from: usize) -> Option<usize> {
        dispatch!(Level::new(), simd => self.sweep(simd, bytes, from))
    }

    #[inline(always)]
    fn sweep<S: Simd>(&self, simd: S, bytes: &[u8], from: usize) -> Option<usize> {
        let (chunks, rest) = bytes[from..].as_chunks::<CHUNK>();
        for (chunk, start) in chunks.iter().zip((from..).step_by(CHUNK)) {
            let special = special_bytes(simd, chunk, self.decodes);
            if special != 0
                && let Some(position) = self.first_hiding(bytes, start, special)
            {
                return Some(position);
            }
        }
        let mut padded = [b' '; CHUNK];
        padded[..rest.len()].copy_from_slice(rest);
        let special = special_bytes(simd, &padded, self.decodes);
        self.first_hiding(bytes, bytes.len() - rest.len(), special)
    }

    /// `special` has a bit for each byte from `start` on.
    fn first_hiding(&self, bytes: &[u8], start: usize, mut special: u64) -> Option<usize> {
        while special != 0 {
            let position = start + special.trailing_zeros() as usize;
            let (before, rest) = bytes.split_at(position);
            if self.may_hide(before, rest) {
                return Some(position);
            }
            special &= special - 1;
        }
        None
    }

    /// `rest` starts with a special byte.
    fn may_hide(&self, before: &[u8], rest: &[u8]) -> bool {
        let is_harmless = match rest {
            [ESCAPE, b'[', sequence @ ..] | [b'^', b'[', b'[', sequence @ ..] => {
                keeps_column(sequence)
            }
            // A character set, a link or a CI's mark.
            [ESCAPE, b'(', b'B', ..] | [ESCAPE, b']' | b'_' | b'\\', ..] => true,
            [b'\r', b'\n', ..] | [b'^', ..] => return false,
            [b'\r', b'\r', ..] => true,
            [ESCAPE | BACKSPACE | b'\r' | b'<' | b'&', ..] => false,
            [b'\\', escaped @ ..] => {
                return matches!(escaped, [b'u' | b'x' | b'r' | b'b' | b'f', ..]);
            }
            _ => true,
        };
        !is_harmless || self.may_end_with_start(before)
    }

    /// Whether `text` may end with the start of a fragment.
    fn may_end_with_start(&self, text: &[u8]) -> bool {
        let Some(by_last_byte) = &self.starts else {
            return true;
        };
        let last_byte = text.last().map_or(0, u8::to_ascii_lowercase);
        let ends_text = |start: &[u8]| {
            let mut pairs = start.iter().rev().zip(text.iter().rev());
            start.len() <= text.len() && pairs.all(|(own, other)| own.eq_ignore_ascii_case(other))
        };
        let starts = &by_last_byte[usize::from(last_byte)];
        starts.iter().any(|start| ends_text(start))
    }
}

/// A bit for each byte that may differ in the visible text. Of bytes outside ASCII, only the first of a row has one.
#[inline(always)]
fn special_bytes<S: Simd>(simd: S, chunk: &[u8; CHUNK], decodes: bool) -> u64 {
    let bytes = u8x64::from_slice(simd, chunk);
    let is_unprintable = (bytes - b' ').simd_ge(DELETE - b' ');
    let is_blank = bytes.simd_eq(b'\n') | bytes.simd_eq(b'\t');
    let mut is_special = (is_unprintable & !is_blank) | bytes.simd_eq(b'^');
    if decodes {
        is_special |= bytes.simd_eq(b'\\') | bytes.simd_eq(b'<') | bytes.simd_eq(b'&');
    }
    if !is_special.any_true() {
        return 0;
    }
    let outside_ascii = bytes.simd_gt(DELETE).to_bitmask();
    is_special.to_bitmask() & !(outside_ascii & (outside_ascii << 1))
}

/// Whether a control sequence, given without its introducer, surely leaves the cursor in its column.
fn keeps_column(sequence: &[u8]) -> bool {
    let is_parameter = |byte: &&u8| matches!(byte, b'0'..=b'?');
    let action = sequence.iter().find(|byte| !is_parameter(byte));
    matches!(action, Some(b'm' | b'K' | b'J' | b'h' | b'l' | b'A' | b'B'))
}

/// Whether a character of the visible text can only have come from the same byte. A blank may be a cursor's move, and
/// without regard to case the Kelvin sign is a k and the long s an s.
fn is_sure(byte: u8, ignore_case: bool) -> bool {
    byte.is_ascii_graphic() && !(ignore_case && b"kKsS".contains(&byte))
}

/// An ASCII text from its first sure character on.
fn from_sure_start(text: &str, ignore_case: bool) -> Option<&str> {
    let start = text.bytes().position(|byte| is_sure(byte, ignore_case))?;
    text.is_ascii().then(|| &text[start..])
}

fn starts_by_last_byte(fragments: &[&str]) -> Vec<Vec<Box<[u8]>>> {
    let mut by_last_byte = vec![Vec::new(); 256];
    for fragment in fragments.iter().map(|fragment| fragment.as_bytes()) {
        for length in 1..fragment.len() {
            let last_byte = fragment[length - 1].to_ascii_lowercase();
            by_last_byte[usize::from(last_byte)].push(fragment[..length].into());
        }
    }
    by_last_byte
}

/// The literals that every match holds, one after another.
fn common_text(pattern: &Hir) -> Vec<u8> {
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.to_vec(),
        HirKind::Concat(parts) => parts.iter().flat_map(common_text).collect(),
        HirKind::Capture(capture) => common_text(&capture.sub),
        HirKind::Repetition(repetition) if repetition.min > 0 => common_text(&repetition.sub),
        _ => Vec::new(),
    }
}

fn letters_of(text: &[u8], ignore_case: bool) -> Vec<u8> {
    // A wrapping puts a bar after a stream's name.
    let is_own = |&byte: &u8| is_sure(byte, ignore_case) && byte != b'|';
    let mut letters: Vec<u8> = text.iter().copied().filter(is_own).collect();
    letters.sort_by_key(|&byte| (Reverse(literals::rarity(byte.to_ascii_lowercase())), byte));
    letters.dedup();
    letters
}

/// Finds the lines of a block that hold one of the prefilter's fragments, or a byte that could hide one.
pub struct Candidates<'a> {
    bytes: &'a [u8],
    is_cut: bool,
    /// Without a prefilter, every line is a candidate.
    prefilter: Option<&'a Prefilter>,
    /// Where the last search for a fragment ended: at one, or at the end of the bytes.
    fragment: Option<usize>,
    /// Where the last search for a byte that may hide a fragment ended.
    hiding: Option<usize>,
}

impl<'a> Candidates<'a> {
    pub fn new(block: &'a Block, prefilter: Option<&'a Prefilter>) -> Self {
        Self {
            bytes: block.bytes,
            is_cut: block.is_cut(),
            prefilter,
            fragment: None,
            hiding: None,
        }
    }

    /// A position in the next line that may match. `from` must not decrease between calls.
    pub fn next_from(&mut self, from: usize) -> Option<usize> {
        let Some(prefilter) = self.prefilter else {
            return Some(from);
        };
        let end = self.bytes.len();
        if self.fragment.is_none_or(|position| position < from) {
            let fragment = prefilter.fragments.find_at(self.bytes, from);
            self.fragment = Some(fragment.map_or(end, |fragment| fragment.start()));
        }
        if self.hiding.is_none_or(|position| position < from) {
            self.hiding = Some(prefilter.find_hiding(self.bytes, from).unwrap_or(end));
        }
        match self.fragment.min(self.hiding) {
            Some(position) if position < end => Some(position),
            // The rest of a line that is cut may hold anything.
            _ if self.is_cut => Some(end - 1),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::*;
    use crate::buffer::BLOCK;

    fn candidate_lines(
        log: &[u8],
        envelope: &Envelope,
        pattern: &str,
        ignore_case: bool,
    ) -> Vec<u32> {
        assert!(log.len() < BLOCK as usize);
        let prefilters = Prefilters::of(pattern, ignore_case);
        let prefilter = prefilters
            .as_ref()
            .and_then(|all| all.for_envelope(envelope));
        let block = Block {
            bytes: log,
            range: 0..log.len() as u64,
        };
        let mut candidates = Candidates::new(&block, prefilter);
        let mut indexes = Vec::new();
        block.lines_with(
            |from| candidates.next_from(from),
            |index, line| {
                if prefilter.is_none_or(|prefilter| prefilter.has_letters(&log[line])) {
                    indexes.push(index);
                }
            },
        );
        indexes
    }

    #[test]
    fn a_colour_or_a_sign_makes_a_candidate_only_after_the_start_of_a_literal() {
        let log =
            "\x1b[32m✓\x1b[0m the shop\r\n^[[1mthe shop^[[0m\ner\x1b[1mror\nxxror\rer\nan error\n";
        let lines = candidate_lines(log.as_bytes(), &Envelope::default(), "error", false);
        assert_eq!(lines, [2, 3, 4]);
    }

    #[test]
    fn a_record_is_a_candidate_only_with_the_word_or_an_escape_that_could_spell_it() {
        let mut log = "{\"log\":\"the \\\"store\\\" is open\\n\"}\n".repeat(20);
        log += "{\"log\":\"no such table\"}\n{\"log\":\"no such t\\u0061ble\"}\n";
        let envelope = Envelope::detect(log.as_bytes());
        assert_eq!(
            candidate_lines(log.as_bytes(), &envelope, "such table", false),
            [20, 21]
        );
    }

    fn any_line() -> impl Strategy<Value = String> {
        let words = [
            "ab", "b", "sk", "K", " ", "error", "é", "\u{212a}", "\u{17f}", "\u{a0}", "\t", "\"",
            "/", "<", ":",
        ];
        let controls = [
            "\x1b[31m",
            "\x1b[K",
            "\x1b[1K",
            "\x1b[2K",
            "\x1b[2D",
            "\x1b[C",
            "\x1b[3G",
            "\x1b7",
            "\x1b8",
            "\x1b[s",
            "\x1b[u",
            "\x1b(B",
            "\x1b]8;;b\x07",
            "\x1b",
            "^[[0m",
            "^[[D",
            "^",
            "\r",
            "\x08",
            "\0",
            "\x7f",
            "\u{feff}",
            "##[error]",
        ];
        let piece = prop_oneof![3 => select(words.to_vec()), 1 => select(controls.to_vec())];
        prop::collection::vec(piece, 1..12).prop_map(|pieces| pieces.concat())
    }

    /// Each puts an envelope around a line.
    const WRAPPERS: [fn(&str) -> String; 8] = [
        |line| line.to_owned(),
        |line| format!("2026-03-01T10:00:00.0000000Z {line}"),
        |line| format!("Step #2 - \"build\": {line}"),
        |line| format!("12: {line}"),
        |line| format!("2026-03-01 10:00:00,123 crit {line}"),
        |line| serde_json::json!({"log": line, "level": 50, "pod": "web", "err": "b"}).to_string(),
        |line| format!("b'{}'", line.as_bytes().escape_ascii()),
        |line| {
            format!(
                "<pre>{}</pre>",
                line.replace('<', "&lt;").replace("ab", "a<b>&#98;</b>")
            )
        },
    ];

    fn envelope_of(wrap: fn(&str) -> String) -> Envelope {
        let texts = [
            "Test command: ls",
            "copying 3 files",
            "  (done)",
            "[4] linking the app",
            "\"ok\"",
        ];
        let lines = texts.iter().cycle().take(50).map(|text| wrap(text) + "\n");
        Envelope::detect(String::from_iter(lines).as_bytes())
    }

    proptest! {
        #![proptest_config(crate::seeded(4000))]

        #[test]
        fn no_part_of_a_line_s_text_is_missed(
            line in any_line(),
            wrapper in 0..WRAPPERS.len(),
            bounds: [Index; 2],
            ignore_case: bool,
        ) {
            let envelope = envelope_of(WRAPPERS[wrapper]);
            let raw = WRAPPERS[wrapper](&line);
            let mut text = String::new();
            envelope.text(raw.as_bytes(), &mut text);
            let mut bounds = bounds.map(|bound| text.floor_char_boundary(bound.index(text.len() + 1)));
            bounds.sort();
            let mut part = text[bounds[0]..bounds[1]].to_owned();
            if ignore_case {
                part = part.to_lowercase().replace('\u{17f}', "s");
            }
            let lines = candidate_lines(raw.as_bytes(), &envelope, &regex::escape(&part), ignore_case);
            prop_assert_eq!(lines, [0], "{:?} in {:?}", part, raw);
        }
    }
}
