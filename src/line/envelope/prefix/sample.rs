//! Some lines split into columns of tokens, and the leading columns that may be their prefix.

use std::cell::OnceCell;

use super::words::{self, LevelSpelling};
use crate::line::token::{self, PrefixToken, TokenKind};

const MOST_COLUMNS: usize = 20;
/// The fewest lines that make a stretch.
pub const SHORTEST_STRETCH: usize = 5;
/// The text after a prefix must start in this many different ways to count as other programs' output.
pub const LEAST_VARIETY: usize = 3;

pub struct TokenRow<'a> {
    pub text: &'a [u8],
    pub tokens: Vec<PrefixToken>,
}

impl<'a> TokenRow<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let tokens = Vec::with_capacity(MOST_COLUMNS);
        Self { text, tokens }
    }

    /// The kind of the token in `column`. Tokens are read on demand.
    pub fn kind_of(&mut self, column: usize) -> Option<TokenKind> {
        while self.tokens.len() <= column {
            let end = self.tokens.last().map_or(0, |token| token.bytes.end);
            self.tokens.push(token::next(self.text, end)?);
        }
        Some(self.tokens[column].kind)
    }

    pub fn value(&self, column: usize) -> &'a [u8] {
        &self.text[self.tokens[column].inner()]
    }

    pub fn is_indented(&self) -> bool {
        self.tokens[0].follows_blank
    }

    /// The text up to the end of `column`.
    pub fn through(&self, column: usize) -> &'a [u8] {
        &self.text[..self.tokens[column].bytes.end]
    }
}

/// Rows that start with the same kinds of token.
pub struct Sample<'a> {
    pub rows: Vec<TokenRow<'a>>,
    pub columns: Vec<TokenKind>,
    /// Whether each column holds a level. Every candidate asks this of every column.
    levels: [OnceCell<bool>; MOST_COLUMNS],
}

impl<'a> Sample<'a> {
    /// Samples the longest run of token kinds that at least `fewest` of the lines start with, which must be most of them.
    pub fn common_start(lines: &[&'a str], fewest: usize) -> Self {
        let mut rows: Vec<TokenRow> = lines
            .iter()
            .map(|line| TokenRow::new(line.as_bytes()))
            .collect();
        let mut columns = Vec::new();
        while columns.len() < MOST_COLUMNS {
            let column = columns.len();
            let kinds = Vec::from_iter(rows.iter_mut().filter_map(|row| row.kind_of(column)));
            let is_common =
                |kind: &&TokenKind| kinds.iter().filter(|other| other == kind).count() >= fewest;
            let Some(&kind) = kinds.iter().find(is_common) else {
                break;
            };
            rows.retain_mut(|row| row.kind_of(column) == Some(kind));
            columns.push(kind);
        }
        let levels = Default::default();
        Self {
            rows,
            columns,
            levels,
        }
    }

    pub fn all(&self, test: impl Fn(&TokenRow) -> bool) -> bool {
        self.rows.iter().all(test)
    }

    pub fn most(&self, test: impl Fn(&TokenRow) -> bool) -> bool {
        2 * self.rows.iter().filter(|row| test(row)).count() > self.rows.len()
    }

    pub fn is_constant(&self, column: usize) -> bool {
        self.all(|row| row.value(column) == self.rows[0].value(column))
    }

    pub fn is_level(&self, column: usize) -> bool {
        *self.levels[column].get_or_init(|| self.most(|row| words::is_level(row.value(column))))
    }

    pub fn is_error_or_warning(&self, column: usize) -> bool {
        self.most(|row| words::level_label(row.value(column)).is_some())
    }

    pub fn is_one_byte(&self, column: usize) -> bool {
        self.all(|row| row.value(column).len() == 1)
    }

    pub fn may_be_name(&self, column: usize) -> bool {
        self.most(|row| words::may_be_name(row.value(column)))
    }

    pub fn follows_channel(&self, column: usize) -> bool {
        column > 0 && self.is_channel(column - 1)
    }

    pub fn is_channel(&self, column: usize) -> bool {
        self.all(|row| words::is_channel(row.value(column)))
    }

    /// Whether a file's name and a line number start in this column.
    pub fn is_source_location(&self, column: usize) -> bool {
        let is_file = |row: &TokenRow| row.value(column).contains(&b'.');
        let is_numbered = |row: &TokenRow| matches!(row.value(column + 1), [b'0'..=b'9', ..]);
        match self.columns[column..] {
            // Matches: "main.c:12"
            [
                TokenKind::Word,
                TokenKind::Symbol(b':'),
                TokenKind::Number | TokenKind::Group(_),
                ..,
            ] => self.most(is_file),
            // Matches: "main.c(12)"
            [TokenKind::Word, TokenKind::Group(b'('), ..] => {
                self.most(|row| is_file(row) && is_numbered(row))
            }
            _ => false,
        }
    }
}

/// How much of the log has the prefix. Less coverage needs more evidence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    WholeLog,
    Stretch,
    /// A stretch with an empty line on each side.
    Paragraph,
}

/// The leading columns of a sample, which may be its prefix.
pub struct PrefixCandidate<'a> {
    pub sample: &'a Sample<'a>,
    /// Never empty.
    pub columns: &'a [TokenKind],
    pub coverage: Coverage,
}

