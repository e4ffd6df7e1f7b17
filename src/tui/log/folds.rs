//! Folds, and the summary row of a closed one. Steps and groups come from the report. Runs of similar lines are
//! found when they scroll into view.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use ratatui::text::{Line, Span};

use super::{LogReader, ViewContext};
use crate::diagnose::folds::{self, FoldClass, FoldedRun, LineWithNeighbours};
use crate::engine::Log;
use crate::line::Tag;
use crate::source::LogActivity;
use crate::text::count;
use crate::text::width::{fit, width};

/// Lines are classified a page at a time. A run that goes on for `PAGE_OVERLAP` lines on both sides of a page's edge is
/// split there, which bounds the work for a row.
const PAGE: u64 = 512;
const PAGE_OVERLAP: u64 = 48;
/// How many lines above a page are read, to learn whether the page starts inside an aside.
const LOOK_BEHIND: u64 = 48;
const MOST_PAGES: usize = 512;
/// How many bytes of a line are used to classify it.
const CLASSIFIED_BYTES: usize = 420;
const SIGN: &str = "▸ ";
const PASSED: &str = "✓ ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldKind {
    /// A step, group or repeat: `log.folds[level][index]`.
    FromReport {
        level: usize,
        index: usize,
    },
    Run(FoldClass),
}

/// A line, or a closed fold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ViewItem {
    pub first: u64,
    pub last: u64,
    pub fold: Option<FoldKind>,
}

/// Identifies a fold across reports.
#[derive(PartialEq, Eq, Hash)]
struct FoldKey {
    first: u64,
    /// `None` for a run.
    level: Option<usize>,
}

impl ViewItem {
    pub fn line(line: u64) -> Self {
        Self {
            first: line,
            last: line,
            fold: None,
        }
    }

    fn key(self) -> FoldKey {
        let level = match self.fold {
            Some(FoldKind::FromReport { level, .. }) => Some(level),
            _ => None,
        };
        let first = self.first;
        FoldKey { first, level }
    }
}

#[derive(Default)]
pub struct Folds {
    /// The folds whose state differs from the default, `DisplayOptions::unfolded`.
    exceptions: HashSet<FoldKey>,
    /// A cache of the classes of each page's lines.
    pages: RefCell<HashMap<u64, Vec<FoldClass>>>,
}

impl Folds {
    pub fn forget_classes(&mut self) {
        self.pages.get_mut().clear();
    }

    fn is_closed(&self, context: &ViewContext, fold: ViewItem) -> bool {
        let is_exception = self.exceptions.contains(&fold.key());
        if context.display.unfolded {
            is_exception
        } else {
            !is_exception
        }
    }

    fn flip(&mut self, fold: ViewItem) {
        if !self.exceptions.remove(&fold.key()) {
            self.exceptions.insert(fold.key());
        }
    }

    /// The outermost closed fold around a line, or else the line.
    pub fn item(&self, context: &ViewContext, reader: &LogReader, line: u64) -> ViewItem {
        let are_all_open = context.display.unfolded && self.exceptions.is_empty();
        if context.display.raw || are_all_open || context.is_filtered() {
            return ViewItem::line(line);
        }
        let is_closed = |fold: &ViewItem| self.is_closed(context, *fold);
        if let Some(fold) = report_folds_around(context.log, line)
            .into_iter()
            .find(is_closed)
        {
            return fold;
        }
        match self.run(context.log, reader, line) {
            Some(run) if is_closed(&run) => run,
            _ => ViewItem::line(line),
        }
    }

    pub fn reveal(&mut self, context: &ViewContext, reader: &LogReader, line: u64) {
        loop {
            let item = self.item(context, reader, line);
            if item.fold.is_none() {
                return;
            }
            self.flip(item);
        }
    }

    /// Opens or closes the fold at `line`, and returns the fold's first line.
    pub fn toggle(&mut self, context: &ViewContext, reader: &LogReader, line: u64) -> Option<u64> {
        let item = self.item(context, reader, line);
        if item.fold.is_none() {
            let run = self.run(context.log, reader, line);
            let innermost = run.or_else(|| report_folds_around(context.log, line).pop())?;
            self.flip(innermost);
            return Some(innermost.first);
        }
        self.flip(item);
        // Also open a group that fills the step, or it would show as a closed row with the same name.
        let inner = self.item(context, reader, item.first);
        if inner.fold.is_some() && inner.last == item.last {
            self.flip(inner);
        }
        Some(item.first)
    }

    fn class(&self, log: &Log, reader: &LogReader, line: u64) -> FoldClass {
        // A live log's last line is never folded, so the build's current work stays visible.
        let extent = log.buffer.extent();
        let end = match log.activity {
            LogActivity::Finished => extent.next.line,
            _ => extent.lines(),
        };
        if line == 0 || line >= end {
            return FoldClass::Other;
        }
        let mut pages = self.pages.borrow_mut();
        if pages.len() > MOST_PAGES {
            pages.clear();
        }
        let page = pages.entry(line / PAGE).or_default();
        let index = (line % PAGE) as usize;
        if index >= page.len() {
            // The last cached line was classified before the line below it arrived.
            page.pop();
            let start = line - line % PAGE;
            let first_unknown = start + page.len() as u64;
            let page_end = end.min(start + PAGE);
            page.extend(classify(log, reader, first_unknown..page_end));
        }
        page[index]
    }

