//! Finds the pipeline of a merge request, a branch or a commit, and the pipeline of its base.

use super::api::{self, Project};
use crate::model::{Status, short_commit};
use crate::remote::http::json::{self, PagedApi, Value, WHOLE_REPLY};
use crate::remote::http::urls::encode;
use crate::remote::http::{Fault, FaultKind, Result, empty_if_absent};
use crate::remote::service::{
    BaseCandidate, Branch, Change, FULL_COMMIT_LENGTH, nearest_base, own_base_fault,
};

pub struct ChangeHead {
    pub name: String,
    /// The pushed commit. The pipeline may have built a merge of it.
    pub commit: Option<String>,
    /// The project that the pipeline is in.
    pub project: Project,
    pub pipeline_id: u64,
    pub request: Option<MergeRequest>,
}

impl ChangeHead {
    pub fn find(project: &Project, change: &Change) -> Result<Self> {
        match change {
            Change::Request(number) => head_of_request_number(project, *number),
            Change::Branch(branch) => match open_request(project, branch)? {
                Some(request) => head_of_request(request),
                None => head_of_branch(project, &branch.name),
            },
            Change::Commit(commit) => head_of_commit(project, commit),
        }
    }
}

#[derive(Clone)]
pub struct MergeRequest {
    /// The target project.
    pub project: Project,
    pub fields: Value,
}

impl MergeRequest {
    pub fn get(project: &Project, number: u64) -> Result<Self> {
        let fields = project.get(&format!("merge_requests/{number}"))?;
        let project = project.clone();
        Ok(Self { project, fields })
    }

    /// The first `most` pipelines that pass `keep`, newest first.
    pub fn pipelines(&self, most: usize, keep: impl Fn(&Value) -> bool) -> Result<Vec<Value>> {
        let path = format!(
            "merge_requests/{}/pipelines?per_page=100",
            self.fields["iid"]
        );
        self.project.list(&path, WHOLE_REPLY, most, keep)
    }

    /// A fork's pipelines are in the fork.
    pub fn project_of(&self, pipeline: &Value) -> Project {
        if pipeline["project_id"] == self.fields["project_id"] {
            return self.project.clone();
        }
        self.project.of_pipeline(pipeline)
    }
}

/// A fork has no merge requests of its own, so its parent is tried next.
fn head_of_request_number(project: &Project, number: u64) -> Result<ChangeHead> {
    let request = match MergeRequest::get(project, number) {
        Err(fault) if fault.is_absent() => {
            let details = empty_if_absent(project.details())?;
            let parent = project.other(parent_path(&details).ok_or(fault)?);
            MergeRequest::get(&parent, number)?
        }
        request => request?,
    };
    head_of_request(request)
}

fn head_of_commit(project: &Project, commit: &str) -> Result<ChangeHead> {
    let mut commit = commit.to_owned();
    if commit.len() < FULL_COMMIT_LENGTH {
        let reply = project.get(&format!("repository/commits/{commit}"))?;
        commit = json::commit(&reply["id"]).ok_or_else(json::unexpected_reply)?;
    }
    let name = format!("commit {}", short_commit(&commit));
    let pipeline = newest_pipeline(project, &format!("sha={commit}"), &name)?;
    Ok(head_of_pipeline(project, name, &pipeline))
}

/// Whether the pipeline exists and was not skipped. `[skip ci]` leaves an empty, skipped pipeline.
pub fn has_run(pipeline: &Value) -> bool {
    pipeline["id"].is_u64() && api::status(pipeline) != Status::Skipped
}

fn no_pipeline(name: &str) -> Fault {
    FaultKind::Other.because(format!(
        "{name} has no pipeline yet; \
         if it has just been pushed, try again in a moment, and otherwise push it"
    ))
}

