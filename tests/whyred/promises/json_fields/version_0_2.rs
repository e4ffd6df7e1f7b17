//! The JSON fields that version 0.2 added.

use serde_json::{Value, json};

use super::{assert_fields, assert_includes, assorted_reports, values_at};
use crate::json::{cause, cause_in, each, first_job, job_in, list, report_on};
use crate::logs::targets::{locked, pytest};
use crate::logs::{COMPILE_ERROR, LINK_ERROR, build, build_at, failed_trace, github, passed_trace};
use crate::remote::server::{Reply, Server};
use crate::support::Sandbox;

/// The fields that are there in every report, with their types.
const REPORT: &[(&str, &str)] = &[
    ("runs[].base", "boolean"),
    ("runs[].partial", "boolean"),
    ("runs[].jobs[].may_fail", "boolean"),
    ("runs[].jobs[].changes", "list"),
    ("failures[].targets", "list"),
    ("failures[].commits", "list"),
];

const FINDING: &[(&str, &str)] = &[
    ("via", "list"),
    ("frames", "list"),
    ("frames[].file", "string"),
    ("frames[].line", "integer?"),
    ("frames[].own", "boolean"),
    ("targets[]", "string"),
    ("items", "list"),
    ("reproduce", "object?"),
    ("reproduce.command", "string"),
];

const ADDS: &str = "t.py::test_adds";
const PAYS: &str = "t.py::test_pays";

#[test]
fn the_report_has_every_field_with_its_type() {
    let reports = assorted_reports();
    let reports: Vec<_> = reports.iter().collect();
    assert_fields(&reports, REPORT);
    assert_fields(&values_at(&reports, "runs[].jobs[].findings[]"), FINDING);
}

#[test]
fn what_is_unknown_is_null() {
    let report = report_on("ring.c:12:9: error: no such member\n");
    assert_includes(first_job(&report), json!({"tests": null}));
    let wanted = json!({
        "rival": null, "stream": null, "expected": null, "actual": null, "reproduce": null,
    });
    assert_includes(cause(&report), wanted);
    assert_includes(&report["failures"][0], json!({"on_base": null}));
}

#[test]
fn tests_has_the_counts_and_a_result_for_each_failed_or_flaky_test() {
    let job = job_in(
        "    Starting 3 tests across 1 binary (2 tests skipped)\n\
         \x20       PASS [   0.010s] shop cart::opens\n\
         \x20 TRY 1 FAIL [   0.250s] shop cart::pays\n\
         \x20 TRY 2 PASS [   0.250s] shop cart::pays\n\
         \x20       FAIL [   1.500s] shop cart::adds\n\
         \x20    Summary [   2.000s] 3 tests run: 2 passed (1 flaky), 1 failed, 2 skipped\n",
    );
    let counts = json!({"passed": 2, "failed": 1, "skipped": 2, "flaky": 1});
    assert_includes(&job["tests"], counts);
    let results = list(&job["tests"]["results"]);
    let with_status = |status| {
        results
            .iter()
            .find(|test| test["status"] == status)
            .unwrap()
    };
    assert_eq!(results.len(), 2);
    let failed = json!({
        "id": "shop cart::adds", "attempts": 1, "seconds": 1.5, "source": "a.log", "line": 5,
    });
    assert_includes(with_status("failed"), failed);
    let flaky = json!({"id": "shop cart::pays", "attempts": 2});
    assert_includes(with_status("flaky"), flaky);
}

#[test]
fn tests_with_one_reason_are_the_targets_of_one_failure() {
    let report = report_on(pytest(&[locked(ADDS), locked(PAYS)], &[]));
    assert_includes(cause(&report), json!({"targets": [ADDS, PAYS]}));
    let failure = &report["failures"][0];
    assert_includes(failure, json!({"targets": [ADDS, PAYS]}));
    let results = &first_job(&report)["tests"]["results"];
    assert_eq!(each(results, "signature"), [&failure["signature"]; 2]);
}

