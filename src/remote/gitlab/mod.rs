//! GitLab CI: a pipeline, by its own page or by that of a change.

mod api;
mod change;
mod jobs;

use std::rc::Rc;
use std::sync::Arc;

use url::Url;

use super::address::gitlab::{Address, Page};
use super::http::Client;
use super::http::download::piece;
use super::http::fault::{Kind, Result, empty_if_absent};
use super::http::json::{self, Value};
use super::http::urls::{below, encode};
use super::service::client::{Base, BaseHint, CHECKS, Check, Ci, Listing, TestReport};
use super::service::job::{self, Job};
use super::service::logs::Logs;
use crate::buffer::Buffer;
use crate::model::{Commit, RunFacts, Status};
use api::Project;
use change::{Head, Request, Target};
use jobs::TestReports;

/// How many earlier pipelines may turn out to have no jobs before the history is left short.
const MOST_EMPTY_PIPELINES: usize = 20;

pub struct GitLab {
    /// The project that the pipeline is in.
    project: Project,
    page: Page,
    /// Set for a change, once that has been looked up.
    head: Option<Head>,
    /// As last listed.
    pipeline: Value,
    /// The last try of each of its jobs.
    jobs: Vec<Job>,
    tail: Tail,
    test_reports: TestReports,
}

impl GitLab {
    pub fn new(http: Rc<Client>, address: Address) -> Self {
        Self {
            project: Project::new(http, &address.root, &address.project),
            page: address.page,
            head: None,
            pipeline: Value::Null,
            jobs: Vec::new(),
            tail: Tail::default(),
            test_reports: TestReports::default(),
        }
    }

    /// It is looked up once, so that a newer pipeline does not take over.
    fn pipeline_path(&mut self) -> Result<String> {
        let id = match &self.page {
            _ if self.pipeline.is_object() => api::id(&self.pipeline),
            Page::Pipeline(id) => *id,
            Page::Latest(None) => return Ok("pipelines/latest".into()),
            Page::Latest(Some(branch)) => {
                return Ok(format!("pipelines/latest?ref={}", encode(branch)));
            }
            Page::Job(job) => {
                let job = self.project.get(&format!("jobs/{job}"))?;
                json::required_number(&job["pipeline"]["id"])?
            }
            Page::Change(change) => {
                let head = self.head.insert(Head::find(&self.project, change)?);
                self.project = head.pipeline.project.clone();
                head.pipeline.id
            }
        };
        Ok(format!("pipelines/{id}"))
    }

    /// A change's attempts are one matrix.
    fn listing(&mut self, project: &Project, pipeline: &Value) -> Result<Listing> {
        let mut listed = jobs::of_pipeline(project, pipeline)?;
        self.test_reports.remember(listed.parts);
        if let Some(head) = &self.head {
            listed.run.name.clone_from(&head.name);
            job::gather_into_run(&mut listed.jobs, &listed.run);
        } else if let Some(last) = listed.jobs.iter().max_by_key(|job| job.attempt) {
            listed.run = last.run.clone();
        }
        Ok(Listing {
            run: listed.run,
            ..Listing::of(listed.jobs, api::status(pipeline) == Status::Running)
        })
    }

    /// The commit whose statuses are worth reading: that of a change, or of a pipeline that its jobs do not explain.
    fn commit_to_check(&self) -> Option<String> {
        if let Some(head) = &self.head {
            return head.commit.clone();
        }
        if self.has_unexplained_failure() || self.jobs.is_empty() {
            json::commit(&self.pipeline["sha"])
        } else {
            None
        }
    }

    fn has_unexplained_failure(&self) -> bool {
        let explains_failure = |job: &Job| job.status() == Status::Failed && !job.facts.may_fail;
        let has_failed = api::status(&self.pipeline) == Status::Failed;
        has_failed && !self.jobs.iter().any(explains_failure)
    }

