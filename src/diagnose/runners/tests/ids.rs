//! Tests whose names are alike are told apart.

use super::ids;
use crate::testing::json::{each, errors, failures_with, first_job, job_in, reasons};
use crate::testing::logs::workspaces::prefixed;
use crate::testing::{assert_has, diagnosed};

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
