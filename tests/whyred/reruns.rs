//! Failures across jobs and runs, and the comparison of runs.

use serde_json::{Value, json};

use crate::json::{jobs, list, run_names};
use crate::logs::{COMPILE_ERROR, LINK_ERROR, github};
use crate::support::{Sandbox, assert_has};

/// The history of the link error over runs written as a commit and a letter: `L` fails to link, `C` fails to
/// compile before that, `T` links and fails its tests, `p` passes, and `-` leaves the job out.
fn history(runs: &str) -> Value {
    let sandbox = Sandbox::new();
    for (day, run) in (1..).zip(runs.split(' ')) {
        let [commit, outcome] = run.as_bytes().try_into().unwrap();
        let output = |letter, text| if outcome == letter { text } else { "" };
        let steps = [
            ("make objects", output(b'C', COMPILE_ERROR)),
            ("make app", output(b'L', LINK_ERROR)),
            ("make test", output(b'T', "Segmentation fault\n")),
        ];
        let log = github("docs", day, commit.into(), &[]);
        sandbox.write(&format!("runs/{day}/1_docs.txt"), log);
        if outcome != b'-' {
            let log = github("build", day, commit.into(), &steps);
            sandbox.write(&format!("runs/{day}/0_build.txt"), log);
        }
    }
    let report = sandbox.json(&["runs"]);
    let mut failures = list(&report["failures"]).iter();
    let link_error = failures.find(|failure| failure["kind"] == "link").unwrap();
    link_error["history"].clone()
}

#[test]
fn histories() {
    let cases = [
        ("aL", json!(null)),
        ("ap bL", json!("new")),
        ("aL bL", json!("persistent")),
        ("aL bC cL", json!("persistent")),
        ("aL bp cL", json!("recurring")),
        ("aL bp", json!("fixed")),
        ("aL bT", json!("fixed")),
        ("aL ap", json!("flaky")),
        ("ap aL", json!("flaky")),
        ("aL bC", json!("unknown")),
        ("aL a-", json!("unknown")),
    ];
    for (runs, wanted) in cases {
        assert_eq!(history(runs), wanted, "{runs}");
    }
}

#[test]
fn loose_files_are_runs_or_jobs_by_their_names() {
    let sandbox = Sandbox::new();
    for name in ["try2.log", "try10.log", "py3.9.log", "py3.10.log"] {
        sandbox.write(name, COMPILE_ERROR);
    }
    sandbox
        .write("x.log", github("build", 2, 'a', &[]))
        .write("y.log", github("build", 1, 'a', &[]));
    let runs = |args: &[&str]| -> Vec<String> {
        let report = sandbox.json(args);
        run_names(&report).into_iter().map(str::to_owned).collect()
    };
    assert_eq!(runs(&["try10.log", "try2.log"]), ["try2", "try10"]);
    assert_eq!(runs(&["x.log", "y.log"]), ["y", "x"]);
    assert_eq!(
        runs(&["--as", "runs", "py3.9.log", "py3.10.log"]),
        ["py3.9", "py3.10"]
    );
    assert_eq!(
        jobs(&sandbox.json(&["py3.9.log", "py3.10.log"]), 0),
        ["py3.9 failed", "py3.10 failed"]
    );
    assert_eq!(
        jobs(&sandbox.json(&["--as", "jobs", "try2.log", "try10.log"]), 0),
        ["try2 failed", "try10 failed"]
    );
    let printed = sandbox.run(&["try2.log", "try10.log"]).out;
    assert_has(&printed, &["taken as reruns"]);
}

