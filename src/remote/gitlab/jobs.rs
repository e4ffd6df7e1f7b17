//! A pipeline's jobs and their test reports. Retries make several runs; downstream pipelines join their parent.

use std::collections::{HashMap, HashSet};

use super::api::{self, Project};
use crate::model::{RunFacts, Status, Termination, TerminationKind};
use crate::remote::http::json::{self, PagedApi, Value, WHOLE_REPLY};
use crate::remote::http::{Fault, Result, empty_if_absent};
use crate::remote::service::job::{self, ClosingLine};
use crate::remote::service::{CiJob, FetchedTestReport};
use crate::source::junit::{CaseOutcome, TestCaseResult};
use crate::text::pattern;

const MOST_PIPELINES: usize = 100;
const CLOSING_LINE: ClosingLine = ClosingLine::Usually(&["Job succeeded", "Job failed"]);

/// The top pipeline, or a downstream pipeline.
pub struct PipelineNode {
    project: Project,
    id: u64,
    /// The prefix of its jobs' names.
    prefix: String,
    is_live: bool,
    /// The job that triggered this pipeline. It is shown if the pipeline cannot be read.
    trigger: Option<CiJob>,
    /// In order of creation. Empty until the pipeline has been read.
    jobs: Vec<CiJob>,
}

pub struct PipelineTree {
    pub run: RunFacts,
    pub jobs: Vec<CiJob>,
    pub nodes: Vec<PipelineNode>,
}

/// The jobs of a pipeline and its downstream pipelines, with each attempt as a run.
pub fn of_pipeline(project: &Project, pipeline: &Value) -> Result<PipelineTree> {
    let id = json::id(pipeline);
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
    let top = PipelineNode {
        project: project.clone(),
        id,
        prefix: String::new(),
        is_live: status == Status::Running,
        trigger: None,
        jobs: Vec::new(),
    };
    let nodes = read_pipelines(top, &run)?;
    let mut jobs: Vec<CiJob> = nodes.iter().flat_map(|node| node.jobs.clone()).collect();
    if jobs.is_empty() && status == Status::Failed && pipeline["source"] != "external" {
        let reason = yaml_errors(project, pipeline);
        jobs.push(CiJob::for_empty_run(&run, "pipeline".into(), reason));
    }
    number_tries(&mut jobs);
    job::move_last_tries(&mut jobs);
    let latest = job::latest_attempt(&jobs);
    job::split_into_attempts(&mut jobs, &run, latest);
    Ok(PipelineTree { run, jobs, nodes })
}

fn yaml_errors(project: &Project, pipeline: &Value) -> Option<String> {
    if let Some(errors) = pipeline.get("yaml_errors") {
        return json::text(errors);
    }
    // An item of a list lacks the field.
    yaml_errors_of(project, json::id(pipeline))
}

fn yaml_errors_of(project: &Project, pipeline: u64) -> Option<String> {
    let whole = project.get(&format!("pipelines/{pipeline}")).ok()?;
    json::text(&whole["yaml_errors"])
}

fn number_tries(jobs: &mut [CiJob]) {
    let mut tries = HashMap::new();
    for job in jobs {
        let count = tries.entry(job.name().to_owned()).or_insert(0);
        *count += 1;
        job.attempt = *count;
    }
}

fn read_pipelines(top: PipelineNode, run: &RunFacts) -> Result<Vec<PipelineNode>> {
    let mut seen = HashSet::from([top.id]);
    let mut unread = vec![top];
    let mut read = Vec::new();
    while let Some(mut node) = unread.pop() {
        node.jobs = match node.list_jobs(run) {
            Ok(jobs) => jobs,
            Err(fault) => {
                read.push(unreadable(node, fault)?);
                continue;
            }
        };
        let bridges = node.bridges(run);
        if node.jobs.is_empty() && bridges.is_empty() {
            node.keep_failed_trigger();
        }
        for bridge in bridges {
            let trigger = node.trigger_job(run, &bridge);
            match node.downstream(&bridge["downstream_pipeline"], &trigger) {
                Some(next) if seen.len() < MOST_PIPELINES && seen.insert(next.id) => {
                    unread.push(next)
                }
                // The downstream pipeline is still to come, and will replace the trigger job.
                _ if trigger.is_running() => {}
                _ => node.jobs.push(trigger),
            }
        }
        read.push(node);
    }
    Ok(read)
}

