//! Workflow runs and their jobs. Gitea's replies are much like GitHub's, and Forgejo's have other names.
//!
//! The API of runs wants a token, and old servers lack it. The commits' statuses and the public logs then stand in.

use std::cell::OnceCell;

use url::Url;

use super::api::{Api, FIRST_PAGE};
use super::statuses;
use crate::model::{Status, Time, short_commit};
use crate::remote::http::json::{self, PagedApi, Value, WHOLE_REPLY};
use crate::remote::http::urls::encode;
use crate::remote::http::{Fault, FaultKind, Result, none_if_absent};
use crate::remote::service::workflow::{RunOfWorkflow, newest_per_workflow};
use crate::text::path::last_segment;
use crate::text::pattern;

const RUNS: &str = "/workflow_runs";
/// Schedules can start any number of runs at one commit.
const MOST_RUNS_AT_COMMIT: usize = 200;
/// Gitea cannot list the runs of one pull request, so this many of all requests' runs are searched.
const MOST_RUNS_OF_REQUESTS: usize = 500;
/// Without the API of runs, each commit takes a request.
const MOST_COMMITS_SEARCHED: usize = 30;

#[derive(Clone, PartialEq)]
pub struct WorkflowRun {
    /// `None` for a run that is known only by its statuses.
    pub id: Option<u64>,
    /// The number in its page's path. A later run has a higher one.
    pub number: u64,
    /// The workflow's file, or its name if only statuses are known.
    pub workflow: String,
    pub event: String,
    /// `None` where the statuses do not say.
    pub built: Option<Built>,
    pub commit: String,
    /// `None` where only the jobs' statuses are known.
    pub status: Option<Status>,
    pub started: Option<Time>,
    pub jobs: RunJobs,
}

/// What a run was started for.
#[derive(Clone, PartialEq)]
pub enum Built {
    Branch(String),
    Request(u64),
}

#[derive(Clone, PartialEq)]
pub enum RunJobs {
    Known(Vec<WorkflowJob>),
    /// To be asked for. The value is the JSON pointer of the list in the reply.
    At(&'static str),
}

#[derive(Clone, PartialEq)]
pub struct WorkflowJob {
    /// The number in its page's path.
    pub number: u64,
    pub name: String,
    pub status: Status,
    /// `None` until the job has started.
    pub log: Option<Url>,
    /// Tells the job's tries apart. A rerun takes the place of the try before.
    pub version: String,
    pub seconds: Option<f64>,
    pub machine: Option<String>,
}

impl WorkflowRun {
    fn from_json(run: &Value) -> Option<Self> {
        let either = |gitea: &str, forgejo: &str| run.get(gitea).unwrap_or(&run[forgejo]);
        // Parses: "ci.yml@refs/heads/main"
        let path = json::text(either("path", "workflow_id"))?;
        let (file, git_ref) = path.split_once('@').unwrap_or((&path, ""));
        let is_forgejo = run.get("index_in_repo").is_some();
        let number = either("run_number", "index_in_repo").as_u64();
        Some(Self {
            id: Some(run["id"].as_u64()?),
            number: number_in_page(&run["html_url"], "runs").or(number)?,
            workflow: last_segment(file).to_owned(),
            event: json::text(&run["event"]).unwrap_or_default(),
            built: built(git_ref, either("head_branch", "prettyref")),
            commit: json::commit(either("head_sha", "commit_sha"))?,
            status: Some(status(run)),
            started: time(either("started_at", "started")),
            jobs: RunJobs::At(if is_forgejo { WHOLE_REPLY } else { "/jobs" }),
        })
    }

    pub fn is_of_request(&self) -> bool {
        self.event.starts_with("pull_request")
    }

    /// Whether the run is of `built`, as far as is known.
    pub fn is_of(&self, built: &Built) -> bool {
        match &self.built {
            Some(own) => own == built,
            None => self.is_of_request() == matches!(built, Built::Request(_)),
        }
    }

    /// The run's own status, or else its worst job's. A run is not over while any job runs.
    pub fn outcome(&self) -> Status {
        let RunJobs::Known(jobs) = &self.jobs else {
            return self.status.unwrap_or_default();
        };
        let statuses = jobs.iter().map(|job| job.status);
        let worst = statuses.min_by_key(|&status| (status != Status::Running, status));
        worst.unwrap_or_default()
    }

    pub fn page_path(&self) -> String {
        format!("actions/runs/{}", self.number)
    }

