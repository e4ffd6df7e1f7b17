//! A regular expression over visible text.

use regex::{Regex, RegexBuilder};

use super::Sieve;
use crate::analysis::Log;
use crate::buffer::LINE_CAP;
use crate::buffer::blocks::Block;
use crate::text::{self, literals};

/// Windows on a long line overlap by this much, so a match up to this long is never split.
const OVERLAP: u64 = 2048;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Case {
    #[default]
    Sensitive,
    Ignored,
    /// Ignored unless the pattern has a capital.
    Smart,
}

#[derive(Clone, Debug, Default)]
pub struct Query {
    /// A line matches if any of these does.
    pub patterns: Vec<String>,
    pub case: Case,
    pub fixed: bool,
    pub whole_word: bool,
    pub whole_line: bool,
    pub invert: bool,
}

pub struct Pattern {
    pub regex: Regex,
    /// Finds in raw bytes a literal that every match holds.
    prefilter: Option<regex::bytes::Regex>,
    /// The rarest letters of each of those literals. Escapes may split a literal, but cannot supply its letters.
    clues: Vec<Vec<u8>>,
    ignore_case: bool,
    invert: bool,
}

impl Pattern {
    /// The error says in a few words what is wrong with the pattern.
    pub fn new(query: &Query) -> Result<Self, String> {
        let each = query.patterns.iter().map(|pattern| {
            if query.fixed {
                regex::escape(pattern)
            } else {
                pattern.clone()
            }
        });
        let mut source = each.collect::<Vec<_>>().join("|");
        let has_capital = || {
            source
                .char_indices()
                .any(|(at, character)| character.is_uppercase() && !source[..at].ends_with('\\'))
        };
        let ignore_case = query.case == Case::Ignored
            || source.starts_with("(?i)")
            || (query.case == Case::Smart && !has_capital());
        let required = literals::required(&source)
            .into_iter()
            .next()
            .filter(|_| !query.invert);
        if query.whole_line {
            source = format!("^(?:{source})$");
        } else if query.whole_word {
            source = format!(r"\b{{start-half}}(?:{source})\b{{end-half}}");
        }
        let regex = RegexBuilder::new(&source)
            .case_insensitive(ignore_case)
            .build()
            .map_err(|error| match error {
                regex::Error::CompiledTooBig(_) => "the pattern is too large".to_owned(),
                other => other
                    .to_string()
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
                    .to_owned(),
            })?;
        let clue = |literal: &String| {
            // Without regard to case, the Kelvin sign is a k and the long s an s.
            let is_sure =
                |byte: &u8| byte.is_ascii_graphic() && !(ignore_case && b"kKsS".contains(byte));
            let mut bytes: Vec<_> = literal.bytes().filter(is_sure).collect();
            bytes.sort_by_key(|&byte| {
                (
                    std::cmp::Reverse(literals::rarity(byte.to_ascii_lowercase())),
                    byte,
                )
            });
            bytes.dedup();
            bytes.into_iter().take(4).collect()
        };
        let clues = required
            .as_ref()
            .map_or(vec![Vec::new()], |any_of| any_of.iter().map(clue).collect());
        let prefilter = required.and_then(|any_of| {
            let literals: Vec<_> = any_of
                .iter()
                .map(|literal| regex::escape(literal))
                .collect();
            regex::bytes::RegexBuilder::new(&literals.join("|"))
                .case_insensitive(ignore_case)
                .build()
                .ok()
        });
        Ok(Self {
            regex,
            prefilter,
            clues,
            ignore_case,
            invert: query.invert,
        })
    }

    fn may_match(&self, raw: &[u8]) -> bool {
        let holds = |&byte: &u8| match self.ignore_case {
            true => {
                memchr::memchr2(byte.to_ascii_lowercase(), byte.to_ascii_uppercase(), raw).is_some()
            }
            false => memchr::memchr(byte, raw).is_some(),
        };
        self.clues.iter().any(|clue| clue.iter().all(holds))
    }

    /// The offset of the first window of a long line that holds a match.
    pub fn find_in_long_line(&self, log: &Log, line: std::ops::Range<u64>) -> Option<u64> {
        let mut text = String::new();
        (line.start..line.end)
            .step_by(LINE_CAP - OVERLAP as usize)
            .find_map(|start| {
                log.envelope.text(
                    &log.buffer
                        .read(start, (line.end - start).min(LINE_CAP as u64) as usize),
                    &mut text,
                );
                // An anchor must not take a window's edge for the line's.
                let from = usize::from(start > line.start).min(text.len());
                let found = self.regex.find_at(&text, text.ceil_char_boundary(from))?;
                (found.end() < text.len()
                    || start + LINE_CAP as u64 >= line.end
                    || found.len() > OVERLAP as usize)
                    .then_some(start + found.start() as u64)
            })
    }
}

/// The next byte that may hide a match from a search of the raw bytes.
fn next_special(bytes: &[u8], mut from: usize) -> Option<usize> {
    loop {
        let at = from + text::find_special(&bytes[from..])?;
        match bytes[at..] {
            [b'\r', b'\n', ..] => from = at + 2,
            [b'^', next, ..] if next != b'[' => from = at + 1,
            _ => return Some(at),
        }
    }
}

impl Sieve for Pattern {
    fn sift(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str)) {
        let (bytes, end) = (block.bytes, block.bytes.len());
        let (mut literal, mut special) = (None, None);
        let candidate = |from: usize| {
            let Some(prefilter) = &self.prefilter else {
                return Some(from);
            };
            if literal.is_none_or(|at| at < from) {
                literal = Some(
                    prefilter
                        .find_at(bytes, from)
                        .map_or(end, |found| found.start()),
                );
            }
            if special.is_none_or(|at| at < from) {
                special = Some(next_special(bytes, from).unwrap_or(end));
            }
            literal
                .min(special)
                .filter(|&at| at < end)
                .or(block.is_cut().then_some(end - 1))
        };
        let mut text = String::new();
        block.lines_with(candidate, |index, line| {
            let is_long = block.is_cut() && line.end == end;
            if !is_long && !self.may_match(&bytes[line.clone()]) {
                return;
            }
            log.envelope.text(&bytes[line.clone()], &mut text);
            let matches = if is_long {
                let terminated = log.buffer.read(block.range.end - 1, 1) == b"\n";
                self.find_in_long_line(
                    log,
                    block.range.start + line.start as u64..block.range.end - u64::from(terminated),
                )
                .is_some()
            } else {
                self.regex.is_match(&text)
            };
            if matches != self.invert {
                keep(index, &text);
            }
        });
    }
}
