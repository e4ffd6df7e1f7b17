//! The printed forms, and log text staying text in all of them.

use crate::json::report_on;
use crate::logs::{COMPILE_ERROR, MESSAGE, github};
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
