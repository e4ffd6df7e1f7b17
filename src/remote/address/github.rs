//! GitHub's pages, and where its API is.

use url::Url;

use crate::remote::http::urls::{host, query_value, with_path};
use crate::remote::service::Change;
use crate::text::pattern;

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub repository: Repository,
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    pub web: Url,
    pub api: Url,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Page {
    Run(Run),
    Check(u64),
    Change(Change),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    pub id: u64,
    pub attempt: Option<u64>,
    pub job: Option<u64>,
}

impl Repository {
    /// `name` is `OWNER/REPO`.
    pub fn on(server: &Url, name: &str) -> Option<Self> {
        let mut web = with_path(server, name);
        if host(server).trim_start_matches("www.") == "github.com" {
            web = with_path(&Url::parse("https://github.com").ok()?, name);
        }
        let mut api = with_path(&web, &format!("/api/v3/repos/{name}"));
        if let Some(domain) = web.domain()
            && (domain == "github.com" || domain.ends_with(".ghe.com"))
        {
            api.set_host(Some(&format!("api.{domain}"))).ok()?;
            api.set_path(&format!("/repos/{name}"));
        }
        Some(Self { web, api })
    }

    /// `OWNER/REPO`
    pub fn name(&self) -> &str {
        self.web.path().trim_matches('/')
    }
}

pub fn recognise(url: &Url) -> Option<Address> {
    let captures = pattern!(r"^/([^/]+/[^/]+)/(.+?)/?$").captures(url.path())?;
    Some(Address {
        page: page(&captures[2], url)?,
        repository: Repository::on(url, &captures[1])?,
    })
}

fn page(path: &str, url: &Url) -> Option<Page> {
    let run =
        pattern!(r"^actions/runs/(\d+)(?:/attempts/(\d+))?(?:/jobs?/(\d+)|/workflow|/usage)?$");
    if let Some(captures) = run.captures(path) {
        let number = |group| captures.get(group)?.as_str().parse().ok();
        return Some(Page::Run(Run {
            id: number(1)?,
            attempt: number(2),
            job: number(3),
        }));
    }
    if let Some(check) = path.strip_prefix("runs/") {
        return Some(Page::Check(check.parse().ok()?));
    }

    let request = pattern!(r"^pull/(\d+)(?:/checks|/(?:files|changes|commits)(?:/[0-9a-f.]+)?)?$");
    let commit = pattern!(r"^commit/([0-9a-f]{7,64})(?:/checks(?:/\d+)?)?$");
    let change = match request.captures(path) {
        Some(captures) => Change::Request(captures[1].parse().ok()?),
        None => Change::Commit(commit.captures(path)?[1].to_owned()),
    };
    match query_value(url, "check_run_id") {
        Some(check) => Some(Page::Check(check.parse().ok()?)),
        None => Some(Page::Change(change)),
    }
}
