//! The lines of a finding, and the reader of the lines next to a headline.

use crate::line::{JobLines, LinePart, Prefixes, Stream};
use crate::model::{LogId, Span};

/// How many lines in other streams may come between two lines of one finding.
const MOST_FOREIGN: usize = 200;

#[derive(Clone)]
pub struct LogLine {
    pub at: LinePart,
    pub text: String,
}

/// The lines of one finding.
pub struct FindingLines {
    /// Never empty.
    pub all: Vec<LogLine>,
    /// The position of the headline.
    pub headline: usize,
    /// The headline is the last of them, and other tests' lines lie between it and the others.
    pub is_headline_apart: bool,
    /// The heading of the list that the finding is an item of.
    pub list_heading: Option<LogLine>,
}

impl FindingLines {
    pub fn new(all: Vec<LogLine>, headline: usize) -> Self {
        Self {
            all,
            headline,
            is_headline_apart: false,
            list_heading: None,
        }
    }

    pub fn headline(&self) -> &LogLine {
        &self.all[self.headline]
    }

    pub fn above_headline(&self) -> &[LogLine] {
        &self.all[..self.headline]
    }

    pub fn below_headline(&self) -> &[LogLine] {
        &self.all[self.headline + 1..]
    }

    pub fn last(&self) -> &LogLine {
        &self.all[self.all.len() - 1]
    }

    /// Those in the finding's extent.
    pub fn shown(&self) -> &[LogLine] {
        if self.is_headline_apart {
            self.above_headline()
        } else {
            &self.all
        }
    }
}

/// An error in a list, with the list's heading.
pub struct ListItem {
    pub log: LogId,
    pub at: LinePart,
    /// The pattern that its heading was sought by.
    pub under: String,
    pub heading: Option<LogLine>,
}

pub struct Neighbours<'a, 'job> {
    pub lines: &'a mut JobLines<'job>,
    pub prefixes: &'a Prefixes,
    /// A finding ends with its step.
    pub within: Span,
    pub stream: Stream,
    /// The rule matched the headline with its level.
    pub keeps_level: bool,
    /// How many blanks and quotation marks a wrapper put before the headline.
    pub margin: usize,
    pub latest_item: &'a mut Option<ListItem>,
}

impl Neighbours<'_, '_> {
    pub fn above(&mut self, mut at: LinePart) -> Option<LogLine> {
        for _ in 0..MOST_FOREIGN {
            at = self.lines.above(self.within, at)?;
            if let Some(line) = self.line_in_stream(at) {
                return Some(line);
            }
        }
        None
    }

    pub fn below(&mut self, mut at: LinePart) -> Option<LogLine> {
        for _ in 0..MOST_FOREIGN {
            at = self.lines.below(self.within, at)?;
            if let Some(line) = self.line_in_stream(at) {
                return Some(line);
            }
        }
        None
    }

    /// The line, unless it is in another stream.
    fn line_in_stream(&mut self, at: LinePart) -> Option<LogLine> {
        let log = self.within.log;
        if !self.stream.joins(self.lines.stream(log, at, self.prefixes)) {
            return None;
        }
        let text = without_margin(self.lines.get(log, at), self.prefixes, self.margin);
        let layers = self.prefixes.peel(text);
        let start = if self.keeps_level {
            layers.prefix
        } else {
            layers.level
        };
        let text = text[start..].trim_end().to_owned();
        Some(LogLine { at, text })
    }
}

/// How many of the blanks and `>` that a wrapper may quote with a text starts with.
pub fn quotation_length(text: &str) -> usize {
    text.len() - text.trim_start_matches([' ', '\t', '>']).len()
}

/// A line without up to `margin` of the blanks and `>` that follow its prefixes.
pub fn without_margin<'a>(text: &'a str, prefixes: &Prefixes, margin: usize) -> &'a str {
    if margin == 0 {
        return text;
    }
    let rest = prefixes.after_prefixes(text);
    &rest[quotation_length(rest).min(margin)..]
}

pub fn has_gutter(text: &str) -> bool {
    let is_in_gutter = |character: char| character.is_ascii_digit() || " >+".contains(character);
    text.trim_start_matches(is_in_gutter)
        .starts_with(['|', '│'])
}

pub fn is_underline(text: &str) -> bool {
    text.bytes().all(|byte| b"^~- \t".contains(&byte)) && text.contains(['^', '~'])
}
