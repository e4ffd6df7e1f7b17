//! One project in the API of Azure Pipelines.

use std::rc::Rc;

use url::Url;

use crate::model::Status;
use crate::remote::http::Client;
use crate::remote::http::fault::Result;
use crate::remote::http::json::{self, Value};
use crate::remote::http::urls::{below, label};

pub struct Api {
    pub http: Rc<Client>,
    pub project: Url,
}

impl Api {
    pub fn url(&self, path: &str) -> Url {
        let mut url = below(&self.project, &format!("_apis/build/{path}"));
        if !path.contains("api-version=") {
            url.query_pairs_mut().append_pair("api-version", "7.1");
        }
        url
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        json::value(&self.http, &self.url(path))
    }

    /// The first `most` items to `keep` of a list.
    pub fn list(
        &self,
        path: &str,
        most: usize,
        keep: impl Fn(&Value) -> bool,
    ) -> Result<Vec<Value>> {
        json::pages(&self.http, &self.url(path), "/value", most, keep)
    }

    pub fn page(&self, build: u64) -> String {
        format!("{}/_build/results?buildId={build}", label(&self.project))
    }
}

pub fn id(build: &Value) -> u64 {
    build["id"].as_u64().unwrap_or_default()
}

/// Of a build, or of a record in its timeline.
pub fn status(item: &Value) -> Status {
    let state = item["state"].as_str().or(item["status"].as_str());
    if state.is_some_and(|state| state != "completed") {
        return Status::Running;
    }
    match item["result"].as_str().unwrap_or_default() {
        "succeeded" | "succeededWithIssues" | "partiallySucceeded" => Status::Passed,
        "failed" | "abandoned" => Status::Failed,
        "canceled" => Status::Cancelled,
        "skipped" => Status::Skipped,
        _ => Status::Unknown,
    }
}