#[test]
fn frames_are_innermost_first_and_the_location_is_the_first_own_one() {
    let finding = cause_in(
        "Traceback (most recent call last):\n\
         \x20 File \"shop/cart.py\", line 3, in total\n\
         \x20 File \"/usr/lib/python3.11/json/decoder.py\", line 337, in decode\n\
         ValueError: no price\n",
    );
    let frames = &finding["frames"];
    assert_eq!(each(frames, "function"), ["decode", "total"]);
    assert_eq!(each(frames, "own"), [false, true]);
    let own = json!({"file": "shop/cart.py", "line": 3});
    assert_includes(&frames[1], own.clone());
    assert_includes(&finding["location"], own);
}

#[test]
fn expected_and_actual_are_the_sides_of_an_assertion() {
    let log = "_____ test_adds _____\nt.py:4: in test_adds\n    assert count() == 3\n\
               E   assert 2 == 3\n=== 1 failed in 0.1s ===\n";
    assert_includes(&cause_in(log), json!({"expected": "3", "actual": "2"}));
}

#[test]
fn items_are_a_link_s_symbols() {
    assert_includes(&cause_in(LINK_ERROR), json!({"items": ["ring_peak"]}));
}

#[test]
fn reproduce_has_a_command_and_its_directory() {
    let output = pytest(&[locked(ADDS)], &[]);
    let log = github("test", 1, 'a', &[("cd api && uv run pytest", &output)]);
    let wanted = json!({"command": format!("uv run pytest {ADDS}"), "directory": "api"});
    assert_includes(&cause_in(&log)["reproduce"], wanted);
}

#[test]
fn via_names_the_wrappers_and_stream_the_producer() {
    let finding = cause_in(
        "#7 [3/4] RUN make\n\
         #7 0.310 ring.c:12:9: error: no such member\n\
         #7 ERROR: process \"/bin/sh -c make\" did not complete successfully: exit code: 2\n",
    );
    assert_includes(&finding["via"][0], json!({"tool": "docker", "line": 3}));
    let log = "web:build: starting\napi:build: ring.c:12:9: error: no such member\n";
    assert_eq!(cause_in(log)["stream"], "api:build");
}

#[test]
fn rival_is_the_index_of_a_guess_s_runner_up() {
    let rule = |tool| format!("[[rule]]\ntool = '{tool}'\nname = 'error'\npattern = '^{tool} '\n");
    let sandbox = Sandbox::new();
    sandbox.write(".whyred.toml", rule("press") + &rule("oven"));
    sandbox.write(
        "a.log",
        failed_trace("press has jammed\noven has gone cold\n"),
    );
    let report = sandbox.json(&["a.log"]);
    assert_includes(cause(&report), json!({"guess": true, "rival": 1}));
    assert_eq!(first_job(&report)["findings"][1]["tool"], "oven");
}

#[test]
fn may_fail_marks_a_job_that_its_run_allows_to() {
    let server = Server::new(|request| match request.route("/api/v4/projects/")[..] {
        [_, "pipelines", "31"] => Reply::json(json!({
            "id": 31, "project_id": 1, "ref": "main", "sha": "0a1b2c", "status": "success",
        })),
        [_, "pipelines", "31", "jobs"] => Reply::json(json!([
            {"id": 1, "name": "nightly", "status": "failed", "allow_failure": true},
            {"id": 2, "name": "test", "status": "success"},
        ])),
        [_, "pipelines", "31", "bridges"] => Reply::json(json!([])),
        [_, "jobs", "1", "trace"] => Reply::text(failed_trace(COMPILE_ERROR)),
        [_, "jobs", "2", "trace"] => Reply::text(passed_trace("")),
        _ => Reply::missing(),
    });
    let (sandbox, url) = (Sandbox::new(), server.url("/g/p/-/pipelines/31"));
    let run = &sandbox.json(&[&url])["runs"][0];
    assert_eq!(each(&run["jobs"], "name"), ["nightly", "test"]);
    assert_eq!(each(&run["jobs"], "may_fail"), [true, false]);
    assert_eq!(sandbox.run(&["report", "--check", &url]).status, 1);
}

