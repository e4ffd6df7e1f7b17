//! Finds the head commit of a pull request, a branch or a commit, and the runs of its base.

use super::api::{Api, FIRST_PAGE};
use super::runs::{Built, RunLister, WorkflowRun};
use super::statuses;
use crate::model::short_commit;
use crate::remote::http::json::{self, PagedApi, Value, WHOLE_REPLY};
use crate::remote::http::urls::encode_path;
use crate::remote::http::{FaultKind, Result, empty_if_absent, none_if_absent};
use crate::remote::service::{BaseCandidate, Branch, Change, nearest_base, own_base_fault};

/// How many of the base's runs, and of the merge base's ancestors, are searched.
const MOST_SEARCHED: usize = 100;

#[derive(Clone)]
pub struct ChangeHead {
    /// The repository that has the runs. A fork's pull requests run in its parent.
    pub api: Api,
    pub name: String,
    pub commit: String,
    /// The pull request and the branch whose runs count. With neither, all at the commit do.
    pub built: Vec<Built>,
}

impl ChangeHead {
    pub fn find(api: &Api, lister: &RunLister, change: &Change) -> Result<Self> {
        match change {
            Change::Request(number) => head_of_request_number(api, *number),
            Change::Branch(branch) => match open_request(api, branch)? {
                Some(head) => Ok(head),
                None => head_of_branch(api, lister, &branch.name),
            },
            Change::Commit(commit) => head_of_commit(api, commit),
        }
    }

    /// Another branch may be at the same commit.
    pub fn includes(&self, run: &WorkflowRun) -> bool {
        self.built.is_empty() || self.built.iter().any(|built| run.is_of(built))
    }
}

fn head_of_request(api: &Api, request: &Value) -> Result<ChangeHead> {
    let number = json::required_number(&request["number"])?;
    let mut built = vec![Built::Request(number)];
    built.extend(
        request["head"]["ref"]
            .as_str()
            .map(|branch| Built::Branch(branch.to_owned())),
    );
    Ok(ChangeHead {
        api: api.clone(),
        name: format!("PR {number}"),
        commit: json::commit(&request["head"]["sha"]).ok_or_else(json::unexpected_reply)?,
        built,
    })
}

/// A fork has no pull requests of its own, so its parent is tried next.
fn head_of_request_number(api: &Api, number: u64) -> Result<ChangeHead> {
    let path = format!("pulls/{number}");
    match api.get(&path) {
        Err(fault) if fault.is_absent() => {
            let message = format!("pull request {number} of {}: {fault}", api.repository);
            let parent = parent(api)?.ok_or(fault.kind.because(message))?;
            head_of_request(&parent, &parent.get(&path)?)
        }
        request => head_of_request(api, &request?),
    }
}

fn parent(api: &Api) -> Result<Option<Api>> {
    let details = empty_if_absent(api.details())?;
    Ok(details["parent"]["full_name"]
        .as_str()
        .map(|name| api.other(name)))
}

fn open_request(api: &Api, branch: &Branch) -> Result<Option<ChangeHead>> {
    let mut targets = vec![api.clone()];
    targets.extend(branch.related.iter().map(|name| api.other(name)));
    let is_new = |parent: &Api| {
        targets
            .iter()
            .all(|target| target.repository != parent.repository)
    };
    let parent = parent(api)?.filter(is_new);
    for target in targets.iter().chain(&parent) {
        if let Some(request) = request_from(target, &api.repository, &branch.name)? {
            return head_of_request(target, &request).map(Some);
        }
    }
    Ok(None)
}

/// The open pull request into `api` from a branch of the repository `source`. The API cannot filter by either.
fn request_from(api: &Api, source: &str, branch: &str) -> Result<Option<Value>> {
    let is_from_branch = |request: &Value| {
        let repository = request["head"]["repo"]["full_name"].as_str();
        request["head"]["ref"] == branch
            && repository.is_some_and(|name| name.eq_ignore_ascii_case(source))
    };
    let path = format!("pulls?state=open&sort=recentupdate&{FIRST_PAGE}");
    Ok(empty_if_absent(api.list(&path, WHOLE_REPLY, 1, is_from_branch))?.pop())
}

