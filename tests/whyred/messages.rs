//! A cause's message says what is wrong, and a cause whose message does not is no sure one.

use crate::json::{cause_in, errors, job_in, string};
use crate::logs::{COMPILE_ERROR, MESSAGE, failed_trace, github, stamped};

#[test]
fn a_heading_yields_to_the_statement_under_it() {
    for (log, message) in [
        (
            "Error: Compilation failed:\n\nthe ledger has no page 3\n",
            "the ledger has no page 3",
        ),
        (
            "error: ledger could not be loaded\n  For more information, see the manual.\n  page 3 is torn\n",
            "page 3 is torn",
        ),
        (
            "error during build:\nBuild failed with 1 error:\n\n[MISSING_EXPORT] \"fee\" is not exported by \"money.ts\".\n    at build (/src/node_modules/vite/cli.js:1:2)\n",
            "[MISSING_EXPORT] \"fee\" is not exported by \"money.ts\".",
        ),
        (
            "Cart.java:3: error: cannot find symbol\n\n    fee();\n    ^\n  symbol:   method fee()\n",
            "cannot find symbol: method fee()",
        ),
        (
            "Traceback (most recent call last):\n  File \"till.py\", line 3, in <module>\n    assert till.is_open\nAssertionError\n",
            "assert till.is_open (AssertionError)",
        ),
        (
            "  ● adds\n\n    expect(received).toBe(expected)\n\n    Expected: 3\n    Received: 2\n",
            "adds: expected 3, got 2 (expect(received).toBe(expected))",
        ),
        (
            "error: failed to run custom build command for `shop v0.1.0`\n\nCaused by:\n  process didn't exit successfully: `build` (exit code: 1)\n  --- stdout\n  reading icons\n  `icon.ico` not found\n",
            "`icon.ico` not found (failed to run custom build command for `shop v0.1.0`)",
        ),
    ] {
        assert_eq!(cause_in(&failed_trace(log))["message"], message, "{log}");
    }
}

#[test]
fn a_message_that_ends_in_a_colon_goes_on() {
    let log =
        failed_trace("error: no ledger is in any of these folders:\n    /srv/books, /opt/books\n");
    let message = "no ledger is in any of these folders: /srv/books, /opt/books";
    assert_eq!(cause_in(&log)["message"], message);
}

#[test]
fn a_hollow_cause_is_not_sure() {
    let goal = "[ERROR] Failed to execute goal shop:pack:1.0:pack (pack) on project shop: ";
    let hollow = cause_in(&format!("{goal}Compilation failure\n"));
    assert_eq!(hollow["guess"], true);
    let telling = cause_in(&format!("{goal}the till is locked\n"));
    assert_eq!(telling["guess"], false);
    let in_another_script = cause_in("a.c:1:2: error: 未声明的标识符\n");
    assert_eq!(in_another_script["guess"], false);
}

#[test]
fn a_line_that_says_only_that_something_failed_yields_to_the_error_before() {
    for wrapper in [
        "ERROR: tools/ledger failed to build.",
        "Error: Process completed with exit code 2.",
        "packer: error: make all subprocess returned exit status 2",
        "FATAL: running [pack --all] failed, err: exit status 1",
        "Error: 3 problems found",
    ] {
        let log = failed_trace(&format!(
            "staged a file\ncannot open the ledger\n{wrapper}\n"
        ));
        assert_eq!(
            cause_in(&log)["message"],
            "cannot open the ledger",
            "{wrapper}"
        );
    }
}

#[test]
fn good_news_and_progress_are_never_a_guess() {
    for line in [
        "✓ reports a failed payment",
        "reports an invalid card ... passed",
        "12 checks, 0 failures",
        "Creating the ledger if it does not exist...",
    ] {
        let job = job_in(&failed_trace(&format!("{line}\n")));
        assert!(errors(&job).is_empty(), "{job:#}");
    }
}

