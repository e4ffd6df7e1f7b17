//! Which of a run's lines give a failed test its reason.

use serde_json::json;

use crate::testing::json::{errors, job_in, reasons};

#[test]
fn a_go_test_has_its_own_error_and_not_what_it_logged() {
    let log = "\
--- FAIL: TestA (0.00s)
    a_test.go:3: got 1, want 2
--- FAIL: TestB (0.00s)
    a_test.go:1: opening the till
    a_test.go:6: till is locked
--- FAIL: TestC (0.00s)
    a_test.go:8: total is wrong
    a_test.go:9: cleaning up
FAIL\tshop\t0.1s
";
    let job = job_in(log);
    assert_eq!(
        reasons(&job),
        [
            "TestA: got 1, want 2 at a_test.go:3 for shop.TestA",
            "TestB: till is locked at a_test.go:6 for shop.TestB",
            "TestC: total is wrong at a_test.go:8 for shop.TestC"
        ]
    );
}

#[test]
fn a_go_panic_is_its_subtest_s_whichever_result_comes_last() {
    let parent = "--- FAIL: TestPay (0.00s)\n";
    let subtest = "--- FAIL: TestPay/cash (0.00s)\n";
    let panic = "\
        panic: no till [recovered]\n\n\
        goroutine 7 [running]:\n\
        shop.TestPay.func1(0x1)\n\
        \t/src/pay_test.go:4 +0xa\n";
    for results in [
        format!("{parent}    {subtest}"),
        format!("{subtest}{parent}"),
    ] {
        let job = job_in(&format!("{results}{panic}FAIL\tshop\t0.1s\n"));
        let reasons = reasons(&job);
        assert_eq!(reasons.len(), 1);
        assert!(
            reasons[0].ends_with("panic: no till at /src/pay_test.go:4 for shop.TestPay/cash"),
            "{reasons:?}"
        );
    }
}

#[test]
fn a_go_record_says_which_parallel_test_speaks() {
    let mut log = String::new();
    for [test, output] in [
        ["TestA", "=== CONT  TestA"],
        ["TestB", "=== CONT  TestB"],
        ["TestA", "    a_test.go:3: till is locked"],
        ["TestA", "--- FAIL: TestA (0.00s)"],
        ["TestB", "    a_test.go:7: got 1, want 2"],
        ["TestB", "--- FAIL: TestB (0.00s)"],
    ] {
        let output = format!("{output}\n");
        let record = json!({"Action": "output", "Package": "shop", "Test": test, "Output": output});
        log += &format!("{record}\n");
    }
    assert_eq!(
        reasons(&job_in(&log)),
        [
            "TestA: till is locked at a_test.go:3 for TestA",
            "TestB: got 1, want 2 at a_test.go:7 for TestB"
        ]
    );
}

#[test]
fn a_mocha_message_runs_on_to_its_stack() {
    let log = "\
\x20 1) cart
       adds:

      AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:

2 !== 3

      at Context.<anonymous> (cart.js:2:45)

  2) cart
       opens:
     Error: no till
ask at the desk
      at Context.<anonymous> (cart.js:3:51)
";
    let job = job_in(log);
    assert_eq!(
        reasons(&job),
        [
            "cart adds: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: expected 3, got 2 at cart.js:2 for cart adds",
            "cart opens: Error: no till at cart.js:3 for cart opens"
        ]
    );
    assert_eq!(errors(&job)[0]["expected"], "3");
}

#[test]
fn a_one_line_traceback_goes_to_the_test_with_its_reason() {
    let log = "\
====== FAILURES ======
/src/a.py:4: assert 2 == 3
/src/till.py:9: OSError: the till is shut
====== short test summary info ======
FAILED a.py::test_adds - assert 2 == 3
FAILED a.py::test_pays - OSError: the ti...
";
    let job = job_in(log);
    assert_eq!(
        reasons(&job),
        [
            "assert 2 == 3 at /src/a.py:4 for a.py::test_adds",
            "OSError: the till is shut at /src/till.py:9 for a.py::test_pays"
        ]
    );
}

#[test]
fn an_uncaptured_panic_belongs_to_the_test_that_its_thread_names() {
    let log = "\
running 2 tests

thread 'refuses' (8) panicked at src/lib.rs:9:5:
error: as it should

thread 'adds' (7) panicked at src/lib.rs:4:5:
no till
test refuses - should panic ... ok
test adds ... FAILED
";
    let job = job_in(log);
    assert_eq!(reasons(&job), ["no till at src/lib.rs:4 for adds"]);
}

#[test]
fn only_the_run_line_that_failed_gives_a_lit_test_its_reason() {
    let noise = "# | more\n".repeat(2000);
    for mark in [
        "# RUN: at line N",
        "RUN: at line N: calc",
        "+ : 'RUN: at line N'",
        "calc # RUN: at line N",
    ] {
        let [first, second] =
            ["1", "2"].map(|line| mark.replace("line N", &format!("line {line}")));
        let log = format!(
            "******************** TEST 'shop :: a.test' FAILED ********************\n\
             {first}\n/src/bad.c:1:1: error: expected on purpose\n{noise}\
             {second}\n/src/a.test:3:10: error: CHECK: expected string not found in input\n\
             ********************\n"
        );
        assert_eq!(
            reasons(&job_in(&log)),
            [
                "shop :: a.test: CHECK: expected string not found in input at /src/a.test:3 for shop :: a.test"
            ]
        );
    }
}
