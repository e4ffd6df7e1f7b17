//! A build's jobs in all their attempts. Each attempt has a timeline: a flat list of stages, jobs and tasks.

use std::collections::{HashMap, HashSet};

use url::Url;

use super::api::{Api, status};
use crate::model::{RunFacts, Status, StepFacts, Termination, TerminationKind};
use crate::remote::http::json::{self, PagedApi, Value};
use crate::remote::http::urls::encode;
use crate::remote::http::{FaultKind, Result};
use crate::remote::service::CiJob;
use crate::remote::service::job::{self, ClosingLine, termination_in};

const MOST_EARLIER_TIMELINES: usize = 50;

/// Records nest four deep: stage, phase, job, task.
const MOST_LEVELS: usize = 4;
/// Phrases in a job's issues when a time limit or a lost agent ended it. The job's result may then be "canceled".
const ABORT_PHRASES: [(&str, TerminationKind); 2] = [
    (
        "ran longer than the maximum time",
        TerminationKind::TimeLimit,
    ),
    ("stopped hearing from agent", TerminationKind::MachineLost),
];
const CLOSING_LINE: ClosingLine = ClosingLine::Usually(&["##[section]Finishing: "]);

#[derive(Default)]
pub struct Attempts {
    /// The records of earlier attempts, by timeline id.
    finished: HashMap<String, Vec<Value>>,
    /// The keys of jobs that were listed task by task before they had a whole log. They stay listed that way.
    listed_by_task: HashSet<String>,
    /// By the key of the job, or of the task, that a job's test results are added to.
    pub records: HashMap<String, JobRecord>,
}

/// One try of a job, as its timeline has it.
pub struct JobRecord {
    pub build: u64,
    pub has_build_ended: bool,
    pub record: Value,
}

impl JobRecord {
    pub fn identity(&self) -> (Option<&str>, Option<u64>) {
        (self.record["id"].as_str(), self.record["attempt"].as_u64())
    }
}

impl Attempts {
    /// The build's jobs, with each attempt as a run.
    pub fn jobs(&mut self, api: &Api, build: &Value) -> Result<Vec<CiJob>> {
        let id = json::id(build);
        let pipeline = json::text(&build["definition"]["name"]).unwrap_or("build".into());
        let number = json::text(&build["buildNumber"]).unwrap_or(id.to_string());
        let run = RunFacts {
            key: api.page(id),
            name: format!("{pipeline} #{number}"),
            shown_number: Some(number),
            numbers: vec![id],
            started: json::time(&build["queueTime"]),
            commit: json::commit(&build["sourceVersion"]),
            verdict: job::verdict_of(status(build)),
            ..RunFacts::default()
        };
        let invalid_config = validation_error(build);
        let mut jobs = Vec::new();
        if invalid_config.is_none() && build["status"] != "notStarted" {
            jobs = self.jobs_of_all_timelines(api, id, &run)?;
        }
        if jobs.is_empty() && status(build) != Status::Running {
            jobs.push(CiJob::for_empty_run(&run, pipeline, invalid_config));
        }
        let latest = job::latest_attempt(&jobs);
        job::split_into_attempts(&mut jobs, &run, latest);
        Ok(jobs)
    }

    fn jobs_of_all_timelines(
        &mut self,
        api: &Api,
        build: u64,
        run: &RunFacts,
    ) -> Result<Vec<CiJob>> {
        let latest = match records(api, &format!("build/builds/{build}/timeline")) {
            Err(fault) if fault.is_absent() => {
                let message = "the build's logs have expired or were deleted; run it again";
                return Err(FaultKind::Expired.because(message));
            }
            result => result?,
        };
        let timeline = AttemptTimeline {
            api,
            build,
            run,
            records: &latest,
            latest: &latest,
        };
        let mut jobs = timeline.jobs(&mut self.listed_by_task, &mut self.records);
        jobs.extend(timeline.failed_outside_jobs());
        let in_latest = jobs.len();
        for id in earlier_timelines(&latest) {
            if let Err(fault) = self.read_once(api, build, id) {
                let source = format!("an earlier attempt of {}", run.key);
                api.http.report(&source, fault);
                continue;
            }
            let earlier = AttemptTimeline {
                records: &self.finished[id],
                ..timeline
            };
            let mut more = earlier.jobs(&mut self.listed_by_task, &mut self.records);
            more.retain(|job| !jobs.iter().any(|known| is_same_try(known, job)));
            jobs.append(&mut more);
        }
        job::move_last_tries(&mut jobs[..in_latest]);
        Ok(jobs)
    }

    /// Reads the earlier timeline `id` into `finished`, unless it is there already.
    fn read_once(&mut self, api: &Api, build: u64, id: &str) -> Result<()> {
        if !self.finished.contains_key(id) {
            let path = format!("build/builds/{build}/timeline/{}", encode(id));
            self.finished.insert(id.to_owned(), records(api, &path)?);
        }
        Ok(())
    }
}

