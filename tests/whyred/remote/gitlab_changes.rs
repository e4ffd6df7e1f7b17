//! Merge requests, branches, and pipelines whose jobs do not tell the whole story.

use serde_json::{Value, json};

use super::server::{Reply, Request, Server};
use super::{ERROR, SECRET, check_out, checked, complaint, notes, sha};
use crate::json::{jobs, list, run_names, string};
use crate::support::{Sandbox, assert_has};

const PROJECT: u64 = 11;
const FORK: u64 = 22;

fn pipeline(id: u64) -> Value {
    let (branch, commit, status) = match id {
        9 => ("refs/merge-requests/4/merge", 'e', "failed"),
        8 => ("topic", 'd', "failed"),
        7 => ("topic", 'c', "skipped"),
        6 => ("topic", 'b', "success"),
        3 => ("broken", '3', "failed"),
        2 => ("outside", '2', "failed"),
        _ => ("main", '1', "success"),
    };
    let project = if id == 9 { FORK } else { PROJECT };
    let mut pipeline = json!({
        "id": id, "ref": branch, "sha": sha(commit), "status": status, "project_id": project,
        "yaml_errors": null,
    });
    if id == 3 {
        pipeline["yaml_errors"] = "jobs:test config should implement a script".into();
    }
    pipeline
}

fn merge_request() -> Value {
    json!({
        "iid": 4, "project_id": PROJECT, "source_project_id": FORK, "target_project_id": PROJECT,
        "sha": sha('d'), "target_branch": "main",
        "diff_refs": {"base_sha": sha('1')}, "head_pipeline": pipeline(9),
    })
}

/// A job's id is its pipeline's. Pipeline 9 is in a fork.
fn lab(request: &Request) -> Reply {
    match request.route("/api/v4/projects/")[..] {
        ["me%2Fp"] => {
            Reply::json(json!({"id": FORK, "forked_from_project": {"path_with_namespace": "g/p"}}))
        }
        ["g%2Fp"] => Reply::json(json!({"id": PROJECT, "default_branch": "main"})),
        ["g%2Fp", "merge_requests"] => Reply::json(json!([merge_request()])),
        ["g%2Fp", "merge_requests", "4"] => Reply::json(merge_request()),
        ["g%2Fp", "repository", "commits", "topic"] => Reply::json(json!({"id": sha('f')})),
        ["g%2Fp", "pipelines", "9", ..] => Reply::missing(),
        [_, "pipelines", ref rest @ ..] => pipelines(request, rest),
        [_, "jobs", "8" | "9" | "99", "trace"] => Reply::text(format!(
            "Running with gitlab-runner 18.0.0\n{ERROR}ERROR: Job failed: exit code 1\n"
        )),
        [_, "jobs", _, "trace"] => {
            Reply::text("Running with gitlab-runner 18.0.0\nJob succeeded\n")
        }
        [_, "repository", "commits", commit, "statuses"] if commit == sha('2') => {
            Reply::json(json!([
                {"name": "test", "status": "success", "pipeline_id": 2},
                {"name": "scan", "status": "failed", "pipeline_id": 2, "description": "2 findings"},
            ]))
        }
        [_, "repository", "merge_base"] => Reply::json(json!({"id": sha('1')})),
        [_, "repository", "compare"] => Reply::json(json!({"commits": [
            {"id": sha('c'), "title": "Tidy"},
            {"id": sha('d'), "title": "Break"},
        ]})),
        _ => Reply::missing(),
    }
}

/// Answers for `route` below a project's pipelines.
fn pipelines(request: &Request, route: &[&str]) -> Reply {
    match *route {
        [] => {
            let mut listed: Vec<Value> = [8, 7, 6, 3, 2, 1].map(pipeline).into();
            listed.retain(|pipeline| request.allows("ref", &pipeline["ref"]));
            listed.retain(|pipeline| request.allows("sha", &pipeline["sha"]));
            Reply::json(listed.into())
        }
        ["latest"] => match request.query.get("ref") {
            Some(branch) if branch == "topic" => Reply::json(pipeline(8)),
            _ => Reply::json(pipeline(1)),
        },
        [id] => Reply::json(pipeline(id.parse().unwrap())),
        ["7" | "3", "jobs"] => Reply::json(json!([])),
        [id @ ("2" | "6"), "jobs"] => Reply::json(json!([
            {"id": id.parse::<u64>().unwrap(), "name": "test", "status": "success"},
            {"id": 99, "name": "nightly", "status": "failed", "allow_failure": true},
        ])),
        [id, "jobs"] => {
            let pipeline = pipeline(id.parse().unwrap());
            let job = json!({"id": pipeline["id"], "name": "test", "status": pipeline["status"]});
            Reply::json(json!([job]))
        }
        ["9", "test_report"] => {
            let cases = json!([
                {"classname": "Cart", "name": "adds", "status": "success"},
                {"classname": "Cart", "name": "pays", "status": "error", "system_output": "no card"},
            ]);
            Reply::json(json!({"test_suites": [{"name": "test", "test_cases": cases}]}))
        }
        _ => Reply::missing(),
    }
}

