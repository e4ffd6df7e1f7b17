//! The reader that all pasted reports share.
//!
//! A format is a table of [`Marker`]s. For each line, the first marker that fits the line and the current
//! [`ReportSection`] acts on the [`PastedReport`]. A line that fits no marker is ignored.

use std::borrow::Cow;

use regex_lite::{Captures, Regex};

use crate::model::{Fold, Job, LogId, Run, Span, Status, Step};
use crate::provider::reader::{LineAndTime, NextLine, Outline, OutlineReader, ProviderLine};
use crate::provider::steps::{LogGroups, tidy_name};

/// The most runs, jobs, steps or excerpts that one report can make the reader keep.
pub const MOST_ITEMS: usize = 4096;
/// A table is folded if its last row is at least this many lines below its first.
const SHORTEST_TABLE: u64 = 6;

/// A kind of report. The implementing type holds the state that only this kind needs.
pub trait ReportFormat: Sized + Send + Sync + 'static {
    const MARKERS: &'static [Marker<Self>];

    /// The part of a line that markers are matched against.
    fn text(line: &str) -> Cow<'_, str> {
        line.trim_end().into()
    }

    /// Runs after the marker's action, for every line.
    fn after_line(_: &mut PastedReport<Self>, _: &ProviderLine) {}

    fn outline(report: &PastedReport<Self>, _: LineAndTime) -> Outline {
        report.outline_of_jobs(report.jobs.clone())
    }
}

/// The part of a report that the reader is in. Most formats use only some of these.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReportSection {
    /// Text that belongs to no job.
    Prose,
    /// The report's own lines about one job, such as links or counts of tests.
    JobDetails,
    /// The report's own description of a failure, which stands in for a missing excerpt.
    Summary,
    /// Between an excerpt's heading and its first line.
    AboveExcerpt,
    /// Lines that are quoted from a log.
    Excerpt,
}

/// The sections from an excerpt's heading to its end.
pub const IN_EXCERPT: &[ReportSection] = &[ReportSection::AboveExcerpt, ReportSection::Excerpt];

/// The form of the lines that a marker fits.
#[derive(Clone, Copy)]
pub enum Shape {
    Any,
    Is(&'static str),
    /// Gives the rest of the line as the value.
    Starts(&'static str),
    Ends(&'static str),
    Holds(&'static str),
    Test(fn(&str) -> bool),
    /// Gives the function's result as the value.
    Parse(fn(&str) -> Option<&str>),
    /// Gives the named groups of a regex. Only the first wording whose guard fits is tried.
    Wordings(&'static [GuardedRegex]),
}

/// A cheap guard, and the regex for the lines that pass it.
type GuardedRegex = (Shape, fn() -> &'static Regex);

impl Shape {
    pub fn fits(self, text: &str) -> bool {
        self.parse(text).is_some()
    }

    fn parse(self, text: &str) -> Option<Parsed<'_>> {
        let fits = match self {
            Self::Any => true,
            Self::Is(whole) => text == whole,
            Self::Ends(end) => text.ends_with(end),
            Self::Holds(part) => text.contains(part),
            Self::Test(test) => test(text),
            Self::Starts(start) => return text.strip_prefix(start).map(Parsed::Value),
            Self::Parse(parse) => return parse(text).map(Parsed::Value),
            Self::Wordings(wordings) => {
                let (_, regex) = wordings.iter().find(|(guard, _)| guard.fits(text))?;
                return regex().captures(text).map(Parsed::Groups);
            }
        };
        fits.then_some(Parsed::Value(text))
    }
}

enum Parsed<'a> {
    Value(&'a str),
    Groups(Captures<'a>),
}

/// A line that fits a marker.
pub struct MarkerLine<'a> {
    pub source: &'a ProviderLine<'a>,
    pub span: Span,
    /// The line as `ReportFormat::text` gives it.
    pub text: &'a str,
    parsed: Parsed<'a>,
}

impl<'a> MarkerLine<'a> {
    /// The value that the marker's shape gives, or else the whole text.
    pub fn value(&self) -> &'a str {
        match self.parsed {
            Parsed::Value(value) => value,
            Parsed::Groups(_) => self.text,
        }
    }

    /// A named group of the marker's regex. Empty if the group is absent.
    pub fn group(&self, name: &str) -> &'a str {
        let Parsed::Groups(groups) = &self.parsed else {
            return "";
        };
        groups.name(name).map_or("", |group| group.as_str())
    }
}

type MarkerAction<F> = fn(&mut PastedReport<F>, &MarkerLine);
type Condition<F> = fn(&PastedReport<F>, &ProviderLine) -> bool;

/// A row of a format's table: a kind of line, where it counts, and its effect.
pub struct Marker<F> {
    shape: Shape,
    /// Empty for a marker that applies in every section.
    sections: &'static [ReportSection],
    condition: Condition<F>,
    action: MarkerAction<F>,
    next_section: Option<ReportSection>,
}

/// A marker that runs `action`.
pub const fn on<F>(shape: Shape, action: MarkerAction<F>) -> Marker<F> {
    Marker {
        shape,
        sections: &[],
        condition: |_, _| true,
        action,
        next_section: None,
    }
}

/// A marker that only moves the reader to `section`.
pub const fn enter<F>(shape: Shape, section: ReportSection) -> Marker<F> {
    Marker {
        next_section: Some(section),
        ..on(shape, ignore)
    }
}

impl<F> Marker<F> {
    pub const fn within(self, sections: &'static [ReportSection]) -> Self {
        Self { sections, ..self }
    }

    pub const fn when(self, condition: Condition<F>) -> Self {
        Self { condition, ..self }
    }

    fn parse<'a>(&self, text: &'a str, section: ReportSection) -> Option<Parsed<'a>> {
        if !self.sections.is_empty() && !self.sections.contains(&section) {
            return None;
        }
        self.shape.parse(text)
    }
}

/// The state of a report that is being read.
pub struct PastedReport<F> {
    pub log: LogId,
    pub section: ReportSection,
    pub jobs: Vec<Job>,
    /// Whether a Markdown code fence is open, counting the current line.
    pub in_fence: bool,
    /// The last line before the current one that had text.
    pub previous_text: String,
    pub previous_number: u64,
    pub tables: Tables,
    pub format: F,
}

impl<F: ReportFormat> PastedReport<F> {
    pub fn reader(log: LogId, format: F) -> Box<dyn OutlineReader> {
        Box::new(Self {
            log,
            section: ReportSection::Prose,
            jobs: Vec::new(),
            in_fence: false,
            previous_text: String::new(),
            previous_number: 0,
            tables: Tables::default(),
            format,
        })
    }

