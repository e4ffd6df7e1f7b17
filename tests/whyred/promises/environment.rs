//! The environment variables of versions 0.1 and 0.2, apart from those of the network.

use crate::json::{cause, each, first_job};
use crate::logs::COMPILE_ERROR;
use crate::support::{RECORDED_RUNS, Sandbox, assert_has, assert_lacks};

/// All that `script` writes to a terminal, up to and including the word `finished`.
fn written_by(script: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", "ring.c:12:9: error: no such member\n");
    let mut terminal = sandbox.terminal(&format!("{script}; echo finished"), 100, 30);
    terminal.shows("no such member").shows("finished");
    String::from_utf8(terminal.bytes()).unwrap()
}

#[test]
fn no_color_turns_colour_off_unless_the_flag_overrides_it() {
    assert_has(&written_by("$W report a.log"), &["\x1b["]);
    assert_lacks(&written_by("NO_COLOR=1 $W report a.log"), &["\x1b["]);
    let overridden = written_by("NO_COLOR=1 $W report --color always a.log");
    assert_has(&overridden, &["\x1b["]);
}

#[test]
fn a_dumb_terminal_gets_a_plain_report_in_place_of_the_explorer() {
    assert_lacks(&written_by("TERM=dumb $W a.log"), &["\x1b["]);
}

#[test]
fn term_and_colorterm_set_how_many_of_a_log_s_colours_are_shown() {
    let written_with = |variables: &str| {
        let sandbox = Sandbox::new();
        sandbox.write("a.log", "\x1b[38;2;250;100;10morange\x1b[0m\n");
        let mut terminal = sandbox.terminal(&format!("{variables} exec $W a.log"), 80, 24);
        String::from_utf8_lossy(&terminal.shows("orange").bytes()).into_owned()
    };
    let exact = "38;2;250;100;10";
    assert_has(&written_with("COLORTERM=truecolor"), &[exact]);
    assert_has(&written_with("COLORTERM=24bit"), &[exact]);
    let of_256 = written_with("TERM=xterm-256color");
    assert_has(&of_256, &["38;5;"]);
    assert_lacks(&of_256, &[exact]);
    assert_lacks(&written_with("TERM=xterm"), &["38;"]);
}

#[test]
fn the_first_locale_variable_that_is_set_decides_on_ascii() {
    for (variables, is_ascii) in [
        ("LANG=C.UTF-8", false),
        ("LANG=C", true),
        ("LANG=C.UTF-8 LC_CTYPE=C", true),
        ("LC_CTYPE=C.UTF-8 LC_ALL=C", true),
        ("LANG=C LC_ALL=C.UTF-8", false),
    ] {
        let written = written_by(&format!("{variables} $W report a.log"));
        assert_eq!(written.is_ascii(), is_ascii, "{variables}");
    }
}

#[test]
fn visual_or_else_editor_names_the_editor() {
    for (variables, wanted) in [
        ("EDITOR='sh editor plain'", "plain"),
        (
            "EDITOR='sh editor plain' VISUAL='sh editor visual'",
            "visual",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("a.log", COMPILE_ERROR).write("ring.c", "");
        sandbox.write("editor", "touch \"$1\"");
        let mut terminal = sandbox.terminal(&format!("{variables} exec $W a.log"), 80, 24);
        terminal.shows("c cause").keys("o");
        terminal.until(wanted, |_| sandbox.path(wanted).exists());
    }
}

#[test]
fn tmpdir_holds_the_copy_of_a_pipe() {
    let sandbox = Sandbox::new();
    let script = "seq 100000 | TMPDIR=$PWD/copies $W report";
    assert_has(&sandbox.shell(script).err, &["copies"]);
    sandbox.shell("mkdir copies");
    assert_eq!(sandbox.shell(script).status, 0);
}

#[test]
fn whyred_keep_and_whyred_keep_size_set_the_retention() {
    for (name, value, kept) in [("WHYRED_KEEP", "1", 1), ("WHYRED_KEEP_SIZE", "1K", 2)] {
        let sandbox = Sandbox::new().with(name, value);
        sandbox.shell("for n in 1 2 3; do $W run -- printf %400s; done");
        assert_eq!(sandbox.entries(RECORDED_RUNS).len(), kept, "{name}");
    }
}

#[test]
fn xdg_state_home_holds_the_recorded_runs() {
    let sandbox = Sandbox::new();
    sandbox.shell("XDG_STATE_HOME=$PWD/state $W run -- true");
    assert_eq!(sandbox.entries("state/whyred/runs").len(), 1);
    assert_eq!(sandbox.entries(RECORDED_RUNS).len(), 0);
}

#[test]
fn xdg_config_home_holds_the_user_s_rules() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", "JAM in the press\n");
    let rule = "[[rule]]\nname = 'jam'\npattern = '^JAM'\n";
    sandbox.write("config/whyred/rules/press.toml", rule);
    let ran = sandbox.shell("XDG_CONFIG_HOME=$PWD/config $W report --format json a.log");
    assert_eq!(cause(&ran.json())["rule"], "press/jam");
}

#[test]
fn a_command_that_is_run_gets_no_pager() {
    let sandbox = Sandbox::new()
        .with("PAGER", "less")
        .with("GIT_PAGER", "less");
    let ran = sandbox.run(&["run", "--", "sh", "-c", "echo $PAGER $GIT_PAGER"]);
    assert!(ran.out.starts_with("cat cat\n"), "{}", ran.out);
}

#[test]
fn whyred_rules_takes_the_place_of_the_built_in_rules() {
    let sandbox = Sandbox::new().with("WHYRED_RULES", "press.toml:more");
    for (path, word) in [("press.toml", "JAM"), ("more/oven.toml", "SMOKE")] {
        let rule = format!("[[rule]]\nname = 'error'\npattern = '^{word}'\n");
        sandbox.write(path, rule);
    }
    let log = "ring.c:1:1: error: no such type\nJAM in the press\nSMOKE in the oven\n";
    let report = sandbox.write("a.log", log).json(&["a.log"]);
    let rules = each(&first_job(&report)["findings"], "rule");
    assert_eq!(rules, ["press/error", "oven/error"]);
}