    /// The run of similar lines around `line`, if the run can be folded.
    fn run(&self, log: &Log, reader: &LogReader, line: u64) -> Option<ViewItem> {
        let class = self.class(log, reader, line);
        if class == FoldClass::Other {
            return None;
        }
        let joins = |line: u64| class.joins(self.class(log, reader, line));
        let is_cut_above = |line: u64| {
            line.is_multiple_of(PAGE) && (line - PAGE_OVERLAP..line + PAGE_OVERLAP).all(joins)
        };
        let joins_line_above = |line: u64| joins(line - 1) && joins(line) && !is_cut_above(line);
        let mut run = ViewItem::line(line);
        while joins_line_above(run.first) {
            run.first -= 1;
        }
        while joins_line_above(run.last + 1) {
            run.last += 1;
        }

        // Every line of the run must give the same item.
        let class_of_run = match self.class(log, reader, run.first) {
            FoldClass::Command => FoldClass::Progress,
            first => first,
        };
        if run.last - run.first + 1 >= class_of_run.shortest_fold(log.wording()) {
            run.fold = Some(FoldKind::Run(class_of_run));
            return Some(run);
        }
        if class != FoldClass::Command {
            return None;
        }
        Some(ViewItem {
            fold: Some(FoldKind::Run(class)),
            ..ViewItem::line(line)
        })
    }

    /// The row that stands for a closed fold.
    pub fn summary_row(
        &self,
        context: &ViewContext,
        reader: &LogReader,
        item: ViewItem,
        fold: FoldKind,
    ) -> Line<'static> {
        let mut length = String::new();
        let title = match fold {
            FoldKind::FromReport { level, index } => {
                length = format!(" · {}", count(item.last - item.first + 1, "line"));
                context.log.folds[level][index].summary.clone()
            }
            FoldKind::Run(class) => self.run_title(context.log, reader, item, class),
        };
        let room = context
            .size
            .columns
            .saturating_sub(width(SIGN) + width(&length));
        let mut title = fit(&title, room);

        let theme = context.theme;
        let mut spans = vec![Span::styled(SIGN, theme.place)];
        if title.starts_with(PASSED) {
            title.drain(..PASSED.len());
            spans.push(Span::styled(PASSED, theme.good));
        }
        spans.push(Span::styled(title, theme.fold));
        spans.push(Span::styled(length, theme.faint));
        Line::from(spans)
    }

    /// The summary of a run of similar lines.
    fn run_title(&self, log: &Log, reader: &LogReader, item: ViewItem, class: FoldClass) -> String {
        let lines_at_each_end = match class {
            FoldClass::Frame | FoldClass::Aside { .. } => 40,
            _ => 2,
        };
        // A command is read whole, since the file that it works on comes last.
        let most_bytes = match class {
            FoldClass::Command => usize::MAX,
            _ => 4 * CLASSIFIED_BYTES,
        };
        let mut run = FoldedRun {
            class,
            lines: item.last - item.first + 1,
            asides: 0,
            ends: Vec::new(),
        };
        for line in item.first..=item.last {
            if matches!(class, FoldClass::Aside { .. })
                && self.class(log, reader, line).starts_aside()
            {
                run.asides += 1;
            }
            if line - item.first < lines_at_each_end || item.last - line < lines_at_each_end {
                run.ends.push(start_of_line(log, reader, line, most_bytes));
            }
        }
        folds::summary(log.wording(), &run)
    }
}

/// The report's folds that contain a line, outermost first.
fn report_folds_around(log: &Log, line: u64) -> Vec<ViewItem> {
    let mut around = Vec::new();
    for (level, folds) in log.folds.iter().enumerate() {
        let started = folds.partition_point(|fold| fold.first <= line);
        if let Some(index) = started.checked_sub(1)
            && line <= folds[index].last
        {
            around.push(ViewItem {
                first: folds[index].first,
                last: folds[index].last,
                fold: Some(FoldKind::FromReport { level, index }),
            });
        }
    }
    around
}

fn classify(log: &Log, reader: &LogReader, lines: Range<u64>) -> Vec<FoldClass> {
    let first = lines.start.saturating_sub(LOOK_BEHIND);
    let mut before = String::new();
    let mut text = text_to_classify(log, reader, first);
    let mut class = FoldClass::Other;
    let mut classes = Vec::new();
    for line in first..lines.end {
        let after = text_to_classify(log, reader, line + 1);
        let around = LineWithNeighbours {
            before: &before,
            text: &text,
            after: &after,
        };
        // A finding's first line ends any aside above it.
        if log.starts_finding(line) {
            class = FoldClass::Other;
        }
        class = folds::classify(log.wording(), class, around);
        if class != FoldClass::Repeat && log.mark_at(line).is_some() {
            class = FoldClass::Other;
        }
        if line >= lines.start {
            classes.push(class);
        }
        before = std::mem::replace(&mut text, after);
    }
    classes
}

/// The start of a line, without its prefixes.
fn text_to_classify(log: &Log, reader: &LogReader, line: u64) -> String {
    let mut text = String::new();
    reader.with_raw(line, |raw| {
        let start = &raw[..raw.len().min(CLASSIFIED_BYTES)];
        // A line that is redrawn with `\r` has its visible text at the end.
        let end = &raw[raw.len().saturating_sub(8 * CLASSIFIED_BYTES)..];
        let sample = if start.contains(&b'\r') { end } else { start };
        log.envelope.tagged_text(sample, &mut text);
    });
    // A group's title keeps its tag, so that it never joins a run.
    let is_group_title =
        Tag::leading(text.as_bytes()).is_some_and(|leading| leading.tag == Tag::Group);
    if !is_group_title {
        let prefixes = text.len() - log.wording().prefixes.content(&text).len();
        text.drain(..prefixes);
    }
    text
}

fn start_of_line(log: &Log, reader: &LogReader, line: u64, most_bytes: usize) -> String {
    let mut text = String::new();
    reader.with_raw(line, |raw| {
        let start = &raw[..raw.len().min(most_bytes)];
        log.envelope.text(start, &mut text);
    });
    text
}
