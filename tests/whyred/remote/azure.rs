//! Azure Pipelines builds.

use serde_json::{Value, json};

use super::server::{Reply, Request, Server};
use super::{ERROR, SECRET, checked, complaint, notes, sha};
use crate::json::{all_jobs, cause, failures_with, jobs, run_names};
use crate::logs::stamped;
use crate::support::{Sandbox, assert_has};

pub const BUILD: &str = "/org/shop/_build/results?buildId=8&view=results";

/// Build 5 passed, on an earlier commit. Build 9 has a fault in its file.
fn build(id: u64) -> Value {
    let mut build = json!({
        "id": id, "buildNumber": id.to_string(), "definition": {"id": 2, "name": "shop"},
        "status": "completed", "result": "failed", "validationResults": [],
        "sourceBranch": "refs/heads/main", "sourceVersion": sha('b'),
    });
    if id == 5 {
        build["result"] = "succeeded".into();
        build["sourceVersion"] = sha('a').into();
    }
    if id == 9 {
        let fault = json!({"result": "error", "message": "Unexpected value 'stpes'"});
        build["validationResults"] = json!([fault]);
    }
    build
}

fn record(kind: &str, id: &str, parent: &str, result: &str, log: Option<u64>) -> Value {
    json!({
        "type": kind, "id": id, "name": id, "parentId": parent, "order": id.len(),
        "state": "completed", "result": result, "attempt": 1,
        "finishTime": "2026-03-01T10:00:00Z",
        "log": log.map(|id| json!({"id": id})),
    })
}

/// Linux failed twice. Mac ran out of time, and only its tasks have logs.
pub fn project(request: &Request) -> Reply {
    match request.route("/org/shop/_apis/build/")[..] {
        ["builds"] if !request.query.contains_key("continuationToken") => {
            Reply::json(json!({"value": [build(8)]})).with("x-ms-continuationtoken", "next")
        }
        ["builds"] => Reply::json(json!({"value": [build(5)]})),
        ["builds", id] => Reply::json(build(id.parse().unwrap())),
        ["builds", "8", "timeline"] => {
            let mut linux = record("Job", "Linux", "stage", "failed", Some(1));
            linux["attempt"] = 2.into();
            linux["previousAttempts"] = json!([{"timelineId": "first"}]);
            let mut mac = record("Job", "Mac", "stage", "canceled", None);
            mac["order"] = 9.into();
            let message =
                "The job running on agent 3 ran longer than the maximum time of 60 minutes.";
            mac["issues"] = json!([{"type": "error", "message": message}]);
            let linux_task = record("Task", "Build", "Linux", "failed", Some(1));
            let mac_task = record("Task", "Test", "Mac", "canceled", Some(2));
            Reply::json(json!({"records": [mac, linux, linux_task, mac_task]}))
        }
        ["builds", "8", "timeline", "first"] => {
            Reply::json(json!({"records": [record("Job", "Linux", "stage", "failed", Some(1))]}))
        }
        ["builds", "5", "timeline"] => {
            Reply::json(json!({"records": [record("Job", "Linux", "stage", "succeeded", Some(2))]}))
        }
        ["builds", _, "logs", "1"] => Reply::text(stamped(
            1,
            &format!(
                "##[section]Starting: Build\n\
                 {ERROR}##[error]Bash exited with code '2'.\n\
                 ##[section]Finishing: Build"
            ),
        )),
        ["builds", _, "logs", "2"] => Reply::text(stamped(1, "##[section]Starting: Test\nrunning")),
        ["changes"] => {
            Reply::json(json!({"value": [{"id": sha('b'), "message": "Drop the depth"}]}))
        }
        _ => Reply::missing(),
    }
}

#[test]
fn a_build_has_its_jobs_its_attempts_and_its_history() {
    let server = Server::new(project);
    let sandbox = Sandbox::new()
        .with("SYSTEM_COLLECTIONURI", &server.url("/org"))
        .with("AZURE_DEVOPS_EXT_PAT", SECRET);
    let report = sandbox.json(&["--history", "1", &server.url(BUILD)]);
    assert_eq!(
        run_names(&report),
        ["shop #5", "shop #8 attempt 1", "shop #8 attempt 2"]
    );
    assert_eq!(jobs(&report, 1), ["Linux failed"]);
    assert_eq!(jobs(&report, 2), ["Linux failed", "Mac failed"]);
    assert_eq!(
        report["failures"][0]["commits"][0]["subject"],
        "Drop the depth"
    );
    assert_has(
        &failures_with(&report, "kind")[1],
        &["maximum time", "timeout"],
    );
    let request = &server.asked("/timeline")[0];
    assert_eq!(request.header("x-tfs-fedauthredirect"), "Suppress");
    assert_eq!(request.query["api-version"], "7.1");
    assert!(request.header("authorization").starts_with("Basic O"));
}