/// Shows an unreadable pipeline as its trigger job, once that has ended. The top pipeline has none, and so fails.
fn unreadable(mut node: PipelineNode, fault: Fault) -> Result<PipelineNode> {
    let Some(trigger) = &node.trigger else {
        return Err(fault);
    };
    node.project.http.report(&trigger.source, fault);
    if !trigger.is_running() {
        node.jobs.push(trigger.clone());
    }
    Ok(node)
}

impl PipelineNode {
    fn list_jobs(&self, run: &RunFacts) -> Result<Vec<CiJob>> {
        let listed = self.list("jobs?include_retried=true&per_page=100")?;
        Ok(listed.iter().map(|listed| self.job(run, listed)).collect())
    }

    /// "Bridge" is the API's word for a job that triggers another pipeline.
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

    /// A downstream pipeline with a fault in its file has no jobs, so its trigger stands for it.
    fn keep_failed_trigger(&mut self) {
        let Some(mut trigger) = self.trigger.clone() else {
            return;
        };
        if trigger.status() != Status::Failed {
            return;
        }
        let kind = TerminationKind::Error;
        let errors = yaml_errors_of(&self.project, self.id);
        trigger.facts.termination = errors.map(|message| Termination { kind, message });
        self.jobs.push(trigger);
    }

    fn trigger_job(&self, run: &RunFacts, bridge: &Value) -> CiJob {
        let mut job = self.job(run, bridge);
        job.log = None;
        job.facts.note = Some("This job only triggers another pipeline, and has no log.".into());
        add_failure_reason(&mut job, bridge);
        job
    }

    /// The items at `path` under the pipeline, oldest first.
    fn list(&self, path: &str) -> Result<Vec<Value>> {
        let path = format!("pipelines/{}/{path}", self.id);
        let has_id = |item: &Value| item["id"].is_u64();
        let mut items = self.project.list(&path, WHOLE_REPLY, usize::MAX, has_id)?;
        items.sort_by_key(json::id);
        items.dedup_by_key(|item| json::id(item));
        Ok(items)
    }

    fn downstream(&self, pipeline: &Value, trigger: &CiJob) -> Option<Self> {
        Some(Self {
            id: pipeline["id"].as_u64()?,
            project: self.project.of_pipeline(pipeline),
            prefix: format!("{} / ", trigger.name()),
            is_live: api::status(pipeline) == Status::Running,
            trigger: Some(trigger.clone()),
            jobs: Vec::new(),
        })
    }

    fn job(&self, run: &RunFacts, listed: &Value) -> CiJob {
        let id = json::id(listed);
        let state = listed["status"].as_str().unwrap_or_default();
        let status = match state {
            "created" | "scheduled" if self.is_live => Status::Running,
            "created" | "scheduled" | "manual" => Status::Skipped,
            _ => api::status(listed),
        };
        let name = json::text(&listed["name"]).unwrap_or_else(|| format!("job {id}"));
        let page = format!("{}/-/jobs/{id}", self.project.web);
        let mut job = CiJob::new(page, run, format!("{}{name}", self.prefix), status);
        match status {
            Status::Running if !matches!(state, "running" | "canceling") => {
                job.add_note(job::NOT_STARTED)
            }
            Status::Skipped => job.add_note(job::NEVER_RAN),
            // No runner took the job.
            Status::Failed if listed.get("started_at").is_some_and(Value::is_null) => {
                job.add_note(job::NEVER_RAN)
            }
            _ => job.log = Some(self.project.url(&format!("jobs/{id}/trace"))),
        }
        job.closing_line = CLOSING_LINE;
        job.set_machine(json::text(&listed["runner"]["description"]));
        if listed["erased_at"].is_null() {
            job.log_version = json::text(&listed["finished_at"]);
        }
        if !job.is_running() {
            job.facts.seconds = listed["duration"]
                .as_f64()
                .filter(|seconds| *seconds >= 0.0);
        }
        add_failure_reason(&mut job, listed);
        if listed["allow_failure"] == true {
            job.allow_to_fail();
        }
        job
    }
}

