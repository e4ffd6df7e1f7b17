//! Which errors a retry of their command excuses.

use crate::testing::json::{cause_in, job_in, string};
use crate::testing::logs::sizes::distinct_errors;
use crate::testing::logs::{chatter, failed_trace};

const MAKE: &str = "\
cc -c a.c
a.c:3:10: fatal error: gen.h: No such file or directory
compilation terminated.
make: *** [Makefile:2: a.o] Error 1
";
const FIRST_MESSAGE: &str = "gen.h: No such file or directory";

const NINJA: &str = "\
FAILED: b.o
b.c:4:2: error: use of undeclared identifier 'x'
ninja: build stopped: subcommand failed.
";
const LAST_MESSAGE: &str = "use of undeclared identifier 'x'";

const RETRY: &str = "The command failed. Retrying in 5 seconds (attempt 2 of 3)\n";

/// What wrappers print between two attempts.
const RETRIES: [&str; 5] = [
    RETRY,
    "\nThe command \"./build\" failed. Retrying, 2 of 3.\n\n",
    "##[warning]Attempt 1 failed. Reason: Child_process exited with error code 2\n",
    "Retrying...\n",
    "+ n=2\n+ '[' 2 -le 3 ']'\n+ sleep 5\n+ echo 'Retry 2/3'\nRetry 2/3\n",
];

const NPM: &str = "\
npm error code ECONNRESET
npm error network request to https://registry.example.com/till failed
npm error A complete log of this run can be found in: /root/.npm/_logs/1-debug-0.log
";

