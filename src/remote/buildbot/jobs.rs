//! A build as one job, listed step by step because each step has its own logs.

use std::collections::HashMap;

use super::api::{self, Api, Page, status};
use crate::model::{RunFacts, Status, Termination, TerminationKind};
use crate::remote::http::Result;
use crate::remote::http::json::{self, Value};
use crate::remote::http::urls::encode;
use crate::remote::service::CiJob;
use crate::remote::service::job::{self, ClosingLine};

const MOST_LOGS_OF_A_STEP: usize = 8;
const CLOSING_LINE: ClosingLine = ClosingLine::Usually(&["program finished with exit code"]);

#[derive(Default)]
pub struct StepLister {
    /// The logs of finished steps, by step path.
    finished: HashMap<String, Vec<Value>>,
    /// The id of each step, by the key of the first part that stands for it.
    pub step_ids: HashMap<String, u64>,
}

#[derive(Default)]
pub struct BuildSteps {
    pub parts: Vec<CiJob>,
    pub triggered: Vec<TriggeredBuild>,
}

/// A build that a step started and waited for.
pub struct TriggeredBuild {
    pub path: String,
    /// The step did not fail, whatever became of the build.
    pub may_fail: bool,
}

impl StepLister {
    pub fn list(
        &mut self,
        api: &Api,
        build: &Value,
        run: &RunFacts,
        name: &str,
    ) -> Result<BuildSteps> {
        let build_path = api::path(build);
        let mut parts = Vec::new();
        let mut triggered = Vec::new();
        let steps = api.list(&format!("{build_path}/steps"), "steps")?;
        let names_a_failed_step = steps.iter().any(|step| has_failed_build(step, build));
        for step in &steps {
            let is_waiting = step.get("started_at").is_some_and(Value::is_null);
            let is_hidden = step["hidden"] == true && status(step) != Status::Failed;
            if is_waiting || is_hidden {
                continue;
            }
            let path = format!("{build_path}/steps/{}", api::number(step));
            let logs = self.logs(api, &path, step)?;
            let step_name = json::text(&step["name"]).unwrap_or_default();
            let mut part = CiJob::new(api.page(&path), run, name.to_owned(), status(step));
            part.log_version = step["complete_at"].as_f64().map(|time| time.to_string());
            part.facts.seconds = seconds(step);
            part.set_machine(json::text(api::property(build, "workername")));
            let first = parts.len();
            if logs.is_empty() {
                let mut part = part.clone();
                part.set_step_log(parts.len() as u64, step_name.clone(), status(build));
                parts.push(part);
            }
            for (index, log) in logs.iter().enumerate() {
                let slug = log["slug"].as_str().unwrap_or_default();
                let mut part = with_log(api, &part, &format!("{path}/logs/{}", encode(slug)));
                let mut title = step_name.clone();
                if index > 0 {
                    title += &format!(" › {}", json::one_line(slug));
                    part.facts.seconds = None;
                }
                part.set_step_log(parts.len() as u64, title, status(build));
                parts.push(part);
            }

            let builds = triggered_by(step);
            for part in &mut parts[first..] {
                part.facts.delegates = status(step) == Status::Failed && !builds.is_empty();
                if let Some(step_log) = &mut part.facts.step_log {
                    step_log.yields = names_a_failed_step && !has_failed_build(step, build);
                }
            }
            triggered.extend(builds);
            self.step_ids.extend(
                step["stepid"]
                    .as_u64()
                    .map(|id| (parts[first].key.clone(), id)),
            );
        }

        if parts.is_empty() {
            parts.push(without_steps(api, build, run, name));
        }
        let has_failed = |part: &&mut CiJob| part.status() == Status::Failed;
        if build["results"] == api::RETRY
            && let Some(last) = parts.iter_mut().rfind(has_failed)
        {
            let kind = TerminationKind::MachineLost;
            let message = "the connection to the worker was lost".to_owned();
            last.facts.termination = Some(Termination { kind, message });
        }
        Ok(BuildSteps { parts, triggered })
    }

    /// The step's output logs, and its other text logs if it failed.
    fn logs(&mut self, api: &Api, path: &str, step: &Value) -> Result<Vec<Value>> {
        if let Some(logs) = self.finished.get(path) {
            return Ok(logs.clone());
        }
        let mut logs = api.list(&format!("{path}/logs"), "logs")?;
        // The type `s` is a stream, and `t` is text.
        let is_output = |log: &Value| log["type"] == "s" || log["slug"] == "stdio";
        let is_failure_text = |log: &Value| log["type"] == "t" && status(step) == Status::Failed;
        logs.retain(|log| log["num_lines"] != 0 && (is_output(log) || is_failure_text(log)));
        logs.sort_by_key(|log| log["slug"] != "stdio");
        logs.truncate(MOST_LOGS_OF_A_STEP);
        if status(step) != Status::Running {
            self.finished.insert(path.to_owned(), logs.clone());
        }
        Ok(logs)
    }
}

/// A step that may fail without failing its build has the same result as any other. Only the build's summary tells them
/// apart: it quotes those of the steps that count.
fn has_failed_build(step: &Value, build: &Value) -> bool {
    let summaries = step["state_string"]
        .as_str()
        .zip(build["state_string"].as_str());
    status(step) == Status::Failed
        && summaries.is_some_and(|(own, of_build)| !own.is_empty() && of_build.contains(own))
}

/// A Trigger step links to its requests, and to their builds if it has waited for them.
fn triggered_by(step: &Value) -> Vec<TriggeredBuild> {
    let links = json::list(&step["urls"])
        .iter()
        .filter_map(|link| json::link(&link["url"]));
    let pages = Vec::from_iter(links.filter_map(|link| Some(api::parse_url(&link)?.page)));
    if !pages.iter().any(|page| matches!(page, Page::Request(_))) {
        return Vec::new();
    }
    let build_of = |page: Page| match page {
        Page::Build { builder, number } => Some(TriggeredBuild {
            path: format!(
                "builders/{}/builds/{}",
                builder.parse::<u64>().ok()?,
                number?
            ),
            may_fail: status(step) == Status::Passed,
        }),
        _ => None,
    };
    pages.into_iter().filter_map(build_of).collect()
}

/// A copy of `step` for its log at `path`.
fn with_log(api: &Api, step: &CiJob, path: &str) -> CiJob {
    let mut part = step.clone();
    part.source = api.page(path);
    part.key.clone_from(&part.source);
    part.closing_line = CLOSING_LINE;
    part.log = Some(api.url(&format!("{path}/raw")));
    part
}

fn without_steps(api: &Api, build: &Value, run: &RunFacts, name: &str) -> CiJob {
    let page = api.page(&api::path(build));
    let mut job = CiJob::new(page, run, name.to_owned(), status(build));
    if job.is_running() {
        job.add_note(job::NOT_STARTED);
    } else {
        job.add_note(job::NEVER_RAN);
    }
    job
}

fn seconds(step: &Value) -> Option<f64> {
    let seconds = step["complete_at"].as_f64()? - step["started_at"].as_f64()?;
    Some(seconds.max(0.0))
}
