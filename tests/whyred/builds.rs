//! `whyred run`, and the runs that it records.

use std::os::unix::fs::PermissionsExt;

use crate::json::{jobs, list};
use crate::logs::COMPILE_ERROR;
use crate::support::waiting::eventually;
use crate::support::{RECORDED_RUNS, Sandbox, assert_has, assert_lacks};

fn has_ended(sandbox: &Sandbox, pid_file: &str) -> bool {
    let script = format!("cat /proc/$(cat {pid_file})/stat || ps -o stat= -p $(cat {pid_file})");
    eventually(|| {
        let state = sandbox.shell(&script).out;
        let is_zombie = state.contains(" Z ");
        state.is_empty() || is_zombie
    })
}

#[test]
fn a_real_cargo_build_breaks_and_is_fixed() {
    // The sandbox has a home of its own, so cargo must be told where the toolchain is.
    let home = std::env::var("HOME").unwrap_or_default();
    let rustup_home = std::env::var("RUSTUP_HOME").unwrap_or(format!("{home}/.rustup"));
    let mut sandbox = Sandbox::new().with("RUSTUP_HOME", &rustup_home);
    if let Ok(toolchain) = std::env::var("RUSTUP_TOOLCHAIN") {
        sandbox = sandbox.with("RUSTUP_TOOLCHAIN", &toolchain);
    }
    sandbox
        .write(
            "Cargo.toml",
            "[package]\nname = 'app'\nedition = '2021'\n[workspace]\n",
        )
        .write("src/main.rs", "fn main() { totl(); }\n");

    let mut terminal = sandbox.terminal("$W run -- cargo check --offline; echo status $?", 100, 30);
    terminal
        .shows("✗ failed")
        .shows("compile: cannot find function `totl`")
        .shows("main.rs:1");
    sandbox.write("src/main.rs", "fn main() {}\n");
    terminal
        .keys("r")
        .shows("run 2 of 2")
        .shows("✓ passed")
        .shows("fixed")
        .keys("q")
        .shows("status 0");

    let report = sandbox.json(&[]);
    assert_eq!(jobs(&report, 0), ["cargo check --offline failed"]);
    assert_eq!(jobs(&report, 1), ["cargo check --offline passed"]);
    assert_eq!(report["runs"][0]["jobs"][0]["status_from"], "exit");
    assert_eq!(
        sandbox.run(&["grep", "-q", "cannot find function"]).status,
        0
    );
    sandbox.terminal("exec $W", 100, 30).shows("run 1 of 2");
}

#[test]
fn the_command_gets_a_terminal_its_arguments_and_nothing_to_wait_for() {
    let script = "test -t 1 && echo tty; cat; read x < /dev/tty; echo \"$PAGER|$1\"; exit 7";
    let sandbox = Sandbox::new().with("SCRIPT", script);
    sandbox
        .terminal(
            "$W run -- sh -c \"$SCRIPT\" - '$HOME; *'; echo status $?",
            100,
            24,
        )
        .shows("1  tty")
        .shows("cat|$HOME; *")
        .shows("✗ failed")
        .keys("q")
        .shows("status 7");
}

#[test]
fn without_a_terminal_output_passes_through_and_the_report_follows() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .write("a.c", "int main(void) { return totl; }\n")
        .run(&["run", "--", "sh", "-c", "echo building; cc -c a.c"]);
    assert_eq!(ran.status, 1, "{}", ran.out);
    assert!(ran.out.starts_with("building\n"), "{}", ran.out);
    assert_has(&ran.out, &["Cause (compile)"]);
    assert_eq!(
        sandbox.run(&["run", "--", "sh", "-c", "kill -9 $$"]).status,
        137
    );
    let missing = sandbox.run(&["run", "--", "no-such-program"]);
    assert_eq!(missing.status, 127);
    assert_eq!(missing.err, "whyred: no-such-program: command not found\n");
    let ran = sandbox.run(&["run", "--", "sh", "-c", "sleep 20 & echo started"]);
    assert_eq!(ran.status, 0);
}

