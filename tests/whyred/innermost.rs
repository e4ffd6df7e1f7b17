//! Wrappers, summaries, ignored errors and strict tools yield to the real error.

use serde_json::{Value, json};

use crate::json::{cause_in, each, job_in, list, string};
use crate::logs::{COMPILE_ERROR, MESSAGE, failed_trace};
use crate::support::{Sandbox, assert_has};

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
    let sandbox = Sandbox::new();
    let text = sandbox.write("a.log", docker).run(&["report", "a.log"]).out;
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
fn the_deepest_reason_of_a_chain_is_the_message() {
    let finding = cause_in(
        "* What went wrong:\n\
         Execution failed for task ':sign'.\n\
         > A failure occurred\n\
         \x20  > No key was given\n",
    );
    assert_eq!(
        finding["message"],
        "No key was given (Execution failed for task ':sign')"
    );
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
fn the_warnings_that_a_strict_tool_fails_on_are_the_cause() {
    let warning = "Cart.java:3: warning: [unchecked] unchecked conversion\n";
    let job = job_in(&format!(
        "{warning}error: warnings found and -Werror specified\n"
    ));
    let roles = each(&job["findings"], "role");
    assert_eq!(roles, ["cause", "consequence"]);
    assert_eq!(
        job["findings"][0]["message"],
        "[unchecked] unchecked conversion"
    );
    assert_eq!(job_in(warning)["findings"][0]["role"], "warning");
}

#[test]
fn a_strict_tool_does_not_fail_on_another_compiler_s_warning() {
    let log = "old.c:3:7: warning: unused variable 'a' [-Wunused-variable]\n\
               A.java:3: warning: [rawtypes] found raw type: List\n\
               error: warnings found and -Werror specified\n";
    assert_eq!(cause_in(log)["location"]["file"], "A.java");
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
