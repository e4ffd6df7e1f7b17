//! Buildbot's API, and what its replies say of a build.

use std::rc::Rc;

use url::Url;

use crate::model::Status;
use crate::remote::http::Client;
use crate::remote::http::fault::Result;
use crate::remote::http::json::{self, Value};
use crate::remote::http::urls::{below, label};

/// Properties come only when asked for.
pub const PROPERTIES: &str = "property=got_revision&property=revision&property=branch\
                              &property=buildername&property=basename&property=target_branch";

// The `results` of a build or a step.
const SUCCESS: u64 = 0;
const WARNINGS: u64 = 1;
const FAILURE: u64 = 2;
const SKIPPED: u64 = 3;
const EXCEPTION: u64 = 4;
/// The worker was lost.
pub const RETRY: u64 = 5;
const CANCELLED: u64 = 6;

pub struct Api {
    pub http: Rc<Client>,
    pub root: Url,
}

impl Api {
    pub fn url(&self, path: &str) -> Url {
        below(&self.root, &format!("api/v2/{path}"))
    }

    pub fn page(&self, path: &str) -> String {
        format!("{}/#/{path}", label(&self.root))
    }

    /// Even one item comes as a list, under the name of its `kind`.
    pub fn list(&self, path: &str, kind: &str) -> Result<Vec<Value>> {
        let reply = json::value(&self.http, &self.url(path))?;
        Ok(reply[kind].as_array().ok_or_else(json::strange)?.clone())
    }

    pub fn one(&self, path: &str, kind: &str) -> Result<Value> {
        self.list(path, kind)?.pop().ok_or_else(json::strange)
    }
}

/// The same in the API and among the pages.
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

/// A property comes with its source.
pub fn property<'a>(build: &'a Value, name: &str) -> &'a Value {
    &build["properties"][name][0]
}

/// `None` for the default one, in a build that names none.
pub fn branch(build: &Value) -> Option<&str> {
    property(build, "branch")
        .as_str()
        .filter(|name| !name.is_empty())
}

pub fn commit(build: &Value) -> Option<String> {
    json::commit(property(build, "got_revision"))
        .or_else(|| json::commit(property(build, "revision")))
}

/// Of a build or a step.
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