#[test]
fn ctrl_c_stops_the_build_and_quitting_ends_its_whole_group() {
    let sandbox = Sandbox::new();
    let mut terminal = sandbox.terminal(
        "$W run -- sh -c 'sleep 100 & echo $! > pid; echo ready; wait'; echo status $?",
        100,
        24,
    );
    terminal
        .shows("1  ready")
        .keys("\x03")
        .shows("cancelled")
        .keys("q")
        .shows("status 130");
    assert!(has_ended(&sandbox, "pid"));

    let mut terminal = sandbox.terminal(
        "$W run -- sh -c 'trap \"\" TERM; echo $$ > pid; echo ready; sleep 100'; echo status $?",
        100,
        24,
    );
    terminal.shows("1  ready").keys("q").shows("status 137");
    assert!(has_ended(&sandbox, "pid"));
}

#[test]
fn runs_are_private_listed_picked_bounded_and_cleared() {
    let sandbox = Sandbox::new();
    sandbox.shell(
        "for n in 1 2 3; do $W run --keep 2 -- echo first; done; $W run -- false; \
         $W run --no-record -- true; mkdir other; cd other; $W run -- true",
    );
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let folder = &sandbox.entries(RECORDED_RUNS)[0];
    assert_eq!(sandbox.entries(RECORDED_RUNS).len(), 4);
    assert_eq!(mode(folder), 0o700);
    assert_eq!(mode(&folder.join("log")), 0o600);
    assert_eq!(mode(&folder.join("run.json")), 0o600);

    let listed = sandbox.run(&["runs"]).out;
    assert!(listed.starts_with(" 1  false  ✗  1 run,"), "{listed}");
    assert_has(&listed, &[" 2  echo first  ✓✓  2 runs,"]);
    assert_eq!(jobs(&sandbox.json(&[]), 0), ["false failed"]);
    assert_eq!(
        jobs(&sandbox.json(&["--recorded", "2"]), 1),
        ["echo first passed"]
    );
    assert_eq!(
        sandbox.run(&["runs", "--clear"]).out,
        "Deleted 3 recorded runs.\n"
    );

    sandbox.shell("for n in 1 2 3; do $W run --keep-size 1K -- printf %400s; done");
    assert_eq!(list(&sandbox.json(&[])["runs"]).len(), 2);
}

#[test]
fn two_runs_are_the_same_code_only_when_that_is_certain() {
    const COMMIT: &str = "git add . && git -c user.name=a -c user.email=a@example.com commit -qm a";
    let history = |setup: &str, change: &str| {
        let sandbox = Sandbox::new();
        let build = "\
            test -e ../during && sh ../during; test -e ../mended && exit; \
            echo 'a.c:1:1: error: broken'; exit 1\n";
        sandbox.write("sub/build", build).write("top", "1");
        let run = "(cd sub; $W run -- sh -c 'cd ..; sh sub/build')";
        sandbox.shell(&format!(
            "git init -q && {COMMIT}; {setup}; {run}; touch ../mended; {change}; {run}"
        ));
        let report = sandbox.shell("cd sub; $W report --format json").json();
        report["failures"][0]["history"].clone()
    };
    // Without git there are no commits to compare.
    if !Sandbox::new().has_program("git") {
        assert_eq!(history("true", "true"), "fixed");
        return;
    }
    assert_eq!(history("echo 2 > top; echo 1 > new", "true"), "flaky");

    let nested = format!("mkdir lib; (cd lib; git init -q; echo 1 > a; {COMMIT})");
    let edits = [
        ("true", "echo 2 > top"),
        ("git config diff.relative true", "echo 2 > top"),
        ("git update-index --assume-unchanged top", "echo 2 > top"),
        ("seq 500000 > big", "seq 2 500001 > big"),
        (
            "mkdir many; (cd many; seq 2100 | xargs touch); echo 1 > z",
            "echo 2 > z",
        ),
        (&nested, "echo 2 > lib/a"),
        (
            &format!("{nested}; {COMMIT}; echo 2 > lib/a"),
            "echo 3 > lib/a",
        ),
        (
            "echo 'sleep 0.1; printf 2 > top; printf 1 > top' > ../during",
            "rm ../during",
        ),
    ];
    for (setup, change) in edits {
        assert_eq!(history(setup, change), "fixed", "{setup}");
    }
}