/// Whether the pipeline built a merge with the target branch, as for `refs/merge-requests/7/merge`.
fn builds_merge(pipeline: &Value) -> bool {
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

fn newest_pipeline(project: &Project, filter: &str, name: &str) -> Result<Value> {
    let list = |source: &str| {
        let path = format!("pipelines?{filter}{source}&per_page=20");
        let is_wanted = |pipeline: &Value| {
            has_run(pipeline) && (source.is_empty() || has_source(pipeline, "push"))
        };
        project
            .list(&path, WHOLE_REPLY, 1, is_wanted)
            .map(|mut listed| listed.pop())
    };
    let newest = list("")?.ok_or_else(|| no_pipeline(name))?;
    if !is_of_other_work(&newest) {
        return Ok(newest);
    }
    Ok(list("&source=push")?.unwrap_or(newest))
}

/// The source of the pipelines that `pipeline` compares with: nightly ones for a nightly one, and else those of pushes.
pub fn source_like(pipeline: &Value) -> &str {
    let own = pipeline["source"]
        .as_str()
        .filter(|_| is_of_other_work(pipeline));
    own.unwrap_or("push")
}

/// Whether a schedule, a bot or another project started the pipeline. Its jobs are often not those of a push.
fn is_of_other_work(pipeline: &Value) -> bool {
    let builds_the_change = [
        "push",
        "merge_request_event",
        "external_pull_request_event",
        "external",
        "web",
    ];
    pipeline["source"]
        .as_str()
        .is_some_and(|source| !builds_the_change.contains(&source))
}

/// A pipeline that does not say its source has any.
fn has_source(pipeline: &Value, source: &str) -> bool {
    pipeline["source"].as_str().is_none_or(|own| own == source)
}

fn head_of_branch(project: &Project, branch: &str) -> Result<ChangeHead> {
    let name = json::one_line(branch);
    let pipeline = newest_pipeline(project, &format!("ref={}", encode(branch)), &name)?;
    let tip = project.get(&format!("repository/commits/{}", encode(branch)));
    if let Some(pushed) = tip.ok().and_then(|tip| json::commit(&tip["id"])) {
        remark_if_behind(project, &name, &pushed, &pipeline);
    }
    Ok(head_of_pipeline(project, name, &pipeline))
}

fn head_of_pipeline(project: &Project, name: String, pipeline: &Value) -> ChangeHead {
    ChangeHead {
        name,
        commit: json::commit(&pipeline["sha"]),
        project: project.clone(),
        pipeline_id: json::id(pipeline),
        request: None,
    }
}

fn head_of_request(request: MergeRequest) -> Result<ChangeHead> {
    let number = json::required_number(&request.fields["iid"])?;
    let name = format!("MR {number}");
    let mut pipeline = request.fields["head_pipeline"].clone();
    if !has_run(&pipeline) {
        let newest = request.pipelines(1, has_run)?.pop();
        pipeline = newest.ok_or_else(|| no_pipeline(&name))?;
    }
    if let Some(pushed) = json::commit(&request.fields["sha"])
        && !builds_merge(&pipeline)
    {
        remark_if_behind(&request.project, &name, &pushed, &pipeline);
    }
    Ok(ChangeHead {
        name,
        commit: json::commit(&request.fields["sha"]).or_else(|| json::commit(&pipeline["sha"])),
        project: request.project_of(&pipeline),
        pipeline_id: json::id(&pipeline),
        request: Some(request),
    })
}

/// The path of the project that a fork was made from. `details` is the fork's own record.
fn parent_path(details: &Value) -> Option<&str> {
    details["forked_from_project"]["path_with_namespace"].as_str()
}

/// Whether a merge request's source branch is in its target project.
fn is_within_project(request: &Value) -> bool {
    request["source_project_id"] == request["target_project_id"]
}

fn open_request(project: &Project, branch: &Branch) -> Result<Option<MergeRequest>> {
    if let Some(request) = request_from(project, &branch.name, is_within_project)? {
        return Ok(Some(request));
    }
    let details = empty_if_absent(project.details())?;
    let related = branch.related.iter().map(String::as_str);
    let is_from_here = |request: &Value| request["source_project_id"] == details["id"];
    for path in parent_path(&details).into_iter().chain(related) {
        if let Some(request) = request_from(&project.other(path), &branch.name, is_from_here)? {
            return Ok(Some(request));
        }
    }
    Ok(None)
}

/// The first open merge request from `branch` that `is_wanted`. Any fork may have a branch of that name.
fn request_from(
    project: &Project,
    branch: &str,
    is_wanted: impl Fn(&Value) -> bool,
) -> Result<Option<MergeRequest>> {
    let path = format!(
        "merge_requests?state=opened&source_branch={}&per_page=100",
        encode(branch)
    );
    let listed = empty_if_absent(project.first_page(&path, WHOLE_REPLY))?;
    let request = listed.into_iter().find(is_wanted);
    match request.and_then(|request| request["iid"].as_u64()) {
        // An item of the list lacks the pipeline and the merge base.
        Some(number) => MergeRequest::get(project, number).map(Some),
        None => Ok(None),
    }
}

pub struct BaseBranch {
    pub project: Project,
    pub branch: String,
    pub commit: Option<String>,
}

impl BaseBranch {
    pub fn of_request(request: &MergeRequest) -> Result<Self> {
        let branch = json::required_str(&request.fields["target_branch"])?;
        Ok(Self {
            project: request.project.clone(),
            branch: branch.to_owned(),
            commit: json::commit(&request.fields["diff_refs"]["base_sha"]),
        })
    }

    /// The target of the pipeline's merge request, or else the default branch.
    pub fn of_pipeline(project: &Project, pipeline: &Value) -> Result<Self> {
        let built_ref = json::required_str(&pipeline["ref"])?;
        if let Some(number) = request_number(built_ref) {
            return Self::of_request(&MergeRequest::get(project, number)?);
        }
        let details = project.details()?;
        let branch = json::required_str(&details["default_branch"])?;
        if branch == built_ref {
            return Err(own_base_fault(branch));
        }
        if let Some(request) = request_from(project, built_ref, is_within_project)? {
            return Self::of_request(&request);
        }
        let commit = json::commit(&pipeline["sha"]).ok_or_else(json::unexpected_reply)?;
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

    /// A merged results pipeline may have a later base than the merge base: the merge's first parent.
    pub fn move_to_merged_base(&mut self, shown: &Value) {
        if builds_merge(shown)
            && let Some(merge) = json::commit(&shown["sha"])
            && let Ok(merge) = self.project.get(&format!("repository/commits/{merge}"))
            && let Some(parent) = json::commit(&merge["parent_ids"][0])
        {
            self.commit = Some(parent);
        }
    }

    /// The finished pipeline at the base commit, or at the nearest ancestor, or else the newest created before `shown`.
    pub fn pipeline(&self, shown: &Value) -> Result<Option<Value>> {
        let mut path = format!("pipelines?ref={}&per_page=100", encode(&self.branch));
        let mut ancestors = Vec::new();
        let is_usable = |pipeline: &Value| api::status(pipeline).is_passed_or_failed();
        let source = source_like(shown);
        let usable = |path: &str| -> Result<Vec<Value>> {
            let mut listed = self.project.first_page(path, WHOLE_REPLY)?;
            listed.retain(is_usable);
            Ok(listed)
        };
        let mut other_at_commit = None;
        if let Some(commit) = &self.commit {
            let mut at_commit = usable(&format!("{path}&sha={commit}"))?;
            at_commit.retain(|pipeline| pipeline["sha"] == *commit);
            if let Some(exact) = at_commit
                .iter()
                .find(|pipeline| has_source(pipeline, source))
            {
                return Ok(Some(exact.clone()));
            }
            other_at_commit = at_commit.into_iter().next();
            ancestors = self.ancestors_of(commit)?;
        }
        if let Some(time) = shown["created_at"].as_str() {
            path += &format!("&created_before={}", encode(time));
        }
        let mut listed = usable(&format!("{path}&source={}", encode(source)))?;
        listed.retain(|pipeline| has_source(pipeline, source));
        if listed.is_empty() {
            if other_at_commit.is_some() {
                return Ok(other_at_commit);
            }
            listed = usable(&path)?;
        }
        let candidates = BaseCandidate::from_json(listed, "sha", "created_at");
        let created = json::time(&shown["created_at"]);
        Ok(nearest_base(candidates, &ancestors, created))
    }

    /// The commit's history, nearest first.
    fn ancestors_of(&self, commit: &str) -> Result<Vec<String>> {
        let path = format!("repository/commits?ref_name={commit}&per_page=100");
        let listed = empty_if_absent(self.project.first_page(&path, WHOLE_REPLY))?;
        let ids = listed.iter().filter_map(|item| json::commit(&item["id"]));
        Ok(ids.collect())
    }
}

/// Parses: "refs/merge-requests/7/head"
fn request_number(built_ref: &str) -> Option<u64> {
    let rest = built_ref.strip_prefix("refs/merge-requests/")?;
    rest.split('/').next()?.parse().ok()
}
