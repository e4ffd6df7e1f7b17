//! The Markdown report, within a budget.

use crate::logs::github;
use crate::support::{Sandbox, assert_has, assert_lacks};

/// Twenty tests fail, each for its own reason, in a trace that runs through a library.
fn many_failures() -> String {
    let mut output = String::from(
        "=================================== FAILURES ===================================\n",
    );
    let mut summary = String::new();
    for name in 'a'..='t' {
        output += &format!(
            "__________________________________ test_{name} ___________________________________\n\
             tests/test_{name}.py:4: in test_{name}\n\
             \x20   fetch()\n"
        );
        for depth in 0..8 {
            output += &format!(
                "/usr/lib/python3/site-packages/net/layer{depth}.py:9: in send\n    return inner()\n"
            );
        }
        output += &format!("E   KeyError: 'café {name}'\n");
        summary += &format!("FAILED tests/test_{name}.py::test_{name} - KeyError: 'café {name}'\n");
    }
    let output = format!(
        "{output}=== short test summary info ===\n{summary}=== 20 failed, 5 passed in 0.5s ===\n"
    );
    github("unit tests", 1, 'a', &[("pytest -q", &output)])
}

fn within(sandbox: &Sandbox, budget: usize) -> String {
    let script = format!("$W report --format markdown --budget {budget} a.log");
    sandbox.shell(&script).out
}

#[test]
fn a_small_budget_keeps_what_matters_and_says_what_it_left_out() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", many_failures());
    let page = within(&sandbox, 1200);
    for fact in [
        "`unit tests`",
        "Run pytest -q",
        "exit status 1",
        "20 of 25 tests failed",
        "KeyError: 'café a'",
        "tests/test_a.py:4",
        "pytest tests/test_a.py::test_a",
        "Left out for space: 1",
    ] {
        assert!(page.contains(fact), "{fact} is not in\n{page}");
    }
    assert_lacks(&page, &["layer3"]);
}

#[test]
fn the_budget_is_a_hard_limit_and_cuts_only_whole_lines() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", many_failures());
    let whole = within(&sandbox, 1 << 20);
    assert_has(&whole, &["café t"]);
    assert_lacks(&whole, &["Left out"]);
    for budget in [0, 10, 40, 100, 333, 1000, 4000, whole.len() - 1] {
        let page = within(&sandbox, budget);
        assert!(page.len() <= budget, "{page}");
        assert!(page.matches("```").count().is_multiple_of(2), "{page}");
        let is_whole = |line: &str| {
            whole.lines().any(|other| other == line)
                || line == "…"
                || line.starts_with("Left out")
                || line == "Nothing fits."
        };
        assert!(page.lines().all(is_whole), "{page}");
    }
    assert_eq!(within(&sandbox, whole.len()), whole);
    let complaint = sandbox.run(&["report", "--budget", "99", "a.log"]).err;
    assert_has(&complaint, &["--format markdown"]);
}

#[test]
fn a_key_copies_the_report_of_the_failure_under_the_cursor() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.log",
        many_failures().replace("café b", "db_password=hunter2x b"),
    );
    let mut terminal = sandbox.terminal("exec $W a.log", 100, 30);
    terminal
        .shows("café a")
        .keys("e")
        .shows("redo pytest tests/test_b.py")
        .keys("Y")
        .shows("copied this failure's report");
    let copied = terminal.copied();
    assert_has(&copied, &["db_password=*** b", "`unit tests`"]);
    assert_lacks(&copied, &["hunter2x", "### test: `tests/test_a"]);
}
