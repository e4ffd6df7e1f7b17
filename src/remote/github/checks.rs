//! A commit's checks other than its workflows' jobs. GitHub has both check runs and the older statuses.

use std::collections::HashMap;

use super::api::{self, Api, status};
use crate::model::Status;
use crate::remote::address::github::{self as address, Page};
use crate::remote::http::fault::{Fault, Result, empty_if_absent, if_there};
use crate::remote::http::json::{self, Value};
use crate::remote::service::client::{CHECKS, Check};

/// `named` is the id of the check run that the user asked for.
pub fn at_commit(
    api: &Api,
    commit: &str,
    named: Option<u64>,
    mut is_left_out: impl FnMut(&Value) -> bool,
) -> Result<Vec<Check>> {
    let check_runs_path = format!("commits/{commit}/check-runs?per_page=100");
    let check_runs = empty_if_absent(api.all(&check_runs_path, "/check_runs"));
    let statuses_path = format!("commits/{commit}/status?per_page=100");
    let statuses = empty_if_absent(api.all(&statuses_path, "/statuses"));
    let mut checks = Vec::new();
    // A token may be allowed to read only one of the lists.
    for list in [&check_runs, &statuses] {
        let Err(fault) = list else {
            continue;
        };
        if fault.is_temporary() {
            return Err(fault.clone());
        }
        if checks.is_empty() {
            api.http.report(CHECKS, fault);
            checks.push(unreadable(fault));
        }
    }
    for run in check_runs.unwrap_or_default() {
        if !is_left_out(&run) {
            checks.extend(of_check_run(&run, named));
        }
    }
    for status in statuses.unwrap_or_default() {
        checks.extend(of_status(&status));
    }
    Ok(checks)
}

/// Keeps the commit from being shown as passed.
fn unreadable(fault: &Fault) -> Check {
    Check {
        name: "other checks".into(),
        status: Status::Unknown,
        summary: Some(format!("They cannot be read: {fault}")),
        text: None,
        link: None,
        may_fail: false,
        is_named: false,
    }
}

pub fn is_of_actions(check_run: &Value) -> bool {
    check_run["app"]["slug"] == "github-actions"
}

pub fn of_check_run(run: &Value, named: Option<u64>) -> Option<Check> {
    let output = &run["output"];
    let mut status = status(run);
    let mut summary = summary_of(output);
    // A workflow's run with this conclusion only awaits approval, but a check with it is red.
    if run["conclusion"] == "action_required" {
        status = Status::Failed;
        summary.get_or_insert("It requires an action".into());
    }
    Some(Check {
        name: json::text(&run["name"])?,
        status,
        summary,
        text: text_of(output),
        link: json::link(&run["details_url"]).or_else(|| json::link(&run["html_url"])),
        may_fail: false,
        is_named: named.is_some() && run["id"].as_u64() == named,
    })
}

fn summary_of(output: &Value) -> Option<String> {
    match (json::text(&output["title"]), json::text(&output["summary"])) {
        (Some(title), Some(summary)) if title != summary => Some(format!("{title}: {summary}")),
        (title, summary) => title.or(summary),
    }
}

/// Test reporters put their whole report in the summary, which then does not fit in a note.
fn text_of(output: &Value) -> Option<String> {
    let summary = output["summary"].as_str().map(str::trim);
    let long_summary = summary.filter(|summary| json::tidy(summary) != *summary);
    let text = output["text"]
        .as_str()
        .filter(|text| !text.trim().is_empty());
    match (long_summary, text) {
        (Some(summary), Some(text)) => Some(format!("{summary}\n\n{text}")),
        (summary, text) => summary.or(text).map(str::to_owned),
    }
}

fn of_status(status: &Value) -> Option<Check> {
    Some(Check {
        name: json::text(&status["context"])?,
        status: match status["state"].as_str()? {
            "success" => Status::Passed,
            "failure" | "error" => Status::Failed,
            "pending" => Status::Running,
            _ => Status::Unknown,
        },
        summary: json::text(&status["description"]),
        text: None,
        link: json::link(&status["target_url"]),
        may_fail: false,
        is_named: false,
    })
}

#[derive(Default)]
pub struct TokenChecks {
    /// The replies about jobs and checks that are over, by their paths.
    settled: HashMap<String, Option<Value>>,
}

impl TokenChecks {
    /// Whether a check run is a job of some workflow's run.
    pub fn is_job(&mut self, api: &Api, check_run: &Value) -> bool {
        if !is_of_actions(check_run) {
            return false;
        }
        if looks_like_job(check_run) {
            return true;
        }
        let path = format!("actions/jobs/{}", api::id(check_run));
        let Some(job) = self.get(api, path, status(check_run)) else {
            return false;
        };
        has_steps(&job) || is_stopped_early(&job)
    }

    /// The check that an item of a run's jobs stands for, if it has ended and is no job.
    pub fn among_jobs(&mut self, api: &Api, listed: &Value) -> Option<Check> {
        if has_steps(listed) || is_stopped_early(listed) || status(listed) == Status::Running {
            return None;
        }
        let path = format!("check-runs/{}", api::check_run_of(listed));
        let check_run = self.get(api, path, status(listed))?;
        if looks_like_job(&check_run) {
            return None;
        }
        of_check_run(&check_run, None)
    }

    /// `status` is that of what is asked about.
    fn get(&mut self, api: &Api, path: String, status: Status) -> Option<Value> {
        if let Some(reply) = self.settled.get(&path) {
            return reply.clone();
        }
        let reply = if_there(api.get(&path)).ok()?;
        if status != Status::Running {
            self.settled.insert(path, reply.clone());
        }
        reply
    }
}

/// A job's check has no output, unless a step gives it one, and its links lead into its run.
fn looks_like_job(check_run: &Value) -> bool {
    let output = &check_run["output"];
    let mut parts = ["title", "summary", "text"].into_iter();
    let has_output = parts.any(|part| json::text(&output[part]).is_some());
    let fields = ["details_url", "html_url"].into_iter();
    let mut links = fields.filter_map(|field| json::link(&check_run[field]));
    let is_in_run = |address: address::Address| matches!(address.page, Page::Run(_));
    !has_output && links.all(|link| address::recognise(&link).is_some_and(is_in_run))
}

fn has_steps(job: &Value) -> bool {
    !json::list(&job["steps"]).is_empty()
}

/// Such a job may have no steps.
fn is_stopped_early(job: &Value) -> bool {
    matches!(status(job), Status::Skipped | Status::Cancelled)
}
