//! Gitea and Forgejo Actions: one run, or all the workflows of a commit as one matrix.

pub mod api;
mod change;
mod runs;
mod statuses;

use std::rc::Rc;

use url::Url;

use super::http::json;
use super::http::settings::{EnvLookup, first_set, names_origin, setting_for};
use super::http::urls::{self, join_path};
use super::http::{AuthToken, HttpClient, Result, ServerAccess};
use super::service::workflow::{RunOfWorkflow, newest_per_workflow};
use super::service::{
    Address, BaseHint, BaseJobs, Change, Check, CiClient, CiJob, Forge, Listing, Service,
    TokenSources, job, why_no_runs,
};
use crate::model::{Commit, RunFacts, Status};
use api::{Api, GiteaAddress, Page};
use change::{BaseBranch, ChangeHead};
use runs::{RunLister, WorkflowRun};

const SERVER_VARIABLES: [&str; 4] = [
    "GITEA_HOST",
    "GITEA_SERVER_URL",
    "FORGEJO_HOST",
    "FORGEJO_SERVER_URL",
];
/// Each token, with the variables that name its server. Neither has a usual server, since most are self-hosted.
const TOKEN_VARIABLES: [(&str, &[&str]); 2] = [
    ("GITEA_TOKEN", SERVER_VARIABLES.split_at(2).0),
    ("FORGEJO_TOKEN", SERVER_VARIABLES.split_at(2).1),
];

#[derive(Debug)]
pub struct Gitea;

impl Service for Gitea {
    fn recognise(&self, url: &Url, env: EnvLookup) -> Option<Box<dyn Address>> {
        let mut settings = SERVER_VARIABLES.into_iter().filter_map(env);
        let is_sure = settings.any(|setting| names_origin(&setting, url))
            || self.is_known_host(urls::host(url));
        Some(Box::new(api::parse_url(url, is_sure)?))
    }

    fn server_variables(&self) -> &'static [&'static str] {
        &SERVER_VARIABLES
    }

    fn download_access(&self, url: &Url, sources: &TokenSources) -> Option<ServerAccess> {
        let is_api = url.path().contains("/api/v1/repos/");
        is_api.then(|| access_to(url, sources))
    }

    fn as_forge(&self) -> Option<&dyn Forge> {
        Some(self)
    }
}

impl Forge for Gitea {
    fn change_address(&self, root: Url, path: String, change: Change) -> Option<Box<dyn Address>> {
        Some(Box::new(GiteaAddress {
            root,
            repository: path,
            page: Page::Change(change),
            is_sure: true,
        }))
    }

    fn is_known_host(&self, host: &str) -> bool {
        host.contains("gitea") || host.contains("forgejo") || host == "codeberg.org"
    }

    fn is_running_at(&self, http: &HttpClient, root: &Url) -> bool {
        let reply = json::get(http, &join_path(root, "api/v1/version"));
        reply.is_ok_and(|reply| reply.value["version"].is_string())
    }

    fn web_host(&self, git_host: &str) -> Option<&'static str> {
        (git_host == "codeberg.org").then_some("codeberg.org")
    }

    fn request_ref_folder(&self) -> &'static str {
        "pull"
    }
}

impl Address for GiteaAddress {
    fn access(&self, sources: &TokenSources) -> ServerAccess {
        access_to(&self.root, sources)
    }

    fn client(&self, http: Rc<HttpClient>) -> Box<dyn CiClient> {
        Box::new(GiteaClient {
            api: Api {
                http,
                root: self.root.clone(),
                repository: self.repository.clone(),
            },
            page: self.page.clone(),
            lister: RunLister::default(),
            head: None,
            runs: Vec::new(),
        })
    }

    fn is_change(&self) -> bool {
        matches!(self.page, Page::Change(_))
    }

    /// GitHub's runs have pages of the same form.
    fn is_weak_match(&self) -> bool {
        !self.is_sure
    }

    /// A public repository's web pages serve a job's log without a token, unlike the API.
    fn fallback_url(&self, given: &Url) -> Option<Url> {
        match self.page {
            Page::Run { job: Some(_), .. } => Some(join_path(given, "logs")),
            _ => self.is_weak_match().then(|| given.clone()),
        }
    }
}

fn access_to(root: &Url, sources: &TokenSources) -> ServerAccess {
    let for_this_server = |(token, servers): (&'static str, &[&'static str])| {
        let setting = first_set(servers, sources.env)?;
        first_set(&[token], sources.env).filter(|_| names_origin(&setting.value, root))
    };
    let secret = TOKEN_VARIABLES.into_iter().find_map(for_this_server);
    let setting = setting_for(root);
    ServerAccess {
        token: secret.map(|secret| AuthToken::new(root, "authorization", "token ", secret)),
        remedy: format!("set GITEA_TOKEN (scope read:repository) and GITEA_HOST={setting}"),
        ..ServerAccess::default()
    }
}

