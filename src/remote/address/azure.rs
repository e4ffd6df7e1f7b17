//! The page of an Azure Pipelines build.

use url::Url;

use crate::remote::http::urls::{query_value, with_path};

#[derive(Clone, Debug, PartialEq)]
pub struct Build {
    /// The project's page.
    pub project: Url,
    pub id: u64,
    /// The id of a job's record.
    pub job: Option<String>,
}

pub fn recognise(url: &Url) -> Option<Build> {
    let (project, page) = url.path().split_once("/_build")?;
    if !["", "/results", "/index"].contains(&page.trim_end_matches('/')) {
        return None;
    }
    Some(Build {
        project: with_path(url, project),
        id: query_value(url, "buildId")?.parse().ok()?,
        job: query_value(url, "j").or_else(|| query_value(url, "jobId")),
    })
}
