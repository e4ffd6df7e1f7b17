//! `--job`, `--run`, `--exit-status` and `--recorded all`.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_has, assert_lacks, project};

fn jobs(report: &Value) -> Vec<String> {
    let runs = report["runs"].as_array().unwrap().iter();
    let jobs = runs.flat_map(|run| run["jobs"].as_array().unwrap());
    jobs.map(|job| {
        format!(
            "{} {}",
            job["name"].as_str().unwrap(),
            job["status"].as_str().unwrap()
        )
    })
    .collect()
}

#[test]
fn a_report_and_its_status_tell_only_of_the_chosen_jobs_and_run() {
    let sandbox = Sandbox::new();
    let runs = project("assets/demo/runs");
    let of_clang = sandbox.json(&[&runs, "--job", "clang, release"]);
    assert_eq!(jobs(&of_clang).len(), 4);
    assert_eq!(of_clang["failures"][0]["history"], "flaky");
    assert_eq!(of_clang["failures"].as_array().unwrap().len(), 1);

    for run in ["2", "#2", "run-2"] {
        let report = sandbox.json(&[&runs, "--run", run, "--job", "clang"]);
        assert_eq!(
            jobs(&report),
            [
                "build (clang, debug) passed",
                "build (clang, release) failed"
            ]
        );
    }
    let status = |args: &[&str]| {
        sandbox
            .run(&[&["report", "--check", &runs], args].concat())
            .status
    };
    assert_eq!(status(&["--job", "clang"]), 0);
    assert_eq!(status(&["--job", "clang", "--job", "gcc, debug"]), 1);
    assert_eq!(
        (status(&["--run", "3"]), status(&["--run", "last"])),
        (0, 1)
    );

    for (args, why) in [
        (["--job", "msvc"], "the jobs are: build (gcc, debug); "),
        (["--run", "5"], "are: 4; 3; 2; 1"),
    ] {
        for command in [&["report"][..], &["show"], &["grep", "x"]] {
            let ran = sandbox.run(&[command, &[&runs], &args].concat());
            assert_eq!((ran.status, &*ran.out), (2, ""));
            assert_has(&ran.err, &[why]);
        }
    }
}

#[test]
fn a_run_goes_by_the_number_that_reports_show_and_keeps_its_passing_run() {
    let sandbox = Sandbox::new();
    let noise = "error: cannot reach the cache\n";
    sandbox.write(
        "logs/build-41.log",
        format!("{noise}BUILD SUCCESS\nFinished: SUCCESS\n"),
    );
    sandbox.write(
        "logs/build-42.log",
        format!("{noise}fatal: no such tag\nFinished: FAILURE\n"),
    );
    let job = |args: &[&str]| {
        let report = sandbox.json(args);
        report["runs"].as_array().unwrap().last().unwrap()["jobs"][0]["findings"].clone()
    };
    assert_eq!(job(&["logs", "--run", "42"]), job(&["logs"]));
    assert_has(
        &sandbox.run(&["report", "logs", "--run", "2"]).err,
        &["42; 41"],
    );
}

#[test]
fn grep_leaves_out_the_other_jobs_of_the_same_log() {
    let sandbox = Sandbox::new();
    let line = |job| format!("{job}\tBuild\t2026-01-01T00:00:00.0000000Z hello from {job}\n");
    sandbox.write(
        "gh.log",
        ["linux", "linux", "mac", "mac"].map(line).concat(),
    );
    let found = sandbox
        .run(&["grep", "hello", "gh.log", "--job", "mac"])
        .out;
    assert_eq!(found, "3:hello from mac\n4:hello from mac\n");
}

#[test]
fn an_exit_status_is_the_verdict_of_a_saved_log() {
    let sandbox = Sandbox::new();
    sandbox.write("quiet.log", "deploying\nthe bucket is full\n");
    sandbox.write(
        "noisy.log",
        "a.c:1:1: error: no such type\nmake: [a.o] Error 1\n",
    );
    let verdict = |status: &str, log: &str| {
        let ran = sandbox.run(&[
            "report",
            "--check",
            "--format",
            "json",
            "--exit-status",
            status,
            log,
        ]);
        let job = &ran.json()["runs"][0]["jobs"][0];
        json!([
            ran.status,
            job["status"],
            job["status_from"],
            ran.json()["failures"].as_array().unwrap().len()
        ])
    };
    assert_eq!(verdict("3", "quiet.log"), json!([1, "failed", "exit", 1]));
    assert_eq!(verdict("-1073741819", "quiet.log")[1], "failed");
    assert_eq!(verdict("0", "noisy.log"), json!([0, "passed", "exit", 0]));

    let ran = sandbox.shell("cat quiet.log | $W report --exit-status 3 --against noisy.log");
    assert_has(&ran.out, &["the bucket is full"]);
    let ran = sandbox.run(&["report", "--exit-status", "1", "quiet.log", "noisy.log"]);
    assert_eq!(ran.status, 2);
    assert_has(&ran.err, &["the input has 2 jobs"]);
}

#[test]
fn all_recorded_commands_are_the_jobs_of_one_run() {
    let sandbox = Sandbox::new();
    assert_has(
        &sandbox.run(&["report", "--recorded", "all"]).err,
        &["no command is recorded"],
    );
    let fails = |name| format!("seq 20000; echo '{name}.c:1:1: error: no {name}'; exit 1");
    sandbox
        .write("lint", fails("style"))
        .write("build", fails("type"))
        .write("test", fails("test"));
    sandbox.shell("for step in lint build test; do $W run -q -- sh $step; done; echo > lint; $W run -q -- sh lint");
    sandbox.shell("mkdir other; cd other; $W run -- false");

    let report = sandbox.json(&["--recorded", "all"]);
    assert_eq!(
        jobs(&report),
        ["sh build failed", "sh test failed", "sh lint passed"]
    );
    assert_eq!(report["runs"].as_array().unwrap().len(), 1);
    let ran = sandbox.run(&[
        "report",
        "--recorded",
        "all",
        "--check",
        "--format",
        "markdown",
    ]);
    assert_eq!(ran.status, 1);
    assert_has(
        &ran.out,
        &["type.c:1:1: error: no type", "test.c:1:1: error: no test"],
    );
    assert_lacks(&ran.out, &["no style"]);
    sandbox
        .terminal("$W --recorded all", 120, 30)
        .shows("type.c:1:1: error: no type");
}
