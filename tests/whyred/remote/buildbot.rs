//! Buildbot builds.

use serde_json::{Value, json};

use super::server::{Reply, Request, Server};
use super::{ERROR, complaint, sha};
use crate::json::{cause, first_job, jobs, list, name_and_status, run_names};
use crate::support::{Sandbox, assert_has};

pub const BUILD: &str = "/bb/#/builders/1/builds/4";

/// Buildbot's codes for results.
const SUCCESS: u8 = 0;
const FAILURE: u8 = 2;
const RETRY: u8 = 5;

/// Only the last fails. The second is of main, and the others of a branch.
fn build(number: u64) -> Value {
    let branch = if number == 2 { "main" } else { "topic" };
    let results = if number == 4 { FAILURE } else { SUCCESS };
    let commit = number.to_string().repeat(40);
    json!({
        "buildid": number + 100, "builderid": 1, "number": number,
        "complete": true, "results": results, "started_at": 1772359200 + number,
        "properties": {
            "buildername": ["linux", "Builder"],
            "branch": [branch, "Build"],
            "got_revision": [commit, "Git"],
        },
    })
}

fn step(number: u64, name: &str, results: &Value) -> Value {
    json!({
        "number": number, "name": name, "complete": true, "results": results,
        "started_at": 10, "complete_at": 12,
    })
}

pub fn master(request: &Request) -> Reply {
    match request.route("/bb/api/v2/")[..] {
        ["builders", "1", "builds"] => {
            let below = request.number("number__lt").unwrap_or(5) as u64;
            let limit = request.number("limit").unwrap();
            let builds: Vec<_> = (1..below).rev().take(limit).map(build).collect();
            Reply::json(json!({"builds": builds}))
        }
        ["buildrequests", "7", "builds"] => Reply::json(json!({"builds": [build(4)]})),
        ["builders", "1", "builds", number, ref rest @ ..] => match number.parse() {
            Ok(number @ 1..=4) => part_of_build(number, rest),
            _ => Reply::missing(),
        },
        ["builds", "104", "changes"] => {
            Reply::json(json!({"changes": [{"revision": sha('4'), "comments": "Drop the depth"}]}))
        }
        _ => Reply::missing(),
    }
}

fn part_of_build(number: u64, route: &[&str]) -> Reply {
    let build = build(number);
    match route {
        [] => Reply::json(json!({"builds": [build]})),
        ["steps"] => Reply::json(json!({"steps": [
            step(0, "prepare", &json!(SUCCESS)),
            step(1, "git", &json!(SUCCESS)),
            step(2, "compile", &build["results"]),
        ]})),
        ["steps", "0", "logs"] => Reply::json(json!({"logs": []})),
        ["steps", _, "logs"] => {
            Reply::json(json!({"logs": [{"slug": "stdio", "type": "s", "num_lines": 3}]}))
        }
        ["steps", "2", ..] if number == 4 => Reply::text(format!(
            "Builder: linux\n{ERROR}program finished with exit code 2\n"
        )),
        _ => Reply::text("Builder: linux\nprogram finished with exit code 0\n"),
    }
}

#[test]
fn a_build_is_one_job_with_its_steps_from_any_of_its_pages() {
    let server = Server::new(master);
    for page in [BUILD, "/bb/#/builders/1", "/bb/#buildrequests/7"] {
        let report = Sandbox::new().json(&[&server.url(page)]);
        assert_eq!(jobs(&report, 0), ["linux failed"]);
        let steps = list(&first_job(&report)["steps"]);
        let steps: Vec<_> = steps.iter().map(name_and_status).collect();
        assert_eq!(steps, ["prepare passed", "git passed", "compile failed"]);
        assert_eq!(
            cause(&report)["source"],
            server.url(&format!("{BUILD}/steps/2/logs/stdio"))
        );
    }
    assert!(
        server.asked("/raw")[0].path.contains("/steps/2/"),
        "the failed step comes first"
    );
    let said = complaint(Sandbox::new().run(&[&server.url("/bb/#/builders/1/builds/9")]));
    assert_has(&said, &["not found"]);
}

