//! `whyred run --watch`, and the rerun of only the failed tests.

use serde_json::Value;

use crate::json::{failures_with, list};
use crate::support::waiting::eventually;
use crate::support::{RECORDED_RUNS, Sandbox, Terminal};

const CTRL_R: &str = "\x12";

/// Stands in for pytest. The tests in `broken.py` fail, and it waits while there is a file `hold` above the checkout.
const PYTEST: &str = r#"#!/bin/sh
printf '%s|' "$@" >> ../calls; echo >> ../calls
date +%N > junk.out; mkdir -p cache; date +%N > cache/stamp; cp same.py ../same; cp ../same same.py
while [ -e ../hold ]; do sleep 0.02; done
all=5; [ -e ../fewer ] && all=4; case "$*" in *::*) all=1;; esac
failed=$(grep -c . broken.py)
sed 's/.*/FAILED t.py::& - KeyError: &/' broken.py
echo "=== $failed failed, $((all - failed)) passed in 0.1s ==="
[ $failed = 0 ]
"#;

/// `None` without git.
fn checkout(broken: &str) -> Option<Sandbox> {
    let sandbox = Sandbox::new();
    if !sandbox.has_program("git") {
        return None;
    }
    sandbox
        .write("bin/pytest", PYTEST)
        .write("broken.py", broken)
        .write("same.py", "pass\n")
        .write("t.py", "");
    sandbox.write(".gitignore", "cache/\n");
    let ran = sandbox.shell(
        "chmod +x bin/pytest && git init -q && git add . && \
         git -c user.name=t -c user.email=t@example.com commit -qm first",
    );
    assert_eq!(ran.status, 0, "{}", ran.err);
    Some(sandbox)
}

fn calls(sandbox: &Sandbox) -> Vec<String> {
    let calls = std::fs::read_to_string(sandbox.path("../calls")).unwrap_or_default();
    calls.lines().map(str::to_owned).collect()
}

fn watching(sandbox: &Sandbox) -> Terminal {
    sandbox.terminal("exec $W run --watch -- bin/pytest -q", 120, 30)
}

/// Long enough for a run that should not start to have started.
fn settle() {
    std::thread::sleep(std::time::Duration::from_millis(900));
}

#[test]
fn a_burst_of_saves_is_one_run_and_a_build_s_own_files_are_none() {
    let Some(sandbox) = checkout("test_a\ntest_b\n") else {
        return;
    };
    let mut terminal = watching(&sandbox);
    terminal.shows("waiting for a save");
    terminal.shows("junk.out taken for output");
    sandbox.write("cache/ignored.py", "x");
    settle();
    assert_eq!(calls(&sandbox).len(), 1);

    sandbox
        .write("lib/new.py", "x")
        .write("t.py", "x")
        .write("broken.py", "test_c\n");
    terminal.shows("2 fixed, 1 new");
    sandbox.write("broken.py", "");
    terminal.shows("1 fixed").shows("waiting for a save");
    settle();
    assert_eq!(calls(&sandbox).len(), 3);
    sandbox.write("lib/new.py", "y");
    terminal.shows("run 4 of 4").shows("waiting for a save");
    assert_eq!(terminal.keys("q").status(), 0);
}

#[test]
fn the_last_result_stays_while_a_save_restarts_the_next_run() {
    let Some(sandbox) = checkout("test_a\n") else {
        return;
    };
    let mut terminal = watching(&sandbox);
    terminal.shows("waiting for a save");
    sandbox.write("../hold", "").write("t.py", "one");
    terminal.shows("running again").shows("KeyError: test_a");
    assert!(eventually(|| calls(&sandbox).len() == 2));
    sandbox.write("broken.py", "");
    assert!(eventually(|| calls(&sandbox).len() == 3));
    terminal.shows("KeyError: test_a");
    std::fs::remove_file(sandbox.path("../hold")).unwrap();
    terminal.shows("run 2 of 2").shows("1 fixed");
    assert_eq!(terminal.keys("q").status(), 0);
    assert_eq!(list(&sandbox.json(&[])["runs"]).len(), 2);
}

