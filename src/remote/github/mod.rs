//! GitHub Actions: one run with its attempts, or all the workflows of a commit as one matrix.

pub mod api;
mod artifacts;
mod change;
mod checks;
mod jobs;
mod runs;

use std::cmp::Reverse;
use std::rc::Rc;

use url::Url;

use super::http::json::{self, PagedApi, Value};
use super::http::settings::{EnvLookup, NamedValue, first_set, names_origin, server, setting_for};
use super::http::{AuthToken, FaultKind, HttpClient, Result, ServerAccess, urls};
use super::service::workflow::newest_per_workflow;
use super::service::{
    Address, BaseHint, BaseJobs, Change, Check, CiClient, CiJob, FetchedTestReport, Forge, Listing,
    Service, TokenSources, job, own_base_fault, why_no_runs,
};
use crate::model::{Commit, RunFacts, Status, Termination};
use api::{Api, GitHubAddress, Page, Repository, RunPage, attempts, is_of_request, status};
use artifacts::Artifacts;
use change::ChangeHead;
use jobs::JobLister;
use runs::commit_facts;

const SERVER_VARIABLES: [&str; 2] = ["GH_HOST", "GITHUB_SERVER_URL"];
const TOKEN_VARIABLES: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKEN_VARIABLES: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const RATE_LIMIT_SECONDS: u64 = 60;

#[derive(Debug)]
pub struct GitHub;

impl Service for GitHub {
    fn recognise(&self, url: &Url, _env: EnvLookup) -> Option<Box<dyn Address>> {
        Some(Box::new(api::parse_url(url)?))
    }

    fn server_variables(&self) -> &'static [&'static str] {
        &SERVER_VARIABLES
    }

    fn download_access(&self, url: &Url, sources: &TokenSources) -> Option<ServerAccess> {
        if names_origin("api.github.com", url) {
            return Some(access_to(&server("github.com")?, url, sources));
        }
        let is_enterprise_api = url.path().starts_with("/api/v3/repos/");
        is_enterprise_api.then(|| access_to(url, url, sources))
    }

    fn as_forge(&self) -> Option<&dyn Forge> {
        Some(self)
    }
}

impl Forge for GitHub {
    fn change_address(&self, root: Url, path: String, change: Change) -> Option<Box<dyn Address>> {
        Some(Box::new(GitHubAddress {
            repository: Repository::on(&root, &path)?,
            page: Page::Change(change),
        }))
    }

    fn is_known_host(&self, host: &str) -> bool {
        host.contains("github") || host.ends_with(".ghe.com")
    }

    fn is_logged_in(&self, host: &str, sources: &TokenSources) -> bool {
        stored_token(host, sources).is_some()
    }

    fn web_host(&self, git_host: &str) -> Option<&'static str> {
        ["github.com", "ssh.github.com"]
            .contains(&git_host)
            .then_some("github.com")
    }

    fn request_ref_folder(&self) -> &'static str {
        "pull"
    }

    fn token_variables(&self) -> Vec<&'static str> {
        [TOKEN_VARIABLES, ENTERPRISE_TOKEN_VARIABLES].concat()
    }
}

impl Address for GitHubAddress {
    fn access(&self, sources: &TokenSources) -> ServerAccess {
        access_to(&self.repository.web, &self.repository.api, sources)
    }

    fn client(&self, http: Rc<HttpClient>) -> Box<dyn CiClient> {
        let repository = self.repository.clone();
        Box::new(GitHubClient {
            api: Api { http, repository },
            page: self.page.clone(),
            head: None,
            named_check: None,
            runs: Vec::new(),
            jobs: JobLister::deferring_annotations(),
            artifacts: Artifacts::default(),
        })
    }

    fn is_change(&self) -> bool {
        matches!(self.page, Page::Change(_))
    }

    /// Any server may have a path such as `/a/b/pull/12`, but `/actions/runs/` is GitHub's.
    fn is_weak_match(&self) -> bool {
        !self.is_run()
    }

    fn fallback_url(&self, given: &Url) -> Option<Url> {
        self.is_weak_match().then(|| given.clone())
    }
}

fn access_to(web: &Url, api: &Url, sources: &TokenSources) -> ServerAccess {
    let secret = secret_for(web, sources);
    ServerAccess {
        token: secret.map(|secret| AuthToken::new(api, "authorization", "token ", secret)),
        remedy: remedy_for(web),
        rate_limit_seconds: Some(RATE_LIMIT_SECONDS),
        headers: &[],
    }
}

fn remedy_for(web: &Url) -> String {
    if names_origin("github.com", web) {
        return "set GH_TOKEN or run `gh auth login`".into();
    }
    let host = urls::host(web);
    let variable = if host.ends_with(".ghe.com") {
        TOKEN_VARIABLES[0]
    } else {
        ENTERPRISE_TOKEN_VARIABLES[0]
    };
    let setting = setting_for(web);
    format!("set {variable} and GH_HOST={setting}, or run `gh auth login --hostname {host}`")
}

