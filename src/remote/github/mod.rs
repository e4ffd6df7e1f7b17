//! GitHub Actions: one run with its attempts, or all the workflows of a commit as one matrix.

mod api;
mod artifacts;
mod change;
mod checks;
mod jobs;
mod runs;

use std::cmp::Reverse;
use std::rc::Rc;

use super::address::github::{self as address, Address, Page};
use super::http::Client;
use super::http::fault::{Kind, Result};
use super::http::json::{self, Value};
use super::service::Change;
use super::service::client::{Base, BaseHint, Check, Ci, Listing, TestReport, is_its_own_base};
use super::service::job::Job;
use crate::model::{Commit, RunFacts, Status, short_commit};
use api::{Api, attempts, is_of_request, status};
use artifacts::Artifacts;
use change::Head;
use jobs::Jobs;
use runs::{Matrix, facts_of_commit};

pub struct GitHub {
    api: Api,
    page: Page,
    /// Set once a change has been looked up, so that a later push does not take over.
    head: Option<Head>,
    /// The check run that the user asked for, if it is no job.
    named_check: Option<u64>,
    /// The workflows' runs, as last listed.
    runs: Vec<Value>,
    jobs: Jobs,
    artifacts: Artifacts,
}

impl GitHub {
    pub fn new(http: Rc<Client>, address: Address) -> Self {
        let repository = address.repository;
        Self {
            api: Api { http, repository },
            page: address.page,
            head: None,
            named_check: None,
            runs: Vec::new(),
            jobs: Jobs::hurried(),
            artifacts: Artifacts::default(),
        }
    }

    /// A job of a workflow is shown in its run, and any other check among those of its commit.
    fn page_of_check(&mut self, id: u64) -> Result<Page> {
        let check = self.api.get(&format!("check-runs/{id}"))?;
        if !self.jobs.token_checks.is_job(&self.api, &check) {
            self.named_check = Some(id);
            let commit = json::commit(&check["head_sha"]).ok_or_else(json::strange)?;
            return Ok(Page::Change(Change::Commit(commit)));
        }
        for field in ["details_url", "html_url"] {
            if let Some(link) = json::link(&check[field])
                && let Some(linked) = address::recognise(&link)
                && matches!(linked.page, Page::Run(_))
            {
                return Ok(linked.page);
            }
        }
        let job = self.api.get(&format!("actions/jobs/{id}"))?;
        Ok(Page::Run(address::Run {
            id: json::required_number(&job["run_id"])?,
            attempt: None,
            job: Some(id),
        }))
    }

    fn list_run(&mut self, wanted: address::Run) -> Result<Listing> {
        let run = self.api.get(&format!("actions/runs/{}", wanted.id))?;
        json::required_number(&run["id"])?;
        let latest = attempts(&run);
        let last = wanted.attempt.unwrap_or(latest);
        if !(1..=latest).contains(&last) {
            let message = format!("no such attempt; the run's latest is {latest}");
            return Err(Kind::Other.because(message));
        }
        let mut jobs = self.jobs.of_run(&self.api, &run, last)?;
        if let Some(id) = wanted.job {
            mark_as_named(&mut jobs, id);
        }
        let mut listing = Listing::of(jobs, status(&run) == Status::Running);
        listing.is_live &= last == latest;
        self.runs = vec![run];
        Ok(listing)
    }

    fn list_change(&mut self, change: &Change) -> Result<Listing> {
        if self.head.is_none() {
            self.head = Some(Head::find(&self.api, change)?);
        }
        let head = self.head.as_ref().ok_or_else(json::strange)?;
        self.api = head.api.clone();
        self.runs = runs::at(&self.api, &head.commit, |run| head.has(run))?;
        let mut facts = facts_of_commit(&self.api, &head.name, &head.commit, &self.runs);
        facts.numbers = vec![u64::MAX];
        let why_empty = format!(
            "{} has no runs yet, at {}; \
             if it has just been pushed, try again in a moment, and otherwise push it",
            head.name,
            short_commit(&head.commit)
        );

        let runs = self.runs.clone();
        let is_live = runs.iter().any(|run| status(run) == Status::Running);
        let mut jobs = self.matrix().jobs_of(&runs, &facts)?;
        if let Some(id) = self.named_check {
            mark_as_named(&mut jobs, id);
        }
        Ok(Listing {
            pushed: facts.commit.clone(),
            why_empty: Some(why_empty),
            run: facts,
            ..Listing::of(jobs, is_live)
        })
    }

