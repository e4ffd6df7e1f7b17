//! The runs of several workflows at one commit, as the jobs of one run.

use super::api::{self, Api, attempts};
use super::jobs::{self, Jobs, workflow_of};
use crate::model::RunFacts;
use crate::provider::layout::last_part;
use crate::remote::fault::Result;
use crate::remote::job::{Job, gather_into_run};
use crate::remote::json::{self, Value};

pub struct Matrix<'a> {
    pub api: &'a Api,
    pub jobs: &'a mut Jobs,
    /// The runs that the user asked for. Their workflows' names go before the jobs' at every commit.
    pub shown: &'a [Value],
}

impl Matrix<'_> {
    /// The jobs of `runs`, as those of the run that has `facts`.
    pub fn jobs_of(&mut self, runs: &[Value], facts: &RunFacts) -> Result<Vec<Job>> {
        let mut all = Vec::new();
        for run in runs {
            let mut jobs = match self.jobs.of_run(self.api, run, attempts(run)) {
                Err(fault) if runs.len() > 1 => vec![jobs::unlisted(self.api, run, &fault)],
                listed => listed?,
            };
            if let Some(workflow) = self.workflow_name(run, runs) {
                for job in &mut jobs {
                    job.rename(format!("{workflow} / {}", job.name()));
                }
            }
            gather_into_run(&mut jobs, facts);
            all.append(&mut jobs);
        }
        Ok(all)
    }

    /// What tells the jobs of `run` from those of the others `beside` it. `None` if the change has only one workflow.
    fn workflow_name(&self, run: &Value, beside: &[Value]) -> Option<String> {
        if self.shown.len() < 2 {
            return None;
        }
        let is_of_workflow = |other: &&Value| other["workflow_id"] == run["workflow_id"];
        let shown = self.shown.iter().find(is_of_workflow)?;
        let name = self.distinct_name(shown);
        let has_other_event = beside.iter().filter(is_of_workflow).count() > 1;
        if has_other_event && run["event"] != "pull_request" {
            let event = json::text(&run["event"])?;
            return Some(format!("{name} on {event}"));
        }
        Some(name)
    }

    /// Workflows of one name are told apart by their files, or else by their ids.
    fn distinct_name(&self, run: &Value) -> String {
        let name = workflow_of(run);
        let mut namesakes: Vec<&Value> = self.shown.iter().collect();
        namesakes.retain(|other| other["workflow_id"] != run["workflow_id"]);
        namesakes.retain(|other| workflow_of(other) == name);
        if namesakes.is_empty() {
            return name;
        }
        match file_of(run) {
            Some(file) if namesakes.iter().all(|other| file_of(other) != Some(file)) => {
                format!("{name} in {}", json::tidy(file))
            }
            _ => format!("{name} {}", run["workflow_id"].as_u64().unwrap_or_default()),
        }
    }
}

/// A path may end with `@` and a ref.
fn file_of(run: &Value) -> Option<&str> {
    let path = run["path"].as_str()?.split('@').next()?;
    Some(last_part(path))
}

pub fn facts_of_commit(api: &Api, name: &str, commit: &str, runs: &[Value]) -> RunFacts {
    // Each workflow counts its own runs.
    let number = match runs {
        [only] => only["run_number"].as_u64(),
        _ => None,
    };
    RunFacts {
        shown_number: number.map(|number| number.to_string()),
        key: api.page(&format!("commit/{commit}")),
        name: name.to_owned(),
        numbers: vec![runs.first().map_or(0, api::id)],
        started: runs.first().and_then(|run| json::time(&run["created_at"])),
        commit: Some(commit.to_owned()),
        ..RunFacts::default()
    }
}
