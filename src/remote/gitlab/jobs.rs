//! A pipeline's jobs and their test reports. Retries make several runs; downstream pipelines join their parent.

use std::collections::{HashMap, HashSet};

use super::api::{self, Project};
use crate::buffer::Buffer;
use crate::model::{RunFacts, Status};
use crate::remote::http::fault::{Fault, Result, empty_if_absent};
use crate::remote::http::json::{self, Value};
use crate::remote::service::client::TestReport;
use crate::remote::service::job::{self, Job};
use crate::remote::service::logs::Ending;
use crate::source::junit::{self, Case, Outcome};
use crate::text::pattern;

const MOST_PIPELINES: usize = 100;
const ENDING: Ending = Ending::Usual(&["Job succeeded", "Job failed"]);

/// A pipeline, or one that it triggered.
#[derive(Clone)]
pub struct Part {
    pub project: Project,
    pub id: u64,
    /// Goes before its jobs' names.
    pub prefix: String,
    is_live: bool,
    /// The job that stands for it if it cannot be read.
    trigger: Option<Job>,
}

/// The jobs of one part, in the order in which they were made.
pub struct PartJobs {
    pub part: Part,
    pub jobs: Vec<Job>,
}

pub struct Listed {
    pub run: RunFacts,
    pub jobs: Vec<Job>,
    pub parts: Vec<PartJobs>,
}

/// Each attempt is a run.
pub fn of_pipeline(project: &Project, pipeline: &Value) -> Result<Listed> {
    let id = api::id(pipeline);
    let status = api::status(pipeline);
    let run = RunFacts {
        key: format!("{}/-/pipelines/{id}", project.web),
        name: format!("pipeline #{id}"),
        shown_number: Some(id.to_string()),
        numbers: vec![id],
        started: json::time(&pipeline["created_at"]),
        commit: json::commit(&pipeline["sha"]),
        verdict: job::verdict_of(status),
        ..RunFacts::default()
    };
    let top = Part {
        project: project.clone(),
        id,
        prefix: String::new(),
        is_live: status == Status::Running,
        trigger: None,
    };
    let parts = read_parts(top, &run)?;
    let mut jobs: Vec<Job> = parts.iter().flat_map(|part| part.jobs.clone()).collect();
    if jobs.is_empty() && status == Status::Failed && pipeline["source"] != "external" {
        let reason = yaml_errors(project, pipeline);
        let page = run.key.clone();
        jobs.push(Job::for_empty_run(page, &run, "pipeline".into(), reason));
    }
    number_tries(&mut jobs);
    job::move_last_tries(&mut jobs);
    let latest = job::latest_attempt(&jobs);
    job::split_into_attempts(&mut jobs, &run, latest);
    Ok(Listed { run, jobs, parts })
}

fn yaml_errors(project: &Project, pipeline: &Value) -> Option<String> {
    if let Some(errors) = pipeline.get("yaml_errors") {
        return json::text(errors);
    }
    // A list's items lack the field.
    let path = format!("pipelines/{}", api::id(pipeline));
    let whole = project.get(&path).ok()?;
    json::text(&whole["yaml_errors"])
}

fn number_tries(jobs: &mut [Job]) {
    let mut tries = HashMap::new();
    for job in jobs {
        let count = tries.entry(job.name().to_owned()).or_insert(0);
        *count += 1;
        job.attempt = *count;
    }
}

fn read_parts(top: Part, run: &RunFacts) -> Result<Vec<PartJobs>> {
    let mut seen = HashSet::from([top.id]);
    let mut unread = vec![top];
    let mut read = Vec::new();
    while let Some(part) = unread.pop() {
        let mut jobs = match part.jobs(run) {
            Ok(jobs) => jobs,
            Err(fault) => {
                read.push(unreadable(part, fault)?);
                continue;
            }
        };
        for bridge in part.bridges(run) {
            let trigger = part.trigger_job(run, &bridge);
            match part.downstream(&bridge["downstream_pipeline"], &trigger) {
                Some(next) if seen.len() < MOST_PIPELINES && seen.insert(next.id) => {
                    unread.push(next)
                }
                // Its pipeline is still to come, and will take its place.
                _ if trigger.is_running() => {}
                _ => jobs.push(trigger),
            }
        }
        read.push(PartJobs { part, jobs });
    }
    Ok(read)
}

