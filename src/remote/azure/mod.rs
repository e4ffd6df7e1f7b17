//! Azure Pipelines: one build with its attempts.

pub mod api;
mod jobs;

use std::rc::Rc;

use url::Url;

use super::http::json::{self, PagedApi, Value};
use super::http::settings::{EnvLookup, names_origin, setting_for};
use super::http::urls::{self, encode};
use super::http::{AuthToken, HttpClient, Result, ServerAccess};
use super::service::{
    Address, BaseCandidate, BaseHint, BaseJobs, CiClient, CiJob, Listing, Service, TokenSources,
    nearest_base, own_base_fault,
};
use crate::model::{Commit, RunFacts, Status};
use api::{Api, AzureAddress, status};
use jobs::Attempts;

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
}

impl Address for AzureAddress {
    fn access(&self, sources: &TokenSources) -> ServerAccess {
        let project = &self.project;
        let host = urls::host(project);
        let is_hosted = names_origin(host, project)
            && (host == "dev.azure.com" || host.ends_with(".visualstudio.com"));
        let is_token_for_server = match (sources.env)(SERVER_VARIABLE) {
            Some(setting) => names_origin(&setting, project),
            None => is_hosted,
        };
        let mut remedy = format!("set {TOKEN_VARIABLE} (scope Build, read)");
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

    fn client(&self, http: Rc<HttpClient>) -> Box<dyn CiClient> {
        let project = self.project.clone();
        Box::new(AzureClient {
            api: Api { http, project },
            address: self.clone(),
            build: Value::Null,
            attempts: Attempts::default(),
        })
    }

    fn build_key(&self) -> Option<String> {
        Some(format!("{} {}", self.project, self.id))
    }
}

struct AzureClient {
    api: Api,
    address: AzureAddress,
    /// The build, as last listed.
    build: Value,
    attempts: Attempts,
}

impl AzureClient {
    /// The pipeline's newest `count` builds that pass `keep`, on a branch such as `refs/heads/main`.
    fn builds_of(
        &self,
        branch: &str,
        count: usize,
        keep: impl Fn(&Value) -> bool,
    ) -> Result<Vec<Value>> {
        let definition = self.definition()?;
        let branch = encode(branch);
        let mut path = format!("builds?definitions={definition}&branchName={branch}");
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
        let path = format!("definitions/{}", self.definition()?);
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
        self.build = self.api.get(&format!("builds/{}", self.address.id))?;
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
        let path = format!("changes?fromBuildId={from}&toBuildId={to}&api-version=7.1-preview.2");
        let mut changes = self.api.list(&path, "/value", MOST_COMMITS, |_| true)?;
        changes.reverse();
        changes.sort_by(|a, b| a["timestamp"].as_str().cmp(&b["timestamp"].as_str()));
        Ok(json::commits(&changes, "/id", "/message"))
    }
}
