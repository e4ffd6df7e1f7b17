//! The runs of a workflow before a given one.

use super::api::{self, Api};
use crate::remote::fault::{Kind, Result};
use crate::remote::json::Value;
use crate::remote::urls::encode;

/// The newest `count` on the same branch that were made before `run`, among those to `keep`.
pub fn before(
    api: &Api,
    run: &Value,
    count: usize,
    keep: impl Fn(&Value) -> bool,
) -> Result<Vec<Value>> {
    let mut query = String::from("per_page=100");
    if let Some(branch) = run["head_branch"].as_str() {
        query += &format!("&branch={}", encode(branch));
    }
    query += &created_by(run);
    // A fork's branch can have the same name.
    let is_earlier = |other: &Value| {
        let fields = ["/workflow_id", "/head_branch", "/head_repository/id"];
        let is_alike = fields
            .iter()
            .all(|field| other.pointer(field) == run.pointer(field));
        is_alike && (1..api::id(run)).contains(&api::id(other)) && keep(other)
    };
    let list = |path: &str| api.list(path, "/workflow_runs", count, is_earlier);
    let of_workflow = format!("{}?{query}", api::path_of_workflow_runs(run));
    match list(&of_workflow) {
        // A workflow that has been deleted still has its runs.
        Err(fault) if fault.kind == Kind::Missing => list(&format!("actions/runs?{query}")),
        listed => listed,
    }
}

/// The part of a query that leaves out what was made after `run`.
pub fn created_by(run: &Value) -> String {
    let Some(time) = run["created_at"].as_str() else {
        return String::new();
    };
    let range = format!("<={time}");
    format!("&created={}", encode(&range))
}
