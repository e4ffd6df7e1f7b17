//! The exit statuses of versions 0.1 and 0.2.

use crate::logs::{COMPILE_ERROR, chatter, github, zip};
use crate::support::Sandbox;

/// Runs each command line beside logs that failed and passed, and an archive with a damaged member.
#[track_caller]
fn assert_statuses(cases: &[(&str, i32)]) {
    let sandbox = Sandbox::new();
    let failed = github("build", 1, 'a', &[("make", COMPILE_ERROR)]);
    let passed = github("build", 2, 'b', &[("make", "")]);
    sandbox.write("failed.log", failed);
    sandbox.write("passed.log", passed);
    let long = chatter(3000);
    let mut archive = zip(&[("a.log", long.as_bytes()), ("b.log", b"all good\n")]);
    archive[200..260].fill(0xff);
    sandbox.write("damaged.zip", archive);

    for (arguments, status) in cases {
        let ran = sandbox.shell(&format!("$W {arguments}"));
        assert_eq!(ran.status, *status, "{arguments}\n{}{}", ran.out, ran.err);
    }
}

#[test]
fn any_command_gives_0_if_it_read_its_input_and_else_2() {
    assert_statuses(&[
        ("failed.log", 0),
        ("report failed.log", 0),
        ("report damaged.zip", 0),
        ("runs", 0),
        ("missing.log", 2),
        ("report missing.log", 2),
        ("grep error missing.log", 2),
        ("diff passed.log missing.log", 2),
        ("--no-such-flag failed.log", 2),
    ]);
}

#[test]
fn check_gives_1_for_a_failed_latest_run_and_else_2_for_an_unreadable_part() {
    assert_statuses(&[
        ("report --check passed.log", 0),
        ("report --check failed.log passed.log", 0),
        ("report --check failed.log", 1),
        ("report --check failed.log damaged.zip", 1),
        ("report --check damaged.zip", 2),
    ]);
}

#[test]
fn the_base_takes_no_part_in_check() {
    assert_statuses(&[
        ("report --check --against failed.log passed.log", 0),
        ("report --check --against passed.log failed.log", 1),
        ("report --check --against failed.log failed.log", 1),
    ]);
}

#[test]
fn grep_gives_1_for_no_match_unless_a_part_was_unreadable() {
    assert_statuses(&[
        ("grep error failed.log", 0),
        ("grep good damaged.zip", 0),
        ("grep absent failed.log", 1),
        ("grep absent damaged.zip", 2),
        ("grep '(' failed.log", 2),
    ]);
}

#[test]
fn diff_gives_1_for_differences_and_else_2_for_an_unreadable_part() {
    assert_statuses(&[
        ("diff failed.log failed.log", 0),
        ("diff passed.log failed.log", 1),
        ("diff damaged.zip damaged.zip", 2),
    ]);
}

#[test]
fn run_gives_the_command_s_own_status() {
    assert_statuses(&[
        ("run -- true", 0),
        ("run -- sh -c 'exit 7'", 7),
        ("run -- no-such-program", 127),
        ("run -- ./passed.log", 126),
        ("run -- sh -c 'kill -TERM $$'", 128 + 15),
    ]);
}

#[test]
fn rules_gives_1_if_none_matches() {
    assert_statuses(&[("rules gcc", 0), ("rules no-such-tool", 1)]);
}

#[test]
fn a_bad_config_file_gives_2() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", COMPILE_ERROR);
    sandbox.write(".whyred.toml", "mute = ['(']");
    assert_eq!(sandbox.run(&["a.log"]).status, 2);
}
