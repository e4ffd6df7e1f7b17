//! A job as a CI lists it, and how jobs are grouped into runs and attempts.

use std::collections::HashMap;

use url::Url;

use crate::model::{
    JobFacts, KnownStatus, RunFacts, Status, StatusFrom, StepLog, Termination, TerminationKind,
};

pub const NOT_STARTED: &str = "This job has not started.";
pub const NEVER_RAN: &str = "This job did not run, so it has no log.";
const MAY_FAIL: &str = "It is allowed to fail.";

/// A job, or one step of a job whose steps have logs of their own.
#[derive(Clone, PartialEq)]
pub struct CiJob {
    /// Identifies the job from one listing to the next.
    pub key: String,
    /// The job's page URL.
    pub source: String,
    pub run: RunFacts,
    /// Counts from 1. Among a run's jobs of one name, the highest attempt is the last try.
    pub attempt: u64,
    pub facts: JobFacts,
    /// The job stands for a check, whose text takes the place of a log.
    pub is_check: bool,
    /// `None` while the job has no log.
    pub log: Option<Url>,
    pub closing_line: ClosingLine,
    /// A check's own report, which stands in for the log that it lacks.
    pub check_text: Option<String>,
    /// Tells a finished log from other logs that had the same URL. A log without a version is not cached.
    pub log_version: Option<String>,
    /// The index of the CI that lists the job. 0 is the primary CI.
    pub connection: usize,
}

/// The text of the line that closes a job's log.
#[derive(Clone, PartialEq)]
pub enum ClosingLine {
    /// The server writes the line, whatever happens to the job.
    Always(String),
    /// The worker writes one of these, unless the worker is lost.
    Usually(&'static [&'static str]),
}

/// The termination that `message` states, if it holds one of a service's `phrases`.
pub fn termination_in(message: &str, phrases: &[(&str, TerminationKind)]) -> Option<Termination> {
    let &(_, kind) = phrases.iter().find(|(words, _)| message.contains(words))?;
    let message = message.to_owned();
    Some(Termination { kind, message })
}

impl CiJob {
    /// The text to show if the job has no log, so that there is a line to open on.
    pub fn stand_in_text(&self) -> Option<&str> {
        let termination = self.facts.termination.as_ref();
        let message = termination.map(|termination| termination.message.as_str());
        self.check_text.as_deref().or(message)
    }

    pub fn new(source: String, run: &RunFacts, name: String, status: Status) -> Self {
        let mut job = Self {
            key: source.clone(),
            source,
            run: run.clone(),
            attempt: 1,
            facts: JobFacts::default(),
            is_check: false,
            log: None,
            closing_line: ClosingLine::Usually(&[]),
            check_text: None,
            log_version: None,
            connection: 0,
        };
        job.rename(name);
        job.set_status(status);
        job
    }

