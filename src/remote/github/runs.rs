//! Lists workflow runs, at a commit or before a run, and joins several workflows' jobs into one run.

use std::cell::Cell;
use std::cmp::Reverse;

use super::api::{self, Api, attempts, id, status};
use super::jobs::{self, Jobs, workflow_of};
use crate::model::{RunFacts, Status, short_commit};
use crate::provider::layout::last_part;
use crate::remote::http::fault::{Kind, Result, empty_if_absent};
use crate::remote::http::json::{self, Value};
use crate::remote::http::urls::encode;
use crate::remote::service::job::{Job, gather_into_run};

/// Comments, issues and schedules can give the default branch's tip thousands.
const MOST_RUNS: usize = 200;
/// GitHub ends a filtered list here.
const LONGEST_LIST: usize = 1000;
/// The runs of these events are a commit's oldest, so they are the first to fall off its list.
const FIRST_EVENTS: [&str; 2] = ["push", "pull_request"];
const ALL_WORKFLOWS: &str = "actions/runs";

/// Among those to `keep`. Oldest first.
pub fn at(api: &Api, commit: &str, keep: impl Fn(&Value) -> bool) -> Result<Vec<Value>> {
    let listed = Cell::new(0);
    let list = |path: &str, filter: &str| {
        let path = format!("{path}?head_sha={}{filter}&per_page=100", encode(commit));
        api.list(&path, "/workflow_runs", MOST_RUNS + 1, |run| {
            listed.set(listed.get() + 1);
            run["head_sha"] == commit && keep(run)
        })
    };
    let mut runs = list(ALL_WORKFLOWS, "")?;
    if runs.len() <= MOST_RUNS && listed.get() < LONGEST_LIST {
        return Ok(newest_of_each(runs));
    }

    for event in FIRST_EVENTS {
        runs.extend(list(ALL_WORKFLOWS, &format!("&event={event}"))?);
    }
    let mut runs = newest_of_each(runs);
    for failed in newest_of_each(list(ALL_WORKFLOWS, "&status=failure")?) {
        let settles_it = |run: &Value| is_same_kind(run, &failed) && status(run) != Status::Skipped;
        if runs.iter().any(settles_it) {
            continue;
        }
        // An unread run of its kind may have passed since.
        let event = encode(failed["event"].as_str().unwrap_or_default());
        let of_workflow = api::path_of_workflow_runs(&failed);
        runs.extend(empty_if_absent(list(
            &of_workflow,
            &format!("&event={event}"),
        ))?);
        runs.push(failed);
    }
    let message = format!(
        "it has more than {MOST_RUNS} runs; the older ones are unread, \
         except for those of a push or a pull request and those that failed"
    );
    let source = format!("commit {}", short_commit(commit));
    api.http.remark(&source, message);
    Ok(newest_of_each(runs))
}

/// One run for each workflow and event, oldest first. A label or an edit may start a run that is skipped, which
/// counts only if there is no other.
pub fn newest_of_each(mut runs: Vec<Value>) -> Vec<Value> {
    runs.sort_by_key(|run| (status(run) == Status::Skipped, Reverse(id(run))));
    let mut newest: Vec<Value> = Vec::new();
    for run in runs {
        if !newest.iter().any(|other| is_same_kind(other, &run)) {
            newest.push(run);
        }
    }
    newest.sort_by_key(id);
    newest
}

fn is_same_kind(one: &Value, other: &Value) -> bool {
    one["workflow_id"] == other["workflow_id"] && one["event"] == other["event"]
}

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
