//! GitHub Actions runs.

use serde_json::{Value, json};

use super::server::{Reply, Request, Server};
use super::{ERROR, SECRET, complaint};
use crate::json::{cause, jobs, list, run_names};
use crate::support::{Sandbox, assert_has};

pub const RUN: &str = "/o/r/actions/runs/70";

pub fn run(id: u64, attempts: u64) -> Value {
    json!({
        "id": id, "name": "CI", "run_number": id / 10, "run_attempt": attempts, "workflow_id": 5,
        "head_branch": "fix/a b", "head_sha": format!("0a1b2c{id}"),
        "status": "completed", "conclusion": "failure",
    })
}

pub fn job(id: u64, name: &str, conclusion: &str) -> Value {
    json!({"id": id, "runner_name": format!("worker-{id}"), "name": name, "status": "completed", "conclusion": conclusion,
           "started_at": "2026-03-01T10:00:00Z", "completed_at": "2026-03-01T10:04:00Z",
           "steps": [{"number": 2, "name": "Compile", "status": "completed", "conclusion": conclusion,
                      "started_at": "2026-03-01T10:01:00Z", "completed_at": "2026-03-01T10:03:58Z"}]})
}

/// Jobs with odd ids fail.
pub fn log(id: u64) -> String {
    let end = if id % 2 == 1 {
        format!("{ERROR}##[error]Process completed with exit code 2.")
    } else {
        "all built".into()
    };
    let text = format!(
        "##[group]Run make\nmake\n##[endgroup]\noutput of {id}\n{end}\nCleaning up orphan processes"
    );
    let mut log = "2026-03-01T10:00:00.0000000Z Current runner version: '2.330.0'\n".to_owned();
    for line in text.lines() {
        log += &format!("2026-03-01T10:01:00.5000000Z {line}\n");
    }
    log
}

pub fn path(request: &Request) -> Vec<&str> {
    request.route("/api/v3/repos/o/r/actions/")
}

/// One attempt, in which job 2 passed, job 1 failed and job 4 was skipped.
pub fn usual(request: &Request) -> Reply {
    match path(request)[..] {
        ["runs", "70"] => Reply::json(run(70, 1)),
        ["runs", "70", "attempts", "1", "jobs"] => Reply::json(json!({"jobs": [
            job(2, "test (mac)", "success"),
            job(1, "test (linux)", "failure"),
            job(4, "deploy", "skipped"),
        ]})),
        ["jobs", id @ ("1" | "2"), "logs"] => Reply::text(log(id.parse().unwrap())),
        _ => Reply::missing(),
    }
}

pub fn logged_in(server: &Server) -> Sandbox {
    Sandbox::new()
        .with("GH_HOST", &server.origin)
        .with("GH_ENTERPRISE_TOKEN", SECRET)
}

#[test]
fn a_run_gives_what_its_logs_give_as_files() {
    let server = Server::new(usual);
    let sandbox = logged_in(&server);
    let report = sandbox.json(&[&server.url(RUN)]);
    assert_eq!(
        jobs(&report, 0),
        ["test (mac) passed", "test (linux) failed", "deploy skipped"]
    );
    let failed = &report["runs"][0]["jobs"][1];
    assert_eq!(failed["status_from"], "ci");
    assert_eq!(failed["seconds"], 240.0);
    assert_eq!(
        failed["facts"][1],
        json!({"name": "machine", "value": "worker-1"})
    );
    assert!(
        list(&failed["steps"])
            .iter()
            .any(|step| step["name"] == "Compile" && step["status"] == "failed")
    );
    assert_eq!(report["problems"], json!([]));

    let local = sandbox.write("job.txt", log(1)).json(&["job.txt"]);
    assert!(cause(&report)["signature"].is_string());
    for field in ["signature", "line", "message"] {
        assert_eq!(cause(&report)[field], cause(&local)[field]);
    }
    let order: Vec<_> = server
        .asked("/logs")
        .iter()
        .map(|request| path(request)[1].to_owned())
        .collect();
    assert_eq!(order, ["1", "2"], "the failed job comes first");
    assert_has(
        &sandbox.run(&["grep", "output of", &server.url(RUN)]).out,
        &["test (mac):5:", "test (linux):5:"],
    );
}