struct GiteaClient {
    api: Api,
    page: Page,
    lister: RunLister,
    /// Looked up once, so that later polls do not switch to a newer push.
    head: Option<ChangeHead>,
    /// The workflows' runs, as last listed.
    runs: Vec<WorkflowRun>,
}

impl GiteaClient {
    fn list_run(&mut self, number: u64, named_job: Option<u64>) -> Result<Listing> {
        let run = match self.runs.first().and_then(|run| run.id) {
            Some(id) => runs::with_id(&self.api, id)?,
            None => runs::with_number(&self.api, number)?,
        };
        let mut jobs = self.jobs_of(&run)?;
        if let Some(job) = named_job {
            job::mark_as_named(&mut jobs, &format!("/jobs/{job}"));
        }
        let listing = Listing::new(jobs, run.outcome() == Status::Running);
        self.runs = vec![run];
        Ok(listing)
    }

    fn list_change(&mut self, change: &Change) -> Result<Listing> {
        let head = match self.head.clone() {
            Some(head) => head,
            None => ChangeHead::find(&self.api, &self.lister, change)?,
        };
        self.head = Some(head.clone());
        self.api = head.api.clone();
        self.runs = self
            .lister
            .at_commit(&self.api, &head.commit, |run| head.includes(run))?;
        let mut facts = self.commit_facts(&head.name, &head.commit, &self.runs);
        facts.numbers = vec![u64::MAX];
        let jobs = self.jobs_as_one_run(&self.runs, &facts)?;
        let is_live = self.runs.iter().any(|run| run.outcome() == Status::Running);
        Ok(Listing {
            why_empty: Some(why_no_runs(&head.name, &head.commit)),
            pushed: Some(head.commit),
            run: facts,
            ..Listing::new(jobs, is_live)
        })
    }

    /// The jobs of a workflow's run, as a run of its own.
    fn jobs_of(&self, run: &WorkflowRun) -> Result<Vec<CiJob>> {
        let facts = RunFacts {
            key: self.api.page(&run.page_path()),
            name: format!("{} #{}", run.workflow, run.number),
            shown_number: Some(run.number.to_string()),
            numbers: vec![run.number],
            started: run.started,
            commit: Some(run.commit.clone()),
            verdict: run.status.and_then(job::verdict_of),
            ..RunFacts::default()
        };
        let mut jobs = Vec::new();
        for listed in run.list_jobs(&self.api)? {
            let page = format!("{}/jobs/{}", facts.key, listed.number);
            let mut job = CiJob::new(page, &facts, listed.name, listed.status);
            match (&listed.log, listed.status) {
                (Some(_), _) => {}
                (None, Status::Running) => job.add_note(job::NOT_STARTED),
                (None, _) => job.add_note(job::NEVER_RAN),
            }
            job.log = listed.log;
            job.log_version = Some(listed.version);
            job.facts.seconds = listed.seconds;
            job.set_machine(listed.machine);
            jobs.push(job);
        }
        if jobs.is_empty() {
            jobs.push(CiJob::for_empty_run(&facts, run.workflow.clone(), None));
        }
        // The server keeps only a job's last try.
        job::split_into_attempts(&mut jobs, &facts, 1);
        Ok(jobs)
    }

    /// The start of the names of a run's jobs, which tells them from those of the runs `beside` it. The listed runs decide
    /// whether it names the workflow, so that a job has one name at every commit.
    fn job_prefix(&self, run: &WorkflowRun, beside: &[WorkflowRun]) -> String {
        let is_other_event =
            |other: &WorkflowRun| other.workflow == run.workflow && other.event != run.event;
        if run.event != "pull_request" && beside.iter().any(is_other_event) {
            format!("{} on {} / ", run.workflow, run.event)
        } else if self.runs.iter().any(|shown| shown.workflow != run.workflow) {
            format!("{} / ", run.workflow)
        } else {
            String::new()
        }
    }

    /// The jobs of `runs`, as those of the run with `facts`.
    fn jobs_as_one_run(&self, runs: &[WorkflowRun], facts: &RunFacts) -> Result<Vec<CiJob>> {
        let mut all = Vec::new();
        for run in runs {
            let prefix = self.job_prefix(run, runs);
            let mut jobs = self.jobs_of(run)?;
            for job in &mut jobs {
                job.rename(format!("{prefix}{}", job.name()));
            }
            job::gather_into_run(&mut jobs, facts);
            all.append(&mut jobs);
        }
        Ok(all)
    }

