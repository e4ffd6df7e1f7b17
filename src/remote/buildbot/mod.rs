//! Buildbot: one build, or the builds of a request or a change. Each builder is a job.

pub mod api;
mod jobs;
mod test_results;

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use url::Url;

use super::http::json::{self, Value};
use super::http::settings::EnvLookup;
use super::http::{FaultKind, HttpClient, Result, ServerAccess, urls};
use super::service::job::gather_into_run;
use super::service::{
    Address, BaseCandidate, BaseHint, BaseJobs, CiClient, CiJob, DEFAULT_BRANCH_NAMES,
    FetchedTestReport, Listing, Service, TokenSources, nearest_base, own_base_fault,
};
use crate::model::{Commit, RunFacts, Status};
use crate::text::pattern;
use api::{Api, BuildbotAddress, PROPERTIES, Page, have_same_builder, status};
use jobs::{BuildSteps, StepLister, TriggeredBuild};

const BUILDS_IN_A_PAGE: usize = 100;
/// The API cannot filter by branch, so this many pages of a builder's builds are searched.
const MOST_PAGES: usize = 5;
const MOST_TRIGGERED: usize = 200;
const DEFAULT_BRANCH: &str = "the default branch";

#[derive(Debug)]
pub struct Buildbot;

impl Service for Buildbot {
    fn recognise(&self, url: &Url, _env: EnvLookup) -> Option<Box<dyn Address>> {
        Some(Box::new(api::parse_url(url)?))
    }

    fn download_url(&self, url: &Url) -> Option<Url> {
        // Matches: "#/builders/1/builds/2/steps/3/logs/stdio"
        let log_page = pattern!(r"^/?(builders/[^/]+/builds/\d+/steps/[^/]+/logs/[\w-]+)/?$");
        let captures = log_page.captures(url.fragment()?)?;
        let path = format!("api/v2/{}/raw", &captures[1]);
        Some(urls::join_path(url, &path))
    }
}

impl Address for BuildbotAddress {
    fn access(&self, _sources: &TokenSources) -> ServerAccess {
        ServerAccess {
            remedy: "put USER:PASSWORD@ before the host in the URL".into(),
            ..ServerAccess::default()
        }
    }

    fn client(&self, http: Rc<HttpClient>) -> Box<dyn CiClient> {
        let root = self.root.clone();
        Box::new(BuildbotClient {
            api: Api { http, root },
            page: self.page.clone(),
            builds: Vec::new(),
            steps: StepLister::default(),
            build_ids: HashMap::new(),
        })
    }

    fn build_key(&self) -> Option<String> {
        match &self.page {
            Page::Build { number: None, .. } => None,
            page => Some(format!("{} {page:?}", self.root)),
        }
    }
}

struct BuildbotClient {
    api: Api,
    page: Page,
    /// The builds as last listed, oldest first.
    builds: Vec<Value>,
    steps: StepLister,
    /// The ids of the listed builds, by run key.
    build_ids: HashMap<String, u64>,
}

impl BuildbotClient {
    fn find_builds(&mut self) -> Result<Vec<Value>> {
        let listed = match &mut self.page {
            Page::Build {
                builder,
                number: Some(number),
            } => {
                let path = format!("builders/{builder}/builds/{number}?{PROPERTIES}");
                return Ok(vec![self.api.one(&path, "builds")?]);
            }
            Page::Build { builder, number } => {
                let path = format!("builders/{builder}/builds?order=-number&limit=1");
                let newest = self.api.list(&path, "builds")?;
                // Pin the number, so that later polls do not switch to a newer build.
                *number = newest.first().map(api::number);
                newest
            }
            Page::Request(id) => {
                let path = format!("buildrequests/{id}/builds");
                self.api.list(&path, "builds")?
            }
            Page::Change(id) => self.api.list(&format!("changes/{id}/builds"), "builds")?,
        };
        let mut builds = Vec::new();
        for build in listed {
            let path = format!("{}?{PROPERTIES}", api::path(&build));
            builds.push(self.api.one(&path, "builds")?);
        }
        builds.sort_by_key(|build| build["buildid"].as_u64());
        Ok(builds)
    }

    fn builder_name(&self, build: &Value) -> Result<String> {
        if let Some(name) = json::text(api::property(build, "buildername")) {
            return Ok(name);
        }
        let path = format!("builders/{}", api::builder(build));
        let builder = self.api.one(&path, "builders")?;
        json::text(&builder["name"]).ok_or_else(json::unexpected_reply)
    }

