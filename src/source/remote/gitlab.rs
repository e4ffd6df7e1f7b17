//! GitLab CI. The nth try of each job makes up the nth attempt, and downstream pipelines join their parent.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use url::Url;

use super::address::{Pipeline, below, encode, label};
use super::ci::{self, Ci, Job, Listing};
use super::download::piece;
use super::fault::{Kind, Result};
use super::http::Client;
use super::json::{self, Value};
use super::logs::Logs;
use crate::buffer::Buffer;
use crate::model::{RunFacts, Status};

/// Below the cap that servers put on `byte_limit`.
const PIECE: u64 = 500_000;
const PIECES_PER_POLL: usize = 16;
const MOST_PIPELINES: usize = 100;

pub struct GitLab<'a> {
    http: &'a Client<'a>,
    address: Pipeline,
    branch: Option<String>,
    /// Whether the server takes `byte_offset`, once that is known.
    takes_offsets: Option<bool>,
}

/// A pipeline, or one that it triggered.
struct Part {
    api: Url,
    web: String,
    id: u64,
    /// Goes before its jobs' names.
    prefix: String,
    is_live: bool,
    /// The job that stands for it if it cannot be read.
    trigger: Option<Job>,
}

/// Where the web interface serves a log. For a public project it needs no token, unlike the API.
pub fn raw_log(pipeline: &Pipeline, job: u64) -> Url {
    below(
        &pipeline.root,
        &format!("{}/-/jobs/{job}/raw", pipeline.project),
    )
}

impl<'a> GitLab<'a> {
    pub fn new(http: &'a Client<'a>, address: Pipeline) -> Self {
        Self {
            http,
            address,
            branch: None,
            takes_offsets: None,
        }
    }

    fn project(&self, id: &str) -> Url {
        below(
            &self.address.root,
            &format!("api/v4/projects/{}", id.replace('/', "%2F")),
        )
    }

    fn own(&self, path: &str) -> Url {
        below(&self.project(&self.address.project), path)
    }

    fn web(&self) -> String {
        label(&below(&self.address.root, &self.address.project))
    }

    fn jobs(&self, id: u64, pipeline: &Value) -> Result<Vec<Job>> {
        let run = RunFacts {
            changes: None,
            key: format!("{}/-/pipelines/{id}", self.web()),
            name: format!("pipeline #{id}"),
            numbers: vec![id],
            started: json::time(&pipeline["created_at"]),
            commit: json::commit(&pipeline["sha"]),
        };
        let (api, web) = (self.project(&self.address.project), self.web());
        let mut parts = vec![Part {
            api,
            web,
            id,
            prefix: String::new(),
            is_live: is_live(pipeline),
            trigger: None,
        }];
        let (mut jobs, mut seen) = (Vec::new(), HashSet::from([id]));
        while let Some(part) = parts.pop() {
            let list = |what: &str| {
                let url = below(
                    &part.api,
                    &format!("pipelines/{}/{what}per_page=100", part.id),
                );
                let mut items =
                    json::pages(self.http, &url, "", usize::MAX, |item| item["id"].is_u64())?;
                items.sort_by_key(|item| item["id"].as_u64());
                items.dedup_by_key(|item| item["id"].as_u64());
                Result::Ok(items)
            };
            match (list("jobs?include_retried=true&"), &part.trigger) {
                (Ok(listed), _) => jobs.extend(listed.iter().map(|job| self.job(&part, &run, job))),
                (Err(fault), None) => return Err(fault),
                (Err(fault), Some(trigger)) => {
                    self.http.report(&trigger.source, fault);
                    jobs.extend(Some(trigger.clone()).filter(|trigger| !trigger.is_running()));
                    continue;
                }
            }
            let bridges = list("bridges?").unwrap_or_else(|fault| {
                if fault.kind != Kind::Missing {
                    self.http.report(
                        &run.key,
                        format!("its trigger jobs cannot be listed: {fault}"),
                    );
                }
                Vec::new()
            });
            for bridge in &bridges {
                let mut trigger = Job {
                    log: None,
                    ..self.job(&part, &run, bridge)
                };
                trigger.facts.note =
                    Some("This job only triggers another pipeline, and has no log.".into());
                match self.downstream(&part, &bridge["downstream_pipeline"], &trigger) {
                    Some(next) if seen.len() < MOST_PIPELINES && seen.insert(next.id) => {
                        parts.push(next)
                    }
                    // Its pipeline is still to come, and will take its place.
                    _ if trigger.is_running() => {}
                    _ => jobs.push(trigger),
                }
            }
        }
        let mut tries = HashMap::new();
        let mut count = |job: &Job| {
            *tries
                .entry(job.facts.name.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1)
        };
        let attempts: Vec<u64> = jobs.iter().map(&mut count).collect();
        let several = attempts.contains(&2);
        Ok(jobs
            .into_iter()
            .zip(attempts)
            .map(|(job, n)| Job {
                run: ci::attempt(&run, n, several),
                ..job
            })
            .collect())
    }

