//! The exit status of `--check` after quoted verdicts and retries, and which runs are of the same code.

use crate::json::{cause_in, string};
use crate::logs::verdicts::{PASSED, passed_logs_and_verdicts};
use crate::logs::{COMPILE_ERROR, MESSAGE, build, chatter, stamped};
use crate::support::{Sandbox, assert_has, assert_lacks};

/// The exit status of `--check`.
fn check(log: &str) -> i32 {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", log);
    sandbox.run(&["report", "--check", "a.log"]).status
}

#[test]
fn a_verdict_that_an_error_follows_is_only_quoted() {
    let stopped = [
        "Finished: ABORTED\n",
        "Started by timer\nFinished: NOT_BUILT\n",
    ];
    for quoted in passed_logs_and_verdicts().chain(stopped.map(String::from)) {
        for between in [0, 2, 2000] {
            let log = format!("{quoted}{}{COMPILE_ERROR}", chatter(between));
            assert_eq!(cause_in(&log)["message"], MESSAGE, "{quoted}");
            assert_eq!(check(&log), 1, "{quoted}");
        }
    }
}

#[test]
fn a_verdict_in_a_failed_test_s_output_is_only_quoted() {
    for quoted in passed_logs_and_verdicts() {
        let log = format!(
            "____________ test_deploy ____________\n\
             E       assert 2 == 3\n\
             ------- Captured stdout call -------\n\
             {quoted}\
             ==== 1 failed, 1 passed in 0.02s ====\n"
        );
        assert_eq!(check(&log), 1, "{quoted}");
    }
}

#[test]
fn a_verdict_with_no_other_mark_of_its_ci_does_not_outweigh_a_stop() {
    for log in PASSED {
        let verdict = log.lines().last().unwrap();
        for stop in [PYTEST_FAILS, COMPILE_ERROR] {
            let log = format!("{stop}{}{verdict}\n", chatter(40));
            assert_eq!(check(&log), 1, "{log}");
        }
    }
}

/// The history of a compile error in a run that is followed by a passing one. `log` is given a commit and the output.
fn history(log: impl Fn(&str, &str) -> String, commits: [char; 2]) -> String {
    let [first, second] = commits.map(|digit| digit.to_string().repeat(40));
    let sandbox = Sandbox::new();
    sandbox
        .write("1.log", log(&first, COMPILE_ERROR))
        .write("2.log", log(&second, ""));
    let report = sandbox.json(&["--as", "runs", "1.log", "2.log"]);
    assert_eq!(report["failures"][0]["message"], MESSAGE);
    assert!(
        first.starts_with(string(&report["runs"][0]["commit"])),
        "{}",
        report["runs"][0]["commit"]
    );
    string(&report["failures"][0]["history"]).to_owned()
}

#[test]
fn runs_are_of_the_same_code_only_if_every_checkout_agrees() {
    for log in [github_checkouts, azure_checkouts, jenkins_checkouts] {
        assert_eq!(history(log, ['a', 'b']), "fixed");
        assert_eq!(history(log, ['a', 'a']), "flaky");
    }
}

/// Each of these logs shows this commit before the one that it builds. It fails if it has any output.
const OTHER_COMMIT: &str = "eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee";

fn github_checkouts(commit: &str, output: &str) -> String {
    let mut log = "Current runner version: '2.0'\n".to_owned();
    for (inputs, commit) in [("  path: tools\n", OTHER_COMMIT), ("", commit)] {
        log += &format!("##[group]Run actions/checkout@v4\nwith:\n{inputs}##[endgroup]\n");
        log += &format!("[command]/usr/bin/git log -1 --format=%H\n{commit}\n");
    }
    log += &format!("##[group]Run make all\n##[endgroup]\n{output}");
    if !output.is_empty() {
        log += "##[error]Process completed with exit code 2.\n";
    }
    log += "Cleaning up orphan processes";
    stamped(1, &log)
}

fn azure_checkouts(commit: &str, output: &str) -> String {
    let mut log = "##[section]Starting: Checkout\n##[command]git reset --hard HEAD\n".to_owned();
    log += &format!("HEAD is now at {} Old\n", &OTHER_COMMIT[..7]);
    log += &format!("##[command]git checkout --force {commit}\n");
    log += &format!("HEAD is now at {} New\n", &commit[..7]);
    log += &format!("##[section]Finishing: Checkout\n##[section]Starting: Build\n{output}");
    if !output.is_empty() {
        log += "##[error]Bash exited with code '2'.\n";
    }
    log += "##[section]Finishing: Build";
    stamped(1, &log)
}

fn jenkins_checkouts(commit: &str, output: &str) -> String {
    let result = if output.is_empty() {
        "SUCCESS"
    } else {
        "FAILURE"
    };
    format!(
        "Started by timer\n\
         Checking out Revision {OTHER_COMMIT} (scripts)\n\
         Checking out Revision {commit} (main)\n\
         {output}Finished: {result}\n"
    )
}

