//! Wrappers, summaries, ignored errors and strict tools yield to the real error.

use serde_json::Value;

use crate::json::{cause_in, list, string};
use crate::logs::{COMPILE_ERROR, MESSAGE};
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
