//! Tests that are flaky, that crash, or that never end.

use serde_json::json;

use super::{GTEST_START, counts, ids};
use crate::testing::json::{errors, job_in, reasons};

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
fn a_rerun_that_is_only_counted_is_a_flaky_test() {
    let job = job_in("test_cart.py .RR.  [100%]\n=== 2 passed, 2 rerun in 0.1s ===\n");
    assert_eq!(job["tests"]["flaky"], 1);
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
