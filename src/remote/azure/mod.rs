//! Azure Pipelines: one build with its attempts.

pub mod api;
mod jobs;
mod test_runs;

use std::rc::Rc;

use url::Url;

use super::http::json::{self, PagedApi, Value};
use super::http::settings::{EnvLookup, names_origin, setting_for};
use super::http::urls::{self, encode};
use super::http::{AuthToken, FaultKind, HttpClient, Result, ServerAccess};
use super::service::{
    Address, BaseCandidate, BaseHint, BaseJobs, CiClient, CiJob, FetchedTestReport, Listing,
    Service, TokenSources, nearest_base, own_base_fault,
};
use crate::model::{Commit, RunFacts, Status};
use api::{Api, AzureAddress, VERSIONS, status};
use jobs::Attempts;
use test_runs::TestRuns;

const SERVER_VARIABLE: &str = "SYSTEM_COLLECTIONURI";
const TOKEN_VARIABLE: &str = "AZURE_DEVOPS_EXT_PAT";

const BUILDS_IN_A_PAGE: usize = 100;
const MOST_COMMITS: usize = 250;

#[derive(Debug)]
pub struct Azure;

impl Service for Azure {
    fn recognise(&self, url: &Url, _env: EnvLookup) -> Option<Box<dyn Address>> {
        Some(Box::new(api::parse_url(url)?))
    }

    fn server_variables(&self) -> &'static [&'static str] {
        &[SERVER_VARIABLE]
    }

    fn download_access(&self, url: &Url, sources: &TokenSources) -> Option<ServerAccess> {
        url.path()
            .contains("/_apis/")
            .then(|| access_to(url, sources))
    }
}

impl Address for AzureAddress {
    fn access(&self, sources: &TokenSources) -> ServerAccess {
        access_to(&self.project, sources)
    }

    fn client(&self, http: Rc<HttpClient>) -> Box<dyn CiClient> {
        let project = self.project.clone();
        Box::new(AzureClient {
            api: Api {
                http,
                project,
                version: VERSIONS[0],
            },
            address: self.clone(),
            build: Value::Null,
            attempts: Attempts::default(),
            test_runs: TestRuns::default(),
        })
    }

    fn build_key(&self) -> Option<String> {
        Some(format!("{} {}", self.project, self.id))
    }
}

fn access_to(project: &Url, sources: &TokenSources) -> ServerAccess {
    let host = urls::host(project);
    let is_hosted = names_origin(host, project)
        && (host == "dev.azure.com" || host.ends_with(".visualstudio.com"));
    let is_token_for_server = match (sources.env)(SERVER_VARIABLE) {
        Some(setting) => names_origin(&setting, project),
        None => is_hosted,
    };
    let mut remedy = format!("set {TOKEN_VARIABLE} (scopes Build and Test Management, read)");
    let mut token = None;
    if is_token_for_server {
        let secret = (sources.env)(TOKEN_VARIABLE);
        token = secret.map(|secret| AuthToken::basic(project, TOKEN_VARIABLE, "", &secret));
    } else {
        remedy += &format!(" and {SERVER_VARIABLE}={}", setting_for(project));
    }
    ServerAccess {
        token,
        remedy,
        // Without this header, a refusal comes as a sign-in page with a status of success.
        headers: &[("x-tfs-fedauthredirect", "Suppress")],
        ..ServerAccess::default()
    }
}

struct AzureClient {
    api: Api,
    address: AzureAddress,
    /// The build, as last listed.
    build: Value,
    attempts: Attempts,
    test_runs: TestRuns,
}

impl AzureClient {
    /// The first request also finds the newest version of the API that the server has.
    fn get_build(&mut self) -> Result<Value> {
        let path = format!("build/builds/{}", self.address.id);
        let mut reply = self.api.get(&path);
        for version in &VERSIONS[1..] {
            let is_refused = reply
                .as_ref()
                .is_err_and(|fault| fault.kind == FaultKind::Unexpected);
            if !is_refused || !self.build.is_null() {
                break;
            }
            self.api.version = version;
            reply = self.api.get(&path);
        }
        reply
    }

    /// The pipeline's newest `count` builds that pass `keep`, on a branch such as `refs/heads/main`.
    fn builds_of(
        &self,
        branch: &str,
        count: usize,
        keep: impl Fn(&Value) -> bool,
    ) -> Result<Vec<Value>> {
        let definition = self.definition()?;
        let branch = encode(branch);
        let mut path = format!("build/builds?definitions={definition}&branchName={branch}");
        path += &format!("&queryOrder=queueTimeDescending&$top={BUILDS_IN_A_PAGE}");
        if let Some(time) = self.build["queueTime"].as_str() {
            path += &format!("&maxTime={}", encode(time));
        }
        self.api.list(&path, "/value", count, keep)
    }

