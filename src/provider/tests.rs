//! Each CI's log to jobs, steps and a verdict.

use crate::testing::json::{cause_in, job_in};
use crate::testing::logs::providers::{PROBE, assert_failed_in};
use crate::testing::logs::verdicts::{PASSED, passed_logs_and_verdicts};
use crate::testing::logs::{COMPILE_ERROR, chatter, stamped};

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
