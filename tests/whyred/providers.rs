//! Each CI's log and layout to jobs, steps and verdicts.

mod jenkins;
mod pages;

use serde_json::Value;

use crate::json::{cause, first_job, jobs};
use crate::logs::providers::{PROBE, assert_failed_in, github_log, steps};
use crate::logs::{COMPILE_ERROR, MESSAGE, chatter, stamped, zip};
use crate::support::Sandbox;

fn read(log: &str) -> Value {
    Sandbox::new().write("job.log", log).json(&["job.log"])
}

#[test]
fn github() {
    let log = github_log().replace("starting ./configure", PROBE.trim_end());
    assert_failed_in(
        &log,
        "Set up job passed, Run ./configure passed, Run make failed, Complete job passed",
    );
    let report = read(&log);
    let run = &report["runs"][0];
    let job = first_job(&report);
    assert_eq!(run["commit"], "a".repeat(40));
    assert_eq!(job["axes"][1]["value"], "c11");
    assert_eq!(job["steps"][1]["seconds"], 5.0);
}

#[test]
fn a_github_verdict_needs_more_than_an_annotation() {
    let status = |middle: &str, end: &str| {
        let log = format!(
            "Current runner version: '2'\n\
             ##[group]Run acme/setup@v1\n\
             ##[endgroup]\n\
             {middle}\n\
             ##[group]Run make all\n\
             ##[endgroup]\n\
             {end}"
        );
        read(&stamped(1, &log))["runs"][0]["status"].clone()
    };
    let end = "Cleaning up orphan processes";
    assert_eq!(
        status("##[error]a notice on stderr\nmore\nand more\ndone", end),
        "passed"
    );
    assert_eq!(status("##[error]no such version", end), "failed");
    assert_eq!(
        status("fine", "##[error]The operation was canceled."),
        "cancelled"
    );
    assert_eq!(status("fine", "cut off here"), "unknown");
}

/// Of a job whose one step has this command and header, and ends on this `##[error]`.
fn github_status(command: &str, header: &str, error: &str) -> Value {
    let log = format!(
        "Current runner version: '2'\n\
         ##[group]Run {command}\n\
         {header}\n\
         ##[endgroup]\n\
         ##[error]{error}\n\
         Cleaning up orphan processes"
    );
    read(&stamped(1, &log))["runs"][0]["status"].clone()
}

#[test]
fn a_github_script_that_is_only_a_path_is_told_from_an_action() {
    let status = |header| github_status("./ci/lint", header, "a line is too long");
    assert_eq!(status("./ci/lint\nshell: /usr/bin/bash -e {0}"), "passed");
    assert_eq!(status("with:\n  shell: bash"), "failed");
    assert_eq!(
        status("with:\n  config: quiet: true\nshell: bash"),
        "failed"
    );
}

#[test]
fn a_github_script_can_fail_with_no_exit_code() {
    for error in [
        "An error occurred trying to start process '/usr/bin/bash' with working directory '/a'.",
        "Unable to process file command 'output' successfully.",
        "Can't find 'action.yml', 'action.yaml' or 'Dockerfile' under '/a'.",
        "The template is not valid. ci.yml (Line: 9, Col: 14): Unexpected value ''",
    ] {
        for command in ["./ci/lint", "make lint"] {
            let header = format!("{command}\nshell: /usr/bin/bash -e {{0}}");
            assert_eq!(github_status(command, &header, error), "failed", "{error}");
        }
    }
}

#[test]
fn gh_run_view() {
    let rows = |job: &str, step: &str, text: &str| {
        stamped(1, text)
            .lines()
            .map(|line| format!("{job}\t{step}\t{line}\n"))
            .collect::<String>()
    };
    let failing = format!(
        "{}##[error]Process completed with exit code 2.",
        COMPILE_ERROR.replace("error:", "^[[31merror:^[[0m")
    );
    let log = rows("lint", "Check", "fine")
        + &rows("lint", "Complete job", "Cleaning up orphan processes")
        + &rows("build", "Compile", &failing);
    let report = read(&log);
    assert_eq!(jobs(&report, 0), ["lint passed", "build failed"]);
    assert_eq!(steps(&report["runs"][0]["jobs"][1]), "Compile failed");
    assert_eq!(cause(&report)["line"], 5);
}

