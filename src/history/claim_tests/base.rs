//! When a failure is said to be on the base too.

use serde_json::{Value, json};

use super::{against, on_base};
use crate::Format;
use crate::testing::json::{each, failures_with, list, string};
use crate::testing::logs::claims::{key_errors, report_of};
use crate::testing::logs::{COMPILE_ERROR, LINK_ERROR, MESSAGE, github};
use crate::testing::{assert_has, diagnosed_against};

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
fn each_part_of_a_split_failure_shows_its_own_test() {
    let report = diagnosed_against(&key_errors(&["adds"]), &key_errors(&["adds", "pays"]));
    let text = report.printed(Format::Text);
    let (own_part, _) = text.split_once("also on the base").unwrap();
    assert!(own_part.contains("_ test_pays _"), "{text}");
    assert!(own_part.contains("pytest -k test_pays"), "{text}");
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
fn only_the_very_same_error_is_also_on_the_base() {
    let failed = |line, source, error| {
        report_of("test_pay", line, source, error) + "=== 1 failed in 0.1s ===\n"
    };
    let mypy = |file, line| format!("{file}:{line}: error: Missing return statement  [return]\n");
    let crash = |pid, program| {
        format!("t.sh: line 3: {pid} Segmentation fault      (core dumped) {program}\n")
    };
    let curl = |status| format!("curl: (22) The requested URL returned error: {status}\n");
    let coverage =
        |total| format!("Coverage failure: total of {total} is less than fail-under=80\n");
    let pip = |version| format!("ERROR: No matching distribution found for walrus=={version}\n");
    let in_function = |name, line: u32| {
        COMPILE_ERROR
            .replace("pop", name)
            .replace("12", &line.to_string())
    };
    // The base's error, the same one again, and a like one.
    let cases = [
        [
            mypy("cart/__init__.py", 3),
            mypy("cart/__init__.py", 9),
            mypy("stock/__init__.py", 3),
        ],
        [
            crash(87, "./old_tool"),
            crash(4711, "./old_tool"),
            crash(87, "./server"),
        ],
        [
            failed(5, "assert is_mailed", "assert False"),
            failed(8, "assert is_mailed", "assert False"),
            failed(4, "assert is_paid", "assert False"),
        ],
        [
            failed(
                5,
                "assert ids == [1, 2, 4]",
                "assert [1, 2, 3] == [1, 2, 4]",
            ),
            failed(
                8,
                "assert ids == [1, 2, 4]",
                "assert [1, 2, 3] == [1, 2, 4]",
            ),
            failed(
                5,
                "assert ids == [1, 2, 4]",
                "assert [9, 9, 9] == [1, 2, 4]",
            ),
        ],
        [
            failed(5, "assert size < 100", "assert 101 < 100"),
            failed(8, "assert size < 100", "assert 101 < 100"),
            failed(5, "assert size < 100", "assert 90000 < 100"),
        ],
        [
            in_function("pop", 12),
            in_function("pop", 20),
            in_function("push", 12),
        ],
        [
            failed(
                5,
                "assert sum == '00aa11bb'",
                "assert '5d41402a' == '00aa11bb'",
            ),
            failed(
                8,
                "assert sum == '00aa11bb'",
                "assert '5d41402a' == '00aa11bb'",
            ),
            failed(
                5,
                "assert sum == '00aa11bb'",
                "assert '7c4a8d09' == '00aa11bb'",
            ),
        ],
        [curl(503), curl(503), curl(404)],
        [coverage(79), coverage(79), coverage(12)],
        [pip("1.2"), pip("1.2"), pip("9.9")],
    ];
    for [base, same, like] in cases {
        assert_eq!(on_base(&base, &same), true, "{base}{same}");
        assert_ne!(on_base(&base, &like), true, "{base}{like}");
    }
}

#[test]
fn a_base_with_no_verdict_got_past_an_error_only_if_its_log_shows_that() {
    for (base, on_base) in [
        ("cc -c ring.c\ncc -c cart.c\n", json!(false)),
        ("cc -c cart.c\n", json!(null)),
        ("cc -c ring.c\n", json!(null)),
        (
            "cc -c cart.c\nmake: *** [Makefile:4: cart.o] Interrupt\n",
            json!(null),
        ),
        (
            "cc -c ring.c\nmake: *** [Makefile:9: all] Terminated\n",
            json!(null),
        ),
        (
            "[1/9] Building C object ring.o\nninja: build stopped: interrupted by user.\n",
            json!(null),
        ),
    ] {
        let report = against(base, COMPILE_ERROR);
        assert_eq!(report["failures"][0]["on_base"], on_base, "{base}");
    }
}

#[test]
fn a_helper_s_error_is_the_same_only_from_the_same_call() {
    let with_pytest = |line: u32, call: &str| {
        format!(
            "_____ test_pays _____\n\n    def test_pays():\n>       {call}\n\nt.py:{line}: \n_ _ _ _ _ _\n\n    \
             def check(reply):\n>       assert reply == 200\nE       assert 500 == 200\n\n\
             t.py:2: AssertionError\n=== 1 failed in 0.1s ===\n"
        )
    };
    let with_unittest = |line: u32, call: &str| {
        format!(
            "FAIL: test_pays (t.T.test_pays)\n{}\nTraceback (most recent call last):\n  \
             File \"t.py\", line {line}, in test_pays\n    {call}\n  \
             File \"t.py\", line 2, in check\n    assert reply == 200\nAssertionError: 500\n\n\
             Ran 1 test in 0.001s\n\nFAILED (failures=1)\n",
            "-".repeat(70)
        )
    };
    for log in [with_pytest, with_unittest] {
        let base = log(7, "check(stock)");
        assert_eq!(on_base(&base, &log(9, "check(stock)")), true, "{base}");
        assert_eq!(
            on_base(&base, &log(6, "check(cart)")),
            Value::Null,
            "{base}"
        );
    }
}

#[test]
fn the_source_around_a_moved_error_does_not_count() {
    let ruff = |line: u32, above: &str| {
        format!(
            "F401 [*] `os` imported but unused\n --> a.py:{line}:8\n  |\n{above}{line} | import os\n  |        ^^\n"
        )
    };
    let moved = ruff(3, "2 | import re\n") + "4 | import sys\n  |\n";
    let fix = "help: Remove unused import: `os`\n  |\n  - import os\n";
    let moved = format!("{moved}{fix}3 | import sys\n");
    assert_eq!(on_base(&(ruff(1, "") + fix), &moved), true);
}

#[test]
fn a_trace_with_only_a_library_s_frames_is_compared_by_its_source() {
    let trace = |line: u32, source: &str| {
        format!(
            "Traceback (most recent call last):\n  \
             File \"/usr/lib/python3.11/site-packages/tool/cli.py\", line {line}, in load\n    \
             {source}\nKeyError: 'name'\n"
        )
    };
    let base = trace(10, "return config[key]");
    assert_eq!(on_base(&base, &trace(12, "return config[key]")), true);
    assert_eq!(on_base(&base, &trace(90, "return user[key]")), Value::Null);
}

#[test]
fn another_package_s_errors_on_the_base_say_nothing_of_this_one_s() {
    let run = |file: &str| {
        format!(
            "{file}\n  2:7  error  'spare' is never used  no-unused-vars\n\n✖ 1 problem (1 error, 0 warnings)\n"
        )
    };
    let base = run("/src/api/cart.js");
    let topic = run("/src/api/cart.js") + &run("/src/web/till.js");
    let report = against(&base, &topic);
    assert_eq!(
        each(&report["failures"], "on_base"),
        [&Value::Bool(true), &Value::Null]
    );
}

#[test]
fn a_file_that_did_not_parse_on_the_base_may_have_any_error_there() {
    let run = |error: &str| {
        format!(
            "/src/cart.js\n  1:7  error  {error}\n\n/src/till.js\n  2:7  error  'tip' is never used  no-unused-vars\n\n\
             ✖ 2 problems (2 errors, 0 warnings)\n"
        )
    };
    let base = run("Parsing error: Unexpected token ;");
    let topic = run("'fee' is never used  no-unused-vars");
    let failures = &against(&base, &topic)["failures"];
    assert_has(string(&failures[0]["message"]), &["'fee'"]);
    assert_eq!(failures[0]["on_base"], Value::Null);
}