    /// The build and those that it triggered, as a run of their own.
    fn jobs(&mut self, build: &Value) -> Result<Vec<CiJob>> {
        let name = self.builder_name(build)?;
        let id = build["buildid"].as_u64().unwrap_or(api::number(build));
        let run = RunFacts {
            key: self.api.page(&api::path(build)),
            name: format!("{name} #{}", api::number(build)),
            shown_number: Some(api::number(build).to_string()),
            numbers: vec![id],
            started: build["started_at"].as_f64(),
            commit: api::commit(build),
            ..RunFacts::default()
        };
        self.build_ids.insert(run.key.clone(), id);
        let mut steps = self.steps.list(&self.api, build, &run, &name)?;
        steps
            .parts
            .extend(self.triggered_jobs(steps.triggered, &run, name));
        Ok(steps.parts)
    }

    /// The jobs of triggered builds, and of those that these triggered in turn. `parent` is the first build's name.
    fn triggered_jobs(
        &mut self,
        triggered: Vec<TriggeredBuild>,
        run: &RunFacts,
        parent: String,
    ) -> Vec<CiJob> {
        let mut unread = VecDeque::from(triggered);
        let mut seen: HashSet<String> = self.builds.iter().map(api::path).collect();
        let mut names = vec![parent];
        let mut jobs = Vec::new();
        while let Some(next) = unread.pop_front() {
            let page = self.api.page(&next.path);
            if seen.len() > MOST_TRIGGERED {
                let message = format!("only the first {MOST_TRIGGERED} triggered builds are read");
                self.api.http.report(&run.key, message);
                break;
            }
            if !seen.insert(next.path.clone()) {
                continue;
            }
            match self.steps_of_triggered(&next.path, run, &mut names) {
                Ok(mut steps) => {
                    if next.may_fail {
                        steps.parts.iter_mut().for_each(CiJob::allow_to_fail);
                        steps
                            .triggered
                            .iter_mut()
                            .for_each(|build| build.may_fail = true);
                    }
                    jobs.append(&mut steps.parts);
                    unread.extend(steps.triggered);
                }
                Err(fault) => self.api.http.report(&page, fault),
            }
        }
        jobs
    }

    /// One builder may be triggered several times, so a name that is among `names` gets a number.
    fn steps_of_triggered(
        &mut self,
        path: &str,
        run: &RunFacts,
        names: &mut Vec<String>,
    ) -> Result<BuildSteps> {
        let build = self.api.one(&format!("{path}?{PROPERTIES}"), "builds")?;
        if build["results"] == api::RETRY {
            return Ok(BuildSteps::default());
        }
        let mut name = self.builder_name(&build)?;
        let namesakes = names.iter().filter(|other| **other == name).count();
        names.push(name.clone());
        if namesakes > 0 {
            name += &format!(" #{}", namesakes + 1);
        }
        self.steps.list(&self.api, &build, run, &name)
    }

    /// The latest build of each builder.
    fn latest_builds(&self) -> Vec<Value> {
        let mut latest: Vec<Value> = Vec::new();
        for build in self.builds.iter().rev() {
            if !latest.iter().any(|other| have_same_builder(other, build)) {
                latest.push(build.clone());
            }
        }
        latest
    }
}

impl CiClient for BuildbotClient {
    fn list(&mut self) -> Result<Listing> {
        self.builds = self.find_builds()?;
        let mut jobs = Vec::new();
        for (position, build) in self.builds.clone().iter().enumerate() {
            let so_far = self.builds[..=position].iter();
            let tries = so_far
                .filter(|other| have_same_builder(other, build))
                .count();
            for mut job in self.jobs(build)? {
                job.attempt = tries as u64;
                jobs.push(job);
            }
        }
        if self.builds.len() > 1
            && let Some(last) = jobs.last()
        {
            let mut run = last.run.clone();
            if let Page::Change(id) = self.page {
                run.name = format!("change {id}");
                run.key = self.api.page(&format!("changes/{id}"));
            }
            gather_into_run(&mut jobs, &run);
        }
        let is_waiting = self.builds.is_empty() && matches!(self.page, Page::Request(_));
        let is_running = |build: &Value| status(build) == Status::Running;
        let is_live = is_waiting || self.builds.iter().any(is_running);
        Ok(Listing {
            why_empty: Some("it has no build yet; try again when one has started".into()),
            ..Listing::new(jobs, is_live)
        })
    }

    fn earlier(&mut self, count: usize) -> Result<Vec<CiJob>> {
        let mut jobs = Vec::new();
        for shown in self.latest_builds() {
            for build in earlier_builds(&self.api, &shown, &self.builds, count)? {
                let listed = self.jobs(&build);
                let page = self.api.page(&api::path(&build));
                jobs.extend(self.api.http.or_report(&page, listed));
            }
        }
        Ok(jobs)
    }

