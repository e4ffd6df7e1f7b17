//! "Also on the base", "fixed" and "flaky" are said only on evidence.

mod base;
mod reruns;

use serde_json::Value;

use crate::testing::json::list;
use crate::testing::logs::build;
use crate::testing::{diagnosed, diagnosed_against};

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
