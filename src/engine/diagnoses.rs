//! Diagnoses every job of a report, on all cores, each against its passing run.

use std::collections::HashMap;
use std::sync::Arc;

use super::job_cache::{JobCache, JobState, refresh};
use super::log::Log;
use super::recorded::read_job;
use super::run_cache::Part;
use super::scan::Scan;
use crate::buffer::pool;
use crate::diagnose::{Baseline, Resumption, diagnose, diagnose_from};
use crate::history::{Cell, Runs};
use crate::line::Position;
use crate::model::{DiagnosedJob, Diagnosis, Job, LogId, Status, StatusFrom};
use crate::rules::{JobText, Rules, ScannedLog, ScannedLogs};

/// Caches the last report's diagnoses, so that only the jobs that have changed are read again.
#[derive(Default)]
pub struct Diagnoser {
    diagnoses: HashMap<DiagnosisKey, Diagnosis>,
    /// By the first line of each job that may still grow.
    resumptions: HashMap<Position, Box<JobResumptions>>,
    baselines: JobCache<JobState, Baseline>,
    hidden_stops: HiddenStops,
}

/// A followed file has no verdict once its build seems over, and is running again if it then grows. Its hits are read
/// differently in each case.
struct JobResumptions {
    running: Resumption,
    not_running: Resumption,
}

impl JobResumptions {
    fn new(is_growing: bool) -> Self {
        Self {
            running: Resumption::new(is_growing),
            not_running: Resumption::new(is_growing),
        }
    }

    fn of(&mut self, job: &Job) -> &mut Resumption {
        match job.status {
            Status::Running => &mut self.running,
            _ => &mut self.not_running,
        }
    }
}

/// All that a diagnosis depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct DiagnosisKey {
    job: JobState,
    passing_run: Option<JobState>,
}

impl Diagnoser {
    /// Returns the diagnosed runs, and the diagnoses of text outside all jobs. `is_cached` keeps them for the next
    /// report.
    pub fn diagnose(
        &mut self,
        logs: &Vec<Log>,
        runs: Runs<Job>,
        rules: &Rules,
        is_cached: bool,
    ) -> (Runs, Vec<Diagnosis>) {
        let placeholder_jobs = placeholder_jobs(logs, &runs);
        let mut tasks = Vec::new();
        for (cell, job) in runs.cells() {
            tasks.push((job, passing_run(&runs, cell)));
        }
        tasks.extend(placeholder_jobs.iter().map(|job| (job, None)));

        let passing_runs = tasks.iter().filter_map(|&(_, passing_run)| passing_run);
        let keyed = passing_runs.map(|job| (JobState::of(logs, job), job));
        refresh(&mut self.baselines, keyed, |job| {
            read_job(logs, job, Part::Baseline, (), |text| {
                Baseline::read(text, rules)
            })
        });

        let mut earlier = std::mem::take(&mut self.resumptions);
        let with_resumptions = |(job, passing_run)| {
            let start = growing_start(logs, job).filter(|_| is_cached);
            let growing = start.map(|start| {
                let new = || Box::new(JobResumptions::new(true));
                (start, earlier.remove(&start).unwrap_or_else(new))
            });
            (job, passing_run, growing)
        };
        let tasks = tasks.into_iter().map(with_resumptions).collect();
        let results = pool::map(tasks, |(job, passing_run, mut growing)| {
            let key = DiagnosisKey {
                job: JobState::of(logs, job),
                passing_run: passing_run.map(|job| JobState::of(logs, job)),
            };
            let resumptions = match &mut growing {
                Some((_, resumptions)) => resumptions,
                None => &mut JobResumptions::new(false),
            };
            let diagnosis = self.diagnosis_of(logs, job, rules, &key, resumptions);
            (key, diagnosis, growing)
        });
        self.diagnoses.clear();
        let mut diagnoses = results.into_iter().map(|(key, diagnosis, growing)| {
            if is_cached {
                self.diagnoses.insert(key, diagnosis.clone());
            }
            self.resumptions.extend(growing);
            diagnosis
        });
        let mut runs = runs.diagnosed(|job| {
            let diagnosis = diagnoses.next().unwrap_or_default();
            with_settled_status(DiagnosedJob { job, diagnosis })
        });
        let mut outside_jobs: Vec<Diagnosis> = diagnoses.collect();
        // The list may have taken over the room of all results.
        outside_jobs.shrink_to_fit();
        self.hidden_stops.fail_stopped_jobs(logs, &mut runs, rules);
        (runs, outside_jobs)
    }