    fn base(&mut self, hint: &BaseHint) -> Result<BaseJobs> {
        let mut branch = hint.branch.clone();
        let mut jobs = Vec::new();
        for shown in self.latest_builds() {
            branch = branch.or(target_branch(&shown));
            if let Some(build) = base_build(&self.api, &shown, branch.as_deref(), &hint.commit)? {
                branch = branch.or(api::branch(&build).map(json::one_line));
                jobs.extend(self.jobs(&build)?);
            }
        }
        Ok(BaseJobs {
            branch: branch.unwrap_or(DEFAULT_BRANCH.into()),
            commit: hint.commit.clone(),
            jobs,
        })
    }

    fn commits(&mut self, _before: &RunFacts, run: &RunFacts) -> Result<Vec<Commit>> {
        let Some(id) = self.build_ids.get(&run.key) else {
            return Err(FaultKind::NotFound.because("no such build"));
        };
        let mut changes = self.api.list(&format!("builds/{id}/changes"), "changes")?;
        changes.sort_by_key(|change| change["changeid"].as_u64());
        Ok(json::commits(&changes, "/revision", "/comments"))
    }

    fn test_reports(&mut self, job: &CiJob) -> Result<Vec<FetchedTestReport>> {
        let Some(&step) = self.steps.step_ids.get(&job.key) else {
            return Ok(Vec::new());
        };
        let source = format!("{}, its test results", job.source);
        Ok(Vec::from_iter(test_results::of_step(
            &self.api, step, source,
        )?))
    }
}

/// The newest `count` builds before `shown` with the same builder and branch, except those already `listed`.
fn earlier_builds(api: &Api, shown: &Value, listed: &[Value], count: usize) -> Result<Vec<Value>> {
    let is_wanted = |build: &Value| {
        let is_listed = listed
            .iter()
            .any(|other| other["buildid"] == build["buildid"]);
        !is_listed && api::branch(build) == api::branch(shown)
    };
    let number_limit = Some(api::number(shown));
    builds_of(api, api::builder(shown), number_limit, count, is_wanted)
}

/// The branch that the build's change will be merged into, according to its properties.
fn target_branch(build: &Value) -> Option<String> {
    let text = |name| json::text(api::property(build, name));
    text("basename").or_else(|| text("target_branch"))
}

/// The finished build of `branch` (or of the default branch) at `commit`, or else the nearest in time to `shown`.
fn base_build(
    api: &Api,
    shown: &Value,
    branch: Option<&str>,
    commit: &Option<String>,
) -> Result<Option<Value>> {
    let is_of_base = |build: &Value| match branch {
        Some(_) => api::branch(build) == branch,
        None => api::branch(build).is_none_or(|name| DEFAULT_BRANCH_NAMES.contains(&name)),
    };
    if branch.is_none() && is_of_base(shown) {
        let name = api::branch(shown).unwrap_or(DEFAULT_BRANCH);
        return Err(own_base_fault(name));
    }
    let is_usable = |build: &Value| {
        has_verdict(build) && build["buildid"] != shown["buildid"] && is_of_base(build)
    };
    let builds = builds_of(api, api::builder(shown), None, BUILDS_IN_A_PAGE, is_usable)?;
    let candidates = builds.into_iter().map(as_candidate).collect();
    let started = shown["started_at"].as_f64();
    Ok(nearest_base(candidates, commit.as_slice(), started))
}

fn has_verdict(build: &Value) -> bool {
    status(build).is_passed_or_failed() && build["results"] != api::RETRY
}

fn as_candidate(build: Value) -> BaseCandidate<Value> {
    BaseCandidate {
        commit: api::commit(&build),
        started: build["started_at"].as_f64(),
        run: build,
    }
}

/// A builder's newest `count` builds that pass `keep` and are numbered below `number_limit`.
fn builds_of(
    api: &Api,
    builder: u64,
    mut number_limit: Option<u64>,
    count: usize,
    keep: impl Fn(&Value) -> bool,
) -> Result<Vec<Value>> {
    let mut kept = Vec::new();
    for _ in 0..MOST_PAGES + count / BUILDS_IN_A_PAGE {
        let mut path = format!("builders/{builder}/builds");
        path += &format!("?order=-number&limit={BUILDS_IN_A_PAGE}&{PROPERTIES}");
        if let Some(number) = number_limit {
            path += &format!("&number__lt={number}");
        }
        let page = api.list(&path, "builds")?;
        for build in &page {
            let is_below = number_limit.is_none_or(|number| api::number(build) < number);
            if is_below && keep(build) {
                kept.push(build.clone());
            }
        }
        number_limit = page.last().map(api::number);
        if page.len() < BUILDS_IN_A_PAGE || kept.len() >= count {
            break;
        }
    }
    kept.truncate(count);
    Ok(kept)
}
