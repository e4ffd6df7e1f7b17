//! Jenkins: a build by its number, or by a name such as `lastBuild`.

pub mod api;
mod console;
mod jobs;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use url::Url;

use super::http::json::{self, Value};
use super::http::settings::{EnvLookup, names_origin};
use super::http::urls::{self, encode};
use super::http::{AuthToken, FaultKind, HttpClient, Result, ServerAccess};
use super::service::{
    Address, BaseCandidate, BaseHint, BaseJobs, CiClient, CiJob, DEFAULT_BRANCH_NAMES,
    DOWNLOAD_REMEDY, FetchedTestReport, Listing, LogSource, Service, TokenSources, nearest_base,
    own_base_fault,
};
use crate::buffer::Buffer;
use crate::model::{BranchStart, Commit, RunFacts, Status, Time};
use api::{Api, JenkinsAddress, REVISION};
use console::ConsoleTail;
use jobs::{BuildId, Builds};

const SERVER_VARIABLE: &str = "JENKINS_URL";

/// The API's `builds` field lists no more than this.
const MOST_RECENT_BUILDS: usize = 100;

#[derive(Debug)]
pub struct Jenkins;

impl Service for Jenkins {
    fn recognise(&self, url: &Url, _env: EnvLookup) -> Option<Box<dyn Address>> {
        Some(Box::new(api::parse_url(url)?))
    }

    fn server_variables(&self) -> &'static [&'static str] {
        &[SERVER_VARIABLE]
    }

    fn download_access(&self, url: &Url, sources: &TokenSources) -> Option<ServerAccess> {
        Some(ServerAccess {
            token: Some(token_for(url, sources.env)?),
            remedy: DOWNLOAD_REMEDY.into(),
            ..ServerAccess::default()
        })
    }
}

impl Address for JenkinsAddress {
    fn access(&self, sources: &TokenSources) -> ServerAccess {
        let server = urls::label(&self.root);
        ServerAccess {
            token: token_for(&self.root, sources.env),
            remedy: format!("set JENKINS_USER_ID, JENKINS_API_TOKEN and JENKINS_URL={server}"),
            ..ServerAccess::default()
        }
    }

    fn client(&self, http: Rc<HttpClient>) -> Box<dyn CiClient> {
        let api = Api {
            http,
            root: self.root.clone(),
            version: None,
        };
        Box::new(JenkinsClient {
            api,
            address: self.clone(),
            builds: Builds::default(),
            tails: HashMap::new(),
        })
    }

    fn build_key(&self) -> Option<String> {
        let key = format!("{} {} {}", self.root, self.job, self.selector);
        self.is_numbered().then_some(key)
    }

    fn fallback_url(&self, given: &Url) -> Option<Url> {
        Some(given.clone())
    }
}

fn token_for(server: &Url, env: EnvLookup) -> Option<AuthToken> {
    if !names_origin(&env(SERVER_VARIABLE)?, server) {
        return None;
    }
    let user = env("JENKINS_USER_ID")?;
    let secret = env("JENKINS_API_TOKEN")?;
    Some(AuthToken::basic(
        server,
        "JENKINS_API_TOKEN",
        &user,
        &secret,
    ))
}

struct JenkinsClient {
    api: Api,
    address: JenkinsAddress,
    builds: Builds,
    tails: HashMap<Url, ConsoleTail>,
}

impl JenkinsClient {
    /// The numbers of the job's newest `count` builds that pass `keep`.
    fn newest(&mut self, count: usize, keep: impl Fn(&Value) -> bool) -> Result<Vec<u64>> {
        let mut numbers = Vec::new();
        for field in ["builds", "allBuilds"] {
            let tree = format!("{field}[number,result,building]");
            let reply = self.api.get(&self.address.job, &tree)?;
            let builds = json::list(&reply[field]);
            let kept = builds.iter().filter(|build| keep(build));
            numbers = kept.filter_map(|build| build["number"].as_u64()).collect();
            if numbers.len() >= count || builds.len() < MOST_RECENT_BUILDS {
                break;
            }
        }
        numbers.truncate(count);
        Ok(numbers)
    }

    /// A name such as `lastBuild` is resolved once, so that later polls do not switch to a newer build.
    fn shown_build(&mut self) -> Result<BuildId> {
        let selector = self.address.selector.clone();
        let job = self.address.job.clone();
        if self.address.is_numbered() {
            let number = selector
                .parse()
                .map_err(|_| FaultKind::NotFound.because("no such build; check the address"))?;
            return Ok(BuildId { job, number });
        }
        let Some(number) = self
            .newest(1, |build| matches_selector(&selector, build))?
            .pop()
        else {
            return Err(FaultKind::NotFound.because(format!(
                "it has no {selector}; if it is a folder, give a job or branch in it"
            )));
        };
        self.address.selector = number.to_string();
        Ok(BuildId { job, number })
    }

    /// The path of a build, from its page URL.
    fn path_of<'a>(&self, page: &'a str) -> Result<&'a str> {
        let path = page
            .strip_prefix(&self.api.page(""))
            .ok_or_else(json::unexpected_reply)?;
        Ok(path.trim_start_matches('/'))
    }
}

/// Whether a name such as `lastFailedBuild` may stand for `build`.
fn matches_selector(selector: &str, build: &Value) -> bool {
    let result = build["result"].as_str();
    match selector {
        "lastBuild" => true,
        _ if api::status(build) == Status::Running => false,
        "lastFailedBuild" => result == Some("FAILURE"),
        "lastStableBuild" => result == Some("SUCCESS"),
        "lastUnstableBuild" => result == Some("UNSTABLE"),
        "lastSuccessfulBuild" => matches!(result, Some("SUCCESS" | "UNSTABLE")),
        "lastUnsuccessfulBuild" => result != Some("SUCCESS"),
        _ => true,
    }
}