#[test]
fn a_build_that_is_to_be_retried_lost_its_worker() {
    let server = Server::new(
        |request| match request.route("/bb/api/v2/builders/1/builds/")[..] {
            ["4"] => {
                let mut build = build(4);
                build["results"] = RETRY.into();
                Reply::json(json!({"builds": [build]}))
            }
            ["4", "steps"] => Reply::json(json!({"steps": [step(2, "compile", &json!(RETRY))]})),
            ["4", "steps", "2", "logs", _, ..] => Reply::text("Builder: linux\ncc -c a.c\n"),
            _ => master(request),
        },
    );
    let report = Sandbox::new().json(&[&server.url(BUILD)]);
    let cause = cause(&report);
    assert_eq!(cause["kind"], "infrastructure");
    assert_eq!(cause["message"], "the connection to the worker was lost");
    assert_eq!(cause["line"], 2);
}

#[test]
fn the_history_keeps_to_the_branch_and_the_base_is_the_default_one_s() {
    let server = Server::new(master);
    let report = Sandbox::new().json(&["--base", "--history", "2", &server.url(BUILD)]);
    assert_eq!(
        run_names(&report),
        ["main", "linux #1", "linux #3", "linux #4"]
    );
    let failure = &report["failures"][0];
    assert_eq!(failure["history"], "new");
    assert_eq!(failure["on_base"], false);
    assert_eq!(failure["commits"][0]["subject"], "Drop the depth");
}

/// Build 4 has a step that may fail, and then a Trigger step that failed with build 1 of the builder `child`.
fn with_trigger(request: &Request) -> Reply {
    let failed_step = |number, name: &str| {
        let mut step = step(number, name, &json!(FAILURE));
        step["state_string"] = format!("{name} (failure)").into();
        step["stepid"] = number.into();
        step
    };
    let with = |mut item: Value, field: &str, value: Value| {
        item[field] = value;
        item
    };
    let link = |page| json!({"url": format!("https://ci.invalid/#/{page}")});
    match request.route("/bb/api/v2/")[..] {
        ["builders", "1", "builds", "4"] => Reply::json(
            json!({"builds": [with(build(4), "state_string", "start (failure)".into())]}),
        ),
        ["builders", "1", "builds", "4", "steps"] => {
            let urls = json!([link("buildrequests/5"), link("builders/2/builds/1")]);
            Reply::json(json!({"steps": [with(failed_step(0, "start"), "urls", urls)]}))
        }
        ["builders", "2", "builds", "1"] => Reply::json(json!({"builds": [{
            "buildid": 9, "builderid": 2, "number": 1, "complete": true, "results": FAILURE,
            "state_string": "compile (failure)", "properties": {"buildername": ["child", "Builder"]},
        }]})),
        ["builders", "2", .., "steps"] => {
            Reply::json(json!({"steps": [failed_step(1, "lint"), failed_step(2, "compile")]}))
        }
        ["builders", "2", .., "logs"] => part_of_build(4, &["steps", "2", "logs"]),
        ["builders", "2", .., "1", "logs", _, "raw"] => {
            Reply::text("old.c:1:1: error: unused variable\nmake: *** [lint] Error 1\n")
        }
        ["builders", "2", .., "raw"] => Reply::text(ERROR),
        ["steps", "2", "test_result_sets"] => Reply::json(json!({"test_result_sets": [
            {"test_result_setid": 3, "category": "pass_fail"}, {"test_result_setid": 4, "category": "code_issue"},
        ]})),
        ["test_result_sets", "3", "results"] => Reply::json(json!({"test_results": [
            {"test_name": "adds", "value": "1"}, {"test_name": "pays", "value": "0"},
        ]})),
        _ => master(request),
    }
}

#[test]
fn a_triggered_build_is_a_job_with_its_tests_and_its_cause_is_in_a_step_that_counts() {
    let server = Server::new(with_trigger);
    let report = Sandbox::new().json(&[&server.url(BUILD)]);
    assert_eq!(jobs(&report, 0), ["child failed", "linux failed"]);
    assert_eq!(cause(&report)["location"]["file"], "src/queue.c");
    let tests = &first_job(&report)["tests"];
    assert_eq!(
        json!([tests["passed"], tests["results"][0]["id"]]),
        json!([1, "pays"])
    );
    assert_has(
        &Sandbox::new().run(&["report", &server.url(BUILD)]).out,
        &["a job that it started failed"],
    );
}
