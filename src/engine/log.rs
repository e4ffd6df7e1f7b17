//! A log as a report holds it, with the marks, folds and extents of findings that the explorer draws over its lines.

use std::ops::{ControlFlow, Range, RangeInclusive};
use std::sync::Arc;

use super::run_cache::RunCache;
use crate::buffer::blocks::Block;
use crate::buffer::{Buffer, Lines};
use crate::history::Runs;
use crate::line::{Envelope, LogText};
use crate::model::{
    DiagnosedJob, Diagnosis, Finding, Fold, Headline, Job, LogId, NestedStep, Role, Span, Status,
    Step,
};
use crate::rules::{Hits, Rules, ScannedLog, ScannedLogs, Wording};
use crate::source::LogActivity;
use crate::source::junit::XmlLine;
use crate::text::duration;
use crate::text::redraw::Overwritten;

/// How many of the findings that start above a line are checked for one that contains it.
const DEEPEST_NESTING: usize = 8;

const DEEPEST_STEP: usize = 3;
/// A step of fewer lines is not worth a fold.
const SHORTEST_STEP: u64 = 3;
/// Repeats at most this many lines apart are one fold.
const REPEAT_GAP: u64 = 3;

pub struct Log {
    pub source: String,
    pub buffer: Arc<Buffer>,
    /// The text that rules read: `buffer`, or a copy with the same line numbers in which a console's damage is undone.
    pub repaired: Arc<Buffer>,
    /// The error, if that copy could not be made.
    pub repair_error: Option<String>,
    /// See `LogEntry::xml_lines`.
    pub xml_lines: Arc<[XmlLine]>,
    pub envelope: Envelope,
    pub overwritten: Arc<Overwritten>,
    pub provider: &'static str,
    pub activity: LogActivity,
    /// The number of lines when the report was made.
    pub lines: u64,
    pub rules: Arc<Rules>,
    pub hits: Arc<Hits>,
    /// Set for a recorded run, unless its scan is under way.
    pub cache: Option<Arc<RunCache>>,
    /// Passing steps, groups and repeats, outermost level first. The folds of one level are in order and disjoint.
    pub folds: Vec<Vec<Fold>>,
    /// Sorted by first line.
    pub extents: Vec<FindingExtent>,
    /// The headline of every error and warning, in order.
    pub marks: Vec<MarkedLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MarkedLine {
    pub line: u64,
    pub role: Role,
}

/// Lines that belong to a finding.
#[derive(Clone)]
pub struct FindingExtent {
    pub first: u64,
    pub last: u64,
    pub role: Role,
    /// The name of the source file that the lines may quote.
    pub file: Option<String>,
}

impl Log {
    pub fn wording(&self) -> &Wording {
        self.rules.wording()
    }

    /// Whether this is a recorded run whose cache stands in for its lines.
    pub fn is_only_cached(&self) -> bool {
        self.activity == LogActivity::Deferred && self.cache.is_some()
    }

    /// Whether all of the log, and of what the scan kept of it, could be read.
    pub fn is_intact(&self) -> bool {
        let read_error = self.buffer.read_error().or(self.hits.read_error());
        read_error.is_none() && self.repair_error.is_none()
    }

    /// The visible text of one line. To read many, keep a `Lines` instead.
    pub fn text(&self, line: u64) -> String {
        let mut lines = Lines::new(self.buffer.clone());
        let mut text = String::new();
        self.envelope.text(lines.get(line), &mut text);
        text
    }

    /// The innermost finding around a line.
    pub fn extent_at(&self, line: u64) -> Option<&FindingExtent> {
        let started = self.extents.partition_point(|extent| extent.first <= line);
        let mut nearest = self.extents[..started].iter().rev().take(DEEPEST_NESTING);
        nearest.find(|extent| line <= extent.last)
    }

    /// The role of the finding whose headline is `line`.
    pub fn mark_at(&self, line: u64) -> Option<Role> {
        let position = self.marks.binary_search_by_key(&line, |mark| mark.line);
        Some(self.marks[position.ok()?].role)
    }

    pub fn marks_in(&self, lines: Range<u64>) -> &[MarkedLine] {
        let first = self.marks.partition_point(|mark| mark.line < lines.start);
        let rest = &self.marks[first..];
        &rest[..rest.partition_point(|mark| mark.line < lines.end)]
    }

    /// The most severe mark in some lines. The first wins a tie.
    pub fn worst_mark(&self, lines: Range<u64>) -> Option<MarkedLine> {
        let marks = self.marks_in(lines);
        let worst = marks.iter().map(|mark| mark.role).min()?;
        marks.iter().copied().find(|mark| mark.role == worst)
    }

    pub fn starts_finding(&self, line: u64) -> bool {
        let first_line = |extent: &FindingExtent| extent.first;
        self.extents.binary_search_by_key(&line, first_line).is_ok()
    }

    /// The current number of lines. A live log is ahead of its report.
    pub fn lines_now(&self) -> u64 {
        self.buffer.extent().lines()
    }

    /// Extends a span that reaches the report's last line over all lines that arrive later.
    pub fn with_later_lines(&self, span: Span) -> Span {
        if span.last < self.lines {
            return span;
        }
        Span {
            last: Span::FAR,
            ..span
        }
    }

    /// Runs `map` on each block of a span, and `reduce` on each result with the number of the block's first line.
    pub fn scan<T: Send>(
        &self,
        span: Span,
        map: impl Fn(&Block) -> T + Sync,
        reduce: impl FnMut(u64, T) -> ControlFlow<()>,
    ) {
        let mut lines = Lines::new(self.buffer.clone());
        let range = span.first..=span.last;
        lines.scan(range, || (), |(), block| map(block), reduce);
    }
}

impl ScannedLogs for Vec<Log> {
    fn scanned(&self, log: LogId) -> ScannedLog<'_> {
        self[log].scanned(log)
    }
}

