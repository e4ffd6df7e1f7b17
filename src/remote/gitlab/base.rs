//! The base's branch, where a change left it, and its pipeline nearest to there.

use super::api::{self, Project};
use super::head::{self, Request};
use crate::remote::ci::{BaseRun, is_its_own_base, nearest_base};
use crate::remote::fault::{Result, empty_if_absent};
use crate::remote::json::{self, Value};
use crate::remote::urls::encode;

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
        if let Some(request) = head::request_from(project, built_ref, head::is_within_project)? {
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
        if head::builds_merge(shown)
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