/// A downstream pipeline's trigger job stands for it, once that has ended. The top one has none, and so fails.
fn unreadable(part: Part, fault: Fault) -> Result<PartJobs> {
    let Some(trigger) = &part.trigger else {
        return Err(fault);
    };
    part.project.http.report(&trigger.source, fault);
    let mut jobs = Vec::new();
    if !trigger.is_running() {
        jobs.push(trigger.clone());
    }
    Ok(PartJobs { part, jobs })
}

impl Part {
    fn jobs(&self, run: &RunFacts) -> Result<Vec<Job>> {
        let listed = self.list("jobs?include_retried=true&per_page=100")?;
        Ok(listed.iter().map(|listed| self.job(run, listed)).collect())
    }

    /// The API's name for the jobs that trigger other pipelines.
    fn bridges(&self, run: &RunFacts) -> Vec<Value> {
        match empty_if_absent(self.list("bridges?per_page=100")) {
            Ok(bridges) => bridges,
            Err(fault) => {
                let message = format!("its trigger jobs cannot be listed: {fault}");
                self.project.http.report(&run.key, message);
                Vec::new()
            }
        }
    }

    fn trigger_job(&self, run: &RunFacts, bridge: &Value) -> Job {
        let mut job = self.job(run, bridge);
        job.log = None;
        job.facts.note = Some("This job only triggers another pipeline, and has no log.".into());
        job
    }

    /// The items at `path` under the pipeline, oldest first.
    fn list(&self, path: &str) -> Result<Vec<Value>> {
        let path = format!("pipelines/{}/{path}", self.id);
        let has_id = |item: &Value| item["id"].is_u64();
        let mut items = self.project.list(&path, usize::MAX, has_id)?;
        items.sort_by_key(api::id);
        items.dedup_by_key(|item| api::id(item));
        Ok(items)
    }

    fn downstream(&self, pipeline: &Value, trigger: &Job) -> Option<Self> {
        Some(Self {
            id: pipeline["id"].as_u64()?,
            project: self.project.of_pipeline(pipeline),
            prefix: format!("{} / ", trigger.name()),
            is_live: api::status(pipeline) == Status::Running,
            trigger: Some(trigger.clone()),
        })
    }

    fn job(&self, run: &RunFacts, listed: &Value) -> Job {
        let id = api::id(listed);
        let word = listed["status"].as_str().unwrap_or_default();
        let status = match word {
            "created" | "scheduled" if self.is_live => Status::Running,
            "created" | "scheduled" | "manual" => Status::Skipped,
            _ => api::status(listed),
        };
        let name = json::text(&listed["name"]).unwrap_or_else(|| format!("job {id}"));
        let page = format!("{}/-/jobs/{id}", self.project.web);
        let mut job = Job::new(page, run, format!("{}{name}", self.prefix), status);
        match status {
            Status::Running if !matches!(word, "running" | "canceling") => {
                job.add_note(job::NOT_STARTED)
            }
            Status::Skipped => job.add_note(job::NEVER_RAN),
            // No runner took it.
            Status::Failed if listed.get("started_at").is_some_and(Value::is_null) => {
                job.add_note(job::NEVER_RAN)
            }
            _ => job.log = Some(self.project.url(&format!("jobs/{id}/trace"))),
        }
        job.ending = ENDING;
        if listed["erased_at"].is_null() {
            job.edition = json::text(&listed["finished_at"]);
        }
        if !job.is_running() {
            job.facts.seconds = listed["duration"]
                .as_f64()
                .filter(|seconds| *seconds >= 0.0);
        }
        if let Some(reason) = json::text(&listed["failure_reason"])
            && reason != "script_failure"
        {
            job.add_note(&format!("GitLab's reason: {}.", reason.replace('_', " ")));
        }
        if listed["allow_failure"] == true {
            job.allow_to_fail();
        }
        job
    }
}

