//! Reports and the screen tell of what fails now.

use serde_json::json;

use crate::json::{jobs, list, run_names};
use crate::logs::{COMPILE_ERROR, LINK_ERROR, MESSAGE, build};
use crate::support::{Sandbox, assert_has, assert_lacks};

const RED: &str = "\x1b[1;31m";

/// Builds 41 and 42 fail to compile, and 43 prints `last`.
fn three_builds(last: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (number, commit, output) in [
        (41, 'a', COMPILE_ERROR),
        (42, 'b', COMPILE_ERROR),
        (43, 'c', last),
    ] {
        let verdict = if output.is_empty() {
            "SUCCESS"
        } else {
            "FAILURE"
        };
        sandbox.write(
            &format!("runs/build-{number}.log"),
            build(commit, output, verdict),
        );
    }
    sandbox
}

fn report(sandbox: &Sandbox, options: &[&str]) -> String {
    sandbox.run(&[&["report", "runs"], options].concat()).out
}

#[test]
fn after_a_green_run_no_format_reads_as_failed() {
    let sandbox = three_builds("");
    let text = report(&sandbox, &["--color", "always"]);
    assert_lacks(&text, &[RED, "Cause", "ring.c:12"]);
    let text = report(&sandbox, &[]);
    assert!(
        text.starts_with("✓ build-43 (ccccccc): 1 passed\n"),
        "{text}"
    );
    assert_has(&text, &[&format!("fixed        {MESSAGE}  (runs #41–#42)")]);

    let markdown = report(&sandbox, &["--format", "markdown"]);
    assert!(
        markdown.starts_with("## ✓ `build-43` at `ccccccc`: 1 passed\n"),
        "{markdown}"
    );
    assert_eq!(markdown.matches(MESSAGE).count(), 1, "{markdown}");
    assert_lacks(&markdown, &["failed", "```"]);

    assert_eq!(report(&sandbox, &["--format", "quickfix"]), "");
    assert_eq!(sandbox.json(&["runs"])["failures"][0]["current"], false);
}

#[test]
fn all_gives_past_failures_in_full() {
    let sandbox = three_builds("");
    let text = report(&sandbox, &["--all"]);
    assert_has(&text, &["Earlier cause (compile)", "if (lenght == 0)"]);
    let markdown = report(&sandbox, &["--all", "--format", "markdown"]);
    assert_has(&markdown, &["**fixed**", "if (lenght == 0)"]);
    let quickfix = report(&sandbox, &["--all", "--format", "quickfix"]);
    assert_has(&quickfix, &[": note: ", "(fixed; runs #41–#42)"]);
}

#[test]
fn a_red_job_that_was_not_rerun_is_still_shown_in_full() {
    let sandbox = Sandbox::new();
    sandbox
        .write("runs/1/linux.log", build('a', COMPILE_ERROR, "FAILURE"))
        .write("runs/1/mac.log", build('a', LINK_ERROR, "FAILURE"))
        .write("runs/1/win.log", build('a', "", "FAILURE"))
        .write("runs/2/linux.log", build('b', "", "SUCCESS"));
    let failures = sandbox.json(&["runs"])["failures"].clone();
    let current = |failure: &serde_json::Value| json!([failure["kind"], failure["current"]]);
    let all: Vec<_> = list(&failures).iter().map(current).collect();
    assert_eq!(all[0], json!(["link", true]));
    assert_eq!(all[all.len() - 1], json!(["compile", false]));
    for format in ["text", "markdown"] {
        let text = report(&sandbox, &["--format", format]);
        let title = text.lines().next().unwrap();
        assert_has(title, &["✗", "1 passed; 2 failed earlier and not rerun"]);
        assert_has(&text, &["main.c:(.text+0x1a)", "win"]);
        assert_lacks(&text, &["if (lenght == 0)"]);
    }
}

#[test]
fn quickfix_has_an_entry_for_a_red_job_with_no_error() {
    let sandbox = Sandbox::new();
    sandbox.write("runs/win.log", build('a', "", "FAILURE"));
    assert_has(
        &report(&sandbox, &["--format", "quickfix"]),
        &["runs/win.log:", ": error: "],
    );
}

#[test]
fn every_red_job_has_its_cause_shown_however_many_there_are() {
    let sandbox = Sandbox::new();
    for job in 'a'..='z' {
        let error = format!("{job}.c:1:1: error: no type_{job}\n");
        sandbox.write(&format!("runs/{job}.log"), build('a', &error, "FAILURE"));
    }
    assert_eq!(report(&sandbox, &[]).matches("Cause (compile)").count(), 26);
}

#[test]
fn markdown_counts_the_unexplained_red_jobs_that_it_leaves_out() {
    let sandbox = Sandbox::new();
    for job in 'a'..='h' {
        let log = "ninja: build stopped: subcommand failed.\n";
        sandbox.write(&format!("runs/{job}.log"), log);
    }
    let markdown = report(&sandbox, &["--as", "jobs", "--format", "markdown"]);
    assert_has(&markdown, &["3 failures"]);
}

#[test]
fn only_what_is_failing_now_is_red_on_screen() {
    let green = three_builds("");
    let mut terminal = green.terminal("exec $W runs/", 120, 30);
    terminal.shows("#42 of #41–#43").shows("✗✗✓").shows("fixed");
    assert_eq!(terminal.red_text(), "");

    let red = three_builds(LINK_ERROR);
    let mut terminal = red.terminal("exec $W runs/", 120, 30);
    terminal.shows("#43 of #41–#43").shows("link: undefined");
    assert_has(&terminal.red_text(), &["✗ failed", "✗ link:"]);
}

#[test]
fn a_folder_of_numbered_logs_is_read_as_its_files_are() {
    let sandbox = Sandbox::new();
    for name in [
        "runs/build-9.log",
        "runs/build-10.log",
        "text/try1.txt",
        "text/try2.txt",
    ] {
        sandbox.write(name, COMPILE_ERROR);
    }
    assert_eq!(run_names(&sandbox.json(&["runs"])), ["build-9", "build-10"]);
    assert_eq!(run_names(&sandbox.json(&["text"])), ["try1", "try2"]);
    assert_eq!(jobs(&sandbox.json(&["--as", "jobs", "runs"]), 0).len(), 2);

    for name in [
        "archive/0_test (1).txt",
        "archive/1_test (2).txt",
        "shards/tests-1.log",
        "shards/tests-2.log",
        "pythons/py3.9.log",
        "pythons/py3.10.log",
    ] {
        sandbox.write(name, COMPILE_ERROR);
    }
    for folder in ["archive", "shards", "pythons"] {
        assert_eq!(jobs(&sandbox.json(&[folder]), 0).len(), 2, "{folder}");
    }
}
