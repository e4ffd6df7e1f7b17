//! Each CI's log to jobs, steps and a verdict.

use serde_json::Value;

use crate::testing::diagnosed;
use crate::testing::json::{cause, cause_in, first_job, job_in, jobs};
use crate::testing::logs::providers::{PROBE, assert_failed_in, github_log, steps};
use crate::testing::logs::verdicts::{PASSED, passed_logs_and_verdicts};
use crate::testing::logs::{COMPILE_ERROR, chatter, stamped};

/// The JSON report on a log whose job is named `job`.
fn read(log: &str) -> Value {
    diagnosed(&[("job.log", log)]).json()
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

#[test]
fn jenkins_stages() {
    let stage = |name: &str, text: &str| {
        format!(
            "[Pipeline] stage\n\
             \x1b[8mha:AAAA\x1b[0m[Pipeline] {{ ({name})\n\
             {text}[Pipeline] }}\n\
             [Pipeline] // stage\n"
        )
    };
    let skipped = "Stage \"Test\" skipped due to earlier failure(s)\n";
    let log = stage("Probe", PROBE)
        + &stage("Build", COMPILE_ERROR)
        + &stage("Test", skipped)
        + "ERROR: script returned exit code 2\nFinished: FAILURE\n";
    assert_failed_in(&log, "Probe passed, Build failed, Test skipped");
    let checkouts = "\
        Loading library tools@main\n\
        Checking out Revision aaaaaaa (main)\n\
        Checking out Revision bbbbbbb (main)\n";
    assert_eq!(
        read(&(checkouts.to_owned() + &log))["runs"][0]["commit"],
        "bbbbbbb"
    );
}

#[test]
fn jenkins_branches_skipped_for_an_earlier_failure_did_not_fail() {
    let log = format!(
        "[Pipeline] stage\n[Pipeline] {{ (Build)\n{COMPILE_ERROR}[Pipeline] }}\n[Pipeline] // stage\n\
         [Pipeline] stage\n[Pipeline] {{ (Test)\n\
         Stage \"Test\" skipped due to earlier failure(s)\n\
         [Pipeline] parallel\n[Pipeline] {{ (Branch: Unit)\n\
         [Pipeline] stage\n[Pipeline] {{ (Unit)\n\
         Stage \"Unit\" skipped due to earlier failure(s)\n\
         [Pipeline] }}\n[Pipeline] // stage\n[Pipeline] }}\n\
         Failed in branch Unit\n\
         [Pipeline] // parallel\n[Pipeline] }}\n[Pipeline] // stage\n\
         ERROR: script returned exit code 2\nFinished: FAILURE\n"
    );
    assert_failed_in(&log, "Build failed, Test skipped");
    assert_eq!(jobs(&read(&log), 0)[1], "Unit skipped");
}

#[test]
fn travis() {
    let step = |command: &str, text: &str, code| {
        format!(
            "travis_time:start:1\r\x1b[0K$ {command}\n\
             {text}travis_time:end:1:start=1000000000,finish=3000000000,duration=2\r\x1b[0K\n\
             The command \"{command}\" exited with {code}.\n"
        )
    };
    assert_failed_in(
        &(step("./configure", PROBE, 0)
            + &step("make", COMPILE_ERROR, 2)
            + "Done. Your build exited with 1.\n"),
        "./configure passed, make failed",
    );
}

#[test]
fn buildkite_and_buildbot() {
    let log = format!(
        "~~~ Preparing working directory\n\
         {PROBE}--- Compile\n\
         --- a/ring.c\n\
         {COMPILE_ERROR}🚨 Error: The command exited with status 2\n"
    );
    let log: String = log
        .lines()
        .map(|line| format!("\x1b_bk;t=1772359200000\x07{line}\r\n"))
        .collect();
    assert_failed_in(&log, "Preparing working directory passed, Compile failed");
    let log = format!(
        "@@@BUILD_STEP probe@@@\n{PROBE}@@@BUILD_STEP compile@@@\n{COMPILE_ERROR}@@@STEP_FAILURE@@@\n"
    );
    assert_failed_in(&log, "probe passed, compile failed");
}

#[test]
fn a_verdict_that_the_build_goes_on_after_is_none() {
    for quoted in passed_logs_and_verdicts() {
        let log = format!("{quoted}~~~ Running commands\n{}", chatter(30));
        assert_eq!(job_in(&log)["status"], "unknown", "{quoted}");
    }
    for verdict in ["Finished: SUCCESS", "program finished with exit code 1"] {
        let log = format!("./ask-ci\n{verdict}\n{}", chatter(30));
        assert_eq!(job_in(&log)["status"], "unknown", "{verdict}");
    }
    assert_eq!(
        job_in("Finished: SUCCESS\ncc -c a.c\n")["status"],
        "unknown"
    );
}

#[test]
fn a_few_trailing_lines_leave_a_verdict_standing() {
    for log in PASSED {
        for trailing in [0, 5] {
            let log = format!("{log}\n{}\n", chatter(trailing));
            assert_eq!(job_in(&log)["status"], "passed", "{log}");
        }
    }
    let orphans = "Terminate orphan process: pid (24) (java)\n".repeat(40);
    let hook = chatter(2000) + "Error response from daemon: No such container: db\n";
    for log in [
        format!("{}{orphans}", PASSED[5]),
        format!("{}{hook}", PASSED[4]),
        format!("Started by timer\n{COMPILE_ERROR}Finished: SUCCESS\n\n"),
        "+ make\nFinished: SUCCESS\n".to_owned(),
        "+ make\nprogram finished with exit code 0\nelapsedTime=1.5\n".to_owned(),
    ] {
        assert_eq!(job_in(&log)["status"], "passed", "{log}");
    }
}

fn buildkite(lines: &str) -> String {
    format!(
        "~~~ Preparing working directory\n\
         $ git fetch\n\
         ~~~ Running repository post-checkout hook\n\
         {lines}\n\
         ^^^ +++\n\
         ~~~ Running agent pre-exit hook\n\
         bye\n"
    )
}

#[test]
fn a_buildkite_job_fails_with_any_of_its_phases() {
    let hook = buildkite(
        "hook: line 2: nvm: command not found\n\
         🚨 Error: the repository post-checkout hook exited with status 127",
    );
    assert_eq!(cause_in(&hook)["line"], 4);
    assert_eq!(job_in(&hook)["steps"][1]["status"], "failed");
    assert_eq!(
        cause_in(&buildkite("🚨 Error: uploading artifacts: no such bucket"))["message"],
        "uploading artifacts: no such bucket"
    );
    assert_eq!(
        job_in(&buildkite(
            "🚨 Error: Failed to remove \"/builds/shop\" (busy)"
        ))["status"],
        "passed"
    );
}

#[test]
fn a_jenkins_build_that_nobody_stopped_has_failed() {
    let aborted = |lines: &str| {
        format!(
            "Started by timer\n[shop] $ /bin/sh -xe run.sh\n+ make check\n{lines}\nFinished: ABORTED\n"
        )
    };
    for (lines, kind) in [
        (
            "Build timed out (after 5 minutes). Marking the build as aborted.",
            "timeout",
        ),
        (
            "Cancelling nested steps due to timeout\nTimeout has been exceeded",
            "timeout",
        ),
        ("Timeout waiting for agent to come back", "infrastructure"),
    ] {
        assert_eq!(cause_in(&aborted(lines))["kind"], kind, "{lines}");
    }
    assert_eq!(
        job_in(&aborted("Aborted by admin\nAgent was removed"))["status"],
        "cancelled"
    );
}

#[test]
fn an_action_s_failed_process_fails_its_step_whatever_it_prints_on_its_way_out() {
    let log = format!(
        "Current runner version: '2.0'\n##[group]Run example/emulator@v2\nwith:\n##[endgroup]\n\
         sh: 1: retry: not found\n##[error]The process '/usr/bin/sh' failed with exit code 127\n{}\
         ##[group]Run ls\nls\nshell: bash\n##[endgroup]\nCleaning up orphan processes\n",
        "stopping the emulator\n".repeat(12)
    );
    assert_eq!(cause_in(&stamped(1, &log))["message"], "retry: not found");
}
