//! The lines of a finding, and the reader of the lines next to a headline.

use crate::line::{JobLines, Line, LinePart, Prefixes, Stream};
use crate::model::{LogId, Span};

/// How many lines of other streams may come between two lines of one finding.
const MOST_FOREIGN: usize = 200;

/// A line's text without its prefixes, and where it is.
#[derive(Clone)]
pub struct LogLine {
    pub at: LinePart,
    pub text: String,
}

/// The lines of one finding.
pub struct FindingLines {
    /// Never empty.
    pub all: Vec<LogLine>,
    /// The headline's index in `all`.
    pub headline: usize,
    /// The headline comes last, and other tests' lines lie between it and the rest.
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

    /// The lines in the finding's extent.
    pub fn shown(&self) -> &[LogLine] {
        if self.is_headline_apart {
            self.above_headline()
        } else {
            &self.all
        }
    }
}

/// An error in a list, with the list's heading. The latest is kept, so that the next item need not search far.
pub struct ListItem {
    pub log: LogId,
    pub at: LinePart,
    /// The heading was searched with this pattern, in lines of this form. Any other search may end elsewhere.
    pub under: String,
    pub form: LineForm,
    pub heading: Option<LogLine>,
}

/// How a headline was read. The lines next to it are read in the same way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LineForm {
    pub stream: Stream,
    /// The rule matched the headline with its learned wrappings on.
    pub is_wrapped: bool,
    /// The rule matched the headline with its log level on, as in `[ERROR] `.
    pub keeps_level: bool,
    /// How many blanks and `>` a wrapper put before the headline.
    pub margin: usize,
}

/// Reads the lines next to a headline that are in its stream, and strips the same prefixes from them as from it.
pub struct Neighbours<'a, 'job> {
    pub lines: &'a mut JobLines<'job>,
    pub prefixes: &'a Prefixes,
    /// The step's output, which a finding never leaves.
    pub within: Span,
    pub form: LineForm,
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
        let line = self.lines.get(self.within.log, at);
        if !self.form.stream.joins(line.stream) {
            return None;
        }
        let line = without_margin(line, self.prefixes, self.form.margin);
        let text = if self.form.keeps_level {
            line.after_prefixes()
        } else {
            line.content()
        };
        let text = text.trim_end().to_owned();
        Some(LogLine { at, text })
    }
}

/// The length of the leading blanks and `>`, with which a wrapper may quote a line.
pub fn quotation_length(text: &str) -> usize {
    text.len() - text.trim_start_matches([' ', '\t', '>']).len()
}

/// A line without up to `margin` of the blanks and `>` that follow its prefixes.
pub fn without_margin<'a>(line: Line<'a>, prefixes: &Prefixes, margin: usize) -> Line<'a> {
    if margin == 0 {
        return line;
    }
    let rest = line.after_prefixes();
    prefixes.line(&rest[quotation_length(rest).min(margin)..])
}

/// Whether a line is quoted source with a gutter: `  12 | return total;`.
pub fn has_gutter(text: &str) -> bool {
    let is_in_gutter = |character: char| character.is_ascii_digit() || " >+".contains(character);
    text.trim_start_matches(is_in_gutter)
        .starts_with(['|', '│'])
}

/// Whether a line only underlines the source above it: `    ^~~~~`.
pub fn is_underline(text: &str) -> bool {
    text.bytes().all(|byte| b"^~- \t".contains(&byte)) && text.contains(['^', '~'])
}
