//! The view of one log. Rows are never numbered globally: the view keeps its top line and row, and walks from there.

mod folds;
mod highlight;
mod rows;
mod view;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use crate::buffer::Lines;
use crate::engine::{Log, Report};
use crate::model::{Job, Role, Span};
use crate::search::{Search, SearchPattern};
use crate::tui::actions::Direction;
use crate::tui::syntax::SnippetHighlighter;
use crate::tui::theme::Theme;

pub use folds::ViewItem;
pub use highlight::location_in;
pub use view::{ScreenRow, View};

/// How many of its last bytes are read to show a line that is redrawn with `\r`.
pub const TAIL: u64 = 4096;

/// The user's choices of how lines are shown.
#[derive(Clone, Copy, Default)]
pub struct DisplayOptions {
    pub wrap: bool,
    pub stamps: bool,
    /// Paths and symbols are not shortened.
    pub unshortened: bool,
    pub raw: bool,
    pub unfolded: bool,
    /// The view is not clipped to the job.
    pub whole_file: bool,
}

/// The size of the log pane's text, without the gutter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TextSize {
    pub columns: usize,
    pub rows: usize,
}

impl TextSize {
    /// A view is never given a smaller size.
    pub const SMALLEST: Self = Self {
        columns: 4,
        rows: 1,
    };
}

/// Which of a log's lines are shown.
#[derive(Clone, Copy)]
pub enum ShownLines<'a> {
    All,
    /// The lines of one job, in order.
    Job(&'a [Span]),
    /// A search's hits in a span, each with its context lines.
    Filter {
        search: &'a Search,
        within: Span,
        context_lines: u64,
    },
}

/// A pattern whose matches keep a colour of their own.
pub struct Highlight {
    pub text: String,
    pub pattern: Arc<SearchPattern>,
    /// For `Theme::of_highlight`.
    pub colour: usize,
}

/// Everything besides its own position and folds that a view needs to show its log. Borrowed from the state.
pub struct ViewContext<'a> {
    pub report: &'a Report,
    pub log: &'a Log,
    pub display: DisplayOptions,
    pub shown_lines: ShownLines<'a>,
    /// The pattern whose matches are highlighted.
    pub pattern: Option<&'a SearchPattern>,
    pub highlights: &'a [Highlight],
    pub snippets: &'a SnippetHighlighter,
    /// The selected job, whose steps show which errors were harmless.
    pub job: Option<&'a Job>,
    pub theme: &'a Theme,
    pub theme_without_red: &'a Theme,
    pub size: TextSize,
}

impl ViewContext<'_> {
    /// The theme for the error on a line. One in a step or a job that passed is not red.
    pub fn theme_at(&self, line: u64) -> &Theme {
        let role = self.log.extent_at(line).map(|extent| extent.role);
        let has_passed = self
            .job
            .is_some_and(|job| job.has_passed_at(self.log.id, line));
        if has_passed && role != Some(Role::Cause) {
            return self.theme_without_red;
        }
        self.theme
    }

    pub fn is_filtered(&self) -> bool {
        matches!(self.shown_lines, ShownLines::Filter { .. })
    }

    /// The first shown line at or after `line`. Going back, the last at or before `line`.
    pub fn nearest_shown(&self, line: u64, direction: Direction) -> Option<u64> {
        let last = self.log.lines_now();
        let line = direction.pick(line, line.min(last));
        let nearest = match self.shown_lines {
            ShownLines::All => line,
            ShownLines::Job(spans) => self.nearest_in(spans, line, direction)?,
            ShownLines::Filter {
                search,
                within,
                context_lines,
            } => {
                let around_hit =
                    self.around_nearest_hit(search, within, context_lines, line, direction)?;
                let nearest = direction.pick(line.max(around_hit.first), line.min(around_hit.last));
                if !around_hit.holds(within.log, nearest) {
                    return None;
                }
                nearest
            }
        };
        if !(1..=last).contains(&nearest) {
            return None;
        }
        Some(nearest)
    }

    fn nearest_in(&self, spans: &[Span], line: u64, direction: Direction) -> Option<u64> {
        let last_of = |span: &Span| self.log.with_later_lines(*span).last;
        let has_lines = |span: &&Span| span.lines() > 0;
        match direction {
            Direction::Forward => {
                let ended = spans.partition_point(|span| last_of(span) < line);
                let next = spans[ended..].iter().find(has_lines)?;
                Some(line.max(next.first))
            }
            Direction::Back => {
                let started = spans.partition_point(|span| span.first <= line);
                let previous = spans[..started].iter().rfind(has_lines)?;
                Some(line.min(last_of(previous)))
            }
        }
    }

    /// The span of the nearest hit and its context lines that contains `line` or lies beyond it.
    fn around_nearest_hit(
        &self,
        search: &Search,
        within: Span,
        context_lines: u64,
        line: u64,
        direction: Direction,
    ) -> Option<Span> {
        let hit = match direction {
            Direction::Forward => {
                let first = line.saturating_sub(context_lines).max(within.first);
                search.nth(self.report, Span { first, ..within }, 0)?
            }
            Direction::Back => {
                let last = (line + context_lines).min(within.last);
                search.last_so_far(self.report, Span { last, ..within })?
            }
        };
        Some(within.within_reach(hit, context_lines))
    }

    pub fn scrollable_lines(&self) -> Range<u64> {
        let end = self.log.lines_now() + 1;
        if let ShownLines::Job(_) = self.shown_lines
            && let Some(first) = self.nearest_shown(1, Direction::Forward)
            && let Some(last) = self.nearest_shown(end, Direction::Back)
        {
            return first..last + 1;
        }
        1..end
    }
}

/// Reads a log's lines by number. Reading only fills a cache, so it needs no `&mut`.
pub struct LogReader {
    lines: RefCell<Lines>,
}

impl LogReader {
    pub fn new(log: &Log) -> Self {
        let lines = Lines::new(log.buffer.clone()).into();
        Self { lines }
    }

    pub fn is_of(&self, log: &Log) -> bool {
        Arc::ptr_eq(self.lines.borrow().buffer(), &log.buffer)
    }

    /// `read` must not use this reader.
    pub fn with_raw<T>(&self, line: u64, read: impl FnOnce(&[u8]) -> T) -> T {
        read(self.lines.borrow_mut().get(line))
    }

    /// The byte range of a whole line in the buffer.
    pub fn bytes(&self, line: u64) -> Range<u64> {
        self.lines.borrow_mut().range(line)
    }

    /// The visible text of a line.
    pub fn text(&self, log: &Log, line: u64) -> String {
        let mut text = String::new();
        self.with_raw(line, |raw| log.envelope.text(raw, &mut text));
        text
    }

    /// The visible text of a line's last bytes.
    pub fn latest_text(&self, log: &Log, line: u64) -> String {
        let bytes = self.bytes(line);
        if bytes.end - bytes.start <= TAIL {
            return self.text(log, line);
        }
        let tail = log.buffer.read(bytes.end - TAIL, TAIL as usize);
        let mut text = String::new();
        log.envelope.text(&tail, &mut text);
        text
    }
}
