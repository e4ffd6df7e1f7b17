//! Finds the head commit of a pull request, a branch or a commit, and the runs of its base.

use super::api::{self, Api, is_of_request, status};
use super::{checks, runs};
use crate::model::short_commit;
use crate::remote::http::json::{self, PagedApi, Value, WHOLE_REPLY};
use crate::remote::http::urls::{encode, encode_path};
use crate::remote::http::{FaultKind, Result, empty_if_absent};
use crate::remote::service::{BaseCandidate, Branch, Change, FULL_COMMIT_LENGTH, nearest_base};

pub struct ChangeHead {
    /// The repository that has the runs. A fork's pull requests run in its parent.
    pub api: Api,
    pub name: String,
    pub commit: String,
    pub branch: Option<String>,
    /// The branch that a pull request is to be merged into.
    pub base: Option<String>,
}

impl ChangeHead {
    pub fn find(api: &Api, change: &Change) -> Result<Self> {
        match change {
            Change::Request(number) => head_of_request_number(api, *number),
            Change::Branch(branch) => match open_request(api, branch)? {
                Some(head) => Ok(head),
                None => head_of_branch(api, &branch.name),
            },
            Change::Commit(commit) => head_of_commit(api, commit),
        }
    }

    /// Whether `run` is of this branch. Another branch may be at the same commit.
    pub fn includes(&self, run: &Value) -> bool {
        match (&self.branch, run["head_branch"].as_str()) {
            (Some(branch), Some(of_run)) => branch == of_run,
            _ => true,
        }
    }
}

fn head_of_request(api: &Api, request: &Value) -> Result<ChangeHead> {
    let number = json::required_number(&request["number"])?;
    Ok(ChangeHead {
        api: api.clone(),
        name: format!("PR {number}"),
        commit: json::commit(&request["head"]["sha"]).ok_or_else(json::unexpected_reply)?,
        branch: request["head"]["ref"].as_str().map(str::to_owned),
        base: request["base"]["ref"].as_str().map(str::to_owned),
    })
}

/// A fork has no pull requests of its own, so its parent is tried next.
fn head_of_request_number(api: &Api, number: u64) -> Result<ChangeHead> {
    let path = format!("pulls/{number}");
    let fault = match api.get(&path) {
        Ok(request) => return head_of_request(api, &request),
        Err(fault) => fault,
    };
    if !fault.is_absent() {
        return Err(fault);
    }
    if let Some(parent) = parent(api)? {
        return head_of_request(&parent, &parent.get(&path)?);
    }
    let repository = api.repository.name();
    let message = format!("pull request {number} of {repository}: {fault}");
    Err(fault.kind.because(message))
}

fn parent(api: &Api) -> Result<Option<Api>> {
    let details = empty_if_absent(api.details())?;
    let name = details["parent"]["full_name"].as_str();
    Ok(name.and_then(|name| api.other(name)))
}

fn open_request(api: &Api, branch: &Branch) -> Result<Option<ChangeHead>> {
    let owner = api.repository.name().split('/').next().unwrap_or_default();
    let mut repositories = vec![api.clone()];
    repositories.extend(branch.related.iter().filter_map(|name| api.other(name)));
    for repository in repositories {
        if let Some(request) = request_from(&repository, owner, &branch.name)? {
            return head_of_request(&repository, &request).map(Some);
        }
    }
    if let Some(parent) = parent(api)?
        && let Some(request) = request_from(&parent, owner, &branch.name)?
    {
        return head_of_request(&parent, &request).map(Some);
    }
    Ok(None)
}

/// The open pull request from `owner:branch`.
fn request_from(api: &Api, owner: &str, branch: &str) -> Result<Option<Value>> {
    let head = encode(&format!("{owner}:{branch}"));
    let path = format!("pulls?state=open&head={head}");
    let requests = empty_if_absent(api.first_page(&path, WHOLE_REPLY))?;
    let is_from_branch = |request: &Value| request["head"]["ref"] == branch;
    Ok(requests.into_iter().find(is_from_branch))
}

