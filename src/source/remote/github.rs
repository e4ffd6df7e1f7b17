//! GitHub Actions. Every attempt is a run, and a job has no log until it ends.

use std::collections::{HashMap, HashSet};

use super::address::{Run, below, encode, label};
use super::ci::{self, Ci, Job, Listing};
use super::fault::{Kind, Result};
use super::http::Client;
use super::json::{self, Value};
use crate::model::{RunFacts, Status, StepFacts};

/// GitHub allows 50 reruns.
const MOST_ATTEMPTS: u64 = 51;

pub struct GitHub<'a> {
    http: &'a Client<'a>,
    address: Run,
    /// The run as last listed.
    run: Value,
    /// The jobs of attempts that a later one has ended, by run and attempt.
    settled: HashMap<(u64, u64), Vec<Value>>,
}

impl<'a> GitHub<'a> {
    pub fn new(http: &'a Client<'a>, address: Run) -> Self {
        Self {
            http,
            address,
            run: Value::Null,
            settled: HashMap::new(),
        }
    }

    fn page(&self, id: u64) -> String {
        format!("{}/actions/runs/{id}", label(&self.address.web))
    }

    fn attempt(&mut self, id: u64, attempt: u64, is_latest: bool) -> Result<Vec<Value>> {
        if let Some(jobs) = self.settled.get(&(id, attempt)) {
            return Ok(jobs.clone());
        }
        let list = |path: String| {
            json::pages(
                self.http,
                &below(&self.address.api, &path),
                "/jobs",
                usize::MAX,
                |_| true,
            )
        };
        let jobs = match list(format!("runs/{id}/attempts/{attempt}/jobs?per_page=100")) {
            // Old servers know nothing of attempts.
            Err(fault) if fault.kind == Kind::Missing && is_latest => {
                list(format!("runs/{id}/jobs?per_page=100"))
            }
            listed => listed,
        }?;
        if !is_latest {
            self.settled.insert((id, attempt), jobs.clone());
        }
        Ok(jobs)
    }

    /// The jobs of the attempts up to `last`.
    fn jobs(&mut self, id: u64, run: &Value, last: u64) -> Result<Vec<Job>> {
        let number = run["run_number"].as_u64().unwrap_or(id);
        let facts = RunFacts {
            changes: None,
            key: self.page(id),
            name: format!(
                "{} #{number}",
                json::text(&run["name"]).unwrap_or("run".into())
            ),
            numbers: vec![id],
            started: json::time(&run["created_at"]),
            commit: json::commit(&run["head_sha"]),
        };
        let (mut jobs, mut seen) = (Vec::new(), HashSet::new());
        for attempt in last.saturating_sub(MOST_ATTEMPTS - 1).max(1)..=last {
            let listed = match self.attempt(id, attempt, attempt == attempts(run)) {
                Err(fault) if attempt < last => {
                    self.http
                        .report(&format!("{}/attempts/{attempt}", facts.key), fault);
                    continue;
                }
                listed => listed?,
            };
            // An attempt also lists the jobs that it did not rerun, under new ids but with their old times.
            let identity = |job: &Value| {
                let fields = ["name", "started_at", "completed_at", "conclusion"]
                    .map(|field| job[field].to_string());
                job["completed_at"].is_string().then_some(fields)
            };
            let own = listed
                .iter()
                .filter(|job| identity(job).is_none_or(|identity| !seen.contains(&identity)));
            let facts = ci::attempt(&facts, attempt, attempts(run) > 1);
            jobs.extend(own.filter_map(|job| self.job(id, &facts, job)));
            seen.extend(listed.iter().filter_map(identity));
        }
        Ok(jobs)
    }

