//! Diagnoses every job of a report, on all cores, each against its passing run.

use std::collections::HashMap;
use std::sync::Arc;

use super::Cell;
use super::arrange::one_log;
use super::job_cache::{ByJob, JobState, read_changed};
use super::report::Report;
use super::scan::Scan;
use crate::buffer::pool;
use crate::diagnose::{Baseline, Diagnosis, Headline, diagnose};
use crate::model::{Job, LogId, Status, StatusFrom};
use crate::rules::{JobText, Logs, Rules, ScannedLog};
use crate::source::Activity;

/// What the last report found, so that only the jobs that have changed are read again.
#[derive(Default)]
pub struct Diagnoses {
    diagnoses: HashMap<Question, Diagnosis>,
    baselines: ByJob<Baseline>,
}

/// All that a diagnosis depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    job: JobState,
    is_quiet: bool,
    passing_run: Option<JobState>,
}

/// A job to diagnose.
struct Task<'a> {
    job: &'a Job,
    passing_run: Option<&'a Job>,
}

struct Answer {
    question: Question,
    diagnosis: Diagnosis,
}

impl Diagnoses {
    /// Fills in the findings of a report, and returns their headlines. With `remember`, another report will follow.
    pub fn complete(
        &mut self,
        report: &mut Report,
        rules: &Rules,
        remember: bool,
    ) -> Vec<Headline> {
        let cells: Vec<Cell> = report.cells().map(|(cell, _)| cell).collect();
        let stand_ins = stand_ins(report);
        let mut tasks = Vec::new();
        for (cell, job) in report.cells() {
            let passing_run = passing_run(report, cell, job);
            tasks.push(Task { job, passing_run });
        }
        for job in &stand_ins {
            let passing_run = None;
            tasks.push(Task { job, passing_run });
        }

        let passing_runs = tasks.iter().filter_map(|task| task.passing_run);
        self.baselines = read_changed(report, passing_runs, &self.baselines, |text| {
            Baseline::of(text, rules)
        });
        let answers = pool::map(tasks, |task| self.answer(report, rules, &task));
        self.diagnoses.clear();
        let mut headlines = Vec::new();
        for (index, answer) in answers.into_iter().enumerate() {
            let mut diagnosis = answer.diagnosis;
            let is_quiet = answer.question.is_quiet;
            if remember {
                self.diagnoses.insert(answer.question, diagnosis.clone());
            }
            headlines.append(&mut diagnosis.headlines);
            match cells.get(index) {
                Some(cell) => {
                    let job = &mut report.runs[cell.run].jobs[cell.job];
                    apply(diagnosis, is_quiet, job);
                }
                None => report.unattributed.append(&mut diagnosis.findings),
            }
        }
        headlines
    }

    fn answer(&self, report: &Report, rules: &Rules, task: &Task) -> Answer {
        let question = Question {
            job: JobState::of(report, task.job),
            is_quiet: report.logs[task.job.log].activity == Activity::Quiet,
            passing_run: task.passing_run.map(|job| JobState::of(report, job)),
        };
        if let Some(known) = self.diagnoses.get(&question) {
            let diagnosis = known.clone();
            return Answer {
                question,
                diagnosis,
            };
        }

        let passing_run = question.passing_run.as_ref();
        let baseline = passing_run.map(|state| &*self.baselines[state]);
        let text = report.text_of(task.job);
        let mut diagnosis = diagnose(text, rules, baseline);
        if seems_to_run(task.job, &diagnosis, question.is_quiet) {
            let mut job = task.job.clone();
            one_log::set_running(&mut job);
            diagnosis = diagnose(JobText { job: &job, ..text }, rules, None);
        }
        Answer {
            question,
            diagnosis,
        }
    }
}

/// Text that belongs to no job is read as if it were one.
fn stand_ins(report: &Report) -> Vec<Job> {
    let mut jobs = Vec::new();
    for log in 0..report.logs.len() {
        let spans = report.outside_jobs(log);
        if !spans.is_empty() {
            jobs.push(Job {
                log,
                spans,
                status: Status::Skipped,
                ..Job::default()
            });
        }
    }
    jobs
}

/// Only a job that may have failed has a ranking for a passing run to change.
fn passing_run<'a>(report: &'a Report, cell: Cell, job: &Job) -> Option<&'a Job> {
    if !matches!(job.status, Status::Failed | Status::Unknown) {
        return None;
    }
    report.job(report.passing_run_of(cell)?)
}

/// A followed file that has gone quiet is still running, unless it shows that something stopped it.
fn seems_to_run(job: &Job, diagnosis: &Diagnosis, is_quiet: bool) -> bool {
    is_quiet && job.status == Status::Unknown && !diagnosis.stopped
}

fn apply(diagnosis: Diagnosis, is_quiet: bool, job: &mut Job) {
    if diagnosis.stopped {
        job.status = Status::Failed;
        job.status_from = StatusFrom::Inferred;
    } else if seems_to_run(job, &diagnosis, is_quiet) {
        one_log::set_running(job);
    }
    job.findings = diagnosis.findings;
    job.script = diagnosis.script;
    job.muted = diagnosis.muted;
    job.tests = diagnosis.tests;
    job.cause_missing = diagnosis.cause_missing;
    job.omitted = diagnosis.omitted;
    job.unlisted = diagnosis.unlisted;
    if job.status == Status::Passed && job.ran_too_few() {
        job.status = Status::Unknown;
        job.status_from = StatusFrom::Inferred;
        job.note = Some("not every chosen test ran, so this rerun is no pass".into());
    }
}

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