    /// The newest `most` that ran before the listed one, of its merge request or else of its branch.
    fn earlier_pipelines(&self, request: Option<&Request>, most: usize) -> Result<Vec<Value>> {
        let listed_id = api::id(&self.pipeline);
        let is_earlier = |other: &Value| change::has_run(other) && api::id(other) < listed_id;
        if let Some(request) = request {
            return request.pipelines(most, is_earlier);
        }
        let branch = json::required_str(&self.pipeline["ref"])?;
        let mut path = format!("pipelines?ref={}&per_page=100", encode(branch));
        if let Some(time) = self.pipeline["created_at"].as_str() {
            path += &format!("&created_before={}", encode(time));
        }
        self.project.list(&path, most, is_earlier)
    }

    /// GitLab's own jobs are among a commit's statuses.
    fn is_of_other_system(&self, status: &Value) -> bool {
        let name = status["name"].as_str().unwrap_or_default();
        let downstream_prefix = format!("{name} / ");
        let is_its_job =
            |job: &Job| job.name() == name || job.name().starts_with(&downstream_prefix);
        if self.jobs.iter().any(is_its_job) {
            return false;
        }
        let in_project = format!("{}/", self.project.web);
        let link = status["target_url"].as_str();
        let leads_elsewhere = link.is_some_and(|link| !link.starts_with(&in_project));
        leads_elsewhere || status["pipeline_id"] == self.pipeline["id"]
    }
}

fn as_check(status: &Value) -> Option<Check> {
    Some(Check {
        name: json::text(&status["name"])?,
        status: api::status(status),
        summary: json::text(&status["description"]),
        text: None,
        link: json::link(&status["target_url"]),
        may_fail: status["allow_failure"] == true,
        is_named: false,
    })
}

impl Ci for GitLab {
    fn list(&mut self) -> Result<Listing> {
        let path = self.pipeline_path()?;
        let pipeline = self.project.get(&path)?;
        json::required_number(&pipeline["id"])?;
        let mut listing = self.listing(&self.project.clone(), &pipeline)?;
        self.pipeline = pipeline;
        if let Page::Job(id) = self.page {
            for job in &mut listing.jobs {
                job.facts.is_named = job.source.ends_with(&format!("/-/jobs/{id}"));
            }
        }
        listing.pushed = self.head.as_ref().and_then(|head| head.commit.clone());
        self.jobs.clone_from(&listing.jobs);
        job::keep_last_tries(&mut self.jobs);
        Ok(listing)
    }

    fn checks(&mut self) -> Result<Vec<Check>> {
        let Some(commit) = self.commit_to_check() else {
            return Ok(Vec::new());
        };
        let path = format!("repository/commits/{commit}/statuses?per_page=100");
        let is_wanted = |status: &Value| self.is_of_other_system(status);
        match empty_if_absent(self.project.list(&path, usize::MAX, is_wanted)) {
            Ok(statuses) => Ok(statuses.iter().filter_map(as_check).collect()),
            // Even a public project keeps them behind a login, but they count in its pipeline's verdict.
            Err(fault) if fault.kind == Kind::Anonymous && !self.jobs.is_empty() => {
                if self.has_unexplained_failure() {
                    let message = format!("one of them may have failed the pipeline, but {fault}");
                    self.project.http.remark(CHECKS, message);
                }
                Ok(Vec::new())
            }
            Err(fault) => Err(fault),
        }
    }

    fn earlier(&mut self, count: usize) -> Result<Vec<Job>> {
        let most = count.saturating_add(MOST_EMPTY_PIPELINES);
        let request = self.head.as_ref().and_then(|head| head.request.clone());
        let mut jobs = Vec::new();
        let mut runs = 0;
        for pipeline in self.earlier_pipelines(request.as_ref(), most)? {
            if runs == count {
                break;
            }
            let project = match &request {
                Some(request) => request.project_of(&pipeline),
                None => self.project.clone(),
            };
            match self.listing(&project, &pipeline) {
                Ok(listing) if listing.jobs.is_empty() => continue,
                Ok(listing) => jobs.extend(listing.jobs),
                Err(fault) => {
                    let page = format!("{}/-/pipelines/{}", project.web, api::id(&pipeline));
                    project.http.report(&page, fault);
                }
            }
            runs += 1;
        }
        Ok(jobs)
    }