    /// Adds a job whose lines will be excerpts.
    pub fn add_job(&mut self, name: &str) -> &mut Job {
        self.jobs.push_mut(excerpted_job(name, self.log))
    }

    /// The outline of a report on one run.
    pub fn outline_of_jobs(&self, jobs: Vec<Job>) -> Outline {
        let run = Run {
            jobs,
            ..Run::default()
        };
        Outline {
            runs: vec![run],
            folds: self.tables.folds(),
            unlisted_steps: 0,
        }
    }
}

impl<F: ReportFormat> OutlineReader for PastedReport<F> {
    fn read(&mut self, line: &ProviderLine) -> NextLine {
        let text = F::text(line.text);
        if text.starts_with("```") {
            self.in_fence = !self.in_fence;
        }
        for marker in F::MARKERS {
            if let Some(parsed) = marker.parse(&text, self.section)
                && (marker.condition)(self, line)
            {
                let matched = MarkerLine {
                    source: line,
                    span: line.span(self.log),
                    text: &text,
                    parsed,
                };
                (marker.action)(self, &matched);
                self.section = marker.next_section.unwrap_or(self.section);
                break;
            }
        }
        F::after_line(self, line);
        if !text.is_empty() {
            text.as_ref().clone_into(&mut self.previous_text);
            self.previous_number = line.number;
        }
        NextLine::Any
    }

    fn outline(&self, end: LineAndTime) -> Outline {
        F::outline(self, end)
    }
}

pub fn ignore<F>(_: &mut PastedReport<F>, _: &MarkerLine) {}

/// The action for text outside the excerpts, where tables are folded.
pub fn read_prose<F>(report: &mut PastedReport<F>, line: &MarkerLine) {
    report.tables.read(line.source);
}

pub fn has_room_for_job<F>(report: &PastedReport<F>, _: &ProviderLine) -> bool {
    report.jobs.len() < MOST_ITEMS
}

/// A job of which a report quotes only parts.
pub fn excerpted_job(name: &str, log: LogId) -> Job {
    Job {
        name: tidy_name(name),
        log,
        excerpt: true,
        ..Job::default()
    }
}

/// The step of an excerpt that so far has only its heading.
pub fn excerpt_step(name: &str, status: Status, heading: Span) -> Step {
    Step {
        name: tidy_name(name),
        status,
        span: Some(heading),
        header: 1,
        ..Step::default()
    }
}

/// Extends the job's last span, and its last step if it has one, to `line`.
pub fn extend_excerpt(job: &mut Job, line: u64) {
    if let Some(span) = job.spans.last_mut() {
        span.last = line;
    }
    if let Some(step) = job.steps.last_mut()
        && let Some(span) = &mut step.span
    {
        span.last = line;
    }
}

/// Folds the rows under each heading in a report's prose, such as a build-time profile.
#[derive(Clone, Default)]
pub struct Tables {
    groups: LogGroups,
    /// The first and last row of the open table.
    rows: Option<(u64, u64)>,
    under_heading: bool,
}

impl Tables {
    fn read(&mut self, line: &ProviderLine) {
        let text = line.text.trim_end();
        let is_row =
            text.starts_with([' ', '|']) || text.starts_with(|first: char| first.is_ascii_digit());
        if is_row && self.under_heading {
            let first = self.rows.map_or(line.number, |(first, _)| first);
            self.rows = Some((first, line.number));
        } else if !text.is_empty() {
            self.end();
            self.under_heading = text.ends_with(':') || text.starts_with(['*', '#']);
        }
    }

    pub fn end(&mut self) {
        self.under_heading = false;
        if let Some((first, last)) = self.rows.take()
            && last - first >= SHORTEST_TABLE
        {
            self.groups.open(first, "table");
            self.groups.close(last);
        }
    }

    pub fn folds(&self) -> Vec<Fold> {
        let mut all = self.clone();
        all.end();
        all.groups.done
    }
}
