//! Runs that version 0.1 recorded, in format 1, open whole.

use std::fs;

use serde_json::json;

use crate::json::{all_jobs, cause, each, jobs, place};
use crate::support::{RECORDED_RUNS, Sandbox, assert_has, project};

const COMMIT: &str = "6d98dbf0386b0652050c9554ce74fcf4e903dc94";

/// A sandbox with two recorded runs each of `make`, `./ring_test` and `./soak`, the most recent first.
fn with_recorded_runs() -> Sandbox {
    let sandbox = Sandbox::new();
    let directory = sandbox.path("").canonicalize().unwrap();
    for entry in fs::read_dir(project("tests/fixtures/recorded-format-1")).unwrap() {
        let entry = entry.unwrap();
        let folder = format!("{RECORDED_RUNS}/{}", entry.file_name().display());
        let record = fs::read_to_string(entry.path().join("run.json")).unwrap();
        let record = record.replace("/tmp/ring", &directory.to_string_lossy());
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
    let record: serde_json::Value = serde_json::from_slice(&record).unwrap();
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
    for (field, value) in wanted.as_object().unwrap() {
        assert_eq!(record.get(field), Some(value), "{field}");
    }
    for field in ["started", "finished"] {
        let time = record[field].as_str().unwrap();
        assert!(time.parse::<jiff::Timestamp>().is_ok(), "{time}");
    }
}