    /// The target branch of the build's pull request, or else the default branch.
    fn base_branch(&self) -> Result<String> {
        let parameters = self.build["parameters"].as_str().unwrap_or_default();
        let parameters: Value = serde_json::from_str(parameters).unwrap_or_default();
        let in_parameters = json::text(&parameters["system.pullRequest.targetBranch"]);
        let in_trigger = json::text(&self.build["triggerInfo"]["pr.targetBranch"]);
        if let Some(branch) = in_parameters.or(in_trigger) {
            return Ok(branch);
        }
        let path = format!("build/definitions/{}", self.definition()?);
        let definition = self.api.get(&path)?;
        json::text(&definition["repository"]["defaultBranch"]).ok_or_else(json::unexpected_reply)
    }

    /// The id of the build's pipeline.
    fn definition(&self) -> Result<u64> {
        json::required_number(&self.build["definition"]["id"])
    }
}

impl CiClient for AzureClient {
    fn list(&mut self) -> Result<Listing> {
        self.build = self.get_build()?;
        json::required_number(&self.build["id"])?;
        let mut jobs = self.attempts.jobs(&self.api, &self.build)?;
        if let Some(id) = &self.address.job {
            let in_page = format!("&j={}", encode(id));
            if let Some(job) = jobs.iter_mut().find(|job| job.source.contains(&in_page)) {
                job.facts.is_named = true;
            }
        }
        Ok(Listing::new(jobs, status(&self.build) == Status::Running))
    }

    fn earlier(&mut self, count: usize) -> Result<Vec<CiJob>> {
        let branch = json::required_str(&self.build["sourceBranch"])?;
        let is_earlier = |build: &Value| (1..self.address.id).contains(&json::id(build));
        let mut jobs = Vec::new();
        for build in self.builds_of(branch, count, is_earlier)? {
            let listed = self.attempts.jobs(&self.api, &build);
            let page = self.api.page(json::id(&build));
            jobs.extend(self.api.http.or_report(&page, listed));
        }
        Ok(jobs)
    }

    fn base(&mut self, hint: &BaseHint) -> Result<BaseJobs> {
        let branch = match &hint.branch {
            Some(branch) => branch.clone(),
            None => self.base_branch()?,
        };
        let branch = branch.trim_start_matches("refs/heads/").to_owned();
        let full_ref = format!("refs/heads/{branch}");
        if self.build["sourceBranch"] == full_ref {
            return Err(own_base_fault(&branch));
        }
        let mut builds = self.builds_of(&full_ref, BUILDS_IN_A_PAGE, |_| true)?;
        builds.retain(|build| status(build).is_passed_or_failed());
        let candidates = BaseCandidate::from_json(builds, "sourceVersion", "queueTime");
        let queued = json::time(&self.build["queueTime"]);
        let mut jobs = Vec::new();
        if let Some(build) = nearest_base(candidates, hint.commit.as_slice(), queued) {
            jobs = self.attempts.jobs(&self.api, &build)?;
        }
        let commit = hint.commit.clone();
        Ok(BaseJobs {
            branch,
            commit,
            jobs,
        })
    }

    fn commits(&mut self, before: &RunFacts, run: &RunFacts) -> Result<Vec<Commit>> {
        let (Some(from), Some(to)) = (before.numbers.first(), run.numbers.first()) else {
            return Ok(Vec::new());
        };
        let version = self.api.version;
        let path = format!(
            "build/changes?fromBuildId={from}&toBuildId={to}&api-version={version}-preview.2"
        );
        let mut changes = self.api.list(&path, "/value", MOST_COMMITS, |_| true)?;
        changes.reverse();
        changes.sort_by(|a, b| a["timestamp"].as_str().cmp(&b["timestamp"].as_str()));
        Ok(json::commits(&changes, "/id", "/message"))
    }

    fn test_reports(&mut self, job: &CiJob) -> Result<Vec<FetchedTestReport>> {
        let Some(listed) = self.attempts.records.get(&job.key) else {
            return Ok(Vec::new());
        };
        let records = self.attempts.records.values();
        let mut siblings = Vec::from_iter(records.filter(|other| other.build == listed.build));
        // A job that is listed by task has had an entry under each task that was its last.
        siblings.sort_by_key(|other| other.identity());
        siblings.dedup_by_key(|other| other.identity());
        self.test_runs.for_job(&self.api, listed, &siblings)
    }
}
