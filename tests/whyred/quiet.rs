//! `whyred run` for scripts: no terminal, `--quiet`, and the report's form and file.

use crate::support::waiting::eventually;
use crate::support::{Sandbox, assert_has, assert_lacks};

const COMPILE_ERROR: &str = "\
cc -c net.c
net.c:12:5: error: unknown type name 'sock'
   12 |     sock s;
      |     ^~~~
make: *** [Makefile:4: net.o] Error 1
";

/// `./build` prints the file `printed`, and fails unless that is empty.
fn with_build(printed: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("printed", printed).write("net.c", "int x;\n");
    sandbox.write(
        "build",
        "#!/bin/sh\ncat printed\ntest ! -s printed || exit 2\n",
    );
    sandbox.shell("chmod +x build");
    sandbox
}

fn read(sandbox: &Sandbox, name: &str) -> String {
    std::fs::read_to_string(sandbox.path(name)).unwrap_or_default()
}

#[test]
fn the_command_has_a_terminal_only_if_its_output_is_shown_on_one() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "probe",
        "test -t 1 && is=terminal || is=pipe; echo $is >> seen",
    );
    sandbox.run(&["run", "--", "sh", "probe"]);
    let script = "$W run -q -- sh probe; $W run --format text -- sh probe; echo over";
    sandbox.terminal(script, 80, 24).shows("over");
    assert_eq!(read(&sandbox, "seen"), "pipe\npipe\nterminal\n");
}

#[test]
fn a_ci_job_with_a_terminal_gets_no_explorer() {
    let sandbox = with_build(COMPILE_ERROR).with("GITHUB_ACTIONS", "true");
    let mut terminal = sandbox.terminal("$W run -- ./build; echo status $?", 100, 40);
    terminal.shows("Cause (compile)").shows("status 2");
}

#[test]
fn a_quiet_run_prints_only_what_fails_now_and_one_line_for_a_pass() {
    let noise = "compiling something else\n".repeat(5000);
    let sandbox = with_build(&format!("{noise}{COMPILE_ERROR}"));
    let ran = sandbox.run(&["run", "--quiet", "--", "./build"]);
    assert_eq!(ran.status, 2);
    assert!(ran.out.len() < 500, "{}", ran.out);
    assert_has(
        &ran.out,
        &[
            "exit status 2",
            "unknown type name 'sock'",
            "at   net.c:12:5",
            "5003|    12 |",
        ],
    );
    assert_lacks(&ran.out, &["something else", "\x1b"]);

    let more = ran
        .out
        .split("More: `whyred")
        .nth(1)
        .unwrap()
        .split('`')
        .next()
        .unwrap();
    // An agent's shell may have a pipe for its input.
    let shown = sandbox.shell(&format!("echo other | $W {more}")).out;
    assert_has(
        &shown,
        &["5000| compiling something else\n", "5005| make: ***"],
    );

    sandbox.write(
        "printed",
        "cart.c:1:1: error: no such type\nmake: *** [cart.o] Error 1\n",
    );
    let ran = sandbox.run(&["run", "--quiet", "--", "./build"]);
    assert_has(&ran.out, &["no such type"]);
    assert_lacks(&ran.out, &["sock"]);

    sandbox.write("printed", "");
    for format in ["text", "markdown"] {
        let ran = sandbox.run(&["run", "--quiet", "--format", format, "--", "./build"]);
        assert_eq!(
            (ran.status, ran.out.lines().count(), &*ran.err),
            (0, 1, ""),
            "{}",
            ran.out
        );
        assert_has(&ran.out, &["./build", "passed"]);
    }
}

#[test]
fn a_budget_is_never_passed_and_other_failures_places_come_before_most_lines() {
    let errors = (1..=8).map(|n| {
        format!(
            "m{n}.c:{n}:1: error: unknown type name 'type_{}'\n    {n} | x y;\n      | ^\n",
            "abcdefghi".split_at(n).0
        )
    });
    let sandbox = with_build(&(errors.collect::<String>() + "make: *** [all] Error 1\n"));
    for budget in [0, 10, 100, 300, 900] {
        let ran = sandbox.run(&[
            "run",
            "-q",
            "--budget",
            &budget.to_string(),
            "--",
            "./build",
        ]);
        assert!(ran.out.len() <= budget, "{}", ran.out);
        if budget == 900 {
            assert_has(
                &ran.out,
                &[
                    "at   m1.c:1:1",
                    "at   m6.c:6:1",
                    "Left out for space",
                    "all failures: `whyred report --recorded c",
                ],
            );
        }
    }
}

#[test]
fn a_failure_with_no_cause_gets_the_end_of_its_output_and_secrets_are_masked() {
    let sandbox = with_build("");
    let script = "seq 100; echo 'using PASSWORD=hunter2hunter2'; echo 'a ##[x]'; echo '::add-mask::y'; exit 3";
    sandbox.write("script", script);
    let ran = sandbox.run(&["run", "-q", "--", "sh", "script"]);
    assert_eq!(ran.status, 3);
    assert_has(&ran.out, &["100| 100", "PASSWORD=***"]);
    assert_lacks(&ran.out, &["hunter2", "##[", "\n::", "  1| 1\n"]);
}