#[test]
fn the_last_output_is_its_whole_paragraph_without_the_advice_after_it() {
    let log = failed_trace(
        "staged a file\n\nThe ledger is of an older format.\nThis till reads format 3 or later.\n\n\
         For more information, run:\n  till help formats\n",
    );
    let finding = cause_in(&log);
    let message = "The ledger is of an older format. This till reads format 3 or later.";
    assert_eq!(finding["message"], message);
    assert_eq!(
        finding["last_line"].as_u64(),
        finding["first_line"].as_u64().map(|first| first + 1)
    );
}

#[test]
fn a_compile_error_comes_before_the_tests_that_follow_it() {
    let test = "--- FAIL: TestAdds (0.00s)\n    cart_test.go:8: got 2, want 3\nFAIL\n";
    assert_eq!(
        cause_in(&format!("{COMPILE_ERROR}{test}"))["message"],
        MESSAGE
    );
}

#[test]
fn a_log_that_ends_in_errors_is_failed_though_its_tests_passed() {
    let passed = "========================= 3 passed in 0.13s =========================\n";
    let shortfall = "FAIL Required test coverage of 90% not reached. Total coverage: 76.92%\n";
    for log in [
        format!("{shortfall}{passed}"),
        format!("{passed}{COMPILE_ERROR}"),
    ] {
        assert_eq!(job_in(&log)["status"], "failed", "{log}");
    }
}

#[test]
fn one_crash_under_many_tests_is_one_reason() {
    for (above, result, below) in [
        (
            "Unable to find executable: /src/build/unit\n",
            "Not Run",
            "",
        ),
        (
            "",
            "Exception: SegFault",
            "opening the ledger at /srv/books\n",
        ),
        (
            "",
            "Failed",
            "unit: error while loading shared libraries: libtill.so: cannot open shared object file\n",
        ),
    ] {
        let mut log = String::from("Test project /src/build\n");
        for test in 1..4 {
            log += &format!(
                "    Start {test}: unit.case{test}\n{above}{test}/3 Test #{test}: unit.case{test} ........***{result}   0.01 sec\n{below}"
            );
        }
        log += "\n0% tests passed, 3 tests failed out of 3\n";
        let job = job_in(&log);
        assert_eq!(
            job["findings"][0]["targets"].as_array().unwrap().len(),
            3,
            "{job:#}"
        );
        assert_eq!(errors(&job).len(), 1, "{job:#}");
    }
}

#[test]
fn an_error_that_the_step_before_swallowed_makes_a_missing_file_a_guess() {
    let output = "build.sh: line 2: cmkae: command not found\n\
                  ##[group]Run cp dist/shop out\ncp dist/shop out\nshell: bash\n##[endgroup]\n\
                  cp: cannot stat 'dist/shop': No such file or directory\n";
    let job = job_in(&github(
        "build",
        1,
        'a',
        &[("./build.sh | tee build.log", output)],
    ));
    let cause = &job["findings"][0];
    assert_eq!(cause["guess"], true, "{job:#}");
    let rival = &job["findings"][cause["rival"].as_u64().unwrap() as usize];
    assert_eq!(string(&rival["message"]), "cmkae: command not found");
}

#[test]
fn an_action_s_failed_process_fails_its_step_whatever_it_prints_on_its_way_out() {
    let log = format!(
        "Current runner version: '2.0'\n##[group]Run example/emulator@v2\nwith:\n##[endgroup]\n\
         sh: 1: retry: not found\n##[error]The process '/usr/bin/sh' failed with exit code 127\n{}\
         ##[group]Run ls\nls\nshell: bash\n##[endgroup]\nCleaning up orphan processes\n",
        "stopping the emulator\n".repeat(12)
    );
    assert_eq!(cause_in(&stamped(1, &log))["message"], "retry: not found");
}

fn traceback(line: u32, exception: &str) -> String {
    format!(
        "Traceback (most recent call last):\n  File \"till.py\", line {line}, in <module>\n    open()\n{exception}\n"
    )
}