fn rerun(request: &Request) -> Reply {
    match path(request)[..] {
        ["runs", "70"] => Reply::json(run(70, 2)),
        ["runs", "70", "attempts", "2", "jobs"] => {
            let mut again = job(6, "test (linux)", "success");
            again["completed_at"] = "2026-03-01T11:00:00Z".into();
            Reply::json(json!({"jobs": [job(8, "test (mac)", "success"), again]}))
        }
        ["jobs", "6", "logs"] => Reply::text(log(6)),
        _ => usual(request),
    }
}

#[test]
fn attempts_are_runs_without_the_jobs_carried_over() {
    let server = Server::new(rerun);
    let sandbox = logged_in(&server);
    let first = server.url(&format!("{RUN}/attempts/1"));
    let report = sandbox.json(&[&server.url(&format!("{RUN}/job/1?pr=3#step:2:1"))]);
    assert_eq!(run_names(&report), ["CI #7 attempt 1", "CI #7 attempt 2"]);
    assert_eq!(jobs(&report, 1), ["test (linux) passed"]);
    assert_eq!(report["failures"][0]["history"], "flaky");
    assert_eq!(run_names(&sandbox.json(&[&first])), ["CI #7 attempt 1"]);
    let said = complaint(sandbox.run(&[&server.url(&format!("{RUN}/attempts/3"))]));
    assert_has(&said, &["no such attempt"]);

    let diff = sandbox.run(&["diff", &server.url(RUN), &first]);
    assert_eq!(diff.status, 1, "{}", diff.err);
    assert_has(&diff.out, &["'depth' undeclared"]);
}

#[test]
fn history_keeps_to_the_workflow_and_the_branch() {
    let server = Server::new(|request| match path(request)[..] {
        ["runs"] if request.query["branch"] == "fix/a b" => {
            let mut of_other_workflow = run(60, 1);
            of_other_workflow["workflow_id"] = 9.into();
            let mut of_fork = run(55, 1);
            of_fork["head_repository"] = json!({"id": 3});
            Reply::json(json!({"workflow_runs": [
                run(80, 1), run(70, 1), of_other_workflow, of_fork,
                run(50, 1), run(40, 1), run(30, 1),
            ]}))
        }
        ["runs", id @ ("50" | "40"), "attempts", "1", "jobs"] => {
            Reply::json(json!({"jobs": [job(id.parse().unwrap(), "test (linux)", "success")]}))
        }
        ["jobs", id, "logs"] => Reply::text(log(id.parse().unwrap())),
        _ => usual(request),
    });
    let report = logged_in(&server).json(&["--history", "2", &server.url(RUN)]);
    assert_eq!(run_names(&report), ["CI #4", "CI #5", "CI #7"]);
    assert_eq!(report["failures"][0]["history"], "new");
    let text = logged_in(&server)
        .run(&["report", "--history", "2", &server.url(RUN)])
        .out;
    assert_has(&text, &[" 4 5 7\n", "#7, new"]);
}

#[test]
fn pages_are_followed_past_an_empty_one_and_never_to_another_server() {
    let other = Server::new(|_| Reply::missing());
    let elsewhere = other.url("/jobs");
    let server = Server::new(move |request| {
        let page = |jobs: Value| Reply::json(json!({"jobs": jobs}));
        let next = |number: u32| {
            format!(
                "<{elsewhere}?page=1>; rel=\"first\", <{elsewhere}?page={number}>; rel=\"next\""
            )
        };
        match request.number("page") {
            _ if !request.path.ends_with("/jobs") => usual(request),
            None => page(json!([job(1, "a", "failure")])).with("Link", next(2)),
            Some(2) => page(json!([])).with("Link", next(3)),
            _ => page(json!([job(1, "a", "failure"), job(2, "b", "success"), {"id": "odd"}, 7])),
        }
    });
    assert_eq!(
        jobs(&logged_in(&server).json(&[&server.url(RUN)]), 0),
        ["a failed", "b passed"]
    );
    assert!(other.asked("").is_empty());
}

