//! Which tests are counted, and only once.

use serde_json::{Value, json};

use super::{GTEST_START, counts, ids};
use crate::testing::json::{errors, job_in, reasons};

#[test]
fn the_tests_inside_ctest_s_take_its_place() {
    let result = "1/1 Test #1: unit .......***Exception: SegFault  0.01 sec\n";
    let numbered: String = GTEST_START
        .lines()
        .map(|line| format!("1: {line}\n"))
        .collect();
    let end = "\
        \n0% tests passed, 1 tests failed out of 1\n\n\
        The following tests FAILED:\n\
        \t  1 - unit (SEGFAULT)\n";
    for middle in [
        format!("{result}{GTEST_START}"),
        format!("1: Test command: /b/unit\n{numbered}{result}"),
    ] {
        let job = job_in(&format!(
            "Test project /b\n    Start 1: unit\n{middle}{end}"
        ));
        assert_eq!(ids(&job, "failed"), ["Cart.Adds"], "{middle}");
        assert_eq!(counts(&job), json!([1, 1, 0]), "{middle}");
        assert_eq!(errors(&job).len(), 1, "{middle}");
    }
}

#[test]
fn meson_s_and_lit_s_closing_lists_count_nothing_twice() {
    let meson = "1/2 shop:a OK              0.02s\n2/2 shop:b FAIL            0.19s   exit status 1\n\n\
                 Summary of Failures:\n\n2/2 shop:b FAIL            0.19s   exit status 1\n\n\
                 Ok:                1\nFail:              1\n";
    let lit = "PASS: shop :: a.test (1 of 2)\nFAIL: shop :: b.test (2 of 2)\n\
               Failed Tests (1):\n  shop :: b.test\n\nTesting Time: 0.4s\n\n\
               Total Discovered Tests: 2\n  Passed: 1 (50.00%)\n  Failed: 1 (50.00%)\n";
    for log in [meson, lit] {
        let job = job_in(log);
        assert_eq!(counts(&job), json!([1, 1, 0]), "{log}");
        assert_eq!(job["tests"]["results"][0]["attempts"], 1, "{log}");
        assert_eq!(errors(&job).len(), 1, "{log}");
    }
}

#[test]
fn a_job_with_no_tests_has_none() {
    assert_eq!(job_in("ok\na.c:1:1: error: no\n")["tests"], Value::Null);
}

#[test]
fn a_disabled_ctest_test_is_skipped() {
    let job = job_in("1/1 Test #1: cart .....***Not Run (Disabled)   0.00 sec\n");
    assert_eq!(counts(&job), json!([null, 0, 1]));
    assert!(errors(&job).is_empty());
}

#[test]
fn a_run_in_a_test_s_captured_output_is_not_counted() {
    let pytest = |inner: &str| {
        format!(
            "____ test_plugin ____\nE   assert False\n---- Captured stdout call ----\n{inner}\
             FAILED a.py::test_plugin - assert False\n1 failed, 2 passed in 0.4s\n"
        )
        .replace(
            "FAILED a.py",
            "==== short test summary info ====\nFAILED a.py",
        )
    };
    let end = "==== short test summary info ====\nFAILED b.py::test_inner - assert 0\n";
    let cargo = "running 3 tests\ntest outer ... FAILED\n\nfailures:\n\n---- outer stdout ----\n\
                 running 1 test\ntest inner ... FAILED\n\nfailures:\n    inner\n\n\
                 test result: FAILED. 0 passed; 1 failed; 0 ignored\n\
                 thread 'outer' panicked at src/lib.rs:4:5:\nno till\n\nfailures:\n    outer\n\n\
                 test result: FAILED. 2 passed; 1 failed; 0 ignored\n";
    for (log, id) in [
        (
            pytest(&format!(
                "==== test session starts ====\n{end}==== 1 failed in 0.1s ====\n"
            )),
            "a.py::test_plugin",
        ),
        (
            pytest(&format!("F    [100%]\n{end}1 failed in 0.1s\n")),
            "a.py::test_plugin",
        ),
        (
            pytest("Ran 7 tests in 0.1s\n\nFAILED (failures=4)\n"),
            "a.py::test_plugin",
        ),
        (cargo.to_owned(), "outer"),
    ] {
        let job = job_in(&log);
        assert_eq!(ids(&job, "failed"), [id], "{log}");
        assert_eq!(counts(&job), json!([2, 1, 0]), "{log}");
    }
}

#[test]
fn xcodebuild_s_parallel_tests_are_counted_and_keep_their_reasons() {
    let result = |name: &str, word: &str| {
        format!(
            "Test case 'CartTests.{name}()' {word} on 'Clone 1 of iPhone 16 - Shop (41)' (0.2 seconds)\n"
        )
    };
    let log = [
        "/src/CartTests.swift:9: error: -[ShopTests.CartTests testAdds] : XCTAssertTrue failed - no till\n".to_owned(),
        result("testAdds", "failed"),
        result("testLocks", "failed"),
        result("testLocks", "passed"),
        result("testOpens", "passed"),
        result("testPrints", "skipped"),
        "Failing tests:\n\tCartTests.testAdds()\n\n** TEST FAILED **\n".to_owned(),
    ];
    let job = job_in(&log.concat());
    assert_eq!(counts(&job), json!([2, 1, 1]));
    assert_eq!(ids(&job, "flaky"), ["CartTests.testLocks()"]);
    assert_eq!(
        reasons(&job),
        [
            "ShopTests.CartTests testAdds: XCTAssertTrue failed - no till at /src/CartTests.swift:9 for CartTests.testAdds()"
        ]
    );
}
