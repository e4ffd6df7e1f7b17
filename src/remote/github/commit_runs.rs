//! The runs that tell how a commit stands: the newest of each workflow and event.

use std::cell::Cell;
use std::cmp::Reverse;

use super::api::{self, Api, id, status};
use crate::model::{Status, short_commit};
use crate::remote::fault::{Result, empty_if_absent};
use crate::remote::json::Value;
use crate::remote::urls::encode;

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
