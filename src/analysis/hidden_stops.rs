//! A checkout's rules may hide findings, but not that a build was stopped. So a job that they leave without a verdict
//! is read again without them.

use std::collections::HashMap;
use std::sync::Arc;

use super::job_state::{ByJob, JobState, read_changed};
use super::scan::Scan;
use super::{Cell, Report};
use crate::buffer::pool;
use crate::diagnose::diagnose;
use crate::model::{Job, LogId, Status, StatusFrom};
use crate::rules::{JobText, Logs, Rules, ScannedLog};
use crate::source::Activity;

#[derive(Default)]
pub struct HiddenStops {
    scans: TrustedScans,
    was_stopped: ByJob<bool>,
}

/// Scans that were made without the checkout's rules.
#[derive(Default)]
struct TrustedScans(HashMap<LogId, Scan>);

impl HiddenStops {
    /// Fails the diagnosed jobs of a report whose stop the checkout's rules hid.
    pub fn complete(&mut self, report: &mut Report, rules: &Rules) {
        let Some(checkout) = rules.checkout() else {
            return;
        };
        let trusted = rules.trusted();
        let undecided = undecided_jobs(report);
        let jobs = undecided.iter().map(|(_, job)| job);
        self.scans.catch_up(report, jobs.clone(), trusted);
        let logs = &self.scans;
        self.was_stopped = read_changed(report, jobs, &self.was_stopped, |text| {
            diagnose(
                JobText {
                    job: text.job,
                    logs,
                },
                trusted,
                None,
            )
            .stopped
        });

        for (cell, job) in undecided {
            let was_stopped = self.was_stopped.get(&JobState::of(report, &job));
            if was_stopped.is_some_and(|was_stopped| **was_stopped) {
                let job = &mut report.runs[cell.run].jobs[cell.job];
                job.status = Status::Failed;
                job.status_from = StatusFrom::Inferred;
                job.note = Some(format!("{} hides what stopped it.", checkout.path));
            }
        }
    }
}

/// Copies of the jobs with no verdict. A followed file that has gone quiet only seems to be running.
fn undecided_jobs(report: &Report) -> Vec<(Cell, Job)> {
    let mut jobs = Vec::new();
    for (cell, job) in report.cells() {
        let is_quiet = report.logs[job.log].activity == Activity::Quiet;
        if job.status == Status::Unknown || (job.status == Status::Running && is_quiet) {
            let mut job = job.clone();
            job.status = Status::Unknown;
            jobs.push((cell, job));
        }
    }
    jobs
}

impl TrustedScans {
    fn catch_up<'a>(
        &mut self,
        report: &Report,
        jobs: impl Iterator<Item = &'a Job>,
        rules: &Rules,
    ) {
        for job in jobs {
            for log in job.spans.iter().map(|span| span.log).chain([job.log]) {
                let buffer = &report.logs[log].buffer;
                let new_scan = || Scan::new(log, Arc::clone(buffer));
                self.0.entry(log).or_insert_with(new_scan);
            }
        }
        let behind = self.0.values_mut().filter(|scan| scan.is_behind());
        pool::map(behind.collect(), |scan| scan.advance(Some(rules), u64::MAX));
    }
}

impl Logs for TrustedScans {
    fn scanned(&self, log: LogId) -> ScannedLog<'_> {
        self.0[&log].scanned()
    }
}
