//! Marks each log's findings and other headlines, lists their extents, and folds passing steps and repeats.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use super::MANY_JOBS;
use super::log::{Annotations, FindingExtent, Log, MarkedLine};
use crate::history::{Cell, Runs};
use crate::model::{
    DiagnosedJob, Diagnosis, Finding, Fold, Headline, Job, LogId, NestedStep, Role, Span, Status,
    Step,
};
use crate::text::duration;

const DEEPEST_STEP: usize = 3;
/// A step of fewer lines is not worth a fold.
const SHORTEST_STEP: u64 = 3;
/// Repeats at most this many lines apart are one fold.
const REPEAT_GAP: u64 = 3;

/// Annotates the logs now, or in a long history each one when it is first looked at.
pub fn annotate(logs: &mut [Log], runs: &Runs, outside_jobs: &[Diagnosis]) {
    let annotator = Arc::new(Annotator {
        runs: runs.clone(),
        outside_jobs: outside_jobs.to_vec(),
        cells_by_log: OnceLock::new(),
    });
    let is_long = logs.len() > MANY_JOBS;
    for log in logs {
        if is_long {
            log.annotator = Some(Arc::clone(&annotator));
        } else {
            let groups = std::mem::take(&mut log.groups);
            log.annotations = Box::new(annotator.annotations_of(log, groups)).into();
        }
    }
}

/// Annotates one log at a time.
pub struct Annotator {
    runs: Runs,
    outside_jobs: Vec<Diagnosis>,
    /// Sorted, and built on first use.
    cells_by_log: OnceLock<Vec<(LogId, Cell)>>,
}

impl Annotator {
    pub fn annotations_of(&self, log: &Log, groups: Vec<Fold>) -> Annotations {
        let mut draft = Draft {
            log: log.id,
            ..Draft::default()
        };
        let jobs = self.jobs_in(log.id);
        for job in jobs.clone() {
            draft.fold_passing_steps(job);
        }
        let unattributed = self
            .outside_jobs
            .iter()
            .flat_map(|diagnosis| &diagnosis.findings);
        for finding in jobs.clone().flat_map(shown).chain(unattributed) {
            draft.add_finding(finding);
        }
        for diagnosis in jobs.map(|job| &job.diagnosis).chain(&self.outside_jobs) {
            draft.mark_headlines(diagnosis);
        }
        draft.put_in_order(log, groups)
    }

    /// The jobs that a log mentions or has lines of.
    fn jobs_in(&self, log: LogId) -> impl Iterator<Item = &DiagnosedJob> + Clone {
        let cells = self.cells_by_log.get_or_init(|| cells_by_log(&self.runs));
        let start = cells.partition_point(|&(other, _)| other < log);
        let end = cells.partition_point(|&(other, _)| other <= log);
        cells[start..end]
            .iter()
            .map(|&(_, cell)| self.runs.at(cell))
    }
}

fn cells_by_log(runs: &Runs) -> Vec<(LogId, Cell)> {
    let mut pairs = Vec::new();
    for (cell, job) in runs.cells() {
        pairs.extend(job.logs().map(|log| (log, cell)));
    }
    pairs.sort();
    pairs.dedup();
    pairs.shrink_to_fit();
    pairs
}

/// What the diagnoses add to one log, not yet in order. What is in other logs is passed over.
#[derive(Default)]
struct Draft {
    log: LogId,
    /// Passing steps, by depth.
    steps: [Vec<Fold>; DEEPEST_STEP],
    repeats: Vec<Fold>,
    marks: Vec<MarkedLine>,
    extents: Vec<FindingExtent>,
}

impl Draft {
    fn fold_passing_steps(&mut self, job: &Job) {
        for NestedStep { step, depth } in Step::walk_with_depths(&job.steps) {
            let Some(span) = step.span.filter(|span| span.log == self.log) else {
                continue;
            };
            if depth >= DEEPEST_STEP
                || step.status != Status::Passed
                || span.lines() < SHORTEST_STEP
            {
                continue;
            }
            let summary = match step.seconds {
                Some(seconds) => format!("✓ {} · {}", step.name, duration(seconds)),
                None => format!("✓ {}", step.name),
            };
            self.steps[depth].push(Fold {
                first: span.first,
                last: span.last,
                summary,
            });
        }
    }

    fn add_finding(&mut self, finding: &Finding) {
        let Finding { line, role, .. } = *finding;
        if finding.extent.log == self.log {
            self.marks.push(MarkedLine { line, role });
            self.repeats.extend(repeat_folds(finding));
        }
        let file = finding.location.as_ref().map(|place| place.file_name());
        for span in finding.extents().filter(|span| span.log == self.log) {
            self.extents.push(FindingExtent {
                first: span.first,
                last: span.last,
                role,
                file: file.map(str::to_owned),
            });
        }
    }

    fn mark_headlines(&mut self, diagnosis: &Diagnosis) {
        for &Headline { log, line, role } in diagnosis.headlines.iter() {
            if log == self.log {
                self.marks.push(MarkedLine { line, role });
            }
        }
    }

    fn put_in_order(mut self, log: &Log, groups: Vec<Fold>) -> Annotations {
        let mut levels = Vec::from(self.steps);
        levels.extend([groups, redrawn_folds(log), self.repeats]);
        for level in &mut levels {
            level.sort_by_key(|fold| fold.first);
            level.dedup_by(|later, earlier| later.first <= earlier.last);
        }
        // Ranking may have changed a finding's role, so its own mark, which was added first, wins over its headline's.
        self.marks.sort_by_key(|mark| mark.line);
        self.marks.dedup_by_key(|mark| mark.line);
        self.extents.sort_by_key(|extent| extent.first);
        Annotations {
            folds: levels,
            extents: self.extents,
            marks: self.marks,
        }
    }
}

/// The findings to mark. Guesses are marked only if the cause is a guess too.
fn shown(job: &DiagnosedJob) -> impl Iterator<Item = &Finding> {
    let is_guessing = job.cause().is_some_and(|cause| cause.guess);
    job.findings()
        .iter()
        .filter(move |finding| is_guessing || !finding.guess)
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
