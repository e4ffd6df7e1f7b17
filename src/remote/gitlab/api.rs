//! One project in GitLab's API.

use std::rc::Rc;

use url::Url;

use crate::model::Status;
use crate::remote::http::Client;
use crate::remote::http::fault::Result;
use crate::remote::http::json::{self, Value, WHOLE_REPLY};
use crate::remote::http::urls::{below, label};

#[derive(Clone)]
pub struct Project {
    pub http: Rc<Client>,
    root: Url,
    api: Url,
    /// Its page.
    pub web: String,
}

impl Project {
    /// `path` is such as `group/name`.
    pub fn new(http: Rc<Client>, root: &Url, path: &str) -> Self {
        let id = path.replace('/', "%2F");
        Self {
            http,
            root: root.clone(),
            api: below(root, &format!("api/v4/projects/{id}")),
            web: label(&below(root, path)),
        }
    }

    /// Another on the same server.
    pub fn other(&self, path: &str) -> Self {
        Self::new(self.http.clone(), &self.root, path)
    }

    /// The one that a pipeline says it is in: a fork, or one that was triggered.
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

    pub fn url(&self, path: &str) -> Url {
        below(&self.api, path)
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        json::value(&self.http, &self.url(path))
    }

    /// The project's own facts.
    pub fn about(&self) -> Result<Value> {
        json::value(&self.http, &self.api)
    }

    /// The first `most` items to `keep` of a list.
    pub fn list(
        &self,
        path: &str,
        most: usize,
        keep: impl Fn(&Value) -> bool,
    ) -> Result<Vec<Value>> {
        json::pages(&self.http, &self.url(path), WHOLE_REPLY, most, keep)
    }

    pub fn first_page(&self, path: &str) -> Result<Vec<Value>> {
        let reply = self.get(path)?;
        Ok(json::list_at(&reply, WHOLE_REPLY)?.to_vec())
    }
}

pub fn id(item: &Value) -> u64 {
    item["id"].as_u64().unwrap_or_default()
}

/// Of a pipeline, or of another system's word on a commit.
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