    fn matrix(&mut self) -> Matrix<'_> {
        Matrix {
            api: &self.api,
            jobs: &mut self.jobs,
            shown: &self.runs,
        }
    }

    fn earlier_runs_of_workflow(&mut self, count: usize) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        let Some(shown) = self.runs.first() else {
            return Ok(jobs);
        };
        for run in runs::before(&self.api, shown, count, |_| true)? {
            match self.jobs.of_run(&self.api, &run, attempts(&run)) {
                Ok(more) => jobs.extend(more),
                Err(fault) => {
                    let path = format!("actions/runs/{}", api::id(&run));
                    self.api.http.report(&self.api.page(&path), fault);
                }
            }
        }
        Ok(jobs)
    }

    fn earlier_commits(&mut self, name: &str, count: usize) -> Result<Vec<Job>> {
        let mut runs = Vec::new();
        for shown in &self.runs {
            let is_wanted = |run: &Value| {
                run["event"] == shown["event"] && run["head_sha"] != shown["head_sha"]
            };
            runs.extend(runs::before(&self.api, shown, count, is_wanted)?);
        }
        runs.sort_by_key(|run| Reverse(api::id(run)));
        let mut commits = Vec::new();
        for commit in runs.iter().filter_map(|run| json::commit(&run["head_sha"])) {
            if commits.len() < count && !commits.contains(&commit) {
                commits.push(commit);
            }
        }

        let mut jobs = Vec::new();
        for commit in commits {
            let at_commit = runs.iter().filter(|run| run["head_sha"] == commit).cloned();
            let at_commit = runs::newest_of_each(at_commit.collect());
            let facts = facts_of_commit(&self.api, name, &commit, &at_commit);
            match self.matrix().jobs_of(&at_commit, &facts) {
                Ok(more) => jobs.extend(more),
                Err(fault) => self.api.http.report(&facts.key, fault),
            }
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

fn mark_as_named(jobs: &mut [Job], id: u64) {
    let end_of_page = format!("/job/{id}");
    for job in jobs {
        job.facts.is_named = job.source.ends_with(&end_of_page);
    }
}

impl Ci for GitHub {
    fn list(&mut self) -> Result<Listing> {
        let listing = match self.page.clone() {
            Page::Check(id) => {
                self.page = self.page_of_check(id)?;
                return self.list();
            }
            Page::Run(run) => self.list_run(run),
            Page::Change(change) => self.list_change(&change),
        };
        self.jobs.is_hurried = false;
        let is_rough = std::mem::take(&mut self.jobs.is_rough);
        Ok(Listing {
            is_rough,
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

    fn earlier(&mut self, count: usize) -> Result<Vec<Job>> {
        match &self.head {
            Some(head) => self.earlier_commits(&head.name.clone(), count),
            None => self.earlier_runs_of_workflow(count),
        }
    }

    fn base(&mut self, hint: &BaseHint) -> Result<Base> {
        let shown_commit = self.commit().ok_or_else(json::strange)?;
        let run_of_request = self.runs.iter().find(|run| is_of_request(run));
        let shown_run = run_of_request.or(self.runs.first());
        let of_request = self.head.as_ref().and_then(|head| head.base.clone());
        let is_request = of_request.is_some() || run_of_request.is_some();
        let branch = match of_request {
            Some(branch) => branch,
            None => change::branch(&self.api, shown_run, &shown_commit)?,
        };
        if !is_request && shown_run.is_some_and(|run| run["head_branch"] == branch) {
            return Err(is_its_own_base(&branch));
        }
        let mut commit = hint.commit.clone();
        if commit.is_none() {
            commit = change::merge_base(&self.api, &branch, &shown_commit)?;
        }

        let runs = change::runs(&self.api, &self.runs, &branch, commit.as_deref())?;
        let built = runs.first().and_then(|run| json::commit(&run["head_sha"]));
        let facts = facts_of_commit(&self.api, &branch, &built.unwrap_or_default(), &runs);
        let jobs = self.matrix().jobs_of(&runs, &facts)?;
        Ok(Base {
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
        let commit =
            |item: &Value| json::commit_with_subject(&item["sha"], &item["commit"]["message"]);
        Ok(listed.iter().filter_map(commit).collect())
    }

    fn last_words(&mut self, job: &Job) -> Option<String> {
        let listed = self.jobs.listed.get(&job.source)?;
        self.jobs.annotations.ending(&self.api, &listed.job)
    }

    fn test_reports(&mut self, job: &Job) -> Result<Vec<TestReport>> {
        match self.jobs.listed.get(&job.source) {
            Some(listed) => self.artifacts.test_reports(&self.api, &self.jobs, listed),
            None => Ok(Vec::new()),
        }
    }
}