    fn commit_facts(&self, name: &str, commit: &str, runs: &[WorkflowRun]) -> RunFacts {
        let first = runs.first();
        RunFacts {
            key: self.api.page(&format!("commit/{commit}")),
            name: name.to_owned(),
            shown_number: first.map(|run| run.number.to_string()),
            numbers: vec![first.map_or(0, |run| run.number)],
            started: first.and_then(|run| run.started),
            commit: Some(commit.to_owned()),
            ..RunFacts::default()
        }
    }

    /// The newest `count` runs before `run`, of its workflow and event and for the same branch or request.
    fn runs_before(&self, run: &WorkflowRun, count: usize) -> Result<Vec<WorkflowRun>> {
        let of_head = self.head.iter().flat_map(|head| &head.built);
        let Some(built) = run
            .built
            .iter()
            .chain(of_head)
            .find(|built| run.is_of(built))
        else {
            return Ok(Vec::new());
        };
        let is_earlier = |other: &WorkflowRun| {
            let is_other_commit = self.head.is_none() || other.commit != run.commit;
            other.is_same_workflow_and_event(run) && other.number < run.number && is_other_commit
        };
        self.lister
            .of(&self.api, built, &run.commit, count, is_earlier)
    }
}

impl CiClient for GiteaClient {
    fn list(&mut self) -> Result<Listing> {
        match self.page.clone() {
            Page::Run { number, job } => self.list_run(number, job),
            Page::Change(change) => self.list_change(&change),
        }
    }

    fn checks(&mut self) -> Result<Vec<Check>> {
        match &self.head {
            Some(head) => statuses::checks_at(&self.api, &head.commit),
            None => Ok(Vec::new()),
        }
    }

    fn earlier(&mut self, count: usize) -> Result<Vec<CiJob>> {
        let mut earlier = Vec::new();
        for run in &self.runs {
            earlier.extend(self.runs_before(run, count)?);
        }
        earlier.sort_by_key(|run| std::cmp::Reverse(run.number));
        let mut jobs = Vec::new();
        let Some(head) = &self.head else {
            for run in &earlier {
                jobs.extend(
                    self.api
                        .http
                        .or_report(&self.api.page(&run.page_path()), self.jobs_of(run)),
                );
            }
            return Ok(jobs);
        };
        for _ in 0..count {
            let Some(commit) = earlier.first().map(|run| run.commit.clone()) else {
                break;
            };
            let at_commit = earlier.extract_if(.., |run| run.commit == commit).collect();
            let at_commit = newest_per_workflow(at_commit);
            let facts = self.commit_facts(&head.name, &commit, &at_commit);
            jobs.extend(
                self.api
                    .http
                    .or_report(&facts.key, self.jobs_as_one_run(&at_commit, &facts)),
            );
        }
        Ok(jobs)
    }

    fn base(&mut self, _hint: &BaseHint) -> Result<BaseJobs> {
        let mut built = Vec::from_iter(self.head.iter().flat_map(|head| head.built.clone()));
        built.extend(self.runs.iter().filter_map(|run| run.built.clone()));
        let of_head = self.head.as_ref().map(|head| &head.commit);
        let commit = of_head.or(self.runs.first().map(|run| &run.commit));
        let base = BaseBranch::find(
            &self.api,
            &built,
            commit.ok_or_else(json::unexpected_reply)?,
        )?;

        let runs = base.runs(&self.api, &self.lister, &self.runs)?;
        let built_commit = runs.first().map_or("", |run| &run.commit);
        let facts = self.commit_facts(&base.branch, built_commit, &runs);
        let mut jobs = self.jobs_as_one_run(&runs, &facts)?;
        let mut copies = Vec::new();
        for shown in &self.runs {
            let prefixes = [
                self.job_prefix(shown, &[]),
                self.job_prefix(shown, &self.runs),
            ];
            copies.extend(job::copies_renamed(&jobs, &prefixes[0], &prefixes[1]));
        }
        jobs.append(&mut copies);
        Ok(BaseJobs {
            jobs,
            branch: base.branch,
            commit: base.commit,
        })
    }

    fn commits(&mut self, before: &RunFacts, run: &RunFacts) -> Result<Vec<Commit>> {
        match (&before.commit, &run.commit) {
            (Some(before), Some(after)) => self.api.commits_between(before, after),
            _ => Ok(Vec::new()),
        }
    }
}
