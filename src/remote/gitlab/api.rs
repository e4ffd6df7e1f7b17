//! GitLab's URLs: its pages, and one project in the API.

use std::rc::Rc;

use url::Url;

use crate::model::Status;
use crate::remote::http::json::{self, PagedApi, Value};
use crate::remote::http::urls::{decode, join_path, label, query_value, with_path};
use crate::remote::http::{HttpClient, Result};
use crate::remote::service::Change;
use crate::text::pattern;

#[derive(Clone)]
pub struct GitLabAddress {
    pub root: Url,
    /// The project's path, such as `group/subgroup/name`.
    pub project: String,
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Page {
    Pipeline(u64),
    /// The latest pipeline of a branch, or of the default branch.
    Latest(Option<String>),
    Job(u64),
    Change(Change),
}

/// `configured` is the user's server. Its path prefix could not otherwise be told from a group's name.
pub fn parse_url(url: &Url, configured: Option<&Url>) -> Option<GitLabAddress> {
    let mut prefix = "";
    if let Some(root) = configured
        && root.origin() == url.origin()
        && url.path().starts_with(join_path(root, "").path())
    {
        prefix = root.path().trim_end_matches('/');
    }
    let (project, path) = url.path()[prefix.len()..].split_once("/-/")?;
    Some(GitLabAddress {
        root: with_path(url, prefix),
        project: project.strip_prefix('/')?.to_owned(),
        page: page(path.trim_end_matches('/'), url)?,
    })
}

/// Parses the path after `/-/`: "pipelines/3", "pipelines/main/latest", "jobs/4/raw", "merge_requests/4/diffs".
fn page(path: &str, url: &Url) -> Option<Page> {
    if let Some(captures) = pattern!(r"^pipelines/(?:(.+)/)?latest$").captures(path) {
        let in_path = captures.get(1).map(|branch| decode(branch.as_str()));
        return Some(Page::Latest(in_path.or_else(|| query_value(url, "ref"))));
    }
    if let Some(captures) = pattern!(r"^pipelines/(\d+)(?:/\w+)?$").captures(path) {
        return Some(Page::Pipeline(captures[1].parse().ok()?));
    }
    if let Some(captures) = pattern!(r"^jobs/(\d+)(?:/raw|/viewer)?$").captures(path) {
        return Some(Page::Job(captures[1].parse().ok()?));
    }
    if let Some(captures) = pattern!(r"^commit/([0-9a-f]{7,64})(?:/pipelines)?$").captures(path) {
        return Some(Page::Change(Change::Commit(captures[1].to_owned())));
    }
    let captures = pattern!(r"^merge_requests/(\d+)(?:/pipelines|/diffs|/commits|/reports)?$")
        .captures(path)?;
    Some(Page::Change(Change::Request(captures[1].parse().ok()?)))
}

#[derive(Clone)]
pub struct Project {
    pub http: Rc<HttpClient>,
    root: Url,
    api: Url,
    /// The project's page URL.
    pub web: String,
}

impl Project {
    /// `path` is such as `group/name`.
    pub fn new(http: Rc<HttpClient>, root: &Url, path: &str) -> Self {
        let id = path.replace('/', "%2F");
        Self {
            http,
            root: root.clone(),
            api: join_path(root, &format!("api/v4/projects/{id}")),
            web: label(&join_path(root, path)),
        }
    }

    /// Another project on the same server.
    pub fn other(&self, path: &str) -> Self {
        Self::new(self.http.clone(), &self.root, path)
    }

    /// The project that a pipeline says it is in, which may be a fork or a downstream project.
    pub fn of_pipeline(&self, pipeline: &Value) -> Self {
        let Some(id) = pipeline["project_id"].as_u64() else {
            return self.clone();
        };
        let mut web = self.web.clone();
        if let Some(link) = json::link(&pipeline["web_url"])
            && let Some((project_page, _)) = label(&link).split_once("/-/")
        {
            web = project_page.to_owned();
        }
        Self {
            web,
            ..self.other(&id.to_string())
        }
    }

    /// The project's own record, with its default branch and its parent.
    pub fn details(&self) -> Result<Value> {
        Ok(json::get(&self.http, &self.api)?.value)
    }
}

impl PagedApi for Project {
    fn http(&self) -> &HttpClient {
        &self.http
    }

    fn url(&self, path: &str) -> Url {
        join_path(&self.api, path)
    }
}

/// The status of a pipeline, a job or a commit status.
pub fn status(item: &Value) -> Status {
    match item["status"].as_str().unwrap_or_default() {
        "success" => Status::Passed,
        "failed" => Status::Failed,
        "canceled" => Status::Cancelled,
        "skipped" => Status::Skipped,
        "created"
        | "waiting_for_resource"
        | "preparing"
        | "pending"
        | "running"
        | "canceling"
        | "waiting_for_callback" => Status::Running,
        _ => Status::Unknown,
    }
}