const PYTEST_FAILS: &str = "\
===== test session starts =====
test_cart.py F.                          [100%]
____________ test_adds ____________
E       assert 2 == 3
===== short test summary info =====
FAILED test_cart.py::test_adds - assert 2 == 3
===== 1 failed, 1 passed in 0.02s =====
";

fn pytest_passes(progress: &str, counts: &str) -> String {
    format!("===== test session starts =====\n{progress} [100%]\n===== {counts} in 0.02s =====\n")
}

#[test]
fn a_later_pytest_run_makes_good_only_the_tests_that_it_repeats() {
    for (progress, counts, status) in [
        ("test_stock.py ..", "2 passed", 1),
        ("test_cart.py::test_empties PASSED", "1 passed", 1),
        (".....", "5 passed", 1),
        ("test_cart.py ...", "3 passed, 1 deselected", 1),
        ("test_cart.py ..", "2 passed", 0),
        ("test_cart.py .", "1 passed, 1 deselected", 1),
        ("test_cart.py .", "1 passed", 1),
        ("test_cart.py s.", "1 passed, 1 skipped", 1),
        (".", "1 passed", 1),
        (
            "run-last-failure: rerun previous 1 failure\ntest_cart.py .",
            "1 passed, 1 deselected",
            0,
        ),
        (
            "test_cart.py ..s [ 40%]\ntest_stock.py ...",
            "5 passed, 1 skipped",
            0,
        ),
        ("test_cart.py::test_adds PASSED", "1 passed", 0),
        ("..", "2 passed", 0),
    ] {
        let log = PYTEST_FAILS.to_owned() + &pytest_passes(progress, counts);
        assert_eq!(check(&log), status, "{log}");
    }
    let cart = pytest_passes("test_cart.py ..", "2 passed");
    let stock = pytest_passes("test_stock.py ..", "2 passed");
    assert_eq!(check(&[PYTEST_FAILS, &cart, &stock].concat()), 0);
    assert_eq!(check(&[&cart, PYTEST_FAILS, &stock].concat()), 1);
    assert_eq!(
        check(&[PYTEST_FAILS, &cart, PYTEST_FAILS, &stock].concat()),
        1
    );
}

#[test]
fn every_runner_s_retry_is_told_from_a_run_of_other_tests() {
    // Each is a run in which `cart` fails, and one in which `%` passes.
    let runs = [
        (
            "--- FAIL: TestAdds (0.00s)\n    cart_test.go:8: got 2\nFAIL\nFAIL\tshop/cart\t0.01s\nFAIL\n",
            "ok  \tshop/%\t0.01s\n",
        ),
        (
            "running 1 test\ntest cart ... FAILED\n\nfailures:\n\n---- cart stdout ----\n\
             thread 'cart' panicked at src/lib.rs:8:5:\nno till\n\nfailures:\n    cart\n\n\
             test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out\n\
             error: test failed, to rerun pass `--lib`\n",
            "running 1 test\ntest % ... ok\n\n\
             test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n",
        ),
        (
            "    Start 1: cart\n1/1 Test #1: cart .....***Failed    0.01 sec\n\n\
             0% tests passed, 1 tests failed out of 1\n\n\
             The following tests FAILED:\n\t  1 - cart (Failed)\nErrors while running CTest\n",
            "    Start 1: %\n1/1 Test #1: % .....   Passed    0.01 sec\n\n\
             100% tests passed, 0 tests failed out of 1\n",
        ),
        (
            "[INFO] Running cart.MainTest\n\
             [ERROR] Tests run: 1, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! -- in cart.MainTest\n\
             [ERROR] cart.MainTest.adds -- Time elapsed: 0.01 s <<< FAILURE!\n\
             java.lang.AssertionError: no till\n\n\
             [ERROR] Tests run: 1, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE\n",
            "[INFO] Running %.MainTest\n\
             [INFO] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.1 s -- in %.MainTest\n\
             [INFO] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS\n",
        ),
        (
            "FAIL src/cart.test.js\n  ● adds\n\n    Error: no till\n\nTests:       1 failed, 1 total\n",
            "PASS src/%.test.js\nTests:       1 passed, 1 total\n",
        ),
    ];
    for (fails, passes) in runs {
        for (name, status) in [("stock", 1), ("cart", 0)] {
            let passes = passes
                .replace('%', name)
                .replace(&format!("100{name}"), "100%");
            let log = format!("{fails}{passes}");
            assert_eq!(check(&log), status, "{log}");
        }
    }
}

#[test]
fn a_retry_may_be_of_one_file_or_of_the_same_selection() {
    let with_stock = PYTEST_FAILS
        .replace(
            "test_cart.py F.",
            "test_stock.py ... [ 60%]\ntest_cart.py F.",
        )
        .replace("1 passed", "4 passed");
    let selected = PYTEST_FAILS.replace("1 passed", "1 passed, 7 deselected");
    for (fails, counts, status) in [
        (&with_stock, "2 passed", 0),
        (&selected, "2 passed, 7 deselected", 0),
        (&selected, "2 passed, 3 deselected", 1),
    ] {
        let log = fails.clone() + &pytest_passes("test_cart.py ..", counts);
        assert_eq!(check(&log), status, "{log}");
    }
}