#[test]
fn a_github_archive_reads_the_same_in_each_layout() {
    let whole = github_log();
    let lines: Vec<_> = whole.split_inclusive('\n').collect();
    let parts = [
        ("1_Set up job", 0..4),
        ("2_Configure", 4..9),
        ("4_Compile", 9..21),
        ("10_Complete job", 21..22),
    ];
    let parts = parts.map(|(name, range)| {
        (
            format!("build (linux, c11)/{name}.txt"),
            lines[range].concat(),
        )
    });
    let parts: Vec<_> = parts
        .iter()
        .map(|(name, text)| (name.as_str(), text.as_bytes()))
        .collect();
    let skipped = stamped(1, "Evaluating deploy.if\nResult: false");
    let rest = [
        ("0_build (linux, c11).txt", whole.as_bytes()),
        ("deploy/system.txt", skipped.as_bytes()),
    ];

    let sandbox = Sandbox::new();
    for members in [
        [&parts[..], &rest[..]].concat(),
        [&parts[..], &rest[1..]].concat(),
    ] {
        let report = sandbox.write("logs.zip", zip(&members)).json(&["logs.zip"]);
        let mut listed = jobs(&report, 0);
        let index_of_build = listed
            .iter()
            .position(|job| job.starts_with("build"))
            .unwrap();
        listed.sort();
        assert_eq!(listed, ["build (linux, c11) failed", "deploy skipped"]);
        assert_eq!(
            steps(&report["runs"][0]["jobs"][index_of_build]),
            "Set up job passed, Configure passed, Compile failed, Complete job passed"
        );
        assert_eq!(cause(&report)["message"], MESSAGE);
    }
}

#[test]
fn azure() {
    let step = |name: &str, text: &str| {
        format!("##[section]Starting: {name}\n{text}##[section]Finishing: {name}\n")
    };
    let inner = step("Initialize job", PROBE)
        + &step(
            "Compile",
            &format!("{COMPILE_ERROR}##[error]Bash exited with code '2'.\n"),
        );
    let log = stamped(1, &step("Linux", &inner));
    assert_failed_in(&log, "Initialize job passed, Compile failed");

    let twin = stamped(1, "##[section]Starting: Prepare job Linux");
    let members = [
        ("1_Linux.txt", log.as_bytes()),
        ("1_Linux (1).txt", twin.as_bytes()),
        ("Linux/1_Initialize job.txt", log.as_bytes()),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("logs.zip", zip(&members));
    assert_eq!(jobs(&sandbox.json(&["logs.zip"]), 0), ["Linux failed"]);
}

#[test]
fn gitlab_with_and_without_timestamps() {
    let log = format!(
        "Running with gitlab-runner 18.7.0\n\
         section_start:100:step_script\r\x1b[0KExecuting\n\
         \x1b[32;1m$ ./configure\x1b[0;m\n\
         {PROBE}\x1b[32;1m$ make\x1b[0;m\n\
         {COMPILE_ERROR}section_end:160:step_script\r\x1b[0K\
         section_start:160:after_script\r\x1b[0KAfter\n\
         section_end:161:after_script\r\x1b[0K\x1b[31;1mERROR: Job failed: exit code 2\n"
    );
    let timed: String = log
        .split_inclusive('\n')
        .map(|line| format!("2026-03-01T10:00:00.123456Z 01O {line}"))
        .collect();
    let from_editor = log.replace('\r', "\n");
    for log in [&log, &timed, &from_editor] {
        assert_failed_in(
            log,
            "step_script failed [./configure passed, make failed], after_script passed",
        );
    }
    assert_eq!(
        read(&log)["runs"][0]["jobs"][0]["steps"][0]["seconds"],
        60.0
    );
}

/// A passed GitLab job that prints `output`.
fn passed_gitlab_log(output: &str) -> String {
    format!(
        "Running with gitlab-runner 18.7.0\nsection_start:100:step_script\r\x1b[0KExecuting\n\
         \x1b[32;1m$ make\x1b[0;m\n{output}\nsection_end:160:step_script\r\x1b[0K\nJob succeeded\n"
    )
}

#[track_caller]
fn assert_passed_with(log: &str, wanted_steps: &str) {
    let report = read(log);
    assert_eq!(jobs(&report, 0), ["job passed"]);
    assert_eq!(steps(first_job(&report)), wanted_steps);
}

#[test]
fn a_gitlab_log_reads_the_same_at_any_length() {
    // A wrapper's output puts the runner's first line 45 kB down.
    let preamble = chatter(2700);
    for lines in [5000, 30_000] {
        let log = preamble.clone() + &passed_gitlab_log(&chatter(lines));
        assert_passed_with(&log, "step_script passed [make passed]");
    }
}

#[test]
fn a_passed_job_may_print_a_line_of_another_ci() {
    let lines = [
        "##[section]Starting: Build",
        "Current runner version: '2.0'",
        "##[error]Process completed with exit code 1.",
        "Finished: FAILURE",
        "travis_fold:start:install",
        "@@@BUILD_STEP compile@@@",
    ];
    for line in lines {
        assert_passed_with(&passed_gitlab_log(line), "step_script passed [make passed]");
    }
}

#[test]
fn a_commit_message_may_quote_a_buildbot_mail() {
    let message = "Commit message: \"The Buildbot has detected a new failure on builder x\"";
    assert_passed_with(
        &passed_gitlab_log(message),
        "step_script passed [make passed]",
    );
    assert_passed_with(
        &format!("Started by timer\n{message}\nFinished: SUCCESS\n"),
        "",
    );
    assert_passed_with(&format!("{message}\nFinished: SUCCESS\n"), "");
}
