//! GitLab CI: a pipeline, by its own page or by that of a change.

pub mod api;
mod change;
mod jobs;

use std::rc::Rc;
use std::sync::Arc;

use url::Url;

use super::http::json::{self, PagedApi, Value, WHOLE_REPLY};
use super::http::settings::{EnvLookup, NamedValue, first_set, names_origin, server, setting_for};
use super::http::urls::{self, encode, join_path};
use super::http::{
    AuthToken, FaultKind, HttpClient, Result, ServerAccess, empty_if_absent, fetch_small,
};
use super::service::{
    Address, BaseHint, BaseJobs, CHECKS_SOURCE, Change, Check, CiClient, CiJob, FetchedTestReport,
    Forge, Listing, LogSource, Service, TokenSources, job,
};
use crate::buffer::Buffer;
use crate::model::{Commit, RunFacts, Status};
use api::{GitLabAddress, Page, Project};
use change::{BaseBranch, ChangeHead, MergeRequest};
use jobs::TestReports;

const SERVER_VARIABLES: [&str; 3] = ["GITLAB_HOST", "GITLAB_URI", "CI_SERVER_URL"];
const TOKEN_VARIABLES: [&str; 2] = ["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"];
const OAUTH_VARIABLE: &str = "OAUTH_TOKEN";

/// How many extra pipelines are listed for the history, since some may have no jobs.
const MOST_EMPTY_PIPELINES: usize = 20;

/// The size stays below the cap that servers put on `byte_limit`.
const CHUNK_BYTES: u64 = 500_000;
const CHUNKS_PER_POLL: usize = 16;

#[derive(Debug)]
pub struct GitLab;

impl Service for GitLab {
    fn recognise(&self, url: &Url, env: EnvLookup) -> Option<Box<dyn Address>> {
        let configured = server(&configured_server(env));
        Some(Box::new(api::parse_url(url, configured.as_ref())?))
    }

    fn server_variables(&self) -> &'static [&'static str] {
        &SERVER_VARIABLES
    }

    fn download_access(&self, url: &Url, sources: &TokenSources) -> Option<ServerAccess> {
        let is_api = url.path().contains("/api/v4/projects/");
        is_api.then(|| access_to(url, sources))
    }

    fn as_forge(&self) -> Option<&dyn Forge> {
        Some(self)
    }
}

impl Forge for GitLab {
    fn change_address(&self, root: Url, path: String, change: Change) -> Option<Box<dyn Address>> {
        Some(Box::new(GitLabAddress {
            root,
            project: path,
            page: Page::Change(change),
        }))
    }

    fn is_known_host(&self, host: &str) -> bool {
        host.contains("gitlab")
    }

    fn web_host(&self, git_host: &str) -> Option<&'static str> {
        ["gitlab.com", "altssh.gitlab.com"]
            .contains(&git_host)
            .then_some("gitlab.com")
    }

    fn request_ref_folder(&self) -> &'static str {
        "merge-requests"
    }

    fn token_variables(&self) -> Vec<&'static str> {
        [TOKEN_VARIABLES, [OAUTH_VARIABLE, "CI_JOB_TOKEN"]].concat()
    }
}

impl Address for GitLabAddress {
    fn access(&self, sources: &TokenSources) -> ServerAccess {
        access_to(&self.root, sources)
    }

    fn client(&self, http: Rc<HttpClient>) -> Box<dyn CiClient> {
        Box::new(GitLabClient {
            project: Project::new(http, &self.root, &self.project),
            page: self.page.clone(),
            head: None,
            pipeline: Value::Null,
            jobs: Vec::new(),
            tail: TraceTail::default(),
            test_reports: TestReports::default(),
        })
    }

    fn is_change(&self) -> bool {
        matches!(self.page, Page::Change(_))
    }

    fn build_key(&self) -> Option<String> {
        match &self.page {
            Page::Latest(_) | Page::Change(_) => None,
            page => Some(format!("{} {} {page:?}", self.root, self.project)),
        }
    }

    /// A public project's web pages serve a job's log without a token, unlike the API.
    fn fallback_url(&self, _given: &Url) -> Option<Url> {
        let Page::Job(job) = self.page else {
            return None;
        };
        let path = format!("{}/-/jobs/{job}/raw", self.project);
        Some(join_path(&self.root, &path))
    }
}

fn configured_server(env: EnvLookup) -> String {
    first_set(&SERVER_VARIABLES, env).map_or("gitlab.com".into(), |setting| setting.value)
}

