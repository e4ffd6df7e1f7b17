//! Each test runner's counts, its failed tests by full id, and the values of their assertions.

use serde_json::{Value, json};

use crate::testing::json::{each, errors, failures_with, first_job, job_in, list, reasons, string};
use crate::testing::logs::workspaces::prefixed;
use crate::testing::{assert_has, diagnosed};

fn ids<'a>(job: &'a Value, status: &str) -> Vec<&'a str> {
    let results = list(&job["tests"]["results"]).iter();
    let wanted = results.filter(|result| result["status"] == status);
    wanted.map(|result| string(&result["id"])).collect()
}

fn counts(job: &Value) -> Value {
    let tests = &job["tests"];
    json!([tests["passed"], tests["failed"], tests["skipped"]])
}

/// Each log has two tests that pass, and one that fails because it wanted 3 and got 2.
const ONE_FAILURE: [(&str, &str); 17] = [
    ("test_cart.py::Cart::test_adds[a - b]", "\
______ Cart.test_adds[a - b] ______
test_cart.py:8: in test_adds
    assert 3 == total()
E   assert 3 == 2
E    +  where 2 = total()
====== short test summary info ======
FAILED test_cart.py::Cart::test_adds[a - b] - assert 3 == 2
====== 1 failed, 2 passed in 0.07s ======
"),
    ("shop.test_cart.Cart.test_adds", "\
======================================================================
FAIL: test_adds (shop.test_cart.Cart)
----------------------------------------------------------------------
Traceback (most recent call last):
  File \"test_cart.py\", line 8, in test_adds
AssertionError: 2 != 3

----------------------------------------------------------------------
Ran 3 tests in 0.003s

FAILED (failures=1)
"),
    ("shop.CartTest.adds", "\
[INFO] Running shop.CartTest
[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! - in shop.CartTest
[ERROR] adds(shop.CartTest)  Time elapsed: 0.018 s  <<< FAILURE!
java.lang.AssertionError: expected:<3> but was:<2>
\tat shop.CartTest.adds(CartTest.java:3)

[ERROR] Failures:
[ERROR]   CartTest.adds:3 expected:<3> but was:<2>
[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0
"),
    ("CartTest > adds()", "\
CartTest > adds() FAILED
    org.opentest4j.AssertionFailedError: expected: <3> but was: <2>
        at app//shop.CartTest.adds(CartTest.java:3)

3 tests completed, 1 failed
"),
    ("shop.CartTest.testAdds", "\
Buildfile: build.xml
    [junit] Testsuite: shop.CartTest
    [junit] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 sec
    [junit] Testcase: testAdds took 0.01 sec
    [junit] \tFAILED
    [junit] junit.framework.AssertionFailedError: expected:<3> but was:<2>
"),
    ("cart.test.js › cart › adds", "\
FAIL cart.test.js
  ● cart › adds

    expect(received).toBe(expected)

    Expected: 3
    Received: 2

      at Object.toBe (cart.test.js:3:42)

Tests:       1 failed, 2 passed, 3 total
"),
    ("cart.test.ts > cart > adds", "\
RUN  v3.0.0 /src
 FAIL  cart.test.ts > cart > adds
AssertionError: expected 2 to be 3 // Object.is equality
 ❯ cart.test.ts:3:42
⎯⎯⎯⎯⎯⎯[1/1]⎯
      Tests  1 failed | 2 passed (3)
"),
    ("shop cart adds", "\
> mocha
  2 passing (9ms)
  1 failing

  1) shop
       cart
         adds:
     AssertionError: expected 2 to equal 3
      at Context.<anonymous> (test/cart.js:4:31)
"),
    ("shop/cart.TestAdds/one", "\
=== RUN   TestAdds
=== RUN   TestAdds/one
    cart_test.go:9: got 2, want 3
=== RUN   TestAdds/two
    cart_test.go:7: error: only logged
=== RUN   TestAdds/six
--- FAIL: TestAdds (0.00s)
    --- FAIL: TestAdds/one (0.00s)
    --- PASS: TestAdds/two (0.00s)
    --- PASS: TestAdds/six (0.00s)
FAIL
FAIL\tshop/cart\t0.007s
"),
    ("cart::adds", "\
running 3 tests
test cart::adds ... FAILED

---- cart::adds stdout ----
thread 'cart::adds' panicked at src/cart.rs:4:24:
assertion `left == right` failed
  left: 2
 right: 3

failures:
    cart::adds

test result: FAILED. 2 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out
"),
    ("./spec/cart_spec.rb:2", "\
Failures:

  1) Cart adds
     Failure/Error: expect(total).to eq(3)

       expected: 3
            got: 2
     # ./spec/cart_spec.rb:3:in `block (2 levels) in <top (required)>'

3 examples, 1 failure

rspec ./spec/cart_spec.rb:2 # Cart adds
"),
    ("CartTest#test_adds", "\
Failure:
CartTest#test_adds [test/cart_test.rb:4]:
Expected: 3
  Actual: 2

3 runs, 3 assertions, 1 failures, 0 errors, 0 skips
"),
    ("CartTest::testAdds", "\
1) CartTest::testAdds
Failed asserting that 2 is identical to 3.

/src/tests/CartTest.php:4

FAILURES!
Tests: 3, Assertions: 3, Failures: 1.
"),
    ("Shop.CartTests.Adds", "\
Starting test execution, please wait...
  Failed Shop.CartTests.Adds [12 ms]
  Error Message:
   Assert.Equal() Failure: Values differ
Expected: 3
Actual:   2
Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3
"),
    ("adds an item", "\
-------------------------------------------------------------------------------
adds an item
-------------------------------------------------------------------------------
cart.cpp:4
...............................................................................

cart.cpp:4: FAILED:
  REQUIRE( 3 == total() )
with expansion:
  3 == 2

test cases: 3 | 2 passed | 1 failed
"),
    ("adds: one item", "\
cart.cpp:6:
TEST CASE:  adds: one item

cart.cpp:7: ERROR: CHECK( total() == 3 ) is NOT correct!
  values: CHECK( 2 == 3 )

[doctest] test cases: 3 | 2 passed | 1 failed | 0 skipped
"),
    ("adds an item", "\
1..3
ok 1 - opens
not ok 2 - adds an item
#   at t/cart.t line 3.
#          got: 2
#     expected: 3
ok 3 - closes
"),
];

#[test]
fn every_runner_gives_its_counts_its_failed_test_and_its_values() {
    for (id, log) in ONE_FAILURE {
        let job = job_in(log);
        assert_eq!(ids(&job, "failed"), [id], "{log}");
        assert_eq!(counts(&job), json!([2, 1, 0]), "{log}");
        let [cause] = errors(&job)[..] else {
            panic!("{log}{:#}", job["findings"]);
        };
        let answer = json!([cause["targets"], cause["expected"], cause["actual"]]);
        assert_eq!(answer, json!([[id], "3", "2"]), "{log}");
        assert_eq!(job["tests"]["results"][0]["signature"], cause["signature"]);
    }
}

#[test]
fn a_test_that_passes_on_a_retry_is_flaky_and_fails_nothing() {
    let logs = [
        "test_cart.py::test_adds RERUN [100%]\n\
         test_cart.py::test_adds PASSED [100%]\n\
         ==== 1 passed, 1 rerun in 0.2s ====\n",
        "[ERROR] shop.CartTest.adds -- Time elapsed: 0.01 s <<< FAILURE!\n\
         java.lang.AssertionError: no till\n\n\
         [WARNING] Flakes:\n\
         [WARNING] shop.CartTest.adds\n\
         [ERROR]   Run 1: CartTest.adds:3 no till\n\
         [INFO]   Run 2: PASS\n\
         [WARNING] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1\n\
         [INFO] BUILD SUCCESS\n",
        "CartTest > adds FAILED\n    java.lang.AssertionError at CartTest.java:3\n\n\
         CartTest > adds PASSED\n\n2 tests completed, 1 failed\nBUILD SUCCESSFUL in 5s\n",
        "Test project /b\n    Start 1: cart\n1/1 Test #1: cart ....***Failed    0.00 sec\n\
         cart: cart.c:2: main: Assertion `open' failed.\n    Start 1: cart\n    \
         Test #1: cart ....   Passed    0.01 sec\n100% tests passed, 0 tests failed out of 1\n",
    ];
    for log in logs {
        let job = job_in(log);
        assert_eq!(job["status"], "unknown", "{log}");
        assert_eq!(ids(&job, "flaky").len(), 1, "{log}");
        assert_eq!(job["tests"]["results"][0]["attempts"], 2, "{log}");
        assert_eq!(counts(&job), json!([1, 0, 0]), "{log}");
    }
}

const GTEST_START: &str = "\
[==========] Running 2 tests from 1 test suite.
[ RUN      ] Cart.Opens
cart.cpp:3:1: error: this is only printed
[       OK ] Cart.Opens (0 ms)
[ RUN      ] Cart.Adds
";

#[test]
fn a_test_that_crashed_failed_and_what_a_passing_one_printed_is_no_error() {
    let job = job_in(&format!(
        "{GTEST_START}run.sh: line 2:  36 Segmentation fault      ./cart\n"
    ));
    assert_eq!(counts(&job), json!([1, 1, 0]));
    let messages: Vec<_> = errors(&job).iter().map(|error| &error["message"]).collect();
    assert_eq!(messages, ["Segmentation fault"]);
    assert_eq!(job["findings"][0]["targets"], json!(["Cart.Adds"]));
}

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
fn a_disabled_ctest_test_is_skipped() {
    let job = job_in("1/1 Test #1: cart .....***Not Run (Disabled)   0.00 sec\n");
    assert_eq!(counts(&job), json!([null, 0, 1]));
    assert!(errors(&job).is_empty());
}

#[test]
fn a_rerun_that_is_only_counted_is_a_flaky_test() {
    let job = job_in("test_cart.py .RR.  [100%]\n=== 2 passed, 2 rerun in 0.1s ===\n");
    assert_eq!(job["tests"]["flaky"], 1);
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
fn parameters_that_differ_in_punctuation_are_two_tests() {
    let log = "\
______ test_n[-1] ______
>       assert 5 == price
E       assert 5 == 3

a.py:5: AssertionError
______ test_n[1] ______
E       KeyError: 'tea'

a.py:4: KeyError
====== short test summary info ======
FAILED a.py::test_n[1] - KeyError: 'tea'
FAILED a.py::test_n[-1] - assert 5 == 3
";
    let job = job_in(log);
    assert_eq!(
        reasons(&job),
        [
            "test_n[-1]: assert 5 == 3 at a.py:5 for a.py::test_n[-1]",
            "test_n[1]: KeyError: 'tea' at a.py:4 for a.py::test_n[1]"
        ]
    );
    assert_eq!(errors(&job)[0]["expected"], "5");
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
fn a_google_test_suite_fails_by_itself() {
    let log = "\
[----------] 1 test from Till
till.cc:3: Failure
Failed
no server

[ RUN      ] Till.Opens
till.cc:4: Skipped
[  SKIPPED ] Till.Opens (0 ms)
[----------] 2 tests from Cart
[ RUN      ] Cart.Adds
cart.cc:8: Failure
Failed
db is down
[  FAILED  ] Cart.Adds (0 ms)
[ RUN      ] Cart.Pays
cart.cc:9: Failure
Failed
[  FAILED  ] Cart.Pays (0 ms)
";
    let job = job_in(log);
    assert_eq!(
        reasons(&job),
        [
            "Till: no server at till.cc:3 for Till",
            "Cart.Adds: db is down at cart.cc:8 for Cart.Adds",
            "Cart.Pays: Failed at cart.cc:9 for Cart.Pays"
        ]
    );
}

#[test]
fn a_test_that_ends_its_process_is_named() {
    let overflow = "thread 'deep' (7) has overflowed its stack\n";
    let cargo = format!("running 2 tests\n{overflow}");
    let nextest = format!("  TRY 1 ABRT [   0.021s] shop deep\n    {overflow}");
    let pytest = "\
        a.py .+++++ Timeout +++++\n\
        \x20 File \"/src/a.py\", line 5, in test_waits\n\
        +++++ Timeout +++++\n";
    assert_eq!(ids(&job_in(&cargo), "failed"), ["deep"]);
    assert_eq!(ids(&job_in(&nextest), "failed"), ["shop deep"]);
    assert_eq!(ids(&job_in(pytest), "failed"), ["a.py::test_waits"]);
    assert!(job_in(overflow)["tests"].is_null());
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
fn node_s_tests_are_known_by_their_suites_which_are_not_listed() {
    let mut tap = String::new();
    let mut spec = String::new();
    let mut recap = String::from("ℹ fail 2\n✖ failing tests:\n");
    for suite in ["cart", "till"] {
        tap += &format!(
            "# Subtest: {suite}\n    # Subtest: adds\n    not ok 1 - adds\nnot ok 1 - {suite}\n"
        );
        spec += &format!("▶ {suite}\n  ✖ adds (0.2ms)\n✖ {suite} (0.3ms)\n");
        recap += &format!("✖ adds (0.2ms)\n  Error: no {suite}\n");
    }
    assert_eq!(ids(&job_in(&tap), "failed"), ["cart › adds", "till › adds"]);
    assert_eq!(
        reasons(&job_in(&(spec + &recap))),
        [
            "adds: Error: no cart for cart › adds",
            "adds: Error: no till for till › adds"
        ]
    );
}

#[test]
fn a_test_that_began_and_never_ended_is_named() {
    let ctest =
        "    Start 1: cart\n    Start 2: stock\n1/2 Test #1: cart .....   Passed    0.01 sec\n";
    let cargo = "running 3 tests\n\
                 test cart has been running for over 60 seconds\n\
                 test stock has been running for over 60 seconds\n\
                 test cart ... ok\n";
    let nextest = "        SLOW [> 60.000s] shop stock\n        SLOW [> 60.000s] shop cart\n        PASS [  61.000s] shop cart\n";
    let unittest = "test_adds (a.Cart)\nAdds. ... ok\ntest_waits (a.Cart)\nWaits. ... \n";
    let minitest =
        "Cart#test_waits = Interrupted. Exiting...\n\n0 runs, 0 assertions, 0 failures, 0 errors\n";
    for (log, id) in [
        (ctest, "stock"),
        (cargo, "stock"),
        (nextest, "shop stock"),
        (unittest, "a.Cart.test_waits"),
        (minitest, "Cart#test_waits"),
    ] {
        let cut_short = job_in(log);
        assert_eq!(cut_short["unfinished"], json!([id]));
        assert_eq!(ids(&cut_short, "failed"), [""; 0]);
        let timed_out = job_in(&format!(
            "{log}Build timed out (after 60 minutes). Marking the build as aborted.\nFinished: ABORTED\n"
        ));
        assert_eq!(timed_out["unfinished"], json!([id]));
        assert_eq!(ids(&timed_out, "failed"), [id]);
    }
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

#[test]
fn playwright_s_closing_lists_say_which_tests_failed_for_good() {
    let report = |number: u32, title: &str| {
        format!(
            "  {number}) [phone] › cart.spec.ts:{number}:1 › {title} ────\n\n    Error: no {title}\n\n"
        )
    };
    let log = format!(
        "Running 5 tests using 2 workers\n\n{}{}  1 failed\n    [phone] › cart.spec.ts:2:1 › till ────\n  \
         1 flaky\n    [phone] › cart.spec.ts:1:1 › lock ────\n  1 skipped\n  2 passed (1.5m)\n",
        report(1, "lock"),
        report(2, "till")
    );
    let job = job_in(&log);
    assert_eq!(counts(&job), json!([3, 1, 1]));
    assert_eq!(ids(&job, "failed"), ["[phone] › cart.spec.ts › till"]);
    assert_eq!(ids(&job, "flaky"), ["[phone] › cart.spec.ts › lock"]);
    assert_eq!(errors(&job).len(), 1);
}

fn vitest_failure() -> &'static str {
    " FAIL  src/cart.test.ts > adds\n\
     AssertionError: expected 2 to be 3\n\
     \x20❯ src/cart.test.ts:3:9\n\
     ⎯⎯⎯⎯⎯⎯[1/1]⎯\n\
     \x20     Tests  1 failed | 1 passed (2)\n"
}

#[test]
fn like_named_tests_of_two_packages_are_two() {
    let ids = |log: &str| {
        let job = job_in(log);
        assert_eq!(errors(&job).len(), 2, "{log}");
        Vec::from_iter(each(&job["tests"]["results"], "id").into_iter().cloned())
    };
    let streams =
        ["@shop/api:test: ", "@shop/web:test: "].map(|prefix| prefixed(prefix, vitest_failure()));
    assert_eq!(
        ids(&streams.concat()),
        [
            "@shop/api src/cart.test.ts > adds",
            "@shop/web src/cart.test.ts > adds"
        ]
    );
    let in_turn =
        ["api", "web"].map(|name| format!("> {name}@1.0.0 test\n> vitest\n{}", vitest_failure()));
    assert_eq!(
        ids(&in_turn.concat()),
        ["src/cart.test.ts > adds", "web src/cart.test.ts > adds"]
    );
}

#[test]
fn a_namesake_s_pass_fixes_nothing() {
    let pass = " ✓ src/cart.test.ts (2 tests) 4ms\n      Tests  2 passed (2)\n";
    let history_after = |prefix: &str| {
        let start = "• Packages in scope: @shop/api, @shop/web\n• Running test in 2 packages\n";
        let first = start.to_owned() + &prefixed("@shop/web:test: ", vitest_failure());
        let second = start.to_owned() + &prefixed(prefix, pass) + "a.c:1:1: error: no such type\n";
        let report = diagnosed(&[("try1.log", first), ("try2.log", second)]).json();
        assert_eq!(first_job(&report)["status"], "failed");
        failures_with(&report, "history").pop().unwrap()
    };
    assert_has(&history_after("@shop/web:test: "), &["adds", "fixed"]);
    assert_has(&history_after("@shop/api:test: "), &["adds", "unknown"]);
}