#[test]
fn a_run_that_is_not_recorded_names_no_command_that_would_show_another() {
    let sandbox = with_build(COMPILE_ERROR);
    sandbox.run(&["run", "--", "./build"]);
    let ran = sandbox.run(&["run", "-q", "--no-record", "--", "./build"]);
    assert_has(&ran.out, &["sock"]);
    assert_lacks(&ran.out, &["whyred show"]);
}

#[test]
fn data_on_standard_output_is_not_mixed_with_the_command_s_output() {
    let sandbox = with_build(&format!(
        "{}{COMPILE_ERROR}",
        "a long line of progress\n".repeat(2000)
    ));
    for runs in 1..=3 {
        let ran = sandbox.run(&["run", "--format", "json", "--", "./build"]);
        assert_has(&ran.err, &["cc -c net.c"]);
        assert_eq!(ran.json()["runs"].as_array().unwrap().len(), runs);
        assert_eq!(
            ran.json()["failures"][0]["message"],
            "unknown type name 'sock'"
        );
    }
    let ran = sandbox.run(&["run", "--format", "github", "--", "./build"]);
    assert_has(&ran.out, &["cc -c net.c", "\n::error file=net.c,line=12"]);
}

#[test]
fn the_file_of_output_is_checked_before_the_build_and_is_never_an_input() {
    let sandbox = with_build(COMPILE_ERROR);
    let ran = sandbox.run(&["run", "--output", "no/such", "--", "touch", "ran"]);
    assert_eq!((ran.status, sandbox.path("ran").exists()), (2, false));
    assert_has(&ran.err, &["--output no/such: No such file"]);
    for words in [
        "--output printed --against ./printed -- true",
        "--output printed -- cat printed",
    ] {
        assert_has(
            &sandbox.shell(&format!("$W run {words}")).err,
            &["is an input"],
        );
    }
    assert_eq!(read(&sandbox, "printed"), COMPILE_ERROR);

    let ran = sandbox.shell("$W run -q --format markdown --output r.md --color always -- ./build");
    assert_eq!((ran.status, ran.out.lines().count()), (2, 1));
    assert_has(
        &read(&sandbox, "r.md"),
        &["## ✗ `./build`", "At `net.c:12:5`"],
    );
}

#[test]
fn a_watch_keeps_a_quickfix_file_fresh_and_is_not_started_by_it() {
    for quiet in ["", "--quiet"] {
        let sandbox = with_build(COMPILE_ERROR);
        sandbox.write(
            "build",
            "#!/bin/sh\necho >> ../runs\ncat printed\ntest ! -s printed\n",
        );
        let script =
            format!("$W run {quiet} --watch --format quickfix --output errors.txt -- ./build");
        let mut terminal = sandbox.terminal(&script, 100, 24);
        assert!(eventually(
            || read(&sandbox, "errors.txt").starts_with("net.c:12:5: error: unknown")
        ));
        // Long enough for a run that the file started to show.
        std::thread::sleep(std::time::Duration::from_millis(600));
        assert_eq!(read(&sandbox, "../runs"), "\n");

        sandbox.write("printed", "").write("net.c", "int y;\n");
        terminal.shows("passed");
        assert!(eventually(|| read(&sandbox, "errors.txt").is_empty()));
    }
}

#[test]
fn the_command_for_more_shows_its_own_run_after_other_commands() {
    let sandbox = with_build(COMPILE_ERROR);
    let report = sandbox.run(&["run", "-q", "--", "./build"]).out;
    let (_, rest) = report.split_once("More: `whyred").unwrap();
    let (arguments, _) = rest.split_once('`').unwrap();
    sandbox.run(&["run", "-q", "--", "echo", "later"]);
    let shown = sandbox.shell(&format!("$W {arguments}")).out;
    assert_has(&shown, &["2| net.c:12:5"]);
}

#[test]
fn a_command_that_cannot_start_is_a_failed_run() {
    let sandbox = with_build("");
    sandbox.shell("$W run -- ./build; chmod -x build");
    let ran = sandbox.run(&["run", "-q", "--", "./build"]);
    assert_eq!(ran.status, 126);
    assert_has(&ran.out, &["failed", "ermission denied"]);
    sandbox.run(&["run", "--", "no-such-program"]);
    let ran = sandbox.shell("$W report --recorded all --check --format github");
    assert_eq!((ran.status, ran.out.lines().count()), (1, 2), "{}", ran.out);
    assert_has(&ran.out, &["ermission denied", "command not found"]);
}

#[test]
fn a_silent_death_is_told_by_its_signal() {
    let ran = Sandbox::new().run(&["run", "-q", "--", "sh", "-c", "kill -SEGV $$"]);
    assert_has(&ran.out, &["SIGSEGV ended it"]);
}
