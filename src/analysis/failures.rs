//! Errors grouped by signature across jobs and runs, with their histories.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::{Cell, Report};
use crate::model::{Failure, History, Job, Role, Run, Sighting, Status, Step};

/// The explorer also wants the errors of running jobs, as they happen.
pub fn group(report: &Report, with_running: bool) -> Vec<Failure> {
    let (mut failures, mut positions) = (Vec::<Failure>::new(), HashMap::new());
    for (cell, job) in report
        .cells()
        .filter(|(_, job)| with_running || job.status == Status::Failed)
    {
        for (index, finding) in job
            .findings
            .iter()
            .enumerate()
            .filter(|(_, finding)| job.is_troubled_by(finding))
        {
            let at = *positions.entry(finding.signature).or_insert(failures.len());
            if at == failures.len() {
                let (signature, kind, message) =
                    (finding.signature, finding.kind, finding.message.clone());
                failures.push(Failure {
                    signature,
                    kind,
                    message,
                    is_cause: false,
                    history: None,
                    only_on: None,
                    seen: Vec::new(),
                });
            }
            let failure = &mut failures[at];
            if failure.seen.last().is_some_and(|last| last.run < cell.run) {
                failure.message.clone_from(&finding.message);
            }
            failure.is_cause |= finding.role == Role::Cause;
            if failure
                .seen
                .last()
                .is_none_or(|last| (last.run, last.job) != (cell.run, cell.job))
            {
                failure.seen.push(Sighting {
                    run: cell.run,
                    job: cell.job,
                    finding: index,
                    log: finding.extent.log,
                    line: finding.line,
                });
            }
        }
    }
    for failure in &mut failures {
        failure.history = (report.runs.len() > 1).then(|| history(report, failure));
        failure.only_on = only_on(report, failure);
    }
    failures.sort_by_key(|failure| {
        let newest = failure.seen.last().map(|seen| seen.run);
        (
            Reverse(failure.is_cause),
            Reverse(newest),
            Reverse(
                failure
                    .seen
                    .iter()
                    .filter(|seen| Some(seen.run) == newest)
                    .count(),
            ),
        )
    });
    failures
}

fn history(report: &Report, failure: &Failure) -> History {
    let cell_of = |seen: &Sighting| Cell {
        run: seen.run,
        job: seen.job,
    };
    let had = |cell: Cell| failure.seen.binary_search_by_key(&cell, cell_of).is_ok();
    let elsewhere = |seen: &Sighting, run: usize| {
        report
            .counterpart(cell_of(seen), run)
            .and_then(|cell| Some((cell, report.job(cell)?)))
    };
    let newest = report.runs.len() - 1;
    // Whether the job ran in `run`, got past the step that had the failure, and did not have it.
    let cleared = |seen: &Sighting, run: usize| {
        let step = report
            .job(cell_of(seen))
            .and_then(|job| job.steps_at(seen.log, seen.line).pop());
        let passed = |job: &Job| {
            Step::walk(&job.steps).any(|(_, own)| {
                own.status == Status::Passed && step.is_some_and(|step| step.name == own.name)
            })
        };
        elsewhere(seen, run)
            .is_some_and(|(cell, job)| !had(cell) && (job.status == Status::Passed || passed(job)))
    };
    let same_commit = |a: &Run, b: &Run| {
        a.changes == b.changes
            && a.commit
                .as_ref()
                .zip(b.commit.as_ref())
                .is_some_and(|(a, b)| a.starts_with(b.as_str()) || b.starts_with(a.as_str()))
    };
    let passed_on_its_commit = |seen: &Sighting| {
        let mut same =
            (0..=newest).filter(|&run| same_commit(&report.runs[run], &report.runs[seen.run]));
        same.any(|run| elsewhere(seen, run).is_some_and(|(_, job)| job.status == Status::Passed))
    };
    let has_it_again = |seen: &Sighting, after: usize| {
        (after + 1..=newest).any(|run| elsewhere(seen, run).is_some_and(|(cell, _)| had(cell)))
    };

    if failure.seen.iter().any(passed_on_its_commit) {
        History::Flaky
    } else if failure
        .seen
        .iter()
        .all(|seen| (seen.run + 1..=newest).any(|run| cleared(seen, run)))
    {
        History::Fixed
    } else if failure.seen.iter().all(|seen| seen.run != newest) {
        History::Unknown
    } else if failure.seen.iter().all(|seen| seen.run == newest) {
        History::New
    } else if failure
        .seen
        .iter()
        .any(|seen| (seen.run + 1..newest).any(|run| cleared(seen, run) && has_it_again(seen, run)))
    {
        History::Recurring
    } else {
        History::Persistent
    }
}

/// The fewest axes whose values tell the jobs with the failure from the passing cells of the same matrix.
fn only_on(report: &Report, failure: &Failure) -> Option<String> {
    let run = failure.seen.last()?.run;
    let jobs = &report.runs[run].jobs;
    let failing: Vec<_> = failure
        .seen
        .iter()
        .filter(|seen| seen.run == run)
        .map(|seen| &jobs[seen.job])
        .collect();
    let family = |job: &Job| {
        (
            job.name
                .split(['(', '[', '='])
                .next()
                .unwrap_or_default()
                .to_owned(),
            job.axes.len(),
        )
    };
    let own = family(failing[0]);
    let passing: Vec<_> = jobs
        .iter()
        .filter(|job| job.status == Status::Passed && family(job) == own)
        .collect();
    if passing.is_empty() || failing.iter().any(|job| family(job) != own) {
        return None;
    }
    let values = |axis: usize| {
        failing
            .iter()
            .map(|job| job.axes[axis].value.as_str())
            .collect::<BTreeSet<_>>()
    };
    let values: Vec<_> = (0..own.1.min(8)).map(values).collect();
    let mut choices: Vec<Vec<usize>> = (1..1u32 << values.len())
        .map(|bits| {
            (0..values.len())
                .filter(|axis| bits >> axis & 1 == 1)
                .collect()
        })
        .collect();
    choices.sort_by_key(|axes| {
        (
            axes.len(),
            axes.iter().map(|&axis| values[axis].len()).sum::<usize>(),
        )
    });
    let separates = |axes: &Vec<usize>| {
        axes.iter().all(|&axis| values[axis].len() <= 3)
            && !passing.iter().any(|job| {
                axes.iter()
                    .all(|&axis| values[axis].contains(job.axes[axis].value.as_str()))
            })
    };
    let words: Vec<_> = choices
        .into_iter()
        .find(separates)?
        .iter()
        .map(|&axis| Vec::from_iter(values[axis].clone()).join(" or "))
        .collect();
    Some(format!("only on {}", words.join(" with ")))
}

/// Points each job whose cause is missing at a job that failed on one of the same targets and has a cause.
pub fn find_siblings(run: &mut Run) {
    let targets = |job: &Job| {
        job.findings
            .iter()
            .filter_map(|finding| finding.target.clone())
            .collect::<Vec<_>>()
    };
    let explained: Vec<_> = run
        .jobs
        .iter()
        .enumerate()
        .filter(|(_, job)| job.cause().is_some())
        .map(|(at, job)| (at, targets(job)))
        .collect();
    for job in run.jobs.iter_mut().filter(|job| job.cause_missing) {
        // The first target named is the innermost, and so the most telling.
        job.sibling = targets(job)
            .iter()
            .find_map(|own| explained.iter().find(|(_, theirs)| theirs.contains(own)))
            .map(|(at, _)| *at);
    }
}
