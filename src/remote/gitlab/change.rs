//! Finds the pipeline of a merge request, a branch or a commit, and the pipeline of its base.

use super::api::{self, Project};
use crate::model::{Status, short_commit};
use crate::remote::http::fault::{Fault, Kind, Result, empty_if_absent};
use crate::remote::http::json::{self, Value};
use crate::remote::http::urls::encode;
use crate::remote::service::client::{BaseRun, is_its_own_base, nearest_base};
use crate::remote::service::{Branch, Change, WHOLE_COMMIT};

pub struct Head {
    pub name: String,
    /// As it was pushed. A pipeline may have built its merge.
    pub commit: Option<String>,
    pub pipeline: Pipeline,
    pub request: Option<Request>,
}

#[derive(Clone)]
pub struct Pipeline {
    pub project: Project,
    pub id: u64,
}

#[derive(Clone)]
pub struct Request {
    /// The project that it is to be merged into.
    pub project: Project,
    pub facts: Value,
}

impl Request {
    pub fn get(project: &Project, number: u64) -> Result<Self> {
        let facts = project.get(&format!("merge_requests/{number}"))?;
        let project = project.clone();
        Ok(Self { project, facts })
    }

    /// The first `most` of its pipelines to `keep`, newest first.
    pub fn pipelines(&self, most: usize, keep: impl Fn(&Value) -> bool) -> Result<Vec<Value>> {
        let path = format!(
            "merge_requests/{}/pipelines?per_page=100",
            self.facts["iid"]
        );
        self.project.list(&path, most, keep)
    }

    /// A fork's pipelines are in the fork.
    pub fn project_of(&self, pipeline: &Value) -> Project {
        if pipeline["project_id"] == self.facts["project_id"] {
            return self.project.clone();
        }
        self.project.of_pipeline(pipeline)
    }
}

impl Head {
    pub fn find(project: &Project, change: &Change) -> Result<Self> {
        match change {
            Change::Request(number) => of_number(project, *number),
            Change::Branch(branch) => match open_request(project, branch)? {
                Some(request) => of_request(request),
                None => of_branch(project, &branch.name),
            },
            Change::Commit(commit) => of_commit(project, commit),
        }
    }
}

/// A fork has no merge requests of its own.
fn of_number(project: &Project, number: u64) -> Result<Head> {
    let request = match Request::get(project, number) {
        Err(fault) if fault.is_absence() => {
            let parent = parent(project)?.ok_or(fault)?;
            Request::get(&parent, number)?
        }
        request => request?,
    };
    of_request(request)
}

fn of_commit(project: &Project, commit: &str) -> Result<Head> {
    let mut commit = commit.to_owned();
    if commit.len() < WHOLE_COMMIT {
        let reply = project.get(&format!("repository/commits/{commit}"))?;
        commit = json::commit(&reply["id"]).ok_or_else(json::strange)?;
    }
    let name = format!("commit {}", short_commit(&commit));
    let pipeline = newest(project, &format!("sha={commit}"), &name)?;
    Ok(of_pipeline(project, name, &pipeline))
}

/// `[skip ci]` leaves a pipeline with nothing in it.
pub fn has_run(pipeline: &Value) -> bool {
    pipeline["id"].is_u64() && api::status(pipeline) != Status::Skipped
}

fn no_pipeline(name: &str) -> Fault {
    Kind::Other.because(format!(
        "{name} has no pipeline yet; \
         if it has just been pushed, try again in a moment, and otherwise push it"
    ))
}

/// Its commit is a merge with the target branch as that was then.
pub fn builds_merge(pipeline: &Value) -> bool {
    let name = pipeline["ref"].as_str().unwrap_or_default();
    name.starts_with("refs/merge-requests/") && !name.ends_with("/head")
}

fn remark_if_behind(project: &Project, name: &str, pushed: &str, pipeline: &Value) {
    if let Some(built) = pipeline["sha"].as_str()
        && built != pushed
    {
        let commit = short_commit(pushed);
        let message = format!("its newest commit, {commit}, has no pipeline yet");
        project.http.remark(name, message);
    }
}