impl PrefixCandidate<'_> {
    pub fn length(&self) -> usize {
        self.columns.len()
    }

    pub fn last_column(&self) -> usize {
        self.length() - 1
    }

    pub fn last_kind(&self) -> TokenKind {
        self.columns[self.last_column()]
    }

    pub fn covers_whole_log(&self) -> bool {
        self.coverage == Coverage::WholeLog
    }

    pub fn clock_column(&self) -> Option<usize> {
        self.columns
            .iter()
            .position(|&kind| kind == TokenKind::Clock)
    }

    pub fn has_clock(&self) -> bool {
        self.clock_column().is_some()
    }

    pub fn is_before_clock(&self, column: usize) -> bool {
        self.clock_column().is_some_and(|clock| column < clock)
    }

    pub fn level_column(&self) -> Option<usize> {
        // Before a clock, a word such as `ERROR` only tells stderr from stdout.
        let first = self.clock_column().unwrap_or(0);
        (first..self.length()).find(|&column| self.sample.is_level(column))
    }

    /// How most rows spell a level that has no column of its own.
    pub fn loose_level(&self) -> Option<LevelSpelling> {
        if self.level_column().is_some() {
            return None;
        }
        let last = self.last_column();
        let is_on_most = |spelling: LevelSpelling, test: fn(&[u8]) -> bool| {
            let has_level = |row: &TokenRow| spelling.level_in(row.through(last)).is_some_and(test);
            self.sample.most(has_level)
        };
        let is_any = |_: &[u8]| true;
        // A single letter may be anything, such as the `F` of `stdout F`. So it is taken for a level only if most rows
        // have one below a warning.
        let is_quiet = |level: &[u8]| words::level_label(level).is_none();
        if is_on_most(LevelSpelling::Word, is_any) {
            Some(LevelSpelling::Word)
        } else if !self.has_clock() {
            None
        } else if is_on_most(LevelSpelling::DatedInitial, is_any) {
            Some(LevelSpelling::DatedInitial)
        } else if is_on_most(LevelSpelling::Initial, is_quiet) {
            Some(LevelSpelling::Initial)
        } else {
            None
        }
    }

    /// The text after the candidate in `row`, with its leading blanks.
    pub fn rest_of<'r>(&self, row: &TokenRow<'r>) -> &'r [u8] {
        &row.text[row.tokens[self.last_column()].bytes.end..]
    }

    fn rests(&self) -> impl Iterator<Item = &[u8]> {
        self.sample.rows.iter().map(|row| self.rest_of(row))
    }

    /// The fewest blanks after the candidate, among the rows that have more text.
    pub fn gap(&self) -> usize {
        let rests = self.rests().filter(|rest| !rest.is_empty());
        rests.map(leading_blanks).min().unwrap_or(1)
    }

    /// In how many different ways the text after the candidate starts.
    pub fn variety(&self) -> usize {
        variety(self.rests())
    }

    /// Whether some row is blank or indented after the candidate. An envelope prefixes such lines, but a tool does not.
    pub fn has_margins(&self) -> bool {
        let gap = self.gap();
        self.rests()
            .any(|rest| rest.is_empty() || leading_blanks(rest) > gap)
    }

    /// As `has_margins`, but a blank row counts only if its words also stand before some text. A line such as
    /// `Retrying...` has the shape of a name, and is no blank line of a stream.
    pub fn has_margins_in_stream(&self) -> bool {
        let gap = self.gap();
        self.sample.rows.iter().any(|row| match self.rest_of(row) {
            [] => self.has_text_after_words_of(row),
            rest => leading_blanks(rest) > gap,
        })
    }

    fn has_text_after_words_of(&self, blank: &TokenRow) -> bool {
        let rows = self.sample.rows.iter();
        let mut with_text = rows.filter(|row| !self.rest_of(row).is_empty());
        with_text.any(|row| self.have_same_words(row, blank))
    }

    fn have_same_words(&self, one: &TokenRow, other: &TokenRow) -> bool {
        let mut words =
            (0..self.length()).filter(|&column| self.columns[column] == TokenKind::Word);
        words.all(|column| one.value(column) == other.value(column))
    }
}

pub fn leading_blanks(text: &[u8]) -> usize {
    text.len() - text.trim_ascii_start().len()
}

/// How many different starts some texts have.
pub fn variety<'a>(texts: impl Iterator<Item = &'a [u8]>) -> usize {
    let mut starts: Vec<&[u8]> = texts.map(start_of).collect();
    starts.sort_unstable();
    starts.dedup();
    starts.len()
}

/// A text's first word, or else its first byte. Numbers are all alike, and so are paths.
fn start_of(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii_start();
    let letters = text.iter().take_while(|byte| byte.is_ascii_alphabetic());
    let (word, rest) = text.split_at(letters.count());
    if matches!(rest, [b'/' | b'\\' | b'_', ..]) {
        return b"/";
    }
    if !word.is_empty() {
        return word;
    }
    match text {
        [] => text,
        [b'0'..=b'9', ..] => b"0",
        _ => &text[..1],
    }
}
