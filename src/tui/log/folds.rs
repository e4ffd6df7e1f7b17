//! Which lines are one row. Steps and groups come with the report; runs of like lines are found when they are seen.

use std::collections::{HashMap, HashSet};

use ratatui::text::{Line, Span};

use super::Lens;
use crate::analysis::words::count;
use crate::buffer::Lines;
use crate::diagnose::folds::{self, Class};
use crate::source::Activity;
use crate::text::inert;
use crate::tui::theme;

/// Lines are classed a page at a time, and a run is never followed far over a page's edge, so the work for a row
/// is bounded however long the run is.
const PAGE: u64 = 512;
const OVER_THE_EDGE: u64 = 48;
const MOST_PAGES: usize = 512;
/// How much of a line tells its class.
const START: usize = 420;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    /// The level and position of one of the log's folds.
    Listed(usize, usize),
    Run(Class),
}

/// A line, or a closed fold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub first: u64,
    pub last: u64,
    pub fold: Option<Fold>,
}

impl Item {
    pub fn line(line: u64) -> Self {
        Self {
            first: line,
            last: line,
            fold: None,
        }
    }

    pub fn holds(self, line: u64) -> bool {
        (self.first..=self.last).contains(&line)
    }

    fn key(self) -> (u64, Option<usize>) {
        (
            self.first,
            if let Some(Fold::Listed(level, _)) = self.fold {
                Some(level)
            } else {
                None
            },
        )
    }
}

#[derive(Default)]
pub struct Folds {
    /// The folds that are not as `Display::unfolded` says.
    exceptions: HashSet<(u64, Option<usize>)>,
    pages: HashMap<u64, Vec<Class>>,
}

impl Folds {
    pub fn refresh(&mut self) {
        self.pages.clear();
    }

    fn is_closed(&self, lens: &Lens, fold: Item) -> bool {
        lens.display.unfolded == self.exceptions.contains(&fold.key())
    }

    fn flip(&mut self, fold: Item) {
        if !self.exceptions.remove(&fold.key()) {
            self.exceptions.insert(fold.key());
        }
    }

    pub fn item(&mut self, lens: &Lens, lines: &mut Lines, line: u64) -> Item {
        if lens.display.raw || lens.display.unfolded && self.exceptions.is_empty() {
            return Item::line(line);
        }
        let listed = listed(lens, line).find(|&fold| self.is_closed(lens, fold));
        listed
            .or_else(|| {
                self.run(lens, lines, line)
                    .filter(|&fold| self.is_closed(lens, fold))
            })
            .unwrap_or(Item::line(line))
    }

    pub fn reveal(&mut self, lens: &Lens, lines: &mut Lines, line: u64) {
        while let fold @ Item { fold: Some(_), .. } = self.item(lens, lines, line) {
            self.flip(fold);
        }
    }

    /// Returns the first line of the fold that it opened or closed.
    pub fn toggle(&mut self, lens: &Lens, lines: &mut Lines, line: u64) -> Option<u64> {
        let closed = Some(self.item(lens, lines, line)).filter(|item| item.fold.is_some());
        let fold = closed
            .or_else(|| self.run(lens, lines, line))
            .or_else(|| listed(lens, line).last())?;
        self.flip(fold);
        // A step's opening group would be one more closed row with the same name.
        let inner = self.item(lens, lines, fold.first);
        if closed.is_some() && inner.fold.is_some() && inner.last == fold.last {
            self.flip(inner);
        }
        Some(fold.first)
    }

    fn class(&mut self, lens: &Lens, lines: &mut Lines, line: u64) -> Class {
        // What a live build is doing now stays in sight.
        let extent = lens.log.buffer.extent();
        let end = if lens.log.activity == Activity::Finished {
            extent.next.line
        } else {
            extent.lines()
        };
        if line == 0 || line >= end {
            return Class::Other;
        }
        if self.pages.len() > MOST_PAGES {
            self.pages.clear();
        }
        let (page, at) = (
            self.pages.entry(line / PAGE).or_default(),
            (line % PAGE) as usize,
        );
        if at >= page.len() {
            let first = line / PAGE * PAGE + page.len().saturating_sub(1) as u64;
            page.pop();
            classify(lens, lines, first..end.min((line / PAGE + 1) * PAGE), page);
        }
        page[at]
    }

