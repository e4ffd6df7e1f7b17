//! The jobs of one workflow run. A job has no log until it ends.

use std::collections::{HashMap, HashSet};

use super::api::{self, Api, attempts, status};
use super::checks::{self, TokenChecks};
use crate::model::{RunFacts, Status, StepFacts};
use crate::remote::http::fault::{Fault, Kind, Result};
use crate::remote::http::json::{self, Value, WHOLE_REPLY};
use crate::remote::service::job::{self, Job};
use crate::remote::service::logs::Ending;

/// GitHub allows 50 reruns.
const MOST_ATTEMPTS: u64 = 51;
const ENDING: Ending = Ending::Usual(&["Cleaning up orphan processes"]);

#[derive(Default)]
pub struct Jobs {
    /// The replies about attempts that are over, by their pages.
    settled: HashMap<String, Vec<Value>>,
    pub annotations: Annotations,
    pub token_checks: TokenChecks,
    /// The ids of the check runs that the runs' lists of jobs have had.
    check_runs: HashSet<u64>,
    /// Each job that has been listed, by its page.
    pub listed: HashMap<String, Listed>,
    /// Annotations are not read for now.
    pub is_hurried: bool,
    /// Some were left unread.
    pub is_rough: bool,
}

pub struct Listed {
    pub run: u64,
    pub job: Value,
}

impl Jobs {
    pub fn hurried() -> Self {
        Self {
            is_hurried: true,
            ..Self::default()
        }
    }

    /// Those of the attempts up to `last`, each attempt as a run.
    pub fn of_run(&mut self, api: &Api, run: &Value, last: u64) -> Result<Vec<Job>> {
        let facts = facts_of(api, run);
        let mut jobs = Vec::new();
        let mut seen = HashSet::new();
        let mut in_last_attempt = HashSet::new();
        let mut identities = Vec::new();
        let first = last.saturating_sub(MOST_ATTEMPTS - 1).max(1);
        for attempt in first..=last {
            let mut of_attempt = match self.of_attempt(api, run, attempt) {
                Err(fault) if attempt < last => {
                    let page = format!("{}/attempts/{attempt}", facts.key);
                    api.http.report(&page, fault);
                    continue;
                }
                result => result?,
            };
            self.check_runs
                .extend(of_attempt.iter().map(api::check_run_of));
            self.drop_replaced_checks(api, &mut of_attempt);
            let has_failure = of_attempt.iter().any(|job| status(job) == Status::Failed);
            for listed in &of_attempt {
                if identity(listed).is_some_and(|identity| seen.contains(&identity)) {
                    continue;
                }
                let Some(mut job) = as_job(api, run, &facts, listed) else {
                    continue;
                };
                job.attempt = attempt;
                if let Some(check) = self.token_checks.among_jobs(api, listed) {
                    check.describe(&mut job);
                } else {
                    self.add_ending(api, &mut job, listed, has_failure);
                    self.remember(&job, run, listed);
                }
                jobs.push(job);
                identities.push(identity(listed));
            }
            in_last_attempt = of_attempt.iter().filter_map(identity).collect();
            seen.extend(in_last_attempt.iter().cloned());
        }
        if jobs.is_empty() {
            jobs.push(for_empty_run(run, &facts, last));
        }
        job::split_into_attempts(&mut jobs, &facts, attempts(run));
        // A job that was not rerun still stands, though another of its name was.
        for (job, identity) in jobs.iter_mut().zip(identities) {
            if identity.is_some_and(|identity| in_last_attempt.contains(&identity)) {
                job.attempt = last;
            }
        }
        Ok(jobs)
    }

    /// Whether a check run is in a list of jobs that was read, or is a job of some other run.
    pub fn is_job(&mut self, api: &Api, check_run: &Value) -> bool {
        let is_listed = self.check_runs.contains(&api::id(check_run));
        (is_listed && checks::is_of_actions(check_run)) || self.token_checks.is_job(api, check_run)
    }

    /// A check that a workflow makes takes the place of an older one of its name.
    fn drop_replaced_checks(&mut self, api: &Api, listed: &mut Vec<Value>) {
        let mut checks = listed.clone();
        checks.retain(|item| self.token_checks.among_jobs(api, item).is_some());
        let is_replaced = |item: &Value| {
            let is_newer =
                |check: &Value| check["name"] == item["name"] && api::id(check) > api::id(item);
            checks.contains(item) && checks.iter().any(is_newer)
        };
        listed.retain(|item| !is_replaced(item));
    }

    fn of_attempt(&mut self, api: &Api, run: &Value, attempt: u64) -> Result<Vec<Value>> {
        let id = api::id(run);
        let path = format!("actions/runs/{id}/attempts/{attempt}/jobs?per_page=100");
        if let Some(jobs) = self.settled.get(&path) {
            return Ok(jobs.clone());
        }
        let is_latest = attempt == attempts(run);
        let jobs = match api.all(&path, "/jobs") {
            // Old servers know nothing of attempts.
            Err(fault) if fault.kind == Kind::Missing && is_latest => {
                api.all(&format!("actions/runs/{id}/jobs?per_page=100"), "/jobs")
            }
            listed => listed,
        }?;
        let is_running = |item: &Value| status(item) == Status::Running;
        let is_live = is_latest && (is_running(run) || jobs.iter().any(is_running));
        if !is_live {
            self.settled.insert(path, jobs.clone());
        }
        Ok(jobs)
    }

