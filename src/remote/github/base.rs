//! The base's branch, where a change left it, and its runs nearest to there.

use super::api::{self, Api, is_of_request, status};
use super::{commit_runs, head, history};
use crate::remote::ci::{BaseRun, nearest_base};
use crate::remote::fault::{Result, empty_if_absent};
use crate::remote::json::{self, Value};
use crate::remote::replies::WHOLE_REPLY;
use crate::remote::urls::{encode, encode_path};

/// That of the pull request of a run or a commit, or else the default one.
pub fn branch(api: &Api, run: Option<&Value>, commit: &str) -> Result<String> {
    let request = match run {
        Some(run) => request_of_run(api, run)?,
        None => request_of_commit(api, commit)?,
    };
    if let Some(request) = &request
        && let Some(branch) = request["base"]["ref"].as_str()
    {
        return Ok(branch.to_owned());
    }
    let about = api.about()?;
    Ok(json::required_str(&about["default_branch"])?.to_owned())
}

fn request_of_commit(api: &Api, commit: &str) -> Result<Option<Value>> {
    let path = format!("commits/{commit}/pulls");
    let requests = empty_if_absent(api.first_page(&path, WHOLE_REPLY))?;
    let is_open = |request: &Value| request["state"] != "closed";
    Ok(requests.into_iter().find(is_open))
}

/// A run lists no pull request that is from a fork, and may list one that a fork has opened from this branch.
fn request_of_run(api: &Api, run: &Value) -> Result<Option<Value>> {
    let is_into_here = |request: &&Value| {
        let into = &request["base"]["repo"]["id"];
        into.is_null() || run["repository"]["id"].is_null() || *into == run["repository"]["id"]
    };
    if let Some(request) = json::list(&run["pull_requests"]).iter().find(is_into_here) {
        return Ok(Some(request.clone()));
    }
    let from = run["head_repository"]["full_name"]
        .as_str()
        .unwrap_or(api.repository.name());
    let owner = from.split('/').next().unwrap_or_default();
    match run["head_branch"].as_str() {
        Some(branch) => head::request_from(api, owner, branch),
        None => Ok(None),
    }
}

pub fn merge_base(api: &Api, branch: &str, commit: &str) -> Result<Option<String>> {
    let path = format!("compare/{}...{commit}?per_page=1", encode_path(branch));
    let comparison = empty_if_absent(api.get(&path))?;
    Ok(json::commit(&comparison["merge_base_commit"]["sha"]))
}

/// For each workflow of `shown`, its finished run of `branch` at `commit`, or at the nearest commit before, or by time.
pub fn runs(api: &Api, shown: &[Value], branch: &str, commit: Option<&str>) -> Result<Vec<Value>> {
    let mut at_commit = Vec::new();
    if let Some(commit) = commit {
        let listed = commit_runs::at(api, commit, |run| is_usable(run, branch));
        at_commit = empty_if_absent(listed)?;
        at_commit.sort_by_key(|run| run["event"] != "push");
    }
    let mut ancestors = None;
    let mut base_runs: Vec<Value> = Vec::new();
    for run in shown {
        let is_of_workflow = |other: &Value| other["workflow_id"] == run["workflow_id"];
        if base_runs.iter().any(is_of_workflow) {
            continue;
        }
        if let Some(exact) = at_commit.iter().find(|other| is_of_workflow(other)) {
            base_runs.push(exact.clone());
            continue;
        }
        let candidates = candidates_before(api, run, branch)?;
        if !candidates.is_empty() && ancestors.is_none() {
            ancestors = Some(ancestors_of(api, commit)?);
        }
        let commits = ancestors.as_deref().unwrap_or_default();
        let created = json::time(&run["created_at"]);
        base_runs.extend(nearest_base(candidates, commits, created));
    }
    Ok(base_runs)
}

fn is_usable(run: &Value, branch: &str) -> bool {
    let is_of_branch = run["head_branch"].is_null() || run["head_branch"] == branch;
    let has_verdict = status(run).is_passed_or_failed();
    is_of_branch && has_verdict && !is_of_request(run)
}

/// The runs of `branch` in the workflow of `run` that were made no later than it.
fn candidates_before(api: &Api, run: &Value, branch: &str) -> Result<Vec<BaseRun<Value>>> {
    let workflow = &run["workflow_id"];
    let mut path = api::path_of_workflow_runs(run);
    path += &format!("?branch={}&per_page=100", encode(branch));
    path += &history::created_by(run);
    let mut listed = empty_if_absent(api.first_page(&path, "/workflow_runs"))?;
    listed.retain(|other| other["workflow_id"] == *workflow && is_usable(other, branch));
    Ok(listed.into_iter().map(as_candidate).collect())
}

/// The nearest first, starting with the commit itself.
fn ancestors_of(api: &Api, commit: Option<&str>) -> Result<Vec<String>> {
    let Some(commit) = commit else {
        return Ok(Vec::new());
    };
    let path = format!("commits?sha={commit}&per_page=100");
    let mut ancestors = vec![commit.to_owned()];
    for listed in empty_if_absent(api.first_page(&path, WHOLE_REPLY))? {
        ancestors.extend(json::commit(&listed["sha"]));
    }
    Ok(ancestors)
}

fn as_candidate(run: Value) -> BaseRun<Value> {
    BaseRun {
        commit: json::commit(&run["head_sha"]),
        started: json::time(&run["created_at"]),
        run,
    }
}