    fn diagnosis_of(
        &self,
        logs: &Vec<Log>,
        job: &Job,
        rules: &Rules,
        key: &DiagnosisKey,
        resumptions: &mut JobResumptions,
    ) -> Diagnosis {
        if let Some(known) = self.diagnoses.get(key) {
            return known.clone();
        }
        let passing_run = key.passing_run.as_ref();
        let baseline = passing_run.map(|state| &*self.baselines[state]);
        let excused = baseline.map(Baseline::checksum).unwrap_or_default();
        let read = |text: JobText| diagnose_from(resumptions.of(job), text, rules, baseline);
        read_job(logs, job, Part::Diagnosis, excused, read)
    }
}

/// The first line of a job that may get more lines.
fn growing_start(logs: &[Log], job: &Job) -> Option<Position> {
    let last = job.spans.last()?;
    let log = &logs[last.log];
    let may_grow =
        !log.buffer.is_closed() && (job.status == Status::Running || last.last >= log.lines);
    may_grow.then(|| Position::start_of(job.spans[0]))
}

/// A job for each log's text that belongs to no job, so that the rules can read it.
fn placeholder_jobs(logs: &[Log], runs: &Runs<Job>) -> Vec<Job> {
    let mut jobs = Vec::new();
    for (log, Log { lines, .. }) in logs.iter().enumerate() {
        let spans = runs.outside_jobs(log, *lines);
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

/// The run to compare a job with. A passing run only affects ranking, so only a job that may have failed needs one.
fn passing_run(runs: &Runs<Job>, cell: Cell) -> Option<&Job> {
    if !matches!(runs.at(cell).status, Status::Failed | Status::Unknown) {
        return None;
    }
    runs.job(runs.passing_run_of(cell)?)
}

/// Gives a status to a job with no verdict, and withdraws a pass in which too few tests ran.
fn with_settled_status(mut diagnosed: DiagnosedJob) -> DiagnosedJob {
    let ran_too_few = diagnosed.ran_too_few();
    let DiagnosedJob { job, diagnosis } = &mut diagnosed;
    if diagnosis.stopped {
        infer_status(job, Status::Failed);
    } else if job.status == Status::Passed && ran_too_few {
        infer_status(job, Status::Unknown);
        job.note = Some("not every chosen test ran, so this rerun is no pass".into());
    }
    diagnosed
}

fn infer_status(job: &mut Job, status: Status) {
    job.status = status;
    job.status_from = StatusFrom::Inferred;
}

/// A checkout's rules may hide findings, but must not hide that a build was stopped. So a job that they leave without a
/// verdict is diagnosed again without them.
#[derive(Default)]
struct HiddenStops {
    scans: TrustedScans,
    was_stopped: JobCache<JobState, bool>,
}

impl HiddenStops {
    fn fail_stopped_jobs(&mut self, logs: &[Log], runs: &mut Runs, rules: &Rules) {
        let Some(checkout) = rules.checkout() else {
            return;
        };
        let trusted = rules.trusted();
        let undecided = undecided_jobs(runs);
        let jobs = undecided.iter().map(|(_, job)| job);
        self.scans.catch_up(logs, jobs.clone(), trusted);
        let keyed = jobs.map(|job| (JobState::of(logs, job), job));
        refresh(&mut self.was_stopped, keyed, |job| {
            let logs = &self.scans;
            diagnose(JobText { job, logs }, trusted, None).stopped
        });

        for (cell, job) in undecided {
            let was_stopped = self.was_stopped.get(&JobState::of(logs, &job));
            if was_stopped.is_some_and(|was_stopped| **was_stopped) {
                let job = &mut runs.at_mut(cell).job;
                infer_status(job, Status::Failed);
                job.note = Some(format!("{} hides what stopped it.", checkout.path));
            }
        }
    }
}

/// Copies of the jobs with no verdict.
fn undecided_jobs(runs: &Runs) -> Vec<(Cell, Job)> {
    let undecided = runs
        .cells()
        .filter(|(_, job)| job.status == Status::Unknown);
    undecided
        .map(|(cell, job)| (cell, job.job.clone()))
        .collect()
}

/// Scans that were made without the checkout's rules.
#[derive(Default)]
struct TrustedScans(HashMap<LogId, Scan>);

impl TrustedScans {
    fn catch_up<'a>(&mut self, logs: &[Log], jobs: impl Iterator<Item = &'a Job>, rules: &Rules) {
        for job in jobs {
            for log in job.spans.iter().map(|span| span.log).chain([job.log]) {
                let new_scan = || Scan::new(log, Arc::clone(&logs[log].buffer));
                self.0.entry(log).or_insert_with(new_scan);
            }
        }
        let behind = self.0.values_mut().filter(|scan| scan.is_behind());
        pool::map(behind.collect(), |scan| scan.advance(Some(rules), u64::MAX));
    }
}

impl ScannedLogs for TrustedScans {
    fn scanned(&self, log: LogId) -> ScannedLog<'_> {
        self.0[&log].scanned()
    }
}
