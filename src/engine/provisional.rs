//! Looks ahead of a long scan for the cause: at the end of a failing step, or of a log that has no verdict.
//!
//! The finding is provisional. It stays out of every job's diagnosis, so nothing can be concluded from it.

use std::ops::Range;
use std::sync::Arc;

use super::outline::{Outliner, TriggerLines};
use super::report::Report;
use super::{Engine, EngineSettings, ReportKind, annotate};
use crate::buffer::blocks::Block;
use crate::buffer::{Buffer, LineStart, Lines};
use crate::line::Envelope;
use crate::model::{
    Diagnosis, Finding, Job, KnownStatus, LogId, Role, Span, Status, StatusFrom, Step,
};
use crate::provider::{self, LineAndTime, Outline};
use crate::rules::Rules;
use crate::source::{Catalog, CatalogContents, LogEntry};

/// Together, the longest stretches that are tried hold this fraction of the unscanned bytes.
const FRACTION: u64 = 8;
/// Each stretch is this many times as long as the one before, so that little is read twice.
const GROWTH: u64 = 8;
/// A shorter stretch would often miss the first of a build's errors.
const SHORTEST_STRETCH: u64 = 1 << 20;

/// The lines in which a job's cause is expected.
struct Suspect<'a> {
    job: &'a Job,
    span: Span,
    buffer: &'a Arc<Buffer>,
    bytes: Range<u64>,
}

struct ProvisionalCause {
    finding: Finding,
    /// The envelope with which the finding was read. The scan may not have learned it yet.
    envelope: Envelope,
}

impl Engine {
    /// Returns an incomplete report with all lines and the listed jobs' steps, and the provisional cause if there is one.
    pub(super) fn look_ahead(&mut self, contents: &CatalogContents) -> (Report, Option<Finding>) {
        let rules = self.settings.rules.clone().unwrap_or_default();
        let budget = self.progress().bytes_left() / FRACTION;
        let outlines = self.outlines(|log, scan| {
            if scan.is_behind() {
                read_outline(log, &scan.buffer)
            } else {
                scan.outline(Some(rules.trusted()))
            }
        });
        let logs = self.logs(contents);
        let mut report = self.report_on(contents, logs, outlines, ReportKind::Listing);

        let mut finding = None;
        if let Some(cause) = find_cause(&suspects(&report), budget, &rules) {
            report.logs[cause.finding.extent.log].envelope = cause.envelope;
            finding = Some(cause.finding);
        }
        let to_mark = Diagnosis {
            findings: Vec::from_iter(finding.clone()),
            ..Diagnosis::default()
        };
        annotate::annotate(&mut report.logs, &report.runs, &[to_mark]);
        (report, finding)
    }
}

/// Indexes a log and reads its outline, without any rule.
fn read_outline(log: LogId, buffer: &Arc<Buffer>) -> Outline {
    let head = buffer.read(0, provider::HEAD_BYTES);
    let provider::Detected { provider, envelope } = provider::detect(&head);
    let mut outliner = Outliner::new(log, provider, envelope.clone());
    let mut lines = Lines::new(buffer.clone());
    let find = |(): &mut (), block: &Block| TriggerLines::find(provider, block);
    let take = |start: LineStart, triggers| outliner.read_block(start.line, &triggers, &mut lines);
    buffer.advance(LineStart::START, u64::MAX, || (), find, take);

    let line = buffer.extent().lines();
    outliner.catch_up(line + 1, &mut lines);
    let time = envelope.time(lines.get(line));
    outliner.outline(LineAndTime { line, time })
}