    /// A placeholder for a run without jobs, such as one whose configuration is invalid.
    pub fn for_empty_run(run: &RunFacts, name: String, reason: Option<String>) -> Self {
        let page = run.key.clone();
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

    /// The key that a job's tries share. Two CIs may have jobs of the same name.
    fn identity(&self) -> (usize, String) {
        (self.connection, self.name().to_owned())
    }

    pub fn rename(&mut self, name: String) {
        if let Some(step_log) = &mut self.facts.step_log {
            step_log.job.clone_from(&name);
        }
        self.facts.name = Some(name);
    }

    /// Marks this as step `number` of a job whose status is `verdict`.
    pub fn set_step_log(&mut self, number: u64, step: String, verdict: Status) {
        self.facts.step_log = Some(StepLog {
            job: self.name().to_owned(),
            number,
            step,
            yields: false,
            verdict: Some(verdict),
        });
    }

    /// A job that no machine has taken has none, or an empty name.
    pub fn set_machine(&mut self, name: Option<String>) {
        self.facts.machine = name.filter(|name| !name.is_empty()).map(Into::into);
    }

    pub fn status(&self) -> Status {
        let status = self.facts.status.map(|known| known.status);
        status.unwrap_or_default()
    }

    pub fn set_status(&mut self, status: Status) {
        self.facts.status = Some(KnownStatus {
            status,
            from: StatusFrom::Ci,
        });
    }

    /// The status of the whole job, even if this is one of its steps.
    pub fn job_status(&self) -> Status {
        let step_log = self.facts.step_log.as_ref();
        let of_job = step_log.and_then(|step_log| step_log.verdict);
        of_job.unwrap_or(self.status())
    }

    pub fn is_passed_or_skipped(&self) -> bool {
        matches!(self.job_status(), Status::Passed | Status::Skipped)
    }

    /// Moves the job to `run`. The job keeps the verdict of the run that it came from.
    pub fn move_to(&mut self, run: &RunFacts) {
        self.run = RunFacts {
            verdict: self.run.verdict,
            ..run.clone()
        };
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
        if self.job_status() == Status::Failed && !self.facts.may_fail {
            self.add_note(MAY_FAIL);
        }
        self.facts.may_fail = true;
    }
}

/// A run whose status is unknown has no verdict.
pub fn verdict_of(status: Status) -> Option<Status> {
    (status != Status::Unknown).then_some(status)
}

/// Marks the job that the user's URL names, by the end of its page's URL.
pub fn mark_as_named(jobs: &mut [CiJob], end_of_page: &str) {
    for job in jobs {
        job.facts.is_named = job.source.ends_with(end_of_page);
    }
}

/// Makes each attempt a run. The verdict of `run` is that of its attempt `latest`.
pub fn split_into_attempts(jobs: &mut [CiJob], run: &RunFacts, latest: u64) {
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
        // A run's verdict does not cover the checks that are attached to it.
        if job.run.verdict == Some(Status::Passed) && !job.is_passed_or_skipped() && !job.is_check {
            job.allow_to_fail();
        }
    }
}

/// Moves each job's last try to the last attempt. A CI that counts tries per job may run one job's first try after
/// another's third.
pub fn move_last_tries(jobs: &mut [CiJob]) {
    let last_tries = last_tries(jobs);
    let latest = latest_attempt(jobs);
    for job in jobs {
        if job.attempt == last_tries[&job.identity()] {
            job.attempt = latest;
        }
    }
}

pub fn latest_attempt(jobs: &[CiJob]) -> u64 {
    jobs.iter().map(|job| job.attempt).max().unwrap_or(1)
}

/// Puts the last try of each job in `run`, so that one matrix shows every current result. Earlier tries become earlier
/// runs.
pub fn gather_into_run(jobs: &mut [CiJob], run: &RunFacts) {
    let last_tries = last_tries(jobs);
    for job in jobs {
        if job.attempt < last_tries[&job.identity()] {
            job.run = attempt(run, job.attempt);
        } else {
            job.move_to(run);
            job.run.numbers.push(u64::MAX);
        }
    }
}

/// A change may run a workflow for two events, where its base has one run. So that each of the change's jobs finds its
/// like there, this copies the base's jobs whose names start with `prefix`, and gives the copies `new_prefix`.
pub fn copies_renamed(jobs: &[CiJob], prefix: &str, new_prefix: &str) -> Vec<CiJob> {
    let copy_of = |job: &CiJob| {
        let mut copy = job.clone();
        copy.rename(format!("{new_prefix}{}", job.name().strip_prefix(prefix)?));
        copy.key += new_prefix;
        copy.facts.is_copy = true;
        copy.facts.note = Some(format!("the same job as {}", job.name()));
        // A test report belongs to the one job that has its source.
        copy.source += "#";
        Some(copy)
    };
    jobs.iter()
        .filter(|_| prefix != new_prefix)
        .filter_map(copy_of)
        .collect()
}

pub fn keep_last_tries(jobs: &mut Vec<CiJob>) {
    let last_tries = last_tries(jobs);
    jobs.retain(|job| job.attempt == last_tries[&job.identity()]);
}

fn last_tries(jobs: &[CiJob]) -> HashMap<(usize, String), u64> {
    let mut last_tries = HashMap::new();
    for job in jobs {
        let last = last_tries.entry(job.identity()).or_insert(0);
        *last = job.attempt.max(*last);
    }
    last_tries
}

/// The facts of attempt `number` of `run`, as a run of its own.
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
