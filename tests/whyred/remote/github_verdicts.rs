//! Runs whose jobs' conclusions do not tell the whole story.

use serde_json::{Value, json};

use super::github::{RUN, job, log, logged_in, path, run, usual};
use super::server::{Reply, Server};
use super::sha;
use crate::json::{cause, jobs, run_names};
use crate::support::assert_has;

/// A run with one attempt. Job 1 has no log. Jobs 1 and 4 have `annotation`.
fn serve(conclusion: &'static str, listed: Value, annotation: &'static str) -> Server {
    Server::new(move |request| match path(request)[..] {
        ["runs", "70"] => {
            let mut run = run(70, 1);
            run["conclusion"] = conclusion.into();
            Reply::json(run)
        }
        [.., "jobs"] => Reply::json(json!({"jobs": listed})),
        [.., "check-runs", "4" | "1", "annotations"] => {
            Reply::json(json!([{"annotation_level": "failure", "message": annotation}]))
        }
        [.., "annotations"] => Reply::json(
            json!([{"message": "Canceling since a higher priority waiting request exists"}]),
        ),
        ["jobs", id, "logs"] if id != "1" => Reply::text(log(id.parse().unwrap())),
        _ => Reply::missing(),
    })
}

fn check(server: &Server) -> i32 {
    logged_in(server)
        .run(&["report", "--check", &server.url(RUN)])
        .status
}

#[test]
fn a_job_past_its_time_limit_has_failed_and_another_cancelled_one_has_not() {
    let listed = json!([
        job(4, "slow", "cancelled"),
        job(2, "other", "cancelled"),
        job(3, "broken", "failure")
    ]);
    let server = serve(
        "cancelled",
        listed,
        "The job has exceeded the maximum execution time of 1h0m0s",
    );
    let report = logged_in(&server).json(&[&server.url(RUN)]);
    assert_eq!(
        jobs(&report, 0),
        ["slow failed", "other cancelled", "broken failed"]
    );
    assert_eq!(cause(&report)["kind"], "timeout");
    assert_eq!(report["runs"][0]["status"], "failed");
}

#[test]
fn a_time_limit_is_the_sure_cause_and_adds_no_line_to_the_log() {
    let message = "The job has exceeded the maximum execution time of 1h0m0s";
    let server = serve("cancelled", json!([job(4, "slow", "cancelled")]), message);
    let report = logged_in(&server).json(&[&server.url(RUN)]);
    let cause = cause(&report);
    assert_eq!(cause["message"], message);
    assert_eq!(cause["guess"], false);
    assert!(cause["line"].as_u64().unwrap() <= log(4).lines().count() as u64);
    let found = logged_in(&server).run(&["grep", "maximum execution", &server.url(RUN)]);
    assert_eq!((found.status, &*found.out), (1, ""));
}

#[test]
fn a_lost_runner_is_the_cause_of_a_job_with_no_log() {
    let server = serve(
        "failure",
        json!([job(1, "build", "failure")]),
        "The hosted runner lost communication with the server.",
    );
    let report = logged_in(&server).json(&[&server.url(RUN)]);
    assert_eq!(cause(&report)["kind"], "infrastructure");
    assert_eq!(report["problems"], json!([]));
}

#[test]
fn the_run_s_own_verdict_decides_its_status() {
    for (conclusion, listed, status) in [
        ("startup_failure", json!([]), "failed"),
        ("failure", json!([job(2, "build", "success")]), "failed"),
        ("success", json!([job(3, "nightly", "failure")]), "passed"),
    ] {
        let server = serve(conclusion, listed, "");
        assert_eq!(
            logged_in(&server).json(&[&server.url(RUN)])["runs"][0]["status"],
            status
        );
        assert_eq!(check(&server), 1, "{conclusion}");
        let text = logged_in(&server).run(&["report", &server.url(RUN)]).out;
        match conclusion {
            "startup_failure" => assert_has(&text, &["before it had any job", RUN]),
            "failure" => assert_has(&text, &["1 passed; the run failed"]),
            _ => assert_has(&text, &["1 failed; the run passed", "'depth' undeclared"]),
        }
    }
}

#[test]
fn a_history_comes_from_its_workflow_s_list_and_keeps_a_run_with_no_jobs() {
    let server = Server::new(|request| match path(request)[..] {
        ["workflows", "5", "runs"] => {
            Reply::json(json!({"workflow_runs": [run(70, 1), run(60, 1), run(50, 1)]}))
        }
        ["runs", "60", .., "jobs"] => Reply::json(json!({"jobs": []})),
        ["runs", "50", .., "jobs"] => {
            Reply::json(json!({"jobs": [job(2, "test (linux)", "skipped")]}))
        }
        _ => usual(request),
    });
    let report = logged_in(&server).json(&["--history", "2", &server.url(RUN)]);
    assert_eq!(run_names(&report), ["CI #5", "CI #6", "CI #7"]);
    assert_eq!(jobs(&report, 1), ["CI failed"]);
    assert!(server.asked("actions/runs").is_empty());
}

#[test]
fn a_push_and_a_pull_request_of_one_commit_did_not_build_the_same_code() {
    for (event, history) in [("push", "flaky"), ("pull_request", "new")] {
        let at_one_commit = |id: u64, event: &str, conclusion: &str| {
            let mut run = run(id, 1);
            run["head_sha"] = sha('a').into();
            run["event"] = event.into();
            run["conclusion"] = conclusion.into();
            run
        };
        let server = Server::new(move |request| match path(request)[..] {
            ["runs", "70"] => Reply::json(at_one_commit(70, event, "failure")),
            ["workflows", ..] => {
                Reply::json(json!({"workflow_runs": [at_one_commit(60, "push", "success")]}))
            }
            ["runs", "60", .., "jobs"] => {
                Reply::json(json!({"jobs": [job(6, "test (linux)", "success")]}))
            }
            ["jobs", "6", "logs"] => Reply::text(log(6)),
            _ => usual(request),
        });
        let report = logged_in(&server).json(&["--history", "1", &server.url(RUN)]);
        assert_eq!(report["failures"][0]["history"], history);
    }
}