#[test]
fn one_failure_in_many_jobs_names_the_axes_that_have_it() {
    let lld = "\
        ld.lld: error: undefined symbol: ring_peak\n\
        >>> referenced by main.c\n\n\
        ld.lld: error: undefined symbol: ring_sum\n\
        >>> referenced by main.c\n";
    let sandbox = Sandbox::new();
    let cells = [
        ("mac, 3.8, a", LINK_ERROR),
        ("mac, 3.8, b", lld),
        ("mac, 3.9, a", ""),
        ("linux, 3.8, a", ""),
        ("linux, 3.9, b", COMPILE_ERROR),
    ];
    for (number, (axes, output)) in cells.iter().enumerate() {
        let log = github(&format!("test ({axes})"), 1, 'a', &[("make", output)]);
        sandbox.write(&format!("run/{number}_test.txt"), log);
    }
    let failures = sandbox.json(&["run"])["failures"].clone();
    assert_eq!(list(&failures).len(), 2);
    assert_eq!(list(&failures[0]["seen"]).len(), 2);
    assert_eq!(failures[0]["only_on"], "only on mac with 3.8");
}

#[test]
fn an_error_that_a_passing_run_has_too_is_not_the_cause() {
    let sandbox = Sandbox::new();
    let probe = "probe.c:1:1: error: no such header";
    let log = |day, output| {
        github("build", day, 'a', &[("make", output)]).replace("starting make", probe)
    };
    sandbox
        .write("pass.log", log(1, ""))
        .write("fail.log", log(2, COMPILE_ERROR));
    let file_of_cause = |report: Value| {
        let newest = list(&report["runs"]).last().unwrap();
        newest["jobs"][0]["findings"][0]["location"]["file"].clone()
    };
    assert_eq!(file_of_cause(sandbox.json(&["fail.log"])), "probe.c");
    assert_eq!(
        file_of_cause(sandbox.json(&["pass.log", "fail.log"])),
        "ring.c"
    );
}

#[test]
fn check_looks_at_each_job_s_latest_run() {
    let sandbox = Sandbox::new();
    sandbox
        .write("1/0_a.txt", github("a", 1, 'a', &[("make", COMPILE_ERROR)]))
        .write("2/0_b.txt", github("b", 2, 'a', &[]))
        .write("3/0_a.txt", github("a", 3, 'b', &[]));
    let partial = sandbox.run(&["report", "--check", "1", "2"]);
    assert_eq!(partial.status, 1);
    assert_has(&partial.out, &["not rerun"]);
    assert_eq!(sandbox.run(&["report", "--check", "1", "2", "3"]).status, 0);
}

#[test]
fn the_matrix_of_very_many_runs_has_the_newest_and_says_so() {
    let sandbox = Sandbox::new().with("COLUMNS", "110");
    for run in 1..=103 {
        sandbox.write(&format!("runs/run-{run}/build.log"), COMPILE_ERROR);
    }
    let report = sandbox.run(&["report", "runs"]).out;
    assert_has(&report, &["(3 earlier runs not shown)"]);
    assert_has(&report, &["runs 1–103, persistent"]);
}

#[test]
fn diff_shows_only_what_is_new_and_a_new_finding_whole() {
    let sandbox = Sandbox::new();
    let before = "\
        started 10:00:01 in /tmp/a1b2\n\
        [1/2] a.o took 1.2s\n\
        [2/2] b.o took 300ms\n\
        using zlib 1.2.13\n\
        ring.c: In function ‘ring_pop’:\n";
    let same = "\
        started 23:10:59 in /tmp/zz9x\n\
        [1/2] b.o took 14s\n\
        [2/2] a.o took 2.5s\n\
        using zlib 1.2.13\n";
    sandbox
        .write("before", before)
        .write("same", same)
        .write("after", same.replace("1.2.13", "1.3.1") + COMPILE_ERROR);
    let ran = sandbox.run(&["diff", "before", "same"]);
    assert_eq!(ran.status, 0);
    assert_eq!(ran.out, "");
    let ran = sandbox.run(&["diff", "before", "after"]);
    let lines: Vec<_> = ran
        .out
        .lines()
        .map(|line| line.split(':').next().unwrap())
        .collect();
    assert_eq!(ran.status, 1);
    assert_eq!(lines, ["4", "5", "6", "7", "8", "9", "10"]);
}
