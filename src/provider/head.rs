//! The start of a log, and how strongly it shows a provider's marks.

use memchr::memmem;

use crate::line::Envelope;

/// How many bytes at the start of a log are searched for providers' marks.
pub const HEAD_BYTES: usize = 256 * 1024;

/// How many lines are the top of a log. A wrapper or a scheduler may print a few before the banner.
const TOP_LINES: usize = 10;

/// Kinds of evidence, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    /// A single line, which any log might quote.
    Mention,
    /// The CI's own marks, on two lines or more.
    Marks,
    /// A pasted report's marks on two lines or more. These outrank the marks of the logs that the report quotes.
    Report,
    /// An opening mark at the top of the log.
    Banner,
}

#[derive(Clone, Copy, Debug)]
pub struct Strength {
    pub grade: Grade,
    /// The offset of the first line of the evidence.
    offset: usize,
}

impl Strength {
    /// Within a grade the earlier evidence wins, because a log starts before anything that it quotes.
    pub fn beats(self, other: Self) -> bool {
        if self.grade == other.grade {
            self.offset < other.offset
        } else {
            self.grade > other.grade
        }
    }
}

/// A kind of line that a provider prints.
#[derive(Clone, Copy)]
pub enum LogMark {
    /// The visible text starts with this.
    Start(&'static str),
    /// The raw line holds this.
    Anywhere(&'static str),
    /// The raw line holds the word, and its visible text passes the test.
    Text(&'static str, fn(&str) -> bool),
    /// The raw line holds the word, and passes the test.
    Raw(&'static str, fn(&[u8]) -> bool),
    /// Like `Text`, for the line that ends a log. If text follows and no other mark is found, the line is only a
    /// quotation.
    Verdict(&'static str, fn(&str) -> bool),
}

impl LogMark {
    fn word(self) -> &'static str {
        match self {
            Self::Start(word)
            | Self::Anywhere(word)
            | Self::Text(word, _)
            | Self::Raw(word, _)
            | Self::Verdict(word, _) => word,
        }
    }
}

/// The lines by which a provider is known.
pub struct LogMarks {
    /// Lines that start a log or a step. In the top lines, such a line is a banner.
    pub opening: &'static [LogMark],
    /// Lines that only come later, such as a verdict.
    pub later: &'static [LogMark],
    /// Lines too common to identify the provider alone. They count only as a second line of evidence.
    pub supporting: &'static [LogMark],
}

pub struct LogHead<'a> {
    bytes: &'a [u8],
    /// Where the top lines end.
    top_end: usize,
    pub envelope: Envelope,
}

impl<'a> LogHead<'a> {
    pub fn of_log(bytes: &'a [u8]) -> Self {
        let bytes = &bytes[..bytes.len().min(HEAD_BYTES)];
        Self::new(bytes, Envelope::detect(bytes))
    }

    pub fn new(bytes: &'a [u8], envelope: Envelope) -> Self {
        let last_newline = memchr::memchr_iter(b'\n', bytes).nth(TOP_LINES - 1);
        Self {
            bytes,
            top_end: last_newline.unwrap_or(bytes.len()),
            envelope,
        }
    }

    /// The head cut down to its top lines.
    pub fn top(&self) -> Self {
        Self {
            bytes: &self.bytes[..self.top_end],
            top_end: self.top_end,
            envelope: self.envelope.clone(),
        }
    }

    pub fn has(&self, mark: LogMark) -> bool {
        self.find(mark, 0).is_some()
    }

    pub fn strength(&self, marks: &LogMarks) -> Option<Strength> {
        let opening = self.first_of(marks.opening);
        if let Some(offset) = opening
            && offset < self.top_end
        {
            return Some(Strength {
                grade: Grade::Banner,
                offset,
            });
        }

        let later = self.first_of(marks.later);
        let offset = [opening, later].into_iter().flatten().min()?;
        let mut all_marks = marks
            .opening
            .iter()
            .chain(marks.later)
            .chain(marks.supporting);
        let grade = if all_marks.any(|&mark| self.has_on_other_line(mark, offset)) {
            Grade::Marks
        } else if self.is_quoted_verdict(marks, offset) {
            return None;
        } else {
            Grade::Mention
        };
        Some(Strength { grade, offset })
    }

    /// Like `strength`, for a pasted report that quotes logs.
    pub fn report_strength(&self, marks: &LogMarks) -> Option<Strength> {
        let mut strength = self.strength(marks)?;
        if strength.grade == Grade::Marks {
            strength.grade = Grade::Report;
        }
        Some(strength)
    }

    /// Whether the line that starts at `offset` is a verdict, and the log goes on after it.
    fn is_quoted_verdict(&self, marks: &LogMarks, offset: usize) -> bool {
        let is_verdict = |&mark: &LogMark| {
            matches!(mark, LogMark::Verdict(..)) && self.find(mark, offset).is_some()
        };
        let mut text = String::new();
        let has_text = |raw: &[u8]| {
            self.envelope.text(raw, &mut text);
            !text.trim().is_empty()
        };
        let rest = &self.bytes[self.line_end(offset)..];
        marks.later.iter().any(is_verdict) && rest.split(|&byte| byte == b'\n').any(has_text)
    }

    fn first_of(&self, marks: &[LogMark]) -> Option<usize> {
        marks.iter().filter_map(|&mark| self.find(mark, 0)).min()
    }

    /// Whether `mark` is on any line but the one that starts at `offset`.
    fn has_on_other_line(&self, mark: LogMark, offset: usize) -> bool {
        match self.find(mark, 0) {
            Some(first) if first == offset => self.find(mark, self.line_end(first)).is_some(),
            Some(_) => true,
            None => false,
        }
    }

    /// The offset of the first line with `mark`. The search starts at `from`, which is a line's start or end. Each line
    /// is tested once, however often it holds the word.
    fn find(&self, mark: LogMark, mut from: usize) -> Option<usize> {
        let finder = memmem::Finder::new(mark.word());
        let mut text = String::new();
        loop {
            let word_start = from + finder.find(&self.bytes[from..])?;
            let start = self.line_start(word_start);
            let end = self.line_end(word_start);
            if self.line_has(mark, &self.bytes[start..end], &mut text) {
                return Some(start);
            }
            from = end;
        }
    }

    /// Tests a line that holds the mark's word. `text` is scratch space.
    fn line_has(&self, mark: LogMark, raw: &[u8], text: &mut String) -> bool {
        match mark {
            LogMark::Anywhere(_) => true,
            LogMark::Raw(_, test) => test(raw),
            LogMark::Start(word) => {
                self.envelope.tagged_text(raw, text);
                text.starts_with(word)
            }
            LogMark::Text(_, test) | LogMark::Verdict(_, test) => {
                self.envelope.tagged_text(raw, text);
                test(text)
            }
        }
    }

    fn line_start(&self, offset: usize) -> usize {
        memchr::memrchr(b'\n', &self.bytes[..offset]).map_or(0, |newline| newline + 1)
    }

    fn line_end(&self, offset: usize) -> usize {
        match memchr::memchr(b'\n', &self.bytes[offset..]) {
            Some(length) => offset + length,
            None => self.bytes.len(),
        }
    }
}
