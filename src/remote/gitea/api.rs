//! The URLs of Gitea and Forgejo: their pages, and one repository in the API.

use std::rc::Rc;

use url::Url;

use crate::model::Commit;
use crate::remote::http::json::{self, JsonReply, PagedApi, Value, WHOLE_REPLY};
use crate::remote::http::urls::{encode, join_path, label, query_value, with_path};
use crate::remote::http::{HttpClient, Result, empty_if_absent, header};
use crate::remote::service::Change;
use crate::text::pattern;

/// Without `page`, some lists ignore `limit` and come whole.
pub const FIRST_PAGE: &str = "page=1&limit=50";
/// Leaves out what is slow to work out for each commit.
const BARE_COMMITS: &str = "stat=false&files=false&verification=false";
const MOST_COMMITS: usize = 250;

#[derive(Clone)]
pub struct GiteaAddress {
    pub root: Url,
    /// `OWNER/REPO`
    pub repository: String,
    pub page: Page,
    /// A variable or the host's name says that the server is Gitea or Forgejo.
    pub is_sure: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Page {
    /// The numbers are those in the page's path, which need not be the API's ids.
    Run {
        number: u64,
        job: Option<u64>,
    },
    Change(Change),
}

/// Parses, under any prefix: "/o/r/actions/runs/7/jobs/0", "/o/r/pulls/12/files", "/o/r/commit/0a1b2c3"
pub fn parse_url(url: &Url, is_sure: bool) -> Option<GiteaAddress> {
    let page = pattern!(
        r"(?x) ^(?<root>.*?) / (?<repository>[^/]+/[^/]+) / (?:
            actions/runs/(?<run>\d+) (?:/jobs/(?<job>\d+) (?:/attempt/\d+)?)?
          | pulls/(?<request>\d+) (?:/files|/commits)?
          | commit/(?<commit>[0-9a-f]{7,64})
        ) /?$"
    );
    let captures = page.captures(url.path())?;
    let number = |group| captures.name(group)?.as_str().parse().ok();
    let page = if let Some(commit) = captures.name("commit") {
        // Every forge has such a page.
        is_sure.then(|| Page::Change(Change::Commit(commit.as_str().to_owned())))?
    } else if let Some(request) = number("request") {
        Page::Change(Change::Request(request))
    } else {
        Page::Run {
            number: number("run")?,
            job: number("job"),
        }
    };
    Some(GiteaAddress {
        root: with_path(url, &captures["root"]),
        repository: captures["repository"].to_owned(),
        page,
        is_sure,
    })
}

#[derive(Clone)]
pub struct Api {
    pub http: Rc<HttpClient>,
    pub root: Url,
    /// `OWNER/REPO`
    pub repository: String,
}

impl Api {
    /// Another repository on the same server.
    pub fn other(&self, repository: &str) -> Self {
        Self {
            repository: repository.to_owned(),
            ..self.clone()
        }
    }

    pub fn page_url(&self, path: &str) -> Url {
        join_path(&self.root, &format!("{}/{path}", self.repository))
    }

    pub fn page(&self, path: &str) -> String {
        label(&self.page_url(path))
    }

    /// The repository's own record, with its default branch and its parent.
    pub fn details(&self) -> Result<Value> {
        let url = join_path(&self.root, &format!("api/v1/repos/{}", self.repository));
        Ok(json::get(&self.http, &url)?.value)
    }

    /// The first `most` of `commit` and its ancestors, nearest first.
    pub fn ancestors(&self, commit: &str, most: usize) -> Result<Vec<String>> {
        let path = format!("commits?sha={}&{BARE_COMMITS}&{FIRST_PAGE}", encode(commit));
        let listed = empty_if_absent(self.list(&path, WHOLE_REPLY, most, |_| true))?;
        Ok(Vec::from_iter(
            listed.iter().filter_map(|item| json::commit(&item["sha"])),
        ))
    }

    /// The commits that `after` has and `before` does not, newest first.
    fn only_in(&self, after: &str, before: &str) -> Result<Vec<Value>> {
        let (after, before) = (encode(after), encode(before));
        let path = format!("commits?sha={after}&not={before}&{BARE_COMMITS}&{FIRST_PAGE}");
        self.list(&path, WHOLE_REPLY, MOST_COMMITS, |_| true)
    }

    /// Oldest first.
    pub fn commits_between(&self, before: &str, after: &str) -> Result<Vec<Commit>> {
        let mut listed = self.only_in(after, before)?;
        listed.reverse();
        Ok(json::commits(&listed, "/sha", "/commit/message"))
    }

    /// The API gives a merge base only for a pull request. It is the nearest parent that `branch` has.
    pub fn merge_base(&self, branch: &str, commit: &str) -> Result<Option<String>> {
        let own = self.only_in(commit, branch)?;
        if own.is_empty() {
            return Ok(Some(commit.to_owned()));
        }
        if own.len() == MOST_COMMITS {
            return Ok(None);
        }
        let mut parents = own.iter().flat_map(|item| json::list(&item["parents"]));
        let on_branch = parents.find(|parent| own.iter().all(|item| item["sha"] != parent["sha"]));
        Ok(on_branch.and_then(|parent| json::commit(&parent["sha"])))
    }
}

impl PagedApi for Api {
    fn http(&self) -> &HttpClient {
        &self.http
    }

    fn url(&self, path: &str) -> Url {
        join_path(
            &self.root,
            &format!("api/v1/repos/{}/{path}", self.repository),
        )
    }

    /// Lists of runs, jobs and statuses have no link to their next page, but only a total.
    fn unlinked_next_query(&self, reply: &JsonReply, url: &Url, seen: usize) -> Option<String> {
        let in_body = reply.value["total_count"].as_u64();
        let in_header =
            header(&reply.headers, "x-total-count").and_then(|total| total.parse().ok());
        let is_counted_list = in_body.is_some();
        if !is_counted_list || in_body.max(in_header)? <= seen as u64 {
            return None;
        }
        let page: u64 = query_value(url, "page")?.parse().ok()?;
        json::query_with(url, "page", &page.saturating_add(1).to_string())
    }
}
