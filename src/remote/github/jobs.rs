//! The jobs of one workflow run. A job has no log until it ends.

use std::collections::{HashMap, HashSet};

use super::api::{self, Api, attempts, status};
use super::checks::{self, TokenChecks};
use crate::model::{RunFacts, Status, StepFacts, Termination, TerminationKind};
use crate::remote::http::json::{self, PagedApi, Value, WHOLE_REPLY};
use crate::remote::http::{Fault, FaultKind, Result};
use crate::remote::service::CiJob;
use crate::remote::service::job::{self, ClosingLine, termination_in};

/// GitHub allows 50 reruns.
const MOST_ATTEMPTS: u64 = 51;
const CLOSING_LINE: ClosingLine = ClosingLine::Usually(&["Cleaning up orphan processes"]);

const ABORT_PHRASES: [(&str, TerminationKind); 3] = [
    (
        "exceeded the maximum execution time",
        TerminationKind::TimeLimit,
    ),
    (
        "lost communication with the server",
        TerminationKind::MachineLost,
    ),
    ("received a shutdown signal", TerminationKind::MachineLost),
];

#[derive(Default)]
pub struct JobLister {
    /// The jobs of finished attempts, by API path.
    finished: HashMap<String, Vec<Value>>,
    /// The results of `read_termination`, by check run id.
    terminations: HashMap<u64, Option<Termination>>,
    pub token_checks: TokenChecks,
    /// The check run ids of everything seen in the runs' lists of jobs.
    check_runs: HashSet<u64>,
    /// The listed jobs, by page URL.
    pub listed: HashMap<String, ListedJob>,
    /// Set for the first listing, so that reading annotations does not delay a known failure.
    pub defers_annotations: bool,
    /// Some annotations were deferred.
    pub is_provisional: bool,
}

pub struct ListedJob {
    pub run: u64,
    pub job: Value,
}

impl JobLister {
    pub fn deferring_annotations() -> Self {
        Self {
            defers_annotations: true,
            ..Self::default()
        }
    }

    /// The jobs of the attempts up to `last`, with each attempt as a run.
    pub fn list_run(&mut self, api: &Api, run: &Value, last: u64) -> Result<Vec<CiJob>> {
        let facts = run_facts(api, run);
        let mut jobs = Vec::new();
        let mut seen = HashSet::new();
        let mut in_last_attempt = HashSet::new();
        let mut identities = Vec::new();
        let first = last.saturating_sub(MOST_ATTEMPTS - 1).max(1);
        for attempt in first..=last {
            let mut attempt_jobs = match self.list_attempt(api, run, attempt) {
                Err(fault) if attempt < last => {
                    let page = format!("{}/attempts/{attempt}", facts.key);
                    api.http.report(&page, fault);
                    continue;
                }
                result => result?,
            };
            self.check_runs
                .extend(attempt_jobs.iter().map(api::check_run_of));
            self.drop_replaced_checks(api, &mut attempt_jobs);
            let has_failure = attempt_jobs.iter().any(|job| status(job) == Status::Failed);
            for listed in &attempt_jobs {
                if identity(listed).is_some_and(|identity| seen.contains(&identity)) {
                    continue;
                }
                let Some(mut job) = to_job(api, run, &facts, listed) else {
                    continue;
                };
                job.attempt = attempt;
                if let Some(check) = self.token_checks.as_check(api, listed) {
                    check.describe(&mut job);
                } else {
                    self.fail_if_aborted(api, &mut job, listed, has_failure);
                    let listed = ListedJob {
                        run: json::id(run),
                        job: listed.clone(),
                    };
                    self.listed.insert(job.source.clone(), listed);
                }
                jobs.push(job);
                identities.push(identity(listed));
            }
            in_last_attempt = attempt_jobs.iter().filter_map(identity).collect();
            seen.extend(in_last_attempt.iter().cloned());
        }
        if jobs.is_empty() {
            jobs.push(for_empty_run(run, &facts, last));
        }
        job::split_into_attempts(&mut jobs, &facts, attempts(run));
        // A job that was not rerun belongs to the last attempt, even if another job of its name was rerun.
        for (job, identity) in jobs.iter_mut().zip(identities) {
            if identity.is_some_and(|identity| in_last_attempt.contains(&identity)) {
                job.attempt = last;
            }
        }
        Ok(jobs)
    }

    /// Whether a check run was seen in a list of jobs, or is a job of some other run.
    pub fn is_job(&mut self, api: &Api, check_run: &Value) -> bool {
        let is_listed = self.check_runs.contains(&json::id(check_run));
        (is_listed && checks::is_of_actions(check_run)) || self.token_checks.is_job(api, check_run)
    }

    /// A check that a workflow creates replaces an older check of the same name.
    fn drop_replaced_checks(&mut self, api: &Api, listed: &mut Vec<Value>) {
        let mut checks = listed.clone();
        checks.retain(|item| self.token_checks.as_check(api, item).is_some());
        let is_replaced = |item: &Value| {
            let is_newer =
                |check: &Value| check["name"] == item["name"] && json::id(check) > json::id(item);
            checks.contains(item) && checks.iter().any(is_newer)
        };
        listed.retain(|item| !is_replaced(item));
    }

