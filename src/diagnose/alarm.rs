//! The prefilter of the fast scan: a few bare words that pick the lines worth giving to the rules.

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind, packed};

use super::rules::Rules;
use super::{fragments, rule::Meaning};
use crate::buffer::LINE_CAP;
use crate::buffer::blocks::Block;
use crate::text::literals;

/// Colour codes split phrases, so these are single words. Each one costs time on every byte of every log, and a
/// line with none is still seen by the close reading of the failing step.
const WORDS: &[&str] = &[
    "error",
    "Error",
    "ERROR",
    "ERR!",
    "fail",
    "Fail",
    "FAIL",
    "fatal",
    "Fatal",
    "FATAL",
    "warning",
    "Warning",
    "WARN",
    "Exception",
    "panic",
    "Traceback",
    "undefined",
    "not ok",
    "*** [",
    "*** No",
    "stopped",
    "Segmentation",
    "Assertion",
];

pub struct Alarm {
    finder: Finder,
    /// What each word means: the provider's come first, so that they win where an alarm word starts one.
    meanings: Vec<Picked>,
    /// The positions of the built-in words, which count only at the start of a word.
    bare: Range<usize>,
    every_line: bool,
}

enum Finder {
    Simd(packed::Searcher),
    Automaton(Option<AhoCorasick>),
}

/// Why a line was picked.
#[derive(Clone, Copy, Default)]
pub struct Picked {
    pub alarm: bool,
    pub mark: bool,
}

impl Alarm {
    /// Finds a provider's `marks` in the same pass. Without `rules`, it finds only those.
    pub fn new(rules: Option<&Rules>, marks: &[&str]) -> Self {
        let mut words: Vec<String> = rules
            .iter()
            .flat_map(|_| WORDS)
            .map(|&word| word.into())
            .collect();
        let mut every_line = false;
        for rule in rules
            .iter()
            .flat_map(|rules| rules.users())
            .filter(|rule| rule.is_users && rule.role != Meaning::Noise)
        {
            let required = literals::required(&fragments::expand(&rule.pattern.source));
            let longest_word = |literal: &String| {
                literal
                    .split(' ')
                    .max_by_key(|word| word.len())
                    .unwrap_or_default()
                    .to_owned()
            };
            let own: Vec<_> = required
                .first()
                .into_iter()
                .flatten()
                .map(longest_word)
                .collect();
            every_line |= own.is_empty()
                || own.iter().any(String::is_empty)
                || rule.pattern.source.starts_with("(?i)");
            words.extend(own.into_iter().filter(|word| !word.is_empty()));
        }
        let mark = |mark: &&str| Picked {
            alarm: words.iter().any(|word| mark.starts_with(word.as_str())),
            mark: true,
        };
        let meanings = marks
            .iter()
            .map(mark)
            .chain(words.iter().map(|_| Picked {
                alarm: true,
                mark: false,
            }))
            .collect();
        words.splice(..0, marks.iter().map(|&mark| mark.into()));
        let finder = match packed::Config::new()
            .heuristic_pattern_limits(false)
            .builder()
            .extend(&words)
            .build()
        {
            Some(searcher) => Finder::Simd(searcher),
            None => Finder::Automaton(
                AhoCorasick::builder()
                    .match_kind(MatchKind::LeftmostFirst)
                    .build(&words)
                    .ok(),
            ),
        };
        Self {
            finder,
            meanings,
            bare: marks.len()..marks.len() + WORDS.len(),
            every_line,
        }
    }

    fn find(&self, bytes: &[u8], within: Range<usize>) -> Option<(usize, usize)> {
        let found = match &self.finder {
            Finder::Simd(searcher) => searcher.find_in(bytes, within.into()),
            Finder::Automaton(automaton) => automaton
                .as_ref()?
                .find(aho_corasick::Input::new(bytes).range(within)),
        };
        found.map(|found| (found.pattern().as_usize(), found.start()))
    }

    /// The next word that counts, as its meaning and its position.
    fn next(&self, bytes: &[u8], mut within: Range<usize>) -> Option<(Picked, usize)> {
        loop {
            let (word, at) = self.find(bytes, within.clone())?;
            if !self.bare.contains(&word) || !is_inside_a_word(bytes, at) {
                return Some((self.meanings[word], at));
            }
            within.start = at + 1;
        }
    }

    /// Calls `visit` with the index in the block and the first `LINE_CAP` bytes of each line that holds a word.
    pub fn pick(&self, block: &Block, mut visit: impl FnMut(u32, &[u8], Picked)) {
        let first = std::cell::Cell::new(None);
        let find = |from| {
            if self.every_line {
                return Some(from);
            }
            first.set(self.next(block.bytes, from..block.bytes.len()));
            first.get().map(|(_, at)| at)
        };
        block.lines_with(find, |index, line| {
            let end = line.end.min(line.start + LINE_CAP);
            let mut picked = Picked {
                alarm: self.every_line,
                mark: false,
            };
            let mut next = first
                .get()
                .or_else(|| self.next(block.bytes, line.start..end));
            while let Some((own, at)) =
                next.filter(|&(_, at)| at < end && !(picked.alarm && picked.mark))
            {
                picked = Picked {
                    alarm: picked.alarm || own.alarm,
                    mark: picked.mark || own.mark,
                };
                next = self.next(block.bytes, at + 1..end);
            }
            visit(index, &block.bytes[line.start..end], picked);
        });
    }
}

/// `-Werror`, `strerror` and `src/error.c` raise no alarm. `AssertionError` does.
fn is_inside_a_word(bytes: &[u8], at: usize) -> bool {
    let joined = match bytes[..at] {
        // A colour code ends in a letter.
        [.., b'0'..=b'9' | b'[' | b';', b'm' | b'K'] | [] => false,
        [.., before] => before.is_ascii_alphabetic() || matches!(before, b'-' | b'_' | b'/'),
    };
    joined && bytes[at].is_ascii_lowercase()
}
