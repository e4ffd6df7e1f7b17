//! The caches that spare `whyred run` and the explorer the logs of earlier runs.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::logs::{COMPILE_ERROR, chatter};
use crate::support::{RECORDED_RUNS, Sandbox, assert_has, assert_lacks};

const BUILD: &str = "cat output; exit $(cat status)";
const TESTS: [&str; 3] = ["TestAdd", "TestDivide", "TestRound"];

/// The output of a build that is long enough to be cached, and in which the tests `failing` fail.
fn output(version: u32, failing: &[&str]) -> String {
    let mut text = format!("go version go1.{version}.0 linux/amd64\n{}", chatter(3000));
    text += "cc -c ring.c\n";
    for test in TESTS {
        text += &format!("=== RUN   {test}\n");
        if failing.contains(&test) {
            text += &format!("    calc_test.go:9: {test} is off\n--- FAIL: {test} (0.00s)\n");
        } else {
            text += &format!("--- PASS: {test} (0.00s)\n");
        }
    }
    match failing {
        [] => text + "PASS\nok  \tcalc\t0.01s\n",
        _ => text + "FAIL\nFAIL\tcalc\t0.01s\n",
    }
}

/// Returns the report, without the build's output and its duration.
fn run(sandbox: &Sandbox, options: &[&str], output: &str) -> String {
    let has_failed = output.contains("FAIL") || output.contains("error");
    sandbox.write("output", output);
    sandbox.write("status", u8::from(has_failed).to_string());
    let ran = sandbox.run(&[&["run"], options, &["--", "sh", "-c", BUILD]].concat());
    assert_eq!(ran.status, i32::from(has_failed), "{}", ran.err);
    let mut rows = ran.out.lines().skip(output.lines().count() + 1);
    let (verdict, _) = rows.next().unwrap().rsplit_once(" after ").unwrap();
    [verdict]
        .into_iter()
        .chain(rows)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The files of that name in the recorded runs, oldest first.
fn recorded(sandbox: &Sandbox, name: &str) -> Vec<PathBuf> {
    let mut folders = sandbox.entries(RECORDED_RUNS);
    folders.sort();
    folders.iter().map(|folder| folder.join(name)).collect()
}

/// Blanks the recorded logs, so that a report shows whether it read them.
fn blank_logs(sandbox: &Sandbox) {
    for log in recorded(sandbox, "log") {
        let bytes = fs::read(&log).unwrap();
        fs::write(log, vec![b'\n'; bytes.len()]).unwrap();
    }
}

#[test]
fn reports_are_the_same_with_caches_and_without() {
    let outputs = [
        output(20, &["TestAdd"]),
        output(20, &["TestDivide"]),
        chatter(3000) + COMPILE_ERROR,
        output(20, &["TestDivide"]),
        output(21, &[]),
        output(22, &["TestAdd", "TestRound"]),
        output(22, &["TestRound"]),
        output(22, &[]),
    ];
    let (cached, uncached) = (Sandbox::new(), Sandbox::new());
    let mut all = String::new();
    for output in outputs {
        let report = run(&cached, &["--keep", "5"], &output);
        assert_eq!(report, run(&uncached, &["--keep", "5"], &output));
        for cache in recorded(&uncached, "cache") {
            fs::remove_file(cache).unwrap();
        }
        all += &report;
    }
    assert_has(&all, &["1 fixed, 1 new", "recurring", "1.21.0", "1.22.0"]);
}

#[test]
fn no_earlier_log_is_read_even_for_a_test_that_never_failed_before() {
    let (blanked, intact) = (Sandbox::new(), Sandbox::new());
    for failing in [
        &TESTS[..1],
        &TESTS[..1],
        &TESTS[1..2],
        &TESTS[2..],
        &TESTS[..1],
    ] {
        let output = output(20, failing);
        let report = run(&blanked, &["--keep", "3"], &output);
        assert_eq!(report, run(&intact, &["--keep", "3"], &output));
        blank_logs(&blanked);
    }
    let output = output(20, &TESTS[1..2]);
    let unrecorded = run(&blanked, &["--no-record"], &output);
    assert_eq!(unrecorded, run(&intact, &["--no-record"], &output));
    assert_has(&unrecorded, &["1 fixed, 1 recurring"]);
}

#[test]
fn a_damaged_or_stale_cache_is_ignored() {
    let sandbox = Sandbox::new();
    let output = output(20, &["TestAdd"]);
    run(&sandbox, &[], &output);
    blank_logs(&sandbox);
    let cache = &recorded(&sandbox, "cache")[0];
    let good = fs::read(cache).unwrap();
    let report_with = |bytes: &[u8]| {
        fs::write(cache, bytes).unwrap();
        run(&sandbox, &["--no-record"], &output)
    };
    assert_has(&report_with(&good), &["no change"]);

    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    for damaged in [&flipped[..], &good[..good.len() - 1], &good[..3], b""] {
        assert_lacks(&report_with(damaged), &["no change"]);
    }
    sandbox.write(".whyred.toml", "mute = ['^nothing of the kind']\n");
    assert_lacks(&report_with(&good), &["no change"]);
}

#[test]
fn another_binary_does_not_use_the_cache() {
    let sandbox = Sandbox::new();
    run(&sandbox, &[], &output(20, &["TestAdd"]));
    blank_logs(&sandbox);
    let ran = sandbox.shell(&format!(
        "cp $W other && ./other run --no-record -- sh -c '{BUILD}'"
    ));
    assert_has(&ran.out, &["since the last run"]);
    assert_lacks(&ran.out, &["no change"]);
}

#[test]
fn a_cache_is_private_and_goes_with_its_run() {
    let sandbox = Sandbox::new();
    run(&sandbox, &[], &output(20, &[]));
    let cache = &recorded(&sandbox, "cache")[0];
    assert_eq!(fs::metadata(cache).unwrap().permissions().mode() & 0o077, 0);
    sandbox.run(&["runs", "--clear"]);
    assert_eq!(sandbox.entries(RECORDED_RUNS).len(), 0);
}

#[test]
fn the_explorer_reads_an_earlier_run_when_it_is_shown_compared_or_searched() {
    let sandbox = Sandbox::new();
    run(
        &sandbox,
        &[],
        &(output(20, &[]) + "a word of the first run\n"),
    );
    run(&sandbox, &[], &(chatter(3000) + COMPILE_ERROR));
    run(&sandbox, &[], &output(20, &["TestAdd"]));
    let explorer = || {
        let mut terminal = sandbox.terminal("exec $W", 100, 30);
        terminal.shows("run 3 of 3").shows("TestAdd is off");
        terminal
    };
    explorer()
        .keys("[")
        .shows("run 2 of 3")
        .shows("if (lenght == 0)")
        .shows("3003 / 3006");
    explorer()
        .keys("d")
        .shows("new against")
        .lacks("note number");
    explorer()
        .keys("/\t\tword of the\r")
        .shows("a word of the first run");
}