    fn list_attempt(&mut self, api: &Api, run: &Value, attempt: u64) -> Result<Vec<Value>> {
        let id = json::id(run);
        let path = format!("actions/runs/{id}/attempts/{attempt}/jobs?per_page=100");
        if let Some(jobs) = self.finished.get(&path) {
            return Ok(jobs.clone());
        }
        let is_latest = attempt == attempts(run);
        let jobs = match api.all(&path, "/jobs") {
            // Old servers have no API for attempts.
            Err(fault) if fault.kind == FaultKind::NotFound && is_latest => {
                api.all(&format!("actions/runs/{id}/jobs?per_page=100"), "/jobs")
            }
            listed => listed,
        }?;
        let is_running = |item: &Value| status(item) == Status::Running;
        let is_live = is_latest && (is_running(run) || jobs.iter().any(is_running));
        if !is_live {
            self.finished.insert(path, jobs.clone());
        }
        Ok(jobs)
    }

    /// The time limit or the lost runner that ended the job, if its annotations name one.
    pub fn termination(&mut self, api: &Api, job: &Value) -> Option<Termination> {
        let check = api::check_run_of(job);
        let known = self.terminations.entry(check);
        known
            .or_insert_with(|| read_termination(api, check))
            .clone()
    }

    /// Marks an aborted job as failed. For a cancelled job this may be deferred, if the attempt already `has_failure`.
    fn fail_if_aborted(&mut self, api: &Api, job: &mut CiJob, listed: &Value, has_failure: bool) {
        let mut steps = job.facts.steps.iter();
        let has_failed_step = steps.any(|step| step.status == Some(Status::Failed));
        let is_cancelled = job.status() == Status::Cancelled;
        if is_cancelled && has_failure && self.defers_annotations {
            self.is_provisional = true;
        } else if is_cancelled || (job.status() == Status::Failed && !has_failed_step) {
            job.facts.termination = self.termination(api, listed);
        }
        if job.facts.termination.is_some() {
            fail_where_it_stopped(job);
        }
    }
}

fn to_job(api: &Api, run: &Value, facts: &RunFacts, listed: &Value) -> Option<CiJob> {
    let id = listed["id"].as_u64()?;
    let name = json::text(&listed["name"]).unwrap_or_else(|| format!("job {id}"));
    let page = format!("{}/job/{id}", facts.key);
    let mut job = CiJob::new(page, facts, name, status(listed));
    job.closing_line = CLOSING_LINE;
    job.log_version = json::text(&listed["completed_at"]);
    job.facts.seconds = seconds(listed);
    job.set_machine(json::text(&listed["runner_name"]));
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

fn for_empty_run(run: &Value, facts: &RunFacts, attempt: u64) -> CiJob {
    let mut reason = None;
    if run["conclusion"] == "action_required" {
        reason = Some("it waits for a maintainer's approval".into());
    }
    let mut job = CiJob::for_empty_run(facts, workflow_name(run), reason);
    job.attempt = attempt;
    job
}

pub fn workflow_name(run: &Value) -> String {
    json::text(&run["name"]).unwrap_or("run".into())
}

fn run_facts(api: &Api, run: &Value) -> RunFacts {
    let id = json::id(run);
    let number = run["run_number"].as_u64().unwrap_or(id);
    RunFacts {
        key: api.page(&format!("actions/runs/{id}")),
        name: format!("{} #{number}", workflow_name(run)),
        shown_number: Some(number.to_string()),
        numbers: vec![id],
        started: json::time(&run["created_at"]),
        commit: json::commit(&run["head_sha"]),
        verdict: job::verdict_of(status(run)),
        ..RunFacts::default()
    }
}

/// Reports the fault, and returns a job that stands for the whole run.
pub fn placeholder_for_unlisted(api: &Api, run: &Value, fault: &Fault) -> CiJob {
    let facts = run_facts(api, run);
    api.http.report(&facts.key, fault);
    let mut job = CiJob::new(facts.key.clone(), &facts, "its jobs".into(), status(run));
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

fn fail_where_it_stopped(job: &mut CiJob) {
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

fn read_termination(api: &Api, check: u64) -> Option<Termination> {
    let path = format!("check-runs/{check}/annotations?per_page=100");
    let annotations = match api.all(&path, WHOLE_REPLY) {
        Ok(annotations) => annotations,
        Err(fault) if fault.is_absent() => return None,
        Err(fault) => {
            let message = format!(
                "a cancelled job may have run out of time, but they cannot be read: {fault}"
            );
            api.http.remark("the jobs' annotations", message);
            return None;
        }
    };
    let mut messages = annotations
        .iter()
        .filter_map(|annotation| json::text(&annotation["message"]));
    messages.find_map(|message| termination_in(&message, &ABORT_PHRASES))
}
