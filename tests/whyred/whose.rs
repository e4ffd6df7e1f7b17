//! The base, the commit at which a failure began, and the versions that moved.

use serde_json::{Value, json};

use crate::json::{each, failures_with, list};
use crate::logs::claims::key_errors;
use crate::logs::{COMPILE_ERROR, LINK_ERROR, MESSAGE, github};
use crate::support::{Sandbox, assert_has};

fn against(base: &str, topic: &str) -> Value {
    Sandbox::new()
        .write("main.log", base)
        .write("topic.log", topic)
        .json(&["--against", "main.log", "topic.log"])
}

#[test]
fn a_failure_is_on_the_base_or_not_or_unknown() {
    let job = |commit: char, make: &str, test: &str| {
        github(
            "build",
            1,
            commit,
            &[("make all", make), ("make test", test)],
        )
    };
    for (base, on_base) in [
        (job('a', "", COMPILE_ERROR), json!(true)),
        (job('a', "", ""), json!(false)),
        (job('a', LINK_ERROR, ""), json!(null)),
        ("cc -c ring.c\ncc -o app ring.o\n".into(), json!(false)),
        (String::new(), json!(null)),
    ] {
        let report = against(&base, &job('b', "", COMPILE_ERROR));
        assert_eq!(
            failures_with(&report, "on_base"),
            [format!("{MESSAGE}: {on_base}")],
            "{base}"
        );
        assert_eq!(report["runs"][0]["base"], true);
        assert_eq!(report["runs"][1]["base"], false);
        assert!(report["failures"][0]["history"].is_null());
        assert!(report["failures"][0]["since"].is_null());
    }
}

#[test]
fn a_new_test_is_not_hidden_by_an_old_one_with_its_reason_and_comes_first() {
    let report = against(&key_errors(&["adds"]), &key_errors(&["adds", "pays"]));
    let failures = list(&report["failures"]);
    let summary: Vec<_> = failures
        .iter()
        .map(|failure| json!([failure["targets"], failure["on_base"]]))
        .collect();
    assert_eq!(
        summary,
        [json!([["test_pays"], false]), json!([["test_adds"], true])]
    );
    assert_ne!(failures[0]["signature"], failures[1]["signature"]);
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
fn versions_that_moved_are_listed_with_those_that_the_cause_names_first() {
    let versions = |minor: u32| {
        format!(
            "Image: ubuntu-24.04\n\
             Version: 2026030{minor}.1\n\
             Setting up libssl-dev:amd64 (3.0.{minor}-1) ...\n\
             \x20  Compiling serde v1.0.{minor}\n\
             \x20  Compiling shop v0.{minor}.0 (/work/shop)\n\
             + left-pad@1.{minor}.0\n\
             [INFO] Downloaded from central: https://example.com/com/acme/gears/2.{minor}/gears-2.{minor}.jar (3 kB at 9 kB/s)\n\
             \x20 scipy    conda-forge/linux-64::scipy-1.{minor}.0-py312_0\n\
             Successfully installed attrs-25.1.0 Zope_Event-5.{minor} only-in-{minor}x-1.0\n"
        )
    };
    let error = "\
        Traceback (most recent call last):\n\
        \x20 File \"app.py\", line 1, in <module>\n\
        ImportError: cannot import name 'notify' from 'zope_event'\n";
    let sandbox = Sandbox::new();
    for (day, output) in [(1, ""), (2, error)] {
        let log = github("build", day, 'a', &[("python app.py", output)]);
        sandbox.write(
            &format!("{day}.log"),
            log.replace("starting python app.py\n", &format!("\n{}", versions(day))),
        );
    }
    let report = sandbox.json(&["1.log", "2.log"]);
    let changes = &report["runs"][1]["jobs"][0]["changes"];
    assert_eq!(
        changes[0],
        json!({"name": "Zope_Event", "before": "5.1", "after": "5.2"})
    );
    let names = each(changes, "name");
    assert_eq!(
        names[1..],
        [
            "runner image version",
            "gears",
            "left-pad",
            "libssl-dev",
            "scipy",
            "serde"
        ]
    );
    assert_eq!(report["runs"][0]["jobs"][0]["changes"], json!([]));
    assert_eq!(report["failures"][0]["history"], "new");
    let text = sandbox.run(&["report", "1.log", "2.log"]).out;
    assert_has(
        &text,
        &[
            "run 1 passed on the same code",
            "5.2, which the cause names",
        ],
    );
}

#[test]
fn an_error_that_is_only_like_the_base_s_is_not_said_to_be_on_it() {
    let rustc = |line: u32, source: &str| {
        format!(
            "error[E0308]: mismatched types\n\
             \x20--> src/lib.rs:{line}:5\n\
             \x20 |\n\
             {line} |     {source}\n\
             \x20 |     ^ expected `u8`\n\n\
             error: could not compile `shop` (lib) due to 1 previous error\n"
        )
    };
    let gcc = |lines: &[u32]| {
        let errors = lines
            .iter()
            .map(|line| format!("a.c:{line}:1: error: expected ';'\n"));
        errors.collect::<String>() + "make: *** [Makefile:3: a.o] Error 1\n"
    };
    let pytest_with = |actual: u32| {
        key_errors(&["adds"]).replace("KeyError: 'eur'", &format!("assert {actual} == 200"))
    };
    for (base, topic, on_base) in [
        (rustc(4, "total"), rustc(9, "total"), json!(true)),
        (rustc(4, "total"), rustc(9, "count"), json!(null)),
        (gcc(&[30]), gcc(&[32]), json!(true)),
        (gcc(&[30]), gcc(&[10, 32]), json!(null)),
        (pytest_with(500), pytest_with(500), json!(true)),
        (pytest_with(404), pytest_with(500), json!(null)),
        ("Collecting pytest\n".into(), pytest_with(500), json!(null)),
    ] {
        assert_eq!(
            against(&base, &topic)["failures"][0]["on_base"],
            on_base,
            "{base}{topic}"
        );
    }
}

#[test]
fn each_part_of_a_split_failure_shows_its_own_test() {
    let sandbox = Sandbox::new();
    sandbox.write("main.log", key_errors(&["adds"]));
    sandbox.write("topic.log", key_errors(&["adds", "pays"]));
    let text = sandbox
        .run(&["report", "--against", "main.log", "topic.log"])
        .out;
    let (own_part, _) = text.split_once("also on the base").unwrap();
    assert!(own_part.contains("_ test_pays _"), "{text}");
    assert!(own_part.contains("pytest -k test_pays"), "{text}");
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
