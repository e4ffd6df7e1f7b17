//! The runs of several workflows at one commit, as the jobs of one run.

use super::api::{self, Api, attempts};
use super::jobs::{self, Jobs};
use crate::model::RunFacts;
use crate::source::remote::fault::Result;
use crate::source::remote::job::{Job, gather_into_run};
use crate::source::remote::json::{self, Value};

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
            all.append(&mut jobs);
        }
        gather_into_run(&mut all, facts);
        Ok(all)
    }

    /// What tells the jobs of `run` from those of the others `beside` it. `None` if the change has only one workflow.
    fn workflow_name(&self, run: &Value, beside: &[Value]) -> Option<String> {
        if self.shown.len() < 2 {
            return None;
        }
        let is_of_workflow = |other: &&Value| other["workflow_id"] == run["workflow_id"];
        let shown = self.shown.iter().find(is_of_workflow)?;
        let name = json::text(&shown["name"])?;
        let has_other_event = beside.iter().filter(is_of_workflow).count() > 1;
        if has_other_event && run["event"] != "pull_request" {
            let event = json::text(&run["event"])?;
            return Some(format!("{name} on {event}"));
        }
        Some(name)
    }
}

pub fn facts_of_commit(api: &Api, name: &str, commit: &str, runs: &[Value]) -> RunFacts {
    RunFacts {
        key: api.page(&format!("commit/{commit}")),
        name: name.to_owned(),
        numbers: vec![runs.first().map_or(0, api::id)],
        started: runs.first().and_then(|run| json::time(&run["created_at"])),
        commit: Some(commit.to_owned()),
        ..RunFacts::default()
    }
}