fn logged_in(server: &Server) -> Sandbox {
    Sandbox::new()
        .with("GITLAB_HOST", &server.origin)
        .with("GITLAB_TOKEN", SECRET)
}

#[test]
fn a_merge_request_has_its_fork_s_pipeline_its_base_and_its_test_report() {
    let server = Server::new(lab);
    let sandbox = logged_in(&server);
    let mut inputs = vec![server.url("/g/p/-/merge_requests/4/diffs")];
    if check_out(&sandbox, &server.url("/me/p.git")).is_some() {
        inputs.extend(["@".into(), "@4".into()]);
    }
    for input in inputs {
        let report = sandbox.json(&["--base", &input]);
        assert_eq!(run_names(&report), ["main", "MR 4"], "{input}");
        assert_eq!(report["failures"][0]["on_base"], false);
        let tests = &report["runs"][1]["jobs"][0]["tests"];
        assert_eq!(tests["passed"], 1);
        assert_eq!(tests["results"][0]["id"], "Cart.pays");
    }
}

#[test]
fn a_branch_s_history_passes_over_skipped_pipelines() {
    let server = Server::new(lab);
    let sandbox = logged_in(&server);
    let mut inputs = vec![
        server.url("/g/p/-/pipelines/latest?ref=topic"),
        server.url("/g/p/-/pipelines/topic/latest"),
    ];
    if check_out(&sandbox, &server.url("/g/p")).is_some() {
        inputs.push("@".into());
        assert_has(&complaint(sandbox.run(&["@nothing"])), &["no pipeline yet"]);
    }
    for input in inputs {
        let report = sandbox.json(&["--base", "--history", "1", &input]);
        let runs = list(&report["runs"]).iter();
        let commits: Vec<_> = runs.map(|run| string(&run["commit"])).collect();
        assert_eq!(commits, [sha('1'), sha('b'), sha('d')], "{input}");
        assert_eq!(report["runs"][1]["status"], "passed");
        assert_eq!(report["runs"][1]["jobs"][1]["may_fail"], true);
    }
}

#[test]
fn a_pipeline_that_failed_outside_its_jobs_says_why() {
    let server = Server::new(lab);
    let sandbox = logged_in(&server);
    let invalid = sandbox.run(&["report", "--check", &server.url("/g/p/-/pipelines/3")]);
    assert_eq!(invalid.status, 1);
    assert_has(&invalid.out, &["should implement a script"]);
    let report = sandbox.json(&[&server.url("/g/p/-/pipelines/2")]);
    assert_eq!(
        jobs(&report, 0),
        ["test passed", "nightly failed", "scan failed"]
    );
    assert_eq!(report["runs"][0]["status"], "failed");
}

#[test]
fn merged_results_are_compared_with_the_base_that_was_merged() {
    let server = Server::new(|request| {
        if request.path.ends_with(&format!("/commits/{}", sha('e'))) {
            return Reply::json(json!({"parent_ids": [sha('5'), sha('d')]}));
        }
        lab(request)
    });
    let report = Sandbox::new().json(&["--base", &server.url("/g/p/-/merge_requests/4")]);
    assert_has(
        &notes(&report),
        &["main has no finished run at 5555555", "at 1111111"],
    );
}

#[test]
fn a_pipeline_of_an_older_commit_is_said_to_be_that() {
    let server = Server::new(|request| {
        let mut behind = merge_request();
        behind["head_pipeline"] = pipeline(6);
        if request.path.ends_with("/merge_requests/4") {
            Reply::json(behind)
        } else {
            lab(request)
        }
    });
    let report = Sandbox::new().json(&[&server.url("/g/p/-/merge_requests/4")]);
    assert_has(
        &notes(&report),
        &["its newest commit, ddddddd, has no pipeline yet"],
    );
}

