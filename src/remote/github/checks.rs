//! A commit's checks other than its workflows' jobs. GitHub has both check runs and the older statuses.

use std::collections::HashMap;

use super::api::{self, Api, status};
use crate::model::Status;
use crate::remote::http::json::{self, PagedApi, Value};
use crate::remote::http::{Fault, Result, empty_if_absent, none_if_absent};
use crate::remote::service::{CHECKS_SOURCE, Check};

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
            api.http.report(CHECKS_SOURCE, fault);
            checks.push(unreadable(fault));
        }
    }
    for run in check_runs.unwrap_or_default() {
        if !is_left_out(&run) {
            checks.extend(check_from_check_run(&run, named));
        }
    }
    for status in statuses.unwrap_or_default() {
        checks.extend(check_from_status(&status));
    }
    Ok(checks)
}

/// A check of unknown status, which keeps the commit from being shown as passed.
fn unreadable(fault: &Fault) -> Check {
    Check {
        name: "other checks".into(),
        status: Status::Unknown,
        summary: Some(format!("They cannot be read: {fault}")),
        ..Check::default()
    }
}

pub fn is_of_actions(check_run: &Value) -> bool {
    check_run["app"]["slug"] == "github-actions"
}

fn check_from_check_run(run: &Value, named: Option<u64>) -> Option<Check> {
    let output = &run["output"];
    let mut status = status(run);
    let mut summary = summary_of(output);
    // With this conclusion a workflow run only awaits approval, but a check is red.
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

/// The check's text, after its summary if that is too long for a note. Test reporters put their whole report there.
fn text_of(output: &Value) -> Option<String> {
    let summary = output["summary"].as_str().map(str::trim);
    let long_summary = summary.filter(|summary| json::one_line(summary) != *summary);
    let text = output["text"]
        .as_str()
        .filter(|text| !text.trim().is_empty());
    match (long_summary, text) {
        (Some(summary), Some(text)) => Some(format!("{summary}\n\n{text}")),
        (summary, text) => summary.or(text).map(str::to_owned),
    }
}

fn check_from_status(status: &Value) -> Option<Check> {
    Some(Check {
        name: json::text(&status["context"])?,
        status: match status["state"].as_str()? {
            "success" => Status::Passed,
            "failure" | "error" => Status::Failed,
            "pending" => Status::Running,
            _ => Status::Unknown,
        },
        summary: json::text(&status["description"]),
        link: json::link(&status["target_url"]),
        ..Check::default()
    })
}

/// Tells jobs from the checks that a workflow creates with its token, as test reporters and linters do.
///
/// Such checks come from the same app as jobs, but have no steps and no log. GitHub attaches each to any run of the
/// commit, and may list it among that run's jobs.
#[derive(Default)]
pub struct TokenChecks {
    /// The replies about finished jobs and checks, by path.
    finished: HashMap<String, Option<Value>>,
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
        let path = format!("actions/jobs/{}", json::id(check_run));
        let Some(job) = self.get(api, path, status(check_run)) else {
            return false;
        };
        has_steps(&job) || is_stopped_early(&job)
    }

    /// The check that a finished item in a run's list of jobs really is. `None` for a real job.
    pub fn as_check(&mut self, api: &Api, listed: &Value) -> Option<Check> {
        if has_steps(listed) || is_stopped_early(listed) || status(listed) == Status::Running {
            return None;
        }
        let path = format!("check-runs/{}", api::check_run_of(listed));
        let check_run = self.get(api, path, status(listed))?;
        if looks_like_job(&check_run) {
            return None;
        }
        check_from_check_run(&check_run, None)
    }

    /// Caches the reply unless `status`, which is that of the job or check at `path`, is running.
    fn get(&mut self, api: &Api, path: String, status: Status) -> Option<Value> {
        if let Some(reply) = self.finished.get(&path) {
            return reply.clone();
        }
        let reply = none_if_absent(api.get(&path)).ok()?;
        if status != Status::Running {
            self.finished.insert(path, reply.clone());
        }
        reply
    }
}

/// A job's check run has no output, unless a step adds one, and its links lead to its workflow run.
fn looks_like_job(check_run: &Value) -> bool {
    let output = &check_run["output"];
    let mut parts = ["title", "summary", "text"].into_iter();
    let has_output = parts.any(|part| json::text(&output[part]).is_some());
    let fields = ["details_url", "html_url"].into_iter();
    let mut links = fields.filter_map(|field| json::link(&check_run[field]));
    !has_output && links.all(|link| api::parse_url(&link).is_some_and(|address| address.is_run()))
}

fn has_steps(job: &Value) -> bool {
    !json::list(&job["steps"]).is_empty()
}

/// A skipped or cancelled job may have no steps.
fn is_stopped_early(job: &Value) -> bool {
    matches!(status(job), Status::Skipped | Status::Cancelled)
}