fn newest(project: &Project, filter: &str, name: &str) -> Result<Value> {
    let path = format!("pipelines?{filter}&per_page=20");
    let newest = project.list(&path, 1, has_run)?.pop();
    newest.ok_or_else(|| no_pipeline(name))
}

fn of_branch(project: &Project, branch: &str) -> Result<Head> {
    let name = json::tidy(branch);
    let pipeline = newest(project, &format!("ref={}", encode(branch)), &name)?;
    let tip = project.get(&format!("repository/commits/{}", encode(branch)));
    if let Some(pushed) = tip.ok().and_then(|tip| json::commit(&tip["id"])) {
        remark_if_behind(project, &name, &pushed, &pipeline);
    }
    Ok(of_pipeline(project, name, &pipeline))
}

fn of_pipeline(project: &Project, name: String, pipeline: &Value) -> Head {
    Head {
        name,
        commit: json::commit(&pipeline["sha"]),
        pipeline: Pipeline {
            project: project.clone(),
            id: api::id(pipeline),
        },
        request: None,
    }
}

fn of_request(request: Request) -> Result<Head> {
    let number = json::required_number(&request.facts["iid"])?;
    let name = format!("MR {number}");
    let mut pipeline = request.facts["head_pipeline"].clone();
    if !has_run(&pipeline) {
        let newest = request.pipelines(1, has_run)?.pop();
        pipeline = newest.ok_or_else(|| no_pipeline(&name))?;
    }
    if let Some(pushed) = json::commit(&request.facts["sha"])
        && !builds_merge(&pipeline)
    {
        remark_if_behind(&request.project, &name, &pushed, &pipeline);
    }
    Ok(Head {
        name,
        commit: json::commit(&request.facts["sha"]).or_else(|| json::commit(&pipeline["sha"])),
        pipeline: Pipeline {
            project: request.project_of(&pipeline),
            id: api::id(&pipeline),
        },
        request: Some(request),
    })
}

fn parent(project: &Project) -> Result<Option<Project>> {
    let about = empty_if_absent(project.about())?;
    let path = about["forked_from_project"]["path_with_namespace"].as_str();
    Ok(path.map(|path| project.other(path)))
}

/// Whether a merge request is from a branch of the project that it is to be merged into.
pub fn is_within_project(request: &Value) -> bool {
    request["source_project_id"] == request["target_project_id"]
}

fn open_request(project: &Project, branch: &Branch) -> Result<Option<Request>> {
    if let Some(request) = request_from(project, &branch.name, is_within_project)? {
        return Ok(Some(request));
    }
    let about = empty_if_absent(project.about())?;
    let parent = about["forked_from_project"]["path_with_namespace"].as_str();
    let related = branch.related.iter().map(String::as_str);
    let is_from_here = |request: &Value| request["source_project_id"] == about["id"];
    for path in parent.into_iter().chain(related) {
        if let Some(request) = request_from(&project.other(path), &branch.name, is_from_here)? {
            return Ok(Some(request));
        }
    }
    Ok(None)
}

/// The first open merge request from `branch` that `is_wanted`. Any fork may have a branch of that name.
pub fn request_from(
    project: &Project,
    branch: &str,
    is_wanted: impl Fn(&Value) -> bool,
) -> Result<Option<Request>> {
    let path = format!(
        "merge_requests?state=opened&source_branch={}&per_page=100",
        encode(branch)
    );
    let listed = empty_if_absent(project.first_page(&path))?;
    let request = listed.into_iter().find(is_wanted);
    match request.and_then(|request| request["iid"].as_u64()) {
        // A list's items lack the pipeline and the merge base.
        Some(number) => Request::get(project, number).map(Some),
        None => Ok(None),
    }
}

