//! Lists workflow runs, at a commit or before a run, and joins several workflows' jobs into one run.

use std::cell::Cell;

use super::api::{self, Api, attempts, status};
use super::jobs::{self, JobLister, workflow_name};
use crate::model::{RunFacts, Status, short_commit};
use crate::remote::http::json::{self, PagedApi, Value};
use crate::remote::http::urls::encode;
use crate::remote::http::{FaultKind, Result, empty_if_absent};
use crate::remote::service::CiJob;
use crate::remote::service::job::{copies_renamed, gather_into_run};
use crate::remote::service::workflow::{RunOfWorkflow, newest_per_workflow};
use crate::text::path::last_segment;

/// Comments, issues and schedules can start thousands of runs at the default branch's tip.
const MOST_RUNS: usize = 200;
/// GitHub ends a filtered list at this many items.
const LONGEST_LIST: usize = 1000;
/// The runs of these events are a commit's oldest, so they are the first to fall off its list.
const FIRST_EVENTS: [&str; 2] = ["push", "pull_request"];
const ALL_WORKFLOWS: &str = "actions/runs";

/// The commit's runs that pass `keep`: the newest of each workflow and event, oldest first.
pub fn at_commit(api: &Api, commit: &str, keep: impl Fn(&Value) -> bool) -> Result<Vec<Value>> {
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
        return Ok(newest_per_workflow(runs));
    }

    for event in FIRST_EVENTS {
        runs.extend(list(ALL_WORKFLOWS, &format!("&event={event}"))?);
    }
    let mut runs = newest_per_workflow(runs);
    for failed in newest_per_workflow(list(ALL_WORKFLOWS, "&status=failure")?) {
        let supersedes_it =
            |run: &Value| run.is_same_workflow_and_event(&failed) && !run.is_skipped();
        if runs.iter().any(supersedes_it) {
            continue;
        }
        // A later, unread run of the same workflow and event may have passed.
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
    Ok(newest_per_workflow(runs))
}

impl RunOfWorkflow for Value {
    fn order(&self) -> u64 {
        json::id(self)
    }

    fn is_skipped(&self) -> bool {
        status(self) == Status::Skipped
    }

    fn is_same_workflow_and_event(&self, other: &Self) -> bool {
        self["workflow_id"] == other["workflow_id"] && self["event"] == other["event"]
    }
}

/// The newest `count` runs before `run`, of the same workflow and branch, that pass `keep`.
pub fn earlier_than(
    api: &Api,
    run: &Value,
    count: usize,
    keep: impl Fn(&Value) -> bool,
) -> Result<Vec<Value>> {
    let mut query = String::from("per_page=100");
    if let Some(branch) = run["head_branch"].as_str() {
        query += &format!("&branch={}", encode(branch));
    }
    query += &created_until_query(run);
    // A fork's branch can have the same name.
    let is_earlier = |other: &Value| {
        let fields = ["/workflow_id", "/head_branch", "/head_repository/id"];
        let is_alike = fields
            .iter()
            .all(|field| other.pointer(field) == run.pointer(field));
        is_alike && (1..json::id(run)).contains(&json::id(other)) && keep(other)
    };
    let list = |path: &str| api.list(path, "/workflow_runs", count, is_earlier);
    let of_workflow = format!("{}?{query}", api::path_of_workflow_runs(run));
    match list(&of_workflow) {
        // A deleted workflow's runs are still in the repository's list.
        Err(fault) if fault.kind == FaultKind::NotFound => list(&format!("actions/runs?{query}")),
        listed => listed,
    }
}

/// A query parameter that excludes runs created after `run`.
pub fn created_until_query(run: &Value) -> String {
    let Some(time) = run["created_at"].as_str() else {
        return String::new();
    };
    let range = format!("<={time}");
    format!("&created={}", encode(&range))
}

/// The jobs of `runs`, as the jobs of the run with `facts`. `shown` are the runs that the user asked for: their
/// workflows give the prefixes of job names at every commit.
pub fn jobs_as_one_run(
    api: &Api,
    lister: &mut JobLister,
    shown: &[Value],
    runs: &[Value],
    facts: &RunFacts,
) -> Result<Vec<CiJob>> {
    let mut all = Vec::new();
    for run in runs {
        let mut jobs = match lister.list_run(api, run, attempts(run)) {
            Err(fault) if runs.len() > 1 => vec![jobs::placeholder_for_unlisted(api, run, &fault)],
            listed => listed?,
        };
        if let Some(workflow) = job_prefix(run, runs, shown) {
            for job in &mut jobs {
                job.rename(format!("{workflow} / {}", job.name()));
            }
        }
        gather_into_run(&mut jobs, facts);
        all.append(&mut jobs);
    }
    Ok(all)
}

/// The base's `jobs` again, under the names that they have in those of the `shown` runs that name their event.
pub fn copies_for_other_events(jobs: &[CiJob], shown: &[Value]) -> Vec<CiJob> {
    let mut copies = Vec::new();
    for run in shown {
        if let Some(plain) = job_prefix(run, &[], shown)
            && let Some(with_event) = job_prefix(run, shown, shown)
        {
            copies.extend(copies_renamed(
                jobs,
                &format!("{plain} / "),
                &format!("{with_event} / "),
            ));
        }
    }
    copies
}

/// The prefix that tells the jobs of `run` from those of the runs `beside` it. `None` if only one run is shown.
fn job_prefix(run: &Value, beside: &[Value], shown: &[Value]) -> Option<String> {
    if shown.len() < 2 {
        return None;
    }
    let is_of_workflow = |other: &&Value| other["workflow_id"] == run["workflow_id"];
    let name = distinct_name(shown.iter().find(is_of_workflow)?, shown);
    let has_other_event = beside.iter().filter(is_of_workflow).count() > 1;
    if has_other_event && run["event"] != "pull_request" {
        let event = json::text(&run["event"])?;
        return Some(format!("{name} on {event}"));
    }
    Some(name)
}

/// Workflows of one name are told apart by their files, or else by their ids.
fn distinct_name(run: &Value, shown: &[Value]) -> String {
    let name = workflow_name(run);
    let mut namesakes: Vec<&Value> = shown.iter().collect();
    namesakes.retain(|other| other["workflow_id"] != run["workflow_id"]);
    namesakes.retain(|other| workflow_name(other) == name);
    if namesakes.is_empty() {
        return name;
    }
    match file_of(run) {
        Some(file) if namesakes.iter().all(|other| file_of(other) != Some(file)) => {
            format!("{name} in {}", json::one_line(file))
        }
        _ => format!("{name} {}", run["workflow_id"].as_u64().unwrap_or_default()),
    }
}

/// Parses: ".github/workflows/ci.yml@main"
fn file_of(run: &Value) -> Option<&str> {
    let path = run["path"].as_str()?.split('@').next()?;
    Some(last_segment(path))
}

pub fn commit_facts(api: &Api, name: &str, commit: &str, runs: &[Value]) -> RunFacts {
    // Each workflow numbers its own runs, so several runs have no common number.
    let number = match runs {
        [only] => only["run_number"].as_u64(),
        _ => None,
    };
    RunFacts {
        shown_number: number.map(|number| number.to_string()),
        key: api.page(&format!("commit/{commit}")),
        name: name.to_owned(),
        numbers: vec![runs.first().map_or(0, json::id)],
        started: runs.first().and_then(|run| json::time(&run["created_at"])),
        commit: Some(commit.to_owned()),
        ..RunFacts::default()
    }
}
