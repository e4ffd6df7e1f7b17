//! Which line is named as the cause, how sure that is, and when none is.

use serde_json::{Value, json};

use crate::testing::json::{cause_in, each, errors, job_in, list, report_on, string};
use crate::testing::logs::{COMPILE_ERROR, LINK_ERROR, MESSAGE, chatter, failed_trace, github};
use crate::testing::{assert_has, text_on};

/// A GitHub Actions log whose steps print these texts. The last one fails.
fn actions(steps: &[&str]) -> String {
    let header = "\
        ##[group]Run ./step.sh\n\
        echo 'error: no tag was given'\n\
        shell: /usr/bin/bash -e {0}\n\
        ##[endgroup]";
    let steps: String = steps
        .iter()
        .map(|output| format!("{header}\n{output}\n"))
        .collect();
    format!(
        "Current runner version: '2.300.0'\n{steps}##[error]Process completed with exit code 1.\n"
    )
}

#[test]
fn the_failing_step_outranks_a_weightier_error_before_it() {
    let finding = cause_in(&actions(&[
        "probe.c:1:1: error: unknown type name 'quad'",
        "Error: the ledger is locked",
    ]));
    assert_eq!(finding["message"], "the ledger is locked");
    assert_eq!(finding["guess"], true);
}

#[test]
fn a_repeated_error_is_shown_where_it_failed_the_build() {
    let error = "cart.c:1:1: error: unknown type name 'quad'";
    let finding = cause_in(&actions(&[error, error]));
    assert_eq!(finding["line"], 11);
    assert_eq!(finding["count"], 2);
}

#[test]
fn an_error_printed_by_a_test_that_passed_is_not_the_cause() {
    let output = "\
        Error: no till\n\
        \x20   at open (/app/till.js:1:1)\n\
        \x20 ✓ reports a missing till\n\
        Error: coverage fell";
    assert_eq!(cause_in(&actions(&[output]))["message"], "coverage fell");
}

#[test]
fn a_traceback_that_only_passes_the_blame_yields_to_the_line_above() {
    let output = "ledger: error: the books do not balance
Traceback (most recent call last):
  File \"ci.py\", line 3, in <module>
subprocess.CalledProcessError: Command 'ledger' returned non-zero exit status 1.";
    assert_eq!(
        cause_in(&actions(&[output]))["message"],
        "the books do not balance"
    );
}

#[test]
fn an_unknown_tool_gets_its_last_words_as_a_guess() {
    let finding = cause_in(&actions(&[
        "Weighing the parcel\n\nThe parcel is 3 kg over the limit\n\nreal\t0m1.002s",
    ]));
    assert_eq!(finding["message"], "The parcel is 3 kg over the limit");
    assert_eq!(finding["guess"], true);
}

#[test]
fn an_exit_status_can_be_the_explanation() {
    let log = actions(&["Weighing the parcel"]).replace("exit code 1.", "exit code 124.");
    assert_eq!(cause_in(&log)["kind"], "timeout");
}

#[test]
fn a_cut_log_has_no_cause() {
    let job = job_in("      ^\n2 errors generated.\nmake: *** [Makefile:4: cart.o] Error 1\n");
    assert_eq!(job["status"], "failed");
    assert_eq!(job["cause_missing"], true);
    assert!(
        list(&job["findings"])
            .iter()
            .all(|finding| finding["role"] == "consequence")
    );
}

#[test]
fn words_alone_fail_no_local_log() {
    for log in [
        "cc -Werror -c error.c\n-- Performing Test HAVE_FLAG - Failed\n+ echo 'error: no tag'\n",
        "HEAD is now at 1a2b3c4 Fix the fatal error on start\nFinished with 0 errors, 0 failures\n",
        "[INFO] BUILD FAILURE\nTrying again\n[INFO] BUILD SUCCESS\n",
        "Traceback (most recent call last):\n\
         \x20 File \"t.py\", line 1, in f\n\
         KeyError: 1\n\
         ==== 3 passed in 0.1s ====\n",
    ] {
        assert_eq!(job_in(log)["status"], "unknown", "{log}");
    }
}

#[test]
fn a_test_named_three_times_is_one_failure() {
    let log = "test_cart.py::test_adds FAILED [100%]
______________________ test_adds ______________________
E       assert 2 == 3

test_cart.py:8: AssertionError
=============== short test summary info ===============
FAILED test_cart.py::test_adds - assert 2 == 3
================== 1 failed in 0.02s ==================
";
    let report = report_on(log);
    let messages = each(&report["failures"], "message");
    assert_eq!(messages, ["test_adds: assert 2 == 3"]);
}

#[test]
fn rules_work_behind_prefixes_and_among_other_speakers() {
    let log = "#7 0.412 cart.c:4:3: error: unknown type name 'quad'
#8 0.413 Fetching the ledger
#7 0.414     4 |   quad total;
#7 0.414       |   ^~~~
#7 ERROR: process \"/bin/sh -c make\" did not complete successfully: exit code: 2
";
    let finding = cause_in(log);
    assert_eq!(finding["location"]["file"], "cart.c");
    assert_eq!(finding["last_line"], 4);
}

