//! One repository in GitHub's API.

use std::rc::Rc;

use url::Url;

use crate::model::Status;
use crate::provider::layout::last_part;
use crate::remote::address::github::Repository;
use crate::remote::http::Client;
use crate::remote::http::fault::Result;
use crate::remote::http::json::{self, Value};
use crate::remote::http::urls::{below, label};

#[derive(Clone)]
pub struct Api {
    pub http: Rc<Client>,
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

    pub fn url(&self, path: &str) -> Url {
        below(&self.repository.api, path)
    }

    pub fn page(&self, path: &str) -> String {
        label(&below(&self.repository.web, path))
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        json::value(&self.http, &self.url(path))
    }

    /// The repository's own facts.
    pub fn about(&self) -> Result<Value> {
        json::value(&self.http, &self.repository.api)
    }

    /// Every item of the list that is at `pointer` in each page.
    pub fn all(&self, path: &str, pointer: &str) -> Result<Vec<Value>> {
        self.list(path, pointer, usize::MAX, |_| true)
    }

    /// The first `most` of those items to `keep`.
    pub fn list(
        &self,
        path: &str,
        pointer: &str,
        most: usize,
        keep: impl Fn(&Value) -> bool,
    ) -> Result<Vec<Value>> {
        json::pages(&self.http, &self.url(path), pointer, most, keep)
    }

    /// The items of a list's first page.
    pub fn first_page(&self, path: &str, pointer: &str) -> Result<Vec<Value>> {
        let reply = self.get(path)?;
        Ok(json::list_at(&reply, pointer)?.to_vec())
    }
}

/// Where the runs of the workflow of `run` are listed. Only a number from a reply may become part of a path.
pub fn path_of_workflow_runs(run: &Value) -> String {
    let workflow = run["workflow_id"].as_u64().unwrap_or_default();
    format!("actions/workflows/{workflow}/runs")
}

pub fn id(item: &Value) -> u64 {
    item["id"].as_u64().unwrap_or_default()
}

/// The id of a job's check run. It is usually the job's own.
pub fn check_run_of(job: &Value) -> u64 {
    let url = job["check_run_url"].as_str().unwrap_or_default();
    last_part(url).parse().unwrap_or(id(job))
}

pub fn attempts(run: &Value) -> u64 {
    run["run_attempt"].as_u64().unwrap_or(1).max(1)
}

/// Such a run builds the merge of its commit with the base as it was then.
pub fn is_of_request(run: &Value) -> bool {
    run["event"]
        .as_str()
        .is_some_and(|event| event.starts_with("pull_request"))
}

/// Of a run, a job, a step or a check.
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
