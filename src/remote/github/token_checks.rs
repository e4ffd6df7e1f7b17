//! Checks that a workflow makes with its token, as test reporters and linters do.
//!
//! They come from the same app as jobs, but have no steps and no log. GitHub hangs each on some run of the commit,
//! which need not be the one that made it, and may list it among that run's jobs.

use std::collections::HashMap;

use super::api::{self, Api, status};
use super::checks;
use crate::model::Status;
use crate::remote::address::github::{self as address, Page};
use crate::remote::ci::Check;
use crate::remote::fault::if_there;
use crate::remote::json::{self, Value};

#[derive(Default)]
pub struct TokenChecks {
    /// The replies about jobs and checks that are over, by their paths.
    settled: HashMap<String, Option<Value>>,
}

impl TokenChecks {
    /// Whether a check run is a job of some workflow's run.
    pub fn is_job(&mut self, api: &Api, check_run: &Value) -> bool {
        if !checks::is_of_actions(check_run) {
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
        checks::of_check_run(&check_run, None)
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
