//! Azure Pipelines: one build with its attempts.

mod api;
mod jobs;

use std::rc::Rc;

use super::address::azure::Build;
use super::http::Client;
use super::http::fault::Result;
use super::http::json::{self, Value};
use super::http::urls::encode;
use super::service::client::{Base, BaseHint, BaseRun, Ci, Listing, is_its_own_base, nearest_base};
use super::service::job::Job;
use crate::model::{Commit, RunFacts, Status};
use api::{Api, status};
use jobs::Attempts;

const BUILDS_IN_A_PAGE: usize = 100;
const MOST_COMMITS: usize = 250;

pub struct Azure {
    api: Api,
    address: Build,
    /// As last listed.
    build: Value,
    attempts: Attempts,
}

impl Azure {
    pub fn new(http: Rc<Client>, address: Build) -> Self {
        let project = address.project.clone();
        Self {
            api: Api { http, project },
            address,
            build: Value::Null,
            attempts: Attempts::default(),
        }
    }

    /// The newest `count` builds to `keep` of the same pipeline, on a branch such as `refs/heads/main`.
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
        self.api.list(&path, count, keep)
    }

    /// That of the build's pull request, or else the default one.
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
        json::text(&definition["repository"]["defaultBranch"]).ok_or_else(json::strange)
    }

    /// The id of the build's pipeline.
    fn definition(&self) -> Result<u64> {
        json::required_number(&self.build["definition"]["id"])
    }
}

fn as_candidate(build: Value) -> BaseRun<Value> {
    BaseRun {
        commit: json::commit(&build["sourceVersion"]),
        started: json::time(&build["queueTime"]),
        run: build,
    }
}

impl Ci for Azure {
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
        Ok(Listing::of(jobs, status(&self.build) == Status::Running))
    }

    fn earlier(&mut self, count: usize) -> Result<Vec<Job>> {
        let branch = json::required_str(&self.build["sourceBranch"])?;
        let is_earlier = |build: &Value| (1..self.address.id).contains(&api::id(build));
        let mut jobs = Vec::new();
        for build in self.builds_of(branch, count, is_earlier)? {
            match self.attempts.jobs(&self.api, &build) {
                Ok(more) => jobs.extend(more),
                Err(fault) => self.api.http.report(&self.api.page(api::id(&build)), fault),
            }
        }
        Ok(jobs)
    }

    fn base(&mut self, hint: &BaseHint) -> Result<Base> {
        let branch = match &hint.branch {
            Some(branch) => branch.clone(),
            None => self.base_branch()?,
        };
        let branch = branch.trim_start_matches("refs/heads/").to_owned();
        let in_full = format!("refs/heads/{branch}");
        if self.build["sourceBranch"] == in_full {
            return Err(is_its_own_base(&branch));
        }
        let mut builds = self.builds_of(&in_full, BUILDS_IN_A_PAGE, |_| true)?;
        builds.retain(|build| status(build).is_passed_or_failed());
        let candidates = builds.into_iter().map(as_candidate).collect();
        let queued = json::time(&self.build["queueTime"]);
        let mut jobs = Vec::new();
        if let Some(build) = nearest_base(candidates, hint.commit.as_slice(), queued) {
            jobs = self.attempts.jobs(&self.api, &build)?;
        }
        let commit = hint.commit.clone();
        Ok(Base {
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
        let mut changes = self.api.list(&path, MOST_COMMITS, |_| true)?;
        changes.reverse();
        changes.sort_by(|a, b| a["timestamp"].as_str().cmp(&b["timestamp"].as_str()));
        let commit = |change: &Value| json::commit_with_subject(&change["id"], &change["message"]);
        Ok(changes.iter().filter_map(commit).collect())
    }
}
