//! A commit's statuses: one for each job of the server's own workflows, and those of other CIs.

use super::api::{Api, FIRST_PAGE};
use super::runs::{RunJobs, WorkflowJob, WorkflowRun, number_in_page};
use crate::model::Status;
use crate::remote::http::Result;
use crate::remote::http::json::{self, PagedApi, Value};
use crate::remote::service::Check;
use crate::text::pattern;

/// The statuses that are no workflow's jobs.
pub fn checks_at(api: &Api, commit: &str) -> Result<Vec<Check>> {
    let mut listed = list(api, commit)?;
    listed.retain(|status| !is_of_workflow(api, status));
    Ok(listed
        .iter()
        .filter_map(|status| check(api, status))
        .collect())
}

/// The runs that the statuses link to.
pub fn runs_at(api: &Api, commit: &str) -> Result<Vec<WorkflowRun>> {
    let mut runs: Vec<WorkflowRun> = Vec::new();
    let mut listed = list(api, commit)?;
    listed.retain(|status| is_of_workflow(api, status));
    listed.sort_by_key(|status| number_in_page(&status["target_url"], "jobs"));
    for (run, job) in listed
        .iter()
        .filter_map(|status| run_and_job(api, commit, status))
    {
        let position = runs.iter().position(|known| known.number == run.number);
        let position = position.unwrap_or_else(|| {
            runs.push(run);
            runs.len() - 1
        });
        if let RunJobs::Known(jobs) = &mut runs[position].jobs {
            jobs.push(job);
        }
    }
    Ok(runs)
}

/// The latest status of each name.
fn list(api: &Api, commit: &str) -> Result<Vec<Value>> {
    api.all(
        &format!("commits/{commit}/status?{FIRST_PAGE}"),
        "/statuses",
    )
}

fn is_of_workflow(api: &Api, status: &Value) -> bool {
    let runs = api.page_url("actions/runs/").path().to_lowercase();
    let link = status["target_url"]
        .as_str()
        .and_then(|link| api.root.join(link).ok());
    link.is_some_and(|link| {
        link.origin() == api.root.origin() && link.path().to_lowercase().starts_with(&runs)
    })
}

fn check(api: &Api, status: &Value) -> Option<Check> {
    let link = status["target_url"]
        .as_str()
        .filter(|link| !link.is_empty());
    let absolute = link.and_then(|link| api.root.join(link).ok());
    Some(Check {
        name: json::text(&status["context"])?,
        status: status_of(status),
        summary: json::text(&status["description"]),
        link: absolute.and_then(|link| json::link(&link.as_str().into())),
        ..Check::default()
    })
}

fn status_of(status: &Value) -> Status {
    match status["status"].as_str().unwrap_or_default() {
        "success" => Status::Passed,
        "failure" | "error" => Status::Failed,
        "pending" => Status::Running,
        "skipped" => Status::Skipped,
        _ => Status::Unknown,
    }
}

/// The job of a status, and its run without any job.
fn run_and_job(api: &Api, commit: &str, status: &Value) -> Option<(WorkflowRun, WorkflowJob)> {
    let context = json::text(&status["context"])?;
    // Parses: "CI / build (gcc) (pull_request)"
    let parts = pattern!(r"^(.*?) / (.*) \((\w+)\)$").captures(&context)?;
    let run = WorkflowRun {
        id: None,
        number: number_in_page(&status["target_url"], "runs")?,
        workflow: parts[1].to_owned(),
        event: parts[3].to_owned(),
        built: None,
        commit: commit.to_owned(),
        status: None,
        started: None,
        jobs: RunJobs::Known(Vec::new()),
    };
    // Only the description tells a cancelled job from a failed one, and a skipped job from a passed one.
    let description = status["description"].as_str().unwrap_or_default();
    let state = match description {
        "Has been cancelled" => Status::Cancelled,
        "Has been skipped" => Status::Skipped,
        _ => status_of(status),
    };
    let is_waiting = state == Status::Running && description != "Has started running";
    let has_log = !is_waiting && state != Status::Skipped;
    let number = number_in_page(&status["target_url"], "jobs")?;
    let job = WorkflowJob {
        number,
        name: parts[2].to_owned(),
        status: state,
        log: has_log.then(|| api.page_url(&format!("{}/jobs/{number}/logs", run.page_path()))),
        version: format!("{} {}", status["id"], status["updated_at"]),
        seconds: None,
        machine: None,
    };
    Some((run, job))
}
