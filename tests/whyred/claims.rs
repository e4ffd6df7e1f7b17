//! "Also on main", "fixed" and "flaky" are said only on evidence.

use serde_json::{Value, json};

use crate::json::{each, list};
use crate::logs::claims::{pytest, report_of};
use crate::logs::{COMPILE_ERROR, build};
use crate::support::{Sandbox, assert_has, assert_lacks};

fn against(base: &str, topic: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.log", base).write("pr.log", topic);
    sandbox
}

fn on_base(base: &str, topic: &str) -> Value {
    let sandbox = against(&build('a', base, "FAILURE"), &build('b', topic, "FAILURE"));
    let report = sandbox.json(&["--against", "main.log", "pr.log"]);
    report["failures"][0]["on_base"].clone()
}

/// Over builds that are each a commit, its output and its verdict.
fn history(builds: &[(char, &str, &str)]) -> Value {
    let sandbox = Sandbox::new();
    for (number, (commit, output, verdict)) in builds.iter().enumerate() {
        sandbox.write(
            &format!("runs/try{number}.log"),
            build(*commit, output, verdict),
        );
    }
    let report = sandbox.json(&["runs"]);
    list(&report["failures"]).last().unwrap()["history"].clone()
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
        let report = against(base, COMPILE_ERROR).json(&["--against", "main.log", "pr.log"]);
        assert_eq!(report["failures"][0]["on_base"], on_base, "{base}");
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
fn any_version_that_moved_rules_out_flaky() {
    let failed = format!("Successfully installed attrs-25.1.0\n{COMPILE_ERROR}");
    for (version, wanted) in [("25.1.0", "flaky"), ("25.2.0", "fixed")] {
        let later = format!("Successfully installed attrs-{version}\n");
        let builds = [('a', &*failed, "FAILURE"), ('a', &*later, "SUCCESS")];
        assert_eq!(history(&builds), wanted);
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
fn a_test_that_fails_in_another_way_after_each_local_edit_is_not_intermittent() {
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
