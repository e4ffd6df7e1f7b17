//! Jenkins's API, and what its replies say of a build.

use std::collections::HashSet;
use std::rc::Rc;

use url::Url;

use crate::model::{Status, Time};
use crate::provider::jenkins_verdict::{self, Interruption};
use crate::provider::layout::last_part;
use crate::remote::http::Client;
use crate::remote::http::fault::Result;
use crate::remote::http::json::{self, Value};
use crate::remote::http::urls::{below, decode, encode, label};

/// The fields of a build's `actions` that tell its commit.
pub const REVISION: &str = "lastBuiltRevision[SHA1],remoteUrls";

pub struct Api {
    pub http: Rc<Client>,
    pub root: Url,
    /// The server's, once it has replied.
    pub version: Option<String>,
}

impl Api {
    pub fn get(&mut self, path: &str, tree: &str) -> Result<Value> {
        let path = format!("{path}/api/json?tree={}", encode(tree));
        let reply = json::get(&self.http, &below(&self.root, &path))?;
        if reply.jenkins_version.is_some() {
            self.version = reply.jenkins_version;
        }
        if !reply.value.is_object() {
            return Err(json::strange());
        }
        Ok(reply.value)
    }

    pub fn page(&self, path: &str) -> String {
        label(&below(&self.root, path))
    }
}

/// The last name in a path such as `job/folder/job/name`. A branch's is encoded twice.
pub fn job_name(job: &str) -> String {
    let segment = last_part(job);
    json::tidy(&decode(&decode(segment)))
}

pub fn status(build: &Value) -> Status {
    // A build can have a result long before it ends.
    if build["building"] == true || build["inProgress"] == true {
        return Status::Running;
    }
    let result = build["result"].as_str();
    match result.and_then(jenkins_verdict::of_result) {
        Some(Status::Cancelled) if cut_off_by(build).is_some() => Status::Failed,
        status => status.unwrap_or_default(),
    }
}

/// Jenkins's words, if a time limit or a lost machine ended the build.
pub fn cut_off_by(build: &Value) -> Option<String> {
    let actions = json::list(&build["actions"]).iter();
    let causes = actions.flat_map(|action| json::list(&action["causes"]));
    let descriptions = causes.filter_map(|cause| json::text(&cause["shortDescription"]));
    let weightiest = descriptions.max_by_key(|text| jenkins_verdict::interruption(text))?;
    if jenkins_verdict::interruption(&weightiest) == Some(Interruption::CutOff) {
        Some(weightiest)
    } else {
        None
    }
}

pub fn started(build: &Value) -> Option<Time> {
    Some(build["timestamp"].as_f64()? / 1000.0)
}

/// The project's commit, if the API leaves no doubt. A Pipeline's only revision may be that of its shared library.
pub fn commit(job: &str, build: &Value) -> Option<String> {
    let class = build["_class"].as_str();
    let may_have_library = class.is_none_or(|class| class.ends_with("WorkflowRun"));
    let mut commits = HashSet::new();
    for action in json::list(&build["actions"]) {
        if !may_have_library || may_be_of_project(job, action) {
            commits.extend(json::commit(&action["lastBuiltRevision"]["SHA1"]));
        }
    }
    if commits.len() > 1 {
        return None;
    }
    commits.into_iter().next()
}

/// Whether an action's checkout may be of the job's own repository.
fn may_be_of_project(job: &str, action: &Value) -> bool {
    let remotes = json::list(&action["remoteUrls"]);
    let mut urls = remotes.iter().filter_map(Value::as_str);
    remotes.is_empty() || urls.any(|url| is_named_after(job, url))
}

fn is_named_after(job: &str, remote: &str) -> bool {
    let remote = remote.trim_end_matches('/').trim_end_matches(".git");
    let repository = remote.rsplit(['/', ':']).next().unwrap_or_default();
    // Every other segment is the word `job`.
    let mut names = job.split('/').skip(1).step_by(2);
    names.any(|name| decode(name).eq_ignore_ascii_case(repository))
}
