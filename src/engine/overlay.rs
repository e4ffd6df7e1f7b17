//! What the explorer lays over a log's lines: marks, folds and the extents of findings.

use std::ops::RangeInclusive;

use super::log::{FindingExtent, Log, MarkedLine};
use crate::history::Runs;
use crate::model::{
    DiagnosedJob, Diagnosis, Finding, Fold, Job, NestedStep, Role, Span, Status, Step,
};
use crate::text::duration;

const DEEPEST_STEP: usize = 3;
/// A step of fewer lines is not worth a fold.
const SHORTEST_STEP: u64 = 3;
/// Repeats at most this many lines apart are one fold.
const REPEAT_GAP: u64 = 3;

/// The folds that a diagnosis adds to one log.
#[derive(Clone, Default)]
struct NewFolds {
    /// Passing steps, by depth.
    steps: [Vec<Fold>; DEEPEST_STEP],
    repeats: Vec<Fold>,
}

/// Marks each log's findings and other headlines, lists their extents, and folds passing steps and repeats.
pub fn lay_over(logs: &mut [Log], runs: &Runs, outside_jobs: &[Diagnosis]) {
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
        let marks = &mut logs[headline.log].marks;
        marks.push(MarkedLine {
            line: headline.line,
            role: headline.role,
        });
    }
    for (log, folds) in logs.iter_mut().zip(folds) {
        put_in_order(log, folds);
    }
}

/// The findings worth pointing at. A guess is not, beside a sure cause.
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

fn mark_finding(finding: &Finding, logs: &mut [Log]) {
    let marks = &mut logs[finding.extent.log].marks;
    marks.push(MarkedLine {
        line: finding.line,
        role: finding.role,
    });
    let file = finding.location.as_ref().map(|place| place.file_name());
    for span in finding.extents() {
        logs[span.log].extents.push(FindingExtent {
            first: span.first,
            last: span.last,
            role: finding.role,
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
    // Ranking may have changed a finding's role, so its own mark, which came first, wins.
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
