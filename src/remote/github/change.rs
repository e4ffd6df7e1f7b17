//! Finds the head commit of a pull request, a branch or a commit, and the runs of its base.

use super::api::{self, Api, is_of_request, status};
use super::{checks, runs};
use crate::model::short_commit;
use crate::remote::http::fault::{Kind, Result, empty_if_absent};
use crate::remote::http::json::{self, Value, WHOLE_REPLY};
use crate::remote::http::urls::{encode, encode_path};
use crate::remote::service::client::{BaseRun, nearest_base};
use crate::remote::service::{Branch, Change, WHOLE_COMMIT};

pub struct Head {
    /// Of the repository that has the runs. A fork's pull requests run in its parent.
    pub api: Api,
    pub name: String,
    pub commit: String,
    pub branch: Option<String>,
    /// The branch that a pull request is to be merged into.
    pub base: Option<String>,
}

impl Head {
    pub fn find(api: &Api, change: &Change) -> Result<Self> {
        match change {
            Change::Request(number) => of_number(api, *number),
            Change::Branch(branch) => match open_request(api, branch)? {
                Some(head) => Ok(head),
                None => of_branch(api, &branch.name),
            },
            Change::Commit(commit) => of_commit(api, commit),
        }
    }

    /// Another branch may be at the same commit.
    pub fn has(&self, run: &Value) -> bool {
        match (&self.branch, run["head_branch"].as_str()) {
            (Some(branch), Some(of_run)) => branch == of_run,
            _ => true,
        }
    }
}

fn of_request(api: &Api, request: &Value) -> Result<Head> {
    let number = json::required_number(&request["number"])?;
    Ok(Head {
        api: api.clone(),
        name: format!("PR {number}"),
        commit: json::commit(&request["head"]["sha"]).ok_or_else(json::strange)?,
        branch: request["head"]["ref"].as_str().map(str::to_owned),
        base: request["base"]["ref"].as_str().map(str::to_owned),
    })
}

/// A fork has no pull requests of its own.
fn of_number(api: &Api, number: u64) -> Result<Head> {
    let path = format!("pulls/{number}");
    let fault = match api.get(&path) {
        Ok(request) => return of_request(api, &request),
        Err(fault) => fault,
    };
    if !fault.is_absence() {
        return Err(fault);
    }
    if let Some(parent) = parent(api)? {
        return of_request(&parent, &parent.get(&path)?);
    }
    let repository = api.repository.name();
    let message = format!("pull request {number} of {repository}: {fault}");
    Err(fault.kind.because(message))
}

fn parent(api: &Api) -> Result<Option<Api>> {
    let about = empty_if_absent(api.about())?;
    let name = about["parent"]["full_name"].as_str();
    Ok(name.and_then(|name| api.other(name)))
}

fn open_request(api: &Api, branch: &Branch) -> Result<Option<Head>> {
    let owner = api.repository.name().split('/').next().unwrap_or_default();
    let mut places = vec![api.clone()];
    places.extend(branch.related.iter().filter_map(|name| api.other(name)));
    for place in places {
        if let Some(request) = request_from(&place, owner, &branch.name)? {
            return of_request(&place, &request).map(Some);
        }
    }
    if let Some(parent) = parent(api)?
        && let Some(request) = request_from(&parent, owner, &branch.name)?
    {
        return of_request(&parent, &request).map(Some);
    }
    Ok(None)
}

/// The open pull request from a branch of one owner's.
pub fn request_from(api: &Api, owner: &str, branch: &str) -> Result<Option<Value>> {
    let head = encode(&format!("{owner}:{branch}"));
    let path = format!("pulls?state=open&head={head}");
    let requests = empty_if_absent(api.first_page(&path, WHOLE_REPLY))?;
    let is_from_branch = |request: &Value| request["head"]["ref"] == branch;
    Ok(requests.into_iter().find(is_from_branch))
}

fn of_branch(api: &Api, branch: &str) -> Result<Head> {
    let path = format!("actions/runs?branch={}&per_page=100", encode(branch));
    let mut runs = api.first_page(&path, "/workflow_runs")?;
    runs.retain(|run| run["head_branch"] == branch && !is_of_fork(api, run));
    let with_runs = runs.first().and_then(|run| json::commit(&run["head_sha"]));
    // An unknown branch is refused in more ways than one.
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
            return Err(Kind::Other.because(format!(
                "{repository} has no runs of a branch {branch}; push it, or check the name"
            )));
        }
    };
    Ok(Head {
        api: api.clone(),
        name: json::tidy(branch),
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

fn of_commit(api: &Api, commit: &str) -> Result<Head> {
    let mut commit = commit.to_owned();
    if commit.len() < WHOLE_COMMIT {
        let reply = api.get(&format!("commits/{commit}"))?;
        commit = json::commit(&reply["sha"]).ok_or_else(json::strange)?;
    }
    Ok(Head {
        api: api.clone(),
        name: format!("commit {}", short_commit(&commit)),
        commit,
        branch: None,
        base: None,
    })
}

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
        Some(branch) => request_from(api, owner, branch),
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
        let listed = runs::at(api, commit, |run| is_usable(run, branch));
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
    path += &runs::created_by(run);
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
