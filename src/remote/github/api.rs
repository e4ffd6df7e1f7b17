//! GitHub's URLs: its pages, and one repository in the API.

use std::rc::Rc;

use url::Url;

use crate::model::Status;
use crate::remote::http::json::{self, PagedApi, Value};
use crate::remote::http::urls::{host, join_path, label, query_value, with_path};
use crate::remote::http::{HttpClient, Result};
use crate::remote::service::Change;
use crate::text::path::last_segment;
use crate::text::pattern;

#[derive(Clone)]
pub struct GitHubAddress {
    pub repository: Repository,
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    pub web: Url,
    pub api: Url,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Page {
    Run(RunPage),
    Check(u64),
    Change(Change),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RunPage {
    pub id: u64,
    pub attempt: Option<u64>,
    pub job: Option<u64>,
}

impl GitHubAddress {
    pub fn is_run(&self) -> bool {
        matches!(self.page, Page::Run(_))
    }
}

impl Repository {
    /// `name` is `OWNER/REPO`.
    pub fn on(server: &Url, name: &str) -> Option<Self> {
        let mut web = with_path(server, name);
        if host(server).trim_start_matches("www.") == "github.com" {
            web = with_path(&Url::parse("https://github.com").ok()?, name);
        }
        let mut api = with_path(&web, &format!("/api/v3/repos/{name}"));
        if let Some(domain) = web.domain()
            && (domain == "github.com" || domain.ends_with(".ghe.com"))
        {
            api.set_host(Some(&format!("api.{domain}"))).ok()?;
            api.set_path(&format!("/repos/{name}"));
        }
        Some(Self { web, api })
    }

    /// `OWNER/REPO`
    pub fn name(&self) -> &str {
        self.web.path().trim_matches('/')
    }
}

pub fn parse_url(url: &Url) -> Option<GitHubAddress> {
    let captures = pattern!(r"^/([^/]+/[^/]+)/(.+?)/?$").captures(url.path())?;
    Some(GitHubAddress {
        page: page(&captures[2], url)?,
        repository: Repository::on(url, &captures[1])?,
    })
}

fn page(path: &str, url: &Url) -> Option<Page> {
    // Matches: "actions/runs/7/attempts/2", "actions/runs/7/job/9"
    let run =
        pattern!(r"^actions/runs/(\d+)(?:/attempts/(\d+))?(?:/jobs?/(\d+)|/workflow|/usage)?$");
    if let Some(captures) = run.captures(path) {
        let number = |group| captures.get(group)?.as_str().parse().ok();
        return Some(Page::Run(RunPage {
            id: number(1)?,
            attempt: number(2),
            job: number(3),
        }));
    }
    if let Some(check) = path.strip_prefix("runs/") {
        return Some(Page::Check(check.parse().ok()?));
    }

    // Matches: "pull/12/files"
    let request = pattern!(r"^pull/(\d+)(?:/checks|/(?:files|changes|commits)(?:/[0-9a-f.]+)?)?$");
    // Matches: "commit/0a1b2c3/checks"
    let commit = pattern!(r"^commit/([0-9a-f]{7,64})(?:/checks(?:/\d+)?)?$");
    let change = match request.captures(path) {
        Some(captures) => Change::Request(captures[1].parse().ok()?),
        None => Change::Commit(commit.captures(path)?[1].to_owned()),
    };
    match query_value(url, "check_run_id") {
        Some(check) => Some(Page::Check(check.parse().ok()?)),
        None => Some(Page::Change(change)),
    }
}

#[derive(Clone)]
pub struct Api {
    pub http: Rc<HttpClient>,
    pub repository: Repository,
}

impl Api {
    /// Another repository on the same server.
    pub fn other(&self, name: &str) -> Option<Self> {
        Some(Self {
            http: self.http.clone(),
            repository: Repository::on(&self.repository.web, name)?,
        })
    }

    pub fn page(&self, path: &str) -> String {
        label(&join_path(&self.repository.web, path))
    }

    /// The repository's own record, with its default branch and its parent.
    pub fn details(&self) -> Result<Value> {
        Ok(json::get(&self.http, &self.repository.api)?.value)
    }
}

impl PagedApi for Api {
    fn http(&self) -> &HttpClient {
        &self.http
    }

    fn url(&self, path: &str) -> Url {
        join_path(&self.repository.api, path)
    }
}

/// The path that lists the runs of the workflow of `run`. The id must be a number, so a reply cannot choose the path.
pub fn path_of_workflow_runs(run: &Value) -> String {
    let workflow = run["workflow_id"].as_u64().unwrap_or_default();
    format!("actions/workflows/{workflow}/runs")
}

/// The id of a job's check run, which usually equals the job's id.
pub fn check_run_of(job: &Value) -> u64 {
    let url = job["check_run_url"].as_str().unwrap_or_default();
    last_segment(url).parse().unwrap_or(json::id(job))
}

pub fn attempts(run: &Value) -> u64 {
    run["run_attempt"].as_u64().unwrap_or(1).max(1)
}

/// A pull request's run builds the merge of its commit with the base branch at that time.
pub fn is_of_request(run: &Value) -> bool {
    run["event"]
        .as_str()
        .is_some_and(|event| event.starts_with("pull_request"))
}

/// The status of a run, a job, a step or a check.
pub fn status(item: &Value) -> Status {
    match (item["status"].as_str(), item["conclusion"].as_str()) {
        (_, Some("success" | "neutral")) => Status::Passed,
        (_, Some("failure" | "timed_out" | "startup_failure")) => Status::Failed,
        (_, Some("cancelled" | "stale")) => Status::Cancelled,
        (_, Some("skipped")) => Status::Skipped,
        (Some("queued" | "in_progress" | "waiting" | "requested" | "pending"), _) => {
            Status::Running
        }
        _ => Status::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_workflow_that_is_no_number_stays_out_of_the_path() {
        let path_of = |workflow: Value| path_of_workflow_runs(&json!({"workflow_id": workflow}));
        assert_eq!(path_of(json!(7)), "actions/workflows/7/runs");
        assert_eq!(path_of(json!([])), "actions/workflows/0/runs");
        assert_eq!(path_of(json!("../../user")), "actions/workflows/0/runs");
    }
}
