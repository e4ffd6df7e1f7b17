//! A build as one job, listed step by step because each step has its own logs.

use std::collections::HashMap;

use super::api::{self, Api, status};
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
}

impl StepLister {
    pub fn list(
        &mut self,
        api: &Api,
        build: &Value,
        run: &RunFacts,
        name: &str,
    ) -> Result<Vec<CiJob>> {
        let build_path = api::path(build);
        let mut parts = Vec::new();
        for step in api.list(&format!("{build_path}/steps"), "steps")? {
            let is_waiting = step.get("started_at").is_some_and(Value::is_null);
            let is_hidden = step["hidden"] == true && status(&step) != Status::Failed;
            if is_waiting || is_hidden {
                continue;
            }
            let path = format!("{build_path}/steps/{}", api::number(&step));
            let logs = self.logs(api, &path, &step)?;
            let step_name = json::text(&step["name"]).unwrap_or_default();
            let mut part = CiJob::new(api.page(&path), run, name.to_owned(), status(&step));
            part.log_version = step["complete_at"].as_f64().map(|time| time.to_string());
            part.facts.seconds = seconds(&step);
            part.set_machine(json::text(api::property(build, "workername")));
            if logs.is_empty() {
                part.set_step_log(parts.len() as u64, step_name, status(build));
                parts.push(part);
                continue;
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
        Ok(parts)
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
