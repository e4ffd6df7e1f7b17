//! Jenkins: a build by its number, or by a name such as `lastBuild`.

mod api;
mod console;
mod jobs;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use url::Url;

use super::address::jenkins::Build;
use super::http::Client;
use super::http::fault::{Kind, Result};
use super::http::json::{self, Value};
use super::http::urls::encode;
use super::service::client::{
    Base, BaseHint, BaseRun, Ci, Listing, TestReport, USUAL_BASES, is_its_own_base, nearest_base,
};
use super::service::job::Job;
use super::service::logs::Logs;
use crate::buffer::Buffer;
use crate::model::{Commit, Owner, RunFacts, Status, Time};
use api::{Api, REVISION};
use console::Tail;
use jobs::{BuildId, Builds};

/// `builds` lists no more than this.
const RECENT: usize = 100;

pub struct Jenkins {
    api: Api,
    address: Build,
    builds: Builds,
    tails: HashMap<Url, Tail>,
}

impl Jenkins {
    pub fn new(http: Rc<Client>, address: Build) -> Self {
        Self {
            api: Api {
                http,
                root: address.root.clone(),
                version: None,
            },
            address,
            builds: Builds::default(),
            tails: HashMap::new(),
        }
    }

    /// The numbers of the job's newest `count` builds to `keep`.
    fn newest(&mut self, count: usize, keep: impl Fn(&Value) -> bool) -> Result<Vec<u64>> {
        let mut numbers = Vec::new();
        for field in ["builds", "allBuilds"] {
            let tree = format!("{field}[number,result,building]");
            let reply = self.api.get(&self.address.job, &tree)?;
            let builds = json::list(&reply[field]);
            let kept = builds.iter().filter(|build| keep(build));
            numbers = kept.filter_map(|build| build["number"].as_u64()).collect();
            if numbers.len() >= count || builds.len() < RECENT {
                break;
            }
        }
        numbers.truncate(count);
        Ok(numbers)
    }

    /// A name such as `lastBuild` is resolved once, so that a newer build does not take over.
    fn shown_build(&mut self) -> Result<BuildId> {
        let which = self.address.which.clone();
        let job = self.address.job.clone();
        if self.address.is_numbered() {
            let number = which
                .parse()
                .map_err(|_| Kind::Missing.because("no such build; check the address"))?;
            return Ok(BuildId { job, number });
        }
        let Some(number) = self.newest(1, |build| fits(&which, build))?.pop() else {
            return Err(Kind::Missing.because(format!(
                "it has no {which}; if it is a folder, give a job or branch in it"
            )));
        };
        self.address.which = number.to_string();
        Ok(BuildId { job, number })
    }

    /// The path of a build, from its page.
    fn path_of<'a>(&self, page: &'a str) -> Result<&'a str> {
        let path = page
            .strip_prefix(&self.api.page(""))
            .ok_or_else(json::strange)?;
        Ok(path.trim_start_matches('/'))
    }
}