#[test]
fn a_kill_a_full_disk_or_two_at_once_damages_no_run() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "build",
        "seq 1 20000; if test -e die; then kill -9 $PPID; fi\n",
    );
    sandbox.shell(
        "for n in 1 2 3 4; do $W run -- sh build > /dev/null & done; wait; \
         touch die; $W run -- sh build; rm die",
    );
    let full = sandbox.shell("trap '' XFSZ; ulimit -f 16; $W run -- sh build");
    assert_eq!(full.status, 0, "{}", full.err);
    assert!(full.out.contains("\n20000\n"), "{}", full.err);
    assert!(full.out.contains("was not recorded"), "{}", full.err);
    assert_eq!(sandbox.run(&["grep", "-hc", "."]).out, "20000\n".repeat(4));

    let homeless = sandbox
        .write("file", "")
        .shell("XDG_STATE_HOME=$PWD/file $W run -- echo built");
    assert_eq!(homeless.status, 0);
    assert!(homeless.out.starts_with("built\n"));
    assert_has(&homeless.out, &["was not recorded"]);
}

#[test]
fn keys_work_while_a_rerun_waits_for_a_build_that_ignores_the_request_to_end() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "build",
        "trap '' TERM\necho started\nwhile :; do sleep 0.1; done\n",
    );
    let mut terminal = sandbox.terminal("exec $W run -- sh build", 80, 24);
    terminal
        .shows("started")
        .keys("r?")
        .shows("the start or the end");
    assert_lacks(&terminal.text(), &["run 2 of 2"]);
    terminal.keys("?").shows("run 2 of 2").keys("q").status();
}

#[test]
fn two_edits_in_a_submodule_are_not_the_same_code() {
    let sandbox = Sandbox::new();
    if !sandbox.has_program("git") {
        return;
    }
    sandbox.write("../error", COMPILE_ERROR);
    let set_up = sandbox.shell(
        "G='git -c user.name=test -c user.email=test@example.com'
         git init -q && git init -q lib && echo 0 > lib/value &&
         $G -C lib add . && $G -C lib commit -qm first &&
         git submodule -q add ./lib lib && $G commit -qm first",
    );
    assert_eq!(set_up.status, 0, "{}", set_up.err);
    sandbox.shell(
        "for value in 1 2; do echo $value > lib/value; \
         $W run -- sh -c 'grep -q 2 lib/value || ! cat ../error'; done",
    );
    assert_eq!(sandbox.json(&[])["failures"][0]["history"], "fixed");
}

#[test]
fn a_limit_in_one_directory_deletes_no_run_of_another() {
    let sandbox = Sandbox::new();
    sandbox.shell(
        "mkdir other; (cd other; $W run -- printf %2000s); \
         for n in 1 2 3; do $W run --keep-size 1K -- printf %400s; done",
    );
    assert_has(&sandbox.run(&["runs"]).out, &["2 runs,"]);
    assert_has(&sandbox.shell("cd other; $W runs").out, &["1 run,"]);
}

/// Writes a record as version 0.2 did, of a run that began `second` seconds into a day.
fn record(sandbox: &Sandbox, directory: &str, second: u32, interrupted: bool) {
    let time = format!("2020-01-01T00:{:02}:{:02}Z", second / 60, second % 60);
    let record = serde_json::json!({
        "format": 1,
        "directory": sandbox.path("").canonicalize().unwrap().join(directory),
        "command": ["make"],
        "started": time,
        "finished": time,
        "status": 0,
        "interrupted": interrupted,
    });
    let folder = format!("{RECORDED_RUNS}/{directory}-{second}");
    sandbox.write(&format!("{folder}/run.json"), record.to_string());
    sandbox.write(&format!("{folder}/log"), "built\n");
}

#[test]
fn each_directory_keeps_500_runs_and_those_that_are_gone_share_as_many() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir quiet busy");
    record(&sandbox, "quiet", 0, false);
    for second in 1..=502 {
        record(&sandbox, "busy", second, false);
        record(&sandbox, &format!("gone{second}"), second, false);
    }
    sandbox.shell("cd busy; $W run -- true");
    let is_kept = |name| sandbox.path(&format!("{RECORDED_RUNS}/{name}")).exists();
    assert!(["quiet-0", "busy-4", "gone3-3"].into_iter().all(is_kept));
    assert!(!["busy-3", "gone2-2"].into_iter().any(is_kept));
}

