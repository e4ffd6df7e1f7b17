//! GitLab's pages.

use url::Url;

use crate::remote::http::urls::{below, decode, query_value, with_path};
use crate::remote::service::Change;
use crate::text::pattern;

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub root: Url,
    /// Such as `group/subgroup/name`.
    pub project: String,
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Page {
    Pipeline(u64),
    /// Of a branch, or else of the default one.
    Latest(Option<String>),
    Job(u64),
    Change(Change),
}

impl Address {
    /// Where the web interface serves a job's log. For a public project it needs no token, unlike the API.
    pub fn raw_log(&self) -> Option<Url> {
        let Page::Job(job) = self.page else {
            return None;
        };
        let path = format!("{}/-/jobs/{job}/raw", self.project);
        Some(below(&self.root, &path))
    }
}

pub fn recognise(url: &Url, configured: Option<&Url>) -> Option<Address> {
    let mut prefix = "";
    if let Some(root) = configured
        && root.origin() == url.origin()
        && url.path().starts_with(below(root, "").path())
    {
        prefix = root.path().trim_end_matches('/');
    }
    let (project, path) = url.path()[prefix.len()..].split_once("/-/")?;
    Some(Address {
        root: with_path(url, prefix),
        project: project.strip_prefix('/')?.to_owned(),
        page: page(path.trim_end_matches('/'), url)?,
    })
}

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