/// Whether a name such as `lastFailedBuild` may stand for `build`.
fn fits(which: &str, build: &Value) -> bool {
    let result = build["result"].as_str();
    match which {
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

impl Ci for Jenkins {
    fn list(&mut self) -> Result<Listing> {
        let id = self.shown_build()?;
        let named_cell = self.address.cell.as_deref();
        let jobs = self.builds.jobs(&mut self.api, &id, named_cell)?;
        // The build is one of the jobs, so they alone tell whether it is live.
        let is_live = false;
        Ok(Listing::of(jobs, is_live))
    }

    fn earlier(&mut self, count: usize) -> Result<Vec<Job>> {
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
            match self.builds.jobs(&mut self.api, &id, None) {
                Ok(more) => jobs.extend(more),
                Err(fault) => self.api.http.report(&self.api.page(&id.path()), fault),
            }
        }
        Ok(jobs)
    }

    fn base(&mut self, hint: &BaseHint) -> Result<Base> {
        let shown = self.shown_build()?;
        let started = api::started(&self.builds.get(&mut self.api, &shown)?);
        let branch = match &hint.branch {
            Some(branch) => branch.clone(),
            None => usual_branch(&mut self.api, &shown.job)?,
        };
        let mut jobs = Vec::new();
        let commit = hint.commit.as_ref();
        if let Some(id) = build(&mut self.api, &shown.job, &branch, commit, started)? {
            jobs = self.builds.jobs(&mut self.api, &id, None)?;
        }
        // The base's job is named after its branch, but is to be compared as the same job.
        if let Some(build) = jobs.first_mut() {
            build.rename(api::job_name(&shown.job));
        }
        let commit = hint.commit.clone();
        Ok(Base {
            branch,
            commit,
            jobs,
        })
    }

    fn commits(&mut self, _before: &RunFacts, run: &RunFacts) -> Result<Vec<Commit>> {
        let tree = "changeSets[items[commitId,msg]],changeSet[items[commitId,msg]]";
        let build = self.api.get(self.path_of(&run.key)?, tree)?;
        // A Pipeline has a list of sets, and any other job has one.
        let sets = json::list(&build["changeSets"]).iter();
        let mut commits = Vec::new();
        for set in sets.chain([&build["changeSet"]]) {
            for item in json::list(&set["items"]) {
                commits.extend(json::commit_with_subject(&item["commitId"], &item["msg"]));
            }
        }
        Ok(commits)
    }

    fn tail(&mut self, logs: &Logs, job: &Job, url: &Url, buffer: &mut Arc<Buffer>) -> Result<()> {
        let tail = self
            .tails
            .entry(url.clone())
            .or_insert_with(|| Tail::new(self.api.version.as_deref()));
        tail.advance(logs, job, url, buffer)
    }

    fn owners(&mut self, logs: &Logs, job: &Job, url: &Url, log: &Buffer) -> Vec<Owner> {
        console::owners(logs, job, url, log).unwrap_or_default()
    }

    fn test_reports(&mut self, job: &Job) -> Result<Vec<TestReport>> {
        let path = self.path_of(&job.source)?;
        Ok(Vec::from_iter(jobs::of(&mut self.api, path)?))
    }
}

fn project_of(job: &str) -> Result<&str> {
    let Some((project, _)) = job.rsplit_once("/job/") else {
        let message = "this job is not of a multibranch project; --against URL names a base";
        return Err(Kind::Missing.because(message));
    };
    Ok(project)
}

/// Jenkins does not know which branch is the default one.
pub fn usual_branch(api: &mut Api, job: &str) -> Result<String> {
    let project = api.get(project_of(job)?, "jobs[name]")?;
    let siblings = json::list(&project["jobs"]);
    let is_there = |name: &&str| siblings.iter().any(|sibling| sibling["name"] == *name);
    match USUAL_BASES.into_iter().find(is_there) {
        Some(branch) if api::job_name(job) == branch => Err(is_its_own_base(branch)),
        Some(branch) => Ok(branch.to_owned()),
        None => Err(Kind::Missing.because(
            "no job beside this one has a default branch's name; --against URL names a base",
        )),
    }
}

/// The finished build of `branch` at `commit`, or else the newest that started by `time`.
pub fn build(
    api: &mut Api,
    job: &str,
    branch: &str,
    commit: Option<&String>,
    time: Option<Time>,
) -> Result<Option<BuildId>> {
    let name = encode(&branch.replace('/', "%2F"));
    let job = format!("{}/job/{name}", project_of(job)?);
    let tree = format!("builds[number,result,building,timestamp,actions[{REVISION}]]");
    let reply = api.get(&job, &tree)?;
    let mut candidates = Vec::new();
    for build in json::list(&reply["builds"]) {
        if let Some(number) = build["number"].as_u64()
            && api::status(build).is_passed_or_failed()
        {
            candidates.push(BaseRun {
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