fn secret_for(web: &Url, sources: &TokenSources) -> Option<NamedValue> {
    let env = sources.env;
    if let Some(setting) = first_set(&SERVER_VARIABLES, env)
        && names_origin(&setting.value, web)
        && !names_origin("github.com", web)
        && let Some(secret) = first_set(&ENTERPRISE_TOKEN_VARIABLES, env)
    {
        return Some(secret);
    }

    let is_tenant = |setting: &String| {
        server(setting).is_some_and(|url| urls::host(&url).ends_with(".ghe.com"))
    };
    // Inside a workflow, `GH_TOKEN` and `GITHUB_TOKEN` belong to the server that runs it.
    let tenant = env("GH_HOST").filter(is_tenant);
    let issuer = tenant.or_else(|| env("GITHUB_SERVER_URL"));
    if names_origin(issuer.as_deref().unwrap_or("github.com"), web)
        && let Some(secret) = first_set(&TOKEN_VARIABLES, env)
    {
        return Some(secret);
    }

    let host = urls::host(web);
    // gh answers for any subdomain of github.com with the token of github.com.
    if !names_origin(host, web) || host.ends_with(".github.com") {
        return None;
    }
    let value = stored_token(host, sources)?;
    Some(NamedValue { name: "gh", value })
}

fn stored_token(host: &str, sources: &TokenSources) -> Option<String> {
    (sources.cli)("gh", &["auth", "token", "--hostname", host])
}

struct GitHubClient {
    api: Api,
    page: Page,
    /// Looked up once, so that later polls do not switch to a newer push.
    head: Option<ChangeHead>,
    /// The check run that the user asked for, unless it is a job.
    named_check: Option<u64>,
    /// The workflows' runs, as last listed.
    runs: Vec<Value>,
    jobs: JobLister,
    artifacts: Artifacts,
}

impl GitHubClient {
    /// A workflow's job is shown in its run. Any other check is shown with the checks of its commit.
    fn page_of_check(&mut self, id: u64) -> Result<Page> {
        let check = self.api.get(&format!("check-runs/{id}"))?;
        if !self.jobs.token_checks.is_job(&self.api, &check) {
            self.named_check = Some(id);
            let commit = json::commit(&check["head_sha"]).ok_or_else(json::unexpected_reply)?;
            return Ok(Page::Change(Change::Commit(commit)));
        }
        for field in ["details_url", "html_url"] {
            if let Some(link) = json::link(&check[field])
                && let Some(linked) = api::parse_url(&link)
                && linked.is_run()
            {
                return Ok(linked.page);
            }
        }
        let job = self.api.get(&format!("actions/jobs/{id}"))?;
        Ok(Page::Run(RunPage {
            id: json::required_number(&job["run_id"])?,
            attempt: None,
            job: Some(id),
        }))
    }

    fn list_run(&mut self, wanted: RunPage) -> Result<Listing> {
        let run = self.api.get(&format!("actions/runs/{}", wanted.id))?;
        json::required_number(&run["id"])?;
        let latest = attempts(&run);
        let last = wanted.attempt.unwrap_or(latest);
        if !(1..=latest).contains(&last) {
            let message = format!("no such attempt; the run's latest is {latest}");
            return Err(FaultKind::Other.because(message));
        }
        let mut jobs = self.jobs.list_run(&self.api, &run, last)?;
        if let Some(id) = wanted.job {
            job::mark_as_named(&mut jobs, &format!("/job/{id}"));
        }
        let mut listing = Listing::new(jobs, status(&run) == Status::Running);
        listing.is_live &= last == latest;
        self.runs = vec![run];
        Ok(listing)
    }

    fn list_change(&mut self, change: &Change) -> Result<Listing> {
        if self.head.is_none() {
            self.head = Some(ChangeHead::find(&self.api, change)?);
        }
        let head = self.head.as_ref().ok_or_else(json::unexpected_reply)?;
        self.api = head.api.clone();
        self.runs = runs::at_commit(&self.api, &head.commit, |run| head.includes(run))?;
        let mut facts = commit_facts(&self.api, &head.name, &head.commit, &self.runs);
        facts.numbers = vec![u64::MAX];
        let why_empty = why_no_runs(&head.name, &head.commit);

        let runs = self.runs.clone();
        let is_live = runs.iter().any(|run| status(run) == Status::Running);
        let mut jobs = self.jobs_as_one_run(&runs, &facts)?;
        if let Some(id) = self.named_check {
            job::mark_as_named(&mut jobs, &format!("/job/{id}"));
        }
        Ok(Listing {
            pushed: facts.commit.clone(),
            why_empty: Some(why_empty),
            run: facts,
            ..Listing::new(jobs, is_live)
        })
    }

    fn jobs_as_one_run(&mut self, runs: &[Value], facts: &RunFacts) -> Result<Vec<CiJob>> {
        runs::jobs_as_one_run(&self.api, &mut self.jobs, &self.runs, runs, facts)
    }

