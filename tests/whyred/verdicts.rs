//! A log's verdict and its code, as its CI would state them.

use crate::json::{cause_in, job_in, string};
use crate::logs::{COMPILE_ERROR, MESSAGE, stamped};
use crate::support::Sandbox;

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

/// The history of a compile error in a run that is followed by a passing one. `log` is given a commit and the output.
fn history(log: impl Fn(&str, &str) -> String, commits: [char; 2]) -> String {
    let [first, second] = commits.map(|digit| digit.to_string().repeat(40));
    let sandbox = Sandbox::new();
    sandbox
        .write("1.log", log(&first, COMPILE_ERROR))
        .write("2.log", log(&second, ""));
    let report = sandbox.json(&["--as", "runs", "1.log", "2.log"]);
    assert_eq!(report["failures"][0]["message"], MESSAGE);
    assert!(
        first.starts_with(string(&report["runs"][0]["commit"])),
        "{}",
        report["runs"][0]["commit"]
    );
    string(&report["failures"][0]["history"]).to_owned()
}

#[test]
fn runs_are_of_the_same_code_only_if_every_checkout_agrees() {
    for log in [github_checkouts, azure_checkouts, jenkins_checkouts] {
        assert_eq!(history(log, ['a', 'b']), "fixed");
        assert_eq!(history(log, ['a', 'a']), "flaky");
    }
}

/// Each of these logs shows this commit before the one that it builds. It fails if it has any output.
const OTHER_COMMIT: &str = "eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee";

fn github_checkouts(commit: &str, output: &str) -> String {
    let mut log = "Current runner version: '2.0'\n".to_owned();
    for (inputs, commit) in [("  path: tools\n", OTHER_COMMIT), ("", commit)] {
        log += &format!("##[group]Run actions/checkout@v4\nwith:\n{inputs}##[endgroup]\n");
        log += &format!("[command]/usr/bin/git log -1 --format=%H\n{commit}\n");
    }
    log += &format!("##[group]Run make all\n##[endgroup]\n{output}");
    if !output.is_empty() {
        log += "##[error]Process completed with exit code 2.\n";
    }
    log += "Cleaning up orphan processes";
    stamped(1, &log)
}

fn azure_checkouts(commit: &str, output: &str) -> String {
    let mut log = "##[section]Starting: Checkout\n##[command]git reset --hard HEAD\n".to_owned();
    log += &format!("HEAD is now at {} Old\n", &OTHER_COMMIT[..7]);
    log += &format!("##[command]git checkout --force {commit}\n");
    log += &format!("HEAD is now at {} New\n", &commit[..7]);
    log += &format!("##[section]Finishing: Checkout\n##[section]Starting: Build\n{output}");
    if !output.is_empty() {
        log += "##[error]Bash exited with code '2'.\n";
    }
    log += "##[section]Finishing: Build";
    stamped(1, &log)
}

fn jenkins_checkouts(commit: &str, output: &str) -> String {
    let result = if output.is_empty() {
        "SUCCESS"
    } else {
        "FAILURE"
    };
    format!(
        "Started by timer\n\
         Checking out Revision {OTHER_COMMIT} (scripts)\n\
         Checking out Revision {commit} (main)\n\
         {output}Finished: {result}\n"
    )
}
