//! Searches visible text with a regular expression. A prefilter on the raw bytes skips the lines that cannot match.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use super::LineFilter;
use super::prefilter::{Candidates, Prefilter, Prefilters};
use crate::buffer::LINE_CAP;
use crate::buffer::blocks::Block;
use crate::diagnose::symbols;
use crate::engine::Log;
use crate::line::Envelope;
use crate::model::{Finding, Kind};
use crate::rules::Wording;

/// Windows on a long line overlap by this much, so a match up to this long is never split.
const OVERLAP: usize = 2048;

/// How many of a message's first characters are looked for in its headline.
const PREFIX_CHARACTERS: usize = 12;
const MOST_WORDS: usize = 12;
/// A shorter part of a symbol's name would match too much.
const SHORTEST_NAME: usize = 3;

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

impl Query {
    /// All the patterns as one regular expression.
    fn alternatives(&self) -> String {
        let mut alternatives = Vec::new();
        for pattern in &self.patterns {
            if self.fixed {
                alternatives.push(regex::escape(pattern));
            } else if self.patterns.len() > 1 {
                // The group stops a pattern's flags from affecting the others.
                alternatives.push(format!("(?:{pattern})"));
            } else {
                alternatives.push(pattern.clone());
            }
        }
        alternatives.join("|")
    }
}

pub struct SearchPattern {
    pub regex: Regex,
    prefilters: Option<Prefilters>,
    invert: bool,
}

impl SearchPattern {
    /// The error says in a few words what is wrong with the pattern.
    pub fn new(query: &Query) -> Result<Self, String> {
        let mut source = query.alternatives();
        let ignore_case = match query.case {
            _ if source.starts_with("(?i)") => true,
            Case::Sensitive => false,
            Case::Ignored => true,
            Case::Smart => !has_capital(&source),
        };
        let prefilters = Prefilters::of(&source, ignore_case);
        if query.whole_line {
            source = format!("^(?:{source})$");
        } else if query.whole_word {
            source = format!(r"\b{{start-half}}(?:{source})\b{{end-half}}");
        }
        let regex = RegexBuilder::new(&source)
            .case_insensitive(ignore_case)
            .build()
            .map_err(in_few_words)?;
        Ok(Self {
            regex,
            prefilters,
            invert: query.invert,
        })
    }

    fn prefilter_for(&self, log: &Log) -> Option<&Prefilter> {
        self.prefilters.as_ref()?.for_envelope(&log.envelope)
    }

    /// The line with its envelope, if the pattern matches only that and not the bare text.
    pub fn with_matching_envelope(&self, envelope: &Envelope, raw: &[u8]) -> Option<String> {
        let mut text = String::new();
        envelope.text(raw, &mut text);
        let is_hidden =
            !self.regex.is_match(&text) && self.matches_envelope(envelope, raw, &mut text);
        is_hidden.then_some(text)
    }

    /// Whether a line matches with its learned envelope on, or else in its timestamp or tag. If so, `into` holds that
    /// text.
    fn matches_envelope(&self, envelope: &Envelope, raw: &[u8], into: &mut String) -> bool {
        if envelope.wrapped_text(raw, into) && self.regex.is_match(into) {
            return true;
        }
        // A pattern with no literal, such as `^\S`, is meant for the text, and would match every timestamp.
        if self.prefilters.is_none() {
            return false;
        }
        let Some(stamp_end) = envelope.stamped_text(raw, into) else {
            return false;
        };
        let matches = self.regex.find_iter(into);
        let mut in_stamp = matches.take_while(|matched| matched.start() < stamp_end);
        in_stamp.any(|matched| !is_part_of_number(into, matched.range()))
    }

    /// About where the first match in a long line starts. The line is read a window at a time.
    pub fn find_in_long_line(&self, log: &Log, line: Range<u64>) -> Option<u64> {
        let prefilter = self.prefilter_for(log);
        let mut text = String::new();
        for start in line.clone().step_by(LINE_CAP - OVERLAP) {
            let length = (line.end - start).min(LINE_CAP as u64);
            let window = log.buffer.read(start, length as usize);
            if prefilter.is_some_and(|prefilter| !prefilter.has_letters(&window)) {
                continue;
            }
            log.envelope.text(&window, &mut text);
            // An anchor must not take a window's edge for the line's.
            let is_first_window = start == line.start;
            let from = if is_first_window {
                0
            } else {
                text.ceil_char_boundary(1)
            };
            let Some(matched) = self.regex.find_at(&text, from) else {
                continue;
            };
            let is_last_window = start + length == line.end;
            let is_whole_in_next_window = matched.end() == text.len() && matched.len() <= OVERLAP;
            if is_last_window || !is_whole_in_next_window {
                return Some(start + matched.start() as u64);
            }
        }
        None
    }