#[test]
fn a_trace_gives_its_message_root_cause_and_first_own_frame() {
    let traces = [
        (
            "Exception in thread \"main\" java.lang.IllegalStateException: no till
\tat java.base/java.util.Optional.orElseThrow(Optional.java:403)
\tat shop.Cart.open(Cart.java:12)
Caused by: java.io.IOException: locked
\t... 2 more",
            "java.io.IOException: locked (java.lang.IllegalStateException: no till)",
            "Cart.java",
        ),
        (
            "Traceback (most recent call last):
  File \"cart.py\", line 12, in total
Reading prices from the cache
  File \"/usr/lib/python3.12/json/__init__.py\", line 346, in loads
ValueError: no prices",
            "ValueError: no prices",
            "cart.py",
        ),
        (
            "TypeError: no till
    at parse (/app/node_modules/ledger/index.js:3:9)
    at open (/app/cart.js:12:5)",
            "TypeError: no till",
            "/app/cart.js",
        ),
        (
            "panic: no till

goroutine 1 [running]:
log.Panic({0xc0, 0x1})
\t/usr/local/go/src/log/log.go:432 +0x5a
main.main()
\t/app/cart.go:12 +0x61",
            "panic: no till",
            "/app/cart.go",
        ),
        (
            "Unhandled exception. System.Exception: no till
 ---> System.FormatException: not a number
   at System.Int32.Parse(String s)
   at Shop.Main() in /app/Cart.cs:line 12",
            "System.FormatException: not a number (System.Exception: no till)",
            "/app/Cart.cs",
        ),
        (
            "/usr/lib/ruby/3.1.0/json/common.rb:216:in `parse': no till (JSON::ParserError)
\tfrom cart.rb:12:in `<main>'",
            "no till (JSON::ParserError)",
            "cart.rb",
        ),
        (
            "thread 'main' panicked at /rustc/0123abc/library/core/src/time.rs:9:5:
no till
stack backtrace:
   0: core::panicking::panic_fmt
             at /rustc/0123abc/library/core/src/panicking.rs:80:14
   1: shop::main
             at ./src/cart.rs:12:5",
            "no till",
            "./src/cart.rs",
        ),
    ];
    for (trace, message, file) in traces {
        let finding = cause_in(&actions(&[trace]));
        assert_eq!(finding["message"], message);
        assert_eq!(finding["location"]["file"], file, "{trace}");
        assert_eq!(finding["location"]["line"], 12, "{trace}");
    }
}

#[test]
fn what_travis_runs_after_the_failed_command_is_not_its_output() {
    let log = "\
        travis_time:start:0a\r$ ./lint\n\
        src/cart.js:3 Missing semicolon\n\
        The command \"./lint\" exited with 1.\n\
        ERROR: failed to upload: shop.tar.gz\n\
        Done. Your build exited with 1.\n";
    assert_eq!(cause_in(log)["line"], 2);
}

#[test]
fn neither_a_frame_nor_a_warning_is_guessed_over_what_it_follows() {
    let frames = "\
        \x20   at pack (/app/node_modules/pack/a.js:1:2)\n\
        \x20   at main (/app/node_modules/pack/b.js:3:4)";
    assert_eq!(
        cause_in(&actions(&[&format!(
            "the manifest names no author\n{frames}"
        )]))["message"],
        "the manifest names no author"
    );
    let audit = format!(
        "error: 2 advisories apply\n{}warning: 3 are allowed",
        chatter(1000)
    );
    assert_eq!(
        cause_in(&actions(&[&audit]))["message"],
        "2 advisories apply"
    );
}

fn quoted(mark: &str, text: &str) -> String {
    text.lines().map(|line| format!("{mark}{line}\n")).collect()
}

fn wrappers(cause: &Value) -> Vec<&str> {
    let via = list(&cause["via"]).iter();
    via.map(|via| string(&via["tool"])).collect()
}

/// Each wrapper's report on a tool that printed `inner`, by the wrapper's name.
fn wrapped(inner: &str) -> Vec<(&'static str, String)> {
    let pip = format!(
        "  error: subprocess-exited-with-error\n\n  × Building wheel did not run successfully.\n  \
         ╰─> [6 lines of output]\n{}      [end of output]\n",
        quoted("      ", inner)
    );
    let cargo = format!(
        "error: failed to run custom build command for `ring v0.1.0`\n\nCaused by:\n  --- stderr\n{}",
        quoted("  ", inner)
    );
    let npm = format!("npm error code 1\n{}", quoted("npm error ", inner));
    let bitbake = format!(
        "ERROR: ring-1.0-r0 do_compile: oe_runmake failed\nLog data follows:\n{}\
         ERROR: Task (/src/ring.bb:do_compile) failed with exit code '1'\n",
        quoted("| ", inner)
    );
    let docker = format!(
        "{}#8 ERROR: process \"/bin/sh -c make\" did not complete successfully: exit code: 2\n",
        quoted("#8 0.391 ", inner)
    );
    let gradle = format!(
        "{inner}\n* What went wrong:\nExecution failed for task ':pack'.\n\
         > Process 'command 'make'' finished with non-zero exit value 2\n"
    );
    let maven = format!(
        "{inner}[ERROR] Failed to execute goal a:exec:1:run (default) on project shop: \
         Command execution failed.\n"
    );
    vec![
        ("pip", pip),
        ("cargo", cargo),
        ("npm", npm),
        ("bitbake", bitbake),
        ("docker", docker),
        ("gradle", gradle),
        ("maven", maven),
        (
            "rake",
            format!("{inner}rake aborted!\nCommand failed with status (2): [make]\n"),
        ),
        (
            "tox",
            format!("{inner}py312: exit 2 (0.52 seconds) /src> make pid=40\n"),
        ),
    ]
}

#[test]
fn a_wrapper_yields_to_the_compiler_inside_it() {
    for (tool, log) in wrapped(COMPILE_ERROR) {
        let finding = cause_in(&log);
        assert_eq!(finding["message"], MESSAGE, "{log}");
        assert_eq!(finding["location"]["file"], "ring.c", "{log}");
        assert_eq!(finding["guess"], false, "{log}");
        assert_eq!(wrappers(&finding), [tool], "{log}");
    }
}

#[test]
fn a_wrapper_yields_to_a_tool_that_no_rule_knows() {
    for (tool, log) in wrapped("Reading the catalogues\nerror: pt.po lacks a key\n") {
        let finding = cause_in(&log);
        assert_eq!(finding["message"], "pt.po lacks a key", "{log}");
        assert_eq!(wrappers(&finding), [tool], "{log}");
    }
}

#[test]
fn wrappers_are_listed_innermost_first() {
    let (_, pip) = wrapped(COMPILE_ERROR).remove(0);
    let (_, docker) = wrapped(&pip).remove(4);
    assert_eq!(wrappers(&cause_in(&docker)), ["pip", "docker"]);
    let text = text_on(&docker);
    assert_has(&text, &["via  pip (line 1), docker (line 12)"]);
}

#[test]
fn a_wrapper_with_nothing_inside_it_is_the_cause() {
    let finding =
        cause_in("npm error Missing script: \"biuld\"\nnpm error\nnpm error To see a list, run:\n");
    assert_eq!(finding["message"], "Missing script: \"biuld\"");
    assert_eq!(finding["via"], json!([]));
}

#[test]
fn an_error_that_was_ignored_or_retried_is_no_cause() {
    for harmless in [
        "rm: cannot remove 'old': No such file or directory\nmake: [clean] Error 1 (ignored)\n",
        "curl: (7) Failed to connect to example.com port 443\nRetrying in 5 seconds\n",
    ] {
        let finding = cause_in(&failed_trace(&format!(
            "{harmless}error: the till is closed\n"
        )));
        assert_eq!(finding["message"], "the till is closed", "{harmless}");
    }
}

#[test]
fn an_error_that_was_tried_again_yields_to_any_later_output() {
    let log = "curl: (6) Could not resolve host: x\n\
               Warning: Problem : timeout. Will retry in 1 seconds. 3 retries left.\n\
               downloaded y\n\n\
               3 widgets are out of tolerance\n\
               make: *** [Makefile:2: check] Error 1\n";
    assert_eq!(cause_in(log)["message"], "3 widgets are out of tolerance");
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
fn a_guess_comes_with_the_next_best_candidates() {
    let chatter = "staged a file\n".repeat(40);
    let job = job_in(&failed_trace(&format!(
        "The key is invalid\n{chatter}The till is closed\n"
    )));
    assert_eq!(job["findings"][0]["message"], "The till is closed");
    assert_eq!(job["findings"][1]["message"], "The key is invalid");
}

#[test]
fn what_goes_wrong_after_a_fatal_error_is_no_rival() {
    let finding = cause_in(&format!("{COMPILE_ERROR}{LINK_ERROR}"));
    assert_eq!(finding["guess"], false);
    assert!(finding["rival"].is_null());
}

#[test]
fn an_error_that_the_build_outlived_is_a_guess() {
    let crash = "run.sh: line 1: 4021 Segmentation fault      ./probe\n";
    assert_eq!(cause_in(&failed_trace(crash))["guess"], false);
    let outlived = failed_trace(&format!("{crash}ok 1 - adds an item\n"));
    assert_eq!(cause_in(&outlived)["guess"], true);
}

#[test]
fn a_local_build_that_ends_on_a_complaint_failed() {
    let complaint = "Checking links\nREADME.md:12: no such page\n";
    let cleanup = "Post job cleanup.\ngit version 2.49.0\n";
    assert_eq!(job_in(complaint)["status"], "failed");
    assert_eq!(job_in(&format!("{complaint}{cleanup}"))["status"], "failed");
    assert_eq!(
        job_in(&format!("{complaint}All done\n"))["status"],
        "unknown"
    );
}
