//! Marks each log's findings and other headlines, lists their extents, and folds passing steps and repeats.

use std::ops::{Range, RangeInclusive};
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
    if logs.len() > MANY_JOBS {
        annotate_on_demand(logs, runs, outside_jobs);
        return;
    }
    let jobs: Vec<&DiagnosedJob> = runs.iter().flat_map(|run| &run.jobs).collect();
    let drafts = Drafts::new(0..logs.len(), &jobs, outside_jobs);
    for (log, draft) in logs.iter_mut().zip(drafts.drafts) {
        let groups = std::mem::take(&mut log.groups);
        log.annotations = Box::new(draft.put_in_order(log, groups)).into();
    }
}

fn annotate_on_demand(logs: &mut [Log], runs: &Runs, outside_jobs: &[Diagnosis]) {
    let annotator = Arc::new(Annotator {
        runs: runs.clone(),
        outside_jobs: outside_jobs.to_vec(),
        cells_by_log: OnceLock::new(),
    });
    for log in logs {
        log.annotator = Some(Arc::clone(&annotator));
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
    pub fn annotations_of(&self, log: &Log) -> Annotations {
        let cells = self.cells_by_log.get_or_init(|| cells_by_log(&self.runs));
        let start = cells.partition_point(|&(other, _)| other < log.id);
        let end = cells.partition_point(|&(other, _)| other <= log.id);
        let job_at = |&(_, cell): &(LogId, Cell)| self.runs.at(cell);
        let jobs: Vec<&DiagnosedJob> = cells[start..end].iter().map(job_at).collect();

        let mut drafts = Drafts::new(log.id..log.id + 1, &jobs, &self.outside_jobs);
        let draft = drafts.drafts.remove(0);
        draft.put_in_order(log, log.groups.clone())
    }
}

/// Each log with each job that it mentions or has lines of.
fn cells_by_log(runs: &Runs) -> Vec<(LogId, Cell)> {
    let mut pairs = Vec::new();
    for (cell, job) in runs.cells() {
        pairs.push((job.log, cell));
        let in_others = job.spans.iter().filter(|span| span.log != job.log);
        pairs.extend(in_others.map(|span| (span.log, cell)));
    }
    pairs.sort();
    pairs.dedup();
    pairs
}

/// The drafts of some consecutive logs.
struct Drafts {
    first_log: LogId,
    drafts: Vec<Draft>,
}

impl Drafts {
    fn new(logs: Range<LogId>, jobs: &[&DiagnosedJob], outside_jobs: &[Diagnosis]) -> Self {
        let mut drafts = Self {
            first_log: logs.start,
            drafts: vec![Draft::default(); logs.len()],
        };
        let jobs = jobs.iter().copied();
        for job in jobs.clone() {
            drafts.fold_passing_steps(job);
        }
        let unattributed = outside_jobs
            .iter()
            .flat_map(|diagnosis| &diagnosis.findings);
        for finding in jobs.clone().flat_map(shown).chain(unattributed) {
            drafts.add_finding(finding);
        }
        let diagnoses = jobs.map(|job| &job.diagnosis).chain(outside_jobs);
        for headline in diagnoses.flat_map(|diagnosis| diagnosis.headlines.iter()) {
            let Headline { log, line, role } = *headline;
            if let Some(draft) = drafts.of(log) {
                draft.marks.push(MarkedLine { line, role });
            }
        }
        drafts
    }

    /// `None` for a log that is not among these.
    fn of(&mut self, log: LogId) -> Option<&mut Draft> {
        self.drafts.get_mut(log.checked_sub(self.first_log)?)
    }

    fn fold_passing_steps(&mut self, job: &Job) {
        for NestedStep { step, depth } in Step::walk_with_depths(&job.steps) {
            let Some(span) = step.span else {
                continue;
            };
            if depth >= DEEPEST_STEP
                || step.status != Status::Passed
                || span.lines() < SHORTEST_STEP
            {
                continue;
            }
            let Some(draft) = self.of(span.log) else {
                continue;
            };
            let summary = match step.seconds {
                Some(seconds) => format!("✓ {} · {}", step.name, duration(seconds)),
                None => format!("✓ {}", step.name),
            };
            draft.steps[depth].push(Fold {
                first: span.first,
                last: span.last,
                summary,
            });
        }
    }

    fn add_finding(&mut self, finding: &Finding) {
        let Finding { line, role, .. } = *finding;
        if let Some(draft) = self.of(finding.extent.log) {
            draft.marks.push(MarkedLine { line, role });
            draft.repeats.extend(repeat_folds(finding));
        }
        let file = finding.location.as_ref().map(|place| place.file_name());
        for span in finding.extents() {
            let Some(draft) = self.of(span.log) else {
                continue;
            };
            draft.extents.push(FindingExtent {
                first: span.first,
                last: span.last,
                role,
                file: file.map(str::to_owned),
            });
        }
    }
}

/// What the diagnoses add to one log, not yet in order.
#[derive(Clone, Default)]
struct Draft {
    /// Passing steps, by depth.
    steps: [Vec<Fold>; DEEPEST_STEP],
    repeats: Vec<Fold>,
    marks: Vec<MarkedLine>,
    extents: Vec<FindingExtent>,
}

impl Draft {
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