const HANDLING: &str = "\nDuring handling of the above exception, another exception occurred:\n\n";

#[test]
fn a_python_exception_that_was_caught_is_no_cause_of_the_handler_s() {
    let caught = traceback(2, "KeyError: 'tea'") + HANDLING;
    let cause = cause_in(&(caught.clone() + &traceback(4, "ValueError: tea has no price")));
    assert_eq!(
        cause["message"],
        "ValueError: tea has no price (while handling KeyError: 'tea')"
    );
    assert_eq!(cause["location"]["line"], 4);

    let cause = cause_in(&(caught + &traceback(4, "RuntimeError: Build failed")));
    assert_eq!(
        cause["message"],
        "KeyError: 'tea' (RuntimeError: Build failed)"
    );

    let under_pytest = format!(
        "____ test_tea ____\nE   KeyError: 'tea'\n\ntill.py:2: KeyError\n{HANDLING}\
         E   ValueError: tea has no price\n\ntill.py:4: ValueError\n"
    );
    let cause = cause_in(&under_pytest);
    assert_eq!(cause["message"], "test_tea: ValueError: tea has no price");
    assert_eq!(cause["location"]["line"], 4);
}

#[test]
fn a_cause_that_is_only_a_class_s_name_follows_the_sentence_that_wraps_it() {
    let log = "Exception in thread \"main\" java.lang.IllegalStateException: TILL is not set\n\
               \tat shop.Till.open(Till.java:4)\n\
               Caused by: java.lang.NullPointerException\n\
               \tat shop.Till.read(Till.java:9)\n";
    let message = "java.lang.IllegalStateException: TILL is not set; caused by java.lang.NullPointerException";
    assert_eq!(cause_in(log)["message"], message);
}

#[test]
fn values_of_several_lines_are_told_by_their_first_difference() {
    for (changes, reason) in [
        (
            "    -   \"fee\": 3,\n    +   \"fee\": 2,\n",
            "expected \"fee\": 3, got \"fee\": 2",
        ),
        ("    -   \"fee\": 3,\n", "missing \"fee\": 3"),
        ("    +   \"tip\": 1,\n", "unexpected \"tip\": 1"),
    ] {
        let log = format!(
            "  ● adds\n\n    expect(received).toEqual(expected)\n\n    - Expected  - 1\n    + Received  + 1\n\n      \
             Object {{\n        \"count\": 1,\n{changes}      }}\n"
        );
        let message = format!("adds: {reason} (expect(received).toEqual(expected))");
        assert_eq!(cause_in(&log)["message"], message);
    }
}

#[test]
fn node_s_dump_of_an_error_s_fields_gives_a_reason_only_if_it_lists_errors() {
    let died = |error: &str, fields: &str| {
        format!("{error}\n    at total (/src/cart.js:1:19) {{\n{fields}}}\n\nNode.js v22.1.0\n")
    };
    let assertion = "AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:";
    let log = died(
        &format!("{assertion}\n\n1 !== 2\n"),
        "  generatedMessage: true,\n",
    );
    assert_eq!(
        cause_in(&log)["message"],
        format!("{assertion} expected 2, got 1")
    );

    let log = died(
        "AggregateError: 2 errors",
        "  [errors]: [\n    Error: cart.svg is empty\n  ]\n",
    );
    assert_eq!(
        cause_in(&log)["message"],
        "Error: cart.svg is empty (AggregateError: 2 errors)"
    );
}

#[test]
fn a_frame_that_a_runner_quotes_is_no_reason() {
    let log = "____ test_pays ____\n\
               E   pool.WorkerError:\n\
               E   Traceback (most recent call last):\n\
               E     File \"/usr/lib/python3/pool.py\", line 6, in run\n\
               E       work()\n";
    let cause = cause_in(log);
    assert_eq!(cause["message"], "test_pays: pool.WorkerError:");
    assert_eq!(cause["guess"], true);
}