#[test]
fn a_job_s_recorded_error_is_its_cause_unless_its_log_has_a_better_one() {
    let recorded = "The pool has no agent that meets the demands";
    for (log, words) in [
        (None, recorded),
        (Some(2), recorded),
        (Some(1), "'depth' undeclared"),
    ] {
        let mut job = record("Job", "Linux", "stage", "failed", log);
        job["issues"] = json!([{"type": "error", "message": recorded}]);
        let (report, _) = retried(8, json!([]), json!([job]));
        assert_has(cause(&report)["message"].as_str().unwrap(), &[words]);
        assert_eq!(cause(&report)["guess"], false, "{log:?}");
        assert_eq!(report["problems"], json!([]));
    }
}

#[test]
fn a_recorded_exit_code_is_no_cause() {
    let mut job = record("Job", "Linux", "stage", "failed", Some(2));
    job["issues"] = json!([{"type": "error", "message": "Bash exited with code '2'."}]);
    let (report, _) = retried(8, json!([]), json!([job]));
    assert_ne!(cause(&report)["rule"], "ci/termination");
    assert_eq!(cause(&report)["guess"], true);
}

#[test]
fn a_time_limit_is_the_reason_of_the_test_that_never_ended() {
    let server = Server::new(|request| match request.route("/org/")[..] {
        [.., "logs", "2"] => Reply::text(stamped(
            1,
            "##[section]Starting: Test\n[ RUN      ] Pool.Drains",
        )),
        _ => project(request),
    });
    let text = Sandbox::new().run(&["report", &server.url(BUILD)]).out;
    assert_has(&text, &["for  Pool.Drains", "from the CI's API"]);
}

#[test]
fn a_bad_file_an_expired_build_and_a_sign_in_page_are_named() {
    let server = Server::new(|request| {
        if request.path.contains("/secret/") {
            return Reply::new(203, "<html>Sign in</html>");
        }
        project(request)
    });
    let run = |page: &str| Sandbox::new().run(&["report", "--check", &server.url(page)]);
    let invalid = run("/org/shop/_build/results?buildId=9");
    assert_eq!(invalid.status, 1);
    assert_has(&invalid.out, &["Unexpected value 'stpes'"]);
    let said = complaint(run("/org/shop/_build/results?buildId=3"));
    assert_has(&said, &["expired", "run it again"]);
    let said = complaint(run("/org/secret/_build/results?buildId=3"));
    assert_has(&said, &["AZURE_DEVOPS_EXT_PAT"]);
}

/// A job's try, with the log that goes with its result.
fn try_of(name: &str, attempt: u64, result: &str) -> Value {
    let log = if result == "failed" { 1 } else { 2 };
    let id = format!("{name}{attempt}");
    let mut job = record("Job", &id, "stage", result, Some(log));
    job["name"] = name.into();
    job["order"] = 1.into();
    job["identifier"] = format!("{name}.__default").into();
    job["attempt"] = attempt.into();
    if attempt > 1 {
        job["previousAttempts"] = json!([{"timelineId": "first"}]);
    }
    job
}

/// The report on a build with two timelines, and the status of `--check`.
fn retried(build: u64, first: Value, latest: Value) -> (Value, i32) {
    let server = Server::new(move |request| match request.route("/org/")[..] {
        [.., "timeline"] => Reply::json(json!({"records": latest})),
        [.., "timeline", "first"] => Reply::json(json!({"records": first})),
        _ => project(request),
    });
    let page = format!("/org/shop/_build/results?buildId={build}");
    checked(&Sandbox::new(), &server.url(&page))
}

#[test]
fn a_later_stage_s_first_try_is_in_the_last_run() {
    let first = json!([try_of("Build", 1, "failed")]);
    let latest = json!([try_of("Build", 2, "succeeded"), try_of("Test", 1, "failed")]);
    let (report, _) = retried(8, first, latest);
    assert_eq!(jobs(&report, 0), ["Build failed"]);
    assert_eq!(jobs(&report, 1), ["Build passed", "Test failed"]);
}

#[test]
fn a_job_that_the_retry_did_away_with_stays_in_its_attempt() {
    let first = json!([try_of("Build", 1, "failed"), try_of("Extra", 1, "failed")]);
    let (report, status) = retried(5, first, json!([try_of("Build", 2, "succeeded")]));
    assert_eq!(jobs(&report, 1), ["Build passed"]);
    assert_eq!(status, 0);
}

#[test]
fn a_job_s_retry_is_not_that_of_another_with_its_name() {
    let as_test = |mut job: Value| {
        job["name"] = "Test".into();
        job
    };
    let first = json!([as_test(try_of("Unit", 1, "failed"))]);
    let latest = [try_of("Unit", 2, "succeeded"), try_of("Web", 1, "failed")];
    let (report, _) = retried(8, first, json!(latest.map(as_test)));
    assert_eq!(jobs(&report, 0), ["Test as Unit failed"]);
    assert_eq!(
        jobs(&report, 1),
        ["Test as Unit passed", "Test as Web failed"]
    );
}

