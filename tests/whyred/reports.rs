//! The printed forms, the budget of Markdown, and log text staying text in all of them.

use crate::json::{job_in, report_on, string};
use crate::logs::{COMPILE_ERROR, MESSAGE, failed_trace, github};
use crate::support::{Sandbox, assert_has, assert_lacks, project};

#[test]
fn the_demo_in_each_form() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("cp -R '{}' runs", project("assets/demo/runs")));
    insta::assert_snapshot!("report_text", sandbox.run(&["runs/"]).out);
    insta::assert_snapshot!(
        "report_markdown",
        sandbox
            .run(&["report", "--format", "markdown", "runs/"])
            .out
    );
}

#[test]
fn json_has_the_documented_shape() {
    let log = github("build (linux)", 1, 'a', &[("make", COMPILE_ERROR)]);
    let report = format!("{:#}", report_on(log));
    // A signature is opaque.
    let signature = regex::Regex::new(r#""signature": "[0-9a-f]{16}""#).unwrap();
    let report = signature.replace_all(&report, r#""signature": "…""#);
    insta::assert_snapshot!("report_json", report);
}

#[test]
fn quickfix_points_into_the_checkout() {
    let sandbox = Sandbox::new();
    sandbox.write("src/ring.c", "").write(
        "a.log",
        COMPILE_ERROR.replace("ring.c:12", r"D:\a\app\src\ring.c:12"),
    );
    let ran = sandbox.run(&["report", "--format", "quickfix", "a.log"]);
    assert_eq!(
        ran.out,
        format!("src/ring.c:12:9: error: {MESSAGE} (redo: make ring.o)\n")
    );
}

#[test]
fn no_control_character_reaches_any_report() {
    let hostile = "\x1b]52;c;eA==\x07\x1b[2J\u{9b}31m\u{202e}";
    let sandbox = Sandbox::new();
    let name = format!("run/{hostile}.log");
    sandbox
        .write(
            &name,
            COMPILE_ERROR.replace("undeclared", &format!("{hostile} ##vso[task.complete]")),
        )
        .write("run/b.log", "fine\n");
    let commands = [
        "report",
        "report --explain",
        "report --format json",
        "report --format markdown",
        "report --format quickfix",
        "grep .",
        "grep --json .",
        "diff run/b.log",
    ];
    for command in commands {
        let ran = sandbox.shell(&format!("$W {command} run"));
        assert!(!ran.out.is_empty(), "{command}");
        let on_one_line = ran.out.replace('\n', "");
        assert!(!on_one_line.contains(char::is_control), "{command}");
        assert!(!on_one_line.contains('\u{202e}'), "{command}");
    }
    assert_lacks(&sandbox.run(&["./run"]).out, &["##vso["]);
    assert!(!sandbox.run(&[hostile]).err.contains('\x1b'));
}

#[test]
fn markdown_fits_a_comment() {
    let sandbox = Sandbox::new();
    for job in 0..200 {
        sandbox.write(
            &format!("run/j{job}.log"),
            COMPILE_ERROR.replace("lenght", &format!("v{job}{}", "é".repeat(250))),
        );
    }
    let page = sandbox.run(&["report", "--format", "markdown", "run"]).out;
    assert!(page.len() < 65_536);
    assert_has(&page, &["Left out for space"]);
    assert!(page.matches("```").count().is_multiple_of(2));
}

#[test]
fn help_version_completions_and_the_man_page() {
    let sandbox = Sandbox::new();
    let printed = sandbox.run(&["--help"]).out;
    assert_has(&printed, &["whyred run -- cargo test"]);
    assert_eq!(
        sandbox.run(&["--version"]).out,
        concat!("whyred ", env!("CARGO_PKG_VERSION"), "\n")
    );
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let ran = sandbox.run(&["completions", shell]);
        assert!(ran.out.contains("no-record"), "{shell}");
    }
    let man = sandbox.run(&["completions", "man"]).out;
    assert_has(&man, &[".TH whyred", "WHYRED GREP", "follow the end"]);
}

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
    let complaint = sandbox
        .shell("$W report --format json --budget 99 a.log")
        .err;
    assert_has(&complaint, &["--format text or markdown"]);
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
        .shows("test_a: KeyError")
        .keys("e")
        .shows("redo pytest tests/test_b.py")
        .keys("Y")
        .shows("copied this failure's report");
    let copied = terminal.copied();
    assert_has(&copied, &["db_password=*** b", "`unit tests`"]);
    assert_lacks(&copied, &["hunter2x", "### test: `tests/test_a"]);
}

#[test]
fn a_close_rival_makes_the_cause_a_guess_and_is_shown() {
    let log = failed_trace(
        "fatal: no tag names this commit\ncurl: (22) The requested URL returned error: 404\n",
    );
    let job = job_in(&log);
    let cause = &job["findings"][0];
    assert_eq!(cause["guess"], true, "{job:#}");
    let rival = &job["findings"][cause["rival"].as_u64().unwrap() as usize];
    assert_ne!(rival["tool"], cause["tool"]);

    let message = string(&rival["message"]);
    let sandbox = Sandbox::new();
    let text = sandbox.write("a.log", log).run(&["report", "a.log"]).out;
    assert_has(&text, &[&format!("  or   {message}")]);
    let mut terminal = sandbox.terminal("exec $W a.log", 100, 24);
    terminal.shows(&format!("or line {}: {message}", rival["line"]));
}
