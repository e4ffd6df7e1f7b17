//! What the explorer lays over a log's lines: marks, folds and the extents of findings.

use super::{Log, Report, words};
use crate::model::{Finding, Fold, Job, LogId, Role, Status, Step};

const DEEPEST_STEP: usize = 3;

/// Lines that belong to a finding.
#[derive(Clone)]
pub struct Extent {
    pub first: u64,
    pub last: u64,
    pub role: Role,
    /// The name of the file whose source they may quote.
    pub file: Option<String>,
}

/// The findings worth pointing at. A guess is not, beside a sure cause.
fn shown(job: &Job) -> impl Iterator<Item = &Finding> {
    let is_guessing = job.cause().is_some_and(|cause| cause.guess);
    job.findings
        .iter()
        .filter(move |finding| is_guessing || !finding.guess)
}

/// Marks each log's findings and other `hits`, lists their extents, and adds passing steps and repeats to its folds.
pub fn complete(report: &mut Report, hits: impl Iterator<Item = (LogId, u64, Role)>) {
    let Report {
        logs,
        runs,
        unattributed,
        ..
    } = report;
    let mut steps = vec![vec![Vec::new(); DEEPEST_STEP]; logs.len()];
    let mut repeats = vec![Vec::new(); logs.len()];
    for job in runs.iter().flat_map(|run| &run.jobs) {
        for (depth, step) in Step::walk(&job.steps)
            .filter(|(depth, step)| *depth < DEEPEST_STEP && step.status == Status::Passed)
        {
            if let Some(span) = step.span.filter(|span| span.lines() > 2) {
                let time = step
                    .seconds
                    .map(|seconds| format!(" · {}", words::duration(seconds)))
                    .unwrap_or_default();
                steps[span.log][depth].push(Fold {
                    first: span.first,
                    last: span.last,
                    summary: format!("✓ {}{time}", step.name),
                });
            }
        }
    }
    for finding in runs
        .iter()
        .flat_map(|run| &run.jobs)
        .flat_map(shown)
        .chain(&*unattributed)
    {
        logs[finding.extent.log]
            .marks
            .push((finding.line, finding.role));
        let file = finding
            .location
            .as_ref()
            .map(|location| location.file_name().to_owned());
        for span in finding
            .repeats
            .iter()
            .map(|(_, span)| span)
            .chain([&finding.extent])
        {
            logs[span.log].extents.push(Extent {
                first: span.first,
                last: span.last,
                role: finding.role,
                file: file.clone(),
            });
        }
        repeats[finding.extent.log].extend(repeat_folds(finding));
    }
    hits.for_each(|(log, line, role)| logs[log].marks.push((line, role)));
    for ((log, steps), repeats) in logs.iter_mut().zip(steps).zip(repeats) {
        let groups = std::mem::take(&mut log.folds);
        log.folds = steps.into_iter().chain(groups).chain([repeats]).collect();
        for level in &mut log.folds {
            level.sort_by_key(|fold| fold.first);
            level.dedup_by(|later, earlier| later.first <= earlier.last);
        }
        // Ranking may have changed a finding's role, so its own mark wins.
        log.marks.sort_by_key(|(line, _)| *line);
        log.marks.dedup_by_key(|(line, _)| *line);
        log.extents.sort_by_key(|extent| extent.first);
    }
}

fn repeat_folds(finding: &Finding) -> Vec<Fold> {
    let own = finding
        .repeats
        .iter()
        .map(|(_, span)| *span)
        .filter(|span| span.log == finding.extent.log && span.first > finding.line);
    let own: Vec<_> = own.filter(|_| finding.role <= Role::Error).collect();
    let fold = |adjacent: &[crate::model::Span]| {
        let (first, mut last, mut count) = (
            adjacent[0].first,
            adjacent[adjacent.len() - 1].last,
            adjacent.len() as u64,
        );
        if first <= finding.extent.last && last < finding.extent.last {
            (last, count) = (finding.extent.last, finding.count - 1);
        }
        let summary = match count {
            _ if first <= finding.extent.last => {
                format!("{count} more of this {} error", finding.kind.word())
            }
            1 => format!("the error of line {} again", finding.line),
            _ => format!("the error of line {}, {count} more times", finding.line),
        };
        (last > first).then_some(Fold {
            first,
            last,
            summary,
        })
    };
    own.chunk_by(|earlier, later| later.first <= earlier.last + 3)
        .filter_map(fold)
        .collect()
}

impl Log {
    /// The innermost finding around a line.
    pub fn extent_at(&self, line: u64) -> Option<&Extent> {
        let before = &self.extents[..self.extents.partition_point(|extent| extent.first <= line)];
        before
            .iter()
            .rev()
            .take(8)
            .find(|extent| line <= extent.last)
    }

    /// The role of the finding whose headline this is.
    pub fn mark_at(&self, line: u64) -> Option<Role> {
        self.marks
            .binary_search_by_key(&line, |(line, _)| *line)
            .ok()
            .map(|at| self.marks[at].1)
    }
}
