//! Azure Pipelines' URLs: the page of a build, and one project in the API.

use std::rc::Rc;

use url::Url;

use crate::model::Status;
use crate::remote::http::json::{self, JsonReply, PagedApi, Value};
use crate::remote::http::urls::{encode, join_path, label, query_value, with_path};
use crate::remote::http::{HttpClient, header};

/// The API of the hosted service, and the last ones of Azure DevOps Server 2022, 2020 and 2019.
pub const VERSIONS: [&str; 4] = ["7.1", "7.0", "6.0", "5.0"];

#[derive(Clone)]
pub struct AzureAddress {
    /// The project's page.
    pub project: Url,
    pub id: u64,
    /// The id of the job's timeline record.
    pub job: Option<String>,
}

/// Parses: "/org/project/_build/results?buildId=8&j=JOB"
pub fn parse_url(url: &Url) -> Option<AzureAddress> {
    let (project, page) = url.path().split_once("/_build")?;
    if !["", "/results", "/index"].contains(&page.trim_end_matches('/')) {
        return None;
    }
    Some(AzureAddress {
        project: with_path(url, project),
        id: query_value(url, "buildId")?.parse().ok()?,
        job: query_value(url, "j").or_else(|| query_value(url, "jobId")),
    })
}

pub struct Api {
    pub http: Rc<HttpClient>,
    pub project: Url,
    /// One of `VERSIONS`.
    pub version: &'static str,
}

impl Api {
    pub fn page(&self, build: u64) -> String {
        format!("{}/_build/results?buildId={build}", label(&self.project))
    }
}

impl PagedApi for Api {
    fn http(&self) -> &HttpClient {
        &self.http
    }

    fn url(&self, path: &str) -> Url {
        let mut url = join_path(&self.project, &format!("_apis/{path}"));
        if !path.contains("api-version=") {
            url.query_pairs_mut()
                .append_pair("api-version", self.version);
        }
        url
    }

    fn unlinked_next_query(&self, reply: &JsonReply, url: &Url, _seen: usize) -> Option<String> {
        let token = header(&reply.headers, "x-ms-continuationtoken")?;
        json::query_with(url, "continuationToken", &encode(token))
    }
}

/// The status of a build or of a timeline record.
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