    /// Fails a job that was cut off. That can wait if its attempt `has_failure` to show already.
    fn add_ending(&mut self, api: &Api, job: &mut Job, listed: &Value, has_failure: bool) {
        let mut steps = job.facts.steps.iter();
        let has_failed_step = steps.any(|step| step.status == Some(Status::Failed));
        let is_cancelled = job.status() == Status::Cancelled;
        if is_cancelled && has_failure && self.is_hurried {
            self.is_rough = true;
        } else if is_cancelled || (job.status() == Status::Failed && !has_failed_step) {
            job.last_words = self.annotations.ending(api, listed);
        }
        if job.last_words.is_some() {
            fail_where_it_stopped(job);
        }
    }

    fn remember(&mut self, job: &Job, run: &Value, listed: &Value) {
        let listed = Listed {
            run: api::id(run),
            job: listed.clone(),
        };
        self.listed.insert(job.source.clone(), listed);
    }
}

fn as_job(api: &Api, run: &Value, facts: &RunFacts, listed: &Value) -> Option<Job> {
    let id = listed["id"].as_u64()?;
    let name = json::text(&listed["name"]).unwrap_or_else(|| format!("job {id}"));
    let page = format!("{}/job/{id}", facts.key);
    let mut job = Job::new(page, facts, name, status(listed));
    job.ending = ENDING;
    job.edition = json::text(&listed["completed_at"]);
    job.facts.seconds = seconds(listed);
    let steps = json::list(&listed["steps"]);
    job.facts.steps = steps.iter().filter_map(step).collect();
    if api::is_of_request(run) {
        job.facts.merge = Some(facts.key.clone());
    }
    match job.status() {
        Status::Running if listed["status"] == "in_progress" => {
            job.add_note("GitHub gives a job's log when it ends.")
        }
        Status::Running => job.add_note(job::NOT_STARTED),
        Status::Skipped => job.add_note(job::NEVER_RAN),
        _ => job.log = Some(api.url(&format!("actions/jobs/{id}/logs"))),
    }
    Some(job)
}

fn for_empty_run(run: &Value, facts: &RunFacts, attempt: u64) -> Job {
    let mut reason = None;
    if run["conclusion"] == "action_required" {
        reason = Some("it waits for a maintainer's approval".into());
    }
    let mut job = Job::for_empty_run(facts.key.clone(), facts, workflow_of(run), reason);
    job.attempt = attempt;
    job
}

pub fn workflow_of(run: &Value) -> String {
    json::text(&run["name"]).unwrap_or("run".into())
}

fn facts_of(api: &Api, run: &Value) -> RunFacts {
    let id = api::id(run);
    let number = run["run_number"].as_u64().unwrap_or(id);
    RunFacts {
        key: api.page(&format!("actions/runs/{id}")),
        name: format!("{} #{number}", workflow_of(run)),
        shown_number: Some(number.to_string()),
        numbers: vec![id],
        started: json::time(&run["created_at"]),
        commit: json::commit(&run["head_sha"]),
        verdict: job::verdict_of(status(run)),
        ..RunFacts::default()
    }
}

/// Stands for a run whose jobs cannot be listed.
pub fn unlisted(api: &Api, run: &Value, fault: &Fault) -> Job {
    let facts = facts_of(api, run);
    api.http.report(&facts.key, fault);
    let mut job = Job::new(facts.key.clone(), &facts, "its jobs".into(), status(run));
    job.add_note(&format!("They cannot be listed: {fault}"));
    job
}

/// An attempt also lists the jobs that it did not rerun, under new ids but with their old times.
fn identity(job: &Value) -> Option<[String; 4]> {
    if !job["completed_at"].is_string() {
        return None;
    }
    let fields = ["name", "started_at", "completed_at", "conclusion"];
    Some(fields.map(|field| job[field].to_string()))
}

fn fail_where_it_stopped(job: &mut Job) {
    job.set_status(Status::Failed);
    let is_unfinished =
        |step: &&mut StepFacts| matches!(step.status, Some(Status::Cancelled | Status::Running));
    if let Some(step) = job.facts.steps.iter_mut().find(is_unfinished) {
        step.status = Some(Status::Failed);
    }
}

fn seconds(item: &Value) -> Option<f64> {
    json::seconds_between(&item["started_at"], &item["completed_at"])
}

fn step(step: &Value) -> Option<StepFacts> {
    let mut status = status(step);
    if status == Status::Running && step["status"] != "in_progress" {
        status = Status::Unknown;
    }
    Some(StepFacts {
        name: json::text(&step["name"])?,
        status: Some(status),
        started: json::time(&step["started_at"]),
        seconds: seconds(step),
    })
}

const CUT_OFF: [&str; 3] = [
    "exceeded the maximum execution time",
    "lost communication with the server",
    "received a shutdown signal",
];

#[derive(Default)]
pub struct Annotations {
    /// What ended the jobs whose annotations have been read, by their check runs' ids.
    endings: HashMap<u64, Option<String>>,
}

impl Annotations {
    /// As a line of a log, if a time limit or a lost runner ended the job.
    pub fn ending(&mut self, api: &Api, job: &Value) -> Option<String> {
        let check = api::check_run_of(job);
        let ending = self.endings.entry(check);
        ending.or_insert_with(|| read_ending(api, check)).clone()
    }
}

fn read_ending(api: &Api, check: u64) -> Option<String> {
    let path = format!("check-runs/{check}/annotations?per_page=100");
    let annotations = match api.all(&path, WHOLE_REPLY) {
        Ok(annotations) => annotations,
        Err(fault) if fault.is_absence() => return None,
        Err(fault) => {
            let message = format!(
                "a cancelled job may have run out of time, but they cannot be read: {fault}"
            );
            api.http.remark("the jobs' annotations", message);
            return None;
        }
    };
    for annotation in annotations {
        if let Some(message) = json::text(&annotation["message"])
            && CUT_OFF.iter().any(|words| message.contains(words))
        {
            return Some(format!("##[error]{message}"));
        }
    }
    None
}
