//! Runs that versions 0.1 and 0.2 recorded, in formats 1 and 2, open whole.

use std::fs;

use serde_json::{Value, json};

use super::json_fields::assert_includes;
use crate::json::{all_jobs, cause, each, jobs, place};
use crate::support::waiting::eventually;
use crate::support::{RECORDED_RUNS, Sandbox, assert_has, project};

const COMMIT: &str = "6d98dbf0386b0652050c9554ce74fcf4e903dc94";

/// A sandbox with two recorded runs each of `make`, `./ring_test` and `./soak`, the most recent first.
fn with_recorded_runs() -> Sandbox {
    with_fixture("recorded-format-1", "/tmp/ring")
}

/// A sandbox with a run of `pytest -v` in which two tests failed, and a partial one after an edit had fixed one.
fn with_partial_run() -> Sandbox {
    with_fixture("recorded-format-2", "/home/dev/shop")
}

/// A sandbox with a fixture's runs, as if they had run there and not in `recorded_in`.
fn with_fixture(name: &str, recorded_in: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let directory = sandbox.path("").canonicalize().unwrap();
    for entry in fs::read_dir(project(&format!("tests/fixtures/{name}"))).unwrap() {
        let entry = entry.unwrap();
        let folder = format!("{RECORDED_RUNS}/{}", entry.file_name().display());
        let record = fs::read_to_string(entry.path().join("run.json")).unwrap();
        let record = record.replace(recorded_in, &directory.to_string_lossy());
        let log = fs::read(entry.path().join("log")).unwrap();
        sandbox.write(&format!("{folder}/run.json"), record);
        sandbox.write(&format!("{folder}/log"), log);
    }
    sandbox
}

#[test]
fn a_run_keeps_its_command_status_commit_time_and_cause() {
    let report = with_recorded_runs().json(&[]);
    assert_eq!(jobs(&report, 0), ["make CC=gcc failed"]);
    assert_eq!(jobs(&report, 1), ["make CC=gcc passed"]);
    assert_eq!(each(&report["runs"], "commit"), [COMMIT, COMMIT]);
    let jobs = all_jobs(&report);
    assert_eq!(jobs[0]["status_from"], "exit");
    assert_eq!(jobs[0]["seconds"], 0.223);
    assert_eq!(jobs[1]["seconds"], 2.5);
    assert_eq!(place(cause(&report)), "stats.c:4");
    assert_eq!(report["problems"], json!([]));
}

#[test]
fn the_checksum_of_the_changes_tells_fixed_from_flaky() {
    let sandbox = with_recorded_runs();
    let edited = sandbox.json(&["--recorded", "1"]);
    assert_eq!(each(&edited["failures"], "history"), ["fixed"]);
    let unchanged = sandbox.json(&["--recorded", "2"]);
    assert_eq!(each(&unchanged["failures"], "history"), ["flaky"]);
}

#[test]
fn an_interrupted_run_is_cancelled_and_a_killed_one_failed() {
    let report = with_recorded_runs().json(&["--recorded", "3"]);
    assert_eq!(jobs(&report, 0), ["sh -c './soak --all' cancelled"]);
    assert_eq!(jobs(&report, 1), ["sh -c './soak --all' failed"]);
    assert!(report["runs"][0]["commit"].is_null());
}

#[test]
fn every_line_can_be_searched_and_viewed() {
    let sandbox = with_recorded_runs();
    for (command, lines_in_each_run) in [("1", "8\n1\n"), ("2", "3\n3\n"), ("3", "1\n2\n")] {
        let counts = sandbox.run(&["grep", "--recorded", command, "-hc", "."]);
        assert_eq!(counts.out, lines_in_each_run);
    }
    let mut terminal = sandbox.terminal("exec $W", 120, 30);
    terminal.shows("comparison of unsigned expression");
}

#[test]
fn they_are_listed_joined_by_new_runs_and_cleared() {
    let sandbox = with_recorded_runs();
    let listed = sandbox.run(&["runs"]).out;
    assert_has(&listed, &["make CC=gcc", "./ring_test", "./soak --all"]);

    sandbox.write("ring_test", "#!/bin/sh\n");
    sandbox.shell("chmod +x ring_test; $W run -- ./ring_test");
    let listed = sandbox.run(&["runs"]).out;
    let line = listed.lines().find(|line| line.contains("./ring_test"));
    assert_has(line.unwrap(), &["3 runs"]);

    sandbox.run(&["runs", "--clear"]);
    assert_eq!(sandbox.entries(RECORDED_RUNS).len(), 0);
}