fn records(api: &Api, timeline_path: &str) -> Result<Vec<Value>> {
    let reply = api.get(timeline_path)?;
    Ok(json::list(&reply["records"]).to_vec())
}

/// The ids of the earlier attempts' timelines that the `latest` records refer to.
fn earlier_timelines(latest: &[Value]) -> Vec<&str> {
    let mut ids = Vec::new();
    for record in latest {
        for attempt in json::list(&record["previousAttempts"]) {
            ids.extend(attempt["timelineId"].as_str());
        }
    }
    ids.sort_unstable();
    ids.dedup();
    ids.truncate(MOST_EARLIER_TIMELINES);
    ids
}

fn is_same_try(one: &CiJob, other: &CiJob) -> bool {
    one.name() == other.name() && one.attempt == other.attempt
}

struct AttemptTimeline<'a> {
    api: &'a Api,
    build: u64,
    run: &'a RunFacts,
    records: &'a [Value],
    /// The records of the latest attempt. An earlier attempt's timeline may lack the stages.
    latest: &'a [Value],
}

impl AttemptTimeline<'_> {
    /// Adds to `listed_by_task` the key of each job that has task logs but no whole log yet, and to `job_records` each
    /// job that has ended.
    fn jobs(
        &self,
        listed_by_task: &mut HashSet<String>,
        job_records: &mut HashMap<String, JobRecord>,
    ) -> Vec<CiJob> {
        let is_job = |record: &&Value| record["type"] == "Job";
        let mut records: Vec<&Value> = self.records.iter().filter(is_job).collect();
        records.sort_by_cached_key(|record| self.sort_key(record));
        let mut jobs = Vec::new();
        for record in records {
            let first = jobs.len();
            let mut job = self.job(record);
            let tasks = self.tasks(record);
            let lacks_whole_log = job.log.is_none() || job.is_running();
            if lacks_whole_log && tasks.iter().any(|task| self.log(task).is_some()) {
                listed_by_task.insert(job.key.clone());
            }
            if listed_by_task.contains(&job.key) {
                jobs.extend(self.parts(&job, &tasks));
            } else {
                job.facts.steps = tasks.iter().filter_map(|task| step(task, &job)).collect();
                jobs.push(job);
            }
            let has_result = |job: &&CiJob| job.status().is_passed_or_failed();
            if status(record) != Status::Running
                && let Some(last) = jobs[first..].iter().rfind(has_result)
            {
                let listed = JobRecord {
                    build: self.build,
                    has_build_ended: self.run.verdict != Some(Status::Running),
                    record: record.clone(),
                };
                job_records.insert(last.key.clone(), listed);
            }
        }
        jobs
    }

    /// A stage, a phase or an approval can fail with an error of its own before any job in it runs. Each is shown as a job.
    fn failed_outside_jobs(&self) -> Vec<CiJob> {
        let has_own_error = |record: &&Value| {
            record["type"] != "Task"
                && status(record) == Status::Failed
                && (record["type"] == "Job" || !errors_of(record).is_empty())
        };
        let failed = Vec::from_iter(self.records.iter().filter(has_own_error));
        let is_around_another = |record: &Value| {
            let mut above = failed.iter().flat_map(|other| self.ancestry(other).skip(1));
            above.any(|ancestor| ancestor["id"] == record["id"])
        };
        let innermost = failed
            .iter()
            .filter(|record| record["type"] != "Job" && !is_around_another(record));
        innermost.map(|record| self.job(record)).collect()
    }

    /// The `order` of each ancestor, outermost first, and then the record's own.
    fn sort_key(&self, record: &Value) -> Vec<Option<u64>> {
        let ancestry = self.ancestry(record);
        let mut orders: Vec<_> = ancestry.map(|record| record["order"].as_u64()).collect();
        orders.reverse();
        orders
    }

    /// The record, followed by its ancestors.
    fn ancestry<'a>(&'a self, record: &'a Value) -> impl Iterator<Item = &'a Value> {
        let parent = |record: &&Value| {
            let id = record["parentId"].as_str()?;
            self.records
                .iter()
                .chain(self.latest)
                .find(|other| other["id"] == id)
        };
        std::iter::successors(Some(record), parent).take(MOST_LEVELS)
    }

    fn tasks(&self, job: &Value) -> Vec<&Value> {
        let is_its_task =
            |record: &&Value| record["type"] == "Task" && record["parentId"] == job["id"];
        let mut tasks: Vec<&Value> = self.records.iter().filter(is_its_task).collect();
        tasks.sort_by_key(|task| task["order"].as_u64());
        tasks
    }

    fn log(&self, record: &Value) -> Option<Url> {
        let id = record["log"]["id"].as_u64()?;
        Some(
            self.api
                .url(&format!("build/builds/{}/logs/{id}", self.build)),
        )
    }

    /// The job's name, with its stage and its identifier where those are needed to tell jobs apart.
    fn name(&self, record: &Value) -> String {
        let mut name = json::text(&record["name"]).unwrap_or("job".into());
        if let Some(identifier) = json::text(&record["identifier"])
            && self.has_namesake(record)
        {
            name += &format!(" as {}", identifier.trim_end_matches(".__default"));
        }
        if self.latest.iter().filter(is_stage).count() > 1
            && !is_stage(&record)
            && let Some(stage_name) = self.stage_name(record)
        {
            return format!("{stage_name} / {name}");
        }
        name
    }

    fn stage_name(&self, record: &Value) -> Option<String> {
        json::text(&self.ancestry(record).find(is_stage)?["name"])
    }

    /// Whether the stage has another job of the same name. Retries of one job share an identifier.
    fn has_namesake(&self, job: &Value) -> bool {
        self.latest.iter().any(|other| {
            other["type"] == "Job"
                && other["name"] == job["name"]
                && other["identifier"].is_string()
                && other["identifier"] != job["identifier"]
                && self.stage_name(other) == self.stage_name(job)
        })
    }

    fn job(&self, record: &Value) -> CiJob {
        let id = record["id"].as_str().unwrap_or_default();
        let page = format!("{}&view=logs&j={}", self.run.key, encode(id));
        let mut job = CiJob::new(page, self.run, self.name(record), status(record));
        job.attempt = record["attempt"].as_u64().unwrap_or(1).max(1);
        job.key += &format!(" {}", job.attempt);
        job.log = self.log(record);
        job.closing_line = CLOSING_LINE;
        job.log_version = json::text(&record["finishTime"]);
        job.facts.seconds = seconds(record);
        job.set_machine(json::text(&record["workerName"]));

        let errors = errors_of(record);
        let abort = errors
            .iter()
            .find_map(|error| termination_in(error, &ABORT_PHRASES));
        if abort.is_some() && job.status() == Status::Cancelled {
            job.set_status(Status::Failed);
        }
        if job.status() == Status::Failed {
            let kind = TerminationKind::Error;
            let first_error = errors
                .into_iter()
                .next()
                .map(|message| Termination { kind, message });
            job.facts.termination = abort.or(first_error);
        }
        match job.status() {
            _ if job.log.is_some() || job.facts.termination.is_some() => {}
            Status::Running if record["state"] == "pending" => job.add_note(job::NOT_STARTED),
            Status::Running => job.add_note("Azure Pipelines gives a step's log when it ends."),
            _ => job.add_note(job::NEVER_RAN),
        }
        job
    }

    /// Splits a job into its tasks, each with its own log.
    fn parts(&self, job: &CiJob, tasks: &[&Value]) -> Vec<CiJob> {
        let mut parts = Vec::new();
        for (number, task) in (0..).zip(tasks) {
            let Some(step) = step(task, job) else {
                continue;
            };
            let id = task["id"].as_str().unwrap_or_default();
            let page = format!("{}&t={}", job.source, encode(id));
            let status = step.status.unwrap_or_default();
            let mut part = CiJob::new(page, self.run, job.name().to_owned(), status);
            part.key += &format!(" {}", job.attempt);
            part.attempt = job.attempt;
            part.log = self.log(task);
            part.closing_line = CLOSING_LINE;
            part.log_version = json::text(&task["finishTime"]);
            part.facts.seconds = step.seconds;
            part.facts.machine.clone_from(&job.facts.machine);
            part.set_step_log(number, step.name, job.status());
            parts.push(part);
        }
        let failed = parts
            .iter()
            .position(|part| part.status() == Status::Failed);
        let last = parts.len().checked_sub(1);
        if let Some(position) = failed.or(last) {
            parts[position]
                .facts
                .termination
                .clone_from(&job.facts.termination);
        }
        parts
    }
}

fn validation_error(build: &Value) -> Option<String> {
    let results = json::list(&build["validationResults"]);
    let error = results.iter().find(|result| result["result"] == "error")?;
    json::text(&error["message"])
}

fn is_stage(record: &&Value) -> bool {
    record["type"] == "Stage"
}

fn errors_of(record: &Value) -> Vec<String> {
    let mut errors = Vec::new();
    for issue in json::list(&record["issues"]) {
        if issue["type"] == "error" {
            errors.extend(json::text(&issue["message"]));
        }
    }
    errors
}

fn seconds(record: &Value) -> Option<f64> {
    json::seconds_between(&record["startTime"], &record["finishTime"])
}

fn step(task: &Value, job: &CiJob) -> Option<StepFacts> {
    let status = match status(task) {
        Status::Running if task["state"] == "pending" => Status::Unknown,
        Status::Cancelled if job.facts.termination.is_some() => Status::Failed,
        status => status,
    };
    Some(StepFacts {
        name: json::text(&task["name"])?,
        status: Some(status),
        started: json::time(&task["startTime"]),
        seconds: seconds(task),
    })
}
