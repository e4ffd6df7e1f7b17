//! GitLab pipelines.

use serde_json::{Value, json};

use super::server::{Reply, Request, Server};
use super::{ERROR, SECRET, complaint};
use crate::json::{cause, failures_with, jobs, run_names};
use crate::support::{Sandbox, assert_has};

pub const PIPELINE: &str = "/lab/g/sub/p/-/pipelines/31";

fn job(id: u64, name: &str, status: &str) -> Value {
    json!({
        "id": id, "name": name, "status": status,
        "duration": 41.5, "finished_at": "2026-03-01T10:00:00.120Z",
    })
}

fn trace(end: &str) -> String {
    format!("Running with gitlab-runner 18.0.0\n\x1b[32;1m$ make\x1b[0;m\n{end}\n")
}

fn failed_trace() -> String {
    trace(&format!("{ERROR}ERROR: Job failed: exit code 1"))
}

fn passed_trace() -> String {
    trace("Job succeeded")
}

fn path(request: &Request) -> Vec<&str> {
    request
        .path
        .trim_start_matches("/lab/api/v4/projects/")
        .trim_start_matches("g%2Fsub%2Fp/")
        .split('/')
        .collect()
}

/// Job 1 failed and its retry passed. Job 5, of a child pipeline, failed.
pub fn usual(request: &Request) -> Reply {
    match path(request)[..] {
        ["pipelines"] if request.query["ref"] == "main" => {
            Reply::json(json!([{"id": 33}, {"id": 31}, {"id": 30}, {"id": 9}]))
        }
        ["pipelines", "31" | "latest"] => {
            Reply::json(json!({"id": 31, "ref": "main", "sha": "0a1b2c3d", "status": "failed"}))
        }
        ["pipelines", "31", "jobs"] if request.number("page").is_none() => Reply::json(json!([
            job(4, "test: [linux]", "success"),
            job(2, "deploy", "manual")
        ]))
        .with("X-Next-Page", 2),
        ["pipelines", "31", "jobs"] if request.query["include_retried"] == "true" => {
            Reply::json(json!([job(1, "test: [linux]", "failed")])).with("X-Next-Page", "")
        }
        ["pipelines", "31", "bridges"] => Reply::json(json!([
            {"id": 3, "name": "docs", "status": "failed",
             "downstream_pipeline": {"id": 32, "project_id": 88}},
        ])),
        ["88", "pipelines", "32", "jobs"] => Reply::json(json!([job(5, "html", "failed")])),
        ["pipelines", "30", "jobs"] => Reply::json(json!([job(0, "test: [linux]", "success")])),
        [.., "bridges"] => Reply::json(json!([])),
        ["jobs", "1"] => Reply::json(json!({"id": 1, "pipeline": {"id": 31}})),
        ["jobs", "1", "trace"] | ["88", "jobs", "5", "trace"] => Reply::text(failed_trace()),
        ["jobs", "0" | "4", "trace"] => Reply::text(passed_trace()),
        _ => Reply::missing(),
    }
}

fn logged_in(server: &Server) -> Sandbox {
    Sandbox::new()
        .with("GITLAB_HOST", &server.url("/lab"))
        .with("GITLAB_TOKEN", SECRET)
}

#[test]
fn retries_are_attempts_and_child_pipelines_join_in() {
    let server = Server::new(usual);
    for page in [
        PIPELINE,
        "/lab/g/sub/p/-/jobs/1",
        "/lab/g/sub/p/-/pipelines/latest",
    ] {
        let report = logged_in(&server).json(&[&server.url(page)]);
        assert_eq!(
            run_names(&report),
            ["pipeline #31 attempt 1", "pipeline #31 attempt 2"]
        );
        assert_eq!(jobs(&report, 0), ["test: [linux] failed"]);
        assert_eq!(
            jobs(&report, 1),
            [
                "deploy skipped",
                "test: [linux] passed",
                "docs / html failed"
            ]
        );
        assert_eq!(report["failures"][0]["history"], "flaky");
        assert_eq!(report["problems"], json!([]));
    }
    assert!(
        server
            .asked("")
            .iter()
            .all(|request| request.header("private-token") == SECRET)
    );
}