/// How commands fail, each with a piece of its cause's message.
const FAILURES: [(&str, &str); 11] = [
    (MAKE, FIRST_MESSAGE),
    (
        "a.c:1:1: error: no till
make[2]: *** [Makefile:2: a.o] Error 1
make[2]: Leaving directory '/src/lib/a'
make[1]: *** [Makefile:5: a] Error 2
make[1]: Leaving directory '/src/lib'
make: *** [Makefile:9: all] Error 2
",
        "no till",
    ),
    (
        "a.c:1:1: error: no till
1 error generated.
make: *** [Makefile:2: a.o] Error 1
cc -c c.c
cc -c d.c
cc -c e.c
cc -c f.c
cc -o shop d.o e.o f.o
d.c:(.text+0x1): undefined reference to `peak'
collect2: error: ld returned 1 exit status
make: *** [Makefile:4: shop] Error 1
make: Target 'all' not remade because of errors.
",
        "no till",
    ),
    ("a.c:1:1: error: no till\na.c:2:1: error: no cart\n", "no till"),
    (NPM, "ECONNRESET"),
    (
        "ERROR: Could not find a version that satisfies the requirement ledger (from versions: none)
ERROR: No matching distribution found for ledger

[notice] A new release of pip is available: 24.0 -> 25.0
[notice] To update, run: pip install --upgrade pip
",
        "ledger",
    ),
    (
        "error[E0425]: cannot find value `till` in this scope
 --> src/main.rs:2:5
  |
2 |     till
  |     ^^^^ not found in this scope

For more information about this error, try `rustc --explain E0425`.
error: could not compile `shop` (bin \"shop\") due to 1 previous error
warning: build failed, waiting for other jobs to finish...
",
        "cannot find value",
    ),
    (
        "> Task :compileJava FAILED
/src/Cart.java:3: error: ';' expected
1 error

FAILURE: Build failed with an exception.

* What went wrong:
Execution failed for task ':compileJava'.
> Compilation failed; see the compiler error output for details.

* Try:
> Run with --info option to get more log output.

BUILD FAILED in 2s
1 actionable task: 1 executed
",
        "';' expected",
    ),
    (
        "[ERROR] /src/Cart.java:[3,8] ';' expected
[INFO] 1 error
[INFO] BUILD FAILURE
[INFO] Total time:  1.2 s
[ERROR] Failed to execute goal a:compiler:3:compile (compile) on project shop: Compilation failure
[ERROR] /src/Cart.java:[3,8] ';' expected
[ERROR] -> [Help 1]
[ERROR]
[ERROR] Re-run Maven using the -X switch to enable full debug logging.
[ERROR] [Help 1] http://cwiki.apache.org/confluence/display/MAVEN/MojoFailureException
",
        "';' expected",
    ),
    (
        "______________________ test_adds ______________________
E       assert 2 == 3

test_cart.py:8: AssertionError
=============== short test summary info ===============
FAILED test_cart.py::test_adds - assert 2 == 3
================== 1 failed in 0.02s ==================
",
        "assert 2 == 3",
    ),
    (
        "=============== short test summary info ===============
FAILED test_cart.py::test_adds - assert 2 == 3
================== 1 failed in 0.02s ==================
",
        "assert 2 == 3",
    ),
];

/// Checks the log as a local build leaves it, and with a CI's verdict.
#[track_caller]
fn assert_sure_cause(log: &str, message: &str) {
    for log in [log, &failed_trace(log)] {
        let cause = cause_in(log);
        let found = string(&cause["message"]);
        assert!(found.contains(message), "{found}\n{log}");
        assert_eq!(cause["guess"], false, "{log}");
    }
}

#[test]
fn the_errors_of_a_retried_command_yield_to_a_later_one() {
    for (failure, _) in FAILURES {
        for retry in RETRIES {
            let echoed = format!("+ ./build\n{failure}{retry}+ ./build\n+ ninja\n{NINJA}");
            assert_sure_cause(&echoed, LAST_MESSAGE);
            assert_sure_cause(&format!("{failure}{retry}{NINJA}"), LAST_MESSAGE);
        }
    }
}

#[test]
fn the_error_of_every_attempt_is_the_cause() {
    for (failure, message) in FAILURES {
        for retry in RETRIES {
            let attempt = chatter(10) + failure;
            let log = format!("{attempt}{retry}{attempt}{retry}{attempt}");
            assert_sure_cause(&log, message);
        }
    }
}

#[test]
fn a_retry_that_no_work_follows_excuses_nothing() {
    for last_words in [
        "",
        "+ sleep 5\n+ exit 1\n",
        "ERROR: still broken after 3 attempts\n",
        "error: could not build the shop\n",
        "make: *** [Makefile:9: ci] Error 1\nmake: Leaving directory '/src'\n",
    ] {
        assert_sure_cause(&format!("{MAKE}{RETRY}{last_words}"), FIRST_MESSAGE);
        let twice = format!("{MAKE}{RETRY}{MAKE}{RETRY}{last_words}");
        assert_sure_cause(&twice, FIRST_MESSAGE);
    }
}

#[test]
fn a_retry_of_something_else_excuses_nothing() {
    for other in [
        format!("+ ./upload\n{RETRY}"),
        format!("{}{RETRY}", chatter(20)),
        format!("{NPM}{RETRY}"),
        format!("+ make docs\nmake: *** [Makefile:7: docs] Error 1\n{RETRY}"),
        "sending the logs\nUpload failed, retrying\n".to_owned(),
        "curl: (7) Failed to connect to example.com port 443\nRetrying in 5 seconds\n".to_owned(),
        "make: [Makefile:3: clean] Error 1 (ignored)\n".to_owned(),
        "Ignoring ffi-1.9 because its extensions are not built\n".to_owned(),
    ] {
        assert_sure_cause(&format!("{MAKE}{other}{NINJA}"), FIRST_MESSAGE);
    }
}

#[test]
fn a_retry_excuses_nothing_in_another_stream() {
    let in_stream = |name: &str, text: &str| -> String {
        let lines = text.lines().map(|line| format!("{name}-1  | {line}\n"));
        lines.collect()
    };
    let failure = in_stream("web", MAKE);
    for (name, message) in [("web", LAST_MESSAGE), ("api", FIRST_MESSAGE)] {
        let rest = in_stream(name, &format!("{RETRY}{NINJA}"));
        assert_sure_cause(&format!("{failure}{rest}"), message);
    }
}

#[test]
fn a_retried_error_yields_to_the_last_output_of_an_unknown_tool() {
    let log = format!(
        "{MAKE}{RETRY}cc -c a.c\n\n3 widgets are out of tolerance\nmake: *** [Makefile:2: check] Error 1\n"
    );
    assert_eq!(cause_in(&log)["message"], "3 widgets are out of tolerance");
}

#[test]
fn a_stop_that_was_retried_fails_no_local_log() {
    for (failure, _) in &FAILURES[..3] {
        let log = format!("{failure}{RETRY}cc -c a.c\n");
        assert_eq!(job_in(&log)["status"], "unknown", "{log}");
    }
}

#[test]
fn an_error_of_every_attempt_keeps_the_place_of_its_recipe() {
    let failure = "./pack\nerror: the till is closed\nmake: *** [Makefile:4: pack] Error 1\n";
    let cause = cause_in(&format!("{failure}{RETRY}{failure}"));
    assert_eq!(cause["location"]["file"], "Makefile");
}

#[test]
fn a_retry_excuses_a_whole_flood() {
    let stop = "make: *** [Makefile:2: a.o] Error 1\n";
    let flood = distinct_errors(0..6000);
    let later_flood = distinct_errors(6000..12_000);
    let log = format!("{flood}{stop}{RETRY}{NINJA}{later_flood}");
    assert_sure_cause(&log, LAST_MESSAGE);
}