#[test]
fn a_quiet_retry_is_told_by_its_command() {
    let fails = "F. [100%]\n____ test_adds ____\nE       assert 2 == 3\n\
                 ==== short test summary info ====\n\
                 FAILED test_cart.py::test_adds - assert 2 == 3\n1 failed, 1 passed in 0.02s\n";
    let cart = "+ pytest -q test_cart.py\n";
    for (first, second, passed, status) in [
        (cart, cart, 2, 0),
        (cart, "+ pytest -q --lf\n", 1, 0),
        ("", "python3 -m pytest -q --last-failed\n", 1, 0),
        (cart, cart, 3, 1),
        (cart, "+ pytest -q test_stock.py\n", 2, 1),
        (cart, "+ pytest -q --lf test_stock.py\n", 2, 1),
        (cart, "+ pytest -q test_cart.py -k empties\n", 1, 1),
        ("", "", 2, 1),
    ] {
        let dots = ".".repeat(passed);
        let log = format!("{first}{fails}{second}{dots} [100%]\n{passed} passed in 0.01s\n");
        assert_eq!(check(&log), status, "{log}");
    }
}

#[test]
fn a_part_of_a_failed_test_s_class_or_file_is_no_retry() {
    let maven = |all: u32, failed: u32| {
        format!(
            "[INFO] Running CartTest\n\
             [INFO] Tests run: {all}, Failures: {failed}, Errors: 0, Skipped: 0, Time elapsed: 0.1 s -- in CartTest\n"
        )
    };
    let maven_fails = maven(2, 1)
        + "[ERROR] CartTest.adds -- Time elapsed: 0.01 s <<< FAILURE!\njava.lang.AssertionError: no till\n\n\
           [INFO] BUILD FAILURE\n";
    let maven_passes = |all| maven(all, 0) + "[INFO] BUILD SUCCESS\n";
    let jest_fails = "FAIL cart.test.js\n  ● adds\n\n    Error: no till\n\nTests:       1 failed, 1 passed, 2 total\n";
    let jest_passes = |counts| format!("PASS cart.test.js\nTests:       {counts}, 2 total\n");
    for (fails, passes, status) in [
        (&*maven_fails, maven_passes(1), 1),
        (&*maven_fails, maven_passes(2), 0),
        (jest_fails, jest_passes("1 skipped, 1 passed"), 1),
        (jest_fails, jest_passes("2 passed"), 0),
    ] {
        assert_eq!(check(&format!("{fails}{passes}")), status, "{passes}");
    }
}

#[test]
fn a_runner_that_fails_with_no_failed_test_fails_the_check() {
    for log in [
        " ✓ cart.test.js (2 tests) 5ms\nError: late\n ❯ cart.test.js:1:35\n\n \
         Test Files  1 passed (1)\n      Tests  2 passed (2)\n     Errors  1 error\n",
        " Exception during run: Error: Cannot find module './till'\n    at load (cart.js:1:1)\n",
        "No tests found, exiting with code 1\n",
        "No test files found, exiting with code 1\n",
        "===== no tests ran in 0.01s =====\n",
        "===== 1 passed in 0.2s =====\n!!!!! _pytest.outcomes.Exit: no database !!!!!\n",
        "!!!!! _pytest.outcomes.Exit: no database !!!!!\n===== 1 passed in 0.2s =====\n",
        "!!!!! KeyboardInterrupt !!!!!\n/src/test_cart.py:2: KeyboardInterrupt\n\
         (to show a full traceback on KeyboardInterrupt use --full-trace)\n===== 1 passed in 0.2s =====\n",
    ] {
        assert_eq!(check(log), 1, "{log}");
    }
    assert_eq!(check("No tests found, exiting with code 0\n"), 0);
}

#[test]
fn tests_that_pass_when_run_again_in_a_green_job_passed_on_a_retry() {
    let rerun = "run-last-failure: rerun previous 1 failure\ntest_cart.py .";
    let retried = PYTEST_FAILS.to_owned() + &pytest_passes(rerun, "1 passed");
    let others = PYTEST_FAILS.to_owned() + &pytest_passes("test_stock.py .", "1 passed");
    let sandbox = Sandbox::new();
    sandbox.write("local.log", &retried);
    sandbox.write("green.log", build('a', &retried, "SUCCESS"));
    sandbox.write("others.log", build('a', &others, "SUCCESS"));
    for log in ["local.log", "green.log"] {
        let report = |format| sandbox.run(&["report", "--format", format, log]).out;
        for format in ["text", "markdown"] {
            assert_has(
                &report(format),
                &["2 tests passed; 1 passed only on a retry"],
            );
            assert_lacks(&report(format), &["failed", "assert"]);
        }
        assert_eq!(report("quickfix"), "");
    }
    let report = sandbox.run(&["report", "others.log"]).out;
    assert_has(&report, &["1 of 3 tests failed"]);
}