    pub fn list_jobs(&self, api: &Api) -> Result<Vec<WorkflowJob>> {
        let pointer = match &self.jobs {
            RunJobs::Known(jobs) => return Ok(jobs.clone()),
            RunJobs::At(pointer) => pointer,
        };
        let path = format!(
            "actions/runs/{}/jobs?{FIRST_PAGE}",
            self.id.unwrap_or_default()
        );
        let fault = match api.all(&path, pointer) {
            Ok(listed) => {
                let jobs = (0..)
                    .zip(&listed)
                    .filter_map(|(position, job)| job_from_json(api, job, position));
                return Ok(jobs.collect());
            }
            Err(fault) if fault.kind == FaultKind::NotFound => fault,
            Err(fault) => return Err(fault),
        };
        // Forgejo lists runs but no jobs before version 16.
        let mut known = statuses::runs_at(api, &self.commit)?.into_iter();
        known
            .find(|run| run.number == self.number)
            .ok_or(fault)?
            .list_jobs(api)
    }
}

fn built(git_ref: &str, branch: &Value) -> Option<Built> {
    let branch = branch.as_str().unwrap_or_default();
    // Matches: "refs/pull/7/head", "#7"
    let request = pattern!(r"^(?:refs/pull/|#)(\d+)");
    if let Some(captures) = request
        .captures(git_ref)
        .or_else(|| request.captures(branch))
    {
        return Some(Built::Request(captures[1].parse().ok()?));
    }
    let name = if branch.is_empty() { git_ref } else { branch };
    Some(Built::Branch(name.to_owned()))
}

/// The number after `folder` in a page's link: 7 for `runs` in ".../actions/runs/7/jobs/0".
pub fn number_in_page(link: &Value, folder: &str) -> Option<u64> {
    let (_, page) = link.as_str()?.rsplit_once("/actions/")?;
    let mut segments = page.split('/').skip_while(|&segment| segment != folder);
    segments.nth(1)?.parse().ok()
}

/// A time that has not come is given as 1970, or as the year 1.
fn time(value: &Value) -> Option<Time> {
    json::time(value).filter(|&time| time > 0.0)
}

/// The status of a run or a job.
fn status(item: &Value) -> Status {
    match item["conclusion"]
        .as_str()
        .filter(|word| !word.is_empty())
        .or(item["status"].as_str())
    {
        Some("success") => Status::Passed,
        Some("failure") => Status::Failed,
        Some("cancelled") => Status::Cancelled,
        Some("skipped") => Status::Skipped,
        Some("queued" | "waiting" | "blocked" | "pending" | "in_progress" | "running") => {
            Status::Running
        }
        _ => Status::Unknown,
    }
}

fn job_from_json(api: &Api, job: &Value, position: u64) -> Option<WorkflowJob> {
    let id = job["id"].as_u64()?;
    let status = status(job);
    let is_waiting =
        status == Status::Running && job["status"] != "in_progress" && job["status"] != "running";
    let has_log = !is_waiting && status != Status::Skipped;
    let seconds = time(&job["completed_at"]).zip(time(&job["started_at"]));
    let marks = ["run_attempt", "attempt", "task_id", "completed_at"];
    Some(WorkflowJob {
        number: number_in_page(&job["html_url"], "jobs").unwrap_or(position),
        name: json::text(&job["name"]).unwrap_or_else(|| format!("job {id}")),
        status,
        log: has_log.then(|| api.url(&format!("actions/jobs/{id}/logs"))),
        version: marks.map(|field| job[field].to_string()).join(" "),
        seconds: seconds.map(|(end, start)| (end - start).max(0.0)),
        machine: json::text(&job["runner_name"]),
    })
}

/// Lists runs by the API, and by statuses once that has been refused.
#[derive(Default)]
pub struct RunLister {
    /// Why the server will not list runs, so that only statuses are left.
    refusal: OnceCell<Fault>,
}

impl RunLister {
    /// The newest run of each workflow and event at `commit` that passes `keep`, oldest first.
    pub fn at_commit(
        &self,
        api: &Api,
        commit: &str,
        keep: impl Fn(&WorkflowRun) -> bool,
    ) -> Result<Vec<WorkflowRun>> {
        let filter = format!("head_sha={commit}");
        let is_wanted = |run: &WorkflowRun| run.commit == commit && keep(run);
        let mut runs = match self.by_api(api, &filter, MOST_RUNS_AT_COMMIT + 1, is_wanted)? {
            Some(runs) => runs,
            None => statuses::runs_at(api, commit)?,
        };
        runs.retain(keep);
        if runs.len() > MOST_RUNS_AT_COMMIT {
            let source = format!("commit {}", short_commit(commit));
            let message =
                format!("it has more than {MOST_RUNS_AT_COMMIT} runs; the older ones are unread");
            api.http.report(&source, message);
        }
        Ok(newest_per_workflow(runs))
    }