impl CiClient for JenkinsClient {
    fn list(&mut self) -> Result<Listing> {
        let id = self.shown_build()?;
        let named_cell = self.address.cell.as_deref();
        let jobs = self.builds.jobs(&mut self.api, &id, named_cell)?;
        // The build is one of the jobs, so the jobs alone tell whether it is live.
        let is_live = false;
        Ok(Listing::new(jobs, is_live))
    }

    fn earlier(&mut self, count: usize) -> Result<Vec<CiJob>> {
        let shown = self.shown_build()?;
        let is_earlier = |build: &Value| {
            let number = build["number"].as_u64();
            number.is_some_and(|number| number < shown.number)
        };
        let mut jobs = Vec::new();
        for number in self.newest(count, is_earlier)? {
            let id = BuildId {
                number,
                ..shown.clone()
            };
            let listed = self.builds.jobs(&mut self.api, &id, None);
            let page = self.api.page(&id.path());
            jobs.extend(self.api.http.or_report(&page, listed));
        }
        Ok(jobs)
    }

    fn base(&mut self, hint: &BaseHint) -> Result<BaseJobs> {
        let shown = self.shown_build()?;
        let started = api::started(&self.builds.get(&mut self.api, &shown)?);
        let branch = match &hint.branch {
            Some(branch) => branch.clone(),
            None => usual_branch(&mut self.api, &shown.job)?,
        };
        let mut jobs = Vec::new();
        let commit = hint.commit.as_ref();
        if let Some(id) = base_build(&mut self.api, &shown.job, &branch, commit, started)? {
            jobs = self.builds.jobs(&mut self.api, &id, None)?;
        }
        // The base's job is named after its branch. Rename it, so that both are compared as one job.
        if let Some(build) = jobs.first_mut() {
            build.rename(api::job_name(&shown.job));
        }
        let commit = hint.commit.clone();
        Ok(BaseJobs {
            branch,
            commit,
            jobs,
        })
    }

    fn commits(&mut self, _before: &RunFacts, run: &RunFacts) -> Result<Vec<Commit>> {
        let tree = "changeSets[items[commitId,msg]],changeSet[items[commitId,msg]]";
        let build = self.api.get(self.path_of(&run.key)?, tree)?;
        // A Pipeline has a list of change sets, and any other job has a single set.
        let sets = json::list(&build["changeSets"]).iter();
        let mut commits = Vec::new();
        for set in sets.chain([&build["changeSet"]]) {
            let items = json::list(&set["items"]);
            commits.extend(json::commits(items, "/commitId", "/msg"));
        }
        Ok(commits)
    }

    fn tail(&mut self, source: LogSource, buffer: &mut Arc<Buffer>) -> Result<()> {
        let tail = self
            .tails
            .entry(source.url.clone())
            .or_insert_with(|| ConsoleTail::new(self.api.version.as_deref()));
        tail.advance(source, buffer)
    }

    fn branch_starts(&mut self, source: LogSource, log: &Buffer) -> Vec<BranchStart> {
        console::branch_starts(source, log).unwrap_or_default()
    }

    fn test_reports(&mut self, job: &CiJob) -> Result<Vec<FetchedTestReport>> {
        let path = self.path_of(&job.source)?;
        Ok(Vec::from_iter(jobs::test_report(&mut self.api, path)?))
    }
}

/// The parent of a job. In a multibranch project, the base is a sibling job.
fn multibranch_project(job: &str) -> Result<&str> {
    let Some((project, _)) = job.rsplit_once("/job/") else {
        let message = "this job is not of a multibranch project; --against URL names a base";
        return Err(FaultKind::NotFound.because(message));
    };
    Ok(project)
}

/// Guesses the default branch from the names of the sibling jobs, because Jenkins does not know it.
fn usual_branch(api: &mut Api, job: &str) -> Result<String> {
    let project = api.get(multibranch_project(job)?, "jobs[name]")?;
    let siblings = json::list(&project["jobs"]);
    let is_there = |name: &&str| siblings.iter().any(|sibling| sibling["name"] == *name);
    match DEFAULT_BRANCH_NAMES.into_iter().find(is_there) {
        Some(branch) if api::job_name(job) == branch => Err(own_base_fault(branch)),
        Some(branch) => Ok(branch.to_owned()),
        None => Err(FaultKind::NotFound.because(
            "no job beside this one has a default branch's name; --against URL names a base",
        )),
    }
}

/// The finished build of `branch` at `commit`, or else the newest that started by `time`.
fn base_build(
    api: &mut Api,
    job: &str,
    branch: &str,
    commit: Option<&String>,
    time: Option<Time>,
) -> Result<Option<BuildId>> {
    let name = encode(&branch.replace('/', "%2F"));
    let job = format!("{}/job/{name}", multibranch_project(job)?);
    let tree = format!("builds[number,result,building,timestamp,actions[{REVISION}]]");
    let reply = api.get(&job, &tree)?;
    let mut candidates = Vec::new();
    for build in json::list(&reply["builds"]) {
        if let Some(number) = build["number"].as_u64()
            && api::status(build).is_passed_or_failed()
        {
            candidates.push(BaseCandidate {
                run: number,
                commit: commit.filter(|commit| has_built(build, commit)).cloned(),
                started: api::started(build),
            });
        }
    }
    let number = nearest_base(candidates, commit.cloned().as_slice(), time);
    Ok(number.map(|number| BuildId { job, number }))
}

fn has_built(build: &Value, commit: &str) -> bool {
    let actions = json::list(&build["actions"]).iter();
    let mut built = actions.filter_map(|action| json::commit(&action["lastBuiltRevision"]["SHA1"]));
    built.any(|built| built == commit)
}