pub struct Target {
    pub project: Project,
    pub branch: String,
    pub commit: Option<String>,
}

impl Target {
    pub fn of_request(request: &Request) -> Result<Self> {
        let branch = json::required_str(&request.facts["target_branch"])?;
        Ok(Self {
            project: request.project.clone(),
            branch: branch.to_owned(),
            commit: json::commit(&request.facts["diff_refs"]["base_sha"]),
        })
    }

    /// That of the pipeline's merge request, or else the default branch.
    pub fn of_pipeline(project: &Project, pipeline: &Value) -> Result<Self> {
        let built_ref = json::required_str(&pipeline["ref"])?;
        if let Some(number) = request_number(built_ref) {
            return Self::of_request(&Request::get(project, number)?);
        }
        let about = project.about()?;
        let branch = json::required_str(&about["default_branch"])?;
        if branch == built_ref {
            return Err(is_its_own_base(branch));
        }
        if let Some(request) = request_from(project, built_ref, is_within_project)? {
            return Self::of_request(&request);
        }
        let commit = json::commit(&pipeline["sha"]).ok_or_else(json::strange)?;
        let path = format!(
            "repository/merge_base?refs%5B%5D={}&refs%5B%5D={commit}",
            encode(branch)
        );
        let merge_base = empty_if_absent(project.get(&path))?;
        Ok(Self {
            project: project.clone(),
            branch: branch.to_owned(),
            commit: json::commit(&merge_base["id"]),
        })
    }

    /// A pipeline of merged results has a later base than the one that its change left.
    pub fn move_to_merged_base(&mut self, shown: &Value) {
        if builds_merge(shown)
            && let Some(merge) = json::commit(&shown["sha"])
            && let Ok(merge) = self.project.get(&format!("repository/commits/{merge}"))
            && let Some(parent) = json::commit(&merge["parent_ids"][0])
        {
            self.commit = Some(parent);
        }
    }

    /// The finished one at its commit, or at the nearest commit before, or the newest made before `shown`.
    pub fn pipeline(&self, shown: &Value) -> Result<Option<Value>> {
        let mut path = format!("pipelines?ref={}&per_page=100", encode(&self.branch));
        let mut ancestors = Vec::new();
        if let Some(commit) = &self.commit {
            let at_commit = self.project.first_page(&format!("{path}&sha={commit}"))?;
            let is_exact = |pipeline: &Value| is_usable(pipeline) && pipeline["sha"] == *commit;
            if let Some(exact) = at_commit.into_iter().find(is_exact) {
                return Ok(Some(exact));
            }
            ancestors = self.ancestors_of(commit)?;
        }
        if let Some(time) = shown["created_at"].as_str() {
            path += &format!("&created_before={}", encode(time));
        }
        let mut listed = self.project.first_page(&path)?;
        listed.retain(is_usable);
        let candidates = listed.into_iter().map(as_candidate).collect();
        let created = json::time(&shown["created_at"]);
        Ok(nearest_base(candidates, &ancestors, created))
    }

    /// The nearest first.
    fn ancestors_of(&self, commit: &str) -> Result<Vec<String>> {
        let path = format!("repository/commits?ref_name={commit}&per_page=100");
        let listed = empty_if_absent(self.project.first_page(&path))?;
        let ids = listed.iter().filter_map(|item| json::commit(&item["id"]));
        Ok(ids.collect())
    }
}

/// From a name such as `refs/merge-requests/7/head`.
fn request_number(built_ref: &str) -> Option<u64> {
    let rest = built_ref.strip_prefix("refs/merge-requests/")?;
    rest.split('/').next()?.parse().ok()
}

fn is_usable(pipeline: &Value) -> bool {
    api::status(pipeline).is_passed_or_failed()
}

fn as_candidate(pipeline: Value) -> BaseRun<Value> {
    BaseRun {
        commit: json::commit(&pipeline["sha"]),
        started: json::time(&pipeline["created_at"]),
        run: pipeline,
    }
}
