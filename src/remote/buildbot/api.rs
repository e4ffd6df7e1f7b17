//! Buildbot's URLs: its pages and its API, with readers for a build's fields.

use std::rc::Rc;

use url::Url;

use crate::model::Status;
use crate::remote::http::json::{self, Value};
use crate::remote::http::urls::{join_path, label, with_path};
use crate::remote::http::{HttpClient, Result};

/// The API returns only the properties that the query names.
pub const PROPERTIES: &str = "property=got_revision&property=revision&property=branch\
                              &property=buildername&property=basename&property=target_branch\
                              &property=workername";

// The `results` of a build or a step.
const SUCCESS: u64 = 0;
const WARNINGS: u64 = 1;
const FAILURE: u64 = 2;
const SKIPPED: u64 = 3;
const EXCEPTION: u64 = 4;
/// The worker was lost.
pub const RETRY: u64 = 5;
const CANCELLED: u64 = 6;

#[derive(Clone)]
pub struct BuildbotAddress {
    pub root: Url,
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Page {
    /// `builder` is a number or a name, still percent-encoded. No `number` means the builder's newest build.
    Build {
        builder: String,
        number: Option<u64>,
    },
    Request(u64),
    Change(u64),
}

/// Buildbot's pages differ only in the fragment: "#/builders/3/builds/7".
pub fn parse_url(url: &Url) -> Option<BuildbotAddress> {
    let fragment = url.fragment()?.split('?').next()?.trim_matches('/');
    let segments: Vec<&str> = fragment.split('/').collect();
    let page = match segments[..] {
        ["builders", builder] => Page::Build {
            builder: builder.to_owned(),
            number: None,
        },
        ["builders", builder, "builds", number]
        | ["builders", builder, "builds", number, "steps", _] => Page::Build {
            builder: builder.to_owned(),
            number: Some(number.parse().ok()?),
        },
        ["buildrequests", id] => Page::Request(id.parse().ok()?),
        ["changes", id] => Page::Change(id.parse().ok()?),
        _ => return None,
    };
    let root = with_path(url, url.path());
    Some(BuildbotAddress { root, page })
}

pub struct Api {
    pub http: Rc<HttpClient>,
    pub root: Url,
}

impl Api {
    pub fn url(&self, path: &str) -> Url {
        join_path(&self.root, &format!("api/v2/{path}"))
    }

    pub fn page(&self, path: &str) -> String {
        format!("{}/#/{path}", label(&self.root))
    }

    /// The list under the key `kind`. The API returns even a single item as a list.
    pub fn list(&self, path: &str, kind: &str) -> Result<Vec<Value>> {
        let reply = json::get(&self.http, &self.url(path))?.value;
        Ok(reply[kind]
            .as_array()
            .ok_or_else(json::unexpected_reply)?
            .clone())
    }

    pub fn one(&self, path: &str, kind: &str) -> Result<Value> {
        self.list(path, kind)?
            .pop()
            .ok_or_else(json::unexpected_reply)
    }
}

/// The build's path, which is the same in the API and in the web pages.
pub fn path(build: &Value) -> String {
    format!("builders/{}/builds/{}", builder(build), number(build))
}

pub fn builder(build: &Value) -> u64 {
    build["builderid"].as_u64().unwrap_or_default()
}

pub fn have_same_builder(one: &Value, other: &Value) -> bool {
    one["builderid"] == other["builderid"]
}

pub fn number(item: &Value) -> u64 {
    item["number"].as_u64().unwrap_or_default()
}

/// A property is a pair of value and source: `"branch": ["main", "Build"]`.
pub fn property<'a>(build: &'a Value, name: &str) -> &'a Value {
    &build["properties"][name][0]
}

/// `None` if the build names no branch, which means the default branch.
pub fn branch(build: &Value) -> Option<&str> {
    property(build, "branch")
        .as_str()
        .filter(|name| !name.is_empty())
}

pub fn commit(build: &Value) -> Option<String> {
    json::commit(property(build, "got_revision"))
        .or_else(|| json::commit(property(build, "revision")))
}

/// The status of a build or a step.
pub fn status(item: &Value) -> Status {
    if item["complete"] == false {
        return Status::Running;
    }
    match item["results"].as_u64() {
        Some(SUCCESS | WARNINGS) => Status::Passed,
        Some(FAILURE | EXCEPTION | RETRY) => Status::Failed,
        Some(SKIPPED) => Status::Skipped,
        Some(CANCELLED) => Status::Cancelled,
        _ => Status::Unknown,
    }
}
