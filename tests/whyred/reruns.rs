//! Failures across jobs and runs, and search and comparison across them.

use serde_json::{Value, json};

use crate::logs::{COMPILE_ERROR, LINK_ERROR, github};
use crate::support::{Sandbox, jobs};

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
        sandbox.write(
            &format!("runs/{day}/1_docs.txt"),
            github("docs", day, commit.into(), &[]),
        );
        if outcome != b'-' {
            sandbox.write(
                &format!("runs/{day}/0_build.txt"),
                github("build", day, commit.into(), &steps),
            );
        }
    }
    let report = sandbox.json(&["runs"]);
    report["failures"]
        .as_array()
        .unwrap()
        .iter()
        .find(|failure| failure["kind"] == "link")
        .unwrap()["history"]
        .clone()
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
    let runs = |args: &[&str]| {
        sandbox.json(args)["runs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|run| run["name"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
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
    assert!(
        sandbox
            .run(&["try2.log", "try10.log"])
            .out
            .contains("taken as reruns")
    );
}

#[test]
fn one_failure_in_many_jobs_names_the_axes_that_have_it() {
    let lld = "ld.lld: error: undefined symbol: ring_peak\n>>> referenced by main.c\n\nld.lld: error: undefined symbol: ring_sum\n>>> referenced by main.c\n";
    let sandbox = Sandbox::new();
    let cells = [
        ("mac, 3.8, a", LINK_ERROR),
        ("mac, 3.8, b", lld),
        ("mac, 3.9, a", ""),
        ("linux, 3.8, a", ""),
        ("linux, 3.9, b", COMPILE_ERROR),
    ];
    for (at, (axes, output)) in cells.iter().enumerate() {
        sandbox.write(
            &format!("run/{at}_test.txt"),
            github(&format!("test ({axes})"), 1, 'a', &[("make", output)]),
        );
    }
    let failures = sandbox.json(&["run"])["failures"].clone();
    assert_eq!(
        (
            failures.as_array().unwrap().len(),
            failures[0]["seen"].as_array().unwrap().len()
        ),
        (2, 2)
    );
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
    let named = |report: Value| {
        report["runs"].as_array().unwrap().last().unwrap()["jobs"][0]["findings"][0]["location"]["file"].clone()
    };
    assert_eq!(
        (
            named(sandbox.json(&["fail.log"])),
            named(sandbox.json(&["pass.log", "fail.log"]))
        ),
        ("probe.c".into(), "ring.c".into())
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
    assert!(partial.status == 1 && partial.out.contains("not rerun"));
    assert_eq!(sandbox.run(&["report", "--check", "1", "2", "3"]).status, 0);
}

#[test]
fn diff_shows_only_what_is_new_and_a_new_finding_whole() {
    let sandbox = Sandbox::new();
    let before = "started 10:00:01 in /tmp/a1b2\n[1/2] a.o took 1.2s\n[2/2] b.o took 300ms\nusing zlib 1.2.13\nring.c: In function ‘ring_pop’:\n";
    let same = "started 23:10:59 in /tmp/zz9x\n[1/2] b.o took 14s\n[2/2] a.o took 2.5s\nusing zlib 1.2.13\n";
    sandbox
        .write("before", before)
        .write("same", same)
        .write("after", same.replace("1.2.13", "1.3.1") + COMPILE_ERROR);
    let ran = sandbox.run(&["diff", "before", "same"]);
    assert_eq!((ran.status, ran.out.as_str()), (0, ""));
    let ran = sandbox.run(&["diff", "before", "after"]);
    let lines: Vec<_> = ran
        .out
        .lines()
        .map(|line| line.split(':').next().unwrap())
        .collect();
    assert_eq!(
        (ran.status, lines),
        (1, vec!["4", "5", "6", "7", "8", "9", "10"])
    );
}

#[test]
fn grep_has_grep_s_flags_and_statuses() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.log",
        "one\n2026-03-01T10:00:00.0000000Z ##[error]\x1b[31mdisk\x1b[0m full\nthree\nfour\nfive\nDisk (a) disks\n",
    );
    let cases: [(&[&str], &str); 10] = [
        (&["^disk full$"], "2:disk full\n"),
        (&["-i", "-c", "disk"], "2\n"),
        (&["-F", "(a)"], "6:Disk (a) disks\n"),
        (&["-w", "disk"], "2:disk full\n"),
        (&["-x", "-e", "one", "-e", "f.*r"], "1:one\n4:four\n"),
        (&["-vn", "-m", "2", "i"], "1:one\n3:three\n"),
        (&["-o", "d.sk."], "2:disk \n6:disks\n"),
        (
            &["-C", "1", "one|Disk"],
            "1:one\n2-disk full\n--\n5-five\n6:Disk (a) disks\n",
        ),
        (&["-q", "one"], ""),
        (
            &["--color", "always", "hre"],
            "\x1b[32m3\x1b[0m:t\x1b[1;31mhre\x1b[0me\n",
        ),
    ];
    for (args, wanted) in cases {
        let ran = sandbox.run(&[&["grep"], args, &["a.log"]].concat());
        assert_eq!((ran.status, ran.out.as_str()), (0, wanted), "{args:?}");
    }
    assert_eq!(
        [
            sandbox.run(&["grep", "2026", "a.log"]).status,
            sandbox.run(&["grep", "(", "a.log"]).status
        ],
        [1, 2]
    );
}

#[test]
fn grep_names_the_run_and_the_job() {
    let sandbox = Sandbox::new();
    for (day, job, output) in [
        (1, "a", ""),
        (1, "b", ""),
        (2, "a", ""),
        (2, "b", LINK_ERROR),
    ] {
        sandbox.write(
            &format!("r{day}/0_{job}.txt"),
            github(job, day, 'a', &[("make", output)]),
        );
    }
    assert_eq!(
        sandbox.run(&["grep", "collect2", "r2", "r1"]).out,
        "r2:b:12:collect2: error: ld returned 1 exit status\n"
    );
    assert_eq!(
        sandbox.run(&["grep", "-c", "collect2", "r2"]).out,
        "a:0\nb:1\n"
    );
    let hit: Value =
        serde_json::from_str(&sandbox.run(&["grep", "--json", "collect2", "r2", "r1"]).out)
            .unwrap();
    let text = "collect2: error: ld returned 1 exit status";
    assert_eq!(
        hit,
        json!({"run": 1, "job_index": 1, "job": "b", "source": "r2/0_b.txt", "line": 12, "text": text})
    );
}