    fn job(&self, run_id: u64, run: &RunFacts, listed: &Value) -> Option<Job> {
        let (id, status) = (listed["id"].as_u64()?, status(listed));
        let name = json::text(&listed["name"]).unwrap_or_else(|| format!("job {id}"));
        let mut job = Job::new(format!("{}/job/{id}", self.page(run_id)), run, name, status);
        job.is_named = self.address.job == Some(id);
        job.edition = json::text(&listed["completed_at"]);
        job.facts.seconds = seconds(listed);
        job.facts.steps = json::list(&listed["steps"])
            .iter()
            .filter_map(step)
            .collect();
        job.facts.note = match status {
            Status::Running if listed["status"] == "in_progress" => {
                Some("GitHub gives a job's log when it ends.".into())
            }
            Status::Running => Some(ci::NOT_STARTED.into()),
            Status::Skipped => Some(ci::NEVER_RAN.into()),
            _ => None,
        };
        job.log = job
            .facts
            .note
            .is_none()
            .then(|| below(&self.address.api, &format!("jobs/{id}/logs")));
        Some(job)
    }
}

impl Ci for GitHub<'_> {
    fn list(&mut self) -> Result<Listing> {
        let id = self.address.id;
        let run = json::get(self.http, &below(&self.address.api, &format!("runs/{id}")))?.value;
        run["id"].as_u64().ok_or_else(json::strange)?;
        let (latest, last) = (
            attempts(&run),
            self.address.attempt.unwrap_or(attempts(&run)),
        );
        if !(1..=latest).contains(&last) {
            return Err(
                Kind::Other.because(format!("no such attempt; the run's latest is {latest}"))
            );
        }
        let jobs = self.jobs(id, &run, last)?;
        let is_live =
            last == latest && (status(&run) == Status::Running || jobs.iter().any(Job::is_running));
        self.run = run;
        Ok(Listing { jobs, is_live })
    }

    fn earlier(&mut self, count: usize) -> Result<Vec<Job>> {
        let filter = |name: &str, prefix: &str, field: &str| {
            self.run[field]
                .as_str()
                .map(|value| format!("&{name}={prefix}{}", encode(value)))
                .unwrap_or_default()
        };
        let path = format!(
            "runs?per_page=100{}{}",
            filter("branch", "", "head_branch"),
            filter("created", "%3C%3D", "created_at")
        );
        // A fork's branch can have the same name.
        let is_earlier = |run: &Value| {
            let same = |pointer: &&str| run.pointer(pointer) == self.run.pointer(pointer);
            ["/workflow_id", "/head_branch", "/head_repository/id"]
                .iter()
                .all(same)
                && run["id"].as_u64().is_some_and(|id| id < self.address.id)
        };
        let mut jobs = Vec::new();
        for run in json::pages(
            self.http,
            &below(&self.address.api, &path),
            "/workflow_runs",
            count,
            is_earlier,
        )? {
            let id = run["id"].as_u64().unwrap_or_default();
            match self.jobs(id, &run, attempts(&run)) {
                Ok(more) => jobs.extend(more),
                Err(fault) => self.http.report(&self.page(id), fault),
            }
        }
        Ok(jobs)
    }
}

fn attempts(run: &Value) -> u64 {
    run["run_attempt"].as_u64().unwrap_or(1).max(1)
}

/// Of a run, a job or a step.
fn status(item: &Value) -> Status {
    match (item["status"].as_str(), item["conclusion"].as_str()) {
        (_, Some("success" | "neutral")) => Status::Passed,
        (_, Some("failure" | "timed_out" | "startup_failure")) => Status::Failed,
        (_, Some("cancelled" | "stale")) => Status::Cancelled,
        (_, Some("skipped")) => Status::Skipped,
        (Some("queued" | "in_progress" | "waiting" | "requested" | "pending"), _) => {
            Status::Running
        }
        _ => Status::Unknown,
    }
}

fn seconds(item: &Value) -> Option<f64> {
    Some(json::time(&item["completed_at"])? - json::time(&item["started_at"])?)
        .filter(|seconds| *seconds >= 0.0)
}

fn step(step: &Value) -> Option<StepFacts> {
    let is_waiting = status(step) == Status::Running && step["status"] != "in_progress";
    Some(StepFacts {
        name: json::text(&step["name"])?,
        status: Some(if is_waiting {
            Status::Unknown
        } else {
            status(step)
        }),
        started: json::time(&step["started_at"]),
        seconds: seconds(step),
    })
}
