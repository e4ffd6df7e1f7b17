//! Claims about the base and earlier runs, with folders, git, each format and the explorer.

use serde_json::json;

use crate::json::{each, string};
use crate::logs::claims::{key_errors, pytest};
use crate::logs::{COMPILE_ERROR, LINK_ERROR, build, github};
use crate::support::{Sandbox, assert_has, assert_lacks};

fn against(base: &str, topic: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.log", base).write("pr.log", topic);
    sandbox
}

#[test]
fn each_test_of_one_finding_is_compared_and_shown_with_its_own_values() {
    let old = ("test_old", "assert 404 == 200");
    let new = ("test_new", "assert 500 == 200");
    let both_old = pytest(&[old, ("test_new", old.1)], "2 failed");
    for base in [pytest(&[old], "1 failed"), both_old] {
        let sandbox = against(&base, &pytest(&[old, new], "2 failed"));
        let inputs = ["--against", "main.log", "pr.log"];
        let failures = sandbox.json(&inputs)["failures"].clone();
        assert_eq!(
            each(&failures, "message"),
            ["test_new: assert 500 == 200", "test_old: assert 404 == 200"]
        );
        assert_ne!(failures[0]["on_base"], true);
        assert_eq!(failures[1]["on_base"], true);

        let report = |format| sandbox.run(&[&["report", "--format", format], &inputs[..]].concat());
        let text = report("text").out;
        let (of_new, of_old) = text.split_once("test_old: assert").unwrap();
        assert_has(of_new, &["got  500", "t.py::test_new"]);
        assert_has(of_old, &["got  404", "redo pytest t.py::test_old"]);
        let quickfix = report("quickfix").out;
        assert_has(
            &quickfix,
            &["test_new: assert 500", "redo: pytest t.py::test_new"],
        );
        assert_lacks(&quickfix, &["test_old"]);
        sandbox
            .terminal("exec $W --against main.log pr.log", 100, 30)
            .shows("test: test_new: assert 500 == 200")
            .shows("redo pytest t.py::test_new");
    }
}

#[test]
fn no_range_is_blamed_for_a_failure_that_began_at_two_times() {
    for (mac_began, last_passed) in [(2, json!("1".repeat(40))), (4, json!(null))] {
        let sandbox = Sandbox::new();
        for (run, commit) in (1..=4).zip('1'..) {
            for (job, began) in [("linux", 2), ("mac", mac_began)] {
                let log = match run >= began {
                    true => build(commit, COMPILE_ERROR, "FAILURE"),
                    false => build(commit, "", "SUCCESS"),
                };
                sandbox.write(&format!("runs/{run}/{job}.log"), log);
            }
        }
        let since = sandbox.json(&["runs"])["failures"][0]["since"].clone();
        assert_eq!(
            since,
            json!({"first_failed": "2".repeat(40), "last_passed": last_passed})
        );
    }
}

/// The report of the second of two runs of a command that prints `first` and then `second`, and fails if that has
/// an error. `between` is run between them, in a checkout that ignores `.env`.
fn second_local_run(first: &str, between: &str, second: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("../first", first).write("../second", second);
    sandbox
        .write(".gitignore", ".env\n")
        .write(".env", "MODE=a\n");
    let run = "$W run -- sh -c 'cat ../output; ! grep -qiE \"error|failed\" ../output'";
    let ran = sandbox.shell(&format!(
        "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm t || exit 9
         cp ../first ../output; {run} > /dev/null 2>&1
         {between}
         cp ../second ../output; {run} 2>&1"
    ));
    assert_ne!(ran.status, 9, "{}", ran.err);
    ran.out
}

#[test]
fn a_local_run_is_flaky_only_if_nothing_is_known_to_differ() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let failed = pytest(&[("test_a", "assert 404 == 200")], "1 failed");
    let lacks_module = failed.replace(
        "assert 404 == 200",
        "ModuleNotFoundError: No module named 'yaml'",
    );
    let passed = pytest(&[], "1 passed");
    for (first, between, wanted) in [
        (&failed, "true", "1 flaky"),
        (&failed, "echo MODE=b > .env", "1 fixed"),
        (&failed, "export CFLAGS=-DX", "1 fixed"),
        (&lacks_module, "true", "1 fixed"),
    ] {
        let report = second_local_run(first, between, &passed);
        assert_has(&report, &[&format!("since the last run: {wanted}\n")]);
    }
}

#[test]
fn a_test_that_no_longer_runs_is_gone() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let stop = "!!!!! stopping after 1 failures !!!!!\n=== 1 failed";
    let failed =
        pytest(&[("test_a", "assert 404 == 200")], "1 failed").replace("=== 1 failed", stop);
    let not_collected = "_____ ERROR collecting t.py _____\nE   SyntaxError: invalid syntax\n\
        === short test summary info ===\nERROR t.py\n\
        !!!!! Interrupted: 1 error during collection !!!!!\n=== 1 error in 0.1s ===\n";
    let skipped = pytest(&[], "1 passed, 1 skipped");
    for (second, wanted) in [(not_collected, "1 gone, 1 new"), (&skipped, "1 gone")] {
        let report = second_local_run(&failed, "echo edit > t.py", second);
        assert_has(&report, &[&format!("since the last run: {wanted}\n")]);
        assert_lacks(&report, &["fixed"]);
    }
}

