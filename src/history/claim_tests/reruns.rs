//! What other runs show of a failure: fixed, flaky or intermittent, and the versions that moved.

use serde_json::json;

use super::history;
use crate::Format;
use crate::testing::json::{each, list, string};
use crate::testing::logs::claims::pytest;
use crate::testing::logs::{COMPILE_ERROR, build, github};
use crate::testing::{assert_has, diagnosed};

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
