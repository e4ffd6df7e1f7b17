//! Counts the compiler flags on a job's command lines, and picks the usual ones.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::rules::{FoundPhrase, has_match};

const MOST_FLAGS: usize = 50_000;
/// A flag is a fact if it is on one in this many of the lines with flags. A rarer one is of some files and not of the
/// job, which may have stopped before them.
const RAREST_FLAG: u64 = 3;
const LONGEST_FLAG: usize = 200;

#[derive(Default)]
pub struct FlagCounts {
    /// How many lines have any flag.
    lines: u64,
    lines_by_flag: BTreeMap<String, u64>,
}

impl FlagCounts {
    pub fn add(&mut self, other: Self) {
        self.lines += other.lines;
        for (flag, lines) in other.lines_by_flag {
            if self.lines_by_flag.len() < MOST_FLAGS || self.lines_by_flag.contains_key(&flag) {
                *self.lines_by_flag.entry(flag).or_default() += lines;
            }
        }
    }

    /// The usual flags, and then the rarer ones.
    pub fn by_use(&self) -> (Vec<&str>, Vec<&str>) {
        let flags = self.lines_by_flag.keys().map(String::as_str);
        flags.partition(|&flag| self.lines_by_flag[flag] * RAREST_FLAG >= self.lines)
    }
}

/// Reads the lines of one block. Each option is tried only once, since a verbose build repeats them on every line.
#[derive(Default)]
pub struct FlagReader {
    lines: u64,
    /// `None` for an option that is no flag.
    options: FxHashMap<String, Option<FlagUse>>,
}

#[derive(Default)]
struct FlagUse {
    lines: u64,
    /// The number of the last line with the flag, from 1. A command may have it twice.
    last_line: u64,
}

impl FlagReader {
    pub fn read(&mut self, found: FoundPhrase) {
        let words = found.text.split_ascii_whitespace();
        let mut words = words
            .map(|word| word.trim_matches(['"', '\'', '`']))
            .peekable();
        let mut has_flags = false;
        while let Some(word) = words.next() {
            if !word.starts_with(['-', '/']) || word.len() > LONGEST_FLAG {
                continue;
            }
            let mut is_flag = self.count(word, &found);
            // A flag of one letter may have its value in the next word, as in `-C opt-level=3`.
            if !is_flag
                && word.len() == 2
                && let Some(value) = words.peek()
            {
                is_flag = self.count(&format!("{word} {value}"), &found);
            }
            has_flags |= is_flag;
        }
        self.lines += u64::from(has_flags);
    }

    /// Returns whether the option is a flag.
    fn count(&mut self, option: &str, found: &FoundPhrase) -> bool {
        if !self.options.contains_key(option) {
            let is_flag = has_match(&found.phrase.items, option);
            self.options
                .insert(option.to_owned(), is_flag.then(FlagUse::default));
        }
        let Some(Some(flag)) = self.options.get_mut(option) else {
            return false;
        };
        let line = self.lines + 1;
        flag.lines += u64::from(flag.last_line < line);
        flag.last_line = line;
        true
    }

    pub fn into_counts(self) -> FlagCounts {
        let options = self.options.into_iter();
        let flags = options.filter_map(|(option, flag)| Some((option, flag?.lines)));
        FlagCounts {
            lines: self.lines,
            lines_by_flag: flags.collect(),
        }
    }
}