fn add_failure_reason(job: &mut CiJob, listed: &Value) {
    if let Some(reason) = json::text(&listed["failure_reason"])
        && reason != "script_failure"
    {
        job.add_note(&format!("GitLab's reason: {}.", reason.replace('_', " ")));
    }
}

#[derive(Default)]
pub struct TestReports {
    /// Both maps are keyed by pipeline id.
    nodes: HashMap<u64, PipelineNode>,
    replies: HashMap<u64, FetchedReport>,
}

struct FetchedReport {
    report: Value,
    /// The page URLs of the jobs that had ended when the report was fetched.
    ended: HashSet<String>,
}

impl FetchedReport {
    fn get(node: &PipelineNode) -> Result<Self> {
        let path = format!("pipelines/{}/test_report", node.id);
        let ended = node.jobs.iter().filter(|job| !job.is_running());
        Ok(Self {
            report: empty_if_absent(node.project.get(&path))?,
            ended: ended.map(|job| job.source.clone()).collect(),
        })
    }
}

impl TestReports {
    pub fn remember(&mut self, nodes: Vec<PipelineNode>) {
        for node in nodes {
            self.nodes.insert(node.id, node);
        }
    }

    /// The report of the job whose page URL is `source`. Suites are named after jobs.
    pub fn for_job(&mut self, source: &str) -> Result<Option<FetchedTestReport>> {
        let has_job = |node: &&PipelineNode| node.jobs.iter().any(|job| job.source == source);
        let Some(node) = self.nodes.values().find(has_job) else {
            return Ok(None);
        };
        let jobs = &node.jobs;
        let known = self.replies.get(&node.id);
        if !known.is_some_and(|reply| reply.ended.contains(source)) {
            self.replies.insert(node.id, FetchedReport::get(node)?);
        }
        let asked_for: Vec<&CiJob> = jobs.iter().filter(|job| job.source == source).collect();
        let mut cases: Vec<&Value> = Vec::new();
        for suite in json::list(&self.replies[&node.id].report["test_suites"]) {
            let name = suite["name"].as_str().unwrap_or_default();
            let name = format!("{}{name}", node.prefix);
            // `owner` looks at every job, so it is called only if the name fits this job.
            let may_own = asked_for.iter().any(|job| is_of_suite(job, &name));
            if may_own && owner(&name, jobs).as_deref() == Some(source) {
                cases.extend(json::list(&suite["test_cases"]));
                if let Some(error) = json::text(&suite["suite_error"]) {
                    let message = format!("GitLab could not read it: {error}");
                    node.project.http.remark(
                        &format!("the test report of {}", json::one_line(&name)),
                        message,
                    );
                }
            }
        }
        if cases.is_empty() {
            return Ok(None);
        }
        let source = format!("{}/-/pipelines/{}/test_report", node.project.web, node.id);
        FetchedTestReport::from_cases(source, cases.into_iter().map(test_case)).map(Some)
    }
}

fn is_of_suite(job: &CiJob, suite: &str) -> bool {
    // Matches the end of: "test 1/3", "test: [linux, gcc]"
    let shard_suffix = pattern!(r"(?:[ :]+\d+[ :/]+\d+|: \[.*\])$");
    job.name() == suite || shard_suffix.replace(job.name(), "") == suite
}

/// The page URL of the last try of a suite's job. A job's shards share a suite, which goes to the shard that failed.
fn owner(suite: &str, jobs: &[CiJob]) -> Option<String> {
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

fn test_case(listed: &Value) -> TestCaseResult<'_> {
    let text = |field: &str| listed[field].as_str().unwrap_or_default();
    TestCaseResult {
        class: text("classname"),
        name: text("name"),
        seconds: listed["execution_time"].as_f64(),
        outcome: match text("status") {
            "failed" | "error" => CaseOutcome::Failed,
            "skipped" => CaseOutcome::Skipped,
            _ => CaseOutcome::Passed,
        },
        message: text("system_output"),
        trace: text("stack_trace"),
    }
}