/// The job that the user named, or else the newest run's failed jobs, or else its jobs with no verdict.
fn suspects(report: &Report) -> Vec<Suspect<'_>> {
    let mut jobs: Vec<&Job> = Vec::new();
    if report.named.is_some() {
        let named = report.opening().map(|cell| report.runs.at(cell));
        jobs.extend(named.map(|named| &named.job));
    } else if let Some(newest) = report.runs.own().last() {
        jobs.extend(newest.jobs.iter().map(|diagnosed| &diagnosed.job));
    }
    jobs.retain(|job| !job.delegates);
    let mut wanted = Status::Unknown;
    if jobs.iter().any(|job| job.status == Status::Failed) {
        wanted = Status::Failed;
    }
    jobs.retain(|job| job.status == wanted);
    jobs.sort_by_key(|job| job.may_fail);
    let as_suspect = |job| Suspect::of(job, report);
    jobs.into_iter().filter_map(as_suspect).collect()
}

/// Tries ever longer stretches at the end of each suspect, until one shows a cause.
fn find_cause(suspects: &[Suspect], budget: u64, rules: &Arc<Rules>) -> Option<ProvisionalCause> {
    let longest = budget.checked_div(suspects.len() as u64)?;
    let shorter = |length: &u64| Some(length / GROWTH).filter(|&less| less >= SHORTEST_STRETCH);
    let lengths = Vec::from_iter(std::iter::successors(Some(longest), shorter));
    let mut tried = 0;
    for length in lengths.into_iter().rev() {
        let mut longer = suspects.iter().filter(|suspect| suspect.len() > tried);
        if let Some(cause) = longer.find_map(|suspect| suspect.cause_in_last(length, rules)) {
            return Some(cause);
        }
        tried = length;
    }
    None
}

impl<'a> Suspect<'a> {
    /// The output of the job's first failed step, or else the job's last lines.
    fn of(job: &'a Job, report: &'a Report) -> Option<Self> {
        let last_span = job.log_spans().next_back();
        let span = job.failed_steps().find_map(Step::output).or(last_span)?;
        let buffer = &report.logs[span.log].buffer;
        let mut lines = Lines::new(buffer.clone());
        let start = lines.range(span.first).start;
        let after_newline = lines.range(span.last).end + 1;
        let bytes = start..after_newline.min(buffer.len());
        (span.lines() > 0).then_some(Self {
            job,
            span,
            buffer,
            bytes,
        })
    }

    fn len(&self) -> u64 {
        self.bytes.end.saturating_sub(self.bytes.start)
    }

    /// Diagnoses the last `length` bytes as a log of their own. A guess is not worth showing early.
    fn cause_in_last(&self, length: u64, rules: &Arc<Rules>) -> Option<ProvisionalCause> {
        let start = self.bytes.end - length.min(self.len());
        let mut entry = LogEntry {
            buffer: Buffer::part(self.buffer, start..self.bytes.end).into(),
            ..LogEntry::new(0, String::new())
        };
        if self.job.status == Status::Failed {
            Arc::make_mut(&mut entry.job).status = Some(KnownStatus {
                status: Status::Failed,
                from: StatusFrom::Ci,
            });
        }
        let catalog = Catalog::default();
        catalog.add(entry);
        let mut engine = Engine::new(EngineSettings {
            rules: Some(rules.clone()),
            ..EngineSettings::default()
        });
        let report = engine.finish(&catalog).ok()?;

        let cause = report.leading_error(report.opening()?)?;
        let stretch = report.logs.first()?;
        let lines_before = self.span.last.checked_sub(stretch.lines)?;
        let finding = moved_down(cause, self.span.log, lines_before);
        let is_shown = !cause.guess && self.job.holds(self.span.log, finding.line);
        let envelope = stretch.envelope.clone();
        is_shown.then_some(ProvisionalCause { finding, envelope })
    }
}

/// A cause's message, location and lines, as they are numbered in `log`.
fn moved_down(cause: &Finding, log: LogId, lines_before: u64) -> Finding {
    let extent = Span {
        log,
        first: lines_before + cause.extent.first,
        last: lines_before + cause.extent.last,
    };
    Finding {
        role: Role::Cause,
        line: lines_before + cause.line,
        location: cause.location.clone(),
        ..Finding::new(cause.message.clone(), cause.signature, extent)
    }
}