fn access_to(root: &Url, sources: &TokenSources) -> ServerAccess {
    let mut remedy = String::from("set GITLAB_TOKEN (scope read_api)");
    let mut token = None;
    // Only the configured server gets a token. glab may answer for an unknown host with another host's token.
    if names_origin(&configured_server(sources.env), root) {
        token = token_for(root, sources);
    } else {
        remedy += &format!(" and GITLAB_HOST={}", setting_for(root));
    }
    ServerAccess {
        token,
        remedy,
        ..ServerAccess::default()
    }
}

/// The token of the configured server, which is at `root`.
fn token_for(root: &Url, sources: &TokenSources) -> Option<AuthToken> {
    if let Some(secret) = first_set(&TOKEN_VARIABLES, sources.env) {
        return Some(AuthToken::new(root, "private-token", "", secret));
    }
    if let Some(secret) = first_set(&[OAUTH_VARIABLE], sources.env) {
        return Some(AuthToken::bearer(root, secret));
    }
    let arguments = ["config", "get", "token", "--host", urls::host(root)];
    let value = (sources.cli)("glab", &arguments)?;
    let secret = NamedValue {
        name: "glab",
        value,
    };
    Some(AuthToken::bearer(root, secret))
}

struct GitLabClient {
    /// The project that the pipeline is in.
    project: Project,
    page: Page,
    /// Set for a change, once the change has been looked up.
    head: Option<ChangeHead>,
    /// The pipeline, as last listed.
    pipeline: Value,
    /// The last try of each job.
    jobs: Vec<CiJob>,
    tail: TraceTail,
    test_reports: TestReports,
}

impl GitLabClient {
    /// The pipeline is looked up once, so that later polls do not switch to a newer one.
    fn pipeline_path(&mut self) -> Result<String> {
        let id = match &self.page {
            _ if self.pipeline.is_object() => json::id(&self.pipeline),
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
                let head = self.head.insert(ChangeHead::find(&self.project, change)?);
                self.project = head.project.clone();
                head.pipeline_id
            }
        };
        Ok(format!("pipelines/{id}"))
    }

    /// For a change, the last tries from all attempts form one run.
    fn listing(&mut self, project: &Project, pipeline: &Value) -> Result<Listing> {
        let mut listed = jobs::of_pipeline(project, pipeline)?;
        self.test_reports.remember(listed.nodes);
        if let Some(head) = &self.head {
            listed.run.name.clone_from(&head.name);
            job::gather_into_run(&mut listed.jobs, &listed.run);
        } else if let Some(last) = listed.jobs.iter().max_by_key(|job| job.attempt) {
            listed.run = last.run.clone();
        }
        Ok(Listing {
            run: listed.run,
            ..Listing::new(listed.jobs, api::status(pipeline) == Status::Running)
        })
    }

    /// The commit whose statuses are worth reading: a change's, or a pipeline's if its jobs do not explain its result.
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
        let explains_failure = |job: &CiJob| job.status() == Status::Failed && !job.facts.may_fail;
        let has_failed = api::status(&self.pipeline) == Status::Failed;
        has_failed && !self.jobs.iter().any(explains_failure)
    }

    /// The newest `most` pipelines before the listed one, of its merge request or else of its branch.
    fn earlier_pipelines(&self, request: Option<&MergeRequest>, most: usize) -> Result<Vec<Value>> {
        let listed_id = json::id(&self.pipeline);
        let is_earlier = |other: &Value| change::has_run(other) && json::id(other) < listed_id;
        if let Some(request) = request {
            return request.pipelines(most, is_earlier);
        }
        let branch = json::required_str(&self.pipeline["ref"])?;
        let mut path = format!("pipelines?ref={}&per_page=100", encode(branch));
        if let Some(time) = self.pipeline["created_at"].as_str() {
            path += &format!("&created_before={}", encode(time));
        }
        let source = change::source_like(&self.pipeline);
        let is_alike = |other: &Value| is_earlier(other) && change::source_like(other) == source;
        self.project.list(&path, WHOLE_REPLY, most, is_alike)
    }

    /// Whether a commit status is from another CI. The list of statuses includes GitLab's own jobs.
    fn is_of_other_system(&self, status: &Value) -> bool {
        let name = status["name"].as_str().unwrap_or_default();
        let downstream_prefix = format!("{name} / ");
        let is_its_job =
            |job: &CiJob| job.name() == name || job.name().starts_with(&downstream_prefix);
        if self.jobs.iter().any(is_its_job) {
            return false;
        }
        let in_project = format!("{}/", self.project.web);
        let link = status["target_url"].as_str();
        let leads_elsewhere = link.is_some_and(|link| !link.starts_with(&in_project));
        leads_elsewhere || status["pipeline_id"] == self.pipeline["id"]
    }
}