#[test]
fn a_build_with_no_timeline_has_its_verdict_and_a_stage_s_error_is_its_reason() {
    let with_timeline = |timeline: fn() -> Reply| {
        let server = Server::new(move |request| match request.route("/")[..] {
            [.., "timeline"] => timeline(),
            _ => project(request),
        });
        checked(&Sandbox::new(), &server.url(BUILD))
    };
    let (report, status) = with_timeline(|| Reply::new(204, ""));
    assert_eq!(
        (jobs(&report, 0), status),
        (vec!["shop failed".to_owned()], 1)
    );

    let (report, _) = with_timeline(|| {
        let mut stage = record("Stage", "Deploy", "", "failed", None);
        stage["issues"] =
            json!([{"type": "error", "message": "The service connection prod was not found"}]);
        let built = record("Job", "Linux", "Build", "succeeded", Some(2));
        Reply::json(
            json!({"records": [stage, record("Stage", "Build", "", "succeeded", None), built]}),
        )
    });
    assert_eq!(jobs(&report, 0), ["Build / Linux passed", "Deploy failed"]);
    assert_eq!(
        report["failures"][0]["message"],
        "The service connection prod was not found"
    );
}

#[test]
fn an_older_server_is_asked_in_its_own_version() {
    let server = Server::new(|request| match &*request.query["api-version"] {
        "6.0" | "6.0-preview.2" => project(request),
        _ => Reply::refusal(
            400,
            "The requested REST API version is out of range for this server.",
        ),
    });
    let report = Sandbox::new().json(&["--history", "1", &server.url(BUILD)]);
    assert_eq!(jobs(&report, 2), ["Linux failed", "Mac failed"]);
    assert_eq!(
        report["failures"][0]["commits"][0]["subject"],
        "Drop the depth"
    );
}

/// Linux has a whole log and Mac only its task's. Each has published a test run, of `total` tests.
fn with_test_runs(total: u64) -> Value {
    let result = |name: &str, outcome: &str| json!({"automatedTestName": name, "outcome": outcome, "errorMessage": "no card"});
    let server = Server::new(move |request| match request.route("/org/shop/_apis/")[..] {
        [.., "timeline"] => {
            let mut linux = record("Job", "Linux", "", "failed", Some(2));
            linux["identifier"] = "Linux.__default".into();
            linux["startTime"] = "2026-03-01T09:00:00Z".into();
            let mut mac = record("Job", "Mac", "", "failed", None);
            mac["startTime"] = "2026-03-01T08:00:00Z".into();
            Reply::json(
                json!({"records": [linux, mac, record("Task", "Test", "Mac", "failed", Some(2))]}),
            )
        }
        ["test", "runs"] if request.query["buildUri"] == "vstfs:///Build/Build/8" => {
            let of_linux = json!({
                "stageReference": {"stageName": "__default"}, "phaseReference": {"phaseName": "Linux"},
                "jobReference": {"jobName": "__default"},
            });
            Reply::json(json!({"value": [
                {"id": 1, "totalTests": total, "createdDate": "2026-03-01T09:30:00Z", "pipelineReference": of_linux},
                {"id": 2, "totalTests": 1, "createdDate": "2026-03-01T08:30:00Z"},
            ]}))
        }
        ["test", "runs", "1", "results"] if request.number("$skip") == Some(0) => {
            let passed =
                (0..1000).map(|number| result(&format!("Shop.Cart.Adds{number}"), "Passed"));
            Reply::json(json!({"value": Vec::from_iter(passed)}))
        }
        ["test", "runs", "1", "results"] => {
            Reply::json(json!({"value": [result("Shop.Cart.Pays", "Failed")]}))
        }
        ["test", "runs", "2", "results"] => {
            Reply::json(json!({"value": [result("Shop.Till.Opens", "Failed")]}))
        }
        _ => project(request),
    });
    Sandbox::new().json(&[&server.url(BUILD)])
}

#[test]
fn each_job_gets_the_test_results_that_it_published_up_to_a_limit() {
    let tests_of = |report: &Value, name: &str| {
        let job = all_jobs(report)
            .into_iter()
            .find(|job| job["name"] == name)
            .unwrap();
        json!([job["tests"]["passed"], job["tests"]["results"][0]["id"]])
    };
    let report = with_test_runs(1001);
    assert_eq!(tests_of(&report, "Linux"), json!([1000, "Shop.Cart.Pays"]));
    assert_eq!(tests_of(&report, "Mac"), json!([0, "Shop.Till.Opens"]));
    assert_has(&report["failures"].to_string(), &["no card"]);

    let report = with_test_runs(20_001);
    assert_eq!(tests_of(&report, "Linux"), json!([null, null]));
    assert_has(&notes(&report), &["more than 20000 test results"]);
}
