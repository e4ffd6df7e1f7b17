//! From a pull request, a branch or a commit to the commit whose runs are shown.

use super::api::Api;
use super::checks;
use crate::model::short_commit;
use crate::remote::address::{Branch, Change, WHOLE_COMMIT};
use crate::remote::fault::{Kind, Result, empty_if_absent};
use crate::remote::json::{self, Value};
use crate::remote::replies::WHOLE_REPLY;
use crate::remote::urls::{encode, encode_path};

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