impl CiClient for GitLabClient {
    fn list(&mut self) -> Result<Listing> {
        let path = self.pipeline_path()?;
        let pipeline = self.project.get(&path)?;
        json::required_number(&pipeline["id"])?;
        let mut listing = self.listing(&self.project.clone(), &pipeline)?;
        self.pipeline = pipeline;
        if let Page::Job(id) = self.page {
            job::mark_as_named(&mut listing.jobs, &format!("/-/jobs/{id}"));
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
        match empty_if_absent(self.project.list(&path, WHOLE_REPLY, usize::MAX, is_wanted)) {
            Ok(statuses) => Ok(statuses.iter().filter_map(check_from_status).collect()),
            // Statuses need a login even in a public project, but the pipeline's verdict includes them.
            Err(fault) if fault.kind == FaultKind::NeedsToken && !self.jobs.is_empty() => {
                if self.has_unexplained_failure() {
                    let message = format!("one of them may have failed the pipeline, but {fault}");
                    self.project.http.remark(CHECKS_SOURCE, message);
                }
                Ok(Vec::new())
            }
            Err(fault) => Err(fault),
        }
    }

    fn earlier(&mut self, count: usize) -> Result<Vec<CiJob>> {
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
                    let page = format!("{}/-/pipelines/{}", project.web, json::id(&pipeline));
                    project.http.report(&page, fault);
                }
            }
            runs += 1;
        }
        Ok(jobs)
    }

    fn base(&mut self, hint: &BaseHint) -> Result<BaseJobs> {
        let request = self.head.as_ref().and_then(|head| head.request.as_ref());
        let mut target = match (request, &hint.branch) {
            (Some(request), _) => BaseBranch::of_request(request)?,
            (None, Some(branch)) => BaseBranch {
                project: self.project.clone(),
                branch: branch.clone(),
                commit: hint.commit.clone(),
            },
            (None, None) => BaseBranch::of_pipeline(&self.project, &self.pipeline)?,
        };
        target.move_to_merged_base(&self.pipeline);
        let mut jobs = Vec::new();
        if let Some(pipeline) = target.pipeline(&self.pipeline)? {
            jobs = self.listing(&target.project, &pipeline)?.jobs;
        }
        Ok(BaseJobs {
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
        Ok(json::commits(listed, "/id", "/title"))
    }

    fn load(&mut self, source: LogSource, buffer: &mut Arc<Buffer>) -> Result<()> {
        load_trace(source, buffer)
    }

    fn tail(&mut self, source: LogSource, buffer: &mut Arc<Buffer>) -> Result<()> {
        self.tail.advance(source, buffer)
    }

    fn test_reports(&mut self, job: &CiJob) -> Result<Vec<FetchedTestReport>> {
        Ok(Vec::from_iter(self.test_reports.for_job(&job.source)?))
    }
}

fn check_from_status(status: &Value) -> Option<Check> {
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

/// Without a token, a public project's log can still be read from the job's page.
fn load_trace(source: LogSource, buffer: &mut Arc<Buffer>) -> Result<()> {
    let LogSource { logs, job, url } = source;
    let fault = match logs.load(job, url, buffer) {
        Err(fault) if fault.kind == FaultKind::NeedsToken => fault,
        loaded => return loaded,
    };
    match Url::parse(&job.source) {
        Ok(page) if page.origin() == url.origin() => logs
            .load(job, &join_path(&page, "raw"), buffer)
            .or(Err(fault)),
        _ => Err(fault),
    }
}

#[derive(Default)]
struct TraceTail {
    /// Whether the server supports `byte_offset`. `None` until probed.
    takes_offsets: Option<bool>,
}

impl TraceTail {
    fn advance(&mut self, source: LogSource, buffer: &mut Arc<Buffer>) -> Result<()> {
        let LogSource { logs, url, .. } = source;
        let read = |offset: u64, limit: u64| {
            let mut url = url.clone();
            url.set_query(Some(&format!("byte_offset={offset}&byte_limit={limit}")));
            fetch_small(&logs.http, &url, limit + 1).map(|reply| reply.bytes)
        };
        // An old server ignores the limit, which a probe can detect only once the log is longer than the limit.
        if self.takes_offsets.is_none() && buffer.len() > 1 {
            self.takes_offsets = match read(0, 1) {
                Err(fault) if fault.is_transient() => return Err(fault),
                probe => Some(probe.is_ok_and(|bytes| bytes.len() == 1)),
            };
        }
        if self.takes_offsets != Some(true) {
            return load_trace(source, buffer);
        }
        for _ in 0..CHUNKS_PER_POLL {
            let bytes = read(buffer.len(), CHUNK_BYTES)?;
            if bytes.is_empty() {
                break;
            }
            logs.append(buffer, &bytes)?;
        }
        Ok(())
    }
}