#[test]
fn a_new_run_is_written_with_the_fields_of_format_1() {
    let sandbox = Sandbox::new();
    sandbox.run(&["run", "--", "sh", "-c", "echo built; exit 3"]);
    let folder = &sandbox.entries(RECORDED_RUNS)[0];
    assert_eq!(fs::read_to_string(folder.join("log")).unwrap(), "built\n");

    let record = fs::read(folder.join("run.json")).unwrap();
    let record: Value = serde_json::from_slice(&record).unwrap();
    let directory = sandbox.path("").canonicalize().unwrap();
    let wanted = json!({
        "format": 1,
        "directory": directory,
        "command": ["sh", "-c", "echo built; exit 3"],
        "status": 3,
        "interrupted": false,
        "commit": null,
        "changes": null,
    });
    assert_includes(&record, wanted);
    for field in ["started", "finished"] {
        let time = record[field].as_str().unwrap();
        assert!(time.parse::<jiff::Timestamp>().is_ok(), "{time}");
    }
}

#[test]
fn a_partial_run_keeps_its_command_status_commit_time_and_tests() {
    let report = with_partial_run().json(&[]);
    assert_eq!(each(&report["runs"], "partial"), [false, true]);
    let commit = "049d8a64e8649348262e1db0c85f14160672dffc";
    assert_eq!(each(&report["runs"], "commit"), [commit, commit]);
    let wanted = json!({
        "name": "pytest -v", "status": "failed", "status_from": "exit", "seconds": 0.281,
        "tests": {"passed": 1, "failed": 1},
    });
    let job = all_jobs(&report)[1];
    assert_includes(job, wanted);
    assert_eq!(place(&job["findings"][0]), "test_cart.py:13");
    assert_eq!(report["problems"], json!([]));
}

#[test]
fn a_partial_run_clears_the_test_that_passed_in_it() {
    let sandbox = with_partial_run();
    let tests = &sandbox.json(&["--tests"])["tests"];
    let ids = ["test_cart.py::test_count", "test_cart.py::test_eur"];
    assert_eq!(each(tests, "id"), ids);
    assert_eq!(each(tests, "history"), ["persistent", "fixed"]);
    assert_eq!(each(&tests[1]["runs"], "status"), ["failed", "passed"]);
    assert_eq!(sandbox.run(&["report", "--check"]).status, 1);
}

#[test]
fn a_partial_run_is_searched_viewed_listed_and_cleared() {
    let sandbox = with_partial_run();
    assert_eq!(sandbox.run(&["grep", "-hc", "."]).out, "32\n18\n");
    let mut terminal = sandbox.terminal("exec $W", 120, 40);
    terminal.shows("1 failed, 1 passed in 0.06s");
    assert_eq!(terminal.keys("q").status(), 0);
    assert_has(&sandbox.run(&["runs"]).out, &["pytest -v", "2 runs"]);
    sandbox.run(&["runs", "--clear"]);
    assert_eq!(sandbox.entries(RECORDED_RUNS).len(), 0);
}

#[test]
fn a_new_partial_run_is_written_with_the_fields_of_format_2() {
    let sandbox = Sandbox::new();
    let program = "#!/bin/sh\n\
                   echo 'FAILED t.py::test_adds - KeyError: 1'\n\
                   echo '=== 1 failed in 0.1s ==='; exit 1\n";
    sandbox.write("pytest", program).write("t.py", "");
    let mut terminal = sandbox.terminal("chmod +x pytest; exec $W run -- ./pytest", 120, 30);
    terminal.shows("Ctrl-r").keys("\x12");

    let partial_record = || {
        let folders = sandbox.entries(RECORDED_RUNS);
        let texts = folders
            .iter()
            .flat_map(|folder| fs::read(folder.join("run.json")));
        let mut records = texts.flat_map(|text| serde_json::from_slice::<Value>(&text));
        records.find(|record| record["format"] == 2)
    };
    assert!(eventually(|| partial_record().is_some()));
    let wanted = json!({
        "command": ["./pytest"],
        "status": 1,
        "partial": {"command": ["./pytest", "t.py::test_adds"], "tests": ["t.py::test_adds"]},
    });
    assert_includes(&partial_record().unwrap(), wanted);
}
