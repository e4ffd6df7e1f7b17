//! The base, the commit at which a failure began, and the versions that moved.

use serde_json::json;

use crate::json::each;
use crate::logs::claims::key_errors;
use crate::logs::{COMPILE_ERROR, LINK_ERROR, github};
use crate::support::{Sandbox, assert_has};

#[test]
fn every_report_puts_what_is_not_on_the_base_first_and_the_base_fails_no_check() {
    let sandbox = Sandbox::new();
    for (run, mac) in [("main", ""), ("topic", LINK_ERROR)] {
        let log = github("linux", 1, 'a', &[("make all", COMPILE_ERROR)]);
        sandbox.write(&format!("{run}/0_linux.txt"), log);
        let log = github("mac", 1, 'a', &[("make all", mac)]);
        sandbox.write(&format!("{run}/1_mac.txt"), log);
    }
    for format in ["text", "markdown", "quickfix"] {
        let out = sandbox
            .run(&["report", "--format", format, "--against", "main", "topic"])
            .out;
        assert!(
            out.rfind("ring_peak").unwrap() < out.find("also on the base").unwrap(),
            "{out}"
        );
    }
    let mut terminal = sandbox.terminal("exec $W --against main topic", 120, 30);
    terminal
        .shows("link: undefined reference to `ring_peak'  not on the base")
        .shows("the base ✗");
    terminal.keys("B").shows("It is not on the base.");

    let log = github("linux", 1, 'b', &[("make all", "")]);
    sandbox.write("green/0_linux.txt", log);
    let ran = sandbox.run(&["report", "--check", "--against", "topic", "green"]);
    assert_eq!(ran.status, 0);
    let complaint = sandbox.run(&["report", "--base", "topic"]).err;
    assert_has(&complaint, &["--against"]);
}

#[test]
fn a_streak_begins_after_the_last_pass_and_git_names_the_commits_between() {
    let sandbox = Sandbox::new();
    let git = sandbox.shell(
        "git init -q && for subject in one two three four five; do
             git -c user.name=test -c user.email=test@example.com \
                 commit -q --allow-empty -m $subject && git rev-parse HEAD
         done",
    );
    let made_up = ['a', 'b', 'c', 'd', 'e'].map(|digit| digit.to_string().repeat(40));
    let commits: Vec<&str> = if git.status == 0 {
        git.out.lines().collect()
    } else {
        made_up.iter().map(String::as_str).collect()
    };
    // The second run does not get as far as the tests.
    for (day, (commit, make, test)) in (1..).zip([
        (0, "", ""),
        (1, LINK_ERROR, ""),
        (3, "", COMPILE_ERROR),
        (4, "", COMPILE_ERROR),
    ]) {
        let log = github(
            "build",
            day,
            '0',
            &[("make all", make), ("make test", test)],
        );
        sandbox.write(
            &format!("run-{day}.log"),
            log.replace(&"0".repeat(40), commits[commit]),
        );
    }
    let report = sandbox.json(&["run-1.log", "run-2.log", "run-3.log", "run-4.log"]);
    assert_eq!(
        report["failures"][0]["since"],
        json!({"first_failed": commits[3], "last_passed": commits[0]})
    );
    let without_pass = sandbox.json(&["run-3.log", "run-4.log"]);
    assert_eq!(
        without_pass["failures"][0]["since"],
        json!({"first_failed": commits[3], "last_passed": null})
    );
    if git.status == 0 {
        let subjects = each(&report["failures"][0]["commits"], "subject");
        assert_eq!(subjects, ["two", "three", "four"]);
        let mut terminal = sandbox.terminal("exec $W run-?.log", 100, 30);
        terminal
            .shows("B is it mine")
            .keys("B")
            .shows(&format!("{} three", &commits[2][..7]));
    }
}

#[test]
fn a_finding_with_a_new_test_is_not_said_to_be_on_the_base() {
    for failing in [["adds", "pays"], ["pays", "adds"]] {
        let sandbox = Sandbox::new();
        sandbox.write("main.log", key_errors(&["adds"]));
        sandbox.write("topic.log", key_errors(&failing));
        let report = |format| {
            let inputs = ["--against", "main.log", "topic.log"];
            sandbox.run(&[&["report", "--format", format], &inputs[..]].concat())
        };
        let quickfix = report("quickfix").out;
        assert_has(&quickfix, &["KeyError", "(1 of 2 not on the base)"]);
        assert_has(&report("text").out, &["2 of 3 tests failed, for 1 reason"]);
        sandbox
            .terminal("exec $W --against main.log topic.log", 80, 24)
            .shows("cart.py:14  1 of 2 not on the base");
    }
}
