//! Jenkins's URLs: the pages of a build and the API, with readers for a build's fields.

use std::collections::HashSet;
use std::rc::Rc;

use url::Url;

use crate::model::{Status, Termination, Time};
use crate::provider::jenkins_verdict;
use crate::remote::http::json::{self, Value};
use crate::remote::http::urls::{decode, encode, join_path, label, with_path};
use crate::remote::http::{HttpClient, Result, header};
use crate::text::path::last_segment;
use crate::text::pattern;

/// The fields of a build's `actions` that tell its commit.
pub const REVISION: &str = "lastBuiltRevision[SHA1],remoteUrls";

/// Path segments stay percent-encoded.
#[derive(Clone)]
pub struct JenkinsAddress {
    pub root: Url,
    /// The job's path, such as `job/folder/job/name`.
    pub job: String,
    pub cell: Option<String>,
    /// A number, or a name such as `lastBuild`.
    pub selector: String,
}

impl JenkinsAddress {
    pub fn is_numbered(&self) -> bool {
        self.selector
            .starts_with(|first: char| first.is_ascii_digit())
    }
}

pub fn parse_url(url: &Url) -> Option<JenkinsAddress> {
    blue_ocean(url).or_else(|| classic(url))
}

/// Parses the page of a job or of a whole build, but not an artifact: "/job/folder/job/name/12/console".
fn classic(url: &Url) -> Option<JenkinsAddress> {
    let page = pattern!(
        r"(?x)^(?<root>.*?)
          (?<jobs>(?:(?:/view/[^/]+)*/job/[^/]+)+)
          (?:/(?<cell_before>[^/]+=[^/]*|default))?
          (?:/(?<build>\d+|last(?:Completed|Failed|Successful|Stable|Unstable|Unsuccessful)?Build)
            (?:/(?<cell_after>[^/]+=[^/]*|default))?
            (?:/(?:console(?:Full|Text)?|pipeline-(?:console|overview|graph)|stages
                  |flowGraphTable|changes|parameters|testReport(?:/.*)?))?
          )?
          (?:/display/redirect)? /?$"
    );
    let captures = page.captures(url.path())?;
    let text = |group| Some(captures.name(group)?.as_str().to_owned());
    let segments: Vec<_> = captures["jobs"].split('/').skip(1).collect();
    let jobs: Vec<_> = segments
        .chunks(2)
        .filter(|pair| pair[0] == "job")
        .map(|pair| pair.join("/"))
        .collect();
    Some(JenkinsAddress {
        root: with_path(url, &captures["root"]),
        job: jobs.join("/"),
        cell: text("cell_before").or(text("cell_after")),
        selector: text("build").unwrap_or("lastBuild".into()),
    })
}

/// Parses: "/blue/organizations/jenkins/folder%2Fname/detail/main/8/pipeline"
fn blue_ocean(url: &Url) -> Option<JenkinsAddress> {
    let page = pattern!(r"^(.*)/blue/organizations/[^/]+/([^/]+)/detail/([^/]+)/(\d+)(?:/|$)");
    let captures = page.captures(url.path())?;
    let project = decode(&captures[2]);
    let branch = decode(&captures[3]);
    let mut names: Vec<_> = project.split('/').map(encode).collect();
    // For a job without branches, the URL repeats the job's name in place of the branch.
    if project.rsplit('/').next() != Some(&branch) {
        names.push(encode(&branch.replace('/', "%2F")));
    }
    let job = format!("job/{}", names.join("/job/"));
    Some(JenkinsAddress {
        root: with_path(url, &captures[1]),
        job,
        cell: None,
        selector: captures[4].to_owned(),
    })
}

pub struct Api {
    pub http: Rc<HttpClient>,
    pub root: Url,
    /// The server's version, once the server has replied.
    pub version: Option<String>,
}

impl Api {
    pub fn get(&mut self, path: &str, tree: &str) -> Result<Value> {
        let path = format!("{path}/api/json?tree={}", encode(tree));
        let reply = json::get(&self.http, &join_path(&self.root, &path))?;
        if let Some(version) = header(&reply.headers, "x-jenkins") {
            self.version = Some(version.to_owned());
        }
        if !reply.value.is_object() {
            return Err(json::unexpected_reply());
        }
        Ok(reply.value)
    }

    pub fn page(&self, path: &str) -> String {
        label(&join_path(&self.root, path))
    }
}

/// The last name in a path such as `job/folder/job/name`. A branch's name is encoded twice.
pub fn job_name(job: &str) -> String {
    let segment = last_segment(job);
    json::one_line(&decode(&decode(segment)))
}

pub fn status(build: &Value) -> Status {
    // A build can have a result long before it ends.
    if build["building"] == true || build["inProgress"] == true {
        return Status::Running;
    }
    let result = build["result"].as_str();
    match result.and_then(jenkins_verdict::of_result) {
        Some(Status::Cancelled) if termination(build).is_some() => Status::Failed,
        status => status.unwrap_or_default(),
    }
}

/// The time limit or the lost machine that ended the build, if one did.
pub fn termination(build: &Value) -> Option<Termination> {
    let actions = json::list(&build["actions"]).iter();
    let causes = actions.flat_map(|action| json::list(&action["causes"]));
    let descriptions = causes.filter_map(|cause| json::text(&cause["shortDescription"]));
    let message = descriptions.max_by_key(|text| jenkins_verdict::interruption(text))?;
    let kind = jenkins_verdict::cut_off_by(&message)?;
    Some(Termination { kind, message })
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
