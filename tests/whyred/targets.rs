//! A history for each target, over folders of runs.

use serde_json::{Value, json};

use crate::json::list;
use crate::logs::github;
use crate::logs::targets::{Failed, locked, pytest};
use crate::support::{Sandbox, assert_has};

#[test]
fn a_user_s_rule_keeps_its_test_as_the_identity() {
    let sandbox = Sandbox::new();
    let rule = "\
        [[rule]]\n\
        name = 'a'\n\
        kind = 'test'\n\
        stops = true\n\
        pattern = '^BROKE (?<test>\\w+): {{message}}'\n";
    sandbox.write(".whyred.toml", rule);
    sandbox.write(
        "a.log",
        "BROKE one: the till is shut today\nBROKE two: the till is shut today\n",
    );
    assert_eq!(list(&sandbox.json(&["a.log"])["failures"]).len(), 2);
}

/// Each failure's targets and history.
fn histories(sandbox: &Sandbox, runs: &[(char, String)]) -> Value {
    for (day, (commit, output)) in (1..).zip(runs) {
        let mut log = github("test", day, *commit, &[("make", output)]);
        if output.contains("\n0 failed") {
            log = log.replace("##[error]Process completed with exit code 1.", "done");
        }
        sandbox.write(&format!("runs/{day}/test.log"), log);
    }
    let report = sandbox.json(&["runs"]);
    let failures = list(&report["failures"]);
    let mut signatures: Vec<_> = failures
        .iter()
        .map(|failure| failure["signature"].as_str())
        .collect();
    signatures.dedup();
    assert_eq!(signatures.len(), failures.len());
    let summary = |failure: &Value| json!([failure["targets"], failure["history"]]);
    failures.iter().map(summary).collect()
}

#[test]
fn a_flaky_test_hides_no_new_failure_with_the_same_reason() {
    let sandbox = Sandbox::new();
    let runs = [
        ('a', pytest(&[locked("a.py::test_old")], &[])),
        ('a', pytest(&[], &["a.py::test_old"])),
        (
            'b',
            pytest(&[locked("a.py::test_old"), locked("a.py::test_new")], &[]),
        ),
    ];
    let wanted = json!([[["a.py::test_new"], "new"], [["a.py::test_old"], "flaky"]]);
    assert_eq!(histories(&sandbox, &runs), wanted);

    let report = sandbox.json(&["runs"]);
    let with_both = &report["runs"][2]["jobs"][0]["findings"][0];
    assert_eq!(with_both["signature"], report["failures"][0]["signature"]);

    let table = sandbox.run(&["report", "--tests", "runs"]).out;
    assert_has(&table, &["a.py::test_old  ✗ ✓ ✗ flaky\n"]);
    assert_has(&table, &["a.py::test_new  ? ? ✗ new\n"]);
    let markdown = sandbox
        .run(&["report", "--tests", "--format", "markdown", "runs"])
        .out;
    assert_has(&markdown, &["| ✗ | ✓ | ✗ | flaky |"]);
    assert!(markdown.ends_with(" |\n"), "{markdown:?}");
    let tests = sandbox.json(&["--tests", "runs"]);
    assert_eq!(tests["tests"][0]["runs"][1]["status"], "passed");
}

#[test]
fn a_test_has_passed_only_if_the_log_says_so() {
    let other = || Failed {
        id: "b.py::test_b",
        frame: "b.py:2: in test_b",
        error: "assert 1 == 2",
    };
    for (commit, passed, history) in [
        ('a', &["a.py::test_a"][..], "flaky"),
        ('b', &["a.py::test_a"], "fixed"),
        ('a', &[], "unknown"),
    ] {
        let runs = [
            ('a', pytest(&[locked("a.py::test_a")], &[])),
            (commit, pytest(&[other()], passed)),
        ];
        assert_eq!(
            histories(&Sandbox::new(), &runs)[1],
            json!([["a.py::test_a"], history])
        );
    }
}

#[test]
fn a_compile_error_is_fixed_once_its_target_compiles() {
    let fails = |name: &str| {
        format!(
            "[1/2] Building C object {name}.o\nFAILED: out/{name}.o\n{name}.c:1:1: error: no {name}\n"
        )
    };
    let later = format!("[1/2] Building C object out/cart.o\n{}", fails("tax"));
    let wanted = json!([[["out/tax.o"], "new"], [["out/cart.o"], "fixed"]]);
    assert_eq!(
        histories(&Sandbox::new(), &[('a', fails("cart")), ('b', later)]),
        wanted
    );
    let hidden = histories(
        &Sandbox::new(),
        &[('a', fails("cart")), ('b', fails("tax"))],
    );
    assert_eq!(hidden[1][1], "unknown");
}

#[test]
fn a_test_that_was_left_out_has_not_passed() {
    let pytest_failure = pytest(&[locked("a.py::test_a")], &[]);
    let go_failure = "--- FAIL: TestA/one (0.00s)\n    a_test.go:3: no till\nFAIL\tshop\t0.1s\n";
    for [failure, later] in [
        [&pytest_failure, "a.py::test_a SKIPPED (no db) [100%]\n"],
        [
            &pytest_failure,
            "a.py . [100%]\n1 passed, 1 deselected in 0.1s\n",
        ],
        [go_failure, "--- SKIP: TestA (0.00s)\nok  \tshop\t0.1s\n"],
    ] {
        let sandbox = Sandbox::new();
        let log = github("test", 1, 'a', &[("make", failure)]);
        sandbox.write("runs/1/test.log", log);
        let passed = github("test", 2, 'a', &[("make", "")]);
        let (header, rest) = passed.split_once("##[endgroup]\n").unwrap();
        sandbox.write(
            "runs/2/test.log",
            format!("{header}##[endgroup]\n{later}{rest}"),
        );
        let report = sandbox.json(&["runs"]);
        assert_eq!(report["runs"][1]["jobs"][0]["status"], "passed");
        assert_eq!(report["failures"][0]["history"], "unknown", "{later}");
        let table = sandbox.json(&["--tests", "runs"]);
        assert_eq!(table["tests"][0]["runs"][1]["status"], "unknown");
    }
}

#[test]
fn namesakes_in_two_cargo_binaries_stay_apart() {
    let ran = |binary: &str, result: &str| {
        format!(
            "     Running tests/{binary}.rs (target/debug/deps/{binary}-0123456789abcdef)\n\
             running 1 test\n\
             test smoke ... {result}\n"
        )
    };
    let runs = [
        ('a', ran("api", "ok") + &ran("cli", "FAILED")),
        ('b', ran("api", "ok") + &ran("bus", "FAILED")),
    ];
    let wanted = json!([[["bus smoke"], "new"], [["cli smoke"], "unknown"]]);
    assert_eq!(histories(&Sandbox::new(), &runs), wanted);
}