#[derive(Default)]
pub struct TestReports {
    /// By their pipelines' ids.
    parts: HashMap<u64, PartJobs>,
    replies: HashMap<u64, Reply>,
}

struct Reply {
    report: Value,
    /// The pages of the jobs that had ended when it was asked for.
    ended: HashSet<String>,
}

impl Reply {
    fn get(PartJobs { part, jobs }: &PartJobs) -> Result<Self> {
        let path = format!("pipelines/{}/test_report", part.id);
        let ended = jobs.iter().filter(|job| !job.is_running());
        Ok(Self {
            report: empty_if_absent(part.project.get(&path))?,
            ended: ended.map(|job| job.source.clone()).collect(),
        })
    }
}

impl TestReports {
    pub fn remember(&mut self, parts: Vec<PartJobs>) {
        for part in parts {
            self.parts.insert(part.part.id, part);
        }
    }

    /// That of the job whose page is `source`.
    pub fn of(&mut self, source: &str) -> Result<Option<TestReport>> {
        let has_job = |part: &&PartJobs| part.jobs.iter().any(|job| job.source == source);
        let Some(part_jobs) = self.parts.values().find(has_job) else {
            return Ok(None);
        };
        let PartJobs { part, jobs } = part_jobs;
        let known = self.replies.get(&part.id);
        if !known.is_some_and(|reply| reply.ended.contains(source)) {
            self.replies.insert(part.id, Reply::get(part_jobs)?);
        }
        let asked_for: Vec<&Job> = jobs.iter().filter(|job| job.source == source).collect();
        let mut cases: Vec<&Value> = Vec::new();
        for suite in json::list(&self.replies[&part.id].report["test_suites"]) {
            let name = suite["name"].as_str().unwrap_or_default();
            let name = format!("{}{name}", part.prefix);
            // Finding the owner looks at every job, so it is done only where it may be this one.
            let may_own = asked_for.iter().any(|job| is_of_suite(job, &name));
            if may_own && owner(&name, jobs).as_deref() == Some(source) {
                cases.extend(json::list(&suite["test_cases"]));
            }
        }
        if cases.is_empty() {
            return Ok(None);
        }
        let text = Buffer::spool();
        let mut writer = junit::Writer::new(&text)?;
        for listed in cases {
            writer.add_case(&case(listed))?;
        }
        writer.finish()?;
        let source = format!("{}/-/pipelines/{}/test_report", part.project.web, part.id);
        Ok(Some(TestReport { source, text }))
    }
}

fn is_of_suite(job: &Job, suite: &str) -> bool {
    let shard_suffix = pattern!(r"(?:[ :]+\d+[ :/]+\d+|: \[.*\])$");
    job.name() == suite || shard_suffix.replace(job.name(), "") == suite
}

/// The page of a suite's job, in its last try. The shards of a job share a suite, which goes to the one that failed.
fn owner(suite: &str, jobs: &[Job]) -> Option<String> {
    let mut candidates = jobs.to_vec();
    for (attempt, job) in (1..).zip(&mut candidates) {
        job.attempt = attempt;
    }
    job::keep_last_tries(&mut candidates);
    candidates.retain(|job| is_of_suite(job, suite));
    if candidates.len() > 1 {
        candidates.retain(|job| job.status() == Status::Failed);
    }
    match &candidates[..] {
        [only] => Some(only.source.clone()),
        _ => None,
    }
}

fn case(listed: &Value) -> Case<'_> {
    let text = |field: &str| listed[field].as_str().unwrap_or_default();
    Case {
        class: text("classname"),
        name: text("name"),
        seconds: listed["execution_time"].as_f64(),
        outcome: match text("status") {
            "failed" | "error" => Outcome::Failed,
            "skipped" => Outcome::Skipped,
            _ => Outcome::Passed,
        },
        message: text("system_output"),
        trace: text("stack_trace"),
    }
}
