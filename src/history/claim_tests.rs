//! "Also on the base", "fixed" and "flaky" are said only on evidence.

use serde_json::{Value, json};

use crate::Format;
use crate::testing::json::{each, failures_with, list, string};
use crate::testing::logs::claims::{key_errors, pytest, report_of};
use crate::testing::logs::{COMPILE_ERROR, LINK_ERROR, MESSAGE, build, github};
use crate::testing::{assert_has, diagnosed, diagnosed_against};

fn against(base: &str, topic: &str) -> Value {
    diagnosed_against(base, topic).json()
}

fn on_base(base: &str, topic: &str) -> Value {
    let report = against(&build('a', base, "FAILURE"), &build('b', topic, "FAILURE"));
    report["failures"][0]["on_base"].clone()
}

/// The last failure's history. Each build is a commit, its output and its verdict.
fn history(builds: &[(char, &str, &str)]) -> Value {
    let mut logs = Vec::new();
    for (number, (commit, output, verdict)) in builds.iter().enumerate() {
        logs.push((format!("try{number}.log"), build(*commit, output, verdict)));
    }
    let report = diagnosed(&logs).json();
    list(&report["failures"]).last().unwrap()["history"].clone()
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

#[test]
fn a_file_that_did_not_load_shows_nothing_of_its_tests() {
    let jest = |title: &str, error: &str, counts: &str| {
        format!(
            "FAIL cart.test.js\n  ● {title}\n\n    Error: {error}\n\nTests:       {counts}, 3 total\n"
        )
    };
    let vitest_fails =
        " FAIL  cart.test.js > adds\nError: no till\n\n⎯⎯⎯\n      Tests  1 failed | 2 passed (3)\n";
    let vitest_unloaded = "⎯⎯⎯ Failed Suites 1 ⎯⎯⎯\n\n FAIL  cart.test.js [ cart.test.js ]\n\
                           Error: no module\n\n⎯⎯⎯\n      Tests  3 passed (3)\n";
    for (fails, unloaded) in [
        (
            &*jest("adds", "no till", "1 failed, 2 passed"),
            &*jest("Test suite failed to run", "no module", "3 passed"),
        ),
        (vitest_fails, vitest_unloaded),
    ] {
        assert_eq!(on_base(unloaded, fails), Value::Null, "{unloaded}");
        let builds = [('a', fails, "FAILURE"), ('b', unloaded, "FAILURE")];
        assert_eq!(history(&builds), "unknown", "{unloaded}");
    }
}

#[test]
fn a_job_s_pass_is_no_pass_of_a_test_that_failed_or_did_not_run() {
    let failed = pytest(&[("test_a", "assert 404 == 200")], "1 failed, 1 passed");
    for (later, on_new_commit, on_same_commit) in [
        (pytest(&[], "2 passed"), "fixed", "flaky"),
        (failed.clone(), "persistent", "persistent"),
        ("nothing to test\n".into(), "unknown", "unknown"),
        (pytest(&[], "1 passed, 1 skipped"), "unknown", "unknown"),
        (pytest(&[], "1 passed"), "unknown", "unknown"),
    ] {
        for (commit, wanted) in [('b', on_new_commit), ('a', on_same_commit)] {
            let builds = [('a', &*failed, "FAILURE"), (commit, &*later, "SUCCESS")];
            assert_eq!(history(&builds), wanted, "{later}");
        }
    }
}

#[test]
fn counts_show_no_pass_where_another_failure_may_have_taken_the_test_s_place() {
    let unittest = |heading: &str, error: &str| {
        let rule = "-".repeat(70);
        format!(
            "{heading}\n{rule}\nTraceback (most recent call last):\n  \
             File \"t.py\", line 3, in check\n{error}\n\n{rule}\n\
             Ran 2 tests in 0.001s\n\nFAILED (failures=1)\n"
        )
    };
    let passes = "..\nRan 2 tests in 0.001s\n\nOK\n";
    let failed = unittest("FAIL: test_b (t.T.test_b)", "AssertionError: 2 != 1");
    let other = unittest("FAIL: test_a (t.T.test_a)", "KeyError: 'tea'");
    let renamed = failed.replace("test_b", "test_c");
    let unloaded = unittest(
        "ERROR: t (unittest.loader._FailedTest.t)",
        "ImportError: no nope",
    );
    let expected = "Ran 2 tests in 0.001s\n\nOK (expected failures=1)\n";
    for (later, wanted) in [
        (&*other, "fixed"),
        (&renamed, "unknown"),
        (&unloaded, "unknown"),
        (expected, "unknown"),
    ] {
        let builds = [
            ('0', passes, "SUCCESS"),
            ('a', &failed, "FAILURE"),
            ('b', later, "FAILURE"),
        ];
        assert_eq!(history(&builds), wanted, "{later}");
    }
    // With no whole run to go by, the runner may have stopped at its first failure.
    assert_eq!(
        history(&[('a', &failed, "FAILURE"), ('b', &other, "FAILURE")]),
        "unknown"
    );
}

#[test]
fn a_rerun_of_the_last_failures_that_passes_fixes_them() {
    let failed = pytest(&[("test_a", "assert 404 == 200")], "1 failed, 3 passed");
    let rerun = "run-last-failure: rerun previous 1 failure\n=== 1 passed in 0.1s ===\n";
    assert_eq!(
        history(&[('a', &failed, "FAILURE"), ('b', rerun, "SUCCESS")]),
        "fixed"
    );
}

#[test]
fn a_random_word_in_its_message_does_not_hide_that_a_test_is_intermittent() {
    let passed = pytest(&[], "1 passed");
    let [one, two, three] = ["qzxw", "mkvb", "trpl"].map(|user| {
        pytest(
            &[("test_a", &format!("OSError: could not log in as {user}"))],
            "1 failed",
        )
    });
    let builds = [
        ('a', &*one, "FAILURE"),
        ('b', &passed, "SUCCESS"),
        ('c', &two, "FAILURE"),
        ('d', &passed, "SUCCESS"),
        ('e', &three, "FAILURE"),
    ];
    assert_eq!(history(&builds), "intermittent");
}

#[test]
fn an_error_that_a_passing_job_ignores_is_not_fixed() {
    let builds = [
        ('a', COMPILE_ERROR, "FAILURE"),
        ('b', COMPILE_ERROR, "SUCCESS"),
    ];
    assert_eq!(history(&builds), "unknown");
}

#[test]
fn a_runner_that_is_silent_on_success_must_show_that_it_ran() {
    let gradle = "> Task :app:test FAILED\n\nCartTest > adds() FAILED\n    \
        java.lang.AssertionError at CartTest.java:9\n\n3 tests completed, 1 failed\n";
    let gtest_in_ctest = "1/1 Test #1: unit ....***Failed    0.01 sec\n[ RUN      ] Cart.Adds\n\
        cart_test.cc:9: Failure\nValue of: cart.empty()\n[  FAILED  ] Cart.Adds (0 ms)\n\n\
        0% tests passed, 1 tests failed out of 1\n";
    let ctest_passes = "1/1 Test #1: unit ....   Passed    0.01 sec\n\n\
        100% tests passed, 0 tests failed out of 1\n";
    let go = "--- FAIL: TestAdds (0.00s)\n    cart_test.go:3: got 2, want 3\nFAIL\tshop\t0.1s\n";
    for (failed, later, wanted) in [
        (
            gradle,
            "> Task :app:test\n\nBUILD SUCCESSFUL in 2s\n",
            "fixed",
        ),
        (
            gradle,
            "> Task :app:test SKIPPED\n\nBUILD SUCCESSFUL in 2s\n",
            "unknown",
        ),
        (gtest_in_ctest, ctest_passes, "fixed"),
        (gtest_in_ctest, "No tests were found!!!\n", "unknown"),
        (go, "ok  \tshop\t0.1s\n", "fixed"),
        (go, "ok  \tshop\t0.1s [no tests to run]\n", "unknown"),
    ] {
        let builds = [('a', failed, "FAILURE"), ('b', later, "SUCCESS")];
        assert_eq!(history(&builds), wanted, "{later}");
    }
}

#[test]
fn a_test_whose_title_is_not_among_the_passes_is_not_fixed() {
    let mocha_fails = |title: &str| {
        format!(
            "  cart\n    ✔ opens\n    1) {title}\n\n  1 passing (4ms)\n  1 failing\n\n  \
             1) cart\n       {title}:\n     Error: no till\n      at run (cart.js:4:3)\n"
        )
    };
    let mocha_passes =
        |line: &str| format!("  cart\n    ✔ opens\n    ✔ {line}\n\n  2 passing (4ms)\n");
    let jest_fails = "FAIL cart.test.js\n  ● cart › adds\n\n    Error: no till\n\n\
                      Tests:       1 failed, 1 passed, 2 total\n";
    let jest_passes = |line: &str| {
        format!(
            "PASS cart.test.js\n  cart\n    ✓ opens\n    ✓ {line}\n\nTests:       2 passed, 2 total\n"
        )
    };
    let unloaded = "FAIL cart.test.js\n  ● Test suite failed to run\n\n    Error: no module\n\n\
                    Tests:       0 total\n";
    let hook = "\"after all\" hook for \"opens\"";
    for (fails, passes, wanted) in [
        (&*mocha_fails("adds"), mocha_passes("adds (90ms)"), "fixed"),
        (&mocha_fails("adds"), mocha_passes("rounds"), "unknown"),
        (
            &mocha_fails("waits 5ms"),
            mocha_passes("waits 5ms"),
            "fixed",
        ),
        (&mocha_fails(hook), mocha_passes("rounds"), "fixed"),
        (unloaded, jest_passes("adds"), "fixed"),
        (jest_fails, jest_passes("adds (3 ms)"), "fixed"),
        (jest_fails, jest_passes("rounds (3 ms)"), "unknown"),
    ] {
        let builds = [('a', fails, "FAILURE"), ('b', &passes, "SUCCESS")];
        assert_eq!(history(&builds), wanted, "{fails}{passes}");
    }
}

#[test]
fn separate_mistakes_with_one_signature_are_not_intermittent() {
    let over_three = |[first, second, third]: [String; 3], passes: &str| {
        history(&[
            ('a', &first, "FAILURE"),
            ('b', passes, "SUCCESS"),
            ('c', &second, "FAILURE"),
            ('d', passes, "SUCCESS"),
            ('e', &third, "FAILURE"),
            ('f', passes, "SUCCESS"),
        ])
    };
    let slip =
        |source| format!("a.c:3:9: error: expected ';' before '}}' token\n    3 | {source}\n");
    assert_eq!(over_three(["f()", "g()", "h()"].map(slip), ""), "fixed");
    assert_eq!(over_three(["f()"; 3].map(slip), ""), "intermittent");

    let fails = |value| pytest(&[("test_a", &format!("assert {value} == 200"))], "1 failed");
    let passes = "t.py::test_a PASSED\n=== 1 passed in 0.1s ===\n";
    assert_eq!(over_three([1, 2, 3].map(fails), passes), "intermittent");
}

#[test]
fn any_version_that_moved_rules_out_flaky() {
    let failed = format!("Successfully installed attrs-25.1.0\n{COMPILE_ERROR}");
    for (version, wanted) in [("25.1.0", "flaky"), ("25.2.0", "fixed")] {
        let later = format!("Successfully installed attrs-{version}\n");
        let builds = [('a', &*failed, "FAILURE"), ('a', &*later, "SUCCESS")];
        assert_eq!(history(&builds), wanted);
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
    let mut logs = Vec::new();
    for (day, output) in [(1, ""), (2, error)] {
        let log = github("build", day, 'a', &[("python app.py", output)]);
        let log = log.replace("starting python app.py\n", &format!("\n{}", versions(day)));
        logs.push((format!("{day}.log"), log));
    }
    let report = diagnosed(&logs).json();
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
    let text = diagnosed(&logs).printed(Format::Text);
    assert_has(
        &text,
        &[
            "run 1 passed on the same code",
            "5.2, which the cause names",
        ],
    );
}

/// In a test build, each outcome that errors share is also worked out afresh and compared.
#[test]
fn tests_that_fail_alike_keep_their_own_histories() {
    let output = |failed: &[&str], passed: &[&str]| {
        let passes = passed
            .iter()
            .map(|name| format!("tests/test_cart.py::test_{name} PASSED [ 50%]\n"));
        let mut text = String::from_iter(passes) + "==== short test summary info ====\n";
        for name in failed {
            text += &format!("FAILED tests/test_cart.py::test_{name} - KeyError: 'total'\n");
        }
        text + &format!(
            "==== {} failed, {} passed in 1.00s ====\n",
            failed.len(),
            passed.len()
        )
    };
    let report = diagnosed(&[
        (
            "try1.log",
            build('a', &output(&["adds", "pays"], &["sums"]), "FAILURE"),
        ),
        (
            "try2.log",
            build('b', &output(&["ships"], &["adds", "sums"]), "FAILURE"),
        ),
        (
            "try3.log",
            build('c', &output(&["ships", "taxes"], &["sums"]), "FAILURE"),
        ),
    ]);
    let mut histories = Vec::new();
    for failure in list(&report.json()["failures"]) {
        for target in list(&failure["targets"]) {
            let (_, name) = string(target).rsplit_once('_').unwrap();
            histories.push(format!("{name} {}", string(&failure["history"])));
        }
    }
    histories.sort();
    assert_eq!(
        histories,
        [
            "adds fixed",
            "pays unknown",
            "ships persistent",
            "taxes new"
        ]
    );
}