    fn downstream(&self, parent: &Part, pipeline: &Value, trigger: &Job) -> Option<Part> {
        let api = pipeline["project_id"]
            .as_u64()
            .map_or(parent.api.clone(), |id| self.project(&id.to_string()));
        let page = pipeline["web_url"]
            .as_str()
            .and_then(|url| Url::parse(url).ok())
            .map(|url| label(&url));
        let web = page
            .and_then(|page| Some(page.split_once("/-/")?.0.to_owned()))
            .unwrap_or(parent.web.clone());
        let prefix = format!("{} / ", trigger.facts.name.as_deref()?);
        let (id, is_live) = (pipeline["id"].as_u64()?, is_live(pipeline));
        Some(Part {
            api,
            web,
            id,
            prefix,
            is_live,
            trigger: Some(trigger.clone()),
        })
    }

    fn job(&self, part: &Part, run: &RunFacts, listed: &Value) -> Job {
        let id = listed["id"].as_u64().unwrap_or_default();
        let (status, no_log) = match listed["status"].as_str().unwrap_or_default() {
            "success" => (Status::Passed, None),
            "failed" => (Status::Failed, None),
            "canceled" => (Status::Cancelled, None),
            "running" | "canceling" => (Status::Running, None),
            "pending" | "preparing" | "waiting_for_resource" | "waiting_for_callback" => {
                (Status::Running, Some(ci::NOT_STARTED))
            }
            "created" | "scheduled" if part.is_live => (Status::Running, Some(ci::NOT_STARTED)),
            "created" | "scheduled" | "skipped" | "manual" => {
                (Status::Skipped, Some(ci::NEVER_RAN))
            }
            _ => (Status::Unknown, None),
        };
        // A job that no runner took has failed without a log.
        let never_started =
            listed.get("started_at").is_some_and(Value::is_null) && status == Status::Failed;
        let no_log = no_log.or(never_started.then_some(ci::NEVER_RAN));
        let name = format!(
            "{}{}",
            part.prefix,
            json::text(&listed["name"]).unwrap_or_else(|| format!("job {id}"))
        );
        let mut job = Job::new(format!("{}/-/jobs/{id}", part.web), run, name, status);
        job.is_named = self.address.job == Some(id);
        job.log = no_log
            .is_none()
            .then(|| below(&part.api, &format!("jobs/{id}/trace")));
        job.edition = json::text(&listed["finished_at"]).filter(|_| listed["erased_at"].is_null());
        job.facts.seconds = listed["duration"]
            .as_f64()
            .filter(|seconds| *seconds >= 0.0 && !job.is_running());
        let reason =
            json::text(&listed["failure_reason"]).filter(|reason| reason != "script_failure");
        let notes = [
            no_log.map(str::to_owned),
            reason.map(|reason| format!("GitLab's reason: {}.", reason.replace('_', " "))),
            (status == Status::Failed && listed["allow_failure"] == true)
                .then(|| "It is allowed to fail.".into()),
        ];
        job.facts.note = notes
            .into_iter()
            .flatten()
            .reduce(|all, note| format!("{all} {note}"));
        job
    }
}