fn head_of_branch(api: &Api, lister: &RunLister, branch: &str) -> Result<ChangeHead> {
    let Some(reply) = none_if_absent(api.get(&format!("branches/{}", encode_path(branch))))? else {
        // A private repository is absent too, and that fault says how to get in.
        api.details()?;
        let message = format!(
            "{} has no branch {branch}; push it, or check the name",
            api.repository
        );
        return Err(FaultKind::Other.because(message));
    };
    let built = Built::Branch(branch.to_owned());
    let mut commit = json::commit(&reply["commit"]["id"]).ok_or_else(json::unexpected_reply)?;
    let has_runs = !lister
        .at_commit(api, &commit, |run| run.is_of(&built))?
        .is_empty();
    if !has_runs
        && statuses::checks_at(api, &commit)?.is_empty()
        && let Some(newest) = lister
            .of(api, &built, &commit, 1, |run| run.built.is_some())?
            .pop()
    {
        let message = format!(
            "its newest commit, {}, has no runs yet",
            short_commit(&commit)
        );
        api.http.remark(branch, message);
        commit = newest.commit;
    }
    Ok(ChangeHead {
        api: api.clone(),
        name: json::one_line(branch),
        commit,
        built: vec![built],
    })
}

fn head_of_commit(api: &Api, commit: &str) -> Result<ChangeHead> {
    let reply = api.get(&format!("git/commits/{commit}?stat=false&files=false"))?;
    let commit = json::commit(&reply["sha"]).ok_or_else(json::unexpected_reply)?;
    Ok(ChangeHead {
        api: api.clone(),
        name: format!("commit {}", short_commit(&commit)),
        commit,
        built: Vec::new(),
    })
}

pub struct BaseBranch {
    pub branch: String,
    /// The merge base.
    pub commit: Option<String>,
}

impl BaseBranch {
    /// The target of the pull request that `commit` was `built` for, or else the default branch.
    pub fn find(api: &Api, built: &[Built], commit: &str) -> Result<Self> {
        let mut request = None;
        let number = built.iter().find_map(|built| match built {
            Built::Request(number) => Some(number),
            Built::Branch(_) => None,
        });
        if let Some(number) = number {
            request = Some(api.get(&format!("pulls/{number}"))?);
        } else if let Some(Built::Branch(name)) = built.first() {
            request = request_from(api, &api.repository, name)?;
        }
        let Some(request) = request else {
            let branch = json::required_str(&api.details()?["default_branch"])?.to_owned();
            if built.contains(&Built::Branch(branch.clone())) {
                return Err(own_base_fault(&branch));
            }
            let commit = api.merge_base(&branch, commit)?;
            return Ok(Self { branch, commit });
        };
        let branch = json::required_str(&request["base"]["ref"])?.to_owned();
        // Once a request is merged, its own commits are on the branch, and only its record has the old merge base.
        let commit = if request["merged"] == true {
            json::commit(&request["merge_base"])
        } else {
            api.merge_base(&branch, commit)?
        };
        Ok(Self { branch, commit })
    }

    /// For each workflow of `shown`, its finished run of the branch: at the merge base, or at the nearest ancestor, or else
    /// the nearest in time.
    pub fn runs(
        &self,
        api: &Api,
        lister: &RunLister,
        shown: &[WorkflowRun],
    ) -> Result<Vec<WorkflowRun>> {
        let built = Built::Branch(self.branch.clone());
        let is_usable =
            |run: &WorkflowRun| run.is_of(&built) && run.outcome().is_passed_or_failed();
        let mut exact = Vec::new();
        if let Some(commit) = &self.commit {
            exact = lister.at_commit(api, commit, is_usable)?;
            exact.sort_by_key(|run| run.event != "push");
        }
        let mut others = None;
        let mut runs: Vec<WorkflowRun> = Vec::new();
        for run in shown {
            let is_of_workflow = |other: &&WorkflowRun| other.workflow == run.workflow;
            if runs.iter().any(|other| is_of_workflow(&other)) {
                continue;
            }
            if let Some(exact) = exact.iter().find(is_of_workflow) {
                runs.push(exact.clone());
                continue;
            }
            if others.is_none() {
                let tip = self.commit.as_ref().unwrap_or(&self.branch);
                let ancestors = api.ancestors(tip, MOST_SEARCHED)?;
                others = Some((
                    lister.of(api, &built, tip, MOST_SEARCHED, is_usable)?,
                    ancestors,
                ));
            }
            if let Some((listed, ancestors)) = &others {
                let candidates = listed.iter().filter(is_of_workflow).map(as_candidate);
                runs.extend(nearest_base(candidates.collect(), ancestors, run.started));
            }
        }
        if runs.is_empty() {
            lister.check_has_seen_all()?;
        }
        Ok(runs)
    }
}

fn as_candidate(run: &WorkflowRun) -> BaseCandidate<WorkflowRun> {
    BaseCandidate {
        commit: Some(run.commit.clone()),
        started: run.started,
        run: run.clone(),
    }
}