    fn run(&mut self, lens: &Lens, lines: &mut Lines, line: u64) -> Option<Item> {
        let class = self.class(lens, lines, line);
        if class == Class::Other {
            return None;
        }
        let mut joins = |line: u64| class.joins(self.class(lens, lines, line));
        // Whether the run goes on from `line - 1` to `line`.
        let mut goes_on = |line: u64| {
            let is_deep = |joins: &mut dyn FnMut(u64) -> bool| {
                (line - OVER_THE_EDGE..line + OVER_THE_EDGE).all(joins)
            };
            joins(line - 1) && joins(line) && !(line.is_multiple_of(PAGE) && is_deep(&mut joins))
        };
        let (mut first, mut last) = (line, line);
        while goes_on(first) {
            first -= 1;
        }
        while goes_on(last + 1) {
            last += 1;
        }
        let together = if class == Class::Command {
            Class::Progress
        } else {
            class
        };
        if last - first + 1 >= together.shortest_fold() {
            return Some(Item {
                first,
                last,
                fold: Some(Fold::Run(together)),
            });
        }
        (class == Class::Command).then_some(Item {
            fold: Some(Fold::Run(class)),
            ..Item::line(line)
        })
    }
}

/// The log's own folds around a line, outermost first.
fn listed<'a>(lens: &'a Lens, line: u64) -> impl Iterator<Item = Item> + 'a {
    lens.log
        .folds
        .iter()
        .enumerate()
        .filter_map(move |(level, folds)| {
            let at = folds
                .partition_point(|fold| fold.first <= line)
                .checked_sub(1)?;
            Some(Item {
                first: folds[at].first,
                last: folds[at].last,
                fold: Some(Fold::Listed(level, at)),
            })
            .filter(|fold| fold.holds(line))
        })
}

fn classify(lens: &Lens, lines: &mut Lines, range: std::ops::Range<u64>, into: &mut Vec<Class>) {
    let mut read = |line: u64, text: &mut String| {
        let raw = lines.get(line);
        let whole = raw.len() <= START || memchr::memchr(b'\r', &raw[..START]).is_some();
        lens.log.envelope.tagged_text(
            if whole {
                &raw[raw.len().saturating_sub(8 * START)..]
            } else {
                &raw[..START]
            },
            text,
        );
        // A group's title is never part of a run.
        let prefix = if text.starts_with("##[group]") {
            0
        } else {
            text.len() - crate::diagnose::content(text).len()
        };
        text.drain(..prefix);
    };
    let [mut before, mut text, mut after] = [const { String::new() }; 3];
    read(range.start.saturating_sub(1), &mut text);
    read(range.start, &mut after);
    let marks = &lens.log.marks[lens
        .log
        .marks
        .partition_point(|(line, _)| *line < range.start)..];
    let mut marks = marks.iter().peekable();
    for line in range {
        (before, text, after) = (text, after, before);
        read(line + 1, &mut after);
        let class = folds::classify(&before, &text, &after);
        let is_marked = marks.next_if(|(marked, _)| *marked == line).is_some();
        into.push(if is_marked && class != Class::Repeat {
            Class::Other
        } else {
            class
        });
    }
}

pub fn summary(lens: &Lens, lines: &mut Lines, item: Item, fold: Fold) -> Line<'static> {
    let length = item.last - item.first + 1;
    let (title, rest) = match fold {
        Fold::Listed(level, at) => (
            lens.log.folds[level][at].summary.clone(),
            format!(" · {}", count(length, "line")),
        ),
        Fold::Run(class) => {
            let reach = if class == Class::Frame { 40 } else { 2 };
            let ends = (item.first..=item.last)
                .filter(|line| line - item.first < reach || item.last - line < reach);
            let text = |line| {
                let (mut text, raw) = (String::new(), lines.get(line));
                lens.log.envelope.text(
                    if class == Class::Command {
                        raw
                    } else {
                        &raw[..raw.len().min(4 * START)]
                    },
                    &mut text,
                );
                text
            };
            (
                folds::summary(class, length, &ends.map(text).collect::<Vec<_>>()),
                String::new(),
            )
        }
    };
    let title = crate::text::width::clip(
        &inert(&title),
        lens.width
            .saturating_sub(2 + crate::text::width::width(&rest)),
    );
    let (passed, title) = title
        .strip_prefix("✓ ")
        .map_or(("", title.as_str()), |name| ("✓ ", name));
    let spans = [
        ("▸ ", theme::PLACE),
        (passed, theme::GOOD),
        (title, theme::FOLD),
        (&rest, theme::DIM),
    ];
    Line::from_iter(spans.map(|(text, style)| Span::styled(text.to_owned(), style)))
}