#[test]
fn a_later_stage_s_first_try_is_in_the_last_run() {
    let server = Server::new(|request| match path(request)[..] {
        ["pipelines", "31", "jobs"] => Reply::json(json!([
            job(1, "build", "failed"),
            job(2, "test", "failed"),
            job(4, "build", "success"),
        ])),
        [.., "bridges"] => Reply::json(json!([])),
        ["jobs", "2", "trace"] => Reply::text(trace(
            "ld: cannot find -lcart: No such file or directory\nERROR: Job failed: exit code 1",
        )),
        _ => usual(request),
    });
    let report = logged_in(&server).json(&[&server.url(PIPELINE)]);
    assert_eq!(jobs(&report, 0), ["build failed"]);
    assert_eq!(jobs(&report, 1), ["test failed", "build passed"]);
    let failures = failures_with(&report, "history");
    assert_has(&failures[0], &["-lcart"]);
    assert_has(&failures[1], &["'depth' undeclared", "flaky"]);
}

#[test]
fn history_adds_earlier_pipelines() {
    let server = Server::new(usual);
    let report = logged_in(&server).json(&["--history", "1", &server.url(PIPELINE)]);
    assert_eq!(
        run_names(&report),
        [
            "pipeline #30",
            "pipeline #31 attempt 1",
            "pipeline #31 attempt 2"
        ]
    );
}

#[test]
fn erased_logs_are_said_to_be() {
    let server = Server::new(|request| {
        if request.path.ends_with("/trace") {
            Reply::text("")
        } else {
            usual(request)
        }
    });
    let said = complaint(logged_in(&server).run(&[&server.url(PIPELINE)]));
    assert_has(&said, &["erased"]);
}

#[test]
fn the_private_token_is_dropped_at_a_redirect() {
    let store = Server::new(|_| Reply::text(failed_trace()));
    let to = store.url("/blob");
    let server = Server::new(move |request| {
        if request.path.ends_with("/1/trace") {
            Reply::redirect(&to)
        } else {
            usual(request)
        }
    });
    assert_eq!(
        cause(&logged_in(&server).json(&[&server.url(PIPELINE)]))["line"],
        3
    );
    assert!(!store.saw_a_token());
}

#[test]
fn without_a_token_only_public_logs_are_read() {
    for is_public in [true, false] {
        let server = Server::new(move |request| match path(request)[..] {
            [.., "4", "raw"] if is_public => Reply::text(passed_trace()),
            [.., "raw"] if is_public => Reply::text(failed_trace()),
            [.., "raw"] => Reply::html("<!DOCTYPE html><title>Sign in"),
            [.., "trace"] | ["jobs", _] => Reply::refusal(401, "401 Unauthorized"),
            _ => usual(request),
        });
        let sandbox = Sandbox::new().with("GITLAB_HOST", &server.url("/lab"));
        for page in [PIPELINE, "/lab/g/sub/p/-/jobs/1"] {
            if is_public {
                assert_eq!(cause(&sandbox.json(&[&server.url(page)]))["line"], 3);
            } else {
                let said = complaint(sandbox.run(&[&server.url(page)]));
                assert_has(&said, &["wants a token", "GITLAB_TOKEN"]);
            }
        }
    }
}

/// A job that prints a little more each time that it is listed, and ends at the fourth.
fn growing(takes_offsets: bool) -> Server {
    let listings = std::cell::Cell::new(0);
    Server::new(move |request| match path(request)[..] {
        ["pipelines", "31", "jobs"] => {
            listings.set(request.nth);
            let status = if request.nth < 4 { "running" } else { "failed" };
            Reply::json(json!([job(1, "build", status)]))
        }
        [.., "bridges"] => Reply::json(json!([])),
        ["jobs", "1", "trace"] => {
            let mut so_far = failed_trace().into_bytes();
            if listings.get() < 4 {
                so_far.truncate(listings.get() * 35);
            }
            if takes_offsets {
                let offset = request.number("byte_offset").unwrap_or(0);
                let limit = request.number("byte_limit").unwrap_or(usize::MAX);
                so_far = so_far.into_iter().skip(offset).take(limit).collect();
            }
            Reply::text(so_far)
        }
        _ => usual(request),
    })
}

#[test]
fn a_running_job_is_read_once_without_follow() {
    let server = growing(true);
    let report = logged_in(&server).json(&[&server.url(PIPELINE)]);
    assert_eq!(jobs(&report, 0), ["build running"]);
    assert_eq!(server.asked("/trace").len(), 1);
}

#[test]
fn a_running_job_is_tailed_on_new_and_old_servers() {
    for takes_offsets in [true, false] {
        let server = growing(takes_offsets);
        let sandbox = logged_in(&server);
        let report = sandbox.json(&["-f", &server.url(PIPELINE)]);
        assert_eq!(jobs(&report, 0), ["build failed"]);
        assert_eq!(cause(&report)["line"], 3);
        let resumed = server
            .asked("/trace")
            .iter()
            .any(|request| request.number("byte_offset") == Some(70));
        assert_eq!(resumed, takes_offsets);
    }
}