#[test]
fn statuses_that_want_a_login_are_missed_only_where_they_may_explain_a_failure() {
    let without_token = |id: u64| {
        let server = Server::new(move |request| match request.route("/api/v4/")[..] {
            [.., "statuses"] => Reply::refusal(401, "401 Unauthorized"),
            [.., "merge_requests", "4"] => {
                let mut facts = merge_request();
                facts["head_pipeline"] = pipeline(id);
                facts["sha"] = pipeline(id)["sha"].clone();
                Reply::json(facts)
            }
            _ => lab(request),
        });
        checked(&Sandbox::new(), &server.url("/g/p/-/merge_requests/4"))
    };
    let (green, failed_in_a_job, failed_elsewhere) = (1, 8, 2);
    for (id, expected) in [(green, 0), (failed_in_a_job, 1)] {
        let (report, status) = without_token(id);
        assert_eq!(report["problems"], json!([]));
        assert_eq!(status, expected);
    }
    let (report, status) = without_token(failed_elsewhere);
    assert_has(
        &notes(&report),
        &["may have failed the pipeline", "GITLAB_TOKEN"],
    );
    assert_eq!(status, 1);
}

#[test]
fn a_child_pipeline_with_a_bad_file_is_its_trigger_with_the_errors() {
    let server = Server::new(|request| match request.route("/api/v4/projects/")[..] {
        [_, "pipelines", "8", "jobs"] => {
            Reply::json(json!([{"id": 6, "name": "test", "status": "success"}]))
        }
        [_, "pipelines", "8", "bridges"] => Reply::json(json!([{
            "id": 7, "name": "docs", "status": "failed", "failure_reason": "downstream_pipeline_creation_failed",
            "downstream_pipeline": {"id": 3, "status": "failed"},
        }])),
        _ => lab(request),
    });
    let report = logged_in(&server).json(&[&server.url("/g/p/-/pipelines/8")]);
    assert_eq!(jobs(&report, 0), ["test passed", "docs failed"]);
    assert_eq!(
        report["failures"][0]["message"],
        "jobs:test config should implement a script"
    );
}

#[test]
fn a_nightly_pipeline_is_neither_a_branch_s_run_nor_its_past_nor_its_base() {
    let server = Server::new(|request| match request.route("/api/v4/projects/")[..] {
        [_, "pipelines"] => {
            let from = |id, like, source: &str| {
                let mut pipeline = pipeline(like);
                (pipeline["id"], pipeline["source"]) = (json!(id), source.into());
                pipeline
            };
            let mut listed = vec![
                from(50, 8, "schedule"),
                from(8, 8, "push"),
                from(5, 6, "schedule"),
                from(4, 1, "schedule"),
                from(1, 1, "push"),
            ];
            for filter in ["ref", "sha", "source"] {
                listed.retain(|pipeline| request.allows(filter, &pipeline[filter]));
            }
            Reply::json(listed.into())
        }
        [_, "merge_requests"] => Reply::json(json!([])),
        [_, "pipelines", "50" | "5" | "4", ..] => Reply::refusal(400, "a nightly one"),
        _ => lab(request),
    });
    let sandbox = logged_in(&server);
    if check_out(&sandbox, &server.url("/g/p.git")).is_some() {
        let report = sandbox.json(&["--base", "--history", "3", "@"]);
        assert_eq!(run_names(&report), ["main", "topic"]);
        assert_eq!(report["failures"][0]["on_base"], false);
        assert!(!notes(&report).contains("nightly"), "{}", notes(&report));
    }
}

#[test]
fn a_test_report_that_gitlab_could_not_read_is_noted() {
    let server = Server::new(|request| match request.route("/")[..] {
        [.., "test_report"] => Reply::json(
            json!({"test_suites": [{"name": "test", "suite_error": "JUnit XML parsing failed"}]}),
        ),
        _ => lab(request),
    });
    let report = logged_in(&server).json(&[&server.url("/g/p/-/pipelines/8")]);
    assert_has(&notes(&report), &["JUnit XML parsing failed"]);
}