fn head_of_branch(api: &Api, branch: &str) -> Result<ChangeHead> {
    let path = format!("actions/runs?branch={}&per_page=100", encode(branch));
    let mut runs = api.first_page(&path, "/workflow_runs")?;
    runs.retain(|run| run["head_branch"] == branch && !is_of_fork(api, run));
    let with_runs = runs.first().and_then(|run| json::commit(&run["head_sha"]));
    // Any fault is ignored, because GitHub refuses an unknown branch with several statuses.
    let tip = api.get(&format!("commits/{}", encode_path(branch))).ok();
    let tip = tip.and_then(|commit| json::commit(&commit["sha"]));

    let commit = match (tip, with_runs) {
        (Some(tip), Some(older)) if tip != older => {
            let has_runs = runs.iter().any(|run| run["head_sha"] == tip);
            if has_runs || has_checks(api, &tip) {
                tip
            } else {
                let message = format!("its newest commit, {}, has no runs yet", short_commit(&tip));
                api.http.remark(branch, message);
                older
            }
        }
        (Some(commit), _) | (None, Some(commit)) => commit,
        (None, None) => {
            let repository = api.repository.name();
            return Err(FaultKind::Other.because(format!(
                "{repository} has no runs of a branch {branch}; push it, or check the name"
            )));
        }
    };
    Ok(ChangeHead {
        api: api.clone(),
        name: json::one_line(branch),
        commit,
        branch: Some(branch.to_owned()),
        base: None,
    })
}

fn has_checks(api: &Api, commit: &str) -> bool {
    let of_other_cis = checks::at_commit(api, commit, None, checks::is_of_actions);
    of_other_cis.is_ok_and(|checks| !checks.is_empty())
}

/// A fork's branch can have the same name.
fn is_of_fork(api: &Api, run: &Value) -> bool {
    let from = &run["head_repository"];
    if let Some(from_id) = from["id"].as_u64()
        && let Some(here_id) = run["repository"]["id"].as_u64()
    {
        return from_id != here_id;
    }
    from["full_name"]
        .as_str()
        .is_some_and(|name| !name.eq_ignore_ascii_case(api.repository.name()))
}

fn head_of_commit(api: &Api, commit: &str) -> Result<ChangeHead> {
    let mut commit = commit.to_owned();
    if commit.len() < FULL_COMMIT_LENGTH {
        let reply = api.get(&format!("commits/{commit}"))?;
        commit = json::commit(&reply["sha"]).ok_or_else(json::unexpected_reply)?;
    }
    Ok(ChangeHead {
        api: api.clone(),
        name: format!("commit {}", short_commit(&commit)),
        commit,
        branch: None,
        base: None,
    })
}

/// The target branch of the run's or the commit's pull request, or else the default branch.
pub fn base_branch(api: &Api, run: Option<&Value>, commit: &str) -> Result<String> {
    let request = match run {
        Some(run) => request_of_run(api, run)?,
        None => request_of_commit(api, commit)?,
    };
    if let Some(request) = &request
        && let Some(branch) = request["base"]["ref"].as_str()
    {
        return Ok(branch.to_owned());
    }
    let details = api.details()?;
    Ok(json::required_str(&details["default_branch"])?.to_owned())
}

fn request_of_commit(api: &Api, commit: &str) -> Result<Option<Value>> {
    let path = format!("commits/{commit}/pulls");
    let requests = empty_if_absent(api.first_page(&path, WHOLE_REPLY))?;
    let is_open = |request: &Value| request["state"] != "closed";
    Ok(requests.into_iter().find(is_open))
}

/// A run's `pull_requests` omits requests from forks, and may include a request from this branch into a fork.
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
        Some(branch) => request_from(api, owner, branch),
        None => Ok(None),
    }
}

pub fn merge_base(api: &Api, branch: &str, commit: &str) -> Result<Option<String>> {
    let path = format!("compare/{}...{commit}?per_page=1", encode_path(branch));
    let comparison = empty_if_absent(api.get(&path))?;
    Ok(json::commit(&comparison["merge_base_commit"]["sha"]))
}

/// For each workflow of `shown`, its finished run of `branch`: at `commit`, or at the nearest ancestor, or else the
/// nearest in time.
pub fn base_runs(
    api: &Api,
    shown: &[Value],
    branch: &str,
    commit: Option<&str>,
) -> Result<Vec<Value>> {
    let mut at_commit = Vec::new();
    if let Some(commit) = commit {
        let listed = runs::at_commit(api, commit, |run| is_usable(run, branch));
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

/// The usable runs of `branch` in the workflow of `run`, created no later than `run`.
fn candidates_before(api: &Api, run: &Value, branch: &str) -> Result<Vec<BaseCandidate<Value>>> {
    let workflow = &run["workflow_id"];
    let mut path = api::path_of_workflow_runs(run);
    path += &format!("?branch={}&per_page=100", encode(branch));
    path += &runs::created_until_query(run);
    let mut listed = empty_if_absent(api.first_page(&path, "/workflow_runs"))?;
    listed.retain(|other| other["workflow_id"] == *workflow && is_usable(other, branch));
    Ok(BaseCandidate::from_json(listed, "head_sha", "created_at"))
}

/// The commit and its ancestors, nearest first.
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
