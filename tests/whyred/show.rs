//! `whyred show`, and the source that the Markdown report quotes.

use crate::support::{Sandbox, assert_has, assert_lacks, project};

const GO: &str = "\
=== RUN   TestTotal
=== PAUSE TestTotal
=== RUN   TestTax
    tax_test.go:9: rate is 19
--- PASS: TestTax (0.00s)
=== RUN   TestTotalAbroad
=== PAUSE TestTotalAbroad
=== CONT  TestTotal
    total_test.go:7: adding up
=== CONT  TestTotalAbroad
    total_test.go:21: got 7, want 8
=== NAME  TestTotal
    total_test.go:9: got 1, want 2
--- FAIL: TestTotal (0.00s)
--- FAIL: TestTotalAbroad (0.00s)
FAIL
FAIL\tshop/cart\t0.002s
";

fn shown(log: &str, args: &[&str]) -> crate::support::Ran {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.log", log)
        .run(&[&["show", "a.log"], args].concat())
}

#[test]
fn a_range_is_clean_numbered_and_masked() {
    let log =
        "one\n\x1b[31mtwo\x1b[0m\n10%\r100%\nTOKEN=abcdef123456\x1b]0;title\x07\n##[x]\nsix\n";
    assert_eq!(
        shown(log, &["--lines", "2-4"]).out,
        "2| two\n3| 100%\n4| TOKEN=***\n"
    );
    assert_eq!(shown(log, &["--lines", "6"]).out, "6| six\n");
    assert_eq!(shown(log, &["--lines", "6-"]).out, "6| six\n");
    assert_eq!(
        shown(log, &["--lines", "6-18446744073709551615"]).out,
        "6| six\n"
    );
    assert_eq!(shown(log, &[]).out.lines().count(), 6);
    for (range, why) in [
        ("7-9", "only 6 lines"),
        ("0-2", "count from 1"),
        ("4-2", "such as 10-20"),
    ] {
        let ran = shown(log, &["--lines", range]);
        assert_eq!(ran.status, 2);
        assert_has(&ran.err, &[why]);
    }
}

#[test]
fn a_test_s_output_has_none_of_another_s_lines() {
    let total = shown(GO, &["--test", "shop/cart.TestTotal"]).out;
    assert_has(
        &total,
        &[
            "9|     total_test.go:7: adding up",
            "got 1, want 2",
            "--- FAIL: TestTotal ",
        ],
    );
    assert_lacks(&total, &["got 7", "rate is", "\n== "]);

    let passed = shown(GO, &["--test", "TestTax"]).out;
    assert_eq!(
        passed,
        "3| === RUN   TestTax\n4|     tax_test.go:9: rate is 19\n5| --- PASS: TestTax (0.00s)\n"
    );

    assert_has(
        &shown(GO, &["--test", "total"]).out,
        &[
            "== a, shop/cart.TestTotal\n",
            "== a, shop/cart.TestTotalAbroad\n",
        ],
    );
    let ran = shown(GO, &["--test", "TestStock"]);
    assert_eq!(ran.status, 2);
    assert_has(&ran.err, &["the failed tests are: shop/cart.TestTotal; "]);
}

#[test]
fn a_step_is_shown_for_each_present_job_unless_some_are_chosen() {
    let sandbox = Sandbox::new();
    let show =
        |args: &[&str]| sandbox.run(&[&["show", &project("assets/demo/runs")], args].concat());
    assert_eq!(
        show(&["--step", "make -k"])
            .out
            .matches("== run 4, build (")
            .count(),
        4
    );

    let one = show(&[
        "--step",
        "make test",
        "--job",
        "clang, release",
        "--run",
        "2",
    ])
    .out;
    assert_has(&one, &["26| not ok 2 - random burst"]);
    assert_lacks(&one, &["== ", "-c -o"]);

    assert_has(
        &show(&["--step", "deploy"]).err,
        &["the steps are: ", "Run make test"],
    );
    assert_has(
        &show(&["--lines", "19"]).err,
        &["of build (gcc, debug); --job"],
    );
    assert_has(&shown(GO, &["--step", "x"]).err, &["has no steps"]);
}

#[test]
fn markdown_quotes_the_source_that_the_log_lacks_but_no_private_file() {
    let sandbox = Sandbox::new();
    if !sandbox.has_program("git") {
        return;
    }
    let source =
        "a = 1\nb = 2\nsend(b, password='hunter2hunter2')\nreturn wrong(b)\n```\nc = 3\nd = 4\n";
    for name in ["cart.py", "local.py", ".env", "keys.yaml"] {
        sandbox.write(name, source);
    }
    sandbox
        .write(".gitignore", "local.py\n")
        .shell("git init -q");
    let page_on = |file: &str, snippet: &str| {
        let log = format!("{file}:4:1: error: no such name\n{snippet}make: *** [all] Error 1\n");
        sandbox
            .write("a.log", log)
            .run(&["report", "--format", "markdown", "a.log"])
            .out
    };
    let page = page_on("cart.py", "");
    assert_has(
        &page,
        &[
            "may differ",
            "````text\n  2 | b = 2\n",
            "> 4 | return wrong(b)\n",
            "  6 | c = 3\n````",
        ],
    );
    assert_lacks(&page, &["hunter2", "d = 4"]);
    assert_lacks(
        &page_on("cart.py", "    4 | return wrong(b)\n      | ^\n"),
        &["b = 2"],
    );
    for private in ["local.py", ".env", "keys.yaml"] {
        assert_lacks(&page_on(private, ""), &["wrong(b)"]);
    }
}

#[test]
fn a_test_s_output_has_what_its_runner_captured() {
    let pytest = "\
=== FAILURES ===
___ test_tax ___
E   KeyError: 'vat'

t.py:3: KeyError
--- Captured stdout call ---
rate is 19
--- Captured stderr call ---
no rates file
___ test_total ___
E   KeyError: 'sum'

t.py:7: KeyError
--- Captured stdout call ---
adding up
=== 2 failed in 0.01s ===
";
    let junit = r#"<testsuite>
<testcase name="test_tax"><failure>KeyError: 'vat'</failure><system-out>rate is 19
no rates file</system-out></testcase>
<testcase name="test_total"><system-out>adding up</system-out></testcase></testsuite>"#;
    for log in [pytest, junit] {
        let printed = shown(log, &["--test", "test_tax"]).out;
        assert_has(&printed, &["'vat'", "rate is 19", "no rates file"]);
        assert_lacks(&printed, &["test_total", "adding up"]);
    }
}

#[test]
fn a_secret_that_another_line_names_is_masked_in_every_masked_form() {
    let sandbox = Sandbox::new();
    let log = "export DB_PASSWORD=Sup3rS3cretVal\nconnecting\n\
               a.c:1:1: error: login failed for Sup3rS3cretVal\n";
    sandbox.write("a.log", log);
    for command in [
        "show --lines 3",
        "report --budget 900",
        "report --format markdown",
        "report --format github",
    ] {
        let printed = sandbox.shell(&format!("$W {command} a.log")).out;
        assert_has(&printed, &["login failed for ***"]);
        assert_lacks(&printed, &["Sup3r"]);
    }
    let ran = sandbox.shell("$W run -- true --token Sup3rS3cretVal; $W show --job other");
    assert_has(&ran.err, &["the jobs are: true --token ***"]);
}