    fn base(&mut self, hint: &BaseHint) -> Result<Base> {
        let request = self.head.as_ref().and_then(|head| head.request.as_ref());
        let mut target = match (request, &hint.branch) {
            (Some(request), _) => Target::of_request(request)?,
            (None, Some(branch)) => Target {
                project: self.project.clone(),
                branch: branch.clone(),
                commit: hint.commit.clone(),
            },
            (None, None) => Target::of_pipeline(&self.project, &self.pipeline)?,
        };
        target.move_to_merged_base(&self.pipeline);
        let mut jobs = Vec::new();
        if let Some(pipeline) = target.pipeline(&self.pipeline)? {
            jobs = self.listing(&target.project, &pipeline)?.jobs;
        }
        Ok(Base {
            branch: target.branch,
            commit: target.commit,
            jobs,
        })
    }

    fn commits(&mut self, before: &RunFacts, run: &RunFacts) -> Result<Vec<Commit>> {
        let (Some(from), Some(to)) = (&before.commit, &run.commit) else {
            return Ok(Vec::new());
        };
        let path = format!("repository/compare?from={from}&to={to}");
        let comparison = self.project.get(&path)?;
        let listed = json::list(&comparison["commits"]);
        let commit = |item: &Value| json::commit_with_subject(&item["id"], &item["title"]);
        Ok(listed.iter().filter_map(commit).collect())
    }

    fn load(&mut self, logs: &Logs, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        load(logs, job, url, buffer)
    }

    fn tail(&mut self, logs: &Logs, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        self.tail.advance(logs, job, url, buffer)
    }

    fn test_reports(&mut self, job: &Job) -> Result<Vec<TestReport>> {
        Ok(Vec::from_iter(self.test_reports.of(&job.source)?))
    }
}

/// Below the cap that servers put on `byte_limit`.
const PIECE: u64 = 500_000;
const PIECES_PER_POLL: usize = 16;

/// Without a token, a public project's log is still at its job's page.
pub fn load(logs: &Logs, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
    let fault = match logs.load(job, url, buffer) {
        Err(fault) if fault.kind == Kind::Anonymous => fault,
        loaded => return loaded,
    };
    match Url::parse(&job.source) {
        Ok(page) if page.origin() == url.origin() => {
            logs.load(job, &below(&page, "raw"), buffer).or(Err(fault))
        }
        _ => Err(fault),
    }
}

#[derive(Default)]
pub struct Tail {
    /// Whether the server takes `byte_offset`, once that is known.
    takes_offsets: Option<bool>,
}

impl Tail {
    pub fn advance(
        &mut self,
        logs: &Logs,
        job: &Job,
        url: &Url,
        buffer: &mut Arc<Buffer>,
    ) -> Result<()> {
        let read = |offset: u64, limit: u64| {
            let mut url = url.clone();
            url.set_query(Some(&format!("byte_offset={offset}&byte_limit={limit}")));
            piece(&logs.http, &url, limit + 1).map(|piece| piece.bytes)
        };
        // An old server ignores the limit, which shows only once the log is longer than that.
        if self.takes_offsets.is_none() && buffer.len() > 1 {
            self.takes_offsets = match read(0, 1) {
                Err(fault) if fault.is_transient() => return Err(fault),
                probe => Some(probe.is_ok_and(|bytes| bytes.len() == 1)),
            };
        }
        if self.takes_offsets != Some(true) {
            return load(logs, job, url, buffer);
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