#[test]
fn explain_gives_the_evidence_for_each_claim() {
    let failed = pytest(&[("test_a", "assert 404 == 200")], "1 failed");
    let passed = "t.py::test_a PASSED [100%]\n=== 1 passed in 0.1s ===\n";
    let sandbox = Sandbox::new();
    sandbox
        .write("main.log", build('0', &failed, "FAILURE"))
        .write("try1.log", build('a', &failed, "FAILURE"))
        .write("try2.log", build('b', passed, "SUCCESS"));
    let inputs = ["--explain", "--against", "main.log", "try1.log", "try2.log"];
    let text = sandbox.run(&[&["report"], &inputs[..]].concat()).out;
    assert_has(
        &text,
        &[
            "try: its CI's verdict",
            "run 2, line 5: the test passed",
            "line 10: it has the same error",
        ],
    );
    let evidence = sandbox.json(&inputs)["failures"][0]["evidence"].clone();
    assert_eq!(
        evidence[1],
        json!({"claim": "history", "run": 2, "job_index": 0, "source": "try2.log", "line": 5, "shows": "the test passed"})
    );
    assert!(
        sandbox.json(&inputs[1..])["failures"][0]
            .get("evidence")
            .is_none()
    );
}

#[test]
fn a_test_that_fails_in_another_way_after_each_local_edit_is_not_intermittent() {
    if !Sandbox::new().has_program("git") {
        return;
    }
    let checkout = "touch output && git init -q && git add . && \
                    git -c user.name=t -c user.email=t@example.com commit -qm t";
    for (setup, values, wanted) in [
        (checkout, [1, 2, 3], "1 fixed"),
        (checkout, [1, 1, 1], "1 intermittent"),
        ("true", [1, 2, 3], "1 intermittent"),
    ] {
        let sandbox = Sandbox::new();
        assert_eq!(sandbox.shell(setup).status, 0);
        let mut report = String::new();
        for value in values {
            let fails = pytest(&[("test_a", &format!("assert {value} == 200"))], "1 failed");
            for output in [fails, pytest(&[], "1 passed")] {
                sandbox.write("output", output);
                let command = "cat output; ! grep -q failed output";
                report = sandbox.run(&["run", "--", "sh", "-c", command]).out;
            }
        }
        assert_has(&report, &[&format!("since the last run: {wanted}\n")]);
    }
}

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
    let has_git = sandbox.has_program("git");
    let git = sandbox.shell(
        "git init -q && for subject in one two three four five; do
             git -c user.name=test -c user.email=test@example.com \
                 commit -q --allow-empty -m $subject && git rev-parse HEAD
         done",
    );
    let made_up = ['a', 'b', 'c', 'd', 'e'].map(|digit| digit.to_string().repeat(40));
    let commits: Vec<&str> = if has_git {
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
    if has_git {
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

#[test]
fn a_new_error_under_an_old_one_leads() {
    let eslint = [
        "/src/cart.js\n  2:7  error  'spare' is never used  no-unused-vars\n",
        "  9:1  error  'fee' is not defined  no-undef\n",
        "\n✖ 2 problems (2 errors, 0 warnings)\n",
    ];
    let mypy = [
        "cart.py:2: error: Missing return statement  [return]\ncart.py:2: note: See the manual\n",
        "cart.py:9: error: Name 'fee' is not defined  [name-defined]\n",
        "Found 2 errors in 1 file (checked 3 source files)\n",
    ];
    for [old, new, end] in [eslint, mypy] {
        let sandbox = Sandbox::new();
        sandbox.write("main.log", format!("{old}{end}"));
        sandbox.write("pr.log", format!("{old}{new}{end}"));
        let against = ["--against", "main.log", "pr.log"];
        let failures = &sandbox.json(&against)["failures"];
        assert_has(string(&failures[0]["message"]), &["'fee' is not defined"]);
        assert_eq!(
            [&failures[0]["on_base"], &failures[1]["on_base"]],
            [false, true]
        );

        let text = sandbox.run(&[&["report"], &against[..]].concat()).out;
        let leading = text
            .lines()
            .find(|line| line.contains("'fee'") || line.contains(":2"));
        assert_has(leading.unwrap(), &["'fee'"]);
        assert_has(&text, &["not on the base"]);

        sandbox
            .terminal("exec $W --against main.log pr.log", 100, 30)
            .until("the new error in the banner", |terminal| {
                let screen = terminal.text();
                let banner = screen.lines().find(|line| line.contains("other error: "));
                banner.is_some_and(|banner| banner.contains("'fee'"))
            });
    }
}