    fn earlier_runs_of_workflow(&mut self, count: usize) -> Result<Vec<CiJob>> {
        let mut jobs = Vec::new();
        let Some(shown) = self.runs.first() else {
            return Ok(jobs);
        };
        for run in runs::earlier_than(&self.api, shown, count, |_| true)? {
            let listed = self.jobs.list_run(&self.api, &run, attempts(&run));
            let page = self.api.page(&format!("actions/runs/{}", json::id(&run)));
            jobs.extend(self.api.http.or_report(&page, listed));
        }
        Ok(jobs)
    }

    fn earlier_commits(&mut self, name: &str, count: usize) -> Result<Vec<CiJob>> {
        let mut runs = Vec::new();
        for shown in &self.runs {
            let is_wanted = |run: &Value| {
                run["event"] == shown["event"] && run["head_sha"] != shown["head_sha"]
            };
            runs.extend(runs::earlier_than(&self.api, shown, count, is_wanted)?);
        }
        runs.sort_by_key(|run| Reverse(json::id(run)));
        let mut commits = Vec::new();
        for commit in runs.iter().filter_map(|run| json::commit(&run["head_sha"])) {
            if commits.len() < count && !commits.contains(&commit) {
                commits.push(commit);
            }
        }

        let mut jobs = Vec::new();
        for commit in commits {
            let at_commit = runs.iter().filter(|run| run["head_sha"] == commit).cloned();
            let at_commit = newest_per_workflow(at_commit.collect());
            let facts = commit_facts(&self.api, name, &commit, &at_commit);
            let listed = self.jobs_as_one_run(&at_commit, &facts);
            jobs.extend(self.api.http.or_report(&facts.key, listed));
        }
        Ok(jobs)
    }

    fn commit(&self) -> Option<String> {
        match &self.head {
            Some(head) => Some(head.commit.clone()),
            None => json::commit(&self.runs.first()?["head_sha"]),
        }
    }
}

impl CiClient for GitHubClient {
    fn list(&mut self) -> Result<Listing> {
        let listing = match self.page.clone() {
            Page::Check(id) => {
                self.page = self.page_of_check(id)?;
                return self.list();
            }
            Page::Run(run) => self.list_run(run),
            Page::Change(change) => self.list_change(&change),
        };
        self.jobs.defers_annotations = false;
        let is_provisional = std::mem::take(&mut self.jobs.is_provisional);
        Ok(Listing {
            is_provisional,
            ..listing?
        })
    }

    fn checks(&mut self) -> Result<Vec<Check>> {
        let Some(head) = &self.head else {
            return Ok(Vec::new());
        };
        let is_job = |check_run: &Value| self.jobs.is_job(&self.api, check_run);
        checks::at_commit(&self.api, &head.commit, self.named_check, is_job)
    }

    fn earlier(&mut self, count: usize) -> Result<Vec<CiJob>> {
        match &self.head {
            Some(head) => self.earlier_commits(&head.name.clone(), count),
            None => self.earlier_runs_of_workflow(count),
        }
    }

    fn base(&mut self, hint: &BaseHint) -> Result<BaseJobs> {
        let shown_commit = self.commit().ok_or_else(json::unexpected_reply)?;
        let run_of_request = self.runs.iter().find(|run| is_of_request(run));
        let shown_run = run_of_request.or(self.runs.first());
        let of_request = self.head.as_ref().and_then(|head| head.base.clone());
        let is_request = of_request.is_some() || run_of_request.is_some();
        let branch = match of_request {
            Some(branch) => branch,
            None => change::base_branch(&self.api, shown_run, &shown_commit)?,
        };
        if !is_request && shown_run.is_some_and(|run| run["head_branch"] == branch) {
            return Err(own_base_fault(&branch));
        }
        let mut commit = hint.commit.clone();
        if commit.is_none() {
            commit = change::merge_base(&self.api, &branch, &shown_commit)?;
        }

        let runs = change::base_runs(&self.api, &self.runs, &branch, commit.as_deref())?;
        let built = runs.first().and_then(|run| json::commit(&run["head_sha"]));
        let facts = commit_facts(&self.api, &branch, &built.unwrap_or_default(), &runs);
        let mut jobs = self.jobs_as_one_run(&runs, &facts)?;
        jobs.extend(runs::copies_for_other_events(&jobs, &self.runs));
        Ok(BaseJobs {
            branch,
            commit,
            jobs,
        })
    }

    fn commits(&mut self, before: &RunFacts, run: &RunFacts) -> Result<Vec<Commit>> {
        let (Some(from), Some(to)) = (&before.commit, &run.commit) else {
            return Ok(Vec::new());
        };
        let path = format!("compare/{from}...{to}");
        let listed = self.api.first_page(&path, "/commits")?;
        Ok(json::commits(&listed, "/sha", "/commit/message"))
    }

    fn termination(&mut self, job: &CiJob) -> Option<Termination> {
        let listed = self.jobs.listed.get(&job.source)?.job.clone();
        self.jobs.termination(&self.api, &listed)
    }

    fn test_reports(&mut self, job: &CiJob) -> Result<Vec<FetchedTestReport>> {
        match self.jobs.listed.get(&job.source) {
            Some(listed) => self.artifacts.test_reports(&self.api, &self.jobs, listed),
            None => Ok(Vec::new()),
        }
    }
}