#[test]
fn changes_are_the_versions_that_moved() {
    let sandbox = Sandbox::new();
    let before = "Successfully installed ledger-1.0 till-3.0\n";
    let after = format!("Successfully installed ledger-2.0 till-3.0\n{COMPILE_ERROR}");
    sandbox.write("try1.log", build('a', before, "SUCCESS"));
    sandbox.write("try2.log", build('b', &after, "FAILURE"));
    let report = sandbox.json(&["try1.log", "try2.log"]);
    let changes = list(&report["runs"][1]["jobs"][0]["changes"]);
    assert_eq!(changes.len(), 1);
    let wanted = json!({"name": "ledger", "before": "1.0", "after": "2.0"});
    assert_includes(&changes[0], wanted);
}

#[test]
fn on_base_is_null_if_the_base_did_not_get_that_far() {
    let log = |objects, app| {
        let steps = [("make objects", objects), ("make app", app)];
        github("build", 1, 'a', &steps)
    };
    for (base, wanted) in [
        (log("", LINK_ERROR), json!(true)),
        (log("", ""), json!(false)),
        (log(COMPILE_ERROR, ""), Value::Null),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write("main.log", base)
            .write("a.log", log("", LINK_ERROR));
        let report = sandbox.json(&["--against", "main.log", "a.log"]);
        let wanted = json!({"kind": "link", "on_base": wanted, "history": null});
        assert_includes(&report["failures"][0], wanted);
    }
}

#[test]
fn since_and_commits_give_the_range_in_which_a_failure_began() {
    let sandbox = Sandbox::new();
    if !sandbox.has_program("git") {
        return;
    }
    let made = sandbox.shell(
        "git init -q && for subject in Start Tidy Break Polish; do
           git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m $subject
           git rev-parse HEAD
         done",
    );
    let ids: Vec<_> = made.out.lines().collect();
    sandbox.write("try1.log", build_at(ids[0], "", "SUCCESS"));
    sandbox.write("try2.log", build_at(ids[2], COMPILE_ERROR, "FAILURE"));
    sandbox.write("try3.log", build_at(ids[3], COMPILE_ERROR, "FAILURE"));
    let failure = &sandbox.json(&["try1.log", "try2.log", "try3.log"])["failures"][0];
    let since = json!({"last_passed": ids[0], "first_failed": ids[2]});
    assert_includes(&failure["since"], since);
    assert_eq!(each(&failure["commits"], "commit"), ids[1..3]);
    assert_eq!(each(&failure["commits"], "subject"), ["Tidy", "Break"]);
}

#[test]
fn the_report_of_tests_has_each_test_s_status_in_each_run() {
    let sandbox = Sandbox::new();
    let flaky = format!("{ADDS} RERUN [ 50%]\n{ADDS} PASSED [ 50%]\n1 passed, 1 rerun in 0.1s\n");
    let runs = [
        ("lint", build('a', "", "SUCCESS")),
        ("test", build('b', COMPILE_ERROR, "FAILURE")),
        ("test", build('c', &flaky, "SUCCESS")),
        ("test", build('d', &pytest(&[], &[ADDS]), "SUCCESS")),
        ("test", build('e', &pytest(&[locked(ADDS)], &[]), "FAILURE")),
    ];
    for (number, (job, log)) in (1..).zip(runs) {
        sandbox.write(&format!("runs/{number}/{job}.log"), log);
    }
    let report = sandbox.json(&["--tests", "runs"]);
    assert_includes(&report, json!({"schema": 1, "problems": []}));
    let fields = [("runs[].name", "string"), ("tests[].history", "string")];
    assert_fields(&[&report], &fields);
    let newest = json!({"commit": "e".repeat(40), "base": false});
    assert_includes(&report["runs"][4], newest);

    let test = &report["tests"][0];
    assert_includes(test, json!({"id": ADDS, "job": "test"}));
    let statuses = ["absent", "unknown", "flaky", "passed", "failed"];
    assert_eq!(each(&test["runs"], "status"), statuses);
    assert_includes(&test["runs"][0], json!({"line": null, "signature": null}));
    assert_includes(&test["runs"][3], json!({"line": 5, "signature": null}));
    assert_fields(
        &[&test["runs"][4]],
        &[("line", "integer"), ("signature", "string")],
    );
}
