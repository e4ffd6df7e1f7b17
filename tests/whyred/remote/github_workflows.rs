//! Which of a commit's runs and tries tell how it stands.

use serde_json::{Value, json};

use super::github::{job, logged_in};
use super::github_changes::{forge, route, run};
use super::server::{Reply, Request, Server};
use super::{checked, notes, sha};
use crate::json::{jobs, list};
use crate::support::assert_has;

fn run_of(id: u64, workflow: &str, event: &str, conclusion: &str) -> Value {
    let mut run = run(id, workflow, "main", 'd');
    run["event"] = event.into();
    run["conclusion"] = conclusion.into();
    run
}

/// One page of those of `runs` that the query asks for.
fn page_of(runs: &[Value], request: &Request, workflow: Option<u64>) -> Reply {
    let mut runs = runs.to_vec();
    runs.retain(|run| workflow.is_none_or(|id| run["workflow_id"] == id));
    runs.retain(|run| request.allows("event", &run["event"]));
    runs.retain(|run| request.allows("status", &run["conclusion"]));
    let number = request.number("page").unwrap_or(1);
    let page = runs.chunks(100).nth(number - 1).unwrap_or_default();
    let reply = Reply::json(json!({"workflow_runs": page}));
    if number * 100 >= runs.len() {
        return reply;
    }
    reply.with("X-Next-Page", number + 1)
}

/// The report on a commit whose `old_runs`, newest first, are followed by 230 for comments.
fn buried(old_runs: &[Value]) -> (Value, i32) {
    let of_comment = |id| run_of(id, "Greet", "issue_comment", "success");
    let mut runs: Vec<Value> = (100..330).rev().map(of_comment).collect();
    runs.extend_from_slice(old_runs);
    let server = Server::new(move |request| match route(request)[2..] {
        ["actions", "runs"] => page_of(&runs, request, None),
        ["actions", "workflows", id, "runs"] => page_of(&runs, request, id.parse().ok()),
        ["actions", "runs", id, .., "jobs"] => {
            let id: u64 = id.parse().unwrap();
            let run = runs.iter().find(|run| run["id"] == id).unwrap();
            let conclusion = run["conclusion"].as_str().unwrap();
            let job_id = id * 10 + u64::from(conclusion == "failure");
            Reply::json(json!({"jobs": [job(job_id, "test", conclusion)]}))
        }
        _ => forge(request),
    });
    checked(
        &logged_in(&server),
        &server.url(&format!("/o/r/commit/{}", sha('d'))),
    )
}

#[test]
fn a_push_is_found_under_any_number_of_later_runs() {
    for (conclusion, shown, expected) in [
        ("failure", "CI / test failed", 1),
        ("success", "CI / test passed", 0),
    ] {
        let (report, status) = buried(&[run_of(1, "CI", "push", conclusion)]);
        assert_eq!(jobs(&report, 0), [shown, "Greet / test passed"]);
        assert_has(&notes(&report), &["more than 200 runs", "unread"]);
        assert_eq!(status, expected);
    }
}

#[test]
fn a_buried_failure_of_any_event_counts_unless_a_later_run_passed() {
    let failed = run_of(1, "Nightly", "schedule", "failure");
    let passed = run_of(2, "Nightly", "schedule", "success");
    let (report, status) = buried(std::slice::from_ref(&failed));
    assert_eq!(jobs(&report, 0)[0], "Nightly / test failed");
    assert_eq!(status, 1);
    let (report, status) = buried(&[passed, failed]);
    assert_eq!(jobs(&report, 0)[0], "Nightly / test passed");
    assert_eq!(status, 0);
}

fn rerun_job() -> Value {
    let mut job = job(6, "test", "success");
    job["completed_at"] = "2026-03-01T11:00:00Z".into();
    job
}

fn jobs_of_last_run(report: &Value) -> Vec<String> {
    jobs(report, list(&report["runs"]).len() - 1)
}

#[test]
fn a_rerun_of_one_workflow_does_not_excuse_another_of_its_name() {
    let workflow = |id: u64, file: &str, attempts: u64, conclusion: &str| {
        let mut run = run(id, "CI", "topic", 'd');
        run["workflow_id"] = id.into();
        run["path"] = format!(".github/workflows/{file}").into();
        run["run_attempt"] = attempts.into();
        run["conclusion"] = conclusion.into();
        run
    };
    let runs = [
        workflow(81, "web.yml", 2, "success"),
        workflow(80, "core.yml", 1, "failure"),
    ];
    let server = Server::new(move |request| match route(request)[2..] {
        ["actions", "runs"] => Reply::json(json!({"workflow_runs": runs})),
        [.., "81", "attempts", "1", "jobs"] => {
            Reply::json(json!({"jobs": [job(5, "test", "failure")]}))
        }
        [.., "81", "attempts", "2", "jobs"] => Reply::json(json!({"jobs": [rerun_job()]})),
        _ => forge(request),
    });
    let (report, status) = checked(&logged_in(&server), &server.url("/o/r/pull/12"));
    assert_eq!(
        jobs_of_last_run(&report),
        [
            "CI in core.yml / test failed",
            "CI in web.yml / test passed"
        ]
    );
    assert_eq!(status, 1);
}

#[test]
fn a_rerun_of_one_job_does_not_excuse_another_of_its_name() {
    let server = Server::new(|request| {
        let mut rerun = run(80, "CI", "topic", 'd');
        rerun["run_attempt"] = 2.into();
        let mut replaced = job(3, "test", "failure");
        replaced["completed_at"] = "2026-03-01T10:05:00Z".into();
        match route(request)[2..] {
            ["actions", "runs"] => Reply::json(json!({"workflow_runs": [rerun]})),
            [.., "1", "jobs"] => {
                Reply::json(json!({"jobs": [job(1, "test", "failure"), replaced]}))
            }
            [.., "2", "jobs"] => {
                Reply::json(json!({"jobs": [job(5, "test", "failure"), rerun_job()]}))
            }
            _ => forge(request),
        }
    });
    let report = logged_in(&server).json(&[&server.url("/o/r/pull/12")]);
    assert_eq!(jobs_of_last_run(&report), ["test failed", "test passed"]);
}