/// For a job that has no other log.
impl ScannedLogs for Log {
    fn scanned(&self, _: LogId) -> ScannedLog<'_> {
        let text = LogText {
            buffer: &self.repaired,
            envelope: &self.envelope,
            overwritten: &self.overwritten,
        };
        let hits = &self.hits;
        ScannedLog { text, hits }
    }
}

/// The folds that a diagnosis adds to one log.
#[derive(Clone, Default)]
struct NewFolds {
    /// Passing steps, by depth.
    steps: [Vec<Fold>; DEEPEST_STEP],
    repeats: Vec<Fold>,
}

/// Marks each log's findings and other headlines, lists their extents, and folds passing steps and repeats.
pub fn annotate(logs: &mut [Log], runs: &Runs, outside_jobs: &[Diagnosis]) {
    let jobs = runs.iter().flat_map(|run| &run.jobs);
    let mut folds = vec![NewFolds::default(); logs.len()];
    for job in jobs.clone() {
        fold_passing_steps(job, &mut folds);
    }
    let unattributed = outside_jobs
        .iter()
        .flat_map(|diagnosis| &diagnosis.findings);
    for finding in jobs.clone().flat_map(shown).chain(unattributed) {
        mark_finding(finding, logs);
        let repeats = &mut folds[finding.extent.log].repeats;
        repeats.extend(repeat_folds(finding));
    }
    let diagnoses = jobs.map(|job| &job.diagnosis).chain(outside_jobs);
    for headline in diagnoses.flat_map(|diagnosis| diagnosis.headlines.iter()) {
        let Headline { log, line, role } = *headline;
        logs[log].marks.push(MarkedLine { line, role });
    }
    for (log, folds) in logs.iter_mut().zip(folds) {
        put_in_order(log, folds);
    }
}

/// The findings to mark. Guesses are marked only if the cause is a guess too.
fn shown(job: &DiagnosedJob) -> impl Iterator<Item = &Finding> {
    let is_guessing = job.cause().is_some_and(|cause| cause.guess);
    job.findings()
        .iter()
        .filter(move |finding| is_guessing || !finding.guess)
}

fn fold_passing_steps(job: &Job, folds: &mut [NewFolds]) {
    for NestedStep { step, depth } in Step::walk_with_depths(&job.steps) {
        let Some(span) = step.span else {
            continue;
        };
        if depth >= DEEPEST_STEP || step.status != Status::Passed || span.lines() < SHORTEST_STEP {
            continue;
        }
        let summary = match step.seconds {
            Some(seconds) => format!("✓ {} · {}", step.name, duration(seconds)),
            None => format!("✓ {}", step.name),
        };
        folds[span.log].steps[depth].push(Fold {
            first: span.first,
            last: span.last,
            summary,
        });
    }
}

pub(super) fn mark_finding(finding: &Finding, logs: &mut [Log]) {
    let Finding { line, role, .. } = *finding;
    let marks = &mut logs[finding.extent.log].marks;
    marks.push(MarkedLine { line, role });
    let file = finding.location.as_ref().map(|place| place.file_name());
    for span in finding.extents() {
        logs[span.log].extents.push(FindingExtent {
            first: span.first,
            last: span.last,
            role,
            file: file.map(str::to_owned),
        });
    }
}

fn put_in_order(log: &mut Log, new: NewFolds) {
    let mut levels = Vec::from(new.steps);
    levels.append(&mut log.folds);
    levels.push(redrawn_folds(log));
    levels.push(new.repeats);
    for level in &mut levels {
        level.sort_by_key(|fold| fold.first);
        level.dedup_by(|later, earlier| later.first <= earlier.last);
    }
    log.folds = levels;
    // Ranking may have changed a finding's role, so its own mark, which was added first, wins over its headline's.
    log.marks.sort_by_key(|mark| mark.line);
    log.marks.dedup_by_key(|mark| mark.line);
    log.extents.sort_by_key(|extent| extent.first);
}

fn redrawn_folds(log: &Log) -> Vec<Fold> {
    let fold = |run: RangeInclusive<u64>| Fold {
        first: *run.start(),
        last: *run.end(),
        summary: "redrawn".to_owned(),
    };
    log.overwritten.runs().map(fold).collect()
}

/// Folds the repeats below an error.
fn repeat_folds(finding: &Finding) -> Vec<Fold> {
    if finding.role > Role::Error {
        return Vec::new();
    }
    let mut below: Vec<Span> = finding.repeats.iter().map(|repeat| repeat.extent).collect();
    below.retain(|span| span.log == finding.extent.log && span.first > finding.line);
    below
        .chunk_by(|earlier, later| later.first <= earlier.last + REPEAT_GAP)
        .filter_map(|adjacent| repeat_fold(finding, adjacent))
        .collect()
}

fn repeat_fold(finding: &Finding, adjacent: &[Span]) -> Option<Fold> {
    let first = adjacent.first()?.first;
    let mut last = adjacent.last()?.last;
    let mut count = adjacent.len() as u64;
    let is_inside = first <= finding.extent.last;
    // The extent holds more repeats than are listed.
    if is_inside && last < finding.extent.last {
        last = finding.extent.last;
        count = finding.count - 1;
    }
    if last <= first {
        return None;
    }
    let summary = if is_inside {
        format!("{count} more of this {} error", finding.kind.word())
    } else if count == 1 {
        format!("the error of line {} again", finding.line)
    } else {
        format!("the error of line {}, {count} more times", finding.line)
    };
    Some(Fold {
        first,
        last,
        summary,
    })
}
