//! The command that shows a finding again, in a shell, a user's rules and the explorer.

use serde_json::json;

use crate::json::cause;
use crate::logs::reproduce::{PYTEST, UNKNOWN_TOOL, command_in, github_script};
use crate::support::{Sandbox, assert_has};

#[test]
fn a_hostile_name_stays_one_argument_and_is_no_option() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/pytest", "#!/bin/sh\nprintf '%s\\n' \"$#\" \"$@\"\n");
    for id in [
        "t.py::test_a[$(touch x) `touch x`; it's \"*\"]",
        "--rootdir=t.py::test_a",
        "@t.py::test_a",
    ] {
        let command = command_in(&PYTEST.replace("tests/test_cart.py::test_total", id));
        let ran = sandbox.shell(&format!("chmod +x bin/pytest; PATH=bin:$PATH; {command}"));
        let path = if id.starts_with('t') { "" } else { "./" };
        assert_eq!(ran.out, format!("1\n{path}{id}\n"));
    }
    assert!(!sandbox.path("x").exists());
}

#[test]
fn a_user_s_rule_can_have_a_template() {
    let config = "\
        [[rule]]\n\
        name = 'asset'\n\
        stops = true\n\
        pattern = '^packer: no asset named (?<asset>.*)'\n\n\
        [[reproduce]]\n\
        command = 'packer --only ${asset:path}'\n";
    let sandbox = Sandbox::new();
    sandbox
        .write(".whyred.toml", config)
        .write("a.log", "packer: no asset named blue sky.png\n");
    assert_eq!(
        cause(&sandbox.json(&["a.log"]))["reproduce"],
        json!({"command": "packer --only 'blue sky.png'", "directory": null})
    );
}

#[test]
fn a_user_s_rule_can_name_an_echoed_command_in_either_syntax() {
    for group in ["(?<command>.+)", "(?P<command>.+)"] {
        let config =
            format!("[[rule]]\nname = 'echo'\nrole = 'clue'\npattern = '^exec> {group}'\n");
        let sandbox = Sandbox::new();
        sandbox
            .write(".whyred.toml", config)
            .write("a.log", format!("exec> ./check --all\n{UNKNOWN_TOOL}"));
        let report = sandbox.json(&["a.log"]);
        assert_eq!(
            cause(&report)["reproduce"]["command"],
            "./check --all",
            "{group}"
        );
    }
}

#[test]
fn the_command_is_in_every_report_and_one_key_copies_it_masked() {
    let sandbox = Sandbox::new();
    let log = github_script("API_TOKEN=hunter2x pytest -o db_password=hunter2x", PYTEST);
    sandbox.write("a.log", log);
    let command = " tests/test_cart.py::test_total";
    for format in ["text", "json", "markdown", "quickfix"] {
        let ran = sandbox.run(&["report", "--format", format, "a.log"]);
        assert!(ran.out.contains(command), "{format}");
    }
    let mut terminal = sandbox.terminal("exec $W a.log", 100, 24);
    terminal
        .shows("redo pytest")
        .keys("$")
        .shows("copied the command, with secrets masked");
    assert_eq!(
        terminal.copied(),
        format!("pytest -o db_password=***{command}")
    );
}

#[test]
fn a_time_limit_gives_the_test_that_was_still_out() {
    let log = "+ ctest -j2\n    Start 2: stock\nBuild timed out (after 60 minutes). Marking the build as aborted.\nFinished: ABORTED\n";
    assert_eq!(
        command_in(log),
        "ctest --output-on-failure --no-tests=error -R '^stock$'"
    );
    let sandbox = Sandbox::new();
    sandbox.write("a.log", log);
    assert_has(
        &sandbox.run(&["report", "a.log"]).out,
        &["never ended: stock"],
    );
    sandbox
        .terminal("exec $W a.log", 100, 24)
        .shows("never ended: stock");
}

#[test]
fn the_explorer_has_no_row_for_the_build_s_own_command_and_still_copies_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", github_script("./check --all", UNKNOWN_TOOL));
    let mut terminal = sandbox.terminal("exec $W a.log", 100, 24);
    terminal
        .shows("compile: no such uniform")
        .keys("$")
        .shows("copied the command")
        .lacks("redo");
    assert_eq!(terminal.copied(), "./check --all");
}