    /// The newest `most` runs of a branch or a pull request that pass `keep`. `tip` is a commit of it, and only its
    /// ancestors' runs are sure to be found.
    pub fn of(
        &self,
        api: &Api,
        built: &Built,
        tip: &str,
        most: usize,
        keep: impl Fn(&WorkflowRun) -> bool,
    ) -> Result<Vec<WorkflowRun>> {
        let is_wanted = |run: &WorkflowRun| run.is_of(built) && keep(run);
        // Each filter is given in Gitea's words and in Forgejo's.
        let listed = match built {
            Built::Branch(name) => {
                let filter = format!("branch={0}&ref=refs%2Fheads%2F{0}", encode(name));
                self.by_api(api, &filter, most, is_wanted)?
            }
            Built::Request(number) => {
                let filter = format!("event=pull_request&ref=refs%2Fpull%2F{number}%2Fhead");
                self.by_api(api, &filter, MOST_RUNS_OF_REQUESTS, |_| true)?
            }
        };
        let mut runs = Vec::new();
        if let Some(listed) = listed {
            runs.extend(listed.into_iter().filter(is_wanted));
        } else {
            for commit in api.ancestors(tip, MOST_COMMITS_SEARCHED)? {
                runs.extend(
                    statuses::runs_at(api, &commit)?
                        .into_iter()
                        .filter(is_wanted),
                );
                if runs.len() >= most {
                    break;
                }
            }
        }
        runs.truncate(most);
        Ok(runs)
    }

    /// Fails if a token would have shown more runs.
    pub fn check_has_seen_all(&self) -> Result<()> {
        match self.refusal.get() {
            Some(fault) if fault.kind == FaultKind::NeedsToken => Err(fault.clone()),
            _ => Ok(()),
        }
    }

    /// `None` if the server will not list runs.
    fn by_api(
        &self,
        api: &Api,
        filter: &str,
        most: usize,
        keep: impl Fn(&WorkflowRun) -> bool,
    ) -> Result<Option<Vec<WorkflowRun>>> {
        if self.refusal.get().is_some() {
            return Ok(None);
        }
        let path = format!("actions/runs?{filter}&{FIRST_PAGE}");
        let is_kept = |run: &Value| WorkflowRun::from_json(run).is_some_and(|run| keep(&run));
        match api.list(&path, RUNS, most, is_kept) {
            Ok(listed) => Ok(Some(
                listed.iter().filter_map(WorkflowRun::from_json).collect(),
            )),
            Err(fault) if matches!(fault.kind, FaultKind::NeedsToken | FaultKind::NotFound) => {
                self.refusal.get_or_init(|| fault);
                Ok(None)
            }
            Err(fault) => Err(fault),
        }
    }
}

impl RunOfWorkflow for WorkflowRun {
    fn order(&self) -> u64 {
        self.number
    }

    fn is_skipped(&self) -> bool {
        self.outcome() == Status::Skipped
    }

    fn is_same_workflow_and_event(&self, other: &Self) -> bool {
        self.workflow == other.workflow && self.event == other.event
    }
}

pub fn with_id(api: &Api, id: u64) -> Result<WorkflowRun> {
    let reply = api.get(&format!("actions/runs/{id}"))?;
    WorkflowRun::from_json(&reply).ok_or_else(json::unexpected_reply)
}

/// The run whose page has `number`. Some versions put the run's id there, and the others its number in the repository.
pub fn with_number(api: &Api, number: u64) -> Result<WorkflowRun> {
    if let Some(run) = none_if_absent(with_id(api, number))?
        && run.number == number
    {
        return Ok(run);
    }
    // Forgejo filters by `run_number`. Gitea lists all runs, newest first, so its pages are bisected.
    let mut pages = 1..2;
    while !pages.is_empty() {
        let page = u64::midpoint(pages.start, pages.end - 1);
        let reply = api.get(&format!(
            "actions/runs?run_number={number}&page={page}&limit=50"
        ))?;
        let listed = json::list(&reply["workflow_runs"]);
        let runs = Vec::from_iter(listed.iter().filter_map(WorkflowRun::from_json));
        if let Some(run) = runs.iter().find(|run| run.number == number) {
            return Ok(run.clone());
        }
        if page == 1 {
            let total = reply["total_count"].as_u64().unwrap_or_default();
            pages.end = total.div_ceil(listed.len().max(1) as u64).saturating_add(1);
        }
        if runs.last().is_some_and(|oldest| oldest.number > number) {
            pages.start = page + 1;
        } else {
            pages.end = page;
        }
    }
    Err(no_such_run(api, number))
}

fn no_such_run(api: &Api, number: u64) -> Fault {
    let repository = &api.repository;
    FaultKind::NotFound.because(format!(
        "{repository} has no run {number}; it may have been deleted"
    ))
}