/// Job 1 runs for three listings, and its log comes a little after that.
fn running(request: &Request) -> Reply {
    match path(request)[..] {
        ["runs", "70"] if request.header("if-none-match") == "\"same\"" => Reply::new(304, ""),
        ["runs", "70"] => usual(request).with("ETag", "\"same\""),
        [.., "jobs"] if request.nth < 3 => Reply::json(json!({"jobs": [
            {"id": 1, "name": "test (linux)", "status": "in_progress", "conclusion": null},
        ]})),
        ["jobs", "1", "logs"] if request.nth == 1 => {
            Reply::new(404, "<Error><Code>BlobNotFound</Code></Error>")
        }
        _ => usual(request),
    }
}

#[test]
fn a_running_job_shows_its_status_and_gets_its_log_when_it_ends() {
    let server = Server::new(running);
    let sandbox = logged_in(&server);
    assert_eq!(
        jobs(&sandbox.json(&[&server.url(RUN)]), 0),
        ["test (linux) running"]
    );
    assert!(server.asked("/logs").is_empty());

    let report = sandbox.json(&["-f", &server.url(RUN)]);
    assert_eq!(
        jobs(&report, 0),
        ["test (linux) failed", "test (mac) passed", "deploy skipped"]
    );
    assert_eq!(cause(&report)["line"], 6);
    assert_eq!(report["problems"], json!([]));
    assert_eq!(
        server
            .asked("runs/70")
            .last()
            .unwrap()
            .header("if-none-match"),
        "\"same\""
    );
}

#[test]
fn fail_fast_reports_the_first_failed_job_while_another_still_runs() {
    let server = Server::new(|request| match path(request)[..] {
        [.., "jobs"] => Reply::json(json!({"jobs": [
            {"id": 1, "name": "test (linux)", "status": "completed", "conclusion": "failure"},
            {"id": 2, "name": "test (mac)", "status": "in_progress", "conclusion": null},
        ]})),
        _ => usual(request),
    });
    let report = logged_in(&server).json(&["-f", "--fail-fast", &server.url(RUN)]);
    assert_eq!(
        jobs(&report, 0),
        ["test (linux) failed", "test (mac) running"]
    );
    assert_eq!(cause(&report)["line"], 6);
}

#[test]
fn a_token_is_not_sent_to_a_server_for_its_shape() {
    let server = Server::new(|request| match path(request)[..] {
        [.., "logs"] => Reply::refusal(403, "Must have admin rights to Repository."),
        _ => usual(request),
    });
    let sandbox = Sandbox::new()
        .with("PATH", "")
        .with("GH_TOKEN", SECRET)
        .with("GH_ENTERPRISE_TOKEN", SECRET);
    let said = complaint(sandbox.run(&[&server.url(RUN)]));
    assert_has(
        &said,
        &[
            "wants a token",
            "GH_ENTERPRISE_TOKEN",
            &format!("GH_HOST={}", server.origin),
        ],
    );
    assert!(!server.saw_a_token());
    assert_eq!(server.asked("/logs").len(), 1);
}

#[test]
fn gh_gives_its_stored_token_and_not_a_variable_s() {
    let server = Server::new(usual);
    let sandbox = Sandbox::new().with("GH_ENTERPRISE_TOKEN", SECRET);
    sandbox.write(
        "script",
        "#!/bin/sh\necho \"${GH_ENTERPRISE_TOKEN:-$1-$2-$4}\"\n",
    );
    let ran = sandbox.shell(&format!(
        "cp script gh; chmod +x gh; PATH=$PWD $W report {}",
        server.url(RUN)
    ));
    assert_eq!(ran.status, 0, "{}", ran.err);
    let expected = format!(
        "token auth-token-{}",
        server.origin.trim_start_matches("http://")
    );
    assert_eq!(server.asked("/logs")[0].header("authorization"), expected);
}

#[test]
fn following_outlasts_the_gap_between_two_jobs() {
    let server = Server::new(|request| match path(request)[..] {
        ["runs", "70"] if request.nth < 4 => {
            Reply::json(json!({"id": 70, "status": "in_progress"}))
        }
        [.., "jobs"] if request.nth < 4 => {
            Reply::json(json!({"jobs": [job(2, "test (mac)", "success")]}))
        }
        _ => usual(request),
    });
    assert_eq!(
        cause(&logged_in(&server).json(&["-f", &server.url(RUN)]))["line"],
        6
    );
}