fn is_live(pipeline: &Value) -> bool {
    let live = [
        "created",
        "waiting_for_resource",
        "preparing",
        "pending",
        "running",
        "canceling",
        "waiting_for_callback",
    ];
    pipeline["status"]
        .as_str()
        .is_some_and(|status| live.contains(&status))
}

impl Ci for GitLab<'_> {
    fn list(&mut self) -> Result<Listing> {
        if let (None, Some(job)) = (self.address.id, self.address.job) {
            let job = json::get(self.http, &self.own(&format!("jobs/{job}")))?.value;
            self.address.id = Some(job["pipeline"]["id"].as_u64().ok_or_else(json::strange)?);
        }
        let which = self.address.id.map_or("latest".into(), |id| id.to_string());
        let pipeline = json::get(self.http, &self.own(&format!("pipelines/{which}")))?.value;
        let id = *self
            .address
            .id
            .insert(pipeline["id"].as_u64().ok_or_else(json::strange)?);
        self.branch = pipeline["ref"].as_str().map(str::to_owned);
        let jobs = self.jobs(id, &pipeline)?;
        Ok(Listing {
            is_live: is_live(&pipeline) || jobs.iter().any(Job::is_running),
            jobs,
        })
    }

    fn earlier(&mut self, count: usize) -> Result<Vec<Job>> {
        let branch = self.branch.as_deref().ok_or_else(json::strange)?;
        let url = self.own(&format!("pipelines?ref={}&per_page=100", encode(branch)));
        let is_earlier = |pipeline: &Value| {
            pipeline["id"]
                .as_u64()
                .is_some_and(|id| Some(id) < self.address.id)
        };
        let mut jobs = Vec::new();
        for pipeline in json::pages(self.http, &url, "", count, is_earlier)? {
            let id = pipeline["id"].as_u64().unwrap_or_default();
            match self.jobs(id, &pipeline) {
                Ok(more) => jobs.extend(more),
                Err(fault) => self
                    .http
                    .report(&format!("{}/-/pipelines/{id}", self.web()), fault),
            }
        }
        Ok(jobs)
    }

    fn load(&mut self, logs: &Logs, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        match logs.load(job, url, buffer) {
            Err(fault) if fault.kind == Kind::Anonymous => {
                let page = Url::parse(&job.source)
                    .ok()
                    .filter(|page| page.origin() == url.origin());
                page.and_then(|page| logs.load(job, &below(&page, "raw"), buffer).ok())
                    .ok_or(fault)
            }
            loaded => loaded,
        }
    }

    fn tail(&mut self, logs: &Logs, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        let read = |offset: u64, limit: u64| {
            let mut url = url.clone();
            url.set_query(Some(&format!("byte_offset={offset}&byte_limit={limit}")));
            piece(logs.http, &url, limit + 1).map(|(_, bytes)| bytes)
        };
        // An old server ignores the limit, which shows only once the log is longer than that.
        if self.takes_offsets.is_none() && buffer.len() > 1 {
            self.takes_offsets = match read(0, 1) {
                Err(fault) if fault.may_pass() => return Err(fault),
                probe => Some(probe.is_ok_and(|bytes| bytes.len() == 1)),
            };
        }
        if self.takes_offsets != Some(true) {
            return self.load(logs, job, url, buffer);
        }
        for _ in 0..PIECES_PER_POLL {
            let bytes = read(buffer.len(), PIECE)?;
            if bytes.is_empty() {
                break;
            }
            logs.append(buffer, &bytes)?;
        }
        Ok(())
    }
}
