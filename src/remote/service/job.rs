//! A job as a CI lists it, and how jobs are grouped into runs and attempts.

use std::collections::HashMap;

use url::Url;

use super::logs::Ending;
use crate::model::{JobFacts, KnownStatus, Part, RunFacts, Status, StatusFrom};

pub const NOT_STARTED: &str = "This job has not started.";
pub const NEVER_RAN: &str = "This job did not run, so it has no log.";
const MAY_FAIL: &str = "It is allowed to fail.";

/// A job, or one step of a job whose steps have logs of their own.
#[derive(Clone, PartialEq)]
pub struct Job {
    /// Identifies it from one listing to the next.
    pub key: String,
    /// Its page.
    pub source: String,
    pub run: RunFacts,
    /// From 1. Of the jobs of one name in one of a CI's runs, those with the highest are the last tries.
    pub attempt: u64,
    pub facts: JobFacts,
    /// It stands for a check, whose own words take the place of a log.
    pub is_check: bool,
    /// `None` while the job has no log.
    pub log: Option<Url>,
    pub ending: Ending,
    /// What the CI says of its end. It is added to the log, unless that has it.
    pub last_words: Option<String>,
    /// Tells a finished log from any other that had its URL. A log without it is not cached.
    pub edition: Option<String>,
    /// Which of the input's CIs lists it. 0 is the primary one.
    pub connection: usize,
}

impl Job {
    pub fn new(source: String, run: &RunFacts, name: String, status: Status) -> Self {
        let facts = JobFacts {
            name: Some(name),
            status: Some(KnownStatus {
                status,
                from: StatusFrom::Ci,
            }),
            ..JobFacts::default()
        };
        Self {
            key: source.clone(),
            source,
            run: run.clone(),
            attempt: 1,
            facts,
            is_check: false,
            log: None,
            ending: Ending::Usual(&[]),
            last_words: None,
            edition: None,
            connection: 0,
        }
    }

    /// Stands for a run that ended before it had any job, as one with a mistake in its configuration does.
    pub fn for_empty_run(
        page: String,
        run: &RunFacts,
        name: String,
        reason: Option<String>,
    ) -> Self {
        let status = run.verdict.unwrap_or_default();
        let note = match (reason, status) {
            (Some(reason), Status::Failed) => {
                format!("The run failed before it had any job: {reason}")
            }
            (Some(reason), _) => format!("The run has no jobs: {reason}"),
            (None, Status::Failed) => {
                format!("The run failed before it had any job. Its page may say why: {page}")
            }
            (None, Status::Running) => "The run has not started any job yet.".into(),
            (None, _) => format!("The run has no jobs. It is {}.", status.word()),
        };
        let mut job = Self::new(page, run, name, status);
        job.facts.note = Some(note);
        job
    }

    pub fn name(&self) -> &str {
        self.facts.name.as_deref().unwrap_or_default()
    }

    /// What its tries have in common. Two CIs may have jobs of one name.
    fn identity(&self) -> (usize, String) {
        (self.connection, self.name().to_owned())
    }

    pub fn rename(&mut self, name: String) {
        if let Some(part) = &mut self.facts.part {
            part.job.clone_from(&name);
        }
        self.facts.name = Some(name);
    }

    /// Makes it the step `number` of its job, whose status is `verdict`.
    pub fn set_part(&mut self, number: u64, step: String, verdict: Status) {
        self.facts.part = Some(Part {
            job: self.name().to_owned(),
            number,
            step,
            verdict: Some(verdict),
        });
    }

    pub fn status(&self) -> Status {
        match self.facts.status {
            Some(known) => known.status,
            None => Status::default(),
        }
    }

    pub fn set_status(&mut self, status: Status) {
        self.facts.status = Some(KnownStatus {
            status,
            from: StatusFrom::Ci,
        });
    }

    /// For a step, that of its job.
    pub fn whole_status(&self) -> Status {
        let of_job = self.facts.part.as_ref().and_then(|part| part.verdict);
        of_job.unwrap_or(self.status())
    }

    pub fn is_running(&self) -> bool {
        self.status() == Status::Running
    }

    pub fn add_note(&mut self, note: &str) {
        self.facts.note = Some(match self.facts.note.take() {
            Some(earlier) => format!("{earlier} {note}"),
            None => note.to_owned(),
        });
    }

    pub fn allow_to_fail(&mut self) {
        if self.whole_status() == Status::Failed && !self.facts.may_fail {
            self.add_note(MAY_FAIL);
        }
        self.facts.may_fail = true;
    }
}

/// A run whose status is unknown has no verdict.
pub fn verdict_of(status: Status) -> Option<Status> {
    match status {
        Status::Unknown => None,
        known => Some(known),
    }
}

/// Makes each attempt a run. The verdict of `run` is that of its attempt `latest`.
pub fn split_into_attempts(jobs: &mut [Job], run: &RunFacts, latest: u64) {
    for job in jobs {
        job.run = attempt(run, job.attempt);
        if latest <= 1 {
            // The only attempt needs no number in its name.
            job.run.name.clone_from(&run.name);
            job.run.shown_number.clone_from(&run.shown_number);
        }
        if job.attempt == latest {
            job.run.verdict = run.verdict;
        }
        let has_passed = matches!(job.whole_status(), Status::Passed | Status::Skipped);
        // A run's verdict does not cover the checks that hang on it.
        if job.run.verdict == Some(Status::Passed) && !has_passed && !job.is_check {
            job.allow_to_fail();
        }
    }
}

/// Where tries are counted for each job, a later stage's first may come after an earlier stage's third. So each job's
/// last try belongs to the last attempt.
pub fn move_last_tries(jobs: &mut [Job]) {
    let last_tries = last_tries(jobs);
    let latest = latest_attempt(jobs);
    for job in jobs {
        if job.attempt == last_tries[&job.identity()] {
            job.attempt = latest;
        }
    }
}

pub fn latest_attempt(jobs: &[Job]) -> u64 {
    jobs.iter().map(|job| job.attempt).max().unwrap_or(1)
}

/// Puts the last try of each job in `run`, so that one matrix shows how they all stand. Other tries go before it.
pub fn gather_into_run(jobs: &mut [Job], run: &RunFacts) {
    let last_tries = last_tries(jobs);
    for job in jobs {
        if job.attempt < last_tries[&job.identity()] {
            job.run = attempt(run, job.attempt);
        } else {
            let verdict = job.run.verdict;
            job.run = RunFacts {
                verdict,
                ..run.clone()
            };
            job.run.numbers.push(u64::MAX);
        }
    }
}

pub fn keep_last_tries(jobs: &mut Vec<Job>) {
    let last_tries = last_tries(jobs);
    jobs.retain(|job| job.attempt == last_tries[&job.identity()]);
}

fn last_tries(jobs: &[Job]) -> HashMap<(usize, String), u64> {
    let mut last_tries = HashMap::new();
    for job in jobs {
        let last = last_tries.entry(job.identity()).or_insert(0);
        *last = job.attempt.max(*last);
    }
    last_tries
}

/// One attempt of `run`, as a run.
fn attempt(run: &RunFacts, number: u64) -> RunFacts {
    let mut attempt = run.clone();
    attempt.key = format!("{}/{number}", run.key);
    attempt.numbers.push(number);
    attempt.verdict = None;
    attempt.name = format!("{} attempt {number}", run.name);
    if let Some(shown) = &mut attempt.shown_number {
        *shown += &format!(".{number}");
    }
    if number > 1 {
        attempt.started = None;
    }
    attempt
}
