//! Whether the base has a failure too. That tells a person to look away, so it needs proof.

use std::collections::HashMap;

use super::history::Histories;
use super::particulars;
use crate::analysis::{Cell, Report, sightings};
use crate::model::{Finding, Job, Role, Sighting, Status, Target};
use crate::source::Activity;

pub struct Base<'a> {
    report: &'a Report,
    histories: &'a Histories<'a>,
    /// The base's errors, by signature.
    errors: HashMap<u64, Vec<BaseError<'a>>>,
}

struct BaseError<'a> {
    cell: Cell,
    targets: &'a [Target],
}

impl<'a> Base<'a> {
    /// `None` if no base is loaded.
    pub fn new(report: &'a Report, histories: &'a Histories<'a>) -> Option<Self> {
        report.base_name()?;
        let mut errors: HashMap<u64, Vec<BaseError>> = HashMap::new();
        for (cell, job) in report.cells() {
            if report.in_base(cell) != Some(cell) {
                continue;
            }
            let mut add = |signature: u64, targets: &'a [Target]| {
                errors
                    .entry(signature)
                    .or_default()
                    .push(BaseError { cell, targets });
            };
            for finding in &job.findings {
                // The last line before a failure is no error, and two jobs may well share it.
                if job.is_troubled_by(finding) && finding.rule != Finding::LAST_OUTPUT_RULE {
                    add(finding.signature, &finding.targets);
                }
            }
            for result in job.tests.iter().flat_map(|tests| &tests.results) {
                if let Some(signature) = result.signature {
                    add(signature, std::slice::from_ref(&result.id));
                }
            }
            if job.tests.is_none() {
                for unlisted in job.unlisted.iter() {
                    add(unlisted.signature, &[]);
                }
            }
        }
        Some(Self {
            report,
            histories,
            errors,
        })
    }

    /// For the jobs that had the failure last. If it is new in any of them, it is not the base's.
    pub fn has(&self, signature: u64, seen: &[Sighting], target: Option<&Target>) -> Option<bool> {
        let is_of_target = |error: &&BaseError| {
            error.targets.is_empty() || target.is_none_or(|target| error.targets.contains(target))
        };
        let errors = self.errors.get(&signature).into_iter().flatten();
        let failed_in: Vec<Cell> = errors
            .filter(is_of_target)
            .map(|error| error.cell)
            .collect();
        let mut has_same_error = false;
        let mut has_other_error = false;
        for sighting in sightings::in_newest_run(seen) {
            let own_cell = Cell::of(sighting);
            let Some(cell) = self.report.in_base(own_cell) else {
                continue;
            };
            if !failed_in.contains(&cell) {
                if self.got_as_far(cell, sighting, target) {
                    return Some(false);
                }
            } else if particulars::are_all_in(self.report, own_cell, cell, signature, target) {
                has_same_error = true;
            } else {
                has_other_error = true;
            }
        }
        if has_same_error && !has_other_error {
            Some(true)
        } else {
            None
        }
    }

    /// Whether the base's job `cell` got to where a failure was seen, so that it would have had it too.
    fn got_as_far(&self, cell: Cell, sighting: &Sighting, target: Option<&Target>) -> bool {
        if self.histories.has_passed(cell, sighting, target) {
            return true;
        }
        let own_cell = Cell::of(sighting);
        let (Some(base), Some(job)) = (self.report.job(cell), self.report.job(own_cell)) else {
            return false;
        };
        let Some(target) = target else {
            return self.ended_quietly(base);
        };
        if self.report.has_left_out(cell, target) {
            return false;
        }
        if self.histories.has_failed(cell, target) {
            return true;
        }
        let is_test = self.histories.has_failed(own_cell, target);
        if !is_test {
            return self.ended_quietly(base);
        }
        let has_passed_all = self.ended_quietly(base) && has_finished_tests(base);
        has_passed_all || ran_as_many_tests(base, job)
    }

    /// A local build's log states no verdict. It passed if it is all there, and has no error.
    fn ended_quietly(&self, job: &Job) -> bool {
        let log = &self.report.logs[job.log];
        let is_whole =
            log.activity == Activity::Finished && log.lines > 0 && !job.truncated && !job.excerpt;
        let has_error = job
            .findings
            .iter()
            .any(|finding| finding.role != Role::Warning && !finding.guess);
        job.status == Status::Unknown && job.steps.is_empty() && is_whole && !has_error
    }
}

fn has_finished_tests(job: &Job) -> bool {
    let counts = job.tests.as_ref().map(|tests| tests.counts);
    counts.is_some_and(|counts| counts.failed == 0 && counts.passed > Some(0))
}

/// This shows that the base got to a test, where a runner names only those that fail.
fn ran_as_many_tests(base: &Job, job: &Job) -> bool {
    let total = |job: &Job| job.tests.as_ref()?.counts.total();
    match (total(base), total(job)) {
        (Some(in_base), Some(in_job)) => in_base >= in_job,
        _ => false,
    }
}