#[test]
fn a_build_that_changes_a_tracked_file_each_time_comes_to_rest() {
    let Some(sandbox) = checkout("") else { return };
    let mut terminal = sandbox.terminal(
        "exec $W run --watch -- sh -c 'echo >> ../calls; \
         sleep 0.$(($(wc -l < ../calls) % 2 * 3)); echo >> t.py'",
        120,
        30,
    );
    terminal.shows("waiting for a save");
    assert!(eventually(|| {
        let before = calls(&sandbox).len();
        settle();
        calls(&sandbox).len() == before
    }));
}

#[test]
fn without_a_terminal_each_run_is_reported() {
    let Some(sandbox) = checkout("test_a\n") else {
        return;
    };
    let mut terminal = sandbox.terminal("$W run --watch -- bin/pytest -q | cat", 120, 60);
    terminal.shows("Waiting for a save");
    sandbox.write("broken.py", "");
    terminal.shows("since the last run: 1 fixed");
    terminal.keys("\x03").status();
}

#[test]
fn a_partial_rerun_keeps_each_name_one_argument_and_clears_only_what_it_ran() {
    let hostile = "test_b[$(touch x); it's *]";
    let Some(sandbox) = checkout("test_a\n") else {
        return;
    };
    let mut terminal = sandbox.terminal(
        "exec $W run -- bin/pytest --rootdir bin -k a -q t.py",
        120,
        30,
    );
    terminal.shows("Ctrl-r rerun failed");
    sandbox.write("broken.py", hostile.to_owned() + "\n");
    sandbox.write("../fewer", "");
    terminal.keys("r").shows("1 gone, 1 new");
    sandbox.write("broken.py", "");
    terminal.keys(CTRL_R).shows("only 1 test").shows("1 fixed");
    assert_eq!(
        calls(&sandbox)[2],
        format!("--rootdir|bin|-q|t.py::{hostile}|")
    );
    assert!(!sandbox.path("x").exists());
    terminal.keys("q").status();

    let report = sandbox.json(&[]);
    assert_eq!(report["runs"][2]["partial"], true);
    let histories = failures_with(&report, "history");
    assert!(histories[0].ends_with("\"fixed\""), "{histories:?}");
    assert!(histories[1].ends_with("\"unknown\""), "{histories:?}");
    let mut formats = Vec::new();
    for folder in sandbox.entries(RECORDED_RUNS) {
        let bytes = std::fs::read(folder.join("run.json")).unwrap();
        let record: Value = serde_json::from_slice(&bytes).unwrap();
        formats.push(record["format"].to_string());
    }
    formats.sort();
    assert_eq!(formats, ["1", "1", "2"]);
}

#[test]
fn a_command_that_is_no_known_runner_gets_no_arguments() {
    let Some(sandbox) = checkout("test_a\n") else {
        return;
    };
    let mut terminal = sandbox.terminal("exec $W run -- sh -c bin/pytest", 120, 30);
    terminal
        .shows("Ctrl-r")
        .keys(CTRL_R)
        .shows("no test runner that whyred knows");
    assert_eq!(calls(&sandbox).len(), 1);
}

#[test]
fn a_save_outside_the_watched_folders_starts_nothing_and_git_s_index_is_left_alone() {
    let Some(sandbox) = checkout("") else {
        return;
    };
    for package in ["cart", "till", "docs"] {
        sandbox.write(&format!("packages/{package}/a.py"), "first");
    }
    sandbox.shell("git add packages; mkdir cache");
    let index = || std::fs::read(sandbox.path(".git/index")).unwrap();
    let index_before = index();
    let command = "exec $W run --watch-path packages/cart --watch-path packages/till -- bin/pytest";
    let mut terminal = sandbox.terminal(command, 120, 30);
    terminal.shows("waiting for a save");
    sandbox
        .write("packages/docs/a.py", "x")
        .write("packages/new.py", "x")
        .write("t.py", "x");
    settle();
    assert_eq!(calls(&sandbox).len(), 1);
    sandbox.write("packages/till/a.py", "x");
    terminal.shows("run 2 of 2").shows("waiting for a save");
    sandbox.shell("rm -r packages/cart; mkdir packages/cart; echo x > packages/cart/b.py");
    terminal.shows("run 3 of 3").shows("waiting for a save");
    assert_eq!(index(), index_before);

    for (folder, why) in [
        ("cache", "git ignores it"),
        ("..", "outside"),
        ("none", "No such file"),
    ] {
        let ran = sandbox.run(&["run", "--watch-path", folder, "--", "true"]);
        assert!(ran.status == 2 && ran.err.contains(why), "{}", ran.err);
    }
}