#[test]
fn an_old_pass_does_not_outlast_the_larger_failure_after_it() {
    let sandbox = Sandbox::new();
    sandbox.shell(
        "for build in true 'printf %800s; false'; do echo \"$build\" > build; $W run -- sh build; done; \
         $W run --keep-size 1K -- printf %400s",
    );
    assert_lacks(&sandbox.run(&["runs"]).out, &["sh build"]);
}

#[test]
fn a_run_whose_log_cannot_be_kept_is_still_the_latest() {
    for (run, why) in [
        ("$W run --keep-size 1K", "larger than --keep-size"),
        ("ulimit -f 16; $W run", "too large"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("build", "").shell("$W run -- sh build");
        sandbox.write("build", "seq 20000; exit 3");
        let ran = sandbox.shell(&format!("{run} -- sh build"));
        assert_has(&ran.out, &["log was not recorded", why]);

        let checked = sandbox.run(&["report", "--check"]);
        assert_eq!(checked.status, 1, "{}", checked.out);
        assert_has(
            &checked.out,
            &["exit status 3", "log was not recorded", why],
        );
        assert_eq!(jobs(&sandbox.json(&[]), 0), ["sh build passed"]);
    }
}

#[test]
fn a_stopped_run_is_cancelled_even_if_it_exits_0() {
    for (command, keys) in [
        ("$W run -- sh build", "\x03"),
        ("$W run -- sh build", "q"),
        ("$W run -- sh build | (trap '' INT; cat)", "\x03"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("build", "echo 'a.c:1:1: error: broken'; exit 1");
        sandbox.shell("$W run -- sh build");
        sandbox.write(
            "build",
            "trap 'exit 0' INT TERM; echo ready; while :; do sleep 0.1; done",
        );
        let mut terminal = sandbox.terminal(&format!("trap : INT; {command}"), 100, 40);
        terminal.shows("ready").keys(keys);
        if keys != "q" {
            terminal.shows("cancelled");
            assert_lacks(&terminal.text(), &["passed", "1 fixed"]);
        }
        assert!(eventually(|| list(&sandbox.json(&[])["runs"]).len() == 2));
        let report = sandbox.json(&[]);
        assert_eq!(jobs(&report, 1), ["sh build cancelled"]);
        assert_ne!(report["failures"][0]["history"], "fixed");
    }
}

#[test]
fn a_record_that_says_interrupted_is_cancelled_with_any_status() {
    let sandbox = Sandbox::new();
    record(&sandbox, "app", 0, true);
    let report = sandbox.shell("mkdir app; cd app; $W report --format json");
    assert_eq!(jobs(&report.json(), 0), ["make cancelled"]);
}

#[test]
fn a_child_in_a_group_or_session_of_its_own_ends_with_its_run() {
    if !Sandbox::new().has_program("bash") || !Sandbox::new().has_program("perl") {
        return;
    }
    let own_group = "bash -c 'set -m; sh child & wait'";
    let orphan = "bash -c 'set -m; sh child &'; sleep 100";
    let own_session = "perl -MPOSIX -e 'fork or setsid, exec qw(sh child); wait'";
    for (start, keys) in [
        (own_group, "r"),
        (own_group, "\x03"),
        (orphan, "q"),
        (own_session, "r"),
        (own_session, "\x03"),
        (&format!("trap '' TERM; {own_session}"), "q"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("build", format!("test -e pid && exit; {start}"));
        sandbox.write("child", "echo $$ > pid; echo ready; exec sleep 100");
        let mut terminal = sandbox.terminal("exec $W run -- sh build", 100, 24);
        terminal.shows("ready").keys(keys);
        assert!(has_ended(&sandbox, "pid"), "{start}, {keys:?}");
    }
}

#[test]
fn one_ctrl_c_reaches_a_child_once_when_its_wrapper_passes_it_on() {
    if !Sandbox::new().has_program("perl") {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "wrapper",
        r#"use POSIX; $| = 1;
        if ($child = fork) {
            $SIG{INT} = sub { select undef, undef, undef, 0.2; kill INT => $child };
            waitpid $child, 0;
            exit;
        }
        setsid;
        $SIG{INT} = sub { $count++ };
        print "ready\n";
        sleep 1 until $count;
        sleep 1;
        print "interrupts: $count\n";"#,
    );
    let mut terminal = sandbox.terminal("exec $W run -- perl wrapper", 100, 24);
    terminal.shows("ready").keys("\x03").shows("interrupts: 1");
}