    /// Searches a block's last line, which starts at `line_start` and is too long to fit in the block.
    fn matches_cut_line(&self, log: &Log, block: &Block, line_start: usize) -> bool {
        let start = block.range.start + line_start as u64;
        let mut end = block.range.end;
        if log.buffer.read(end - 1, 1) == b"\n" {
            end -= 1;
        }
        self.find_in_long_line(log, start..end).is_some()
    }
}

impl LineFilter for SearchPattern {
    fn filter_block(&self, log: &Log, block: &Block, keep: &mut dyn FnMut(u32, &str)) {
        let prefilter = self.prefilter_for(log).filter(|_| !self.invert);
        let mut candidates = Candidates::new(block, prefilter);
        let next_candidate = |from| candidates.next_from(from);
        let mut text = String::new();
        let mut wrapped = String::new();
        block.lines_with(next_candidate, |index, line| {
            let raw = &block.bytes[line.clone()];
            let is_cut = block.is_cut() && line.end == block.bytes.len();
            let matches_cut_line = is_cut && self.matches_cut_line(log, block, line.start);
            if !matches_cut_line && prefilter.is_some_and(|prefilter| !prefilter.has_letters(raw)) {
                return;
            }
            log.envelope.text(raw, &mut text);
            let matches = matches_cut_line || (!is_cut && self.regex.is_match(&text));
            if !matches && self.matches_envelope(&log.envelope, raw, &mut wrapped) {
                if !self.invert {
                    keep(index, &wrapped);
                }
                return;
            }
            if matches != self.invert {
                keep(index, &text);
            }
        });
    }
}

/// Whether `part` is only some digits of a longer number. A pattern such as `404` is in some timestamp's fraction of a
/// second by chance.
fn is_part_of_number(text: &str, part: Range<usize>) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    let goes_on = text[..part.start].ends_with(is_digit) || text[part.end..].starts_with(is_digit);
    goes_on && text[part].chars().all(is_digit)
}

/// A capital after a backslash, as in `\S`, does not count.
fn has_capital(source: &str) -> bool {
    let mut characters = source.char_indices();
    characters
        .any(|(offset, character)| character.is_uppercase() && !source[..offset].ends_with('\\'))
}

fn in_few_words(error: regex::Error) -> String {
    if let regex::Error::CompiledTooBig(_) = error {
        return "the pattern is too large".to_owned();
    }
    let message = error.to_string();
    let last_line = message.lines().last().unwrap_or_default();
    last_line.trim_start_matches("error: ").to_owned()
}

/// A pattern for the words of a finding's headline that do not vary.
pub fn pattern_for(finding: &Finding, headline: &str, wording: &Wording) -> String {
    let prefix: String = finding.message.chars().take(PREFIX_CHARACTERS).collect();
    let text = match headline.find(&prefix) {
        Some(start) => &headline[start..],
        None => wording.prefixes.content(headline),
    };
    // Linkers word the same missing symbol differently.
    if finding.kind == Kind::Link
        && text.contains("undefined")
        && let Some(pattern) = for_missing_symbol(text)
    {
        return pattern;
    }
    for_steady_words(text)
}

/// A pattern for the longest part of the symbol's name: "undefined reference to `net::connect()'" gives
/// `undefined.*connect`.
fn for_missing_symbol(text: &str) -> Option<String> {
    let quoted = text.split(['`', '‘']).nth(1).unwrap_or(text);
    let name = symbols::bare_name(quoted.trim_end_matches(['\'', '’']));
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    let longest = name.split(is_separator).max_by_key(|part| part.len())?;
    if longest.len() < SHORTEST_NAME {
        return None;
    }
    Some(format!("undefined.*{longest}"))
}

/// A pattern in which any text may replace a path or a word with a digit.
fn for_steady_words(text: &str) -> String {
    let varies = |word: &&str| {
        word.contains(['/', '\\']) || word.contains(|character: char| character.is_ascii_digit())
    };
    let words: Vec<_> = text.split_whitespace().take(MOST_WORDS).collect();
    let mut phrases = Vec::new();
    for steady in words.split(varies) {
        if !steady.is_empty() {
            let phrase = regex::escape(&steady.join(" "));
            phrases.push(phrase.replace(' ', " +"));
        }
    }
    if phrases.is_empty() {
        regex::escape(text.trim())
    } else {
        phrases.join(".*")
    }
}
